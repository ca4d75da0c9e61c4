"""The mouse as the player's right hand.

A `Gesture` is a hand's pose in the world, with its trigger and squeeze buttons. A hand's grip is its hold on
an object, and a toy is a ready-made object such as a ramp. `scale` is the player's size over a person's.
"""

from math import pi
from typing import Any

import numpy as np
from bpy_extras.view3d_utils import region_2d_to_vector_3d
from mathutils import Euler, Vector

from ....core.geometry.transforms import Z, axes_along, matrices_from_rotation_vectors
from ....core.runtime.arrays import Floats
from ....core.session.playground.grips import ToyGrip
from ....core.session.playground.hands import Gesture
from ....core.session.playground.world import Playground
from ....core.session.tracking import Tracker
from ...scene import viewport
from ..device import View
from ..window import DRAG_PIXELS, Window
from .players import Player

_KEYS = (
    ("Left drag", "Grab, throw"),
    ("Wheel", "Reach, turn"),
    ("Left click", "Shoot"),
    ("F", "Force cone"),
    ("Right drag", "Look"),
    ("W A S D", "Move"),
    ("T", "Teleport"),
    ("Arrows", "Tilt platform"),
    ("M", "Record"),
    ("R", "Restart"),
    ("Tab", "Pause, menu"),
    ("Esc", "End"),
)
_MOVE_KEYS = {
    "W": (0, 1, 0),
    "S": (0, -1, 0),
    "A": (-1, 0, 0),
    "D": (1, 0, 0),
    "E": (0, 0, 1),
    "Q": (0, 0, -1),
}
_TILT_KEYS = {"UP_ARROW": (0, 1), "DOWN_ARROW": (0, -1), "LEFT_ARROW": (-1, 0), "RIGHT_ARROW": (1, 0)}
_MOVE_SPEED = 3.0  # m/s
_MIN_DEPTH = 0.8  # metres from the eyes to the hand
_MAX_DEPTH = 40.0
_MAX_PITCH = 1.5  # radians
_DEPTH_PER_NOTCH = 1.08  # a factor, for each notch of the wheel
_NOTCHES_PER_HALF_TURN = 12
_WHEEL = {"WHEELUPMOUSE": 1, "WHEELDOWNMOUSE": -1}


class Pointer(Window):
    """A `Device` for the playground in a viewport.

    `tilt` is the direction of the arrow keys, in the world's X and Y.
    """

    shows_body = False

    def __init__(self, units_per_metre: float, far_clip: float, space: int, pitch: float) -> None:
        """Set up the device. `far_clip` is in metres, and `pitch` in radians above the horizon.

        `space` is the viewport's `as_pointer()`.
        """
        super().__init__(units_per_metre, far_clip, space, _KEYS)
        self.pitch = pitch
        self.tilt = np.zeros(2)
        self._drag_height = 0.0  # metres, of a toy that is dragged along the ground
        self._held: set[str] = set()
        self._notches = 0
        self._depth = _MIN_DEPTH
        self._twist = 0.0
        self._axes = np.eye(3)

    def handle(self, event: Any) -> bool:
        """Count the wheel's notches, track the keys, and return whether to keep the event from Blender."""
        self._notches += _WHEEL.get(event.type, 0)
        return super().handle(event)

    def read(self, context: Any, tracker: Tracker) -> list[str]:
        """Note the keys that were down at any time in this frame, and return the new commands."""
        self._held = self._pressed | self._tapped
        return self._pop_commands()

    def keep_taps(self) -> None:
        """Carry the keys that were pressed and released in this frame over to the next."""
        self._tapped |= self._held - self._pressed

    def gesture(self, context: Any, playground: Playground, player: Player, dt: float) -> Gesture:
        """Return the mouse's gesture for this frame. Also move the player by the keys, and set `tilt`."""
        self._move(player, dt)
        origin = np.array(player.eyes)
        direction = self._ray_direction(context)
        if "T" in self._held:
            player.aim(playground, origin, direction)
        else:
            player.teleport()
        self._place_hand(playground, origin, direction, player.scale)
        return Gesture(
            origin + self._depth * direction,
            matrices_from_rotation_vectors(self._twist * Z) @ self._axes,
            trigger="LEFTMOUSE" in self._held,
            squeeze="F" in self._held,
        )

    def _move(self, player: Player, dt: float) -> None:
        """Turn the player by the right drag, move them by the keys for `dt` seconds, and set `tilt`."""
        facing = matrices_from_rotation_vectors(player.heading * Z)
        x, y = (self._drags["RIGHTMOUSE"] / DRAG_PIXELS)[:]
        self._drags["RIGHTMOUSE"] = Vector((0, 0))
        player.heading = player.heading - x
        self.pitch = min(max(self.pitch + y, -_MAX_PITCH), _MAX_PITCH)
        movement = sum((np.array(_MOVE_KEYS[key], float) for key in self._held & _MOVE_KEYS.keys()), 0 * Z)
        player.eyes = player.eyes + Vector(facing @ movement * _MOVE_SPEED * player.scale**0.5 * dt)
        tilt = sum((np.array(_TILT_KEYS[key]) for key in self._held & _TILT_KEYS.keys()), np.zeros(2))
        self.tilt = facing[:2, :2] @ tilt

    def _ray_direction(self, context: Any) -> Floats:
        """Return the unit vector from the eyes through the mouse pointer."""
        view = viewport.main_view(context, self._space_pointer)
        region = view["region"]
        pixel = self._pointer - Vector((region.x, region.y))
        return np.array(region_2d_to_vector_3d(region, view["area"].spaces.active.region_3d, pixel[:]))

    def _place_hand(self, playground: Playground, origin: Floats, direction: Floats, scale: float) -> None:
        """Set the hand's depth along the ray, and its rotation.

        A click reaches for what is under the pointer. A held toy slides at its own height, and the wheel
        turns it. The wheel moves anything else nearer or further.
        """
        hand = playground.hands[1]
        notches = self._notches
        self._notches = 0
        if not hand.grip:
            self._twist = 0.0
            self._axes = axes_along(direction, Z)
            self._depth = _MIN_DEPTH
            if "LEFTMOUSE" in self._held and not (hand.gesture and hand.gesture.trigger):
                reach = playground.reach_along(origin, direction, _MAX_DEPTH * scale, Gesture.radius)
                self._depth = reach or _MIN_DEPTH
            self._drag_height = (origin + self._depth * direction)[2]
        elif isinstance(hand.grip, ToyGrip) and hand.grip.toy.kind != "PLATFORM":
            self._twist += notches * pi / _NOTCHES_PER_HALF_TURN
            rise = self._drag_height - origin[2]
            if rise * direction[2] > 0:
                self._depth = min(rise / direction[2], _MAX_DEPTH)
        else:
            self._depth = max(self._depth * _DEPTH_PER_NOTCH**notches, _MIN_DEPTH)

    def show(self, context: Any, view: View, tracker: Tracker, flight: Any) -> None:
        """Aim the viewport from the player's eyes, at `pitch`."""
        self._eye = view.body @ Euler((pi / 2 + self.pitch, 0, 0)).to_matrix().to_4x4()
        self._aim_viewport()
