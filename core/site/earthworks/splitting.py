"""Splitting triangles where earthworks need more of them: by length, along a contour and along an outline.

The triangles are a soup, in which each has its own corners. Whether and where an edge is split depends only
on its two ends. So neighbours always agree, even if they are split at different times, and no crack opens.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import shapely

from ...runtime.arrays import Floats, Integers, Mask

# The first columns of a corner: its position, and its barycentric weights for the second and the third corner
# of the triangle that it came from. These are interpolated, and any further columns are computed from them.
POSITION, WEIGHTS = slice(0, 3), slice(3, 5)
INTERPOLATED = 5
Completion = Callable[[Floats], Floats]  # takes (n, INTERPOLATED) corners, and returns them with all columns

_MIN_FRACTION = 0.02  # of an edge, which a contour leaves at either end, so that no triangle is too thin
_CROSSING_TOLERANCE, _MAX_REFINEMENTS = 0.2, 4  # The first is in the contour's own units.
_MIN_DOUBLED_AREA = 1e-9  # m² in plan. A smaller triangle is seen edge on.
_ROTATIONS = np.array([(0, 1, 2), (1, 2, 0), (2, 0, 1)])


class Soup(NamedTuple):
    """Triangles that share no corners."""

    corners: Floats  # (triangles, 3, columns)
    labels: Integers  # (triangles, any number), which each part of a split triangle inherits

    def where(self, selection: Mask | Integers) -> Self:
        """Return some of the triangles, chosen by a mask or by their indices."""
        indices = np.flatnonzero(selection) if selection.dtype == bool else selection
        return type(self)(self.corners.take(indices, axis=0), self.labels.take(indices, axis=0))


def joined(*soups: Soup) -> Soup:
    """Return one soup with the triangles of all these."""
    return Soup(*map(np.concatenate, zip(*soups, strict=True)))


def sides_in_plan(corners: Floats) -> tuple[Floats, Floats]:
    """Return the X and the Y of the vectors from each corner to the next, both as (3, triangles)."""
    x, y = corners[..., 0].T, corners[..., 1].T
    return x[[1, 2, 0]] - x, y[[1, 2, 0]] - y


def doubled_areas(corners: Floats) -> Floats:
    """Return twice each triangle's area in plan, which is negative if it runs clockwise."""
    dx, dy = sides_in_plan(corners)
    return dx[0] * dy[1] - dy[0] * dx[1]


def excess_lengths(corners: Floats, column: int) -> Floats:
    """Return each edge's squared length if that exceeds the limit at either end, or else 0, as (3, n).

    Edge i runs from corner i to the next. The limit is in this column of the corners.
    """
    dx, dy = sides_in_plan(corners)
    limits = corners[..., column].T
    squares = dx * dx + dy * dy
    return np.where(squares > np.minimum(limits, limits[[1, 2, 0]]) ** 2, squares, 0)


def bisected(soup: Soup, column: int, complete: Completion) -> Soup:
    """Return the soup with no edge longer than the limit in this column, by longest-edge bisection."""
    finished = []
    while len(soup.corners):
        lengths = excess_lengths(soup.corners, column)
        is_split = lengths.any(axis=0)
        finished.append(soup.where(~is_split))
        soup = soup.where(is_split)
        a, b, c = _starting_at(soup.corners, lengths[:, is_split].argmax(axis=0))
        middle = complete((a[:, :INTERPOLATED] + b[:, :INTERPOLATED]) / 2)
        soup = _parts(soup, (a, middle, c), (middle, b, c))
    return joined(soup, *finished)


def cut_along_contour(soup: Soup, column: int, complete: Completion) -> Soup:
    """Return the soup cut along the line where this column is 0, by marching triangles."""
    is_positive = soup.corners[..., column].T > 0
    positives = is_positive.sum(axis=0)
    is_crossed = (positives == 1) | (positives == 2)
    crossed = soup.where(is_crossed)
    is_alone = is_positive[:, is_crossed] == (positives[is_crossed] == 1)
    a, b, c = _starting_at(crossed.corners, is_alone.argmax(axis=0))

    # Each crossing is measured from its edge's positive end, so that both neighbours get the same bits.
    ends, others = np.vstack([a, a]), np.vstack([b, c])
    is_end_positive = ends[:, column, None] > 0
    high, low = np.where(is_end_positive, ends, others), np.where(is_end_positive, others, ends)
    crossings = _crossings(high, low, column, complete)
    crossings[:, column] = 0
    ab, ac = np.split(crossings, 2)
    return joined(soup.where(~is_crossed), _parts(crossed, (a, ab, ac), (ab, b, c), (ab, c, ac)))


