"""A generated patch of sea floor, in metres about the origin: sand, boulders, weed and floating specks."""

from typing import NamedTuple

import numpy as np

from ...geometry.rigged_models import ModelBuilder
from ...runtime.arrays import Floats, Integers

REACH = 30.0  # m from the centre to each edge of the sand
_NOISE_WAVES = 9
_MAX_PHASE = 7  # radians
_SCATTER_ANGLES = -0.7, np.pi + 0.7  # radians, which keep clear of the camera's side, -Y

_SAND_COLOR = "D9C9A0"
_SAND_VERTICES = 97  # along a side
_SAND_GRADING = 2.5  # The greater it is, the more of them are near the centre.
_RIPPLE_HEIGHT = 0.06  # m
_RIPPLE_SCALE = 0.7  # m
_DUNE_HEIGHT = 0.9  # m
_DUNE_SCALE = 2.5  # m
_DUNE_DISTANCE = 9  # m from the centre, where dunes reach their full height

_BOULDER_COLORS = ["A8A08E", "B8A690", "939C8C"]
_BOULDER_COUNT = 60
_BOULDER_DISTANCES = 2.2, 11  # m from the centre
_BOULDER_RADIUS = 0.15  # m at most, at the centre
_BOULDER_GROWTH = 0.14  # m more for each metre from the centre
_BOULDER_RINGS = 0.01, 2.4, 12  # from and to what angle from the top, and how many
_BOULDER_SEGMENTS = 20
_LUMP_HEIGHT = 0.3  # radii
_LUMP_SCALE = 0.8  # radii
_CRAG_HEIGHT = 0.12  # radii
_CRAG_SCALE = 0.25  # radii
_BOULDER_STRETCHES = 0.7, 1.2
_BOULDER_SQUASH = 1, 1, 0.75
_SIZE_FACTORS = 0.2, 1  # of a boulder or a clump of weed
_SEED_LIMIT = 10**9

_WEED_COLORS = ["86C252", "B0CC52", "62B878"]
_CLUMP_COUNT = 46
_CLUMP_DISTANCES = 2.3, 10  # m from the centre
_CLUMP_HEIGHT = 0.2  # m at most, at the centre
_CLUMP_GROWTH = 0.33  # m more for each metre from the centre
_CLUMP_RADIUS = 0.08  # m
_BLADES_PER_CLUMP = 9
_BLADE_ROWS = 14
_BLADE_HEIGHTS = 0.4, 1  # of the clump's
_BLADE_SPLAY = 0.22  # of its height, by which it leans outwards
_BLADE_CURL = 0.06  # of its height, the radius of its helix
_BLADE_SWEEP = 0.12  # of its height, by which it leans along X
_BLADE_CURL_ANGLE = 7  # radians from the root to the tip
_BLADE_TWIST_ANGLE = 3  # radians from the root to the tip
_BLADE_HALF_WIDTH = 0.012  # m
_BLADE_WIDENING = 0.02  # m more for each metre of height
_BLADE_OUTLINE_START = 0.4  # radians of the sine that is its outline
_BLADE_OUTLINE_SPAN = 2.7  # radians of the sine that is its outline
_BLADE_ROOT_DEPTH = 0.1  # m

_SPECK_COLOR = "D8F4FF"
_SPECK_COUNT = 1500
_SPECK_BOUNDS = (-5, -2, 0.1), (5, 6, 5)  # m
_SPECK_SIZE = 0.004  # m


class ColoredMesh(NamedTuple):
    """Quads with a colour at each vertex."""

    vertices: Floats
    quads: Integers
    colors: Floats


def sand(seed: int) -> ColoredMesh:
    """Return the floor, as a grid that is finest at the centre."""
    graded = np.sinh(np.linspace(-_SAND_GRADING, _SAND_GRADING, _SAND_VERTICES))
    steps = REACH * graded / np.sinh(_SAND_GRADING)
    xy = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=2)
    builder = ModelBuilder()
    builder.grid(np.dstack([xy, _floor_height(xy, seed)]), _SAND_COLOR)
    return _mesh_of(builder)


