"""Flying with the keyboard and the mouse.

The `Tracker` collects each frame's input. Its `stick` has the five flight controls, and each row of its
`poses` is a position and a WXYZ quaternion. In a `View`, `body` takes the player's frame to the world, and
`head` is the camera in that frame.
"""

import time
from math import asin, pi, radians
from typing import Any

from mathutils import Euler, Matrix, Vector

from ...core.physics.collision.scene_bvh import SceneBvh, sweep_sphere
from ...core.session.tracking import HEAD, ROOM, Tracker
from ...core.sports.flight.state import BANK, FLAP, FOLD, PITCH, ROLL
from .device import View, head_matrix
from .window import DRAG_PIXELS, Window

# The axis of the stick that each key moves, and how far.
_STICK_KEYS = {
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
_DRAG_DECAY = 0.75  # of a drag that is left a frame after its button is released
_MAX_LOOK_PITCH = 1.4  # radians
_CHASE_RISE = 0.21  # metres up for each metre behind
_CHASE_TILT = radians(7)  # downwards
_CAMERA_RADIUS = 0.2  # metres that the chase camera keeps from the scene
_CLIMB_SMOOTHING = 6  # per second
_CLIMB_GAIN = 0.75  # of the climb angle, by which the view pitches


class Desktop(Window):
    """A `Device` for flying in a viewport, with a chase camera or from the flyer's own eyes."""

    def __init__(
        self, units_per_metre: float, far_clip: float, space: int, colliders: SceneBvh, activity: Any
    ) -> None:
        """Set up the keys and the chase camera for an `Activity`, which is the sport or its replay.

        `far_clip` is in metres, and `space` is the viewport's `as_pointer()`. The camera keeps out of
        `colliders`.
        """
        self.shows_body = True
        self.colliders = colliders
        self._is_replay = not activity.recorded
        replay_keys = [(key, meaning) for key, meaning in _OTHER_KEYS if key != "M"]
        listed_keys = replay_keys if self._is_replay else activity.keys + _OTHER_KEYS
        super().__init__(units_per_metre, far_clip, space, listed_keys)
        self._chase_offset = Vector((0, _CHASE_RISE, 1)) * activity.chase_distance
        self._climb_angle = 0.0  # radians, smoothed
        self._shown_at = 0.0

    def handle(self, event: Any) -> bool:
        """Take in a window event, and return whether to keep it from Blender. V switches the camera."""
        if event.type == "V" and event.value in ("PRESS", "DOUBLE_CLICK") and not event.is_repeat:
            self.shows_body = not self.shows_body
        return super().handle(event)

    def read(self, context: Any, tracker: Tracker) -> list[str]:
        """Set the tracker's stick and head from the keys and mouse drags, and return the new commands."""
        for button in self._drags.keys() - self._pressed:
            self._drags[button] *= _DRAG_DECAY
        tracker.stick[:] = 0
        tracker.stick[[BANK, PITCH]] = self._drags["LEFTMOUSE"] / DRAG_PIXELS
        for key in (self._pressed | self._tapped) & _STICK_KEYS.keys():
            axis, deflection = _STICK_KEYS[key]
            tracker.stick[axis] += deflection
        x, y = (self._drags["RIGHTMOUSE"] / DRAG_PIXELS)[:]
        gaze = Euler((pi / 2 + max(min(y, _MAX_LOOK_PITCH), -_MAX_LOOK_PITCH), 0, -x)).to_quaternion()
        tracker.poses[HEAD] = (0, 0, 1, *gaze[:])
        tracker.poses[ROOM, 3] = 1  # The W of its quaternion: the room is not rotated.
        return self._pop_commands()

    def show(self, context: Any, view: View, tracker: Tracker, flight: Any) -> None:
        """Aim the viewport from the flyer's eyes, or from a chase camera that stays out of the scenery.

        `flight` is the simulation or the replay. The first of its `bodies` is the player's.
        """
        climb = asin(max(min(flight.bodies[0]["forward"][2], 1), -1))
        now = time.perf_counter()
        self._climb_angle += (climb - self._climb_angle) * min(_CLIMB_SMOOTHING * (now - self._shown_at), 1)
        self._shown_at = now
        head = head_matrix(flight.player[0]) if self._is_replay and not self.shows_body else view.head
        # A screen shows little above and below, so the view pitches with the flight path.
        pitch = _CLIMB_GAIN * self._climb_angle - (_CHASE_TILT if self.shows_body else 0.0)
        self._eye = view.body @ head @ Matrix.Rotation(pitch, 4, "X")
        if self.shows_body:
            position: Any = self._eye.translation
            offset: Any = self._eye.to_3x3() @ self._chase_offset
            free_fraction, _, _ = sweep_sphere(self.colliders, position[:], offset[:], _CAMERA_RADIUS)
            self._eye.translation = position + offset * free_fraction
        self._aim_viewport()
