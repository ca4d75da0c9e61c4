"""The trees that a scan saw: the tops of its canopy (Popescu and Wynne 2004)."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ...geometry.grid import Grid
from ...geometry.height_field import HeightField
from ...geometry.point_cloud import bounds_of
from ...runtime.arrays import Floats, Mask

_HEIGHTS = 3.0, 115.0  # metres
_WINDOWS = (0, 1.5), (10, 2.2), (20, 3.0), (35, 4.2)  # from this height, no higher top is within this radius
_ROOF = 0.35  # metres of roughness, under which a top is taken for a building's


def tree_tops(returns: Floats, relief: HeightField) -> Floats:
    """X, Y, and the height above the ground."""
    heights = returns[:, 2] - relief.sample(returns)
    is_tall = (heights > _HEIGHTS[0]) & (heights < _HEIGHTS[1])
    if is_tall.sum() < 10:
        return np.empty((0, 3))
    points = np.column_stack([returns[is_tall, :2], heights[is_tall]])
    low, high = bounds_of(points[:, :2])
    grid = Grid.covering(low, high, max(1.0, float(np.sqrt(np.prod(high - low) / 9e6))))
    order = np.argsort(points[:, 2])
    points, cells, highest = points[order], grid.cells_of(points)[order], np.full(grid.shape, -1)
    highest.flat[cells] = np.arange(len(points))  # The last to be written is the highest.
    canopy, is_top = np.where(highest >= 0, points[highest, 2], 0), np.zeros(grid.shape, bool)
    for least, radius in _WINDOWS:
        is_highest = highest == ndimage.maximum_filter(
            highest, 2 * max(round(radius / grid.cell_size), 1) + 1
        )
        is_top = np.where(canopy > least, is_highest, is_top)
    tops = points[highest[is_top]]
    return tops[_are_rough(returns[is_tall], tops)]


def _are_rough(points: Floats, tops: Floats) -> Mask:
    """A crown has depth, where a roof or a wire has none, and a bird has no neighbours."""
    gaps, nearest = KDTree(points[:, :2], balanced_tree=False).query(tops[:, :2], min(24, len(points)))
    around = points[nearest] - points[nearest].mean(axis=1, keepdims=True)
    thinnest = np.linalg.eigvalsh(np.einsum("tpi,tpj->tij", around, around) / around.shape[1])[:, 0]
    return (thinnest > (_ROOF * np.minimum(gaps[:, -1] / 2.5, 1)) ** 2) & (gaps[:, 3] < 6)
