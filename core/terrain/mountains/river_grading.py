"""Shaping the land between a layout's ridges by river erosion, on a coarse grid.

The stream power law is run towards its steady state, in which a channel's slope is its steepness index times
a power of its drainage area. The index is adjusted after each step until the ridges have their heights.

The floor is the altitude at which rivers leave, and the relief is how far the high peaks stand above it. A
constant whose name ends in GLACIAL, ALPINE or ROUNDED is multiplied by that property of the range.

The `Layout` is the range's plan: its ridges, the `count` of peaks to make, and a real range's statistics as
its `target`. A `Flow` is a drainage network, whose `areas` count the cells that drain through each cell.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...geometry import resampling
from ...geometry.easing import smoothstep
from ...runtime.arrays import Floats
from ..erosion import stream_power
from ..hydrology.drainage import Flow
from .layout import Layout
from .peaks import Peaks

_SQUARE_KILOMETRE = 1e6  # m²
_MAX_SEED = 1 << 20
# Each border of the grid, and the line of cells inside it.
_BORDERS = (
    (np.s_[0], np.s_[1]),
    (np.s_[-1], np.s_[-2]),
    (np.s_[:, 0], np.s_[:, 1]),
    (np.s_[:, -1], np.s_[:, -2]),
)

# The first surface.
_OCTAVES = 4
_BUMP_HEIGHT = 0.06  # of the crest's height
_BUMP_WAVELENGTH = 4000  # metres
_BUMP_GAIN = 0.75  # from one octave to the next
_RIDGE_FALLOFF = 1500  # metres from a ridge, at which the ground has fallen to 1 / e
_FIRST_STEEPNESS = 0.7
_HARDNESS_DEVIATION = 0.27  # of its logarithm
_HARDNESS_WAVELENGTH = 2400  # metres
_HARDNESS_GAIN = 0.9
_MIN_WARPED_STEEPNESS = 0.1

# Scaling the land round the peaks.
_MIN_PEAK_SCALE = 0.4
_MAX_PEAK_SCALE = 2
_NEAR_BLUR = 1300  # metres
_FAR_BLUR = 5000  # metres
_FAR_WEIGHT = 0.05

# Erosion.
_CONCAVITY = 0.4  # A channel's slope goes with its drainage area to the minus this power.
_CONCAVITY_ALPINE = 0.1
_GULLY_GRADE = 7.3e-5  # the slope where 1 km² drains, for each metre of relief
_GULLY_GRADE_ALPINE = 7.5e-5
_RATE = 0.3  # of one implicit step, for a cell that drains only itself
_LOCAL_HARDNESS_DEVIATION = 0.12  # of its logarithm
_LOCAL_HARDNESS_WAVELENGTH = 5  # cells
_LOWLAND_CREST = 0.25  # of the relief. Under lower crests, all slopes are gentler in proportion.
_MIN_LOWLAND_FACTOR = 0.04
_CEILING = 3  # reliefs above the floor. It falls to the floor at the coast, which keeps the sea clear.
_MIN_CEILING = 1e-3  # metres above the floor
_HOLLOW_FILL = 0.12  # of a hollow's depth, in each step
_HOLLOW_FILL_GLACIAL = 0.75
_SMOOTHING_ROUNDED = 0.07  # the weight of a blur
_INFLOW_AREA = 3e6  # m² drained, at which a river has half of its inflow from beyond the grid
_VALLEY_BLUR = 130  # metres
_VALLEY_BLUR_ALPINE = 80
_VALLEY_WIDENING = 0.1  # of the blurred drainage area, which the ground beside a river takes on
_VALLEY_WIDENING_GLACIAL = 0.6
_HILLSLOPE_EASING = 1.5  # divides the square of a hillside's slope
_HILLSLOPE_EASING_GLACIAL = 0.7
_HILLSLOPE_EASING_ALPINE = 1.1

# Cirques, which fade in between the two values of each pair.
_CIRQUE_FLATTENING_GLACIAL = 0.8  # the fraction of its slope that a cirque's floor loses
_CIRQUE_LOG_HARDNESS = 0.35, -0.1
_CIRQUE_HEIGHTS = 0.4, 0.65  # of the crest's height
_CIRQUE_MIN_AREAS = 3e4, 2e5  # m² drained
_CIRQUE_MAX_AREAS = 5e6, 1.5e6

# Outlets, which are the cells of the border.
_OUTLET_HEIGHT = 0.4  # of the relief, for the smallest stream
_OUTLET_AREA = 3e6  # m² drained, beyond which an outlet lies markedly lower
_OUTLET_EXPONENT = -0.6
_GREAT_RIVER_AREA = 1e7  # m² drained, at which an outlet falls half way to its target in a step
_OUTLET_SLOPE = 0.04  # where 1 km² or more drains

# Adjusting the steepness index.
_MAX_CREST_AREA = 1.5  # cells. One that drains only itself is on a crest.
_CREST_BLUR = 1200  # metres
_MEAN_CREST_HEIGHT = 0.85  # of the layout's
_FEEDBACK_EXPONENT = 0.3
_MIN_STEEPNESS = 0.45
_MAX_STEEPNESS = 1.6


@dataclass
class RiverGrading:
    """The land while it is being eroded. Every array is a grid of the same shape."""

    layout: Layout
    random: np.random.Generator
    cell_size: float  # metres
    heights: Floats  # metres
    steepness: Floats  # a factor on the steepness index of the channels
    hardness: Floats  # the logarithm of the rock's resistance to erosion
    crests: Floats  # the ridges' target height, as a fraction of the relief
    land: Floats  # 1 on land and 0 at sea

    @classmethod
    def of(cls, layout: Layout, random: np.random.Generator) -> Self:
        """Return ground that falls away from the nearest ridge, so that rivers start on the Voronoi edges."""
        shape = layout.crests.shape
        crests = layout.crests
        bumps = _BUMP_HEIGHT * resampling.noise(
            random, shape, _BUMP_WAVELENGTH / layout.cell_size, _OCTAVES, _BUMP_GAIN
        )
        falloff = np.exp(-layout.ridge_distances / _RIDGE_FALLOFF)
        heights = layout.target.floor + layout.relief * crests * (falloff + bumps)
        steepness = np.full(shape, _FIRST_STEEPNESS, np.float32)
        hardness = _HARDNESS_DEVIATION * resampling.noise(
            random, shape, _HARDNESS_WAVELENGTH / layout.cell_size, _OCTAVES, _HARDNESS_GAIN
        )
        return cls(
            layout,
            random,
            layout.cell_size,
            heights.astype(np.float32),
            steepness,
            hardness,
            crests,
            layout.land,
        )

    def warp_by(self, amount: float, wavelength: float, refinement: int = 1) -> None:
        """Warp every grid by about `amount` metres, so that nothing is straight.

        The warp has this `wavelength` in metres, and the grids become `refinement` times as fine.
        """
        shape = self.heights.shape
        warp = resampling.warp(self.random, shape, wavelength / self.cell_size, amount / self.cell_size)
        shape = tuple(refinement * (size - 1) + 1 for size in shape)
        self.heights, self.steepness, self.hardness, self.crests, self.land = (
            resampling.resized(grid, shape, warp)
            for grid in (self.heights, self.steepness, self.hardness, self.crests, self.land)
        )
        self.steepness = np.maximum(self.steepness, _MIN_WARPED_STEEPNESS)  # A cubic overshoots.
        self.cell_size /= refinement

    def scale_to_peak_heights(self) -> None:
        """Scale the land round each peak towards the height that its rank has in the real range."""
        target = self.layout.target
        peaks = Peaks.of(self.heights)
        chosen = peaks.most_prominent(self.layout.count)
        chosen = chosen[np.argsort(peaks.heights[chosen])]
        above_floor = np.maximum(peaks.heights[chosen] - target.floor, 1)
        ratios = (target.heights_of(len(chosen)) - target.floor) / above_floor
        weights, log_ratios = np.zeros((2, *self.heights.shape), np.float32)
        weights.flat[peaks.cells[chosen]] = 1
        log_ratios.flat[peaks.cells[chosen]] = np.log(np.clip(ratios, _MIN_PEAK_SCALE, _MAX_PEAK_SCALE))
        # The ratios are spread from the peaks by a normalised convolution.
        log_ratios, weights = (
            resampling.blurred(grid, _NEAR_BLUR / self.cell_size)
            + _FAR_WEIGHT * resampling.blurred(grid, _FAR_BLUR / self.cell_size)
            for grid in (log_ratios, weights)
        )
        factors = np.exp(log_ratios / (np.maximum(weights, 0) + 1e-6))
        self.heights = target.floor + (self.heights - target.floor) * factors
        self.steepness *= factors

    def run(self, steps: int) -> None:
        """Erode the land for this many steps."""
        target = self.layout.target
        cell_size = self.cell_size
        shape = self.heights.shape
        relief = self.layout.relief
        hardness = np.exp(
            self.hardness
            + _LOCAL_HARDNESS_DEVIATION * resampling.noise(self.random, shape, _LOCAL_HARDNESS_WAVELENGTH)
        )
        max_slopes = np.float32(np.tan(np.radians(target.steepest))) * np.sqrt(hardness)
        cirque_flattening = (
            _CIRQUE_FLATTENING_GLACIAL * target.glacial * smoothstep(self.hardness, *_CIRQUE_LOG_HARDNESS)
        )
        lowland = np.clip(self.crests / _LOWLAND_CREST, _MIN_LOWLAND_FACTOR, 1)
        ceiling = target.floor + _CEILING * relief * self.land**2 + _MIN_CEILING
        easing = _HILLSLOPE_EASING + _HILLSLOPE_EASING_GLACIAL * target.glacial
        easing += _HILLSLOPE_EASING_ALPINE * target.alpine
        for _ in range(steps):
            resampling.fill_hollows(self.heights, _HOLLOW_FILL + _HOLLOW_FILL_GLACIAL * target.glacial)
            self.heights = resampling.softened(self.heights, _SMOOTHING_ROUNDED * target.rounded)
            flow = Flow.over(self.heights, wander=int(self.random.integers(1, _MAX_SEED)))
            areas = flow.areas * np.float32(cell_size**2)
            # Great rivers are enlarged, as if part of their catchment lay beyond the grid.
            areas *= 1 + (self.layout.catchment_factor - 1) * areas / (areas + _INFLOW_AREA)
            channels = self._channel_slopes(areas, cirque_flattening)
            hillslopes = max_slopes * np.sqrt(self.steepness / easing)
            # This is a smooth minimum of the two slopes.
            grades = hardness * lowland * channels * hillslopes / np.hypot(channels, hillslopes)
            self._lower_outlets(areas)
            # This moves the heights in place towards those grades, by one implicit step.
            stream_power(self.heights, flow, cell_size, _RATE * np.sqrt(flow.areas), grades, max_slopes)
            np.minimum(self.heights, ceiling, out=self.heights)
            self._adjust_steepness(flow)

    def _channel_slopes(self, areas: Floats, cirque_flattening: Floats) -> Floats:
        """Return the steady slope of a channel in each cell, from its drainage area in m².

        `cirque_flattening` is the fraction of its slope that each cell would lose on the floor of a cirque.
        """
        target = self.layout.target
        relief = self.layout.relief
        # A glacier is wider than a river, and so are the valleys that it leaves.
        widening = _VALLEY_WIDENING + _VALLEY_WIDENING_GLACIAL * target.glacial
        blur_cells = (_VALLEY_BLUR + _VALLEY_BLUR_ALPINE * target.alpine) / self.cell_size
        widened_areas = np.maximum(areas, widening * resampling.blurred(areas, blur_cells))
        concavity = _CONCAVITY + _CONCAVITY_ALPINE * target.alpine
        grade = _GULLY_GRADE + _GULLY_GRADE_ALPINE * target.alpine
        channels = grade * relief * self.steepness * (widened_areas / _SQUARE_KILOMETRE) ** -concavity
        # Under the higher crests, ice has scooped out cirques.
        start, end = _CIRQUE_HEIGHTS
        high = smoothstep(
            self.heights - target.floor, start * relief * self.crests, end * relief * self.crests + 1
        )
        large_enough = smoothstep(widened_areas, *_CIRQUE_MIN_AREAS)
        small_enough = smoothstep(widened_areas, *_CIRQUE_MAX_AREAS)
        channels *= 1 - cirque_flattening * high * large_enough * small_enough
        return channels

    def _lower_outlets(self, areas: Floats) -> None:
        """Set the border just below the ground inside it, and lower still where great rivers leave."""
        floor = self.layout.target.floor
        for border, inside in _BORDERS:
            heights = self.heights[inside]
            drained = areas[inside]
            target_heights = (
                floor + _OUTLET_HEIGHT * self.layout.relief * (1 + drained / _OUTLET_AREA) ** _OUTLET_EXPONENT
            )
            fall = 0.5 * np.maximum(heights - target_heights, 0) * np.minimum(drained / _GREAT_RIVER_AREA, 1)
            drop = _OUTLET_SLOPE * self.cell_size * np.minimum(drained / _SQUARE_KILOMETRE, 1)
            self.heights[border] = np.maximum(heights - fall - drop - 1, floor)

    def _adjust_steepness(self, flow: Flow) -> None:
        """Raise the steepness index where the crests are too low, and lower it where they are too high."""
        above = np.maximum(self.heights - self.layout.target.floor, 1)
        blur_cells = _CREST_BLUR / self.cell_size
        kilometres = above / 1000
        weights = (flow.areas < _MAX_CREST_AREA) * kilometres**3  # The highest crests count most.
        total_weights = resampling.blurred(weights, blur_cells) + 1e-12
        crest_heights = resampling.blurred(weights * above, blur_cells) / total_weights
        ratios = _MEAN_CREST_HEIGHT * self.layout.relief * self.crests / np.maximum(crest_heights, 1)
        self.steepness *= np.clip(ratios, 0.5, 2) ** _FEEDBACK_EXPONENT
        np.clip(self.steepness, _MIN_STEEPNESS, _MAX_STEEPNESS, out=self.steepness)
