"""All that a playground is made from. It is made once, and played in any number of times."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...physics.collision.collider import MovingCollider, StaticCollider
from ...physics.locomotion import baking
from ...physics.locomotion.goals import Goal
from ...physics.rigid.actor import Actor, Environment
from ...physics.skeleton import ragdoll as dolls
from ...physics.skeleton.settings import BulkSettings, MotionSettings
from ...physics.soft.body import SoftBody, Water
from ...runtime.arrays import Floats
from ...sports.flight.state import RATE
from . import models
from .toys import Toy

HAND_SHOTS = 8
FIST_MASS, _FIST_RADIUS = 12.0, 0.07


@dataclass
class Yard:
    actors: Sequence[Actor]  # the scene's
    errands: Mapping[int, Goal]  # of those that walk
    stage: Environment
    toys: Sequence[tuple[str, StaticCollider]] = ()  # Its cannons are in the order of the stage's.
    jellies: Sequence[SoftBody] = ()
    waters: Sequence[Water] = ()
    parting: Mapping[int, Sequence[int]] = field(default_factory=dict)  # bodies that can break off, by actor

    def __post_init__(self) -> None:
        still = [
            StaticCollider(
                each.positions_at(0), each.faces, np.eye(4)[None], each.name, each.friction, each.bounce
            )
            for each in self.stage.moving_colliders
        ]
        movers: list[MovingCollider] = [Toy(*each).mover for each in self.toys if each[0] != "CANNON"]
        stage = replace(
            self.stage,
            fps=RATE,
            static_colliders=[*self.stage.static_colliders, *still],
            moving_colliders=movers,
            pushes=(),
        )
        limp = [replace(each, strengths=0 * each.strengths, held_by=None).held_for(2) for each in self.actors]
        limp = [replace(each, lead=each.lead[[1, 1, 1]], motion=MotionSettings(), grips={}) for each in limp]
        cast, self.stage, self.around, self.notes = baking.stood_up(limp, list(self.errands), stage)
        shot = _prop("CAPSULE", models.model("SHOT").vertices, models.SHOT_MASS)
        fist = _prop("SPHERE", _FIST_RADIUS * np.vstack([np.eye(3), -np.eye(3)]), FIST_MASS)
        self.cast = [*cast, *[shot] * HAND_SHOTS, fist, fist]


def _prop(kind: str, vertices: Floats, mass: float) -> Actor:
    still, doll = np.tile(np.eye(4), (3, 1, 1, 1)), dolls.of_prop("", kind, vertices)
    return Actor.limp("a shot", doll, still, 2, bulk=BulkSettings(mass=mass))
