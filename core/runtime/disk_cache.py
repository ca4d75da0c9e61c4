"""Keeping the result of slow, deterministic work in a file between runs."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from .errors import RidgeliftError
from .files import replacing

Value = TypeVar("Value")


def cached(path: Path, key: str, make: Callable[[], Value]) -> Value:
    """Return the value that the file holds under this key, or else make it and try to store it there.

    A file that is missing, damaged or cannot be written only costs time. The file is a pickle, so it must be
    in a folder that is the user's own.
    """
    with suppress(Exception), path.open("rb") as file:  # A damaged pickle can raise nearly anything.
        if pickle.load(file) == key:
            stored: Value = pickle.load(file)
            return stored
    value = make()
    with suppress(OSError, RidgeliftError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(pickle.dumps(key) + pickle.dumps(value))
    return value
