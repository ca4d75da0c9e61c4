"""Figures from a recorded flight: where it ran slowly, how far it went, and where to resume it.

A recording has one row of `body` and `player` for each step, and there are `RATE` steps in a second. A body's
`place` is its world position in metres. `noted` gives the recording's events of one kind.
"""

from dataclasses import dataclass

import numpy as np

from ...runtime.arrays import Floats, Integers
from ...sports.flight.state import RATE, Event, Start, Status
from ..recording.flight_file import Recording

_LATE_FACTOR = 1.25  # A frame that takes this many of the target's frame periods has missed the display.
_LEAD_IN = 5.0  # s before the moment at which a flight is resumed
_CRASH_LEAD_IN = 2  # s before a crash


@dataclass(frozen=True)
class SlowStretch:
    """A part of a flight in which frames were late."""

    first_step: int
    last_step: int
    late_frames: int
    worst_seconds: float  # the length of its slowest frame
    own_seconds: float  # Ridgelift's part of that frame


def slow_stretches(flight: Recording) -> list[SlowStretch]:
    """Return the stretches with late frames. Late frames up to a second apart are in the same one."""
    frames = flight.frames
    late = np.flatnonzero(frames["seconds"] > _LATE_FACTOR / flight.facts["frame_rate"])
    if not len(late):
        return []
    breaks = np.flatnonzero(np.diff(frames["step"][late]) > RATE) + 1
    stretches = []
    for group in np.split(late, breaks):
        worst = frames[group[frames["seconds"][group].argmax()]]
        stretch = SlowStretch(
            first_step=int(frames["step"][group[0] - 1]) if group[0] else 0,  # where that frame began
            last_step=int(frames["step"][group[-1]]),
            late_frames=len(group),
            worst_seconds=float(worst["seconds"]),
            own_seconds=float(worst["own_seconds"]),
        )
        stretches.append(stretch)
    return stretches


def teleport_rows(flight: Recording) -> Integers:
    """Return the rows that the player reached by a respawn or a restart, and not by flying, in order."""
    respawns = np.flatnonzero(flight.player["events"] & Event.RESPAWN)
    return np.union1d(respawns, [note.step for note in flight.noted("restart")]).astype(int)


def legs(flight: Recording) -> list[Floats]:
    """Return the positions along each unbroken part of the route."""
    return [leg for leg in np.split(flight.body["place"], teleport_rows(flight)) if len(leg)]


def distance(flight: Recording) -> float:
    """Return the distance flown, in metres."""
    return float(sum(np.linalg.norm(np.diff(leg, axis=0), axis=1).sum() for leg in legs(flight)))


def row_before(flight: Recording, step: int) -> int:
    """Return the recording's row a few seconds before a step, from which to fly that part again.

    It is never before the last restart, and if it would be in a crash it is shortly before that.
    """
    after_restarts = [note.step + 1 for note in flight.noted("restart") if note.step < step]
    row = flight.row_at(max([step - round(_LEAD_IN * RATE), *after_restarts]))
    flying_rows = np.flatnonzero(flight.body["status"][: row + 1] == Status.FLYING)
    if flight.body["status"][row] == Status.CRASHED and len(flying_rows):
        row = max(flying_rows[-1] - _CRASH_LEAD_IN * RATE, 0)
    return int(row)


def start_before(flight: Recording, step: int) -> Start:
    """Return the player's state at the row that `row_before` gives."""
    row = row_before(flight, step)
    body = flight.body[row]
    heading = float(flight.player["heading"][row])
    return Start(tuple(body["place"].tolist()), heading, tuple(body["velocity"].tolist()))


def format_time(seconds: float, decimals: int = 0) -> str:
    """Return a time as minutes and seconds, such as "1:05" or "1:05.30"."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    width = len("00.") + decimals if decimals else len("00")
    return f"{minutes:.0f}:{rest:0{width}.{decimals}f}"
