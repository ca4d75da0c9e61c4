"""Reading a .flight file: an SQLite database, which docs/architecture.md describes."""

import io
import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.arrays import Records, record_dtype
from ...runtime.errors import RidgeliftError, about
from ...sports.flight.settings import Rules
from ...sports.flight.state import BODY, INPUTS, PLAYER, RATE, Start
from ...sports.ski_jump.state import JUMPER

SUFFIX, APPLICATION, VERSION = ".flight", int.from_bytes(b"RLFT"), 1
FLOCK_EVERY = 6  # steps
FRAME = record_dtype(np.float32, step=int, seconds=float, own_seconds=float)
_LARGEST_ARRAY = 1 << 26  # bytes. A second of flight, or a picture, is a small part of this.


_DETAILS: dict[str, dict[str, type]] = {
    "start": {"rules": dict, "gates": list, "frame": int, "frame_rate": int}
    | dict.fromkeys(("file", "scene", "view_layer", "date"), str),
    "contact": {"object": str, "speed": float, "crashed": bool},
    "marker": {"eye": list, "gaze": list},
    "lap": {"seconds": float, "course": str},
}


def _kept(source: Any, names: str, **precision: type) -> np.dtype[np.void]:
    return np.dtype(
        [
            (name, precision.get(name, "f4" if source[name].base.kind == "f" else "i4"), source[name].shape)
            for name in names.split()
        ]
    )


_POSED = "place forward up controls beat stroke grounded status"
# Each stream's rows in memory, and the fields of them that are stored.
STREAMS: dict[str, tuple[np.dtype[np.void], np.dtype[np.void]]] = {
    "inputs": (INPUTS, INPUTS),
    "body": (BODY, _kept(BODY, f"{_POSED} velocity force airspeed stall touched", place=np.float64)),
    "player": (
        PLAYER,
        _kept(
            PLAYER,
            "wings heading tilt pitch vignette fade head gaze height pace gate lap catches events",
            wings=np.float16,
        ),
    ),
    "flock": (BODY, _kept(BODY, _POSED)),
    "frames": (FRAME, FRAME),
    "jumper": (JUMPER, _kept(JUMPER, " ".join(JUMPER.names or ()))),
}


def converted(rows: Records, kind: np.dtype[np.void]) -> Records:
    """Field by field, by name. A field that the rows lack is zero."""
    result = np.zeros(rows.shape, kind)
    for name in set(rows.dtype.names or ()) & set(kind.names or ()):
        result[name] = rows[name]
    return result


@dataclass(frozen=True)
class Note:
    """Something that happened after this many steps."""

    step: int
    kind: str
    details: dict[str, Any]

    @property
    def seconds(self) -> float:
        return self.step / RATE


@dataclass(frozen=True)
class Recording:
    """Row i of `inputs` went into step i + 1, and row i of `body` and `player` came out of it."""

    path: Path
    notes: list[Note]
    rules: Rules
    start: Start
    inputs: Records
    body: Records
    player: Records
    flock: Records  # (samples, hawks and drones), from the start and then every `FLOCK_EVERY` steps
    frames: Records
    jumper: Records  # a row a step, in a ski jump

    @property
    def seconds(self) -> float:
        return len(self.body) / RATE

    @property
    def facts(self) -> dict[str, Any]:
        return self.notes[0].details

    def noted(self, kind: str) -> list[Note]:
        return [note for note in self.notes if note.kind == kind]

    def rules_at(self, step: int) -> Rules:
        changes = [note.details for note in self.noted("rules") if note.step <= step]
        return Rules.stored(changes[-1]) if changes else self.rules

    def row_at(self, step: int) -> int:
        return min(max(step - 1, 0), len(self.body) - 1)


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    with about(path):
        if not path.is_file():
            raise RidgeliftError("there is no such file")
        try:
            # Writable where it may be, so that SQLite can roll back a write that a crash cut short.
            # By its path, since SQLite refuses the URI of a file on a network drive.
            with closing(sqlite3.connect(path.absolute())) as store:
                if store.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
                    raise RidgeliftError("it is not a Ridgelift flight")
                if store.execute("PRAGMA user_version").fetchone()[0] > VERSION:
                    raise RidgeliftError("it was recorded by a newer Ridgelift; update the extension")
                yield store
        except (
            sqlite3.Error,
            zlib.error,
            ValueError,
            TypeError,
            LookupError,
            EOFError,
            RecursionError,
        ) as error:
            raise RidgeliftError(f"it is damaged, or not a Ridgelift flight ({error})") from error


def _array(blob: bytes) -> NDArray[Any]:
    return np.load(io.BytesIO(zlib.decompressobj().decompress(blob, _LARGEST_ARRAY)), allow_pickle=False)


def _stream(store: sqlite3.Connection, name: str) -> Records:
    kind = STREAMS[name][0]
    rows = store.execute("SELECT data FROM arrays WHERE stream = ? ORDER BY rowid", (name,))
    return np.concatenate(
        [np.empty(0, kind), *(converted(_array(blob), kind) for (blob,) in rows)], dtype=kind
    )


def _notes(store: sqlite3.Connection) -> list[Note]:
    rows = store.execute("SELECT step, kind, details FROM notes ORDER BY rowid")
    notes = [Note(int(step), kind, dict(json.loads(details))) for step, kind, details in rows]
    for note in notes:
        for name, kind in _DETAILS.get(note.kind, {}).items():
            if not isinstance(note.details.get(name), kind):
                raise ValueError(f"a note of kind {note.kind} has no {name}")
    return notes


def read_notes(path: Path) -> list[Note]:
    with _opened(path) as store:
        return _notes(store)


def read_pictures(path: Path) -> dict[int, NDArray[np.uint8]]:
    """By their markers' numbers: RGB, top row first."""
    with _opened(path) as store:
        rows = store.execute("SELECT stream, data FROM arrays WHERE stream LIKE 'picture %'")
        pictures = {int(stream.split()[1]): _array(blob) for stream, blob in rows}
        return {
            number: each.reshape(*each.shape[:2], 3).astype(np.uint8) for number, each in pictures.items()
        }


def read(path: Path) -> Recording:
    with _opened(path) as store:
        notes = _notes(store)
        streams = {name: _stream(store, name) for name in STREAMS}
        if not len(streams["body"]):
            raise RidgeliftError("the flight in it never started")
        if len({len(streams[name]) for name in ("inputs", "body", "player")}) > 1:
            raise ValueError("its streams differ in length")
        facts = notes[0].details
        rules = Rules.stored(facts["rules"])
        if rules.mode == "SKI_JUMP" and len(streams["jumper"]) != len(streams["body"]):
            raise ValueError("it lacks the jumper")
        if not all(np.isfinite(streams[name]["place"]).all() for name in ("body", "flock")):
            raise ValueError("a place in it is not a number")
        (x, y, z), velocity = facts["place"], facts["velocity"]
        samples = len(streams["body"]) // FLOCK_EVERY + 1
        streams["flock"] = streams["flock"].reshape(samples, rules.hawks + rules.drones)
        start = Start((float(x), float(y), float(z)), float(facts["heading"]), velocity and tuple(velocity))
        return Recording(path, notes, rules, start, **streams)
