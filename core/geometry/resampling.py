"""Resampling, blurring and noise, on float32 grids whose outer nodes lie on the edge.

`Taps` are a filter along one axis, and `filtered` applies one down the columns and one across the rows. Knots
are the nodes of a coarse grid of random values. A kernel does the rows that begin among the result's flat
cell indices from `start` to `stop`, on one thread.
"""

from math import floor

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.kernels import in_parallel, inline, kernel
from .filters import Taps, filtered, rows_of
from .grid import bilinear

Shape = tuple[int, ...]
_MIN_BLUR_CELLS = 3  # A wide blur is done on a grid on which its standard deviation is about this.
_MIN_COARSE_NODES = 8
_FIRST_HOLLOW_BLUR = 0.3  # as weights for `softened`
_SECOND_HOLLOW_BLUR = 0.33
_KNOT_JITTER = 0.25  # of the knots' spacing, which hides their grid
_KNOT_DEVIATION = 1.2  # Interpolation lowers it to about 1.
_LAST_NODE_INSET = 1.001  # cells back from a grid's size, which keeps interpolation inside it


def resized(values: Floats, shape: Shape, warp: Floats | None = None) -> Floats:
    """Return the grid resampled bicubically to this shape.

    `warp` is a (2, rows, columns) grid of any size. It holds the shifts in row and in column at which the
    source is read, in the source's cells.
    """
    if warp is None:
        down, across = map(_cubic, values.shape, shape)
        return filtered(values, down, across)
    result = np.empty(shape, np.float32)
    in_parallel(_resize, result.size, np.ascontiguousarray(values, np.float32), warp, result)
    return result


def _cubic(source_nodes: int, result_nodes: int) -> Taps:
    """Return the Catmull-Rom taps that resample an axis from one number of nodes to another."""
    fractions, lows = np.modf(np.arange(result_nodes) / (result_nodes - 1) * (source_nodes - 1))
    weights = _catmull_rom.py_func(fractions)  # type: ignore[attr-defined]
    return Taps.starting_at(source_nodes, lows.astype(int) - 1, np.column_stack(weights))


def averaged(values: Floats, shape: Shape) -> Floats:
    """Return the grid resized, after a box filter has removed the detail that a coarser grid cannot hold."""
    if values.shape == shape:
        return values
    widths = [
        int(source_nodes / result_nodes) | 1
        for source_nodes, result_nodes in zip(values.shape, shape, strict=True)
    ]
    down, across = map(Taps.centred, values.shape, map(np.ones, widths))
    return resized(filtered(values, down, across) if max(widths) > 1 else values, shape)


def softened(values: Floats, weight: float) -> Floats:
    """Return the grid under a 3 x 3 blur, in which each neighbour along an axis has this weight."""
    result = np.empty_like(values)
    in_parallel(_soften, values.size, values, np.float32(weight), result)
    return result


def fill_hollows(heights: Floats, fraction: float | Floats) -> None:
    """Fill a fraction of the depth of small hollows in place, which smooths valleys but not crests."""
    smoothed = softened(softened(heights, _FIRST_HOLLOW_BLUR), _SECOND_HOLLOW_BLUR)
    heights += fraction * np.maximum(smoothed - heights, 0)


def warp(random: np.random.Generator, shape: Shape, wavelength: float, amount: float) -> Floats:
    """Return smooth random shifts for `resized`, which leave the border where it is.

    The result is (2, rows, columns), on a coarse grid of its own. `amount` is the shifts' standard deviation.
    It and `wavelength` are in the cells of a grid of this shape.
    """
    knots = tuple(int(2 * size / wavelength) + 3 for size in shape)
    shifts = np.float32(amount) * random.standard_normal((2, *knots), np.float32)
    shifts[0, [0, -1]] = shifts[1, :, [0, -1]] = 0
    return np.array([resized(component, tuple(3 * size for size in knots)) for component in shifts])


