"""The live loop: a device's poses into a simulation, and its state into the headset or the viewport.

Importing this package is light. `load` brings in the rest, and numba with it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from ..runtime.jobs import kernel_cache
from ..runtime.overrides import overridden

current: Any = None  # the running `session.Session`
shown_air: Any = None


@contextmanager
def _loading() -> Iterator[None]:
    """Our kernels share the worker's cache. Another add-on's keep their own."""
    import numba

    with overridden(numba.config, "CACHE_DIR", kernel_cache().get("NUMBA_CACHE_DIR", numba.config.CACHE_DIR)):
        yield


def load() -> ModuleType:
    with _loading():
        from . import loaded
    return loaded


def load_playground() -> ModuleType:
    """Apart from the rest, since it brings in scipy and MuJoCo."""
    with _loading():
        from .playground import playing
    return playing


def hide_air() -> None:
    global shown_air
    if shown_air:
        shown_air.close()
    shown_air = None
