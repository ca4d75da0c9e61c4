"""The base of what is done in a flight: soaring, ski jumping, or watching a replay of either.

The arena is the scene as a flight needs it: colliders, air and gates. `Rules` are the settings that affect
the simulation. A `Tracker` turns a device's poses into inputs for each physics step. A card is a flat panel
of text. The player's frame moves with the player, and has the head's neutral position at its origin.
"""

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

_SCREEN_RATE = 60  # Hz: the most that a flight on a screen is expected to reach


class Activity:
    """The part of a flight's live loop that depends on the sport."""

    keys: tuple[tuple[str, str], ...]  # each key to list on the screen, and what it does
    chase_distance: float  # metres from the player to the chase camera
    prompt: list[str]  # the lines shown until the player starts
    hud: Hud
    flight: Any  # the same as `recorded`, or else the `Playback` of a replay
    recorded: RecordedFlight | None  # the flight that is being recorded; None in a replay

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.in_headset = plan.settings.device == "HEADSET"

    def recording(self, context: Any) -> dict[str, Any]:
        """Return the keyword arguments that give a `RecordedFlight` a new file, and facts to store in it."""
        rate = self.plan.feedback.frame_rate
        return {
            "recorder": Recorder(*flight_files.new_flight_paths()),
            "file": Path(bpy.data.filepath).name,
            "scene": context.scene.name,
            "view_layer": context.view_layer.name,
            "frame": context.scene.frame_current,
            "loop": self.plan.loop,
            "date": time.strftime("%Y-%m-%d %H:%M"),
            "frame_rate": rate if self.in_headset else min(rate, _SCREEN_RATE),
        }

    def rule_row(self, name: str) -> Row:
        """Return a menu row that steps one of the flight's `Rules` through its values.

        In a headset, each change is also saved in the add-on's preferences.
        """

        def change(name: str, value: Any) -> None:
            self.recorded.change_rules(replace(self.recorded.rules, **{name: value}))
            if self.in_headset:  # What suits a screen must not follow the player into VR.
                preferences.remember(bpy.context, {name: value})

        return setting_row(name, lambda: self.flight.rules, change)

    def menu_rows(self) -> list[Row]:
        """Return the sport's rows of the pause menu."""
        raise NotImplementedError

    def calibrate(self, tracker: Tracker, dt: float, is_waiting: bool) -> bool:
        """Calibrate to the player's pose, and return whether that pose asks to start.

        It is called in each frame, of `dt` seconds. `is_waiting` is true until the player has started.
        """
        raise NotImplementedError

    def handle_command(self, command: str) -> None:
        """Carry out a command that the live loop does not handle itself."""

    def present(
        self, view: View, inputs: Any, events: int, dt: float, fraction: float, feedback: FeedbackSettings
    ) -> None:
        """Set the view's cards, and pose the figures for this frame.

        `inputs` is the newest record of tracked inputs, and `events` has the frame's `Event` bits. The frame
        lies `fraction` of the way from the last step but one to the last.
        """
        raise NotImplementedError

    def draw(self, player_frame: Matrix) -> None:
        """Draw the figures, in metres. `player_frame` takes the player's frame to the world."""
        raise NotImplementedError

    def change_scene(self, arena: Arena, names: list[str]) -> None:
        """Go on in an edited scene. `names` are those of its colliders' objects."""
        if self.recorded:
            self.recorded.change_scene(arena, names)
