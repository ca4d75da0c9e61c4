"""A simulation that records itself."""

import struct
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...runtime.arrays import Records
from ...sports.flight.arena import Arena
from ...sports.flight.settings import Rules
from ...sports.flight.simulation import FlightSimulation
from ...sports.flight.state import RATE, Event, Start
from ..recording.flight_file import FLOCK_EVERY
from ..recording.lap_times import TimeTrial
from ..recording.recorder import Recorder

_NOTED = Event.CONTACT | Event.CRASH | Event.GATE


class RecordedFlight(FlightSimulation):
    def __init__(
        self,
        arena: Arena,
        names: Sequence[str],
        rules: Rules,
        start: Start,
        recorder: Recorder,
        trial: TimeTrial,
        **facts: object,
    ) -> None:
        """`names` are those of the arena's shapes, and `facts` go into the recording's first note."""
        self.trial = trial
        super().__init__(arena, rules, start)
        self.names, self.markers = names, 0
        self.recorder, self._unsaved = recorder, 0
        self.note("start", rules=asdict(rules), gates=arena.gates.tolist(), **asdict(start), **facts)
        self.recorder.rows["flock"].append(self.bodies[1:].tobytes())

    def change(self, arena: Arena, rules: Rules) -> None:
        super().change(arena, rules)
        self.trial.choose(arena.gates, arena.air.thermals, rules)

    def step(self, inputs: Records) -> int:
        events, rows, body = super().step(inputs), self.recorder.rows, self.bodies[:1].tobytes()
        rows["inputs"].append(inputs.tobytes())
        rows["body"].append(body)
        rows["player"].append(self.player.tobytes())
        if self.steps % FLOCK_EVERY == 0:
            rows["flock"].append(self.bodies[1:].tobytes())
        if self.trial.track:
            self.trial.track.append(body)
        self._unsaved += 1
        if events & _NOTED:
            self._note_events(events)
        return events

    def _note_events(self, events: int) -> None:
        body, player = self.bodies[0], self.player[0]
        if events & (Event.CONTACT | Event.CRASH):
            speed, crashed = float(body["impact"] * player["pace"]), bool(events & Event.CRASH)
            self.note("contact", object=self.names[body["touched"]], speed=speed, crashed=crashed)
        if events & Event.FINISH:
            self.note("lap", seconds=float(player["lap"]), course=self.trial.course)
            self.trial.finish(float(player["lap"]))
        elif events & Event.GATE and player["gate"] == 1:
            self.trial.track = [body.tobytes()]

    def note(self, kind: str, **details: object) -> None:
        self.recorder.note(self.steps, kind, **details)

    def start_again(self) -> None:
        self.restart()
        self.trial.track = []
        self.note("restart")

    def change_rules(self, rules: Rules) -> None:
        self.change(self.arena, rules)
        self.note("rules", **asdict(rules))

    def change_scene(self, arena: Arena, names: Sequence[str]) -> None:
        if not np.array_equal(arena.gates, self.arena.gates):
            self.player["gate"] = 0
        self.names = names
        self.change(arena, self.rules)
        self.note("scene")

    def mark(self, eye: Sequence[float], gaze: Sequence[float]) -> int:
        """Note where the player is looking from, and return the marker's number."""
        self.markers += 1
        self.note("marker", number=self.markers, eye=list(eye), gaze=list(gaze))
        self._unsaved = RATE
        return self.markers

    def add_picture(self, number: int, pixels: NDArray[np.uint8]) -> None:
        self.recorder.add_picture(number, pixels)

    def time_frame(self, seconds: float, own_seconds: float) -> None:
        self.recorder.rows["frames"].append(struct.pack("=iff", self.steps, seconds, own_seconds))

    def save_now_and_then(self) -> None:
        """Call last in a frame: the writing then happens while Blender draws."""
        if self._unsaved >= RATE and self.steps:
            self._unsaved = 0
            self.recorder.flush()

    def finish(self, reason: str) -> Path | None:
        """Where the recording is, if the flight ever started."""
        self.note("end", reason=reason)
        return self.recorder.close() if self.steps else None
