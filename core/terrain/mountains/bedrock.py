"""The structure of a range's rock: beds that dip and fold, and a set of joints that crosses them.

Hard beds stand out as cliff bands and ledges, and joints weather into clefts. Each finer grid adds those of
its own scale, with the same attitude, so the rock has one grain throughout.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from ...geometry import resampling
from ...geometry.filters import rows_of
from ...runtime.arrays import Floats
from ...runtime.kernels import in_parallel, inline, kernel

_DIPS = 0.15, 0.9  # rise over run, between which the beds' dip is drawn
_FOLD_HEIGHT = 170  # metres
_FOLD_WAVELENGTH = 5000  # metres
_FOLD_OCTAVES = 6
_FOLD_GAIN = 0.5
_BED_THICKNESS = 1.3  # cell sizes
_BEDS_PER_SCARP = 2.5  # over which the ground recovers from a scarp
_JOINT_SPACING = 2.0  # cell sizes
_JOINT_HADE = 0.35  # run over rise, by which the joints lean from the vertical
_JOINT_DEPTH = 0.25  # as a fraction of the beds' relief
_RETREAT_STEPS = 4
_RETREAT_STEP = 0.65  # cells. The scheme is unstable beyond 0.7.
_RETREAT_BLUR = 3.0  # cells
_SAMPLES = 4096  # beds or joints, after which they repeat


@dataclass(frozen=True)
class Bedrock:
    """The attitude of a range's rock."""

    beds: Floats  # a coarse grid of how many metres one bed lies below the level
    joints: Floats  # a coarse grid of the distance across the joints, in metres

    @classmethod
    def of(cls, nodes: int, cell_size: float, random: np.random.Generator) -> Self:
        """Return a random structure on a square grid."""
        north, east = cell_size * np.indices((nodes, nodes))
        grids = []
        for gradient in (random.uniform(*_DIPS), 1):
            bearing = random.uniform(0, 2 * np.pi)
            folds = resampling.noise(
                random, east.shape, _FOLD_WAVELENGTH / cell_size, _FOLD_OCTAVES, _FOLD_GAIN
            )
            plane = gradient * (np.sin(bearing) * east + np.cos(bearing) * north)
            grids.append((plane + _FOLD_HEIGHT * folds).astype(np.float32))
        return cls(*grids)

    def levels(self, heights: Floats) -> Floats:
        """Return how far up the pile of beds each cell lies, in metres. One bed has one level throughout."""
        return heights + resampling.resized(self.beds, heights.shape)

    def etch(self, heights: Floats, cell_size: float, reliefs: Floats, random: np.random.Generator) -> None:
        """Add the beds and joints of this grid's scale in place. `reliefs` is their height in each cell."""
        beds, joints = (resampling.resized(grid, heights.shape) for grid in (self.beds, self.joints))
        # Most beds are much like the last, and a few make a scarp.
        hardness = np.cumsum(random.standard_normal(_SAMPLES) * random.exponential(size=_SAMPLES))
        hardness -= ndimage.gaussian_filter1d(hardness, _BEDS_PER_SCARP)
        clefts = _JOINT_DEPTH * (1 - random.standard_normal(_SAMPLES) ** 2)  # Most are shallow.
        in_parallel(_etch, heights.size, beds, joints, hardness, clefts, float(cell_size), reliefs, heights)


@inline
def cyclic_lerp(table: Floats, position: float) -> float:
    """Return the table's value at any position, as if it repeated. Its length is a power of two."""
    whole = int(np.floor(position))
    last = len(table) - 1
    low = table[np.uint32(whole & last)]
    return low + (position - whole) * (table[np.uint32((whole + 1) & last)] - low)


@kernel
def _etch(
    start: int,
    stop: int,
    beds: Floats,
    joints: Floats,
    hardness: Floats,
    clefts: Floats,
    cell_size: float,
    reliefs: Floats,
    heights: Floats,
) -> None:
    """Move each cell by the `hardness` of the bed that crops out in it, and by the cleft that it lies in."""
    for row in range(*rows_of(start, stop, heights)):
        for column in range(heights.shape[1]):
            height = heights[row, column]
            bed = (height + beds[row, column]) / (_BED_THICKNESS * cell_size)
            joint = (_JOINT_HADE * height + joints[row, column]) / (_JOINT_SPACING * cell_size)
            heights[row, column] += reliefs[row, column] * (
                cyclic_lerp(hardness, bed) + cyclic_lerp(clefts, joint)
            )


def sharpen_crests(heights: Floats, weights: Floats) -> None:
    """Wear the slopes back in place until they meet in edges, and restore the mean height of the ground.

    This is parallel retreat, by an upwind scheme. No ground is lowered, and `weights` is a grid of factors on
    the rise.
    """
    worn, spare = heights.copy(), heights.copy()
    for _ in range(_RETREAT_STEPS):
        in_parallel(_retreat, heights.size, worn, spare)
        worn, spare = spare, worn
    # Near the border the ground has retreated less, so it takes the losses from farther in.
    inner = slice(_RETREAT_STEPS, -_RETREAT_STEPS)
    losses = np.pad((heights - worn)[inner, inner], _RETREAT_STEPS, mode="edge")
    heights += weights * np.maximum(resampling.blurred(losses, _RETREAT_BLUR) - losses, 0)


@kernel
def _retreat(start: int, stop: int, heights: Floats, result: Floats) -> None:
    """Fill `result` with each inner cell's height, less its fall over one step downhill."""
    first, last = rows_of(start, stop, result)
    zero, step = np.float32(0), np.float32(_RETREAT_STEP)
    for row in range(max(first, 1), min(last, len(result) - 1)):
        for left in range(result.shape[1] - 2):
            height = heights[row, left + 1]
            east = max(height - min(heights[row, left], heights[row, left + 2]), zero)
            north = max(height - min(heights[row - 1, left + 1], heights[row + 1, left + 1]), zero)
            result[row, left + 1] = height - step * np.sqrt(east * east + north * north)
