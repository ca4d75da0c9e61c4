"""The commands of dev.py. Each takes its parsed options, and returns an exit status."""

import argparse
import subprocess
import sys
from pathlib import Path

from . import blenders, checks, outputs, repository
from .environment import (
    CACHE,
    CHECKOUT,
    SetupError,
    digest,
    link_into_this_python,
    made_once,
    python_with,
    run,
    say,
    source_environment,
)

_DEMO_SURVEY = "Survey(size=1400, ground_points=1_200_000, peak=520, trees=12_000, seed=3)"
_MIN_POPULATION = 4  # CMA-ES needs at least two parents, which are half of it.
_BENCHMARKS = (
    "terrain",
    "accuracy",
    "ground",
    "solid",
    "scale",
    "operators",
    "flight",
    "jump",
    "ragdoll",
    "walk",
    "soft",
    "mountains",
    "site",
    "resort",
)


def demo(options: argparse.Namespace) -> int:
    """Turn a scan into a .blend and a render, in output/."""
    blender = blenders.for_demo()
    say(f"using {blender}")
    scan = options.scan.resolve() if options.scan else _demo_scan()
    blend = CHECKOUT / "output" / f"{scan.stem}.blend"
    picture = blend.with_suffix(".png")
    blend.parent.mkdir(exist_ok=True)
    return blender.call("-c", "ridgelift", "scene", scan, "-o", blend, "--render", picture)


def _demo_scan() -> Path:
    """Return the path of the demo's synthetic survey, which is written to the cache on first use."""
    scan = CACHE / "demo" / "mountainside.laz"

    def generate() -> None:
        say("generating a survey of a mountainside")
        code = "import sys; from ridgelift.core.pointcloud.synthetic import Survey"
        code += f"; {_DEMO_SURVEY}.write(sys.argv[1])"
        run(python_with("dev"), "-c", code, scan, env=source_environment())

    made_once(scan.parent, _DEMO_SURVEY + digest([CHECKOUT / "core/pointcloud/synthetic.py"]), generate)
    return scan


def build(options: argparse.Namespace) -> int:
    """Make the extension's zip and the Python wheel in dist/. With --all, make a whole repository."""
    python = python_with("dev")
    folder = CHECKOUT / "dist"
    zip_step = ["tools.package", str(folder)]
    if options.all:
        zip_step.append("--all")
    wheel_step = ["hatchling", "build", "-t", "wheel"]
    for step in (zip_step, wheel_step):
        if status := subprocess.call([python, "-m", *step], cwd=CHECKOUT):
            return status
    if options.all:
        blender = blenders.required(blenders.users_blender() or blenders.newest_debian())
        print(repository.make_index(blender, folder))
    return 0


def gallery(options: argparse.Namespace) -> int:
    """Build and render the sample scenes, in output/gallery/."""
    blender = blenders.for_demo()
    folder = CHECKOUT / "output" / "gallery"
    folder.mkdir(parents=True, exist_ok=True)

    def render(name: str) -> int:
        files = "-o", folder / f"{name}.blend", "--render", folder / f"{name}.png"
        return blender.call("-c", "ridgelift", "sample", name, *files, "--resolution", *options.resolution)

    return max(map(render, options.names or sample_names()))


def sample_names() -> list[str]:
    """Return the names of the scripts in sample_scenes/."""
    return sorted(script.stem for script in (CHECKOUT / "sample_scenes").glob("[!_]*.py"))


def bench(options: argparse.Namespace) -> int:
    """Run one benchmark, or all of them."""
    python = python_with("bench")
    names = [options.name] if options.name else _BENCHMARKS
    return max(
        subprocess.call([python, "-m", f"benchmarks.{name}"], env=source_environment()) for name in names
    )


def tune(options: argparse.Namespace) -> int:
    """Run the walking controller's tuner."""
    if options.seed < 0 or options.generations < 1 or options.population < _MIN_POPULATION:
        raise SetupError(
            f"tuning needs a seed from 0, a generation, and a population of {_MIN_POPULATION} or more"
        )
    numbers = map(str, (options.seed, options.generations, options.population))
    return subprocess.call(
        [python_with("bench"), "-m", "tools.tune_gains", *numbers], env=source_environment()
    )


