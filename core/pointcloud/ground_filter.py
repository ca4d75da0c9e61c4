"""The ground filter, which finds the ground in a scan that has no classes.

A candidate is the lowest point of a grid cell, and a seed is a candidate that is taken to be ground so far.
An object is whatever stands on the ground, such as a tree. Points are (n, 3), in metres.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage

from ..geometry.grid import BinnedPoints, Grid, fill_gaps, sample
from ..geometry.local_planes import local_planes
from ..geometry.point_cloud import bounds_of
from ..geometry.screened_poisson import solve_heights
from ..runtime.arrays import Floats, Integers, Mask
from ..runtime.kernels import kernel
from . import smrf
from .footprint import covered_area, spans_area
from .low_noise import EMPTY, find_low_noise
from .steep_slopes import SteepPlanes


class Tolerance(NamedTuple):
    """How far from a surface a ground point may lie."""

    on_level: float  # metres
    per_rise: float  # more for each metre that the surface rises across a cell


MIN_POINTS = 20  # Fewer are all taken as ground.
_CELL_SIZE = 1.0  # metres, unless the scan is very small, sparse or large
_MIN_CELLS_ACROSS = 20
_MIN_CELL_IN_SPACINGS = 0.7
_MAX_CELLS = 25_000_000
_TREND_CELL_SIZE = 32.0  # metres
_SPACING_RANGE = 0.15, 2.5  # metres; within it, tolerances grow with a power of the points' spacing
_SPACING_EXPONENT = 0.16

_GROWING_ROUNDS = 5
_GROWING = Tolerance(on_level=0.25, per_rise=2.0)
_PRUNING = Tolerance(on_level=0.18, per_rise=0.3)
_FINAL = Tolerance(on_level=0.3, per_rise=0.55)
_MAX_BELOW = 1.5  # final tolerances by which a ground point may lie under the surface
_MAX_ON_SLOPE = 8  # final tolerances within which a point may still be on a steep slope
_TERRACE_STEP = 0.16  # metres between neighbouring cells that are level with each other
_PRUNING_STEP_FRACTION = 0.75
_MIN_LEVEL_NEIGHBOURS = 3  # of the 24 cells around
_MAX_CLIMBING_ROUNDS = 20
_MIN_PLANES = 2  # A point that lies on this many steep planes is ground.
_CELLS_PER_NEW_SEED = 2000  # Climbing ends when a round adds fewer seeds than one in this many cells.
_SLOPE_BLUR = 0.8  # cells
_DATUM_STRIDE = 50


def find_ground(points: Floats) -> Mask:
    """Return whether each of the (n, 3) points is ground.

    The lowest point of each cell is a candidate. A morphological filter picks seeds among them, which are
    grown over terraces and up steep slopes. Any point near the surface through the seeds is then ground.
    """
    if len(points) < MIN_POINTS or not spans_area(points):
        return np.ones(len(points), bool)
    candidates = _Candidates.of(points)
    is_seed = _initial_seeds(candidates)
    _grow_and_prune(candidates, is_seed)
    planes = _climb_slopes(candidates, is_seed)

    residuals = candidates.residuals(is_seed, points, _FINAL, interpolates=True)
    is_ground = (residuals < 1) & (residuals > -_MAX_BELOW)
    # At a cliff no smooth surface is near the seeds themselves.
    seed_heights = candidates.seed_raster(is_seed).ravel()[candidates.grid.cells_of(points)]
    is_ground |= np.abs(points[:, 2] - candidates.datum - seed_heights) < _TERRACE_STEP * candidates.leniency
    doubtful = np.flatnonzero(~is_ground & (np.abs(residuals) < _MAX_ON_SLOPE))
    is_ground[doubtful] = planes.count_through(points[doubtful]) >= _MIN_PLANES
    return is_ground


@dataclass(frozen=True)
class _Candidates:
    """The lowest point of each cell that has any, less the echoes from under the ground."""

    grid: Grid
    points: Floats
    cells: Integers  # the flat index of each one's cell
    datum: float  # the height from which rasters count, since they are in single precision
    bounds: tuple[Floats, Floats]  # the scan's lowest and highest X and Y
    leniency: float  # the factor on every tolerance, which is larger for a sparse scan

    @classmethod
    def of(cls, points: Floats) -> Self:
        """Return the candidates among a scan's points."""
        low, high = bounds_of(points[:, :2])
        spacing = np.sqrt(covered_area(points, low, high) / len(points))
        cell_size = max(
            min(_CELL_SIZE, (high - low).max() / _MIN_CELLS_ACROSS),
            _MIN_CELL_IN_SPACINGS * spacing,
            np.sqrt(np.prod(high - low) / _MAX_CELLS),
        )
        grid = Grid.covering(low, high, cell_size)
        lowest = _lowest_in_cells(points, grid)
        datum = float(np.median(lowest[::_DATUM_STRIDE, 2]))
        leniency = np.clip(spacing, *_SPACING_RANGE) ** _SPACING_EXPONENT
        every = cls(grid, lowest, grid.cells_of(lowest), datum, (low, high), leniency)
        is_kept = ~find_low_noise(every.raster(every.heights), grid.cell_size).ravel()[every.cells]
        return cls(grid, lowest[is_kept], every.cells[is_kept], datum, (low, high), leniency)

    @property
    def heights(self) -> Floats:
        """Each candidate's height above the datum."""
        return self.points[:, 2] - self.datum

    def raster(self, values: Floats) -> Floats:
        """Return a raster with each candidate's value in its cell, and EMPTY elsewhere."""
        raster = np.full(self.grid.shape, EMPTY, np.float32)
        raster.ravel()[self.cells] = values
        return raster

    def seed_raster(self, is_seed: Mask) -> Floats:
        """Return a raster of the seeds' heights."""
        return self.raster(np.where(is_seed, self.heights, EMPTY))

    def residuals(
        self, is_seed: Mask, points: Floats, tolerance: Tolerance, interpolates: bool = False
    ) -> Floats:
        """Return each point's height above the seeds' surface, in multiples of the tolerance there."""
        rise, slope = _rise_above(self.points[is_seed], points, self.grid, interpolates)
        return rise / (
            self.leniency * (tolerance.on_level + tolerance.per_rise * slope * self.grid.cell_size)
        )

    def count_level_seeds(self, is_seed: Mask, step: float) -> Integers:
        """Return for each candidate how many seeds within two cells are within a step of its height."""
        counts = np.zeros(len(self.cells), np.int32)
        _count_level(self.seed_raster(is_seed), self.cells, self.heights, step * self.leniency, counts)
        return counts


