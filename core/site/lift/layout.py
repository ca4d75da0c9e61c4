"""The layout of a lift: its line from above, and then its stations, towers and rope from the side.

A `GroundFunction` gives the terrain's height at X and Y, or NaN beyond it. *Works* are what the ground is cut
and filled to meet, such as pistes. A *support* is a sample at which the rope is held. The first two and the
last two are in the stations. Left and right are as seen from the top station. Lengths are in metres.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from ...geometry.polyline_distance import nearest_on_polyline
from ...geometry.polylines import plan_length
from ...runtime.arrays import Floats, Mask
from ...runtime.errors import RidgeliftError
from ..earthworks.grading import GroundFunction, Located, Works, grade, graded_ground
from . import supports as supporting
from .designs import Design, design_for
from .settings import LiftSettings
from .supports import Profile

_MAX_LENGTH = 20_000.0
_MIN_STRAIGHTNESS = 0.5  # the distance between a line's ends, over its length
_MAX_BEND = np.radians(120)
_MIN_POINT_SPACING = 3.0  # Points that are nearer to the one before, or to the far end, get no tower.
_MAX_STATION_FRACTION = 0.75  # of the way to the nearest point, and of the way to the middle of the line
_CARRIER_REACH = 1.5  # from the rope to the outside of a carrier
_CLEARING_REACH = 20.0
_YARD_RADIUS, _YARD_SETBACK = 13.0, 5.0  # of the clearing round an aerial lift's station, and behind its end
_DECK_HEIGHT = 0.2  # of a station's floor above the highest ground under it
_TOWER_SETBACK = 3.0  # from a piste, a ski hill or a mesh that is set in
_CLEARANCE_GRADIENT = 0.2  # Away from a station, the clearance that is required grows at this rate,
_GENTLE_CLEARANCE_GRADIENT = 0.04  # or at this one, where it must not call for another tower.
_FULL_HEADROOM_SPANS = 0.5  # A tower that is fewer spans from a station has less headroom,
_MIN_HEADROOM = 0.3  # down to this fraction.
_MIN_CLIMB_OUT = 15.0  # from a station, within which the full clearance is never required
_LONGEST_MAPPED_SPANS = 2.5  # A longer gap between points, in usual spans, has towers that were not mapped.


@dataclass(frozen=True)
class LiftLine(Works):
    """The strip under a lift. It leaves the ground as it is, but no plant stands on it."""

    points: Floats  # (n, 2): the top station, each point that must have a tower, and the bottom station
    samples: Floats  # (m, 2), from the top station, with one at each of the points
    given: list[int]  # the samples that are supports whatever the ground is like
    design: Design
    cuts = fills = False

    @classmethod
    def along(cls, line: Floats, ground: GroundFunction, settings: LiftSettings) -> Self:
        """Return the strip from a line's higher end to its lower one: straight, or through its points."""
        if np.linalg.norm(line[-1, :2] - line[0, :2]) < _MIN_STRAIGHTNESS * plan_length(line):
            raise RidgeliftError("a lift runs straight, and this line turns back on itself")
        first_height, last_height = ground(*line[[0, -1], :2].T)
        plan = line[:, :2] if first_height >= last_height else line[::-1, :2]
        points = _spaced_points(plan) if settings.towers_at_points else plan[[0, -1]]
        length = plan_length(points)
        design = design_for(settings, length)
        if not design.min_length <= length <= _MAX_LENGTH:
            raise RidgeliftError(
                f"it is {length:,.0f} m long, and has to be from {design.min_length:,.0f}"
                f" to {_MAX_LENGTH:,.0f} m"
            )
        if np.abs(np.diff(_headings(points))).max(initial=0) > _MAX_BEND:
            raise RidgeliftError("a lift can bend at a tower, but this line turns back on itself")
        samples, given = _sampled(points, design)
        if np.isnan(ground(*samples.T)).any():
            raise RidgeliftError("it leaves the terrain")
        return cls(points, samples, given, design)

    @property
    def has_few_towers(self) -> bool:
        """Whether a taller tower is better than another one, as on mapped pylons and on a cable car."""
        return len(self.points) > 2 or self.design.family == "reversible"

    @property
    def reach(self) -> float:
        return _CLEARING_REACH

    def locate(self, points: Floats, limit: float) -> Located:
        """Return the distances to the strip, or to the yard round a station. It has no level of its own."""
        half_width = self.design.gauge / 2 + _CARRIER_REACH
        radius = _YARD_RADIUS if self.design.is_aerial else half_width
        outwards = self.points[[0, -1]] - self.points[[1, -2]]
        yards = self.points[[0, -1]] + _YARD_SETBACK * outwards / np.linalg.norm(
            outwards, axis=1, keepdims=True
        )
        nearest = nearest_on_polyline(self.points, points, limit + radius + _YARD_SETBACK)
        to_yards = np.linalg.norm(points[nearest.indices, None, :2] - yards, axis=2).min(axis=1) - radius
        distances = np.minimum(nearest.distances - half_width, to_yards)
        return Located(nearest.indices, distances, np.zeros(len(distances))).where(distances < limit)


