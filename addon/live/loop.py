"""A flight's live loop. Each `tick` reads the device, steps the physics and moves the viewer.

The physics runs in fixed steps, of which a frame may have none or several. `self.flight` is the simulation or
the replay that is shown. `self.recorded` is the same simulation, or None in a replay.

The activity is the part that depends on the sport. The arena is the scene's colliders, air and gates. The
tracker turns the device's poses into inputs for each step. `flight.bodies[0]` and `flight.player[0]` are
numpy records of the player's state. To recentre is to take the head's present pose as neutral.
"""

from dataclasses import replace
from functools import partial
from math import tau
from pathlib import Path
from typing import Any

import numpy as np
from mathutils import Euler, Matrix, Vector

from ...core.session.live.flight_warmup import warm_up_flight
from ...core.session.tracking import Tracker
from ...core.sports.flight.arena import Arena
from ...core.sports.flight.state import Event
from ..scene import images, viewport
from . import hud
from .activity import Activity
from .desktop import Desktop
from .device import NEAR_CLIP, View, head_matrix
from .headset import Headset
from .jumping import Jumping
from .menu import Menu, Row
from .plan import Plan
from .session import Session
from .soaring import Soaring
from .sound import Sound
from .watch import SceneSnapshot, SceneWatch

# The strength and the seconds of each event's vibration. Only the first that applies is played.
_HAPTICS = {
    Event.CRASH: (1.0, 0.3),
    Event.CONTACT: (0.7, 0.1),
    Event.GATE | Event.CATCH: (0.5, 0.08),
    Event.FLAP: (0.35, 0.06),
    Event.STALL: (0.2, 0.05),
}
_SMALL_SCENE = 100  # metres. A smaller one keeps the floor's grid, to have something to fly over.
_MIN_FAR_CLIP = 5000.0  # metres
_FADE_RATE = 3  # per second


