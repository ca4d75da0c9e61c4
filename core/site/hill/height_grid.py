"""The ground round a ski hill as a grid of heights, which Blender's own process can interpolate.

A `GroundFunction` takes X and Y, and returns the ground's height there.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...runtime.arrays import Floats

_INSIDE_LAST_NODE = 1.001  # nodes from a grid's length, so that there is always a next node


@dataclass(frozen=True)
class HeightGrid:
    """A `GroundFunction` that interpolates a regular grid. Beyond the grid, the edge's heights continue."""

    corner: tuple[float, float]  # X and Y of the first node
    cell_size: float
    heights: Floats  # indexed by X, then Y

    def __call__(self, x: Any, y: Any) -> Any:
        """Return the bilinearly interpolated heights at these coordinates."""
        i, u = self._cell_and_fraction(x, axis=0)
        j, v = self._cell_and_fraction(y, axis=1)
        near_row = (1 - v) * self.heights[i, j] + v * self.heights[i, j + 1]
        far_row = (1 - v) * self.heights[i + 1, j] + v * self.heights[i + 1, j + 1]
        return (1 - u) * near_row + u * far_row

    def _cell_and_fraction(self, coordinates: Any, axis: int) -> tuple[Any, Any]:
        """Return the index of the cell that each coordinate is in along this axis, and how far across it."""
        last = self.heights.shape[axis] - _INSIDE_LAST_NODE
        cells, fractions = np.divmod(np.clip((coordinates - self.corner[axis]) / self.cell_size, 0, last), 1)
        return cells.astype(int), fractions
