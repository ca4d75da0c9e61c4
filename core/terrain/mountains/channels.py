"""A drainage network as smooth lines, which can be drawn on a grid of any resolution.

Positions are X and Y in metres from the grid's first node. A `Flow` routes water downhill over a grid: each
cell has a receiver, and its `areas` count the cells that drain through each.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...geometry import resampling
from ...geometry.filters import rows_of
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import in_parallel, kernel
from ..hydrology.drainage import Flow
from .noise import patch_noise

SQUARE_KILOMETRE = 1e6  # m²
_SMOOTHING_PASSES = 2  # which take the grid's steps out of the lines
_MIN_HALF_WIDTH = 0.7  # cell sizes. A grid would show a narrower band as a row of holes.
_MAX_SEED = 1 << 20

# Brooks.
_BROOK_AREA = 1.5e4  # m² drained
_BROOK_CELLS = 3.5  # drained, where that is more
_DETOUR = 0.5  # cell sizes of noise on a slope of 45°, which make them join instead of running side by side
_DETOUR_WAVELENGTH = 10  # cells
_KINK = 0.4  # cell sizes by which a node strays to the side


@dataclass(frozen=True)
class Channels:
    """The nodes of a network. Each is joined by a straight reach to the next one downstream."""

    cells: Integers  # each node's flat index in the grid that the network was found on
    positions: Floats  # (n, 2)
    areas: Floats  # m² drained
    downstream: Integers  # the next node, or itself at an outlet
    upstream: Integers  # the node before it on the main stem, or itself at a source

    @classmethod
    def of(cls, flow: Flow, cell_size: float, min_area: float) -> Self:
        """Return the channels that drain more than `min_area` m²."""
        all_areas = flow.areas.ravel() * np.float32(cell_size**2)
        cells = np.flatnonzero(all_areas > min_area)
        downstream = np.searchsorted(cells, flow.receivers[cells])
        upstream = np.arange(len(cells))
        donors = np.argsort(all_areas[cells], kind="stable")
        donors = donors[downstream[donors] != donors]
        upstream[downstream[donors]] = donors  # The greatest donor is written last.
        positions = cell_size * np.column_stack(np.divmod(cells, flow.areas.shape[1])[::-1])
        channels = cls(cells, positions, all_areas[cells], downstream, upstream)
        return replace(channels, positions=channels.smoothed(positions, _SMOOTHING_PASSES))

    @classmethod
    def of_brooks(cls, heights: Floats, cell_size: float, random: np.random.Generator) -> Self:
        """Return the crooked channels of all the water that runs over a grid, down to the least brook."""
        slopes = np.minimum(resampling.slopes(heights, cell_size), 1)
        detours = _DETOUR * cell_size * slopes * patch_noise(random, heights, _DETOUR_WAVELENGTH, octaves=1)
        flow = Flow.over(heights + detours, wander=int(random.integers(1, _MAX_SEED)))
        channels = cls.of(flow, cell_size, max(_BROOK_AREA, _BROOK_CELLS * cell_size**2))
        return channels.shifted(random.normal(0, _KINK * cell_size, len(channels.cells)))

    def at_nodes(self, grid: Floats) -> Floats:
        """Return each node's value in a grid like the one that the network was found on."""
        return grid.ravel()[self.cells]

    def slopes(self, heights: Floats, cell_size: float) -> Floats:
        """Return the smoothed fall from each node to the next, over the size of a cell."""
        levels = self.at_nodes(heights)
        return self.smoothed((levels - levels[self.downstream]) / cell_size)

    def shifted(self, distances: Floats) -> Self:
        """Return the channels with each node moved about this far to its right."""
        course = self.smoothed(self.positions[self.downstream] - self.positions)
        rights = course[:, ::-1] * (1, -1) / (np.hypot(*course.T)[:, None] + 1e-9)
        return replace(self, positions=self.smoothed(self.positions + distances[:, None] * rights, 1))

    def smoothed(self, values: Floats, passes: int = 3) -> Floats:
        """Return the nodes' values, averaged this many times with those upstream and downstream."""
        outlets = np.flatnonzero(self.downstream == np.arange(len(values)))
        for _ in range(passes):
            averages = (values + values.take(self.upstream, 0) + values.take(self.downstream, 0)) / 3
            averages[outlets] = values[outlets]
            values = averages
        return values

    def lengths(self) -> Floats:
        """Return each node's distance along the network from its outlet, in metres, by pointer doubling."""
        ahead = self.downstream
        lengths = np.hypot(*(self.positions - self.positions[ahead]).T)
        while lengths[ahead].any():
            lengths = lengths + lengths[ahead]
            ahead = ahead[ahead]
        return lengths

    def insets(self, half_widths: Floats, nodes: int, cell_size: float) -> Floats:
        """Return a square grid of how many metres each cell lies inside a band along the channels, or 0.

        The band has these `half_widths` at the nodes.
        """
        is_drawn = half_widths > _MIN_HALF_WIDTH * cell_size
        table = np.column_stack([self.positions, half_widths])
        reaches = np.hstack([table[is_drawn], table[self.downstream[is_drawn]]])
        insets = np.zeros((nodes, nodes), np.float32)
        in_parallel(_draw_reaches, insets.size, (reaches / cell_size).astype(np.float32), insets)
        insets *= cell_size
        return insets


@kernel
def _draw_reaches(start: int, stop: int, reaches: Floats, insets: Floats) -> None:
    """Raise each cell of `insets` to its distance inside each reach's band, in cells.

    A row of `reaches` is the X, Y and half width of one end, and then the other's.
    """
    first, last = rows_of(start, stop, insets)
    zero, one = np.float32(0), np.float32(1)
    for index in range(len(reaches)):
        x, y, half_width = reaches[index, 0], reaches[index, 1], reaches[index, 2]
        run_x, run_y, widening = reaches[index, 3] - x, reaches[index, 4] - y, reaches[index, 5] - half_width
        margin = half_width + max(widening, zero)
        inverse_square = one / (run_x * run_x + run_y * run_y + np.float32(1e-9))
        left = max(int(x + min(run_x, zero) - margin), 0)
        right = max(min(int(x + max(run_x, zero) + margin) + 1, insets.shape[1]), 0)
        low, high = int(y + min(run_y, zero) - margin), int(y + max(run_y, zero) + margin) + 1
        for row in range(max(low, first), min(high, last)):
            north = np.float32(row) - y
            for column in range(np.uint32(left), np.uint32(right)):
                east = np.float32(column) - x
                fraction = min(max((east * run_x + north * run_y) * inverse_square, zero), one)
                off_x, off_y = east - fraction * run_x, north - fraction * run_y
                inset = half_width + fraction * widening - np.sqrt(off_x * off_x + off_y * off_y)
                insets[row, column] = max(insets[row, column], inset)
