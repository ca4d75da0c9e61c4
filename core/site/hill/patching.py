"""The triangles that stand in for a terrain's own where it is regraded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...runtime.arrays import Floats, Integers, Mask
from .grading import Works, regraded

# Takes places, and faces that may overlap. Gives places, triangles, and the faces that each lies in.
Triangulator = Callable[[Floats, list[list[int]]], tuple[Floats, Integers, list[list[int]]]]


@dataclass(frozen=True)
class Patch:
    vertices: Floats
    triangles: Integers
    sources: Integers  # for each vertex, the old triangle that it lies in
    weights: Floats  # and its place among that one's corners


def patch_for(
    sites: Sequence[Works],
    vertices: Floats,
    triangles: Integers,
    is_shared: Mask,
    nodes: Floats,
    cell: float,
    triangulate: Triangulator,
) -> Patch:
    """What replaces these triangles: it keeps the vertices that they share, and ends at each slope's edge."""
    used, faces = np.unique(triangles, return_inverse=True)
    edges = [edge[:, :2] for site in sites if (edge := site.outline()) is not None]
    corners, outlines = _with_long_edges_divided(vertices[used, :2], faces.reshape(-1, 3), cell)
    firsts = len(corners) + np.cumsum([0, *map(len, edges)])
    rings = [list(range(first, first + len(edge))) for first, edge in zip(firsts, edges, strict=False)]
    middle = vertices[used, :2].mean(axis=0)  # The triangulator has single precision.
    flat, made, lying_in = triangulate(np.vstack([corners, *edges, nodes]) - middle, outlines + rings)
    owners = np.array([each[0] if each and max(each) < len(triangles) else -1 for each in lying_in])
    kept, made = np.unique(made[owners >= 0], return_inverse=True)
    made, flat, sources = made.reshape(-1, 3), flat[kept] + middle, np.empty(len(kept), int)
    sources[made] = owners[owners >= 0, None]

    corners = vertices[triangles[sources]]
    weights = _barycentric(corners[..., :2], flat)
    places = np.column_stack([flat, (weights * corners[..., 2]).sum(axis=1)])
    nearest = triangles[sources, weights.argmax(axis=1)]
    is_pinned = is_shared[nearest] & (np.linalg.norm(vertices[nearest, :2] - flat, axis=1) < 1e-3)
    places[:, 2] = regraded(sites, places)[0]
    places[is_pinned] = vertices[nearest[is_pinned]]
    return Patch(places, made, sources, weights)


def _with_long_edges_divided(places: Floats, faces: Integers, cell: float) -> tuple[Floats, list[list[int]]]:
    """The old edges are kept, so a long one would stand across a cutting as a wall."""
    pairs = np.stack([faces, np.roll(faces, -1, axis=1)], axis=-1)
    keys = pairs.min(axis=-1).astype(np.int64) * len(places) + pairs.max(axis=-1)
    keys, edge_of, uses = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
    starts, ends = (places[each] for each in np.divmod(keys, len(places)))
    cuts = (np.linalg.norm(ends - starts, axis=1) / (1.5 * cell)).astype(int) * (uses == 2)
    firsts, edge = np.cumsum(cuts) - cuts, np.repeat(np.arange(len(keys)), cuts)
    shares = (np.arange(len(edge)) - firsts[edge] + 1) / (cuts[edge] + 1)
    outlines, edge_of = faces.tolist(), edge_of.reshape(-1, 3)
    for face in np.flatnonzero(cuts[edge_of].any(axis=1)).tolist():
        outlines[face] = []
        for (tail, head), side in zip(pairs[face].tolist(), edge_of[face].tolist(), strict=True):
            between = range(len(places) + firsts[side], len(places) + firsts[side] + cuts[side])
            outlines[face] += [tail, *(between if tail < head else reversed(between))]
    return np.vstack([places, starts[edge] + shares[:, None] * (ends - starts)[edge]]), outlines


def _barycentric(corners: Floats, places: Floats) -> Floats:
    x, y = np.moveaxis(corners - places[:, None], -1, 0)
    areas: Any = np.abs(np.roll(x, 1, 1) * np.roll(y, 2, 1) - np.roll(x, 2, 1) * np.roll(y, 1, 1)) + 1e-12
    return areas / areas.sum(axis=1, keepdims=True)
