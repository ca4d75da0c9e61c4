"""A viewport that is looked through, with the keyboard and the mouse."""

from collections.abc import Sequence
from typing import Any

import bpy
import gpu
from mathutils import Matrix, Vector

from ..runtime.overrides import Overrides
from ..scene import drawing, viewport
from .device import Lost, View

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
_OVERLAYS = """axis_x axis_y axis_z text stats cursor annotation extras bones motion_paths object_origins
    outline_selected relationship_lines"""
FULL_DRAG = 220  # pixels


class Window:
    region_kind, frame_seconds = "WINDOW", 1 / 120
    menu_hint = "W S: move     Space: choose"
    is_shown = True

    def __init__(self, units: float, far: float, space: int, rows: Sequence[tuple[str, str]]) -> None:
        """`rows` are the keys to list, and what each does."""
        self._units, self._far, self._space = units, far, space
        self._down: set[str] = set()
        self._tapped: set[str] = set()  # Down at any time in this frame.
        self._commands: list[str] = []
        self._drags = {"LEFTMOUSE": Vector((0, 0)), "RIGHTMOUSE": Vector((0, 0))}
        self._eye, self._pointer, self._keys = Matrix(), Vector((0, 0)), drawing.Card()
        self._keys.box(0, 0, 14.6, 1.4 * len(rows) + 0.9, (0.03, 0.045, 0.07, 0.75))
        for row, (keys, meaning) in enumerate(reversed(rows)):
            self._keys.text(keys, 6, 0.8 + 1.4 * row, align=drawing.RIGHT)
            self._keys.text(meaning, 6.9, 0.8 + 1.4 * row, colour=drawing.QUIET, align=drawing.LEFT)

    def start(self, context: Any) -> None:
        pass

    def borrow(self, borrowed: Overrides, show_floor: bool) -> None:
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
            self._commands.append("pause")
        elif event.value == "RELEASE":
            self._down.discard(kind)
        elif event.value in ("PRESS", "DOUBLE_CLICK") and not event.is_repeat:
            self._down.add(kind)
            self._tapped.add(kind)
            self._commands += [_COMMANDS[kind]] if kind in _COMMANDS else []
        self._pointer = Vector((event.mouse_x, event.mouse_y))
        return not kind.startswith("TIMER")

    def _take_commands(self) -> list[str]:
        if not viewport.space_at(self._space):
            raise Lost("its viewport was closed")
        commands, self._commands, self._tapped = self._commands, [], set()
        return commands

    def _look(self) -> None:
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

    def buzz(self, context: Any, strength: float, seconds: float, hand: int | None = None) -> None:
        pass

    def stop(self, context: Any, can_call_operators: bool) -> None:
        pass
