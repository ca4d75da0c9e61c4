"""A chairlift: towers where the cable needs them, the cable's sag, chairs and two stations."""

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
from .piste import checked
from .settings import LiftSettings

_GAUGE, _STATION, _CHAIRS = (
    5.0,
    4.5,
    28.0,
)  # metres between the cables, under them at an end, and between chairs
_SAG = 2e-4  # of the span squared
_RAMP = 0.15  # the gradient at which the clearance is gained from a station


@dataclass(frozen=True)
class Lift:
    """It runs straight from one end of the line to the other, as a cable has to."""

    ground: Floats
    cable: Floats  # its height over each of those places
    towers: list[int]

    @classmethod
    def along(cls, line: Floats, ground: GroundFunction, settings: LiftSettings) -> Self:
        if (
            np.linalg.norm(line[-1, :2] - line[0, :2])
            < 0.5 * np.linalg.norm(np.diff(line[:, :2], axis=0), axis=1).sum()
        ):
            raise RidgeliftError("a lift runs straight, and this line turns back on itself")
        plan = checked(line[[0, -1]], ground, 40)
        heights, along = ground(*plan.T), np.linalg.norm(plan - plan[0], axis=1)
        room = np.minimum(_STATION + _RAMP * np.minimum(along, along[-1] - along), settings.clearance)
        tops, last = heights + room + 3.5, len(plan) - 1
        tops[[0, -1]] = heights[[0, -1]] + _STATION
        towers = np.unique(
            np.rint(np.linspace(0, last, int(np.ceil(along[-1] / settings.span)) + 1)).astype(int)
        ).tolist()
        while True:
            cable = np.interp(along, along[towers], tops[towers])
            for first, second in pairwise(towers):
                own = along[first:second]
                cable[first:second] -= 4 * _SAG * (own - along[first]) * (along[second] - own)
            if (lack := heights + room - cable).max() < 1e-6:
                return cls(np.column_stack([plan, heights]), cable, towers)
            towers = sorted([*towers, int(lack.argmax())])

    def outline(self, half: float) -> Floats:
        """Of the strip that is cleared under it, anticlockwise."""
        start, end = self.ground[0], self.ground[-1]
        ahead = half * self._ahead
        left = xyz(-ahead[1], ahead[0], 0)
        return np.array([start - ahead - left, end + ahead - left, end + ahead + left, start - ahead + left])

    @property
    def _ahead(self) -> Floats:
        run = (self.ground[-1] - self.ground[0]) * (1, 1, 0)
        return run / np.linalg.norm(run)

    def furniture(self) -> dict[str, Floats]:
        ahead, line = self._ahead, np.column_stack([self.ground[:, :2], self.cable])
        aside, yaw = xyz(-ahead[1], ahead[0], 0) * _GAUGE / 2, np.arctan2(ahead[1], ahead[0])
        tops, feet = line[self.towers] + (0, 0, 0.4), self.ground[self.towers] - (0, 0, 1.5)
        ends, cables = line[[0, -1]], np.array([line - aside, line + aside])
        hangers = np.vstack([resample_evenly(each, _CHAIRS)[1:-1] for each in cables])
        facing = np.repeat([ahead, -ahead], len(hangers) // 2, axis=0)
        sheaves = np.vstack([line[self.towers[1:-1]] + each for each in (-aside, aside)]) - (0, 0, 0.2)
        return {
            "Towers": np.vstack(
                [
                    pieces.upright(feet, tops[:, 2] - feet[:, 2], 0.7, shape=CYLINDER),
                    pieces.beams(tops - 1.15 * aside, tops + 1.15 * aside, 0.35, 0.35),
                    pieces.beams(sheaves - 1.4 * ahead, sheaves + 1.4 * ahead, 0.15, 0.4),
                    pieces.placed(ends, (_GAUGE, _GAUGE, 0.25), shape=CYLINDER),
                ]
            ),
            "Cable": pieces.rail(cables, 0.07, 0.07),
            "Chairs": np.vstack(
                [
                    pieces.upright(hangers - (0, 0, 2.2), 2.2, 0.07),
                    pieces.upright(hangers - (0, 0, 2.8), 0.7, 0.08, 2.2, yaw=yaw),
                    pieces.upright(hangers - (0, 0, 2.85) + 0.3 * facing, 0.1, 0.6, 2.2, yaw=yaw),
                ]
            ),
            "Stations": np.vstack(
                [
                    pieces.upright(ends + (0, 0, 0.3), 1.5, 11, 7, yaw=yaw),
                    pieces.upright(self.ground[[0, -1]] - (0, 0, 5), 5.2, 13, 9, yaw=yaw),
                ]
            ),
        }
