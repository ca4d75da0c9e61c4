"""Blender's OpenXR session as a device."""

import time
from contextlib import suppress
from math import atan2, isclose, pi, radians, remainder
from typing import Any

import bpy
import gpu
import numpy as np
from mathutils import Matrix, Quaternion, Vector

from ...core.runtime.errors import NoHeadset, RidgeliftError
from ...core.session.tracking import Tracker
from ...core.sports.flight.state import BANK, FLAP, FOLD, PITCH, ROLL
from ..runtime.overrides import Overrides, overridden
from ..scene import viewport
from ..scene.drawing import Card, own_matrices
from . import bindings
from .bindings import ACTION_SET, HANDS, PAD
from .device import Lost, View

_SOURCES = ("left", HANDS[0]), ("right", HANDS[1]), ("pad", PAD[0])
_BUTTONS = "menu", "marker", "recentre"
_COLUMNS: dict[str, int | slice] = {"flap": 0, "fold": 1, "stick": slice(2, 4)}
_DEAD_ZONE, _PRESSED = 0.15, 0.6
_SETTLING = 2  # frames
_NEAR_CLIP = 0.1  # metres
_HIDDEN_AFTER = 4  # frames without a picture. A runtime may skip one or two while it is worn.
_CARD_DISTANCE, _LINE = 1.8, radians(1.5)  # metres, and the angle that a line of text fills
_NOTICE_LAG = radians(25)


