"""A regular grid over the ground, and points sorted into its cells."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import in_parallel, inline, kernel


@dataclass(frozen=True)
class Grid:
    """Node (row, column) lies at `corner + cell * (column, row)`, and names the cell to its north-east."""

    corner: tuple[float, float]
    cell_size: float
    shape: tuple[int, int]

    @classmethod
    def covering(cls, low: Floats, high: Floats, cell: float) -> Self:
        """A grid with a spare ring of cells round the box, so that nothing in it needs clamping."""
        columns, rows = (np.floor((high[:2] - low[:2]) / cell).astype(int) + 4).tolist()
        return cls((float(low[0] - cell), float(low[1] - cell)), float(cell), (rows, columns))

    def cells_of(self, points: Floats) -> Integers:
        """The flat index of the cell that holds each point."""
        cells = np.empty(len(points), np.int32)
        in_parallel(_find_cells, len(points), points, *self.corner, 1 / self.cell_size, self.shape[1], cells)
        return cells

    def count(self, cells: Integers) -> Integers:
        counts = np.zeros(self.shape, np.int32)
        _count(cells, counts.ravel())  # np.bincount would first copy the cells to 64 bits.
        return counts

    def from_survey(self, points: Floats) -> Floats:
        """X and Y in cells from the corner."""
        return (points[:, :2] - self.corner) / self.cell_size

    def sample(self, values: Floats, points: Floats) -> Floats:
        """Interpolate values at the nodes to the points."""
        return sample(values, self.from_survey(points))

    def to_survey(self, points: Floats) -> Floats:
        return points[:, :2] * self.cell_size + self.corner


@dataclass(frozen=True)
class BinnedPoints:
    """Points in the order of their cells, so that those of a run of cells are one slice."""

    grid: Grid
    datum: float  # the height that Z is measured from
    points: Floats  # (n, 3) float32: X and Y in cells, Z in metres
    starts: Integers  # cell c holds points[starts[c]:starts[c + 1]]

    @classmethod
    def of(cls, positions: Floats, grid: Grid, datum: float | None = None) -> Self:
        cells = grid.cells_of(positions)
        starts = np.zeros(grid.shape[0] * grid.shape[1] + 1, np.int32)
        np.cumsum(grid.count(cells), out=starts[1:])
        datum = float(np.median(positions[:: len(positions) // 1000 + 1, 2])) if datum is None else datum
        points = np.empty(positions.shape, np.float32)
        _sort_into_cells(positions, cells, starts.copy(), *grid.corner, datum, 1 / grid.cell_size, points)
        return cls(grid, datum, points, starts)

    def counts(self) -> Integers:
        return np.diff(self.starts).reshape(self.grid.shape)


def restrict(fine: Floats) -> Floats:
    """Share each node's value among the nearest nodes of a grid twice as coarse. The sum is kept."""
    rows = _restrict_rows(fine)
    return np.ascontiguousarray(_restrict_rows(rows.swapaxes(0, 1)).swapaxes(0, 1))


def _restrict_rows(fine: Floats) -> Floats:
    even, half = fine[::2], 0.5 * fine[1::2]
    coarse = np.zeros_like(fine, shape=(len(fine) // 2 + 1, *fine.shape[1:]))
    coarse[: len(even)] = even
    coarse[: len(half)] += half
    coarse[1 : len(half) + 1] += half
    return coarse


def prolong(coarse: Floats, shape: tuple[int, ...]) -> Floats:
    """Interpolate onto the finer grid of this shape: the transpose of `restrict`."""
    return _prolong_rows(_prolong_rows(coarse.T, shape[1]).T, shape[0])


def _prolong_rows(coarse: Floats, rows: int) -> Floats:
    fine = np.empty_like(coarse, shape=(rows, *coarse.shape[1:]))
    fine[::2] = coarse[: (rows + 1) // 2]
    fine[1::2] = 0.5 * (coarse[: rows // 2] + coarse[1 : rows // 2 + 1])
    return fine


def fill_gaps(sums: Floats, weights: Floats) -> Floats:
    """`sums / weights`, blending into ever coarser means where the weight is under one (push-pull)."""
    if max(weights.shape) <= 2:
        return np.full_like(sums, sums.sum() / weights.sum())
    around = prolong(fill_gaps(restrict(sums), restrict(weights)), weights.shape)
    return (sums + np.maximum(1 - weights, 0) * around) / np.maximum(weights, 1)


def sample(values: Floats, places: Floats) -> Floats:
    """Interpolate float32 values at the nodes to places given in cells."""
    result = np.empty(len(places))
    in_parallel(_sample, len(places), values, np.ascontiguousarray(places[:, :2], float), result)
    return result


@kernel
def _sample(start: int, stop: int, values: Floats, places: Floats, result: Floats) -> None:
    for i in range(start, stop):
        result[i] = bilinear(values, places[i, 0], places[i, 1])


@inline
def bilinear(values: Floats, x: float, y: float) -> float:
    column, row = np.uint32(x), np.uint32(y)
    right, above = np.uint32(column + 1), np.uint32(row + 1)
    across = x - column
    low = values[row, column] + across * (values[row, right] - values[row, column])
    high = values[above, column] + across * (values[above, right] - values[above, column])
    return low + (y - row) * (high - low)


@kernel
def _find_cells(
    start: int,
    stop: int,
    points: Floats,
    west: float,
    south: float,
    per_metre: float,
    columns: int,
    cells: Integers,
) -> None:
    for i in range(start, stop):
        cells[i] = int((points[i, 1] - south) * per_metre) * columns + int((points[i, 0] - west) * per_metre)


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
    per_metre: float,
    points: Floats,
) -> None:
    for i in range(len(cells)):
        place = next_free[cells[i]]
        next_free[cells[i]] = place + 1
        points[place, 0] = (positions[i, 0] - west) * per_metre
        points[place, 1] = (positions[i, 1] - south) * per_metre
        points[place, 2] = positions[i, 2] - datum
