"""What each command does."""

import importlib.util
import json
import math
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from ..core import tasks
from ..core.formats.settings import FileSettings, ScanSettings
from ..core.physics.skeleton.settings import BakeSettings
from ..core.physics.soft.settings import SoftBakeSettings
from ..core.runtime.errors import RidgeliftError
from ..core.runtime.files import check_output
from ..core.session.recording import flight_file
from ..core.session.reports.findings import clock, distance
from ..core.sports.flight.state import RATE
from ..core.terrain.mountains.settings import EXPORTS, OutputSettings, RangeSettings
from ..core.terrain.reconstruction.request import TerrainRequest
from ..core.terrain.regions import Region
from ..core.terrain.settings import DecimateSettings, StreamSettings, TerrainSettings
from .running import run

BAKE_FORMATS = "blend", "glb", "fbx"


def info(options: Namespace) -> None:
    """Count a scan's points, and measure their bounds in metres."""
    facts = run(tasks.summarise_scan, options.files[0], ScanSettings.taken_from(options))
    if options.json:
        print(json.dumps(facts))
        return
    print(f"points     {facts['points']:,}\ncrs        {facts['crs'] or 'none'}")
    for axis, least, most in zip("xyz", *facts["bounds"], strict=True):
        print(f"{axis:<11}{least:.3f} to {most:.3f} ({most - least:,.1f} m)")
    for number, count in facts["classes"].items():
        print(f"class {number:<5}{count:,}")


def ground(options: Namespace) -> None:
    """Find a scan's ground, and write the same points with it as class 2."""
    check_output(options.output, (".laz", ".las"))
    settings = FileSettings.taken_from(options)
    print(f"{options.output}: {run(tasks.write_ground, options.files[0], options.output, settings)}")


def mesh(options: Namespace) -> None:
    """Build one terrain from the ground of the scans, or a surface in full 3D."""
    check_output(options.output, (".ply", ".glb", ".blend"))
    _check_apart(options)
    is_blend = options.output.suffix.lower() == ".blend"
    if options.scheduler and (is_blend or "bpy" in sys.modules):
        raise RidgeliftError(f"{options.output}: --scheduler needs the pip command, and a .ply or .glb")
    if is_blend:
        in_blender(options.output).save_terrain(options, _regions(options))
        return
    groups = (
        ScanSettings.taken_from(options),
        TerrainSettings.taken_from(options),
        StreamSettings.taken_from(options),
    )
    order = TerrainRequest(
        options.files, *groups, options.output.parent, _regions(options), scheduler=options.scheduler
    )
    print(f"{options.output}: {run(tasks.convert_to_mesh, order, options.output, options.photo)}")


def decimate(options: Namespace) -> None:
    """Bring any mesh down to a number of faces, keeping its boundary."""
    check_output(options.output, (".ply", ".glb"))
    _check_apart(options)
    faces = DecimateSettings.taken_from(options).faces
    print(f"{options.output}: {run(tasks.decimate_file, options.files[0], options.output, faces)}")


def _check_apart(options: Namespace) -> None:
    if options.output.resolve() in map(Path.resolve, options.files):
        raise RidgeliftError(f"{options.output}: it would be written over its own input")


def scene(options: Namespace) -> None:
    """Build a dressed, lit and framed terrain, and save it as a .blend. Needs Blender."""
    _check_scene_outputs(options)
    in_blender(options.output).save_scene(options, _regions(options))


def sample(options: Namespace) -> None:
    """Build one of the sample scenes, and save it as a .blend. Needs Blender."""
    _check_scene_outputs(options)
    in_blender(options.output).save_sample(options)


def _check_scene_outputs(options: Namespace) -> None:
    check_output(options.output, (".blend",))
    if options.render:
        check_output(options.render, (".png",))


def mountains(options: Namespace) -> None:
    """Generate a mountain range with the statistics of a real one."""
    check_output(options.output, (*EXPORTS, ".blend"))
    settings = RangeSettings.taken_from(options), OutputSettings.taken_from(options)
    if options.output.suffix.lower() == ".blend":
        in_blender(options.output).save_mountains(options, *settings)
        return
    summary = run(tasks.write_range, options.output, *settings, options.where, options.height)
    print(f"{options.output}: {summary}")


def bake(options: Namespace) -> None:
    """Bake the ragdolls, loose props and soft bodies of each scene, into a new file. Needs Blender."""
    outputs = [options.output]
    if not options.output.suffix:
        with suppress(OSError):  # The check below says why.
            options.output.mkdir(exist_ok=True)
    if options.output.is_dir():
        outputs = [options.output / f"{each.stem}.{options.format}" for each in options.files]
    elif len(options.files) > 1:
        raise RidgeliftError(
            f"{options.output}: for several scenes, the output must be a folder that can be made"
        )
    for number, output in enumerate(outputs):
        check_output(output, [f".{each}" for each in BAKE_FORMATS])
        if output in outputs[:number] or (
            options.output.is_dir() and output.resolve() in map(Path.resolve, options.files)
        ):
            raise RidgeliftError(f"{output}: it would be written over another of the files")
    settings, failures = (BakeSettings.taken_from(options), SoftBakeSettings.taken_from(options)), []
    for scene, output in zip(options.files, outputs, strict=True):
        try:
            in_blender(scene).save_bake(scene, output, settings, options.rig, options.soft)
        except RidgeliftError as error:
            failures.append(str(error))  # One bad scene should not hold up a night's batch.
    if failures:
        raise RidgeliftError("\nridgelift: ".join(failures))


def fly(options: Namespace) -> None:
    """Follow a recorded flight through a scene, and fail if it meets anything new. Needs Blender."""
    (scene,) = options.files
    if options.report:
        check_output(options.report, (".html",))
    flight = flight_file.read(options.replay)
    shapes = in_blender(scene).open_as_flown(scene, flight)
    if options.report:
        inspection = run(tasks.write_flight_report, options.replay, shapes, options.report)
    else:
        inspection = run(tasks.inspect_flight, options.replay, shapes, False)
    contacts: list[dict[str, Any]] = [
        {
            "object": each.name,
            "seconds": each.step / RATE,
            "place": flight.body["place"][each.step - 1].tolist(),
        }
        for each in inspection.new_contacts
    ]
    if options.json:
        print(json.dumps({"seconds": flight.seconds, "distance": distance(flight), "new_contacts": contacts}))
    else:
        flown = f"{clock(flight.seconds)}, {distance(flight):,.0f} m"
        print(f"{options.replay}: {flown}, new contacts: {len(contacts)}")
        for each in contacts:
            place = ", ".join(f"{metres:z.1f}" for metres in each["place"])
            print(f"  {clock(each['seconds'], 1)}  {each['object']}  at {place} m")
    if contacts:
        first = f"{contacts[0]['object']} at {clock(contacts[0]['seconds'], 1)}"
        raise RidgeliftError(f"{scene}: the recorded path now runs into {first}")


def _regions(options: Namespace) -> list[Region]:
    if not all(math.isfinite(sum(circle)) and circle[2] > 0 for circle in options.region):
        raise RidgeliftError("a region needs a finite centre and a radius above 0")
    return [Region((x, y), (radius, radius)) for x, y, radius in options.region]


def in_blender(blend: Path) -> ModuleType:
    if "bpy" not in sys.modules and not importlib.util.find_spec("bpy"):
        raise RidgeliftError(f"{blend}: a .blend needs `blender -c ridgelift`, or pip's `blender` extra")
    from . import blender

    return blender
