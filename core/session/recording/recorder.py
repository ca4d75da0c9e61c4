"""Writing a .flight file as the flight happens, so that even a crash of Blender loses only a second of it.

The file is an SQLite database. `arrays` has compressed chunks of each stream of rows, and `notes` has events.
A stream is a series of records of one type, such as the flyer's state at each step. A marker is a moment that
the player has flagged.
"""

import io
import json
import sqlite3
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...runtime.errors import RidgeliftError
from .flight_file import APPLICATION_ID, STREAMS, VERSION, convert_fields

_SCHEMA = f"""
    PRAGMA synchronous = OFF; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};
    CREATE TABLE IF NOT EXISTS arrays (stream TEXT, data BLOB);
    CREATE TABLE IF NOT EXISTS notes (step INTEGER, kind TEXT, details TEXT);
"""
_NoteRow = tuple[int, str, str]  # the step, the kind, and the details as JSON


class Recorder:
    """Collects a flight's rows, notes and pictures, and writes them on a thread of its own.

    Append the bytes of each record to `rows`, under its stream's name. If writing to `path` fails, as on a
    full disk, the whole flight goes to `fallback_path`.
    """

    def __init__(self, path: Path, fallback_path: Path | None = None) -> None:
        self._start_batch()
        self._writer = ThreadPoolExecutor(1)
        # Only the writer's thread touches these until it has stopped. Everything is kept, for the fallback.
        self._path = path
        self._fallback_path = fallback_path
        self._chunks: list[tuple[str, bytes]] = []
        self._notes: list[_NoteRow] = []
        self._chunks_written = 0
        self._notes_written = 0
        self._failure = ""  # why the last write failed, if it did

    def _start_batch(self) -> None:
        self.rows: dict[str, list[bytes]] = {name: [] for name in STREAMS}
        self._new_pictures: dict[str, NDArray[Any]] = {}
        self._new_notes: list[_NoteRow] = []

    def note(self, step: int, kind: str, **details: object) -> None:
        """Add an event that happened after this many steps. The details must be JSON values."""
        self._new_notes.append((step, kind, json.dumps(details)))

    def add_picture(self, number: int, pixels: NDArray[np.uint8]) -> None:
        """Add the picture of the marker with this number."""
        self._new_pictures[f"picture {number}"] = pixels

    def flush(self) -> None:
        """Hand what has been collected to the writer's thread, without waiting for it."""
        self._writer.submit(self._write, self.rows, self._new_pictures, self._new_notes)
        self._start_batch()

    def close(self) -> Path:
        """Finish writing, and return the file's path. Raise a `RidgeliftError` if it is incomplete."""
        self.flush()
        self._writer.shutdown()
        if self._failure:
            raise RidgeliftError(f"{self._path}: the flight could not be saved: {self._failure}")
        return self._path

    def _write(
        self, rows: dict[str, list[bytes]], pictures: dict[str, NDArray[Any]], notes: list[_NoteRow]
    ) -> None:
        """Compress a batch and append it to the file. If that fails, try to move to the fallback path."""
        self._chunks += [(name, _compress(pixels)) for name, pixels in pictures.items()]
        for name, stream in STREAMS.items():
            if data := b"".join(rows[name]):
                stored = convert_fields(np.frombuffer(data, stream.live), stream.stored)
                self._chunks.append((name, _compress(stored)))
        self._notes += notes
        if self._append(self._path, self._chunks_written, self._notes_written):
            return
        if self._fallback_path and self._append(self._fallback_path, first_chunk=0, first_note=0):
            with suppress(OSError):
                self._path.unlink()
            self._path = self._fallback_path
            self._fallback_path = None

    def _append(self, path: Path, first_chunk: int, first_note: int) -> bool:
        """Write the chunks and notes from these indices on to a file, and return whether that worked."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path)) as database, database:
                database.executescript(_SCHEMA)
                database.executemany("INSERT INTO arrays VALUES (?, ?)", self._chunks[first_chunk:])
                database.executemany("INSERT INTO notes VALUES (?, ?, ?)", self._notes[first_note:])
        except (OSError, sqlite3.Error) as error:
            self._failure = str(error)
            return False
        self._chunks_written = len(self._chunks)
        self._notes_written = len(self._notes)
        self._failure = ""
        return True


def _compress(array: NDArray[Any]) -> bytes:
    """Return an array in the .npy format, compressed by zlib at its fastest level."""
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return zlib.compress(buffer.getvalue(), level=1)
