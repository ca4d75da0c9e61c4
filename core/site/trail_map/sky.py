"""Painting the sky behind a panorama. Pictures are (rows, columns, 3) in sRGB, with the top row first."""

import numpy as np

from ...geometry.easing import smoothstep
from ...geometry.resampling import noise, resized
from ...runtime.arrays import Floats, Mask
from .colors import HAZE, mix, rgb

_ZENITH, _CLOUD = rgb("#3f86d2"), rgb("#f6f9fd")
_CLOUD_GRID, _CLOUD_WAVELENGTH, _CLOUD_OPACITY = (200, 240), 50, 0.5
_RANGE_COLORS = rgb("#b7cdea"), rgb("#a5bfe2"), rgb("#98b3d8")  # from the farthest
_RANGE_SPACING, _RANGE_HEIGHT, _RANGE_FADE = 0.035, 0.011, 0.07  # in widths of the picture
_RANGE_SAMPLES, _RANGE_WAVELENGTH = 600, 130
_HORIZON_PERCENTILE = 35  # of the skyline's rows, from the top
_MIN_HORIZON = 0.08  # in widths of the picture


def sky(is_ground: Mask, has_ranges: bool) -> Floats:
    """Return a blue sky with high cloud, which pales towards the skyline of the ground's pixels.

    `has_ranges` adds the faint outlines of imaginary distant hills.
    """
    height, width = is_ground.shape
    skyline = np.where(is_ground.any(axis=0), is_ground.argmax(axis=0), height)
    horizon = max(float(np.percentile(skyline, _HORIZON_PERCENTILE)), _MIN_HORIZON * width)
    rows = np.arange(min(max(skyline.max(), 2), height), dtype=np.float32)
    random = np.random.default_rng(3)
    clouds = resized(noise(random, _CLOUD_GRID, _CLOUD_WAVELENGTH, octaves=5), (len(rows), width))
    cover = _CLOUD_OPACITY * smoothstep(clouds, 0, 2.5) * smoothstep(rows, horizon, horizon / 2)[:, None]
    top = mix(mix(_ZENITH, HAZE, smoothstep(rows, -0.4 * horizon, 1.1 * horizon))[:, None], _CLOUD, cover)
    for number, color in enumerate(_RANGE_COLORS if has_ranges else ()):
        bumps = noise(random, (4, _RANGE_SAMPLES), _RANGE_WAVELENGTH, octaves=5)[0]
        crest = np.interp(np.linspace(0, 1, width), np.linspace(0, 1, _RANGE_SAMPLES), bumps)
        below = (rows - horizon) / width - number * _RANGE_SPACING
        shades = mix(color, HAZE, smoothstep(below, -_RANGE_HEIGHT, _RANGE_FADE))
        np.copyto(top, shades[:, None], where=(below[:, None] > _RANGE_HEIGHT * crest)[..., None])
    picture = np.full((height, width, 3), HAZE, np.float32)
    picture[: len(top)] = top
    return picture
