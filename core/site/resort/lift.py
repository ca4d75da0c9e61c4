"""The layout of a chairlift: its towers, its sagging cable, its chairs and its two stations.

Its *furniture* is made of boxes, cylinders and balls, as arrays with a row for each, from `hill.pieces`:
`upright(feet, height, width, depth)`, `beams(starts, ends, width, depth)` and `placed(centres, sizes)`. The
numbers in those calls are the model's dimensions in metres. A `GroundFunction` gives the terrain's height at
X and Y, or NaN beyond it.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ..hill import pieces
from ..hill.earthworks import GroundFunction
from ..hill.pieces import CYLINDER, xyz
from .routes import downhill_plan, plan_length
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


@dataclass(frozen=True)
class Lift:
    """A straight chairlift, sampled at even steps from its top station."""

    ground: Floats  # (samples, 3)
    cable: Floats  # the cable's Z at each sample
    towers: list[int]  # the samples that have a tower, the two stations included

    @classmethod
    def along(cls, line: Floats, ground: GroundFunction, settings: LiftSettings) -> Self:
        """Return the lift between the ends of a line.

        Towers start evenly spaced. Then one is added wherever the cable is most short of its clearance,
        until it clears the ground everywhere.
        """
        if np.linalg.norm(line[-1, :2] - line[0, :2]) < _MIN_STRAIGHTNESS * plan_length(line):
            raise RidgeliftError("a lift runs straight, and this line turns back on itself")
        plan = downhill_plan(line[[0, -1]], ground, _MIN_LENGTH)
        heights = ground(*plan.T)
        distances = np.linalg.norm(plan - plan[0], axis=1)
        to_station = np.minimum(distances, distances[-1] - distances)
        clearances = np.minimum(_STATION_CABLE_HEIGHT + _CLEARANCE_GRADIENT * to_station, settings.clearance)
        tower_tops = heights + clearances + _TOWER_HEADROOM
        tower_tops[[0, -1]] = heights[[0, -1]] + _STATION_CABLE_HEIGHT
        spans = int(np.ceil(distances[-1] / settings.span))
        towers = np.unique(np.rint(np.linspace(0, len(plan) - 1, spans + 1)).astype(int)).tolist()
        while True:
            cable = _cable_heights(distances, tower_tops, towers)
            shortfall = heights + clearances - cable
            if shortfall.max() < 1e-6:
                return cls(np.column_stack([plan, heights]), cable, towers)
            towers = sorted([*towers, int(shortfall.argmax())])

    def outline(self, half_width: float) -> Floats:
        """Return the four corners of the strip that is cleared of trees under it, anticlockwise."""
        start, end = self.ground[0], self.ground[-1]
        ahead = half_width * self._direction
        left = xyz(-ahead[1], ahead[0], 0)
        return np.array([start - ahead - left, end + ahead - left, end + ahead + left, start - ahead + left])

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


def _cable_heights(distances: Floats, tower_tops: Floats, towers: list[int]) -> Floats:
    """Return the cable's Z at each sample. It hangs in a parabola from each tower to the next."""
    cable = np.interp(distances, distances[towers], tower_tops[towers])
    for first, second in pairwise(towers):
        span = distances[first:second]
        cable[first:second] -= 4 * _SAG * (span - distances[first]) * (distances[second] - span)
    return cable
