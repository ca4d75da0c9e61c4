"""Choosing the reader for a file, and turning its failures into errors for the user."""

import importlib
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..formats.prj import with_prj
from ..formats.settings import READERS, SUFFIXES, FileSettings
from ..formats.source import Source
from ..runtime.errors import RidgeliftError, about

_START_BYTES = 200  # enough to recognise a format by
_MAX_CAUSE_CHARACTERS = 200


def open_source(path: Path, settings: FileSettings) -> Source:
    """Return a file as a source of points, with the system of the .prj beside it if it names none itself.

    Only the reader that is needed is imported, since each loads a large library.
    """
    reader = importlib.import_module(f"..formats.{_reader_name(path)}", __package__)
    source: Source = reader.source_of(path, settings)
    return replace(source, declared=with_prj(source.declared, path))


@contextmanager
def read_errors(path: Path) -> Iterator[None]:
    """Turn the errors that libraries raise for a missing or damaged file into one line that names it."""
    with about(path):
        try:
            yield
        except OSError as error:
            raise RidgeliftError(error.strerror or str(error)) from error
        except (LookupError, ValueError, TypeError, RuntimeError, struct.error) as error:
            cause = " ".join(str(error).split())[:_MAX_CAUSE_CHARACTERS]
            raise RidgeliftError(f"the file is truncated or damaged ({cause})") from error


def _reader_name(path: Path) -> str:
    """Return the name of the module in `formats` that reads a file, from its first bytes and its ending."""
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    if not start:
        raise RidgeliftError("the file is empty")
    if start.startswith(b"LASF"):
        return "las"
    for name, suffixes in READERS.items():
        if path.suffix.lower() in suffixes:
            is_esri_grid = name == "text" and b"ncols" in start.lower() and b"nrows" in start.lower()
            return "dem" if is_esri_grid else name
    raise RidgeliftError(f"it is not a kind of file that can be read: {' '.join(SUFFIXES)}")