class Headset:
    region_kind, shows_body = "XR", False
    frame_seconds = 0.001  # The runtime sets the pace.
    menu_hint = "Stick: move     Trigger: choose"

    def __init__(self, units: float, far: float, points: bool = False) -> None:
        """If it `points`, a hand is turned as its controller aims, and not as it is gripped."""
        self._units, self._far, self._points = units, far, points
        self.buttons = np.zeros((3, 4))  # of each hand and of a pad: the trigger, the grip and the stick
        self._held: set[str] = set()
        self._settled = 0
        self._frames_undrawn = _HIDDEN_AFTER
        self._had_hands = False
        self._joined: tuple[Any, ...] | None = None
        self._shown = self._showing = Matrix()
        self._notice_heading, self._buzz_until = 0.0, 0.0
        self._actions = [
            (name, f"{source}_{name}", user)
            for source, user in _SOURCES
            for name in ("flap", "fold", "stick", *_BUTTONS)
        ] + [("roll", "pad_roll", PAD[0])]

    def start(self, context: Any) -> None:
        if not bpy.app.build_options.xr_openxr:  # type: ignore[attr-defined]
            raise NoHeadset
        if state := _running(context):
            self._joined = (
                state.navigation_location.copy(),
                state.navigation_rotation.copy(),
                state.navigation_scale,
            )
        else:
            bindings.attached, bindings.refused = False, ""
            # The VR add-on's own actions would go unused, and Blender 4.3 crashes on freeing them.
            (quiet := Overrides()).set(lambda: context.scene, vr_actions_enable=False)
            try:
                _toggle(context)
            finally:
                quiet.restore()
        if bindings.refused:
            raise RidgeliftError(
                f"the OpenXR runtime does not know {bindings.refused}: set Extra Controller to None"
            )
        if not (state := _running(context)):
            raise NoHeadset
        if not bindings.attached:
            raise RidgeliftError(
                "the VR session began before Ridgelift was enabled: stop it, and press Fly again"
            )
        state.active_action_set_set(context, ACTION_SET)

    def borrow(self, borrowed: Overrides, show_floor: bool) -> None:
        self._settled = 0
        # With the base pose at zero, navigation alone places the room.
        borrowed.set(
            lambda: bpy.context.window_manager.xr_session_settings,
            base_pose_type="CUSTOM",
            base_pose_location=(0, 0, 0),
            base_pose_angle=0,
            base_scale=1,
            view_scale=1,
            use_positional_tracking=True,
            use_absolute_tracking=True,
            clip_start=_NEAR_CLIP,  # Both are in the room's metres: Blender scales them with the viewer.
            clip_end=self._far,
            show_custom_overlays=True,
            show_controllers=False,
            show_floor=show_floor,
            show_selection=False,
            show_object_extras=False,
            show_object_viewport_armature=False,
            viewfinder_enabled=False,
        )

    def handle(self, event: Any) -> bool:
        return self._points and not event.type.startswith("TIMER")  # An edit would be lost with the play.

    def read(self, context: Any, tracker: Tracker) -> list[str]:
        if not (state := _running(context)):
            raise Lost("the VR session ended")
        turn_of = state.controller_aim_rotation_get if self._points else state.controller_grip_rotation_get
        tracker.poses[:] = (
            *(
                state.controller_grip_location_get(context, hand)[:] + turn_of(context, hand)[:]
                for hand in (0, 1)
            ),
            state.viewer_pose_location[:] + state.viewer_pose_rotation[:],
            state.navigation_location[:] + state.navigation_rotation[:],
        )
        if self._is_rescaling(context, state):
            tracker.poses[:] = 0
            self._had_hands = False
        held: set[str] = set()
        stick, value_of = [0.0] * 5, state.action_state_get
        self.buttons[:] = 0
        for name, action, user in self._actions:
            x, y = value_of(context, ACTION_SET, action, user)
            if x or y:
                _apply(name, x, y, stick, held)
                if name in _COLUMNS:
                    self.buttons[(*HANDS, *PAD).index(user), _COLUMNS[name]] = (
                        (x, y) if name == "stick" else x
                    )
        tracker.stick[:] = stick
        commands, self._held = list(held - self._held), held
        if self._has_lost_focus(tracker):
            commands = ["pause"]
        if self._buzz_until and time.perf_counter() > self._buzz_until:
            self._buzz_until = 0.0
            state.haptic_action_stop(context, ACTION_SET, "buzz", "")
            state.haptic_action_stop(context, ACTION_SET, "pad_buzz", "")
        return commands

    @property
    def is_shown(self) -> bool:
        return self._frames_undrawn < _HIDDEN_AFTER

    def _has_lost_focus(self, tracker: Tracker) -> bool:
        """Return whether the headset has just been taken off, or the runtime's menu opened.

        Blender does not pass on OpenXR's session state, only its effects: a hidden session is asked for no
        pictures, and one that is visible behind a menu gets no new poses from either controller.
        """
        was_shown = self.is_shown
        self._frames_undrawn += 1
        had_hands = self._had_hands
        self._had_hands = tracker.sees_a_hand and self._settled >= _SETTLING
        return (was_shown and not self.is_shown) or (had_hands and not self._had_hands)

    def _is_rescaling(self, context: Any, state: Any) -> bool:
        """Make a metre of the room a metre of the scene. Poses are of no use until that has taken hold."""
        settings = context.window_manager.xr_session_settings
        self._settled += 1
        if not isclose(state.navigation_scale, self._units, rel_tol=1e-4):
            _set_navigation_scale(context, self._units)
            self._settled = 0
        elif self._settled >= _SETTLING:
            scale = getattr(state, "viewer_scale", self._units)  # 5.2 multiplies by the unit scale too.
            if scale and not isclose(scale * settings.base_scale, self._units, rel_tol=1e-4):
                settings.base_scale, self._settled = self._units / scale, 0
        return self._settled < _SETTLING

    def show(self, context: Any, view: View, tracker: Tracker, flight: Any) -> None:
        state, origin = context.window_manager.xr_session_state, tracker.origin[0]
        turn = view.body.to_quaternion() @ Quaternion((0, 0, 1), -origin["yaw"])
        state.navigation_rotation = turn
        state.navigation_location = (
            view.body.translation - turn @ Vector(origin["centre"].tolist())
        ) * self._units
        # Blender draws a frame with the navigation that it had when it read that frame's poses.
        self._shown, self._showing = self._showing, view.body
        ears = view.head.transposed()[0]
        behind = remainder(atan2(ears[1], ears[0]) - self._notice_heading, 2 * pi)
        self._notice_heading += (
            behind - max(min(behind, _NOTICE_LAG), -_NOTICE_LAG) if view.notice else behind
        )

    def eye(self, view: View) -> Matrix:
        return view.body @ view.head

    def shown_body(self, view: View) -> Matrix | None:
        self._frames_undrawn = 0
        return self._shown

    def draw_cards(self, view: View) -> None:
        pixels_per_radian = gpu.matrix.get_projection_matrix()[1][1] * gpu.state.viewport_get()[3] / 2
        line = max(round(pixels_per_radian * _LINE), 8)
        gpu.matrix.multiply_matrix(self._shown @ Matrix.Translation(view.head.translation[:]))

        def draw(card: Card, heading: float, elevation: float) -> None:
            with own_matrices():
                gpu.matrix.multiply_matrix(
                    Matrix.Rotation(heading, 4, "Z") @ Matrix.Rotation(pi / 2 + elevation, 4, "X")
                )
                gpu.matrix.translate((0, 0, -_CARD_DISTANCE))
                gpu.matrix.scale_uniform(_CARD_DISTANCE * _LINE / line)
                card.draw(line)

        if view.instruments:
            draw(view.instruments, 0.0, view.instruments_pitch)
        if view.notice:
            draw(view.notice, self._notice_heading, view.notice_pitch)

    def buzz(self, context: Any, strength: float, seconds: float, hand: int | None = None) -> None:
        state, self._buzz_until = context.window_manager.xr_session_state, time.perf_counter() + seconds
        for action, user in (("buzz", ""), ("pad_buzz", "")) if hand is None else (("buzz", HANDS[hand]),):
            # The duration reaches the runtime as microseconds. `read` stops it in case that ever changes.
            state.haptic_action_apply(context, ACTION_SET, action, user, seconds * 1e6, 0, strength)

    def stop(self, context: Any, can_call_operators: bool) -> None:
        if not (state := _running(context)):
            return
        if self._joined:
            state.navigation_location, state.navigation_rotation, scale = self._joined
            _set_navigation_scale(context, scale)
            # Which set was active cannot be read. This is the one that the VR add-on makes so.
            names = [each.name for each in state.actionmaps]
            if getattr(context.scene, "vr_actions_use_gamepad", False):
                names.sort(key=lambda name: "gamepad" not in name)
            if names:
                state.active_action_set_set(context, names[0])
        elif can_call_operators:
            _toggle(context)


