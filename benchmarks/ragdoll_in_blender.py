"""The half of `ragdoll.py` that runs in Blender. The peer is given our shapes, masses and limits."""

import importlib
import io
import sys
import time
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

ops: Any = bpy.ops
context: Any = bpy.context
simulated_objects, attributes, jobs = (
    importlib.import_module(f"bl_ext.user_default.ridgelift.addon.{name}")
    for name in ("physics.rigid.simulated_objects", "scene.attributes", "runtime.jobs")
)
CELL = 0.25


def height(x: Any, y: Any) -> Any:
    return (
        0.12 * (np.sin(1.3 * x + np.sin(y)) + np.sin(0.9 * y + 2 * np.sin(0.4 * x)))
        - np.tan(np.radians(35)) * x
    )


def imported(path: str, place: tuple[float, float]) -> Any:
    """Standing 1.7 m tall, a metre above the slope."""
    ops.import_scene.gltf(filepath=path, loglevel=30)
    rig = next(each for each in context.selected_objects if each.type == "ARMATURE")
    top = rig.parent or rig
    (performer,) = simulated_objects.SimulatedObject.all_of(context, [rig], [])
    top.scale *= 1.7 / (performer.ragdoll.size * np.linalg.norm(performer.links_now(context)[0, :3, 0]))
    top.location = *place, height(*place) + 1
    return rig


def scene_with(paths: list[str], cells: int) -> tuple[list[Any], Any]:
    ops.wm.read_homefile(use_empty=True)
    context.scene.frame_end = 241
    x, y = np.meshgrid(np.arange(cells + 1) * CELL - 10, (np.arange(cells + 1) - cells / 2) * CELL)
    first = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel()
    terrain = bpy.data.objects.new("Terrain", bpy.data.meshes.new("Terrain"))
    faces = (first[:, None] + (0, 1, cells + 2, 0, cells + 2, cells + 1)).reshape(-1, 3)
    attributes.set_geometry(terrain.data, np.stack([x, y, height(x, y)], axis=2).reshape(-1, 3), faces)
    context.scene.collection.objects.link(terrain)
    rigs = [imported(path, (number // 5 * 2.0, number % 5 * 2.0)) for number, path in enumerate(paths)]
    select(rigs)
    return rigs, terrain


def select(targets: list[Any]) -> None:
    context.view_layer.update()
    for each in context.view_layer.objects:
        each.select_set(each in targets)
    context.view_layer.objects.active = targets[0]


def skin_depth() -> float:
    deepest = 0.0
    for frame in range(1, 242, 3):
        context.scene.frame_set(frame)
        for skin in (each for each in context.scene.objects if each.modifiers):
            matrix = np.array(skin.matrix_world)
            mesh = skin.evaluated_get(context.evaluated_depsgraph_get()).data
            x, y, z = (attributes.read(mesh, "position") @ matrix[:3, :3].T + matrix[:3, 3]).T
            deepest = max(deepest, (height(x, y) - z).max() * np.cos(np.radians(35)))
    return deepest


def ours(paths: list[str], cells: int, is_first: bool) -> float:
    """A later bake finds a worker waiting."""
    scene_with(paths, cells)
    time.sleep(1)
    if is_first:
        jobs.stand_down()
    start = time.perf_counter()
    ops.ridgelift.bake_ragdoll()
    context.evaluated_depsgraph_get()
    return time.perf_counter() - start


def rigid_bodies(rig: Any) -> list[Any]:
    (performer,) = simulated_objects.SimulatedObject.all_of(context, [rig], [])
    links, parts = performer.links_now(context), list[Any]()
    for body in performer.ragdoll.bodies:
        bone, solid = Matrix(links[body.link].tolist()), body.shape
        place, turn, scale = bone.decompose()
        ops.mesh.primitive_cube_add()
        part = context.object
        part.data.transform(Matrix.Diagonal((*solid.extent[[0, 2, 1]] * scale.x, 1)))
        axes = turn.to_matrix() @ Matrix((solid.axes[:, [0, 2, 1]] * (1, -1, 1)).tolist())
        part.location, part.rotation_euler = (links[body.link] @ (*solid.centre, 1))[:3], axes.to_euler()
        ops.rigidbody.object_add()
        part.rigid_body.collision_shape = solid.kind
        part.rigid_body.mass = 75 * body.mass_fraction
        part.rigid_body.friction = 0.6
        if body.parent >= 0:
            ops.object.empty_add(
                location=place,
                rotation=(turn.to_matrix() @ Matrix(body.joint.child_frame.tolist())).to_euler(),
            )
            ops.rigidbody.constraint_add(type="GENERIC")
            joint = context.object.rigid_body_constraint
            joint.object1, joint.object2 = part, parts[body.parent]
            for axis, limits in zip("xyz", (body.joint.bend, body.joint.twist, body.joint.side), strict=True):
                for kind, (low, high) in (("lin", (0, 0)), ("ang", np.radians(limits))):
                    setattr(joint, f"use_limit_{kind}_{axis}", True)
                    setattr(joint, f"limit_{kind}_{axis}_lower", low)
                    setattr(joint, f"limit_{kind}_{axis}_upper", high)
        parts.append(part)
    return parts


def theirs(paths: list[str], cells: int) -> float:
    """Only as far as keys on the bodies. The skins are removed, and nothing is carried over to the bones."""
    rigs, terrain = scene_with(paths, cells)
    parts = [part for rig in rigs for part in rigid_bodies(rig)]
    bpy.data.batch_remove([*rigs, *(child for rig in rigs for child in rig.children)])
    select([terrain])
    start = time.perf_counter()
    ops.rigidbody.object_add(type="PASSIVE")
    terrain.rigid_body.collision_shape, terrain.rigid_body.friction = "MESH", 1
    select(parts)
    window = context.window_manager.windows[0]
    with context.temp_override(
        window=window, area=next(each for each in window.screen.areas if each.type == "VIEW_3D")
    ):
        ops.rigidbody.bake_to_keyframes(frame_start=1, frame_end=241)
    return time.perf_counter() - start


def main(folder: str, *paths: str) -> None:
    for path in paths:
        with redirect_stdout(io.StringIO()):
            (rig,), _ = scene_with([path], 1)
        np.savez(Path(folder) / Path(path).stem, **asdict(simulated_objects.read_rigs(context, [rig])[0]))
    cases = [(Path(path).stem, [path], 1000) for path in paths]
    cases += [(Path(paths[0]).stem, [paths[0]], 400), ("20, five of each", list(paths) * 5, 1000)]
    for name, chosen, cells in cases:
        with redirect_stdout(io.StringIO()):
            first, own = (
                np.median([ours(chosen, cells, is_first) for _ in range(3)]) for is_first in (True, False)
            )
            depth, peer = skin_depth(), theirs(chosen, cells)
        times = f"{first:.2f} s | {own:.2f} s | {peer:.2f} s | {peer / first:.1f}"
        print(f"| {name} | {2 * cells**2:,} | {times} | {100 * depth:.1f} cm |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[sys.argv.index("--") + 1 :])
