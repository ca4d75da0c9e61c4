"""Walkers that go about their errands, among the rest of a simulation's actors."""

from collections.abc import Mapping

import numpy as np

from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats
from ..rigid.simulation import RigidSimulation
from .goals import GAIT, Goal
from .pathfinding import CELL, Router
from .state import FALLING
from .steering import Guide, Quarry
from .walkers import Walkers

_LONGEST = 10_000  # points, in laps of a loop
_BULKY = 0.2  # A prop whose radius is less than this of a walker's size is kicked aside.


def _joined(line: Floats, place: Floats, spacing: float) -> Floats:
    """From its nearest point on. A loop is gone round and round, and a line is taken from its nearer end."""
    points = resample_evenly(line, spacing)
    gaps = np.linalg.norm((points - place)[:, :2], axis=1)
    if len(points) > 3 and np.allclose(line[0], line[-1]):
        return np.tile(np.roll(points[:-1], -gaps.argmin(), axis=0), (_LONGEST // len(points) + 1, 1))
    if gaps[0] < gaps.min() + 8 * spacing:
        return points
    return points[::-1] if gaps.argmin() > 0.9 * len(points) else points[gaps.argmin() :]


class Troupe(Walkers):
    def __init__(self, simulation: RigidSimulation, errands: Mapping[int, Goal], most_cells: int) -> None:
        """`errands` are by actor. A search for a route gives up after `most_cells`."""
        super().__init__(simulation, list(errands))
        self.errands, self._numbers = list(errands.values()), {actor: at for at, actor in enumerate(errands)}
        self.routers = [Router(self.ground, each["size"], most_cells) for each in self.records]
        self.guides = [Guide(*each) for each in zip(self.records, self.routers, strict=True)]
        self._courses = self.records["centre"][:, :2].copy(), self.records["heading"].copy()
        self._lines = [
            None if errand.line is None else _joined(errand.line, walker["centre"], CELL * walker["size"])
            for errand, walker in zip(self.errands, self.records, strict=True)
        ]

    def direct(self, frame: int, seconds: float) -> None:
        for number in range(len(self.records)):
            self.direct_one(number, frame, seconds)

    def direct_one(self, number: int, frame: int, seconds: float) -> None:
        walker, errand, guide = self.records[number], self.errands[number], self.guides[number]
        if walker["state"] >= FALLING:
            return
        speed, *manner = errand.gait[min(frame, len(errand.gait) - 1)].tolist()
        for name, value in zip(GAIT[1:], manner, strict=True):
            walker[name] += (value - walker[name]) * min(4 * seconds, 1)
        line, quarry = self._lines[number], self._quarry(errand, frame, seconds)
        if quarry or line is not None:
            self.routers[number].discs = self.discs(number, errand.rival)
        if quarry:
            guide.chase(quarry, speed, errand.punches, seconds)
        elif line is not None:
            guide.follow(line, speed, seconds)
        else:
            start, heading = (each[number] for each in self._courses)
            aside = (walker["centre"][:2] - start) @ (np.cos(heading), np.sin(heading)) / walker["size"]
            walker["wanted_heading"] = heading + np.sign(speed) * np.clip(0.35 * aside, -0.3, 0.3)
            walker["wanted_speed"] = speed

    def _quarry(self, errand: Goal, frame: int, seconds: float) -> Quarry | None:
        if errand.target is not None:
            now, then = errand.target[np.minimum((frame, frame + 1), len(errand.target) - 1)]
            return Quarry(now, (then - now) / seconds, errand.target_radius)
        if errand.rival is None:
            return None
        bodies = self.simulation.bodies
        if (number := self._numbers.get(errand.rival)) is None:
            body = bodies[self.simulation.rigid_model.firsts[errand.rival]]
            return Quarry(body["place"], body["velocity"], body["bound"] / 2)
        rival = self.records[number]
        return Quarry(
            self.simulation.centre_of(rival["head"]), rival["velocity"], 0.0, rival["state"] < FALLING
        )

    def discs(self, number: int, rival: int | None = None) -> Floats:
        """The other actors, as things to walk round."""
        walker, firsts = self.records[number], self.simulation.rigid_model.firsts
        bodies, is_prop = self.simulation.bodies, self.simulation.rigid_model.is_prop
        places, scales = bodies["place"][firsts[:-1]], bodies["scale"][firsts[:-1]]
        radii = np.where(is_prop, bodies["bound"][firsts[:-1]], 0.4 * scales)
        is_in_the_way = (radii > _BULKY * walker["size"]) & (
            abs(places[:, 2] - walker["centre"][2]) < 3 * walker["size"]
        )
        is_in_the_way[[walker["actor"], walker["actor"] if rival is None else rival]] = False
        places[:, 2] = walker["ground_height"]
        return np.column_stack([places, radii])[is_in_the_way]
