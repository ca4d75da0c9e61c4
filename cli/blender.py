"""Registering `blender -c ridgelift`, and the parts of the commands that need Blender.

They call the same operators as the buttons do. `options` are a command's parsed arguments. Every file is
first written as a draft, which replaces the output only if all goes well. `about` puts a file's name before
an error's message, and `blender_errors` turns Blender's errors into Ridgelift's.
"""

import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, redirect_stdout
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import bpy

from .. import operators
from ..addon.live.animation import colliders_as_flown
from ..addon.physics.rigid import bake_actions, export
from ..addon.physics.world.selections import Selection
from ..addon.pointcloud import scans
from ..addon.runtime.errors import blender_errors
from ..addon.scene import objects, rendering
from ..addon.session import sample_scenes
from ..addon.site import dress as dressing
from ..addon.terrain import regions, terrains
from ..core import tasks
from ..core.formats.settings import ScanSettings
from ..core.physics.collision.animation import SceneAnimation
from ..core.physics.collision.collider import StaticCollider
from ..core.physics.soft.settings import SoftBakeSettings
from ..core.physics.world.settings import WorldBakeSettings
from ..core.runtime.errors import RidgeliftError, about
from ..core.runtime.files import replacing
from ..core.runtime.settings import Settings
from ..core.session.recording.flight_file import Recording
from ..core.site.hill.settings import LookSettings
from ..core.terrain.reconstruction.request import TerrainRequest
from ..core.terrain.regions import Region
from ..core.terrain.settings import DressSettings, StreamSettings, TerrainSettings
from . import bake_targets, main
from .running import print_note, run

_MAX_TILES_OF_POINTS = 16  # A survey with more points than this many tiles hold is not imported.
_STDOUT = 1
_command_handle: Any = None  # It is set while Ridgelift is registered.


def register() -> None:
    """Add the operators, the panels and the command to Blender."""
    global _command_handle
    operators.register()
    _command_handle = bpy.utils.register_cli_command("ridgelift", main)


def unregister() -> None:
    global _command_handle
    bpy.utils.unregister_cli_command(_command_handle)
    _command_handle = None
    operators.unregister()


def save_terrain(options: Namespace, important_regions: Sequence[Region]) -> None:
    """Build a bare terrain from the scans, and save it as a .blend."""
    _build_terrain(options, important_regions)
    _save_blend(options.output)
    print(options.output)


def save_scene(options: Namespace, important_regions: Sequence[Region]) -> None:
    """Build a terrain with its materials, plants, lighting and camera, save it, and render it if asked."""
    dress = DressSettings.taken_from(options)
    if options.render and not dress.camera:
        raise RidgeliftError(f"{options.render}: a render needs the camera; leave out --no-camera")
    _build_terrain(options, important_regions)
    rendering.set_up(bpy.context.scene, options.engine, options.resolution)
    with about(*options.files):
        terrain = bpy.context.view_layer.objects.active
        if terrains.is_solid(terrain):  # A surface in full 3D is only lit and framed.
            dressing.dress_new(bpy.context, terrain, dress)
        else:
            _call_operator("dress_terrain", dress)
    _save_and_render(options)


def save_sample(options: Namespace) -> None:
    """Build a sample scene, save it, and render it if asked."""
    _start_empty()
    rendering.set_up(bpy.context.scene, options.engine, options.resolution)
    with about(options.name), _quietly():
        sample_scenes.build(options.name)
    _save_and_render(options)


def save_hill(options: Namespace) -> None:
    """Build a ski jumping hill with its whole venue, and save it as a .blend."""
    _start_empty()
    _call_operator("add_ski_hill", LookSettings.taken_from(options), hill=str(options.files[0]))
    rendering.set_up(bpy.context.scene)
    _save_blend(options.output)


