"""Finding the nearest point on a polyline, in plan, for many points at once."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import inline, kernel

_TINY_LENGTH = 1e-9  # It prevents a division by zero.
_BOUND_SLACK = 1e-6  # so that rounding never hides the segment that gave a bound


class Nearest(NamedTuple):
    """Where some points lie beside a polyline."""

    indices: Integers  # of the points that are within the limit
    stations: Floats  # the nearest point on the line, as a fractional index of its vertices
    distances: Floats  # to that point
    offsets: Floats  # from the nearest segment's infinite line, positive to its left


def nearest_on_polyline(line: Floats, points: Floats, limit: float) -> Nearest:
    """Return the nearest point on the line for each of the points within `limit` of it. Z is ignored.

    This is quickest if the line's vertices are evenly spaced, and if each point is near the one before it.
    """
    line = np.ascontiguousarray(line[:, :2], np.float64)
    longest = float(np.hypot(*np.diff(line, axis=0).T).max()) + _TINY_LENGTH
    indices = np.empty(len(points), np.int64)
    found = np.empty((3, len(points)))
    box = np.array([line.min(axis=0) - limit, line.max(axis=0) + limit])
    points = np.ascontiguousarray(points, np.float64)
    count = _search(line, longest, box, points, float(limit), indices, found)
    return Nearest(indices[:count], *found[:, :count])


@inline
def _project(line: Floats, segment: int, x: float, y: float) -> tuple[float, float, float]:
    """Return the fraction along a segment that is nearest to a point, and the point's distance and offset."""
    run_x = line[segment + 1, 0] - line[segment, 0]
    run_y = line[segment + 1, 1] - line[segment, 1]
    dx = x - line[segment, 0]
    dy = y - line[segment, 1]
    length_squared = run_x * run_x + run_y * run_y + _TINY_LENGTH**2
    fraction = min(max((dx * run_x + dy * run_y) / length_squared, 0.0), 1.0)
    distance = sqrt((dx - fraction * run_x) ** 2 + (dy - fraction * run_y) ** 2)
    return fraction, distance, (run_x * dy - run_y * dx) / sqrt(length_squared)


@kernel
def _search(
    line: Floats, longest: float, box: Floats, points: Floats, limit: float, indices: Integers, found: Floats
) -> int:
    """Write the fields of `Nearest` to `indices` and the rows of `found`, and return how many there are.

    A segment that is d further away than the best so far lets the next d metres of the line be skipped. The
    last point's nearest segment gives a first bound. `longest` is the greatest length of a segment, and
    `box` the corners beyond which no point is within the limit.
    """
    count = 0
    best_segment = 0
    for point in range(len(points)):
        x, y = points[point, 0], points[point, 1]
        if not (box[0, 0] <= x <= box[1, 0] and box[0, 1] <= y <= box[1, 1]):
            continue
        _, bound, _ = _project(line, best_segment, x, y)
        best = min(bound + _BOUND_SLACK, limit)
        is_found = False
        segment = 0
        while segment < len(line) - 1:
            fraction, distance, offset = _project(line, segment, x, y)
            if distance < best:
                best, best_segment, is_found = distance, segment, True
                found[0, count] = segment + fraction
                found[1, count] = distance
                found[2, count] = offset
            segment += 1 + int((distance - best) / longest)
        if is_found:
            indices[count] = point
            count += 1
    return count