def _initial_seeds(candidates: _Candidates) -> Mask:
    """Return the candidates that are neither objects nor roofs.

    An object must stand out both by its height and by its rise above the trend, or ridges would be shaved.
    """
    cell_size = candidates.grid.cell_size
    trend_grid = Grid.covering(*candidates.bounds, max(_TREND_CELL_SIZE, 4 * cell_size))
    trend_points = _lowest_in_cells(candidates.points, trend_grid)
    coarse_grid = Grid.covering(*candidates.bounds, 4 * cell_size)
    above_trend, _ = _rise_above(trend_points, candidates.points, coarse_grid, interpolates=True)
    is_seed = ~(_is_object(candidates, above_trend) & _is_object(candidates, candidates.heights))

    raster = candidates.seed_raster(is_seed)
    nearest = ndimage.distance_transform_edt(raster > EMPTY / 2, return_distances=False, return_indices=True)
    off_roofs = is_seed & ~smrf.find_roofs(raster[tuple(nearest)], cell_size).ravel()[candidates.cells]
    return off_roofs if off_roofs.any() else is_seed


def _is_object(candidates: _Candidates, values: Floats) -> Mask:
    """Return the candidates that SMRF flags in a raster of `values`, which has a height for each one."""
    raster = candidates.raster(values)
    is_known = raster < EMPTY / 2
    filled = fill_gaps(raster * is_known, is_known.astype(np.float32))
    return smrf.find_objects(filled, candidates.grid.cell_size).ravel()[candidates.cells]


