"""Ropes that are curve objects. A curve cannot hold a clip that exporters take, so a mesh stands in for it.

That mesh has the curve's bevelled surface, if any, and its centre line as loose edges. Meanwhile the curve
has bare data, which follows the rope's centre line, and whose record holds its own data and modifiers.
`changes` logs each edit, and rolls all of them back unless it is committed.
"""

from typing import Any

import bpy
import numpy as np

from ....core.geometry.centre_lines import distances_to_line, nearest_points
from ....core.geometry.transforms import transform_points
from ....core.physics.collision.collider import MovingCollider
from ....core.physics.soft.body import Rope
from ....core.physics.soft.cords import strands_of
from ....core.physics.soft.settings import SOFT_PREFIX, RopeSettings
from ....core.runtime.arrays import Floats, Integers
from ....core.runtime.errors import RidgeliftError, about
from ...runtime.overrides import all_overridden
from ...runtime.transaction import Transaction
from ...scene import attributes, coordinates, records
from ...site.replaced_pieces import STAND_IN
from . import cloth, curve_edits, modifiers, paint, remodelling, ropes

KIND = "rope curve"
_HANGING_COSINE = 0.87  # An end hangs below the other within 30° of the vertical.
_SAME_POINT = 1e-5  # of the curve's size
_SAMPLED_VERTICES = 500  # of the bevelled surface, which give its radius


def is_bare(target: Any) -> bool:
    """Return whether an object is a curve that has been baked as a rope."""
    return target.type == "CURVE" and records.is_a(target.data, KIND)


def fill(context: Any, changes: Transaction, curve: Any, stand_in: Any) -> None:
    """Give a mesh object an unbaked curve's shape at this frame, with its pins, hooks and thickness."""
    with about(curve.name):
        unhooked, _ = _centre_line(context, curve, left_out=modifiers.shaping(curve))
        points, edges = _centre_line(context, curve, left_out=modifiers.not_deforming(curve))
        mesh = changes.track_new(_surface(context, curve), curve.data.name)
        matrix = coordinates.in_metres(context.scene, curve.matrix_world)
        line = MovingCollider(points[None], np.empty((0, 3), int), matrix[None])
        rope = Rope(line, settings=RopeSettings.taken_from(curve, SOFT_PREFIX), edges=edges)
        rope.check()
        rope.settings = ropes.settings_of(curve, _radius(mesh, rope) if mesh.polygons else 0)
    first = len(mesh.vertices)
    divided = transform_points(np.linalg.pinv(matrix), rope.divided.points)
    remodelling.append_lines(mesh, divided, first + rope.divided.segments)
    changes.set(stand_in, data=mesh)
    changes.set(
        stand_in, **{SOFT_PREFIX + name: getattr(rope.settings, name) for name in RopeSettings.declared()}
    )

    pins = np.zeros(len(mesh.vertices))
    pins[first + _pinned_ends(curve, rope)] = 1
    paint.write(stand_in, "Pin", pins)
    for hook in cloth.hooks_of(curve):
        _add_hook(changes, stand_in, hook, first + _hooked_points(curve, hook, unhooked))
    context.view_layer.update()


def make_bare(changes: Transaction, curve: Any) -> None:
    """Give a curve data that renders and exports as nothing, with a record of how to undo that."""
    original = curve.data
    bare = changes.track_new(_without_bevel(original), f"{curve.name} Soft")
    # Exporters place a child as if it were on the path, in spite of the stand-in's constraint.
    bare.use_path = original.use_path and _is_used_by_others(curve)
    states = modifiers.switch_off(changes, curve)
    records.write(bare, KIND, original=original, modifiers=states)
    changes.set(curve, data=bare)


def restore(changes: Transaction, curve: Any, stand_in: Any) -> list[str]:
    """Give a baked curve its own data and modifiers again, and return warnings. `stand_in` may be None."""
    if not is_bare(curve):
        return []
    bare = curve.data
    record = records.read(bare)
    notes = curve_edits.carry_over(changes, curve, stand_in)
    modifiers.switch_on(changes, curve, record["modifiers"])
    animation = bare.shape_keys and bare.shape_keys.animation_data
    changes.remove_if_unused(bare, animation and animation.action)
    return notes


def follow(changes: Transaction, curve: Any, stand_in: Any) -> None:
    """Have a bare curve play its baked stand-in's centre line, for the sake of what is strung along it."""
    mesh = stand_in.data
    positions = attributes.read(mesh, "position")
    strands = strands_of(positions, ropes.loose_edges(mesh))
    curve.shape_key_clear()
    curve.data.splines.clear()
    for strand in strands:
        points = curve.data.splines.new("POLY").points
        points.add(len(strand) - 1)
        points.foreach_set("co", np.pad(positions[strand], ((0, 0), (0, 1)), constant_values=1).ravel())
    order = np.concatenate(strands)
    for block in mesh.shape_keys.key_blocks:
        block.points.foreach_get("co", positions.ravel())
        curve.shape_key_add(name=block.name, from_mix=False).data.foreach_set("co", positions[order].ravel())
    keys = curve.data.shape_keys
    changes.copy_action(keys, f"{curve.name} Soft Line", of=mesh.shape_keys)
    curve_edits.remember_points(curve.data)


