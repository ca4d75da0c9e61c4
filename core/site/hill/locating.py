"""Finding a hill's table and its axis in a scan, from a rough guess."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.spatial import KDTree

from ...runtime.arrays import Floats, Mask
from ...runtime.errors import RidgeliftError
from .frames import into_frame

# Both searches reach beyond what the user is asked for, so that a near miss finds the hill and not its like.
SEARCH_RADIUS, SEARCH_TURN = 15.0, 44  # metres, degrees
_LEAST_DROP = 0.45  # metres, from the table's plane to the ground; the smallest hills have 0.9 at the edge
_LEAST_SCORE, _MOST_TABLES, _APART = 12, 5, 2.0  # points, candidates, and metres between them
_UNSEEN = 1.0  # an unevenness beyond any that is measured
_KNOTS = np.arange(10.0, 58, 3)  # metres along the slope
_LEAST_DENSITY = 3  # points a square metre
_USUAL_TABLE = np.tan(np.radians(10.8))
_ON_PLANE, _NARROWEST_INRUN, _WIDEST_INRUN = 0.16, 1.6, 3.7  # metres


class NotAHill(RidgeliftError):
    """What was found is something else, most likely because the search began too far from the hill."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}: put the hill's table within 12 m and 20° of the scanned one")


def thinned(points: Floats, cell: float) -> Floats:
    cells = np.floor((points - points.min(axis=0)) / cell).astype(np.int64)
    return points[np.unique(np.ravel_multi_index(cells.T, cells.max(axis=0) + 1), return_index=True)[1]]


def lowest(points: Floats) -> Floats:
    """Return the lowest point of each square metre, which is the ground if anything there is."""
    points = points[np.argsort(points[:, 2])]
    cells = np.floor(points[:, :2]).astype(np.int64) @ (1 << 20, 1)
    return points[np.unique(cells, return_index=True)[1]]


def find_tables(points: Floats) -> list[Floats]:
    """Return places that may be near the middle of the table's edge, the likeliest first.

    Each is the end of a narrow plane, 11 degrees down, with a drop beyond.
    """
    near = points[np.hypot(points[:, 0], points[:, 1]) < SEARCH_RADIUS + 8]
    scored, density = [], len(near) / max(len(lowest(near)), 1)
    if len(near) > 50:
        near = thinned(near, 0.35)
        tried = thinned(near, 0.6)
        tried = tried[np.hypot(tried[:, 0], tried[:, 1]) < SEARCH_RADIUS]
        # Only what has lower ground just ahead can be an edge, which spares most of the search.
        ahead = KDTree(near[:, :2]).query(tried[:, :2] + (2, 0), 8)[1]
        tried = tried[np.median(near[ahead, 2], axis=1) < tried[:, 2] - 0.8]
        tree = KDTree(near)
        for middle, around in zip(tried, tree.query_ball_point(tried + (-1.5, 0, 0.3), 4.2), strict=True):
            x, y, z = (near[around] - middle).T
            gap, strip = z + _USUAL_TABLE * x, np.abs(y) < 0.9
            level = strip & (np.abs(gap) < _ON_PLANE)
            behind = np.bincount((x[level & (x < 0) & (x > -4.5)] / -1.5).astype(int), minlength=3)
            strays = (strip & ~level & (gap > -_LEAST_DROP) & (gap < 0.9)).sum() + 3 * (
                level & (x > 0.6)
            ).sum()
            if (score := 2 * behind.min() + behind.sum() - strays) >= _LEAST_SCORE:
                beside = y[(np.abs(gap) < _ON_PLANE) & (np.abs(y) > _WIDEST_INRUN / 2)]
                scored.append((score - min((beside > 0).sum(), (beside < 0).sum()), middle))
    if not scored and 0 < density < _LEAST_DENSITY:
        raise RidgeliftError(
            f"the scan is too coarse to show a take-off table: it has {density:.1f} points a square metre"
            f" or fewer, and needs {_LEAST_DENSITY}"
        )
    if not scored:
        raise NotAHill("no take-off table was found")
    places: list[Floats] = []
    for _, place in sorted(scored, key=lambda each: -each[0]):
        if len(places) < _MOST_TABLES and all(np.linalg.norm(place - each) > _APART for each in places):
            places.append(place)
    return places


