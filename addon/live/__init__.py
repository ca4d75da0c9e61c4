"""The live loop: a device's poses into a simulation, and its state into the headset or the viewport.

Importing this package is light. `load` brings in the rest, and numba with it.
"""

from types import ModuleType
from typing import Any

from ..jobs import kernel_cache

current: Any = None  # the running `loop.Live`
shown_air: Any = None


def load() -> ModuleType:
    """Our kernels share the worker's cache. Another add-on's keep their own."""
    import numba

    others = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = kernel_cache().get("NUMBA_CACHE_DIR", others)
    try:
        from . import loaded
    finally:
        numba.config.CACHE_DIR = others
    return loaded


def hide_air() -> None:
    global shown_air
    if shown_air:
        shown_air.close()
    shown_air = None
