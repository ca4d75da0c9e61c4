"""Cleaning a point cloud: Poisson-disk thinning, and removing isolated outliers. Lengths are metres."""

from math import floor

import numpy as np

from ..formats.settings import CleanSettings
from ..geometry.point_cloud import GROUND, PointCloud
from ..runtime.arrays import Floats, Integers, Mask
from ..runtime.kernels import inline, kernel
from .degrees import with_crop_in_metres
from .selection import select_points

_NEIGHBOURS = 12  # counting the point itself
_COMPARED_NEIGHBOURS = 3  # A point is compared with this many of the farthest of them.
_OUTLIER_RATIO = 3.0  # An outlier is this many times as far from its neighbours as they are from theirs.
_SPARSE_QUANTILE = 0.99
_POINTS_PER_QUERY = 500_000
_MIN_HASH_BITS = 4
_HASH_PRIME_Y = 7919
_HASH_PRIME_Z = 15485863


def clean(positions: Floats, classes: Integers, settings: CleanSettings) -> Mask:
    """Return which points are left after removing outliers and thinning, as far as the settings ask.

    In thinning, ground points are kept in preference to whatever stands on them.
    """
    is_kept = ~is_outlier(positions) if settings.outliers else np.ones(len(positions), bool)
    if settings.spacing:
        is_ground = classes == GROUND
        order = np.concatenate([np.flatnonzero(is_kept & is_ground), np.flatnonzero(is_kept & ~is_ground)])
        is_kept[order] = poisson_disk_owners(positions[order], settings.spacing) == np.arange(len(order))
    return is_kept


def clean_scans(scans: list[tuple[PointCloud, Floats]], settings: CleanSettings) -> list[Mask]:
    """Return the points to keep of a scene's scans, which come with their 4 x 4 matrices to survey metres."""
    masks = []
    for local_cloud, matrix in scans:
        cloud = local_cloud.transformed(matrix)
        # The settings may also choose classes and a crop.
        is_kept = (
            select_points(cloud, with_crop_in_metres(settings, cloud.crs, cloud.positions)) & ~cloud.withheld
        )
        is_kept[is_kept] = clean(cloud.positions[is_kept], cloud.classes[is_kept], settings)
        masks.append(is_kept)
    return masks


def is_outlier(points: Floats) -> Mask:
    """Return the points that are much farther from their neighbours than those are from theirs.

    The comparison is local, so that the sparse edge of a scan from a tripod stays. A point's spacing is the
    mean distance to its nearest neighbours.
    """
    from scipy.spatial import KDTree

    if len(points) <= 2 * _NEIGHBOURS:
        return np.zeros(len(points), bool)
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    spacings = np.empty(len(points), np.float32)
    compared = np.empty((len(points), _COMPARED_NEIGHBOURS), np.int32)
    for start in range(0, len(points), _POINTS_PER_QUERY):
        rows = tree.indices[start : start + _POINTS_PER_QUERY]  # Queries are fastest in the tree's own order.
        distances, nearest = tree.query(points[rows], _NEIGHBOURS, workers=-1)
        spacings[rows] = distances[:, 1:].mean(axis=1)
        compared[rows] = nearest[:, -_COMPARED_NEIGHBOURS:]
    median_spacing, sparse_spacing = np.quantile(spacings, [0.5, _SPARSE_QUANTILE])
    # Without the cap, outliers whose neighbours are outliers too would pass.
    local_spacings = np.minimum(np.median(spacings[compared], axis=1), sparse_spacing)
    return spacings > np.maximum(_OUTLIER_RATIO * local_spacings, median_spacing)


def poisson_disk_owners(points: Floats, radius: float) -> Integers:
    """Return for each point the index of the point that stands for it after Poisson-disk thinning.

    Points are visited in order, and one is kept if no kept point is within the radius. A kept point is its
    own owner. Any other is owned by the nearest of those that were kept before it.
    """
    owners = np.empty(len(points), np.int32)
    next_in_bucket = np.empty(len(points), np.int32)
    bucket_count = 1 << max(len(points).bit_length(), _MIN_HASH_BITS)
    first_in_bucket = np.full(bucket_count, -1, np.int32)
    _thin(np.ascontiguousarray(points - points[:1]) / radius, first_in_bucket, next_in_bucket, owners)
    return owners


@inline
def _bucket(x: int, y: int, z: int, bucket_count: int) -> int:
    """Return a cell's bucket in a spatial hash table whose size is a power of two."""
    return (x + _HASH_PRIME_Y * y + _HASH_PRIME_Z * z) & (bucket_count - 1)


@kernel
def _thin(points: Floats, first_in_bucket: Integers, next_in_bucket: Integers, owners: Integers) -> None:
    """Fill in `owners`, for points that are scaled so that the radius is 1.

    Kept points go in a spatial hash, in which each bucket is a linked list that ends with -1. Its cells are
    cubes two units wide, so the ball round a point lies within a block of 2 x 2 x 2 of them.
    """
    bucket_count = len(first_in_bucket)
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        west, south, bottom = floor(x / 2 - 0.5), floor(y / 2 - 0.5), floor(z / 2 - 0.5)
        owners[index] = index
        nearest_squared = 1.0
        for corner in range(8):
            bucket = _bucket(west + corner % 2, south + corner // 2 % 2, bottom + corner // 4, bucket_count)
            other = first_in_bucket[bucket]
            while other >= 0:
                distance_squared = (
                    (points[other, 0] - x) ** 2 + (points[other, 1] - y) ** 2 + (points[other, 2] - z) ** 2
                )
                if distance_squared < nearest_squared:
                    owners[index] = other
                    nearest_squared = distance_squared
                other = next_in_bucket[other]
        if owners[index] == index:
            bucket = _bucket(floor(x / 2), floor(y / 2), floor(z / 2), bucket_count)
            next_in_bucket[index] = first_in_bucket[bucket]
            first_in_bucket[bucket] = index
