"""Regrading a terrain's triangles round the hills on it, in world metres."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Integers, Mask
from .earthworks import Heights, graded, outside
from .frames import into_frame, out_of_frame
from .profile import Profile
from .surface import outline

CELL = 2.0  # metres
_UNCHANGED = 0.02
# Takes places, and faces that may overlap. Gives places, triangles, and the faces that each lies in.
Triangulator = Callable[[Floats, list[list[int]]], tuple[Floats, Integers, list[list[int]]]]


@dataclass(frozen=True)
class Site:
    profile: Profile
    origin: Floats
    heading: float
    shapes_landing: bool

    def bounds(self) -> Floats:
        """Of as far as its banks can reach."""
        margin = 60 + 0.3 * self.profile.certificate.w
        x, y = (self.profile.inrun[-1, 0] - 30, self.profile.x[-1] + margin), (-margin, margin)
        corners = out_of_frame(np.array([(a, b, 0) for a in x for b in y]), self.origin, self.heading)
        return np.array([corners.min(axis=0), corners.max(axis=0)])[:, :2]


def regraded(sites: Sequence[Site], places: Floats) -> tuple[Floats, Floats]:
    """Each place's new height, and how far it is from a landing slope. The nearest hill has the last word."""
    flat, z, own, to_slope, to_hill = places.copy(), places[:, 2], [], [], []
    flat[:, 2] = 0
    for site in sites:
        x, y, _ = into_frame(flat, site.origin, site.heading).T
        own.append((x, y))
        to_slope.append(outside(site.profile, x, y) + 1e6 * (not site.shapes_landing))
        to_hill.append(np.minimum(to_slope[-1], np.hypot(x - np.clip(x, site.profile.inrun[-1, 0], 0), y)))
    nearest = np.argmin(to_hill, axis=0)
    for is_last in (False, True)[: len(sites)]:
        for number, (site, (x, y)) in enumerate(zip(sites, own, strict=True)):
            new = graded(site.profile, x, y, z - site.origin[2], site.shapes_landing) + site.origin[2]
            z = np.where(nearest == number, new, z) if is_last else new
    return z, np.min(to_slope, axis=0)


def changed_nodes(sites: Sequence[Site], natural: Heights) -> tuple[Mask, Floats]:
    """Which of the grid's nodes lie in the works, and where those are that a new mesh needs."""
    x, y = (
        first + natural.cell * np.arange(count)
        for first, count in zip(natural.corner, natural.heights.shape, strict=True)
    )
    nodes = np.stack([*np.meshgrid(x, y, indexing="ij"), natural.heights], axis=-1).reshape(-1, 3)
    z, away = regraded(sites, nodes)
    changed = ((np.abs(z - nodes[:, 2]) > _UNCHANGED) | (away < CELL)).reshape(natural.heights.shape)
    for axis in (0, 1):
        changed = changed | np.roll(changed, 1, axis) | np.roll(changed, -1, axis)
    return changed, nodes[changed.ravel() & (away > 0.4 * CELL), :2]


def overlapping(changed: Mask, natural: Heights, low: Floats, high: Floats) -> Mask:
    """Which of these boxes take in a changed node, or a cell beside one."""
    sums = np.pad(changed.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    (i, j), (k, m) = (
        np.clip(np.floor((corner - natural.corner) / natural.cell) + extra, 0, changed.shape).astype(int).T
        for corner, extra in ((low, 0), (high, 2))
    )
    return sums[k, m] - sums[i, m] - sums[k, j] + sums[i, j] > 0


@dataclass(frozen=True)
class Patch:
    vertices: Floats
    triangles: Integers
    sources: Integers  # for each vertex, the old triangle that it lies in
    weights: Floats  # and its place among that one's corners


def patch_for(
    sites: Sequence[Site],
    vertices: Floats,
    triangles: Integers,
    is_shared: Mask,
    nodes: Floats,
    triangulate: Triangulator,
) -> Patch:
    """What replaces these triangles: it keeps the vertices that they share, and ends at each slope's edge."""
    used, faces = np.unique(triangles, return_inverse=True)
    edges = [
        out_of_frame(outline(site.profile), site.origin, site.heading)[:, :2]
        for site in sites
        if site.shapes_landing
    ]
    corners, outlines = _with_long_edges_divided(vertices[used, :2], faces.reshape(-1, 3))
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


def _with_long_edges_divided(places: Floats, faces: Integers) -> tuple[Floats, list[list[int]]]:
    """The old edges are kept, so a long one would stand across a cutting as a wall."""
    pairs = np.stack([faces, np.roll(faces, -1, axis=1)], axis=-1)
    keys = pairs.min(axis=-1).astype(np.int64) * len(places) + pairs.max(axis=-1)
    keys, edge_of, uses = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
    starts, ends = (places[each] for each in np.divmod(keys, len(places)))
    cuts = (np.linalg.norm(ends - starts, axis=1) / (1.5 * CELL)).astype(int) * (uses == 2)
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
