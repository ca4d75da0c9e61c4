"""Baking walks to the motion of bones.

An actor is a character or a prop, and its links are the bones that a bake keys. Goals and footfalls are kept
by the index of the actor that walks. A walker is an actor under the walking controller. Its goal is its speed
and style, with any path or target. A pose is the world matrices of an actor's links.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...runtime.errors import RidgeliftError
from ..collision.broadphase import SceneColliders
from ..collision.collider import StaticCollider
from ..collision.scene_bvh import SceneBvh
from ..rigid.actor import Actor, Environment
from ..rigid.animated import AnimatedSimulation
from ..soft.body import PaintedMesh, SoftBody
from . import initial_pose
from .crowd import Crowd
from .goals import GAIT_COLUMNS, Goal
from .state import FALLING, REVERSE_SPEED
from .state_estimation import ground_of

_MAX_SEARCH_CELLS = 40_000  # in one search for a route: 3,600 m² for a person
_MIN_MAT_WIDTH = 0.8  # m
_MIN_MAT_ASPECT = 2.5  # its width over its height
_MAX_GRAVITY_TILT = 0.1  # the tangent of its angle from straight down

Footfall = tuple[int, int]  # a frame, counted from 0, and a side: 0 for the left foot and 1 for the right


def stand_on_ground(
    actors: Sequence[Actor],
    walkers: Sequence[int],
    environment: Environment,
    soft_bodies: Sequence[PaintedMesh] = (),
) -> tuple[list[Actor], Environment, SceneColliders, list[str]]:
    """Return the actors with the `walkers` stood on the ground, the environment, its colliders and notes.

    The environment gains a level floor under any walker that has no ground. The notes are for the user.
    Any of the `soft_bodies` that lies flat, as a mat does, is ground too.
    """
    x, y, z = environment.gravity
    if walkers and (z >= 0 or np.hypot(x, y) > -_MAX_GRAVITY_TILT * z):
        raise RidgeliftError("walking needs the scene's gravity to be on, and to point down")
    actors = list(actors)
    mats = [_as_ground(body) for body in soft_bodies if walkers and _is_mat(body)]
    notes: list[str] = []
    colliders = _colliders_of(environment, mats)
    for index in walkers:
        actor = initial_pose.upright(actors[index])
        # `lead[1]` is the pose at the first frame. The rise is in metres, or None where there is no ground.
        rise = initial_pose.rise_onto(ground_of(colliders), actor, actor.lead[1])
        if rise is None:
            floor = initial_pose.floor_under(actor)
            environment = replace(environment, static_colliders=[*environment.static_colliders, floor])
            colliders = _colliders_of(environment, mats)
            rise = initial_pose.GROUND_GAP * actor.size
            notes.append(f"no ground is under {actor.name}, so it walks on a level floor at its feet")
        actors[index] = initial_pose.raised(actor, rise)
    return actors, environment, colliders, notes


def _is_mat(body: PaintedMesh) -> bool:
    """Return whether a soft body is a jelly that is wide and flat enough to be walked on, not kicked."""
    width, depth, height = np.ptp(body.positions, axis=0)
    return isinstance(body, SoftBody) and min(width, depth) > max(_MIN_MAT_WIDTH, _MIN_MAT_ASPECT * height)


def _as_ground(mat: PaintedMesh) -> StaticCollider:
    return StaticCollider(mat.positions, mat.mesh.faces, np.eye(4)[None])


def _colliders_of(environment: Environment, mats: Sequence[StaticCollider]) -> SceneColliders:
    """Return the environment's colliders, in which walkers also sense the `mats`, as they are at rest."""
    colliders = SceneColliders.of(environment.static_colliders, environment.moving_colliders)
    if mats:
        colliders.footing = SceneBvh.of([*environment.static_colliders, *mats])
    return colliders


class WalkSimulation(AnimatedSimulation):
    """An animated simulation in which the actors that have goals walk. Iterate over `frames()`."""

    def __init__(
        self,
        actors: Sequence[Actor],
        goals: Mapping[int, Goal],
        environment: Environment,
        soft_bodies: Sequence[PaintedMesh] = (),
    ) -> None:
        actors, environment, colliders, notes = stand_on_ground(actors, list(goals), environment, soft_bodies)
        # This sets `simulation`, `rigid_model`, `environment` and `notes`.
        super().__init__(actors, environment, colliders)
        self.crowd = Crowd(self.simulation, goals, _MAX_SEARCH_CELLS)  # It controls the walkers.
        self.footfalls: dict[int, list[Footfall]] = {actor: [] for actor in goals}
        self.notes += notes
        # By frame and body, whether its bone's own Motion setting drives it in place of the controller
        self._overridden = np.hstack(
            [np.broadcast_to(actor.overridden, actor.strengths.shape) for actor in actors]
        )
        self.falls: dict[int, int] = {}  # the frame, counted from 0, at which each fallen walker fell
        self._noted_stuck: set[int] = set()
        for (actor, goal), top_speed in zip(goals.items(), self.crowd.models["top_speed"], strict=True):
            speeds = goal.gait[:, GAIT_COLUMNS.index("speed")]
            reverse_speed = -REVERSE_SPEED * top_speed
            if speeds.max() > top_speed or speeds.min() < reverse_speed:
                self.notes.append(
                    f"{actors[actor].name} can only walk at {reverse_speed:.2g} to {top_speed:.2g} m/s"
                )

    def frames(self) -> Iterator[int]:
        """Yield each frame's index, from 0, with the bodies at that frame and its footfalls recorded.

        On resuming, it steers the walkers, and the base class then simulates up to the next frame.
        """
        for frame in super().frames():
            for index in range(len(self.crowd.records)):
                self._record_events(index, frame)
            yield frame
            self.crowd.segments["is_overridden"] = self._overridden[frame]
            self.crowd.steer(frame, 1 / self.environment.fps)

    def _record_events(self, index: int, frame: int) -> None:
        """Record a walker's new footfalls, and note the first time that it falls or finds no way on.

        `index` counts the walkers, which are only some of the actors.
        """
        walker = self.crowd.records[index]  # the controller's state; `steps` counts its footfalls
        actor = int(walker["model"]["actor"])
        footfalls = self.footfalls[actor]
        while len(footfalls) < walker["steps"]:
            footfalls.append((frame, int(walker["stance"])))
        name = self.rigid_model.actors[actor].name
        scene_frame = self.environment.first_frame + frame
        is_stuck = self.crowd.steerings[index].is_stuck and not walker["command"]["speed"]
        if walker["state"] >= FALLING and actor not in self.falls:
            self.falls[actor] = frame
            self.notes.append(f"{name} fell at frame {scene_frame}")
        elif is_stuck and actor not in self._noted_stuck:
            self._noted_stuck.add(actor)
            self.notes.append(f"{name} found no way on at frame {scene_frame}: it is blocked, or too steep")
