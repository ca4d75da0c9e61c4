"""Between a mesh and heights on a grid."""

from dataclasses import dataclass, replace
from math import ceil, floor
from typing import Self

import numpy as np
from scipy import ndimage

from ..runtime.arrays import Floats, Integers, Mask
from ..runtime.errors import RidgeliftError
from ..runtime.kernels import inline, kernel
from .grid import Grid, sample
from .point_cloud import bounds_of
from .triangulation import corner_and_sides
from .vectors import Vector

_SLACK = 1e-4  # of a face, by which a node on its edge still counts as in it


@dataclass(frozen=True)
class HeightField:
    """Heights whose outer nodes lie on the edge of the box that they span. South comes first."""

    heights: Floats
    low: Floats  # X and Y
    high: Floats
    is_known: Mask | None = None  # where there was ground, if not everywhere

    @classmethod
    def of(cls, vertices: Floats, faces: Integers, nodes: int) -> Self:
        """The top of a mesh, with this many nodes along its longer side. Gaps get the nearest height."""
        low, high = bounds_of(vertices[:, :2].astype(float))
        if not np.isfinite(vertices).all():
            raise RidgeliftError("some of its coordinates are not numbers")
        high = np.maximum(high, low + 1e-3 * (high - low).max() + 1e-6)
        columns, rows = (
            np.maximum(np.rint((high - low) / (high - low).max() * (nodes - 1)), 3).astype(int) + 1
        )
        return cls(np.empty((rows, columns), np.float32), low, high).rasterized(vertices, faces)

    def rasterized(self, vertices: Floats, faces: Integers) -> Self:
        """Another mesh, or any other values in place of its heights, on the same grid."""
        heights = np.full(self.heights.shape, -1e30, np.float32)
        _draw(np.column_stack([self.in_cells(vertices), vertices[:, 2]]), faces.astype(np.uint32), heights)
        if (is_known := heights > -1e29).all():
            return replace(self, heights=heights, is_known=None)
        nearest = ndimage.distance_transform_edt(~is_known, return_distances=False, return_indices=True)
        heights = heights[tuple(nearest)] if is_known.any() else np.full_like(heights, vertices[:, 2].mean())
        return replace(self, heights=heights, is_known=is_known)

    @property
    def cell_sizes(self) -> Floats:
        """Along X and Y, which differ by a hair."""
        return (self.high - self.low) / (np.array(self.heights.shape[::-1]) - 1)

    @property
    def cell_size(self) -> float:
        return float(self.cell_sizes.mean())

    def in_cells(self, places: Floats) -> Floats:
        return (places[:, :2] - self.low) / self.cell_sizes

    def positions_of(self, cells: Floats) -> Floats:
        return self.low + cells[:, :2] * self.cell_sizes

    def sample(self, places: Floats, values: Floats | None = None) -> Floats:
        """Its heights, or other values on its grid."""
        cells = np.clip(self.in_cells(places), 0, np.array(self.heights.shape[::-1]) - 1.001)
        return sample(np.ascontiguousarray(self.heights if values is None else values, np.float32), cells)


def mesh_heights_at(vertices: Floats, faces: Integers, places: Floats) -> Floats:
    """Exactly on the mesh, and NaN off it."""
    if not len(places):
        return np.empty(0)
    low, high = bounds_of(np.vstack([places[:, :2], vertices[:, :2]]))
    grid = Grid.covering(low, high, float((high - low).max()) / 1500 + 1e-9)
    own = grid.from_survey(places)
    cells = own[:, 1].astype(int) * grid.shape[1] + own[:, 0].astype(int)
    order = np.argsort(cells)
    starts = np.append(0, np.cumsum(np.bincount(cells, minlength=grid.shape[0] * grid.shape[1])))
    found, heights = np.full(len(places), -1e30), np.empty(len(places))
    corners = np.column_stack([grid.from_survey(vertices), vertices[:, 2]])
    _drape(corners, faces.astype(np.uint32), own[order], starts, grid.shape[1], found)
    heights[order] = np.where(found > -1e29, found, np.nan)
    return heights


@inline
def _height_in(face: tuple[Vector, Vector, Vector], x: float, y: float) -> float:
    (ax, ay, az), (bx, by, bz), (cx, cy, cz) = face
    area = bx * cy - by * cx
    if abs(area) < 1e-12:
        return -1e30
    at_b, at_c = ((x - ax) * cy - (y - ay) * cx) / area, ((y - ay) * bx - (x - ax) * by) / area
    return az + at_b * bz + at_c * cz if min(at_b, at_c, 1 - at_b - at_c) > -_SLACK else -1e30


@inline
def _extent(face: tuple[Vector, Vector, Vector], axis: int) -> tuple[float, float]:
    first, b, c = face[0][axis], face[1][axis], face[2][axis]
    return first + min(0.0, b, c) - 1e-3, first + max(0.0, b, c) + 1e-3


@kernel
def _draw(vertices: Floats, faces: Integers, heights: Floats) -> None:
    for index in range(len(faces)):
        face = corner_and_sides(vertices, faces, index)
        (west, east), (south, north) = _extent(face, 0), _extent(face, 1)
        for row in range(max(ceil(south), 0), min(floor(north) + 1, heights.shape[0])):
            for column in range(max(ceil(west), 0), min(floor(east) + 1, heights.shape[1])):
                heights[row, column] = max(heights[row, column], _height_in(face, column, row))


@kernel
def _drape(
    vertices: Floats, faces: Integers, places: Floats, starts: Integers, columns: int, heights: Floats
) -> None:
    for index in range(len(faces)):
        face = corner_and_sides(vertices, faces, index)
        (west, east), (south, north) = _extent(face, 0), _extent(face, 1)
        for row in range(int(south), int(north) + 1):
            for at in range(starts[row * columns + int(west)], starts[row * columns + int(east) + 1]):
                heights[at] = max(heights[at], _height_in(face, places[at, 0], places[at, 1]))
