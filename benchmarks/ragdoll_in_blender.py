"""The part of `ragdoll.py` that runs in Blender. It drops characters down a bumpy slope.

The peer is Blender's rigid-body simulation, which is given Ridgelift's shapes, masses and joint limits.
The arguments are a folder, in which each rig is saved for the random starts, and the rigs' glTF files.
"""

import importlib
import io
import logging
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


def module(name: str) -> Any:
    """Return a module of the installed extension."""
    return importlib.import_module(f"bl_ext.user_default.ridgelift.{name}")


simulated_objects = module("addon.physics.rigid.simulated_objects")
attributes = module("addon.scene.attributes")
jobs = module("addon.runtime.jobs")

_SLOPE = np.radians(35)  # down towards +X
_CELL_SIZE = 0.25  # m
_FINE_CELLS, _COARSE_CELLS = 1000, 400  # along a side of the terrain
_UPHILL_LENGTH = 10  # m of terrain behind the first character
_LAST_FRAME = 241  # 10 s at 24 frames a second
_CHARACTER_HEIGHT = 1.7  # m
_DROP_HEIGHT = 1  # m
_CHARACTERS_PER_ROW = 5
_CHARACTER_SPACING = 2.0  # m
_BAKES = 3  # whose median time is printed
_SKIN_CHECK_INTERVAL = 3  # frames
_PEER_MASS = 75  # kg for a whole character
_PEER_FRICTION = 0.6


def height(x: Any, y: Any) -> Any:
    """Return the terrain's Z: the slope, with bumps a few metres long."""
    bumps = 0.12 * (np.sin(1.3 * x + np.sin(y)) + np.sin(0.9 * y + 2 * np.sin(0.4 * x)))
    return bumps - np.tan(_SLOPE) * x


def add_character(path: str, x: float, y: float) -> Any:
    """Return the armature of a glTF file, scaled to the common height and standing above the slope."""
    ops.import_scene.gltf(filepath=path, loglevel=logging.WARNING)
    rig = next(obj for obj in context.selected_objects if obj.type == "ARMATURE")
    root = rig.parent or rig
    (simulated,) = simulated_objects.SimulatedObject.all_of(context, [rig], [])
    world_scale = np.linalg.norm(simulated.links_now(context)[0, :3, 0])
    root.scale *= _CHARACTER_HEIGHT / (simulated.ragdoll.size * world_scale)
    root.location = x, y, height(x, y) + _DROP_HEIGHT
    return rig


def scene_with(paths: list[str], cells: int) -> tuple[list[Any], Any]:
    """Return the selected armatures and the terrain of a new scene, with a character for each path."""
    ops.wm.read_homefile(use_empty=True)
    context.scene.frame_end = _LAST_FRAME
    nodes = np.arange(cells + 1)
    x, y = np.meshgrid(nodes * _CELL_SIZE - _UPHILL_LENGTH, (nodes - cells / 2) * _CELL_SIZE)
    first_corners = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel()
    faces = (first_corners[:, None] + (0, 1, cells + 2, 0, cells + 2, cells + 1)).reshape(-1, 3)
    terrain = bpy.data.objects.new("Terrain", bpy.data.meshes.new("Terrain"))
    attributes.set_geometry(terrain.data, np.stack([x, y, height(x, y)], axis=2).reshape(-1, 3), faces)
    context.scene.collection.objects.link(terrain)
    rigs = []
    for number, path in enumerate(paths):
        row, column = divmod(number, _CHARACTERS_PER_ROW)
        rigs.append(add_character(path, row * _CHARACTER_SPACING, column * _CHARACTER_SPACING))
    select(rigs)
    return rigs, terrain


def select(targets: list[Any]) -> None:
    """Select only these objects, and make the first one active."""
    context.view_layer.update()
    for obj in context.view_layer.objects:
        obj.select_set(obj in targets)
    context.view_layer.objects.active = targets[0]


def skin_depth() -> float:
    """Return the greatest depth of any skinned vertex in the ground, at right angles to the slope."""
    deepest = 0.0
    for frame in range(1, _LAST_FRAME + 1, _SKIN_CHECK_INTERVAL):
        context.scene.frame_set(frame)
        for skin in (obj for obj in context.scene.objects if obj.modifiers):
            matrix = np.array(skin.matrix_world)
            mesh = skin.evaluated_get(context.evaluated_depsgraph_get()).data
            x, y, z = (attributes.read(mesh, "position") @ matrix[:3, :3].T + matrix[:3, 3]).T
            deepest = max(deepest, (height(x, y) - z).max() * np.cos(_SLOPE))
    return deepest


