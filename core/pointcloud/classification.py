"""Classifying a scan's ground with the ground filter. Classes are the ASPRS ones that LAS files use."""

import numpy as np

from ..geometry.point_cloud import GROUND, SEA_BED, UNCLASSIFIED, PointCloud, join_clouds, rows_where
from ..runtime.arrays import Floats, Integers
from .footprint import separate_groups
from .ground_filter import MIN_POINTS, find_ground

_NEVER_CLASSIFIED = 0


def classify_ground(cloud: PointCloud) -> Integers:
    """Return a new class for each point, which is ground for those that the filter finds.

    Noise and withheld points are not filtered. Any other point that is not found keeps its class, but
    becomes unclassified if it was ground or had none.
    """
    is_usable = cloud.usable()
    points = rows_where(is_usable, cloud.positions)
    is_ground = np.zeros(len(points), bool)
    if len(points):
        for group in separate_groups(points):
            is_stray = len(points[group]) < min(MIN_POINTS, len(points))
            if not is_stray:
                is_ground[group] = find_ground(points[group])
    classes = cloud.classes.copy()
    earlier = classes[is_usable]
    otherwise = np.where(np.isin(earlier, (_NEVER_CLASSIFIED, GROUND)), UNCLASSIFIED, earlier)
    classes[is_usable] = np.where(is_ground, GROUND, otherwise)
    classes[cloud.classes == SEA_BED] = SEA_BED  # This class counts as ground already, and tells more.
    return classes


def classify_scans(scans: list[tuple[PointCloud, Floats]]) -> list[Integers]:
    """Return new classes for each of a scene's scans, which come with their 4 x 4 matrices to survey metres.

    They are filtered together, so that no building is cut in two at the edge of a tile.
    """
    classes = classify_ground(join_clouds([cloud.transformed(matrix) for cloud, matrix in scans]))
    ends = np.cumsum([len(cloud.classes) for cloud, _ in scans])
    return np.split(classes, ends[:-1])
