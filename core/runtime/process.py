"""Setting up the process that Ridgelift runs in."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

_GIS_VARIABLES = "PROJ_", "GDAL_", "GTIFF_", "GEOTIFF_", "OSR_"


def prepare_process() -> None:
    """Tune a process that runs only Ridgelift: the worker, or the command. Call it before importing numpy."""
    gc.disable()  # Collecting slows the imports by a fifth.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads busy-wait, and slow our own.
    _remove_gis_variables()


@contextmanager
def without_gis_variables() -> Iterator[None]:
    """Hide other GIS programs' settings for a while, in a process that belongs to the library's user."""
    removed = _remove_gis_variables()
    try:
        yield
    finally:
        os.environ.update(removed)


def _remove_gis_variables() -> dict[str, str]:
    """Remove and return the variables that would point the bundled PROJ and GDAL at data they cannot read."""
    return {name: os.environ.pop(name) for name in list(os.environ) if name.startswith(_GIS_VARIABLES)}
