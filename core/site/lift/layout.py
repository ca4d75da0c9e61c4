"""The layout of a chairlift: its towers, its sagging cable, its chairs and its two stations.

Its *furniture* is made of boxes, cylinders and balls, as arrays with a row for each, from `hill.pieces`:
`upright(feet, height, width, depth)`, `beams(starts, ends, width, depth)` and `placed(centres, sizes)`. The
numbers in those calls are the model's dimensions in metres. A `GroundFunction` gives the terrain's height at
X and Y, or NaN beyond it. *Works* are what the ground is cut and filled to meet, such as pistes. Ground that
is clear of them is *free*.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from ...geometry.polyline_distance import nearest_on_polyline
from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats, Mask
from ...runtime.errors import RidgeliftError
from ..earthworks.grading import GroundFunction, Located, Works, grade
from ..hill import pieces
from ..hill.pieces import CYLINDER, xyz
from ..resort.routes import downhill_plan, plan_length
from .settings import LiftSettings

# Lengths are in metres.
_MIN_LENGTH = 40
_MIN_STRAIGHTNESS = 0.5  # the distance between a line's ends, over its length
_GAUGE = 5.0  # between the cable that goes up and the one that comes down
_CHAIR_SPACING = 28.0
_STATION_CABLE_HEIGHT = 4.5
_CLEARANCE_GRADIENT = 0.15  # Away from a station, the clearance that is required grows at this rate.
_TOWER_HEADROOM = 3.5  # above the clearance, which leaves room for the sag
_SAG = 2e-4  # at the middle of a span, over the square of its length
_CLEARING = 4.0  # to each side of its line, like the width of a piste, from which plants keep their distance
_CLEARING_REACH = 20.0
_TOWER_SETBACK = 3.0  # from a piste, a ski hill or a mesh that is set in
_MIN_SPAN_SAMPLES = 4  # between a tower that is added beside a piste and the next
_MAX_EXTRA_HEIGHT = 10.0  # by which a tower is raised, rather than put another on a piste
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class LiftLine(Works):
    """The strip under a straight lift. It leaves the ground as it is, but no plant stands on it."""

    samples: Floats  # (n, 2), evenly spaced from the top station
    cuts = fills = False

    @classmethod
    def along(cls, line: Floats, ground: GroundFunction, settings: LiftSettings) -> Self:
        """Return the strip from a line's higher end to its lower one."""
        if np.linalg.norm(line[-1, :2] - line[0, :2]) < _MIN_STRAIGHTNESS * plan_length(line):
            raise RidgeliftError("a lift runs straight, and this line turns back on itself")
        return cls(downhill_plan(line[[0, -1]], ground, _MIN_LENGTH))

    @property
    def reach(self) -> float:
        return _CLEARING_REACH

    def locate(self, points: Floats, limit: float) -> Located:
        """Return the distances to the strip. It has no level of its own."""
        nearest = nearest_on_polyline(self.samples[[0, -1]], points, limit + _CLEARING)
        return Located(nearest.indices, nearest.distances - _CLEARING, np.zeros(len(nearest.indices)))


