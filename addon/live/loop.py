"""The live loop. Each `tick` reads the device, steps the physics and moves the viewer."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import tau
from pathlib import Path
from typing import Any

import bpy
import gpu
import numpy as np
from mathutils import Euler, Matrix, Vector

from ...core.flight.arena import Arena
from ...core.flight.clock import FrameClock
from ...core.flight.rehearsal import rehearse
from ...core.flight.state import Event
from ...core.flight.tracking import Tracker
from .. import paint, preferences
from ..borrowed import Borrowed
from ..scene import colliders, pictures, survey, viewport
from . import hud
from .activity import Activity
from .desktop import Desktop
from .device import Device, Lost, View, head_of
from .headset import Headset
from .jumping import Jumping
from .menu import Menu, Row, setting_row
from .plan import Plan
from .soaring import Soaring
from .sound import Sound
from .veil import Veil
from .watch import SceneWatch, Survey

# Strength and seconds, the most pressing first.
_BUZZES = {
    Event.CRASH: (1.0, 0.3),
    Event.CONTACT: (0.7, 0.1),
    Event.GATE | Event.CATCH: (0.5, 0.08),
    Event.FLAP: (0.35, 0.06),
    Event.STALL: (0.2, 0.05),
}
_SKY = 0.3, 0.5, 0.85  # for Solid shading, whose grey hides the horizon
_SMALL_SCENE = 100  # metres. A smaller one keeps the floor's grid, to have something to fly over.


class Live:
    def __init__(self, context: Any, plan: Plan, scene: Survey, arena: Arena, space: int) -> None:
        rehearse(arena)
        self._plan, self._space, self._scene = plan, space, context.scene.session_uid
        self._units, self.feedback = survey.units_per_metre(context.scene), plan.feedback
        box = arena.world.copy_boxes[1].reshape(2, 3)
        self._far = max(2 * float(np.linalg.norm(box - plan.start.place, axis=1).max()), 5000.0)
        self._is_small = bool(np.ptp(box, axis=0).max() < _SMALL_SCENE)
        self.activity: Activity = (Jumping if plan.course else Soaring)(context, plan, arena, scene.names)
        self.flight, self.sortie = self.activity.flight, self.activity.sortie
        self.in_headset = self.activity.in_headset
        self.device: Device = (
            Headset(self._units, self._far)
            if self.in_headset
            else Desktop(self._units, self._far, space, arena.world, self.activity)
        )
        self.tracker, self.menu = Tracker(self._units), Menu(self._menu_rows(), self.device.menu_hint)
        self.is_waiting, self.ending = True, ""
        self._prompt, self._veil = hud.prompt(self.activity.prompt), Veil()
        self._view: View | None = None
        self._share, self._blink, self._is_timed = 1.0, 0.0, False
        self._own_seconds = 0.0

        self.device.start(context)
        self._borrowed = Borrowed()
        self.borrow()
        self._sound = Sound(context.preferences.system.audio_device)
        self._watch = SceneWatch(scene, plan.start.place[2])
        region = self.device.region_kind
        self._handler = bpy.types.SpaceView3D.draw_handler_add(self._draw, (), region, "POST_VIEW")
        self._last_tick = time.perf_counter()
        self._clock = FrameClock(self._last_tick)

    def _menu_rows(self) -> list[Row]:
        def closing(action: Callable[[], None]) -> Callable[[], None]:
            def choose() -> None:
                self.menu.toggle()
                action()

            return choose

        def change_feedback(name: str, value: Any) -> None:
            self.feedback = replace(self.feedback, **{name: value})
            preferences.remember(bpy.context, {name: value})

        rows = [Row("Resume", lambda: self.menu.toggle()), Row("Restart", closing(self._restart))]
        if self.in_headset:
            rows.append(Row("Recentre", closing(partial(setattr, self, "is_waiting", True))))
        rows += self.activity.menu_rows() if self.sortie else []
        shown = ("show_air", "show_forces") if isinstance(self.activity, Soaring) else ()
        rows += [setting_row(name, lambda: self.feedback, change_feedback) for name in (*shown, "volume")]
        return [*rows, Row("End Flight", partial(setattr, self, "ending", "it was ended"))]

    def borrow(self) -> None:
        def shading() -> Any:  # The headset takes it from the viewport.
            return (space := viewport.space_at(self._space)) and space.shading

        self.device.borrow(self._borrowed, show_floor=self._is_small)
        self._borrowed.set(shading, background_type="VIEWPORT", background_color=_SKY)
        if self._plan.settings.lighter_view:
            self._borrowed.set(shading, type="SOLID", show_shadows=False, show_cavity=False)
            self._borrowed.hide(bpy.context, colliders.decorations(bpy.context))

    def give_back(self) -> None:
        self._borrowed.give_back()

    def tick(self, context: Any) -> None:
        """It sets `ending` if the flight is over."""
        began = time.perf_counter()
        seconds = self._clock.tick(began)
        if self._is_timed:
            self.sortie.time_frame(began - self._last_tick, self._own_seconds)
        self._last_tick = began
        try:
            if context.scene.session_uid != self._scene:
                raise Lost("the scene was changed")
            commands = self.device.read(context, self.tracker)
        except Lost as lost:
            self.ending = str(lost)
            return
        events = self._advance(seconds)
        self._show(context, events, seconds)
        self._give_feedback(context, events, seconds)
        self._is_timed = bool(self.sortie) and self._is_moving and not self._watch.is_busy
        for command in commands:
            self._obey(context, command)
        if arena := self._watch.new_arena(context, seconds):
            self.activity.change_scene(arena, self._watch.survey.names)
            if isinstance(self.device, Desktop):
                self.device.world = arena.world
        if self.sortie:
            self.sortie.save_now_and_then()
        self._own_seconds = time.perf_counter() - began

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
            self.sortie.add_picture(number, pictures.snapshot(context, space, view["region"], eye, near, far))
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

    def _draw(self) -> None:
        began = time.perf_counter()
        if not self._view or (body := self.device.shown_body(self._view)) is None:
            return
        with paint.own_matrices():
            gpu.matrix.scale_uniform(self._units)
            self.activity.draw(body)
            self._veil.draw(self._view.vignette, self._view.fade, self._units)
            self.device.draw_cards(self._view)
        paint.reset_state()
        self._own_seconds += time.perf_counter() - began

    def stop(self, context: Any, can_call_operators: bool = True) -> Path | None:
        """Save the flight, put everything back, and return the recording's path."""
        try:
            return self.sortie.finish(self.ending) if self.sortie else None
        finally:
            bpy.types.SpaceView3D.draw_handler_remove(self._handler, self.device.region_kind)
            self._watch.stop()
            self._sound.stop()
            self.give_back()
            paint.forget()
            self.device.stop(context, can_call_operators)