def blurred(values: Floats, cells: float) -> Floats:
    """Return the grid under a Gaussian blur whose standard deviation is `cells`."""
    step = int(cells / _MIN_BLUR_CELLS)
    if step < 2 or min(values.shape) < _MIN_COARSE_NODES * step:
        radius = int(3 * cells + 0.5)  # three standard deviations
        gaussian = np.exp(-0.5 * (np.arange(-radius, radius + 1) / max(cells, 1e-9)) ** 2)
        return filtered(values, Taps.centred(len(values), gaussian), Taps.centred(values.shape[1], gaussian))
    coarse = averaged(values, tuple((size - 1) // step + 1 for size in values.shape))
    return resized(blurred(coarse, cells / step), values.shape)


def noise(
    random: np.random.Generator, shape: Shape, wavelength: float, octaves: int = 1, gain: float = 0.5
) -> Floats:
    """Return fractal value noise with a standard deviation of about 1.

    `wavelength` is the first octave's, in cells. Each further octave has half of it, and `gain` times the
    amplitude.
    """
    total = np.zeros(shape, np.float32)
    weights = gain ** np.arange(octaves)
    for octave, weight in enumerate(weights / np.linalg.norm(weights)):
        knots = tuple(int(2 ** (octave + 1) * size / wavelength) + 3 for size in shape)
        warp = _KNOT_JITTER * random.standard_normal((2, *knots), np.float32)
        total += resized(
            np.float32(_KNOT_DEVIATION * weight) * random.standard_normal(knots, np.float32), shape, warp
        )
    return total


def slopes(heights: Floats, cell: float) -> Floats:
    """Return the steepest slope at each node, as rise over run. `cell` is the cells' size."""
    north, east = np.gradient(heights, np.float32(cell))
    return np.hypot(east, north, out=east)


@inline
def _catmull_rom(fraction: float) -> tuple[float, float, float, float]:
    """Return the Catmull-Rom weights of four nodes, a fraction of the way between the middle two."""
    rest = 1 - fraction
    product = fraction * rest
    return (
        -0.5 * product * rest,
        rest + product * (1 - 1.5 * fraction),
        fraction + product * (1 - 1.5 * rest),
        -0.5 * product * fraction,
    )


@kernel
def _resize(start: int, stop: int, values: Floats, warp: Floats, result: Floats) -> None:
    """Resample bicubically at positions that are shifted by the interpolated `warp`."""
    rows, columns = values.shape
    north = warp[0]
    east = warp[1]
    for row in range(*rows_of(start, stop, result)):
        up = row / (result.shape[0] - 1)
        for column in range(result.shape[1]):
            across = column / (result.shape[1] - 1)
            at_x = across * (north.shape[1] - _LAST_NODE_INSET)
            at_y = up * (north.shape[0] - _LAST_NODE_INSET)
            x = min(max(across * (columns - 1) + bilinear(east, at_x, at_y), 0.0), columns - 1.0)
            y = min(max(up * (rows - 1) + bilinear(north, at_x, at_y), 0.0), rows - 1.0)
            left = floor(x)
            low = floor(y)
            total = 0.0
            along_x = _catmull_rom(x - left)
            along_y = _catmull_rom(y - low)
            for j in range(4):
                line = np.uint32(min(max(low + j - 1, 0), rows - 1))
                part = 0.0
                for i in range(4):
                    part += along_x[i] * values[line, np.uint32(min(max(left + i - 1, 0), columns - 1))]
                total += along_y[j] * part
            result[row, column] = total


@kernel
def _soften(start: int, stop: int, values: Floats, weight: float, result: Floats) -> None:
    """Fill `result` with the 3 x 3 blur: down each column, and then along a sliding window of three."""
    rows, columns = values.shape
    centre_weight = 1 - 2 * weight
    for row in range(*rows_of(start, stop, result)):
        # The border is blurred only along itself, so that a slope across it stays straight.
        is_inside = 0 < row < rows - 1
        below = values[row - is_inside]
        level = values[row]
        above = values[row + is_inside]
        line = result[row]
        previous = current = weight * (below[0] + above[0]) + centre_weight * level[0]
        for column in range(columns - 1):
            upcoming = weight * (below[column + 1] + above[column + 1]) + centre_weight * level[column + 1]
            line[column] = weight * (previous + upcoming) + centre_weight * current if column else current
            previous, current = current, upcoming
        line[columns - 1] = current
