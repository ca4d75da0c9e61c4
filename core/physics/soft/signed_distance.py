"""Any mesh as a solid: a signed distance field on voxels that are a few times finer than its lattice.

The mesh need not be closed or consistently oriented. The lattice is the grid of cells on which the body is
simulated, and positions count those cells. A cell's aspect is its three edges over their geometric mean.
"""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor
from typing import Self

import numpy as np
from scipy import ndimage

from ...geometry.closest_points import closest_on_triangle
from ...geometry.vectors import Vector, cross, dot, length, load_row, normalized, subtract
from ...runtime.arrays import Floats, Integers, Mask
from ...runtime.kernels import inline, kernel
from .cavities import open_cavities

PADDING = 3  # voxels around the lattice
_RESOLUTIONS = (300, 6), (30_000, 4), (np.inf, 2)  # up to this many cells, this many voxels along each
_EXACT_BAND = 1.8  # voxels from the surface, within which distances are exact
_SHEET_HALF_THICKNESS = 0.9  # voxels, which are given to a surface that encloses nothing
_MAX_DISAGREEMENT = 0.9  # voxels between the distance to a face and that to the edge of the solid
_SAMPLE_SPACING = 0.8  # voxels
_TRIANGLES_PER_VOXEL = 4  # along each axis, at most, that distances are measured from
_TIP_WEIGHT = 0.01  # It gives some area to the samples at a triangle's sharpest corner.
_RAY_JITTER = 1.3e-5, 2.9e-5, 0  # voxels; it keeps rays off the edges of a regular mesh
_MIN_INSIDE_VOTES = 4  # of six rays
_BITS_PER_AXIS = 20  # in the key of a bin


@dataclass(frozen=True)
class SurfaceSamples:
    """Points all over a surface, its edges included."""

    faces: Integers  # the face that each is on
    barycentrics: Floats
    positions: Floats
    normals: Floats  # of the face, and as long as the area that the point stands for

    @classmethod
    def over(cls, vertices: Floats, faces: Integers, spacing: float) -> Self:
        """Return samples at most `spacing` apart. A far smaller triangle gets only its centroid."""
        corners = vertices[faces]
        opposite_edges = np.linalg.norm(corners[:, [1, 2, 0]] - corners[:, [2, 0, 1]], axis=2)
        # Rows fan out from the sharpest corner, so that a sliver gets few points.
        is_small = opposite_edges.max(axis=1) < spacing / 2
        rows, columns = (
            np.where(is_small, 1, np.ceil(edge / spacing).astype(int) + 1)
            for edge in (opposite_edges.max(axis=1), opposite_edges.min(axis=1))
        )
        face = np.repeat(np.arange(len(faces)), rows * columns)
        row, column = np.divmod(np.arange(len(face)) - np.searchsorted(face, face), columns[face])
        along = np.where(is_small[face], 2 / 3, row / np.maximum(rows[face] - 1, 1))
        across = np.where(is_small[face], 1 / 2, column / np.maximum(columns[face] - 1, 1))
        from_sharpest = np.column_stack([1 - along, along * across, along - along * across])
        order = (np.arange(3) - opposite_edges.argmin(axis=1)[face, None]) % 3
        barycentrics = np.take_along_axis(from_sharpest, order, axis=1)
        positions = np.einsum("nc,ncx->nx", barycentrics, corners[face])
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
        area_fractions = (along + _TIP_WEIGHT) / np.bincount(face, along + _TIP_WEIGHT)[face]
        return cls(face, barycentrics, positions, normals[face] * area_fractions[:, None])


