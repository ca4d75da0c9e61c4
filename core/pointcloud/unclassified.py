"""Finding the parts of a partly classified scan that were left out, so that the ground filter can do them.

They are large regions of grid cells that hold unclassified points but no ground points. Roofs and closed
forest look the same from above, but stand higher than the ground beside them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from ..geometry.grid import Grid
from ..geometry.point_cloud import bounds_of
from ..runtime.arrays import Floats, Integers, Mask
from .footprint import covered_area

_SAMPLE_POINTS = 200_000
_MIN_POINTS = 50
_CELL_IN_SPACINGS = 4  # of the ground points, so that classified ground leaves no cell empty by chance
_MIN_CELL_SIZE = 4.0  # metres
_MAX_CELLS_ACROSS = 1000
_MIN_DEPTH_CELLS = 2  # Only the cells that are farther than this from any ground count towards an area.
_MIN_AREA_FRACTION = 0.01  # of the cells that hold any points
_ROOF_HEIGHT = 2.0  # metres by which a roof or a canopy stands above the ground beside it
_EIGHT_NEIGHBOURS = np.ones((3, 3), bool)


@dataclass(frozen=True)
class UnclassifiedArea:
    """The cells that have points but no ground class, though their lowest points carry on from the ground."""

    grid: Grid
    cells: Mask

    @classmethod
    def of(cls, points: Floats, is_ground: Mask, is_unknown: Mask) -> Self | None:
        """Return the area, or None if the gaps in the ground are all small, or roofs, or closed forest.

        The masks pick the points that are classed as ground, and those that have no meaningful class.
        """
        stride = len(points) // _SAMPLE_POINTS + 1
        ground = points[::stride][is_ground[::stride]]
        unknown = points[::stride][is_unknown[::stride]]
        if min(len(ground), len(unknown)) < _MIN_POINTS:
            return None
        low, high = bounds_of(np.vstack([ground, unknown]))
        spacing = np.sqrt(covered_area(ground, *bounds_of(ground)) / len(ground))
        width = (high - low)[:2].max()
        cell_size = max(_CELL_IN_SPACINGS * spacing, _MIN_CELL_SIZE, width / _MAX_CELLS_ACROSS)
        grid = Grid.covering(low, high, cell_size)
        ground_heights, unknown_heights = _lowest_heights(grid, ground), _lowest_heights(grid, unknown)
        has_ground = np.isfinite(ground_heights)
        is_gap = np.isfinite(unknown_heights) & ~has_ground
        is_interior = is_gap & ~ndimage.binary_dilation(has_ground, iterations=_MIN_DEPTH_CELLS)
        labels, _ = ndimage.label(is_gap, _EIGHT_NEIGHBOURS)
        is_large = np.bincount(labels[is_interior]) > _MIN_AREA_FRACTION * np.count_nonzero(
            has_ground | is_gap
        )
        regions = [labels == label for label in np.flatnonzero(is_large)]
        regions = [region for region in regions if not _is_raised(region, unknown_heights, ground_heights)]
        if not regions:
            return None
        return cls(grid, ndimage.binary_dilation(np.any(regions, axis=0), _EIGHT_NEIGHBOURS))

    def contains(self, points: Floats) -> Mask:
        """Return the points that lie in the area."""
        columns, rows = self.grid.from_survey(points).astype(np.int32).T
        return self.cells[rows.clip(0, self.grid.shape[0] - 1), columns.clip(0, self.grid.shape[1] - 1)]


def _lowest_heights(grid: Grid, points: Floats) -> Floats:
    """Return the lowest height in each cell, which is infinite where there is no point."""
    cells: Integers = grid.cells_of(points)
    heights = np.full(grid.shape, np.inf)
    np.minimum.at(heights.ravel(), cells, points[:, 2])
    return heights


def _is_raised(region: Mask, heights: Floats, ground_heights: Floats) -> bool:
    """Return whether the region's rim stands above the ground next to it by more than the slope explains.

    The two rasters hold the lowest unclassified point and the lowest ground point of each cell.
    """
    has_ground = np.isfinite(ground_heights)
    highest_beside = ndimage.maximum_filter(np.where(has_ground, ground_heights, -np.inf), 3)
    rim = region & np.isfinite(highest_beside)
    if not rim.any():
        return False
    adjacent_ground = has_ground & ndimage.binary_dilation(region, _EIGHT_NEIGHBOURS)
    fall_per_cell = np.median(
        ground_heights[adjacent_ground] - ndimage.minimum_filter(ground_heights, 3)[adjacent_ground]
    )
    return bool(np.median((heights - highest_beside)[rim]) > _ROOF_HEIGHT + fall_per_cell)
