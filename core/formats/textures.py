"""Converting a material's textures between pixels and files."""

import numpy as np
import rasterio

from ..runtime.arrays import Integers
from ..runtime.errors import RidgeliftError
from .models import Texture
from .png import PNG_SIGNATURE, as_png
from .rasters import palette_of


def file_of(texture: Texture) -> bytes:
    """Return the bytes of a PNG or JPEG file of the texture."""
    return texture.content if isinstance(texture.content, bytes) else as_png(texture.content)


def pixels_of(texture: Texture) -> Integers:
    """Return a texture as 8-bit (rows, columns, RGB or RGBA), from the bottom row."""
    if not isinstance(texture.content, bytes):
        return texture.content
    driver = "PNG" if texture.content.startswith(PNG_SIGNATURE) else "JPEG"
    try:
        with rasterio.MemoryFile(texture.content) as memory, memory.open(driver=driver) as picture:
            pixels = np.moveaxis(picture.read(), 0, 2)[::-1]
            if picture.colorinterp[0].name == "palette":
                return palette_of(picture)[pixels[..., 0]]
    except rasterio.RasterioIOError as error:
        raise RidgeliftError("one of its textures is damaged") from error
    if pixels.dtype == np.uint16:
        pixels = (pixels >> 8).astype(np.uint8)
    is_grey = pixels.shape[2] < 3
    return pixels[..., [0, 0, *range(pixels.shape[2])]] if is_grey else pixels


def resized_nearest(pixels: Integers, shape: tuple[int, ...]) -> Integers:
    """Return a picture with this many rows and columns, each pixel copied from the nearest."""
    rows, columns = (np.arange(new) * old // new for new, old in zip(shape, pixels.shape, strict=False))
    return pixels[np.ix_(rows, columns)]
