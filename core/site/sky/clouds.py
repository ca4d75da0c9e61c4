"""Pictures of clouds: a panorama of cumulus, which is ray-marched through a volume, and a tile of cirrus.

A panorama is (rows, columns, 3). Its columns go once round, anticlockwise, with the sun in the middle. Its
channels are the sunlight that a pixel sends to the eye, its opacity, and the skylight that it sends. The
sky gives them their colours, so one picture serves many times of day.

Lengths are metres. The sun lies towards +X, and heights are above the clouds' base.
"""

from functools import cache

import numpy as np

from ...geometry.easing import smoothstep
from ...runtime.arrays import Floats
from . import noise

CLOUD_THRESHOLDS = {"FEW": 1.4, "SCATTERED": 0.95, "BROKEN": 0.1}  # in deviations of the weather map
_SHAPE = 512, 4096
_BASE_ALTITUDE = 1700.0
_EARTH_DIAMETER = 12.7e6
_NEAREST, _FARTHEST, _STEP_RATIO = 900.0, 45_000.0, 1.009
_THINNING = 18_000.0  # the distance in which the weather map loses one deviation
_CLEAR_OVERHEAD = 900.0, 1900.0  # distances between which clouds begin
_SUNBEAM_WIDTH, _SUNBEAM_LENGTH = 700.0, 5000.0  # of the gap through which the sun shines
_VISIBILITY = 19_000.0  # in which the air hides a cloud by a factor of e

_MAP_WIDTH, _MAP_SIZE, _MAP_CYCLES = 32_000.0, 512, (4.5, 90)
_MAP_DEPTH = 400.0  # into a cloud, for each deviation of the map
_TAPER, _ROUNDING = 0.85, 1500.0  # A cloud draws in by this for each metre up, and faster near its top.
_LUMPS = (2900.0, 95.0), (790.0, 48.0), (250.0, 20.0)  # the width of each tile of billows, and its deviation
_LUMP_REACH = 200.0  # the most that they add
_BASE_SHARPNESS, _BASE_ROUGHNESS = 1.3, 0.42
_EDGE_DEPTH = 170.0  # in which a cloud reaches its full density
_FREE_PATH = 36.0  # of light, at that density
_FEATHERING = 2.2  # a power of the opacity, which keeps bright edges soft
_SHADOW_STEPS = 25.0, 70.0, 150.0, 290.0, 520.0, 900.0
_SCATTERING_ORDERS = (0.62, 0.75), (0.38, 0.14)  # each one's weight, and its factor on optical depth
_SKYLIGHT_AT_BASE, _SKYLIGHT_HEIGHT = 0.62, 450.0

_CIRRUS_SIZE = 1024


def azimuths(columns: int) -> Floats:
    """Return the angle from the sun, in radians, of the middle of each of a panorama's columns."""
    return ((np.arange(columns, dtype=np.float32) + 0.5) / columns - 0.5) * np.float32(2 * np.pi)


def cumulus_panorama(cover: str, sun_elevation: float, shape: tuple[int, int] = _SHAPE) -> Floats:
    """Return the sky's upper half, with rows that are even in Z. The sun's elevation is in degrees."""
    volume = _Volume(CLOUD_THRESHOLDS[cover])
    sines = (np.arange(shape[0], dtype=np.float32) + 0.5) / shape[0]
    gradients, angles = sines / np.sqrt(1 - sines**2), azimuths(shape[1])
    opacity, distances = _march(volume, angles, gradients)
    columns, rows = np.nonzero(opacity > 1 / 255)
    opacity, distances = opacity[columns, rows], distances[columns, rows]

    def positions() -> tuple[Floats, Floats, Floats]:
        heights = _heights(distances, gradients[rows])
        return distances * np.cos(angles[columns]), distances * np.sin(angles[columns]), heights

    for _ in range(2):  # A long step ends deep inside a cloud, so it is brought back to the surface.
        overshoot = volume.depth(*positions()) - _EDGE_DEPTH
        distances = distances - overshoot.clip(0, distances * (_STEP_RATIO - 1) / 2)
    x, y, z = positions()
    skylight = _SKYLIGHT_AT_BASE + (1 - _SKYLIGHT_AT_BASE) * (z / _SKYLIGHT_HEIGHT).clip(0, 1)
    channels = _sunlight(volume, x, y, z, sun_elevation), np.ones_like(z), skylight
    panorama = np.zeros((*shape, 3), np.float32)
    panorama[rows, columns] = (np.array(channels) * opacity**_FEATHERING * np.exp(-distances / _VISIBILITY)).T
    panorama[1:-1] = (panorama[:-2] + 2 * panorama[1:-1] + panorama[2:]) / 4  # This hides the steps.
    return panorama


