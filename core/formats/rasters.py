"""Grids and pictures as files, through rasterio. Arrays have their south row first."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError

from ..runtime.arrays import Floats, Integers
from ..runtime.errors import RidgeliftError

# A picture need not be on a map. Catching the warning at each call would not be safe in threads.
warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)

FAULTS = rasterio.errors.RasterioError, CPLE_BaseError
DRIVERS = {
    ".tif": "GTiff",
    ".tiff": "GTiff",
    ".jp2": "JP2OpenJPEG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".png": "PNG",
}


@contextmanager
def opened(path: Path, driver: str) -> Iterator[Any]:
    """With this driver only: others would follow a file's links, to other files and hosts."""
    # GDAL passes over the vertical system of a GeoTIFF 1.0 unless it is asked.
    with rasterio.Env(GTIFF_REPORT_COMPD_CS=True), rasterio.open(path.resolve(), driver=driver) as raster:
        yield raster


def palette_of(raster: Any) -> Integers:
    """RGBA rows."""
    return np.array([colour for _, colour in sorted(raster.colormap(1).items())], np.uint8)


def as_png(pixels: Integers) -> bytes:
    """Of (rows, columns) or (rows, columns, channels), in 8 or 16 bits."""
    bands = np.moveaxis(np.atleast_3d(pixels)[::-1], 2, 0)
    count, height, width = bands.shape
    with rasterio.MemoryFile() as memory:
        with memory.open(
            driver="PNG", width=width, height=height, count=count, dtype=bands.dtype, zlevel=1
        ) as picture:
            picture.write(bands)
        return memory.read()


def as_bytes(shares: Floats) -> Integers:
    return (np.clip(shares, 0, 1) * 255 + 0.5).astype(np.uint8)


def read_map(path: Path) -> Floats:
    """A painted picture's brightness, from 0 to 1. What is transparent is dark."""
    if not path.is_file():
        raise RidgeliftError(f"{path}: there is no such file")
    if path.suffix.lower() not in DRIVERS:
        raise RidgeliftError(f"{path}: it is not a picture that can be read: use {' or '.join(DRIVERS)}")
    try:
        with opened(path, DRIVERS[path.suffix.lower()]) as picture:
            shape = min(picture.height, 1025), min(picture.width, 1025)
            bands = picture.read(out_shape=(picture.count, *shape))
            if picture.colorinterp[0].name == "palette":
                bands = palette_of(picture)[bands[0]].transpose(2, 0, 1)
    except rasterio.RasterioIOError as error:
        raise RidgeliftError(f"{path}: it is not a picture that can be read") from error
    shares = np.nan_to_num(bands[:, ::-1] / (np.iinfo(bands.dtype).max if bands.dtype.kind in "iu" else 1))
    return (
        shares[: 3 if len(bands) > 2 else 1].mean(axis=0) * (shares[-1] if len(bands) in (2, 4) else 1)
    ).astype(np.float32)
