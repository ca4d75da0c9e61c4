"""What a flight and a playground share: a device, a pause menu, and settings that are given back."""

import time
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import gpu
from mathutils import Matrix

from ...core.session.clock import FrameClock
from ...core.session.playground.take_file import Take
from ...core.session.tracking import Tracker
from ..runtime.overrides import Overrides
from ..scene import colliders, coordinates, drawing, viewport
from ..session import preferences
from .device import Device, Lost, View
from .menu import Menu, Row, setting_row
from .plan import Plan
from .vignette import Veil

_SKY = 0.3, 0.5, 0.85  # for Solid shading, whose grey hides the horizon
_IDLE_SECONDS = 0.02  # of sleep in each frame that the headset does not show


class Session:
    noun: str
    device: Device
    tracker: Tracker
    menu: Menu
    shows_floor = False
    survives_undo = True
    take: Take | None = None  # what was recorded in the playground, once it has stopped
    _stand_ins: Collection[int] = ()  # the session_uids of baked figures that are in the player's way

    def __init__(self, context: Any, plan: Plan, space: int) -> None:
        self._plan, self._space, self._scene = plan, space, context.scene.session_uid
        self._units, self.feedback = coordinates.units_per_metre(context.scene), plan.feedback
        self.in_headset, self.ending = plan.settings.device == "HEADSET", ""
        self._view: View | None = None
        self._veil, self._overrides = Veil(), Overrides()
        self._blink = self._own_seconds = 0.0

    def _start(self, context: Any) -> None:
        self.device.start(context)
        self.borrow()
        region = self.device.region_kind
        self._handler = bpy.types.SpaceView3D.draw_handler_add(self._draw, (), region, "POST_VIEW")
        self._last_tick = time.perf_counter()
        self._clock = FrameClock(self._last_tick)

    def _closing(self, label: str, action: Callable[[], None], value: Callable[[], str] = str) -> Row:
        def choose() -> None:
            self.menu.toggle()
            action()

        return Row(label, choose, value)

    def _feedback_row(self, name: str) -> Row:
        def change(name: str, value: Any) -> None:
            self.feedback = replace(self.feedback, **{name: value})
            preferences.remember(bpy.context, {name: value})

        return setting_row(name, lambda: self.feedback, change)

    def _end_row(self) -> Row:
        return Row(f"End {self.noun.title()}", partial(setattr, self, "ending", "it was ended"))

    def borrow(self) -> None:
        def shading() -> Any:  # The headset takes it from the viewport.
            return (space := viewport.space_at(self._space)) and space.shading

        self.device.borrow(self._overrides, show_floor=self.shows_floor)
        self._overrides.set(shading, background_type="VIEWPORT", background_color=_SKY)
        hidden = [each for each in bpy.context.view_layer.objects if each.session_uid in self._stand_ins]
        if self._plan.settings.lighter_view:
            self._overrides.set(shading, type="SOLID", show_shadows=False, show_cavity=False)
            hidden += colliders.decorations(bpy.context)
        if hidden:
            self._overrides.hide(bpy.context, hidden)

    def give_back(self) -> None:
        self._overrides.restore()

    def tick(self, context: Any) -> None:
        """It sets `ending` if the session is over."""
        began = time.perf_counter()
        seconds = self._clock.tick(began)
        self._time_frame(began - self._last_tick)
        self._last_tick = began
        try:
            if context.scene.session_uid != self._scene:
                raise Lost("the scene was changed")
            commands = self.device.read(context, self.tracker)
            if "pause" in commands:
                commands = []
                self._pause()
            self._play(context, commands, seconds)
        except Lost as lost:
            self.ending = str(lost)
        self._own_seconds = time.perf_counter() - began
        if not self.device.is_shown:  # Blender never sleeps in a VR session, and nothing else paces it now.
            time.sleep(_IDLE_SECONDS)

    def _pause(self) -> None:
        if not self.menu.is_open:
            self.menu.toggle()

    def _time_frame(self, seconds: float) -> None:
        pass

    def _play(self, context: Any, commands: list[str], seconds: float) -> None:
        raise NotImplementedError

    def _draw_own(self, body: Matrix) -> None:
        """Under a matrix in metres. `body` is the player's frame."""
        raise NotImplementedError

    def _draw(self) -> None:
        began = time.perf_counter()
        if not self._view or (body := self.device.shown_body(self._view)) is None:
            return
        with drawing.own_matrices():
            gpu.matrix.scale_uniform(self._units)
            self._draw_own(body)
            self._veil.draw(self._view.vignette, self._view.fade)
            self.device.draw_cards(self._view)
        drawing.reset_state()
        self._own_seconds += time.perf_counter() - began

    def stop(self, context: Any, can_call_operators: bool = True) -> Path | None:
        """Put everything back, and return the path of any recording."""
        bpy.types.SpaceView3D.draw_handler_remove(self._handler, self.device.region_kind)
        self.give_back()
        drawing.forget()
        self.device.stop(context, can_call_operators)
        return None
