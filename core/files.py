"""Reading text, and writing a file whole or not at all."""

import json
import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from .errors import RidgeliftError


def open_text(path: Path) -> TextIO:
    """UTF-8, 16 or 32. Numbers survive any other encoding."""
    with path.open("rb") as file:
        return path.open(encoding=json.detect_encoding(file.read(4)), errors="replace")


def check_output(path: Path, suffixes: Collection[str]) -> None:
    """Refuse an output that could not be written, before the work and not after it."""
    if path.suffix.lower() not in suffixes:
        raise RidgeliftError(f"{path}: the name must end in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise RidgeliftError(f"{path}: its folder does not exist")
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise RidgeliftError(f"{path}: it cannot be written")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a place to write to, which becomes `path` only if all goes well."""
    try:
        with tempfile.TemporaryDirectory(prefix=".ridgelift-", dir=path.parent) as folder:
            draft = Path(folder) / path.name
            yield draft
            draft.replace(path)
    except OSError as error:
        raise RidgeliftError(f"{path}: {error.strerror or error}") from error
