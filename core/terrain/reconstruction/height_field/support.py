"""How well the points support a surface: the confidence in it, and the range of heights that it may have."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ....geometry.grid import BinnedPoints, sample
from ....runtime.arrays import Floats, Mask
from ....runtime.kernels import kernel

_POND_RADIUS = 3  # blocks from any point, beyond which a gap may be a pond
_FLAT_FRACTION = 0.005  # Fewer level blocks than this are so by chance.
_MAX_EXTRAPOLATED_SLOPE = 1.5  # rise over run, away from the points
_RANGE_WINDOW = 5  # blocks across the neighbourhood whose heights bound the surface


class Support:
    """Each block's distance from the points, and the floor and ceiling of its plausible heights.

    A block is a square of grid cells, about as wide as the points are apart. Positions are in cells.
    """

    def __init__(self, binned: BinnedPoints, spacing: float) -> None:
        """Measure the blocks from points that are sorted by grid cell, and about `spacing` metres apart."""
        self.block = max(2, round(spacing / binned.grid.cell_size))  # cells along a side
        shape = [size // self.block + 2 for size in binned.grid.shape]
        self.lowest = np.full(shape, 1e30, np.float32)
        highest = np.full(shape, -1e30, np.float32)
        _find_ranges(binned.points, 1 / self.block, self.lowest, highest)
        distance, nearest = ndimage.distance_transform_edt(self.lowest > highest, return_indices=True)
        self.distance = distance.astype(np.float32)  # blocks

        floor = ndimage.minimum_filter(self.lowest[tuple(nearest)], _RANGE_WINDOW)
        ceiling = ndimage.maximum_filter(highest[tuple(nearest)], _RANGE_WINDOW)
        width = self.block * binned.grid.cell_size
        extrapolation = _MAX_EXTRAPOLATED_SLOPE * width * np.maximum(distance - 1, 0)
        margin = np.minimum(ceiling - floor, width) + extrapolation
        margin_below = np.where(_is_beside_flat_water(self.lowest, floor), 0, margin)
        self.floor = (floor - margin_below).astype(np.float32)
        self.ceiling = (ceiling + margin).astype(np.float32)

    def confidence(self, positions: Floats) -> Floats:
        """Return each position's confidence: 1 among the points, 0.5 three blocks away, and less beyond."""
        return (1 / (1 + (np.maximum(self._at(self.distance, positions) - 1, 0) / 2) ** 2)).astype(np.float32)

    def limit(self, heights: Floats) -> None:
        """Clamp a grid in place to the plausible heights.

        At a cliff, the surface would otherwise overshoot into a spike and a ditch.
        """
        np.clip(
            heights, self._on_nodes(self.floor, heights), self._on_nodes(self.ceiling, heights), out=heights
        )

    def limit_vertices(self, vertices: Floats, margin: float) -> None:
        """Clamp vertices in place to within `margin` of the plausible heights.

        A least-squares fit overshoots at a cliff.
        """
        floor = self._at(self.floor, vertices) - margin
        ceiling = self._at(self.ceiling, vertices) + margin
        np.clip(vertices[:, 2], floor, ceiling, out=vertices[:, 2])

    def fill_pits(self, heights: Floats) -> None:
        """Raise each wide gap in place to the lowest point of its shore.

        A lake gives no returns, and the slopes of its banks would otherwise carry on into a bowl.
        """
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

    def _at(self, blocks: Floats, positions: Floats) -> Floats:
        """Return values of the blocks, interpolated between their centres."""
        return sample(blocks, np.maximum(positions[:, :2] / self.block - 0.5, 0))

    def _on_nodes(self, blocks: NDArray[Any], like: Floats) -> NDArray[Any]:
        """Return values of the blocks, repeated for each node of a grid with the shape of `like`."""
        return blocks.repeat(self.block, 0).repeat(self.block, 1)[: like.shape[0], : like.shape[1]]


def _is_beside_flat_water(lowest: Floats, floor: Floats) -> Mask | bool:
    """Return the blocks whose floor is an exactly level sea or lake, which nearby ground never dips under.

    `lowest` is each block's lowest point, and `floor` the lowest near it. False stands for no block at all.
    """
    is_level = (lowest[:, 1:] == lowest[:, :-1]) & (lowest[:, 1:] == floor[:, 1:])
    if np.count_nonzero(is_level) < _FLAT_FRACTION * lowest.size:
        return False
    levels = np.where(np.pad(is_level, ((0, 0), (1, 0))), lowest, np.inf)
    return ndimage.minimum_filter(levels, 2 * _POND_RADIUS + 1) == floor


@kernel
def _find_ranges(points: Floats, blocks_per_cell: float, lowest: Floats, highest: Floats) -> None:
    """Fill in the lowest and the highest height of the points in each block."""
    for i in range(len(points)):
        row = int(points[i, 1] * blocks_per_cell)
        column = int(points[i, 0] * blocks_per_cell)
        lowest[row, column] = min(lowest[row, column], points[i, 2])
        highest[row, column] = max(highest[row, column], points[i, 2])
