"""Reading a .flight file, which is an SQLite database with two tables.

A stream is a series of records of one type, such as the flyer's state at each step. A marker is a moment that
the player has flagged, the rules are the flight's settings, and a `place` is a world position in metres.

`arrays` has a stream's name and a chunk of its rows, as a zlib-compressed .npy file. The chunks of a stream
are joined in order. A marker's picture is a stream of its own, named "picture 1" and so on.
`notes` has a step, a kind and JSON details for each event. The first, of kind "start", describes the flight.
"""

import io
import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...physics.collision.animation import Loop
from ...runtime.arrays import Records, Struct
from ...runtime.errors import RidgeliftError, about
from ...sports.flight.settings import Rules
from ...sports.flight.state import RATE, Body, Inputs, Player, Start
from ...sports.ski_jump.state import Jumper

SUFFIX = ".flight"
APPLICATION_ID = int.from_bytes(b"RLFT")
VERSION = 1
FLOCK_INTERVAL = 6  # steps between the samples of the AI hawks and drones
_MAX_CHUNK_BYTES = 1 << 26  # once decompressed. A second of flight, or a picture, is a small part of this.
_DAMAGE_ERRORS = sqlite3.Error, zlib.error, ValueError, TypeError, LookupError, EOFError, RecursionError

# The details that each kind of note must have, and their types.
_REQUIRED_DETAILS: dict[str, dict[str, type]] = {
    "start": {"rules": dict, "gates": list, "frame": int, "frame_rate": int}
    | dict.fromkeys(("file", "scene", "view_layer", "date"), str),
    "contact": {"object": str, "speed": float, "crashed": bool},
    "marker": {"eye": list, "gaze": list},
    "lap": {"seconds": float, "course": str},
}


class FrameTime(Struct, real=np.float32):
    """How long one drawn frame took."""

    step: int  # the number of steps so far
    seconds: float  # by the wall clock
    own_seconds: float  # the part of that which was spent in Ridgelift


class Stream(NamedTuple):
    """The dtype of a stream's rows in memory, and the smaller one in which they are stored."""

    live: np.dtype[np.void]
    stored: np.dtype[np.void]


def _stream_of(live: np.dtype[np.void], names: Iterable[str], **precisions: type) -> Stream:
    """Return a stream that stores the named fields, in 32 bits unless `precisions` gives another type."""
    fields = []
    for name in names:
        default = np.float32 if live[name].base.kind == "f" else np.int32
        fields.append((name, precisions.get(name, default), live[name].shape))
    return Stream(live, np.dtype(fields))


_POSE_FIELDS = "place", "forward", "up", "controls", "beat", "stroke", "grounded", "status"
_MOTION_FIELDS = "velocity", "force", "airspeed", "stall", "touched"
_VIEW_FIELDS = "wings", "heading", "tilt", "pitch", "vignette", "fade", "head", "gaze", "height", "pace"
_GAME_FIELDS = "gate", "lap", "catches", "events"
STREAMS = {
    "inputs": Stream(Inputs.dtype, Inputs.dtype),
    "body": _stream_of(Body.dtype, _POSE_FIELDS + _MOTION_FIELDS, place=np.float64),
    "player": _stream_of(Player.dtype, _VIEW_FIELDS + _GAME_FIELDS, wings=np.float16),
    "flock": _stream_of(Body.dtype, _POSE_FIELDS),
    "frames": Stream(FrameTime.dtype, FrameTime.dtype),
    "jumper": _stream_of(Jumper.dtype, Jumper.dtype.names or ()),
}


def convert_fields(rows: Records, dtype: np.dtype[np.void]) -> Records:
    """Return the rows in another dtype, with fields matched by name. A field that the rows lack is zero."""
    result = np.zeros(rows.shape, dtype)
    for name in set(rows.dtype.names or ()) & set(dtype.names or ()):
        result[name] = rows[name]
    return result


@dataclass(frozen=True)
class Note:
    """An event that happened after `step` steps, such as a contact, a marker or a restart."""

    step: int
    kind: str
    details: dict[str, Any]

    @property
    def seconds(self) -> float:
        """The time from the start of the flight."""
        return self.step / RATE


@dataclass(frozen=True)
class Recording:
    """A flight that has been read from a file.

    Row i of `inputs` went into step i + 1, and row i of `body` and `player` came out of it.
    """

    path: Path
    notes: list[Note]
    rules: Rules  # at the start
    start: Start
    inputs: Records  # `Inputs`
    body: Records  # the player's `Body`
    player: Records  # `Player`
    flock: Records  # `Body` as (samples, hawks and drones), at the start and every `FLOCK_INTERVAL` steps
    frames: Records  # a `FrameTime` for each drawn frame
    jumper: Records  # the jumper's state at each step of a ski jump; otherwise empty

    @property
    def seconds(self) -> float:
        """The length of the flight."""
        return len(self.body) / RATE

    @property
    def facts(self) -> dict[str, Any]:
        """The details of the first note, such as the file, the scene, the date and the target frame rate."""
        return self.notes[0].details

    @property
    def loop(self) -> Loop | None:
        """The frames of the scene that played during the flight, or None if the scene stood still."""
        return _loop_in(self.facts)

    def noted(self, kind: str) -> list[Note]:
        """Return the notes of one kind, in order."""
        return [note for note in self.notes if note.kind == kind]

    def rules_at(self, step: int) -> Rules:
        """Return the rules that were in force after this many steps."""
        changes = [note.details for note in self.noted("rules") if note.step <= step]
        return Rules.stored(changes[-1]) if changes else self.rules

    def row_at(self, step: int) -> int:
        """Return the row of `body` and `player` after this many steps, or the nearest that exists."""
        return min(max(step - 1, 0), len(self.body) - 1)


