"""Finding multipath echoes, which seem to come from under the ground, alone or in clumps."""

from math import hypot
from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Floats, Mask
from ..runtime.kernels import kernel

EMPTY = 1e30  # the height of a cell with no points
_BLOCK_SIZE = 10.0  # metres, in which even a forest shows some ground
_MIN_NEIGHBOURS = 8  # With no more than this, a cell cannot be judged.
_SPARE_SUPPORT = 1.5  # A cell lies under its own cone, so one supporter is as good as none.
_MAX_CONNECTED_SLOPE = 1.2


class ConeTest(NamedTuple):
    """A cell is noise when few of its neighbours lie under a cone that opens above it."""

    radius_cells: int
    min_support: float  # the fraction of the neighbours that must lie under the cone
    depth: float  # from the cell up to the cone's tip: metres in the coarse pass, and cells in the fine one
    slope: float  # of the cone's side


COARSE_PASS = ConeTest(radius_cells=3, min_support=0.18, depth=4.0, slope=0.25)
FINE_PASS = ConeTest(radius_cells=5, min_support=0.03, depth=1.5, slope=0.2)


def find_low_noise(min_heights: Floats, cell_size: float) -> Mask:
    """Return the cells whose lowest return is a multipath echo from below the ground.

    Each cell is tested against the lowest heights of wide blocks, which finds clumps, and then against
    the cells beside it. Ground seen through a canopy is just as deep, but has other ground cells nearby.
    """
    block_cells = max(round(_BLOCK_SIZE / cell_size), 2)
    padding = [(0, -size % block_cells) for size in min_heights.shape]
    padded = np.pad(min_heights, padding, constant_values=EMPTY)
    blocks = padded.reshape(-1, block_cells, padded.shape[1]).min(axis=1)
    blocks = np.ascontiguousarray(blocks.reshape(len(blocks), -1, block_cells).min(axis=2))

    coarse = COARSE_PASS._replace(slope=COARSE_PASS.slope * cell_size * block_cells)
    fine = FINE_PASS._replace(depth=FINE_PASS.depth * cell_size, slope=FINE_PASS.slope * cell_size)
    is_noise = np.zeros(min_heights.shape, bool)
    _mark_unsupported(min_heights, blocks, block_cells, coarse, is_noise)
    _mark_unsupported(min_heights, min_heights, 1, fine, is_noise)
    while _unmark_connected(min_heights, _MAX_CONNECTED_SLOPE * cell_size, is_noise):
        pass
    return is_noise


@kernel
def _mark_unsupported(
    min_heights: Floats, blocks: Floats, block_cells: int, test: ConeTest, is_noise: Mask
) -> None:
    """Set `is_noise` for the cells that fail the cone test against the blocks around them.

    `blocks` holds the lowest height of each square of `block_cells` cells. The test's radius is in blocks,
    its depth in metres, and its slope in metres for each block.
    """
    radius = test.radius_cells
    enough = test.min_support * (2 * radius + 1) ** 2 + 1
    for row in range(min_heights.shape[0]):
        for column in range(min_heights.shape[1]):
            if min_heights[row, column] >= 0.5 * EMPTY:
                continue
            support = neighbours = 0
            block_row, block_column = row // block_cells, column // block_cells
            for j in range(max(block_row - radius, 0), min(block_row + radius + 1, blocks.shape[0])):
                for i in range(
                    max(block_column - radius, 0), min(block_column + radius + 1, blocks.shape[1])
                ):
                    rise = blocks[j, i] - min_heights[row, column] - test.depth
                    distance_squared = (j - block_row) ** 2 + (i - block_column) ** 2
                    neighbours += rise < 0.5 * EMPTY
                    support += rise < 0 or rise**2 < test.slope**2 * distance_squared
                if support > enough:
                    break
            needed = min(enough, test.min_support * neighbours + _SPARE_SUPPORT)
            is_noise[row, column] |= neighbours > _MIN_NEIGHBOURS and support < needed


@kernel
def _unmark_connected(min_heights: Floats, max_rise_per_cell: float, is_noise: Mask) -> bool:
    """Unmark the cells that lead up to good ones without a jump, and return whether there were any.

    The bottom of a gorge, or of a steep scan, is as low as an echo.
    """
    is_changed = False
    for row in range(min_heights.shape[0]):
        for column in range(min_heights.shape[1]):
            if not is_noise[row, column]:
                continue
            for j in range(max(row - 2, 0), min(row + 3, min_heights.shape[0])):
                for i in range(max(column - 2, 0), min(column + 3, min_heights.shape[1])):
                    rise = min_heights[j, i] - min_heights[row, column]
                    if not is_noise[j, i] and rise < max_rise_per_cell * hypot(j - row, i - column):
                        is_noise[row, column] = False
                        is_changed = True
    return is_changed
