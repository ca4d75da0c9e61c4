"""The commands for ski hills."""

import json
import math
from argparse import Namespace

from ..core import tasks
from ..core.runtime.errors import RidgeliftError, about
from ..core.runtime.files import check_output
from ..core.site.hill.profile import Profile, unusual
from ..core.site.hill.reading import find_hill
from ..core.site.hill.surface import write_surface
from ..core.sports.ski_jump.settings import JumpSettings
from .commands import in_blender
from .running import print_note, run


def hill(options: Namespace) -> None:
    """Write a ski hill's surface, from the table's edge with +X downhill. A .blend has the whole venue."""
    check_output(options.output, (".ply", ".blend"))
    name, certificate = find_hill(str(options.files[0]))
    if options.output.suffix.lower() == ".blend":
        in_blender(options.output).save_hill(options)
    else:
        write_surface(Profile(certificate), options.output)
        for note in unusual(certificate):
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
    (name, certificate), settings = find_hill(str(options.files[0])), JumpSettings.taken_from(options)
    with about(options.files[0]):
        facts = run(tasks.report_jump, name, Profile(certificate), settings, options.distance, options.report)
    if options.json:
        print(json.dumps(facts))
        return
    score = facts["score"]
    print(f"{name}, gate {facts['gate']}, {3.6 * facts['speed']:.1f} km/h, head wind {facts['wind']:g} m/s")
    print(f"distance  {score['distance_points']:6.1f}  {score['distance']:.1f} m, {facts['landing']}")
    print(f"style     {score['style_points']:6.1f}  {' '.join(f'{mark:.1f}' for mark in score['marks'])}")
    print(f"wind      {score['wind_points']:6.1f}\ngate      {score['gate_points']:6.1f}")
    print(f"total     {score['total']:6.1f}")
