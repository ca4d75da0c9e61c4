"""Thinning points, and finding those that lie alone."""

from math import floor

import numpy as np

from ..formats.settings import CleanSettings
from ..geometry.point_cloud import GROUND, PointCloud
from ..runtime.arrays import Floats, Integers, Mask
from ..runtime.kernels import inline, kernel
from .selection import selected

_NEIGHBOURS = 12
_LONELY = 3.0  # times as far from its neighbours as they are from theirs
_QUERIES = 500_000


def clean(positions: Floats, classes: Integers, settings: CleanSettings) -> Mask:
    """The points to keep. In thinning, ground goes before what stands on it."""
    kept = ~is_outlier(positions) if settings.outliers else np.ones(len(positions), bool)
    if settings.spacing:
        order = np.concatenate(
            [np.flatnonzero(kept & each) for each in (classes == GROUND, classes != GROUND)]
        )
        kept[order] = owners_of(positions[order], settings.spacing) == np.arange(len(order))
    return kept


def clean_scans(placed: list[tuple[PointCloud, Floats]], settings: CleanSettings) -> list[Mask]:
    """For scans in a scene, each with the matrix that takes it to survey coordinates."""
    found = []
    for cloud in (cloud.transformed(matrix) for cloud, matrix in placed):
        kept = selected(cloud, settings) & ~cloud.withheld
        kept[kept] = clean(cloud.positions[kept], cloud.classes[kept], settings)
        found.append(kept)
    return found


def is_outlier(points: Floats) -> Mask:
    """Judged against its own neighbours, so the sparse edge of a scan from a tripod stays."""
    from scipy.spatial import KDTree

    if len(points) <= 2 * _NEIGHBOURS:
        return np.zeros(len(points), bool)
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    reaches, others = np.empty(len(points), np.float32), np.empty((len(points), 3), np.int32)
    for start in range(0, len(points), _QUERIES):
        rows = tree.indices[start : start + _QUERIES]
        distances, nearest = tree.query(points[rows], _NEIGHBOURS, workers=-1)
        reaches[rows], others[rows] = distances[:, 1:].mean(axis=1), nearest[:, -3:]
    usual, sparse = np.quantile(reaches, [0.5, 0.99])
    return reaches > np.maximum(_LONELY * np.minimum(np.median(reaches[others], axis=1), sparse), usual)


def owners_of(points: Floats, radius: float) -> Integers:
    """Poisson-disk thinning. A kept point is its own owner, and any other has one within the radius."""
    owners, following = np.empty((2, len(points)), np.int32)
    firsts = np.full(1 << max(len(points).bit_length(), 4), -1, np.int32)
    _thin(np.ascontiguousarray(points - points[:1]) / radius, firsts, following, owners)
    return owners


@inline
def _slot(x: int, y: int, z: int, slots: int) -> int:
    return (x + 7919 * y + 15485863 * z) & (slots - 1)


@kernel
def _thin(points: Floats, firsts: Integers, following: Integers, owners: Integers) -> None:
    """In radii. Kept points are chained in hashed cubes two wide, of which a ball meets eight."""
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        west, south, below = floor(x / 2 - 0.5), floor(y / 2 - 0.5), floor(z / 2 - 0.5)
        owners[index], least = index, 1.0
        for corner in range(8):
            other = firsts[
                _slot(west + corner % 2, south + corner // 2 % 2, below + corner // 4, len(firsts))
            ]
            while other >= 0:
                squared = (
                    (points[other, 0] - x) ** 2 + (points[other, 1] - y) ** 2 + (points[other, 2] - z) ** 2
                )
                if squared < least:
                    owners[index], least = other, squared
                other = following[other]
        if owners[index] == index:
            slot = _slot(floor(x / 2), floor(y / 2), floor(z / 2), len(firsts))
            following[index], firsts[slot] = firsts[slot], index
