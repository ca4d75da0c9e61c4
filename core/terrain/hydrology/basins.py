"""Drainage basins, and the lowest passes between them (Cordonnier and others 2019).

A basin is all the cells that drain to one pit, which is a cell with no lower neighbour. On a grid turned
upside down, the same code finds summits and saddles. Cells are flat indices, row by row.
"""

from typing import NamedTuple

import numpy as np

from ...geometry.filters import rows_of
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import in_parallel, inline, kernel

_DIAGONAL = 0.7071067811865476  # 1 / sqrt(2), the weight of a drop to a diagonal neighbour
_SLOTS_PER_BASIN = 10  # at least, in the hash table of pairs of basins
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D


class Passes(NamedTuple):
    """The passes of the minimum spanning tree of the basins, lowest first."""

    cells: Integers  # (passes, 2), the cells on either side
    basins: Integers  # of those cells
    heights: Floats


def flow_receivers(heights: Floats, has_outlets: bool, seed: int = 0) -> Integers:
    """Return the neighbour that each cell drains to by steepest descent (D8), or itself if it has none.

    If the grid `has_outlets`, those are the border's cells. A `seed` other than 0 weights the diagonals at
    random (Rho8), so that paths do not line up with the grid.
    """
    receivers = np.arange(heights.size, dtype=np.int32)
    in_parallel(_find_receivers, heights.size, heights, int(has_outlets), seed, receivers)
    return receivers


@kernel
def _find_receivers(
    start: int, stop: int, heights: Floats, margin: int, seed: int, receivers: Integers
) -> None:
    """Fill in the receivers of the cells from `start` to `stop`, skipping `margin` cells along the border.

    Each is the steeper of the lowest side neighbour and the lowest corner neighbour.
    """
    rows, columns = heights.shape
    first, last = rows_of(start, stop, heights)  # whole rows, which no other thread has
    for row in range(max(first, margin), min(last, rows - margin)):
        south = max(row - 1, 0)
        north = min(row + 1, rows - 1)
        below, level, above = heights[south], heights[row], heights[north]
        for column in range(margin, columns - margin):
            west = max(column - 1, 0)
            east = min(column + 1, columns - 1)
            cell = row * columns + column
            here = level[column]
            side, side_cell = _lower(
                below[column], south * columns + column, above[column], north * columns + column
            )
            other, other_cell = _lower(level[west], row * columns + west, level[east], row * columns + east)
            side, side_cell = _lower(side, side_cell, other, other_cell)
            corner, corner_cell = _lower(
                below[west], south * columns + west, below[east], south * columns + east
            )
            other, other_cell = _lower(
                above[west], north * columns + west, above[east], north * columns + east
            )
            corner, corner_cell = _lower(corner, corner_cell, other, other_cell)
            # Fairfield and Leymarie's (1991) weight follows the true direction on average.
            weight = 1 / (2 - _hash(cell, seed)) if seed else _DIAGONAL
            if min(side, corner) < here:
                receivers[cell] = corner_cell if (here - corner) * weight > here - side else side_cell


@inline
def _lower(first: float, first_cell: int, second: float, second_cell: int) -> tuple[float, int]:
    """Return the lower of two heights, and its cell."""
    return min(first, second), second_cell if second < first else first_cell


@inline
def _hash(cell: int, seed: int) -> float:
    """Return a number from 0 to 1, by a multiply-xorshift hash of the cell and the seed."""
    mixed = (cell * 0x2C1B3C6D + seed * 0x297A2D39) & 0x7FFFFFFF
    mixed = (mixed ^ mixed >> 15) * 0x45D9F3B & 0x7FFFFFFF
    return ((mixed ^ mixed >> 13) * 0x45D9F3B & 0x7FFFFFFF) / 0x80000000


def basins_of(receivers: Integers, shape: tuple[int, ...], has_outlets: bool) -> tuple[Integers, Integers]:
    """Return a grid of each cell's basin, and each basin's lowest cell. All outlets are in basin 0.

    If the grid `has_outlets`, basin 0 is all that drains to the border, and its entry among the lowest cells
    is only a placeholder.
    """
    labels = np.full(shape, -1, np.int32)
    if has_outlets:
        labels[[0, -1]] = labels[:, [0, -1]] = 0
    pits = np.zeros(labels.size + 1, np.int32)  # Only what is written takes memory.
    count = _label(receivers, labels.ravel(), pits, int(has_outlets))
    return labels, pits[:count]


