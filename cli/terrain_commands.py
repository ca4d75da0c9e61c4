"""The commands that make terrain meshes, and scenes around them. A command's docstring is its help."""

import math
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..core import tasks
from ..core.formats.settings import ScanSettings
from ..core.runtime.errors import RidgeliftError
from ..core.runtime.files import check_output
from ..core.session.sample_scenes import SAMPLES
from ..core.terrain.mountains.settings import DIRECTIONS, EXPORTS, OutputSettings, RangeSettings
from ..core.terrain.reconstruction.request import TerrainRequest
from ..core.terrain.regions import Region
from ..core.terrain.settings import MESHES, DecimateSettings, DressSettings, StreamSettings, TerrainSettings
from .blender_loader import in_blender
from .parser import SCANS, CommandParser, Inputs, add_output_flag
from .running import run

_RENDER_RESOLUTION = 1600, 900


def add_commands(parser: CommandParser) -> None:
    """Add this module's commands and their flags."""
    command = parser.add_command(decimate, Inputs("MESH", " ".join(MESHES)), DecimateSettings)
    add_output_flag(command, "a .ply or .glb")

    command = parser.add_command(mesh, SCANS, ScanSettings, TerrainSettings, StreamSettings)
    add_output_flag(command, "a .ply or .glb; with Blender also a .blend")
    command.add_argument("--scheduler", metavar="ADDRESS", help="build the tiles on this Dask cluster")
    _add_photo_and_region_flags(command)

    command = parser.add_command(scene, SCANS, ScanSettings, TerrainSettings, StreamSettings, DressSettings)
    _add_scene_output_flags(command)
    _add_photo_and_region_flags(command)

    command = parser.add_command(sample, inputs=None)
    command.add_argument("name", choices=SAMPLES, metavar="NAME", help=", ".join(SAMPLES))
    _add_scene_output_flags(command)

    # None stands for the input files, of which this command has none.
    command = parser.add_command(mountains, None, RangeSettings, OutputSettings)
    add_output_flag(command, "a .tif, a 16-bit .png or a .glb; with Blender also a .blend")
    for name in ("where", "height"):  # the two painted maps that direct a range
        command.add_argument(f"--{name}", type=Path, metavar="PNG", help=DIRECTIONS[name])


def _add_photo_and_region_flags(command: ArgumentParser) -> None:
    command.add_argument("--photo", type=Path, metavar="FILE", help="an orthophoto to drape on the terrain")
    command.add_argument(
        "--region",
        nargs=3,
        type=float,
        action="append",
        default=[],
        metavar=("X", "Y", "RADIUS"),
        help="put more faces in this circle, in survey metres; may be repeated",
    )


def _add_scene_output_flags(command: ArgumentParser) -> None:
    add_output_flag(command, "a .blend")
    command.add_argument("--render", type=Path, metavar="PNG", help="also render the camera's view")
    command.add_argument(
        "--resolution",
        nargs=2,
        type=int,
        default=_RENDER_RESOLUTION,
        metavar=("X", "Y"),
        help="the size of the render, in pixels",
    )
    command.add_argument("--engine", choices=["cycles", "eevee"], default="cycles", help="the render engine")


def decimate(options: Namespace) -> None:
    """Bring any mesh down to a number of faces, keeping its boundary."""
    check_output(options.output, (".ply", ".glb"))
    _check_output_is_no_input(options)
    faces = DecimateSettings.taken_from(options).faces
    summary = run(tasks.decimate_file, options.files[0], options.output, faces)
    print(f"{options.output}: {summary}")


def mesh(options: Namespace) -> None:
    """Build one terrain from the ground of the scans, or a surface in full 3D."""
    check_output(options.output, (".ply", ".glb", ".blend"))
    _check_output_is_no_input(options)
    is_blend = options.output.suffix.lower() == ".blend"
    if options.scheduler and (is_blend or "bpy" in sys.modules):
        raise RidgeliftError(f"{options.output}: --scheduler needs the pip command, and a .ply or .glb")
    if is_blend:
        in_blender(options.output).save_terrain(options, _regions(options))
        return
    scratch_parent = options.output.parent  # A large survey's tiles wait on disk beside the output.
    request = TerrainRequest(
        options.files,
        ScanSettings.taken_from(options),
        TerrainSettings.taken_from(options),
        StreamSettings.taken_from(options),
        scratch_parent,
        _regions(options),
        scheduler=options.scheduler,
    )
    summary = run(tasks.convert_to_mesh, request, options.output, options.photo)
    print(f"{options.output}: {summary}")


def scene(options: Namespace) -> None:
    """Build a dressed, lit and framed terrain, and save it as a .blend. Needs Blender."""
    _check_scene_outputs(options)
    in_blender(options.output).save_scene(options, _regions(options))


def sample(options: Namespace) -> None:
    """Build one of the sample scenes, and save it as a .blend. Needs Blender."""
    _check_scene_outputs(options)
    in_blender(options.output).save_sample(options)


def mountains(options: Namespace) -> None:
    """Generate a mountain range with the statistics of a real one."""
    check_output(options.output, (*EXPORTS, ".blend"))
    range_settings = RangeSettings.taken_from(options)
    output_settings = OutputSettings.taken_from(options)
    if options.output.suffix.lower() == ".blend":
        in_blender(options.output).save_mountains(options, range_settings, output_settings)
        return
    summary = run(
        tasks.write_range, options.output, range_settings, output_settings, options.where, options.height
    )
    print(f"{options.output}: {summary}")


def _check_output_is_no_input(options: Namespace) -> None:
    if options.output.resolve() in map(Path.resolve, options.files):
        raise RidgeliftError(f"{options.output}: it would be written over its own input")


def _check_scene_outputs(options: Namespace) -> None:
    check_output(options.output, (".blend",))
    if options.render:
        check_output(options.render, (".png",))


def _regions(options: Namespace) -> list[Region]:
    """Return the circles of the --region flags, in which the terrain gets more faces."""
    regions = []
    for x, y, radius in options.region:
        if not (math.isfinite(x + y + radius) and radius > 0):
            raise RidgeliftError("a region needs a finite centre and a radius above 0")
        regions.append(Region((x, y), (radius, radius)))
    return regions
