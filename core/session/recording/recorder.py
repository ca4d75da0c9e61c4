"""Writing a flight as it happens, so that even a crash of Blender loses only a second of it."""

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
from .flight_file import APPLICATION, STREAMS, VERSION, converted

_SCHEMA = f"""
    PRAGMA synchronous = OFF; PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {VERSION};
    CREATE TABLE IF NOT EXISTS arrays (stream TEXT, data BLOB);
    CREATE TABLE IF NOT EXISTS notes (step INTEGER, kind TEXT, details TEXT);
"""


class Recorder:
    """If writing to `path` fails, as on a full disk, all of the flight goes to `spare`."""

    def __init__(self, path: Path, spare: Path | None = None) -> None:
        self.rows: dict[str, list[bytes]] = {name: [] for name in STREAMS}
        self._path, self._spare, self._failure = path, spare, ""
        self._new_notes: list[tuple[int, str, str]] = []
        self._new_pictures: dict[str, NDArray[Any]] = {}
        self._writer = ThreadPoolExecutor(1)
        # Only the writer's thread touches these.
        self._arrays: list[tuple[str, bytes]] = []
        self._notes: list[tuple[int, str, str]] = []
        self._written = (0, 0)

    def note(self, step: int, kind: str, **details: object) -> None:
        self._new_notes.append((step, kind, json.dumps(details)))

    def add_picture(self, number: int, pixels: NDArray[np.uint8]) -> None:
        self._new_pictures[f"picture {number}"] = pixels

    def flush(self) -> None:
        self._writer.submit(self._write, self.rows, self._new_pictures, self._new_notes)
        self.rows, self._new_pictures, self._new_notes = {name: [] for name in STREAMS}, {}, []

    def close(self) -> Path:
        self.flush()
        self._writer.shutdown()
        if self._failure:
            raise RidgeliftError(f"{self._path}: the flight could not be saved: {self._failure}")
        return self._path

    def _write(self, rows: dict[str, list[bytes]], arrays: dict[str, NDArray[Any]], notes: list[Any]) -> None:
        for name, (live, stored) in STREAMS.items():
            if joined := b"".join(rows[name]):
                arrays[name] = converted(np.frombuffer(joined, live), stored)
        for name, array in arrays.items():
            np.save(data := io.BytesIO(), array, allow_pickle=False)
            self._arrays.append((name, zlib.compress(data.getvalue(), 1)))
        self._notes += notes
        if not self._append(self._path, *self._written) and self._spare and self._append(self._spare, 0, 0):
            abandoned, self._path, self._spare = self._path, self._spare, None
            with suppress(OSError):
                abandoned.unlink()

    def _append(self, path: Path, first_array: int, first_note: int) -> bool:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path)) as store, store:
                store.executescript(_SCHEMA)
                store.executemany("INSERT INTO arrays VALUES (?, ?)", self._arrays[first_array:])
                store.executemany("INSERT INTO notes VALUES (?, ?, ?)", self._notes[first_note:])
        except (OSError, sqlite3.Error) as error:
            self._failure = str(error)
            return False
        self._written, self._failure = (len(self._arrays), len(self._notes)), ""
        return True
