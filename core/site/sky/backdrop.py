"""A panorama of the land beyond a terrain: far ranges that stand in a sea of cloud, or low hills.

It has the columns and the channels of a panorama of clouds. Its rows are closest together at the horizon.
Lengths are metres, the eye is at the origin, and the sun lies towards +X.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Floats
from . import noise
from .clouds import PANORAMA_SHAPE, azimuths

# A row's place from 0 to 1 is linear in arctan(Z / ROW_FOCUS), between these angles.
ROW_FOCUS, ROW_ANGLES = 0.4, (-1.19, 0.42)


class Land(NamedTuple):
    """A kind of land."""

    relief: float
    floor: float  # the height of its lowest ground
    snow_line: float  # as a fraction of the relief
    has_cloud_sea: bool


LANDS = {
    "SUMMER_MOUNTAINS": Land(2500.0, -1150.0, 0.8, has_cloud_sea=True),
    "WINTER_MOUNTAINS": Land(2500.0, -1150.0, 0.1, has_cloud_sea=True),
    "SUMMER_HILLS": Land(520.0, -190.0, 2.0, has_cloud_sea=False),
    "WINTER_HILLS": Land(520.0, -190.0, -1.0, has_cloud_sea=False),
}
_TILE_WIDTH, _TILE_SIZE = 64_000.0, 1024
_RIDGE_CYCLES = 4, 9, 20, 44, 100, 220  # across the tile
_RIDGE_GAIN = 0.47
_NEAREST, _FARTHEST, _STEPS = 4000.0, 70_000.0, 560
_FOOTHILLS = 4000.0, 15_000.0  # distances between which the land rises to its full height
_EARTH_DIAMETER = 12.7e6
_VISIBILITY = 27_000.0  # in which the air hides the land by a factor of e
_MIST = 0.18, 0.4  # the fractions of the relief between which the land comes out of the mist
_TREE_LINE = 0.5  # of the relief
_SNOW_SLIDES = 0.65, 1.0  # the gradients between which rock shows
_FOREST, _ROCK, _SNOW = 0.05, 0.17, 0.9  # albedos

_SEA_DEPTH, _SEA_WIDTH, _SEA_RELIEF = 2400.0, 21_000.0, 75.0
_SEA_OPACITY, _SEA_ALBEDO = 0.75, 0.55
_SEA_SCATTERING = 0.25  # the share of its sunlight that reaches the shaded sides too


def row_heights(rows: int) -> Floats:
    """Return the Z of the directions at the middle of each of a panorama's rows."""
    angles = np.interp((np.arange(rows) + 0.5) / rows, (0, 1), ROW_ANGLES)
    return (ROW_FOCUS * np.tan(angles)).astype(np.float32)


def land_panorama(kind: str, sun_elevation: float, shape: tuple[int, int] = PANORAMA_SHAPE) -> Floats:
    """Return the panorama of one of the `LANDS`. The sun's elevation is in degrees."""
    land, sun_gradient = LANDS[kind], float(np.tan(np.radians(sun_elevation)))
    sines, angles = row_heights(shape[0]), azimuths(shape[1])
    gradients = sines / np.sqrt(1 - sines**2)
    panorama = np.zeros((*shape, 3), np.float32)
    if land.has_cloud_sea:
        panorama[gradients < 0] = _cloud_sea(gradients[gradients < 0], angles, sun_gradient)
    ranges, coverage = _ranges(land, gradients, angles, sun_gradient)
    return panorama + coverage[..., None] * (ranges - panorama)


def _ridged_tile() -> Floats:
    """Return heights from 0 to 1: Musgrave's ridged multifractal, which is roughest on its ridges."""
    random = np.random.default_rng(3)
    heights, weight = np.zeros((_TILE_SIZE, _TILE_SIZE), np.float32), np.ones((), np.float32)
    for octave, cycles in enumerate(_RIDGE_CYCLES):
        band = noise.spectral(random, _TILE_SIZE, (0.7 * cycles, 1.4 * cycles), 1.0)
        ridges = weight * (1 - 0.42 * np.abs(band)).clip(0) ** 1.5
        heights += _RIDGE_GAIN**octave * ridges
        weight = (0.25 + 1.0 * ridges).clip(0, 1)
    return (heights - heights.min()) / np.ptp(heights)


