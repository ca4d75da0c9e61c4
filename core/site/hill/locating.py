"""Finding a hill's take-off table and its heading in a point cloud.

The (n, 3) points are in metres, in a frame whose origin is roughly at the table and whose +X is roughly
downhill. The table is the last few metres of the in-run, the ramp that a jumper comes down. The knoll is the
convex top of the landing slope, below the table's edge.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial import KDTree

from ...runtime.arrays import Floats, Mask
from ...runtime.errors import RidgeliftError
from .frames import into_frame

# Both searches reach beyond what the user is asked for, so that a near miss finds the hill and not its like.
_SEARCH_RADIUS = 15.0
_SEARCH_ANGLE = 44  # degrees
_CELLS_PER_ROW = 1 << 20  # more square metres than any scan is wide

# What a table looks like
_TABLE_GRADIENT = np.tan(np.radians(10.8))
_PLANE_TOLERANCE = 0.16
_STRIP_HALF_WIDTH = 0.9  # of the middle of the table, which is clear of its fences
_MIN_INRUN_WIDTH, _MAX_INRUN_WIDTH = 1.6, 3.7
_FENCE_HEIGHT = 0.9
_MIN_DROP = 0.45  # from the table's plane to the ground; the smallest hills have 0.9 at the edge

# Searching for tables
_SEARCH_MARGIN = 8
_MIN_POINTS = 50
_MIN_DENSITY = 3  # points a square metre
_VOXEL_SIZE = 0.35
_CANDIDATE_SPACING = 0.6
_PROBE_OFFSET = 2, 0  # from a candidate to the ground just ahead of it
_PROBE_POINTS = 8
_MIN_PROBE_DROP = 0.8
_NEIGHBOURHOOD_OFFSET = (-1.5, 0, 0.3)
_NEIGHBOURHOOD_RADIUS = 4.2
_SECTIONS = 3  # of the table, each of which should have points
_SECTION_LENGTH = 1.5
_OVERSHOOT = 0.6
_OVERSHOOT_PENALTY = 3  # for each point of the plane that is that far beyond the edge
_MIN_SCORE = 12
_MAX_TABLES = 5
_MIN_TABLE_SEPARATION = 2.0

# The narrowest landing slope, which widens from the table on
_SLOPE_START = 2
_SLOPE_HALF_WIDTH = 1
_SLOPE_WIDENING = 0.055  # for each metre along X
_WIDENING_LENGTH = 130

# Searching for the heading
_HEADING_RADIUS = 60
_KNOLL_START, _KNOLL_END = 12, 55
_MIN_KNOLL_POINTS = 30
_KNOTS = np.arange(10.0, 58, 3)  # along X
_REWEIGHTINGS = 3
_MIN_RESIDUAL, _MAX_RESIDUAL = 0.1, 0.5
_NO_SLOPE = 1.0  # an unevenness beyond any that is measured
_REFINING_ANGLE = 0.02  # radians

# Measuring the edge
_EDGE_BEHIND, _EDGE_AHEAD, _EDGE_ASIDE = 5, 3, 4  # the box of points that are used
_PLANE_FITS = 4
_MIN_TABLE_POINTS = 8
_MAX_OFF_CENTRE = 2.6
_INNER_HALF_WIDTH = 0.45  # of the table's width
_MAX_EDGE_GAP = 0.5
_MAX_FENCE_POINTS, _MIN_FENCE_POINTS = 500, 3
_FENCE_TOLERANCE = 0.12


class NotAHill(RidgeliftError):
    """What was found is something else, most likely because the search began too far from the hill."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}: put the hill's table within 12 m and 20° of the scanned one")


def _voxel_downsample(points: Floats, voxel_size: float) -> Floats:
    """Return the first point in each voxel."""
    cells = np.floor((points - points.min(axis=0)) / voxel_size).astype(np.int64)
    _, firsts = np.unique(np.ravel_multi_index(cells.T, cells.max(axis=0) + 1), return_index=True)
    return points[firsts]


def lowest_points(points: Floats) -> Floats:
    """Return the lowest point of each square metre, which is the ground if anything there is."""
    points = points[np.argsort(points[:, 2])]
    cell_keys = np.floor(points[:, :2]).astype(np.int64) @ (_CELLS_PER_ROW, 1)
    _, firsts = np.unique(cell_keys, return_index=True)
    return points[firsts]


