"""The part of `soft.py` that runs in Blender. It times soft-body bakes and live steps."""

import importlib
import io
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

ops: Any = bpy.ops
context: Any = bpy.context

_BAKES = 3  # whose median time is printed
_CUBE_LAYERS = 3
_CUBE_SPACING = 0.4, 0.4, 0.45  # m
_LOWEST_CUBE_HEIGHT = 0.35  # m, of the centres
_POSITION_JITTER = 0.03  # m, at most
_ROTATION_JITTER = 0.06  # rad: the standard deviation
_DRAPE_FRAMES = 48
_SELF_DISTANCE = 0.005  # m. With its default of 15 mm, Blender's Cloth collides with its own neighbours.
_STEP_RATE = 90  # Hz, when live
_LIVE_STEPS = 3 * _STEP_RATE
_STIRRING_STEPS_PER_RADIAN = 30


def module(name: str) -> Any:
    """Return a module of the installed extension."""
    return importlib.import_module(f"bl_ext.user_default.ridgelift.{name}")


attributes = module("addon.scene.attributes")
jobs = module("addon.runtime.jobs")


def table(*columns: str) -> None:
    """Print the head of a Markdown table."""
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def on_a_floor(frames: int) -> None:
    """Open an empty scene of this many frames, with a large plane."""
    ops.wm.read_homefile(use_empty=True)
    context.scene.frame_end = frames
    ops.mesh.primitive_plane_add(size=100)


def cubes(count: int, frames: int = 48) -> list[Any]:
    """Return three layers of 30 cm cubes with 56 vertices, 10 cm apart and a little askew."""
    on_a_floor(frames)
    ops.mesh.primitive_cube_add(size=0.3)
    ops.object.mode_set(mode="EDIT")
    ops.mesh.subdivide(number_cuts=2)
    ops.object.mode_set(mode="OBJECT")
    first = context.object
    random = np.random.default_rng(0)
    side = int(np.ceil(np.sqrt(count / _CUBE_LAYERS)))
    jellies = []
    for number in range(count):
        jelly: Any = bpy.data.objects.new("Jelly", first.data.copy())
        context.scene.collection.objects.link(jelly)
        slot = np.unravel_index(number, (_CUBE_LAYERS, side, side))[::-1]
        centre = np.multiply(slot, _CUBE_SPACING) + (0, 0, _LOWEST_CUBE_HEIGHT)
        jelly.location = centre + random.uniform(-_POSITION_JITTER, _POSITION_JITTER, 3)
        jelly.rotation_euler = random.normal(0, _ROTATION_JITTER, 3).tolist()
        jellies.append(jelly)
    bpy.data.objects.remove(first)
    context.view_layer.update()
    for jelly in jellies:
        jelly.select_set(True)
    return jellies


def suzanne(levels: int, frames: int) -> list[Any]:
    """Return a tilted Suzanne above the floor, with this many levels of subdivision."""
    on_a_floor(frames)
    ops.mesh.primitive_monkey_add(location=(0, 0, 3), rotation=(0.3, 0.4, 0))
    if levels:
        smoothing = context.object.modifiers.new("Smooth", "SUBSURF")
        smoothing.levels = smoothing.render_levels = levels
    return [context.object]


def ocean() -> list[Any]:
    """Return the jellyfish of a new ocean scene."""
    ops.wm.read_homefile(use_empty=True)
    ops.ridgelift.add_ocean()
    return [obj for obj in context.selected_objects if obj.type == "MESH"]


def time_bake(build: Callable[[], list[Any]], is_first: bool) -> float:
    """Return the seconds that a bake takes. A first bake has to start its worker process as well."""
    build()
    time.sleep(1.5)  # The worker that stands by has loaded by then.
    if is_first:
        jobs.stand_down()
    start = time.perf_counter()
    with redirect_stdout(io.StringIO()):
        ops.ridgelift.bake_soft_body()
    context.evaluated_depsgraph_get()
    return time.perf_counter() - start


def time_playback() -> float:
    """Return the seconds that it takes to play the scene once."""
    start = time.perf_counter()
    for frame in range(1, context.scene.frame_end + 1):
        context.scene.frame_set(frame)
    return time.perf_counter() - start


