"""Walks as the motion of bones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...runtime import progress
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ..collision.broadphase import SceneColliders
from ..rigid import baking
from ..rigid.actor import Actor, Environment
from ..rigid.animated import AnimatedSimulation
from ..skeleton.settings import BakeSettings
from . import initial_pose, mannequin
from .crowd import Troupe
from .goals import Goal
from .state import BACKWARDS, FALLING
from .state_estimation import ground_of

_MOST_CELLS = 40_000  # in one search for a route: 3,600 m² for a person

Footfall = tuple[int, int]  # a frame, from 0, and a side


def stood_up(
    actors: Sequence[Actor], walkers: Sequence[int], stage: Environment
) -> tuple[list[Actor], Environment, SceneColliders, list[str]]:
    """With the walkers standing on the ground, or on a level floor where the scene has none."""
    x, y, z = stage.gravity
    if walkers and (z >= 0 or np.hypot(x, y) > -0.1 * z):
        raise RidgeliftError("walking needs the scene's gravity to be on, and to point down")
    cast, notes = list(actors), list[str]()
    around = SceneColliders.of(stage.static_colliders, stage.moving_colliders)
    for number in walkers:
        actor = initial_pose.upright(cast[number])
        if (rise := initial_pose.rise_onto(ground_of(around), actor, actor.lead[1])) is None:
            stage = replace(
                stage, static_colliders=[*stage.static_colliders, initial_pose.floor_under(actor)]
            )
            around, rise = (
                SceneColliders.of(stage.static_colliders, stage.moving_colliders),
                0.001 * actor.size,
            )
            notes.append(f"no ground is under {actor.name}, so it walks on a level floor at its feet")
        cast[number] = initial_pose.raised(actor, rise)
    return cast, stage, around, notes


class WalkingPlay(AnimatedSimulation):
    def __init__(self, actors: Sequence[Actor], errands: Mapping[int, Goal], stage: Environment) -> None:
        cast, stage, around, notes = stood_up(actors, list(errands), stage)
        super().__init__(cast, stage, around)
        self.troupe = Troupe(self.simulation, errands, _MOST_CELLS)
        self.footfalls: dict[int, list[Footfall]] = {number: [] for number in errands}
        self.notes += notes
        self._overridden = np.hstack(
            [np.broadcast_to(each.overridden, each.strengths.shape) for each in cast]
        )
        for (number, errand), walker in zip(errands.items(), self.troupe.records, strict=True):
            speeds, most = errand.gait[:, 0], walker["fastest"]
            if speeds.max() > most or speeds.min() < -BACKWARDS * most:
                self.notes.append(
                    f"{cast[number].name} can only walk at {-BACKWARDS * most:.2g} to {most:.2g} m/s"
                )

    def frames(self) -> Iterator[int]:
        walkers, fallen, stuck = self.troupe.records, set(), set()
        for frame in super().frames():
            for walker, guide in zip(walkers, self.troupe.guides, strict=True):
                number, at = int(walker["actor"]), self.environment.first_frame + frame
                name, own = self.rigid_model.actors[number].name, self.footfalls[number]
                own += [(frame, int(walker["stance"]))] * (int(walker["steps"]) - len(own))
                if walker["state"] >= FALLING and number not in fallen:
                    fallen.add(number)
                    self.notes.append(f"{name} fell at frame {at}")
                elif guide.is_stuck and not walker["wanted_speed"] and number not in stuck:
                    stuck.add(number)
                    self.notes.append(f"{name} found no way on at frame {at}: it is blocked, or too steep")
            yield frame
            self.troupe.parts["is_overridden"] = self._overridden[frame]
            self.troupe.direct(frame, 1 / self.environment.fps)


def bake_walks(
    actors: Sequence[Actor], errands: Mapping[int, Goal], stage: Environment, settings: BakeSettings
) -> tuple[list[Floats], dict[int, list[Footfall]], list[str]]:
    """Every actor's links in the world, each walker's footfalls, and notes."""
    with progress.stage("Building colliders", 0, 0.15):
        play = WalkingPlay(actors, errands, stage)
    motions = baking.motions_of(play, settings, fresh=list(errands))
    shown = [motion[:, : len(actor.ragdoll.names)] for motion, actor in zip(motions, actors, strict=True)]
    return shown, play.footfalls, play.notes


def warm_up_walks() -> None:
    """Load the libraries and the kernels."""
    bake_walks([mannequin.actor(3)], {0: Goal(line=np.eye(3) * 9)}, Environment(1, 240), BakeSettings())