class Live(Session):
    """A flight or a ski jump in progress, or a replay. It waits at the start until the player is ready."""

    noun = "flight"

    def __init__(self, context: Any, plan: Plan, scene: SceneSnapshot, arena: Arena, space: int) -> None:
        """Start the device, the sport and the sound, and begin to watch the scene for edits.

        `scene` is what the arena was built from, and `space` is the viewport's `as_pointer()`.
        """
        super().__init__(context, plan, space)
        warm_up_flight(arena)  # This loads the kernels, so that the first frame does not stall.
        self._stand_ins = scene.stand_ins  # baked figures in the player's way, which are hidden
        bounds = arena.colliders.copy_boxes[1].reshape(2, 3)  # the root of the scene's tree: low, then high
        farthest = float(np.linalg.norm(bounds - plan.start.place, axis=1).max())
        self._far_clip = max(2 * farthest, _MIN_FAR_CLIP)
        self.shows_floor = bool(np.ptp(bounds, axis=0).max() < _SMALL_SCENE)
        sport = Jumping if plan.course else Soaring
        self.notes = scene.notes
        as_flown = plan if scene.is_animated else replace(plan, loop=None)
        self.activity: Activity = sport(context, as_flown, arena, scene.names)
        self.flight = self.activity.flight
        self.recorded = self.activity.recorded
        self.device = (
            Headset(self._units_per_metre, self._far_clip)
            if self.in_headset
            else Desktop(self._units_per_metre, self._far_clip, space, arena.colliders, self.activity)
        )
        self.tracker = Tracker(self._units_per_metre)
        self.menu = Menu(self._menu_rows(), self.device.menu_hint)
        self.is_waiting = True
        self._prompt = hud.prompt(self.activity.prompt)
        self._step_fraction = 1.0  # of the way from the last step but one to the last
        self._is_timed = False  # whether this frame's duration goes into the recording
        self._start(context)
        self._sound = Sound(context.preferences.system.audio_device)
        self._watch = SceneWatch(scene, start_height=plan.start.place[2])

    def _menu_rows(self) -> list[Row]:
        """Return the pause menu's rows. A closing row closes the menu before it acts."""
        rows = [Row("Resume", lambda: self.menu.toggle()), self._closing_row("Restart", self._restart)]
        if self.in_headset:
            rows.append(self._closing_row("Recentre", partial(setattr, self, "is_waiting", True)))
        if self.recorded:
            rows += self.activity.menu_rows()
        toggles = ("show_air", "show_forces") if isinstance(self.activity, Soaring) else ()
        return [*rows, *map(self._feedback_row, (*toggles, "volume")), self._end_row()]

    def _pause(self) -> None:
        """Open the menu, unless the flight has not started yet."""
        if not self.is_waiting:
            super()._pause()

    def _time_frame(self, seconds: float) -> None:
        """Record the last frame's duration by the wall clock, if it was a frame of ordinary flight."""
        if self._is_timed:
            self.recorded.time_frame(seconds, self._cpu_seconds)

    def _update(self, context: Any, commands: list[str], dt: float) -> None:
        """Simulate and show one frame, carry out its commands, and take in any edit of the scene."""
        events = self._advance(dt)
        if self._watch.snapshot.is_animated:
            self._show_scene_at(context, self.flight.steps)
        self._show(context, events, dt)
        self._give_feedback(context, events, dt)
        self._is_timed = bool(self.recorded) and self._is_moving and not self._watch.is_busy
        for command in commands:
            self._handle_command(context, command)
        if arena := self._watch.new_arena(context, dt):
            self.activity.change_scene(arena, self._watch.snapshot.names)
            if isinstance(self.device, Desktop):
                self.device.colliders = arena.colliders
            self.plants.start(context)
        if self.recorded:
            self.recorded.save_if_due()

    @property
    def _is_moving(self) -> bool:
        return not (self.is_waiting or self.menu.is_open)

    def _advance(self, dt: float) -> int:
        """Run the physics steps that fall in this frame, and return their `Event` bits.

        It also ends the wait at the start, once the player's pose asks for that or a replay sees the head.
        """
        inputs = self.tracker.frame(dt)
        events = 0
        if self._is_moving:
            for k in range(len(inputs)):
                events |= self.flight.step(inputs[k : k + 1])
            self._step_fraction = self.tracker.step_fraction
        elif self.recorded:
            # The wings follow the player's arms even while the flight stands still.
            self.recorded.pose(self.tracker.latest_inputs())
        if not self.recorded:
            if self.is_waiting and self.tracker.sees_head:
                self.is_waiting = False
                self._recentre()
            if self.flight.is_over:
                self.activity.hud.announce("End of the replay")
        elif not self.menu.is_open and self.activity.calibrate(self.tracker, dt, self.is_waiting):
            self._fade = 1.0 if self.is_waiting else 0.0  # Starting recentres the view.
            self.is_waiting = False
        return events

    def _recentre(self) -> None:
        if self.in_headset:
            self.tracker.recentre()
            self._fade = 1.0  # The view jumps, which a moment's darkness hides.

    def _restart(self) -> None:
        self.flight.start_again()
        self._fade = 1.0

    def _handle_command(self, context: Any, command: str) -> None:
        """Carry out a button's command, whose meaning depends on whether the flight is paused or waiting."""
        if command == "menu":
            self.menu.toggle()
        elif self.menu.is_open:
            self.menu.command(command)
        elif self.is_waiting:
            if command == "choose":
                self.is_waiting = False
                self._recentre()
        elif command == "marker" and self.recorded:
            self._drop_marker(context)
        elif command == "restart":
            self._restart()
        elif command == "recentre":
            self._recentre()
        else:
            self.activity.handle_command(command)

    def _drop_marker(self, context: Any) -> None:
        """Record a marker, with a picture of what the player is looking at."""
        position, rotation, _ = self.device.eye(self._view).decompose()
        number = self.recorded.mark(position[:], rotation[:])
        self._is_timed = False
        if view := viewport.main_view(context, self._space_pointer):
            eye = Matrix.LocRotScale((position * self._units_per_metre)[:], rotation, None)
            space = view["area"].spaces.active
            near = NEAR_CLIP * self._units_per_metre
            far = self._far_clip * self._units_per_metre
            sky = self._sky.pixels if self._draws_sky else None
            picture = images.snapshot(context, space, view["region"], eye, near, far, sky)
            self.recorded.add_picture(number, picture)
        self.activity.hud.announce(f"Marker {number}")

    def _show(self, context: Any, events: int, dt: float) -> None:
        """Interpolate the player's frame between the last two steps, and hand the view to the device."""
        body = self.flight.bodies[0]
        player = self.flight.player[0]
        fraction = self._step_fraction
        position = Vector(body["last_place"].tolist()).lerp(body["place"].tolist(), fraction)
        tilt, heading = (
            (1 - fraction) * player[f"last_{name}"] + fraction * player[name] for name in ("tilt", "heading")
        )
        player_frame = Matrix.LocRotScale(position[:], Euler((player["pitch"], tilt, heading % tau)), None)
        inputs = self.tracker.latest_inputs()[0]
        fade = float(max(player["fade"], self._fade))
        vignette = float(player["vignette"])
        view = View(player_frame, head_matrix(inputs), self.device.shows_body, vignette, fade)
        self._view = view
        self._fade = max(self._fade - _FADE_RATE * dt, 0.0)
        self.activity.present(view, inputs, events, dt, fraction, self.feedback)
        if not self._is_moving:
            view.instruments = None
            view.notice = self.menu.card() if self.menu.is_open else self._prompt
        self.device.show(context, view, self.tracker, self.flight)

    def _give_feedback(self, context: Any, events: int, dt: float) -> None:
        """Play the frame's sounds and vibration."""
        volume = self.feedback.volume if self._is_moving else 0.0
        # "pace" is the simulated seconds in a real one.
        self._sound.follow(self.flight.bodies[0], self.flight.player[0]["pace"], events, volume, dt)
        buzzes = [buzz for bits, buzz in _HAPTICS.items() if events & bits] if events else []
        if buzzes and self.feedback.haptics:
            self.device.buzz(context, *buzzes[0])

    def _draw_scene(self, player_frame: Matrix) -> None:
        self.activity.draw(player_frame)

    def stop(self, context: Any, can_call_operators: bool = True) -> Path | None:
        """Save the flight, restore Blender's state, and return the recording's path."""
        try:
            return self.recorded.finish(self.ending) if self.recorded else None
        finally:
            self._watch.stop()
            self._sound.stop()
            super().stop(context, can_call_operators)
