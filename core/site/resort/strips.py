"""Strips along a curve: a groomed piste or a road, which is graded, and an ungroomed run or a stream.

*Works* are what the ground is cut and filled to meet, and what plants keep off. A `GroundFunction` gives the
terrain's height at X and Y, or NaN beyond it. Lengths are in metres.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import copysign, sqrt
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from ...geometry.polyline_distance import nearest_on_polyline
from ...geometry.polylines import resample_evenly
from ...geometry.vectors import clamp, lerp, load_row
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import kernel
from ..earthworks.grading import BANK_REACH, GroundFunction, Located, Plan, Works
from .routes import SPACING, downhill_plan, gaussian_smoothed

_MIN_LENGTH = 2 * SPACING
_MAX_SMOOTHING_PASSES = 12
_PLAN_SMOOTHING = 0.8  # half widths, in each pass
_MAX_CURVATURE = 0.6  # times the half width. At 1, the inner edge would fold.
_HAIRPIN_RATIO = 1.5  # Two rows are on different legs if the way along is this much longer than that across.
_LEG_GAP = 2.0  # widths, within which two legs are different strips
_MIN_HALF_WIDTH = 2.5  # to which a strip narrows
_MAX_TAPER = 0.25  # metres of half width, in each metre along it
_CROSS_SLOPE_KEPT = 0.4  # of the natural ground's
_GRADIENT_SMOOTHING = 20
_COLUMNS = 7  # samples of the ground across a strip
_MAX_EDGE_LENGTH = 7.0  # of its mesh
_EDGE_PER_WIDTH = 0.8  # No edge of the mesh can then step over the strip.
_GRADIENT = 3  # its column in `Strip._rows`


@dataclass(frozen=True)
class Strip(Works):
    """A strip that leaves the ground as it is. It is described by rows across it, from its top."""

    centres: Floats  # (rows, 3), evenly spaced
    half_widths: Floats  # at each row
    cross_slopes: Floats  # rise over run towards the left, at each row
    cuts = fills = False
    clearing = 1.5
    max_cross_slope = 0.1

    @classmethod
    def along(cls, line: Floats, ground: GroundFunction, width: float, grading: float) -> list[Self]:
        """Return strips that follow a line, nearly level across, with no bumps shorter than `grading`.

        Bends are widened as far as the line is still covered. Where that is not enough, the strip narrows.
        There is a strip for each leg of a hairpin or a loop, so that legs which meet blend as two pistes do.
        """
        plan = _with_wide_bends(downhill_plan(line, ground, _MIN_LENGTH), width / 2)
        half_widths = _half_widths(plan, width / 2)
        underneath = ground(*_beside(plan, half_widths[:, None] * np.linspace(-1, 1, _COLUMNS)))
        underneath = _without_gaps(underneath)
        sigma = grading / 2 / SPACING
        profile = gaussian_smoothed(underneath.mean(axis=1), sigma)
        cross_slopes = _CROSS_SLOPE_KEPT * (underneath[:, -1] - underneath[:, 0]) / (2 * half_widths)
        cross_slopes = gaussian_smoothed(
            cross_slopes.clip(-cls.max_cross_slope, cls.max_cross_slope), 2 * sigma
        )
        centres = np.column_stack([plan, profile])
        return [cls(centres[leg], half_widths[leg], cross_slopes[leg]) for leg in _legs(plan, width)]

    @property
    def reach(self) -> float:
        return BANK_REACH if self.cuts else self.clearing

    @cached_property
    def half_width(self) -> float:
        return float(self.half_widths.max())

    @cached_property
    def _spacing(self) -> float:
        """The metres from one row to the next, in plan."""
        return float(np.linalg.norm(np.diff(self.centres[:, :2], axis=0), axis=1).mean())

    @cached_property
    def gradients(self) -> Floats:
        """The fall over the run at each row, smoothed."""
        falls = -np.gradient(self.centres[:, 2], self._spacing)
        return gaussian_smoothed(falls, _GRADIENT_SMOOTHING / SPACING)

    @cached_property
    def _rows(self) -> Floats:
        """The level, half width, cross slope and gradient of each row."""
        return np.column_stack([self.centres[:, 2], self.half_widths, self.cross_slopes, self.gradients])

    @property
    def length(self) -> float:
        """Metres along its centre line, on the slope."""
        return float(np.linalg.norm(np.diff(self.centres, axis=0), axis=1).sum())

    def sides(self, outwards: float) -> list[Floats]:
        """Return the X and Y of its right and its left edge from the top, moved outwards by some metres."""
        offsets = np.outer(np.maximum(self.half_widths + outwards, 0), (-1, 1))
        return list(np.dstack(_beside(self.centres, offsets)).swapaxes(0, 1))

    def plan(self) -> Plan:
        """Return its edge and its centre line, for drawings."""
        right, left = self.sides(0)
        return Plan(np.vstack([right, left[::-1]]), self.centres[:, :2], self.half_width)

    def across_and_gradients(self, points: Floats) -> tuple[Floats, Floats]:
        """Return each point's distance from the right edge, and the gradient of the row that it is in."""
        _, stations, _, offsets = nearest_on_polyline(
            self.centres, points, float(np.ptp(points)) + self.length
        )
        return offsets + self.half_width, self.gradients[np.rint(stations).astype(int)]

    def along_and_half_widths(self, points: Floats) -> tuple[Floats, Floats]:
        """Return each point's distance in plan from the top, and the half width of the row that it is in."""
        stations = nearest_on_polyline(self.centres, points, float(np.ptp(points)) + self.length).stations
        return stations * self._spacing, self.half_widths[np.rint(stations).astype(int)]

    def locate(self, points: Floats, limit: float) -> Located:
        """Return the signed distances to the strip, whose ends are square, and its nearest heights."""
        nearest = nearest_on_polyline(self.centres, points, limit + self.half_width)
        count = _locate(self._rows, self._spacing, float(limit), *nearest)
        return Located(nearest.indices[:count], nearest.distances[:count], nearest.offsets[:count])


