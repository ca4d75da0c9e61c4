"""What is done in the live loop: flying, or ski jumping, or watching a recording of either."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

from ...core.session.live.recorded_flight import RecordedFlight
from ...core.session.recording.recorder import Recorder
from ...core.session.tracking import Tracker
from ...core.sports.flight.arena import Arena
from ...core.sports.flight.settings import FeedbackSettings
from ..session import flight_files, preferences
from .device import View
from .hud import Hud
from .menu import Row, setting_row
from .plan import Plan

_SCREEN_RATE = 60


class Activity:
    keys: tuple[tuple[str, str], ...]  # and what each does
    chase_distance: float
    prompt: list[str]
    hud: Hud
    flight: Any  # the sortie, or the playback
    sortie: RecordedFlight | None

    def __init__(self, plan: Plan) -> None:
        self.plan, self.in_headset = plan, plan.settings.device == "HEADSET"

    def recording(self, context: Any) -> dict[str, Any]:
        """What a `Sortie` needs to record itself."""
        rate = self.plan.feedback.frame_rate
        return {
            "recorder": Recorder(*flight_files.new_flight_paths()),
            "file": Path(bpy.data.filepath).name,
            "scene": context.scene.name,
            "view_layer": context.view_layer.name,
            "frame": context.scene.frame_current,
            "date": time.strftime("%Y-%m-%d %H:%M"),
            "frame_rate": rate if self.in_headset else min(rate, _SCREEN_RATE),
        }

    def rule_row(self, name: str) -> Row:
        def change(name: str, value: Any) -> None:
            self.sortie.change_rules(replace(self.sortie.rules, **{name: value}))
            if self.in_headset:  # What suits a screen must not follow the player into VR.
                preferences.remember(bpy.context, {name: value})

        return setting_row(name, lambda: self.flight.rules, change)

    def menu_rows(self) -> list[Row]:
        raise NotImplementedError

    def attend(self, tracker: Tracker, seconds: float, is_waiting: bool) -> bool:
        """Watch the player's pose, and say whether it asks to begin."""
        raise NotImplementedError

    def obey(self, command: str) -> None:
        pass

    def present(
        self, view: View, now: Any, events: int, seconds: float, share: float, wanted: FeedbackSettings
    ) -> None:
        """Get this frame's cards and figures ready. `now` is the inputs."""
        raise NotImplementedError

    def draw(self, body: Matrix) -> None:
        """Under a matrix in metres. `body` is the player's frame."""
        raise NotImplementedError

    def change_scene(self, arena: Arena, names: list[str]) -> None:
        if self.sortie:
            self.sortie.change_scene(arena, names)
