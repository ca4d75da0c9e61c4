"""Any mesh as a solid: signed distances on a grid that is a few times finer than its lattice."""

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

MARGIN = 3  # voxels round the lattice
_BAND = 1.8  # voxels within which distances are exact
_SHEET = 0.9  # half the thickness, in voxels, that is given to what has none


@dataclass(frozen=True)
class Scatter:
    """Points all over a surface, its edges included."""

    faces: Integers
    shares: Floats  # of the face's corners
    places: Floats
    normals: Floats  # of the face, and as long as the area that the point stands for

    @classmethod
    def over(cls, vertices: Floats, faces: Integers, spacing: float) -> Self:
        corners = vertices[faces]
        opposite = np.linalg.norm(corners[:, [1, 2, 0]] - corners[:, [2, 0, 1]], axis=2)
        # Rows fan out from the sharpest corner, so that a sliver gets few points.
        is_small = opposite.max(axis=1) < spacing / 2
        rows, columns = (
            np.where(is_small, 1, np.ceil(each / spacing).astype(int) + 1)
            for each in (opposite.max(axis=1), opposite.min(axis=1))
        )
        face = np.repeat(np.arange(len(faces)), rows * columns)
        down, across = np.divmod(np.arange(len(face)) - np.searchsorted(face, face), columns[face])
        far = np.where(is_small[face], 2 / 3, down / np.maximum(rows[face] - 1, 1))
        aside = np.where(is_small[face], 1 / 2, across / np.maximum(columns[face] - 1, 1))
        order = (np.arange(3) - opposite.argmin(axis=1)[face, None]) % 3
        shares = np.take_along_axis(np.column_stack([1 - far, far * aside, far - far * aside]), order, axis=1)
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2
        parts = (far + 0.01) / np.bincount(face, far + 0.01)[face]
        return cls(
            face, shares, np.einsum("nc,ncx->nx", shares, corners[face]), normals[face] * parts[:, None]
        )


@dataclass(frozen=True)
class Field:
    """Lengths are in mean cells, and places in lattice coordinates."""

    distances: Floats  # negative inside
    fineness: int  # voxels along a cell
    aspect: Floats  # a cell's edges
    is_hollow: bool  # Some of it is an open vessel.

    @classmethod
    def of(cls, vertices: Floats, faces: Integers, counts: Integers, aspect: Floats) -> tuple[Self, Scatter]:
        fineness = 6 if counts.prod() <= 300 else 4 if counts.prod() <= 30_000 else 2
        scatter = Scatter.over(vertices, faces, 0.8 / fineness)
        shape = tuple(counts * fineness + 2 * MARGIN)
        in_voxels = vertices * fineness + MARGIN - 0.5
        inside = _enclosed(in_voxels, faces, shape)

        # A dense mesh has far more triangles than the grid can tell apart.
        _, firsts = np.unique(bins_of(scatter.places, 4 * fineness), return_index=True)
        exact = np.full(shape, np.inf)
        _measure(in_voxels * aspect, faces[np.unique(scatter.faces[firsts])].astype(np.int64), aspect, exact)
        hollows = open_cavities(inside, exact < _SHEET, aspect)
        inside &= ~hollows
        is_sheet = (exact < _SHEET) & ~ndimage.maximum_filter(inside, 3)
        solid = inside | is_sheet
        rough = sum(ndimage.distance_transform_edt(each, aspect) for each in (solid, ~solid)) - 0.5
        # Faces within the solid, and holes in its skin, say nothing about where it ends.
        distances = np.where(np.abs(exact - rough) < 0.9, exact, rough) * np.where(solid, -1, 1)
        near_sheet = ndimage.maximum_filter(is_sheet, 3) & ~inside
        distances[near_sheet] = np.minimum(exact - _SHEET, rough)[near_sheet]
        return cls((distances / fineness).astype(np.float32), fineness, aspect, bool(hollows.any())), scatter

    @property
    def within(self) -> Floats:
        return self.distances[MARGIN:-MARGIN, MARGIN:-MARGIN, MARGIN:-MARGIN]

    @cached_property
    def deepest(self) -> Floats:
        return (np.array(np.unravel_index(self.within.argmin(), self.within.shape)) + 0.5) / self.fineness

    def voxels_of(self, places: Floats) -> tuple[Integers, ...]:
        """Indices into `within`."""
        return tuple(np.clip((places * self.fineness).astype(int), 0, np.array(self.within.shape) - 1).T)

    def at(self, places: Floats) -> Floats:
        voxels = (places * self.fineness + MARGIN - 0.5).T
        return ndimage.map_coordinates(self.distances, voxels, order=1, mode="nearest")

    def slopes_at(self, places: Floats) -> Floats:
        """Outward, and of length one except at thin parts."""
        steps = np.eye(3) * 0.5 / self.fineness
        rises = np.column_stack([self.at(places + step) - self.at(places - step) for step in steps])
        return rises * self.fineness / self.aspect


