"""Finding the values that a file uses for "no data" without saying so."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Mask

# These are ground only among other values as large, as in a model in centimetres.
NODATA_VALUES = (-9999, -32767, -32768, -99999, -999999, 32767, 65535, 99999)
# These may be, so they are voids only where the ground around them says so.
_DOUBTFUL_VALUES = (0, -1, -99, -999, -1000, 255, 9999)
_ISOLATION = 200  # Either kind is a void if no other height is within this many units of it.

# Heights, in metres, by which ground must clear a constant region on all sides for that to be a void.
_STEP_AT_COLLAR = 5.0  # The region has the shape of a collar or a hole.
_STEP_AT_COAST = 150.0  # It might be the sea under a cliff.
_STEP_PER_ROUGHNESS = 8
_LOWEST_FRACTION = 0.01  # A real coast comes down to the water in more of its length than this.
_IMPOSSIBLE_STEP = 1000.0  # No cliff has such a drop with no ground at any height between.
_IMPOSSIBLE_SLOPE = 3.0
_SAMPLE = 250_000


def is_void_point(heights: Floats) -> Mask:
    """Return the points whose height stands for "no data", as in a grid that was saved as a list."""
    found = np.zeros(len(heights), bool)
    while not found.all():
        rest = heights[~found] if found.any() else heights
        ends = np.fmin.reduce(rest), np.fmax.reduce(rest)
        voids = [end for end in ends if _is_isolated_void(end, rest)]
        if not voids:
            break
        found |= np.isin(heights, voids)
    return found


def _is_isolated_void(value: float, heights: Floats) -> bool:
    if value not in NODATA_VALUES + _DOUBTFUL_VALUES:
        return False
    others = heights[heights != value]
    return bool(np.abs(others - value).min() > _ISOLATION) if len(others) else value in NODATA_VALUES


def void_ranges(cells: Floats, metres_per_unit: float, cell_size: float) -> list[tuple[float, float]]:
    """Return the lowest and highest value of each range of a grid's values that is not ground.

    `cells` holds the stored values, with NaN for declared voids, and `cell_size` is in metres.
    """
    values = np.unique(cells.ravel()[:: cells.size // _SAMPLE + 1])
    values = np.union1d(values, [np.fmin.reduce(cells, None), np.fmax.reduce(cells, None)])
    values = values[np.isfinite(values)]
    gap = max(_IMPOSSIBLE_STEP, _IMPOSSIBLE_SLOPE * cell_size) / metres_per_unit
    found = list(_detached_ranges(cells, values, gap))
    # These are voids even where a sample misses them, unless the ground's own values come that far.
    for value in NODATA_VALUES:
        others = values[values != value]
        if not len(others) or np.abs(others - value).min() > _ISOLATION:
            found.append((value, value))
    for value in np.intersect1d(values, _DOUBTFUL_VALUES).tolist():
        ground = np.where(is_within(cells, found), np.nan, cells)
        if _is_void_region(ground, value, metres_per_unit):
            found.append((value, value))
    return found


def is_within(cells: Floats, ranges: list[tuple[float, float]]) -> Mask:
    """Return the cells whose value lies in any of the ranges."""
    found = np.zeros(cells.shape, bool)
    lowest, highest = np.fmin.reduce(cells, None), np.fmax.reduce(cells, None)
    for low, high in ranges:
        if low <= highest and high >= lowest:
            found |= (cells >= low) & (cells <= high)
    return found


def _detached_ranges(cells: Floats, values: Floats, gap: float) -> Iterator[tuple[float, float]]:
    """Yield the ranges of values that an empty `gap` parts from the ground, and that lie right beside it."""
    groups = np.split(values, np.flatnonzero(np.diff(values) > gap) + 1)
    if len(groups) == 1:
        return
    ranges = [(float(group[0] - gap / 2), float(group[-1] + gap / 2)) for group in groups]
    regions = [is_within(cells, [each]) for each in ranges]
    # The ground is the largest group that is not one value throughout.
    ranks = [
        (len(group) > 1, np.count_nonzero(region)) for group, region in zip(groups, regions, strict=True)
    ]
    ground = ranks.index(max(ranks))
    beside_ground = _dilated(regions[ground])
    for index, region in enumerate(regions):
        if index != ground and (region & beside_ground).any():
            yield ranges[index]


def _is_void_region(cells: Floats, value: float, metres_per_unit: float) -> bool:
    """Return whether the cells that hold this value are cut off from the ground around them by a wall."""
    region = cells == value
    near = _dilated(region)  # Resampling blends a collar into the cells that touch it.
    shore = cells[_dilated(near) & ~near & ~np.isnan(cells)]
    if not len(shore):
        return False
    step = np.quantile(np.abs(shore - value), _LOWEST_FRACTION) * metres_per_unit
    if step <= _STEP_AT_COLLAR:
        return False
    slopes = np.abs(np.diff(np.where(near, np.nan, cells), axis=1))
    slopes = slopes[~np.isnan(slopes)]
    roughness = np.median(slopes) * metres_per_unit if len(slopes) else 0.0
    if step <= _STEP_PER_ROUGHNESS * roughness:
        return False
    return bool(step > _STEP_AT_COAST or not _may_be_sea(region))


def _may_be_sea(region: Mask) -> bool:
    """Return whether a region lies along one side of its grid, with an edge that warping would not leave."""
    if not (region[[0, -1]].any() or region[:, [0, -1]].any()):
        return False
    if (region[0, 0] and region[-1, -1]) or (region[0, -1] and region[-1, 0]):
        return False
    from scipy.spatial import ConvexHull

    # Warping leaves a convex polygon whose sides are not those of the grid.
    rows, columns = np.nonzero(~region & _dilated(np.pad(region[1:-1, 1:-1], 1, constant_values=True)))
    hull = ConvexHull(np.column_stack([rows, columns]), qhull_options="QJ")
    ground_cells = np.count_nonzero(~region)
    is_box = ground_cells == (np.ptp(rows) + 1) * (np.ptp(columns) + 1)
    return bool(is_box or hull.volume > ground_cells)


def _dilated(mask: Mask) -> Mask:
    padded = np.pad(mask, 1)
    across = padded[:, :-2] | padded[:, 1:-1] | padded[:, 2:]
    return across[:-2] | across[1:-1] | across[2:]