def save_mountains(options: Namespace, range_settings: Settings, output_settings: Settings) -> None:
    """Generate a mountain range, directed by any painted maps in the options, and save it as a .blend."""
    _start_empty()
    image_names = {}
    for flag in ("where", "height"):
        if path := getattr(options, flag):
            with about(path), blender_errors():
                image_names[flag] = bpy.data.images.load(str(path.resolve())).name
    _call_operator("add_mountains", range_settings, output_settings, **image_names)
    rendering.set_up(bpy.context.scene)
    _save_blend(options.output)
    print(options.output)


def save_bake(
    path: Path, output: Path, settings: WorldBakeSettings, rig_names: Sequence[str], soft_names: Sequence[str]
) -> None:
    """Open a .blend, bake its physics, and save it as a .blend or export the baked objects.

    `rig_names` and `soft_names` are the names or patterns of --rig and --soft.
    """
    _open_blend(path)
    context: Any = bpy.context
    with about(path):
        targets = bake_targets.choose_targets(context, rig_names, soft_names)
        earlier = bake_targets.soft_bakes(context)
        _bake(context, targets, settings, keeps_clips=not rig_names and not settings.start)
    if output.suffix.lower() == ".blend":
        if output.resolve().parent != path.resolve().parent:
            with _quietly():
                bpy.ops.file.make_paths_absolute()  # They are relative to the folder that it came from.
        _save_blend(output)
    else:
        # Ropes, flags and nets are baked into objects of their own.
        soft_bodies = [each for uid, each in bake_targets.soft_bakes(context).items() if uid not in earlier]
        with replacing(output) as draft, about(output), blender_errors(), _quietly():
            export.write(context, [*targets.characters, *targets.props, *soft_bodies], draft)
    print(output)


def _bake(context: Any, targets: Selection, settings: WorldBakeSettings, keeps_clips: bool) -> None:
    """Bake the targets as one world. If it `keeps_clips`, a baked walk or take stays, and so do its props."""
    finished = list(filter(bake_actions.is_settled, targets.characters)) if keeps_clips else []
    characters = [character for character in targets.characters if character not in finished]
    soft_bodies = list(targets.soft_bodies)
    if rigid := characters or ([] if finished else list(targets.props)):
        start = settings.start or bake_targets.last_start_frame(rigid)
        # A fall that was baked later than the soft bodies is baked first, or they would wait for it.
        is_together = settings.start or bake_targets.all_start_at(context.scene, soft_bodies, start)
        together = soft_bodies if is_together else []
        objects.select_only(context, [*rigid, *together])
        with bake_targets.as_chosen(characters, together):
            _call_operator("bake_physics", replace(settings, start=start))
        soft_bodies = [] if is_together else soft_bodies
    if soft_bodies:
        objects.select_only(context, soft_bodies)
        _call_operator("bake_soft_body", SoftBakeSettings.taken_from(settings))


def open_as_flown(path: Path, flight: Recording) -> tuple[list[StaticCollider], SceneAnimation | None]:
    """Open a .blend, and return its still and animated colliders, in the flight's scene, layer and frames."""
    _open_blend(path)
    with about(path):
        scene = _named_or_only(bpy.data.scenes, flight.facts["scene"], "scene")
        layer = _named_or_only(scene.view_layers, flight.facts["view_layer"], "view layer")
    with bpy.context.temp_override(scene=scene, view_layer=layer):
        scene.frame_set(flight.facts["frame"])
        return colliders_as_flown(bpy.context, flight.loop)


def _named_or_only(candidates: Any, name: str, kind: str) -> Any:
    """Return the scene or view layer that has this name, or else the only one, which was perhaps renamed."""
    if name not in candidates and len(candidates) > 1:
        raise RidgeliftError(f"the flight was in the {kind} {name!r}, and none of the file's has that name")
    return candidates.get(name, candidates[0])


