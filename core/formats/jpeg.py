"""Writing JPEG files."""

import warnings

import numpy as np
import rasterio

from ..runtime.arrays import Integers


def as_jpeg(pixels: Integers, quality: int) -> bytes:
    """Return a JPEG file's bytes, for 8-bit (rows, columns, channels) pixels with the top row first."""
    height, width, channels = pixels.shape
    # rasterio would warn that the picture has no georeference.
    with warnings.catch_warnings(action="ignore"), rasterio.MemoryFile() as memory:
        with memory.open(
            driver="JPEG", width=width, height=height, count=channels, dtype="uint8", quality=quality
        ) as picture:
            picture.write(np.moveaxis(pixels, 2, 0))
        return bytes(memory.read())
