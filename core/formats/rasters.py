"""Opening rasters with rasterio, and reading pictures. Arrays have their south row first."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio

from ..runtime.arrays import Floats, Integers
from ..runtime.errors import RidgeliftError

# A picture need not be georeferenced. Catching the warning at each call would not be safe in threads.
warnings.filterwarnings("ignore", category=rasterio.errors.NotGeoreferencedWarning)

# The GDAL driver for each ending of a picture's name.
PICTURE_DRIVERS = {
    ".tif": "GTiff",
    ".tiff": "GTiff",
    ".jp2": "JP2OpenJPEG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".png": "PNG",
}
_MAX_MAP_SIDE = 1025  # pixels


@contextmanager
def open_raster(path: Path, driver: str) -> Iterator[rasterio.DatasetReader]:
    """Yield a raster that is opened with this GDAL driver only.

    Other drivers, such as VRT, would follow links in the file to other files and hosts.
    """
    # GDAL ignores the vertical system of a GeoTIFF 1.0 unless it is asked for it.
    with rasterio.Env(GTIFF_REPORT_COMPD_CS=True), rasterio.open(path.resolve(), driver=driver) as raster:
        yield raster


def is_raster_error(error: Exception) -> bool:
    """Return whether an error is a failure of rasterio or GDAL, other than a bad coordinate system.

    The errors that rasterio passes on from GDAL have no public base class, so they are told by their package.
    """
    package = type(error).__module__.partition(".")[0]
    return package == rasterio.__name__ and not isinstance(error, rasterio.errors.CRSError)


def palette_of(raster: rasterio.DatasetReader) -> Integers:
    """Return the colour table of a raster's first band, with a row of RGBA bytes for each index."""
    return np.array([color for _, color in sorted(raster.colormap(1).items())], np.uint8)


def to_uint8(fractions: Floats) -> Integers:
    """Return values from 0 to 1 as the nearest 8-bit levels."""
    return (np.clip(fractions, 0, 1) * 255 + 0.5).astype(np.uint8)


def read_brightness(path: Path) -> Floats:
    """Return a picture's brightness, from 0 to 1. Transparent pixels are dark, and a large one is reduced."""
    if not path.is_file():
        raise RidgeliftError(f"{path}: there is no such file")
    if path.suffix.lower() not in PICTURE_DRIVERS:
        endings = " or ".join(PICTURE_DRIVERS)
        raise RidgeliftError(f"{path}: it is not a picture that can be read: use {endings}")
    try:
        with open_raster(path, PICTURE_DRIVERS[path.suffix.lower()]) as picture:
            shape = min(picture.height, _MAX_MAP_SIDE), min(picture.width, _MAX_MAP_SIDE)
            bands = picture.read(out_shape=(picture.count, *shape))
            if picture.colorinterp[0].name == "palette":
                bands = palette_of(picture)[bands[0]].transpose(2, 0, 1)
    except rasterio.RasterioIOError as error:
        raise RidgeliftError(f"{path}: it is not a picture that can be read") from error
    white = np.iinfo(bands.dtype).max if bands.dtype.kind in "iu" else 1
    fractions = np.nan_to_num(bands[:, ::-1] / white)
    color_bands = fractions[:3] if len(bands) > 2 else fractions[:1]
    alpha = fractions[-1] if len(bands) in (2, 4) else 1
    return (color_bands.mean(axis=0) * alpha).astype(np.float32)
