"""The live loop, which feeds a device's poses to a simulation and shows it in the headset or the viewport.

Importing this package is quick. `load` imports the rest, and numba with it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

from ..runtime.jobs import kernel_cache
from ..runtime.overrides import overridden

current: Any = None  # the running `session.Session`
shown_air: Any = None  # the `air_overlay.AirOverlay`, while Show Air is on


@contextmanager
def _loading() -> Iterator[None]:
    """Point numba's cache at the worker process's while Ridgelift's kernels are imported, and then back."""
    import numba

    with overridden(numba.config, "CACHE_DIR", kernel_cache().get("NUMBA_CACHE_DIR", numba.config.CACHE_DIR)):
        yield


def load() -> ModuleType:
    """Return the module `loaded`, which has the classes that need numba."""
    with _loading():
        from . import loaded
    return loaded


def load_playground() -> ModuleType:
    """Return the playground's module. It is loaded separately because it needs scipy and MuJoCo."""
    with _loading():
        from .playground import playing
    return playing


def hide_air() -> None:
    """Stop drawing thermals and ridge lift in the viewport."""
    global shown_air
    if shown_air:
        shown_air.close()
    shown_air = None
