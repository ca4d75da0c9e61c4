"""A panorama of the land beyond a terrain: far ranges that stand in a sea of cloud, or low hills.

It has the columns and the channels of a panorama of clouds. Its rows are closest together at the horizon.
Lengths are metres, the eye is at the origin, and the sun lies towards +X.
"""

from typing import NamedTuple

import numpy as np

from ...geometry.easing import smoothstep
from ...runtime.arrays import Floats
from . import noise
from .clouds import azimuths

# A row's place from 0 to 1 is linear in arctan(Z / ROW_FOCUS), between these angles.
ROW_FOCUS, ROW_ANGLES = 0.2, (-1.373, 0.62)
_SHAPE = 640, 6144


class Land(NamedTuple):
    """A kind of land."""

    relief: float
    floor: float  # the height of its lowest ground
    snow_line: float  # as a fraction of the relief
    tree_line: float
    has_cloud_sea: bool


LANDS = {
    "SUMMER_MOUNTAINS": Land(3900.0, -2000.0, 0.66, 0.42, has_cloud_sea=True),
    "WINTER_MOUNTAINS": Land(3900.0, -2000.0, 0.1, 0.4, has_cloud_sea=True),
    "SUMMER_HILLS": Land(560.0, -190.0, 2.0, 0.6, has_cloud_sea=False),
    "WINTER_HILLS": Land(560.0, -190.0, -1.0, 0.6, has_cloud_sea=False),
}
_TILE_WIDTH, _TILE_SIZE = 31_000.0, 1024
_BASINS = (4, 1.0), (8, 0.8), (16, 0.46), (32, 0.25), (64, 0.12)  # how many across the tile, and how deep
_BASIN_CURVE = 0.62  # a power of the squared distance, between a cone's 0.5 and a bowl's 1
_WARP = 0.0022  # of the tile's width, by which ridges wander
_CRAG_SCALE, _CRAG_STEEPNESS = 9.3, 0.35  # of the tile's small copy, which gives faces their crags
_RIB_SCALE, _RIB_CYCLES, _RIB_STRETCH, _RIB_DIRECTIONS = 2.8, (16, 300), 4.0, 12
# Ribs shed their snow, and trees climb higher on them.
_RIB_STEEPNESS, _RIB_BARING, _RIB_SHELTER = 0.42, 0.2, 0.022
_NEAREST, _FARTHEST, _STEPS = 5000.0, 75_000.0, 520
_FOOTHILLS = 5000.0, 14_000.0  # distances between which the land rises to its full height
_EARTH_DIAMETER = 12.7e6
_VISIBILITY = 36_000.0  # in which the air hides the land by a factor of e
_MIST = 0.05, 0.3  # the fractions of the relief between which hills come out of the mist
_SNOW_SLIDES = 1.1, 1.25  # the gradients between which rock shows
_FOREST, _ROCK, _SNOW = 0.05, 0.13, 0.95  # albedos

_SEA_HEIGHT, _SEA_WIDTH, _SEA_RELIEF = -1150.0, 15_000.0, 42.0
_SEA_NEAREST, _SEA_FARTHEST = 250.0, 40_000.0
_SEA_SHORE = 170.0  # the height in which land comes out of the cloud
_SEA_OPACITY, _SEA_ALBEDO = 0.78, 0.85
_SEA_SCATTERING = 0.5  # the share of its sunlight that reaches the shaded sides too


def row_heights(rows: int) -> Floats:
    """Return the Z of the directions at the middle of each of a panorama's rows."""
    angles = np.interp((np.arange(rows) + 0.5) / rows, (0, 1), ROW_ANGLES)
    return (ROW_FOCUS * np.tan(angles)).astype(np.float32)


def land_panorama(kind: str, sun_elevation: float, shape: tuple[int, int] = _SHAPE) -> Floats:
    """Return the panorama of one of the `LANDS`. The sun's elevation is in degrees."""
    land, sun_gradient = LANDS[kind], float(np.tan(np.radians(sun_elevation)))
    sines, angles = row_heights(shape[0]), azimuths(shape[1])
    gradients = sines / np.sqrt(1 - sines**2)
    panorama = np.zeros((*shape, 3), np.float32)
    if land.has_cloud_sea:  # It is soft, so every other column is enough.
        sea = _cloud_sea(gradients[gradients < 0], angles[::2], sun_gradient).repeat(2, axis=1)
        panorama[gradients < 0] = (sea + np.roll(sea, 1, axis=1)) / 2
    rows, ranges, coverage = _ranges(land, gradients, angles, sun_gradient)
    panorama[rows] += coverage[..., None] * (ranges - panorama[rows])
    return panorama


