"""The scan's colours as a picture seen from above."""

from collections.abc import Sequence

import numpy as np

from ....geometry.grid import fill_gaps
from ....geometry.point_cloud import bounds_of
from ....runtime.arrays import Floats, Integers

_LONGEST_SIDE = 4096


def drape(coloured: Sequence[tuple[Floats, Integers]], vertices: Floats) -> Integers | None:
    """Paint groups of (positions, colours) over the vertices' box, a pixel a point, with gaps filled."""
    if not coloured:
        return None
    low, high = bounds_of(vertices[:, :2])
    pixel = np.sqrt(np.prod(high - low) / sum(len(positions) for positions, _ in coloured))
    size = np.clip((high - low) / pixel, 4, _LONGEST_SIDE).astype(int)
    totals = np.zeros((4, size.prod()), np.float32)
    for positions, colours in coloured:
        column, row = (
            np.clip(
                (positions[:, axis] - low[axis]) * (size[axis] / (high - low)[axis]), 0, size[axis] - 1
            ).astype(int)
            for axis in range(2)
        )
        pixels = row * size[0] + column
        for total, weights in zip(totals, (*colours.T, None), strict=True):
            total += np.bincount(pixels, weights, size.prod())
    *channels, counts = totals.reshape(4, size[1], size[0])
    return np.dstack([fill_gaps(channel, counts) for channel in channels]).round().astype(np.uint8)
