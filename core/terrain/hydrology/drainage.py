"""Flow routing: the path of water from every cell to the grid's border, through pits and over their sills.

A cell's receiver is the neighbour that it drains to, and its donors are those that drain to it. A sill is the
pass over which a pit overflows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array, csgraph

from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import kernel
from .basins import basins_of, flow_receivers, passes_between

_VISITED = 255  # in place of a count of donors


@dataclass(frozen=True)
class Flow:
    """The drainage network of a grid. Cells are flat indices, row by row."""

    receivers: Integers  # the cell that each drains to. An outlet is its own receiver.
    order: Integers  # all the cells, each before its receiver
    areas: Floats  # a grid of how many cells drain through each, itself included

    @classmethod
    def over(cls, heights: Floats, wander: int = 0) -> Self:
        """Return the flow over a grid of heights.

        A `wander` other than 0 is a seed for random choices of direction, which hide the grid.
        """
        receivers = flow_receivers(heights, has_outlets=True, seed=wander)
        labels, pits = basins_of(receivers, heights.shape, has_outlets=True)
        if len(pits) > 1:
            # The lowest passes form a spanning tree of the basins. Each has a cell and a basin on either
            # side.
            cells, basins, _ = passes_between(heights, labels, len(pits))
            graph = coo_array((np.ones(len(basins), bool), tuple(basins.T)), (len(pits),) * 2)
            _, downstream = csgraph.breadth_first_order(graph, 0, directed=False)  # Basin 0 is the border.
            is_downhill = downstream[basins[:, 0]] == basins[:, 1]
            _drain_over_sills(receivers, np.where(is_downhill[:, None], cells, cells[:, ::-1]))
        order = labels.ravel()  # Its memory is reused.
        areas = np.ones(heights.size, np.float32)
        _accumulate(receivers, np.zeros(heights.size, np.uint8), order, areas)
        return cls(receivers, order, areas.reshape(heights.shape))

    def filled(self, heights: Floats, rise: float = 0.0) -> Floats:
        """Return the heights with pits filled, so that each cell is at least `rise` above its receiver."""
        result = heights.copy()
        _fill(self.receivers, self.order, result.ravel(), float(rise))
        return result

    def from_rivers(self, values: Floats, least_area: float) -> Floats:
        """Return a grid of the value at the first cell downstream that drains `least_area` cells."""
        result = values.astype(np.float32)
        _inherit(self.receivers, self.order, self.areas.ravel(), least_area, result.ravel())
        return result


@kernel
def _drain_over_sills(receivers: Integers, sills: Integers) -> None:
    """Reverse the path from each sill down to its pit, so that the pit drains over the sill.

    Each row of `sills` is the cell on the pit's side, and the cell beyond. `receivers` is changed in place.
    """
    for index in range(len(sills)):
        cell, receiver = sills[index, 0], sills[index, 1]
        while cell != receiver:
            downhill = receivers[cell]
            receivers[cell] = receiver
            receiver = cell
            cell = downhill


@kernel
def _accumulate(receivers: Integers, donors: Integers, order: Integers, areas: Floats) -> None:
    """Fill in the cells' topological order and drainage areas. `donors` counts those not yet visited."""
    for start in range(len(receivers)):
        donors[np.uint32(receivers[start])] += receivers[start] != start
    count = 0
    for start in range(len(receivers)):
        cell = np.uint32(start)
        while donors[cell] == 0:
            order[count] = cell
            donors[cell] = _VISITED
            receiver = np.uint32(receivers[cell])
            count += 1
            if receiver != cell:
                areas[receiver] += areas[cell]
                donors[receiver] -= 1
            # Later cells are left for the scan, which keeps to the cache.
            if receiver > start:
                break
            cell = receiver


@kernel
def _fill(receivers: Integers, order: Integers, heights: Floats, rise: float) -> None:
    """Raise each cell to at least `rise` above its receiver, from the outlets upstream."""
    for index in range(len(order) - 1, -1, -1):
        cell = np.uint32(order[index])
        receiver = np.uint32(receivers[cell])
        if receiver != cell:
            heights[cell] = max(heights[cell], heights[receiver] + rise)


@kernel
def _inherit(receivers: Integers, order: Integers, areas: Floats, least_area: float, values: Floats) -> None:
    """Copy each receiver's value to its donors that drain under `least_area` cells, going upstream."""
    for index in range(len(order) - 1, -1, -1):
        cell = np.uint32(order[index])
        if areas[cell] < least_area:
            values[cell] = values[np.uint32(receivers[cell])]
