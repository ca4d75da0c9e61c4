"""Where water goes: every cell's way to the border, through pits and over their sills."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array, csgraph

from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import kernel
from .basins import basins_of, passes_between, steepest


@dataclass(frozen=True)
class Flow:
    receivers: Integers  # An outlet is its own.
    order: Integers  # each cell before its receiver
    areas: Floats  # in cells, its own included

    @classmethod
    def over(cls, heights: Floats, wander: int = 0) -> Self:
        receivers = steepest(heights, True, wander)
        labels, pits = basins_of(receivers, heights.shape, True)
        if len(pits) > 1:
            cells, basins, _ = passes_between(heights, labels, len(pits))
            graph = coo_array((np.ones(len(basins), bool), tuple(basins.T)), (len(pits),) * 2)
            downstream = csgraph.breadth_first_order(graph, 0, directed=False)[1]
            _spill(
                receivers,
                np.where((downstream[basins[:, 0]] == basins[:, 1])[:, None], cells, cells[:, ::-1]),
            )
        order, areas = labels.ravel(), np.ones(heights.size, np.float32)
        _accumulate(receivers, np.zeros(heights.size, np.uint8), order, areas)
        return cls(receivers, order, areas.reshape(heights.shape))

    def filled(self, heights: Floats, rise: float = 0.0) -> Floats:
        """With level lakes in its pits; or, with a `rise` a cell, so that every cell has a lower one."""
        result = heights.copy()
        _fill(self.receivers, self.order, result.ravel(), float(rise))
        return result

    def from_rivers(self, values: Floats, least_area: float) -> Floats:
        """Each cell gets the value of the first cell downstream that drains this much."""
        result = values.astype(np.float32)
        _inherit(self.receivers, self.order, self.areas.ravel(), least_area, result.ravel())
        return result


@kernel
def _spill(receivers: Integers, sills: Integers) -> None:
    """Turn round the path from each sill down to its pit."""
    for index in range(len(sills)):
        cell, onward = sills[index, 0], sills[index, 1]
        while cell != onward:
            receivers[cell], onward, cell = onward, cell, receivers[cell]


@kernel
def _accumulate(receivers: Integers, waiting: Integers, order: Integers, areas: Floats) -> None:
    for start in range(len(receivers)):
        waiting[np.uint32(receivers[start])] += receivers[start] != start
    count = 0
    for start in range(len(receivers)):
        cell = np.uint32(start)
        while waiting[cell] == 0:
            order[count], waiting[cell], onward = cell, 255, np.uint32(receivers[cell])
            count += 1
            if onward != cell:
                areas[onward] += areas[cell]
                waiting[onward] -= 1
            # Later cells are left for the scan, which keeps to the cache.
            if onward > start:
                break
            cell = onward


@kernel
def _fill(receivers: Integers, order: Integers, heights: Floats, rise: float) -> None:
    for index in range(len(order) - 1, -1, -1):
        cell = np.uint32(order[index])
        onward = np.uint32(receivers[cell])
        if onward != cell:
            heights[cell] = max(heights[cell], heights[onward] + rise)


@kernel
def _inherit(receivers: Integers, order: Integers, areas: Floats, least_area: float, values: Floats) -> None:
    for index in range(len(order) - 1, -1, -1):
        cell = np.uint32(order[index])
        if areas[cell] < least_area:
            values[cell] = values[np.uint32(receivers[cell])]
