"""Finding the nearest point on a polyline, in plan, for many points at once.

The search uses a strip tree (Ballard, 1981): a *chord* joins the ends of a run of segments, and the whole run
lies within its *deviation* of it. A run whose chord is too far from a point is skipped.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import inline, kernel

_TINY_LENGTH = 1e-9  # It prevents a division by zero.
_BOUND_SLACK = 1e-6  # so that rounding never hides the segment that gave a bound
_SHORT_RUN, _LONG_RUN = 8, 64  # segments
_X, _Y, _RUN_X, _RUN_Y, _INVERSE_SQUARE, _DEVIATION = range(6)  # the columns of a chord


class Nearest(NamedTuple):
    """Where some points lie beside a polyline."""

    indices: Integers  # of the points that are within the limit
    stations: Floats  # the nearest point on the line, as a fractional index of its vertices
    distances: Floats  # to that point
    offsets: Floats  # from the nearest segment's infinite line, positive to its left


def nearest_on_polyline(line: Floats, points: Floats, limit: float) -> Nearest:
    """Return the nearest point on the line for each of the points within `limit` of it. Z is ignored.

    This is quickest if each point is near the one before it.
    """
    line = np.ascontiguousarray(line, np.float64)
    points = np.ascontiguousarray(points, np.float64)
    chords = np.empty((3, len(line), _DEVIATION + 1))
    indices, found = np.empty(len(points), np.int64), np.empty((3, len(points)))
    count = _search(line, points, float(limit), chords, indices, found)
    return Nearest(indices[:count], found[0, :count], found[1, :count], found[2, :count])


@inline
def _project(chords: Floats, index: int, x: float, y: float) -> tuple[float, float]:
    """Return the fraction along a chord that is nearest to a point, and the point's squared distance."""
    dx, dy = x - chords[index, _X], y - chords[index, _Y]
    run_x, run_y = chords[index, _RUN_X], chords[index, _RUN_Y]
    fraction = min(max((dx * run_x + dy * run_y) * chords[index, _INVERSE_SQUARE], 0.0), 1.0)
    return fraction, (dx - fraction * run_x) ** 2 + (dy - fraction * run_y) ** 2


@inline
def _is_beyond(chords: Floats, index: int, x: float, y: float, distance: float) -> bool:
    """Return whether all of a chord's run is surely further from a point than this distance."""
    return bool(_project(chords, index, x, y)[1] > (distance + chords[index, _DEVIATION]) ** 2)


@inline
def _fill_chords(line: Floats, run: int, chords: Floats) -> None:
    """Write the chord of each run of this many segments. The last run may be shorter."""
    for index, first in enumerate(range(0, len(line) - 1, run)):
        last = min(first + run, len(line) - 1)
        run_x, run_y = line[last, 0] - line[first, 0], line[last, 1] - line[first, 1]
        chords[index, _X], chords[index, _Y] = line[first, 0], line[first, 1]
        chords[index, _RUN_X], chords[index, _RUN_Y] = run_x, run_y
        chords[index, _INVERSE_SQUARE] = 1 / (run_x * run_x + run_y * run_y + _TINY_LENGTH**2)
        squared = 0.0
        for vertex in range(first + 1, last):
            squared = max(squared, _project(chords, index, line[vertex, 0], line[vertex, 1])[1])
        chords[index, _DEVIATION] = sqrt(squared) + _BOUND_SLACK


@inline
def _extent(line: Floats, axis: int, margin: float) -> tuple[float, float]:
    """Return the least and the greatest of the line's coordinates on an axis, moved apart by a margin."""
    low = high = line[0, axis]
    for vertex in range(len(line)):
        low, high = min(low, line[vertex, axis]), max(high, line[vertex, axis])
    return low - margin, high + margin


@kernel
def _search(
    line: Floats, points: Floats, limit: float, chords: Floats, indices: Integers, found: Floats
) -> int:
    """Write the fields of `Nearest` to `indices` and the rows of `found`, and return how many there are.

    The last point's nearest segment gives a first bound. `chords` is room for three levels of the tree.
    """
    segments, short_runs, long_runs = chords[0], chords[1], chords[2]
    _fill_chords(line, 1, segments)
    _fill_chords(line, _SHORT_RUN, short_runs)
    _fill_chords(line, _LONG_RUN, long_runs)
    west, east = _extent(line, 0, limit)
    south, north = _extent(line, 1, limit)
    end = len(line) - 1
    count = nearest = 0
    for point in range(len(points)):
        x, y = points[point, 0], points[point, 1]
        if not (west <= x <= east and south <= y <= north):
            continue
        bound = min(sqrt(_project(segments, nearest, x, y)[1]) + _BOUND_SLACK, limit)
        least = first_least = bound * bound
        for long_start in range(0, end, _LONG_RUN):
            if _is_beyond(long_runs, long_start // _LONG_RUN, x, y, bound):
                continue
            for start in range(long_start, min(long_start + _LONG_RUN, end), _SHORT_RUN):
                if _is_beyond(short_runs, start // _SHORT_RUN, x, y, bound):
                    continue
                for segment in range(start, min(start + _SHORT_RUN, end)):
                    squared = _project(segments, segment, x, y)[1]
                    if squared < least:
                        least, nearest = squared, segment
                bound = sqrt(least)
        if least < first_least:
            dx, dy = x - line[nearest, 0], y - line[nearest, 1]
            across = segments[nearest, _RUN_X] * dy - segments[nearest, _RUN_Y] * dx
            indices[count] = point
            found[0, count] = nearest + _project(segments, nearest, x, y)[0]
            found[1, count] = bound
            found[2, count] = across * sqrt(segments[nearest, _INVERSE_SQUARE])
            count += 1
    return count
