"""Holding back the updates that follow a user's edit, while Ridgelift's own code is changing the scene."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..runtime.transaction import Transaction


class _State:
    is_suspended = False


def is_suspended() -> bool:
    """Return whether handlers and property callbacks must do nothing for now."""
    return _State.is_suspended


@contextmanager
def updates_suspended() -> Iterator[None]:
    """Stop changes from rebuilding hills or updating sites, within a `with` block."""
    with Transaction() as changes:
        changes.set(_State, is_suspended=True)
        yield
