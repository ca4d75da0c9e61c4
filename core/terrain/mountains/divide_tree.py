"""The main ridges of a range, as a divide tree (Argudo and others 2019).

The greatest peaks are placed by dart throwing, and joined by a minimum spanning tree. Positions are a row and
a column of a coarse grid, and heights are fractions of the range's relief.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist

from ...geometry import resampling
from ...geometry.easing import smoothstep
from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats, Integers

# Placing peaks.
_PASSES = 1 / 3, 2 / 3  # the fraction of the peaks that each pass places
_DARTS = 60  # candidates for each peak
_LOWLAND_ODDS = 0.15  # added to the height, whose square then weights a dart
_DART_JITTER = 0.4  # cells
_ENOUGH_GAP = 0.7  # peak spacings. Any dart this far from every peak will do.
_VALLEY_CURVATURE = -0.3  # The Laplacian of the distance to a ridge is below this in a valley.
_VALLEY_LIKELIHOOD = 0.02  # of a peak there, against one elsewhere
_VALLEY_WIDTH = 0.6  # peak spacings

# Joining them by ridges.
_RIDGE_COST_HEIGHT = 0.3  # A ridge costs its length over the sum of this and the height of its lower end.
_DRAWN_RIDGE_COST = 1e-6
_SPLITS = 5  # how often a ridge is halved by midpoint displacement
_DISPLACEMENT = 0.16  # the standard deviation of a midpoint's displacement, over the segment's length
_MIN_SADDLE = 0.6  # of the lower peak's height
_MAX_SADDLE = 0.92


@dataclass(frozen=True)
class DivideTree:
    """Peaks, and the ridges that join them without a cycle."""

    peaks: Floats  # (n, 2) row and column
    heights: Floats  # fractions of the relief
    ridges: Integers  # (n - 1, 2) indices of peaks

    @classmethod
    def generate(
        cls,
        random: np.random.Generator,
        likelihood: Floats,
        massif_heights: Floats,
        count: int,
        drawn_ridges: list[Floats],
    ) -> Self:
        """Return a tree of about `count` peaks, which has the polylines `drawn_ridges` among its ridges.

        `likelihood` is a grid of where peaks may go, and `massif_heights` of how high they are there.
        """
        spacing = np.sqrt(max(likelihood.sum(), 1) / count)
        lines = [resample_evenly(line, spacing / 2) for line in drawn_ridges]
        peaks = np.vstack([np.empty((0, 2)), *lines])
        ends = np.cumsum([len(line) for line in lines], dtype=int)
        drawn_starts = np.setdiff1d(np.arange(len(peaks) - 1), ends - 1)  # Each is joined to the next.
        remaining_likelihood = likelihood.copy()
        for fraction in _PASSES:
            peaks = _add_peaks(
                random, peaks, remaining_likelihood, massif_heights, max(round(fraction * count), 2), spacing
            )
            heights = ndimage.map_coordinates(massif_heights, peaks.T, order=1, mode="nearest")
            costs = cdist(peaks, peaks) / (_RIDGE_COST_HEIGHT + np.minimum(heights, heights[:, None]))
            costs[drawn_starts, drawn_starts + 1] = _DRAWN_RIDGE_COST
            tree = cls(peaks, heights, np.column_stack(csgraph.minimum_spanning_tree(costs).nonzero()))
            # Later peaks keep out of the valleys that these have left.
            _, ridge_distances = tree.rasterize(random, likelihood.shape)
            rivers = ndimage.laplace(resampling.blurred(ridge_distances, cells=1)) < _VALLEY_CURVATURE
            river_distances = ndimage.distance_transform_edt(~rivers)
            clearance = smoothstep(river_distances, 0, _VALLEY_WIDTH * spacing)
            remaining_likelihood = likelihood * (_VALLEY_LIKELIHOOD + clearance)
        return tree

    def rasterize(self, random: np.random.Generator, shape: resampling.Shape) -> tuple[Floats, Floats]:
        """Return grids of the nearest ridge's height, and of the distance to it in cells.

        Each ridge dips to a saddle, and is bent at random by midpoint displacement.
        """
        lines = np.column_stack([self.peaks, self.heights])[self.ridges]
        for split in range(_SPLITS):
            segments = np.diff(lines, axis=1)
            midpoints = lines[:, :-1] + segments / 2
            perpendiculars = segments[..., 1::-1] * (1, -1)
            midpoints[..., :2] += perpendiculars * random.normal(0, _DISPLACEMENT, (*segments.shape[:2], 1))
            if not split:  # The first midpoint is the saddle.
                lower_peaks = lines[..., 2].min(axis=1, keepdims=True)
                midpoints[..., 2] = lower_peaks * random.uniform(_MIN_SADDLE, _MAX_SADDLE, (len(lines), 1))
            lines = np.insert(lines, range(1, lines.shape[1]), midpoints, axis=1)
        points = np.vstack([resample_evenly(line, spacing=0.5) for line in lines])
        crests = np.full(shape, -1.0, np.float32)
        rows, columns = np.clip(np.rint(points[:, :2]), 0, np.subtract(shape, 1)).astype(int).T
        np.maximum.at(crests, (rows, columns), points[:, 2])
        distances, nearest = ndimage.distance_transform_edt(crests < 0, return_indices=True)
        return crests[tuple(nearest)], distances.astype(np.float32)


def _add_peaks(
    random: np.random.Generator,
    peaks: Floats,
    likelihood: Floats,
    massif_heights: Floats,
    count: int,
    spacing: float,
) -> Floats:
    """Return the peaks and `count` more, each the candidate that lies farthest from the others.

    Candidates (darts) are drawn by `likelihood`, and more often on high ground. `spacing` is the mean
    distance between peaks, in cells.
    """
    odds = np.cumsum(likelihood * (_LOWLAND_ODDS + massif_heights) ** 2, dtype=float)
    for _ in range(count):
        cells = np.searchsorted(odds, odds[-1] * random.random(_DARTS))
        darts = np.column_stack(np.unravel_index(cells, likelihood.shape))
        darts = darts + random.uniform(-_DART_JITTER, _DART_JITTER, darts.shape)
        gaps = cdist(darts, peaks).min(axis=1, initial=np.inf)
        peaks = np.vstack([peaks, darts[np.minimum(gaps, _ENOUGH_GAP * spacing).argmax()]])
    return peaks
