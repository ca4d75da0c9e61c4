"""Flying as a bird or a hawk.

`self.flight` is the simulation or the replay that is shown, and `self.recorded` is the same simulation, or
None in a replay. The arena is the scene's colliders, air and gates. `Rules` are the settings that affect the
simulation. In a time trial through the gates, the ghost flies the best lap.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from mathutils import Matrix

from ...core.session.live.recorded_flight import RecordedFlight
from ...core.session.recording.lap_times import TimeTrial
from ...core.session.recording.playback import Playback
from ...core.session.tracking import Tracker
from ...core.sports.flight.arena import Arena
from ...core.sports.flight.settings import FeedbackSettings, wind_of
from ..session import flight_files
from .activity import Activity
from .device import View
from .flight_drawing import FlightDrawing
from .hud import FlightHud
from .menu import Row
from .plan import Plan

_HANDS = {"BOTH": (0, 1), "LEFT": (0,), "RIGHT": (1,)}  # the controllers that each setting uses
_HEADSET_PROMPT = ["Spread your arms like wings", "Hold them level, or pull a trigger"]
_KEYBOARD_PROMPT = ["Press Space to fly"]


class Soaring(Activity):
    """A flight as a bird or a hawk, or its replay."""

    keys = (
        ("A  D", "Bank"),
        ("W  S", "Nose down, up"),
        ("Space", "Flap"),
        ("Shift", "Fold to dive"),
        ("Q  E", "Roll"),
        ("Left drag", "Steer"),
    )
    chase_distance = 2.6
    hud: FlightHud

    def __init__(self, context: Any, plan: Plan, arena: Arena, names: list[str]) -> None:
        """Start a recorded flight, or the plan's replay. `names` are those of the colliders' objects."""
        super().__init__(plan)
        self.prompt = _HEADSET_PROMPT if self.in_headset else _KEYBOARD_PROMPT
        self._has_seen_hands = False
        if plan.replay:
            self.recorded = None
            self.flight = Playback(plan.replay)
            trial = None
        else:
            trial = TimeTrial(flight_files.folders())
            self.recorded = RecordedFlight(
                arena, names, plan.rules, plan.start, trial=trial, **self.recording(context)
            )
            self.flight = self.recorded
        self.hud = FlightHud(trial)
        self._drawing = FlightDrawing(self.flight, self._arena_to_draw(arena))

    def _arena_to_draw(self, arena: Arena) -> Arena:
        """Return the flight's arena. A replay's has the wind and the gates that were recorded."""
        if self.recorded:
            return self.recorded.arena
        air = arena.air._replace(wind=wind_of(self.plan.rules.wind_speed, self.plan.rules.wind_from))
        # A gate is seven numbers: its centre, its normal and its radius.
        return arena._replace(air=air, gates=np.reshape(self.plan.replay.facts["gates"], (-1, 7)))

    def menu_rows(self) -> list[Row]:
        """Return a row that switches between bird and hawk, and rows for the comfort settings."""

        def switch_mode() -> None:
            rules = self.recorded.rules
            self.recorded.change_rules(replace(rules, mode="BIRD" if rules.mode == "HAWK" else "HAWK"))

        comfort = ("turning", "vignette", "seated", "hands") if self.in_headset else ()
        mode = Row("Mode", switch_mode, lambda: self.flight.rules.mode.title())
        return [mode, *map(self.rule_row, ("level_horizon", *comfort))]

    def calibrate(self, tracker: Tracker, dt: float, is_waiting: bool) -> bool:
        """Calibrate once the player holds their arms out, and return whether that has just happened.

        `is_waiting` is true until the player has started. The pose then also sets the forward direction.
        """
        if not is_waiting and tracker.is_calibrated:
            return False
        if is_spread := tracker.is_spread(self.recorded.packed_rules, dt):
            if is_waiting:
                tracker.recentre()
            tracker.calibrate(self.recorded.packed_rules, faces_from_arms=is_waiting)
        return is_spread

    def present(
        self, view: View, inputs: Any, events: int, dt: float, fraction: float, feedback: FeedbackSettings
    ) -> None:
        """Set the view's instruments, and pose the hawks, the wings and any ghost.

        `inputs` is the newest record of tracked poses, and `events` has the `Event` bits of this frame of
        `dt` seconds. The frame lies `fraction` of the way through the last physics step.
        """
        flight = self.flight
        player = self.flight.player[0]
        has_hands = all(inputs["tracked"][hand] for hand in _HANDS[flight.rules.hands])
        self._has_seen_hands |= has_hands and bool(self.recorded)
        is_lost = self._has_seen_hands and not has_hands
        view.instruments = self.hud.card(flight, len(self._drawing.gates), events, dt, is_lost)
        is_racing = self.recorded and player["gate"] and flight.rules.ghost
        ghost = self.recorded.trial.ghost(player["lap"]) if is_racing else flight.bodies[:0]
        self._drawing.prepare(fraction, ghost, view.head, view.shows_body, feedback)

    def draw(self, player_frame: Matrix) -> None:
        """Draw the birds, wings and lines, in metres. `player_frame` is the player's world matrix."""
        self._drawing.draw(player_frame)

    def change_scene(self, arena: Arena, names: list[str]) -> None:
        """Go on in an edited scene, and redraw its air and gates."""
        super().change_scene(arena, names)
        self._drawing.show_arena(self._arena_to_draw(arena))
