"""A flight's live loop. Each `tick` reads the device, steps the physics and moves the viewer."""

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
from .device import View, head_of
from .headset import Headset
from .jumping import Jumping
from .menu import Menu, Row
from .plan import Plan
from .session import Session
from .soaring import Soaring
from .sound import Sound
from .watch import SceneSnapshot, SceneWatch

# Strength and seconds, the most pressing first.
_BUZZES = {
    Event.CRASH: (1.0, 0.3),
    Event.CONTACT: (0.7, 0.1),
    Event.GATE | Event.CATCH: (0.5, 0.08),
    Event.FLAP: (0.35, 0.06),
    Event.STALL: (0.2, 0.05),
}
_SMALL_SCENE = 100  # metres. A smaller one keeps the floor's grid, to have something to fly over.


class Live(Session):
    noun = "flight"

    def __init__(self, context: Any, plan: Plan, scene: SceneSnapshot, arena: Arena, space: int) -> None:
        super().__init__(context, plan, space)
        warm_up_flight(arena)
        self._stand_ins = scene.stand_ins
        box = arena.colliders.copy_boxes[1].reshape(2, 3)
        self._far = max(2 * float(np.linalg.norm(box - plan.start.place, axis=1).max()), 5000.0)
        self.shows_floor = bool(np.ptp(box, axis=0).max() < _SMALL_SCENE)
        self.activity: Activity = (Jumping if plan.course else Soaring)(context, plan, arena, scene.names)
        self.flight, self.sortie = self.activity.flight, self.activity.sortie
        self.device = (
            Headset(self._units, self._far)
            if self.in_headset
            else Desktop(self._units, self._far, space, arena.colliders, self.activity)
        )
        self.tracker, self.menu = Tracker(self._units), Menu(self._menu_rows(), self.device.menu_hint)
        self.is_waiting, self._prompt = True, hud.prompt(self.activity.prompt)
        self._share, self._is_timed = 1.0, False
        self._start(context)
        self._sound = Sound(context.preferences.system.audio_device)
        self._watch = SceneWatch(scene, plan.start.place[2])

    def _menu_rows(self) -> list[Row]:
        rows = [Row("Resume", lambda: self.menu.toggle()), self._closing("Restart", self._restart)]
        if self.in_headset:
            rows.append(self._closing("Recentre", partial(setattr, self, "is_waiting", True)))
        rows += self.activity.menu_rows() if self.sortie else []
        shown = ("show_air", "show_forces") if isinstance(self.activity, Soaring) else ()
        return [*rows, *map(self._feedback_row, (*shown, "volume")), self._end_row()]

    def _pause(self) -> None:
        if not self.is_waiting:
            super()._pause()

    def _time_frame(self, seconds: float) -> None:
        if self._is_timed:
            self.sortie.time_frame(seconds, self._own_seconds)

    def _play(self, context: Any, commands: list[str], seconds: float) -> None:
        events = self._advance(seconds)
        self._show(context, events, seconds)
        self._give_feedback(context, events, seconds)
        self._is_timed = bool(self.sortie) and self._is_moving and not self._watch.is_busy
        for command in commands:
            self._obey(context, command)
        if arena := self._watch.new_arena(context, seconds):
            self.activity.change_scene(arena, self._watch.survey.names)
            if isinstance(self.device, Desktop):
                self.device.world = arena.colliders
        if self.sortie:
            self.sortie.save_now_and_then()

    @property
    def _is_moving(self) -> bool:
        return not (self.is_waiting or self.menu.is_open)

    def _advance(self, seconds: float) -> int:
        inputs, events = self.tracker.frame(seconds), 0
        if self._is_moving:
            for k in range(len(inputs)):
                events |= self.flight.step(inputs[k : k + 1])
            self._share = self.tracker.share
        elif self.sortie:
            self.sortie.pose(self.tracker.now())
        if not self.sortie:
            if self.is_waiting and self.tracker.sees_head:
                self.is_waiting = False
                self._recentre()
            if self.flight.is_over:
                self.activity.hud.announce("End of the replay")
        elif not self.menu.is_open and self.activity.attend(self.tracker, seconds, self.is_waiting):
            self.is_waiting, self._blink = False, float(self.is_waiting)
        return events

    def _recentre(self) -> None:
        if self.in_headset:
            self.tracker.recentre()
            self._blink = 1.0  # The view jumps, which a moment's darkness hides.

    def _restart(self) -> None:
        self.flight.start_again()
        self._blink = 1.0

    def _obey(self, context: Any, command: str) -> None:
        if command == "menu":
            self.menu.toggle()
        elif self.menu.is_open:
            self.menu.command(command)
        elif self.is_waiting:
            if command == "choose":
                self.is_waiting = False
                self._recentre()
        elif command == "marker" and self.sortie:
            self._drop_marker(context)
        elif command == "restart":
            self._restart()
        elif command == "recentre":
            self._recentre()
        else:
            self.activity.obey(command)

    def _drop_marker(self, context: Any) -> None:
        place, turn, _ = self.device.eye(self._view).decompose()
        number, self._is_timed = self.sortie.mark(place[:], turn[:]), False
        if view := viewport.main_view(context, self._space):
            eye, space = Matrix.LocRotScale((place * self._units)[:], turn, None), view["area"].spaces.active
            near, far = 0.1 * self._units, self._far * self._units
            self.sortie.add_picture(number, images.snapshot(context, space, view["region"], eye, near, far))
        self.activity.hud.announce(f"Marker {number}")

    def _show(self, context: Any, events: int, seconds: float) -> None:
        body, player, share = self.flight.bodies[0], self.flight.player[0], self._share
        place = Vector(body["last_place"].tolist()).lerp(body["place"].tolist(), share)
        tilt, heading = (
            (1 - share) * player[f"last_{name}"] + share * player[name] for name in ("tilt", "heading")
        )
        frame = Matrix.LocRotScale(place[:], Euler((player["pitch"], tilt, heading % tau)), None)
        now, fade = self.tracker.now()[0], float(max(player["fade"], self._blink))
        view = self._view = View(frame, head_of(now), self.device.shows_body, float(player["vignette"]), fade)
        self._blink = max(self._blink - 3 * seconds, 0.0)
        self.activity.present(view, now, events, seconds, share, self.feedback)
        if not self._is_moving:
            view.instruments, view.notice = None, self.menu.card() if self.menu.is_open else self._prompt
        self.device.show(context, view, self.tracker, self.flight)

    def _give_feedback(self, context: Any, events: int, seconds: float) -> None:
        volume = self.feedback.volume * self._is_moving
        self._sound.follow(self.flight.bodies[0], self.flight.player[0]["pace"], events, volume, seconds)
        buzzes = [buzz for bits, buzz in _BUZZES.items() if events & bits] if events else []
        if buzzes and self.feedback.haptics:
            self.device.buzz(context, *buzzes[0])

    def _draw_own(self, body: Matrix) -> None:
        self.activity.draw(body)

    def stop(self, context: Any, can_call_operators: bool = True) -> Path | None:
        """Save the flight, put everything back, and return the recording's path."""
        try:
            return self.sortie.finish(self.ending) if self.sortie else None
        finally:
            self._watch.stop()
            self._sound.stop()
            super().stop(context, can_call_operators)
