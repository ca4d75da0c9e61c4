"""The ground's textures by name, and their encoding as images.

A *colour* image is sRGB, and scaled so that each channel's mean is `MEAN_COLOR`: a material multiplies it by
a colour of its own. A *surface* image is data. Its red and green are the X and Y of the normal, from `-tilt`
to `tilt` about `LEVEL`, and its blue is the height from 0 to 1.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ...formats.models import linear_to_srgb
from ...formats.texture_jpeg import as_texture_jpeg
from ...runtime.arrays import Floats
from . import fields, mineral, organic, snow
from .canvas import Canvas

MEAN_COLOR = 0.18  # linear
LEVEL = 128 / 255
MOTTLE = "Mottle"  # an image of three unrelated noises, each about a half
_MOTTLE_PIXELS, _MOTTLE_WAVES, _MOTTLE_DEVIATION = 256, (5, 90), 0.16
_COLOR_STEP, _ROUGH_STEP, _SMOOTH_STEP = 19, 30, 14  # of the JPEG quantiser
_HEIGHT_PERCENTILES = 0.3, 99.7  # which become 0 and 1


class Texture(NamedTuple):
    """How one texture is made. The pixels of its images divide those of its canvas."""

    draw: Callable[[Canvas], None]
    width: float  # metres
    canvas_pixels: int
    color_pixels: int  # or 0 for no colour image
    surface_pixels: int
    tilt: float = 1.0
    shows_wear: bool = False  # Its blue is how untouched the surface is, in place of the height.


TEXTURES = {
    "Rock": Texture(mineral.rock, 5.0, 768, 768, 768),
    "Scree": Texture(mineral.scree, 3.0, 768, 384, 384),
    "Gravel": Texture(mineral.gravel, 1.7, 512, 256, 256),
    "Spring Turf": Texture(partial(organic.turf, season="SPRING"), 1.9, 1024, 512, 128),
    "Summer Turf": Texture(partial(organic.turf, season="SUMMER"), 1.9, 1024, 512, 128),
    "Autumn Turf": Texture(partial(organic.turf, season="AUTUMN"), 1.9, 1024, 512, 128),
    "Summer Litter": Texture(partial(organic.litter, season="SUMMER"), 1.8, 1024, 512, 256),
    "Autumn Litter": Texture(partial(organic.litter, season="AUTUMN"), 1.8, 1024, 512, 256),
    "Snow": Texture(snow.sastrugi, 8.0, 512, 0, 512, tilt=0.8),
    "Drifts": Texture(snow.drifts, 43.0, 256, 0, 256, tilt=0.3),
    "Ski Tracks": Texture(snow.ski_tracks, 13.0, 768, 0, 768, tilt=0.7, shows_wear=True),
    "Trodden Snow": Texture(snow.trodden, 7.0, 512, 0, 512),
}


def images_of(name: str) -> dict[str, bytes]:
    """Return the JPEG files of a texture or of the mottle, under "Surface" and, if it has one, "Colour"."""
    if name == MOTTLE:
        random = np.random.default_rng(0)
        noises = np.dstack([fields.noise(random, _MOTTLE_PIXELS, _MOTTLE_WAVES, 1.2) for _ in "RGB"])
        return {"Surface": _encoded(0.5 + _MOTTLE_DEVIATION * noises, _SMOOTH_STEP)}
    texture = TEXTURES[name]
    canvas = Canvas(1, texture.canvas_pixels, texture.width)
    texture.draw(canvas)
    step = _ROUGH_STEP if texture.color_pixels else _SMOOTH_STEP
    images = {"Surface": _encoded(_surface(canvas, texture), step)}
    if texture.color_pixels:
        colors = _shrunk(canvas.colors, texture.color_pixels)
        colors *= MEAN_COLOR / colors.mean(axis=(0, 1), dtype=float)
        images["Colour"] = _encoded(linear_to_srgb(colors.clip(0, 1)), _COLOR_STEP)
    return images


def _surface(canvas: Canvas, texture: Texture) -> Floats:
    """Return the three channels of the surface image, from 0 to 1."""
    heights = _shrunk(canvas.heights, texture.surface_pixels)
    run = 2 * texture.width / texture.surface_pixels
    falls = np.dstack([np.roll(heights, 1, axis) - np.roll(heights, -1, axis) for axis in (1, 0)]) / run
    normals = falls / np.sqrt(1 + (falls**2).sum(axis=2, keepdims=True))
    low, high = np.percentile(heights, _HEIGHT_PERCENTILES)
    blue = canvas.colors[..., 0] if texture.shows_wear else (heights - low) / (high - low)
    return np.dstack([LEVEL + normals / (2 * texture.tilt), blue])


def _shrunk(grid: Floats, pixels: int) -> Floats:
    """Return the means of square blocks, of which there are this many along a side."""
    block = len(grid) // pixels
    return grid.reshape(pixels, block, pixels, block, *grid.shape[2:]).mean(axis=(1, 3))


def _encoded(fractions: Floats, step: int) -> bytes:
    """Return the JPEG file of pixels whose channels go from 0 to 1."""
    return as_texture_jpeg(np.rint(255 * fractions.clip(0, 1)).astype(np.uint8), step)
