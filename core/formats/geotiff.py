"""Writing heights as a GeoTIFF."""

from pathlib import Path

import numpy as np
import pyproj
import rasterio

from ..runtime.arrays import Floats
from .crs import height_axis_of, unit_of

_LOCAL_METRES = 'LOCAL_CS["Local",UNIT["metre",1],AXIS["Easting",EAST],AXIS["Northing",NORTH]]'


def write_geotiff(path: Path, heights: Floats, low: Floats, cell_sizes: Floats, crs: str | None) -> None:
    """Write a grid that is in metres, with its south row first, in the units of the system's own axes.

    `low` is the centre of the south-west cell. Heights stay in metres if the system has no vertical axis.
    """
    system = pyproj.CRS(crs or _LOCAL_METRES)
    height_unit = height_axis_of(system)
    rows, columns = heights.shape
    width, depth = cell_sizes / unit_of(system)
    west, south = (low - cell_sizes / 2) / unit_of(system)
    transform = rasterio.transform.from_origin(west, south + rows * depth, width, depth)
    with rasterio.MemoryFile() as memory:  # GDAL does not say that a disk is full.
        with memory.open("GTiff", columns, rows, 1, system.srs, transform, "float32", np.nan) as grid:
            grid.write(heights[::-1] / np.float32(height_unit or 1), 1)
            grid.units = (system.axis_info[2].unit_name if height_unit else "metre",)
        path.write_bytes(memory.getbuffer())
