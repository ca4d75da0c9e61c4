"""The basins that ice leaves in valley floors."""

import numpy as np
from scipy import ndimage

from ...geometry import resampling
from ...runtime.arrays import Floats, Mask

_AREA_A_LAKE = 5e7  # m², where the ice was thickest
_DEPTH = 0.022  # of the relief


def basins(
    heights: Floats, cell: float, floors: Floats, share: float, relief: float, random: np.random.Generator
) -> Floats:
    """How much to lower each cell. They favour the flattest floors."""
    depths, inner = np.zeros_like(heights), np.zeros(heights.shape, bool)
    inner[12:-12, 12:-12] = True
    odds = (
        (floors * inner * (heights > 10) / (0.01 + resampling.slopes(heights, cell)) ** 1.5)
        .ravel()
        .astype(float)
    )
    count = round(share * heights.size * cell**2 / _AREA_A_LAKE) if odds.any() else 0
    rows, columns = np.ogrid[: heights.shape[0], : heights.shape[1]]
    for place in random.choice(len(odds), count, p=odds / odds.sum()) if count else ():
        (row, column), size = divmod(place, heights.shape[1]), random.uniform(0.5, 1) ** 2
        reach, depth = (200 + 900 * size) / cell, _DEPTH * relief * (0.4 + size)
        near = tuple(slice(max(int(at - 2 * reach), 0), int(at + 2 * reach)) for at in (row, column))
        apart = np.hypot(rows[near[0]] - row, columns[:, near[1]] - column) / reach
        above = np.abs(heights[near] - heights[row, column]) / depth
        depths[near] = np.maximum(
            depths[near], depth * resampling.smoothstep(apart, 1.9, 0.2) * resampling.smoothstep(above, 4, 0)
        )
    return depths


def under_water(depths: Floats, basins: Floats) -> Mask:
    """The hollows in those basins that are deep enough to be lakes."""
    is_hollow = (depths > 0) & (basins > 0)
    labels, count = ndimage.label(is_hollow, np.ones((3, 3)))
    is_lake = np.zeros(count + 1, bool)
    is_lake[labels[is_hollow][depths[is_hollow] > 3]] = True
    is_hollow[is_hollow] = is_lake[labels[is_hollow]]
    return is_hollow
