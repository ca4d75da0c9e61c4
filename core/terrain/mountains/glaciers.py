"""What glaciers leave: troughs, cirques, arêtes and hanging valleys in the rock, and moraines on it.

Heights are in metres. `glacial` runs from 0 for a range that had no ice to 1 for one that ice has carved.
Each pair of values is the start and the end of a smoothstep.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from ...geometry import resampling
from ...geometry.easing import smoothstep
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import kernel
from ..erosion import stream_power
from ..hydrology.drainage import Flow
from .channels import SQUARE_KILOMETRE, Channels
from .layout import Layout
from .noise import patch_noise

_ICE_SIZES = 2500, 8000  # metres across, from a range that one glacier would wear away to one that holds many

# Scouring. Levels are fractions of the way from the lowest ground nearby to the highest.
_SCOUR_REACH = 1200  # metres
_SCOUR_BLUR = 380  # metres
_SCOUR_FILL = 0.9  # of a side valley's depth
_ICE_LEVELS = 0.9, 0.6  # from the crests that stood clear of the ice to the ground under it
_SIDE_LEVELS = 0.08, 0.3  # from the main valley's floor to its side

# Troughs and cirques.
_CIRQUE_AREA = 2.5e5  # m² drained, at which a glacier begins
_TRUNK_AREAS = 2e6, 1.2e7  # m² drained, from a tributary glacier to a trunk glacier
_MAX_EROSION = 0.17  # of the relief
_EROSION_WAVELENGTH = 4500  # metres
_EROSION_NOISE = -1.6, 0.4  # standard deviations, from valleys that ice has spared to those that it has not
_OVERDEEPENING = 0.2  # of the deepest erosion, under a trunk glacier
_CIRQUE_DEEPENING = 0.5
_CIRQUE_FLOOR_SLOPE = 0.13  # rise over run
_FLANK_LENGTH = 280  # metres
_CREST_SLOPES = (
    0.15,
    0.42,
)  # rise over run of the flanks, from a spur that ice removes to a crest that it spares
_CREST_LOSS = 0.08  # of the deepest erosion
_TRIMLINE = 0.1, 0.25  # of the relief above the valley, from spurs that ice cuts off to those that it spares
_MAX_HALF_WIDTH = 1100.0  # metres
_FLOOR_SLOPE = 0.07  # rise over run, across a trough
_MIN_CURVATURE = 5e-4  # per metre, of a trough's parabola

# Moraines.
_TONGUE_AREAS = 2.5e5, 4e6  # m² drained, between which a valley held a glacier in the last cold centuries
_TONGUE_HEIGHT_QUANTILE = 0.35  # of the ground, above which it did
_MIN_SNOUT_HEIGHT = 0.25  # of the relief
_SNOUT_DEVIATION = 0.06  # of the relief
_SNOUT_WAVELENGTH = 2500  # metres
_TONGUE_HALF_WIDTH = 250  # metres, where 1 km² drains
_TONGUE_WIDTH_EXPONENT = 0.25
_TONGUE_SMOOTHING = 12  # passes
_TONGUE_BLUR = 22  # metres
_LOBE_DEVIATION = 0.25  # of the logarithm of the inset, which makes a tongue's outline irregular
_LOBE_WAVELENGTH = 320  # metres
_MORAINE_SLOPES = 0.7, 0.45  # rise over run, from ground too steep to hold a moraine to ground that holds it
_MORAINE_WAVELENGTH = 500  # metres
_MORAINE_NOISE = -1.2, 1.0
# Metres in from the outer foot of a moraine, and its height there.
_MORAINE_PROFILE = (0, 25, 55, 78, 120, 400), (0, 5, 21, 4, -2, -5)
_MORAINE_AREAS = 5e5, 1.1e6  # m² drained by the glacier beside it
_HEAD_BLUR = 60  # metres


def carve_troughs(heights: Floats, cell_size: float, layout: Layout, random: np.random.Generator) -> None:
    """Widen the valleys in place into troughs, which end in cirques.

    Each point of a glacier's bed cuts the widest paraboloid that spares the high crests round it. Arêtes are
    left where two meet. A trunk glacier cuts deeper than its tributaries, and leaves them hanging.
    """
    relief = layout.relief
    ice = float(np.interp(cell_size * (len(heights) - 1), _ICE_SIZES, (0, 1)))
    _scour(heights, cell_size, ice * layout.target.alpine**0.5)
    flow = Flow.over(heights)
    areas = flow.areas * np.float32(cell_size**2)
    noise = patch_noise(random, heights, _EROSION_WAVELENGTH / cell_size)
    erosion = _MAX_EROSION * relief * ice * layout.target.glacial * smoothstep(noise, *_EROSION_NOISE)
    trunks = smoothstep(areas * layout.catchment_factor**0.5, *_TRUNK_AREAS)

    # A bed climbs gently from the lip of each tributary, as far as the depth of erosion allows.
    gentle = heights.copy()
    max_slopes = np.where(areas < _TRUNK_AREAS[0], _CIRQUE_FLOOR_SLOPE, relief)
    stream_power(gentle, flow, cell_size, np.zeros_like(heights), np.zeros_like(heights), max_slopes)
    beds = np.maximum(gentle, heights - _CIRQUE_DEEPENING * erosion)
    beds -= (
        _OVERDEEPENING
        * layout.target.alpine
        * trunks
        * np.minimum(erosion, np.maximum(heights - layout.target.floor, 0))
    )

    above_valley = (heights - flow.from_rivers(heights, _TRUNK_AREAS[0] / cell_size**2)) / relief
    crests = smoothstep(_ridge_slopes(heights, cell_size), *_CREST_SLOPES)
    crests *= smoothstep(above_valley, *_TRIMLINE)
    lowest = heights - erosion * (1 - (1 - _CREST_LOSS) * crests)
    glaciers = np.argwhere((areas > _CIRQUE_AREA) & (erosion > 0))
    _cut_paraboloids(glaciers, beds.astype(np.float32), lowest.astype(np.float32), cell_size, heights)


def _scour(heights: Floats, cell_size: float, fraction: float) -> None:
    """Wear down the spurs and fill the gullies in place, by this fraction, on the slopes that ice covered."""
    across = 2 * round(_SCOUR_REACH / cell_size) + 1
    lows, highs = (
        resampling.blurred(extreme(heights, across), across / 4)
        for extreme in (ndimage.minimum_filter, ndimage.maximum_filter)
    )
    levels = (heights - lows) / (highs - lows + 1)
    changes = resampling.blurred(heights, _SCOUR_BLUR / cell_size) - heights
    changes *= np.where(changes > 0, _SCOUR_FILL * smoothstep(levels, *_SIDE_LEVELS), 1)
    heights += fraction * smoothstep(levels, *_ICE_LEVELS) * changes


def _ridge_slopes(heights: Floats, cell_size: float) -> Floats:
    """Return how steeply the ground falls on both sides of each cell, in the direction in which it does most.

    Unlike curvature, this is as great on a pass as on the rest of a ridge.
    """
    reach = max(round(_FLANK_LENGTH / cell_size), 1)
    # These are 3 x 3 copies of the grid, each shifted by `reach` from the next.
    shifted = sliding_window_view(np.pad(heights, reach, mode="edge"), heights.shape)[::reach, ::reach]
    slopes = [
        (heights - np.maximum(shifted[1 + north, 1 + east], shifted[1 - north, 1 - east]))
        / np.hypot(north, east)
        for north, east in ((0, 1), (1, 0), (1, 1), (1, -1))
    ]
    return np.max(slopes, axis=0) / (reach * cell_size)


@kernel
def _cut_paraboloids(
    centres: Integers, beds: Floats, lowest: Floats, cell_size: float, heights: Floats
) -> None:
    """Lower the heights to the widest paraboloid over each centre's bed that is nowhere below `lowest`."""
    reach = int(_MAX_HALF_WIDTH / cell_size)
    for index in range(len(centres)):
        centre_row, centre_column = centres[index, 0], centres[index, 1]
        bed = beds[centre_row, centre_column]
        rows = range(max(centre_row - reach, 0), min(centre_row + reach + 1, heights.shape[0]))
        columns = range(max(centre_column - reach, 0), min(centre_column + reach + 1, heights.shape[1]))
        curvature = _MIN_CURVATURE
        for row in rows:
            for column in columns:
                square = cell_size**2 * ((row - centre_row) ** 2 + (column - centre_column) ** 2) + 1
                rise = lowest[row, column] - bed - _FLOOR_SLOPE * np.sqrt(square)
                curvature = max(curvature, rise / square)
        for row in rows:
            for column in columns:
                square = cell_size**2 * ((row - centre_row) ** 2 + (column - centre_column) ** 2)
                surface = bed + _FLOOR_SLOPE * np.sqrt(square) + curvature * square
                heights[row, column] = min(heights[row, column], surface)


