"""Adding crags, gullies and valley floors at the scale of a grid's own cells, without lowering its crests.

Heights are in metres. `sloping` and `rugged` are grids of weights from 0 to 1, for hillsides and for bare
rock.

A `Range` describes the real range that is imitated. Its `glacial` runs from 0 for V-shaped valleys to 1 for
troughs, and its `rounded` from 0 for sharp crests to 1 for domes. A `Flow` routes water downhill over a grid.
"""

import numpy as np

from ...geometry import resampling
from ...geometry.easing import smoothstep
from ...runtime.arrays import Floats
from ...runtime.kernels import in_parallel, kernel
from ..erosion import stream_power
from ..hydrology.drainage import Flow
from .bedrock import Bedrock, sharpen_crests
from .noise import fall_line_noise, patch_noise
from .peaks import Peaks
from .ranges import Range
from .settings import ErosionSettings

# A name that ends in GLACIAL or ROUNDED is multiplied by that property of the range. Each pair of values is
# the start and the end of a smoothstep.
_SLOPING = 0.02, 0.3  # rise over run, from flat ground to a hillside
_RUGGED = 0.93, 1.13  # rise over run, from a hillside to bare crags
_PATCH_WAVELENGTH = 45  # cells
_PATCH_SLOPE = 0.07  # rise over run that the patches add or take away
_RIB_SLOPE = 0.06  # the same for ribs, down which the rock reaches in fingers
_CREST_EXPOSURE_GLACIAL = 2.7  # rise over run that is added for each cell size that a crest stands out
_RUGGEDNESS_LOSS_ROUNDED = 0.4

# Scree and soil, as fractions of a hollow's depth or as the weights of a blur.
_SCREE_FILL = 0.5
_SCREE_FILL_GLACIAL = 0.45
_SCREE_LOSS_ON_CRAGS = 0.75
_TILL_FILL_GLACIAL = 0.8
_SMOOTHING = 0.03
_SMOOTHING_ROUNDED = 0.2
_CREST_BLUR = 0.3
_SOIL_CREST_SHARPNESS = 0.35  # as a fraction of that of rock
_CREST_WIDTH = 2  # cells
_CREST_RISE = 0.3  # cell sizes above the ground round it, at which a crest is fully sharpened

# Rock. Heights are in cell sizes of the finer grid.
_CRAG_HEIGHTS = 0.01, 0.013, 0.02  # everywhere, on slopes, and on rugged ground
_CRAG_WAVELENGTH = 5  # cells
_RIB_HEIGHTS = 0.004, 0.016, 0.07
_OUTCROP_HEIGHT = 0.25  # by which bare rock stands out of the soil
_ROUGHEST_CELL_SIZE = 8  # metres. On coarser grids, rock is smoother for its scale.
_ROUGHNESS_FALLOFF = 0.7  # as this power of the cell size
_ROUGHNESS_DEVIATION = 0.6  # of its logarithm
_STRATA_HEIGHTS = 0.06, 0.3  # on slopes, and on rugged ground
_STRATA_PATCHES = -0.6, 1.4  # standard deviations of noise
_STRATA_PATCH_WAVELENGTH = 18  # cells

# Gullies and streams.
_MAX_STEEPENING = 1.8  # times the slope on the coarser grid
_WARP_WAVELENGTH = 6  # cells
_WARP = 0.3  # cells
_INCISION_WORK = 1.5e6  # cells times steps, on each grid
_MAX_INCISION_STEPS = 2
_FINE_CELL_SIZE = 12  # metres. A finer grid is not warped, nor incised if it is too large for that work.
_ERODIBILITY = 0.075
_SMOOTH_GROUND_ERODIBILITY = 0.3  # as a fraction of that
_ERODIBILITY_DEVIATION = 0.6  # of its logarithm
_ERODIBILITY_WAVELENGTH = 30  # cells
_MAX_GULLY_AREA = 150  # cells drained, beyond which a gully cuts no faster
_MIN_SLOPE = 0.003  # rise over run
_GULLY_BLUR = 0.22  # the weight of a blur
_MAX_SEED = 1 << 20

# Valley floors.
_RIVER_AREA = 4e6  # m² drained
_FLOOR_EDGE = 0.02, 0.2  # the fraction of the cells nearby that are floor
_FLOOR_BLUR = 150  # metres
_FLOOR_FLATNESS = 0.92  # the fraction of the way to level that the ground is raised

# Eroding a terrain of the user's.
_SCALES = 8, 4, 2, 1  # cell sizes
_ROUGHENING = 0.12  # cell sizes, on a slope of 45°
_ROUGHENING_WAVELENGTH = 7  # cells
_ROUGHENING_BIAS = 0.5  # taken off the noise, so that roughening mostly lowers the ground
_MIN_NODES = 4  # along a side of a coarse grid
_ERODIBILITY_PER_STRENGTH = 0.09
_USER_ERODIBILITY_DEVIATION = 0.4
_STEPS_PER_SCALE = 3
_SUMMIT_PROMINENCE = 0.02  # of the relief
_SUMMIT_BLUR = 12  # cells