def _apply(name: str, x: float, y: float, stick: list[float], held: set[str]) -> None:
    if name == "stick":
        x, y = (
            max(abs(each) - _DEAD_ZONE, 0) / (1 - _DEAD_ZONE) * (1 if each > 0 else -1) for each in (x, y)
        )
        stick[BANK], stick[PITCH] = stick[BANK] + x, stick[PITCH] - y
        if abs(y) > _PRESSED:
            held.add("up" if y > 0 else "down")
        elif abs(x) > _PRESSED:
            held.add("right" if x > 0 else "left")
    elif name == "roll":
        stick[ROLL] = x
    elif name == "fold":
        stick[FOLD] = max(stick[FOLD], (x - 0.5) * 2)  # A controller is held with some force anyway.
    else:
        if name == "flap":
            stick[FLAP] = max(stick[FLAP], x if x > _DEAD_ZONE else 0.0)
        if x > _PRESSED:
            held.add("choose" if name == "flap" else name)


def _set_navigation_scale(context: Any, scale: float) -> None:
    """Set it with the clipping range out of the way, since Blender clamps the scale to that range."""
    manager = context.window_manager
    settings = manager.xr_session_settings
    with overridden(settings, "clip_start", scale), overridden(settings, "clip_end", scale):
        manager.xr_session_state.navigation_scale = scale


def _running(context: Any) -> Any:
    state = context.window_manager.xr_session_state
    return state if state and state.is_running(context) else None


def _toggle(context: Any) -> None:
    if place := viewport.main_view(context):
        with context.temp_override(**place), suppress(RuntimeError):  # `_running` tells how it went.
            bpy.ops.wm.xr_session_toggle()
