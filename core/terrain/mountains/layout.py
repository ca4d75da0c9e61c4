"""The plan of a range: where its land and main ridges lie, and how high they stand.

It comes from noise, the kind of coast, and whatever the user has painted or drawn. The floor is the altitude
at which rivers leave, and the relief is how far the high peaks stand above it. Heights are fractions of the
relief, unless they have a unit.

A `Range` is the statistics of a real range: its peaks per km² (`density`), its `floor`, and its peaks'
`heights` in metres at each of `PERCENTS`. A `Direction` is the user's maps of `where` mountains go and of
their `height`, any drawn `ridges`, and any `measured` statistics that replace the preset's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import ndimage

from ...geometry import resampling
from ...geometry.easing import smoothstep
from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from .divide_tree import DivideTree
from .ranges import PERCENTS, RANGES, Range
from .settings import Direction, RangeSettings

_CELL_SIZE = 160.0  # metres, roughly
_MIN_GRID_EXPONENT = 6  # The grid has a power of two of cells along each side.
_MAIN_PEAK_FRACTION = 0.15  # the fraction of the peaks that the main ridges join
_MIN_MAIN_PEAKS = 4
# Indices into `Range.heights`.
_PERCENTILE_5 = PERCENTS.index(5)
_MEDIAN = PERCENTS.index(50)
_PERCENTILE_95 = PERCENTS.index(95)
_PERCENTILE_99 = PERCENTS.index(99)

# Adapting a real range's statistics to a small one, or to an island.
_MAX_RELIEF = 0.22  # of the range's width
_RELIEF_PER_ROOT_WIDTH = 12.5  # √m. Inland, real relief grows with the square root of the width.
_MAX_PEAK_SPREAD = 0.45  # of that relief, above or below the median peak
_WIDE_PEAK_SPREAD = 0.048  # of the range's width, where that is more
_ISLAND_MEDIAN_PEAK = 0.5  # of that relief
_ARCHIPELAGO_MEDIAN_PEAK = 0.25
_MIN_PEAK_HEIGHT = 30  # metres
_SEA_FLOOR = -220.0  # metres

# Massifs, which are the broad rises that the peaks stand on.
_MASSIF_WAVELENGTH = 30_000  # metres
_MIN_MASSIF_HEIGHT = 0.38
_MASSIF_BLUR = 1000  # metres
_LOWLAND_HEIGHT = 0.04  # a factor on the massifs' height
_MOUNTAIN_HEIGHT = 0.96  # more, where mountains go
_FOOTHILL_BLUR = 600  # metres
_CREST_BLUR = 700  # metres
_MAX_CREST = 1.3  # times the massif's height

# What the user has painted or drawn.
_MIN_LIKELIHOOD = 0.05  # of mountains, below which a map counts as black
_BLACK_HEIGHT = 0.1  # where the map of heights is black
_WHITE_HEIGHT = 1.1  # more, where it is white
_PAINT_WEIGHT = 0.85
_NOISE_WEIGHT = 0.15  # under paint
_DRAWN_RIDGE_WIDTH = 2500  # metres
_MIN_RIDGE_WIDTHS_ACROSS = 8  # A small range has narrower ridges.
_DRAWN_RIDGE_HEIGHT = 1.15
_DRAWN_RIDGE_LOWERING = 0.25  # the fraction by which all other ground is lowered
_DRAWN_RIDGE_WEIGHT = 0.75  # the rest, which is taken only near the ridge

# Rivers that enter from beyond the range.
_WHOLE_CATCHMENT_SIZE = 36_000  # metres. A range this wide holds all of its rivers' catchments.
_CATCHMENT_EXPONENT = 1.6
_MAX_CATCHMENT_FACTOR = 8

# Coasts. Lengths are in half widths of the range.
_BAYS_ACROSS = 3.5
_ISLAND_RADIUS = 0.68
_ISLAND_NOISE = 0.1
_ARCHIPELAGO_NOISE = 0.22
_ARCHIPELAGO_SEA_FRACTION = 0.62
_MAX_LAND_RADIUS = 0.78
_SHORE_WIDTH = 0.16


@dataclass(frozen=True)
class Layout:
    """A range's plan on a coarse square grid."""

    target: Range  # the statistics to reach
    cell_size: float  # metres
    count: int  # of peaks
    crests: Floats  # how high the ridges near each cell are to stand, as a fraction of the relief
    ridge_distances: Floats  # metres to the nearest main ridge
    land: Floats  # 1 on land and 0 at sea

    @classmethod
    def of(cls, settings: RangeSettings, direction: Direction) -> Self:
        """Return the plan for these settings. The same seed gives the same plan."""
        random = np.random.default_rng([settings.seed, 0])
        size = settings.size
        nodes = 2 ** max(round(np.log2(size / _CELL_SIZE)), _MIN_GRID_EXPONENT) + 1
        shape = (nodes, nodes)
        cell_size = size / (nodes - 1)
        target = _adapted(settings, direction)
        land = _land(random, shape, settings.coast)
        massif_heights = _massif_heights(random, shape, cell_size, target)
        # The likelihood of mountains in each cell is from 0 to 1.
        likelihood = land if direction.where is None else land * _painted(direction.where, shape)
        if direction.height is not None:
            painted_heights = _BLACK_HEIGHT + _WHITE_HEIGHT * _painted(direction.height, shape)
            massif_heights = np.multiply(painted_heights, _PAINT_WEIGHT + _NOISE_WEIGHT * massif_heights)
        lines = [(ridge[:, ::-1] / size + 0.5) * (nodes - 1) for ridge in direction.ridges]  # in cells
        if lines:
            ridge_width = min(_DRAWN_RIDGE_WIDTH, size / _MIN_RIDGE_WIDTHS_ACROSS)
            nearness = np.exp(-((_distances_to(lines, shape) * cell_size / ridge_width) ** 2))
            likelihood = np.maximum(likelihood, nearness.astype(np.float32) * land)
            lowering = massif_heights * (_DRAWN_RIDGE_LOWERING + _DRAWN_RIDGE_WEIGHT * nearness)
            massif_heights = massif_heights + (_DRAWN_RIDGE_HEIGHT * nearness - lowering).astype(np.float32)
        if likelihood.max() < _MIN_LIKELIHOOD:
            raise RidgeliftError("the map of where mountains go is black all over: paint some of it white")
        with_foothills = resampling.blurred(likelihood, _FOOTHILL_BLUR / cell_size)
        massif_heights = massif_heights * (_LOWLAND_HEIGHT + _MOUNTAIN_HEIGHT * with_foothills)

        count = max(round(target.density * size**2 / 1e6 * float(likelihood.mean())), 1)
        main_peaks = max(round(_MAIN_PEAK_FRACTION * count), _MIN_MAIN_PEAKS)
        # The main peaks are placed and joined by ridges. Each cell then gets the nearest ridge's height, and
        # its distance in cells.
        tree = DivideTree.generate(random, likelihood, massif_heights, main_peaks, lines)
        crests, ridge_distances = tree.rasterize(random, shape)
        crests = resampling.blurred(crests, _CREST_BLUR / cell_size)
        crests = np.minimum(crests, _MAX_CREST * massif_heights).astype(np.float32)
        return cls(target, cell_size, count, crests, ridge_distances * np.float32(cell_size), land)

    @property
    def catchment_factor(self) -> float:
        """The factor on drainage areas that stands for rivers which enter a small range from outside."""
        size = self.cell_size * (len(self.land) - 1)
        return float(np.clip((_WHOLE_CATCHMENT_SIZE / size) ** _CATCHMENT_EXPONENT, 1, _MAX_CATCHMENT_FACTOR))

    @property
    def relief(self) -> float:
        """Metres from the lowest valley floor to the 95th percentile of the peaks."""
        return self.target.heights[_PERCENTILE_95] - self.target.floor


