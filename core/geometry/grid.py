"""A regular grid over the ground: binning points into its cells, interpolation, and multigrid transfers.

Survey coordinates are metres east and north. A flat index is `row * columns + column`. Kernels that begin
with `start` and `stop` do that range of the work, on one thread.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import in_parallel, inline, kernel

_DATUM_SAMPLES = 1000  # about how many points give the median height


@dataclass(frozen=True)
class Grid:
    """Square cells. Node (row, column) lies at `corner + cell_size * (column, row)`.

    A cell has the row and column of the node at its south-west corner.
    """

    corner: tuple[float, float]
    cell_size: float
    shape: tuple[int, int]

    @classmethod
    def covering(cls, low: Floats, high: Floats, cell_size: float) -> Self:
        """Return a grid over a box, with a spare ring of cells so that no position in it needs clamping."""
        columns, rows = (np.floor((high[:2] - low[:2]) / cell_size).astype(int) + 4).tolist()
        return cls((float(low[0] - cell_size), float(low[1] - cell_size)), float(cell_size), (rows, columns))

    def cells_of(self, points: Floats) -> Integers:
        """Return the flat index of the cell that holds each point."""
        cells = np.empty(len(points), np.int32)
        in_parallel(_find_cells, len(points), points, *self.corner, 1 / self.cell_size, self.shape[1], cells)
        return cells

    def count(self, cells: Integers) -> Integers:
        """Return a grid of how often each flat index occurs in `cells`."""
        counts = np.zeros(self.shape, np.int32)
        _count(cells, counts.ravel())  # np.bincount would first copy the cells to 64 bits.
        return counts

    def from_survey(self, points: Floats) -> Floats:
        """Return the points' X and Y in cells from the corner."""
        return (points[:, :2] - self.corner) / self.cell_size

    def sample(self, values: Floats, points: Floats) -> Floats:
        """Return the (n,) values of a grid, interpolated bilinearly at points in survey coordinates."""
        return sample(values, self.from_survey(points))

    def to_survey(self, points: Floats) -> Floats:
        """Return the survey X and Y of points that are given in cells from the corner."""
        return points[:, :2] * self.cell_size + self.corner


