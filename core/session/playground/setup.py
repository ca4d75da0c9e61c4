"""Everything that a playground is made from. It is prepared once, and each restart begins from it.

The playground is the live physics sandbox. An actor is a character or a loose prop, and a walker is an actor
that has a goal to walk to. Toys are obstacles, cannons and platforms that only hands move.
The environment holds the scene's colliders, gravity and frame rate.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil

import numpy as np

from ...physics.collision.animation import SceneAnimation
from ...physics.collision.collider import MovingCollider, StaticCollider
from ...physics.collision.live_colliders import LiveColliders
from ...physics.locomotion import baking
from ...physics.locomotion.goals import Goal
from ...physics.rigid.actor import Actor, Environment
from ...physics.skeleton.ragdoll import of_prop
from ...physics.skeleton.settings import BulkSettings, MotionSettings
from ...physics.soft.body import Cloth, Deformable, Rope, Water
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ...sports.flight.state import RATE
from . import models
from .toys import Toy

HAND_SHOTS = 8  # the projectiles that the hands share
FIST_COUNT = 2
_FIST_MASS = 12.0  # kg
_FIST_RADIUS = 0.07  # m
# A finer cloth follows a simulated one of this many edges along a side, and of fewer if there are several.
_CLOTH_RESOLUTION, _MIN_CLOTH_RESOLUTION = 13, 6
_MAX_ROPE_EDGES = 3000  # of all ropes and nets
_FRAME_COUNT = 2  # the fewest that an actor's animation can have


@dataclass
class PlaygroundSetup:
    """A scene's contents, made ready for live play.

    Making one sets the environment to the live frame rate, and stands the walkers on the ground. The
    colliders of `animation` move, and the environment's own stand as they are at its first frame.
    """

    actors: Sequence[Actor]  # the scene's characters and loose props
    goals: Mapping[int, Goal]  # by actor, for those that walk
    environment: Environment
    toys: Sequence[tuple[str, StaticCollider]] = ()  # with their kinds; cannons in the environment's order
    soft_bodies: Sequence[Deformable] = ()
    waters: Sequence[Water] = ()
    breakable_bodies: Mapping[int, Sequence[int]] = field(default_factory=dict)  # by actor
    animation: SceneAnimation | None = None

    # The scene's actors, then the hands' projectiles, and then the fists
    all_actors: list[Actor] = field(init=False)
    colliders: LiveColliders = field(init=False)
    notes: list[str] = field(init=False)  # for the user

    def __post_init__(self) -> None:
        frozen = map(_frozen, self.environment.moving_colliders)
        toys = [Toy(kind, mesh).collider for kind, mesh in self.toys if kind != "CANNON"]
        environment = replace(
            self.environment,
            fps=RATE,
            static_colliders=[*self.environment.static_colliders, *frozen],
            moving_colliders=[*toys, *self._movers_at_start()],
            pushes=(),
        )
        self.soft_bodies = _for_live_play(self.soft_bodies)
        limp = [_limp_at_rest(actor) for actor in self.actors]
        standing, environment, colliders, self.notes = baking.stand_on_ground(
            limp, list(self.goals), environment, self.soft_bodies
        )
        self.environment = replace(environment, moving_colliders=toys)
        self.colliders = LiveColliders(colliders, toys, self.animation)
        shot = _prop("CAPSULE", models.model("SHOT").vertices, models.SHOT_MASS)
        fist = _prop("SPHERE", _FIST_RADIUS * np.vstack([np.eye(3), -np.eye(3)]), _FIST_MASS)
        self.all_actors = [*standing, *[shot] * HAND_SHOTS, *[fist] * FIST_COUNT]

    def _movers_at_start(self) -> list[MovingCollider]:
        """Return the animated colliders on which a walker may start, from the play's first frame on."""
        if not (self.animation and self.goals):
            return []
        frame = int(self.animation.loop.time_at(0))
        return [
            each.from_frame(frame) for each in self.animation.colliders if isinstance(each, MovingCollider)
        ]


def _frozen(collider: MovingCollider) -> StaticCollider:
    """Return an animated collider as a static one, as it is at its first frame."""
    vertices = collider.positions_at(0)
    identity = np.eye(4)[None]
    return StaticCollider(
        vertices, collider.faces, identity, collider.name, collider.friction, collider.bounce
    )


def _for_live_play(bodies: Sequence[Deformable]) -> list[Deformable]:
    """Return soft bodies that start at rest and have no animation, with cloth that is quick enough."""
    ropes = [body for body in bodies if isinstance(body, Rope)]
    if sum(len(rope.edges) for rope in ropes) > _MAX_ROPE_EDGES:
        name = max(ropes, key=lambda rope: len(rope.edges)).name
        raise RidgeliftError(
            f"live ropes and nets can have {_MAX_ROPE_EDGES:,} edges in all: simplify or hide {name}"
        )
    cloth_count = sum(isinstance(body, Cloth) for body in bodies)
    still = []
    for body in bodies:
        mesh = replace(body.mesh, vertices=body.mesh.vertices[:1], matrices=body.mesh.matrices[:1])
        still.append(copy := replace(body, mesh=mesh, earlier=None))
        if isinstance(copy, Cloth):
            affordable = max(_CLOTH_RESOLUTION / cloth_count**0.25, _MIN_CLOTH_RESOLUTION)
            copy.settings = replace(
                copy.settings,
                cloth_resolution=ceil(min(copy.area**0.5 / copy.spacing, affordable)),
                # It is loose cloth that piles up on itself.
                self_collision=copy.settings.self_collision and not copy.weights_of("Pin").any(),
            )
    return still


def _limp_at_rest(actor: Actor) -> Actor:
    """Return an actor in its starting pose, with no strength, animation, velocity or hold on another."""
    limp = replace(actor, strengths=0 * actor.strengths, held_by=None).held_for(_FRAME_COUNT)
    # `lead` is its pose a frame before the start, at it and after it.
    return replace(limp, lead=limp.lead[[1, 1, 1]], motion=MotionSettings(), grips={})


def _prop(kind: str, vertices: Floats, mass: float) -> Actor:
    """Return a prop at rest at the origin, with a shape of this kind fitted to the vertices."""
    # The pose a frame before the start, at it and after it, as (3, 1 bone, 4, 4)
    lead = np.tile(np.eye(4), (3, 1, 1, 1))
    return Actor.limp("a shot", of_prop("", kind, vertices), lead, _FRAME_COUNT, bulk=BulkSettings(mass=mass))
