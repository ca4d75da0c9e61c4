"""The part of `walk.py` that runs in Blender. It times Bake Walk, and the frames of the playground.

The arguments are a folder, in which each rig is saved for the balance table, and the rigs' glTF files.
"""

import importlib
import io
import logging
import sys
import time
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

ops: Any = bpy.ops
context: Any = bpy.context

_GROUND_SIZE = 200  # m
_GROUND_CELLS = 316  # along a side, which makes 200,000 triangles
_SCENE_FPS = 24  # Blender's default
_WALK_SECONDS = 10, 60
_BAKES = 3  # whose median time is printed

_WALKER_COUNT = 4
_PROP_COUNT = 20
_JELLY_COUNT = 15
_CUBES_PER_ROW = 5
_CUBE_SIZE = 0.3  # m, for props and jellies
_PROP_SPACING = 0.35  # m along a row
_JELLY_SPACING = 0.4  # m
_PROP_MASS = 4  # kg
_STEP_RATE = 90  # Hz
_STEPS = 15 * _STEP_RATE
_WARM_UP_STEPS = _STEP_RATE  # which are left out of the table
_SHOT_INTERVAL = 2 * _STEP_RATE  # steps
_TRIGGER_STEP = 170  # in each interval


class FrameTimes(NamedTuple):
    """The seconds that each part of a playground frame took."""

    physics: float
    writing: float  # of poses and meshes to Blender's objects
    evaluation: float  # of the scene by Blender


def module(name: str) -> Any:
    """Return a module of the installed extension."""
    return importlib.import_module(f"bl_ext.user_default.ridgelift.{name}")


def new_scene() -> None:
    """Open an empty scene, and add level ground."""
    ops.wm.read_homefile(use_empty=True)
    ops.mesh.primitive_grid_add(size=_GROUND_SIZE, x_subdivisions=_GROUND_CELLS, y_subdivisions=_GROUND_CELLS)


def add_character(path: str) -> Any:
    """Return the armature of a glTF file, which is imported and made active."""
    ops.import_scene.gltf(filepath=path, loglevel=logging.WARNING)
    armature = next(obj for obj in context.selected_objects if obj.type == "ARMATURE")
    context.view_layer.objects.active = armature
    return armature


def time_bakes(folder: Path, path: Path) -> None:
    """Print Bake Walk's time for each length of walk, and save the rig and its rotation in the folder."""
    for seconds in _WALK_SECONDS:
        new_scene()
        armature = add_character(str(path))
        context.scene.frame_end = _SCENE_FPS * seconds + 1
        (rig,) = module("addon.physics.rigid.simulated_objects").read_rigs(context, [armature])
        rotation = np.array(armature.matrix_world.normalized().to_3x3().to_4x4())
        np.savez(folder / path.stem, rotation=rotation, **asdict(rig))
        times = []
        for _ in range(_BAKES):
            began = time.perf_counter()
            with redirect_stdout(io.StringIO()):
                ops.ridgelift.bake_walk()
            times.append(time.perf_counter() - began)
        median = np.median(times)
        print(f"| {path.stem} | {seconds} | {median:.2f} s | {seconds / median:.0f} |", flush=True)


def add_playground_objects(paths: list[str]) -> None:
    """Add a line of walkers, a wall of props at Y = -3, and rows of jellies on the ground from Y = -6."""
    for number in range(_WALKER_COUNT):
        armature = add_character(paths[number % len(paths)])
        (armature.parent or armature).location = 3 * number - 4, 3, 0
    for number in range(_PROP_COUNT):
        layer, column = divmod(number, _CUBES_PER_ROW)
        location = column * _PROP_SPACING, -3.0, _CUBE_SIZE / 2 + layer * _CUBE_SIZE
        ops.mesh.primitive_cube_add(size=_CUBE_SIZE, location=location)
        context.object.ridgelift_prop = "BOX"
        context.object.ridgelift_mass = _PROP_MASS
    for number in range(_JELLY_COUNT):
        row, column = divmod(number, _CUBES_PER_ROW)
        location = column * _JELLY_SPACING, -6 + row * _JELLY_SPACING, 0.16
        ops.mesh.primitive_cube_add(size=_CUBE_SIZE, location=location)
        context.object.ridgelift_soft_kind = "JELLY"


def gestures_at(step: int) -> list[Any]:
    """Return two hands' gestures. One stirs the jellies, and one shoots at each column of props in turn."""
    gesture = module("core.session.playground.hands").Gesture
    stirring = gesture(np.array([0.8 + np.sin(step / _STEP_RATE), -5.6, 0.25]), np.eye(3))
    shot, step_in_interval = divmod(step, _SHOT_INTERVAL)
    muzzle = np.array([shot % _CUBES_PER_ROW * _PROP_SPACING, -5, 0.7])
    shooting = gesture(muzzle, np.eye(3), trigger=step_in_interval == _TRIGGER_STEP)
    return [stirring, shooting]


def time_playground(paths: list[str]) -> None:
    """Print the time of each part of a playground frame."""
    new_scene()
    add_playground_objects(paths)
    module("addon.live").load_playground()
    extras = module("addon.live.playground.extras").Extras(
        context, context.object.matrix_world, is_tabletop=False
    )
    participants = module("addon.live.playground.participants").Participants.of(context)
    settings = module("core.session.playground.settings").PlaySettings()
    playground = module("core.session.playground.world").Playground(participants.setup, settings)
    scene_sync = module("addon.live.playground.scene_sync")
    frames = []
    with scene_sync.Puppets(context, participants, playground, extras.shots) as puppets:
        for step in range(_STEPS):
            gestures = gestures_at(step)
            began = time.perf_counter()
            playground.step(gestures, head=np.zeros(3))
            stepped = time.perf_counter()
            puppets.show(playground)
            written = time.perf_counter()
            context.view_layer.update()
            frames.append(FrameTimes(stepped - began, written - stepped, time.perf_counter() - written))

    print("\n| a frame of the playground | median | 99th percentile |\n|---|---|---|")
    physics, writing, evaluation = 1000 * np.array(frames[_WARM_UP_STEPS:]).T
    for name, times in (
        ("physics", physics),
        ("writing poses and meshes", writing),
        ("both", physics + writing),
        ("Blender's evaluation, with skinning", evaluation),
    ):
        print(f"| {name} | {np.median(times):.1f} ms | {np.quantile(times, 0.99):.1f} ms |", flush=True)


if __name__ == "__main__":
    scratch, *rigs = sys.argv[sys.argv.index("--") + 1 :]
    for rig_path in rigs:
        time_bakes(Path(scratch), Path(rig_path))
    time_playground(rigs)
