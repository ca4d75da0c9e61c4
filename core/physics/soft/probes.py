"""The points of a surface that feel contact: one a cell where it is flat, and more where it is not."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from ...runtime.arrays import Floats, Integers, Mask
from .voxels import Field, Scatter, bins_of

_FLAT = 0.985  # the length of the mean normal
_STRAY = 0.012  # cells that a vertex may stand out beyond the probes


@dataclass(frozen=True)
class Probes:
    """In lattice coordinates."""

    vertices: Integers  # the three that each lies between
    shares: Floats
    places: Floats
    normals: Floats
    areas: Floats
    is_sided: Mask  # A sheet or a spike has no side that is its outside.

    @classmethod
    def on(
        cls,
        vertices: Floats,
        faces: Integers,
        scatter: Scatter,
        field: Field,
        marked: Integers,
        added: Floats,
    ) -> Self:
        """`marked` are vertices that must have one close by, and `added` are those that subdividing makes."""
        used = np.flatnonzero(np.bincount(faces.ravel()))
        beside = KDTree(scatter.places).query(added)[1] if len(added) else np.empty(0, int)
        corners = np.vstack(
            [np.repeat(used[:, None], 3, axis=1), faces[scatter.faces[beside]], faces[scatter.faces]]
        )
        shares = np.vstack([np.tile((1.0, 0, 0), (len(used), 1)), scatter.shares[beside], scatter.shares])
        places, count = np.vstack([vertices[used], added, scatter.places]), len(used) + len(added)
        facings = np.vstack([np.zeros((count, 3)), scatter.normals / field.aspect])
        is_vertex, is_marked = np.arange(len(places)) < count, np.isin(corners, marked).all(axis=1)
        outer = np.flatnonzero((field.at(places) > -1.2 / field.fineness) | is_marked)
        corners, shares, places, facings = corners[outer], shares[outer], places[outer], facings[outer]
        is_vertex, is_marked = is_vertex[outer], is_marked[outer]
        slopes = field.slopes_at(places)
        is_sided = np.linalg.norm(slopes, axis=1) > 0.5
        facings *= np.where(is_sided & ((facings * slopes).sum(axis=1) < 0), -1, 1)[:, None]

        coarse, _ = _outermost(places, facings, is_vertex, 1)
        fine, is_curved = _outermost(places, facings, is_vertex, 2)
        chosen = np.concatenate([coarse, fine[is_curved], _one_a_bin(places, is_marked & is_vertex, 2)])
        if is_vertex.sum() <= 3 * len(fine):
            chosen = np.concatenate([chosen, _one_a_bin(places, is_vertex, 16)])
        else:
            chosen = _with_strays(places * field.aspect, slopes, np.flatnonzero(is_vertex), chosen)
        chosen = chosen[np.unique(bins_of(places[chosen], 32), return_index=True)[1]]

        nearest = KDTree(places[chosen]).query(places)[1]
        areas = np.bincount(nearest, np.linalg.norm(facings, axis=1), len(chosen)).astype(float)
        normals = np.where(is_sided[chosen, None], slopes[chosen], _summed(nearest, facings, len(chosen)))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
        return cls(corners[chosen], shares[chosen], places[chosen], normals, areas, is_sided[chosen])

    def taken_from(self, values: Floats) -> Floats:
        """Interpolate what the vertices have."""
        return np.einsum("pc,pc...->p...", self.shares, values[self.vertices])


def _summed(groups: Integers, vectors: Floats, count: int = 0) -> Floats:
    return np.column_stack([np.bincount(groups, column, count) for column in vectors.T])


def _best(groups: Integers, scores: Floats) -> Integers:
    order = np.lexsort((-scores, groups))
    return order[np.flatnonzero(np.diff(groups[order], prepend=-1))]


def _outermost(places: Floats, facings: Floats, is_vertex: Mask, per_cell: int) -> tuple[Integers, Mask]:
    """A point in each bin, and whether the surface there is curved."""
    bins = np.unique(bins_of(places, per_cell), return_inverse=True)[1]
    normals = _summed(bins, facings) / (np.bincount(bins, np.linalg.norm(facings, axis=1))[:, None] + 1e-30)
    offsets = places * per_cell - np.rint(places * per_cell)
    scores = (offsets * normals[bins]).sum(axis=1) - 0.3 * (offsets**2).sum(axis=1) + 0.01 * is_vertex
    return _best(bins, scores), np.linalg.norm(normals, axis=1) < _FLAT


def _one_a_bin(places: Floats, wanted: Mask, per_cell: int) -> Integers:
    among = np.flatnonzero(wanted)
    offsets = places[among] * per_cell - np.rint(places[among] * per_cell)
    return among[_best(bins_of(places[among], per_cell), -(offsets**2).sum(axis=1))]


def _with_strays(places: Floats, slopes: Floats, vertices: Integers, chosen: Integers) -> Integers:
    """Add the vertices that would sink into a floor between the others."""
    vertices = vertices[np.unique(bins_of(places[vertices], 24), return_index=True)[1]]
    for _ in range(4):
        near = KDTree(places[chosen]).query(places[vertices], [1, 2, 3, 4])[1] % len(chosen)
        heights = np.einsum("vnx,vx->vn", places[vertices, None] - places[chosen[near]], slopes[vertices])
        is_stray = heights.min(axis=1) > _STRAY
        vertices = vertices[is_stray]
        worst = _best(bins_of(places[vertices], 2), heights.min(axis=1)[is_stray])
        chosen = np.concatenate([chosen, vertices[worst]])
    return chosen
