"""The commands and their flags."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from ..core.formats.settings import SUFFIXES, FileSettings, ScanSettings
from ..core.physics.skeleton.settings import BakeSettings
from ..core.physics.soft.settings import SoftBakeSettings
from ..core.runtime.settings import Setting, Settings
from ..core.session.sample_scenes import SAMPLES
from ..core.site.hill.settings import LookSettings
from ..core.sports.ski_jump.settings import JumpSettings
from ..core.terrain.mountains.settings import DIRECTIONS, OutputSettings, RangeSettings
from ..core.terrain.settings import MESHES, DecimateSettings, DressSettings, StreamSettings, TerrainSettings
from . import commands, hill_commands

_HILL = "HILL", "a preset such as granasen_hs140, a size such as HS120, or a certificate's .toml"
_SUBJECTS = {
    "bake": ("SCENE", "a .blend"),
    "fly": ("SCENE", "a .blend"),
    "decimate": ("MESH", " ".join(MESHES)),
    "hill": _HILL,
    "jump": _HILL,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="ridgelift",
        description="Terrain from LIDAR scans, mountains, ski hills, ragdolls, soft bodies and flights.",
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(action: Any, files: Any, *groups: type[Settings]) -> argparse.ArgumentParser:
        added = subparsers.add_parser(action.__name__, help=action.__doc__, description=action.__doc__)
        name, kind = _SUBJECTS.get(
            action.__name__, ("FILE", f"a scan or elevation model: {' '.join(SUFFIXES)}")
        )
        if files:
            added.add_argument("files", nargs=files, type=Path, metavar=name, help=kind)
        added.set_defaults(action=action)
        _add_flags(added, {name: each for group in groups for name, each in group.declared().items()})
        return added

    info = command(commands.info, 1, ScanSettings)
    info.add_argument("--json", action="store_true", help="print it as JSON")

    ground = command(commands.ground, 1, FileSettings)
    ground.add_argument("-o", "--output", type=Path, required=True, help="a .laz or .las")

    decimate = command(commands.decimate, 1, DecimateSettings)
    decimate.add_argument("-o", "--output", type=Path, required=True, help="a .ply or .glb")

    mesh = command(commands.mesh, "+", ScanSettings, TerrainSettings, StreamSettings)
    mesh.add_argument(
        "-o", "--output", type=Path, required=True, help="a .ply or .glb; with Blender also a .blend"
    )
    mesh.add_argument("--scheduler", metavar="ADDRESS", help="build the tiles on this Dask cluster")

    scene = command(commands.scene, "+", ScanSettings, TerrainSettings, StreamSettings, DressSettings)
    sample = command(commands.sample, 0)
    sample.add_argument("name", choices=SAMPLES, metavar="NAME", help=", ".join(SAMPLES))
    for each in (scene, sample):
        each.add_argument("-o", "--output", type=Path, required=True, help="a .blend")
        each.add_argument("--render", type=Path, metavar="PNG", help="also render the camera's view")
        each.add_argument(
            "--resolution", nargs=2, type=int, default=(1600, 900), metavar=("X", "Y"), help="of the render"
        )
        each.add_argument("--engine", choices=["cycles", "eevee"], default="cycles", help="the render engine")

    mountains = command(commands.mountains, 0, RangeSettings, OutputSettings)
    kinds = "a .tif, a 16-bit .png or a .glb; with Blender also a .blend"
    mountains.add_argument("-o", "--output", type=Path, required=True, help=kinds)
    for name in ("where", "height"):
        mountains.add_argument(f"--{name}", type=Path, metavar="PNG", help=DIRECTIONS[name])

    hill = command(hill_commands.hill, 1, LookSettings)
    hill.add_argument("-o", "--output", type=Path, required=True, help="a .ply; with Blender also a .blend")
    jump = command(hill_commands.jump, 1, JumpSettings)
    jump.add_argument(
        "--distance", type=float, default=0, metavar="M", help="choose the gate that reaches this"
    )
    jump.add_argument(
        "--report", type=Path, metavar="HTML", help="also write the plots, and sweep 10,000 jumps"
    )
    jump.add_argument("--json", action="store_true", help="print it as JSON")

    bake = command(commands.bake, "+", BakeSettings, SoftBakeSettings)
    bake.add_argument("-o", "--output", type=Path, required=True, help="a .blend, .glb or .fbx; or a folder")
    bake.add_argument(
        "--format", choices=commands.BAKE_FORMATS, default="blend", help="of the files in a folder"
    )
    bake.add_argument(
        "--rig",
        action="append",
        default=[],
        metavar="NAME",
        help="an armature to bake; may be repeated. By default the selected ones, or else all",
    )
    bake.add_argument(
        "--soft",
        action="append",
        default=[],
        metavar="NAME",
        help="a mesh to bake as a soft body; may be repeated, and may hold * and ?."
        " By default those with a soft bake or setting",
    )

    fly = command(commands.fly, 1)
    fly.add_argument("--replay", type=Path, required=True, metavar="FILE", help="a recorded .flight")
    fly.add_argument("--report", type=Path, metavar="HTML", help="also write the flight's report")
    fly.add_argument("--json", action="store_true", help="print it as JSON")

    for each in (mesh, scene):
        each.add_argument("--photo", type=Path, metavar="FILE", help="an orthophoto to drape on it")
        each.add_argument(
            "--region",
            nargs=3,
            type=float,
            action="append",
            default=[],
            metavar=("X", "Y", "RADIUS"),
            help="put more faces in this circle, in survey metres; may be repeated",
        )
    return parser


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _add_flags(parser: argparse.ArgumentParser, settings: dict[str, Setting]) -> None:
    for name, declared in settings.items():
        kind: dict[str, Any] = {
            "type": type(declared.default),
            "metavar": "TEXT" if declared.default == "" else "M" if declared.unit == "m" else "N",
        }
        if declared.choices:
            kind = {"type": lambda word: word.upper().replace("-", "_"), "choices": list(declared.choices)}
        elif isinstance(declared.default, bool):
            kind = {"action": argparse.BooleanOptionalAction}
        parser.add_argument(flag_of(name), default=declared.default, help=declared.description, **kind)
