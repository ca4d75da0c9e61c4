"""Steep, even slopes. Each leads straight up to its crest, which any smooth surface would cut off."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..geometry.grid import Grid
from ..geometry.vectors import add_scaled, cross, dot, load_row, subtract
from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import in_parallel, kernel

_STEEP = 0.35
_EVEN = 0.07  # metres off the plane, RMS
_ON_IT = 0.2  # metres


@dataclass(frozen=True)
class Flanks:
    grid: Grid
    seeds: Floats
    owners: Integers  # each cell's seed, or -1
    slopes: Floats  # of each seed's plane, or 0 where that is gentle or uneven

    @classmethod
    def of(cls, seeds: Floats, grid: Grid) -> Self:
        cells, owners, slopes = (
            grid.cells_of(seeds),
            np.full(grid.shape, -1, np.int32),
            np.zeros((len(seeds), 2)),
        )
        owners.ravel()[cells] = np.arange(len(seeds))
        in_parallel(_fit, len(seeds), seeds, cells, owners, _EVEN * max(grid.cell_size, 1), slopes)
        return cls(grid, seeds, owners, slopes)

    def through(self, points: Floats) -> Integers:
        """For each, the planes within two cells that it lies on."""
        counts, cells = np.zeros(len(points), np.int32), self.grid.cells_of(points)
        near = _ON_IT * max(self.grid.cell_size, 1)
        in_parallel(_count, len(points), points, cells, self.seeds, self.owners, self.slopes, near, counts)
        return counts


@kernel
def _fit(
    start: int, stop: int, seeds: Floats, cells: Integers, owners: Integers, even: float, slopes: Floats
) -> None:
    for index in range(start, stop):
        line, column = divmod(cells[index], owners.shape[1])
        count, squares = 0, 0.0
        x = y = z = (0.0, 0.0, 0.0)
        for j in range(max(line - 2, 0), min(line + 3, owners.shape[0])):
            for i in range(max(column - 2, 0), min(column + 3, owners.shape[1])):
                if owners[j, i] >= 0:
                    east, north, up = subtract(load_row(seeds, owners[j, i]), load_row(seeds, index))
                    count, squares = count + 1, squares + up * up
                    offset = (east, north, 0.0)
                    x, y, z = (
                        add_scaled(x, offset, east),
                        add_scaled(y, offset, north),
                        add_scaled(z, offset, up),
                    )
        determinant = cross(x, y)[2]
        if count >= 6 and determinant > 0.02 * (x[0] + y[1]) ** 2:
            slope = (cross(z, y)[2] / determinant, cross(x, z)[2] / determinant, 0.0)
            if dot(slope, slope) > _STEEP**2 and squares - dot(slope, z) < 2 * even**2 * (count - 3):
                slopes[index, 0], slopes[index, 1] = slope[0], slope[1]


@kernel
def _count(
    start: int,
    stop: int,
    points: Floats,
    cells: Integers,
    seeds: Floats,
    owners: Integers,
    slopes: Floats,
    near: float,
    counts: Integers,
) -> None:
    for index in range(start, stop):
        line, column = divmod(cells[index], owners.shape[1])
        for j in range(max(line - 2, 0), min(line + 3, owners.shape[0])):
            for i in range(max(column - 2, 0), min(column + 3, owners.shape[1])):
                seed = owners[j, i]
                if seed >= 0 and (slopes[seed, 0] or slopes[seed, 1]):
                    east, north, up = subtract(load_row(points, index), load_row(seeds, seed))
                    counts[index] += abs(up - east * slopes[seed, 0] - north * slopes[seed, 1]) < near