def _crossings(high: Floats, low: Floats, column: int, complete: Completion) -> Floats:
    """Return a corner on each edge where the column falls to 0, from its two ends, by false position.

    This changes `high` and `low`, which close in on each crossing.
    """
    crossings = np.empty_like(high)
    rough = np.arange(len(high))
    for _ in range(_MAX_REFINEMENTS):
        above, below = high[rough], low[rough]
        fractions = above[:, column] / (above[:, column] - below[:, column])
        steps = fractions.clip(_MIN_FRACTION, 1 - _MIN_FRACTION)[:, None] * (below - above)[:, :INTERPOLATED]
        crossings[rough] = complete(above[:, :INTERPOLATED] + steps)
        rough = rough[np.abs(crossings[rough, column]) > _CROSSING_TOLERANCE]
        if not len(rough):
            break
        is_above = crossings[rough, column] > 0
        high[rough[is_above]] = crossings[rough[is_above]]
        low[rough[~is_above]] = crossings[rough[~is_above]]
    return crossings


def as_area(outline: Any) -> Any:
    """Return a valid shapely area for one that may not be, or for a ring of X and Y."""
    polygon = shapely.Polygon(outline) if isinstance(outline, np.ndarray) else outline
    return shapely.make_valid(polygon, method="structure", keep_collapsed=False)


def cut_along_outline(soup: Soup, outline: Any, complete: Completion) -> tuple[Soup, Mask]:
    """Return the soup cut exactly along an outline, and which of its triangles are then inside."""
    polygon = as_area(outline)
    boundary = polygon.boundary
    shapely.prepare([polygon, boundary])
    triangles = shapely.polygons(soup.corners[..., :2])
    has_area = np.abs(doubled_areas(soup.corners)) > _MIN_DOUBLED_AREA
    is_crossed = has_area & shapely.intersects(boundary, triangles)
    clipped = [clip(triangles[is_crossed], polygon) for clip in (shapely.difference, shapely.intersection)]
    parts, owners = shapely.get_parts(
        shapely.constrained_delaunay_triangles(np.concatenate(clipped)), return_index=True
    )
    xy = shapely.get_coordinates(parts).reshape(-1, 4, 2)[:, :3]  # A ring repeats its first point.
    parents = soup.where(np.tile(np.flatnonzero(is_crossed), 2)[owners])
    is_reversed = doubled_areas(xy) * doubled_areas(parents.corners) < 0
    xy[is_reversed] = xy[is_reversed, ::-1]
    corners = complete(_interpolated(parents.corners, xy).reshape(-1, INTERPOLATED))

    whole = soup.where(~is_crossed)
    is_inside = shapely.contains_xy(polygon, whole.corners[..., :2].mean(axis=1))
    cut = Soup(corners.reshape(parents.corners.shape), parents.labels)
    return joined(whole, cut), np.concatenate([is_inside, owners >= is_crossed.sum()])


def _interpolated(corners: Floats, xy: Floats) -> Floats:
    """Return each triangle's interpolated columns at its own (3, 2) positions, which are kept exactly."""
    sides = corners[:, 1:, :INTERPOLATED] - corners[:, :1, :INTERPOLATED]
    weights = (xy - corners[:, :1, :2]) @ np.linalg.inv(sides[..., :2])
    values = corners[:, :1, :INTERPOLATED] + weights @ sides
    values[..., :2] = xy
    return values


def _starting_at(corners: Floats, firsts: Integers) -> Floats:
    """Return the corners as (3, triangles, columns), each triangle turned to begin at one of its corners."""
    rows = _ROTATIONS[firsts].T + 3 * np.arange(len(firsts))
    return corners.reshape(-1, corners.shape[2]).take(rows, axis=0)


def _parts(parents: Soup, *parts: tuple[Floats, Floats, Floats]) -> Soup:
    """Return the triangles that replace the parents. Each part has three corners for every parent."""
    return joined(*(Soup(np.stack(part, axis=1), parents.labels) for part in parts))
