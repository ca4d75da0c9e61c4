"""Detecting individual trees in a scan, as the local maxima of its canopy height model."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ...geometry.grid import Grid
from ...geometry.height_field import HeightField
from ...geometry.point_cloud import bounds_of
from ...runtime.arrays import Floats, Mask

_MIN_HEIGHT, _MAX_HEIGHT = 3.0, 115.0  # metres, of a tree
_MIN_POINTS = 10
_MIN_CELL_SIZE = 1.0  # metres
_MAX_CELLS = 9e6
# (height, radius) in metres: a top above that height must be the highest point within that radius.
_WINDOWS = (0, 1.5), (10, 2.2), (20, 3.0), (35, 4.2)

_CROWN_NEIGHBOURS = 24
_MIN_ROUGHNESS = 0.35  # metres RMS from the best plane through those neighbours
_FULL_CROWN_RADIUS = 2.5  # metres. Neighbours that lie closer together need less roughness, in proportion.
_MAX_ISOLATION = 6  # metres to the fourth nearest point


def tree_tops(points: Floats, terrain: HeightField) -> Floats:
    """Return the X, Y and height above the ground of each tree among a scan's points, as (trees, 3).

    This is a local maximum filter whose window grows with the tree's height (Popescu and Wynne 2004).
    """
    heights = points[:, 2] - terrain.sample(points)
    is_tall = (heights > _MIN_HEIGHT) & (heights < _MAX_HEIGHT)
    if is_tall.sum() < _MIN_POINTS:
        return np.empty((0, 3))
    tops = _local_maxima(np.column_stack([points[is_tall, :2], heights[is_tall]]))
    return tops[_is_crown(points[is_tall], tops)]


def _local_maxima(points: Floats) -> Floats:
    """Return the points that are the highest within the window for their height."""
    low, high = bounds_of(points[:, :2])
    grid = Grid.covering(low, high, max(_MIN_CELL_SIZE, float(np.sqrt(np.prod(high - low) / _MAX_CELLS))))
    order = np.argsort(points[:, 2])
    cells = grid.cells_of(points)[order]
    points = points[order]
    # The index of each cell's highest point, which is the last to be written.
    highest = np.full(grid.shape, -1)
    highest.flat[cells] = np.arange(len(points))
    canopy_heights = np.where(highest >= 0, points[highest, 2], 0)
    is_top = np.zeros(grid.shape, bool)
    for min_height, radius in _WINDOWS:
        window = 2 * max(round(radius / grid.cell_size), 1) + 1
        is_highest = highest == ndimage.maximum_filter(highest, window)
        is_top = np.where(canopy_heights > min_height, is_highest, is_top)
    return points[highest[is_top]]


def _is_crown(points: Floats, tops: Floats) -> Mask:
    """Return the tops whose neighbours fill a volume. A roof's or a wire's are flat, and a bird has none."""
    tree = KDTree(points[:, :2], balanced_tree=False)
    distances, nearest = tree.query(tops[:, :2], min(_CROWN_NEIGHBOURS, len(points)))
    offsets = points[nearest] - points[nearest].mean(axis=1, keepdims=True)
    covariances = np.einsum("tpi,tpj->tij", offsets, offsets) / offsets.shape[1]
    least_variance = np.linalg.eigvalsh(covariances)[:, 0]
    min_roughness = _MIN_ROUGHNESS * np.minimum(distances[:, -1] / _FULL_CROWN_RADIUS, 1)
    return (least_variance > min_roughness**2) & (distances[:, 3] < _MAX_ISOLATION)
