"""A solid as a convex hull: whole for MuJoCo, and less its rounding for the kernels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull, HalfspaceIntersection

from ...geometry.transforms import Y, norm
from ...runtime.arrays import Floats, Integers
from ...runtime.errors import RidgeliftError
from ..skeleton.shapes import SIGNS, BodyShape


def hull_of(solid: BodyShape) -> Any:
    """A flat mesh is given a little depth."""
    centred = solid.points - solid.points.mean(axis=0)
    thinnest = np.linalg.eigh(centred.T @ centred)[1][:, 0]
    is_flat = np.ptp(centred @ thinnest) < 0.01 * norm(solid.extent)
    depth = 0.005 * norm(solid.extent) * thinnest
    points = np.vstack([solid.points + depth, solid.points - depth]) if is_flat else solid.points
    if np.linalg.matrix_rank(points - points[0], tol=1e-6 * norm(solid.extent)) < 3:
        raise RidgeliftError("a prop whose vertices are all in a line has no hull")
    return ConvexHull(points)


def volume_of(solid: BodyShape) -> float:
    return hull_of(solid).volume if solid.kind == "HULL" else solid.volume


def bounding_radius(corners: Floats, centre: Floats) -> float:
    """Return the radius of the sphere about `centre` that holds a core's rounded corners."""
    return float((np.linalg.norm(corners[:, :3] - centre, axis=1) + corners[:, 3]).max())


def compound_core(solid: BodyShape, carried: Sequence[BodyShape]) -> tuple[Floats, Integers, Floats]:
    """Return a body's core with the corners and edges of what it carries. The faces are its own alone."""
    corners, edges, faces = core_of(solid)
    for more_corners, more_edges, _ in map(core_of, carried):
        edges = np.vstack([edges, more_edges + len(corners)])
        corners = np.vstack([corners, more_corners])
    return corners, edges, faces


def core_of(solid: BodyShape) -> tuple[Floats, Integers, Floats]:
    """Its corners with their radii, its edges, and its faces' planes, in the body's axes."""
    if solid.kind in ("CAPSULE", "SPHERE"):
        ends = solid.centre + np.outer((-1, 1), solid.axes @ (Y * solid.half))
        count = 2 if solid.half[1] else 1
        return np.column_stack([ends, solid.radii])[:count], np.array([[0, 1]])[: count - 1], np.empty((0, 4))
    points, radius = SIGNS * solid.half, solid.radius
    if solid.kind == "HULL":
        outer = hull_of(solid)
        middle = outer.points[outer.vertices].mean(axis=0)
        radius = min(radius, -0.5 * (outer.equations @ (*middle, 1)).max())
        points = HalfspaceIntersection(outer.equations + (0, 0, 0, radius), middle).intersections
        points = points[np.unique((points / radius).round(), axis=0, return_index=True)[1]]
    hull = ConvexHull(solid.centre + points @ solid.axes.T)
    normals = hull.equations[:, :3]
    creases = np.einsum("fx,fnx->fn", normals, normals[hull.neighbors]) < 0.9999
    edges = np.sort(hull.simplices[:, [(1, 2), (2, 0), (0, 1)]][creases], axis=1)
    planes = hull.equations[np.unique(normals.round(6), axis=0, return_index=True)[1]] * (1, 1, 1, -1)
    return np.column_stack([hull.points, np.full(len(points), radius)]), np.unique(edges, axis=0), planes
