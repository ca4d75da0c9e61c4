"""The scan's colours as a picture seen from above."""

from collections.abc import Sequence

import numpy as np

from ....geometry.grid import fill_gaps
from ....geometry.point_cloud import bounds_of
from ....runtime.arrays import Floats, Integers

_MIN_SIDE = 4  # pixels
_MAX_SIDE = 4096


def drape(colored: Sequence[tuple[Floats, Integers]], vertices: Floats) -> Integers | None:
    """Return a (rows, columns, 3) sRGB picture of groups of (positions, colours), or None without any.

    It spans the vertices' bounding box, south row first, with about one pixel for each point. Gaps are
    filled.
    """
    if not colored:
        return None
    low, high = bounds_of(vertices[:, :2])
    pixel_size = np.sqrt(np.prod(high - low) / sum(len(positions) for positions, _ in colored))
    size = np.clip((high - low) / pixel_size, _MIN_SIDE, _MAX_SIDE).astype(int)
    pixels_per_metre = size / (high - low)
    totals = np.zeros((4, size.prod()), np.float32)  # the sums of red, green and blue, and the count
    for positions, colors in colored:
        columns, rows = (
            np.clip((positions[:, axis] - low[axis]) * pixels_per_metre[axis], 0, size[axis] - 1).astype(int)
            for axis in range(2)
        )
        pixels = rows * size[0] + columns
        for total, weights in zip(totals, (*colors.T, None), strict=True):
            total += np.bincount(pixels, weights, size.prod())
    *channels, counts = totals.reshape(4, size[1], size[0])
    return np.dstack([fill_gaps(channel, counts) for channel in channels]).round().astype(np.uint8)