def _warped(tile: Floats, random: np.random.Generator, amount: float) -> Floats:
    """Return a tile that is pushed about by noise, by this fraction of its width."""
    grid = np.mgrid[: len(tile), : len(tile)].astype(np.float32) / len(tile)
    return noise.sample(
        tile, *(axis + amount * noise.spectral(random, len(tile), (8, 160), 1.9) for axis in grid)
    )


def _alpine_tile() -> Floats:
    """Return heights from 0 to 1. Worley noise gives cirques, with arêtes between them and horns."""
    random = np.random.default_rng(3)
    heights = smoothstep(noise.spectral(random, _TILE_SIZE, (1, 3), 1.0), -3.0, 3.0) * 0.8
    for cells, depth in _BASINS:
        basins = noise.squared_distances(random, _TILE_SIZE, 2, cells) ** _BASIN_CURVE
        heights += depth * basins * (0.35 + 0.65 * heights / heights.max())
    heights = _warped(heights, random, _WARP)
    return (heights - heights.min()) / np.ptp(heights)


def _slopes(heights: Floats, cell: float) -> list[Floats]:
    """Return a tile's gradients towards the sun and across."""
    return [(np.roll(heights, -1, axis) - np.roll(heights, 1, axis)) / (2 * cell) for axis in (0, 1)]


def _incidence(along: Floats, across: Floats, sun_gradient: float) -> Floats:
    """Return the cosine at which the sun meets ground of these gradients, or 0 where that faces away."""
    return (sun_gradient - along).clip(0) / np.sqrt((1 + along**2 + across**2) * (1 + sun_gradient**2))


def _unshadowed(heights: Floats, cell: float, sun_gradient: float, softness: float) -> Floats:
    """Return 0 in a tile's own shadows and 1 outside them. `softness` blurs their edges."""
    fall = sun_gradient * cell * np.arange(2 * len(heights), dtype=np.float32)[:, None]
    sheared = np.vstack([heights, heights]) - fall
    return np.exp((sheared - np.maximum.accumulate(sheared[::-1])[::-1])[: len(heights)] / softness)


def _first_hits(sight_lines: Floats, steps: Floats, gradients: Floats) -> Floats:
    """Return the distance at which each ray meets a surface, as (columns, rows).

    `sight_lines` are the gradients from the eye to that surface, for each column at each of the `steps`.
    """
    skylines = np.maximum.accumulate(sight_lines, axis=1)
    distances = np.array([np.interp(gradients, skyline, steps) for skyline in skylines], np.float32)
    return np.minimum(distances, steps[sight_lines.argmax(axis=1), None])


def _ribs(x: Floats, y: Floats, fall_line: Floats) -> tuple[Floats, Floats]:
    """Return noise that is positive on ribs and negative in couloirs, and its gradient across them.

    Streaks are laid in the two fixed directions that are nearest to the fall line, and blended.
    """
    streaks = noise.spectral(np.random.default_rng(4), _TILE_SIZE, _RIB_CYCLES, 1.35, stretch=_RIB_STRETCH)
    ribs = 1.3 - np.abs(streaks) / 0.6  # Folding makes the crests sharp.
    flanks = np.roll(ribs, -1, axis=1) - np.roll(ribs, 1, axis=1)
    flanks /= flanks.std()
    step = np.float32(2 * np.pi / _RIB_DIRECTIONS)
    lower, total = np.floor(fall_line / step), np.zeros((2, *x.shape), np.float32)
    for angle in (lower * step, (lower + 1) * step):
        cos, sin = _RIB_SCALE * np.cos(angle), _RIB_SCALE * np.sin(angle)
        weight = np.sqrt((1 - np.abs(fall_line - angle) / step).clip(0))
        total += weight * np.array(
            [noise.sample(each, x * cos + y * sin, y * cos - x * sin) for each in (ribs, flanks)]
        )
    return total[0], total[1]


