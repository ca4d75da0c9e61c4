"""Best times. They are read from the recordings, so a time always has its ghost."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...runtime.arrays import Floats, Records
from ...runtime.errors import RidgeliftError
from ...sports.flight.settings import Rules
from ...sports.flight.state import BODY, RATE
from . import flight_file


def course_of(gates: Floats, thermals: Floats, rules: Rules) -> str:
    """Times compare where the gates, the air and the flyer are the same."""
    settings = {
        name: value if isinstance(value, str) else round(1000 * value)
        for name, value in rules.of_flyer().items()
    }
    placed = gates, np.unique(thermals, axis=0)
    described = json.dumps(
        [*(np.round(100 * each).astype(int).tolist() for each in placed), settings], sort_keys=True
    )
    return hashlib.sha256(described.encode()).hexdigest()[:16]


class TimeTrial:
    """The best time on the course in hand, from these folders' flights or from this one."""

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        self.course, self.is_record = "", False
        self.track: list[bytes] = []  # The player's body at each step of the lap under way.
        self._folders = list(folders)
        self._bests: dict[str, tuple[float, Records] | None] = {"": None}

    @property
    def best(self) -> float | None:
        best = self._bests[self.course]
        return best[0] if best else None

    def ghost(self, seconds: float) -> Records:
        """The best lap's body this long after the first gate: one row, or none."""
        best, row = self._bests[self.course], int(seconds * RATE)
        return best[1][row : row + 1] if best else np.empty(0, BODY)

    def choose(self, gates: Floats, thermals: Floats, rules: Rules) -> None:
        self.course = course_of(gates, thermals, rules) if len(gates) > 1 else ""
        if self.course not in self._bests:
            self._bests[self.course] = None
            for seconds, path, step in sorted(self._recorded_laps()):
                with suppress(RidgeliftError):
                    self._keep(
                        seconds, flight_file.read(path).body[:step][-round(seconds * RATE) - 1 :].copy()
                    )
                    break

    def finish(self, seconds: float) -> None:
        self.is_record = self.best is None or seconds < self.best
        if self.is_record:
            self._keep(seconds, np.frombuffer(b"".join(self.track), BODY).copy())
        self.track = []

    def _keep(self, seconds: float, track: Records) -> None:
        track["last_place"] = np.vstack([track["place"][:1], track["place"][:-1]])
        self._bests[self.course] = seconds, track

    def _recorded_laps(self) -> Iterable[tuple[float, Path, int]]:
        for path in (path for folder in self._folders for path in folder.glob(f"*{flight_file.SUFFIX}")):
            with suppress(RidgeliftError):
                for note in flight_file.read_notes(path):
                    if note.kind == "lap" and note.details["course"] == self.course:
                        yield note.details["seconds"], path, note.step