class Station(NamedTuple):
    """One end of a lift."""

    position: Floats  # on its floor, under the end of the line
    yaw: float  # of the direction in which the line leaves it
    length: float  # for which the rope is level
    footing: float  # the Z of the lowest ground under it


@dataclass(frozen=True)
class Lift:
    """A lift on the finished ground, sampled from its top station."""

    design: Design
    ground: Floats  # (samples, 3), along the centre line
    beneath: Floats  # (samples, 2): the ground's Z under the right rope and under the left one
    to_left: Floats  # (samples, 2), from the centre line to the left rope
    profile: Profile
    supports: list[int]
    tops: Floats  # the rope's Z at each sample that is a support
    stations: tuple[Station, Station]  # the top one and the bottom one

    @classmethod
    def over(
        cls, line: LiftLine, natural: GroundFunction, works: Sequence[Works], settings: LiftSettings
    ) -> Self:
        """Return the lift on the ground as the works grade it, with its towers off them where they can be.

        Towers start at the line's points, or evenly spaced. They are then raised, or more are added, until
        the rope clears the ground everywhere.
        """
        plan, design, given = line.samples, line.design, line.given
        finished = graded_ground(works, natural)
        graded = grade(works, np.column_stack([plan, natural(*plan.T)]))
        to_left = _left_normals(plan, given) * design.gauge / 2
        beneath = finished(*np.stack([plan - to_left, plan + to_left]).T)
        beneath = np.where(np.isnan(beneath), graded.heights[:, None], beneath)
        stations = (
            _station(plan[0], plan[given[1]], finished, design),
            _station(plan[-1], plan[given[-2]], finished, design),
        )
        is_mapped = len(line.points) > 2
        is_free = (graded.distances > _TOWER_SETBACK) | (design.family == "rope tow")
        profile = _profile(line, np.maximum(graded.heights, beneath.max(axis=1)), is_free, stations)

        supports, tops = given, profile.usual_tops
        if design.family != "carpet":
            longest_kept = design.span * (_LONGEST_MAPPED_SPANS if is_mapped and not settings.span else 1)
            supports = supporting.spaced_supports(profile, given, design.span, longest_kept)
            if not is_mapped:
                supports = supporting.held_down(profile, supports, design)
            supports, tops = supporting.clear_the_ground(profile, supports, design, line.has_few_towers)
        ground = np.column_stack([plan, graded.heights])
        return cls(design, ground, beneath, to_left, profile, supports, tops, stations)

    @property
    def towers(self) -> list[int]:
        """The samples that have a tower."""
        return [] if self.design.family == "carpet" else self.supports[2:-2]

    def rope_at(self, distances: Floats) -> Floats:
        """Return the rope's Z at these distances in plan from the top station."""
        return supporting.rope_heights(self.profile, self.tops, self.supports, self.design, distances)


def _spaced_points(plan: Floats) -> Floats:
    """Return a line's ends, and those of its inner points that have room for a tower of their own."""
    kept = [plan[0]]
    for point in plan[1:-1]:
        if np.linalg.norm(point - [kept[-1], plan[-1]], axis=1).min() >= _MIN_POINT_SPACING:
            kept.append(point)
    return np.array([*kept, plan[-1]])


