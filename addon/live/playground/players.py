"""Where the player is in the playground, and what their hands do."""

from math import radians
from typing import Any

import numpy as np
from mathutils import Matrix, Quaternion, Vector

from ....core.geometry.rotation_arrays import to_matrices
from ....core.physics.collision.scene_bvh import MISSED, sweep_sphere
from ....core.session.playground.hands import Gesture
from ....core.session.playground.world import Playground

_EYES = 1.65
_FURTHEST_LEAP = 40.0  # metres
_SNAP, _PUSHED = radians(30), 0.6
_TABLE = Vector((0, 0.75, -0.55))  # from the eyes
_POINTING = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)], float)  # A controller points along its -Z.


def cast(playground: Playground, start: Any, travel: Any) -> tuple[float, Any, int]:
    """How far along it a ray meets the scene, the normal there, and the shape."""
    (x, y, z), (u, v, w) = map(float, start), map(float, travel)
    return sweep_sphere(playground.yard.around.static, (x, y, z), (u, v, w), 0.01)


class Player:
    """`scale` is the metres of the scene in one of theirs."""

    def __init__(self, eyes: Vector, heading: float, scale: float = 1.0) -> None:
        self.eyes, self.heading, self.scale = eyes, heading, scale
        self.landing: Vector | None = None  # where a teleport would go
        self.has_leapt, self._is_turning = False, False

    @classmethod
    def at_table(cls, middle: Vector, heading: float, scale: float) -> "Player":
        return cls(middle - Matrix.Rotation(heading, 3, "Z") @ _TABLE * scale, heading, scale)

    @property
    def body(self) -> Matrix:
        """Their level frame, in their own metres."""
        return Matrix.LocRotScale((self.eyes / self.scale)[:], Quaternion((0, 0, 1), self.heading), None)

    def to_world(self, places: Any) -> Any:
        return (np.asarray(places) @ np.array(self.body)[:3, :3].T) * self.scale + self.eyes[:]

    def gestures(self, inputs: Any, buttons: Any) -> list[Gesture | None]:
        """From a step's tracked inputs. A row of `buttons` is a hand's trigger, grip and stick."""
        places = self.to_world(inputs["head"] + inputs["hands"])
        axes = np.array(self.body)[:3, :3] @ to_matrices(inputs["turns"]) @ _POINTING
        pressed, radius = (buttons[:2, :2] > _PUSHED).tolist(), Gesture.radius * self.scale
        return [
            Gesture(places[hand], axes[hand], trigger, squeeze, radius) if inputs["tracked"][hand] else None
            for hand, (trigger, squeeze) in enumerate(pressed)
        ]

    def steer(self, playground: Playground, hand: Gesture | None, x: float, y: float) -> None:
        """A stick pushed sideways turns by a notch. Forward, it aims a teleport, and let go, it leaps."""
        if abs(x) > _PUSHED > y and not self._is_turning and not self.landing:
            self.heading, self.has_leapt = self.heading - np.copysign(_SNAP, x), True
        self._is_turning = abs(x) > _PUSHED / 2 if self._is_turning else abs(x) > _PUSHED
        if hand and y > (_PUSHED / 2 if self.landing else _PUSHED):
            self.aim(playground, hand.place, hand.axes[:, 1])
        else:
            self.leap()

    def aim(self, playground: Playground, start: Any, way: Any) -> None:
        travel = _FURTHEST_LEAP * self.scale * np.asarray(way, float)
        share, normal, shape = cast(playground, start, travel)
        self.landing = Vector(start + share * travel) if shape != MISSED and normal[2] > 0.75 else None

    def leap(self) -> None:
        if self.landing:
            self.eyes, self.landing, self.has_leapt = self.over(self.landing), None, True

    def over(self, ground: Vector) -> Vector:
        """Where their eyes are, standing there; or with that place in the middle of their table."""
        return (
            ground + Vector((0, 0, _EYES))
            if self.scale == 1
            else self.at_table(ground, self.heading, self.scale).eyes
        )
