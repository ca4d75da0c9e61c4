"""The playground's live loop.

The playground is a live physics sandbox, and a play is one session in it. A take is its recorded motion. The
participants are the scene's objects that move, the extras are objects that are added only for the play, and
the puppets pose both as the simulation has them. A gesture is one hand's pose and buttons. Hand 0 is the
left, and hand 1 the right or the mouse.
"""

from dataclasses import replace
from math import radians
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ....core.session.playground.hands import Gesture
from ....core.session.playground.settings import PlaySettings, SwitchSettings
from ....core.session.playground.takes import Recorder
from ....core.session.playground.world import STEP, Playground
from ....core.session.reports.findings import format_time
from ....core.session.tracking import Tracker
from ...scene import drawing
from ..device import SessionLost, View, head_matrix
from ..headset import Headset
from ..hud import Hud, Readings
from ..menu import Menu, Row, setting_row
from ..plan import Plan
from ..session import Session
from . import debug_draw, stages
from .extras import Extras
from .gloves import Gloves
from .participants import Participants
from .pointer import Pointer
from .scene_sync import Puppets
from .tracks import make_take

_FAR_CLIP = 2000.0  # of the player's metres
# Radians above the horizon. The instruments clear the characters' heads, or the far edge of the table.
_INSTRUMENTS_PITCH = 0.3
_TABLETOP_INSTRUMENTS_PITCH = radians(-14)
_TABLETOP_MENU_PITCH = radians(-22)
_SHOT_SPEEDS = 5.0, 10.0, 15.0, 25.0, 40.0  # m/s, which the menu steps through
_FADE_RATE = 4  # per second
_MIN_BUZZ_SECONDS = 0.03
_BUZZ_SECONDS = 0.1  # more, at full strength