def refined(
    coarse: Floats,
    cell_size: float,
    nodes: int,
    real_range: Range,
    bedrock: Bedrock,
    random: np.random.Generator,
) -> Floats:
    """Return the heights on a grid up to twice as fine, with `nodes` along each side and detail at its scale.

    `cell_size` is that of `coarse`, which is changed in place.
    """
    shape = (nodes, nodes)
    fine_cell_size = cell_size * (len(coarse) - 1) / (nodes - 1)
    slopes = resampling.slopes(coarse, cell_size)
    patches = patch_noise(random, coarse, _PATCH_WAVELENGTH)
    broad_slopes = resampling.softened(slopes, _CREST_BLUR)  # A crest is no meadow for being level.
    sloping = smoothstep(broad_slopes, *_SLOPING)
    ribs = fall_line_noise(coarse, random)
    rugged = bare_rock(
        coarse, cell_size, broad_slopes + _PATCH_SLOPE * patches + _RIB_SLOPE * ribs, real_range
    )
    soil = sloping * np.exp(_ROUGHNESS_DEVIATION * patches)
    rock = rugged * np.float32(min(_ROUGHEST_CELL_SIZE / fine_cell_size, 1) ** _ROUGHNESS_FALLOFF)

    def amplitudes(everywhere: float, on_slopes: float, on_rugged: float) -> Floats:
        return np.float32(fine_cell_size) * (everywhere + on_slopes * soil + on_rugged * rock)

    coarse = _bury_gullies(coarse, rugged, real_range)
    crags = patch_noise(random, coarse, _CRAG_WAVELENGTH, octaves=1)
    coarse += (
        amplitudes(*_CRAG_HEIGHTS) * crags
        + amplitudes(*_RIB_HEIGHTS) * ribs
        + _OUTCROP_HEIGHT * fine_cell_size * rock
    )
    is_fine = fine_cell_size < _FINE_CELL_SIZE
    warp = None if is_fine else resampling.warp(random, coarse.shape, _WARP_WAVELENGTH, _WARP)
    heights = resampling.resized(coarse, shape, warp)

    outcrops = patch_noise(random, coarse, _STRATA_PATCH_WAVELENGTH, octaves=1)
    reliefs = amplitudes(0, *_STRATA_HEIGHTS) * smoothstep(outcrops, *_STRATA_PATCHES)
    bedrock.etch(heights, fine_cell_size, resampling.resized(reliefs, shape), random)
    talus_slope = float(np.tan(np.radians(real_range.steepest)))
    _incise(heights, fine_cell_size, rugged, np.maximum(_MAX_STEEPENING * slopes, talus_slope), random)
    rises = coarse - resampling.blurred(coarse, _CREST_WIDTH)
    crests = smoothstep(rises, 0, _CREST_RISE * cell_size)
    crests *= (1 - real_range.rounded) * (_SOIL_CREST_SHARPNESS + (1 - _SOIL_CREST_SHARPNESS) * rugged)
    sharpen_crests(heights, resampling.resized(crests, shape))
    return heights


def bare_rock(heights: Floats, cell_size: float, slopes: Floats, real_range: Range) -> Floats:
    """Return the weights for rugged ground, which is too steep or too sharp a crest to hold soil."""
    crests = np.maximum(heights - resampling.softened(heights, _CREST_BLUR), 0)
    exposure = slopes + crests * np.float32(_CREST_EXPOSURE_GLACIAL * real_range.glacial / cell_size)
    ruggedness = np.float32(1 - _RUGGEDNESS_LOSS_ROUNDED * real_range.rounded)
    return smoothstep(exposure, *_RUGGED) * ruggedness


def _incise(
    heights: Floats, cell_size: float, rugged: Floats, max_slopes: Floats, random: np.random.Generator
) -> None:
    """Cut gullies in place, most of all in rugged ground. `rugged` and `max_slopes` are coarser grids."""
    steps = int(np.clip(_INCISION_WORK / heights.size, cell_size > _FINE_CELL_SIZE, _MAX_INCISION_STEPS))
    if not steps:
        return
    noise = patch_noise(random, rugged, _ERODIBILITY_WAVELENGTH)
    erodibility = (_SMOOTH_GROUND_ERODIBILITY + rugged) * np.exp(_ERODIBILITY_DEVIATION * noise)
    erodibility = np.abs(resampling.resized(erodibility * np.float32(_ERODIBILITY / steps), heights.shape))
    max_slopes = resampling.resized(max_slopes, heights.shape)
    for _ in range(steps):
        cut_gullies(heights, cell_size, erodibility, max_slopes, int(random.integers(1, _MAX_SEED)))


def _bury_gullies(heights: Floats, rugged: Floats, real_range: Range) -> Floats:
    """Return the heights with the coarser grid's gullies under scree and soil, except on rugged ground.

    The hollows of the given `heights` are filled in place too.
    """
    scree = _SCREE_FILL + _SCREE_FILL_GLACIAL * real_range.glacial
    resampling.fill_hollows(heights, scree * (1 - _SCREE_LOSS_ON_CRAGS * rugged))
    resampling.fill_hollows(heights, _TILL_FILL_GLACIAL * real_range.glacial * (1 - rugged))
    return resampling.softened(heights, _SMOOTHING + _SMOOTHING_ROUNDED * real_range.rounded)