@dataclass(frozen=True)
class Piste(Strip):
    """A groomed ski run, for which the ground is cut and filled."""

    is_piste = cuts = fills = True
    clearing = 6.0

    @cached_property
    def edge_length(self) -> float:
        return min(2 * _EDGE_PER_WIDTH * float(self.half_widths.min()), _MAX_EDGE_LENGTH)


@dataclass(frozen=True)
class Road(Piste):
    """A road. It is graded like a piste, and blends with any that it crosses."""

    clearing = 3.0
    max_cross_slope = 0.02


@kernel
def _locate(
    rows: Floats,
    spacing: float,
    limit: float,
    indices: Integers,
    stations: Floats,
    distances: Floats,
    offsets: Floats,
) -> int:
    """Turn a `Nearest` on the centre line into a `Located`, in place, and return its number of points.

    The levels take the place of the offsets.
    """
    count, last = 0, len(rows) - 1
    for point in range(len(indices)):
        station, distance = stations[point], distances[point]
        row = min(int(station), last - 1)
        level, half_width, cross_slope = lerp(load_row(rows, row), load_row(rows, row + 1), station - row)
        rows_to_end = min(station, last - station)
        offset = offsets[point] if rows_to_end == 0 else copysign(distance, offsets[point])
        past_side = abs(offset) - half_width
        past_end = sqrt(max((distance - offset) * (distance + offset), 0.0)) - rows_to_end * spacing
        is_past_corner = past_side > 0 and past_end > 0
        distance = sqrt(past_side**2 + past_end**2) if is_past_corner else max(past_side, past_end)
        if distance < limit:
            level += cross_slope * clamp(offset, -half_width, half_width)
            # Past an end, the level goes on at the same gradient, so a run joins the next without a kink.
            level += max(past_end, 0.0) * (rows[0, _GRADIENT] if station == 0 else -rows[last, _GRADIENT])
            indices[count], distances[count], offsets[count] = indices[point], distance, level
            count += 1
    return count


def _beside(line: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    """Return the X and the Y of points to the left of a line, at (rows, any number) distances."""
    # Horizontal vectors are complex numbers here, so a factor of 1j turns one to the left.
    centres = line[:, 0] + 1j * line[:, 1]
    xy = centres[:, None] + 1j * np.exp(1j * np.angle(np.gradient(centres)))[:, None] * offsets
    return xy.real, xy.imag


def _without_gaps(heights: Floats) -> Floats:
    """Return (rows, columns) heights in which any beyond the terrain's edge are their row's mean."""
    is_known = np.isfinite(heights)
    counts = is_known.sum(axis=1)
    rows = np.flatnonzero(counts)
    means = np.interp(np.arange(len(heights)), rows, np.nansum(heights[rows], axis=1) / counts[rows])
    return np.where(is_known, heights, means[:, None])


def _curvatures(plan: Floats) -> Floats:
    """Return a line's curvature at each point, without its sign."""
    steps = np.gradient(plan[:, 0] + 1j * plan[:, 1])
    return np.abs(np.gradient(np.unwrap(np.angle(steps)))) / np.maximum(np.abs(steps), 1e-9)


def _with_wide_bends(drawn: Floats, half_width: float) -> Floats:
    """Return a line smoothed until no bend is too tight for this width, or until it would leave the line."""
    plan = drawn
    for number in range(_MAX_SMOOTHING_PASSES):
        smoothed = resample_evenly(gaussian_smoothed(plan, _PLAN_SMOOTHING * half_width / SPACING), SPACING)
        if number and len(nearest_on_polyline(smoothed, drawn, half_width).indices) < len(drawn):
            break
        plan = smoothed
        if _curvatures(plan).max() * half_width < _MAX_CURVATURE:
            break
    return plan


def _half_widths(plan: Floats, half_width: float) -> Floats:
    """Return the half width at each row, which is less in a tight bend."""
    limits = _MAX_CURVATURE / np.maximum(_curvatures(plan), _MAX_CURVATURE / half_width)
    # Each row's limit spreads to the others as a cone, first forwards and then backwards.
    ramp = _MAX_TAPER * SPACING * np.arange(len(plan))
    limits = np.minimum.accumulate(limits - ramp) + ramp
    limits = np.minimum.accumulate((limits + ramp)[::-1])[::-1] - ramp
    return limits.clip(min(_MIN_HALF_WIDTH, half_width), half_width)


def _legs(plan: Floats, width: float) -> list[slice]:
    """Return stretches of a line, none of which comes back near itself. Each overlaps the one before."""
    first, second = KDTree(plan).query_pairs(_LEG_GAP * width, output_type="ndarray").T
    gaps = np.linalg.norm(plan[first] - plan[second], axis=1)
    is_hairpin = SPACING * (second - first) > _HAIRPIN_RATIO * gaps + SPACING
    starts = [0]
    while len(returns := second[is_hairpin & (first >= starts[-1])]):
        starts.append(int(returns.min()) - 1)
    return [slice(max(start - 1, 0), stop + 1) for start, stop in pairwise([*starts, len(plan)])]