@dataclass(frozen=True)
class Lift:
    """A straight chairlift, sampled at even steps from its top station."""

    ground: Floats  # (samples, 3)
    cable: Floats  # the cable's Z at each sample
    towers: list[int]  # the samples that have a tower, the two stations included

    @classmethod
    def over(
        cls, line: LiftLine, natural: GroundFunction, works: Sequence[Works], settings: LiftSettings
    ) -> Self:
        """Return the lift on the ground as the works grade it, with its towers off them where they can be.

        Towers start evenly spaced. Then, wherever the cable is most short of its clearance, a tower is added
        or two are raised, until it clears the ground everywhere.
        """
        plan = line.samples
        graded = grade(works, np.column_stack([plan, natural(*plan.T)]))
        heights = graded.heights
        is_free = graded.distances > _TOWER_SETBACK
        distances = np.linalg.norm(plan - plan[0], axis=1)
        to_station = np.minimum(distances, distances[-1] - distances)
        clearances = np.minimum(_STATION_CABLE_HEIGHT + _CLEARANCE_GRADIENT * to_station, settings.clearance)
        usual_tops = heights + clearances + _TOWER_HEADROOM
        usual_tops[[0, -1]] = heights[[0, -1]] + _STATION_CABLE_HEIGHT
        highest_tops = usual_tops + _MAX_EXTRA_HEIGHT * (to_station > 0)
        tops = usual_tops.copy()
        towers = _spaced_towers(is_free, int(np.ceil(distances[-1] / settings.span)))
        while True:
            cable = _cable_heights(distances, tops, towers)
            shortfall = heights + clearances - cable
            worst = int(shortfall.argmax())
            if shortfall[worst] < _TOLERANCE:
                return cls(np.column_stack([plan, heights]), cable, towers)
            after = int(np.searchsorted(towers, worst))
            pair = towers[after - 1 : after + 1]
            site = worst if is_free[worst] else _nearest_free(is_free, worst, *pair)
            if site is None and (tops[pair] + shortfall[worst] <= highest_tops[pair]).all():
                tops[pair] += shortfall[worst]
            else:
                towers.insert(after, worst if site is None else site)

    @property
    def _direction(self) -> Floats:
        """The horizontal unit vector from the top station towards the bottom one."""
        run = (self.ground[-1] - self.ground[0]) * (1, 1, 0)
        return run / np.linalg.norm(run)

    def furniture(self) -> dict[str, Floats]:
        """Return its boxes and cylinders, under the name of each part."""
        ahead = self._direction
        to_cable = xyz(-ahead[1], ahead[0], 0) * _GAUGE / 2
        yaw = np.arctan2(ahead[1], ahead[0])
        centre_line = np.column_stack([self.ground[:, :2], self.cable])
        cables = np.array([centre_line - to_cable, centre_line + to_cable])
        return {
            "Towers": self._tower_pieces(centre_line, to_cable),
            "Cable": pieces.rail(cables, 0.07, 0.07),
            "Chairs": self._chair_pieces(cables, yaw),
            "Stations": self._station_pieces(centre_line[[0, -1]], yaw),
        }

    def _tower_pieces(self, centre_line: Floats, to_cable: Floats) -> Floats:
        """Return the masts and their sheaves. `to_cable` leads from the centre line to the left cable."""
        ahead = self._direction
        tops = centre_line[self.towers] + (0, 0, 0.4)
        feet = self.ground[self.towers] - (0, 0, 1.5)
        axles = np.vstack([centre_line[self.towers[1:-1]] + side for side in (-to_cable, to_cable)]) - (
            0,
            0,
            0.2,
        )
        masts = pieces.upright(feet, tops[:, 2] - feet[:, 2], 0.7, shape=CYLINDER)
        crossarms = pieces.beams(tops - 1.15 * to_cable, tops + 1.15 * to_cable, 0.35, 0.35)
        sheave_trains = pieces.beams(axles - 1.4 * ahead, axles + 1.4 * ahead, 0.15, 0.4)
        bullwheels = pieces.make_pieces(centre_line[[0, -1]], (_GAUGE, _GAUGE, 0.25), shape=CYLINDER)
        return np.vstack([masts, crossarms, sheave_trains, bullwheels])

    def _chair_pieces(self, cables: Floats, yaw: float) -> Floats:
        """Return evenly spaced chairs under both runs of the cable, each facing the way that it travels."""
        grips = np.vstack([resample_evenly(cable, _CHAIR_SPACING)[1:-1] for cable in cables])
        facing = np.repeat([self._direction, -self._direction], len(grips) // 2, axis=0)
        hangers = pieces.upright(grips - (0, 0, 2.2), 2.2, 0.07)
        backrests = pieces.upright(grips - (0, 0, 2.8), 0.7, 0.08, 2.2, yaw=yaw)
        seats = pieces.upright(grips - (0, 0, 2.85) + 0.3 * facing, 0.1, 0.6, 2.2, yaw=yaw)
        return np.vstack([hangers, backrests, seats])

    def _station_pieces(self, cable_ends: Floats, yaw: float) -> Floats:
        """Return a roof and a platform at each end."""
        roofs = pieces.upright(cable_ends + (0, 0, 0.3), 1.5, 11, 7, yaw=yaw)
        platforms = pieces.upright(self.ground[[0, -1]] - (0, 0, 5), 5.2, 13, 9, yaw=yaw)
        return np.vstack([roofs, platforms])


def _spaced_towers(is_free: Mask, spans: int) -> list[int]:
    """Return the samples of two stations and of towers between them, about evenly spaced on free ground.

    A tower moves by up to half a span to reach free ground. Another is then added if its span is too long.
    """
    last = len(is_free) - 1
    span = last / spans
    towers = {0, last}
    for even in np.rint(span * np.arange(1, spans)).astype(int).tolist():
        margin = int(span / 2) + _MIN_SPAN_SAMPLES // 2
        moved = None if is_free[even] else _nearest_free(is_free, even, even - margin, even + margin)
        towers.add(even if moved is None else moved)
    for first, second in pairwise(sorted(towers)):
        if second - first > np.ceil(span):
            towers.add(_nearest_free(is_free, (first + second) // 2, first, second) or first)
    return sorted(towers)


def _nearest_free(is_free: Mask, wanted: int, first: int, second: int) -> int | None:
    """Return the free sample nearest to the wanted one, well between the first and the second, or None."""
    free = np.flatnonzero(is_free)
    free = free[(free >= first + _MIN_SPAN_SAMPLES) & (free <= second - _MIN_SPAN_SAMPLES)]
    return int(free[np.abs(free - wanted).argmin()]) if len(free) else None


def _cable_heights(distances: Floats, tower_tops: Floats, towers: list[int]) -> Floats:
    """Return the cable's Z at each sample. It hangs in a parabola from each tower to the next."""
    cable = np.interp(distances, distances[towers], tower_tops[towers])
    for first, second in pairwise(towers):
        span = distances[first:second]
        cable[first:second] -= 4 * _SAG * (span - distances[first]) * (distances[second] - span)
    return cable