def link(_options: argparse.Namespace) -> int:
    """Make this checkout importable in the active virtual environment."""
    say(f"{link_into_this_python()} now leads to this checkout")
    return 0


def reference(_options: argparse.Namespace) -> int:
    """Write docs/reference.md from the settings."""
    return subprocess.call([python_with("dev"), "-m", "tools.reference"], env=source_environment())


def blender(options: argparse.Namespace) -> int:
    """Run the newest Blender with this checkout's extension and the user's arguments."""
    screen = "headset" if options.headset else "display" if options.display else ""
    chosen = blenders.required(blenders.newest_debian()) if screen else blenders.newest()
    say(f"using {chosen}")
    words = options.arguments
    if "--factory-startup" in words:  # It ignores the preferences that enable the extension.
        words = ["--addons", "bl_ext.user_default.ridgelift", *words]
    return chosen.call(*words, screen=screen)


def _parser() -> argparse.ArgumentParser:
    """Return dev.py's parser. It sets `action` to the function of the chosen command."""
    parser = argparse.ArgumentParser(prog="python dev.py", description=sys.modules["__main__"].__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("demo", help="turn a scan into a .blend and a render, in output/")
    command.add_argument(
        "scan", nargs="?", type=Path, help="a scan or elevation model (default: a generated survey)"
    )
    command.set_defaults(action=demo)

    commands.add_parser("test", help="lint, check types and run every test; arguments go to pytest")

    command = commands.add_parser("build", help="make the extension's zip and the Python wheel, in dist/")
    command.add_argument("--all", action="store_true", help="validated zips for every platform, and an index")
    command.set_defaults(action=build)

    command = commands.add_parser("gallery", help="build and render the sample scenes, in output/gallery/")
    command.add_argument("names", nargs="*", metavar="NAME", help=f"by default: {', '.join(sample_names())}")
    command.add_argument("--resolution", nargs=2, default=("1280", "720"), metavar=("X", "Y"))
    command.set_defaults(action=gallery)

    command = commands.add_parser("bench", help="time Ridgelift beside its peers")
    command.add_argument("name", nargs="?", choices=_BENCHMARKS)
    command.set_defaults(action=bench)

    command = commands.add_parser("tune", help="search for better walking gains, and print them")
    command.add_argument(
        "--seed", type=int, required=True, metavar="N", help="for the courses and the search"
    )
    command.add_argument("--generations", type=int, default=100, metavar="G", help="by default %(default)s")
    command.add_argument("--population", type=int, default=20, metavar="P", help="by default %(default)s")
    command.set_defaults(action=tune)

    command = commands.add_parser("outputs", help="record every feature's outputs, or check against that")
    command.add_argument("mode", choices=("record", "check"))
    command.add_argument(
        "names", nargs="*", metavar="NAME", help="part of a name, such as terrain or sample_"
    )
    command.set_defaults(action=lambda options: outputs.record_or_check(options.mode, options.names))

    command = commands.add_parser("link", help="make this checkout importable in the active environment")
    command.set_defaults(action=link)

    command = commands.add_parser("reference", help="write docs/reference.md from the settings")
    command.set_defaults(action=reference)

    command = commands.add_parser("blender", help="run the newest Blender with this checkout's extension")
    command.add_argument("--display", action="store_true", help="on a virtual screen")
    command.add_argument(
        "--headset", action="store_true", help="on a virtual screen, with a scriptable headset"
    )
    command.add_argument("arguments", nargs="*", metavar="-- ARGS")
    command.set_defaults(action=blender)
    return parser


def main(words: list[str]) -> int:
    """Return the exit status of a command line. A `SetupError` is printed without a traceback."""
    try:
        if words[:1] == ["test"]:  # Its arguments are pytest's, so they are not parsed here.
            return checks.run_all(words[1:])
        options = _parser().parse_args(words)
        return int(options.action(options))
    except SetupError as error:
        say(str(error))
        return 1
