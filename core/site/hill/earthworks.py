"""The cut and fill that make any ground meet a ski hill, and the height at which a hill needs the least.

Lengths are in metres. In the hill's own frame, the origin is the edge of the take-off table, +X is downhill.
The in-run is the ramp above that edge, and the landing slope is all that is below it, to the outrun's end.

A `Profile` is the hill's centre line: `x`, `height` and `half_width` describe the landing slope, `U` is the X
and Z at which it levels out, and `inrun` has rows of X and Z from the edge upwards. Its certificate holds the
hill's dimensions.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...runtime.arrays import Floats
from ..earthworks.grading import GroundFunction, Located, Plan, Works, graded_ground
from ..modelling.pieces import xyz
from .frames import into_frame, out_of_frame
from .height_grid import HeightGrid
from .profile import Profile
from .surface import outline

_EDGE_LENGTH = 2.5  # of the ground's mesh
_REACH, _REACH_PER_K = 60, 0.3  # The second is for each metre of a usual jump, the certificate's w.
_SHOULDER = 2.0  # of level ground beside the landing slope
_INRUN_SHOULDER = 4.0  # beside the in-run, and twice as much behind it
_INRUN_CLEARANCE = 1.0  # between the in-run and the ground below it
_FURNITURE_REACH = 40  # from the landing slope's edge and from the in-run's top
_CLEARING = 28.0  # round the hill, which leaves room for its stands
_GRID_SPACING = 2.0

_PROFILE_SAMPLES = 16
_SAMPLED_OUTRUN = 30
_OFF_TERRAIN_COST = 100  # metres of cut or fill that a sample beyond the terrain counts as
_MAX_TABLE_DEPTH = 2.0  # below the natural ground


class Placement(NamedTuple):
    """Where a hill stands."""

    origin: tuple[float, float, float]
    heading: float  # of downhill, in radians anticlockwise from +X


_OWN_FRAME = Placement((0, 0, 0), 0)


@dataclass(frozen=True)
class _HillWorks(Works):
    """A part of a hill that the ground makes way for."""

    profile: Profile
    placement: Placement
    clearing = _CLEARING

    @property
    def reach(self) -> float:
        return _REACH + _REACH_PER_K * self.profile.certificate.w

    @property
    def edge_length(self) -> float:
        return _EDGE_LENGTH

    def _plan_of(self, edge: Floats, half_width: float) -> Plan:
        """Return a plan with this (n, 3) edge in the hill's frame, and the whole hill's centre line."""
        ends = xyz(np.array([self.profile.inrun[-1, 0], self.profile.x[-1]]), 0, 0)
        ring, line = (out_of_frame(points, *self.placement)[:, :2] for points in (edge, ends))
        return Plan(ring, line, half_width)

    def _in_own_frame(self, points: Floats) -> Floats:
        """Return the points' X and Y in the hill's frame, as (2, n)."""
        return into_frame(xyz(points[:, 0], points[:, 1], 0), *self.placement).T[:2]


@dataclass(frozen=True)
class Landing(_HillWorks):
    """A hill's landing slope, which replaces the ground."""

    shoulder = _SHOULDER

    def outline(self) -> Floats:
        """Return the landing slope's edge, from above."""
        return out_of_frame(outline(self.profile), *self.placement)[:, :2]

    def plan(self) -> Plan:
        """Return its edge and the hill's centre line, for drawings."""
        return self._plan_of(outline(self.profile), float(self.profile.half_width(self.profile.x).max()))

    def locate(self, points: Floats, limit: float) -> Located:
        """Return the distances to the landing slope, and its height level with each point."""
        x, y = self._in_own_frame(points)
        distances = distance_to_landing(self.profile, x, y)
        near = np.flatnonzero(distances < limit)
        return Located(near, distances[near], self.profile.height(x[near]) + self.placement.origin[2])


