"""Noise for large grids: smooth patches, and streaks that run down the slope as ribs and rills do."""

import numpy as np

from ...geometry import resampling
from ...geometry.filters import rows_of
from ...geometry.grid import bilinear
from ...runtime.arrays import Floats
from ...runtime.kernels import in_parallel, kernel

_NODES_PER_WAVE = 3  # on the grid that patches are made on
_PATCH_GAIN = 0.7  # from one octave to the next

# Streaks.
_TAPS = 3  # up the slope, and as many down it
_TAP_SPACING = 1.4  # cells
_BASELINE = 3  # cells to each side, over which the slope's direction is measured
_TILE = 512  # cells, after which the white noise repeats. The slopes that shape it do not.
_MARGIN = 6  # cells round the tile, which the taps reach into
_TILE_BLUR = 0.12  # the weight of a blur, which hides the grid
_GAIN = 0.66  # which brings the standard deviation to about 1


def patch_noise(random: np.random.Generator, heights: Floats, wavelength: float, octaves: int = 2) -> Floats:
    """Return fractal noise with a standard deviation of about 1, on a grid like `heights`.

    `wavelength` is in cells. The noise is made on the coarsest grid that holds it, which is much faster.
    """
    step = max(wavelength / 2 ** (octaves - 1) / _NODES_PER_WAVE, 1)
    shape = tuple(int(nodes / step) + 2 for nodes in heights.shape)
    return resampling.resized(
        resampling.noise(random, shape, wavelength / step, octaves, _PATCH_GAIN), heights.shape
    )


def fall_line_noise(heights: Floats, random: np.random.Generator) -> Floats:
    """Return noise with a standard deviation of about 1, in streaks about ten cells long down each slope.

    This is line integral convolution (Cabral and Leedom 1993) of white noise, along straight lines.
    """
    side = min(_TILE, max(heights.shape))
    tile = np.pad(random.standard_normal((side, side), np.float32), _MARGIN, mode="wrap")
    streaks = np.empty(heights.shape, np.float32)
    in_parallel(_convolve, heights.size, heights, resampling.softened(tile, _TILE_BLUR), streaks)
    return streaks


@kernel
def _convolve(start: int, stop: int, heights: Floats, tile: Floats, streaks: Floats) -> None:
    """Fill `streaks` with the sum of the tile's values along each cell's fall line."""
    rows, columns = heights.shape
    for row in range(*rows_of(start, stop, heights)):
        below, level, above = (
            heights[max(row - _BASELINE, 0)],
            heights[row],
            heights[min(row + _BASELINE, rows - 1)],
        )
        y = row % _TILE + _MARGIN
        for column in range(columns):
            east = level[min(column + _BASELINE, columns - 1)] - level[max(column - _BASELINE, 0)]
            north = above[column] - below[column]
            step = _TAP_SPACING / (np.sqrt(east**2 + north**2) + 1e-6)
            x = column % _TILE + _MARGIN
            total = 0.0
            for tap in range(-_TAPS, _TAPS + 1):
                total += bilinear(tile, x + tap * step * east, y + tap * step * north)
            streaks[row, column] = _GAIN * total
