"""Drawing the material of snow, rock, scree, grass and forest as a picture, without Cycles.

This follows the shader in `addon/site/dressing/cover_shader.py`, and a test holds the two together. Its noise
has the same sizes and strength as the shader's, but is not the same noise. The layers' textures
are finer than its pixels, so each is drawn in its mean colour.
"""

import numpy as np

from ...formats.models import linear_to_srgb
from ...formats.rasters import to_uint8
from ...geometry import resampling
from ...geometry.filters import rows_of
from ...geometry.height_field import HeightField
from ...geometry.vectors import Vector, lerp, load_row, ramp, scaled
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import in_parallel, inline, kernel
from .level import Cover

_PALETTE = "Grass", "Dry Grass", "Forest", "Rock", "Scree", "Snow", "Litter"
_GRASS, _DRY_GRASS, _FOREST, _ROCK, _SCREE, _SNOW, _LITTER = range(len(_PALETTE))
_SRGB = to_uint8(linear_to_srgb(np.linspace(0, 1, 4096)))  # a table, by linear light

_NOISE_FREQUENCIES = 1.3, 12, 3.5  # of the patches, the grain and the strata, per pattern size
_NOISE_GAIN = 0.7  # on the amplitude, from one octave to the next
_NOISE_DEVIATION = 0.07  # about a mean of a half
_MIN_WAVELENGTH = 2.0  # pixels
_MAX_OCTAVES = 6

# The crag signal moves the edges of all covers. It is a weighted sum, positive where rock should show.
_CRAG_PER_DEGREE, _CRAG_GRAIN, _CRAG_STRATA, _CRAG_HOLLOW = 0.03, 1.8, 1.7, -0.5
_CRAG_MEAN, _MAX_CRAG = 1.5, 0.44
_CONCAVITY_BLUR, _CONCAVITY_DEPTH = 2.5, 0.35  # cells, as in the terrain's own normal map

# Each of these pairs is the range over which something goes from none to full.
_CLIFF_SLOPES, _SNOWLESS_SLOPES = (58.0, 70.0), (54.0, 66.0)  # degrees
_ROCK_EDGE, _SNOW_EDGE, _SCREE_EDGE = (0.44, 0.56), (0.46, 0.54), (0.3, 0.6)
_DRY_GRASS_EDGE, _FOREST_EDGE, _STAIN_EDGE = (0.4, 0.66), (1.5, 2.1), (0.45, 0.7)
_STRATA_EDGE, _GRAIN_EDGE = (0.33, 0.67), (0.3, 0.7)
_DRY_GRASS_PATCHES, _DRY_GRASS_STRATA, _FOREST_GRAIN, _SCREE_CRAG = 0.6, 0.4, 2.5, -0.8
_SNOW_BRIGHTNESS = 0.955  # the mean over its crests and its shaded hollows
_LITTER_FRACTION = 0.45  # of a forest's floor
_DUSTED_MASKS, _LEDGE_FRACTION = (0.08, 0.22), 0.12  # of bare rock, which holds snow
_MAX_STAIN, _STAIN_TINT = 0.7, (1.12, 0.95, 0.8)
_STRATA_BRIGHTNESS, _GRAIN_BRIGHTNESS = (0.5, 1.2), (0.72, 1.2)  # factors at the ends of their edges


def cover_picture(cover: Cover, masks: Floats, meshed: HeightField, fine: HeightField) -> Integers:
    """Return 8-bit sRGB (rows, columns, 3) pixels of the ground, as many as the masks' grids have.

    `meshed` and `fine` are its relief without and with the detail that the mesh lacks.
    """
    shape = masks.shape[1:]
    slopes = _degrees(fine)
    crags = np.full_like(slopes, _CRAG_HOLLOW / 2 - _CRAG_MEAN)
    if fine is not meshed:
        depths = resampling.blurred(fine.heights, _CONCAVITY_BLUR) - fine.heights
        crags += _CRAG_HOLLOW / 2 * np.tanh(depths / np.float32(_CONCAVITY_DEPTH * fine.cell_size))
        crags += _CRAG_PER_DEGREE * (slopes - _degrees(meshed))
    pattern_pixels = cover.pattern_size * max(shape) / (fine.high - fine.low).max()
    random = np.random.default_rng(0)
    noises = tuple(_noise(random, shape, pattern_pixels / frequency) for frequency in _NOISE_FREQUENCIES)
    palette = np.array([cover.colors[name][:3] for name in _PALETTE], float)
    palette[_SNOW] *= _SNOW_BRIGHTNESS
    picture = np.empty((3, *shape), np.uint8)
    relief = (np.ascontiguousarray(resampling.averaged(grid, shape)) for grid in (slopes, crags))
    in_parallel(_shade, masks[0].size, masks, *relief, *noises, palette, _SRGB, picture)
    return picture.transpose(1, 2, 0)


