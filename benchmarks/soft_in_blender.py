"""The half of `soft.py` that runs in Blender."""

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


def module(name: str) -> Any:
    return importlib.import_module(f"bl_ext.user_default.ridgelift.{name}")


attributes, jobs = module("addon.scene.attributes"), module("addon.runtime.jobs")


def table(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def on_a_floor(frames: int) -> None:
    ops.wm.read_homefile(use_empty=True)
    context.scene.frame_end = frames
    ops.mesh.primitive_plane_add(size=100)


def cubes(count: int, frames: int = 48) -> list[Any]:
    """Three layers of 30 cm cubes with 56 vertices, 10 cm apart and a little askew."""
    on_a_floor(frames)
    ops.mesh.primitive_cube_add(size=0.3)
    ops.object.mode_set(mode="EDIT")
    ops.mesh.subdivide(number_cuts=2)
    ops.object.mode_set(mode="OBJECT")
    first, random, side, made = context.object, np.random.default_rng(0), int(np.ceil(np.sqrt(count / 3))), []
    for number in range(count):
        made.append(bpy.data.objects.new("Jelly", first.data.copy()))
        context.scene.collection.objects.link(made[-1])
        slot = np.unravel_index(number, (3, side, side))[::-1]
        made[-1].location = (
            np.multiply(slot, (0.4, 0.4, 0.45)) + (0, 0, 0.35) + random.uniform(-0.03, 0.03, 3)
        )
        made[-1].rotation_euler = random.normal(0, 0.06, 3).tolist()
    bpy.data.objects.remove(first)
    context.view_layer.update()
    for each in made:
        each.select_set(True)
    return made


def suzanne(levels: int, frames: int) -> list[Any]:
    on_a_floor(frames)
    ops.mesh.primitive_monkey_add(location=(0, 0, 3), rotation=(0.3, 0.4, 0))
    if levels:
        smoothing = context.object.modifiers.new("Smooth", "SUBSURF")
        smoothing.levels = smoothing.render_levels = levels
    return [context.object]


def ocean() -> list[Any]:
    ops.wm.read_homefile(use_empty=True)
    ops.ridgelift.add_ocean()
    return [each for each in context.selected_objects if each.type == "MESH"]


def ours(build: Callable[[], list[Any]], is_first: bool) -> float:
    """A later bake finds a worker waiting."""
    build()
    time.sleep(1.5)
    if is_first:
        jobs.stand_down()
    start = time.perf_counter()
    with redirect_stdout(io.StringIO()):
        ops.ridgelift.bake_soft_body()
    context.evaluated_depsgraph_get()
    return time.perf_counter() - start


def playing() -> float:
    start = time.perf_counter()
    for frame in range(1, context.scene.frame_end + 1):
        context.scene.frame_set(frame)
    return time.perf_counter() - start


def theirs(targets: list[Any]) -> float:
    """Each is a soft body without a goal, and a collider for the others."""
    for each in targets:
        settings = each.modifiers.new("Soft", "SOFT_BODY").settings
        settings.use_goal, settings.use_stiff_quads, settings.bend, settings.pull, settings.push = (
            False,
            True,
            5,
            0.9,
            0.9,
        )
    for each in context.scene.objects:
        each.modifiers.new("Collision", "COLLISION")
    # Blender warns of thousands of dependency cycles.
    kept = [os.dup(stream) for stream in (1, 2)]
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    seconds = playing()
    for stream, was in enumerate(kept, 1):
        os.dup2(was, stream)
    return seconds


def by_command(build: Callable[[], list[Any]]) -> float:
    build()
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        path = Path(folder) / "in.blend"
        ops.wm.save_as_mainfile(filepath=str(path), copy=True)
        start = time.perf_counter()
        words = bpy.app.binary_path, "-c", "ridgelift", "bake", str(path), "-o", f"{folder}/out.blend"
        subprocess.run(words, check=True, capture_output=True)
        return time.perf_counter() - start


def shown(target: Any) -> Any:
    matrix, mesh = np.array(target.matrix_world), target.evaluated_get(context.evaluated_depsgraph_get()).data
    return attributes.read(mesh, "position") @ matrix[:3, :3].T + matrix[:3, 3]


def volume_of(target: Any) -> float:
    places = shown(target)
    faces = attributes.read(target.data, ".corner_vert")[attributes.triangle_loops(target.data)]
    return np.linalg.det((places - places.mean(axis=0))[faces]).sum() / 6


def floor_depth(targets: list[Any]) -> float:
    lowest = 0.0
    for frame in range(1, context.scene.frame_end + 1):
        context.scene.frame_set(frame)
        lowest = min(lowest, *(shown(each)[:, 2].min() for each in targets))
    return abs(lowest)


def bakes() -> None:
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
    firsts = []
    for name, build in (
        ("70 cubes", partial(cubes, 70)),
        ("700 cubes", partial(cubes, 700)),
        ("70 cubes", partial(cubes, 70, 250)),
        ("Suzanne, 507 vertices", partial(suzanne, 0, 120)),
        ("Suzanne, 126,000 vertices", partial(suzanne, 4, 120)),
        ("five jellyfish", ocean),
    ):
        command = by_command(build)
        first, later = (np.median([ours(build, is_first) for _ in range(3)]) for is_first in (True, False))
        targets, frames = (
            [each for each in context.selected_objects if each.type == "MESH"],
            context.scene.frame_end,
        )
        firsts.append((first, later))
        context.scene.frame_set(1)
        before, checks = [volume_of(each) for each in targets], ["", ""]
        if build is not ocean:
            depth = floor_depth(targets)
            change = max(
                (volume_of(each) / was - 1 for each, was in zip(targets, before, strict=True)), key=abs
            )
            checks = [f"{1000 * depth:.1f} mm", f"{change:+.1%}"]
        row(
            name,
            frames,
            *(f"{each:.2f} s" for each in (first, later, command)),
            f"{1000 * playing() / frames:.1f} ms",
            *checks,
        )
    peer, (first, later) = theirs(cubes(70)), firsts[0]
    print(f"\nBlender's Soft Body: {peer:.1f} s, {peer / first:.0f} and {peer / later:.0f} times as long.")
    print(f"700 cubes take {firsts[1][0] / first:.1f} and {firsts[1][1] / later:.1f} times as long as 70.")


def stepping_live() -> None:
    table("live, 3 s", "median", "99th percentile", "of which the solver")
    module("addon.live").load_playground()
    hand_at = module("core.physics.soft.hands").Hand
    for name, hand in (("70 cubes", False), ("70 cubes, stirred by a hand", True)):
        targets = cubes(70)
        shot = module("addon.physics.soft.reading").gather(context, targets, range(1, 2), subdivide=True)
        session = module("core.physics.soft.simulation").SoftSimulation(
            shot.bodies, replace(shot.environment, fps=90), []
        )
        with module("addon.live.jellies").ShownJellies(context, targets, shot.parts, session) as shown:
            session.step([hand_at(np.array([9.0, 9, 9]))])
            times = []
            for step in range(270):
                place = 0.8 + 0.6 * np.array([np.cos(step / 30), np.sin(step / 30), -1])
                start = time.perf_counter()
                session.step([hand_at(place)] * hand)
                solved = time.perf_counter()
                shown.show(session)
                context.evaluated_depsgraph_get()
                times.append((time.perf_counter() - start, solved - start))
        whole, solver = 1000 * np.transpose(times)
        row(
            name,
            *(f"{each:.1f} ms" for each in (np.median(whole), np.quantile(whole, 0.99), np.median(solver))),
        )


if __name__ == "__main__":
    for build in (partial(cubes, 2), ocean):  # The first bake after installing also compiles.
        ours(build, True)
    stepping_live()
    bakes()
