"""Heights on a regular grid, and the heights of a triangle mesh seen from above."""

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

_EDGE_TOLERANCE = 1e-4  # the barycentric weight by which a point may lie outside a face and still hit it
_NO_HEIGHT = -1e30
_LOWEST_HEIGHT = -1e29  # Anything above this is a real height.
_MIN_ASPECT = 1e-3  # of the box's shorter side to its longer
_LAST_NODE_INSET = 1.001  # cells back from the grid's size, which keeps interpolation inside it
_MIN_SIDE = 1e-6  # metres
_MIN_CELLS_ACROSS = 3
_BINS_ACROSS = 1500  # of the grid that query positions are sorted into
_BOX_PADDING = 1e-3  # cells round a face's bounding box
_MIN_DOUBLED_AREA = 1e-12  # cells². A smaller face is seen edge on.


@dataclass(frozen=True)
class HeightField:
    """A grid of heights whose outer nodes lie on the edge of the box from `low` to `high`."""

    heights: Floats  # (rows, columns) metres, with the southern row first
    low: Floats  # X and Y of the south-west corner
    high: Floats  # and of the north-east corner
    is_known: Mask | None = None  # where there was ground, if not everywhere

    @classmethod
    def of(cls, vertices: Floats, faces: Integers, nodes: int) -> Self:
        """Return the top of a mesh, with this many nodes along its longer side.

        A node with no face over it gets the nearest known height.
        """
        low, high = bounds_of(vertices[:, :2].astype(float))
        if not np.isfinite(vertices).all():
            raise RidgeliftError("some of its coordinates are not numbers")
        high = np.maximum(high, low + _MIN_ASPECT * (high - low).max() + _MIN_SIDE)
        cells_across = np.rint((high - low) / (high - low).max() * (nodes - 1))
        columns, rows = np.maximum(cells_across, _MIN_CELLS_ACROSS).astype(int) + 1
        return cls(np.empty((rows, columns), np.float32), low, high).rasterized(vertices, faces)

    def rasterized(self, vertices: Floats, faces: Integers) -> Self:
        """Return the top of another mesh on the same grid. Its Z may be any value to interpolate."""
        heights = np.full(self.heights.shape, _NO_HEIGHT, np.float32)
        _rasterize(
            np.column_stack([self.in_cells(vertices), vertices[:, 2]]), faces.astype(np.uint32), heights
        )
        if (is_known := heights > _LOWEST_HEIGHT).all():
            return replace(self, heights=heights, is_known=None)
        nearest = ndimage.distance_transform_edt(~is_known, return_distances=False, return_indices=True)
        heights = heights[tuple(nearest)] if is_known.any() else np.full_like(heights, vertices[:, 2].mean())
        return replace(self, heights=heights, is_known=is_known)

    @property
    def cell_sizes(self) -> Floats:
        """The spacing of the nodes along X and Y, which may differ slightly."""
        return (self.high - self.low) / (np.array(self.heights.shape[::-1]) - 1)

    @property
    def cell_size(self) -> float:
        """The mean spacing of the nodes."""
        return float(self.cell_sizes.mean())

    def in_cells(self, positions: Floats) -> Floats:
        """Return the X and Y of positions as fractional columns and rows."""
        return (positions[:, :2] - self.low) / self.cell_sizes

    def positions_of(self, cells: Floats) -> Floats:
        """Return the X and Y of fractional columns and rows."""
        return self.low + cells[:, :2] * self.cell_sizes

    def sample(self, positions: Floats, values: Floats | None = None) -> Floats:
        """Return the heights, or other `values` on the same grid, interpolated at the positions.

        A position beyond the edge gets the edge's value.
        """
        cells = np.clip(self.in_cells(positions), 0, np.array(self.heights.shape[::-1]) - _LAST_NODE_INSET)
        return sample(np.ascontiguousarray(self.heights if values is None else values, np.float32), cells)