def _is_used_by_others(curve: Any) -> bool:
    """Return whether an object other than its stand-in refers to a curve, and so may need its path."""
    users = bpy.data.user_map(subset=[curve], value_types={"OBJECT"})[curve]
    return not all(records.is_a(user, STAND_IN) for user in users)


def _without_bevel(data: Any) -> Any:
    """Return a copy of a curve's data that has no faces."""
    bare = data.copy()
    bare.use_fake_user = False
    bare.dimensions = "3D"
    for name, value in curve_edits.NO_BEVEL.items():
        setattr(bare, name, value)
    return bare


def _centre_line(context: Any, curve: Any, left_out: list[Any]) -> tuple[Floats, Integers]:
    """Return the points and the edges of a curve's splines in its own axes, without some of its modifiers."""
    with Transaction() as changes, all_overridden(left_out, "show_viewport", False):
        changes.set(curve, data=changes.track_new(_without_bevel(curve.data)))
        evaluated = curve.evaluated_get(context.evaluated_depsgraph_get())
        try:
            mesh = evaluated.to_mesh()
            if not mesh or not mesh.edges:
                raise RidgeliftError("it has no line drawn in it, and a rope needs one")
            return attributes.read(mesh, "position"), attributes.read(mesh, ".edge_verts")
        finally:
            evaluated.to_mesh_clear()


def _surface(context: Any, curve: Any) -> Any:
    """Return a new mesh with the faces that a curve's bevel and modifiers make, if there are any."""
    with Transaction() as changes:
        if curve.data.dimensions == "2D":  # A closed one would be filled.
            changes.set(curve, data=changes.track_new(curve.data.copy()))
            curve.data.dimensions = "3D"
            curve.data.fill_mode = "FULL"
        depsgraph = context.evaluated_depsgraph_get()
        mesh = bpy.data.meshes.new_from_object(curve.evaluated_get(depsgraph), depsgraph=depsgraph)
    if not mesh.polygons:
        mesh.clear_geometry()
    return mesh


def _radius(surface: Any, rope: Rope) -> float:
    """Return the median distance in metres from a curve's bevelled surface to its centre line."""
    vertices = attributes.read(surface, "position")
    sample = transform_points(rope.mesh.matrices[0], vertices[:: len(vertices) // _SAMPLED_VERTICES + 1])
    points, segments, *_ = rope.divided
    distances = [distances_to_line(sample, points[strand]) for strand in strands_of(points, segments)]
    return float(np.median(np.min(distances, axis=0)))


def _pinned_ends(curve: Any, rope: Rope) -> Integers:
    """Return the points of a curve's centre line that its Pinned Ends setting pins."""
    ends = np.flatnonzero(np.bincount(rope.edges.ravel()) == 1).reshape(-1, 2)  # of each open spline
    choice = curve.ridgelift_soft_pinned_ends
    if choice != "AUTO":
        return ends[:, [choice in ("BOTH", "FIRST"), choice in ("BOTH", "LAST")]].ravel()
    if any(hook.object.ridgelift_prop == "NONE" for hook in cloth.hooks_of(curve)):
        return np.empty(0, int)
    from_other = rope.positions[ends] - rope.positions[ends[:, ::-1]]
    is_hanging = -from_other[..., 2] > _HANGING_COSINE * np.linalg.norm(from_other, axis=-1)
    return ends[~is_hanging]


def _hooked_points(curve: Any, hook: Any, points: Floats) -> Integers:
    """Return those of the centre line's points, before any modifiers, that are at a hook's control points."""
    # A hook counts each Bézier point three times, for its two handles.
    controls = [
        point.co[:3]
        for spline in curve.data.splines
        for point in spline.bezier_points or spline.points
        for _ in range(3 if spline.bezier_points else 1)
    ]
    hooked = np.reshape([controls[index] for index in hook.vertex_indices if index < len(controls)], (-1, 3))
    nearest = points[nearest_points(hooked, points)]
    distances = np.linalg.norm(points[:, None] - nearest, axis=2)  # Several splines may end at one point.
    return np.flatnonzero((distances <= _SAME_POINT * np.ptp(points)).any(axis=1))


def _add_hook(changes: Transaction, stand_in: Any, original: Any, vertices: Integers) -> None:
    """Hook some vertices to the target of a curve's hook, so that they follow it from this frame on."""
    hook = changes.add_modifier(stand_in, original.name, "HOOK")
    hook.object, hook.subtarget = original.object, original.subtarget
    hook.vertex_indices_set(vertices.tolist())
    to_world = original.object.matrix_world
    if original.object.pose and (bone := original.object.pose.bones.get(original.subtarget)):
        to_world = to_world @ bone.matrix
    hook.matrix_inverse = to_world.inverted_safe() @ original.id_data.matrix_world
