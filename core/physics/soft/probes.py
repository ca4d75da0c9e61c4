"""Choosing the points of a surface that are tested for collisions: one a cell, and more where it curves.

These points are called probes. Positions are lattice coordinates, which count the cells of the grid around
the undeformed body. Candidates are thinned by sorting them into bins, of which there are several along a
cell. An area normal is a normal as long as the area that its point stands for.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from ...runtime.arrays import Floats, Integers, Mask
from .signed_distance import DistanceField, SurfaceSamples, bin_keys

_MAX_DEPTH = 1.2  # voxels; a deeper point is on a face inside the solid
_MIN_GRADIENT = 0.5  # The distance field is flatter than this in a sheet or a spike.
_FLAT_NORMAL_LENGTH = 0.985  # of the mean normal in a bin
_OFF_CENTRE_PENALTY = 0.3  # against standing out, in choosing a bin's point
_VERTEX_BONUS = 0.01
_FEW_VERTICES_PER_BIN = 3  # With no more, every vertex becomes a probe.
_MAX_PROTRUSION = 0.012  # cells that a vertex may stand out beyond the probes
_PROTRUSION_PASSES = 4

# Bins along a cell. A bin gives at most one point.
_COARSE_BINS = 1
_FINE_BINS = 2
_VERTEX_BINS = 16
_PROTRUSION_BINS = 24
_DUPLICATE_BINS = 32


@dataclass(frozen=True)
class SurfaceProbes:
    """The collision points on a mesh, in lattice coordinates."""

    vertices: Integers  # the three that each lies between
    barycentrics: Floats
    positions: Floats
    normals: Floats
    areas: Floats  # in square cells
    has_outside: Mask  # false on a sheet or a spike, where neither side is the outside

    @classmethod
    def on(
        cls,
        vertices: Floats,
        faces: Integers,
        samples: SurfaceSamples,
        field: DistanceField,
        pinned: Integers,
        added: Floats,
    ) -> Self:
        """Return probes chosen among the vertices, the samples on the faces, and the points `added`.

        `added` are the vertices that subdividing will make. Each of the `pinned` vertices gets a probe close
        by. `field` is the solid's signed distance, by which points deep inside it are dropped.
        """
        used = np.flatnonzero(np.bincount(faces.ravel()))
        beside = KDTree(samples.positions).query(added)[1] if len(added) else np.empty(0, int)
        corners = np.vstack(
            [np.repeat(used[:, None], 3, axis=1), faces[samples.faces[beside]], faces[samples.faces]]
        )
        barycentrics = np.vstack(
            [np.tile((1.0, 0, 0), (len(used), 1)), samples.barycentrics[beside], samples.barycentrics]
        )
        positions = np.vstack([vertices[used], added, samples.positions])
        vertex_count = len(used) + len(added)
        area_normals = np.vstack([np.zeros((vertex_count, 3)), samples.normals / field.aspect])
        is_pinned = np.isin(corners, pinned).all(axis=1)

        kept = np.flatnonzero((field.at(positions) > -_MAX_DEPTH / field.voxels_per_cell) | is_pinned)
        positions = positions[kept]
        area_normals = area_normals[kept]
        is_vertex = kept < vertex_count
        gradients = field.gradients_at(positions)
        has_outside = np.linalg.norm(gradients, axis=1) > _MIN_GRADIENT
        is_flipped = has_outside & ((area_normals * gradients).sum(axis=1) < 0)
        area_normals *= np.where(is_flipped, -1, 1)[:, None]
        chosen = _choose(positions, area_normals, gradients, is_vertex, is_pinned[kept], field.aspect)

        nearest = KDTree(positions[chosen]).query(positions)[1]
        areas = np.bincount(nearest, np.linalg.norm(area_normals, axis=1), len(chosen)).astype(float)
        face_normals = _sum_by_group(nearest, area_normals, len(chosen))
        normals = np.where(has_outside[chosen, None], gradients[chosen], face_normals)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
        rows = kept[chosen]
        return cls(corners[rows], barycentrics[rows], positions[chosen], normals, areas, has_outside[chosen])

    def interpolate(self, values: Floats) -> Floats:
        """Return at each probe the values that are given for the mesh's vertices."""
        return np.einsum("pc,pc...->p...", self.barycentrics, values[self.vertices])


