"""The relief of a hillside between its streams: buttresses and couloirs in rock, flutes and hummocks in soil.

Lengths are in metres. Each pair of values is the start and the end of a smoothstep.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...geometry import resampling
from ...geometry.easing import smoothstep
from ...runtime.arrays import Floats
from .bedrock import Bedrock
from .facets import Facets
from .noise import patch_noise
from .ranges import Range
from .weathering import bare_rock

# Rock.
_RIBS = (
    Facets(half_width=85, elongation=3.6, overlap=1.8, scatter=0.15, relief=-0.44),
    Facets(half_width=36, elongation=3.0, overlap=1.0, scatter=0.25, relief=0.46),
)
_CRAGS = (
    Facets(half_width=24, elongation=5.0, overlap=0.55, scatter=0.2, relief=-0.5),
    Facets(half_width=13, elongation=2.5, overlap=0.25, scatter=0.5, relief=0.65),
)
_LEDGES = (Facets(half_width=22, elongation=7, overlap=0.6, scatter=0.1, relief=0.6, heading=np.pi / 2),)
_BED_THICKNESS = 110  # of the beds that crop out as bands of rock
_BED_EXPOSURE = 0.17  # the standard deviation of the factor on slope by which they do
_BLOCK_HEIGHTS = 0.24, 1.5  # cell sizes, on soil and more on rock
_BLOCK_BLUR = 0.05  # the weight of a blur
_ROCK_BLUR = 40  # over which ribs and the warp fade into the soil
_SOIL_RELIEF = 0.15  # as a fraction of the ribs' own, where soil covers a slope of 45°
_PATCH_WAVELENGTH = 450
_SOIL_DEVIATION = 0.65  # of the logarithm of its relief
_PATCH_SLOPE = 0.06  # rise over run that the patches add or take away
_SLOPE_BLUR = 30

# What ice has left on gentler ground.
_FLUTES = (
    Facets(half_width=50, elongation=6, overlap=1.6, scatter=0.06, relief=0.2),
    Facets(half_width=18, elongation=8, overlap=0.7, scatter=0.06, relief=0.08),
)
_HUMMOCKS = (
    Facets(half_width=75, elongation=2.2, overlap=0.8, scatter=0.35, relief=0.2, heading=np.pi / 2),
    Facets(half_width=22, elongation=1.5, overlap=0.9, scatter=1.0, relief=0.17),
)
_ICE_BLUR = 300  # Ice flows down the slope of the ground under this blur.
_ICE_WAVELENGTH = 1700
_FLUTED = 0.3, 0.7  # standard deviations of noise
_HUMMOCKY = 0.0, -0.7
_ABOVE_FLOOR = 0.06, 0.2  # rise over run, from a valley's floor to its side
_FLUTED_SLOPES = 0.7, 0.45

# The warp.
_WARP_WAVELENGTH = 240
_JAGGEDNESS = 0.01  # the warp from node to node, as a fraction of the smooth one, for each metre between them
_SOIL_WARP = 2.0
_ROCK_WARP = 12.0  # more


@dataclass(frozen=True)
class Sculpture:
    """Where each kind of relief is, as coarse grids of factors on it."""

    ribs: Floats
    crags: Floats
    levels: Floats  # in the pile of beds
    flutes: Floats
    hummocks: Floats
    ice: Floats  # the heights down which the ice flowed
    warp: Floats  # shifts to the north and the east, which make crests jagged and ribs crooked

    @classmethod
    def of(
        cls,
        heights: Floats,
        cell_size: float,
        real_range: Range,
        bedrock: Bedrock,
        random: np.random.Generator,
    ) -> Self:
        """Return the sculpture for a grid of heights."""

        def noise(wavelength: float) -> Floats:
            return patch_noise(random, heights, wavelength / cell_size)

        slopes = resampling.blurred(resampling.slopes(heights, cell_size), _SLOPE_BLUR / cell_size)
        patches = noise(_PATCH_WAVELENGTH)
        levels = bedrock.levels(heights)
        beds = np.arange(levels.min(), levels.max() + _BED_THICKNESS, _BED_THICKNESS)
        hardness = np.interp(levels, beds, random.standard_normal(len(beds))).astype(np.float32)
        exposure = slopes * (1 + _BED_EXPOSURE * hardness) + _PATCH_SLOPE * patches
        rock = bare_rock(heights, cell_size, exposure, real_range)
        till = (1 - rock) * smoothstep(slopes, *_ABOVE_FLOOR)
        kinds = noise(_ICE_WAVELENGTH)
        flutes = till * real_range.glacial * smoothstep(kinds, *_FLUTED)
        flutes *= smoothstep(slopes, *_FLUTED_SLOPES)
        soil = _SOIL_RELIEF * np.minimum(slopes, 1) * np.exp(_SOIL_DEVIATION * patches) * (1 - flutes)
        broad_rock = resampling.blurred(rock, _ROCK_BLUR / cell_size)
        warp = np.array(
            [patch_noise(random, heights, _WARP_WAVELENGTH / cell_size, octaves=1) for _ in range(2)]
        )
        warp += _JAGGEDNESS * cell_size * random.standard_normal(warp.shape, np.float32)
        warp *= _SOIL_WARP + _ROCK_WARP * broad_rock
        warp[0, [0, -1]] = warp[1, :, [0, -1]] = 0
        return cls(
            np.maximum(broad_rock, soil),
            rock,
            levels,
            flutes,
            till * real_range.glacial * smoothstep(kinds, *_HUMMOCKY),
            resampling.blurred(heights, _ICE_BLUR / cell_size),
            warp,
        )

    def add_to(self, heights: Floats, cell_size: float, random: np.random.Generator) -> None:
        """Sculpt a grid in place. It has any resolution, and spans the same ground."""
        nodes = len(heights)
        size = cell_size * (nodes - 1)

        def relief(scales: tuple[Facets, ...], guide: Floats, factors: Floats) -> Floats:
            total = np.zeros_like(heights)
            for facets in scales:
                total += facets.over(guide, factors, size, nodes, random)
            total -= total.mean()
            total *= resampling.resized(factors, heights.shape)
            return total

        forms = relief(_RIBS, heights, self.ribs)
        forms += relief(_LEDGES, self.levels, self.crags)
        forms += relief(_FLUTES, self.ice, self.flutes)
        forms += relief(_HUMMOCKS, self.ice, self.hummocks)
        forms += heights
        heights[:] = resampling.resized(forms, heights.shape, self.warp / np.float32(cell_size))
        # Crags follow the slopes that the ribs have made, so that ribs and gullies branch.
        heights += relief(_CRAGS, heights, self.crags)
        blocks = random.random(heights.shape, np.float32) - np.float32(0.5)
        blocks *= np.abs(blocks)  # Most are small.
        on_soil, on_rock = _BLOCK_HEIGHTS
        sizes = resampling.resized(np.float32(cell_size) * (on_soil + on_rock * self.crags), heights.shape)
        heights += resampling.softened(blocks, _BLOCK_BLUR) * sizes
