"""Finding voids: the cells of an elevation model whose value means "no data", though no header says so.

A void may be a hole, or a collar, which is the border that reprojecting or padding leaves round a grid. A
fringe is the cells beside a void that resampling has blended its value into. `cells` is a 2D array of the
stored values, with NaN for declared voids; `metres_per_unit` converts those values to heights, and
`cell_size` is in metres. A range is a lowest and a highest stored value.

A doubtful value, such as 0 or -999, may be either a void or a real height. A wall is a sudden step in height.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..runtime.arrays import Floats, Mask

# Common nodata values. They are ground only among other values as large, as in a model in centimetres.
_NODATA_VALUES = (-9999, -32767, -32768, -99999, -999999, 32767, 65535, 99999)
# These may be real heights, so they are voids only if a wall separates them from the ground.
_DOUBTFUL_VALUES = (0, -1, -99, -999, -1000, 255, 999, 9999)
_ISOLATION = 200  # Either kind is a void if no other height is within this many units of it.

# A region of one value is a void if the step from it to the ground around it is higher than these.
_STEP_AT_COLLAR = 5.0  # metres, for a region with the shape of a collar or a hole
_STEP_AT_COAST = 150.0  # metres, for a region that might be the sea under a cliff
_STEP_PER_ROUGHNESS = 8  # times the median difference between neighbouring cells of ground
_LOWEST_FRACTION = 0.01  # A real coast comes down to the water in more of its length than this.

# No cliff has such a drop with no ground at any height between.
_IMPOSSIBLE_STEP = 1000.0  # metres
_IMPOSSIBLE_SLOPE = 3.0  # for a grid so coarse that this gives a greater drop across one cell
_MAX_DETACHED_FRACTION = 0.1  # More cells than this, with heights that vary, are a plateau.
_COMMON_FRACTION = 0.002  # Ground does not have one exact value in this many of its cells by chance.
_CONVEXITY = 1.02  # the hull's area over the shape's own; a reprojected tile has slightly curved sides
_ROUNDING = 0.5  # Resampling leaves a void's value a little off.
FRINGE_CELLS = 3  # Resampling blends a void into this many cells around it, at most.
_MIN_BLEND = 10.0  # metres by which a blended cell is off, if that is more than its width
_BLENDED_FRACTION = 0.1  # A ring with more than this fraction of such cells is fringe.
_SAMPLE_CELLS = 250_000


def is_void_point(heights: Floats) -> Mask:
    """Return the points whose height stands for "no data", as in a grid that was saved as a list."""
    is_void = np.zeros(len(heights), bool)
    while not is_void.all():  # A file may use several such values, so the extremes are tested repeatedly.
        rest = heights[~is_void] if is_void.any() else heights
        extremes = np.fmin.reduce(rest), np.fmax.reduce(rest)
        void_values = [value for value in extremes if _is_isolated_void(value, rest)]
        if not void_values:
            break
        is_void |= np.isin(heights, void_values)
    return is_void


def _is_isolated_void(value: float, heights: Floats) -> bool:
    """Return whether a value is a known or doubtful nodata value, and is far from every other height."""
    if value not in _NODATA_VALUES + _DOUBTFUL_VALUES:
        return False
    others = heights[heights != value]
    return bool(np.abs(others - value).min() > _ISOLATION) if len(others) else value in _NODATA_VALUES


def void_ranges(cells: Floats, metres_per_unit: float, cell_size: float) -> list[tuple[float, float]]:
    """Return the ranges of a grid's values that stand for no data.

    They are values far from all the ground's, common nodata values, and doubtful values inside a wall.
    """
    sample = cells.ravel()[:: cells.size // _SAMPLE_CELLS + 1]
    values = np.union1d(sample, [np.fmin.reduce(cells, None), np.fmax.reduce(cells, None)])
    values = values[np.isfinite(values)]
    gap = max(_IMPOSSIBLE_STEP, _IMPOSSIBLE_SLOPE * cell_size) / metres_per_unit
    ranges = list(_detached_ranges(cells, values, gap))
    # These are voids even where a sample misses them, unless the ground's own values come that far.
    for value in _NODATA_VALUES:
        others = values[values != value]
        is_isolated = not len(others) or np.abs(others - value).min() > _ISOLATION
        if is_isolated or value in (values[0], values[-1]) or np.mean(sample == value) > _COMMON_FRACTION:
            ranges.append((value - _ROUNDING, value + _ROUNDING))
    ground = values[~_is_within(values, ranges)]
    for doubtful in _doubtful_among(ground):
        without_voids = np.where(_is_within(cells, ranges), np.nan, cells)
        if _is_void_region(without_voids, doubtful, metres_per_unit):
            ranges.append((doubtful, doubtful))
    return ranges


def _doubtful_among(values: Floats) -> list[float]:
    """Return those of a grid's sorted values that might stand for no data."""
    if not len(values):
        return []
    lowest, highest = float(values[0]), float(values[-1])
    doubtful: set[float] = {
        value for value in _DOUBTFUL_VALUES if value in values and (value <= 0 or value == highest)
    }
    if lowest < 0:
        doubtful.add(lowest)
    return sorted(doubtful)


def find_voids(
    cells: Floats, ranges: list[tuple[float, float]], metres_per_unit: float, cell_size: float
) -> Mask:
    """Return the cells that hold a value in one of the ranges, or that one has been blended into."""
    is_void = np.zeros(cells.shape, bool)
    lowest, highest = np.fmin.reduce(cells, None), np.fmax.reduce(cells, None)
    for low, high in ranges:
        if low <= highest and high >= lowest:
            is_void |= _with_fringe(cells, (cells >= low) & (cells <= high), metres_per_unit, cell_size)
    return is_void