def find_tables(points: Floats) -> list[Floats]:
    """Return points that may be near the middle of the table's edge, the likeliest first.

    Each is the end of a narrow plane that slopes down by 11 degrees, with a drop beyond it.
    """
    near = points[np.hypot(points[:, 0], points[:, 1]) < _SEARCH_RADIUS + _SEARCH_MARGIN]
    density = len(near) / max(len(lowest_points(near)), 1)
    candidates = _table_candidates(near) if len(near) > _MIN_POINTS else []
    if not candidates and 0 < density < _MIN_DENSITY:
        raise RidgeliftError(
            f"the scan is too coarse to show a take-off table: it has {density:.1f} points a square metre"
            f" or fewer, and needs {_MIN_DENSITY}"
        )
    if not candidates:
        raise NotAHill("no take-off table was found")
    tables: list[Floats] = []
    for _, point in sorted(candidates, key=lambda candidate: -candidate[0]):
        if all(np.linalg.norm(point - table) > _MIN_TABLE_SEPARATION for table in tables):
            tables.append(point)
        if len(tables) == _MAX_TABLES:
            break
    return tables


def _table_candidates(points: Floats) -> list[tuple[int, Floats]]:
    """Return a score and a position for each point whose neighbourhood looks like a table's edge."""
    points = _voxel_downsample(points, _VOXEL_SIZE)
    tried = _voxel_downsample(points, _CANDIDATE_SPACING)
    tried = tried[np.hypot(tried[:, 0], tried[:, 1]) < _SEARCH_RADIUS]
    # Only what has lower ground just ahead can be an edge, which spares most of the search.
    _, ahead = KDTree(points[:, :2]).query(tried[:, :2] + _PROBE_OFFSET, _PROBE_POINTS)
    tried = tried[np.median(points[ahead, 2], axis=1) < tried[:, 2] - _MIN_PROBE_DROP]
    neighbourhoods = KDTree(points).query_ball_point(tried + _NEIGHBOURHOOD_OFFSET, _NEIGHBOURHOOD_RADIUS)
    candidates = []
    for point, neighbours in zip(tried, neighbourhoods, strict=True):
        x, y, z = (points[neighbours] - point).T
        above_plane = z + _TABLE_GRADIENT * x
        if (score := _table_score(x, y, above_plane)) >= _MIN_SCORE:
            # A plane that goes on to both sides is less likely to be an in-run.
            beside = y[(np.abs(above_plane) < _PLANE_TOLERANCE) & (np.abs(y) > _MAX_INRUN_WIDTH / 2)]
            candidates.append((score - min((beside > 0).sum(), (beside < 0).sum()), point))
    return candidates


def _table_score(x: Floats, y: Floats, above_plane: Floats) -> int:
    """Return the count of points that lie on a table with its edge at the origin, less those in its way.

    `x` and `y` are from the candidate edge, and `above_plane` is each point's height above the plane that a
    table would have.
    """
    in_strip = np.abs(y) < _STRIP_HALF_WIDTH
    on_plane = in_strip & (np.abs(above_plane) < _PLANE_TOLERANCE)
    on_table = on_plane & (x < 0) & (x > -_SECTIONS * _SECTION_LENGTH)
    by_section = np.bincount((x[on_table] / -_SECTION_LENGTH).astype(int), minlength=_SECTIONS)
    in_the_way = in_strip & ~on_plane & (above_plane > -_MIN_DROP) & (above_plane < _FENCE_HEIGHT)
    overshooting = on_plane & (x > _OVERSHOOT)
    penalty = in_the_way.sum() + _OVERSHOOT_PENALTY * overshooting.sum()
    # The emptiest section counts again, which favours a plane that is seen along its whole length.
    return int(2 * by_section.min() + by_section.sum() - penalty)


def is_on_slope(points: Floats, last_x: float) -> Mask:
    """Return which points would be over the narrowest of landing slopes, as far as `last_x`."""
    x, y = points[:, 0], points[:, 1]
    half_width = _SLOPE_HALF_WIDTH + _SLOPE_WIDENING * np.minimum(x, _WIDENING_LENGTH)
    return (x > _SLOPE_START) & (x < last_x) & (np.abs(y) < half_width)


def _unevenness(points: Floats, heading: float) -> float:
    """Return the knoll's mean distance from a surface that is level across this heading.

    The surface is piecewise linear along the heading, and fitted by iteratively reweighted least squares.
    """
    rotated = into_frame(points, (0, 0, 0), heading)
    x, _, z = rotated[is_on_slope(rotated, _KNOLL_END) & (rotated[:, 0] > _KNOLL_START)].T
    if len(x) < _MIN_KNOLL_POINTS:
        return _NO_SLOPE
    # Each column is the hat function of one knot.
    basis = np.maximum(1 - np.abs(x[:, None] - _KNOTS) / (_KNOTS[1] - _KNOTS[0]), 0)
    weights = np.ones(len(x))
    for _ in range(_REWEIGHTINGS):
        knot_heights = np.linalg.lstsq(basis * weights[:, None], z * weights, rcond=None)[0]
        residuals = np.abs(z - basis @ knot_heights)
        weights = 1 / np.maximum(residuals, _MIN_RESIDUAL)
    return float(np.minimum(residuals, _MAX_RESIDUAL).mean())