def mesh_heights_at(vertices: Floats, faces: Integers, positions: Floats) -> Floats:
    """Return the height of the mesh's top at each position's X and Y, or NaN where there is no face."""
    if not len(positions):
        return np.empty(0)
    low, high = bounds_of(np.vstack([positions[:, :2], vertices[:, :2]]))
    grid = Grid.covering(low, high, float((high - low).max()) / _BINS_ACROSS + 1e-9)
    in_cells = grid.from_survey(positions)
    cells = in_cells[:, 1].astype(int) * grid.shape[1] + in_cells[:, 0].astype(int)
    order = np.argsort(cells)
    starts = np.append(0, np.cumsum(np.bincount(cells, minlength=grid.shape[0] * grid.shape[1])))
    sorted_heights = np.full(len(positions), _NO_HEIGHT)
    heights = np.empty(len(positions))
    corners = np.column_stack([grid.from_survey(vertices), vertices[:, 2]])
    _drape(corners, faces.astype(np.uint32), in_cells[order], starts, grid.shape[1], sorted_heights)
    heights[order] = np.where(sorted_heights > _LOWEST_HEIGHT, sorted_heights, np.nan)
    return heights


@inline
def _height_in(face: tuple[Vector, Vector, Vector], x: float, y: float) -> float:
    """Return the height of a face at X and Y, or `_NO_HEIGHT` outside it.

    The face is its first corner, and the vectors from that to the other two.
    """
    (ax, ay, az), (bx, by, bz), (cx, cy, cz) = face
    area = bx * cy - by * cx
    if abs(area) < _MIN_DOUBLED_AREA:
        return _NO_HEIGHT
    weight_b = ((x - ax) * cy - (y - ay) * cx) / area
    weight_c = ((y - ay) * bx - (x - ax) * by) / area
    is_inside = min(weight_b, weight_c, 1 - weight_b - weight_c) > -_EDGE_TOLERANCE
    return az + weight_b * bz + weight_c * cz if is_inside else _NO_HEIGHT


@inline
def _extent(face: tuple[Vector, Vector, Vector], axis: int) -> tuple[float, float]:
    """Return the lowest and highest coordinate along an axis, of a face in the form of `_height_in`."""
    first, b, c = face[0][axis], face[1][axis], face[2][axis]
    return first + min(0.0, b, c) - _BOX_PADDING, first + max(0.0, b, c) + _BOX_PADDING


@kernel
def _rasterize(vertices: Floats, faces: Integers, heights: Floats) -> None:
    """Raise each node to the highest face over it, as in a depth buffer.

    The vertices' X and Y are in cells. `heights` is (rows, columns), and is changed in place.
    """
    for index in range(len(faces)):
        face = corner_and_sides(vertices, faces, index)
        west, east = _extent(face, 0)
        south, north = _extent(face, 1)
        for row in range(max(ceil(south), 0), min(floor(north) + 1, heights.shape[0])):
            for column in range(max(ceil(west), 0), min(floor(east) + 1, heights.shape[1])):
                heights[row, column] = max(heights[row, column], _height_in(face, column, row))


@kernel
def _drape(
    vertices: Floats, faces: Integers, positions: Floats, starts: Integers, columns: int, heights: Floats
) -> None:
    """Raise each position's height to the highest face over it.

    The positions are sorted by cell, and those of cell c begin at `starts[c]`.

    X and Y are in the cells of a grid that has this many `columns`. `heights` is changed in place.
    """
    for index in range(len(faces)):
        face = corner_and_sides(vertices, faces, index)
        west, east = _extent(face, 0)
        south, north = _extent(face, 1)
        for row in range(int(south), int(north) + 1):
            for point in range(starts[row * columns + int(west)], starts[row * columns + int(east) + 1]):
                height = _height_in(face, positions[point, 0], positions[point, 1])
                heights[point] = max(heights[point], height)