def _degrees(field: HeightField) -> Floats:
    """Return the slope at each node in degrees."""
    return np.degrees(np.arctan(resampling.slopes(field.heights, field.cell_size)))


def _noise(random: np.random.Generator, shape: tuple[int, ...], wavelength: float) -> Floats:
    """Return fractal value noise whose first octave has this wavelength in pixels.

    Each octave is added at its own resolution, to the enlarged sum of those before it.
    """
    wavelength = max(wavelength, _MIN_WAVELENGTH)
    octaves = min(int(np.log2(wavelength / _MIN_WAVELENGTH)) + 1, _MAX_OCTAVES)
    weights = _NOISE_GAIN ** np.arange(octaves)
    total = np.full((2, 2), 0.5, np.float32)
    for octave, weight in enumerate(_NOISE_DEVIATION * weights / np.linalg.norm(weights)):
        knots = tuple(int(size * 2**octave / wavelength * np.sqrt(2)) + 3 for size in shape)
        uniform = random.random(knots, np.float32) - np.float32(0.5)
        total = resampling.resized(total, knots) + np.float32(weight * np.sqrt(12)) * uniform
    return np.ascontiguousarray(resampling.resized(total, shape))


@inline
def _edge(value: float, edge: tuple[float, float]) -> float:
    """Return how far a value is from the first of two numbers to the second, from 0 to 1."""
    return ramp(value, edge[0], edge[1])


@inline
def _brightened(color: Vector, fraction: float, factors: tuple[float, float]) -> Vector:
    """Return a colour times a factor that is this fraction of the way between two."""
    return scaled(color, factors[0] + fraction * (factors[1] - factors[0]))


@kernel
def _shade(
    start: int,
    stop: int,
    masks: Floats,
    slopes: Floats,
    crags: Floats,
    patch_noise: Floats,
    grain_noise: Floats,
    strata_noise: Floats,
    palette: Floats,
    srgb: Integers,
    picture: Integers,
) -> None:
    """Fill a band of the (3, rows, columns) picture. Stone is laid over turf, and snow over both."""
    for row in range(*rows_of(start, stop, slopes)):
        for column in range(slopes.shape[1]):
            snow, rock, grass = masks[0, row, column], masks[1, row, column], masks[2, row, column]
            scree, forest = masks[3, row, column], masks[4, row, column]
            patches, grain = patch_noise[row, column], grain_noise[row, column]
            strata, slope = strata_noise[row, column], slopes[row, column]
            crag = crags[row, column] + _CRAG_GRAIN * grain + _CRAG_STRATA * strata
            crag = min(max(crag, -_MAX_CRAG), _MAX_CRAG)

            dryness = _edge(_DRY_GRASS_PATCHES * patches + _DRY_GRASS_STRATA * strata, _DRY_GRASS_EDGE)
            turf = lerp(load_row(palette, _GRASS), load_row(palette, _DRY_GRASS), dryness)
            floor = lerp(load_row(palette, _FOREST), load_row(palette, _LITTER), _LITTER_FRACTION)
            turf = lerp(turf, floor, _edge(forest + _FOREST_GRAIN * grain, _FOREST_EDGE))

            stone = load_row(palette, _ROCK)
            stained = stone[0] * _STAIN_TINT[0], stone[1] * _STAIN_TINT[1], stone[2] * _STAIN_TINT[2]
            stone = lerp(stone, stained, _MAX_STAIN * _edge(patches, _STAIN_EDGE))
            stone = _brightened(stone, _edge(strata, _STRATA_EDGE), _STRATA_BRIGHTNESS)
            stone = lerp(stone, load_row(palette, _SCREE), _edge(scree + _SCREE_CRAG * crag, _SCREE_EDGE))

            rockiness = rock / max(rock + grass, 1e-4) + crag + _edge(slope, _CLIFF_SLOPES)
            color = lerp(turf, stone, _edge(rockiness, _ROCK_EDGE))
            color = _brightened(color, _edge(grain, _GRAIN_EDGE), _GRAIN_BRIGHTNESS)
            snow_cover = _edge(snow - crag - _edge(slope, _SNOWLESS_SLOPES), _SNOW_EDGE)
            dusting = _LEDGE_FRACTION * _edge(rockiness, _ROCK_EDGE) * _edge(snow, _DUSTED_MASKS)
            color = lerp(color, load_row(palette, _SNOW), max(snow_cover, dusting))
            for channel in range(3):
                picture[channel, row, column] = srgb[
                    int(ramp(color[channel], 0.0, 1.0) * (len(srgb) - 1) + 0.5)
                ]
