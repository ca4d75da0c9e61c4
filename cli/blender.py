"""`blender -c ridgelift`, and the commands that work through the operators."""

import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import bpy

from .. import operators
from ..addon.physics.rigid import export, takes
from ..addon.pointcloud import scans
from ..addon.runtime.errors import blender_errors
from ..addon.scene import colliders, objects, rendering
from ..addon.session import sample_scenes
from ..addon.site.dressing import dress as dressing
from ..addon.terrain import regions, terrains
from ..core import tasks
from ..core.formats.settings import ScanSettings
from ..core.physics.collision.collider import StaticCollider
from ..core.physics.skeleton.settings import BakeSettings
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

_TILES_IN_A_SCENE = 16
_command: Any = None


def register() -> None:
    global _command
    operators.register()
    _command = bpy.utils.register_cli_command("ridgelift", main)


def unregister() -> None:
    global _command
    bpy.utils.unregister_cli_command(_command)
    _command = None
    operators.unregister()


def save_terrain(options: Namespace, marked: Sequence[Region]) -> None:
    _build(options, marked)
    with replacing(options.output) as draft:
        _save(draft, options.output)
    print(options.output)


def save_scene(options: Namespace, marked: Sequence[Region]) -> None:
    dress = DressSettings.taken_from(options)
    if options.render and not dress.camera:
        raise RidgeliftError(f"{options.render}: a render needs the camera; leave out --no-camera")
    _build(options, marked)
    rendering.set_up(bpy.context.scene, options.engine, options.resolution)
    with about(*options.files):
        if terrains.is_solid(terrain := bpy.context.view_layer.objects.active):
            dressing.built(bpy.context, terrain, dress)
        else:
            _call("dress_terrain", dress)
    _save_and_render(options)


def save_sample(options: Namespace) -> None:
    _start_empty()
    rendering.set_up(bpy.context.scene, options.engine, options.resolution)
    with about(options.name), redirect_stdout(io.StringIO()):
        sample_scenes.build(options.name)
    _save_and_render(options)


def _save_and_render(options: Namespace) -> None:
    with ExitStack() as outputs:
        _save(outputs.enter_context(replacing(options.output)), options.output)
        if options.render:
            draft = outputs.enter_context(replacing(options.render))
            with about(options.render), blender_errors():
                rendering.render(bpy.context.scene, draft)
    print(*filter(None, (options.output, options.render)), sep="\n")


def save_hill(options: Namespace) -> None:
    _start_empty()
    _call("add_ski_hill", LookSettings.taken_from(options), hill=str(options.files[0]))
    rendering.set_up(bpy.context.scene)
    with replacing(options.output) as draft:
        _save(draft, options.output)


def save_mountains(options: Namespace, settings: Settings, output: Settings) -> None:
    _start_empty()
    maps = {}
    for name in ("where", "height"):
        if path := getattr(options, name):
            with about(path), blender_errors():
                maps[name] = bpy.data.images.load(str(path.resolve())).name
    _call("add_mountains", settings, **asdict(output), **maps)
    rendering.set_up(bpy.context.scene)
    with replacing(options.output) as draft:
        _save(draft, options.output)
    print(options.output)


def save_bake(
    path: Path,
    output: Path,
    settings: tuple[BakeSettings, Settings],
    rigs: Sequence[str],
    soft: Sequence[str],
) -> None:
    """Ragdolls come first, so that soft bodies can ride on them and be hit by them."""
    _open(path)
    context: Any = bpy.context
    with about(path):
        characters, props, meshes = bake_targets.chosen(context, rigs, soft)
        # A walk or a take is a finished clip, unless the command says who is to fall, or when.
        kept = [] if rigs or settings[0].start else list(filter(takes.is_settled, characters))
        falling = [each for each in characters if each not in kept]
        if falling or (props and not kept):
            objects.select_only(context, falling or props)
            _call(
                "bake_ragdoll",
                replace(settings[0], start=settings[0].start or bake_targets.start_of(falling or props)),
            )
        if meshes:
            objects.select_only(context, meshes)
            _call("bake_soft_body", settings[1])
    with replacing(output) as draft:
        if output.suffix.lower() == ".blend":
            if output.resolve().parent != path.resolve().parent:
                with redirect_stdout(io.StringIO()):
                    bpy.ops.file.make_paths_absolute()  # They are relative to where it was.
            _save(draft, output)
        else:
            with about(output), blender_errors(), redirect_stdout(io.StringIO()):
                export.write(context, [*characters, *props, *meshes], draft)
    print(output)