@dataclass(frozen=True)
class Moraines:
    """The ridges round the glacier tongues that last lay in the high valleys."""

    insets: Floats  # a grid of metres inside the moraines' outer foot
    sizes: Floats  # a grid of factors on their height

    @classmethod
    def of(
        cls, heights: Floats, cell_size: float, flow: Flow, layout: Layout, random: np.random.Generator
    ) -> Self:
        """Return the moraines of a grid, over which `flow` is the drainage."""
        least_area, most_area = _TONGUE_AREAS
        channels = Channels.of(flow, cell_size, least_area)
        noise = patch_noise(random, heights, _SNOUT_WAVELENGTH / cell_size, octaves=1)
        lowest = layout.target.floor + _MIN_SNOUT_HEIGHT * layout.relief
        snouts = (
            max(float(np.quantile(heights, _TONGUE_HEIGHT_QUANTILE)), lowest)
            + _SNOUT_DEVIATION * layout.relief * noise
        )
        is_ice = (heights > snouts).ravel()[channels.cells] & (channels.areas < most_area)
        square_kilometres = np.minimum(channels.areas, most_area) / SQUARE_KILOMETRE
        half_widths = _TONGUE_HALF_WIDTH * square_kilometres**_TONGUE_WIDTH_EXPONENT
        half_widths = channels.smoothed(half_widths, _TONGUE_SMOOTHING)
        insets = channels.insets(half_widths * is_ice, len(heights), cell_size)
        insets *= np.exp(
            _LOBE_DEVIATION * patch_noise(random, heights, _LOBE_WAVELENGTH / cell_size, octaves=1)
        )
        sizes = smoothstep(resampling.slopes(heights, cell_size), *_MORAINE_SLOPES)
        noise = patch_noise(random, heights, _MORAINE_WAVELENGTH / cell_size, octaves=1)
        sizes *= layout.target.glacial * smoothstep(noise, *_MORAINE_NOISE)
        # A glacier leaves no moraine round its head.
        tongue_areas = flow.from_rivers(flow.areas, least_area / cell_size**2) * np.float32(cell_size**2)
        sizes *= resampling.blurred(smoothstep(tongue_areas, *_MORAINE_AREAS), _HEAD_BLUR / cell_size)
        return cls(*(resampling.blurred(grid, _TONGUE_BLUR / cell_size) for grid in (insets, sizes)))

    def add_to(self, heights: Floats) -> None:
        """Add the moraines in place to a grid of any resolution that spans the same ground."""
        insets = resampling.resized(self.insets, heights.shape)
        is_inside = insets > 1
        rises = np.interp(insets[is_inside], *_MORAINE_PROFILE)
        heights[is_inside] += rises * resampling.resized(self.sizes, heights.shape)[is_inside]
