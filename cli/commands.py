"""What each command does."""

import importlib.util
import json
import math
import sys
from argparse import Namespace
from types import ModuleType
from typing import Any

from ..core.calls import function_named
from ..core.errors import RidgeliftError
from ..core.files import check_output
from ..core.scan.settings import ScanSettings
from ..core.surface.regions import Region
from ..core.surface.settings import TerrainSettings
from ..core.terminal import progress_bar


def info(options: Namespace) -> None:
    """Count a scan's points, and measure their bounds in metres."""
    facts = _run("scan.summary.summarise", *options.files, ScanSettings.taken_from(options))
    if options.json:
        print(json.dumps(facts))
        return
    print(f"points     {facts['points']:,}\ncrs        {facts['crs'] or 'none'}")
    for axis, least, most in zip("xyz", *facts["bounds"], strict=True):
        print(f"{axis:<11}{least:.3f} to {most:.3f} ({most - least:,.1f} m)")
    for number, count in facts["classes"].items():
        print(f"class {number:<5}{count:,}")


def mesh(options: Namespace) -> None:
    """Build one terrain from the ground of the scans."""
    check_output(options.output, (".ply", ".glb", ".blend"))
    if options.output.suffix.lower() == ".blend":
        _in_blender(options).save_terrain(options, _regions(options))
        return
    settings = ScanSettings.taken_from(options), TerrainSettings.taken_from(options)
    summary = _run("surface.conversion.convert", options.files, options.output, *settings, _regions(options))
    print(f"{options.output}: {summary}")


def scene(options: Namespace) -> None:
    """Build a dressed, lit and framed terrain, and save it as a .blend. Needs Blender."""
    check_output(options.output, (".blend",))
    if options.render:
        check_output(options.render, (".png",))
    _in_blender(options).save_scene(options, _regions(options))


def _regions(options: Namespace) -> list[Region]:
    if not all(math.isfinite(sum(circle)) and circle[2] > 0 for circle in options.region):
        raise RidgeliftError("a region needs a finite centre and a radius above 0")
    return [Region((x, y), (radius, radius)) for x, y, radius in options.region]


def _in_blender(options: Namespace) -> ModuleType:
    if "bpy" not in sys.modules and not importlib.util.find_spec("bpy"):
        raise RidgeliftError(
            f"{options.output}: a .blend needs `blender -c ridgelift`, or pip's `blender` extra"
        )
    from . import blender

    return blender


def _run(function: str, *arguments: object) -> Any:
    """Call a core function, print the notes that it returns, and return the rest."""
    if "bpy" in sys.modules:
        # Debian's Blender has a PROJ of its own loaded, which breaks pyproj's.
        from ..addon.jobs import Job

        result, notes = Job(function, *arguments).result()
    else:
        with progress_bar():
            result, notes = function_named(function)(*arguments)
    for note in notes:
        print_note(note)
    return result


def print_note(note: str) -> None:
    print(f"ridgelift: note: {note}", file=sys.stderr)
