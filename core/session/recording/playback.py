"""A recording's flight, from its stored states: the same path on any machine and in any later version."""

import numpy as np

from ...runtime.arrays import Floats, Records
from ...sports.flight.state import BODY, Event, Status
from .flight_file import FLOCK_EVERY, Recording

_FARTHEST_HOP = 40.0  # metres between samples; any further is a fresh start


def sampled(rows: Records, at: Floats) -> Records:
    """Bodies between their rows, along the first axis. Nothing glides across a respawn."""
    at = np.clip(at, 0, len(rows) - 1)
    first = at.astype(int)
    result, after = rows[first], rows[np.minimum(first + 1, len(rows) - 1)]
    hop = np.linalg.norm(after["place"] - result["place"], axis=-1)
    share = (
        (at - first).reshape(-1, *[1] * (rows.ndim - 1))
        * (hop < _FARTHEST_HOP)
        * (result["status"] != Status.CRASHED)
    )
    for name in ("place", "forward", "up", "controls"):
        result[name] += share[..., None] * (after[name] - result[name])
    result["stroke"] += share * (after["stroke"] - result["stroke"])
    result["beat"] += share * ((after["beat"] - result["beat"]) % (2 * np.pi))
    return result


class Playback:
    """It has a `Simulation`'s `bodies`, `player` and `step`, but ignores the inputs."""

    def __init__(self, recording: Recording) -> None:
        self.recording, self.rules = recording, recording.rules
        self.bodies = np.zeros(1 + recording.flock.shape[1], BODY)
        self.player = recording.player[:1].copy()
        self.start_again()

    @property
    def is_over(self) -> bool:
        return self.steps >= len(self.recording.body)

    def start_again(self) -> None:
        self.steps = 0
        self._show(fresh=True)

    def step(self, _inputs: Records) -> int:
        if self.is_over:
            self._show(fresh=True)
            return 0
        self.steps += 1
        events = int(self.recording.player[self.steps - 1]["events"])
        self._show(fresh=bool(events & Event.RESPAWN))
        return events

    def _show(self, fresh: bool) -> None:
        places, before, row = (
            self.bodies["place"].copy(),
            self.player[0].copy(),
            self.recording.row_at(self.steps),
        )
        self.bodies[0], self.player[0] = self.recording.body[row], self.recording.player[row]
        self.jumpers = self.recording.jumper[row : row + 1]
        self.bodies[1:] = sampled(self.recording.flock, np.array([self.steps / FLOCK_EVERY]))[0]
        self.bodies["last_place"] = self.bodies["place"] if fresh else places
        for name in ("heading", "tilt"):
            smooth = not fresh and abs(before[name] - self.player[0][name]) < 0.2
            self.player[f"last_{name}"] = before[name] if smooth else self.player[name]
