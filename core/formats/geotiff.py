"""Writing heights as a GeoTIFF."""

from pathlib import Path

import numpy as np
import pyproj
import rasterio

from ..runtime.arrays import Floats
from .crs import horizontal_axis_unit, vertical_axis_unit

_LOCAL_METRES = 'LOCAL_CS["Local",UNIT["metre",1],AXIS["Easting",EAST],AXIS["Northing",NORTH]]'


def write_geotiff(path: Path, heights: Floats, low: Floats, cell_sizes: Floats, crs: str | None) -> None:
    """Write a grid of heights, converted from metres to the units of the coordinate system's own axes.

    `heights` has its south row first, and `low` is the X and Y of the centre of its south-west cell. Heights
    stay in metres if the system has no vertical axis. With no `crs`, the file gets a local system in metres.
    """
    system = pyproj.CRS(crs or _LOCAL_METRES)
    height_unit = vertical_axis_unit(system)
    rows, columns = heights.shape
    cell_width, cell_height = cell_sizes / horizontal_axis_unit(system)
    west, south = (low - cell_sizes / 2) / horizontal_axis_unit(system)
    transform = rasterio.transform.from_origin(west, south + rows * cell_height, cell_width, cell_height)
    with rasterio.MemoryFile() as memory:  # GDAL does not report a full disk, so Python writes the file.
        with memory.open(
            driver="GTiff",
            width=columns,
            height=rows,
            count=1,
            crs=system.srs,
            transform=transform,
            dtype="float32",
            nodata=np.nan,
        ) as grid:
            grid.write(heights[::-1] / np.float32(height_unit or 1), indexes=1)
            grid.units = (system.axis_info[2].unit_name if height_unit else "metre",)
        path.write_bytes(memory.getbuffer())
