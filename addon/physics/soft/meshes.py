"""The copy of an object's mesh that a bake is written into."""

from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils.bvhtree import BVHTree
from mathutils.interpolate import poly_3d_calc

from ....core.geometry.transforms import transform_points
from ....core.physics.soft.body import SoftBody
from ....core.runtime.arrays import Floats, Integers
from ...runtime.transaction import Transaction
from ...scene import attributes

# Under a wobble, these go on playing: it is worked out through the first, and before the second.
BENDING = "ARMATURE", "CURVE", "HOOK", "LATTICE", "SIMPLE_DEFORM"
_FINISHING = "BEVEL", "CORRECTIVE_SMOOTH", "MULTIRES", "SMOOTH", "SOLIDIFY", "SUBSURF", "TRIANGULATE"
_SHADING = "EDGE_SPLIT", "NORMAL_EDIT", "WEIGHTED_NORMAL"
_PASSIVE = "COLLISION", "PARTICLE_SYSTEM"
_COARSE = 0.45  # of its size, for the longest edge

Plane = tuple[Floats, Floats]


def shaping(target: Any) -> list[Any]:
    """The modifiers that change the mesh as it is seen. One that only renders goes on doing so."""
    return [each for each in target.modifiers if each.show_viewport and each.type not in _PASSIVE]


def finishing(target: Any) -> list[Any]:
    return [
        each
        for each in shaping(target)
        if each.type in _FINISHING + _SHADING
        or (each.type == "NODES" and each.node_group and each.node_group.name.startswith("Smooth by Angle"))
    ]


def can_wobble_in_place(target: Any) -> bool:
    keys, finishes = target.data.shape_keys, finishing(target)
    is_mixable = not keys or (keys.use_relative and not target.show_only_shape_key)
    return is_mixable and all(each.type in BENDING or each in finishes for each in shaping(target))


def cuts_of(jelly: SoftBody, mesh: Any) -> list[Plane]:
    """The cage's planes, in the mesh's own axes, if it is too coarse to show a bend."""
    if len(jelly.places) > 2000 or "Tentacle" in jelly.paint:
        return []
    lattice, matrix = jelly.lattice, jelly.mesh.matrices[0]
    tails, heads = jelly.places[attributes.read(mesh, ".edge_verts").T]
    if np.linalg.norm(heads - tails, axis=1).max() < _COARSE * lattice.length:
        return []
    return [
        (transform_points(np.linalg.inv(matrix), point), normal @ matrix[:3, :3])
        for point, normal in lattice.planes()
    ]


def cut(mesh: Any, planes: list[Plane]) -> None:
    """New vertices come after the old."""
    if planes:
        editing = _bisected(mesh, planes)
        editing.to_mesh(mesh)
        editing.free()


def added_by(mesh: Any, planes: list[Plane]) -> Floats:
    """Return the vertices that `cut` would add. Writing to an evaluated mesh would spoil its shape keys."""
    editing = _bisected(mesh, planes)
    added = np.array([each.co[:] for each in editing.verts], np.float32)[len(mesh.vertices) :]
    editing.free()
    return added


def _bisected(mesh: Any, planes: list[Plane]) -> Any:
    editing: Any = bmesh.new()
    editing.from_mesh(mesh)
    near = 1e-3 * min(each for each in np.ptp(attributes.read(mesh, "position"), axis=0) if each)
    for point, normal in planes:
        everything = [*editing.verts, *editing.edges, *editing.faces]
        way = normal / np.linalg.norm(normal)
        bmesh.ops.bisect_plane(
            editing, geom=everything, dist=near, plane_co=tuple(point), plane_no=tuple(way)
        )
    return editing


def triangles_under(points: Floats, vertices: Floats, faces: Integers) -> tuple[Integers, Floats]:
    """Return the corners of the triangle nearest to each point, and their barycentric weights."""
    tree: Any = BVHTree.FromPolygons(vertices.tolist(), faces.tolist())
    corners, weights = [], []
    for point in points.tolist():
        nearest, _, face, _ = tree.find_nearest(point)
        corners.append(faces[face])
        weights.append(poly_3d_calc(vertices[faces[face]].tolist(), nearest))
    return np.array(corners), np.array(weights)


def applied(context: Any, target: Any) -> Any:
    """A new mesh, with its modifiers and shape keys as they are now."""
    graph = context.evaluated_depsgraph_get()
    mesh = bpy.data.meshes.new_from_object(
        target.evaluated_get(graph), preserve_all_data_layers=True, depsgraph=graph
    )
    mesh.animation_data_clear()
    return mesh


def switch_off(changes: Transaction, target: Any) -> list[dict[str, Any]]:
    """The modifiers that have been applied. Returns what `switch_on` needs."""
    found = []
    for each in shaping(target):
        found.append({"uid": each.persistent_uid, "renders": each.show_render})
        changes.set(each, show_viewport=False, show_render=False)
        if each.type == "ARMATURE" and each.object:  # Exporters would skin it again, though this is off.
            found[-1]["armature"] = each.object
            changes.set(each, object=None)
    return found


def switch_on(changes: Transaction, target: Any, found: list[Any]) -> None:
    for stored in found:
        for each in (each for each in target.modifiers if each.persistent_uid == stored["uid"]):
            changes.set(each, show_viewport=True, show_render=bool(stored["renders"]))
            if stored.get("armature"):
                changes.set(each, object=stored["armature"])


def render_levels(target: Any) -> int:
    """How much finer it renders than it is seen."""
    smoothing = (each for each in shaping(target) if each.type == "SUBSURF" and each.show_render)
    return sum(
        max(each.render_levels - each.levels, 0) for each in smoothing if each.subdivision_type != "SIMPLE"
    )
