"""What each command does. Libraries are imported late, so that --help and Blender's start stay quick."""

import importlib.util
import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from types import ModuleType

import numpy as np

from ..core import progress
from ..core.errors import RidgeliftError, about
from ..core.files import check_output
from ..core.scan.cloud import bounds_of, joined
from ..core.scan.settings import ScanSettings
from ..core.surface.regions import Region
from ..core.surface.settings import TerrainSettings
from ..core.terminal import progress_bar


def info(options: Namespace) -> None:
    """Count a scan's points, and measure their bounds in metres."""
    from ..core.scan.crs import short_name
    from ..core.scan.las import read_scans

    with progress_bar():
        (cloud,) = read_scans(options.files, ScanSettings.taken_from(options))
    _warn(cloud.notes)
    low, high = (corner.round(6).tolist() for corner in bounds_of(cloud.positions))
    classes = {
        str(number): count for number, count in enumerate(np.bincount(cloud.classes).tolist()) if count
    }
    crs = short_name(cloud.crs) if cloud.crs else None
    if options.json:
        print(
            json.dumps(
                {"points": len(cloud.positions), "bounds": [low, high], "crs": crs, "classes": classes}
            )
        )
        return
    print(f"points   {len(cloud.positions):,}\ncrs      {crs or 'none'}")
    for axis, least, most in zip("xyz", low, high, strict=True):
        print(f"{axis}        {least:.3f} to {most:.3f} ({most - least:,.1f} m)")
    for number, count in classes.items():
        print(f"class {number:<3}{count:,}")


def mesh(options: Namespace) -> None:
    """Build one terrain from the ground of the scans."""
    check_output(options.output, (".ply", ".glb", ".blend"))
    settings, regions = TerrainSettings.taken_from(options), _regions(options)
    if options.output.suffix.lower() == ".blend":
        _in_blender(options).save_terrain(options, regions)
        return
    from ..core.scan.las import read_scans

    with progress_bar():
        with progress.stage("", 0, 0.25):
            cloud = joined(read_scans(options.files, ScanSettings.taken_from(options)))
        from ..core.surface.export import write_terrain
        from ..core.surface.terrain import build_terrain

        with progress.stage("", 0.25, 0.97), about(*options.files):
            terrain = build_terrain(cloud, settings, regions)
        with progress.stage(f"Writing {options.output.name}", 0.97, 1):
            write_terrain(terrain, options.output)
    _warn([*cloud.notes, *terrain.notes])
    print(f"{options.output}: {terrain.summary}")


def scene(options: Namespace) -> None:
    """Build a dressed, lit and framed terrain, and save it as a .blend. Needs Blender."""
    check_output(options.output, (".blend",))
    if options.render:
        check_output(options.render, (".png",))
    _in_blender(options).save_scene(options, _regions(options))


def _regions(options: Namespace) -> list[Region]:
    if not all(np.isfinite(circle).all() and circle[2] > 0 for circle in options.region):
        raise RidgeliftError("a region needs a finite centre and a radius above 0")
    return [Region((x, y), (radius, radius)) for x, y, radius in options.region]


def _in_blender(options: Namespace) -> ModuleType:
    if "bpy" not in sys.modules and not importlib.util.find_spec("bpy"):
        raise RidgeliftError(
            f"{options.output}: a .blend needs `blender -c ridgelift`, or pip's `blender` extra"
        )
    from . import blender

    return blender


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"ridgelift: note: {note}", file=sys.stderr)
