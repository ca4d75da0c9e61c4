"""The exceptions that are shown to users as they are."""

from collections.abc import Iterator
from contextlib import contextmanager


class RidgeliftError(Exception):
    """An error that the user can put right. Its message is one line that names the cause."""


class NoHeadset(RidgeliftError):
    """The error for a VR session that finds no headset. `advice` is split into lines that fit a dialog."""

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
    """Put the names of these files or objects before the message of any `RidgeliftError` raised inside."""
    try:
        yield
    except RidgeliftError as error:
        raise RidgeliftError(f"{', '.join(map(str, subjects))}: {error}") from error
