"""Reading a mesh as cloth, and what cloth and ropes share: their pins and their settings.

A mesh's paint is its weights in vertex groups such as "Soft Pin", by the second word of their names.
"""

from typing import Any

import numpy as np

from ....core.physics.collision.collider import MovingCollider
from ....core.physics.skeleton.settings import PREFIX, BulkSettings
from ....core.physics.soft.body import Cloth
from ....core.physics.soft.settings import SOFT_PREFIX, ClothSettings, SwimSettings, group_name
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ...scene import attributes
from . import cloth_cutting, paint, subdivision
from .remodelling import Cutting

KINDS = "CLOTH", "ROPE"
_FULL_WEIGHT = 0.99


def hooks_of(target: Any) -> list[Any]:
    """Return the Hook modifiers that move an object in the viewport."""
    return [
        each
        for each in target.modifiers
        if each.type == "HOOK" and each.show_viewport and each.object and each.strength
    ]


def hook_weights(target: Any, mesh: Any, hook: Any) -> Floats:
    """Return how firmly a Hook modifier holds each vertex of an object's evaluated mesh."""
    weights = paint.read_group(target, mesh, hook.vertex_group)
    if weights is not None and hook.invert_vertex_group:
        weights = 1 - weights
    if len(hook.vertex_indices):
        is_listed = np.isin(np.arange(len(mesh.vertices)), hook.vertex_indices[:])
        weights = is_listed * (1.0 if weights is None else weights)
    return np.zeros(len(mesh.vertices)) if weights is None else weights * hook.strength


def paint_of(target: Any, mesh: Any) -> dict[str, Floats]:
    """Return the paint on a cloth's or a rope's evaluated mesh, with its hooked vertices pinned too.

    A mesh with no Soft Pin is pinned by the group that its Cloth modifier has for that.
    """
    weights = paint.read(target, mesh)
    names = [group_name("Pin")] + [
        each.settings.vertex_group_mass for each in target.modifiers if each.type == "CLOTH"
    ]
    if name := next((name for name in names if name in target.vertex_groups), None):
        weights["Pin"] = paint.read_group(target, mesh, name)
        # A Subdivision modifier fades a pinned edge out across the faces beside it.
        is_divided = len(mesh.vertices) > len(target.data.vertices)
        if is_divided and np.isin(paint.read_group(target, target.data, name), (0, 1)).all():
            weights["Pin"] = (weights["Pin"] > _FULL_WEIGHT).astype(float)
    for hook in hooks_of(target):
        weights["Pin"] = np.maximum(weights.get("Pin", 0), hook_weights(target, mesh, hook))
    return weights


def shared_fields(target: Any, surface: MovingCollider, body_count: int) -> dict[str, Any]:
    """Return the fields that a cloth and a rope both have. It is an error if the object is scaled flat."""
    if not np.linalg.det(surface.matrices[0]):
        raise RidgeliftError("its scale is 0 along an axis, so it cannot move that way: apply its scale")
    return {
        "swim": SwimSettings.taken_from(target, SOFT_PREFIX),
        "bulk": BulkSettings.taken_from(target, PREFIX),
        "body_count": body_count,
    }


def read(
    target: Any,
    mesh: Any,
    surface: MovingCollider,
    weights: dict[str, Floats],
    body_count: int,
    subdivide: bool,
) -> tuple[Cloth, Cutting | None]:
    """Return an object as cloth, and how its mesh is to be divided if it is too coarse to fold.

    `mesh` is its evaluated mesh at the first frame, and `surface` has that mesh's motion.
    """
    settings = ClothSettings.taken_from(target, SOFT_PREFIX)
    cloth = Cloth(surface, weights, settings=settings, **shared_fields(target, surface, body_count))
    cloth.check()
    starts, ends = cloth.positions[attributes.read(mesh, ".edge_verts").T]
    is_coarse = np.linalg.norm(ends - starts, axis=1).max() > cloth.max_edge_length
    if not (
        subdivide and cloth_cutting.can_cut(mesh) and (is_coarse or len(mesh.loops) > 4 * len(mesh.polygons))
    ):
        return cloth, None
    cutting = Cutting(surface.matrices[0], cloth.max_edge_length, smooths=True)
    added, faces = cloth_cutting.result_of_cut(mesh, cutting.matrix, cutting.max_length)
    if not len(added):
        return cloth, None
    cloth.added_vertices, cloth.subdivided_faces = added, faces
    cloth.added_interpolation = subdivision.triangles_under(added, surface.vertices[0], surface.faces)
    return cloth, cutting
