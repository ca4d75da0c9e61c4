"""The basins that steepest paths end in, and the lowest passes between them (Cordonnier and others 2019).

Turned upside down, the same are summits and saddles. Cells are numbered along the rows.
"""

from typing import NamedTuple

import numpy as np

from ...geometry.filters import rows_of
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import in_parallel, inline, kernel

_DIAGONAL = 0.7071067811865476


class Passes(NamedTuple):
    """Those that join all the basins without a cycle, lowest first."""

    cells: Integers  # (passes, 2), on either side
    basins: Integers  # of those cells
    heights: Floats


def steepest(heights: Floats, has_outlets: bool, wander: int = 0) -> Integers:
    """Each cell's lower neighbour, or itself. Outlets are the border's cells.

    With a seed as `wander`, it is chosen by chance, so that paths do not line up with the grid.
    """
    receivers = np.arange(heights.size, dtype=np.int32)
    in_parallel(_steepest, heights.size, heights, int(has_outlets), wander, receivers)
    return receivers


@kernel
def _steepest(start: int, stop: int, heights: Floats, margin: int, wander: int, receivers: Integers) -> None:
    (rows, columns), (first, last) = heights.shape, rows_of(start, stop, heights)
    for row in range(max(first, margin), min(last, rows - margin)):
        south, north = max(row - 1, 0), min(row + 1, rows - 1)
        below, level, above = heights[south], heights[row], heights[north]
        for column in range(margin, columns - margin):
            west, east, cell = max(column - 1, 0), min(column + 1, columns - 1), row * columns + column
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
            weight = 1 / (2 - _chance(cell, wander)) if wander else _DIAGONAL
            if min(side, corner) < here:
                receivers[cell] = corner_cell if (here - corner) * weight > here - side else side_cell


@inline
def _lower(first: float, first_cell: int, second: float, second_cell: int) -> tuple[float, int]:
    return min(first, second), second_cell if second < first else first_cell


@inline
def _chance(cell: int, seed: int) -> float:
    mixed = (cell * 0x2C1B3C6D + seed * 0x297A2D39) & 0x7FFFFFFF
    mixed = (mixed ^ mixed >> 15) * 0x45D9F3B & 0x7FFFFFFF
    return ((mixed ^ mixed >> 13) * 0x45D9F3B & 0x7FFFFFFF) / 0x80000000


def basins_of(receivers: Integers, shape: tuple[int, ...], has_outlets: bool) -> tuple[Integers, Integers]:
    """Each cell's basin, and each basin's lowest cell. With outlets, all of theirs are basin 0."""
    labels = np.full(shape, -1, np.int32)
    if has_outlets:
        labels[[0, -1]] = labels[:, [0, -1]] = 0
    ends = np.zeros(labels.size + 1, np.int32)  # Only what is written takes memory.
    count = _label(receivers, labels.ravel(), ends, int(has_outlets))
    return labels, ends[:count]


@kernel
def _label(receivers: Integers, labels: Integers, ends: Integers, count: int) -> int:
    for start in range(len(receivers)):
        cell = np.uint32(start)
        while labels[cell] < 0 and receivers[cell] != cell:
            cell = np.uint32(receivers[cell])
        if labels[cell] < 0:
            labels[cell], ends[count] = count, cell
            count += 1
        label, cell = labels[cell], np.uint32(start)
        while labels[cell] < 0:
            labels[cell], cell = label, np.uint32(receivers[cell])
    return count


def passes_between(heights: Floats, labels: Integers, count: int) -> Passes:
    # Basins meet as a map's countries do, so there are few pairs, and a small table holds the lowest of each.
    size = 1 << (10 * count).bit_length()
    pairs, cells, levels = np.zeros(size, np.int64), np.empty((size, 2), np.int32), np.empty(size, np.float32)
    _lowest_passes(heights.ravel(), labels, pairs, cells, levels)
    found = np.flatnonzero(pairs)
    found = found[np.argsort(levels[found], kind="stable")]
    basins, is_joining = labels.ravel()[cells[found]], np.empty(len(found), bool)
    _span(basins, np.arange(count), is_joining)
    return Passes(cells[found[is_joining]], basins[is_joining], levels[found[is_joining]])


@kernel
def _lowest_passes(
    heights: Floats, labels: Integers, pairs: Integers, cells: Integers, levels: Floats
) -> None:
    (rows, columns), mask = labels.shape, len(pairs) - 1
    for row in range(rows):
        level, above, up = labels[row], labels[min(row + 1, rows - 1)], columns * (row + 1 < rows)
        for column in range(columns):
            own, west, east = level[column], max(column - 1, 0), min(column + 1, columns - 1)
            if (own == level[east]) & (own == above[west]) & (own == above[column]) & (own == above[east]):
                continue
            cell = row * columns + column
            for other, step in (
                (level[east], east - column),
                (above[west], up + west - column),
                (above[column], up),
                (above[east], up + east - column),
            ):
                if other != own:
                    pair, height = (
                        min(own, other) << 31 | max(own, other),
                        max(heights[cell], heights[cell + step]),
                    )
                    slot = (pair * 0x2545F4914F6CDD1D >> 24) & mask
                    while pairs[slot] and pairs[slot] != pair:
                        slot = (slot + 1) & mask
                    if not pairs[slot] or height < levels[slot]:
                        pairs[slot], levels[slot], cells[slot, 0], cells[slot, 1] = (
                            pair,
                            height,
                            cell,
                            cell + step,
                        )


@inline
def group_of(groups: Integers, member: int) -> int:
    while groups[member] != member:
        groups[member] = groups[groups[member]]
        member = groups[member]
    return member


@kernel
def _span(basins: Integers, groups: Integers, is_joining: Integers) -> None:
    for index in range(len(basins)):
        first, second = group_of(groups, basins[index, 0]), group_of(groups, basins[index, 1])
        is_joining[index], groups[max(first, second)] = first != second, min(first, second)