@dataclass(frozen=True)
class DistanceField:
    """Signed distances from a solid's surface, in cell sizes, at the centres of voxels."""

    distances: Floats  # negative inside; with PADDING on every side
    voxels_per_cell: int  # along each axis
    aspect: Floats  # a cell's edges over its size
    is_hollow: bool  # Some of the solid is an open vessel.

    @classmethod
    def of(
        cls, vertices: Floats, faces: Integers, counts: Integers, aspect: Floats
    ) -> tuple[Self, SurfaceSamples]:
        """Return the field of a mesh in a lattice of `counts` cells, and samples of its surface."""
        voxels_per_cell = next(voxels for most, voxels in _RESOLUTIONS if counts.prod() <= most)
        samples = SurfaceSamples.over(vertices, faces, _SAMPLE_SPACING / voxels_per_cell)
        shape = tuple(counts * voxels_per_cell + 2 * PADDING)
        in_voxels = vertices * voxels_per_cell + PADDING - 0.5
        inside = _enclosed_voxels(in_voxels, faces, shape)

        # A dense mesh has far more triangles than the grid can tell apart.
        keys = bin_keys(samples.positions, _TRIANGLES_PER_VOXEL * voxels_per_cell)
        _, firsts = np.unique(keys, return_index=True)
        chosen_faces = faces[np.unique(samples.faces[firsts])].astype(np.int64)
        to_faces = np.full(shape, np.inf)
        _measure_distances(in_voxels * aspect, chosen_faces, aspect, to_faces)

        cavities = open_cavities(inside, to_faces < _SHEET_HALF_THICKNESS, aspect)
        distances = _signed_distances(inside & ~cavities, to_faces, aspect) / voxels_per_cell
        return cls(distances.astype(np.float32), voxels_per_cell, aspect, bool(cavities.any())), samples

    @property
    def unpadded(self) -> Floats:
        """A view of the distances inside the lattice."""
        return self.distances[PADDING:-PADDING, PADDING:-PADDING, PADDING:-PADDING]

    @cached_property
    def deepest(self) -> Floats:
        """The position that is furthest inside."""
        voxel = np.array(np.unravel_index(self.unpadded.argmin(), self.unpadded.shape))
        return (voxel + 0.5) / self.voxels_per_cell

    def voxels_of(self, positions: Floats) -> tuple[Integers, ...]:
        """Return the indices in `unpadded` of the voxel that is nearest to each position."""
        voxels = (positions * self.voxels_per_cell).astype(int)
        return tuple(np.clip(voxels, 0, np.array(self.unpadded.shape) - 1).T)

    def at(self, positions: Floats) -> Floats:
        """Return the signed distance at each position, interpolated trilinearly."""
        voxels = (positions * self.voxels_per_cell + PADDING - 0.5).T
        return ndimage.map_coordinates(self.distances, voxels, order=1, mode="nearest")

    def gradients_at(self, positions: Floats) -> Floats:
        """Return the gradients, which point outwards and have length 1 except in thin parts."""
        steps = np.eye(3) * 0.5 / self.voxels_per_cell
        rises = np.column_stack([self.at(positions + step) - self.at(positions - step) for step in steps])
        return rises * self.voxels_per_cell / self.aspect


def bin_keys(positions: Floats, bins_per_cell: float) -> Integers:
    """Return an integer for the bin of each position, in a grid that has a bin centred on every node."""
    bins = np.rint(positions * bins_per_cell).astype(np.int64) + (1 << _BITS_PER_AXIS - 1)
    return bins @ (1 << 2 * _BITS_PER_AXIS, 1 << _BITS_PER_AXIS, 1)


def _signed_distances(inside: Mask, to_faces: Floats, aspect: Floats) -> Floats:
    """Return signed distances in voxels, from the unsigned ones to the faces. Sheets get a thickness."""
    is_sheet = (to_faces < _SHEET_HALF_THICKNESS) & ~ndimage.maximum_filter(inside, 3)
    solid = inside | is_sheet
    to_boundary = sum(ndimage.distance_transform_edt(side, aspect) for side in (solid, ~solid)) - 0.5
    # Faces within the solid, and holes in its surface, say nothing about where it ends.
    distances = np.where(np.abs(to_faces - to_boundary) < _MAX_DISAGREEMENT, to_faces, to_boundary)
    distances = distances * np.where(solid, -1, 1)
    near_sheet = ndimage.maximum_filter(is_sheet, 3) & ~inside
    distances[near_sheet] = np.minimum(to_faces - _SHEET_HALF_THICKNESS, to_boundary)[near_sheet]
    return distances


