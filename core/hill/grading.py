"""Regrading a terrain's triangles round the hills and other works on it, in world metres."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from ..arrays import Floats, Integers, Mask
from .earthworks import Heights, graded, outside
from .frames import into_frame, out_of_frame
from .profile import Profile
from .surface import outline

_UNCHANGED = 0.02
# Takes places, and faces that may overlap. Gives places, triangles, and the faces that each lies in.
Triangulator = Callable[[Floats, list[list[int]]], tuple[Floats, Integers, list[list[int]]]]


class Works(Protocol):
    """Something that the ground is cut and filled to meet. Places are in the world."""

    cell: ClassVar[float]  # metres between the vertices of its banks

    def bounds(self) -> Floats:
        """Of as far as its banks can reach."""

    def outline(self) -> Floats | None:
        """Of the surface that takes the ground's place, anticlockwise."""

    def banks(self, places: Floats) -> "Banks": ...


class Banks(NamedTuple):
    graded: Callable[[Floats], Floats]  # the heights that the places get, from those that they have
    to_surface: Floats
    to_works: Floats


@dataclass(frozen=True)
class Site:
    profile: Profile
    origin: Floats
    heading: float
    shapes_landing: bool
    cell: ClassVar[float] = 2.0

    def bounds(self) -> Floats:
        margin = 60 + 0.3 * self.profile.certificate.w
        x, y = (self.profile.inrun[-1, 0] - 30, self.profile.x[-1] + margin), (-margin, margin)
        corners = out_of_frame(np.array([(a, b, 0) for a in x for b in y]), self.origin, self.heading)
        return np.array([corners.min(axis=0), corners.max(axis=0)])[:, :2]

    def outline(self) -> Floats | None:
        return out_of_frame(outline(self.profile), self.origin, self.heading) if self.shapes_landing else None

    def banks(self, places: Floats) -> Banks:
        profile, level = self.profile, self.origin[2]
        x, y, _ = into_frame(
            np.column_stack([places[:, :2], np.zeros(len(places))]), self.origin, self.heading
        ).T
        to_slope = outside(profile, x, y) + 1e6 * (not self.shapes_landing)
        to_hill = np.minimum(to_slope, np.hypot(x - np.clip(x, profile.inrun[-1, 0], 0), y))
        return Banks(
            lambda z: graded(profile, x, y, z - level, self.shapes_landing) + level, to_slope, to_hill
        )


def regraded(sites: Sequence[Works], places: Floats) -> tuple[Floats, Floats]:
    """Each place's new height, and how far it is from a surface. The nearest works have the last word."""
    z, banks = places[:, 2], [site.banks(places) for site in sites]
    nearest = np.argmin([each.to_works for each in banks], axis=0)
    for is_last in (False, True)[: len(sites)]:
        for number, each in enumerate(banks):
            z = np.where(nearest == number, each.graded(z), z) if is_last else each.graded(z)
    return z, np.min([each.to_surface for each in banks], axis=0)


def changed_nodes(sites: Sequence[Works], natural: Heights) -> tuple[Mask, Floats]:
    """Which of the grid's nodes lie in the works, and where those are that a new mesh needs."""
    x, y = (
        first + natural.cell * np.arange(count)
        for first, count in zip(natural.corner, natural.heights.shape, strict=True)
    )
    nodes = np.stack([*np.meshgrid(x, y, indexing="ij"), natural.heights], axis=-1).reshape(-1, 3)
    z, away = regraded(sites, nodes)
    changed = ((np.abs(z - nodes[:, 2]) > _UNCHANGED) | (away < natural.cell)).reshape(natural.heights.shape)
    for axis in (0, 1):
        changed = changed | np.roll(changed, 1, axis) | np.roll(changed, -1, axis)
    return changed, nodes[changed.ravel() & (away > 0.4 * natural.cell), :2]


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
