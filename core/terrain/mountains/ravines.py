"""The V-shaped ravines that torrents have cut since the ice left, and the gullies in their banks.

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
from .facets import Facets
from .noise import patch_noise

_HALF_WIDTH = 400  # where 1 km² drains down a steep slope of soft ground
_MAX_HALF_WIDTH = 230
_AREA_EXPONENT = 0.66
_WIDTH_DEVIATION = 0.6  # of its logarithm, from node to node
_SLOPES = 0.04, 0.45
_SOFTNESS_WAVELENGTH = 2200
_SOFTNESS = 0.0, 1.2  # standard deviations of noise
_HARD_GROUND_WIDTH = 0.5  # as a fraction of that in soft ground
_BANK_SLOPES = 0.17, 0.5  # in hard ground and in soft
_BANK_DEVIATION = 0.25  # of its logarithm
_BANK_WAVELENGTH = 420
_SHOULDER = 4  # over which a bank is rounded into the hillside
_MAX_DEEPENING = 0.55  # of the ground's rise, going upstream
_TAPER_LENGTH = 800
_GULLIES = (
    Facets(half_width=36, elongation=2.6, overlap=1.0, scatter=0.2, relief=-0.35),
    Facets(half_width=15, elongation=3.5, overlap=0.8, scatter=0.2, relief=-0.3),
)
_GULLIED_DEPTH = 18  # of a ravine, at which its gullies have their full relief


@dataclass(frozen=True)
class Ravines:
    """A range's ravines."""

    channels: Channels
    half_widths: Floats  # at their nodes
    banks: Floats  # a grid of how steep they are

    @classmethod
    def of(cls, heights: Floats, cell_size: float, random: np.random.Generator) -> Self:
        """Return the ravines for a grid of heights."""

        def noise(wavelength: float) -> Floats:
            return patch_noise(random, heights, wavelength / cell_size)

        channels = Channels.of_brooks(heights, cell_size, random)
        softness = smoothstep(noise(_SOFTNESS_WAVELENGTH), *_SOFTNESS)
        hard, soft = _BANK_SLOPES
        banks = (hard + (soft - hard) * softness) * np.exp(_BANK_DEVIATION * noise(_BANK_WAVELENGTH))
        slopes = channels.slopes(heights, cell_size)
        square_kilometres = (channels.areas - channels.areas.min(initial=np.inf)) / SQUARE_KILOMETRE
        half_widths = np.minimum(_HALF_WIDTH * square_kilometres**_AREA_EXPONENT, _MAX_HALF_WIDTH)
        half_widths *= _HARD_GROUND_WIDTH + (1 - _HARD_GROUND_WIDTH) * channels.at_nodes(softness)
        half_widths *= smoothstep(slopes, *_SLOPES)
        half_widths *= random.lognormal(0, _WIDTH_DEVIATION, len(slopes))
        # A ravine grows shallower towards its mouth, so that its bed still falls.
        depths = channels.smoothed(half_widths) * channels.at_nodes(banks)
        deepening = _MAX_DEEPENING * np.maximum(slopes, 0) * cell_size
        for _ in range(round(_TAPER_LENGTH / cell_size)):
            np.minimum(depths, depths[channels.downstream] + deepening, out=depths)
        return cls(channels, depths / channels.at_nodes(banks), banks)

    def cut_into(self, heights: Floats, cell_size: float, random: np.random.Generator) -> None:
        """Cut the ravines in place into a grid of any resolution that spans the same ground."""
        nodes = len(heights)
        depths = self.channels.insets(self.half_widths, nodes, cell_size)
        depths *= depths / (depths + _SHOULDER)
        depths *= resampling.resized(self.banks, heights.shape)
        heights -= depths
        weights = np.minimum(depths / _GULLIED_DEPTH, 1)
        for gullies in _GULLIES:
            heights += weights * gullies.over(heights, weights, cell_size * (nodes - 1), nodes, random)
