"""Small elevation models for the tests that run without Blender."""

import numpy as np
import rasterio

from ridgelift.core.formats.settings import ScanSettings
from ridgelift.core.pointcloud.reading import read_scans

ROWS, COLUMNS = np.mgrid[:60, :80]
SLOPE = 500 + 0.2 * COLUMNS + 3 * np.sin(ROWS / 7)


def write_dem(path, heights, crs=32632, corner=(412_000, 5_093_000), cell=2.0, unit=None, **options):
    """Write one band, or several. `corner` is the north-west one."""
    bands = heights.reshape(-1, *heights.shape[-2:])
    count, rows, columns = bands.shape
    transform = rasterio.transform.from_origin(*corner, cell, cell)
    with rasterio.open(path, "w", None, columns, rows, count, crs, transform, bands.dtype, **options) as grid:
        grid.write(bands)
        if unit:
            grid.units = (unit,) * count
    return path


def read(*paths, **settings):
    return read_scans(paths, ScanSettings(**settings))[0]


def usable_heights(path, **settings):
    cloud = read(path, **settings)
    return cloud.positions[cloud.usable(), 2]
