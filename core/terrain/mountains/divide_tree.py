"""The main ridges and valleys (Argudo and others 2019): a tree of great peaks, with rivers between."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist

from ...geometry import resampling
from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats, Integers

_PASSES = 1 / 3, 2 / 3  # of the peaks
_DARTS = 60
_SPLITS, _SWING = 5, 0.16  # how often a ridge is halved, and how far its middle strays


@dataclass(frozen=True)
class DivideTree:
    """In cells, as rows and columns. Heights are shares of the relief."""

    peaks: Floats
    heights: Floats
    ridges: Integers  # pairs of peaks

    @classmethod
    def grown(
        cls, random: np.random.Generator, likely: Floats, tall: Floats, count: int, drawn: list[Floats]
    ) -> Self:
        """`drawn` are lines that it must have as ridges."""
        spacing = np.sqrt(max(likely.sum(), 1) / count)
        lines = [resample_evenly(line, spacing / 2) for line in drawn]
        peaks, ends = (
            np.vstack([np.empty((0, 2)), *lines]),
            np.cumsum([len(each) for each in lines], dtype=int),
        )
        given, free = np.setdiff1d(np.arange(len(peaks) - 1), ends - 1), likely.copy()
        for share in _PASSES:
            peaks = _with_darts(random, peaks, free, tall, max(round(share * count), 2), spacing)
            heights = ndimage.map_coordinates(tall, peaks.T, order=1, mode="nearest")
            costs = cdist(peaks, peaks) / (0.3 + np.minimum(heights, heights[:, None]))
            costs[given, given + 1] = 1e-6
            tree = cls(peaks, heights, np.column_stack(csgraph.minimum_spanning_tree(costs).nonzero()))
            # Later peaks keep out of the valleys that these have left.
            _, to_ridge = tree.drawn(random, likely.shape)
            rivers = ndimage.laplace(resampling.blurred(to_ridge, 1)) < -0.3
            free = likely * (
                0.02 + resampling.smoothstep(ndimage.distance_transform_edt(~rivers), 0, 0.6 * spacing)
            )
        return tree

    def drawn(self, random: np.random.Generator, shape: resampling.Shape) -> tuple[Floats, Floats]:
        """For each cell, the height of the nearest ridge and the distance to it."""
        lines = np.column_stack([self.peaks, self.heights])[self.ridges]
        for split in range(_SPLITS):
            runs = np.diff(lines, axis=1)
            middles = lines[:, :-1] + runs / 2
            middles[..., :2] += runs[..., 1::-1] * (1, -1) * random.normal(0, _SWING, (*runs.shape[:2], 1))
            if not split:  # the saddle
                middles[..., 2] = lines[..., 2].min(axis=1, keepdims=True) * random.uniform(
                    0.6, 0.92, (len(lines), 1)
                )
            lines = np.insert(lines, range(1, lines.shape[1]), middles, axis=1)
        points = np.vstack([resample_evenly(line, 0.5) for line in lines])
        crests = np.full(shape, -1.0, np.float32)
        np.maximum.at(
            crests,
            tuple(np.clip(np.rint(points[:, :2]), 0, np.subtract(shape, 1)).astype(int).T),
            points[:, 2],
        )
        distances, nearest = ndimage.distance_transform_edt(crests < 0, return_indices=True)
        return crests[tuple(nearest)], distances.astype(np.float32)


def _with_darts(
    random: np.random.Generator, peaks: Floats, likely: Floats, tall: Floats, count: int, spacing: float
) -> Floats:
    odds = np.cumsum(likely * (0.15 + tall) ** 2, dtype=float)
    for _ in range(count):
        darts = np.column_stack(
            np.unravel_index(np.searchsorted(odds, odds[-1] * random.random(_DARTS)), likely.shape)
        )
        darts = darts + random.uniform(-0.4, 0.4, darts.shape)
        gaps = cdist(darts, peaks).min(axis=1, initial=np.inf)
        peaks = np.vstack([peaks, darts[np.minimum(gaps, 0.7 * spacing).argmax()]])
    return peaks
