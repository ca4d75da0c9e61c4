"""Where the player is in the playground, and what their hands do.

The room is the player's physical space. In tabletop play the scene is shrunk onto a table in it, so `scale`
is more than 1. A `Gesture` is one hand's pose in the world, with the buttons that are down.
"""

from math import radians
from typing import Any

import numpy as np
from mathutils import Matrix, Quaternion, Vector

from ....core.geometry.rotation_arrays import to_matrices
from ....core.physics.collision.scene_bvh import MISSED, sweep_sphere
from ....core.session.playground.hands import Gesture
from ....core.session.playground.world import Playground

_EYE_HEIGHT = 1.65  # metres
_TELEPORT_RANGE = 40.0  # metres
_MIN_TELEPORT_NORMAL_Z = 0.75  # Steeper ground than 41 degrees cannot be stood on.
_RAY_RADIUS = 0.01  # metres
_SNAP_TURN = radians(30)
_PRESS_THRESHOLD = 0.6  # of a trigger's or a stick's travel. A stick is released at half of this.
_TABLE_OFFSET = Vector((0, 0.75, -0.55))  # the room's metres from the eyes to the table's centre
_AIM_TO_HAND = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)], float)  # A controller points along its -Z.


def ray_cast(playground: Playground, start: Any, displacement: Any) -> tuple[float, Any, int]:
    """Return the fraction of `displacement` at which a ray hits the scene, the normal and the shape.

    `start` and `displacement` are three-vectors in metres. The shape is the collider's index, and a miss
    gives 1, +Z and MISSED.
    """
    (x, y, z), (u, v, w) = map(float, start), map(float, displacement)
    return sweep_sphere(playground.setup.colliders.static, (x, y, z), (u, v, w), _RAY_RADIUS)


class Player:
    """The eyes' position, in the scene's metres, and the heading.

    `scale` is the scene's metres in one of the room's.
    """

    def __init__(self, eyes: Vector, heading: float, scale: float = 1.0) -> None:
        self.eyes = eyes
        self.heading = heading
        self.scale = scale
        self.teleport_target: Vector | None = None
        self.has_teleported = False  # A snap turn counts too.
        self._is_turning = False

    @classmethod
    def at_table(cls, centre: Vector, heading: float, scale: float) -> "Player":
        """Return a player who has the scene's point `centre` in the middle of a table in front of them."""
        return cls(centre - Matrix.Rotation(heading, 3, "Z") @ _TABLE_OFFSET * scale, heading, scale)

    @property
    def body(self) -> Matrix:
        """The player's level frame, in the room's metres."""
        return Matrix.LocRotScale((self.eyes / self.scale)[:], Quaternion((0, 0, 1), self.heading), None)

    def to_world(self, positions: Any) -> Any:
        """Return positions in the player's frame as positions in the scene, in metres."""
        return (np.asarray(positions) @ np.array(self.body)[:3, :3].T) * self.scale + self.eyes[:]

    def gestures(self, inputs: Any, buttons: Any) -> list[Gesture | None]:
        """Return each hand's gesture in a step, or None for a hand that is not tracked.

        A row of `buttons` has a hand's trigger, grip and stick.

        `inputs` is the step's numpy record, in the player's frame: the `head`'s position, the `hands`'
        offsets from it, their rotations as quaternions in `turns`, and whether each is `tracked`.
        """
        positions = self.to_world(inputs["head"] + inputs["hands"])
        axes = np.array(self.body)[:3, :3] @ to_matrices(inputs["turns"]) @ _AIM_TO_HAND
        pressed = (buttons[:2, :2] > _PRESS_THRESHOLD).tolist()
        radius = Gesture.radius * self.scale
        return [
            Gesture(positions[hand], axes[hand], trigger, squeeze, radius)
            if inputs["tracked"][hand]
            else None
            for hand, (trigger, squeeze) in enumerate(pressed)
        ]

    def steer(self, playground: Playground, hand: Gesture | None, x: float, y: float) -> None:
        """Act on the stick: sideways is a snap turn, forward aims a teleport, and releasing it teleports.

        `x` and `y` are the stick's axes, from -1 to 1, and `hand` is the one that aims.
        """
        if abs(x) > _PRESS_THRESHOLD > y and not self._is_turning and not self.teleport_target:
            self.heading = self.heading - np.copysign(_SNAP_TURN, x)
            self.has_teleported = True
        self._is_turning = abs(x) > _PRESS_THRESHOLD / 2 if self._is_turning else abs(x) > _PRESS_THRESHOLD
        if hand and y > (_PRESS_THRESHOLD / 2 if self.teleport_target else _PRESS_THRESHOLD):
            self.aim(playground, hand.position, hand.axes[:, 1])
        else:
            self.teleport()

    def aim(self, playground: Playground, start: Any, direction: Any) -> None:
        """Set `teleport_target` to where a ray hits the scene, if one can stand there."""
        displacement = _TELEPORT_RANGE * self.scale * np.asarray(direction, float)
        fraction, normal, shape = ray_cast(playground, start, displacement)
        can_stand = shape != MISSED and normal[2] > _MIN_TELEPORT_NORMAL_Z
        self.teleport_target = Vector(start + fraction * displacement) if can_stand else None

    def teleport(self) -> None:
        """Move to `teleport_target`, if there is one."""
        if self.teleport_target:
            self.eyes = self.eyes_over(self.teleport_target)
            self.teleport_target = None
            self.has_teleported = True

    def eyes_over(self, ground: Vector) -> Vector:
        """Return the eyes' position when standing on `ground`, or with it in the table's centre."""
        if self.scale == 1:
            return ground + Vector((0, 0, _EYE_HEIGHT))
        return self.at_table(ground, self.heading, self.scale).eyes
