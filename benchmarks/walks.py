"""Walking ragdolls without Blender, and measuring what they do. The tests and the gain tuner use it too.

A walker starts at the origin and faces -Y. Lengths are in metres.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from ridgelift.core.physics.collision.collider import StaticCollider
from ridgelift.core.physics.locomotion.baking import WalkSimulation
from ridgelift.core.physics.locomotion.goals import Goal, gait_of
from ridgelift.core.physics.locomotion.settings import GaitSettings
from ridgelift.core.physics.locomotion.state import END, FALLING
from ridgelift.core.physics.rigid.actor import Actor, Environment
from ridgelift.core.runtime.arrays import Floats, Records

from .falls import Run, ground

FPS = 30
FLOOR, _ = ground(cell=400)
PUSH_FRAMES = FPS // 5  # for which a push lasts
_COURSE_HALF_WIDTH = 50
_FIRST_STAIR = 1.3  # ahead of the walker
_BUMP_SPACING = 0.6
_BUMP_HEIGHT = 0.1
_PUSH_DIRECTIONS = 8
_PUSH_PHASES = 5  # of a stride
_SETTLING_FRAMES = 3 * FPS  # before the first push, and after each


def profile(*points: tuple[float, float]) -> StaticCollider:
    """Return ground that is level behind the walker, and then goes through these distances and heights."""
    sides = -_COURSE_HALF_WIDTH, _COURSE_HALF_WIDTH
    points_from_behind = (-_COURSE_HALF_WIDTH, 0), *points
    vertices = np.array([(x, -distance, z) for distance, z in points_from_behind for x in sides], float)
    faces = (2 * np.arange(len(points))[:, None] + (0, 2, 3, 0, 3, 1)).reshape(-1, 3)
    return StaticCollider(vertices, faces, np.eye(4)[None])


def slope(degrees: float) -> StaticCollider:
    """Return a slope 100 m long that starts 1 m ahead. A negative angle goes down."""
    return profile((1, 0), (101, 100 * np.tan(np.radians(degrees))))


def stairs(rise: float = 0.1, tread: float = 0.9, count: int = 4) -> StaticCollider:
    """Return `count` steps up, as many down again, and level ground after them."""
    levels = rise * np.array([*range(count + 1), *range(count - 1, -1, -1)])
    edges = _FIRST_STAIR + tread * np.arange(2 * count)
    corners = [(edge, z) for edge, riser in zip(edges, pairwise(levels), strict=True) for z in riser]
    return profile(*corners, (200, 0))


def rough(size: float = 1.0, seed: int = 2, cells: int = 300) -> StaticCollider:
    """Return a square grid whose vertices are 60 cm apart and up to 10 cm high, both times `size`."""
    grid, _ = ground(cell=_BUMP_SPACING * size, cells=cells)
    grid.vertices[:, 2] = np.random.default_rng(seed).uniform(0, _BUMP_HEIGHT * size, len(grid.vertices))
    return grid


def steady_goal(speed: float = 1.1, **fields: Any) -> Goal:
    """Return a goal with a steady gait. The keywords are fields of `GaitSettings` or of `Goal`."""
    style = {name: fields.pop(name) for name in GaitSettings.declared() if name in fields}
    return Goal(gait_of(GaitSettings(speed, **style))[None], **fields)


def lasting(actor: Actor, seconds: float) -> Actor:
    """Return the actor with enough frames for a simulation of this length."""
    return actor.held_for(round(seconds * FPS) + 1)


@dataclass
class Walk(Run):
    """A finished walk. Its measures are of the first walker."""

    walkers: Records  # a `Walker` by frame and walker

    @classmethod
    def taken(
        cls,
        actors: list[Actor],
        goals: list[Goal],
        seconds: float,
        *colliders: StaticCollider,
        **environment: Any,
    ) -> Self:
        """Return the walk of the first actors, one for each goal. The default ground is level."""
        walk = WalkSimulation(
            [lasting(actor, seconds) for actor in actors],
            dict(enumerate(goals)),
            Environment(1, FPS, colliders or [FLOOR], **environment),
        )
        bodies, walkers = [], []
        for _ in walk.frames():
            bodies.append(walk.rigid_model.bodies.copy())
            walkers.append(walk.crowd.records.copy())
        return cls(np.array(bodies), walk, np.array(walkers))

    @property
    def path(self) -> Floats:
        """Its centre of mass at each frame."""
        return self.walkers["centre"][:, 0]

    @property
    def feet(self) -> list[int]:
        """The bodies of its left and its right foot."""
        return self.walkers[0, 0]["model"]["legs"][:, END].tolist()

    @property
    def fell(self) -> bool:
        """Whether it was off its feet at any frame."""
        return bool((self.walkers["state"][:, 0] >= FALLING).any())

    @property
    def speed(self) -> float:
        """Its mean speed along -Y over the second half, in m/s."""
        middle = len(self.states) // 2
        travel = float(self.mass_centre[middle, 1] - self.mass_centre[-1, 1])
        return travel * FPS / (len(self.states) - 1 - middle)

    @property
    def slide(self) -> float:
        """How far a foot slides in a step: the travel of its stillest corner while it touches the ground."""
        corners = self.corners
        total = 0.0
        for foot in self.feet:
            model = self.models[foot]
            foot_corners = corners[:, model["first_corner"] : model["end_corner"]]
            moves = np.linalg.norm(np.diff(foot_corners, axis=0), axis=2)
            is_touching = self.states["is_touching"][:, foot] > 0
            total += moves.min(axis=1)[is_touching[1:] & is_touching[:-1]].sum()
        return total / self.walkers["steps"][-1, 0]


def survived(actor: Actor, force: float, speed: float = 0.6) -> int:
    """Return how many of 40 pushes of this many newtons leave a walker on its feet.

    Each is on the chest for 0.2 s. They come from eight directions, at five phases of a stride.
    """
    walk = WalkSimulation([lasting(actor, 1)], {0: steady_goal(speed)}, Environment(1, FPS, [FLOOR]))
    simulation = walk.simulation
    crowd = walk.crowd
    data = simulation.data
    # These arrays are put back after each push, so that the next starts from the same moment.
    state = data.qpos, data.qvel, data.qacc_warmstart, simulation.bodies, simulation.actors, crowd.records
    chest_force = simulation.controls["force"][crowd.models["chest"][0]]

    def advance(frames: int) -> None:
        for _ in range(frames):
            crowd.steer(0, 1 / FPS)
            simulation.advance(1 / FPS)

    count = 0
    advance(_SETTLING_FRAMES)
    for _ in range(_PUSH_PHASES):
        saved = [array.copy() for array in state]
        for angle in np.arange(_PUSH_DIRECTIONS) * 2 * np.pi / _PUSH_DIRECTIONS:
            chest_force[:] = force * np.array([np.cos(angle), np.sin(angle), 0])
            advance(PUSH_FRAMES)
            chest_force[:] = 0
            advance(_SETTLING_FRAMES)
            count += int(crowd.are_up[0])
            for array, before in zip(state, saved, strict=True):
                array[:] = before
        advance(FPS // _PUSH_PHASES)  # A stride takes about a second.
    return count