def cut_gullies(
    heights: Floats, cell_size: float, erodibility: Floats, max_slopes: Floats, seed: int
) -> None:
    """Erode the heights in place by one step of stream power.

    The change is blurred, which widens the gullies and leaves the rest of the ground sharp.
    """
    flow = Flow.over(heights, seed)
    change = heights.copy()
    rates = flow.areas.copy()
    in_parallel(_incision_rates, rates.size, rates.ravel(), erodibility.ravel())
    stream_power(change, flow, cell_size, rates, np.full_like(heights, _MIN_SLOPE), max_slopes)
    change -= heights
    heights += resampling.softened(change, _GULLY_BLUR)


@kernel
def _incision_rates(start: int, stop: int, areas: Floats, erodibility: Floats) -> None:
    """Replace each cell's drainage area by its rate of incision."""
    for index in range(start, stop):
        areas[index] = erodibility[index] * (np.sqrt(min(areas[index], _MAX_GULLY_AREA)) - 1)


def fill_valleys(heights: Floats, cell_size: float, depth: float, catchment_factor: float) -> Floats:
    """Fill the river valleys in place with level floors of gravel, and return a grid that is 1 on them.

    The fill deepens by `depth` metres each time that a river's drainage area grows by a factor of e.
    `catchment_factor` is how many times more a river drains than the grid shows.
    """
    flow = Flow.over(heights)
    min_area = _RIVER_AREA / catchment_factor**0.5 / cell_size**2
    # Each cell takes the drainage area and the level of the first river cell downstream of it.
    river_areas = flow.from_rivers(flow.areas, min_area)
    river_levels = flow.from_rivers(flow.filled(heights), min_area)
    levels = river_levels + depth * np.log(np.maximum(river_areas / min_area, 1))
    is_low = ((heights < levels + depth) & (river_areas >= min_area)).astype(np.float32)
    weights = resampling.blurred(is_low, _FLOOR_BLUR / cell_size)
    levels = resampling.blurred(levels * is_low, _FLOOR_BLUR / cell_size) / np.maximum(weights, 1e-6)
    rises = np.maximum(levels - heights, 0) * smoothstep(weights, *_FLOOR_EDGE)
    heights += _FLOOR_FLATNESS * rises
    return smoothstep(rises, 0, depth / 2)


def weathered(heights: Floats, cell_size: float, settings: ErosionSettings) -> Floats:
    """Return any terrain's heights with gullies cut at four scales, and slopes limited to the talus angle.

    Summits keep their heights, and no ground is raised.
    """
    random = np.random.default_rng(settings.seed)
    result = heights.copy()
    max_slopes = np.float32(np.tan(np.radians(settings.talus)))
    for coarseness in _SCALES:
        shape = tuple(max((size - 1) // coarseness + 1, _MIN_NODES) for size in heights.shape)
        before = resampling.averaged(result, shape).copy()
        coarse_cell_size = cell_size * coarseness
        slopes = np.minimum(resampling.slopes(before, coarse_cell_size), 1)
        # Pits are eroded as the lakes that they would hold, and are not filled.
        before = Flow.over(before).filled(before)
        roughness = np.float32(_ROUGHENING * coarse_cell_size * min(settings.strength, 1)) * slopes
        after = before + roughness * (
            resampling.noise(random, shape, _ROUGHENING_WAVELENGTH, octaves=2) - _ROUGHENING_BIAS
        )
        noise = resampling.noise(random, shape, _ERODIBILITY_WAVELENGTH, octaves=2)
        variation = np.exp(_USER_ERODIBILITY_DEVIATION * noise)
        erodibility = np.float32(_ERODIBILITY_PER_STRENGTH * settings.strength) * variation
        for _ in range(_STEPS_PER_SCALE):
            seed = int(random.integers(1, _MAX_SEED))
            cut_gullies(after, coarse_cell_size, erodibility, np.full(shape, max_slopes), seed)
        result += resampling.resized(np.minimum(after - before, 0), heights.shape)
    return _restore_summits(heights, result)


def _restore_summits(heights: Floats, eroded: Floats) -> Floats:
    """Return the eroded heights, raised round each summit by what that summit lost."""
    peaks = Peaks.of(heights)
    summits = peaks.cells[peaks.prominences > _SUMMIT_PROMINENCE * np.ptp(heights)]
    losses, weights = np.zeros((2, *heights.shape), np.float32)
    losses.flat[summits] = (heights - eroded).flat[summits]
    weights.flat[summits] = 1
    losses, weights = (resampling.blurred(grid, _SUMMIT_BLUR) for grid in (losses, weights))
    lone_weight = 1 / (2 * np.pi * _SUMMIT_BLUR**2)  # what the blur leaves at a summit that stands alone
    return np.minimum(eroded + losses / np.maximum(weights, lone_weight), heights)