def _enclosed_voxels(vertices: Floats, faces: Integers, shape: tuple[int, ...]) -> Mask:
    """Return the voxels where most of six rays have a non-zero winding number (Nooruddin and Turk 2003).

    `vertices` are in voxel coordinates, in a grid of this `shape`.
    """
    votes = np.zeros(shape, np.int8)
    for axis in range(3):
        order = [(axis + 1) % 3, (axis + 2) % 3, axis]
        crossings = np.zeros([shape[index] for index in order], np.int32)
        jittered = np.ascontiguousarray(vertices[:, order] + _RAY_JITTER)
        _count_crossings(jittered, faces.astype(np.int64), crossings)
        behind = crossings.cumsum(axis=2)
        both_ways = (behind != 0).astype(np.int8) + (behind != behind[..., -1:])
        votes += np.transpose(both_ways, np.argsort(order))
    return votes >= _MIN_INSIDE_VOTES


@kernel
def _count_crossings(vertices: Floats, faces: Integers, crossings: Integers) -> None:
    """Add 1 or -1, by the face's orientation, to the voxel after each crossing of a face by a ray along z."""
    for face in range(len(faces)):
        a = load_row(vertices, faces[face, 0])
        b = load_row(vertices, faces[face, 1])
        c = load_row(vertices, faces[face, 2])
        for x in range(ceil(min(a[0], b[0], c[0])), floor(max(a[0], b[0], c[0])) + 1):
            for y in range(ceil(min(a[1], b[1], c[1])), floor(max(a[1], b[1], c[1])) + 1):
                ray = 1.0 * x, 1.0 * y, 0.0
                to_a, to_b, to_c = subtract(a, ray), subtract(b, ray), subtract(c, ray)
                u, v, w = cross(to_b, to_c)[2], cross(to_c, to_a)[2], cross(to_a, to_b)[2]
                if min(u, v, w) > 0 or max(u, v, w) < 0:
                    z = ceil((u * a[2] + v * b[2] + w * c[2]) / (u + v + w))
                    crossings[x, y, z] += 1 if u > 0 else -1


@kernel
def _measure_distances(vertices: Floats, faces: Integers, aspect: Floats, distances: Floats) -> None:
    """Lower `distances` to that of the nearest face, for the voxels in a narrow band around the faces.

    `vertices` are voxel coordinates times `aspect`, so that distances are the same in every direction.
    """
    for face in range(len(faces)):
        a = load_row(vertices, faces[face, 0])
        b = load_row(vertices, faces[face, 1])
        c = load_row(vertices, faces[face, 2])
        normal = normalized(cross(subtract(b, a), subtract(c, a)))
        for x in range(*_voxel_range(a, b, c, 0, aspect, distances)):
            for y in range(*_voxel_range(a, b, c, 1, aspect, distances)):
                for z in range(*_voxel_range(a, b, c, 2, aspect, distances)):
                    centre = x * aspect[0], y * aspect[1], z * aspect[2]
                    if abs(dot(subtract(centre, a), normal)) < min(_EXACT_BAND, distances[x, y, z]):
                        distance = length(subtract(centre, closest_on_triangle(centre, a, b, c)))
                        distances[x, y, z] = min(distances[x, y, z], distance)


@inline
def _voxel_range(a: Vector, b: Vector, c: Vector, axis: int, aspect: Floats, grid: Floats) -> tuple[int, int]:
    """Return the range of voxels along an axis that the band around a triangle covers."""
    low = min(a[axis], b[axis], c[axis]) - _EXACT_BAND
    high = max(a[axis], b[axis], c[axis]) + _EXACT_BAND
    return max(ceil(low / aspect[axis]), 0), min(floor(high / aspect[axis]) + 1, grid.shape[axis])