def boulders(seed: int) -> ColoredMesh:
    """Return lumpy domes on the sand of the same seed, which are larger further out."""
    random = np.random.default_rng([seed, 1])
    builder = ModelBuilder()
    polar, azimuth = np.meshgrid(
        np.linspace(*_BOULDER_RINGS),
        np.linspace(0, 2 * np.pi, _BOULDER_SEGMENTS, endpoint=False),
        indexing="ij",
    )
    sphere = np.dstack([np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)])
    for position in _scatter(random, _BOULDER_COUNT, _BOULDER_DISTANCES, seed):
        largest = _BOULDER_RADIUS + _BOULDER_GROWTH * np.linalg.norm(position)
        size = random.uniform(*_SIZE_FACTORS) ** 2 * largest
        boulder_seed = int(random.integers(_SEED_LIMIT))
        lumps = _LUMP_HEIGHT * _noise(sphere, _LUMP_SCALE, boulder_seed)
        crags = _CRAG_HEIGHT * np.abs(_noise(sphere, _CRAG_SCALE, boulder_seed))
        radii = 1 + lumps + crags
        shape = sphere * radii[..., None] * size * random.uniform(*_BOULDER_STRETCHES, 3) * _BOULDER_SQUASH
        builder.grid(position + shape, random.choice(_BOULDER_COLORS), closed=True)
    return _mesh_of(builder)


def weed(seed: int) -> ColoredMesh:
    """Return clumps of curling blades on the sand of the same seed, which are taller further out."""
    random = np.random.default_rng([seed, 2])
    builder = ModelBuilder()
    for position in _scatter(random, _CLUMP_COUNT, _CLUMP_DISTANCES, seed):
        tallest = random.uniform(*_SIZE_FACTORS) * (_CLUMP_HEIGHT + _CLUMP_GROWTH * np.linalg.norm(position))
        for _ in range(_BLADES_PER_CLUMP):
            blade = _blade(random, float(tallest * random.uniform(*_BLADE_HEIGHTS)))
            builder.grid(position + blade, random.choice(_WEED_COLORS))
    return _mesh_of(builder)


def specks(seed: int) -> ColoredMesh:
    """Return tiny quads that hang in the water."""
    random = np.random.default_rng([seed, 3])
    builder = ModelBuilder()
    for position in random.uniform(*_SPECK_BOUNDS, (_SPECK_COUNT, 3)):
        builder.grid(position + random.normal(0, _SPECK_SIZE, (2, 2, 3)), _SPECK_COLOR)
    return _mesh_of(builder)


def _blade(random: np.random.Generator, height: float) -> Floats:
    """Return the (rows, 2, 3) vertices of a blade of weed. Horizontal vectors are complex numbers, x + iy."""
    along = np.linspace(0, 1, _BLADE_ROWS)[:, None]
    outward, across = np.exp(1j * random.uniform(0, _MAX_PHASE, 2))
    curl = _BLADE_CURL * across * np.exp(1j * _BLADE_CURL_ANGLE * along)
    lean = _BLADE_SPLAY * outward * along + curl + _BLADE_SWEEP * along
    centre_line = _CLUMP_RADIUS * outward + height * along * lean
    outline = np.sin(_BLADE_OUTLINE_START + _BLADE_OUTLINE_SPAN * along)
    half_widths = (_BLADE_HALF_WIDTH + _BLADE_WIDENING * height) * outline
    xy = centre_line + half_widths * across * np.exp(1j * _BLADE_TWIST_ANGLE * along) * (-1, 1)
    return np.dstack([xy.real, xy.imag, np.broadcast_to(height * along - _BLADE_ROOT_DEPTH, xy.shape)])


def _mesh_of(builder: ModelBuilder) -> ColoredMesh:
    model = builder.model()
    return ColoredMesh(model.vertices, np.vstack(builder.quads), model.colors)


def _noise(positions: Floats, scale: float, seed: int) -> Floats:
    """Return smooth noise from about -1 to 1, as a sum of random sine waves.

    `positions` is (..., 2) or (..., 3), and features are about `scale` in size.
    """
    random = np.random.default_rng(seed)
    angles = positions @ random.normal(size=(positions.shape[-1], _NOISE_WAVES)) / scale
    return np.sin(angles + random.uniform(0, _MAX_PHASE, _NOISE_WAVES)).sum(-1) / 4


def _floor_height(xy: Floats, seed: int) -> Floats:
    """Return the sand's height: level at the centre, where the jellyfish are, and rolling further out."""
    remoteness = np.clip(np.linalg.norm(xy, axis=-1) / _DUNE_DISTANCE, 0, 1)
    ripples = _RIPPLE_HEIGHT * _noise(xy, _RIPPLE_SCALE, seed)
    return ripples + _DUNE_HEIGHT * remoteness**2 * _noise(xy, _DUNE_SCALE, seed + 1)


def _scatter(random: np.random.Generator, count: int, distances: tuple[float, float], seed: int) -> Floats:
    """Return random positions on the sand, between two distances from the centre."""
    points = random.uniform(*distances, count) * np.exp(1j * random.uniform(*_SCATTER_ANGLES, count))
    xy = np.column_stack([points.real, points.imag])
    return np.column_stack([xy, _floor_height(xy, seed)])
