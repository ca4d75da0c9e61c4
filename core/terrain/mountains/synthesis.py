"""Generating a range's heights from its statistics.

The main ridges are laid out, rivers and glaciers erode the land between them, detail is added on ever finer
grids, landforms are drawn on the finest, and the peaks are matched to the heights and prominences of the real
range. A `Layout` has the ridges, the `count` of peaks to make, and that range's statistics as its `target`.
"""

from dataclasses import dataclass

import numpy as np

from ...geometry import resampling
from ...runtime import progress
from ...runtime.arrays import Floats
from ..hydrology.drainage import Flow
from . import lakes
from .bedrock import Bedrock
from .glaciers import carve_troughs
from .landforms import Landforms
from .layout import Layout
from .peaks import Peaks, match_heights, match_prominences
from .river_grading import RiverGrading
from .settings import Direction, RangeSettings
from .weathering import fill_valleys, refined

_EROSION_STEPS = 14, 10, 6, 4, 3  # in each run of river erosion
_MIN_PEAKS_TO_MATCH = 8  # Fewer peaks than this are no sample of a distribution.
_FILL_RISE = 2e-3  # metres from cell to cell in a filled pit, which float32 still resolves at any height
_WARP_WAVELENGTH = 3500  # metres
_MAX_WARP = 230  # metres
_SIZE_PER_WARP = 60  # A small range is warped less.
_FINE_WARP_WAVELENGTH = 7  # cells
_FINE_WARP = 0.45  # cells
_VALLEY_FILL = 0.003  # of the relief
_VALLEY_FILL_GLACIAL = 0.006  # more, in a fully glacial range
_MATCHING_BLUR = 1.5  # cells
_MATCHING_PASSES = 3
_NEARLY_FINAL = 0.9  # A grid with this fraction of the resolution is not refined again.
# Landforms are planned on the first grid that is fine enough. A large one may be coarser, to save time.
_LANDFORM_NODES = 513, 1025
_LANDFORM_CELL_SIZES = 48, 64  # metres
_PEAK_SAMPLE_CELL_SIZE = 36  # metres


@dataclass(frozen=True)
class Mountains:
    """A generated range on a square grid."""

    heights: Floats  # in metres above the sea
    cell_size: float  # metres
    has_sea: bool


