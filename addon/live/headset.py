"""Blender's OpenXR session as a `Device` of the live loop.

The room is the player's physical play area. Blender's navigation transform places it in the scene.

The `Tracker` collects a frame's input. Each row of its `poses` is a position and a WXYZ quaternion, and its
`stick` has the five flight controls. In a `View`, `body` takes the player's frame to the world, and `head` is
the camera in that frame. A notice is a prompt or the menu. `state` is Blender's `XrSessionState`.
"""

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
from ..scene.drawing import Card, saved_matrices
from . import bindings
from .bindings import ACTION_SET, HANDS, PAD
from .device import NEAR_CLIP, SessionLost, View

_SOURCES = ("left", HANDS[0]), ("right", HANDS[1]), ("pad", PAD[0])
_BUTTONS = "menu", "marker", "recentre"
_BUTTON_COLUMNS: dict[str, int | slice] = {"flap": 0, "fold": 1, "stick": slice(2, 4)}
_DEAD_ZONE = 0.15  # of a stick's or a trigger's travel
_PRESS_THRESHOLD = 0.6  # of the same
_SETTLING_FRAMES = 2  # after a change of scale, until the poses have it
_HIDDEN_AFTER_FRAMES = 4  # without a picture. A runtime may skip one or two while it is worn.
_CARD_DISTANCE = 1.8  # metres
_LINE_ANGLE = radians(1.5)  # that a line of text fills
_MIN_LINE_PIXELS = 8
_DEFAULT_FREQUENCY = 0  # of a vibration, which lets the OpenXR runtime choose
_NOTICE_LAG = radians(25)  # that the head can turn before a notice follows it


