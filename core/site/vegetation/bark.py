"""The texture of bark: a column for each pattern, which repeats both up and round a trunk."""

import numpy as np

from ...runtime.arrays import Floats
from .pictures import Picture, Random, rgb

WIDTH, HEIGHT = 0.6, 1.3  # metres that one repeat covers
_ROWS, _COLUMNS = 512, 240  # pixels of one repeat
_GUTTER = 8  # pixels of the next repeat on each side, so that filtering does not mix two patterns

# The sRGB colours of each pattern, from its furrows to its ridges, and that of the lichen on it.
_COLORS = {
    "scales": (("2A211B", "54463B", "6E6054", "8A7E72"), "868F7C"),
    "plates": (("2A211B", "5C4839", "8F7058", "AE9278"), "9A8C7E"),
    "smooth": (("45443D", "68675F", "7E7D76", "918F88"), "A6AA9C"),
    "paper": (("211E1B", "6E675E", "C6C1B6", "E2DED6"), "B9B4A0"),
    "weathered": (("2C2621", "6A6056", "968E84", "B8B2A8"), "9CA48E"),
}


def bark_uvs(pattern: str, around: Floats, along: Floats) -> Floats:
    """Return the UVs of points that lie a fraction across one repeat, and a number of metres along it."""
    pitch = _COLUMNS + 2 * _GUTTER
    pixels = list(_COLORS).index(pattern) * pitch + _GUTTER + around * _COLUMNS
    return np.stack(np.broadcast_arrays(pixels / (pitch * len(_COLORS)), along / HEIGHT), axis=-1)


def bark_picture() -> Picture:
    """Return the texture, in which what is darker lies deeper."""
    random = np.random.default_rng(0)
    columns = []
    for relief, (ramp, lichen) in zip(_reliefs(random), _COLORS.values(), strict=True):
        stops = np.array([rgb(code) for code in ramp])
        colors = np.dstack([np.interp(relief, np.linspace(0, 1, len(ramp)), each) for each in stops.T])
        patches = _noise(random, 14, 18) + 0.6 * _noise(random, 2, 2) + 2 * relief
        colors += np.clip(patches - 2.5, 0, 0.7)[..., None] * (rgb(lichen) - colors)
        columns.append(np.pad(colors, ((0, 0), (_GUTTER, _GUTTER), (0, 0)), "wrap"))
    texture = np.hstack(columns)
    return Picture(texture, np.ones(texture.shape[:2], bool))


def _reliefs(random: Random) -> list[Floats]:
    """Return the height of each pattern, from 0 to 1."""
    grain, fibres = _noise(random, 1.2, 1.5), _noise(random, 1.2, 22)
    edges, shades = _cells(random, 17, 26, 3)
    scales = (0.48 + 0.4 * shades) * np.minimum(0.45 + 3.5 * edges, 1) + 0.06 * (
        grain + _noise(random, 9, 30)
    )
    furrows, plate_shades = _cells(random, 9, 5, 5)
    flakes = 0.5 + 0.2 * plate_shades + 0.22 * shades * np.minimum(6 * edges, 1)
    plates = flakes * np.minimum(0.1 + 3.6 * furrows, 1) + 0.05 * (grain + fibres)
    smooth = 0.58 + 0.06 * (grain + _noise(random, 14, 2)) + 0.1 * _noise(random, 22, 30)
    lenticels = np.clip(_noise(random, 8, 1) - 1.4, 0, 0.5)
    scars = np.clip(_noise(random, 20, 11) + 0.35 * _noise(random, 7, 1.5) + 0.2 * fibres - 1.15, 0, 0.3)
    paper = 0.84 + 0.07 * _noise(random, 30, 5) - lenticels - 2.5 * scars
    cracks = np.minimum(0.25 + 5 * np.abs(_noise(random, 9, 90)), 1)
    weathered = (0.64 + 0.11 * fibres + 0.1 * _noise(random, 16, 40)) * cracks
    weathered = np.where(
        _noise(random, 20, 45) + 0.15 * grain > -0.2, 0.7 * scales, weathered
    )  # Some bark clings.
    return [scales, plates, smooth, paper, weathered]


def _noise(random: Random, across: float, along: float) -> Floats:
    """Return periodic noise with a deviation of 1: white noise, blurred over these numbers of pixels."""
    frequencies = np.hypot(along * np.fft.fftfreq(_ROWS)[:, None], across * np.fft.rfftfreq(_COLUMNS))
    spectrum = np.fft.rfft2(random.normal(size=(_ROWS, _COLUMNS))) * np.exp(-((np.pi * frequencies) ** 2))
    noise = np.fft.irfft2(spectrum)
    return np.asarray((noise - noise.mean()) / noise.std())


def _cells(random: Random, across: int, along: int, warp: float) -> tuple[Floats, Floats]:
    """Return periodic cellular noise (Worley 1996): the distance from a cell's edge, and its random shade.

    There are these numbers of cells, whose edges wander by `warp` pixels.
    """
    rows, columns = np.ogrid[:_ROWS, :_COLUMNS]
    x = (columns + warp * (0.6 * _noise(random, 8, 12) + 0.2 * _noise(random, 2, 2))) * across / _COLUMNS
    y = (rows + warp * _noise(random, 5, 8)) * along / _ROWS
    centres_x, centres_y, shades = random.random((3, along * across))
    steps_y, steps_x = np.mgrid[-1:2, -1:2].reshape(2, -1, 1, 1)
    row, column = np.floor(y).astype(int) + steps_y, np.floor(x).astype(int) + steps_x
    cells = row % along * across + column % across
    squares = (column + centres_x[cells] - x) ** 2 + (row + centres_y[cells] - y) ** 2
    first, second = np.sqrt(np.partition(squares, 1, axis=0)[:2])
    return second - first, shades[np.take_along_axis(cells, squares.argmin(axis=0)[None], axis=0)[0]]
