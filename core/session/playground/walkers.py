"""What the playground's walkers do with themselves, and how a fallen one is put back on its feet."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import atan2, sqrt

import numpy as np

from ...geometry.keyframes import hemisphere_signs
from ...geometry.rotation_arrays import to_matrices, to_quaternions
from ...geometry.transforms import Y, Z, compose, matrices_from_rotation_vectors, norm
from ...physics.locomotion import initial_pose
from ...physics.locomotion.crowd import Troupe
from ...physics.locomotion.goals import Goal
from ...physics.locomotion.state import FALLEN, FALLING
from ...physics.rigid.simulation import RigidSimulation
from ...physics.rigid.state import UNHIT
from ...runtime.arrays import Floats
from .toys import STEEPEST, Toy

_MOST_CELLS = 120  # More would drop a frame.
_THINKING = 6  # steps between two decisions of one walker
_LYING, _RISING, _STROLL = 2.5, 1.0, 7.0  # seconds
_YARD = 2.5  # the radius that it strolls in, for a person


@dataclass
class _Rising:
    start: Floats  # its part of MuJoCo's qpos, as a place and then quaternions
    end: Floats
    share: float = 0.0


class Company(Troupe):
    def __init__(self, simulation: RigidSimulation, errands: Mapping[int, Goal]) -> None:
        super().__init__(simulation, errands, _MOST_CELLS)
        self.riders: dict[int, Toy] = {}
        self.homes = simulation.bodies["place"][self.records["pelvis"]]
        self._own, self._random = list(self.errands), np.random.default_rng(0)
        self._strolls = {number: (0.0, home) for number, home in enumerate(self.homes)}
        self._standing = [simulation.data.qpos[self._span(number)].copy() for number in range(len(errands))]
        self._rising: dict[int, _Rising] = {}

    def _span(self, number: int) -> slice:
        own = self.simulation.bodies[self.simulation.rigid_model.span_of(self.records["actor"][number])]
        return slice(own["qpos"][0], own["qpos"][0] + 3 + 4 * len(own))

    def attend(self, step: int, seconds: float, order: str, head: Floats) -> None:
        for number in range(step % _THINKING, len(self.records), _THINKING):
            if self.records["state"][number] < FALLING:
                self._decide(number, step * seconds, _THINKING * seconds, order, head)
            elif self._can_rise(number):
                self.raise_at(number, None)
        for number, rising in list(self._rising.items()):
            self._rise(number, rising, seconds)

    def _decide(self, number: int, clock: float, seconds: float, order: str, head: Floats) -> None:
        walker, guide, own = self.records[number], self.guides[number], self._own[number]
        errand, others = Goal(own.gait), np.flatnonzero(np.arange(len(self.records)) != number)
        if platform := self.riders.get(number):
            x, y = -platform.slope
            speed = 0.9 * sqrt(walker["size"]) * min(norm(platform.slope) / STEEPEST * 1.5, 1)
            guide.go(atan2(-x, y), speed) if speed > 0.1 else guide.stop()
            return
        if order in ("FOLLOW", "BOX"):
            errand = replace(
                errand, target=head[None], target_radius=0.6 * (order == "FOLLOW"), punches=order == "BOX"
            )
        elif order == "FIGHT" and len(others):
            gaps = np.linalg.norm(self.records["centre"][others] - walker["centre"], axis=1)
            nearest = others[(gaps + 100 * (self.records["state"][others] >= FALLING)).argmin()]
            errand = replace(errand, rival=int(self.records["actor"][nearest]), punches=True)
        elif order == "STAND":
            walker["guard"] = 0
            guide.stop()
            return
        elif own.line is not None or own.target is not None or own.rival is not None:
            errand = own
        else:
            errand = replace(errand, target=self._stroll(number, clock)[None])
        self.errands[number] = errand
        self.direct_one(number, 0, seconds)

    def _stroll(self, number: int, clock: float) -> Floats:
        (until, goal), size = self._strolls[number], self.records["size"][number]
        if clock >= until:
            way = (
                matrices_from_rotation_vectors(
                    (self.records["heading"][number] + self._random.uniform(1.5, 4.8) * (clock > 1)) * Z
                )
                @ Y
            )
            goal = self.homes[number] + _YARD * size * way
            self._strolls[number] = clock + _STROLL * sqrt(size) * self._random.uniform(0.7, 1.2), goal
        return goal

    def _can_rise(self, number: int) -> bool:
        walker, simulation = self.records[number], self.simulation
        own = simulation.bodies[simulation.rigid_model.span_of(walker["actor"])]
        is_free = not (own["pinned"].any() or own["is_severed"].any() or number in self._rising)
        is_still = norm(walker["velocity"]) < 0.2 * sqrt(walker["size"])
        return is_free and is_still and walker["state"] == FALLEN and walker["since"] > _LYING

    def raise_at(self, number: int, place: Floats | None) -> None:
        """It is lifted to its feet where it lies, or carried to another place. No muscle does that."""
        walker, simulation = self.records[number], self.simulation
        actor, start, end = (
            simulation.rigid_model.actors[walker["actor"]],
            self._span(number),
            self._standing[number].copy(),
        )
        if (
            number in self._rising
            or simulation.bodies["is_severed"][simulation.rigid_model.span_of(walker["actor"])].any()
        ):
            return
        pose, hips = actor.lead[1], actor.lead[1, 0, :3, 3]
        place = walker["centre"] if place is None else place
        turn = matrices_from_rotation_vectors((walker["heading"] - self._courses[1][number]) * Z)
        carried = compose(turn, place + 0.5 * actor.size * Z - turn @ hips)
        rise = initial_pose.rise_onto(self.ground, actor, carried @ pose)
        carried = np.eye(4) if rise is None else compose(np.eye(3), rise * Z) @ carried
        end[:3], end[3:7] = (
            (carried @ (*end[:3], 1))[:3],
            to_quaternions(carried[:3, :3] @ to_matrices(end[3:7])),
        )
        begun = simulation.data.qpos[start].copy()
        turns, aims = begun[3:].reshape(-1, 4), end[3:].reshape(-1, 4)
        turns *= hemisphere_signs(turns, aims)
        self._rising[number], walker["state"] = _Rising(begun, end), FALLEN

    def _rise(self, number: int, rising: _Rising, seconds: float) -> None:
        simulation, actor = self.simulation, self.records["actor"][number]
        own = simulation.bodies[simulation.rigid_model.span_of(actor)]
        if own["pinned"].any() or own["is_severed"].any():
            del self._rising[number]
            return
        rising.share = share = min(rising.share + seconds / _RISING, 1)
        pose = rising.start + share**2 * (3 - 2 * share) * (rising.end - rising.start)
        pose[2] += (0.15 * own["scale"][0] + 0.2 * norm(rising.end[:3] - rising.start[:3])) * np.sin(
            np.pi * share
        )
        pose[3:] /= np.linalg.norm(pose[3:].reshape(-1, 4), axis=1).repeat(4)
        simulation.data.qpos[self._span(number)] = pose
        simulation.data.qvel[own["dof"][0] :][: 3 + 3 * len(own)] = 0
        simulation.sense()
        own["haven"] = simulation.centres()[simulation.rigid_model.span_of(actor)]
        own["is_behind"] = own["is_returning"] = own["was_jammed"] = 0
        if share == 1:
            simulation.actors["hit_at"][actor] = UNHIT
            self.stand_up([number])
            del self._rising[number]
