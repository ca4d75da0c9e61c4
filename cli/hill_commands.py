"""The commands `hill` and `jump`, for ski jumping hills. A command's docstring is its help.

A certificate is the set of numbers that defines a hill's profile. Its `w` is the K point, in metres.
"""

import json
import math
from argparse import Namespace
from pathlib import Path

from ..core import tasks
from ..core.runtime.errors import RidgeliftError, about
from ..core.runtime.files import check_output
from ..core.site.hill.profile import Profile, unusual
from ..core.site.hill.reading import find_hill
from ..core.site.hill.settings import LookSettings
from ..core.site.hill.surface import write_surface
from ..core.sports.ski_jump.settings import JumpSettings
from .blender_loader import in_blender
from .parser import CommandParser, Inputs, add_json_flag, add_output_flag
from .running import print_note, run

_HILL = Inputs("HILL", "a preset such as granasen_hs140, a size such as HS120, or a certificate's .toml")
_KMH_PER_MPS = 3.6


def add_commands(parser: CommandParser) -> None:
    """Add this module's commands and their flags."""
    add_output_flag(parser.add_command(hill, _HILL, LookSettings), "a .ply; with Blender also a .blend")

    command = parser.add_command(jump, _HILL, JumpSettings)
    command.add_argument(
        "--distance", type=float, default=0, metavar="M", help="choose the gate that reaches this distance"
    )
    command.add_argument(
        "--report", type=Path, metavar="HTML", help="also write the plots, and sweep 10,000 jumps"
    )
    add_json_flag(command)


def hill(options: Namespace) -> None:
    """Write a ski hill's surface, from the table's edge with +X downhill. A .blend has the whole venue."""
    check_output(options.output, (".ply", ".blend"))
    name, certificate = find_hill(str(options.files[0]))
    if options.output.suffix.lower() == ".blend":
        in_blender(options.output).save_hill(options)
    else:
        write_surface(Profile(certificate), options.output)
        for note in unusual(certificate):  # the ways in which it departs from the norm
            print_note(note)
    print(f"{options.output}: {name}, K{certificate.w:g}")


def jump(options: Namespace) -> None:
    """Simulate and score one jump."""
    if sum(map(bool, (options.speed, options.gate, options.distance))) > 1:
        raise RidgeliftError("give only one of --speed, --gate and --distance")
    if not 0 <= options.distance < math.inf:
        raise RidgeliftError(f"--distance must be above 0, not {options.distance}")
    if options.report:
        check_output(options.report, (".html",))
    name, certificate = find_hill(str(options.files[0]))
    settings = JumpSettings.taken_from(options)
    with about(options.files[0]):
        result = run(
            tasks.report_jump, name, Profile(certificate), settings, options.distance, options.report
        )
    if options.json:
        print(json.dumps(result))
        return
    score = result["score"]
    speed_kmh = _KMH_PER_MPS * result["speed"]
    print(f"{name}, gate {result['gate']}, {speed_kmh:.1f} km/h, head wind {result['wind']:g} m/s")
    print(f"distance  {score['distance_points']:6.1f}  {score['distance']:.1f} m, {result['landing']}")
    print(f"style     {score['style_points']:6.1f}  {' '.join(f'{mark:.1f}' for mark in score['marks'])}")
    print(f"wind      {score['wind_points']:6.1f}")
    print(f"gate      {score['gate_points']:6.1f}")
    print(f"total     {score['total']:6.1f}")
