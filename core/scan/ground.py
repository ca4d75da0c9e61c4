"""Finding the ground in a scan that has no classes."""

import numpy as np
from scipy import ndimage

from ..arrays import Floats, Integers, Mask
from ..surface.footprint import covered_area, spans_area
from ..surface.grid import BinnedPoints, Grid
from ..surface.poisson import solve_heights
from .cloud import bounds_of

_WIDEST_OBJECT = 36.0  # metres
_SLOPE = 0.2
_TOLERANCE = 0.35  # metres from the ground on the level, and more on slopes
_LOW_OUTLIER = 3.0  # metres
_REGROWTH_ROUNDS = 4
_MOST_CELLS = 25_000_000


def find_ground(points: Floats) -> Mask:
    """The simple morphological filter (Pingel 2013), with the trend removed and ridges grown back."""
    low, high = bounds_of(points[:, :2])
    if len(points) < 20 or not spans_area(points):
        return np.ones(len(points), bool)
    spacing = np.sqrt(covered_area(points, low, high) / len(points))
    cell = max(min(1.0, (high - low).max() / 20), spacing, np.sqrt(np.prod(high - low) / _MOST_CELLS))
    grid = Grid.covering(low, high, cell)
    lowest = points[_lowest_in_cells(points, grid)]
    lowest = lowest[~_is_low_outlier(lowest, grid)]

    anchors = lowest[_lowest_in_cells(lowest, Grid.covering(low, high, max(_WIDEST_OBJECT, 4 * cell)))]
    above_trend = _rise_above(anchors, lowest, grid)[0]
    is_seed = ~_is_object(_raster(lowest, above_trend, grid), cell).ravel()[grid.cells_of(lowest)]
    for _ in range(_REGROWTH_ROUNDS):
        rise, slope = _rise_above(lowest[is_seed], lowest, grid)
        is_seed |= np.abs(rise) < _TOLERANCE + slope * cell
    rise, slope = _rise_above(lowest[is_seed], points, grid)
    return np.abs(rise) < _TOLERANCE + slope * cell


def _lowest_in_cells(points: Floats, grid: Grid) -> Integers:
    cells, floor = grid.cells_of(points), np.full(grid.shape[0] * grid.shape[1], np.inf)
    np.minimum.at(floor, cells, points[:, 2])
    ties = np.flatnonzero(points[:, 2] == floor[cells])
    return ties[np.unique(cells[ties], return_index=True)[1]]


def _raster(points: Floats, values: Floats, grid: Grid) -> Floats:
    """One point's value a cell; an empty cell takes the nearest."""
    raster = np.full(grid.shape, np.nan, np.float32)
    raster.ravel()[grid.cells_of(points)] = values
    return raster[
        tuple(ndimage.distance_transform_edt(np.isnan(raster), return_distances=False, return_indices=True))
    ]


def _is_low_outlier(lowest: Floats, grid: Grid) -> Mask:
    """Far below all but a few of the cells around: under trees, true ground has company."""
    raster = np.full(grid.shape, np.inf, np.float32)
    cells = grid.cells_of(lowest)
    raster.ravel()[cells] = lowest[:, 2]
    company = ndimage.rank_filter(raster, 3, size=9, mode="constant", cval=np.inf).ravel()[cells]
    return np.isfinite(company) & (lowest[:, 2] < company - _LOW_OUTLIER * grid.cell)


def _is_object(heights: Floats, cell: float) -> Mask:
    """Cells that openings of growing size lower by more than the slope allows."""
    flagged = np.zeros(heights.shape, bool)
    for radius in range(1, int(np.ceil(_WIDEST_OBJECT / 2 / cell)) + 1):
        if 2 * radius > max(heights.shape):
            break
        opened = ndimage.grey_opening(heights, size=2 * radius + 1)
        flagged |= heights - opened > _SLOPE * radius * cell
        heights = opened
    return flagged


def _rise_above(ground: Floats, points: Floats, grid: Grid) -> tuple[Floats, Floats]:
    """Each point's height over the surface through `ground`, and that surface's slope there."""
    binned = BinnedPoints.of(ground, grid)
    heights = solve_heights(binned)
    # Blurred, or a bush that got in would widen the tolerance for the next.
    slope = np.hypot(*np.gradient(ndimage.gaussian_filter(heights, 2), grid.cell)).astype(np.float32)
    return points[:, 2] - binned.datum - grid.sample(heights, points), grid.sample(slope, points)
