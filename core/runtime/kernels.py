"""How hot loops are compiled and spread over the cores.

Kernels release the GIL and run on plain threads: numba's own `parallel` takes several times longer
to compile. They allocate nothing, which lets numba leave out reference counting.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar, cast

import numba
import numba.core.event

from . import kernel_cache, progress

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_THREADS = int(numba.config.NUMBA_NUM_THREADS)
_SMALLEST_SHARE = 4096
_MOST_SHARES = 16  # Not tied to the number of cores, so that every machine gets the same result.
_pool = ThreadPoolExecutor(_THREADS)


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls, and keep it on disk."""
    others = numba.config.CACHE_LOCATOR_CLASSES  # Another add-on's kernels keep their own cache.
    numba.config.CACHE_LOCATOR_CLASSES = kernel_cache.LOCATORS
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = others


def inline(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def in_parallel(loop: Callable[..., None], count: int, *arguments: Any) -> None:
    """Call `loop(start, stop, *arguments)` on shares of range(count), which write to separate places."""
    shares = min(_MOST_SHARES, count // _SMALLEST_SHARE)
    if shares < 2:
        loop(0, count, *arguments)
        return
    loop(0, 0, *arguments)  # Any compiling happens here, on the thread that reports progress.
    ends = pairwise(count * share // shares for share in range(shares + 1))
    for running in [_pool.submit(loop, start, stop, *arguments) for start, stop in ends]:
        running.result()


class _AnnounceCompiling(numba.core.event.Listener):  # type: ignore[misc]
    def on_start(self, event: Any) -> None:
        with progress.stage("Compiling kernels (first run only)", 0, 0):
            pass

    def on_end(self, event: Any) -> None:
        pass


numba.core.event.register("numba:compile", _AnnounceCompiling())
