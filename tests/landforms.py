"""Measuring a grid of heights in plain ways, apart from the code that made it."""

import numba
import numpy as np
from scipy import ndimage

from ridgelift.core.terrain.mountains.ranges import PERCENTS

AROUND = [(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column]


@numba.njit
def _prominences(heights, order):
    """Cells in falling order, with union-find."""
    rows, columns = heights.shape
    flat, groups, found = heights.ravel(), np.full(heights.size, -1), np.zeros(heights.size)
    for cell in order:
        groups[cell] = own = cell
        for row in range(max(cell // columns - 1, 0), min(cell // columns + 2, rows)):
            for column in range(max(cell % columns - 1, 0), min(cell % columns + 2, columns)):
                other = row * columns + column
                while groups[other] >= 0 and groups[other] != other:
                    groups[other] = other = groups[groups[other]]
                if groups[other] >= 0 and other != own:
                    lower, own = (own, other) if flat[own] <= flat[other] else (other, own)
                    groups[lower], found[lower] = own, flat[lower] - flat[cell]
    found[order[0]] = flat[order[0]]
    return found.reshape(heights.shape)


def peaks(heights):
    """The heights and prominences of those of 30 m or more, off the border."""
    found = _prominences(heights, np.argsort(-heights, axis=None))[1:-1, 1:-1]
    is_peak = (found >= 30) & (heights[1:-1, 1:-1] > 0)
    return heights[1:-1, 1:-1][is_peak], found[is_peak]


def distance(sample, quantiles):
    """Kolmogorov and Smirnov's."""
    shares, ranks = (
        np.interp(np.sort(sample), quantiles, PERCENTS) / 100,
        np.arange(len(sample) + 1) / len(sample),
    )
    return max((ranks[1:] - shares).max(), (shares - ranks[:-1]).max())


def pits(heights):
    """The inner cells with no lower neighbour."""
    ring = np.ones((3, 3), bool)
    ring[1, 1] = False
    return np.pad((ndimage.minimum_filter(heights, footprint=ring) >= heights)[1:-1, 1:-1], 1)


def concavity(heights, cell):
    """On 93 m cells: minus the slope of log median channel slope against log area, from 1 to 100 km²."""
    from ridgelift.core.terrain.hydrology.drainage import Flow

    coarse = np.ascontiguousarray(ndimage.zoom(heights, cell / 93, order=1), np.float32)
    flow = Flow.over(coarse)
    filled, cells = flow.filled(coarse, 2e-3).ravel(), np.arange(coarse.size)
    runs = 93 * np.hypot(*np.subtract(np.divmod(cells, len(coarse)), np.divmod(flow.receivers, len(coarse))))
    slopes, areas = (
        (filled - filled[flow.receivers]) / (runs + 1e-9),
        np.log10(flow.areas.ravel() * 93**2 / 1e6),
    )
    bins = np.floor(4 * areas)
    chosen = [(bins == each) & (runs > 0) & (filled > 0) for each in range(8)]
    points = np.array(
        [(areas[each].mean(), np.log10(np.median(slopes[each]))) for each in chosen if each.sum() > 20]
    )
    return -np.polyfit(*points.T, 1)[0]