def _grow_and_prune(candidates: _Candidates, is_seed: Mask) -> None:
    """Add the candidates that are near the seeds' surface or level with them, and then drop the bushes.

    This changes `is_seed` in place.
    """
    for _ in range(_GROWING_ROUNDS):
        is_level = candidates.count_level_seeds(is_seed, _TERRACE_STEP) >= _MIN_LEVEL_NEIGHBOURS
        is_seed |= is_level | (np.abs(candidates.residuals(is_seed, candidates.points, _GROWING)) < 1)
    level_seeds = candidates.count_level_seeds(is_seed, _PRUNING_STEP_FRACTION * _TERRACE_STEP)[is_seed]
    is_low = candidates.residuals(is_seed, candidates.points[is_seed], _PRUNING) < 1
    is_seed[is_seed] = (level_seeds > _MIN_LEVEL_NEIGHBOURS) | is_low


def _climb_slopes(candidates: _Candidates, is_seed: Mask) -> SteepPlanes:
    """Add the candidates that carry on the seeds' steep slopes, and return the last planes fitted.

    This changes `is_seed` in place.
    """
    for _ in range(_MAX_CLIMBING_ROUNDS):
        planes = SteepPlanes.of(candidates.points[is_seed], candidates.grid)
        others = np.flatnonzero(~is_seed)
        is_seed[others] = planes.count_through(candidates.points[others]) >= _MIN_PLANES
        if np.count_nonzero(is_seed[others]) <= len(is_seed) // _CELLS_PER_NEW_SEED:
            break
    return planes


@kernel
def _count_level(seeds: Floats, cells: Integers, heights: Floats, step: float, counts: Integers) -> None:
    """Add to `counts` the seeds in the 5 by 5 cells round each cell that are within `step` of its height."""
    for index in range(len(cells)):
        row, column = divmod(cells[index], seeds.shape[1])
        for j in range(max(row - 2, 0), min(row + 3, seeds.shape[0])):
            for i in range(max(column - 2, 0), min(column + 3, seeds.shape[1])):
                counts[index] += abs(seeds[j, i] - heights[index]) < step


def _lowest_in_cells(points: Floats, grid: Grid) -> Floats:
    """Return the lowest point of each cell that has any."""
    lowest = np.full(grid.shape[0] * grid.shape[1], -1, np.int32)
    _find_lowest(points, grid.cells_of(points), lowest)
    return points[lowest[lowest >= 0]]


@kernel
def _find_lowest(points: Floats, cells: Integers, lowest: Integers) -> None:
    """Write the index of each cell's lowest point to `lowest`, which must start as -1."""
    for index, cell in enumerate(cells):
        if lowest[cell] < 0 or points[index, 2] < points[lowest[cell], 2]:
            lowest[cell] = index


def _rise_above(ground: Floats, points: Floats, grid: Grid, interpolates: bool) -> tuple[Floats, Floats]:
    """Return each point's height above the ground's surface, and that surface's slope under it.

    The surface passes through the ground points if it interpolates, and is otherwise their local planes.
    """
    binned = BinnedPoints.of(ground, grid)
    heights = solve_heights(binned) if interpolates else local_planes(binned)[0]
    # The slope is blurred, or a bush that got in would widen the tolerance for the next.
    north, east = np.gradient(ndimage.gaussian_filter(heights, _SLOPE_BLUR, truncate=2), grid.cell_size)
    slope = np.sqrt(north**2 + east**2).astype(np.float32)
    in_cells = grid.from_survey(points)
    return points[:, 2] - binned.datum - sample(heights, in_cells), sample(slope, in_cells)
