"""Calling a core function by name, in a process that does nothing else."""

import gc
import importlib
import os
from collections.abc import Callable
from typing import Any

_GIS_VARIABLES = "PROJ_", "GDAL_", "GTIFF_", "GEOTIFF_", "OSR_"


def prepare_process() -> None:
    """Call before numpy is imported."""
    gc.disable()  # Collecting slows the imports by a fifth.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and starve the kernels'.
    # Another GIS program's settings would point the bundled PROJ and GDAL at data that they cannot read.
    for name in [name for name in os.environ if name.startswith(_GIS_VARIABLES)]:
        del os.environ[name]


def function_named(name: str) -> Callable[..., Any]:
    """The function for a name such as "scan.reading.read_scans"."""
    module, _, function = name.rpartition(".")
    return getattr(importlib.import_module(f".{module}", __package__), function)
