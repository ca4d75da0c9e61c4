"""The patch of finer triangles that replaces a terrain's own where it is cut and filled.

Works are what it is cut and filled for, such as ski hills and pistes. Positions are in the world, in metres.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...runtime.arrays import Floats, Integers, Mask
from .grading import Works, regraded

# A constrained Delaunay triangulation. It takes 2D points, and polygons that may overlap. It returns points,
# triangles, and for each triangle the polygons that contain it.
Triangulator = Callable[[Floats, list[list[int]]], tuple[Floats, Integers, list[list[int]]]]

_WELD_DISTANCE = 1e-3  # metres
_TINY_AREA = 1e-12  # It prevents a division by zero in a triangle with no area.
_MAX_EDGE_LENGTH = 1.5  # cells


@dataclass(frozen=True)
class Patch:
    """A triangle mesh, with what is needed to interpolate the old mesh's attributes over it."""

    vertices: Floats
    triangles: Integers
    source_triangles: Integers  # for each vertex, the old triangle that it lies in
    barycentric: Floats  # and its coordinates in that triangle


def build_patch(
    works: Sequence[Works],
    vertices: Floats,
    triangles: Integers,
    is_shared: Mask,
    extra_points: Floats,
    cell_size: float,
    triangulate: Triangulator,
) -> Patch:
    """Return the graded mesh that replaces these triangles, with a hole for each surface of the works.

    `is_shared` marks the vertices that the rest of the terrain uses too, which stay where they are.
    `extra_points` are (n, 2) vertices to add, about `cell_size` apart, so that the banks have their shape.
    """
    used, faces = np.unique(triangles, return_inverse=True)
    # An outline is the edge of a surface that replaces the ground. Not all works have one.
    outlines = [outline[:, :2] for site in works if (outline := site.outline()) is not None]
    points, polygons = _subdivide_long_edges(vertices[used, :2], faces.reshape(-1, 3), cell_size)
    firsts = len(points) + np.cumsum([0, *map(len, outlines)])
    holes = [
        list(range(first, first + len(outline))) for first, outline in zip(firsts, outlines, strict=False)
    ]
    centre = vertices[used, :2].mean(axis=0)  # The triangulator has single precision.
    xy, new_triangles, containers = triangulate(
        np.vstack([points, *outlines, extra_points]) - centre, polygons + holes
    )

    # Keep the triangles that lie in an old triangle and in no hole.
    parents = np.array(
        [inside[0] if inside and max(inside) < len(triangles) else -1 for inside in containers]
    )
    kept, new_triangles = np.unique(new_triangles[parents >= 0], return_inverse=True)
    new_triangles = new_triangles.reshape(-1, 3)
    xy = xy[kept] + centre
    sources = np.empty(len(kept), int)
    sources[new_triangles] = parents[parents >= 0, None]

    corners = vertices[triangles[sources]]
    weights = _barycentric(corners[..., :2], xy)
    positions = np.column_stack([xy, (weights * corners[..., 2]).sum(axis=1)])
    positions[:, 2] = regraded(works, positions)[0]  # the heights after the cut and fill
    nearest = triangles[sources, weights.argmax(axis=1)]
    is_pinned = is_shared[nearest] & (np.linalg.norm(vertices[nearest, :2] - xy, axis=1) < _WELD_DISTANCE)
    positions[is_pinned] = vertices[nearest[is_pinned]]
    return Patch(positions, new_triangles, sources, weights)


def _subdivide_long_edges(
    points: Floats, triangles: Integers, cell_size: float
) -> tuple[Floats, list[list[int]]]:
    """Return the points with more added along long interior edges, and the triangles as polygons of them.

    The triangulation keeps the old edges, so a long one would stand across a cutting as a wall.
    """
    count = len(points)
    sides = np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=-1)
    keys = sides.min(axis=-1).astype(np.int64) * count + sides.max(axis=-1)
    keys, edge_of_side, face_counts = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
    edge_of_side = edge_of_side.reshape(-1, 3)
    starts, ends = (points[indices] for indices in np.divmod(keys, count))
    cuts = (np.linalg.norm(ends - starts, axis=1) / (_MAX_EDGE_LENGTH * cell_size)).astype(int)
    cuts[face_counts != 2] = 0
    first_cuts = np.cumsum(cuts) - cuts
    edge_of_cut = np.repeat(np.arange(len(keys)), cuts)
    fractions = (np.arange(len(edge_of_cut)) - first_cuts[edge_of_cut] + 1) / (cuts[edge_of_cut] + 1)
    added = starts[edge_of_cut] + fractions[:, None] * (ends - starts)[edge_of_cut]

    polygons = triangles.tolist()
    for face in np.flatnonzero(cuts[edge_of_side].any(axis=1)).tolist():
        polygons[face] = []
        for (tail, head), edge in zip(sides[face].tolist(), edge_of_side[face].tolist(), strict=True):
            between = range(count + first_cuts[edge], count + first_cuts[edge] + cuts[edge])
            polygons[face] += [tail, *(between if tail < head else reversed(between))]
    return np.vstack([points, added]), polygons


def _barycentric(corners: Floats, points: Floats) -> Floats:
    """Return the coordinates of (n, 2) points within their (n, 3, 2) triangles."""
    x, y = np.moveaxis(corners - points[:, None], -1, 0)
    areas: Any = (
        np.abs(np.roll(x, 1, 1) * np.roll(y, 2, 1) - np.roll(x, 2, 1) * np.roll(y, 1, 1)) + _TINY_AREA
    )
    return areas / areas.sum(axis=1, keepdims=True)
