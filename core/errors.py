"""The one exception that is shown to users as it is."""

from collections.abc import Iterator
from contextlib import contextmanager


class RidgeliftError(Exception):
    """Something the user can put right. The message is one line that names the cause."""


@contextmanager
def about(*subjects: object) -> Iterator[None]:
    """Name the files or objects that any error inside is about."""
    try:
        yield
    except RidgeliftError as error:
        raise RidgeliftError(f"{', '.join(map(str, subjects))}: {error}") from error
