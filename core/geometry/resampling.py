"""Resampling, blurring and noise, on float32 grids whose outer nodes lie on the edge."""

from math import floor

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.kernels import in_parallel, inline, kernel
from .filters import Taps, filtered, rows_of
from .grid import bilinear

Shape = tuple[int, ...]


def resized(values: Floats, shape: Shape, warp: Floats | None = None) -> Floats:
    """Bicubic. `warp` is a grid of shifts along each axis, in the source's cells."""
    if warp is None:
        down, across = map(_cubic, values.shape, shape)
        return filtered(values, down, across)
    result = np.empty(shape, np.float32)
    in_parallel(_resize, result.size, np.ascontiguousarray(values, np.float32), warp, result)
    return result


def _cubic(have: int, want: int) -> Taps:
    shares, lows = np.modf(np.arange(want) / (want - 1) * (have - 1))
    return Taps.about(have, lows.astype(int) - 1, np.column_stack(_weights.py_func(shares)))  # type: ignore[attr-defined]


def averaged(values: Floats, shape: Shape) -> Floats:
    """Resized, with detail that a coarser grid cannot hold averaged out."""
    if values.shape == shape:
        return values
    widths = [int(have / want) | 1 for have, want in zip(values.shape, shape, strict=True)]
    down, across = map(Taps.centred, values.shape, map(np.ones, widths))
    return resized(filtered(values, down, across) if max(widths) > 1 else values, shape)


def softened(values: Floats, share: float) -> Floats:
    """The slightest blur: along each axis, both neighbours get this share."""
    result = np.empty_like(values)
    in_parallel(_soften, values.size, values, np.float32(share), result)
    return result


def fill_hollows(heights: Floats, share: float | Floats) -> None:
    """This smooths valleys, and leaves crests sharp."""
    heights += share * np.maximum(softened(softened(heights, 0.3), 0.33) - heights, 0)


def warp(random: np.random.Generator, shape: Shape, wavelength: float, amount: float) -> Floats:
    """Smooth shifts for `resized`, which leave the border where it is."""
    knots = tuple(int(2 * size / wavelength) + 3 for size in shape)
    shifts = np.float32(amount) * random.standard_normal((2, *knots), np.float32)
    shifts[0, [0, -1]] = shifts[1, :, [0, -1]] = 0
    return np.array([resized(each, tuple(3 * size for size in knots)) for each in shifts])


def blurred(values: Floats, cells: float) -> Floats:
    """A wide blur is done on a coarser grid."""
    step = int(cells / 3)
    if step < 2 or min(values.shape) < 8 * step:
        reach = int(3 * cells + 0.5)
        bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / max(cells, 1e-9)) ** 2)
        return filtered(values, Taps.centred(len(values), bell), Taps.centred(values.shape[1], bell))
    coarse = averaged(values, tuple((size - 1) // step + 1 for size in values.shape))
    return resized(blurred(coarse, cells / step), values.shape)


def noise(
    random: np.random.Generator, shape: Shape, wavelength: float, octaves: int = 1, gain: float = 0.5
) -> Floats:
    """With a deviation of about 1. The longest wavelength is in cells."""
    total, weights = np.zeros(shape, np.float32), gain ** np.arange(octaves)
    for octave, weight in enumerate(weights / np.linalg.norm(weights)):
        knots = tuple(int(2 ** (octave + 1) * size / wavelength) + 3 for size in shape)
        warp = 0.25 * random.standard_normal((2, *knots), np.float32)
        total += resized(np.float32(1.2 * weight) * random.standard_normal(knots, np.float32), shape, warp)
    return total


def slopes(heights: Floats, cell: float) -> Floats:
    """Rise over run."""
    north, east = np.gradient(heights, np.float32(cell))
    return np.hypot(east, north, out=east)


def smoothstep(values: Floats, start: float | Floats, end: float | Floats) -> Floats:
    shares = (values - start) / (end - start)
    rest = np.clip(shares, 0, 1, out=shares) * -2  # In place, since a fresh grid costs more than its sums.
    rest += 3
    shares *= shares
    shares *= rest
    return shares


@inline
def _weights(share: float) -> tuple[float, float, float, float]:
    """Catmull and Rom's."""
    rest = 1 - share
    middle = share * rest
    return (
        -0.5 * middle * rest,
        rest + middle * (1 - 1.5 * share),
        share + middle * (1 - 1.5 * rest),
        -0.5 * middle * share,
    )


@kernel
def _resize(start: int, stop: int, values: Floats, warp: Floats, result: Floats) -> None:
    (rows, columns), north, east = values.shape, warp[0], warp[1]
    for row in range(*rows_of(start, stop, result)):
        up = row / (result.shape[0] - 1)
        for column in range(result.shape[1]):
            across = column / (result.shape[1] - 1)
            at_x, at_y = across * (north.shape[1] - 1.001), up * (north.shape[0] - 1.001)
            x = min(max(across * (columns - 1) + bilinear(east, at_x, at_y), 0.0), columns - 1.0)
            y = min(max(up * (rows - 1) + bilinear(north, at_x, at_y), 0.0), rows - 1.0)
            left, low, total = floor(x), floor(y), 0.0
            along_x, along_y = _weights(x - left), _weights(y - low)
            for j in range(4):
                line, part = np.uint32(min(max(low + j - 1, 0), rows - 1)), 0.0
                for i in range(4):
                    part += along_x[i] * values[line, np.uint32(min(max(left + i - 1, 0), columns - 1))]
                total += along_y[j] * part
            result[row, column] = total


@kernel
def _soften(start: int, stop: int, values: Floats, share: float, result: Floats) -> None:
    (rows, columns), own = values.shape, 1 - 2 * share
    for row in range(*rows_of(start, stop, result)):
        # The border is left as it is along the way across it, so that a slope there stays straight.
        is_inside = 0 < row < rows - 1
        below, level, above, line = values[row - is_inside], values[row], values[row + is_inside], result[row]
        last = now = share * (below[0] + above[0]) + own * level[0]
        for column in range(columns - 1):
            coming = share * (below[column + 1] + above[column + 1]) + own * level[column + 1]
            line[column] = share * (last + coming) + own * now if column else now
            last, now = now, coming
        line[columns - 1] = now
