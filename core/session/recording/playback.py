"""Replaying a flight from its stored states, which gives the same path on any machine or version.

A `Body` is a flyer's state: `place` is its position in metres, and `beat` and `stroke` are its wingbeat's
phase and amplitude. Body 0 is the player's, and the rest are the flock, which is stored once in
`FLOCK_INTERVAL` steps. `player` holds the view and the events of each step.
"""

import numpy as np

from ...runtime.arrays import Floats, Records
from ...sports.flight.state import Body, Event, Status
from .flight_file import FLOCK_INTERVAL, Recording

_TELEPORT_DISTANCE = 40.0  # m between two rows, beyond which the body must have respawned
_SNAP_ANGLE = 0.2  # rad in one step, beyond which the view must have snapped


def interpolate_bodies(bodies: Records, rows: Floats) -> Records:
    """Return `Body` records at fractional rows of the first axis. Nothing is blended across a respawn."""
    rows = np.clip(rows, 0, len(bodies) - 1)
    whole_rows = rows.astype(int)
    result = bodies[whole_rows]
    following = bodies[np.minimum(whole_rows + 1, len(bodies) - 1)]
    distances = np.linalg.norm(following["place"] - result["place"], axis=-1)
    is_continuous = (distances < _TELEPORT_DISTANCE) & (result["status"] != Status.CRASHED)
    row_fractions = np.expand_dims(rows - whole_rows, tuple(range(1, bodies.ndim)))
    fractions = np.where(is_continuous, row_fractions, 0.0)
    for name in ("place", "forward", "up", "controls"):
        result[name] += fractions[..., None] * (following[name] - result[name])
    result["stroke"] += fractions * (following["stroke"] - result["stroke"])
    result["beat"] += fractions * ((following["beat"] - result["beat"]) % (2 * np.pi))  # a phase
    return result


class Playback:
    """A stand-in for a live flight, whose `bodies`, `player` and `jumpers` follow a recording."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.rules = recording.rules
        self.bodies = np.zeros(1 + recording.flock.shape[1], Body.dtype)
        self.player = recording.player[:1].copy()
        self.start_again()

    @property
    def is_over(self) -> bool:
        return self.steps >= len(self.recording.body)

    def start_again(self) -> None:
        """Go back to the first step."""
        self.steps = 0
        self._load_step(is_continuous=False)

    def step(self, _inputs: Records) -> int:
        """Go on to the next step, and return its recorded `Event` bits. At the end, hold the last state."""
        if self.is_over:
            self._load_step(is_continuous=False)
            return 0
        self.steps += 1
        events = int(self.recording.player[self.steps - 1]["events"])
        self._load_step(is_continuous=not events & Event.RESPAWN)
        return events

    def _load_step(self, is_continuous: bool) -> None:
        """Load the present step's state. If `is_continuous`, drawing will interpolate from the last one."""
        last_positions = self.bodies["place"].copy()
        last_player = self.player[0].copy()
        row = self.recording.row_at(self.steps)
        self.bodies[0] = self.recording.body[row]
        self.bodies[1:] = interpolate_bodies(self.recording.flock, np.array([self.steps / FLOCK_INTERVAL]))[0]
        self.player[0] = self.recording.player[row]
        self.jumpers = self.recording.jumper[row : row + 1]
        self.bodies["last_place"] = last_positions if is_continuous else self.bodies["place"]
        for name in ("heading", "tilt"):
            is_smooth = is_continuous and abs(last_player[name] - self.player[0][name]) < _SNAP_ANGLE
            self.player[f"last_{name}"] = last_player[name] if is_smooth else self.player[name]
