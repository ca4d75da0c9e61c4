"""Reporting progress from core functions to a listener, such as a bar in a terminal or in Blender.

Work is divided into named stages, which nest. Each fills a part of the stage around it, so a function
reports fractions of its own work without knowing how much of the whole job that is.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

Listener = Callable[[str, float], None]  # It takes the stage's name, and the fraction of the whole job.


@dataclass(frozen=True)
class _Span:
    """The part of the whole bar that the running code fills."""

    listener: Listener = lambda _stage, _fraction: None
    stage: str = ""
    start: float = 0.0
    width: float = 1.0


_span: ContextVar[_Span] = ContextVar("span", default=_Span())  # noqa: B039 (frozen)


@contextmanager
def _within(span: _Span) -> Iterator[None]:
    """Make this the current span for the code inside."""
    token = _span.set(span)
    try:
        yield
    finally:
        _span.reset(token)


@contextmanager
def watched_by(listener: Listener) -> Iterator[None]:
    """Send the stage's name and the finished fraction of the whole job to `listener`."""
    with _within(_Span(listener)):
        yield


@contextmanager
def stage(name: str, start: float, end: float) -> Iterator[None]:
    """Mark the code inside as a stage that takes the enclosing one from fraction `start` to `end`.

    An empty name keeps that of the enclosing stage.
    """
    outer = _span.get()
    inner = replace(
        outer,
        stage=name or outer.stage,
        start=outer.start + start * outer.width,
        width=(end - start) * outer.width,
    )
    with _within(inner):
        advance(0.0)
        yield


def advance(fraction: float) -> None:
    """Report how much of the current stage is done."""
    span = _span.get()
    span.listener(span.stage, span.start + min(fraction, 1.0) * span.width)
