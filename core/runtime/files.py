"""Opening text in any Unicode encoding, and writing a file whole or not at all."""

import json
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from .errors import RidgeliftError


def open_text(path: Path) -> TextIO:
    """Return a text file open for reading, as UTF-8, UTF-16 or UTF-32 according to its first bytes.

    Bytes that do not decode are replaced, so the numbers in a file of another encoding can still be read.
    """
    with path.open("rb") as file:
        return path.open(encoding=json.detect_encoding(file.read(4)), errors="replace")


def check_output(path: Path, suffixes: Collection[str]) -> None:
    """Raise an error if an output has none of these endings or cannot be written. Call it before the work."""
    if path.suffix.lower() not in suffixes:
        raise RidgeliftError(f"{path}: the name must end in {' or '.join(suffixes)}")
    if not path.parent.is_dir():
        raise RidgeliftError(f"{path}: its folder does not exist")
    if path.is_dir():
        raise RidgeliftError(f"{path}: it cannot be written: it is a folder")
    try:
        with scratch_folder(path.parent):  # Only trying tells: `os.access` ignores Windows's ACLs.
            pass
    except OSError as error:
        raise RidgeliftError(f"{path}: it cannot be written: {error.strerror or error}") from error


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a new folder in `parent`, which is deleted afterwards with all that it holds.

    It inherits its parent's permissions. On Windows, `tempfile`'s folders have a private ACL that files
    keep when they are moved out, and `tempfile` retries for hours where writing is forbidden.
    """
    folder = parent / f".ridgelift-{secrets.token_hex(4)}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` only if no error is raised."""
    try:
        with scratch_folder(path.parent) as folder:
            draft = folder / path.name
            yield draft
            draft.replace(path)
    except OSError as error:
        raise RidgeliftError(f"{path}: {error.strerror or error}") from error
