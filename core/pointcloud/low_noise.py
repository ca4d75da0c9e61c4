"""Returns from under the ground: echoes that came back by a longer way, alone or in clumps."""

from math import hypot

import numpy as np

from ..runtime.arrays import Floats, Mask
from ..runtime.kernels import kernel

EMPTY = 1e30
_BLOCK = 10.0  # metres, in which even a forest shows some ground


def is_pit(lowest: Floats, cell: float) -> Mask:
    """Of each cell's lowest height. Under trees, true ground is as deep, but has company."""
    size = max(round(_BLOCK / cell), 2)
    padded = np.pad(lowest, [(0, -each % size) for each in lowest.shape], constant_values=EMPTY)
    blocks = padded.reshape(-1, size, padded.shape[1]).min(axis=1)
    blocks = np.ascontiguousarray(blocks.reshape(len(blocks), -1, size).min(axis=2))
    found = np.zeros(lowest.shape, bool)
    _mark_lonely(lowest, blocks, size, 3, 0.18, 4.0, 0.25 * cell * size, found)
    _mark_lonely(lowest, lowest, 1, 5, 0.03, 1.5 * cell, 0.2 * cell, found)
    while _spare_joined(lowest, 1.2 * cell, found):
        pass
    return found


@kernel
def _mark_lonely(
    lowest: Floats,
    others: Floats,
    size: int,
    reach: int,
    share: float,
    depth: float,
    slope: float,
    found: Mask,
) -> None:
    """Those with under this share of the others in reach beneath a cone that starts `depth` above them."""
    enough = share * (2 * reach + 1) ** 2 + 1
    for row in range(lowest.shape[0]):
        for column in range(lowest.shape[1]):
            if lowest[row, column] >= 0.5 * EMPTY:
                continue
            company, count, middle, centre = 0, 0, row // size, column // size
            for j in range(max(middle - reach, 0), min(middle + reach + 1, others.shape[0])):
                for i in range(max(centre - reach, 0), min(centre + reach + 1, others.shape[1])):
                    rise = others[j, i] - lowest[row, column] - depth
                    count += rise < 0.5 * EMPTY
                    company += rise < 0 or rise**2 < slope**2 * ((j - middle) ** 2 + (i - centre) ** 2)
                if company > enough:
                    break
            found[row, column] |= count > 8 and company < min(enough, share * count + 1.5)


@kernel
def _spare_joined(lowest: Floats, slope: float, found: Mask) -> bool:
    """The bottom of a gorge or of a steep scan is low too, but leads up to the rest without a jump."""
    is_changed = False
    for row in range(lowest.shape[0]):
        for column in range(lowest.shape[1]):
            for j in range(max(row - 2, 0), min(row + 3, lowest.shape[0]) if found[row, column] else 0):
                for i in range(max(column - 2, 0), min(column + 3, lowest.shape[1])):
                    if not found[j, i] and lowest[j, i] - lowest[row, column] < slope * hypot(
                        j - row, i - column
                    ):
                        found[row, column], is_changed = False, True
    return is_changed
