"""Pinning a cloth or a rope that has no pins to the still object that it was made on, as a flag to a pole.

Only a rope's ends and a cloth's border are looked at. What lies on top of a surface is not fastened to it.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ....core.geometry.transforms import transform_points
from ....core.physics.collision.collider import StaticCollider
from ....core.physics.soft.body import Cloth, Rope
from ....core.runtime.arrays import Floats, Integers

_TOUCH = 0.003  # m
_MAX_DEPTH = 0.25  # of the body's size, inside a solid
_MIN_UPWARD_NORMAL = 0.5  # of a surface that things lie on
_MAX_SINKING = 0.25  # of an object's height there. A cloth that is deeper in it does not lie on its top.
_MAX_POST_WIDTH = 0.1  # of the body's size. Nothing lies on a narrower object.
_MAX_FRACTION = 0.6  # of a cloth's border. If more touches an object, the cloth only fits into it.
_AXES = [Vector(axis) for axis in (*np.eye(3), *-np.eye(3))]
_MIN_ENCLOSING_HITS = 4  # of rays along those; a tube with open ends has no more
_MAX_TRIANGLES = 50_000  # of a collider. A larger one is a terrain or a scan.


def fasten(body: Cloth | Rope, colliders: Sequence[StaticCollider]) -> list[str]:
    """Pin a body that has no paint for pins where it starts in or against a collider, and return notes."""
    if "Pin" in body.paint:
        return []
    is_tied = np.isin(np.arange(len(body.positions)), [index for tie in body.ties for index in tie.vertices])
    vertices = _outermost(body)
    vertices = vertices[~is_tied[vertices]]
    points = body.positions[vertices]
    size = float(np.ptp(body.positions, axis=0).max())
    depth = _MAX_DEPTH * size
    touch = _TOUCH + (body.radius if isinstance(body, Rope) else 0)
    sinking = 0 if isinstance(body, Rope) else _MAX_SINKING
    pins = np.zeros(len(body.positions))
    names = []
    for name, tree, width in _trees_near(points, touch, colliders) if len(points) else ():
        if _is_inside(tree, Vector(body.positions.mean(axis=0))):  # It is a room.
            continue
        contacts = [_contact(tree, Vector(point), touch, depth, sinking) for point in points]
        is_held, is_on_top = np.transpose(contacts)
        is_fastened = (is_held & ~is_on_top).any() or (is_held.any() and width < _MAX_POST_WIDTH * size)
        if is_fastened and (isinstance(body, Rope) or is_held.mean() <= _MAX_FRACTION):
            pins[vertices[is_held]] = 1
            names.append(name)
    if not names:
        return []
    body.paint = {**body.paint, "Pin": pins}
    holders = ", ".join(dict.fromkeys(names))
    return [f"{body.name} is pinned where it touches {holders}: paint its pins to choose others"]


def _outermost(body: Cloth | Rope) -> Integers:
    """Return a rope's ends, or the vertices on the border of a cloth, or of a net that has faces."""
    if isinstance(body, Rope) and len(ends := np.flatnonzero(np.bincount(body.edges.ravel()) == 1)):
        return ends
    count = len(body.positions)
    sides = np.sort(body.mesh.faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    keys, counts = np.unique(sides @ np.array([count, 1], np.int64), return_counts=True)
    return np.unique(np.divmod(keys[counts == 1], count))


def _trees_near(
    points: Floats, margin: float, colliders: Sequence[StaticCollider]
) -> Iterator[tuple[str, Any, float]]:
    """Yield the name, a BVH and the width of each collider's instance whose box has one of the points."""
    for collider in colliders:
        if len(collider.faces) > _MAX_TRIANGLES:
            continue
        low, high = collider.vertices.min(axis=0), collider.vertices.max(axis=0)
        linear = collider.matrices[:, :3, :3]
        centres = linear @ ((low + high) / 2) + collider.matrices[:, :3, 3]
        extents = np.abs(linear) @ ((high - low) / 2) + margin
        overlaps = (
            (centres - extents <= points.max(axis=0)) & (points.min(axis=0) <= centres + extents)
        ).all(axis=1)
        for index in np.flatnonzero(overlaps):
            if (np.abs(points - centres[index]) <= extents[index]).all(axis=1).any():
                vertices = transform_points(collider.matrices[index], collider.vertices)
                faces = collider.faces[:, :: -1 if np.linalg.det(linear[index]) < 0 else 1]
                yield (
                    collider.name,
                    BVHTree.FromPolygons(vertices.tolist(), faces.tolist()),
                    float(np.ptp(vertices[:, :2], axis=0).max()),
                )


def _is_inside(tree: Any, point: Any) -> bool:
    """Return whether most rays from a point meet the backs of faces."""
    normals = (tree.ray_cast(point, axis)[1] for axis in _AXES)
    hits = sum(
        normal is not None and normal.dot(axis) > 0 for normal, axis in zip(normals, _AXES, strict=True)
    )
    return hits >= _MIN_ENCLOSING_HITS


def _contact(tree: Any, point: Any, touch: float, depth: float, sinking: float) -> tuple[bool, bool]:
    """Return whether a point is within `touch` of a surface or `depth` inside it, and whether on its top.

    A point on the top may have sunk in by the fraction `sinking` of the solid's height.
    """
    distance = tree.find_nearest(point, depth)[3]
    if distance is None or not (distance < touch or _is_inside(tree, point)):
        return False, False
    to_bottom = tree.ray_cast(point, Vector((0, 0, -1)))[3] or 0
    if distance > max(touch, sinking * (distance + to_bottom)):
        return True, False
    # From just above a point on a top's very edge, the surface is still straight below.
    lifted = point + Vector((0, 0, distance + 2 * touch))
    if _is_inside(tree, lifted):  # The point is against an underside.
        return True, False
    nearest, _, _, clearance = tree.find_nearest(lifted)
    return True, clearance > touch and (lifted - nearest).z > _MIN_UPWARD_NORMAL * clearance
