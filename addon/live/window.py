"""A 3D viewport, with the keyboard and the mouse, as a device.

A device is the live loop's source of input, and the place where it shows frames. A `View` is what one frame
shows, and its `body` is the player's world matrix. A card is a flat panel of text. A notice is a prompt or
the menu.
"""

from collections.abc import Sequence
from typing import Any

import bpy
import gpu
from mathutils import Matrix, Vector

from ..runtime.overrides import Overrides
from ..scene import drawing, viewport
from .device import NEAR_CLIP, SessionLost, View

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
_HIDDEN_OVERLAYS = """axis_x axis_y axis_z text stats cursor annotation extras bones motion_paths
    object_origins outline_selected relationship_lines"""
DRAG_PIXELS = 220  # that move the stick all the way, or turn the view by a radian
_LENS = 36  # millimetres
_LINES_HIGH, _LINES_WIDE = 48, 70  # the least size of the viewport, in heights of text
_MIN_LINE_PIXELS = 9
_KEY_TEXT_SIZE = 0.75  # of ordinary text
_KEY_CARD_COLOR = 0.03, 0.045, 0.07, 0.75
_NOTICE_HEIGHT = 0.58  # of the viewport


def _key_card(rows: Sequence[tuple[str, str]]) -> drawing.Card:
    """Return a card that lists keys and their meanings. Its numbers are in heights of text."""
    card = drawing.Card()
    card.box(0, 0, 14.6, 1.4 * len(rows) + 0.9, _KEY_CARD_COLOR)
    for row, (keys, meaning) in enumerate(reversed(rows)):
        y = 0.8 + 1.4 * row
        card.text(keys, 6, y, align=drawing.RIGHT)
        card.text(meaning, 6.9, y, color=drawing.GREY, align=drawing.LEFT)
    return card


class Window:
    """The part of a `Device` that flying and playing on a screen share. A subclass adds `read` and `show`."""

    region_kind = "WINDOW"
    frame_seconds = 1 / 120
    menu_hint = "W S: move     Space: choose"
    is_shown = True

    def __init__(
        self, units_per_metre: float, far_clip: float, space: int, rows: Sequence[tuple[str, str]]
    ) -> None:
        """`space` is the viewport's `as_pointer()`, and `rows` are the keys to list, with what each does."""
        self._units_per_metre = units_per_metre
        self._far_clip = far_clip
        self._space_pointer = space
        self._pressed: set[str] = set()
        self._tapped: set[str] = set()  # Down at any time in this frame.
        self._commands: list[str] = []
        self._drags = {"LEFTMOUSE": Vector((0, 0)), "RIGHTMOUSE": Vector((0, 0))}
        self._eye = Matrix()  # from the camera to the world, in metres
        self._pointer = Vector((0, 0))  # in the window's pixels
        self._key_card = _key_card(rows)

    def start(self, context: Any) -> None:
        """Do nothing, since the viewport is already open."""
        pass

    def apply_overrides(self, overrides: Overrides, show_floor: bool) -> None:
        """Set the viewport's lens and clipping, and hide its toolbars and overlays."""

        def space() -> Any:
            return viewport.space_at(self._space_pointer)

        view = space().region_3d
        overrides.set(
            space,
            lens=_LENS,
            clip_start=NEAR_CLIP * self._units_per_metre,
            clip_end=self._far_clip * self._units_per_metre,
            lock_object=None,
            lock_cursor=False,
            show_gizmo=False,
            show_region_ui=False,
            show_region_toolbar=False,
        )
        # With overlays off altogether, EEVEE leaves no depth for the birds to be drawn against.
        off = {f"show_{name}": False for name in _HIDDEN_OVERLAYS.split()}
        overrides.set(lambda: space() and space().overlay, show_overlays=True, show_floor=show_floor, **off)
        overrides.set(
            lambda: space() and space().region_3d,
            view_perspective="PERSP",
            view_location=view.view_location.copy(),
            view_rotation=view.view_rotation.copy(),
            view_distance=self._units_per_metre,
        )

    def handle(self, event: Any) -> bool:
        """Track the keys, buttons and drags, and return whether to keep the event from Blender."""
        kind = event.type
        if kind in ("MOUSEMOVE", "INBETWEEN_MOUSEMOVE"):
            for button in self._pressed & self._drags.keys():
                self._drags[button] += Vector((event.mouse_x, event.mouse_y)) - self._pointer
        elif kind == "WINDOW_DEACTIVATE":
            self._pressed.clear()
            self._commands.append("pause")
        elif event.value == "RELEASE":
            self._pressed.discard(kind)
        elif event.value in ("PRESS", "DOUBLE_CLICK") and not event.is_repeat:
            self._pressed.add(kind)
            self._tapped.add(kind)
            if kind in _COMMANDS:
                self._commands.append(_COMMANDS[kind])
        self._pointer = Vector((event.mouse_x, event.mouse_y))
        return not kind.startswith("TIMER")

    def _pop_commands(self) -> list[str]:
        """Return the commands that were given since the last frame, and forget that frame's taps."""
        if not viewport.space_at(self._space_pointer):
            raise SessionLost("its viewport was closed")
        commands = self._commands
        self._commands = []
        self._tapped = set()
        return commands

    def _aim_viewport(self) -> None:
        """Make the viewport look from `_eye`. Its pivot is a metre ahead."""
        region_3d = viewport.space_at(self._space_pointer).region_3d
        region_3d.view_rotation = self._eye.to_quaternion()
        region_3d.view_location = self._eye @ Vector((0, 0, -1)) * self._units_per_metre

    def eye(self, view: View) -> Matrix:
        """Return the viewport's camera-to-world matrix, in metres."""
        return self._eye

    def drawn_player_frame(self, view: View) -> Matrix | None:
        """Return the player's frame, or None while another viewport is being drawn."""
        space: Any = bpy.context.space_data
        is_ours = space.as_pointer() == self._space_pointer and bpy.context.region_data == space.region_3d
        return view.body if is_ours else None

    def draw_cards(self, view: View) -> None:
        """Draw the list of keys, the instruments and any notice, in the viewport's pixels."""
        width, height = gpu.state.viewport_get()[2:]
        line_pixels = max(round(min(height / _LINES_HIGH, width / _LINES_WIDE)), _MIN_LINE_PIXELS)
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(
            Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal((2 / width, 2 / height, 1, 1))
        )
        # The keys start three lines up, to clear the redo panel.
        self._key_card.draw_at(line_pixels, 3 * line_pixels, round(_KEY_TEXT_SIZE * line_pixels))
        if view.instruments:
            view.instruments.draw_at(width // 2, 4 * line_pixels, line_pixels)
        if view.notice:
            view.notice.draw_at(width // 2, round(_NOTICE_HEIGHT * height), line_pixels)

    def buzz(self, context: Any, strength: float, seconds: float, hand: int | None = None) -> None:
        """Do nothing, since a keyboard and a mouse cannot vibrate."""
        pass

    def stop(self, context: Any, can_call_operators: bool) -> None:
        """Do nothing, since the session restores the viewport's settings."""
        pass
