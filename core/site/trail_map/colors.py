"""Reading and mixing colours, which are sRGB from 0 to 1, with single precision."""

import numpy as np

from ...runtime.arrays import Floats, Integers

HAZE = 0.85, 0.9, 0.97


def rgb(color: str) -> Floats:
    """Return the colour that is written as "#rrggbb"."""
    return np.frombuffer(bytes.fromhex(color[1:]), np.uint8) / np.float32(255)


def mix(first: Floats, second: Floats | tuple[float, ...], fractions: Floats) -> Floats:
    """Return the colours that lie these fractions of the way from the first to the second."""
    return (
        first + (np.asarray(second, np.float32) - first) * fractions.astype(np.float32, copy=False)[..., None]
    )


def as_bytes(colors: Floats) -> Integers:
    """Return the colours with 8 bits in a channel. The array that is passed is used up."""
    colors *= 255
    return colors.clip(0, 255, out=colors).round(out=colors).astype(np.uint8)