def _with_fringe(cells: Floats, is_void: Mask, metres_per_unit: float, cell_size: float) -> Mask:
    """Return the voids, and the rings of cells around them into which resampling has blended their value."""
    if not is_void.any():
        return is_void
    rings: list[Mask] = []
    covered = is_void
    for _ in range(FRINGE_CELLS + 1):
        rings.append(_dilated(covered) & ~covered)
        covered = covered | rings[-1]
    min_step = max(_MIN_BLEND, cell_size) / metres_per_unit
    # The outermost ring that stands off the ring beyond it is the end of the fringe.
    for depth in reversed(range(FRINGE_CELLS)):
        rows, columns = np.nonzero(rings[depth])
        outer = np.pad(np.where(rings[depth + 1], cells, np.nan), 1, constant_values=np.nan)
        beside = sliding_window_view(outer, (3, 3))[rows, columns]
        steps = np.fmin.reduce(np.abs(beside - cells[rows, columns, None, None]), axis=(1, 2))
        if np.count_nonzero(steps > min_step) > _BLENDED_FRACTION * len(steps):
            return np.any([is_void, *rings[: depth + 1]], axis=0)
    return is_void


def _is_within(cells: Floats, ranges: list[tuple[float, float]]) -> Mask:
    """Return the cells whose value lies in any of the ranges."""
    is_within = np.zeros(cells.shape, bool)
    for low, high in ranges:
        is_within |= (cells >= low) & (cells <= high)
    return is_within


def _detached_ranges(cells: Floats, values: Floats, gap: float) -> Iterator[tuple[float, float]]:
    """Yield the ranges whose values are more than `gap` from the ground's, but whose cells touch the ground.

    `values` are the grid's distinct values, sorted.
    """
    groups = np.split(values, np.flatnonzero(np.diff(values) > gap) + 1)
    if len(groups) == 1:
        return
    ranges = [(float(group[0] - gap / 2), float(group[-1] + gap / 2)) for group in groups]
    regions = [_is_within(cells, [value_range]) for value_range in ranges]
    # The ground is the largest group that is not one value throughout.
    ranks = [
        (len(group) > 1, np.count_nonzero(region)) for group, region in zip(groups, regions, strict=True)
    ]
    ground = ranks.index(max(ranks))
    beside_ground = _dilated(regions[ground])
    for index, region in enumerate(regions):
        is_varied, size = ranks[index]
        is_plateau = is_varied and size > _MAX_DETACHED_FRACTION * cells.size
        if index != ground and not is_plateau and (region & beside_ground).any():
            yield ranges[index]


def _is_void_region(cells: Floats, value: float, metres_per_unit: float) -> bool:
    """Return whether the cells that hold this value are cut off from the ground around them by a wall.

    The wall must be higher for a region that could be real: the floor of a pit, or zeros that may be the sea.
    """
    region = cells == value
    near = _dilated(region)  # Resampling blends a collar into the cells that touch it.
    shore = cells[_dilated(near) & ~near & ~np.isnan(cells)]
    if not len(shore):  # It is a void only if the grid holds nothing else, and could not be all sea.
        return value != 0 and value in _DOUBTFUL_VALUES and not (np.isfinite(cells) & ~region).any()
    lowest_step, usual_step = np.quantile(np.abs(shore - value), [_LOWEST_FRACTION, 0.5]) * metres_per_unit
    if usual_step <= _STEP_AT_COLLAR:
        return False
    slopes = np.abs(np.diff(np.where(near, np.nan, cells), axis=1))
    slopes = slopes[~np.isnan(slopes)]
    roughness = np.median(slopes) * metres_per_unit if len(slopes) else 0.0
    wall = max(_STEP_AT_COLLAR, _STEP_PER_ROUGHNESS * roughness)
    if value not in _DOUBTFUL_VALUES:  # It is only the lowest value, and might be the floor of a pit.
        return bool(roughness and lowest_step > max(wall, _STEP_AT_COAST))
    touches_edge = region[[0, -1]].any() or region[:, [0, -1]].any()
    may_be_sea = value == 0 and touches_edge
    if not may_be_sea:
        return bool(lowest_step > wall)
    if _is_collar(region):
        return bool(usual_step > wall)
    return bool(lowest_step > max(wall, _STEP_AT_COAST))


def _is_collar(region: Mask) -> bool:
    """Return whether a region at a grid's edge has the shape that warping or padding leaves, unlike a sea."""
    from scipy.spatial import ConvexHull

    region_and_border = np.pad(region[1:-1, 1:-1], 1, constant_values=True)
    rows, columns = np.nonzero(~region & _dilated(region_and_border))  # the outline of the ground
    spans = np.array([np.ptp(rows), np.ptp(columns)]) + 1
    ground_cells = np.count_nonzero(~region)
    if ground_cells == spans.prod():  # A strip along one side alone may be the sea under a straight cliff.
        return bool((spans < region.shape).all())
    # Warping leaves a convex polygon that reaches the grid's edge. An island does not.
    hull = ConvexHull(np.column_stack([rows, columns]), qhull_options="QJ")
    reaches_edge = (spans >= np.subtract(region.shape, 2 * FRINGE_CELLS)).any()
    return bool(reaches_edge and hull.volume <= _CONVEXITY * ground_cells)  # In 2D, `volume` is the area.


def _dilated(mask: Mask) -> Mask:
    """Return the mask grown by one cell in all eight directions."""
    padded = np.pad(mask, 1)
    across = padded[:, :-2] | padded[:, 1:-1] | padded[:, 2:]
    return across[:-2] | across[1:-1] | across[2:]