def read(path: Path) -> Recording:
    """Return the flight in a file. Raise a `RidgeliftError` if the file is missing, damaged or too new."""
    with _opened(path) as database:
        notes = _read_notes(database)
        streams = {name: _read_stream(database, name) for name in STREAMS}
        steps = len(streams["body"])
        if not steps:
            raise RidgeliftError("the flight in it never started")
        if len(streams["inputs"]) != steps or len(streams["player"]) != steps:
            raise ValueError("its streams differ in length")
        facts = notes[0].details
        rules = Rules.stored(facts["rules"])
        if rules.mode == "SKI_JUMP" and len(streams["jumper"]) != steps:
            raise ValueError("it lacks the jumper")
        if not all(np.isfinite(streams[name]["place"]).all() for name in ("body", "flock")):
            raise ValueError("a place in it is not a number")
        _loop_in(facts)
        x, y, z = facts["place"]
        velocity = facts["velocity"]
        streams["flock"] = streams["flock"].reshape(steps // FLOCK_INTERVAL + 1, rules.hawks + rules.drones)
        start = Start((float(x), float(y), float(z)), float(facts["heading"]), velocity and tuple(velocity))
        return Recording(path, notes, rules, start, **streams)


def _loop_in(facts: dict[str, Any]) -> Loop | None:
    """Return the loop in the details of a first note, or raise a `ValueError` if it cannot be played."""
    if not facts.get("loop"):
        return None
    first, length, fps, start = facts["loop"]
    if not (length >= 1 and 0 < fps < np.inf):
        raise ValueError("its frame range is empty")
    return Loop(int(first), int(length), float(fps), int(start))


def read_notes(path: Path) -> list[Note]:
    """Return only a file's notes, which is much quicker than `read`."""
    with _opened(path) as database:
        return _read_notes(database)


def read_pictures(path: Path) -> dict[int, NDArray[np.uint8]]:
    """Return each marker's picture by the marker's number, as RGB with the top row first."""
    with _opened(path) as database:
        rows = database.execute("SELECT stream, data FROM arrays WHERE stream LIKE 'picture %'")
        pictures = {}
        for stream, chunk in rows:
            number = int(stream.split()[1])
            pixels = _decompress(chunk)
            pictures[number] = pixels.reshape(*pixels.shape[:2], 3).astype(np.uint8)
        return pictures


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """Yield a flight's database. Errors that damage could cause become a `RidgeliftError` with the path."""
    with about(path):
        if not path.is_file():
            raise RidgeliftError("there is no such file")
        try:
            # It is not opened read-only, so that SQLite can roll back a write that a crash cut short.
            # It is opened by its path, because SQLite refuses the URI of a file on a network drive.
            with closing(sqlite3.connect(path.absolute())) as database:
                if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                    raise RidgeliftError("it is not a Ridgelift flight")
                if database.execute("PRAGMA user_version").fetchone()[0] > VERSION:
                    raise RidgeliftError("it was recorded by a newer Ridgelift; update the extension")
                yield database
        except _DAMAGE_ERRORS as error:
            raise RidgeliftError(f"it is damaged, or not a Ridgelift flight ({error})") from error


def _decompress(chunk: bytes) -> NDArray[Any]:
    """Return the array in a chunk. One that unpacks to more than the limit fails as truncated."""
    data = zlib.decompressobj().decompress(chunk, _MAX_CHUNK_BYTES)
    return np.load(io.BytesIO(data), allow_pickle=False)


def _read_stream(database: sqlite3.Connection, name: str) -> Records:
    """Return all of a stream's rows, in the dtype that the simulation uses."""
    dtype = STREAMS[name].live
    rows = database.execute("SELECT data FROM arrays WHERE stream = ? ORDER BY rowid", (name,))
    chunks = [convert_fields(_decompress(chunk), dtype) for (chunk,) in rows]
    return np.concatenate([np.empty(0, dtype), *chunks], dtype=dtype)


def _read_notes(database: sqlite3.Connection) -> list[Note]:
    """Return the notes in order, or raise a `ValueError` if one lacks a required detail."""
    rows = database.execute("SELECT step, kind, details FROM notes ORDER BY rowid")
    notes = [Note(int(step), kind, dict(json.loads(details))) for step, kind, details in rows]
    for note in notes:
        for name, required_type in _REQUIRED_DETAILS.get(note.kind, {}).items():
            if not isinstance(note.details.get(name), required_type):
                raise ValueError(f"a note of kind {note.kind} has no {name}")
    return notes
