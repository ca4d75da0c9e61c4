"""Finding the ground in a scan that has no classes."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import ndimage

from ..geometry.grid import BinnedPoints, Grid, fill_gaps, sample
from ..geometry.local_planes import local_planes
from ..geometry.point_cloud import bounds_of
from ..geometry.screened_poisson import solve_heights
from ..runtime.arrays import Floats, Integers, Mask
from ..runtime.kernels import kernel
from .footprint import covered_area, spans_area
from .low_noise import EMPTY, is_pit
from .smrf import is_object, is_roof
from .steep_slopes import Flanks

_MOST_CELLS = 25_000_000
_TREND_CELL = 32.0  # metres
_ROUNDS, _CLIMBS = 5, 20
# How far from the surface a point may be: metres on the level, and more for each metre that a cell rises.
_GROWING, _PRUNING, _FINAL = (0.25, 2.0), (0.18, 0.3), (0.3, 0.55)
_LEVEL = 0.16  # metres between neighbours on one terrace
_COMPANY = 3  # of the 24 cells around


def find_ground(points: Floats) -> Mask:
    """The simple morphological filter (Pingel 2013) finds seeds, on the heights and on their rise above the
    trend. Ridges and the edges of terraces are then grown back, and bushes pruned."""
    low, high = bounds_of(points[:, :2])
    if len(points) < 20 or not spans_area(points):
        return np.ones(len(points), bool)
    spacing = np.sqrt(covered_area(points, low, high) / len(points))
    cell = max(min(1.0, (high - low).max() / 20), 0.7 * spacing, np.sqrt(np.prod(high - low) / _MOST_CELLS))
    lows, looseness = _Lows.of(points, Grid.covering(low, high, cell)), np.clip(spacing, 0.15, 2.5) ** 0.16

    def misses(ground: Floats, asked: Floats, limit: tuple[float, float], is_exact: bool = False) -> Floats:
        rise, slope = _rise_above(ground, asked, lows.grid, is_exact)
        return rise / (looseness * (limit[0] + limit[1] * slope * cell))

    anchors = _lowest_in_cells(lows.points, Grid.covering(low, high, max(_TREND_CELL, 4 * cell)))
    above_trend = _rise_above(anchors, lows.points, Grid.covering(low, high, 4 * cell), True)[0]
    is_seed = ~(lows.objects_in(above_trend) & lows.objects_in(lows.heights))
    is_seed &= ~lows.roofs_among(is_seed)
    for _ in range(_ROUNDS):
        has_company = lows.level_with(is_seed, _LEVEL * looseness) >= _COMPANY
        is_seed |= has_company | (np.abs(misses(lows.points[is_seed], lows.points, _GROWING)) < 1)
    has_company = lows.level_with(is_seed, 0.75 * _LEVEL * looseness)[is_seed] > _COMPANY
    is_seed[is_seed] = has_company | (misses(lows.points[is_seed], lows.points[is_seed], _PRUNING) < 1)

    for _ in range(_CLIMBS):
        flanks, others = Flanks.of(lows.points[is_seed], lows.grid), np.flatnonzero(~is_seed)
        is_seed[others] = flanks.through(lows.points[others]) >= 2
        if np.count_nonzero(is_seed[others]) <= len(is_seed) // 2000:
            break

    missed = misses(lows.points[is_seed], points, _FINAL, is_exact=True)
    # At a cliff no smooth surface is near the seeds themselves.
    seeds = lows.raster(np.where(is_seed, lows.heights, EMPTY)).ravel()[lows.grid.cells_of(points)]
    is_at_seed = np.abs(points[:, 2] - lows.datum - seeds) < _LEVEL * looseness
    is_ground = ((missed < 1) & (missed > -1.5)) | is_at_seed
    near = np.flatnonzero(~is_ground & (np.abs(missed) < 8))
    is_ground[near] = flanks.through(points[near]) >= 2
    return is_ground


@dataclass(frozen=True)
class _Lows:
    """The lowest point of each cell that has any, less the echoes from under the ground."""

    grid: Grid
    points: Floats
    cells: Integers
    datum: float

    @classmethod
    def of(cls, points: Floats, grid: Grid) -> Self:
        lowest = _lowest_in_cells(points, grid)
        every = cls(grid, lowest, grid.cells_of(lowest), float(np.median(lowest[::50, 2])))
        is_kept = ~is_pit(every.raster(every.heights), grid.cell_size).ravel()[every.cells]
        return cls(grid, lowest[is_kept], every.cells[is_kept], every.datum)

    @property
    def heights(self) -> Floats:
        return self.points[:, 2] - self.datum

    def raster(self, values: Any) -> Floats:
        raster = np.full(self.grid.shape, EMPTY, np.float32)
        raster.ravel()[self.cells] = values
        return raster

    def objects_in(self, values: Floats) -> Mask:
        is_known = (raster := self.raster(values)) < EMPTY / 2
        return is_object(
            fill_gaps(raster * is_known, is_known.astype(np.float32)), self.grid.cell_size
        ).ravel()[self.cells]

    def roofs_among(self, is_seed: Mask) -> Mask:
        raster = self.raster(np.where(is_seed, self.heights, EMPTY))
        nearest = ndimage.distance_transform_edt(
            raster > EMPTY / 2, return_distances=False, return_indices=True
        )
        found = is_roof(raster[tuple(nearest)], self.grid.cell_size).ravel()[self.cells]
        return found & (is_seed & ~found).any()

    def level_with(self, is_seed: Mask, step: float) -> Integers:
        """For each, the seeds within two cells that are within a step of its height."""
        counts, heights = np.zeros(len(self.cells), np.int32), self.heights
        _count_level(self.raster(np.where(is_seed, heights, EMPTY)), self.cells, heights, step, counts)
        return counts


@kernel
def _count_level(seeds: Floats, cells: Integers, heights: Floats, step: float, counts: Integers) -> None:
    for at in range(len(cells)):
        row, column = divmod(cells[at], seeds.shape[1])
        for j in range(max(row - 2, 0), min(row + 3, seeds.shape[0])):
            for i in range(max(column - 2, 0), min(column + 3, seeds.shape[1])):
                counts[at] += abs(seeds[j, i] - heights[at]) < step


def _lowest_in_cells(points: Floats, grid: Grid) -> Floats:
    found = np.full(grid.shape[0] * grid.shape[1], -1, np.int32)
    _find_lowest(points, grid.cells_of(points), found)
    return points[found[found >= 0]]


@kernel
def _find_lowest(points: Floats, cells: Integers, found: Integers) -> None:
    for index, cell in enumerate(cells):
        if found[cell] < 0 or points[index, 2] < points[found[cell], 2]:
            found[cell] = index


def _rise_above(ground: Floats, points: Floats, grid: Grid, is_exact: bool) -> tuple[Floats, Floats]:
    """Each point's height over a surface through or near `ground`, and that surface's slope there."""
    binned = BinnedPoints.of(ground, grid)
    heights = solve_heights(binned) if is_exact else local_planes(binned)[0]
    # Blurred, or a bush that got in would widen the tolerance for the next.
    north, east = np.gradient(ndimage.gaussian_filter(heights, 0.8, truncate=2), grid.cell_size)
    places, slope = grid.from_survey(points), np.sqrt(north**2 + east**2).astype(np.float32)
    return points[:, 2] - binned.datum - sample(heights, places), sample(slope, places)