class _Volume:
    """A field of cumulus: mounds over a weather map, with flat bases and billowing sides."""

    def __init__(self, threshold: float) -> None:
        self._map = noise.spectral(np.random.default_rng(5), _MAP_SIZE, _MAP_CYCLES, 1.95) - threshold

    def footprint(self, x: Floats, y: Floats) -> Floats:
        """Return how far inside a cloud's outline these positions are."""
        overhead = 1 - smoothstep(np.hypot(x, y), *_CLEAR_OVERHEAD)
        sunbeam = np.exp(-((y / _SUNBEAM_WIDTH) ** 2) - (x / _SUNBEAM_LENGTH - 0.7) ** 2 * 4)
        weather = noise.sample(self._map, x / _MAP_WIDTH, y / _MAP_WIDTH)
        thinning = np.hypot(x, y) / _THINNING  # Far clouds would otherwise pile up into a wall.
        return _MAP_DEPTH * (weather - 3 * overhead - 2 * sunbeam - thinning)

    def depth(self, x: Floats, y: Floats, z: Floats, footprint: Floats | None = None) -> Floats:
        """Return about how far inside a cloud these positions are. The arrays are broadcast."""
        cube = _billow_cube()
        size = len(cube)
        lumps = np.zeros((), np.float32)
        for width, deviation in _LUMPS:
            i, j, k = (np.floor(axis * (size / width)).astype(np.int32) & (size - 1) for axis in (x, y, z))
            lumps = lumps + deviation * cube.take((i * size + j) * size + k)
        mound = (self.footprint(x, y) if footprint is None else footprint) - z * (_TAPER + z / _ROUNDING)
        # A lump that stood clear of its mound would be a fleck in the sky.
        return np.minimum(
            np.minimum(mound + lumps, 2 * mound + _LUMP_REACH), _BASE_SHARPNESS * z + _BASE_ROUGHNESS * lumps
        )


@cache
def _billow_cube() -> Floats:
    """Return a cube of billows, which is fine enough to be sampled at the nearest voxel."""
    cube = noise.billows(np.random.default_rng(1), 64, 3, (4, 8, 16))
    for axis in range(3):
        cube = cube.repeat(2, axis)
        cube = (cube + np.roll(cube, 1, axis)) / 2
    return cube


def _heights(distances: Floats | float, gradients: Floats) -> Floats:
    """Return how high rays are over the clouds' base, which curves with the Earth."""
    return distances * gradients + distances**2 / _EARTH_DIAMETER - _BASE_ALTITUDE


def _extinction(depth: Floats) -> Floats:
    """Return the optical depth of each metre, this far inside a cloud."""
    return depth.clip(0, _EDGE_DEPTH) / (_EDGE_DEPTH * _FREE_PATH)


def _march(volume: _Volume, angles: Floats, gradients: Floats) -> tuple[Floats, Floats]:
    """Return each ray's opacity, and the mean level distance at which it is stopped, as (columns, rows).

    All rays advance together, through cylinders round the eye, so only those that are in cloud are sampled.
    """
    clarity = np.ones((len(angles), len(gradients)), np.float32)
    moments = np.zeros_like(clarity)
    secants = np.hypot(1, gradients)
    distance = _NEAREST
    while (distance := distance * _STEP_RATIO) < _FARTHEST:
        x, y, z = distance * np.cos(angles), distance * np.sin(angles), _heights(distance, gradients)
        footprint = volume.footprint(x, y)
        columns = np.flatnonzero(footprint > -_LUMP_REACH)
        top = (footprint.max() + _LUMP_REACH) / _TAPER
        rows = slice(*np.searchsorted(z, (-_EDGE_DEPTH, top)))
        depth = volume.depth(x[columns, None], y[columns, None], z[rows], footprint[columns, None])
        passing = np.exp(_extinction(depth) * (secants[rows] * (distance * (1 - _STEP_RATIO))))
        before = clarity[columns, rows]
        moments[columns, rows] += distance * before * (1 - passing)
        clarity[columns, rows] = before * passing
    return 1 - clarity, moments / np.maximum(1 - clarity, 1e-6)


def _sunlight(volume: _Volume, x: Floats, y: Floats, z: Floats, elevation: float) -> Floats:
    """Return the fraction of sunlight at positions. Light that was scattered before reaches deeper."""
    across, up = float(np.cos(np.radians(elevation))), float(np.sin(np.radians(elevation)))
    optical_depth = np.zeros_like(x)
    for step, length in zip(_SHADOW_STEPS, np.diff(_SHADOW_STEPS, prepend=0).tolist(), strict=True):
        optical_depth += length * _extinction(volume.depth(x + step * across, y, z + step * up))
    return np.sum([weight * np.exp(-factor * optical_depth) for weight, factor in _SCATTERING_ORDERS], axis=0)


def cirrus_tile() -> Floats:
    """Return a square of thickness from 0 to 1: fibres that the wind has drawn out and bent, in patches."""
    random = np.random.default_rng(2)
    x, y = np.mgrid[:_CIRRUS_SIZE, :_CIRRUS_SIZE].astype(np.float32) / _CIRRUS_SIZE
    bend = 0.011 * noise.spectral(random, _CIRRUS_SIZE, (1.5, 24), 2.6)
    fibres = noise.sample(noise.spectral(random, _CIRRUS_SIZE, (6, 300), 1.25, stretch=7), x, y + bend)
    patches = noise.spectral(random, _CIRRUS_SIZE, (2, 200), 1.75, stretch=1.8)
    return smoothstep(patches + 0.42 * fibres, -1.2, 4.2)
