"""Poisson-disk sampling by dart throwing on a grid, thinned to follow a density map."""

from math import sqrt

import numpy as np

from ...runtime.arrays import Floats, Mask
from ...runtime.kernels import kernel

PACKING = 0.56  # At full density, this many points lie in a square whose side is the radius.
MAX_CELLS = 12_000_000  # Callers keep the radius large enough for this. A cell's diagonal is the radius.

_MIN_DENSITY = 0.01  # No dart is thrown where the density is lower.
_DARTS = 4099  # random offsets within a cell, which are reused
_BORDER = 2  # cells of padding, which is as far as one point can exclude another
_EMPTY = -9  # the coordinates of a cell with no point, out of reach of any dart
_RADIUS_SQUARED = 2.0001  # in cells, with a margin for rounding
_PASSES = 27  # three darts for each of the nine phase groups
_PHASE_STRIDE = 5  # It has no factor in common with 9, so it visits every group, in a scattered order.
_LCG_MULTIPLIER, _LCG_INCREMENT, _LCG_MASK = 1103515245, 12345, 0x7FFFFFFF


def poisson_disk(random: np.random.Generator, density: Floats, size: Floats, radius: float) -> Floats:
    """Return (points, 2) positions in a box from the origin to `size`, no two of them nearer than `radius`.

    `density` is a grid that spans the box, and gives the probability that a point is kept.
    """
    cell_size = radius / sqrt(2)
    columns, rows = (size / cell_size).astype(int) + 1
    darts = random.random((_DARTS, 2), np.float32)
    grid = np.full((rows + 2 * _BORDER, columns + 2 * _BORDER, 2), _EMPTY, np.float32)
    nodes_per_cell = (np.array(density.shape[::-1]) - 1) / (size / cell_size)
    _throw_darts(density > _MIN_DENSITY, nodes_per_cell[0], nodes_per_cell[1], darts, grid)
    in_cells = grid.reshape(-1, 2)
    points = (in_cells[in_cells[:, 0] >= 0] - _BORDER).astype(float) * cell_size
    points = points[(points < size).all(axis=1)]
    column, row = np.rint(points / cell_size * nodes_per_cell).astype(int).T
    return points[random.random(len(points)) < density[row, column]]


@kernel
def _throw_darts(
    is_allowed: Mask, nodes_per_column: float, nodes_per_row: float, darts: Floats, grid: Floats
) -> None:
    """Give each cell of `grid` at most one point, as X and Y in cells.

    A pass visits one phase group: every third cell of every third row. Those are too far apart to exclude
    each other, so the order of the scan leaves no pattern. A linear congruential generator picks the darts.
    """
    state = 0
    for number in range(_PASSES):
        phase = number * _PHASE_STRIDE % 9
        for row in range(_BORDER + phase // 3, grid.shape[0] - _BORDER, 3):
            node_row = int((row - (_BORDER - 0.5)) * nodes_per_row + 0.5)
            allowed_in_row = is_allowed[min(node_row, len(is_allowed) - 1)]
            for column in range(_BORDER + phase % 3, grid.shape[1] - _BORDER, 3):
                if grid[row, column, 0] >= 0:
                    continue
                node_column = int((column - (_BORDER - 0.5)) * nodes_per_column + 0.5)
                if not allowed_in_row[min(node_column, len(allowed_in_row) - 1)]:
                    continue
                state = (state * _LCG_MULTIPLIER + _LCG_INCREMENT) & _LCG_MASK
                dart = (state >> 8) % len(darts)  # The low bits repeat too soon.
                x = column + darts[dart, 0]
                y = row + darts[dart, 1]
                is_clear = True
                for j in range(row - _BORDER, row + _BORDER + 1):
                    for i in range(column - _BORDER, column + _BORDER + 1):
                        is_clear &= (grid[j, i, 0] - x) ** 2 + (grid[j, i, 1] - y) ** 2 >= _RADIUS_SQUARED
                if is_clear:
                    grid[row, column, 0] = x
                    grid[row, column, 1] = y
