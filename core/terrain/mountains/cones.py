"""Talus cones and alluvial fans, which debris builds where it leaves steep ground.

Both are cones with a slightly concave side. The more land drains to the apex, the wetter the debris, and the
gentler and longer the cone. They are planned on a coarse grid, and are exact on any finer one. Positions are
X and Y in metres from the grid's first node, and slopes are rise over run.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from ...geometry import resampling
from ...geometry.filters import rows_of
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import in_parallel, inline, kernel
from .bedrock import cyclic_lerp

# From a talus cone to a river's fan.
_AREAS = 2e3, 3e4, 1.2e5, 5e5, 3e6, 2e7  # m² drained to the apex
_SLOPES = 0.72, 0.68, 0.5, 0.3, 0.16, 0.06  # at the apex
_MAX_LENGTHS = 420, 520, 560, 750, 1000, 1000  # metres
_APEX_SPACINGS = 95, 55, 60, 65, 55, 80  # metres between the apexes that are tried

_SLOPE_DEVIATION = 0.04  # of its logarithm
_CONCAVITY = 0.17  # the fraction of its fall that a cone has lost at its greatest length
_SOURCE_CELLS = 5  # across the square round an apex that its debris falls from
_SOURCE_RISE = 1.1  # cell sizes above the apex, somewhere in that square
_APEX_HEIGHT = 4  # metres above the ground
_APEX_SINKING = 14.0  # metres
_APEX_RADIUS = 60.0  # metres
_MAX_EXCESS = 12.0  # metres by which debris may be thicker than planned, in the hollows of a finer grid
_DRAPE = 5.0  # metres. Thinner debris follows the ground under it.
_MAX_THICKNESS = 0.1  # of its greatest length
_MIN_CELLS = 4  # that a cone buries
_RIVER_AREA = 2e6  # m² drained
_MAX_DAM = 12.0  # metres by which a cone may bury a greater river than its own
_GREATER_RIVER = 3.0  # times the area
_LOBES = 4.5  # in a quarter of a turn round the apex
_LOBE_HEIGHT = 0.012  # for each metre from the apex
_STREAKS = 20.0
_STREAK_HEIGHT = 0.004
_NOISE_SAMPLES = 1024
_X, _Y, _Z, _SLOPE, _MAX_LENGTH = range(5)  # the columns of the table of cones


@dataclass(frozen=True)
class Cones:
    """All the cones of a range."""

    table: Floats  # a row for each: its apex's X, Y and Z, its slope, and its greatest length
    labels: Integers  # a grid of the highest cone at each node, one node beyond their edges too, or -1
    limits: Floats  # a grid of the greatest thickness of debris
    cell_size: float  # of those grids
    noise: Floats  # random values, for the lobes and streaks that run down them

    @classmethod
    def of(cls, heights: Floats, cell_size: float, areas: Floats, random: np.random.Generator) -> Self:
        """Return the cones that come to rest on a grid, whose cells drain these `areas` in m²."""
        log_areas = np.log(areas)
        odds = (cell_size / np.interp(log_areas, np.log(_AREAS), _APEX_SPACINGS)) ** 2
        slopes = np.interp(log_areas, np.log(_AREAS), _SLOPES)
        is_apex = (random.random(heights.shape) < odds) & (resampling.slopes(heights, cell_size) > slopes)
        is_apex &= ndimage.maximum_filter(heights, _SOURCE_CELLS) > heights + _SOURCE_RISE * cell_size
        rows, columns = np.nonzero(is_apex)
        table = np.column_stack([
            cell_size * columns,
            cell_size * rows,
            heights[is_apex] + _APEX_HEIGHT,
            slopes[is_apex] * random.lognormal(0, _SLOPE_DEVIATION, len(rows)),
            np.interp(log_areas[is_apex], np.log(_AREAS), _MAX_LENGTHS),
        ])  # fmt: skip
        labels, visits, queue = np.full((3, heights.size), -1, np.int32)
        tops = np.full(heights.size, heights.min() - max(_MAX_LENGTHS), np.float32)
        apexes = np.flatnonzero(is_apex)
        _settle(table, apexes, heights, areas.ravel(), cell_size, visits, queue, tops, labels)
        limits = np.maximum(tops.reshape(heights.shape) - heights, 0) + _MAX_EXCESS
        noise = random.standard_normal(_NOISE_SAMPLES)
        return cls(table, labels.reshape(heights.shape), limits, cell_size, noise)

    def add_to(self, heights: Floats) -> None:
        """Bury a grid under the cones in place. It has any resolution, and spans the same ground."""
        in_parallel(
            _bury, heights.size, self.table, self.labels, self.limits, self.cell_size, self.noise, heights
        )


@inline
def _surface(table: Floats, cone: int, distance: float) -> float:
    """Return a cone's height at this distance from its apex."""
    fall = table[cone, _SLOPE] * distance * (1 - _CONCAVITY * distance / table[cone, _MAX_LENGTH])
    return table[cone, _Z] - fall


