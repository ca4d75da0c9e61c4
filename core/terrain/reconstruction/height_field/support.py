"""What the points nearby say about each place: how sure the surface is, and what heights it may have."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ....geometry.grid import BinnedPoints, sample
from ....runtime.arrays import Floats, Mask
from ....runtime.kernels import kernel

_POND_RADIUS = 3  # blocks
_FLAT_FRACTION = 0.005  # Fewer level blocks than this are so by chance.
_STEEPEST_GUESS = 1.5  # rise over run, away from the points


class Support:
    """Kept on blocks of cells about as wide as the points are apart."""

    def __init__(self, binned: BinnedPoints, spacing: float) -> None:
        self.block = max(2, round(spacing / binned.grid.cell_size))
        shape = [size // self.block + 2 for size in binned.grid.shape]
        self.lowest, highest = np.full(shape, 1e30, np.float32), np.full(shape, -1e30, np.float32)
        _find_ranges(binned.points, 1 / self.block, self.lowest, highest)
        distance, nearest = ndimage.distance_transform_edt(self.lowest > highest, return_indices=True)
        self.distance = distance.astype(np.float32)

        floor = ndimage.minimum_filter(self.lowest[tuple(nearest)], 5)
        ceiling = ndimage.maximum_filter(highest[tuple(nearest)], 5)
        width = self.block * binned.grid.cell_size
        slack = np.minimum(ceiling - floor, width) + _STEEPEST_GUESS * width * np.maximum(distance - 1, 0)
        sag = np.where(_is_beside_flat_water(self.lowest, floor), 0, slack)
        self.floor, self.ceiling = (floor - sag).astype(np.float32), (ceiling + slack).astype(np.float32)

    def confidence(self, places: Floats) -> Floats:
        """1 among the points, a half about three of their spacings away, and towards 0 beyond."""
        return (1 / (1 + (np.maximum(self._at(self.distance, places) - 1, 0) / 2) ** 2)).astype(np.float32)

    def limit(self, heights: Floats) -> None:
        """Keep a grid near the points' range: at a cliff, slopes carry on into a spike and a ditch."""
        np.clip(
            heights, self._on_nodes(self.floor, heights), self._on_nodes(self.ceiling, heights), out=heights
        )

    def limit_vertices(self, vertices: Floats, slack: float) -> None:
        """The same for a mesh, which least squares makes ring at a cliff."""
        floor, ceiling = self._at(self.floor, vertices) - slack, self._at(self.ceiling, vertices) + slack
        np.clip(vertices[:, 2], floor, ceiling, out=vertices[:, 2])

    def fill_pits(self, heights: Floats) -> None:
        """Raise each wide gap to the lowest point of its shore: banks carried on into a lake dig a bowl."""
        wide = self.distance > _POND_RADIUS
        if not wide.any():
            return
        labels, _ = ndimage.label(ndimage.binary_dilation(wide, np.ones((3, 3)), iterations=_POND_RADIUS))
        for label, box in enumerate(ndimage.find_objects(labels), 1):
            window = heights[tuple(slice(part.start * self.block, part.stop * self.block) for part in box)]
            blocks = labels[box] == label
            gap = self._on_nodes(blocks, window)
            if gap.any():
                level = min(window[gap & ~ndimage.binary_erosion(gap)].min(), self.lowest[box][blocks].min())
                np.maximum(window, level, out=window, where=gap)

    def _at(self, blocks: Floats, places: Floats) -> Floats:
        return sample(blocks, np.maximum(places[:, :2] / self.block - 0.5, 0))

    def _on_nodes(self, blocks: NDArray[Any], like: Floats) -> NDArray[Any]:
        return blocks.repeat(self.block, 0).repeat(self.block, 1)[: like.shape[0], : like.shape[1]]


def _is_beside_flat_water(lowest: Floats, floor: Floats) -> Mask | bool:
    """Return the blocks whose floor is a dead level sea or lake, which no ground near it dips under."""
    is_level = (lowest[:, 1:] == lowest[:, :-1]) & (lowest[:, 1:] == floor[:, 1:])
    if np.count_nonzero(is_level) < _FLAT_FRACTION * lowest.size:
        return False
    levels = np.where(np.pad(is_level, ((0, 0), (1, 0))), lowest, np.inf)
    return ndimage.minimum_filter(levels, 2 * _POND_RADIUS + 1) == floor


@kernel
def _find_ranges(points: Floats, blocks_per_cell: float, lowest: Floats, highest: Floats) -> None:
    for i in range(len(points)):
        row, column = int(points[i, 1] * blocks_per_cell), int(points[i, 0] * blocks_per_cell)
        lowest[row, column] = min(lowest[row, column], points[i, 2])
        highest[row, column] = max(highest[row, column], points[i, 2])