def time_bake(paths: list[str], cells: int, is_first: bool) -> float:
    """Return the seconds that Bake Ragdoll takes. A first bake has to start its worker process as well."""
    scene_with(paths, cells)
    time.sleep(1)  # The worker that stands by has loaded by then.
    if is_first:
        jobs.stand_down()
    start = time.perf_counter()
    ops.ridgelift.bake_ragdoll()
    context.evaluated_depsgraph_get()
    return time.perf_counter() - start


def add_rigid_bodies(rig: Any) -> list[Any]:
    """Return new rigid-body objects, joined by constraints, that copy an armature's ragdoll."""
    (simulated,) = simulated_objects.SimulatedObject.all_of(context, [rig], [])
    links = simulated.links_now(context)
    parts: list[Any] = []
    for body in simulated.ragdoll.bodies:
        shape = body.shape
        position, rotation, scale = Matrix(links[body.link].tolist()).decompose()
        ops.mesh.primitive_cube_add()
        part = context.object
        # Ridgelift's capsules lie along Y, and Blender's along Z.
        part.data.transform(Matrix.Diagonal((*shape.extent[[0, 2, 1]] * scale.x, 1)))
        axes = rotation.to_matrix() @ Matrix((shape.axes[:, [0, 2, 1]] * (1, -1, 1)).tolist())
        part.location = (links[body.link] @ (*shape.centre, 1))[:3]
        part.rotation_euler = axes.to_euler()
        ops.rigidbody.object_add()
        part.rigid_body.collision_shape = shape.kind
        part.rigid_body.mass = _PEER_MASS * body.mass_fraction
        part.rigid_body.friction = _PEER_FRICTION
        if body.parent >= 0:
            joint_axes = rotation.to_matrix() @ Matrix(body.joint.child_frame.tolist())
            ops.object.empty_add(location=position, rotation=joint_axes.to_euler())
            add_constraint(body.joint, part, parts[body.parent])
        parts.append(part)
    return parts


def add_constraint(joint: Any, child: Any, parent: Any) -> None:
    """Make the active empty join two rigid bodies, with a ragdoll joint's limits and no sliding."""
    ops.rigidbody.constraint_add(type="GENERIC")
    constraint = context.object.rigid_body_constraint
    constraint.object1 = child
    constraint.object2 = parent
    for axis, limits in zip("xyz", (joint.bend, joint.twist, joint.side), strict=True):
        for kind, (low, high) in (("lin", (0, 0)), ("ang", np.radians(limits))):
            setattr(constraint, f"use_limit_{kind}_{axis}", True)
            setattr(constraint, f"limit_{kind}_{axis}_lower", low)
            setattr(constraint, f"limit_{kind}_{axis}_upper", high)


def time_rigid_bodies(paths: list[str], cells: int) -> float:
    """Return the seconds that Blender's rigid bodies take to be baked to keyframes.

    The skins are removed first, and the motion is not carried over to the bones.
    """
    rigs, terrain = scene_with(paths, cells)
    parts = [part for rig in rigs for part in add_rigid_bodies(rig)]
    bpy.data.batch_remove([*rigs, *(child for rig in rigs for child in rig.children)])
    select([terrain])
    start = time.perf_counter()
    ops.rigidbody.object_add(type="PASSIVE")
    terrain.rigid_body.collision_shape = "MESH"
    terrain.rigid_body.friction = 1
    select(parts)
    window = context.window_manager.windows[0]
    viewport = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    with context.temp_override(window=window, area=viewport):
        ops.rigidbody.bake_to_keyframes(frame_start=1, frame_end=_LAST_FRAME)
    return time.perf_counter() - start


def main(folder: str, *paths: str) -> None:
    """Save each rig in the folder, and print a row for each character, a coarser terrain and a crowd."""
    for path in paths:
        with redirect_stdout(io.StringIO()):
            armatures, _ = scene_with([path], cells=1)
        (rig,) = simulated_objects.read_rigs(context, armatures)
        np.savez(Path(folder) / Path(path).stem, **asdict(rig))
    cases = [(Path(path).stem, [path], _FINE_CELLS) for path in paths]
    cases.append((Path(paths[0]).stem, [paths[0]], _COARSE_CELLS))
    cases.append(("20, five of each", list(paths) * 5, _FINE_CELLS))
    for name, characters, cells in cases:
        with redirect_stdout(io.StringIO()):
            first = np.median([time_bake(characters, cells, is_first=True) for _ in range(_BAKES)])
            later = np.median([time_bake(characters, cells, is_first=False) for _ in range(_BAKES)])
            depth = skin_depth()
            peer = time_rigid_bodies(characters, cells)
        times = f"{first:.2f} s | {later:.2f} s | {peer:.2f} s | {peer / first:.1f}"
        print(f"| {name} | {2 * cells**2:,} | {times} | {100 * depth:.1f} cm |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[sys.argv.index("--") + 1 :])