def _adapted(settings: RangeSettings, direction: Direction) -> Range:
    """Return the range's statistics, adapted to its size and coast.

    A small piece of a range has no room to fall to the plain, and an island has to reach the sea.
    """
    target = direction.measured or RANGES[settings.range]
    max_relief = _MAX_RELIEF * settings.size
    if settings.coast == "NONE":
        max_relief = min(max_relief, _RELIEF_PER_ROOT_WIDTH * settings.size**0.5)
        max_spread = max(_MAX_PEAK_SPREAD * max_relief, _WIDE_PEAK_SPREAD * settings.size)
        median = target.heights[_MEDIAN]
        spread = np.subtract(target.heights, target.heights[_MEDIAN])
        widest = max(spread[_PERCENTILE_99], -spread[_PERCENTILE_5], 1)
        heights = median + spread * min(1, max_spread / widest)
        return replace(target, floor=max(target.floor, median - max_relief), heights=tuple(heights))
    median_height = max_relief * (
        _ISLAND_MEDIAN_PEAK if settings.coast == "ISLAND" else _ARCHIPELAGO_MEDIAN_PEAK
    )
    above = np.maximum(np.subtract(target.heights, max(target.floor, 0)), _MIN_PEAK_HEIGHT)
    return replace(
        target,
        floor=max(_SEA_FLOOR, -median_height / 3),
        heights=tuple(above * min(1, median_height / above[_MEDIAN])),
    )


