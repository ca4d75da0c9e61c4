"""Measuring a grid of heights by simple methods, independently of the code that made it."""

import numba
import numpy as np
from scipy import ndimage, signal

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


def slope_angles(heights, cell):
    """Return the slope of each cell in degrees, leaving out those beside a gap."""
    angles = np.degrees(np.arctan(np.hypot(*np.gradient(heights, cell))))
    return angles[np.isfinite(angles)]


def curvatures(heights, cell):
    """Return the change of slope across each inner cell: the Laplacian times the cell size."""
    bends = ndimage.laplace(heights.astype(float))[1:-1, 1:-1] / cell
    return bends[np.isfinite(bends)]


def spectral_exponent(heights, side=64):
    """Return β, where the radial power spectrum falls as frequency^-β at wavelengths of 3 to 32 cells.

    The spectrum is the mean over all detrended, Hann-windowed squares of this `side` that have no gap.
    """
    squares = np.lib.stride_tricks.sliding_window_view(heights, (side, side))[:: side // 4, :: side // 4]
    squares = signal.detrend(signal.detrend(squares[np.isfinite(squares).all(axis=(2, 3))], axis=1), axis=2)
    power = (np.abs(np.fft.fft2(squares * np.outer(np.hanning(side), np.hanning(side)))) ** 2).mean(axis=0)
    frequencies = np.hypot(*np.meshgrid(np.fft.fftfreq(side), np.fft.fftfreq(side)))
    rings = np.digitize(frequencies, np.geomspace(1 / 32, 1 / 3, 8))
    means = (ndimage.mean(values, rings, range(1, 8)) for values in (frequencies, power))
    return -np.polyfit(*map(np.log, means), 1)[0]


def hypsometric_integral(heights):
    """Return the mean height as a fraction of the way from the lowest to the highest."""
    return (np.nanmean(heights) - np.nanmin(heights)) / (np.nanmax(heights) - np.nanmin(heights))


def valley_exponent(heights, cell, half_width=500, min_area=1e6):
    """Return the median b of height = a distance^b up the sides of valleys: 1 is a V, and 2 is a U.

    Sections are cut across the rivers that drain `min_area` m², and a side counts if it rises 15% or more.
    """
    from ridgelift.core.terrain.hydrology.drainage import Flow

    flow = Flow.over(np.nan_to_num(heights, nan=np.nanmin(heights)).astype(np.float32))
    starts = ends = np.flatnonzero((flow.areas * cell**2 > min_area) & np.isfinite(heights))
    for _ in range(max(round(half_width / 2 / cell), 2)):
        ends = flow.receivers[ends]
    centres = np.array(np.unravel_index(starts, heights.shape))
    along = np.array(np.unravel_index(ends, heights.shape)) - centres
    across = np.array([along[1], -along[0]]) / np.maximum(np.hypot(*along), 1)
    distances = half_width * np.linspace(0.2, 1, 9)
    samples = np.tile(centres, 2)[..., None] + np.hstack([across, -across])[..., None] * distances / cell
    rises = ndimage.map_coordinates(heights, samples, order=1, cval=np.nan)
    rises -= np.tile(heights.flat[starts], 2)[:, None]
    rises = rises[(rises > 0).all(axis=1) & (rises[:, -1] > 0.15 * half_width)]
    return np.median(np.polyfit(np.log(distances), np.log(rises.T), 1)[0]) if len(rises) else np.nan
