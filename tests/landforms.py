"""Measuring a grid of heights by simple methods, independently of the code that made it."""

import numba
import numpy as np
from scipy import ndimage

from ridgelift.core.terrain.mountains.ranges import PERCENTS


@numba.njit
def _prominences(heights, order):
    """Return each summit's prominence, by joining the cells in falling `order` with union-find."""
    rows, columns = heights.shape
    flat = heights.ravel()
    groups = np.full(heights.size, -1)
    found = np.zeros(heights.size)
    for cell in order:
        groups[cell] = own = cell
        for row in range(max(cell // columns - 1, 0), min(cell // columns + 2, rows)):
            for column in range(max(cell % columns - 1, 0), min(cell % columns + 2, columns)):
                other = row * columns + column
                while groups[other] >= 0 and groups[other] != other:
                    groups[other] = other = groups[groups[other]]
                if groups[other] >= 0 and other != own:
                    lower, own = (own, other) if flat[own] <= flat[other] else (other, own)
                    groups[lower] = own
                    found[lower] = flat[lower] - flat[cell]
    found[order[0]] = flat[order[0]]
    return found.reshape(heights.shape)


def peaks(heights):
    """Return the heights and prominences of the peaks that have 30 m or more, and are not on the border."""
    found = _prominences(heights, np.argsort(-heights, axis=None))[1:-1, 1:-1]
    is_peak = (found >= 30) & (heights[1:-1, 1:-1] > 0)
    return heights[1:-1, 1:-1][is_peak], found[is_peak]


def distance(sample, quantiles):
    """Return the Kolmogorov-Smirnov distance of a sample from a distribution's values at PERCENTS."""
    fractions = np.interp(np.sort(sample), quantiles, PERCENTS) / 100
    ranks = np.arange(len(sample) + 1) / len(sample)
    return max((ranks[1:] - fractions).max(), (fractions - ranks[:-1]).max())


def pits(heights):
    """Return the inner cells that have no lower neighbour."""
    ring = np.ones((3, 3), bool)
    ring[1, 1] = False
    return np.pad((ndimage.minimum_filter(heights, footprint=ring) >= heights)[1:-1, 1:-1], 1)


def concavity(heights, cell):
    """Return the rivers' concavity index, on 93 m cells.

    It is minus the slope of log median channel slope against log drainage area, from 1 to 100 km².
    """
    from ridgelift.core.terrain.hydrology.drainage import Flow

    coarse = np.ascontiguousarray(ndimage.zoom(heights, cell / 93, order=1), np.float32)
    flow = Flow.over(coarse)
    filled = flow.filled(coarse, 2e-3).ravel()
    cells = np.arange(coarse.size)
    runs = 93 * np.hypot(*np.subtract(np.divmod(cells, len(coarse)), np.divmod(flow.receivers, len(coarse))))
    slopes = (filled - filled[flow.receivers]) / (runs + 1e-9)
    areas = np.log10(flow.areas.ravel() * 93**2 / 1e6)
    bins = np.floor(4 * areas)
    chosen = [(bins == each) & (runs > 0) & (filled > 0) for each in range(8)]
    points = np.array(
        [(areas[each].mean(), np.log10(np.median(slopes[each]))) for each in chosen if each.sum() > 20]
    )
    return -np.polyfit(*points.T, 1)[0]
