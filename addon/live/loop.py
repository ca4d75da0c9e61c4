"""A flight under way. Each `tick` reads the device, steps the physics and moves the viewer."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import gpu
import numpy as np
from mathutils import Euler, Matrix, Vector

from ...core.flight.air import wind_of
from ...core.flight.arena import Arena
from ...core.flight.clock import FrameClock
from ...core.flight.laps import Trial
from ...core.flight.playback import Playback
from ...core.flight.recorder import Recorder
from ...core.flight.rehearsal import rehearse
from ...core.flight.settings import ComfortSettings
from ...core.flight.sortie import Sortie
from ...core.flight.state import Event
from ...core.flight.tracking import Tracker
from .. import flights, paint, preferences
from ..borrowed import Borrowed
from ..scene import colliders, pictures, survey, viewport
from . import hud
from .desktop import Desktop
from .device import Device, Lost, View, head_of
from .headset import Headset
from .menu import Menu, Row, setting_row
from .plan import Plan
from .scenery import Scenery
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
_HANDS = {"BOTH": (0, 1), "LEFT": (0,), "RIGHT": (1,)}
_SCREEN_RATE = 60
_SKY = 0.3, 0.5, 0.85  # for Solid shading, whose grey hides the horizon


class Live:
    def __init__(self, context: Any, plan: Plan, scene: Survey, arena: Arena, space: int) -> None:
        rehearse(arena)
        self._plan, self._space, self._scene = plan, space, context.scene.session_uid
        self._units, self.feedback = survey.units_per_metre(context.scene), plan.feedback
        box = arena.world.copy_boxes[1].reshape(2, 3)
        self._far = max(2 * float(np.linalg.norm(box - plan.start.place, axis=1).max()), 5000.0)
        self.in_headset = plan.settings.device == "HEADSET"
        self.device: Device = (
            Headset(self._units, self._far)
            if self.in_headset
            else Desktop(self._units, self._far, space, arena.world, bool(plan.replay))
        )
        self.sortie = None if plan.replay else self._new_sortie(context, scene, arena)
        self.flight: Any = self.sortie or Playback(plan.replay)
        self.tracker = Tracker(self._units)
        self.is_waiting, self.ending = True, ""
        self.menu, self._hud = (
            Menu(self._menu_rows(), self.device.menu_hint),
            hud.Hud(self.sortie.trial if self.sortie else None),
        )
        self._scenery, self._veil = Scenery(self.flight, self._as_flown(arena)), Veil()
        self._prompt = hud.prompt(self.device.ready_prompt)
        self._view: View | None = None
        self._share, self._blink, self._is_timed, self._has_hands = 1.0, 0.0, False, False
        self.own_seconds = self._drawing_seconds = 0.0

        self.device.start(context)
        self._borrowed = Borrowed()
        self.borrow()
        self._sound = Sound(context.preferences.system.audio_device)
        self._watch = SceneWatch(scene, plan.start.place[2])
        self._handler = bpy.types.SpaceView3D.draw_handler_add(
            self._draw, (), self.device.region_kind, "POST_VIEW"
        )
        self._last_tick = time.perf_counter()
        self._clock = FrameClock(self._last_tick)

    def _new_sortie(self, context: Any, scene: Survey, arena: Arena) -> Sortie:
        rate = self.feedback.frame_rate
        return Sortie(
            arena,
            scene.names,
            self._plan.rules,
            self._plan.start,
            Recorder(*flights.new_paths()),
            Trial(flights.folders()),
            file=Path(bpy.data.filepath).name,
            scene=context.scene.name,
            view_layer=context.view_layer.name,
            frame=context.scene.frame_current,
            date=time.strftime("%Y-%m-%d %H:%M"),
            frame_rate=rate if self.in_headset else min(rate, _SCREEN_RATE),
        )

    def _as_flown(self, arena: Arena) -> Arena:
        if self.sortie:
            return self.sortie.arena
        rules, gates = self._plan.rules, np.reshape(self._plan.replay.facts["gates"], (-1, 7))
        return arena._replace(
            air=arena.air._replace(wind=wind_of(rules.wind_speed, rules.wind_from)), gates=gates
        )

    def _menu_rows(self) -> list[Row]:
        def closing(action: Callable[[], None]) -> Callable[[], None]:
            def choose() -> None:
                self.menu.toggle()
                action()

            return choose

        def rule(name: str) -> Row:
            return setting_row(name, lambda: self.flight.rules, self._change_rule)

        def feedback(name: str) -> Row:
            return setting_row(name, lambda: self.feedback, self._change_feedback)

        rows = [Row("Resume", lambda: self.menu.toggle()), Row("Restart", closing(self._restart))]
        rows += [Row("Recentre", closing(self._wait))] if self.in_headset else []
        if self.sortie:
            comfort = ("turning", "vignette", "seated", "hands") if self.in_headset else ()
            rows += [rule(name) for name in ("mode", "level_horizon", *comfort)]
        rows += [feedback(name) for name in ("show_air", "show_forces", "volume")]
        return [*rows, Row("End Flight", partial(setattr, self, "ending", "it was ended"))]

    def _change_rule(self, name: str, value: Any) -> None:
        self.sortie.change_rules(replace(self.sortie.rules, **{name: value}))
        preferences.remember(bpy.context, {name: value})

    def _change_feedback(self, name: str, value: Any) -> None:
        self.feedback = replace(self.feedback, **{name: value})
        preferences.remember(bpy.context, {name: value})

    def borrow(self) -> None:
        self.device.borrow(self._borrowed)

        def shading() -> Any:  # The headset takes it from the viewport.
            return (space := viewport.space_at(self._space)) and space.shading

        self._borrowed.set(shading, background_type="VIEWPORT", background_color=_SKY)
        if self._plan.settings.lighter_view:
            self._borrowed.set(shading, type="SOLID")
            self._borrowed.set(shading, show_shadows=False, show_cavity=False)
            for each in colliders.decorations(bpy.context):
                self._borrowed.hide(each)

    def give_back(self) -> None:
        self._borrowed.give_back()

    def tick(self, context: Any) -> None:
        """It sets `ending` if the flight is over."""
        began = time.perf_counter()
        seconds, frame_seconds = self._clock.tick(began), began - self._last_tick
        if self._is_timed:
            self.sortie.time_frame(frame_seconds, self.own_seconds + self._drawing_seconds)
        self._last_tick, self._drawing_seconds = began, 0.0
        try:
            if context.scene.session_uid != self._scene:
                raise Lost("the scene was changed")
            commands = self.device.read(context, self.tracker)
        except Lost as lost:
            self.ending = str(lost)
            return
        events = self._advance(seconds)
        self._show(context, events, seconds)
        self._is_timed = bool(self.sortie) and self._is_moving and not self._watch.is_busy
        for command in commands:
            self._obey(context, command)
        if arena := self._watch.new_arena(context, seconds):
            self._change_scene(arena)
        if self.sortie:
            self.sortie.save_now_and_then()
        self.own_seconds = time.perf_counter() - began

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
        if self.is_waiting and not self.menu.is_open:
            hands = list(ComfortSettings.declared()["hands"].choices).index(self.flight.rules.hands)
            if self.tracker.is_spread(hands, seconds) or (not self.sortie and self.tracker.sees_head):
                self._launch()
        return events

    def _launch(self) -> None:
        self.is_waiting = False
        self._recentre()

    def _recentre(self) -> None:
        if self.in_headset:
            self.tracker.recentre()
            self._blink = 1.0  # The view jumps, which a moment's darkness hides.

    def _wait(self) -> None:
        self.is_waiting = True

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
                self._launch()
        elif command == "marker" and self.sortie:
            self._drop_marker(context)
        elif command == "restart":
            self._restart()
        elif command == "recentre":
            self._recentre()

    def _drop_marker(self, context: Any) -> None:
        place, turn, _ = self.device.eye(self._view).decompose()
        number, self._is_timed = self.sortie.mark(place[:], turn[:]), False
        if view := viewport.main_view(context, self._space):
            eye, space = Matrix.LocRotScale((place * self._units)[:], turn, None), view["area"].spaces.active
            near, far = 0.1 * self._units, self._far * self._units
            self.sortie.add_picture(number, pictures.snapshot(context, space, view["region"], eye, near, far))
        self._hud.announce(f"Marker {number}")

    def _change_scene(self, arena: Arena) -> None:
        if self.sortie:
            self.sortie.change_scene(arena, self._watch.survey.names)
        if isinstance(self.device, Desktop):
            self.device.world = arena.world
        self._scenery.show_arena(self._as_flown(arena))

    def _show(self, context: Any, events: int, seconds: float) -> None:
        body, player, now, share = (
            self.flight.bodies[0],
            self.flight.player[0],
            self.tracker.now()[0],
            self._share,
        )
        place = Vector(body["last_place"].tolist()).lerp(body["place"].tolist(), share)
        tilt, heading = (
            (1 - share) * player[f"last_{name}"] + share * player[name] for name in ("tilt", "heading")
        )
        frame = Matrix.LocRotScale(place[:], Euler((0, tilt, heading % (2 * np.pi))), None)
        view = self._view = View(
            frame, head_of(now), float(player["vignette"]), float(max(player["fade"], self._blink))
        )
        self._blink = max(self._blink - 3 * seconds, 0.0)
        self.device.show(context, view, self.tracker, self.flight)

        if self.menu.is_open:
            view.notice = self.menu.card()
        elif self.is_waiting:
            view.notice = self._prompt
        else:
            tracked = [now["tracked"][hand] for hand in _HANDS[self.flight.rules.hands]]
            self._has_hands |= all(tracked)
            is_lost = bool(self.sortie) and self._has_hands and not all(tracked)
            if not self.sortie and self.flight.is_over:
                self._hud.announce("End of the replay")
            view.instruments = self._hud.card(self.flight, len(self._scenery.gates), events, seconds, is_lost)
        is_racing = self.sortie and player["gate"] and self.flight.rules.ghost
        ghost = self.sortie.trial.ghost(player["lap"]) if is_racing else self.flight.bodies[:0]
        self._scenery.prepare(share, ghost, view.head, self.device.shows_body, self.feedback)
        self._sound.follow(body, player["pace"], events, self.feedback.volume * self._is_moving, seconds)
        if (
            events
            and self.feedback.haptics
            and (buzz := next((_BUZZES[bits] for bits in _BUZZES if events & bits), None))
        ):
            self.device.buzz(context, *buzz)

    def _draw(self) -> None:
        began = time.perf_counter()
        if not self._view or (body := self.device.shown_body(self._view)) is None:
            return
        with paint.own_matrices():
            gpu.matrix.scale_uniform(self._units)
            self._scenery.draw(body)
            self._veil.draw(self._view.vignette, self._view.fade, self._units)
            self.device.draw_cards(self._view)
        paint.reset_state()
        self._drawing_seconds += time.perf_counter() - began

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
