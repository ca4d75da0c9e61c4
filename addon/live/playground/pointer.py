"""The mouse as a hand. It takes hold of what is under it, and keeps that distance."""

from math import pi
from typing import Any

import numpy as np
from bpy_extras.view3d_utils import region_2d_to_vector_3d
from mathutils import Euler, Vector

from ....core.geometry.transforms import Z, axes_along, matrices_from_rotation_vectors
from ....core.session.playground.grips import ToyGrip
from ....core.session.playground.hands import Gesture
from ....core.session.playground.world import Playground
from ....core.session.tracking import Tracker
from ...scene import viewport
from ..device import View
from ..window import FULL_DRAG, Window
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
_WALK = {"W": (0, 1, 0), "S": (0, -1, 0), "A": (-1, 0, 0), "D": (1, 0, 0), "E": (0, 0, 1), "Q": (0, 0, -1)}
_TILT = {"UP_ARROW": (0, 1), "DOWN_ARROW": (0, -1), "LEFT_ARROW": (-1, 0), "RIGHT_ARROW": (1, 0)}
_PACE, _ARM, _FURTHEST = 3.0, 0.8, 40.0  # m/s, and metres
_WHEEL = {"WHEELUPMOUSE": 1, "WHEELDOWNMOUSE": -1}


class Pointer(Window):
    shows_body = False

    def __init__(self, units: float, far: float, space: int, pitch: float) -> None:
        super().__init__(units, far, space, _KEYS)
        self.pitch, self.tilt = pitch, np.zeros(2)
        self._level = 0.0  # of a toy that is dragged along the ground
        self._held: set[str] = set()
        self._notches, self._depth, self._twist, self._axes = 0, _ARM, 0.0, np.eye(3)

    def handle(self, event: Any) -> bool:
        self._notches += _WHEEL.get(event.type, 0)
        return super().handle(event)

    def read(self, context: Any, tracker: Tracker) -> list[str]:
        self._held = self._down | self._tapped
        return self._take_commands()

    def keep_taps(self) -> None:
        self._tapped |= self._held - self._down

    def gesture(self, context: Any, playground: Playground, player: Player, seconds: float) -> Gesture:
        """It also moves the player, and sets `tilt`."""
        x, y = (self._drags["RIGHTMOUSE"] / FULL_DRAG)[:]
        held, facing = self._held, matrices_from_rotation_vectors(player.heading * Z)
        self._drags["RIGHTMOUSE"], notches, self._notches = Vector((0, 0)), self._notches, 0
        player.heading, self.pitch = player.heading - x, min(max(self.pitch + y, -1.5), 1.5)
        stride = sum((np.array(_WALK[key], float) for key in held & _WALK.keys()), 0 * Z)
        player.eyes = player.eyes + Vector(facing @ stride * _PACE * player.scale**0.5 * seconds)
        self.tilt = facing[:2, :2] @ sum((np.array(_TILT[key]) for key in held & _TILT.keys()), np.zeros(2))
        view, start, hand = (
            viewport.main_view(context, self._space),
            np.array(player.eyes),
            playground.hands[1],
        )
        corner = Vector((view["region"].x, view["region"].y))
        way = np.array(
            region_2d_to_vector_3d(
                view["region"], view["area"].spaces.active.region_3d, (self._pointer - corner)[:]
            )
        )
        player.aim(playground, start, way) if "T" in held else player.leap()
        if not hand.grip:
            self._twist, self._axes, self._depth = 0.0, axes_along(way, Z), _ARM
            if "LEFTMOUSE" in held and not (hand.gesture and hand.gesture.trigger):
                self._depth = (
                    playground.reach_along(start, way, _FURTHEST * player.scale, Gesture.radius) or _ARM
                )
            self._level = (start + self._depth * way)[2]
        elif isinstance(hand.grip, ToyGrip) and hand.grip.toy.kind != "PLATFORM":
            self._twist += notches * pi / 12
            self._depth = (
                min((self._level - start[2]) / way[2], _FURTHEST)
                if (self._level - start[2]) * way[2] > 0
                else self._depth
            )
        else:
            self._depth = max(self._depth * 1.08**notches, _ARM)
        return Gesture(
            start + self._depth * way,
            matrices_from_rotation_vectors(self._twist * Z) @ self._axes,
            "LEFTMOUSE" in held,
            "F" in held,
        )

    def show(self, context: Any, view: View, tracker: Tracker, flight: Any) -> None:
        self._eye = view.body @ Euler((pi / 2 + self.pitch, 0, 0)).to_matrix().to_4x4()
        self._look()
