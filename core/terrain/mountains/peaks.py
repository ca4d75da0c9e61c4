"""Finding a grid's peaks and their topographic prominence, and reshaping it to match a real range's.

A summit is any local maximum. Its key saddle is the highest pass on a way to higher ground, and its
prominence is its height above that saddle. A summit with LEAST_PROMINENCE or more is a peak.

A `Range` has a real range's statistics. `heights_of(n)` and `prominences_of(n)` are those that n of its peaks
would have, in rising order, and `floor` is the height at which its rivers leave. Heights are in metres.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import in_parallel, kernel
from ..hydrology.basins import basins_of, find_root, flow_receivers, passes_between
from .ranges import LEAST_PROMINENCE, Range

_MAX_PROMOTION = 2.5  # the factor by which a summit may fall short of a peak, and still be made one

# Matching heights, through a curve whose knots lie at even quantiles between these two.
_FIRST_QUANTILE = 0.04
_LAST_QUANTILE = 0.96
_PEAKS_PER_KNOT = 12
_MAX_KNOTS = 14
_DISTRIBUTION_SAMPLES = 200  # of the real range's heights
_MIN_GAIN = 0.7  # of the curve's mean slope
_MAX_GAIN = 1.3
_EXTRAPOLATION = 1e4  # metres for which the curve goes on at each end, with a slope of 1

# Matching prominences.
_MAX_SURPLUS_PROMINENCE = 0.85  # of LEAST_PROMINENCE, for the summits that are not to count as peaks
_MIN_CHOSEN_PROMINENCE = 1.05  # of LEAST_PROMINENCE, for those that are
_FADING_PROMINENCES = 150, 500  # metres, between which stretching fades out
_MIN_STRETCH = 0.2  # a factor on a summit's prominence
_MIN_PEAK_STRETCH = 0.6  # for a summit that stays a peak, which would look bevelled if it lost more
_MAX_STRETCH = 2.7


@dataclass(frozen=True)
class Peaks:
    """Every summit of a grid, however slight.

    The highest is its own parent, and its prominence is its height.
    """

    labels: Integers  # for each cell, the summit that steepest ascent leads to
    cells: Integers  # each summit's flat index in the grid
    heights: Floats  # metres
    prominences: Floats  # metres above its key saddle
    parents: Integers  # the higher summit beyond its key saddle
    is_inside: Integers  # not on the border, where the ground may go on rising

    @classmethod
    def of(cls, heights: Floats) -> Self:
        """Return the summits of a grid, which are the pits of the grid turned upside down."""
        depths = -heights
        receivers = flow_receivers(depths, has_outlets=False)
        labels, cells = basins_of(receivers, heights.shape, has_outlets=False)
        summit_heights = heights.ravel()[cells].astype(float)
        passes = passes_between(depths, labels, len(cells))  # a spanning tree, the highest saddle first
        parents = np.arange(len(cells))
        saddles = np.full(len(cells), min(heights.min(), 0.0), float)
        _key_saddles(passes.basins, -passes.heights, summit_heights, parents.copy(), parents, saddles)
        rows, columns = np.divmod(cells, heights.shape[1])
        is_inside = (rows % (heights.shape[0] - 1) > 0) & (columns % (heights.shape[1] - 1) > 0)
        return cls(labels, cells, summit_heights, summit_heights - saddles, parents, is_inside)

    def counted(self, min_prominence: float = LEAST_PROMINENCE) -> Integers:
        """Return the indices of the summits that are inside the border, above the sea, and prominent."""
        return np.flatnonzero(self.is_inside & (self.prominences >= min_prominence) & (self.heights > 0))

    def most_prominent(self, count: int) -> Integers:
        """Return the indices of up to `count` of the most prominent summits, least prominent first."""
        candidates = self.counted(LEAST_PROMINENCE / _MAX_PROMOTION)
        order = np.argsort(self.prominences[candidates], kind="stable")
        return candidates[order[max(len(candidates) - count, 0) :]]


@kernel
def _key_saddles(
    summit_pairs: Integers,
    pass_heights: Floats,
    heights: Floats,
    groups: Integers,
    parents: Integers,
    saddles: Floats,
) -> None:
    """Fill in each summit's parent and the height of its key saddle.

    From the highest saddle down, each joins two groups, and is the key saddle of the lower group's summit.
    `groups` is a union-find forest, whose roots are each group's highest summit. It is changed too.
    """
    for index in range(len(summit_pairs)):
        first = find_root(groups, summit_pairs[index, 0])
        second = find_root(groups, summit_pairs[index, 1])
        lower, higher = (first, second) if heights[first] < heights[second] else (second, first)
        groups[lower] = higher
        parents[lower] = higher
        saddles[lower] = pass_heights[index]


def match_heights(heights: Floats, peaks: Peaks, real_range: Range, count: int) -> Floats:
    """Return the heights mapped through one rising curve, which gives `count` peaks the real range's heights.

    This is histogram matching: each quantile of the peaks goes to the same quantile of the range's.
    """
    floor = real_range.floor
    peak_heights = np.sort(peaks.heights[peaks.most_prominent(count)])
    if not len(peak_heights):
        peak_heights = peaks.heights.max(keepdims=True)
    knot_count = int(np.clip(len(peak_heights) // _PEAKS_PER_KNOT, 1, _MAX_KNOTS))
    quantiles = np.linspace(_FIRST_QUANTILE, _LAST_QUANTILE, knot_count + 2)[1:-1]
    real_heights = np.quantile(real_range.heights_of(_DISTRIBUTION_SAMPLES), quantiles)
    knots = np.array([floor, *np.quantile(peak_heights, quantiles), peaks.heights.max() + 1])
    targets = np.array([floor, *real_heights, real_range.heights_of(count)[-1]])
    # A sudden change of steepness would show as a terrace.
    mean_gain = (targets[-2] - floor) / max(knots[-2] - floor, 1)
    rises = np.clip(
        np.diff(targets), _MIN_GAIN * mean_gain * np.diff(knots), _MAX_GAIN * mean_gain * np.diff(knots)
    )
    targets = floor + np.cumsum([0, *rises])
    targets[1:] += np.median(real_heights - targets[1:-1])
    knots = np.maximum.accumulate(knots)
    targets = np.maximum.accumulate(targets)
    return np.interp(
        heights,
        [floor - _EXTRAPOLATION, *knots, knots[-1] + _EXTRAPOLATION],
        [floor - _EXTRAPOLATION, *targets, targets[-1] + _EXTRAPOLATION],
    ).astype(np.float32)


def match_prominences(heights: Floats, peaks: Peaks, real_range: Range, count: int) -> None:
    """Give `count` peaks the real range's prominences, rank for rank, and flatten the other summits.

    Each summit is stretched in place above its key saddle. Every slope keeps its direction, so the drainage
    stays as it was.
    """
    chosen = peaks.most_prominent(count)
    prominences = peaks.prominences
    targets = np.where(
        peaks.is_inside, np.minimum(prominences, _MAX_SURPLUS_PROMINENCE * LEAST_PROMINENCE), prominences
    )
    targets[chosen] = np.maximum(
        real_range.prominences_of(count)[count - len(chosen) :], _MIN_CHOSEN_PROMINENCE * LEAST_PROMINENCE
    )
    # The great peaks are few, and to stretch one would change the whole range.
    weights = np.interp(prominences, _FADING_PROMINENCES, (1, 0))
    factors = np.clip(targets / np.maximum(prominences, 1e-6), _MIN_STRETCH, _MAX_STRETCH)
    factors[chosen] = np.maximum(factors[chosen], _MIN_PEAK_STRETCH)
    stretches = weights * (factors - 1)  # the fraction of its height above the saddle that each cell gains
    is_highest = peaks.parents == np.arange(len(prominences))
    stretches[is_highest | (prominences <= 1)] = 0
    saddles = peaks.heights - prominences
    lifts = np.zeros(len(prominences))
    _lift_saddles(np.argsort(saddles, kind="stable"), peaks.parents, saddles, stretches, lifts)
    in_parallel(
        _stretch,
        heights.size,
        peaks.labels.ravel(),
        peaks.parents,
        saddles,
        stretches,
        lifts,
        heights.ravel(),
    )


@kernel
def _lift_saddles(
    order: Integers, parents: Integers, saddles: Floats, stretches: Floats, lifts: Floats
) -> None:
    """Fill in how far each key saddle rises when the summits that it lies on are stretched.

    `order` lists the summits from the lowest saddle up, so that each parent's lift is known first.
    """
    for summit in order:
        parent = parents[summit]
        lifts[summit] = lifts[parent] + stretches[parent] * (saddles[summit] - saddles[parent])


@kernel
def _stretch(
    start: int,
    stop: int,
    labels: Integers,
    parents: Integers,
    saddles: Floats,
    stretches: Floats,
    lifts: Floats,
    heights: Floats,
) -> None:
    """Stretch each cell with its summit, or else with the first ancestor whose saddle is below the cell."""
    for cell in range(start, stop):
        summit = labels[cell]
        while heights[cell] < saddles[summit]:
            summit = parents[summit]
        heights[cell] += lifts[summit] + stretches[summit] * (heights[cell] - saddles[summit])
