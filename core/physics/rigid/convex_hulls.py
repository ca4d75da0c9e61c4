"""A body's shape as a convex hull for MuJoCo, and as a core with a radius for the collision kernels.

A `BodyShape` has a `centre` and `axes` in its body. `half` is half its core's size along them, and `extent`
is that with its radius added. A capsule runs along its Y axis, and a hull has `points`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, HalfspaceIntersection

from ...geometry.transforms import Y, norm
from ...runtime.arrays import Floats, Integers
from ...runtime.errors import RidgeliftError
from ..skeleton.shapes import CUBE_CORNERS, BodyShape

# As fractions of a shape's half diagonal:
_MIN_THICKNESS = 0.01
_RANK_TOLERANCE = 1e-6

_COPLANAR_COSINE = 0.9999  # between the normals of two triangles that are one face


class Core(NamedTuple):
    """The convex hull that gives a shape when it is grown by its corners' radii. It is in the body's axes."""

    corners: Floats  # (corners, 4): x, y, z and the radius
    edges: Integers  # (edges, 2): rows of `corners`
    faces: Floats  # (faces, 4): the normal, and the plane's distance along it


def hull_of(shape: BodyShape) -> Any:
    """Return SciPy's ConvexHull of the shape's points. A flat mesh is first given a little thickness."""
    points = shape.points
    centred = points - points.mean(axis=0)
    thinnest_axis = np.linalg.eigh(centred.T @ centred)[1][:, 0]
    if np.ptp(centred @ thinnest_axis) < _MIN_THICKNESS * norm(shape.extent):
        half_thickness = _MIN_THICKNESS / 2 * norm(shape.extent) * thinnest_axis
        points = np.vstack([points + half_thickness, points - half_thickness])
    if np.linalg.matrix_rank(points - points[0], tol=_RANK_TOLERANCE * norm(shape.extent)) < 3:
        raise RidgeliftError("a prop whose vertices are all in a line has no hull")
    return ConvexHull(points)


def volume_of(shape: BodyShape) -> float:
    """Return the volume of a shape of any kind, in m³."""
    return hull_of(shape).volume if shape.kind == "HULL" else shape.volume


def bounding_radius(corners: Floats, centre: Floats) -> float:
    """Return the radius of the sphere about `centre` that holds a core's rounded corners.

    `corners` are (corners, 4): x, y, z and the radius.
    """
    return float((np.linalg.norm(corners[:, :3] - centre, axis=1) + corners[:, 3]).max())


def compound_core(shape: BodyShape, carried: Sequence[BodyShape]) -> Core:
    """Return a body's core with the corners and edges of what it carries. The faces are its own alone."""
    corners, edges, faces = core_of(shape)
    for more in map(core_of, carried):
        edges = np.vstack([edges, more.edges + len(corners)])
        corners = np.vstack([corners, more.corners])
    return Core(corners, edges, faces)


def core_of(shape: BodyShape) -> Core:
    """Return a shape's core: a point for a sphere, a segment for a capsule, or else a shrunken hull."""
    if shape.kind in ("CAPSULE", "SPHERE"):
        ends = shape.centre + np.outer((-1, 1), shape.axes @ (Y * shape.half))
        count = 2 if shape.half[1] else 1
        corners = np.column_stack([ends, shape.radii])[:count]
        return Core(corners, np.array([[0, 1]])[: count - 1], np.empty((0, 4)))
    points, radius = (
        _shrunken_hull(shape) if shape.kind == "HULL" else (CUBE_CORNERS * shape.half, shape.radius)
    )
    hull = ConvexHull(shape.centre + points @ shape.axes.T)
    normals = hull.equations[:, :3]
    is_crease = np.einsum("fx,fnx->fn", normals, normals[hull.neighbors]) < _COPLANAR_COSINE
    # Qhull's neighbour k of a triangle lies across the edge that is opposite its corner k.
    edges = np.sort(hull.simplices[:, [(1, 2), (2, 0), (0, 1)]][is_crease], axis=1)
    faces = hull.equations[np.unique(normals.round(6), axis=0, return_index=True)[1]] * (1, 1, 1, -1)
    return Core(np.column_stack([hull.points, np.full(len(points), radius)]), np.unique(edges, axis=0), faces)


def _shrunken_hull(shape: BodyShape) -> tuple[Floats, float]:
    """Return the corners of a hull whose faces have been moved inwards, and how far they were moved.

    They move by the shape's radius, but at most halfway to its middle. The corners are in the shape's axes.
    """
    outer = hull_of(shape)
    inside = outer.points[outer.vertices].mean(axis=0)
    radius = min(shape.radius, -0.5 * (outer.equations @ (*inside, 1)).max())
    points = HalfspaceIntersection(outer.equations + (0, 0, 0, radius), inside).intersections
    distinct = np.unique((points / radius).round(), axis=0, return_index=True)[1]
    return points[distinct], radius
