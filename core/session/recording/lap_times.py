"""The best times of time trials. A ghost is the replay of the best lap, which flies beside the player.

Times are read from the recordings themselves, so every time has its ghost. A course is a set of gates to fly
through and of thermals, each a row of an array, with the rules, which are the flight's settings. A `Body` is
a flyer's state at one step, and there are `RATE` steps in a second.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Floats, Records
from ...runtime.errors import RidgeliftError
from ...sports.flight.settings import Rules
from ...sports.flight.state import RATE, Body
from . import flight_file

_NO_COURSE = ""
_KEY_LENGTH = 16  # hexadecimal digits


class _Lap(NamedTuple):
    seconds: float
    bodies: Records  # the player's `Body` at each step from the first gate on


def course_key(gates: Floats, thermals: Floats, rules: Rules) -> str:
    """Return a hash of the gates, the thermals and the rules. Only laps with the same one are compared.

    Settings are rounded to thousandths and the arrays to hundredths, so that rounding errors do not count.
    """
    settings = {
        name: value if isinstance(value, str) else round(1000 * value)
        for name, value in rules.lap_settings().items()
    }
    layout = [np.round(100 * array).astype(int).tolist() for array in (gates, np.unique(thermals, axis=0))]
    description = json.dumps([*layout, settings], sort_keys=True)
    return hashlib.sha256(description.encode()).hexdigest()[:_KEY_LENGTH]


class TimeTrial:
    """The best lap of the chosen course, among the present flight and those recorded in some folders."""

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        self.course = _NO_COURSE  # its `course_key`
        self.is_record = False  # whether the last finished lap was the best so far
        self.track: list[bytes] = []  # the player's `Body` at each step of the lap under way
        self._folders = list(folders)
        self._best_laps: dict[str, _Lap | None] = {_NO_COURSE: None}

    @property
    def best(self) -> float | None:
        """The best time in seconds, or None if the course has never been finished."""
        lap = self._best_laps[self.course]
        return lap.seconds if lap else None

    def ghost(self, seconds: float) -> Records:
        """Return an array of the best lap's `Body` this long after the first gate. It may be empty."""
        lap = self._best_laps[self.course]
        row = int(seconds * RATE)
        return lap.bodies[row : row + 1] if lap else np.empty(0, Body.dtype)

    def choose(self, gates: Floats, thermals: Floats, rules: Rules) -> None:
        """Switch to a course. The first time, load its fastest lap among the recordings that can be read."""
        self.course = course_key(gates, thermals, rules) if len(gates) > 1 else _NO_COURSE
        if self.course in self._best_laps:
            return
        self._best_laps[self.course] = None
        for seconds, path, last_step in sorted(self._recorded_laps()):
            with suppress(RidgeliftError):
                until_finish = flight_file.read(path).body[:last_step]
                self._set_best(seconds, until_finish[-round(seconds * RATE) - 1 :].copy())
                return

    def finish(self, seconds: float) -> None:
        """End the lap under way, and keep it if it is the best."""
        self.is_record = self.best is None or seconds < self.best
        if self.is_record:
            self._set_best(seconds, np.frombuffer(b"".join(self.track), Body.dtype).copy())
        self.track = []

    def _set_best(self, seconds: float, bodies: Records) -> None:
        """Keep a lap as the course's best. This fills in `last_place` in `bodies`."""
        # Drawing interpolates from the last position, which recordings do not store.
        bodies["last_place"] = np.vstack([bodies["place"][:1], bodies["place"][:-1]])
        self._best_laps[self.course] = _Lap(seconds, bodies)

    def _recorded_laps(self) -> Iterator[tuple[float, Path, int]]:
        """Yield the time, the file and the finishing step of each recorded lap of the course."""
        for folder in self._folders:
            for path in folder.glob(f"*{flight_file.SUFFIX}"):
                with suppress(RidgeliftError):
                    for note in flight_file.read_notes(path):
                        if note.kind == "lap" and note.details["course"] == self.course:
                            yield note.details["seconds"], path, note.step