def _build_terrain(options: Namespace, important_regions: Sequence[Region]) -> None:
    """Start an empty file, and build a terrain in it that has more faces in the important regions.

    The scans are imported too, unless they are too large for memory.
    """
    reading = ScanSettings.taken_from(options)
    settings = TerrainSettings.taken_from(options)
    streaming = StreamSettings.taken_from(options)
    files = [{"name": str(path.resolve())} for path in options.files]
    _start_empty()
    is_too_large = False
    total_bytes = sum(path.stat().st_size for path in options.files if path.is_file())
    if total_bytes > streaming.tile_points:  # Smaller files need no counting.
        count = run(tasks.count_points, TerrainRequest(options.files, reading, settings, streaming, Path()))
        is_too_large = count > _MAX_TILES_OF_POINTS * streaming.tile_points and settings.method == "TERRAIN"
    if is_too_large:
        # The operator takes each region as "X Y RADIUS".
        circles = ";".join(
            f"{region.centre[0]} {region.centre[1]} {region.radii[0]}" for region in important_regions
        )
        _call_operator("terrain_from_files", settings, reading, streaming, files=files, regions=circles)
    else:
        _call_operator("import_scan", reading, files=files)
        imported = scans.selected_scans(bpy.context)
        for region in important_regions:
            regions.add_surveyed(bpy.context, imported, region)
        _call_operator("build_terrain", settings)
    if options.photo:
        _call_operator("drape_photo", filepath=str(options.photo.resolve()))
    print(". ".join(terrains.summary_labels(bpy.context.view_layer.objects.active)))


def _call_operator(name: str, *groups: Settings, **properties: object) -> None:
    """Call one of Ridgelift's operators, with these groups of settings and further properties.

    Blender prints an operator's reports. Here its warnings become notes, and an error is only raised.
    """
    for settings in groups:
        properties |= asdict(settings)
    reports = io.StringIO()
    with blender_errors(), redirect_stdout(reports):
        getattr(bpy.ops.ridgelift, name)(**properties)  # type: ignore[attr-defined]
    for line in reports.getvalue().splitlines():
        if line.startswith("Warning: "):
            print_note(line.removeprefix("Warning: "))


def _ensure_registered() -> None:
    """Register Ridgelift if Blender has not, as when the pip command runs with the bpy module."""
    if not _command_handle:
        register()


def _start_empty() -> None:
    """Start a new file that has no objects, whatever the user's startup file has."""
    _ensure_registered()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def _open_blend(path: Path) -> None:
    """Open a .blend without running its scripts."""
    _ensure_registered()
    _mute_native_stdout()
    with about(path), blender_errors():
        if not path.is_file():
            raise RidgeliftError("there is no such file")
        with _quietly():
            bpy.ops.wm.open_mainfile(filepath=str(path.resolve()), load_ui=False, use_scripts=False)


def _save_blend(output: Path) -> None:
    with replacing(output) as draft:
        _save_draft(draft, output)


def _save_and_render(options: Namespace) -> None:
    """Save the .blend and any render, and print their paths. If the render fails, neither is written."""
    with ExitStack() as outputs:
        _save_draft(outputs.enter_context(replacing(options.output)), options.output)
        if options.render:
            draft = outputs.enter_context(replacing(options.render))
            with about(options.render), blender_errors():
                rendering.render(bpy.context.scene, draft)
    print(options.output)
    if options.render:
        print(options.render)


def _save_draft(draft: Path, output: Path) -> None:
    """Save a copy of the open file at `draft`. An error names `output`, which the draft is to become."""
    with about(output), blender_errors():
        bpy.ops.wm.save_as_mainfile(
            filepath=str(draft.resolve()), copy=True, compress=True, relative_remap=False
        )


def _quietly() -> AbstractContextManager[object]:
    """Return a context manager that discards what Python prints, such as operators' reports."""
    return redirect_stdout(io.StringIO())


@cache
def _mute_native_stdout() -> None:
    """Discard what Blender's C code prints from now on, while Python's prints still come through.

    Blender prints that it has read a file, and flushes that only on exit, which would spoil JSON output.
    """
    sys.stdout = os.fdopen(os.dup(_STDOUT), "w", buffering=1, encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_WRONLY), _STDOUT)