class Headset:
    """A `Device` that moves the player by setting the navigation of Blender's VR session."""

    region_kind = "XR"
    shows_body = False
    frame_seconds = 0.001  # The runtime sets the pace.
    menu_hint = "Stick: move     Trigger: choose"

    def __init__(self, units_per_metre: float, far_clip: float, uses_aim_pose: bool = False) -> None:
        """Set up the device, without starting a session. `far_clip` is in the room's metres.

        `uses_aim_pose` reads OpenXR's aim pose, as the playground does. Flights use the grip pose.
        """
        self._units_per_metre = units_per_metre
        self._far_clip = far_clip
        self._uses_aim_pose = uses_aim_pose
        self.buttons = np.zeros((3, 4))  # of each hand and of a pad: the trigger, the grip and the stick
        self._held: set[str] = set()
        self._frames_at_scale = 0
        self._frames_undrawn = _HIDDEN_AFTER_FRAMES
        self._had_hands = False
        self._joined_navigation: tuple[Any, ...] | None = None
        self._drawn_frame = Matrix()
        self._next_frame = Matrix()
        self._notice_heading = 0.0
        self._buzz_until = 0.0
        self._actions = [
            (name, f"{source}_{name}", user_path)
            for source, user_path in _SOURCES
            for name in ("flap", "fold", "stick", *_BUTTONS)
        ] + [("roll", "pad_roll", PAD[0])]

    def start(self, context: Any) -> None:
        """Start a VR session or join the running one, and make Ridgelift's action set the active one."""
        if not bpy.app.build_options.xr_openxr:  # type: ignore[attr-defined]
            raise NoHeadset
        if state := _running_state(context):
            self._joined_navigation = (
                state.navigation_location.copy(),
                state.navigation_rotation.copy(),
                state.navigation_scale,
            )
        else:
            bindings.attached = False
            bindings.refused = ""
            # The VR add-on's own actions would go unused, and Blender 4.3 crashes on freeing them.
            overrides = Overrides()
            overrides.set(lambda: context.scene, vr_actions_enable=False)
            try:
                _toggle_session(context)
            finally:
                overrides.restore()
        if bindings.refused:
            raise RidgeliftError(
                f"the OpenXR runtime does not know {bindings.refused}: set Extra Controller to None"
            )
        if not (state := _running_state(context)):
            raise NoHeadset
        if not bindings.attached:
            raise RidgeliftError(
                "the VR session began before Ridgelift was enabled: stop it, and press Fly again"
            )
        state.active_action_set_set(context, ACTION_SET)

    def apply_overrides(self, overrides: Overrides, show_floor: bool) -> None:
        """Set the VR session's tracking and clipping, and hide its overlays."""
        self._frames_at_scale = 0
        # With the base pose at zero, navigation alone places the room.
        overrides.set(
            lambda: bpy.context.window_manager.xr_session_settings,
            base_pose_type="CUSTOM",
            base_pose_location=(0, 0, 0),
            base_pose_angle=0,
            base_scale=1,
            view_scale=1,
            use_positional_tracking=True,
            use_absolute_tracking=True,
            clip_start=NEAR_CLIP,  # Both are in the room's metres: Blender scales them with the viewer.
            clip_end=self._far_clip,
            show_custom_overlays=True,
            show_controllers=False,
            show_floor=show_floor,
            show_selection=False,
            show_object_extras=False,
            show_object_viewport_armature=False,
            viewfinder_enabled=False,
        )

    def handle(self, event: Any) -> bool:
        """Return whether to keep a window event from Blender.

        The playground blocks all but timers, since an edit that is made during a play would be lost.
        """
        return self._uses_aim_pose and not event.type.startswith("TIMER")

    def read(self, context: Any, tracker: Tracker) -> list[str]:
        """Give the tracker this frame's poses and stick, and return the commands that are newly pressed."""
        if not (state := _running_state(context)):
            raise SessionLost("the VR session ended")
        self._read_poses(context, state, tracker)
        commands = self._read_actions(context, state, tracker)
        if self._has_lost_focus(tracker):
            commands = ["pause"]
        if self._buzz_until and time.perf_counter() > self._buzz_until:
            self._buzz_until = 0.0
            state.haptic_action_stop(context, ACTION_SET, "buzz", "")
            state.haptic_action_stop(context, ACTION_SET, "pad_buzz", "")
        return commands

    def _read_poses(self, context: Any, state: Any, tracker: Tracker) -> None:
        """Give the tracker the poses of both hands, the head and the room. All zeros mean untracked."""
        rotation_of = (
            state.controller_aim_rotation_get if self._uses_aim_pose else state.controller_grip_rotation_get
        )
        tracker.poses[:] = (
            *(
                state.controller_grip_location_get(context, hand)[:] + rotation_of(context, hand)[:]
                for hand in (0, 1)
            ),
            state.viewer_pose_location[:] + state.viewer_pose_rotation[:],
            state.navigation_location[:] + state.navigation_rotation[:],
        )
        if self._is_rescaling(context, state):
            tracker.poses[:] = 0
            self._had_hands = False

    def _read_actions(self, context: Any, state: Any, tracker: Tracker) -> list[str]:
        """Fill in `buttons` and the tracker's stick, and return the commands that are newly pressed."""
        held: set[str] = set()
        stick = [0.0] * 5  # BANK, PITCH, FLAP, FOLD and ROLL
        value_of = state.action_state_get
        self.buttons[:] = 0
        for name, action, user_path in self._actions:
            x, y = value_of(context, ACTION_SET, action, user_path)
            if x or y:
                _apply_action(name, x, y, stick, held)
                if name in _BUTTON_COLUMNS:
                    row = (*HANDS, *PAD).index(user_path)
                    self.buttons[row, _BUTTON_COLUMNS[name]] = (x, y) if name == "stick" else x
        tracker.stick[:] = stick
        commands = list(held - self._held)
        self._held = held
        return commands

    @property
    def is_shown(self) -> bool:
        return self._frames_undrawn < _HIDDEN_AFTER_FRAMES

    def _has_lost_focus(self, tracker: Tracker) -> bool:
        """Return whether the headset has just been taken off, or the runtime's menu opened.

        Blender does not pass on OpenXR's session state, only its effects: a hidden session is asked for no
        pictures, and one that is visible behind a menu gets no new poses from either controller.

        Call it once a frame, since it counts the frames since the last picture.
        """
        was_shown = self.is_shown
        self._frames_undrawn += 1
        had_hands = self._had_hands
        self._had_hands = tracker.sees_a_hand and self._frames_at_scale >= _SETTLING_FRAMES
        return (was_shown and not self.is_shown) or (had_hands and not self._had_hands)

    def _is_rescaling(self, context: Any, state: Any) -> bool:
        """Scale the viewer to the scene's units, and return whether the poses still lack that scale."""
        settings = context.window_manager.xr_session_settings
        self._frames_at_scale += 1
        if not isclose(state.navigation_scale, self._units_per_metre, rel_tol=1e-4):
            _set_navigation_scale(context, self._units_per_metre)
            self._frames_at_scale = 0
        elif self._frames_at_scale >= _SETTLING_FRAMES:
            # Blender 5.2 multiplies by the unit scale too.
            scale = getattr(state, "viewer_scale", self._units_per_metre)
            if scale and not isclose(scale * settings.base_scale, self._units_per_metre, rel_tol=1e-4):
                settings.base_scale = self._units_per_metre / scale
                self._frames_at_scale = 0
        return self._frames_at_scale < _SETTLING_FRAMES

    def show(self, context: Any, view: View, tracker: Tracker, flight: Any) -> None:
        """Move the room so that the player's neutral head position is at the origin of `view.body`."""
        state = context.window_manager.xr_session_state
        neutral_position, neutral_heading = tracker.neutral_frame
        rotation = view.body.to_quaternion() @ Quaternion((0, 0, 1), -neutral_heading)
        state.navigation_rotation = rotation
        room_origin = view.body.translation - rotation @ Vector(neutral_position)
        state.navigation_location = room_origin * self._units_per_metre
        # Blender draws a frame with the navigation that it had when it read that frame's poses.
        self._drawn_frame, self._next_frame = self._next_frame, view.body
        self._turn_notice(view)

    def _turn_notice(self, view: View) -> None:
        """Make a notice appear straight ahead, and then follow only large turns of the head."""
        right = view.head.transposed()[0]
        offset = remainder(atan2(right[1], right[0]) - self._notice_heading, 2 * pi)
        slack = max(min(offset, _NOTICE_LAG), -_NOTICE_LAG) if view.notice else 0.0
        self._notice_heading += offset - slack

    def eye(self, view: View) -> Matrix:
        """Return the head's camera-to-world matrix, in metres."""
        return view.body @ view.head

    def drawn_player_frame(self, view: View) -> Matrix | None:
        """Return the player's frame in the picture that is being drawn, and note that there is one."""
        self._frames_undrawn = 0
        return self._drawn_frame

    def draw_cards(self, view: View) -> None:
        """Draw the instruments and the notice as panels that float in front of the head."""
        pixels_per_radian = gpu.matrix.get_projection_matrix()[1][1] * gpu.state.viewport_get()[3] / 2
        line_pixels = max(round(pixels_per_radian * _LINE_ANGLE), _MIN_LINE_PIXELS)
        gpu.matrix.multiply_matrix(self._drawn_frame @ Matrix.Translation(view.head.translation[:]))

        def draw(card: Card, heading: float, elevation: float) -> None:
            with saved_matrices():
                gpu.matrix.multiply_matrix(
                    Matrix.Rotation(heading, 4, "Z") @ Matrix.Rotation(pi / 2 + elevation, 4, "X")
                )
                gpu.matrix.translate((0, 0, -_CARD_DISTANCE))
                gpu.matrix.scale_uniform(_CARD_DISTANCE * _LINE_ANGLE / line_pixels)
                card.draw(line_pixels)

        if view.instruments:
            draw(view.instruments, 0.0, view.instruments_pitch)
        if view.notice:
            draw(view.notice, self._notice_heading, view.notice_pitch)

    def buzz(self, context: Any, strength: float, seconds: float, hand: int | None = None) -> None:
        """Vibrate the left (0) or right (1) controller, or all of them, with a strength from 0 to 1."""
        state = context.window_manager.xr_session_state
        self._buzz_until = time.perf_counter() + seconds
        targets = [("buzz", ""), ("pad_buzz", "")] if hand is None else [("buzz", HANDS[hand])]
        for action, user_path in targets:
            # The duration reaches the runtime as microseconds. `read` stops it in case that ever changes.
            state.haptic_action_apply(
                context, ACTION_SET, action, user_path, seconds * 1e6, _DEFAULT_FREQUENCY, strength
            )

    def stop(self, context: Any, can_call_operators: bool) -> None:
        """End the VR session or, if it was joined, restore its navigation and action set.

        Ending it takes an operator, so it is left running unless `can_call_operators`.
        """
        if not (state := _running_state(context)):
            return
        if self._joined_navigation:
            state.navigation_location, state.navigation_rotation, scale = self._joined_navigation
            _set_navigation_scale(context, scale)
            # Which set was active cannot be read. This is the one that the VR add-on makes so.
            names = [actionmap.name for actionmap in state.actionmaps]
            if getattr(context.scene, "vr_actions_use_gamepad", False):
                names.sort(key=lambda name: "gamepad" not in name)
            if names:
                state.active_action_set_set(context, names[0])
        elif can_call_operators:
            _toggle_session(context)