def time_blender_soft_body(targets: list[Any]) -> float:
    """Return the seconds that Blender's Soft Body takes, with no goal and each body as a collider."""
    for obj in targets:
        settings = obj.modifiers.new("Soft", "SOFT_BODY").settings
        settings.use_goal = False
        settings.use_stiff_quads = True
        settings.bend = 5
        settings.pull = settings.push = 0.9
    for obj in context.scene.objects:
        obj.modifiers.new("Collision", "COLLISION")
    # Blender warns of thousands of dependency cycles.
    saved_streams = [os.dup(stream) for stream in (1, 2)]
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    seconds = time_playback()
    for stream, saved in enumerate(saved_streams, 1):
        os.dup2(saved, stream)
    return seconds


def time_command(build: Callable[[], list[Any]]) -> float:
    """Return the seconds that the `bake` command takes on a saved scene, from start to exit."""
    build()
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        path = Path(folder) / "in.blend"
        ops.wm.save_as_mainfile(filepath=str(path), copy=True)
        start = time.perf_counter()
        words = bpy.app.binary_path, "-c", "ridgelift", "bake", str(path), "-o", f"{folder}/out.blend"
        subprocess.run(words, check=True, capture_output=True)
        return time.perf_counter() - start


def world_positions(target: Any) -> Any:
    """Return the world positions of an object's evaluated vertices."""
    matrix = np.array(target.matrix_world)
    mesh = target.evaluated_get(context.evaluated_depsgraph_get()).data
    return attributes.read(mesh, "position") @ matrix[:3, :3].T + matrix[:3, 3]


def volume_of(target: Any) -> float:
    """Return the volume that an object's evaluated mesh encloses."""
    positions = world_positions(target)
    faces = attributes.read(target.data, ".corner_vert")[attributes.triangle_loops(target.data)]
    return np.linalg.det((positions - positions.mean(axis=0))[faces]).sum() / 6


def floor_depth(targets: list[Any]) -> float:
    """Return how far the deepest vertex ever sinks into the floor."""
    lowest = 0.0
    for frame in range(1, context.scene.frame_end + 1):
        context.scene.frame_set(frame)
        lowest = min(lowest, *(world_positions(obj)[:, 2].min() for obj in targets))
    return abs(lowest)


def bakes() -> None:
    """Print the time and the accuracy of each scene's bake, and compare one with Blender's Soft Body."""
    table(
        "scene",
        "frames",
        "first bake",
        "later bakes",
        "command",
        "playing, a frame",
        "in the floor",
        "volume at the end",
    )
    bake_times = []
    for name, build in (
        ("70 cubes", partial(cubes, 70)),
        ("700 cubes", partial(cubes, 700)),
        ("70 cubes", partial(cubes, 70, frames=250)),
        ("Suzanne, 507 vertices", partial(suzanne, levels=0, frames=120)),
        ("Suzanne, 126,000 vertices", partial(suzanne, levels=4, frames=120)),
        ("five jellyfish", ocean),
    ):
        command = time_command(build)
        first = np.median([time_bake(build, is_first=True) for _ in range(_BAKES)])
        later = np.median([time_bake(build, is_first=False) for _ in range(_BAKES)])
        targets = [obj for obj in context.selected_objects if obj.type == "MESH"]
        frames = context.scene.frame_end
        bake_times.append((first, later))
        context.scene.frame_set(1)
        before = [volume_of(obj) for obj in targets]
        checks = ["", ""]
        if build is not ocean:
            depth = floor_depth(targets)
            change = max(
                (volume_of(target) / volume - 1 for target, volume in zip(targets, before, strict=True)),
                key=abs,
            )
            checks = [f"{1000 * depth:.1f} mm", f"{change:+.1%}"]
        row(
            name,
            frames,
            *(f"{seconds:.2f} s" for seconds in (first, later, command)),
            f"{1000 * time_playback() / frames:.1f} ms",
            *checks,
        )
    seconds = time_blender_soft_body(cubes(70))
    first, later = bake_times[0]
    first_700, later_700 = bake_times[1]
    ratios = f"{seconds / first:.0f} and {seconds / later:.0f}"
    print(f"\nBlender's Soft Body: {seconds:.1f} s, {ratios} times as long.")
    print(f"700 cubes take {first_700 / first:.1f} and {later_700 / later:.1f} times as long as 70.")


