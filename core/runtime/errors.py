"""The exceptions that are shown to users as they are."""

from collections.abc import Iterator
from contextlib import contextmanager


class RidgeliftError(Exception):
    """Something the user can put right. The message is one line that names the cause."""


class NoHeadset(RidgeliftError):
    advice = (
        "Connect it, start its OpenXR runtime",
        "(SteamVR, Meta Quest Link or Monado), and press Fly again.",
    )

    def __init__(self) -> None:
        super().__init__(
            f"no headset was found. {' '.join(self.advice)} Or fly with the keyboard: device='DESKTOP'"
        )


@contextmanager
def about(*subjects: object) -> Iterator[None]:
    """Name the files or objects that any error inside is about."""
    try:
        yield
    except RidgeliftError as error:
        raise RidgeliftError(f"{', '.join(map(str, subjects))}: {error}") from error
