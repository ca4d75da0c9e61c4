"""The first look at each tile: its ground, a sample, its rim, and how many faces it needs."""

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
from .spill import Packed
from .tile_grid import Key, Lattice


@dataclass(frozen=True)
class Brief:
    """What is the same for every tile."""

    lattice: Lattice
    cleaning: CleanSettings
    regions: Sequence[Region]
    sampled: float  # the share of the points
    face_width: float  # in metres, if all were alike
    rim_cell: float


@dataclass(frozen=True)
class Overview:
    is_ground: Integers  # packed bits, margin and all; the rest is of the tile's own square
    ground_points: int
    strays: int
    ground: Floats
    others: Floats
    need: float


def overview_of(key: Key, packed: Packed, brief: Brief) -> Overview:
    points, kinds, random = packed.positions, packed.kinds, np.random.default_rng(np.abs(key))
    is_kept = clean(points, is_classed_ground(kinds) * np.uint8(GROUND), brief.cleaning)
    is_ground, is_stray = np.zeros((2, len(points)), bool)
    if is_kept.any():
        is_ground[is_kept], is_stray[is_kept] = ground_among(rows_where(is_kept, points), kinds[is_kept])
    is_own = brief.lattice.is_within(key, points) & is_kept
    quota = int(brief.sampled * np.count_nonzero(is_own)) + 1

    def some(chosen: Mask) -> Integers:
        rows = np.flatnonzero(chosen)
        return rows if len(rows) <= quota else rows[np.unique(random.integers(0, len(rows), quota))]

    is_shown = _on_rim(points, is_own, brief.rim_cell)
    is_shown[some(is_own & is_ground)] = is_shown[some(is_own & ~is_ground & ~is_stray)] = True
    return Overview(
        np.packbits(is_ground),
        int(np.count_nonzero(is_own & is_ground)),
        int(np.count_nonzero(is_own & is_stray)),
        points[is_shown & is_ground],
        points[is_shown & ~is_ground],
        _need(rows_where(is_ground, points), key, brief),
    )


def _on_rim(points: Floats, is_own: Mask, cell: float) -> Mask:
    """The points that the outline can have as corners, which a sample would miss."""
    grid = Grid.covering(*bounds_of(points[:, :2]), cell)
    cells, found = grid.cells_of(points), np.zeros(len(points), bool)
    is_inner = ndimage.binary_erosion(grid.count(cells) > 0, np.ones((3, 3)))
    rows = np.flatnonzero(~is_inner.ravel()[cells] & is_own)
    found[rows] = outermost(points[rows, :2] - grid.corner, cells[rows], is_inner.size)
    return found


def _need(ground: Floats, key: Key, brief: Brief) -> float:
    """The squared error is least when faces are as dense as the curvature to the power 2/3."""
    if len(ground) < 10:
        return 0.0
    grid = Grid.covering(*bounds_of(ground[:, :2]), max(brief.face_width / 2, brief.lattice.side / 1500))
    ground = np.ascontiguousarray(ground[:: max(len(ground) // (grid.shape[0] * grid.shape[1]), 1)])
    heights = local_planes(BinnedPoints.of(ground, grid))[0, ::2, ::2].astype(float)
    if min(heights.shape) < 3:
        return 0.0
    middle = heights[1:-1, 1:-1]
    along_x, along_y = heights[1:-1, 2:] + heights[1:-1, :-2], heights[2:, 1:-1] + heights[:-2, 1:-1]
    twist = (heights[2:, 2:] + heights[:-2, :-2] - heights[2:, :-2] - heights[:-2, 2:]) / 4
    bends = ((along_x - 2 * middle) ** 2 + (along_y - 2 * middle) ** 2 + 2 * twist**2) / (
        2 * grid.cell_size
    ) ** 4
    is_covered = ndimage.maximum_filter(grid.count(grid.cells_of(ground)), 7)[::2, ::2][1:-1, 1:-1] > 0
    places = grid.to_survey(2.0 * (np.argwhere(is_covered)[:, ::-1] + 1))
    needs = np.cbrt(bends[is_covered]) * (detail_of(places[:, None], brief.regions) if brief.regions else 1)
    return float(needs[brief.lattice.is_within(key, places)].sum()) * (2 * grid.cell_size) ** 2
