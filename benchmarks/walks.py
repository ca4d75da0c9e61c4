"""Walking dolls without Blender, and measuring what they do. The tests use it too."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ridgelift.core.physics.collision.collider import StaticCollider
from ridgelift.core.physics.locomotion.baking import WalkingPlay
from ridgelift.core.physics.locomotion.goals import Goal, gait_of
from ridgelift.core.physics.locomotion.settings import GaitSettings
from ridgelift.core.physics.locomotion.state import FALLING
from ridgelift.core.physics.rigid.actor import Actor, Environment
from ridgelift.core.runtime.arrays import Floats, Records

from .falls import Run, ground

FPS = 30
FLOOR = ground(0, 400)[0]


def profile(*points: tuple[float, float]) -> StaticCollider:
    """Level up to the origin. A point is a distance along -Y, which the dolls face, and a height."""
    vertices = np.array([(x, -y, z) for y, z in ((-50, 0), *points) for x in (-50, 50)], float)
    faces = (2 * np.arange(len(points))[:, None] + (0, 2, 3, 0, 3, 1)).reshape(-1, 3)
    return StaticCollider(vertices, faces, np.eye(4)[None])


def slope(degrees: float) -> StaticCollider:
    return profile((1, 0), (101, 100 * np.tan(np.radians(degrees))))


def stairs(rise: float = 0.1, tread: float = 0.9, count: int = 4) -> StaticCollider:
    """Up, and then down again."""
    heights = rise * np.array([*range(count + 1), *range(count - 1, -1, -1)])
    edges = 1.3 + tread * np.arange(2 * count)
    return profile(
        *((y, z) for y, *pair in zip(edges, heights, heights[1:], strict=False) for z in pair), (200, 0)
    )


def rough(size: float = 1.0) -> StaticCollider:
    """Corners 60 cm apart, each up to 10 cm high."""
    shape = ground(0, 0.6 * size, 300)[0]
    shape.vertices[:, 2] = np.random.default_rng(2).uniform(0, 0.1 * size, len(shape.vertices))
    return shape


def errand(speed: float = 1.1, **more: Any) -> Goal:
    manner = {name: more.pop(name) for name in GaitSettings.declared() if name in more}
    return Goal(gait_of(GaitSettings(speed, **manner))[None], **more)


def lasting(actor: Actor, seconds: float) -> Actor:
    return actor.held_for(round(seconds * FPS) + 1)


@dataclass
class Walk(Run):
    walkers: Records  # by frame and walker

    @classmethod
    def taken(
        cls, actors: list[Actor], errands: list[Goal], seconds: float, *shapes: StaticCollider, **stage: Any
    ) -> Self:
        cast = [lasting(each, seconds) for each in actors]
        play = WalkingPlay(cast, dict(enumerate(errands)), Environment(1, FPS, shapes or [FLOOR], **stage))
        states, walkers = zip(
            *((play.rigid_model.bodies.copy(), play.troupe.records.copy()) for _ in play.frames()),
            strict=True,
        )
        return cls(np.array(states), play, np.array(walkers))

    @property
    def path(self) -> Floats:
        return self.walkers["centre"][:, 0]

    @property
    def fell(self) -> bool:
        return bool((self.walkers["state"][:, 0] >= FALLING).any())

    @property
    def speed(self) -> float:
        """Along -Y, over the second half."""
        half = len(self.states) // 2
        return (
            float(self.mass_centre[half, 1] - self.mass_centre[-1, 1]) * FPS / (len(self.states) - 1 - half)
        )

    @property
    def slide(self) -> float:
        """A step's: the travel of whichever corner of a foot moves least, for as long as it touches."""
        total, corners = 0.0, self.corners
        for foot in self.walkers["legs"][0, 0, :, 2]:
            body, is_down = self.states[0, foot], self.states["is_touching"][:, foot] > 0
            moves = np.linalg.norm(
                np.diff(corners[:, body["first_corner"] : body["last_corner"]], axis=0), axis=2
            )
            total += moves.min(axis=1)[is_down[1:] & is_down[:-1]].sum()
        return total / self.walkers["steps"][-1, 0]


def survived(actor: Actor, force: float, speed: float = 0.6) -> int:
    """Of 40 pushes on the chest for 0.2 s, from eight directions at five phases of a stride."""
    play = WalkingPlay([lasting(actor, 1)], {0: errand(speed)}, Environment(1, FPS, [FLOOR]))
    simulation, (walker,), count = play.simulation, play.troupe.records, 0
    data = simulation.data
    state = (
        data.qpos,
        data.qvel,
        data.qacc_warmstart,
        simulation.bodies,
        simulation.actors,
        play.troupe.records,
    )

    def go_on(frames: int) -> None:
        for _ in range(frames):
            play.troupe.direct(0, 1 / FPS)
            simulation.advance(1 / FPS)

    go_on(3 * FPS)
    for _ in range(5):
        saved = [each.copy() for each in state]
        for angle in [*np.arange(8) * np.pi / 4, None]:
            for each, old in zip(state, saved, strict=True):
                each[:] = old
            if angle is not None:
                for push, frames in ((force, FPS // 5), (0, 3 * FPS)):
                    simulation.bodies["push"][walker["chest"]] = push * np.array(
                        [np.cos(angle), np.sin(angle), 0]
                    )
                    go_on(frames)
                count += walker["state"] < FALLING
        go_on(FPS // 5)
    return count
