"""What Blender's operators raise, as errors for the user."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import RidgeliftError


@contextmanager
def blender_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise RidgeliftError(str(error).removeprefix("Error: ").splitlines()[0]) from error
