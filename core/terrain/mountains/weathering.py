"""Crags, gullies and valley floors, at the scale of a grid's own cells. Crests are not lowered."""

import numpy as np

from ...geometry import resampling
from ...runtime.arrays import Floats
from ...runtime.kernels import in_parallel, kernel
from ..erosion import stream_power
from ..hydrology.drainage import Flow
from .peaks import Peaks
from .ranges import Range
from .settings import ErosionSettings

_CUTTING, _CRAGS, _BLOCKS = 0.17, 0.2, 0.42
_WORK = 2e7  # cells times steps of cutting, on each grid
_BEDS = 11  # cells of height from one hard bed of rock to the next
_GULLY = 150  # cells drained, beyond which one cuts no faster
_STREAM, _DEEPEST_BED = 70, 4.0  # cells drained, and metres
_LEAST_GRADE = 0.003
_RIVER = 4e6  # m² drained


def refined(
    coarse: Floats, cell: float, nodes: int, wanted: Range, random: np.random.Generator, is_last: bool
) -> Floats:
    """On a grid up to twice as fine, with detail at its scale."""
    shape, fine = (nodes, nodes), cell * (len(coarse) - 1) / (nodes - 1)
    steepest, slopes = float(np.tan(np.radians(wanted.steepest))), resampling.slopes(coarse, cell)
    sloping, patches = (
        resampling.smoothstep(slopes, 0.02, 0.3),
        resampling.noise(random, coarse.shape, 45, 3, 0.7),
    )
    rugged = resampling.smoothstep(slopes + 0.2 * patches, 0.55, 1.1) * np.float32(1 - 0.4 * wanted.rounded)
    # Scree and soil bury the last grid's gullies, except on the crags.
    resampling.fill_hollows(coarse, (0.5 + 0.45 * wanted.glacial) * (1 - 0.75 * rugged))
    resampling.fill_hollows(coarse, 0.8 * wanted.glacial * (1 - rugged))
    coarse = resampling.softened(coarse, 0.03 + 0.2 * wanted.rounded)
    crests = np.maximum(coarse - resampling.softened(coarse, 0.3), 0)
    coarse += np.float32(0.6 * wanted.glacial * (1 - wanted.rounded)) * crests  # Resampling would blunt them.
    rough = np.float32(_CRAGS * fine * (0.5 + 0.5 * wanted.glacial)) * (0.02 + 0.24 * sloping + 0.76 * rugged)
    coarse += rough * (
        resampling.noise(random, coarse.shape, 5) + 0.55 * random.standard_normal(coarse.shape, np.float32)
    )
    # Hard beds stand out as cliff bands, which dip and peter out.
    beds = coarse * np.float32(2 * np.pi / (_BEDS * fine)) + 2.5 * resampling.noise(
        random, coarse.shape, 60, 3, 0.45
    )
    coarse += (
        np.float32(0.8 * fine * wanted.glacial)
        * sloping
        * resampling.smoothstep(patches, 0.2, 1.6)
        * np.sin(beds)
    )

    limits = resampling.resized(np.maximum(1.8 * resampling.slopes(coarse, cell), steepest), shape)
    heights = resampling.resized(coarse, shape, resampling.warp(random, coarse.shape, 6, 0.3))
    steps = int(np.clip(_WORK / heights.size, 1, 3))
    cutting = (0.12 + rugged) * np.exp(0.6 * resampling.noise(random, coarse.shape, 30, 2))
    cutting = np.abs(resampling.resized(cutting * np.float32(_CUTTING / steps), shape))
    for _ in range(steps):
        areas = cut_gullies(heights, fine, cutting, limits, int(random.integers(1, 1 << 20)))
    if is_last:  # Streams get beds, which deepen as they go.
        is_stream = areas > _STREAM
        heights[is_stream] -= min(0.3 * fine, _DEEPEST_BED) * np.minimum(
            np.log(areas[is_stream] / _STREAM) / 3.5, 1
        )
    # Bare rock is broken at every scale.
    blocks = resampling.softened(random.standard_normal(shape, np.float32), 0.17)
    blocks *= resampling.resized(np.float32(_BLOCKS * fine) * (0.008 + 0.1 * sloping + rugged**2), shape)
    return heights + blocks


def cut_gullies(heights: Floats, cell: float, cutting: Floats, steepest: Floats, seed: int) -> Floats:
    """One step of stream power, which returns the cells drained. Only the change is blurred."""
    flow, change = Flow.over(heights, seed), heights.copy()
    rates = flow.areas.copy()
    in_parallel(_rates, rates.size, rates.ravel(), cutting.ravel())
    stream_power(change, flow, cell, rates, np.full_like(heights, _LEAST_GRADE), steepest)
    change -= heights
    heights += resampling.softened(change, 0.22)
    return flow.areas


@kernel
def _rates(start: int, stop: int, areas: Floats, cutting: Floats) -> None:
    for cell in range(start, stop):
        areas[cell] = cutting[cell] * (np.sqrt(min(areas[cell], _GULLY)) - 1)


def fill_valleys(heights: Floats, cell: float, depth: float, catchment: float) -> Floats:
    """Gravel makes level floors along the rivers, deeper as they grow. Returns what is then floor."""
    flow = Flow.over(heights)
    least = _RIVER / catchment**0.5 / cell**2
    drained = flow.from_rivers(flow.areas, least)
    levels = flow.from_rivers(flow.filled(heights), least) + depth * np.log(np.maximum(drained / least, 1))
    is_low = ((heights < levels + depth) & (drained >= least)).astype(np.float32)
    weights = resampling.blurred(is_low, 150 / cell)
    levels = resampling.blurred(levels * is_low, 150 / cell) / np.maximum(weights, 1e-6)
    rises = np.maximum(levels - heights, 0) * resampling.smoothstep(weights, 0.02, 0.2)
    heights += 0.92 * rises
    return resampling.smoothstep(rises, 0, depth / 2)


def weathered(heights: Floats, cell: float, settings: ErosionSettings) -> Floats:
    """Any terrain: gullies are cut at four scales, and slopes give way. Summits keep their heights."""
    random, result = np.random.default_rng(settings.seed), heights.copy()
    steepest = np.float32(np.tan(np.radians(settings.talus)))
    for coarseness in (8, 4, 2, 1):
        shape = tuple(max((size - 1) // coarseness + 1, 4) for size in heights.shape)
        before, own = resampling.averaged(result, shape).copy(), cell * coarseness
        slopes = np.minimum(resampling.slopes(before, own), 1)
        # Pits are eroded as the lakes that they would hold, and are not filled.
        before = Flow.over(before).filled(before)
        after = before + np.float32(0.12 * own * min(settings.strength, 1)) * slopes * (
            resampling.noise(random, shape, 7, 2) - 0.5
        )
        cutting = np.float32(0.09 * settings.strength) * np.exp(0.4 * resampling.noise(random, shape, 30, 2))
        for _ in range(3):
            cut_gullies(after, own, cutting, np.full(shape, steepest), int(random.integers(1, 1 << 20)))
        result += resampling.resized(np.minimum(after - before, 0), heights.shape)
    peaks = Peaks.of(heights)
    summits = peaks.cells[peaks.prominences > 0.02 * np.ptp(heights)]
    losses, weights = np.zeros((2, *heights.shape), np.float32)
    losses.flat[summits], weights.flat[summits] = (heights - result).flat[summits], 1
    losses, weights = (resampling.blurred(each, 12) for each in (losses, weights))
    return np.minimum(result + losses / np.maximum(weights, 1 / (2 * np.pi * 12**2)), heights)