def _headings(plan: Floats) -> Floats:
    """Return the angle of each segment of a polyline from the X axis, without jumps of a whole turn."""
    x, y = np.diff(plan, axis=0).T
    return np.unwrap(np.arctan2(y, x))


def _sampled(points: Floats, design: Design) -> tuple[Floats, list[int]]:
    """Return samples along a line, and the indices of those at its points and at its stations' inner ends."""
    along = np.cumsum([0, *np.linalg.norm(np.diff(points, axis=0), axis=1)])
    room = np.minimum(np.diff(along)[[0, -1]], along[-1] / 2)
    top_length, bottom_length = np.minimum(design.station_length, _MAX_STATION_FRACTION * room)
    marks = [0, top_length, *along[1:-1], along[-1] - bottom_length, along[-1]]
    stretches = [
        np.linspace(start, end, int(np.ceil((end - start) / design.sample_spacing)), endpoint=False)
        for start, end in pairwise(marks)
    ]
    distances = np.concatenate([*stretches, along[-1:]])
    samples = np.column_stack([np.interp(distances, along, column) for column in points.T])
    return samples, np.cumsum([0, *map(len, stretches)]).tolist()


def _left_normals(plan: Floats, corners: list[int]) -> Floats:
    """Return a unit vector to the left at each sample. At a corner, it bisects the bend."""
    headings = _headings(plan[corners])
    bisectors = (np.append(headings[0], headings) + np.append(headings, headings[-1])) / 2
    angles = np.interp(np.arange(len(plan)), corners, bisectors)
    return np.column_stack([-np.sin(angles), np.cos(angles)])


def _station(end: Floats, inner_end: Floats, ground: GroundFunction, design: Design) -> Station:
    """Return the station between two points, with its floor above all the ground that carriers pass over."""
    length = float(np.linalg.norm(inner_end - end))
    ahead = (inner_end - end) / length
    reach = design.gauge / 2 + (_CARRIER_REACH if design.is_aerial else 0)
    along, across = np.meshgrid([-reach, 0, length / 2, length], [-reach, 0, reach])
    heights = ground(
        end[0] + along * ahead[0] - across * ahead[1], end[1] + along * ahead[1] + across * ahead[0]
    )
    floor = np.nanmax(heights) + (_DECK_HEIGHT if design.is_aerial else 0)
    return Station(np.append(end, floor), np.arctan2(ahead[1], ahead[0]), length, np.nanmin(heights))


def _profile(line: LiftLine, ground: Floats, is_free: Mask, stations: Sequence[Station]) -> Profile:
    """Return the line from the side. The clearance and the towers grow with the distance from a station."""
    design, given = line.design, line.given
    distances = np.cumsum([0, *np.linalg.norm(np.diff(line.samples, axis=0), axis=1)])
    from_station = np.minimum(distances - distances[given[1]], distances[given[-2]] - distances)
    is_station = from_station <= 0
    gradient = _GENTLE_CLEARANCE_GRADIENT if line.has_few_towers else _CLEARANCE_GRADIENT
    gradient = np.clip((design.clearance - design.station_height) / _MIN_CLIMB_OUT, 0, gradient)
    clearances = np.minimum(design.station_height + gradient * from_station, design.clearance)
    tower_heights = np.minimum(design.station_height + _CLEARANCE_GRADIENT * from_station, design.clearance)
    full_headroom_distance = _FULL_HEADROOM_SPANS * min(design.span, Design.span)
    tower_heights += design.headroom * np.clip(from_station / full_headroom_distance, _MIN_HEADROOM, 1)
    usual_tops = ground + tower_heights
    usual_tops[: given[1] + 1] = stations[0].position[2] + design.station_height
    usual_tops[given[-2] :] = stations[1].position[2] + design.station_height
    lowest_rope = np.where(is_station, -np.inf, ground + clearances)
    return Profile(distances, ground, lowest_rope, usual_tops, is_free, is_station)
