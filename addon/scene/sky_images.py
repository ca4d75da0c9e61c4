"""The sky's pictures of clouds and far land, as packed images.

Each takes a second or two to make, so it is kept as a JPEG in the extension's folder for user data. An image
is found again by its record, which names the picture.
"""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
import numpy as np

from ...core.runtime.arrays import Floats
from ...core.runtime.errors import RidgeliftError
from ...core.site.sky import backdrop, clouds
from ..runtime import user_cache
from . import records

KIND = "sky picture"
_QUALITY = 80
_GAMMA = 2.2  # which is close to sRGB's curve
_LOW_SUN, _HIGH_SUN, _LOW_SUN_LIMIT = 6.0, 30.0, 14.0  # degrees. Each picture is lit from one of two heights.


def cumulus(cover: str, sun_elevation: float) -> Any:
    """Return the panorama of this much cumulus, lit from about this many degrees up."""
    return _panorama(f"{cover} Clouds", cover, sun_elevation, clouds.cumulus_panorama)


def land(kind: str, sun_elevation: float) -> Any:
    """Return the panorama of this kind of far land, lit from about this many degrees up."""
    return _panorama(kind, kind, sun_elevation, backdrop.land_panorama)


def cirrus() -> Any:
    """Return the tile of cirrus."""
    return _image("Cirrus", lambda: clouds.cirrus_tile()[..., None])


def sample(image: Any, rows: Floats, columns: Floats) -> Floats:
    """Return a picture's nearest linear colours, on a grid of positions from 0 to 1. Its columns repeat."""
    width, height = image.size
    pixels = np.empty((height, width, 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    picked = pixels[
        np.ix_((rows * height).astype(int).clip(0, height - 1), (columns % 1 * width).astype(int))
    ]
    return picked[..., :3] ** _GAMMA


def _panorama(label: str, kind: str, sun_elevation: float, draw: Callable[[str, float], Floats]) -> Any:
    is_low = sun_elevation < _LOW_SUN_LIMIT
    name = label.replace("_", " ").title() + (" in Low Sun" if is_low else "")
    return _image(name, lambda: draw(kind, _LOW_SUN if is_low else _HIGH_SUN))


def _image(name: str, draw: Callable[[], Floats]) -> Any:
    """Return the file's image of this picture, which is packed into it if it is not there yet."""
    for image in bpy.data.images:
        if records.is_a(image, KIND) and not image.library and records.read(image)["picture"] == name:
            return image
    jpeg = user_cache.generated(name, clouds, lambda: _as_jpeg(draw()))
    image = bpy.data.images.new(name, 1, 1)
    image.pack(data=jpeg, data_len=len(jpeg))
    image.source = "FILE"
    records.write(image, KIND, picture=name)
    return image


def _as_jpeg(picture: Floats) -> bytes:
    """Return linear (rows, columns, 1 or 3) values as an sRGB JPEG, whose bottom row is the first."""
    rows, columns, _ = picture.shape
    rgba = np.ones((rows, columns, 4), np.float32)
    rgba[..., :3] = picture.clip(0) ** (1 / _GAMMA)
    image: Any = bpy.data.images.new("Sky Picture", columns, rows)
    try:
        image.pixels.foreach_set(rgba.ravel())
        image.file_format = "JPEG"
        with TemporaryDirectory() as folder:
            path = Path(folder, "picture.jpg")
            image.save(filepath=str(path), quality=_QUALITY)
            return path.read_bytes()
    except (OSError, RuntimeError) as error:
        raise RidgeliftError(f"the sky's picture could not be encoded: {error}") from error
    finally:
        bpy.data.images.remove(image)
