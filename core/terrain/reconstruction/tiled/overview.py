"""The first pass over each tile, which finds its ground, a sample of it, its rim, and its demand for faces.

The rim is the edge of the scanned area. A tile also has the points of a margin round its square, but only
those within the square count towards its results.

A tile's key is its column and row. A point's kind is its LAS class, grouped as land, water, unclassified and
so on. Regions are areas whose detail factor gives them more faces.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ....formats.settings import CleanSettings
from ....geometry.grid import BinnedPoints, Grid
from ....geometry.local_planes import local_planes
from ....geometry.point_cloud import GROUND, bounds_of, rows_where
from ....pointcloud.cleaning import clean
from ....runtime.arrays import Floats, Integers, Mask
from ...regions import Region, detail_of
from ..height_field.ground_points import ground_among, is_classed_ground
from ..height_field.outline import outermost
from .spill import PackedPoints
from .tile_grid import TileGrid, TileKey

_MIN_POINTS = 10
_MAX_CELLS_ACROSS = 1500
_COVERAGE_WINDOW = 7  # cells. Curvature counts only with a point in a square of this size.


@dataclass(frozen=True)
class OverviewSettings:
    """What the first pass needs that is the same for every tile."""

    tile_grid: TileGrid
    cleaning: CleanSettings
    regions: Sequence[Region]
    sample_fraction: float  # of the points
    face_width: float  # metres, if all faces were alike
    rim_cell_size: float  # metres


@dataclass(frozen=True)
class Overview:
    """What the first pass found. All but `is_ground` is of the tile's own square, without its margin."""

    is_ground: Integers  # a bit for each point, packed
    ground_points: int
    strays: int  # ground points that were left out for lying far above or below the rest
    ground: Floats  # (n, 3), the ground points of the sample and the rim
    others: Floats  # (m, 3), their other points
    face_demand: float  # in proportion to the faces that it should get


def overview_of(key: TileKey, packed: PackedPoints, settings: OverviewSettings) -> Overview:
    """Return the overview of one tile's points."""
    points = packed.positions
    kinds = packed.kinds
    random = np.random.default_rng(np.abs(key))
    classes = np.where(is_classed_ground(kinds), np.uint8(GROUND), np.uint8(0))
    is_kept = clean(points, classes, settings.cleaning)
    is_ground, is_stray = np.zeros((2, len(points)), bool)
    if is_kept.any():
        is_ground[is_kept], is_stray[is_kept] = ground_among(rows_where(is_kept, points), kinds[is_kept])
    is_in_square = settings.tile_grid.is_within(key, points) & is_kept
    quota = int(settings.sample_fraction * np.count_nonzero(is_in_square)) + 1

    def random_subset(chosen: Mask) -> Integers:
        """Return the indices of up to `quota` of the chosen points, at random."""
        rows = np.flatnonzero(chosen)
        return rows if len(rows) <= quota else rows[np.unique(random.integers(0, len(rows), quota))]

    is_sampled = _on_rim(points, is_in_square, settings.rim_cell_size)
    is_sampled[random_subset(is_in_square & is_ground)] = True
    is_sampled[random_subset(is_in_square & ~is_ground & ~is_stray)] = True
    return Overview(
        is_ground=np.packbits(is_ground),
        ground_points=int(np.count_nonzero(is_in_square & is_ground)),
        strays=int(np.count_nonzero(is_in_square & is_stray)),
        ground=points[is_sampled & is_ground],
        others=points[is_sampled & ~is_ground],
        face_demand=_face_demand(rows_where(is_ground, points), key, settings),
    )


def _on_rim(points: Floats, is_in_square: Mask, cell_size: float) -> Mask:
    """Return the points that the outline can have as corners, which a sample would miss."""
    grid = Grid.covering(*bounds_of(points[:, :2]), cell_size)
    cells = grid.cells_of(points)
    is_on_rim = np.zeros(len(points), bool)
    is_inner = ndimage.binary_erosion(grid.count(cells) > 0, np.ones((3, 3)))
    rows = np.flatnonzero(~is_inner.ravel()[cells] & is_in_square)
    is_on_rim[rows] = outermost(points[rows, :2] - grid.corner, cells[rows], is_inner.size)
    return is_on_rim


def _face_demand(ground: Floats, key: TileKey, settings: OverviewSettings) -> float:
    """Return the integral over the tile of its curvature to the power 2/3, times the regions' detail.

    The squared error is least when faces are as dense as that.
    """
    if len(ground) < _MIN_POINTS:
        return 0.0
    grid = Grid.covering(
        *bounds_of(ground[:, :2]), max(settings.face_width / 2, settings.tile_grid.side / _MAX_CELLS_ACROSS)
    )
    ground = np.ascontiguousarray(ground[:: max(len(ground) // (grid.shape[0] * grid.shape[1]), 1)])
    # Planes are fitted at the grid's nodes. This takes their heights, at every second node.
    heights = local_planes(BinnedPoints.of(ground, grid))[0, ::2, ::2].astype(float)
    if min(heights.shape) < 3:
        return 0.0
    centre = heights[1:-1, 1:-1]
    along_x = heights[1:-1, 2:] + heights[1:-1, :-2]
    along_y = heights[2:, 1:-1] + heights[:-2, 1:-1]
    twist = (heights[2:, 2:] + heights[:-2, :-2] - heights[2:, :-2] - heights[:-2, 2:]) / 4
    # The squared norm of the Hessian, by central differences on every second node.
    curvatures = (along_x - 2 * centre) ** 2 + (along_y - 2 * centre) ** 2 + 2 * twist**2
    curvatures = curvatures / (2 * grid.cell_size) ** 4
    is_near_point = ndimage.maximum_filter(grid.count(grid.cells_of(ground)), _COVERAGE_WINDOW) > 0
    is_covered = is_near_point[::2, ::2][1:-1, 1:-1]
    positions = grid.to_survey(2.0 * (np.argwhere(is_covered)[:, ::-1] + 1))
    demands = np.cbrt(curvatures[is_covered])
    if settings.regions:
        demands *= detail_of(positions[:, None], settings.regions)
    return float(demands[settings.tile_grid.is_within(key, positions)].sum()) * (2 * grid.cell_size) ** 2
