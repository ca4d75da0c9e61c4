"""Setting up a process that runs only Ridgelift: the worker, or the command."""

import gc
import os

_GIS_VARIABLES = "PROJ_", "GDAL_", "GTIFF_", "GEOTIFF_", "OSR_"


def prepare_process() -> None:
    """Call before numpy is imported."""
    gc.disable()  # Collecting slows the imports by a fifth.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and starve the kernels'.
    # Another GIS program's settings would point the bundled PROJ and GDAL at data that they cannot read.
    for name in [name for name in os.environ if name.startswith(_GIS_VARIABLES)]:
        del os.environ[name]
