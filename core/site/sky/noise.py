"""Tiles of noise that repeat without a seam, and sampling them."""

from itertools import product

import numpy as np

from ...runtime.arrays import Floats


def spectral(
    random: np.random.Generator, size: int, cycles: tuple[float, float], slope: float, stretch: float = 1.0
) -> Floats:
    """Return a square of Gaussian noise with a deviation of 1, between two numbers of cycles across it.

    Its amplitude falls as the frequency to the power of `slope`. `stretch` draws it out along the first axis.
    """
    frequency = size * np.hypot(stretch * np.fft.fftfreq(size)[:, None], np.fft.rfftfreq(size))
    frequency[0, 0] = size
    lowest, highest = cycles
    gain = frequency**-slope * np.exp(-((lowest / frequency) ** 4) - (frequency / highest) ** 4)
    phases = random.standard_normal((*gain.shape, 2)) @ (1, 1j)
    tile = np.fft.irfft2(gain * phases, (size, size))
    return (tile / tile.std()).astype(np.float32)


def billows(random: np.random.Generator, size: int, dimensions: int, octaves: tuple[int, ...]) -> Floats:
    """Return a square or a cube of rounded lumps with creases between them, with a deviation of 1.

    This is inverted Worley noise. Each octave is a number of cells along a side, which must divide `size`.
    """
    tile = sum(-squared_distances(random, size, dimensions, cells) / cells**0.8 for cells in octaves)
    return np.asarray((tile - np.mean(tile)) / np.std(tile), np.float32)


def squared_distances(random: np.random.Generator, size: int, dimensions: int, cells: int) -> Floats:
    """Return the squared distance, in cells, to the nearest of one random point in each cell."""
    axes = tuple(range(dimensions))
    points = random.random((dimensions, *[cells] * dimensions), np.float32)
    within = (np.arange(size // cells, dtype=np.float32) + 0.5) * cells / size
    nearest = np.full((cells, size // cells) * dimensions, np.inf, np.float32)
    for shift in product((-1, 0, 1), repeat=dimensions):
        squared = np.zeros((), np.float32)
        for axis in axes:
            offsets = np.roll(points[axis], shift, axes).reshape((cells, 1) * dimensions) - shift[axis]
            squared = squared + (offsets - within.reshape(-1, *[1] * 2 * (dimensions - 1 - axis))) ** 2
        np.minimum(nearest, squared, out=nearest)
    return nearest.reshape([size] * dimensions)


def sample(tile: Floats, x: Floats, y: Floats) -> Floats:
    """Return a square tile's bilinear values, at positions in tiles. Its size must be a power of two."""
    size = len(tile)
    x, y = x * size, y * size
    low_x, low_y = np.floor(x), np.floor(y)
    x, y = x - low_x, y - low_y
    rows, columns = (
        [(low.astype(np.int32) + step) & (size - 1) for step in (0, 1)] for low in (low_x, low_y)
    )
    (a, b), (c, d) = ([tile.take(row * size + column) for column in columns] for row in rows)
    near, far = a + y * (b - a), c + y * (d - c)
    return near + x * (far - near)