def _sunlit(heights: Floats, cell: float, sun_gradient: float, softness: float) -> tuple[Floats, Floats]:
    """Return a tile's sunlight, with its own shadows, and its gradient. `softness` blurs their edges."""
    along, across = ((np.roll(heights, -1, axis) - np.roll(heights, 1, axis)) / (2 * cell) for axis in (0, 1))
    gradient = np.hypot(along, across)
    incidence = (sun_gradient - along) / (np.hypot(1, gradient) * float(np.hypot(1, sun_gradient)))
    fall = sun_gradient * cell * np.arange(2 * len(heights), dtype=np.float32)[:, None]
    sheared = np.vstack([heights, heights]) - fall
    shadow_depth = (np.maximum.accumulate(sheared[::-1])[::-1] - sheared)[: len(heights)]
    return incidence.clip(0) * np.exp(-shadow_depth / softness), gradient


def _ranges(land: Land, gradients: Floats, angles: Floats, sun_gradient: float) -> tuple[Floats, Floats]:
    """Return the land's panorama, and how much of each pixel it covers."""
    tile, cell = _ridged_tile(), _TILE_WIDTH / _TILE_SIZE
    sunlight, steepness = _sunlit(tile * land.relief, cell, sun_gradient, cell / 2)
    steps = np.geomspace(_NEAREST, _FARTHEST, _STEPS, dtype=np.float32)
    east, north = np.cos(angles)[:, None] / _TILE_WIDTH, np.sin(angles)[:, None] / _TILE_WIDTH
    fractions = noise.sample(tile, east * steps, north * steps) * noise.ramp(steps, *_FOOTHILLS)
    sight_lines = (land.floor + land.relief * fractions) / steps - steps / _EARTH_DIAMETER
    skylines = np.maximum.accumulate(sight_lines, axis=1)
    rows = slice(*np.searchsorted(gradients, (skylines.min(), skylines.max() + 0.01)))
    distances = np.array([np.interp(gradients[rows], skyline, steps) for skyline in skylines], np.float32)
    distances = np.minimum(distances, steps[sight_lines.argmax(axis=1), None])

    x, y = east * distances, north * distances
    height = noise.sample(tile, x, y) * noise.ramp(distances, *_FOOTHILLS)
    patches = noise.sample(noise.spectral(np.random.default_rng(4), 512, (12, 200), 0.9), 3 * x, 3 * y)
    ragged = height + 0.035 * patches
    holds_snow = 1 - noise.ramp(noise.sample(steepness, x, y) + 0.12 * patches, *_SNOW_SLIDES)
    albedo = _ROCK + (_SNOW - _ROCK) * holds_snow * noise.ramp(ragged - land.snow_line, -0.03, 0.03)
    albedo += (_FOREST - albedo) * 0.9 * noise.ramp(height + 0.06 * patches - _TREE_LINE, 0.04, -0.04)
    channels = np.stack([albedo * noise.sample(sunlight, x, y), np.ones_like(albedo), albedo], axis=2)
    inside = ((skylines[:, -1:] - gradients[rows]) / np.gradient(gradients)[rows] + 0.5).clip(0, 1)

    panorama = np.zeros((len(gradients), len(angles), 3), np.float32)
    coverage = np.zeros(panorama.shape[:2], np.float32)
    panorama[rows] = (channels * np.exp(-distances / _VISIBILITY)[..., None]).swapaxes(0, 1)
    coverage[rows] = (inside * noise.ramp(height + 0.012 * patches, *_MIST)).T
    return panorama, coverage


def _cloud_sea(gradients: Floats, angles: Floats, sun_gradient: float) -> Floats:
    """Return the rows of a panorama that look down, with these gradients, on the top of a layer of cloud."""
    random, size = np.random.default_rng(6), 1024
    grid = np.mgrid[:size, :size].astype(np.float32) / size
    swirled = (axis + 0.003 * noise.spectral(random, size, (8, 120), 1.7) for axis in grid)
    lumps = noise.sample(noise.billows(random, size, 2, (16, 32, 64, 128)), *swirled)
    heights = 0.6 * lumps + noise.spectral(random, size, (2, 200), 1.9)
    direct, _ = _sunlit(_SEA_RELIEF * heights, _SEA_WIDTH / size, sun_gradient, 2 * _SEA_RELIEF)
    level = sun_gradient / float(np.hypot(1, sun_gradient))
    sunlight = _SEA_ALBEDO * (direct + _SEA_SCATTERING * (level - direct))
    distances = (-_SEA_DEPTH / gradients)[:, None]
    x, y = distances * np.cos(angles) / _SEA_WIDTH, distances * np.sin(angles) / _SEA_WIDTH
    thickness = noise.ramp(noise.sample(heights, x, y), -2.2, 0.8)
    channels = thickness * noise.sample(sunlight, x, y), np.ones_like(thickness), 0.6 + 0.4 * thickness
    return np.stack(channels, axis=2) * _SEA_OPACITY * np.exp(-distances / _VISIBILITY)[..., None]
