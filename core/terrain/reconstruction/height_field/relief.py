"""Synthetic relief for a coarse elevation model: the gullies and hummocks that are too small for its cells.

The relief is band-limited noise. Its waves are shorter than two of the model's cells, so it leaves the
landforms that the model measured where they are. A model's `spacing` is the metres between its points.
"""

from dataclasses import dataclass

import numpy as np

from ....geometry import resampling
from ....geometry.easing import smoothstep
from ....geometry.grid import sample
from ....runtime.arrays import Floats

_MIN_SPACING = 5.0  # metres. A finer survey has measured its own relief.
# SRTM's points are about 80 m apart and 4 to 8 m RMS off on ski runs, so this keeps within its error.
_MAX_RMS_PER_SPACING = 0.04
_PEAK_PER_RMS = 3.0
_FACES_PER_POINT = 128  # which gives eight edges from one point to the next
_MIN_FACE_AREA = 15.0  # m²
_MAX_FACES = 500_000

# Lengths in spacings.
_HUMMOCK_WAVELENGTH = 1.3
_GULLY_WAVELENGTH = 2.6
_GULLY_HALF_LENGTH = 0.9
_PATCH_WAVELENGTH = 8.0  # of rougher and smoother ground
_HIGH_PASS_SIGMA = 0.5

_HUMMOCK_OCTAVES = 4
_GULLY_OCTAVES = 2
_MIN_WAVELENGTH_CELLS = 3.0
_GULLY_STEPS = 4  # up the fall line, and as many down
_CREASE_ROUNDING = 0.1  # of the noise's variance, which rounds a gully's bed
_PATCHINESS = 0.3
_GULLY_FRACTION = 0.6  # of the relief on steep ground
# Slopes, as rise over run.
_LEVEL_SLOPE = 0.005  # Below this, the ground is taken to be water.
_STEEP_SLOPE = 0.4
_GENTLE_ROUGHNESS = 0.15  # of steep ground's. More would dam a valley's floor into ponds.
_GENTLE_SLOPE = 0.03
_LAST_NODE_INSET = 1.001  # cells back from a grid's size, which keeps interpolation inside it


@dataclass(frozen=True)
class Relief:
    """The relief that is asked for."""

    rms: float  # metres
    seed: int
    max_error: float = 0.0  # metres that it may not exceed anywhere, or 0

    def applies_to(self, spacing: float) -> bool:
        """Return whether a model with this spacing gets any relief."""
        return self.rms > 0 and spacing >= _MIN_SPACING

    def offsets(self, heights: Floats, cell_size: float, spacing: float) -> Floats:
        """Return the metres to add to each node of a smooth grid of heights.

        Their RMS over sloping ground is `rms`, or less if the model's spacing or `max_error` bounds it. None
        is over three times that, and level water gets none.
        """
        rms = min(self.rms, _MAX_RMS_PER_SPACING * spacing, self.max_error / _PEAK_PER_RMS or np.inf)
        slopes = resampling.slopes(heights, cell_size)
        is_land = slopes > _LEVEL_SLOPE
        if not is_land.any():
            return np.zeros_like(heights)
        offsets = _pattern(np.random.default_rng(self.seed), heights, slopes, spacing / cell_size)
        offsets *= rms / _rms(offsets[is_land])
        offsets *= smoothstep(slopes, _LEVEL_SLOPE, _GENTLE_SLOPE)
        peak = np.float32(_PEAK_PER_RMS * rms)
        return offsets / (1 + (offsets / peak) ** 4) ** 0.25  # This is a soft clip at the peak.


def faces_for_relief(points: int, area: float, fraction: float) -> int:
    """Return how many faces show the relief of `area` m², which is this fraction of the whole terrain."""
    return int(min(_FACES_PER_POINT * points, area / _MIN_FACE_AREA, _MAX_FACES * fraction))


def _pattern(random: np.random.Generator, heights: Floats, slopes: Floats, spacing: float) -> Floats:
    """Return relief of no set size: hummocks on gentle ground, and gullies too on steep ground.

    `spacing` is in cells here.
    """

    def noise(wavelength: float, octaves: int) -> Floats:
        cells = max(wavelength * spacing, _MIN_WAVELENGTH_CELLS)
        resolved = 1 + int(np.log2(cells / _MIN_WAVELENGTH_CELLS))
        return resampling.noise(random, heights.shape, cells, min(octaves, resolved))

    def high_passed(values: Floats) -> Floats:
        values = values - resampling.blurred(values, _HIGH_PASS_SIGMA * spacing)
        return values / _rms(values)

    streaks = _along_fall_line(
        noise(_GULLY_WAVELENGTH, _GULLY_OCTAVES), heights, _GULLY_HALF_LENGTH * spacing
    )
    # Folding the noise at zero gives narrow beds between broad ribs, as running water does.
    gullies = high_passed(np.sqrt((streaks / _rms(streaks)) ** 2 + _CREASE_ROUNDING))
    hummocks = high_passed(noise(_HUMMOCK_WAVELENGTH, _HUMMOCK_OCTAVES))
    steepness = smoothstep(slopes, 0, _STEEP_SLOPE)
    roughness = _GENTLE_ROUGHNESS + (1 - _GENTLE_ROUGHNESS) * steepness
    roughness *= np.exp(_PATCHINESS * noise(_PATCH_WAVELENGTH, 1))
    return roughness * (hummocks + _GULLY_FRACTION * steepness * (gullies - hummocks))


def _along_fall_line(values: Floats, heights: Floats, half_length: float) -> Floats:
    """Return the values summed over `half_length` cells up and down the slope from each node.

    This is line integral convolution along straight lines (Cabral and Leedom 1993).
    """
    north, east = np.gradient(resampling.blurred(heights, half_length))
    uphill = np.column_stack([east.ravel(), north.ravel()])
    uphill /= np.maximum(np.linalg.norm(uphill, axis=1, keepdims=True), np.finfo(np.float32).tiny)
    nodes = np.indices(heights.shape, np.float32)[::-1].reshape(2, -1).T
    last = np.array(heights.shape[::-1]) - _LAST_NODE_INSET
    total = np.zeros(values.size, np.float32)
    for fraction in np.linspace(-1, 1, 2 * _GULLY_STEPS + 1):
        total += sample(values, np.clip(nodes + np.float32(fraction * half_length) * uphill, 0, last))
    return total.reshape(values.shape)


def _rms(values: Floats) -> np.float32:
    return np.float32(np.sqrt(np.mean(np.square(values), dtype=float)))
