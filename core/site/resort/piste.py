"""The layout of a piste: its graded surface, marker poles in the colour of its difficulty, and safety nets.

Its *furniture* is made of boxes, cylinders and balls, as arrays with a row for each, from `hill.pieces`:
`upright(feet, height, width, depth)`, `beams(starts, ends, width, depth)` and `placed(centres, sizes)`. The
numbers in those calls are the model's dimensions in metres. A `GroundFunction` gives the terrain's height at
X and Y, or NaN beyond it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...geometry.polylines import resample_evenly
from ...geometry.quad_mesh import QuadMesh, grid_mesh
from ...runtime.arrays import Floats, Mask
from ...runtime.errors import RidgeliftError
from ..hill import pieces
from ..hill.earthworks import GroundFunction
from ..hill.inlays import signed_distances
from ..hill.pieces import BALL, CYLINDER, xyz
from .routes import SPACING, downhill_plan
from .settings import PisteSettings

COLUMNS = 7  # vertices across a piste
_CENTRE = COLUMNS // 2
# The steepest gradient of each Alpine grade (ÖNORM S 4611). Green is the French grade for beginners.
GRADES = {"Green": 0.15, "Blue": 0.25, "Red": 0.4, "Black": np.inf}

# Lengths are in metres.
_MAX_SMOOTHING_PASSES = 12
_PLAN_SMOOTHING = 0.8  # half widths, in each pass
_MAX_CURVATURE = 0.8  # times the half width. At 1, the inner edge would fold.
_CROSS_SLOPE_KEPT = 0.4  # of the natural ground's
_MAX_CROSS_SLOPE = 0.1
_GRADIENT_SMOOTHING = 20
_JUNCTION_BLEND = 45.0  # within which a piste bends to the surface of another
_JUNCTION_LIFT = 0.04  # above that surface, so that the two do not flicker

_EDGE_WEIGHT, _INNER_WEIGHT = 0.85, 0.15  # Poles and nets stand between the two outermost columns.
_JUNCTION_CLEARANCE = 4  # from a pole or a net to another piste
_ROWS_PER_POLE = 6
_DROP_DISTANCE = 12  # beyond the edge, where the fall of the ground is measured
_DROP_SMOOTHING = 3  # rows
_MIN_NETTED_DROP = 5
_NET_CORD_HEIGHTS = np.linspace(0.2, 1.6, 7)
_NET_UPRIGHTS = 6  # in a row's length. The first is a post, and the others are cords.


@dataclass(frozen=True)
class Piste:
    """A groomed ski run, as a strip of quads."""

    grid: Floats  # (rows, COLUMNS, 3): rows from the top, and columns from the skier's right
    gradients: Floats  # fall over run, at each row
    drops: Floats  # (rows, 2): metres that the ground falls beside the right and the left edge

    @classmethod
    def along(cls, line: Floats, ground: GroundFunction, settings: PisteSettings) -> Self:
        """Return a piste that follows a line, smoothed along its length and nearly level across."""
        half_width = settings.width / 2
        plan = _with_wide_bends(downhill_plan(line, ground, 2 * settings.width), half_width)
        _refuse_crossing(plan, settings.width)
        # Horizontal vectors are complex numbers here, so a factor of 1j turns one to the left.
        centre_line = plan[:, 0] + 1j * plan[:, 1]
        steps = np.gradient(centre_line)
        columns = np.linspace(-half_width, half_width, COLUMNS)
        offsets = np.array([-half_width - _DROP_DISTANCE, *columns, half_width + _DROP_DISTANCE])
        xy = centre_line[:, None] + 1j * (steps / np.abs(steps))[:, None] * offsets
        natural = ground(xy.real, xy.imag)
        underneath = natural[:, 1:-1]
        if np.isnan(underneath).any():
            raise RidgeliftError("it runs too near the terrain's edge")

        sigma = settings.grading / 2 / SPACING
        profile = _gaussian_smoothed(underneath.mean(axis=1), sigma)
        cross_slopes = _CROSS_SLOPE_KEPT * (underneath[:, -1] - underneath[:, 0]) / settings.width
        cross_slopes = _gaussian_smoothed(
            np.clip(cross_slopes, -_MAX_CROSS_SLOPE, _MAX_CROSS_SLOPE), 2 * sigma
        )
        heights = profile[:, None] + cross_slopes[:, None] * columns
        return cls(
            grid=xyz(xy.real[:, 1:-1], xy.imag[:, 1:-1], heights),
            gradients=_gaussian_smoothed(
                -np.gradient(profile) / np.abs(steps), _GRADIENT_SMOOTHING / SPACING
            ),
            drops=heights[:, [0, -1]] - natural[:, [0, -1]],
        )

    @property
    def mesh(self) -> QuadMesh:
        return grid_mesh(self.grid)

    @property
    def length(self) -> float:
        """Metres along its centre line, on the slope."""
        return float(np.linalg.norm(np.diff(self.grid[:, _CENTRE], axis=0), axis=1).sum())

    def _signed_distances(self, positions: Floats) -> Floats:
        """Return how far outside its edge each position is in plan, which is negative within."""
        outline = np.vstack([self.grid[:, 0], self.grid[::-1, -1]])
        return signed_distances(outline, positions.reshape(-1, 3)[:, :2])[0].reshape(positions.shape[:-1])

    def _heights_at(self, positions: Floats) -> Floats:
        """Return the height of the nearest row's tangent plane, which carries the surface past its edges."""
        centres = self.grid[:, _CENTRE]
        xy = positions.reshape(-1, 3)[:, :2]
        rows = np.array([np.linalg.norm(centres[:, :2] - point, axis=1).argmin() for point in xy], int)
        normals = np.cross(np.gradient(centres, axis=0), self.grid[:, -1] - self.grid[:, 0])[rows]
        rises = -((xy - centres[rows, :2]) * normals[:, :2]).sum(axis=1) / normals[:, 2]
        return (centres[rows, 2] + rises).reshape(positions.shape[:-1])

    def blended_into(self, others: Sequence[Self]) -> Self:
        """Return a copy that takes the surface of each other piste where it crosses or joins that one."""
        grid = self.grid.copy()
        for other in others:
            nearness = np.clip(1 - other._signed_distances(grid) / _JUNCTION_BLEND, 0, 1)
            weights = nearness**2 * (3 - 2 * nearness)
            is_near = nearness > 0
            rises = other._heights_at(grid[is_near]) + _JUNCTION_LIFT - grid[is_near, 2]
            grid[is_near, 2] += rises * weights[is_near]
        return replace(self, grid=grid)

    def furniture(self, has_nets: bool, others: Sequence[Self] = ()) -> dict[str, Floats]:
        """Return its poles and nets, under the name of each part. None stands on one of `others`."""
        edges = np.asarray(
            _EDGE_WEIGHT * self.grid[:, [0, -1]] + _INNER_WEIGHT * self.grid[:, [1, -2]], float
        )
        is_clear = np.ones(edges.shape[:2], bool)
        for other in others:
            is_clear &= other._signed_distances(edges) > _JUNCTION_CLEARANCE
        parts = self._markers(edges, is_clear)
        is_exposed = _gaussian_smoothed(np.nan_to_num(self.drops), _DROP_SMOOTHING) > _MIN_NETTED_DROP
        needs_net = (is_clear & is_exposed)[:-1]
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
