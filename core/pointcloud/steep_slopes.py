"""Following steep, even slopes up to their crests, which any smooth surface would cut off.

A seed is a point that is already taken to be ground. `cells` holds the flat index of each point's grid cell,
and the kernels work on the rows from `start` to `stop`.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..geometry.grid import Grid
from ..geometry.vectors import add_scaled, cross, dot, load_row, subtract
from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import in_parallel, kernel

_MIN_SLOPE = 0.35
_MAX_ROUGHNESS = 0.07  # metres off the plane, RMS, for cells of up to a metre
_MAX_DISTANCE = 0.2  # metres by which a point on a plane may miss it, likewise
_MIN_SEEDS = 6
_MIN_SPREAD = 0.02  # The determinant over the squared trace is 0 for seeds in a line, and 0.25 at best.


@dataclass(frozen=True)
class SteepPlanes:
    """The steep ones of the least-squares planes through each ground seed and those within two cells."""

    grid: Grid
    seeds: Floats  # (n, 3), at most one in a cell
    seed_of_cell: Integers  # -1 where there is none
    gradients: Floats  # (n, 2), or 0 where the ground is gentle or uneven

    @classmethod
    def of(cls, seeds: Floats, grid: Grid) -> Self:
        """Return the planes of these seeds."""
        cells = grid.cells_of(seeds)
        seed_of_cell = np.full(grid.shape, -1, np.int32)
        seed_of_cell.ravel()[cells] = np.arange(len(seeds))
        gradients = np.zeros((len(seeds), 2))
        roughness = _MAX_ROUGHNESS * max(grid.cell_size, 1)
        in_parallel(_fit_planes, len(seeds), seeds, cells, seed_of_cell, roughness, gradients)
        return cls(grid, seeds, seed_of_cell, gradients)

    def count_through(self, points: Floats) -> Integers:
        """Return for each point how many of the planes within two cells pass through it."""
        counts = np.zeros(len(points), np.int32)
        cells = self.grid.cells_of(points)
        tolerance = _MAX_DISTANCE * max(self.grid.cell_size, 1)
        planes = self.seeds, self.seed_of_cell, self.gradients
        in_parallel(_count_planes, len(points), points, cells, *planes, tolerance, counts)
        return counts


@kernel
def _fit_planes(
    start: int,
    stop: int,
    seeds: Floats,
    cells: Integers,
    seed_of_cell: Integers,
    max_roughness: float,
    gradients: Floats,
) -> None:
    """Write (dz/dx, dz/dy) to `gradients` for each seed whose neighbours lie on a steep, even plane."""
    for index in range(start, stop):
        row, column = divmod(cells[index], seed_of_cell.shape[1])
        count = 0
        squared_rises = 0.0
        x = y = z = (0.0, 0.0, 0.0)  # the columns of the normal equations
        for j in range(max(row - 2, 0), min(row + 3, seed_of_cell.shape[0])):
            for i in range(max(column - 2, 0), min(column + 3, seed_of_cell.shape[1])):
                if seed_of_cell[j, i] >= 0:
                    east, north, up = subtract(load_row(seeds, seed_of_cell[j, i]), load_row(seeds, index))
                    count += 1
                    squared_rises += up * up
                    offset = (east, north, 0.0)
                    x = add_scaled(x, offset, east)
                    y = add_scaled(y, offset, north)
                    z = add_scaled(z, offset, up)
        determinant = cross(x, y)[2]
        if count >= _MIN_SEEDS and determinant > _MIN_SPREAD * (x[0] + y[1]) ** 2:
            gradient = (cross(z, y)[2] / determinant, cross(x, z)[2] / determinant, 0.0)
            is_even = squared_rises - dot(gradient, z) < 2 * max_roughness**2 * (count - 3)
            if dot(gradient, gradient) > _MIN_SLOPE**2 and is_even:
                gradients[index, 0], gradients[index, 1] = gradient[0], gradient[1]


@kernel
def _count_planes(
    start: int,
    stop: int,
    points: Floats,
    cells: Integers,
    seeds: Floats,
    seed_of_cell: Integers,
    gradients: Floats,
    tolerance: float,
    counts: Integers,
) -> None:
    """Add to `counts` the steep planes within two cells that pass within `tolerance` of each point."""
    for index in range(start, stop):
        row, column = divmod(cells[index], seed_of_cell.shape[1])
        for j in range(max(row - 2, 0), min(row + 3, seed_of_cell.shape[0])):
            for i in range(max(column - 2, 0), min(column + 3, seed_of_cell.shape[1])):
                seed = seed_of_cell[j, i]
                if seed >= 0 and (gradients[seed, 0] or gradients[seed, 1]):
                    east, north, up = subtract(load_row(points, index), load_row(seeds, seed))
                    counts[index] += (
                        abs(up - east * gradients[seed, 0] - north * gradients[seed, 1]) < tolerance
                    )