def _start_empty() -> None:
    if not _command:  # The pip command, with the bpy module.
        register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def _open(path: Path) -> None:
    """The file's scripts do not run."""
    if not _command:
        register()
    _hush_blender()
    with about(path), blender_errors():
        if not path.is_file():
            raise RidgeliftError("there is no such file")
        with redirect_stdout(io.StringIO()):
            bpy.ops.wm.open_mainfile(filepath=str(path.resolve()), load_ui=False, use_scripts=False)


@cache
def _hush_blender() -> None:
    """Blender prints that it has read a file, from C and only on exit, which would spoil JSON."""
    sys.stdout = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def open_as_flown(path: Path, flight: Recording) -> list[StaticCollider]:
    """The colliders of the scene, view layer and frame that the flight had."""
    _open(path)
    with about(path):
        scene = _named(bpy.data.scenes, flight.facts["scene"], "scene")
        layer = _named(scene.view_layers, flight.facts["view_layer"], "view layer")
    with bpy.context.temp_override(scene=scene, view_layer=layer):
        scene.frame_set(flight.facts["frame"])
        return colliders.gather(bpy.context)


def _named(candidates: Any, name: str, kind: str) -> Any:
    if name not in candidates and len(candidates) > 1:
        raise RidgeliftError(f"the flight was in the {kind} {name!r}, and none of the file's has that name")
    return candidates.get(name, candidates[0])


def _build(options: Namespace, marked: Sequence[Region]) -> None:
    """A survey that is too large for memory gives a scene with no points in it."""
    reading, settings = ScanSettings.taken_from(options), TerrainSettings.taken_from(options)
    streaming, files = (
        StreamSettings.taken_from(options),
        [{"name": str(path.resolve())} for path in options.files],
    )
    _start_empty()
    is_large = False
    if sum(path.stat().st_size for path in options.files if path.is_file()) > streaming.tile_points:
        count = run(tasks.count_points, TerrainRequest(options.files, reading, settings, streaming, Path()))
        is_large = count > _TILES_IN_A_SCENE * streaming.tile_points and settings.method == "TERRAIN"
    if is_large:
        circles = ";".join(f"{each.centre[0]} {each.centre[1]} {each.radii[0]}" for each in marked)
        _call(
            "terrain_from_files",
            settings,
            files=files,
            regions=circles,
            **asdict(reading),
            **asdict(streaming),
        )
    else:
        _call("import_scan", reading, files=files)
        chosen = scans.chosen(bpy.context)
        for region in marked:
            regions.add_surveyed(bpy.context, chosen, region)
        _call("build_terrain", settings)
    if options.photo:
        _call("drape_photo", Settings(), filepath=str(options.photo.resolve()))
    print(". ".join(terrains.figures_of(bpy.context.view_layer.objects.active)))


def _call(operator: str, settings: Settings, **more: object) -> None:
    """Blender prints an operator's reports. Pass on its warnings as notes, and an error only once."""
    reports = io.StringIO()
    with blender_errors(), redirect_stdout(reports):
        getattr(bpy.ops.ridgelift, operator)(**asdict(settings), **more)  # type: ignore[attr-defined]
    for line in reports.getvalue().splitlines():
        if line.startswith("Warning: "):
            print_note(line.removeprefix("Warning: "))


def _save(draft: Path, output: Path) -> None:
    with about(output), blender_errors():
        bpy.ops.wm.save_as_mainfile(
            filepath=str(draft.resolve()), copy=True, compress=True, relative_remap=False
        )
