"""The youngest cuts of running water: rills, river terraces and meandering beds.

They are planned as lines on a coarse grid, and have sharp edges on any finer one. Lengths are in metres, and
slopes are rise over run. Each pair of values is the start and the end of a smoothstep.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...geometry import resampling
from ...geometry.easing import smoothstep
from ...runtime.arrays import Floats
from .channels import SQUARE_KILOMETRE, Channels
from .noise import patch_noise

_BANK_SLOPE = 0.62
_RIVER_AREA = 1.5e6  # m² drained
_WIDTH_EXPONENT = 0.3
_FLAT_SLOPES = 0.16, 0.04
_MEANDER_WAVELENGTH = 420
_MEANDER_AMPLITUDE = 30
_MEANDER_IRREGULARITY = 2.2  # radians of phase
_BED_HALF_WIDTH = 11  # where 1 km² drains
_WIDTH_DEVIATION = 0.6  # of its logarithm, from node to node
_BED_DEPTH = 1.5
_BED_DEVIATION = 0.7  # of the logarithm of its depth
_UNEVEN_SLOPES = 0.02, 0.15
_BED_WAVELENGTH = 500
_PLAIN_HALF_WIDTH = 55  # where 1 km² drains
_PLAIN_WAVELENGTH = 700
_PLAIN_NOISE = -2.0, 2.0  # standard deviations, from no plain to the widest
_TERRACE_HEIGHT = 4.5
_TERRACED_SLOPES = 0.006, 0.02  # A river that falls less cannot cut down.


@dataclass(frozen=True)
class Streams:
    """A range's channels, and the half widths at their nodes of what they have cut."""

    channels: Channels
    plains: Floats  # the flood plains between the terraces
    beds: Floats
    bed_depths: Floats  # a grid

    @classmethod
    def of(cls, heights: Floats, cell_size: float, random: np.random.Generator) -> Self:
        """Return the streams for a grid of heights."""

        def noise(wavelength: float) -> Floats:
            return patch_noise(random, heights, wavelength / cell_size)

        channels = Channels.of_brooks(heights, cell_size, random)
        sizes = (channels.areas / SQUARE_KILOMETRE) ** _WIDTH_EXPONENT
        slopes = channels.slopes(heights, cell_size)
        flatness = smoothstep(slopes, *_FLAT_SLOPES)
        flatness = channels.smoothed(flatness * smoothstep(channels.areas, 0, _RIVER_AREA))
        plains = smoothstep(channels.at_nodes(noise(_PLAIN_WAVELENGTH)), *_PLAIN_NOISE)
        plains *= smoothstep(slopes, *_TERRACED_SLOPES)
        phases = 2 * np.pi * channels.lengths() / _MEANDER_WAVELENGTH
        phases += _MEANDER_IRREGULARITY * channels.at_nodes(noise(2 * _MEANDER_WAVELENGTH))
        # On level ground a bed has one depth, so that its water does not pond.
        unevenness = smoothstep(resampling.slopes(heights, cell_size), *_UNEVEN_SLOPES)
        return cls(
            channels.shifted(_MEANDER_AMPLITUDE * flatness * np.sin(phases)),
            channels.smoothed(_PLAIN_HALF_WIDTH * sizes * flatness * plains),
            channels.smoothed(_BED_HALF_WIDTH * sizes * random.lognormal(0, _WIDTH_DEVIATION, len(sizes))),
            _BED_DEPTH * np.exp(_BED_DEVIATION * unevenness * noise(_BED_WAVELENGTH)),
        )

    def cut_into(self, heights: Floats, cell_size: float) -> None:
        """Cut the streams in place into a grid of any resolution that spans the same ground."""
        bed_depths = resampling.resized(self.bed_depths, heights.shape)
        for half_widths, max_depths in ((self.plains, _TERRACE_HEIGHT), (self.beds, bed_depths)):
            depths = self.channels.insets(half_widths, len(heights), cell_size)
            depths *= _BANK_SLOPE
            heights -= np.minimum(depths, max_depths, out=depths)