def synthesise(settings: RangeSettings, direction: Direction, preview: bool = False) -> Mountains:
    """Return a range at the settings' resolution, or for a `preview` only its coarsest grid.

    `direction` is the user's art direction: maps of where the mountains are and how high, and drawn ridges.
    """
    with progress.stage("Laying out ridges and rivers", 0, 0.1):
        layout = Layout.of(settings, direction)
        random = np.random.default_rng([settings.seed, 1])  # a stream apart from the layout's
        target = layout.target
        grading = RiverGrading.of(layout, random)
        # Erosion alternates with warps, which bend grid-aligned rivers, and with rescaling, since it wears
        # the peaks down.
        grading.run(_EROSION_STEPS[0])
        grading.warp_by(min(_MAX_WARP, settings.size / _SIZE_PER_WARP), _WARP_WAVELENGTH)
        grading.run(_EROSION_STEPS[1])
        grading.scale_to_peak_heights()
        grading.run(_EROSION_STEPS[2])
        grading.scale_to_peak_heights()
        # One rising curve maps the heights so that the peaks have the real range's.
        coarse = match_heights(grading.heights, Peaks.of(grading.heights), target, layout.count)
    has_sea = target.floor < 0  # The floor is the height at which the rivers leave.
    if preview:
        return Mountains(coarse, grading.cell_size, has_sea)

    with progress.stage("Grading valleys", 0.1, 0.2):
        grading.warp_by(
            _FINE_WARP * grading.cell_size, _FINE_WARP_WAVELENGTH * grading.cell_size, refinement=2
        )
        grading.run(_EROSION_STEPS[3])
        grading.scale_to_peak_heights()
        grading.run(_EROSION_STEPS[4])
        carve_troughs(grading.heights, grading.cell_size, layout, random)
        grading.scale_to_peak_heights()
        heights = grading.heights
        cell_size = grading.cell_size
        heights += _prominence_change(heights, layout)
        # Sediment flattens the floor of each valley that drains enough land.
        fill_depth = layout.relief * (_VALLEY_FILL + _VALLEY_FILL_GLACIAL * target.glacial)
        floors = fill_valleys(heights, cell_size, fill_depth, layout.catchment_factor)
        basins = lakes.basin_depths(
            heights, cell_size, floors, settings.lakes * target.glacial, layout.relief, random
        )
    bedrock = Bedrock.of(len(heights), cell_size, random)
    landforms = None
    final_cell_size = settings.size / (settings.resolution - 1)
    while len(heights) < _NEARLY_FINAL * settings.resolution:
        nodes = 2 * len(heights) - 1
        if nodes > _NEARLY_FINAL * settings.resolution:
            nodes = settings.resolution
        # Progress goes from 0.2 to 0.75 with the number of cells.
        start, end = (0.2 + 0.55 * (count / settings.resolution) ** 2 for count in (len(heights), nodes))
        with progress.stage("Eroding", start, end):
            # This resamples the heights to a finer grid, and weathers them at its scale.
            heights = refined(heights, cell_size, nodes, target, bedrock, random)
            cell_size = settings.size / (nodes - 1)
            if landforms is None and cell_size < np.interp(nodes, _LANDFORM_NODES, _LANDFORM_CELL_SIZES):
                landforms = Landforms.of(heights, cell_size, final_cell_size, layout, bedrock, random)
    if landforms:
        landforms.add_to(heights, cell_size, random)
    shape = (settings.resolution,) * 2
    with progress.stage("Matching the peaks", 0.75, 0.88):
        heights = resampling.averaged(heights, shape)
        heights = _match_peaks(heights, final_cell_size, layout)
        if layout.count < _MIN_PEAKS_TO_MATCH:
            # Chance would decide how high these few stand, so the highest gets its height in the preview.
            scale = (coarse.max() - heights.min()) / np.ptp(heights)
            heights -= (heights - heights.min()) * (1 - scale)
    with progress.stage("Draining", 0.88, 1):
        heights = _drained(heights, resampling.resized(basins, shape))
    return Mountains(heights, final_cell_size, has_sea)


def _prominence_change(heights: Floats, layout: Layout, passes: int = 1) -> Floats:
    """Return the metres to add that move the peaks towards the real range's prominences.

    The change is smooth, so a summit that is lowered keeps its edges.
    """
    result = heights.copy()
    for _ in range(passes):
        matched = result.copy()
        match_prominences(matched, Peaks.of(result), layout.target, layout.count)  # in place
        result += resampling.blurred(matched - result, _MATCHING_BLUR)
    return result - heights


def _match_peaks(heights: Floats, cell_size: float, layout: Layout) -> Floats:
    """Return the heights, reshaped so that their peaks are as high and as prominent as the real range's.

    A peak's prominence is its height above the highest pass that leads to higher ground.
    """
    step = max(round(_PEAK_SAMPLE_CELL_SIZE / cell_size), 1)
    sample_shape = ((len(heights) - 1) // step + 1,) * 2
    # Most of the change is made smoothly on a coarser grid.
    sample = resampling.resized(heights, sample_shape)
    change = _prominence_change(sample, layout, _MATCHING_PASSES)
    heights = heights + resampling.resized(change, heights.shape)
    heights = match_heights(heights, Peaks.of(sample + change), layout.target, layout.count)
    match_prominences(heights, Peaks.of(heights), layout.target, layout.count)
    return heights


def _drained(heights: Floats, basins: Floats) -> Floats:
    """Return the heights with the lakes' basins dug, and every other pit filled so that it drains.

    `basins` is how many metres to dig each cell. It is subtracted from `heights` in place.
    """
    heights -= basins
    filled = Flow.over(heights).filled(heights, _FILL_RISE)
    np.copyto(filled, heights, where=lakes.under_water(filled - heights, basins))
    return filled