@dataclass(frozen=True)
class Inrun(_HillWorks):
    """A hill's in-run. It stands on a tower, so the ground under it is cut, but never filled."""

    fills = False
    shoulder = _INRUN_SHOULDER

    def plan(self) -> Plan:
        """Return its edge and the hill's centre line, for drawings."""
        half_width = self.profile.certificate.widths[0] / 2
        top_x = self.profile.inrun[-1, 0]
        return self._plan_of(
            xyz(np.array([top_x, 0, 0, top_x]), half_width * np.array([-1, -1, 1, 1]), 0), half_width
        )

    def locate(self, points: Floats, limit: float) -> Located:
        """Return the distances to the in-run, and the highest that the ground may be under it."""
        x, y = self._in_own_frame(points)
        certificate = self.profile.certificate
        inrun_width, *_ = certificate.widths
        along = np.clip(x, self.profile.inrun[-1, 0] - _INRUN_SHOULDER, 0)
        distances = np.hypot(x - along, np.maximum(np.abs(y) - inrun_width / 2, 0))
        near = np.flatnonzero(distances < limit)
        clearance = min(_INRUN_CLEARANCE, certificate.s)  # s is the table's height.
        levels = self.profile.inrun_height(along[near]) - clearance + self.placement.origin[2]
        return Located(near, distances[near], levels)


def works_of(profile: Profile, placement: Placement, shapes_landing: bool) -> list[Works]:
    """Return a hill's works. Without `shapes_landing`, the ground itself serves as its landing slope."""
    inrun = Inrun(profile, placement)
    return [inrun, Landing(profile, placement)] if shapes_landing else [inrun]


def distance_to_landing(profile: Profile, x: Any, y: Any) -> Any:
    """Return the horizontal distance from each point to the landing slope, which is 0 on it."""
    return np.hypot(x - np.clip(x, 0, profile.x[-1]), np.maximum(np.abs(y) - profile.half_width(x), 0))


def ground_round(profile: Profile, natural: GroundFunction, shapes_landing: bool = True) -> GroundFunction:
    """Return the ground in the hill's frame, cut and filled to meet it. Where none is known, it is level."""
    graded = graded_ground(works_of(profile, _OWN_FRAME, shapes_landing), natural)

    def ground(x: Any, y: Any) -> Any:
        z = graded(x, y)
        return np.where(np.isnan(z), profile.height(x), z)

    return ground


def sampled_round(profile: Profile, placement: Placement, ground: GroundFunction) -> HeightGrid:
    """Return the ground in the hill's own frame, as far out as its furniture stands."""
    half_width = profile.half_width(profile.x).max() + _FURNITURE_REACH
    x = np.arange(profile.inrun[-1, 0] - _FURNITURE_REACH, profile.x[-1] + half_width, _GRID_SPACING)
    y = np.arange(-half_width, half_width + _GRID_SPACING, _GRID_SPACING)
    nodes = out_of_frame(xyz(x[:, None], y, 0), *placement)
    heights = ground(nodes[..., 0], nodes[..., 1]) - placement.origin[2]
    return HeightGrid((float(x[0]), float(y[0])), _GRID_SPACING, heights)


def best_placement(profile: Profile, ground: GroundFunction, point: Any, headings: Any) -> Placement | None:
    """Return the height and the one of these headings that move the least earth, for a table over a point.

    The table is never sunk more than a little into the ground. The result is None if there is no ground.
    """
    x = np.linspace(0, profile.U[0] + _SAMPLED_OUTRUN, _PROFILE_SAMPLES)
    lines = np.array([out_of_frame(xyz(x, 0, 0), point, heading) for heading in headings])
    heights = ground(lines[..., 0], lines[..., 1])
    # By heading and sample: the height of the origin that would put the slope on the ground there.
    ideal_levels = heights - profile.height(x)
    is_over_ground = np.isfinite(ideal_levels).any(axis=1)
    if not is_over_ground.any():
        return None
    headings, heights, ideal_levels = (
        np.array(each)[is_over_ground] for each in (headings, heights, ideal_levels)
    )
    levels = np.fmax(np.nanmedian(ideal_levels, axis=1), heights[:, 0] - _MAX_TABLE_DEPTH)
    best = np.nan_to_num(np.abs(ideal_levels - levels[:, None]), nan=_OFF_TERRAIN_COST).sum(axis=1).argmin()
    return Placement((point[0], point[1], float(levels[best])), float(headings[best]))