def find_heading(points: Floats) -> float:
    """Return the heading, in radians, across which the knoll is most level. The table is at the origin."""
    is_near = (points[:, 0] > 0) & (np.hypot(points[:, 0], points[:, 1]) < _HEADING_RADIUS)
    ground = lowest_points(points[is_near])
    headings = np.radians(np.arange(-_SEARCH_ANGLE, _SEARCH_ANGLE + 1, 1.0))
    costs = [_unevenness(ground, heading) for heading in headings]
    if min(costs) == _NO_SLOPE:
        raise RidgeliftError("the scan has no landing slope below the table")
    best = headings[np.argmin(costs)]
    bounds = best - _REFINING_ANGLE, best + _REFINING_ANGLE
    return float(minimize_scalar(lambda heading: _unevenness(ground, heading), bounds=bounds).x)


def measure_edge(points: Floats) -> tuple[Floats, bool]:
    """Return the middle of the table's edge, which is near the origin, and whether its Y can be trusted."""
    is_near = (points[:, 0] > -_EDGE_BEHIND) & (points[:, 0] < _EDGE_AHEAD)
    x, y, z = points[is_near & (np.abs(points[:, 1]) < _EDGE_ASIDE)].T
    plane = np.array([-_TABLE_GRADIENT, 0.0])  # Z as a polynomial in X
    for _ in range(_PLANE_FITS):
        on_plane = np.abs(z - np.polyval(plane, x)) < _PLANE_TOLERANCE
        inliers = on_plane & (np.abs(y) < _STRIP_HALF_WIDTH)
        if inliers.sum() < _MIN_TABLE_POINTS:
            raise RidgeliftError("the scan has too few points on the table")
        plane = np.polyfit(x[inliers], z[inliers], 1)

    min_y, max_y = _robust_range(y[on_plane & (np.abs(y - np.median(y[on_plane])) < _MAX_OFF_CENTRE)])
    is_centred = max_y - min_y < _MAX_INRUN_WIDTH
    if not is_centred:  # Stairs or a deck lie level with the table, so go by its two fences.
        above = z - np.polyval(plane, x)
        if fences := _find_fences(y[(x < 0) & (above > _PLANE_TOLERANCE) & (above < _FENCE_HEIGHT)]):
            min_y, max_y = fences
            is_centred = True
    centre_y = (min_y + max_y) / 2

    is_below = z < np.polyval(plane, x) - _MIN_DROP
    inner = (np.abs(y - centre_y) < _INNER_HALF_WIDTH * (max_y - min_y)) & (on_plane | is_below)
    if inner.sum() < _MIN_TABLE_POINTS:
        raise NotAHill("what was found is too narrow for a take-off table")
    edge_x = _best_split(x[inner], on_plane[inner])
    return np.array([edge_x, centre_y, np.polyval(plane, edge_x)]), bool(is_centred)


def _robust_range(values: Floats) -> tuple[float, float]:
    """Return the ends of a uniform distribution, extrapolated from the middle 80% to ignore outliers."""
    low, high = np.quantile(values, (0.1, 0.9))
    return low - (high - low) / 8, high + (high - low) / 8


def _best_split(x: Floats, is_table: Mask) -> float:
    """Return the X with the fewest of the table's points beyond it, and of the ground's before it."""
    order = np.argsort(x)
    x = x[order]
    misplaced = np.cumsum(np.where(is_table[order], -1, 1))
    last = min(int(misplaced.argmin()), len(x) - 2)
    return (x[last] + x[last + 1]) / 2 if x[last + 1] - x[last] < _MAX_EDGE_GAP else x[last]


def _find_fences(y: Floats) -> tuple[float, float] | None:
    """Return the two values of Y, an in-run's width apart, that the most points share, if enough do."""
    y = y[:: len(y) // _MAX_FENCE_POINTS + 1]
    support = (np.abs(y[:, None] - y) < _FENCE_TOLERANCE).sum(axis=1)
    widths = y - y[:, None]
    is_inrun_wide = (widths > _MIN_INRUN_WIDTH) & (widths < _MAX_INRUN_WIDTH)
    scores = np.where(is_inrun_wide, np.minimum(support[:, None], support), 0)
    if scores.max(initial=0) < _MIN_FENCE_POINTS:
        return None
    first, second = np.unravel_index(scores.argmax(), scores.shape)
    return float(y[first]), float(y[second])