@dataclass(frozen=True)
class BinnedPoints:
    """Points sorted by their grid cell, so that the points of consecutive cells are one slice."""

    grid: Grid
    datum: float  # the height that Z is measured from
    points: Floats  # (n, 3) float32: X and Y in cells, Z in metres
    starts: Integers  # cell c holds points[starts[c]:starts[c + 1]]

    @classmethod
    def of(cls, positions: Floats, grid: Grid, datum: float | None = None) -> Self:
        """Return the (n, 3) survey positions, binned. The default datum is about their median height."""
        cells = grid.cells_of(positions)
        starts = np.zeros(grid.shape[0] * grid.shape[1] + 1, np.int32)
        np.cumsum(grid.count(cells), out=starts[1:])
        if datum is None:
            datum = float(np.median(positions[:: len(positions) // _DATUM_SAMPLES + 1, 2]))
        points = np.empty(positions.shape, np.float32)
        _sort_into_cells(positions, cells, starts.copy(), *grid.corner, datum, 1 / grid.cell_size, points)
        return cls(grid, datum, points, starts)

    def counts(self) -> Integers:
        """Return a grid of the number of points in each cell."""
        return np.diff(self.starts).reshape(self.grid.shape)


def restrict(fine: Floats) -> Floats:
    """Return the values on a grid twice as coarse, each shared among its nearest nodes. The sum is kept."""
    rows = _restrict_rows(fine)
    return np.ascontiguousarray(_restrict_rows(rows.swapaxes(0, 1)).swapaxes(0, 1))


def _restrict_rows(fine: Floats) -> Floats:
    """Return the even rows, each with half of the odd row on either side added to it."""
    even = fine[::2]
    half = 0.5 * fine[1::2]
    coarse = np.zeros_like(fine, shape=(len(fine) // 2 + 1, *fine.shape[1:]))
    coarse[: len(even)] = even
    coarse[: len(half)] += half
    coarse[1 : len(half) + 1] += half
    return coarse


def prolong(coarse: Floats, shape: tuple[int, ...]) -> Floats:
    """Return the values interpolated onto the twice finer grid of this shape: the transpose of `restrict`."""
    return _prolong_rows(_prolong_rows(coarse.T, shape[1]).T, shape[0])


def _prolong_rows(coarse: Floats, rows: int) -> Floats:
    """Return `rows` rows: the coarse ones, with the mean of each pair between them."""
    fine = np.empty_like(coarse, shape=(rows, *coarse.shape[1:]))
    fine[::2] = coarse[: (rows + 1) // 2]
    fine[1::2] = 0.5 * (coarse[: rows // 2] + coarse[1 : rows // 2 + 1])
    return fine


def fill_gaps(sums: Floats, weights: Floats) -> Floats:
    """Return `sums / weights`, blended with ever coarser means where the weight is under one (push-pull)."""
    if max(weights.shape) <= 2:
        return np.full_like(sums, sums.sum() / weights.sum())
    coarse_means = prolong(fill_gaps(restrict(sums), restrict(weights)), weights.shape)
    return (sums + np.maximum(1 - weights, 0) * coarse_means) / np.maximum(weights, 1)


def sample(values: Floats, positions: Floats) -> Floats:
    """Return the (n,) values of a float32 grid, interpolated bilinearly at X and Y in cells.

    No bounds are checked.
    """
    result = np.empty(len(positions))
    in_parallel(_sample, len(positions), values, np.ascontiguousarray(positions[:, :2], float), result)
    return result


@kernel
def _sample(start: int, stop: int, values: Floats, positions: Floats, result: Floats) -> None:
    for i in range(start, stop):
        result[i] = bilinear(values, positions[i, 0], positions[i, 1])


@inline
def bilinear(values: Floats, x: float, y: float) -> float:
    """Return the grid's value at column `x` and row `y`, which must lie before its last column and row."""
    column = np.uint32(x)
    row = np.uint32(y)
    right = np.uint32(column + 1)
    above = np.uint32(row + 1)
    fraction_x = x - column
    low = values[row, column] + fraction_x * (values[row, right] - values[row, column])
    high = values[above, column] + fraction_x * (values[above, right] - values[above, column])
    return low + (y - row) * (high - low)


@kernel
def _find_cells(
    start: int,
    stop: int,
    points: Floats,
    west: float,
    south: float,
    cells_per_metre: float,
    columns: int,
    cells: Integers,
) -> None:
    """Fill `cells` with the flat index of each point's cell, in a grid whose corner is `west`, `south`."""
    for i in range(start, stop):
        row = int((points[i, 1] - south) * cells_per_metre)
        column = int((points[i, 0] - west) * cells_per_metre)
        cells[i] = row * columns + column


@kernel
def _count(cells: Integers, counts: Integers) -> None:
    for cell in cells:
        counts[cell] += 1


@kernel
def _sort_into_cells(
    positions: Floats,
    cells: Integers,
    next_free: Integers,
    west: float,
    south: float,
    datum: float,
    cells_per_metre: float,
    points: Floats,
) -> None:
    """Write each position to the next free row of its cell in `points` (a counting sort).

    X and Y become cells from the corner, and Z metres above `datum`. `next_free` has that row for each cell,
    and is advanced in place.
    """
    for i in range(len(cells)):
        slot = next_free[cells[i]]
        next_free[cells[i]] = slot + 1
        points[slot, 0] = (positions[i, 0] - west) * cells_per_metre
        points[slot, 1] = (positions[i, 1] - south) * cells_per_metre
        points[slot, 2] = positions[i, 2] - datum