def _choose(
    positions: Floats,
    area_normals: Floats,
    gradients: Floats,
    is_vertex: Mask,
    is_pinned: Mask,
    aspect: Floats,
) -> Integers:
    """Return the indices of the candidate points that become probes.

    Each coarse bin gives one, and so does each fine bin that is curved or pinned. Then come all the vertices
    of a coarse mesh, or those of a dense one that stand out. `gradients` are those of the signed distance,
    and `aspect` is a cell's edges over its size.
    """
    coarse, _ = _outermost_in_bins(positions, area_normals, is_vertex, _COARSE_BINS)
    fine, is_curved = _outermost_in_bins(positions, area_normals, is_vertex, _FINE_BINS)
    pins = _most_central_in_bins(positions, is_pinned & is_vertex, _FINE_BINS)
    chosen = np.concatenate([coarse, fine[is_curved], pins])
    if is_vertex.sum() <= _FEW_VERTICES_PER_BIN * len(fine):
        chosen = np.concatenate([chosen, _most_central_in_bins(positions, is_vertex, _VERTEX_BINS)])
    else:
        chosen = _with_protruding(positions * aspect, gradients, np.flatnonzero(is_vertex), chosen)
    return chosen[np.unique(bin_keys(positions[chosen], _DUPLICATE_BINS), return_index=True)[1]]


def _sum_by_group(groups: Integers, vectors: Floats, count: int = 0) -> Floats:
    """Return the sum of the vectors that have each group number, for at least `count` groups."""
    return np.column_stack([np.bincount(groups, column, count) for column in vectors.T])


def _argmax_by_group(groups: Integers, scores: Floats) -> Integers:
    """Return the index of the highest score in each group."""
    order = np.lexsort((-scores, groups))
    return order[np.flatnonzero(np.diff(groups[order], prepend=-1))]


def _outermost_in_bins(
    positions: Floats, area_normals: Floats, is_vertex: Mask, bins_per_cell: int
) -> tuple[Integers, Mask]:
    """Return the point in each bin that stands out most near its centre, and whether the bin is curved."""
    bins = np.unique(bin_keys(positions, bins_per_cell), return_inverse=True)[1]
    areas = np.bincount(bins, np.linalg.norm(area_normals, axis=1))
    normals = _sum_by_group(bins, area_normals) / (areas[:, None] + 1e-30)
    offsets = positions * bins_per_cell - np.rint(positions * bins_per_cell)
    heights = (offsets * normals[bins]).sum(axis=1)
    scores = heights - _OFF_CENTRE_PENALTY * (offsets**2).sum(axis=1) + _VERTEX_BONUS * is_vertex
    return _argmax_by_group(bins, scores), np.linalg.norm(normals, axis=1) < _FLAT_NORMAL_LENGTH


def _most_central_in_bins(positions: Floats, is_candidate: Mask, bins_per_cell: int) -> Integers:
    """Return the index of the candidate that is nearest to the centre of each bin."""
    candidates = np.flatnonzero(is_candidate)
    offsets = positions[candidates] * bins_per_cell - np.rint(positions[candidates] * bins_per_cell)
    bins = bin_keys(positions[candidates], bins_per_cell)
    return candidates[_argmax_by_group(bins, -(offsets**2).sum(axis=1))]


def _with_protruding(positions: Floats, gradients: Floats, vertices: Integers, chosen: Integers) -> Integers:
    """Return `chosen` and the vertices that stand out beyond them, which would sink into a floor.

    `vertices` and `chosen` are indices into `positions`, and `gradients` point out of the surface.
    """
    vertices = vertices[np.unique(bin_keys(positions[vertices], _PROTRUSION_BINS), return_index=True)[1]]
    for _ in range(_PROTRUSION_PASSES):
        near = KDTree(positions[chosen]).query(positions[vertices], [1, 2, 3, 4])[1] % len(chosen)
        offsets = positions[vertices, None] - positions[chosen[near]]
        heights = np.einsum("vnx,vx->vn", offsets, gradients[vertices]).min(axis=1)
        protrudes = heights > _MAX_PROTRUSION
        vertices = vertices[protrudes]
        worst = _argmax_by_group(bin_keys(positions[vertices], _FINE_BINS), heights[protrudes])
        chosen = np.concatenate([chosen, vertices[worst]])
    return chosen
