"""The viewport, the keyboard and the mouse as a device."""

import time
from math import asin, pi, radians
from typing import Any

import bpy
import gpu
from mathutils import Euler, Matrix, Vector

from ...core.collide.world import World, sweep
from ...core.flight.state import BANK, FLAP, FOLD, PITCH, ROLL
from ...core.flight.tracking import HEAD, ROOM, Tracker
from .. import paint
from ..borrowed import Borrowed
from ..scene import viewport
from .device import Lost, View, head_of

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
_COMMANDS = {
    **dict.fromkeys(("W", "UP_ARROW"), "up"),
    **dict.fromkeys(("S", "DOWN_ARROW"), "down"),
    **dict.fromkeys(("SPACE", "RET", "NUMPAD_ENTER", "LEFTMOUSE"), "choose"),
    **dict.fromkeys(("A", "LEFT_ARROW"), "left"),
    **dict.fromkeys(("D", "RIGHT_ARROW"), "right"),
    **dict.fromkeys(("TAB", "P"), "menu"),
    "M": "marker",
    "R": "restart",
}
_OTHER_KEYS = (
    ("Right drag", "Look"),
    ("V", "View"),
    ("M", "Marker"),
    ("R", "Restart"),
    ("Tab", "Pause, menu"),
    ("Esc", "End"),
)
_OVERLAYS = """axis_x axis_y axis_z text stats cursor annotation extras bones motion_paths object_origins
    outline_selected relationship_lines"""
_FULL_DRAG = 220  # pixels


class Desktop:
    region_kind, frame_seconds = "WINDOW", 1 / 120
    menu_hint = "W S: move     Space: choose"

    def __init__(self, units: float, far: float, space: int, world: World, activity: Any) -> None:
        self.shows_body, self.world = True, world
        self._units, self._far, self._space, self._is_replay = units, far, space, not activity.sortie
        self._chase = Vector((0, 0.21, 1)) * activity.chase_distance
        self._down: set[str] = set()
        self._tapped: set[str] = set()  # Down at any time in this frame.
        self._commands: list[str] = []
        self._drags = {"LEFTMOUSE": Vector((0, 0)), "RIGHTMOUSE": Vector((0, 0))}
        self._eye, self._climb, self._pointer = Matrix(), 0.0, Vector((0, 0))
        self._shown_at, self._keys = 0.0, paint.Card()
        rows = (
            [each for each in _OTHER_KEYS if each[0] != "M"]
            if self._is_replay
            else activity.keys + _OTHER_KEYS
        )
        self._keys.box(0, 0, 14.6, 1.4 * len(rows) + 0.9, (0.03, 0.045, 0.07, 0.75))
        for row, (keys, meaning) in enumerate(reversed(rows)):
            self._keys.text(keys, 6, 0.8 + 1.4 * row, align=paint.RIGHT)
            self._keys.text(meaning, 6.9, 0.8 + 1.4 * row, colour=paint.QUIET, align=paint.LEFT)

    def start(self, context: Any) -> None:
        pass

    def borrow(self, borrowed: Borrowed, show_floor: bool) -> None:
        def space() -> Any:
            return viewport.space_at(self._space)

        view = space().region_3d
        borrowed.set(
            space,
            lens=36,
            clip_start=0.1 * self._units,
            clip_end=self._far * self._units,
            lock_object=None,
            lock_cursor=False,
            show_gizmo=False,
            show_region_ui=False,
            show_region_toolbar=False,
        )
        # With overlays off altogether, EEVEE leaves no depth for the birds to be drawn against.
        off = {f"show_{name}": False for name in _OVERLAYS.split()}
        borrowed.set(lambda: space() and space().overlay, show_overlays=True, show_floor=show_floor, **off)
        borrowed.set(
            lambda: space() and space().region_3d,
            view_perspective="PERSP",
            view_location=view.view_location.copy(),
            view_rotation=view.view_rotation.copy(),
            view_distance=self._units,
        )

    def handle(self, event: Any) -> bool:
        kind = event.type
        if kind in ("MOUSEMOVE", "INBETWEEN_MOUSEMOVE"):
            for button in self._down & self._drags.keys():
                self._drags[button] += Vector((event.mouse_x, event.mouse_y)) - self._pointer
        elif kind == "WINDOW_DEACTIVATE":
            self._down.clear()
        elif event.value == "RELEASE":
            self._down.discard(kind)
        elif event.value in ("PRESS", "DOUBLE_CLICK") and not event.is_repeat:
            self._down.add(kind)
            self._tapped.add(kind)
            self._commands += [_COMMANDS[kind]] if kind in _COMMANDS else []
            self.shows_body ^= kind == "V"
        self._pointer = Vector((event.mouse_x, event.mouse_y))
        return not kind.startswith("TIMER")

    def read(self, context: Any, tracker: Tracker) -> list[str]:
        if not viewport.space_at(self._space):
            raise Lost("its viewport was closed")
        for button in self._drags.keys() - self._down:
            self._drags[button] *= 0.75
        tracker.stick[:] = 0
        tracker.stick[[BANK, PITCH]] = self._drags["LEFTMOUSE"] / _FULL_DRAG
        for key in (self._down | self._tapped) & _STICK.keys():
            tracker.stick[_STICK[key][0]] += _STICK[key][1]
        x, y = (self._drags["RIGHTMOUSE"] / _FULL_DRAG)[:]
        gaze = Euler((pi / 2 + max(min(y, 1.4), -1.4), 0, -x)).to_quaternion()
        tracker.poses[HEAD], tracker.poses[ROOM, 3] = (0, 0, 1, *gaze[:]), 1
        commands, self._commands, self._tapped = self._commands, [], set()
        return commands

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
            self._eye.translation = place + back * sweep(self.world, place[:], back[:], 0.2)[0]
        seen = viewport.space_at(self._space).region_3d
        seen.view_rotation = self._eye.to_quaternion()
        seen.view_location = self._eye @ Vector((0, 0, -1)) * self._units

    def eye(self, view: View) -> Matrix:
        return self._eye

    def shown_body(self, view: View) -> Matrix | None:
        space: Any = bpy.context.space_data
        is_ours = space.as_pointer() == self._space and bpy.context.region_data == space.region_3d
        return view.body if is_ours else None

    def draw_cards(self, view: View) -> None:
        width, height = gpu.state.viewport_get()[2:]
        line = max(round(min(height / 48, width / 70)), 9)
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(
            Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal((2 / width, 2 / height, 1, 1))
        )
        self._keys.draw_at(line, 3 * line, round(0.75 * line))  # Above the redo panel.
        if view.instruments:
            view.instruments.draw_at(width // 2, 4 * line, line)
        if view.notice:
            view.notice.draw_at(width // 2, round(0.58 * height), line)

    def buzz(self, context: Any, strength: float, seconds: float) -> None:
        pass

    def stop(self, context: Any, can_call_operators: bool) -> None:
        pass
