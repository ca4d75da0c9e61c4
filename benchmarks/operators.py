"""Every operator and command, on a small input and on one ten times as large."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from ridgelift.core.pointcloud.synthetic import SOUTH_WEST_CORNER, Survey
from ridgelift.core.site.hill import synthetic_scan as hill_scans
from ridgelift.core.site.hill.presets import designed
from ridgelift.core.site.hill.profile import Profile
from tests import flying, support
from tools import blenders

from .harness import RIDGELIFT, cost_of, generated, print_row, start_table

_SMALL, _LARGE = 1, 10  # the scales of the inputs, as multiples of the small one
_ENABLING_RUNS = 9


def write_inputs(folder: Path, scale: int) -> None:
    """Write a wooded scan, a photo of it, a ski hill's scan and a flight, `scale` times the small size."""
    size = 500 * scale**0.5
    survey = Survey(size, ground_points=240_000 * scale, peak=size / 4, trees=1500 * scale, seed=20 + scale)
    (folder / "scan.laz").symlink_to(generated(survey))
    support.write_photo(folder / "photo.png", SOUTH_WEST_CORNER, pixel=size / 200)
    points = hill_scans.scan_of(Profile(designed(120)), seed=5, density=12 * scale)
    support.write_las(folder / "hill.laz", points + (*SOUTH_WEST_CORNER, 0))
    pilot = flying.recorded(folder / "run.flight", height=3000, hawks=4)
    pilot.fly(seconds=30 * scale, pose=flying.flapping)
    pilot.flight.finish("")


def time_commands(folder: Path, scale: int, blender: blenders.Blender) -> dict[str, float]:
    """Return each command's seconds, under the name of the operator that does the same.

    The operators must have run first, because they save the scenes that some commands read.
    """
    size = f"--size {13_000 * scale**0.5:.0f} --resolution {1296 * scale**0.5 + 1:.0f} --seed 9"
    # In these command lines, @ stands for the folder.
    without_blender = {
        "import_scan": "info @scan.laz",
        "find_ground": "ground @scan.laz -o @out.laz",
        "build_terrain": "mesh @scan.laz -o @out.ply",
        "decimate_mesh": "decimate @out.ply -o @light.ply --faces 40000",
        "add_mountains(dress=False)": f"mountains {size} -o @out.glb",
        "add_ski_hill": "hill HS120 -o @out.ply",
        "report_jump": "jump HS120 --report @out.html",
    }
    in_blender = {
        "build_terrain(dress=True)": "scene @scan.laz -o @out.blend",
        "add_mountains": f"mountains {size} -o @out.blend",
        "bake_ragdoll": "bake @ragdoll.blend -o @out.blend",
        "bake_soft_body": "bake @soft.blend -o @out.blend",
        "report_flight": "fly @terrain.blend --replay @run.flight --report @out.html",
    }

    def words(line: str) -> list[str]:
        return [word.replace("@", f"{folder}/") for word in line.split()]

    seconds = {}
    for name, line in (without_blender | in_blender).items():
        if name in in_blender:
            cost = cost_of(*blender.command("-c", "ridgelift", *words(line)), env=blender.environment())
        else:
            cost = cost_of(*RIDGELIFT, *words(line))
        seconds[name] = cost.seconds
        print_row(f"`ridgelift {line.replace('@', '')}`", f"{cost.seconds:.2f} s")
    return seconds


def measure(blender: blenders.Blender, scale: int, title: str) -> tuple[dict[str, float], dict[str, float]]:
    """Return the seconds of the operators and those of the commands, both by the operator's name.

    Each is printed as it comes, in a table with this title.
    """
    start_table(title, "operator or command", "time")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder, scale)
        script = Path(__file__).with_name("operators_in_blender.py")
        if blender.call("-b", "--quiet", "--python-exit-code", "1", "-P", script, "--", folder, str(scale)):
            sys.exit(1)
        return json.loads((folder / "seconds.json").read_text()), time_commands(folder, scale, blender)


def time_enabling(blender: blenders.Blender) -> float:
    """Return the median seconds that a fresh Blender takes to enable the extension."""
    code = (
        "import addon_utils, time; start = time.perf_counter();"
        "addon_utils.enable('bl_ext.user_default.ridgelift'); print('SECONDS', time.perf_counter() - start)"
    )
    command = blender.command("-b", "--factory-startup", "--python-expr", code)
    variables = blender.environment() | {"PYTHONDONTWRITEBYTECODE": ""}
    outputs = (subprocess.check_output(command, env=variables, text=True) for _ in range(_ENABLING_RUNS))
    return statistics.median(float(output.split("SECONDS")[1].split()[0]) for output in outputs)


def main() -> None:
    """Print the time to enable the extension, each run's times, and then a row for each operator."""
    blender = blenders.newest()
    print(f"Enabling the extension takes {time_enabling(blender):.2f} s.", flush=True)
    measure(blender, _SMALL, "Warming up, which includes any compiling")
    small_operators, small_commands = measure(blender, _SMALL, "Small inputs")
    large_operators, large_commands = measure(blender, _LARGE, "Inputs ten times as large")
    start_table(f"In {blender}", "operator", "small", "ten times", "command, small", "ten times")
    columns = small_operators, large_operators, small_commands, large_commands
    for name in small_operators:
        print_row(f"`{name}`", *(f"{seconds[name]:.2f} s" if name in seconds else "" for seconds in columns))


if __name__ == "__main__":
    main()
