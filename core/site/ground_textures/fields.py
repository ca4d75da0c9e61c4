"""Square grids of noise and of cells, which wrap round at their edges so that they tile."""

from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Floats


class Facets(NamedTuple):
    """A surface that is broken into tilted planes. Each field is a grid."""

    heights: Floats  # about 0, in the size of a cell
    tones: Floats  # a random number from -1 to 1 for each plane
    to_edge: Floats  # the distance to the next plane, in the size of a cell


def noise(
    random: np.random.Generator, size: int, waves: tuple[float, float], falloff: float = 1, stretch: float = 1
) -> Floats:
    """Return noise with a mean of 0 and a deviation of 1, by spectral synthesis.

    It has between the two numbers of `waves` across the grid, and their amplitude falls with their frequency
    to the power of `falloff`. Its features are `stretch` times as long along X as along Y.
    """
    frequencies = _frequencies(size, stretch) + np.float32(1e-6)
    low, high = waves
    amplitudes = (frequencies**2 + low**2) ** (-falloff / 2) * np.exp(-((frequencies / high) ** 2))
    amplitudes *= 1 - np.exp(-((frequencies / low) ** 2))
    real, imaginary = random.standard_normal((2, *amplitudes.shape), np.float32)
    values = np.fft.irfft2(amplitudes * (real + 1j * imaginary))
    return (values / values.std()).astype(np.float32)


def blurred(values: Floats, pixels: float) -> Floats:
    """Return the grid under a Gaussian blur with this standard deviation."""
    gains = np.exp(-2 * (np.pi * pixels * _frequencies(len(values)) / len(values)) ** 2)
    return np.fft.irfft2(np.fft.rfft2(values) * gains).astype(np.float32)


def _frequencies(size: int, stretch: float = 1) -> Floats:
    """Return the waves across the grid for each term of its real Fourier transform."""
    along_x, along_y = np.fft.rfftfreq(size, 1 / size), np.fft.fftfreq(size, 1 / size)
    return np.hypot(stretch * along_x, along_y[:, None]).astype(np.float32)


def facets(random: np.random.Generator, x: Floats, y: Floats, cells: tuple[int, int]) -> Facets:
    """Return a Voronoi pattern with this many cells along X and Y, at positions that repeat every 1."""
    columns, rows = cells
    x, y = x * columns, y * rows
    column, row = np.floor(x).astype(np.int32), np.floor(y).astype(np.int32)
    site_x, site_y, rise, tilt_x, tilt_y, tone = random.random((6, rows * columns), np.float32)
    nearest, second = np.full((2, *x.shape), np.inf, np.float32)
    heights, tones = np.zeros((2, *x.shape), np.float32)
    x, y = x - np.floor(x), y - np.floor(y)
    for up, right in (np.indices((3, 3)).reshape(2, -1).T - 1).tolist():
        cell = (row + up) % rows * columns + (column + right) % columns
        dx, dy = x - right - site_x[cell], y - up - site_y[cell]
        distances = np.sqrt(dx * dx + dy * dy)
        is_nearer = distances < nearest
        second = np.minimum(second, np.maximum(nearest, distances))
        nearest = np.minimum(nearest, distances)
        won = cell[is_nearer]
        slopes = (2 * tilt_x[won] - 1) * dx[is_nearer] + (2 * tilt_y[won] - 1) * dy[is_nearer]
        heights[is_nearer] = rise[won] - 0.5 + slopes
        tones[is_nearer] = 2 * tone[won] - 1
    return Facets(heights, tones, second - nearest)
