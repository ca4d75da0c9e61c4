"""The layout of a piste: its graded surface, marker poles in the colour of its difficulty, and safety nets.

Its *furniture* is made of boxes, cylinders and balls, as arrays with a row for each, from `hill.pieces`:
`upright(feet, height, width, depth)`, `beams(starts, ends, width, depth)` and `make_pieces(centres, sizes)`.
The numbers in those calls are the model's dimensions in metres. A `GroundFunction` gives the terrain's height
at X and Y, or NaN beyond it. *Works* are what the ground is cut and filled to meet, and a piste is one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ...geometry.polyline_distance import Nearest, nearest_on_polyline
from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats, Mask
from ...runtime.errors import RidgeliftError
from ..earthworks.grading import GroundFunction, Located, Plan, Works, graded_ground
from ..hill import pieces
from ..hill.pieces import BALL, CYLINDER, xyz
from .routes import SPACING, downhill_plan
from .settings import PisteSettings

# The steepest gradient of each Alpine grade (ÖNORM S 4611). Green is the French grade for beginners.
GRADES = {"Green": 0.15, "Blue": 0.25, "Red": 0.4, "Black": np.inf}

# Lengths are in metres.
_MAX_SMOOTHING_PASSES = 12
_PLAN_SMOOTHING = 0.8  # half widths, in each pass
_MAX_CURVATURE = 0.8  # times the half width. At 1, the inner edge would fold.
_CROSS_SLOPE_KEPT = 0.4  # of the natural ground's
_MAX_CROSS_SLOPE = 0.1
_GRADIENT_SMOOTHING = 20
_COLUMNS = 7  # samples of the ground across a piste
_BANK_REACH = 90.0
_MAX_EDGE_LENGTH, _MIN_EDGES_ACROSS = 7.0, 4  # of its mesh

_FURNITURE_OFFSET = 0.95  # half widths from the middle, where poles and nets stand
_JUNCTION_CLEARANCE = 4  # from a pole or a net to another piste, a ski hill or a mesh that is set in
_ROWS_PER_POLE = 6
_DROP_DISTANCE = 12  # beyond the edge, where the fall of the ground is measured
_DROP_SMOOTHING = 3  # rows
_MIN_NETTED_DROP = 5
_NET_CORD_HEIGHTS = np.linspace(0.2, 1.6, 7)
_NET_UPRIGHTS = 6  # in a row's length. The first is a post, and the others are cords.


@dataclass(frozen=True)
class Piste(Works):
    """A groomed ski run: a strip of even width, described by rows across it from the top."""

    centres: Floats  # (rows, 3), evenly spaced
    cross_slopes: Floats  # rise over run towards the skier's left, at each row
    width: float
    is_piste = True

    @classmethod
    def along(cls, line: Floats, ground: GroundFunction, settings: PisteSettings) -> Self:
        """Return a piste that follows a line, smoothed along its length and nearly level across."""
        half_width = settings.width / 2
        plan = _with_wide_bends(downhill_plan(line, ground, 2 * settings.width), half_width)
        _refuse_crossing(plan, settings.width)
        underneath = ground(*_beside(plan, np.linspace(-half_width, half_width, _COLUMNS)))
        if np.isnan(underneath).any():
            raise RidgeliftError("it runs too near the terrain's edge")
        sigma = settings.grading / 2 / SPACING
        profile = _gaussian_smoothed(underneath.mean(axis=1), sigma)
        cross_slopes = _CROSS_SLOPE_KEPT * (underneath[:, -1] - underneath[:, 0]) / settings.width
        cross_slopes = np.clip(cross_slopes, -_MAX_CROSS_SLOPE, _MAX_CROSS_SLOPE)
        return cls(
            np.column_stack([plan, profile]), _gaussian_smoothed(cross_slopes, 2 * sigma), settings.width
        )

    @property
    def reach(self) -> float:
        return _BANK_REACH

    @property
    def edge_length(self) -> float:
        return min(self.width / _MIN_EDGES_ACROSS, _MAX_EDGE_LENGTH)

    @property
    def half_width(self) -> float:
        return self.width / 2

    @cached_property
    def _spacing(self) -> float:
        """The metres from one row to the next, in plan."""
        return float(np.linalg.norm(np.diff(self.centres[:, :2], axis=0), axis=1).mean())

    @property
    def gradients(self) -> Floats:
        """The fall over the run at each row, smoothed."""
        falls = -np.gradient(self.centres[:, 2], self._spacing)
        return _gaussian_smoothed(falls, _GRADIENT_SMOOTHING / SPACING)

    @property
    def length(self) -> float:
        """Metres along its centre line, on the slope."""
        return float(np.linalg.norm(np.diff(self.centres, axis=0), axis=1).sum())

    def plan(self) -> Plan:
        """Return its edge and its centre line, for drawings."""
        right, left = np.dstack(_beside(self.centres, self.half_width * np.array([-1, 1]))).swapaxes(0, 1)
        return Plan(np.vstack([right, left[::-1]]), self.centres[:, :2], self.half_width)

    def nearest(self, points: Floats, limit: float) -> Nearest:
        """Return the nearest point of the centre line, for at least the points within `limit` of it."""
        return nearest_on_polyline(self.centres, points, limit + self.half_width)

    def locate(self, points: Floats, limit: float) -> Located:
        """Return the signed distances to the piste, whose ends are square, and its nearest heights."""
        indices, stations, distances, offsets = self.nearest(points, limit)
        rows = np.arange(len(self.centres))
        rows_to_end = np.minimum(stations, rows[-1] - stations)
        is_past_end = rows_to_end == 0
        offsets = np.where(is_past_end, offsets, np.copysign(distances, offsets))
        past_side = np.abs(offsets) - self.half_width
        past_end = np.sqrt(np.maximum(distances**2 - offsets**2, 0)) - rows_to_end * self._spacing
        is_past_corner = (past_side > 0) & (past_end > 0)
        distances = np.where(is_past_corner, np.hypot(past_side, past_end), np.maximum(past_side, past_end))
        rises = np.interp(stations, rows, self.cross_slopes) * offsets.clip(-self.half_width, self.half_width)
        levels = np.interp(stations, rows, self.centres[:, 2]) + rises
        is_near = distances < limit
        return Located(indices[is_near], distances[is_near], levels[is_near])

    def furniture(self, has_nets: bool, natural: GroundFunction, works: Sequence[Works]) -> dict[str, Floats]:
        """Return its poles and nets, under the name of each part.

        `works` include this piste. The poles stand on the ground that they all grade, but on no other.
        """
        x, y = _beside(self.centres, _FURNITURE_OFFSET * self.half_width * np.array([-1, 1]))
        edges = xyz(x, y, graded_ground(works, natural)(x, y))
        is_clear = np.isfinite(edges[..., 2])
        for other in works:
            if other.cuts and other.digest != self.digest:
                is_clear.flat[other.locate(edges.reshape(-1, 3), _JUNCTION_CLEARANCE).indices] = False
        parts = self._markers(edges, is_clear)
        beyond = natural(*_beside(self.centres, (self.half_width + _DROP_DISTANCE) * np.array([-1, 1])))
        drops = _gaussian_smoothed(np.nan_to_num(edges[..., 2] - beyond), _DROP_SMOOTHING)
        needs_net = (is_clear & (drops > _MIN_NETTED_DROP))[:-1] & is_clear[1:]
        if has_nets and needs_net.any():
            parts["Nets"] = _nets(edges[:-1][needs_net], edges[1:][needs_net])
        return parts

    def _markers(self, edges: Floats, is_clear: Mask) -> dict[str, Floats]:
        """Return poles along the (rows, 2, 3) edges where they are clear, grouped by the grade's colour."""
        grades = np.searchsorted(list(GRADES.values()), self.gradients)
        parts = {}
        for grade, color in enumerate(GRADES):
            is_marked = is_clear & (grades[:, None] == grade)
            feet = edges[::_ROWS_PER_POLE][is_marked[::_ROWS_PER_POLE]]
            if len(feet):
                poles = pieces.upright(feet, 2.2, 0.09, shape=CYLINDER)
                balls = pieces.make_pieces(feet + (0, 0, 2.3), (0.55, 0.55, 0.55), shape=BALL)
                parts[f"{color} Markers"] = np.vstack([poles, balls])
        return parts


