"""Heights on a regular grid, and the heights of a triangle mesh seen from above."""

from dataclasses import dataclass, replace
from math import ceil, floor
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import ndimage

from ..runtime.arrays import Floats, Integers, Mask
from ..runtime.errors import RidgeliftError
from ..runtime.kernels import in_parallel, inline, kernel
from .grid import bilinear
from .point_cloud import bounds_of
from .triangulation import corner_and_sides
from .vectors import Vector, clamp

_EDGE_TOLERANCE = 1e-4  # the barycentric weight by which a point may lie outside a face and still hit it
_NO_HEIGHT = -1e30
_LOWEST_HEIGHT = -1e29  # Anything above this is a real height.
_MIN_ASPECT = 1e-3  # of the box's shorter side to its longer
_LAST_NODE_INSET = 1.001  # cells back from the grid's size, which keeps interpolation inside it
_MIN_SIDE = 1e-6  # metres
_MIN_CELLS_ACROSS = 3
_BOX_PADDING = 1e-3  # cells or metres round a face's bounding box
_MIN_DOUBLED_AREA = 1e-12  # cells² or m². A smaller face is seen edge on.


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

    def rasterized(self, vertices: Floats, faces: Integers, outside: float | None = None) -> Self:
        """Return the top of another mesh on the same grid. Its Z may be any value to interpolate.

        A node with no face over it gets the value `outside`, or else that of the nearest node with one.
        """
        heights = np.full(self.heights.shape, _NO_HEIGHT, np.float32)
        _rasterize(
            np.column_stack([self.in_cells(vertices), vertices[:, 2]]), faces.astype(np.uint32), heights
        )
        if (is_known := heights > _LOWEST_HEIGHT).all():
            return replace(self, heights=heights, is_known=None)
        if outside is not None:
            return replace(self, heights=np.where(is_known, heights, np.float32(outside)), is_known=is_known)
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
        grid = np.ascontiguousarray(self.heights if values is None else values, np.float32)
        frame = np.array([self.low, self.cell_sizes], float)
        positions, result = np.ascontiguousarray(positions, float), np.empty(len(positions))
        in_parallel(_sample, len(positions), grid, frame, positions, result)
        return result


@kernel
def _sample(start: int, stop: int, grid: Floats, frame: Floats, positions: Floats, result: Floats) -> None:
    """Write a grid's values at some positions. `frame` is its low corner, and then its cells' sizes."""
    rows, columns = grid.shape
    for i in range(start, stop):
        x = clamp((positions[i, 0] - frame[0, 0]) / frame[1, 0], 0.0, columns - _LAST_NODE_INSET)
        y = clamp((positions[i, 1] - frame[0, 1]) / frame[1, 1], 0.0, rows - _LAST_NODE_INSET)
        result[i] = bilinear(grid, x, y)


class _Bins(NamedTuple):
    """A grid of square cells, from its south-west corner."""

    west: float
    south: float
    cell_size: float
    columns: int
    rows: int


class MeshHeights:
    """The height of a mesh's top at any X and Y. Its faces are sorted into a grid, for many quick queries."""

    def __init__(self, vertices: Floats, faces: Integers) -> None:
        self._vertices = np.ascontiguousarray(vertices, np.float64)
        self._faces = np.ascontiguousarray(faces, np.uint32)
        self._low, high = bounds_of(self._vertices[:, :2] if len(faces) else np.zeros((1, 2)))
        sizes = np.empty(len(faces))
        _measure_faces(self._vertices, self._faces, sizes)
        # With cells of this size, neither the cells nor the entries far outnumber the faces.
        count = max(len(faces), 1)
        cell_size = max(np.sqrt(sizes @ sizes / count), (high - self._low).max() / np.sqrt(4 * count))
        self._cell_size = float(cell_size) + _MIN_SIDE
        self._columns, self._rows = ((high - self._low) // self._cell_size).astype(int) + 1
        # The first pass counts each cell's faces. The second lists them, and leaves each cell's start.
        self._starts = np.zeros(self._rows * self._columns + 1, np.int64)
        self._entries = np.empty(0, np.uint32)
        _list_faces(*self._lookup)
        np.cumsum(self._starts, out=self._starts)
        self._entries = np.empty(self._starts[-1], np.uint32)
        _list_faces(*self._lookup)

    @property
    def _lookup(self) -> tuple[Floats, Integers, _Bins, Integers, Integers]:
        bins = _Bins(float(self._low[0]), float(self._low[1]), self._cell_size, self._columns, self._rows)
        return self._vertices, self._faces, bins, self._starts, self._entries

    def __call__(self, x: Any, y: Any) -> Floats:
        """Return the heights at coordinates that broadcast together, or NaN where there is no face."""
        x, y = np.broadcast_arrays(x, y)
        heights = np.empty(x.size)
        xy = np.column_stack([x.ravel(), y.ravel()]).astype(np.float64, copy=False)
        _drape(*self._lookup, xy, heights)
        return np.where(heights > _LOWEST_HEIGHT, heights, np.nan).reshape(x.shape)


def mesh_heights_at(vertices: Floats, faces: Integers, positions: Floats) -> Floats:
    """Return the height of the mesh's top at each position's X and Y, or NaN where there is no face."""
    return MeshHeights(vertices, faces)(positions[:, 0], positions[:, 1])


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
def _measure_faces(vertices: Floats, faces: Integers, sizes: Floats) -> None:
    """Write the longer side of each face's bounding box in plan."""
    for index in range(len(faces)):
        face = corner_and_sides(vertices, faces, index)
        west, east = _extent(face, 0)
        south, north = _extent(face, 1)
        sizes[index] = max(east - west, north - south)


@inline
def _cell_of(bins: _Bins, x: float, y: float) -> tuple[int, int]:
    """Return the column and the row of the cell that is nearest to a position."""
    column = min(max(int((x - bins.west) / bins.cell_size), 0), bins.columns - 1)
    return column, min(max(int((y - bins.south) / bins.cell_size), 0), bins.rows - 1)


@kernel
def _list_faces(vertices: Floats, faces: Integers, bins: _Bins, starts: Integers, entries: Integers) -> None:
    """Enter each face in the cells under its bounding box, counting `starts` down from each cell's end.

    If `entries` is empty, this only adds each cell's number of faces to `starts`.
    """
    for index in range(len(faces)):
        face = corner_and_sides(vertices, faces, index)
        west, east = _extent(face, 0)
        south, north = _extent(face, 1)
        first_column, first_row = _cell_of(bins, west, south)
        last_column, last_row = _cell_of(bins, east, north)
        for row in range(first_row, last_row + 1):
            for cell in range(row * bins.columns + first_column, row * bins.columns + last_column + 1):
                if len(entries):
                    starts[cell] -= 1
                    entries[starts[cell]] = index
                else:
                    starts[cell] += 1


@kernel
def _drape(
    vertices: Floats,
    faces: Integers,
    bins: _Bins,
    starts: Integers,
    entries: Integers,
    positions: Floats,
    heights: Floats,
) -> None:
    """Write the height of the highest face over each position. Cell c's `entries` begin at `starts[c]`."""
    for point in range(len(positions)):
        x, y = positions[point, 0], positions[point, 1]
        column, row = _cell_of(bins, x, y)
        cell = row * bins.columns + column
        highest = _NO_HEIGHT
        for entry in range(starts[cell], starts[cell + 1]):
            highest = max(highest, _height_in(corner_and_sides(vertices, faces, entries[entry]), x, y))
        heights[point] = highest