def _ranges(
    land: Land, gradients: Floats, angles: Floats, sun_gradient: float
) -> tuple[slice, Floats, Floats]:
    """Return the rows that show land, its picture in those, and how much of each pixel it covers."""
    tile, cell = _alpine_tile(), _TILE_WIDTH / _TILE_SIZE
    steps = np.geomspace(_NEAREST, _FARTHEST, _STEPS, dtype=np.float32)
    east, north = np.cos(angles)[:, None] / _TILE_WIDTH, np.sin(angles)[:, None] / _TILE_WIDTH
    fractions = noise.sample(tile, east * steps, north * steps) * smoothstep(steps, *_FOOTHILLS)
    sight_lines = (land.floor + land.relief * fractions) / steps - steps / _EARTH_DIAMETER
    skyline = sight_lines.max(axis=1, keepdims=True)
    lowest = max(land.floor, _SEA_HEIGHT) / np.mean(_FOOTHILLS) if land.has_cloud_sea else sight_lines.min()
    rows = slice(*np.searchsorted(gradients, (lowest * 1.4, skyline.max() + 0.01)))
    distances = _first_hits(sight_lines, steps, gradients[rows])

    x, y = east * distances, north * distances
    height = noise.sample(tile, x, y) * smoothstep(distances, *_FOOTHILLS)
    crags = _CRAG_SCALE * x, _CRAG_SCALE * y
    along, across = (noise.sample(slope, x, y) for slope in _slopes(tile * land.relief, cell))
    steepness, fall_line = np.hypot(along, across), np.arctan2(across, along)
    ribs, flanks = _ribs(x, y, fall_line)
    flanks *= _RIB_STEEPNESS * steepness.clip(0, 1)
    small_along, small_across = (
        _CRAG_STEEPNESS * noise.sample(slope, *crags) for slope in _slopes(tile * land.relief, cell)
    )
    along, across = (
        along + small_along - flanks * np.sin(fall_line),
        across + small_across + flanks * np.cos(fall_line),
    )
    ragged = height + 0.06 * (noise.sample(tile, *crags) - 0.4) - _RIB_SHELTER * ribs
    holds_snow = 1 - smoothstep(np.hypot(along, across) + _RIB_BARING * ribs, *_SNOW_SLIDES)
    albedo = _ROCK + (_SNOW - _ROCK) * holds_snow * smoothstep(ragged - land.snow_line, -0.01, 0.01)
    albedo += (_FOREST - albedo) * 0.9 * smoothstep(ragged - land.tree_line, 0.015, -0.015)
    sunlight = noise.sample(_unshadowed(tile * land.relief, cell, sun_gradient, cell / 3), x, y)
    sunlight *= _incidence(along, across, sun_gradient)
    channels = np.stack([albedo * sunlight, np.ones_like(albedo), albedo], axis=2)

    coverage = ((skyline - gradients[rows]) / np.gradient(gradients)[rows] + 0.5).clip(0, 1)
    if land.has_cloud_sea:
        coverage *= smoothstep(
            land.floor + land.relief * (3 * height + ragged) / 4 - _SEA_HEIGHT, 0, _SEA_SHORE
        )
    else:
        coverage *= smoothstep(height, *_MIST)
    return rows, (channels * np.exp(-distances / _VISIBILITY)[..., None]).swapaxes(0, 1), coverage.T


def _cloud_sea(gradients: Floats, angles: Floats, sun_gradient: float) -> Floats:
    """Return the rows of a panorama that look down, with these gradients, on the top of a layer of cloud."""
    random, cell = np.random.default_rng(6), _SEA_WIDTH / _TILE_SIZE
    lumps = _warped(noise.billows(random, _TILE_SIZE, 2, (16, 32, 64, 128)), random, 0.002)
    tile = 0.8 * lumps + noise.spectral(random, _TILE_SIZE, (2, 300), 1.8)
    heights = _SEA_RELIEF * tile
    along, across = _slopes(heights, cell)
    direct = _incidence(along, across, sun_gradient) * _unshadowed(heights, cell, sun_gradient, _SEA_RELIEF)
    level = sun_gradient / float(np.hypot(1, sun_gradient))
    sunlight = _SEA_ALBEDO * (direct + _SEA_SCATTERING * (level - direct))

    steps = np.geomspace(_SEA_NEAREST, _SEA_FARTHEST, _STEPS, dtype=np.float32)
    east, north = np.cos(angles)[:, None] / _SEA_WIDTH, np.sin(angles)[:, None] / _SEA_WIDTH
    sight_lines = (_SEA_HEIGHT + noise.sample(heights, east * steps, north * steps)) / steps
    distances = _first_hits(sight_lines, steps, gradients)
    x, y = east * distances, north * distances
    thickness = smoothstep(noise.sample(tile, x, y), -3.5, 1.0)
    channels = thickness * noise.sample(sunlight, x, y), np.ones_like(thickness), 0.7 + 0.3 * thickness
    clarity = np.exp(-np.maximum(distances, 0.7 * _SEA_HEIGHT / gradients) / _VISIBILITY)
    return (np.stack(channels, axis=2) * _SEA_OPACITY * clarity[..., None]).swapaxes(0, 1)
