"""A grid's divide tree: its summits, and the saddle that gives each its prominence. And reshaping by it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import in_parallel, kernel
from ..hydrology.basins import basins_of, group_of, passes_between, steepest
from .ranges import LEAST_PROMINENCE, Range

_CLEAR = 0.85  # of the least prominence, which tops that are not to count stay under


@dataclass(frozen=True)
class Peaks:
    """Every local top, however slight. The highest is its own parent, and as prominent as it is high."""

    labels: Integers  # for each cell, the top that it climbs to
    cells: Integers
    heights: Floats
    prominences: Floats
    parents: Integers  # the higher summit beyond its key saddle
    is_inside: Integers  # not on the border, where the ground may go on rising

    @classmethod
    def of(cls, heights: Floats) -> Self:
        depths = -heights
        labels, cells = basins_of(steepest(depths, False), heights.shape, False)
        tops, passes = heights.ravel()[cells].astype(float), passes_between(depths, labels, len(cells))
        parents, saddles = np.arange(len(cells)), np.full(len(cells), min(heights.min(), 0.0), float)
        _key_saddles(passes.basins, -passes.heights, tops, parents.copy(), parents, saddles)
        rows, columns = np.divmod(cells, heights.shape[1])
        is_inside = (rows % (heights.shape[0] - 1) > 0) & (columns % (heights.shape[1] - 1) > 0)
        return cls(labels, cells, tops, tops - saddles, parents, is_inside)

    def counted(self, least: float = LEAST_PROMINENCE) -> Integers:
        return np.flatnonzero(self.is_inside & (self.prominences >= least) & (self.heights > 0))

    def foremost(self, count: int) -> Integers:
        """Least prominent first. One that is far too slight to be made a peak is left out."""
        among = self.counted(LEAST_PROMINENCE / 2.5)
        return among[np.argsort(self.prominences[among], kind="stable")[max(len(among) - count, 0) :]]


@kernel
def _key_saddles(
    tops: Integers, levels: Floats, heights: Floats, groups: Integers, parents: Integers, saddles: Floats
) -> None:
    """From the highest saddle down, each joins two groups, and is the key of the lower one's summit."""
    for index in range(len(tops)):
        first, second = group_of(groups, tops[index, 0]), group_of(groups, tops[index, 1])
        lower, higher = (first, second) if heights[first] < heights[second] else (second, first)
        groups[lower], parents[lower], saddles[lower] = higher, higher, levels[index]


def match_heights(heights: Floats, peaks: Peaks, wanted: Range, count: int) -> Floats:
    """One rising curve for all the ground, which takes the peaks' heights to the range's, rank for rank."""
    floor = wanted.floor
    found = np.sort(peaks.heights[peaks.foremost(count)])
    found = found if len(found) else peaks.heights.max(keepdims=True)
    ranks = np.linspace(0.04, 0.96, int(np.clip(len(found) // 12, 1, 14)) + 2)[1:-1]
    knots = np.array([floor, *np.quantile(found, ranks), peaks.heights.max() + 1])
    aims = np.array([floor, *np.quantile(wanted.heights_of(200), ranks), wanted.heights_of(count)[-1]])
    # A sudden change of steepness would show as a terrace.
    mean = (aims[-2] - floor) / max(knots[-2] - floor, 1)
    rises = np.clip(np.diff(aims), 0.7 * mean * np.diff(knots), 1.3 * mean * np.diff(knots))
    aims = floor + np.cumsum([0, *rises])
    aims[1:] += np.median(np.quantile(wanted.heights_of(200), ranks) - aims[1:-1])
    knots, aims = np.maximum.accumulate(knots), np.maximum.accumulate(aims)
    return np.interp(
        heights, [floor - 1e4, *knots, knots[-1] + 1e4], [floor - 1e4, *aims, aims[-1] + 1e4]
    ).astype(np.float32)


def match_prominences(heights: Floats, peaks: Peaks, wanted: Range, count: int) -> None:
    """Stretch each summit above its key saddle, rank for rank, and lower the tops that are too many.

    Every slope keeps its direction, so the drainage stays as it was.
    """
    chosen, now = peaks.foremost(count), peaks.prominences
    aims = np.where(peaks.is_inside, np.minimum(now, _CLEAR * LEAST_PROMINENCE), now)
    aims[chosen] = np.maximum(wanted.prominences_of(count)[count - len(chosen) :], 1.05 * LEAST_PROMINENCE)
    # The great peaks are few, and to stretch one would change the whole range.
    sway = np.interp(now, (150, 500), (1, 0))
    stretches = sway * (np.clip(aims / np.maximum(now, 1e-6), 0.2, 2.7) - 1) * (now > 1)
    stretches[peaks.parents == np.arange(len(now))] = 0
    saddles, lifts = peaks.heights - now, np.zeros(len(now))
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
    for top in order:
        parent = parents[top]
        lifts[top] = lifts[parent] + stretches[parent] * (saddles[top] - saddles[parent])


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
    for cell in range(start, stop):
        top = labels[cell]
        while heights[cell] < saddles[top]:
            top = parents[top]
        heights[cell] += lifts[top] + stretches[top] * (heights[cell] - saddles[top])
