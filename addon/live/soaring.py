"""Flying as a bird or a hawk."""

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

_HANDS = {"BOTH": (0, 1), "LEFT": (0,), "RIGHT": (1,)}


class Soaring(Activity):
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
        super().__init__(plan)
        spread = ["Spread your arms like wings", "Hold them level, or pull a trigger"]
        self.prompt, self._has_hands = spread if self.in_headset else ["Press Space to fly"], False
        if plan.replay:
            self.sortie, self.flight, trial = None, Playback(plan.replay), None
        else:
            trial = TimeTrial(flight_files.folders())
            self.sortie = RecordedFlight(
                arena, names, plan.rules, plan.start, trial=trial, **self.recording(context)
            )
            self.flight = self.sortie
        self.hud, self._scenery = FlightHud(trial), FlightDrawing(self.flight, self._as_flown(arena))

    def _as_flown(self, arena: Arena) -> Arena:
        if self.sortie:
            return self.sortie.arena
        air = arena.air._replace(wind=wind_of(self.plan.rules.wind_speed, self.plan.rules.wind_from))
        return arena._replace(air=air, gates=np.reshape(self.plan.replay.facts["gates"], (-1, 7)))

    def menu_rows(self) -> list[Row]:
        def switch_mode() -> None:
            rules = self.sortie.rules
            self.sortie.change_rules(replace(rules, mode="BIRD" if rules.mode == "HAWK" else "HAWK"))

        comfort = ("turning", "vignette", "seated", "hands") if self.in_headset else ()
        mode = Row("Mode", switch_mode, lambda: self.flight.rules.mode.title())
        return [mode, *map(self.rule_row, ("level_horizon", *comfort))]

    def attend(self, tracker: Tracker, seconds: float, is_waiting: bool) -> bool:
        if not is_waiting and tracker.is_calibrated:
            return False
        if is_spread := tracker.is_spread(self.sortie.packed_rules, seconds):
            if is_waiting:
                tracker.recentre()
            tracker.calibrate(self.sortie.packed_rules, is_waiting)
        return is_spread

    def present(
        self, view: View, now: Any, events: int, seconds: float, share: float, wanted: FeedbackSettings
    ) -> None:
        flight, player = self.flight, self.flight.player[0]
        has_hands = all(now["tracked"][hand] for hand in _HANDS[flight.rules.hands])
        self._has_hands |= has_hands and bool(self.sortie)
        is_lost = self._has_hands and not has_hands
        view.instruments = self.hud.card(flight, len(self._scenery.gates), events, seconds, is_lost)
        is_racing = self.sortie and player["gate"] and flight.rules.ghost
        ghost = self.sortie.trial.ghost(player["lap"]) if is_racing else flight.bodies[:0]
        self._scenery.prepare(share, ghost, view.head, view.shows_body, wanted)

    def draw(self, body: Matrix) -> None:
        self._scenery.draw(body)

    def change_scene(self, arena: Arena, names: list[str]) -> None:
        super().change_scene(arena, names)
        self._scenery.show_arena(self._as_flown(arena))