class Playing(Session):
    """A play in the playground. It moves the scene's own objects, and restores them when it stops."""

    noun = "play"
    survives_undo = False
    solid_color = "VERTEX"

    def __init__(self, context: Any, plan: Plan, space: int) -> None:
        """Add the extras to the scene, and start the play. `space` is the viewport's `as_pointer()`."""
        super().__init__(context, plan, space)
        self._frame = context.scene.frame_current
        self._puppets: Puppets | None = None
        self._guides: drawing.Figure | None = None
        self._gloves = Gloves()
        settings = PlaySettings.taken_from(context.scene.ridgelift.play)
        centre = stages.find_centre(context, plan.start)
        self._extras = Extras(context, centre, settings.tabletop)
        try:
            self._set_up(context, settings, centre)
        except BaseException:
            self.restore_overrides()
            self._extras.remove()
            raise

    def _set_up(self, context: Any, settings: PlaySettings, centre: Matrix) -> None:
        """Build the simulation, place the player and start the device.

        `centre` is a frame on the floor in the middle of the play, in metres.
        """
        self._participants = Participants.of(context, self._plan.loop)
        self.notes = self._participants.notes
        self.playground = Playground(self._participants.setup, settings)
        self.player = stages.place_player(self.playground, self._plan, centre.translation, self.in_headset)
        self.recorder = Recorder(context.scene.render.fps / context.scene.render.fps_base)
        self.hud = Hud()
        self._units_per_metre *= self.player.scale
        # Blender's grid stands in for the ground if there is none, or if a note says that a walker had none.
        self.shows_floor = len(self._participants.setup.notes) > 0 or not (
            self._participants.setup.environment.static_colliders or self._participants.setup.animation
        )
        self.device: Any = (
            Headset(self._units_per_metre, _FAR_CLIP, uses_aim_pose=True)
            if self.in_headset
            else Pointer(
                self._units_per_metre,
                _FAR_CLIP,
                self._space_pointer,
                stages.initial_pitch(self.player, centre.translation),
            )
        )
        self.tracker = Tracker(self._units_per_metre)
        self.menu = Menu(self._menu_rows(), self.device.menu_hint)
        self.tracker.trust_hands()  # Unlike a flight, a play needs no calibration.
        self._start(context)

    def _menu_rows(self) -> list[Row]:
        """Return the pause menu's rows. A closing row closes the menu before it acts."""

        def change(name: str, value: Any) -> None:
            self.playground.change(replace(self.playground.settings, **{name: value}))

        def next_shot_speed() -> None:
            faster = (speed for speed in _SHOT_SPEEDS if speed > self.playground.settings.power)
            change("power", next(faster, _SHOT_SPEEDS[0]))

        rows = [Row("Resume", lambda: self.menu.toggle()), self._closing_row("Restart", self._restart)]
        rows.append(
            self._closing_row(
                "Record", self._toggle_recording, lambda: "On" if self.recorder.is_on else "Off"
            )
        )
        rows += [
            setting_row(name, lambda: self.playground.settings, change) for name in SwitchSettings.declared()
        ]
        rows.append(Row("Shots", next_shot_speed, lambda: f"{self.playground.settings.power:.0f} m/s"))
        if self.playground.game and self._participants.setup.goals:
            rows.append(
                self._closing_row("Walker on the Platform", lambda: self.playground.put_on_platform(walker=0))
            )
        return [*rows, self._end_row()]

    def apply_overrides(self) -> None:
        """Set up the viewport and the headset, link the extras, and let the simulation pose the objects."""
        super().apply_overrides()
        context = bpy.context
        is_passthrough = self.in_headset and self.playground.settings.tabletop
        self.shows_sky = not is_passthrough
        if is_passthrough:
            self._overrides.set(lambda: bpy.context.window_manager.xr_session_settings, use_passthrough=True)
        self._extras.link()
        context.view_layer.update()
        self._puppets = Puppets(context, self._participants, self.playground, self._extras.shots)
        self._puppets.show(self.playground)

    def restore_overrides(self) -> None:
        """Undo `apply_overrides`, which leaves the scene as it was before the play."""
        if self._puppets:
            self._puppets.close()
        self._puppets = None
        self._extras.unlink()
        super().restore_overrides()

    def _update(self, context: Any, commands: list[str], dt: float) -> None:
        """Simulate and show a frame of `dt` seconds, carry out its commands, and vibrate the controllers."""
        steps = self.tracker.frame(dt)
        newest = self.tracker.latest_inputs()[0]
        playground = self.playground  # A restart replaces it, but its last message and buzzes are kept.
        try:
            if self.device.is_shown and not self.menu.is_open:
                self._advance(context, steps, dt)
        except RidgeliftError as error:
            self._restart()
            self.hud.announce(f"{error}, so all begins again")
        for command in commands:
            self._obey(command)
        self._view = self._make_view(playground, newest, dt)
        if self.playground.setup.animation:
            self._show_scene_at(context, self.playground.steps)
        try:
            self._puppets.show(self.playground)
        except ReferenceError as error:
            raise SessionLost("an object was deleted") from error
        self._guides = debug_draw.build_figure(self.playground, self.player, self.in_headset)
        self.device.show(context, self._view, self.tracker, flight=None)
        for side, hand in enumerate(playground.hands):
            if hand.buzz and self.feedback.haptics:
                self.device.buzz(context, hand.buzz, _MIN_BUZZ_SECONDS + _BUZZ_SECONDS * hand.buzz, side)
            hand.buzz = 0.0

    def _make_view(self, playground: Playground, inputs: Any, dt: float) -> View:
        """Return this frame's view, with the instruments or the menu, and a fade after a teleport.

        It clears the playground's `news`, a message for the player, once that is announced. `inputs` is the
        newest record of tracked poses.
        """
        self._fade = max(self._fade - _FADE_RATE * dt, float(self.player.has_teleported and self.in_headset))
        self.player.has_teleported = False
        if playground.news:
            self.hud.announce(playground.news)
            playground.news = ""
        view = View(self.player.body, head_matrix(inputs), shows_body=False, fade=self._fade)
        if playground.game or self.recorder.is_on or self.hud.has_message:
            view.instruments = self.hud.refreshed(dt, self._readings)
        view.instruments_pitch = _INSTRUMENTS_PITCH
        if playground.settings.tabletop:
            view.instruments_pitch = _TABLETOP_INSTRUMENTS_PITCH
            view.notice_pitch = _TABLETOP_MENU_PITCH
        if self.menu.is_open:
            view.instruments = None
            view.notice = self.menu.card()
        return view

    def _advance(self, context: Any, steps: Any, dt: float) -> None:
        """Run the physics steps that fall in this frame. `steps` has a record of inputs for each."""
        if self.in_headset:
            self._step_with_controllers(steps)
        else:
            self._step_with_mouse(context, steps, dt)

    def _step_with_controllers(self, steps: Any) -> None:
        """Run a step for each record of inputs. The left stick tilts the platform, and the right steers."""
        buttons = self.device.buttons  # a row for each hand: the trigger, the grip, and the stick's X and Y
        for inputs in steps:
            gestures = self.player.gestures(inputs, buttons)
            tilt = np.array(self.player.body)[:2, :2] @ buttons[0, 2:]
            self._step(gestures, self.player.to_world(inputs["head"]), tilt)
        self.player.steer(self.playground, self.playground.hands[1].gesture, *buttons[1, 2:])

    def _step_with_mouse(self, context: Any, steps: Any, dt: float) -> None:
        """Run a step for each record of inputs, with the mouse as the right hand."""
        if not len(steps):  # A click must wait for a step.
            self.device.keep_taps()
        hand = self.playground.hands[1]
        last = hand.gesture
        mouse = self.device.gesture(context, self.playground, self.player, dt)
        for number in range(1, len(steps) + 1):
            # A drag is spread over the frame's steps, so that a throw gets the mouse's speed.
            is_dragging = hand.grip and last and last.trigger
            lag = (1 - number / len(steps)) * (last.position - mouse.position) if is_dragging else 0
            gesture = replace(mouse, position=mouse.position + lag)
            self._step([None, gesture], np.array(self.player.eyes), self.device.tilt)

    def _step(self, gestures: list[Gesture | None], head: Floats, tilt: Any) -> None:
        """Run one physics step, and record it if recording is on.

        `head` is the head's position in metres, and `tilt` is the X and Y direction in which the apple game's
        platform is to slope down.
        """
        self.playground.step(gestures, head, tilt)
        if self.recorder.is_on:
            animation = self.playground.setup.animation
            scene_time = animation.loop.time_at(self.playground.steps * STEP) if animation else None
            self.recorder.add_step(self.playground.moment(), STEP, scene_time)

    def _readings(self) -> tuple[Readings, str, str]:
        """Return the apple game's score and the take's length, for `Hud.refreshed`."""
        game = self.playground.game
        recorder = self.recorder
        figures: list[tuple[str, str, drawing.Color]] = []
        if game:
            figures += [(str(game.score), "apples", drawing.GREEN), (str(game.best), "best", drawing.WHITE)]
        if recorder.moments or not game:
            caption, color = ("recording", drawing.AMBER) if recorder.is_on else ("recorded", drawing.GREY)
            figures.append((format_time(len(recorder.moments) / recorder.fps), caption, color))
        return figures, "", "The take is full" if recorder.is_full else ""

    def _obey(self, command: str) -> None:
        """Carry out a button's command, or pass it to the menu if that is open."""
        if command == "menu":
            self.menu.toggle()
        elif self.menu.is_open:
            self.menu.command(command)
        elif command == "marker":
            self._toggle_recording()
        elif command == "restart":
            self._restart()
        elif command == "recentre":
            self.tracker.recentre()
            self._fade = 1.0

    def _toggle_recording(self) -> None:
        self.recorder.toggle()
        self.hud.announce("Recording" if self.recorder.is_on else "It is baked when you end")

    def _restart(self) -> None:
        """Put everything back at its start. The best score stays, and a recording goes on after a cut."""
        old = self.playground
        self.playground = Playground(self._participants.setup, self.playground.settings)
        if old.game:
            self.playground.game.best = old.game.best
        self.recorder.cut()

    def _draw_scene(self, player_frame: Matrix) -> None:
        """Draw the hands, the cones of force and any teleport target."""
        if self.in_headset:
            self._gloves.draw(self.playground.hands, self.player.scale)
        if self._guides:
            debug_draw.draw(self._guides)

    def stop(self, context: Any, can_call_operators: bool = True) -> Path | None:
        """Restore the scene, and set `take` if anything was recorded. There is no flight to return."""
        super().stop(context, can_call_operators)
        scene = next((each for each in bpy.data.scenes if each.session_uid == self._scene_uid), None)
        if scene and len(self.recorder.moments) > 1:
            self._extras.link()
            played = self._participants, self._extras.shots, self.playground, self.recorder
            self.take = make_take(scene, self._frame, *played)
        else:
            self.remove_extras()
        return None

    def remove_extras(self) -> None:
        """Remove what was lent to the scene. After a take, `stop` leaves it there to be baked or stored."""
        self._extras.remove()