def drape() -> list[Any]:
    """Return a cloth of 10,000 vertices, 2 m wide, just above a ball on the floor."""
    on_a_floor(_DRAPE_FRAMES)
    ops.mesh.primitive_uv_sphere_add(radius=0.5, location=(0, 0, 0.5))
    ops.mesh.primitive_grid_add(x_subdivisions=99, y_subdivisions=99, size=2, location=(0, 0, 1.2))
    context.object.ridgelift_soft_kind = "CLOTH"
    return [context.object]


def stretch_of(target: Any, rest: Any) -> str:
    """Return in words the strain of the edges of a mesh at the present frame: the most, and the mean."""
    starts, ends = attributes.read(target.data, ".edge_verts").T
    now, before = (
        np.linalg.norm(each[ends] - each[starts], axis=1) for each in (world_positions(target), rest)
    )
    strains = np.maximum(now / before - 1, 0)
    return f"{strains.max():.1%} at most, {strains.mean():.2%} on average"


def cloth() -> None:
    """Print the time and the stretch of a drape with self-collision, beside those of Blender's Cloth."""
    table(f"10,000 vertices over a ball, {_DRAPE_FRAMES} frames", "time", "stretch at the end")
    rest = world_positions(drape()[0])
    seconds = np.median([time_bake(drape, is_first=False) for _ in range(_BAKES)])
    context.scene.frame_set(_DRAPE_FRAMES)
    row("Ridgelift", f"{seconds:.2f} s", stretch_of(context.object, rest))
    (target,) = drape()
    for obj in set(context.scene.objects) - {target}:
        obj.modifiers.new("Collision", "COLLISION")
    collisions = target.modifiers.new("Cloth", "CLOTH").collision_settings
    collisions.use_self_collision = True
    collisions.self_distance_min = _SELF_DISTANCE
    row("Blender's Cloth", f"{time_playback():.1f} s", stretch_of(target, rest))


def stepping_live() -> None:
    """Print the time that a live frame takes at 90 Hz, for a pile with and without a hand in it."""
    table("live, 3 s", "median", "99th percentile", "of which the solver")
    module("addon.live").load_playground()
    hand_at = module("core.physics.soft.hands").Hand
    for name, has_hand in (("70 cubes", False), ("70 cubes, stirred by a hand", True)):
        targets = cubes(70)
        selection = module("addon.physics.world.selections").Selection(soft_bodies=targets)
        settings = module("core.physics.world.settings").WorldBakeSettings(1, 2)
        sampled = module("addon.physics.world.reading").read(context, selection, settings)
        simulation = module("core.physics.soft.simulation").SoftSimulation(
            sampled.setup.soft_bodies, replace(sampled.setup.environment, fps=_STEP_RATE), waters=[]
        )
        with module("addon.live.soft_bodies").ShownSoftBodies(
            context, targets, sampled.parts, simulation
        ) as meshes:
            simulation.step([hand_at(np.array([9.0, 9, 9]))])  # This loads the hands' kernel.
            times = []
            for step in range(_LIVE_STEPS):
                # The hand circles the middle of the pile, 0.6 m from it and 0.2 m above the floor.
                angle = step / _STIRRING_STEPS_PER_RADIAN
                position = 0.8 + 0.6 * np.array([np.cos(angle), np.sin(angle), -1])
                start = time.perf_counter()
                simulation.step([hand_at(position)] if has_hand else [])
                solved = time.perf_counter()
                meshes.show(simulation)
                context.evaluated_depsgraph_get()
                times.append((time.perf_counter() - start, solved - start))
        whole, solver = 1000 * np.transpose(times)
        row(
            name,
            *(f"{ms:.1f} ms" for ms in (np.median(whole), np.quantile(whole, 0.99), np.median(solver))),
        )


if __name__ == "__main__":
    for build in (partial(cubes, 2), ocean, drape):  # The first bake after installing also compiles.
        time_bake(build, is_first=True)
    stepping_live()
    bakes()
    cloth()
