"""What a tester wants to know of a recording."""

from dataclasses import dataclass

import numpy as np

from ...runtime.arrays import Floats, Integers
from ...sports.flight.state import RATE, Event, Start, Status
from ..recording.flight_file import Recording

LATE = 1.25  # A frame that takes this many times its share has missed the display.
LEAD_IN = 5.0  # seconds before a marker


@dataclass(frozen=True)
class SlowStretch:
    first_step: int
    last_step: int
    late_frames: int
    worst: float  # seconds
    own: float  # Ridgelift's part of the worst frame


def slow_stretches(flight: Recording) -> list[SlowStretch]:
    """Late frames less than a second apart are one stretch."""
    frames = flight.frames
    late = np.flatnonzero(frames["seconds"] > LATE / flight.facts["frame_rate"])
    groups = np.split(late, np.flatnonzero(np.diff(frames["step"][late]) > RATE) + 1) if len(late) else []
    return [
        SlowStretch(
            int(frames["step"][group[0] - 1]) if group[0] else 0,
            int(frames["step"][group[-1]]),
            len(group),
            float(worst["seconds"]),
            float(worst["own_seconds"]),
        )
        for group in groups
        for worst in [frames[group[frames["seconds"][group].argmax()]]]
    ]


def fresh_starts(flight: Recording) -> Integers:
    """The rows that the player did not fly to from the row before."""
    respawns = np.flatnonzero(flight.player["events"] & Event.RESPAWN)
    return np.union1d(respawns, [note.step for note in flight.noted("restart")]).astype(int)


def legs(flight: Recording) -> list[Floats]:
    """The route's unbroken parts."""
    return [leg for leg in np.split(flight.body["place"], fresh_starts(flight)) if len(leg)]


def distance(flight: Recording) -> float:
    return float(sum(np.linalg.norm(np.diff(leg, axis=0), axis=1).sum() for leg in legs(flight)))


def start_before(flight: Recording, step: int) -> Start:
    """Where to take the flight up again, to come upon this moment."""
    restarts = [note.step for note in flight.noted("restart") if note.step < step]
    row = flight.row_at(max([step - round(LEAD_IN * RATE), *(each + 1 for each in restarts)]))
    flying = np.flatnonzero(flight.body["status"][: row + 1] == Status.FLYING)
    row = (
        row
        if flight.body["status"][row] != Status.CRASHED or not len(flying)
        else max(flying[-1] - 2 * RATE, 0)
    )
    body = flight.body[row]
    return Start(
        tuple(body["place"].tolist()), float(flight.player["heading"][row]), tuple(body["velocity"].tolist())
    )


def clock(seconds: float, decimals: int = 0) -> str:
    minutes, rest = divmod(round(seconds, decimals), 60)
    return f"{minutes:.0f}:{rest:0{decimals + 2 + bool(decimals)}.{decimals}f}"
