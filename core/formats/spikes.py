"""Finding the spikes and pits of an elevation model, such as those that image matching leaves on water."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..runtime.arrays import Floats, Integers

RADIUS = 2  # cells on each side of a cell that decide whether it is a spike
_MIN_HEIGHT = 10.0  # metres
_MIN_HEIGHT_PER_CELL_SIZE = 0.75
_MIN_HEIGHT_PER_SPREAD = 6  # The spread is the median absolute deviation of the cells around.
_MAX_TIP_CELLS = 4  # the length of the narrow tip of a headland
# A line of this many cells is a wall or a gorge, unless it is higher than those ever are.
_MIN_WALL_CELLS = 6
_MAX_WALL_HEIGHT = 100.0  # metres


def find_spikes(heights: Floats, cell_size: float) -> Integers:
    """Return 1 for each cell that is a spike, -1 for a pit and 0 for ground. Lengths are metres, voids NaN.

    A spike is under three cells wide, and stands far off the median of the cells around it. The edge of a
    cliff is not narrow, and a summit stands among slopes, so both stay.
    """
    signs = np.zeros(heights.shape, np.int8)
    min_height = max(_MIN_HEIGHT, _MIN_HEIGHT_PER_CELL_SIZE * cell_size)
    if not any((np.abs(np.diff(heights, axis=axis)) > min_height).any() for axis in (0, 1)):
        return signs
    # A morphological opening removes narrow peaks, and a closing fills narrow pits.
    opened = _extreme_of_neighbours(np.fmax, _extreme_of_neighbours(np.fmin, heights))
    closed = _extreme_of_neighbours(np.fmin, _extreme_of_neighbours(np.fmax, heights))
    is_narrow = (heights - opened > min_height) | (closed - heights > min_height)
    rows, columns = np.nonzero(is_narrow)
    if not len(rows):
        return signs

    window = 2 * RADIUS + 1
    windows = sliding_window_view(np.pad(heights, RADIUS, constant_values=np.nan), (window, window))
    around = windows[rows, columns].reshape(len(rows), -1)
    median = np.nanmedian(around, axis=1)
    spread = np.nanmedian(np.abs(around - median[:, None]), axis=1)
    excess = heights[rows, columns] - median
    is_spike = np.abs(excess) > np.maximum(min_height, _MIN_HEIGHT_PER_SPREAD * spread)

    # The tip of a headland is narrow too, but it is level with the ground that it grows from.
    ground = np.pad(heights, 1, constant_values=np.nan)
    for _ in range(_MAX_TIP_CELLS):
        ground[rows + 1, columns + 1] = np.where(is_spike, np.nan, heights[rows, columns])
        beside = sliding_window_view(ground, (3, 3))[rows, columns]
        is_level = np.abs(beside - heights[rows, columns, None, None]) < min_height / 2
        is_spike &= ~is_level.any(axis=(1, 2))
    signs[rows, columns] = np.sign(excess) * is_spike
    may_be_wall = is_spike & (np.abs(excess) < _MAX_WALL_HEIGHT)
    _clear_walls(signs, rows[may_be_wall], columns[may_be_wall])
    return signs


def _clear_walls(spikes: Integers, rows: Integers, columns: Integers) -> None:
    """Set `spikes` to 0, in place, at those of the given cells that are part of a long line of one sign.

    `spikes` is a grid with 1 for a spike and -1 for a pit. Such a line is a real wall or gorge.
    """
    if len(rows) < _MIN_WALL_CELLS:
        return
    from scipy import ndimage

    for sign in (1, -1):
        labels, _ = ndimage.label(spikes == sign, np.ones((3, 3)))
        cell_labels = labels[rows, columns]
        is_wall = (cell_labels > 0) & (np.bincount(cell_labels)[cell_labels] >= _MIN_WALL_CELLS)
        spikes[rows[is_wall], columns[is_wall]] = 0


def _extreme_of_neighbours(extreme: Callable[[Floats, Floats], Floats], heights: Floats) -> Floats:
    """Return the lowest or highest height among each cell and its eight neighbours.

    `extreme` is `np.fmin` or `np.fmax`.
    """
    padded = np.pad(heights, 1, mode="reflect")
    across = extreme(extreme(padded[:, :-2], padded[:, 2:]), padded[:, 1:-1])
    return extreme(extreme(across[:-2], across[2:]), across[1:-1])
