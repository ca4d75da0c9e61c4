"""The playground's live loop."""

from dataclasses import replace
from math import radians
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....core.runtime.errors import RidgeliftError
from ....core.session.playground.settings import PlaySettings, SwitchSettings
from ....core.session.playground.takes import Recorder
from ....core.session.playground.world import STEP, Playground
from ....core.session.reports.findings import clock
from ....core.session.tracking import Tracker
from ...scene import drawing, viewport
from ..device import Lost, View, head_of
from ..headset import Headset
from ..hud import Figures, Hud
from ..menu import Menu, Row, setting_row
from ..plan import Plan
from ..session import Session
from . import debug_draw, stages
from .extras import Extras
from .participants import Participants
from .pointer import Pointer
from .scene_sync import Puppets
from .tracks import make_take

_FAR = 2000.0  # of the player's metres
# Radians above the horizon. The instruments clear the characters' heads, or the far edge of the table.
_INSTRUMENTS_PITCH = 0.3
_TABLETOP_INSTRUMENTS_PITCH = radians(-14)
_TABLETOP_MENU_PITCH = radians(-22)
_POWERS = 5.0, 10.0, 15.0, 25.0, 40.0


class Playing(Session):
    noun, survives_undo = "play", False

    def __init__(self, context: Any, plan: Plan, space: int) -> None:
        super().__init__(context, plan, space)
        self._frame = context.scene.frame_current
        self._puppets: Puppets | None = None
        self._aids: drawing.Figure | None = None
        settings = PlaySettings.taken_from(context.scene.ridgelift.play)
        middle = stages.middle_of(context, plan.start)
        self._extras = Extras(context, middle, settings.tabletop)
        try:
            self._set_up(context, settings, middle)
        except BaseException:
            self.give_back()
            self._extras.remove()
            raise

    def _set_up(self, context: Any, settings: PlaySettings, middle: Matrix) -> None:
        self._cast = Participants.of(context)
        self.playground = Playground(self._cast.yard, settings)
        self.player = stages.player_for(self.playground, self._plan, middle.translation, self.in_headset)
        self.recorder, self.hud = Recorder(context.scene.render.fps / context.scene.render.fps_base), Hud()
        self._units *= self.player.scale
        self.shows_floor = len(self._cast.yard.notes) > 0 or not self._cast.yard.stage.static_colliders
        self.device: Any = (
            Headset(self._units, _FAR, points=True)
            if self.in_headset
            else Pointer(self._units, _FAR, self._space, stages.pitch_for(self.player, middle.translation))
        )
        self.tracker, self.menu = Tracker(self._units), Menu(self._menu_rows(), self.device.menu_hint)
        self.tracker.trust_hands()
        self._start(context)

    def _menu_rows(self) -> list[Row]:
        def change(name: str, value: Any) -> None:
            self.playground.change(replace(self.playground.settings, **{name: value}))

        def stronger() -> None:
            change(
                "power", next((each for each in _POWERS if each > self.playground.settings.power), _POWERS[0])
            )

        rows = [Row("Resume", lambda: self.menu.toggle()), self._closing("Restart", self._restart)]
        rows.append(self._closing("Record", self._record, lambda: "On" if self.recorder.is_on else "Off"))
        rows += [
            setting_row(name, lambda: self.playground.settings, change) for name in SwitchSettings.declared()
        ]
        rows.append(Row("Shots", stronger, lambda: f"{self.playground.settings.power:.0f} m/s"))
        if self.playground.game and self._cast.yard.errands:
            rows.append(self._closing("Walker on the Platform", lambda: self.playground.put_on_platform(0)))
        return [*rows, self._end_row()]

    def borrow(self) -> None:
        super().borrow()
        context, is_passthrough = bpy.context, self.in_headset and self.playground.settings.tabletop
        self._overrides.set(
            lambda: (space := viewport.space_at(self._space)) and space.shading, color_type="VERTEX"
        )
        if is_passthrough:
            self._overrides.set(lambda: bpy.context.window_manager.xr_session_settings, use_passthrough=True)
        self._extras.come_back()
        context.view_layer.update()
        self._puppets = Puppets(context, self._cast, self.playground, self._extras.shots)
        self._puppets.show(self.playground)

    def give_back(self) -> None:
        if self._puppets:
            self._puppets.close()
        self._puppets = None
        self._extras.go_away()
        super().give_back()

    def _play(self, context: Any, commands: list[str], seconds: float) -> None:
        inputs, playground, player = self.tracker.frame(seconds), self.playground, self.player
        now = self.tracker.now()[0]
        try:
            if self.device.is_shown and not self.menu.is_open:
                self._advance(context, inputs, seconds)
        except RidgeliftError as error:
            self._restart()
            self.hud.announce(f"{error}, so all begins again")
        for command in commands:
            self._obey(command)
        self._blink, player.has_leapt = (
            max(self._blink - 4 * seconds, float(player.has_leapt and self.in_headset)),
            False,
        )
        if playground.news:
            self.hud.announce(playground.news)
        view = self._view = View(player.body, head_of(now), False, 0.0, self._blink)
        is_telling = playground.game or self.recorder.is_on or self.hud.has_news
        view.instruments = self.hud.refreshed(seconds, self._figures) if is_telling else None
        playground.news = ""
        view.instruments_pitch = _INSTRUMENTS_PITCH
        if playground.settings.tabletop:
            view.instruments_pitch = _TABLETOP_INSTRUMENTS_PITCH
            view.notice_pitch = _TABLETOP_MENU_PITCH
        if self.menu.is_open:
            view.instruments, view.notice = None, self.menu.card()
        try:
            self._puppets.show(self.playground)
        except ReferenceError as error:
            raise Lost("an object was deleted") from error
        self._aids = debug_draw.figure_of(self.playground, player, self.in_headset)
        self.device.show(context, view, self.tracker, None)
        for side, hand in enumerate(playground.hands):
            if hand.buzz and self.feedback.haptics:
                self.device.buzz(context, hand.buzz, 0.03 + 0.1 * hand.buzz, side)
            hand.buzz = 0.0

    def _advance(self, context: Any, inputs: Any, seconds: float) -> None:
        playground, player, device = self.playground, self.player, self.device
        if not self.in_headset:
            if not len(inputs):  # A click must wait for a step.
                device.keep_taps()
            last, mouse = playground.hands[1].gesture, device.gesture(context, playground, player, seconds)
        for number, each in enumerate(inputs, 1):
            if self.in_headset:
                gestures, head = player.gestures(each, device.buttons), player.to_world(each["head"])
                tilt = np.array(player.body)[:2, :2] @ device.buttons[0, 2:]
            else:
                back = (
                    (1 - number / len(inputs)) * (last.place - mouse.place)
                    if playground.hands[1].grip and last and last.trigger
                    else 0
                )
                gestures, head, tilt = (
                    [None, replace(mouse, place=mouse.place + back)],
                    np.array(player.eyes),
                    device.tilt,
                )
            playground.step(gestures, head, tilt)
            if self.recorder.is_on:
                self.recorder.note(playground.moment(), STEP)
        if self.in_headset:
            player.steer(playground, playground.hands[1].gesture, *device.buttons[1, 2:])

    def _figures(self) -> tuple[Figures, str, str]:
        game, recorder = self.playground.game, self.recorder
        recorded = clock(len(recorder.moments) / recorder.fps), "recording" if recorder.is_on else "recorded"
        scores = (
            [(str(game.score), "apples", drawing.GREEN), (str(game.best), "best", drawing.WHITE)]
            if game
            else []
        )
        shown = [
            *scores,
            *[(*recorded, drawing.AMBER if recorder.is_on else drawing.QUIET)]
            * bool(recorder.moments or not game),
        ]
        return shown, "", "The take is full" * recorder.is_full

    def _obey(self, command: str) -> None:
        if command == "menu":
            self.menu.toggle()
        elif self.menu.is_open:
            self.menu.command(command)
        elif command == "marker":
            self._record()
        elif command == "restart":
            self._restart()
        elif command == "recentre":
            self.tracker.recentre()
            self._blink = 1.0

    def _record(self) -> None:
        self.recorder.toggle()
        self.hud.announce("Recording" if self.recorder.is_on else "It is baked when you end")

    def _restart(self) -> None:
        old, self.playground = self.playground, Playground(self._cast.yard, self.playground.settings)
        if old.game:
            self.playground.game.best = old.game.best
        self.recorder.cut()

    def _draw_own(self, body: Matrix) -> None:
        if self._aids:
            debug_draw.draw(self._aids)

    def stop(self, context: Any, can_call_operators: bool = True) -> Path | None:
        super().stop(context, can_call_operators)
        scene = next((each for each in bpy.data.scenes if each.session_uid == self._scene), None)
        if scene and len(self.recorder.moments) > 1:
            self._extras.come_back()
            played = self._cast, self._extras.shots, self.playground, self.recorder
            self.take = make_take(scene, self._frame, *played)
        else:
            self.remove_extras()
        return None

    def remove_extras(self) -> None:
        """Remove what was lent to the scene. After a take, `stop` leaves it there to be baked or stored."""
        self._extras.remove()
