"""A flight simulation that records itself.

A recording has streams, which hold a row for each step, and notes, which are events with a step number.
`bodies[0]` is the player's flyer, and the rest are the flock of AI hawks and drones. `player` holds the view
and the progress through the gates, which are the rings of a time trial. The arena is the scene's colliders,
air and gates, and the rules are the flight's settings. A marker is a moment that the player flags for the
report.
"""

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
from ..recording.flight_file import FLOCK_INTERVAL
from ..recording.lap_times import TimeTrial
from ..recording.recorder import Recorder

_NOTED_EVENTS = Event.CONTACT | Event.CRASH | Event.GATE
_SAVE_INTERVAL = RATE  # steps, which make a second


class RecordedFlight(FlightSimulation):
    """A flight whose steps and events go to a `Recorder`, and whose laps go to a `TimeTrial`."""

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
        """`names` are those of the arena's colliders, and `facts` go into the recording's first note."""
        self.trial = trial
        super().__init__(arena, rules, start)
        self.names = names
        self.recorder = recorder
        self._marker_count = 0
        self._unsaved_steps = 0
        self.note("start", rules=asdict(rules), gates=arena.gates.tolist(), **asdict(start), **facts)
        self.recorder.rows["flock"].append(self.bodies[1:].tobytes())

    def change(self, arena: Arena, rules: Rules) -> None:
        """Go on in another arena or under other rules, and look up the best time for them."""
        super().change(arena, rules)
        self.trial.choose(arena.gates, arena.air.thermals, rules)

    def step(self, inputs: Records) -> int:
        """Advance and record one step, and return its `Event` bits."""
        events = super().step(inputs)
        body = self.bodies[:1].tobytes()
        rows = self.recorder.rows
        rows["inputs"].append(inputs.tobytes())
        rows["body"].append(body)
        rows["player"].append(self.player.tobytes())
        if self.steps % FLOCK_INTERVAL == 0:
            rows["flock"].append(self.bodies[1:].tobytes())
        if self.trial.track:
            self.trial.track.append(body)
        self._unsaved_steps += 1
        if events & _NOTED_EVENTS:
            self._note_events(events)
        return events

    def _note_events(self, events: int) -> None:
        """Note a contact or a finished lap. At the first gate, start keeping the lap's track."""
        body = self.bodies[0]
        player = self.player[0]
        if events & (Event.CONTACT | Event.CRASH):
            speed = float(body["impact"] * player["pace"])  # in real time
            has_crashed = bool(events & Event.CRASH)
            self.note("contact", object=self.names[body["touched"]], speed=speed, crashed=has_crashed)
        if events & Event.FINISH:
            self.note("lap", seconds=float(player["lap"]), course=self.trial.course)
            self.trial.finish(float(player["lap"]))
        elif events & Event.GATE and player["gate"] == 1:
            self.trial.track = [body.tobytes()]

    def note(self, kind: str, **details: object) -> None:
        """Add a note to the recording at the present step. The details must be JSON values."""
        self.recorder.note(self.steps, kind, **details)

    def start_again(self) -> None:
        """Go back to the start, abandon any lap, and note that."""
        self.restart()
        self.trial.track = []
        self.note("restart")

    def change_rules(self, rules: Rules) -> None:
        """Go on under other rules, and note them."""
        self.change(self.arena, rules)
        self.note("rules", **asdict(rules))

    def change_scene(self, arena: Arena, names: Sequence[str]) -> None:
        """Go on in an edited scene, and note that. If the gates have changed, the lap starts again."""
        if not np.array_equal(arena.gates, self.arena.gates):
            self.player["gate"] = 0
        self.names = names
        self.change(arena, self.rules)
        self.note("scene")

    def mark(self, eye: Sequence[float], gaze: Sequence[float]) -> int:
        """Note a marker with the view's position and quaternion, and return the marker's number."""
        self._marker_count += 1
        self.note("marker", number=self._marker_count, eye=list(eye), gaze=list(gaze))
        self._unsaved_steps = _SAVE_INTERVAL  # so that it is saved in this frame
        return self._marker_count

    def add_picture(self, number: int, pixels: NDArray[np.uint8]) -> None:
        """Record the picture of the marker with this number, as RGB with the top row first."""
        self.recorder.add_picture(number, pixels)

    def time_frame(self, seconds: float, own_seconds: float) -> None:
        """Record how long a drawn frame took, and how much of that was spent in Ridgelift."""
        self.recorder.rows["frames"].append(struct.pack("=iff", self.steps, seconds, own_seconds))

    def save_if_due(self) -> None:
        """Start saving, once a second. Call it last in a frame, so that it writes while Blender draws."""
        if self._unsaved_steps >= _SAVE_INTERVAL and self.steps:
            self._unsaved_steps = 0
            self.recorder.flush()

    def finish(self, reason: str) -> Path | None:
        """Save the rest of the recording and return its path, or None if the flight never started."""
        self.note("end", reason=reason)
        return self.recorder.close() if self.steps else None
