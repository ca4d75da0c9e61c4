"""Calling a core function by name, in a process that does nothing else."""

import gc
import importlib
import os
from collections.abc import Callable
from typing import Any


def prepare_process() -> None:
    """Call before numpy is imported."""
    gc.disable()  # Collecting slows the imports by a fifth.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and starve the kernels'.


def function_named(name: str) -> Callable[..., Any]:
    """The function for a name such as "scan.reading.read_scans"."""
    module, _, function = name.rpartition(".")
    return getattr(importlib.import_module(f".{module}", __package__), function)