def _beside(line: Floats, offsets: Floats) -> tuple[Floats, Floats]:
    """Return the X and the Y, each (rows, offsets), of points at these distances to the left of a line."""
    # Horizontal vectors are complex numbers here, so a factor of 1j turns one to the left.
    centres = line[:, 0] + 1j * line[:, 1]
    steps = np.gradient(centres)
    xy = centres[:, None] + 1j * (steps / np.abs(steps))[:, None] * offsets
    return xy.real, xy.imag


def _nets(starts: Floats, ends: Floats) -> Floats:
    """Return the pieces of a panel of netting from each start to its end."""
    cords = [pieces.beams(starts + (0, 0, z), ends + (0, 0, z), 0.02, 0.07) for z in _NET_CORD_HEIGHTS]
    uprights = [
        pieces.upright(starts + fraction * (ends - starts), 1.65, 0.05 if fraction else 0.1)
        for fraction in np.arange(_NET_UPRIGHTS) / _NET_UPRIGHTS
    ]
    return np.vstack(cords + uprights)


def _gaussian_smoothed(values: Floats, sigma: float) -> Floats:
    """Return the values blurred along their first axis by `sigma` rows. The two ends keep their values."""
    margin = min(int(3 * sigma) + 1, len(values) - 1)
    weights = np.exp(-0.5 * (np.arange(-margin, margin + 1) / sigma) ** 2)
    padded = np.pad(values, [(margin, margin)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    return np.apply_along_axis(np.convolve, 0, padded, weights / weights.sum(), "valid")


def _with_wide_bends(plan: Floats, half_width: float) -> Floats:
    """Return the centre line, smoothed until no bend is too tight for the piste's width."""
    for _ in range(_MAX_SMOOTHING_PASSES):
        plan = resample_evenly(_gaussian_smoothed(plan, _PLAN_SMOOTHING * half_width / SPACING), SPACING)
        steps = np.gradient(plan[:, 0] + 1j * plan[:, 1])
        bend_angles = np.abs(np.angle(steps[1:] / steps[:-1]))
        if (bend_angles * half_width < _MAX_CURVATURE * np.abs(steps[1:])).all():
            return plan
    raise RidgeliftError("it turns too tightly for its width")


def _refuse_crossing(plan: Floats, width: float) -> None:
    """Raise an error if two parts of the centre line come within the piste's width of each other."""
    stride = max(int(width / 2 / SPACING), 1)
    xy = plan[::stride, 0] + 1j * plan[::stride, 1]
    distances = np.arange(0, len(plan), stride) * SPACING
    is_near_in_plan = np.abs(xy - xy[:, None]) < width
    is_far_along = np.abs(distances - distances[:, None]) > 2 * width
    if (is_near_in_plan & is_far_along).any():
        raise RidgeliftError("it runs into itself: keep its turns further apart than its width")
