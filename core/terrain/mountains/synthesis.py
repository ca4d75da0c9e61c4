"""From statistics to heights: lay out the ridges, let rivers grade the land, and weather each finer scale."""

from dataclasses import dataclass

import numpy as np

from ...geometry import resampling
from ...runtime import progress
from ...runtime.arrays import Floats
from ..hydrology.drainage import Flow
from . import lakes
from .layout import Layout
from .peaks import Peaks, match_heights, match_prominences
from .river_grading import Grading
from .settings import Direction, RangeSettings
from .weathering import fill_valleys, refined

_STEPS = 14, 10, 6, 4, 3  # of grading, between one change of the ground and the next
_FEWEST_TO_RANK = 8  # peaks
_RISE = 2e-3  # metres a cell, which float32 can still tell at any height


@dataclass(frozen=True)
class Mountains:
    heights: Floats  # in metres above the sea
    cell: float
    has_sea: bool


def synthesise(settings: RangeSettings, direction: Direction, preview: bool = False) -> Mountains:
    """A preview is the coarsest grid, which the rest is built on."""
    with progress.stage("Laying out ridges and rivers", 0, 0.1):
        layout, random = Layout.of(settings, direction), np.random.default_rng([settings.seed, 1])
        wanted, grading = layout.wanted, Grading.of(layout, random)
        grading.run(_STEPS[0])
        grading.bend(1, 3500, min(230, settings.size / 60))
        grading.run(_STEPS[1])
        grading.raise_to_ranks()
        grading.run(_STEPS[2])
        grading.raise_to_ranks()
        coarse = match_heights(grading.heights, Peaks.of(grading.heights), wanted, layout.count)
    if preview:
        return Mountains(coarse, grading.cell, wanted.floor < 0)

    with progress.stage("Grading valleys", 0.1, 0.2):
        grading.bend(2, 7 * grading.cell, 0.45 * grading.cell)
        grading.run(_STEPS[3])
        grading.raise_to_ranks()
        grading.run(_STEPS[4])
        grading.raise_to_ranks()
        heights, cell = grading.heights, grading.cell
        match_prominences(heights, Peaks.of(heights), wanted, layout.count)
        floors = fill_valleys(
            heights, cell, layout.relief * (0.003 + 0.006 * wanted.glacial), layout.catchment
        )
        basins = lakes.basins(heights, cell, floors, settings.lakes * wanted.glacial, layout.relief, random)
    shape = (settings.resolution,) * 2
    while len(heights) < 0.9 * settings.resolution:
        nodes = 2 * len(heights) - 1
        nodes = settings.resolution if nodes > 0.9 * settings.resolution else nodes
        start, end = (0.2 + 0.55 * (each / settings.resolution) ** 2 for each in (len(heights), nodes))
        with progress.stage("Eroding", start, end):
            heights, cell = (
                refined(heights, cell, nodes, wanted, random, nodes == settings.resolution),
                settings.size / (nodes - 1),
            )
    with progress.stage("Matching the peaks", 0.75, 0.88):
        heights, cell = resampling.averaged(heights, shape), settings.size / (settings.resolution - 1)
        sample = heights if heights.size < 2e6 else resampling.resized(heights, (1025, 1025))
        heights = match_heights(heights, Peaks.of(sample), wanted, layout.count)
        for _ in range(2 if heights.size < 2e6 else 1):
            match_prominences(heights, Peaks.of(heights), wanted, layout.count)
        if layout.count < _FEWEST_TO_RANK:  # Chance would decide how high these few stand.
            heights -= (heights - heights.min()) * (1 - (coarse.max() - heights.min()) / np.ptp(heights))
    with progress.stage("Draining", 0.88, 1):
        return Mountains(_drained(heights, resampling.resized(basins, shape)), cell, wanted.floor < 0)


def _drained(heights: Floats, basins: Floats) -> Floats:
    """Every pit is filled but for the lakes."""
    heights -= basins
    filled = Flow.over(heights).filled(heights, _RISE)
    np.copyto(filled, heights, where=lakes.under_water(filled - heights, basins))
    return filled