def _without_dead_zone(axis: float) -> float:
    """Return a stick's axis with its dead zone removed, and rescaled to run from -1 to 1."""
    return max(abs(axis) - _DEAD_ZONE, 0) / (1 - _DEAD_ZONE) * (1 if axis > 0 else -1)


def _apply_action(name: str, x: float, y: float, stick: list[float], held: set[str]) -> None:
    """Add an action's value to the flight's `stick`, and any command that it gives to `held`."""
    if name == "stick":
        x, y = _without_dead_zone(x), _without_dead_zone(y)
        stick[BANK] += x
        stick[PITCH] -= y
        if abs(y) > _PRESS_THRESHOLD:
            held.add("up" if y > 0 else "down")
        elif abs(x) > _PRESS_THRESHOLD:
            held.add("right" if x > 0 else "left")
    elif name == "roll":
        stick[ROLL] = x
    elif name == "fold":
        stick[FOLD] = max(stick[FOLD], (x - 0.5) * 2)  # A controller is held with some force anyway.
    else:
        if name == "flap":
            stick[FLAP] = max(stick[FLAP], x if x > _DEAD_ZONE else 0.0)
        if x > _PRESS_THRESHOLD:
            held.add("choose" if name == "flap" else name)


def _set_navigation_scale(context: Any, scale: float) -> None:
    """Set the scale with the clipping range moved aside, since Blender clamps it to that range."""
    manager = context.window_manager
    settings = manager.xr_session_settings
    with overridden(settings, "clip_start", scale), overridden(settings, "clip_end", scale):
        manager.xr_session_state.navigation_scale = scale


def _running_state(context: Any) -> Any:
    """Return the state of the VR session, or None if none is running."""
    state = context.window_manager.xr_session_state
    return state if state and state.is_running(context) else None


def _toggle_session(context: Any) -> None:
    """Start or stop Blender's VR session."""
    if window := viewport.main_view(context):
        with context.temp_override(**window), suppress(RuntimeError):  # `_running_state` tells how it went.
            bpy.ops.wm.xr_session_toggle()