def _painted(values: Floats, shape: resampling.Shape) -> Floats:
    """Return a user's map resampled to the grid, with values from 0 to 1."""
    return np.clip(resampling.averaged(values, shape), 0, 1)


def _massif_heights(
    random: np.random.Generator, shape: resampling.Shape, cell_size: float, target: Range
) -> Floats:
    """Return smooth noise that is distributed as the peaks' heights are, in fractions of the relief."""
    noise = resampling.noise(random, shape, _MASSIF_WAVELENGTH / cell_size, octaves=3)
    ranks = noise.ravel().argsort().argsort().reshape(shape)
    relief = target.heights[_PERCENTILE_95] - target.floor
    # `heights_of(n)` returns the heights that n of the range's peaks would have, lowest first.
    fractions = (target.heights_of(ranks.size)[ranks] - target.floor) / relief
    return resampling.blurred(np.maximum(fractions, _MIN_MASSIF_HEIGHT), _MASSIF_BLUR / cell_size)


def _land(random: np.random.Generator, shape: resampling.Shape, coast: str) -> Floats:
    """Return a grid that is 1 on land and 0 at sea."""
    noise = resampling.noise(random, shape, shape[0] / _BAYS_ACROSS, octaves=4)
    if coast == "NONE":
        return np.ones(shape, np.float32)
    north, east = np.abs(np.meshgrid(*(np.linspace(-1, 1, size) for size in shape), indexing="ij"))
    if coast == "ISLAND":
        inland = _ISLAND_RADIUS - np.hypot(north, east) + _ISLAND_NOISE * noise
    else:
        inland = _ARCHIPELAGO_NOISE * (noise - np.quantile(noise, _ARCHIPELAGO_SEA_FRACTION))
    # All land lies within a rounded square, so that there is sea along the whole border.
    inland = np.minimum(inland, _MAX_LAND_RADIUS - (north**4 + east**4) ** 0.25)
    return smoothstep(inland, -_SHORE_WIDTH, _SHORE_WIDTH).astype(np.float32)


def _distances_to(lines: Sequence[Floats], shape: resampling.Shape) -> Floats:
    """Return each cell's distance to the nearest of the polylines, in cells."""
    cells = np.rint(np.vstack([resample_evenly(line, spacing=0.5) for line in lines])).astype(int)
    is_clear = np.ones(shape, bool)
    cells = cells[((cells >= 0) & (cells < shape)).all(axis=1)]
    if not len(cells):
        raise RidgeliftError("the drawn ridge lies outside the range: move it, or raise the size")
    is_clear[tuple(cells.T)] = False
    return ndimage.distance_transform_edt(is_clear)