@inline
def _distance(table: Floats, cone: int, cell: int, columns: int, cell_size: float) -> float:
    """Return the distance from a cone's apex to the node with this flat index."""
    row = cell // columns
    east = (cell - row * columns) * cell_size - table[cone, _X]
    return np.sqrt(east**2 + (row * cell_size - table[cone, _Y]) ** 2)


@kernel
def _settle(
    table: Floats,
    apexes: Integers,
    heights: Floats,
    areas: Floats,
    cell_size: float,
    visits: Integers,
    queue: Integers,
    tops: Floats,
    labels: Integers,
) -> None:
    """Fill in the label and the height (`tops`) of the highest cone at each node.

    Each cone is flood-filled from its apex. It is dropped if it does not meet the ground within its greatest
    length, or is too thick, or would dam a river. `visits` and `queue` are scratch space.
    """
    rows, columns = heights.shape
    for cone in range(len(table)):
        queue[0] = apexes[cone]
        visits[apexes[cone]] = cone
        river_area = max(_RIVER_AREA, _GREATER_RIVER * areas[apexes[cone]])
        head, tail, buried = 0, 1, 0
        while head < tail:
            cell = queue[head]
            head += 1
            row, column = divmod(cell, columns)
            distance = _distance(table, cone, cell, columns, cell_size)
            thickness = _surface(table, cone, distance) - heights[row, column]
            if thickness <= 0:
                continue
            max_thickness = (
                _MAX_DAM if areas[cell] > river_area else _MAX_THICKNESS * table[cone, _MAX_LENGTH]
            )
            if distance > table[cone, _MAX_LENGTH] or thickness > max_thickness:
                buried = 0
                break
            buried += 1
            for near_row in range(max(row - 1, 0), min(row + 2, rows)):
                for near in range(
                    near_row * columns + max(column - 1, 0), near_row * columns + min(column + 2, columns)
                ):
                    if visits[near] != cone:
                        visits[near] = cone
                        queue[tail] = near
                        tail += 1
        for index in range(tail if buried >= _MIN_CELLS else 0):
            cell = queue[index]
            top = _surface(table, cone, _distance(table, cone, cell, columns, cell_size))
            if top > tops[cell]:
                tops[cell] = top
                labels[cell] = cone


@kernel
def _bury(
    start: int,
    stop: int,
    table: Floats,
    labels: Integers,
    limits: Floats,
    cell_size: float,
    noise: Floats,
    heights: Floats,
) -> None:
    """Raise each cell to the highest of the cones that the four nodes of `labels` round it name."""
    scale = (len(labels) - 1) / (len(heights) - 1)
    for row in range(*rows_of(start, stop, heights)):
        low = min(int(row * scale), len(labels) - 2)
        for column in range(heights.shape[1]):
            left = min(int(column * scale), len(labels) - 2)
            ground = top = float(heights[row, column])
            limit = 0.0  # It thins a cone out where it was not planned, so that it never ends in a step.
            previous = -1
            for corner in range(4):
                node_row, node_column = low + corner // 2, left + corner % 2
                cone = labels[node_row, node_column]
                if cone < 0:
                    continue
                weight = (1 - abs(row * scale - node_row)) * (1 - abs(column * scale - node_column))
                limit += weight * limits[node_row, node_column]
                if cone != previous:
                    east = column * scale * cell_size - table[cone, _X]
                    north = row * scale * cell_size - table[cone, _Y]
                    top = max(top, _streaked_surface(table, cone, east, north, noise))
                previous = cone
            thickness = min(top - ground, limit)
            heights[row, column] += thickness**2 / (thickness + _DRAPE)


@inline
def _streaked_surface(table: Floats, cone: int, east: float, north: float, noise: Floats) -> float:
    """Return a cone's height at this offset from its apex, with the lobes and streaks that run down it."""
    distance = np.sqrt(east**2 + north**2)
    bearing = east / (abs(east) + abs(north) + 1e-6)  # It stands in for the angle, and is cheaper.
    lobes = _LOBE_HEIGHT * (cyclic_lerp(noise, _LOBES * (bearing + cone)) - 0.5)
    streaks = _STREAK_HEIGHT * cyclic_lerp(noise, _STREAKS * (bearing + cone))
    # The apex is sunk, so that it does not stand proud of a gully that only the finer grid has.
    sunk = _APEX_SINKING * max(1 - distance / _APEX_RADIUS, 0.0)
    return _surface(table, cone, distance) - sunk + distance * table[cone, _SLOPE] * (lobes + streaks)
