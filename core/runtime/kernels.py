"""Compiling hot loops with numba, and spreading them over the cores. A compiled loop is called a kernel.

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

_OPTIONS = {
    "fastmath": True,
    "error_model": "numpy",  # Dividing by zero gives infinity, with no check.
    "no_cfunc_wrapper": True,
    "_nrt": False,  # This turns off reference counting, for which numba has no public option.
}
_THREADS = int(numba.config.NUMBA_NUM_THREADS)
_MIN_CHUNK_SIZE = 4096  # iterations
_MAX_CHUNKS = 16  # Not tied to the number of cores, so that every machine gets the same result.
_pool = ThreadPoolExecutor(_THREADS)


def kernel(function: Function) -> Function:
    """Return a function that Python can call, compiled on first use and then cached on disk."""
    previous_locators = numba.config.CACHE_LOCATOR_CLASSES  # Another add-on's kernels keep their own cache.
    numba.config.CACHE_LOCATOR_CLASSES = kernel_cache.LOCATORS
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = previous_locators


def inline(function: Function) -> Function:
    """Return a compiled function that only kernels can call, and that is inlined into them."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def in_parallel(loop: Callable[..., None], count: int, *arguments: Any) -> None:
    """Call `loop(start, stop, *arguments)` for chunks of range(count) on several threads, and wait for them.

    No two chunks may write to the same element.
    """
    chunk_count = min(_MAX_CHUNKS, count // _MIN_CHUNK_SIZE)
    if chunk_count < 2:
        loop(0, count, *arguments)
        return
    loop(0, 0, *arguments)  # Any compiling happens here, on the thread that reports progress.
    bounds = [count * chunk // chunk_count for chunk in range(chunk_count + 1)]
    chunks = iter(list(pairwise(bounds)))  # The threads share it, since a task for each chunk costs more.

    def take_chunks() -> None:
        for start, stop in chunks:
            loop(start, stop, *arguments)

    helpers = [_pool.submit(take_chunks) for _ in range(min(_THREADS, chunk_count) - 1)]
    try:
        take_chunks()
    finally:
        for helper in helpers:
            if not helper.cancel():  # One that has not begun has nothing left to do.
                helper.result()


class _AnnounceCompiling(numba.core.event.Listener):  # type: ignore[misc]
    """Shows in the progress bar that numba is compiling, which takes some seconds."""

    def on_start(self, event: Any) -> None:
        with progress.stage("Compiling kernels (first run only)", 0, 0):
            pass

    def on_end(self, event: Any) -> None:
        pass


numba.core.event.register("numba:compile", _AnnounceCompiling())
