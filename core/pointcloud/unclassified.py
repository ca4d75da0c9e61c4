"""Finding the parts of a classified scan that nobody classified, so that the ground filter can."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from ..geometry.grid import Grid
from ..geometry.point_cloud import bounds_of
from ..runtime.arrays import Floats, Integers, Mask
from .footprint import covered_area

_SAMPLE = 200_000
_FEWEST_POINTS = 50
_CELL_IN_SPACINGS = 4  # of the ground points, so that classified ground leaves no cell empty by chance
_MIN_CELL = 4.0  # metres
_MOST_CELLS_ACROSS = 1000
_MIN_DEPTH_CELLS = 2  # A gap that is narrower on either side of its middle is just bridged.
_MIN_AREA_FRACTION = 0.01
_ROOF_HEIGHT = 2.0  # metres by which a roof or a canopy stands above the ground beside it
_EIGHT_NEIGHBOURS = np.ones((3, 3), bool)


@dataclass(frozen=True)
class UnclassifiedArea:
    """The cells that have points but no ground class, though their lowest points carry on from the ground."""

    grid: Grid
    cells: Mask

    @classmethod
    def of(cls, points: Floats, is_ground: Mask, is_unknown: Mask) -> Self | None:
        """Return the area, or None if the gaps in the ground are all small, or roofs, or closed forest."""
        stride = len(points) // _SAMPLE + 1
        ground, unknown = (points[::stride][chosen[::stride]] for chosen in (is_ground, is_unknown))
        if min(len(ground), len(unknown)) < _FEWEST_POINTS:
            return None
        low, high = bounds_of(np.vstack([ground, unknown]))
        spacing = np.sqrt(covered_area(ground, *bounds_of(ground)) / len(ground))
        cell = max(_CELL_IN_SPACINGS * spacing, _MIN_CELL, (high - low)[:2].max() / _MOST_CELLS_ACROSS)
        grid = Grid.covering(low, high, cell)
        ground_heights, unknown_heights = _lowest(grid, ground), _lowest(grid, unknown)
        has_ground = np.isfinite(ground_heights)
        is_bare = np.isfinite(unknown_heights) & ~has_ground
        is_deep = is_bare & ~ndimage.binary_dilation(has_ground, iterations=_MIN_DEPTH_CELLS)
        labels, _ = ndimage.label(is_bare, _EIGHT_NEIGHBOURS)
        large = np.bincount(labels[is_deep]) > _MIN_AREA_FRACTION * np.count_nonzero(has_ground | is_bare)
        regions = [labels == label for label in np.flatnonzero(large)]
        regions = [each for each in regions if not _is_raised(each, unknown_heights, ground_heights)]
        if not regions:
            return None
        return cls(grid, ndimage.binary_dilation(np.any(regions, axis=0), _EIGHT_NEIGHBOURS))

    def contains(self, points: Floats) -> Mask:
        """Return the points that lie in the area."""
        columns, rows = self.grid.from_survey(points).astype(np.int32).T
        return self.cells[rows.clip(0, self.grid.shape[0] - 1), columns.clip(0, self.grid.shape[1] - 1)]


def _lowest(grid: Grid, points: Floats) -> Floats:
    """Return the lowest height in each cell, which is infinite where there is no point."""
    cells: Integers = grid.cells_of(points)
    heights = np.full(grid.shape, np.inf)
    np.minimum.at(heights.ravel(), cells, points[:, 2])
    return heights


def _is_raised(region: Mask, heights: Floats, ground_heights: Floats) -> bool:
    """Return whether the region's rim stands above the ground next to it by more than the slope explains."""
    has_ground = np.isfinite(ground_heights)
    highest_beside = ndimage.maximum_filter(np.where(has_ground, ground_heights, -np.inf), 3)
    rim = region & np.isfinite(highest_beside)
    if not rim.any():
        return False
    approach = has_ground & ndimage.binary_dilation(region, _EIGHT_NEIGHBOURS)
    fall_per_cell = np.median(ground_heights[approach] - ndimage.minimum_filter(ground_heights, 3)[approach])
    return bool(np.median((heights - highest_beside)[rim]) > _ROOF_HEIGHT + fall_per_cell)