def on_slope(points: Floats, last: float) -> Mask:
    """Where the narrowest landing slope would be."""
    x, y = points[:, 0], points[:, 1]
    return (x > 2) & (x < last) & (np.abs(y) < 1 + 0.055 * np.minimum(x, 130))


def _unevenness(points: Floats, heading: float) -> float:
    """Of the slope's cross-sections, which are level and straight only along its true axis."""
    turned = into_frame(points, (0, 0, 0), heading)
    x, _, z = turned[on_slope(turned, 55) & (turned[:, 0] > 12)].T
    if len(x) < 30:
        return _UNSEEN
    weights, hats = np.ones(len(x)), np.maximum(1 - np.abs(x[:, None] - _KNOTS) / (_KNOTS[1] - _KNOTS[0]), 0)
    for _ in range(3):
        errors = np.abs(z - hats @ np.linalg.lstsq(hats * weights[:, None], z * weights, rcond=None)[0])
        weights = 1 / np.maximum(errors, 0.1)
    return float(np.minimum(errors, 0.5).mean())


def find_heading(points: Floats) -> float:
    """Of points measured from the table's edge."""
    near = lowest(points[(points[:, 0] > 0) & (np.hypot(points[:, 0], points[:, 1]) < 60)])
    tried = np.radians(np.arange(-SEARCH_TURN, SEARCH_TURN + 1, 1.0))
    scores = [_unevenness(near, each) for each in tried]
    if min(scores) == _UNSEEN:
        raise RidgeliftError("the scan has no landing slope below the table")
    best = tried[np.argmin(scores)]
    return float(minimize_scalar(lambda each: _unevenness(near, each), bounds=(best - 0.02, best + 0.02)).x)


def measure_edge(points: Floats) -> tuple[Floats, bool]:
    """The middle of the table's edge, from points that are measured from near it; and whether it is sure."""
    x, y, z = points[(points[:, 0] > -5) & (points[:, 0] < 3) & (np.abs(points[:, 1]) < 4)].T
    line = np.array([-_USUAL_TABLE, 0.0])
    for _ in range(4):
        level = np.abs(z - np.polyval(line, x)) < _ON_PLANE
        if (core := level & (np.abs(y) < 0.9)).sum() < 8:
            raise RidgeliftError("the scan has too few points on the table")
        line = np.polyfit(x[core], z[core], 1)

    def extent(values: Floats) -> tuple[float, float]:
        """Of an even spread, which noise and strays at its ends do not move."""
        low, high = np.quantile(values, (0.1, 0.9))
        return low - (high - low) / 8, high + (high - low) / 8

    left, right = extent(y[level & (np.abs(y - np.median(y[level])) < 2.6)])
    is_centred = right - left < _WIDEST_INRUN
    if not is_centred:  # Stairs or a deck lie level with it, so go by its two fences.
        above = z - np.polyval(line, x)
        if fences := _fence_pair(y[(x < 0) & (above > _ON_PLANE) & (above < 0.9)]):
            (left, right), is_centred = fences, True
    inner = (np.abs(y - (left + right) / 2) < 0.45 * (right - left)) & (
        level | (z < np.polyval(line, x) - _LEAST_DROP)
    )
    if inner.sum() < 8:
        raise NotAHill("what was found is too narrow for a take-off table")
    # Where the fewest points are on the wrong side: the table's beyond it, or the ground's before it.
    order = np.argsort(x[inner])
    along, wrong = x[inner][order], np.cumsum(np.where(level[inner][order], -1, 1))
    last = min(int(wrong.argmin()), len(along) - 2)
    edge = (along[last] + along[last + 1]) / 2 if along[last + 1] - along[last] < 0.5 else along[last]
    return np.array([edge, (left + right) / 2, np.polyval(line, edge)]), bool(is_centred)


def _fence_pair(y: Floats) -> tuple[float, float] | None:
    """The two lines, an in-run's width apart, that the most of these points lie on."""
    y = y[:: len(y) // 500 + 1]
    support, apart = (np.abs(y[:, None] - y) < 0.12).sum(axis=1), y - y[:, None]
    scores = np.minimum(support[:, None], support) * ((apart > _NARROWEST_INRUN) & (apart < _WIDEST_INRUN))
    if scores.max(initial=0) < 3:
        return None
    left, right = np.unravel_index(scores.argmax(), scores.shape)
    return float(y[left]), float(y[right])
