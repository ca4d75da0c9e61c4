"""Where the ground was not measured: under trees, under roofs and on water."""

import numpy as np
from scipy import ndimage

from ..arrays import Floats
from .grid import BinnedPoints, sample

_POND_RADIUS = 3  # blocks


class Gaps:
    """Distances to the nearest ground point, on blocks of cells about as wide as the points are apart."""

    def __init__(self, binned: BinnedPoints, spacing: float) -> None:
        rows, columns = binned.grid.shape
        self.block = block = max(2, round(spacing / binned.grid.cell))
        cells = np.pad(binned.counts() > 0, ((0, block + -rows % block), (0, block + -columns % block)))
        measured = np.any(
            [cells[up::block, right::block] for up in range(block) for right in range(block)], axis=0
        )
        self.distance = ndimage.distance_transform_edt(~measured).astype(np.float32)

    def confidence(self, places: Floats) -> Floats:
        """1 among the points, a half about three of their spacings away, and towards 0 beyond."""
        distance = sample(self.distance, np.maximum(places[:, :2] / self.block - 0.5, 0))
        return (1 / (1 + (np.maximum(distance - 1, 0) / 2) ** 2)).astype(np.float32)

    def fill_pits(self, heights: Floats) -> None:
        """Raise each wide gap to the lowest point of its rim: banks carried on into a lake dig a bowl."""
        wide = self.distance > _POND_RADIUS
        if not wide.any():
            return
        labels, _ = ndimage.label(ndimage.binary_dilation(wide, np.ones((3, 3)), iterations=_POND_RADIUS))
        for label, box in enumerate(ndimage.find_objects(labels), 1):
            window = heights[tuple(slice(part.start * self.block, part.stop * self.block) for part in box)]
            gap = (
                (labels[box] == label)
                .repeat(self.block, 0)
                .repeat(self.block, 1)[: len(window), : window.shape[1]]
            )
            rim = gap & ~ndimage.binary_erosion(gap)
            np.maximum(window, window[rim].min(), out=window, where=gap)
