"""Flying with the keyboard and the mouse."""

import time
from math import asin, pi, radians
from typing import Any

from mathutils import Euler, Matrix, Vector

from ...core.physics.collision.scene_bvh import SceneBvh, sweep_sphere
from ...core.session.tracking import HEAD, ROOM, Tracker
from ...core.sports.flight.state import BANK, FLAP, FOLD, PITCH, ROLL
from .device import View, head_of
from .window import FULL_DRAG, Window

_STICK = {
    **dict.fromkeys(("A", "LEFT_ARROW"), (BANK, -0.8)),
    **dict.fromkeys(("D", "RIGHT_ARROW"), (BANK, 0.8)),
    **dict.fromkeys(("W", "UP_ARROW"), (PITCH, -0.9)),
    **dict.fromkeys(("S", "DOWN_ARROW"), (PITCH, 0.55)),
    **dict.fromkeys(("LEFT_SHIFT", "RIGHT_SHIFT"), (FOLD, 1.0)),
    "SPACE": (FLAP, 1.0),
    "Q": (ROLL, -1.0),
    "E": (ROLL, 1.0),
}
_OTHER_KEYS = (
    ("Right drag", "Look"),
    ("V", "View"),
    ("M", "Marker"),
    ("R", "Restart"),
    ("Tab", "Pause, menu"),
    ("Esc", "End"),
)


class Desktop(Window):
    def __init__(self, units: float, far: float, space: int, world: SceneBvh, activity: Any) -> None:
        self.shows_body, self.world, self._is_replay = True, world, not activity.sortie
        watching = [each for each in _OTHER_KEYS if each[0] != "M"]
        super().__init__(units, far, space, watching if self._is_replay else activity.keys + _OTHER_KEYS)
        self._chase = Vector((0, 0.21, 1)) * activity.chase_distance
        self._climb = self._shown_at = 0.0

    def handle(self, event: Any) -> bool:
        self.shows_body ^= (
            event.type == "V" and event.value in ("PRESS", "DOUBLE_CLICK") and not event.is_repeat
        )
        return super().handle(event)

    def read(self, context: Any, tracker: Tracker) -> list[str]:
        for button in self._drags.keys() - self._down:
            self._drags[button] *= 0.75
        tracker.stick[:] = 0
        tracker.stick[[BANK, PITCH]] = self._drags["LEFTMOUSE"] / FULL_DRAG
        for key in (self._down | self._tapped) & _STICK.keys():
            tracker.stick[_STICK[key][0]] += _STICK[key][1]
        x, y = (self._drags["RIGHTMOUSE"] / FULL_DRAG)[:]
        gaze = Euler((pi / 2 + max(min(y, 1.4), -1.4), 0, -x)).to_quaternion()
        tracker.poses[HEAD], tracker.poses[ROOM, 3] = (0, 0, 1, *gaze[:]), 1
        return self._take_commands()

    def show(self, context: Any, view: View, tracker: Tracker, flight: Any) -> None:
        climb, now = asin(max(min(flight.bodies[0]["forward"][2], 1), -1)), time.perf_counter()
        self._climb += (climb - self._climb) * min(6 * (now - self._shown_at), 1)
        self._shown_at = now
        # A screen cannot be looked down past, so the view tips with the path.
        head = head_of(flight.player[0]) if self._is_replay and not self.shows_body else view.head
        self._eye = (
            view.body @ head @ Matrix.Rotation(0.75 * self._climb - radians(7) * self.shows_body, 4, "X")
        )
        if self.shows_body:
            place: Any = self._eye.translation
            back: Any = self._eye.to_3x3() @ self._chase
            self._eye.translation = place + back * sweep_sphere(self.world, place[:], back[:], 0.2)[0]
        self._look()