@kernel
def _label(receivers: Integers, labels: Integers, pits: Integers, count: int) -> int:
    """Give each cell the label of the pit that it drains to, and return the number of labels.

    Cells with a label of -1 are filled in. New labels begin at `count`, and `pits` gets the cell of each.
    """
    for start in range(len(receivers)):
        cell = np.uint32(start)
        while labels[cell] < 0 and receivers[cell] != cell:
            cell = np.uint32(receivers[cell])
        if labels[cell] < 0:
            labels[cell] = count
            pits[count] = cell
            count += 1
        label = labels[cell]
        cell = np.uint32(start)
        while labels[cell] < 0:
            labels[cell] = label
            cell = np.uint32(receivers[cell])
    return count


def passes_between(heights: Floats, labels: Integers, count: int) -> Passes:
    """Return the lowest passes that join all `count` basins of the grid `labels` (Kruskal's algorithm)."""
    # Basins form a planar graph, so few pairs touch, and a small hash table holds the lowest pass of each.
    size = 1 << (_SLOTS_PER_BASIN * count).bit_length()
    pairs = np.zeros(size, np.int64)
    cells = np.empty((size, 2), np.int32)
    pass_heights = np.empty(size, np.float32)
    _lowest_passes(heights.ravel(), labels, pairs, cells, pass_heights)
    slots = np.flatnonzero(pairs)
    slots = slots[np.argsort(pass_heights[slots], kind="stable")]
    basins = labels.ravel()[cells[slots]]
    is_joining = np.empty(len(slots), bool)
    _mark_spanning_tree(basins, np.arange(count), is_joining)
    return Passes(cells[slots[is_joining]], basins[is_joining], pass_heights[slots[is_joining]])


@kernel
def _lowest_passes(
    heights: Floats, labels: Integers, pairs: Integers, cells: Integers, pass_heights: Floats
) -> None:
    """Fill a hash table with the lowest pass between each pair of basins that touch.

    A key in `pairs` packs the two basins' labels, and 0 is an empty slot. Collisions are probed linearly.
    """
    rows, columns = labels.shape
    mask = len(pairs) - 1
    for row in range(rows):
        level = labels[row]
        above = labels[min(row + 1, rows - 1)]
        step_up = columns if row + 1 < rows else 0
        for column in range(columns):
            basin = level[column]
            west = max(column - 1, 0)
            east = min(column + 1, columns - 1)
            if (
                (basin == level[east])
                & (basin == above[west])
                & (basin == above[column])
                & (basin == above[east])
            ):
                continue
            cell = row * columns + column
            for other, step in (
                (level[east], east - column),
                (above[west], step_up + west - column),
                (above[column], step_up),
                (above[east], step_up + east - column),
            ):
                if other != basin:
                    pair = min(basin, other) << 31 | max(basin, other)
                    height = max(heights[cell], heights[cell + step])
                    slot = (pair * _HASH_MULTIPLIER >> 24) & mask
                    while pairs[slot] and pairs[slot] != pair:
                        slot = (slot + 1) & mask
                    if not pairs[slot] or height < pass_heights[slot]:
                        pairs[slot] = pair
                        pass_heights[slot] = height
                        cells[slot, 0] = cell
                        cells[slot, 1] = cell + step


@inline
def find_root(groups: Integers, member: int) -> int:
    """Return the root of a member's set in a union-find forest, and halve the path to it."""
    while groups[member] != member:
        groups[member] = groups[groups[member]]
        member = groups[member]
    return member


@kernel
def _mark_spanning_tree(basins: Integers, groups: Integers, is_joining: Integers) -> None:
    """Mark each pair of basins that joins two sets which the pairs before it have left apart.

    `groups` is a union-find forest, which is changed as the sets are joined.
    """
    for index in range(len(basins)):
        first = find_root(groups, basins[index, 0])
        second = find_root(groups, basins[index, 1])
        is_joining[index] = first != second
        groups[max(first, second)] = min(first, second)
