"""Reading and mixing colours, which are sRGB from 0 to 1, with single precision."""

import numpy as np

from ...runtime.arrays import Floats


def rgb(color: str) -> Floats:
    """Return the colour that is written as "#rrggbb"."""
    return np.frombuffer(bytes.fromhex(color[1:]), np.uint8) / np.float32(255)


def mix(first: Floats, second: Floats, fractions: Floats) -> Floats:
    """Return the colours that lie these fractions of the way from the first to the second."""
    return first + (second - first) * fractions.astype(np.float32, copy=False)[..., None]