def bins_of(places: Floats, per_cell: float) -> Integers:
    """A number for each box of a grid that has a box centred on every node."""
    return (np.rint(places * per_cell).astype(np.int64) + (1 << 19)) @ (1 << 40, 1 << 20, 1)


def _enclosed(vertices: Floats, faces: Integers, shape: tuple[int, ...]) -> Mask:
    """Where most of the six rays along the axes wind through the surface (Nooruddin and Turk 2003)."""
    votes = np.zeros(shape, np.int8)
    for axis in range(3):
        order = [(axis + 1) % 3, (axis + 2) % 3, axis]
        crossings = np.zeros([shape[each] for each in order], np.int32)
        # The nudge keeps rays off the edges of a regular mesh.
        _cross(
            np.ascontiguousarray(vertices[:, order] + (1.3e-5, 2.9e-5, 0)), faces.astype(np.int64), crossings
        )
        behind = crossings.cumsum(axis=2)
        votes += np.transpose((behind != 0).astype(np.int8) + (behind != behind[..., -1:]), np.argsort(order))
    return votes >= 4


@kernel
def _cross(vertices: Floats, faces: Integers, crossings: Integers) -> None:
    for face in range(len(faces)):
        a, b, c = (
            load_row(vertices, faces[face, 0]),
            load_row(vertices, faces[face, 1]),
            load_row(vertices, faces[face, 2]),
        )
        for x in range(ceil(min(a[0], b[0], c[0])), floor(max(a[0], b[0], c[0])) + 1):
            for y in range(ceil(min(a[1], b[1], c[1])), floor(max(a[1], b[1], c[1])) + 1):
                ray = 1.0 * x, 1.0 * y, 0.0
                to_a, to_b, to_c = subtract(a, ray), subtract(b, ray), subtract(c, ray)
                u, v, w = cross(to_b, to_c)[2], cross(to_c, to_a)[2], cross(to_a, to_b)[2]
                if min(u, v, w) > 0 or max(u, v, w) < 0:
                    crossings[x, y, ceil((u * a[2] + v * b[2] + w * c[2]) / (u + v + w))] += (
                        1 if u > 0 else -1
                    )


@kernel
def _measure(vertices: Floats, faces: Integers, aspect: Floats, distances: Floats) -> None:
    for face in range(len(faces)):
        a, b, c = (
            load_row(vertices, faces[face, 0]),
            load_row(vertices, faces[face, 1]),
            load_row(vertices, faces[face, 2]),
        )
        normal = normalized(cross(subtract(b, a), subtract(c, a)))
        for x in range(*_span(a, b, c, 0, aspect, distances)):
            for y in range(*_span(a, b, c, 1, aspect, distances)):
                for z in range(*_span(a, b, c, 2, aspect, distances)):
                    place = x * aspect[0], y * aspect[1], z * aspect[2]
                    if abs(dot(subtract(place, a), normal)) < min(_BAND, distances[x, y, z]):
                        distance = length(subtract(place, closest_on_triangle(place, a, b, c)))
                        distances[x, y, z] = min(distances[x, y, z], distance)


@inline
def _span(a: Vector, b: Vector, c: Vector, axis: int, aspect: Floats, grid: Floats) -> tuple[int, int]:
    low, high = min(a[axis], b[axis], c[axis]) - _BAND, max(a[axis], b[axis], c[axis]) + _BAND
    return max(ceil(low / aspect[axis]), 0), min(floor(high / aspect[axis]) + 1, grid.shape[axis])
