"""Giving a scan's points a ground class."""

import numpy as np

from ..geometry.point_cloud import GROUND, SEA_BED, UNCLASSIFIED, PointCloud, join_clouds, rows_where
from ..runtime.arrays import Floats, Integers
from .footprint import separate_groups
from .ground_filter import find_ground


def classes_of(cloud: PointCloud) -> Integers:
    """Earlier classes are not consulted, but for noise. A point that is not ground keeps any other."""
    usable, classes = cloud.usable(), cloud.classes.copy()
    points, is_ground = rows_where(usable, cloud.positions), np.zeros(np.count_nonzero(usable), bool)
    for part in separate_groups(points) if len(points) else ():
        is_ground[part] = find_ground(points[part]) if len(points[part]) >= min(20, len(points)) else False
    classes[usable] = np.where(
        is_ground, GROUND, np.where(np.isin(classes[usable], (0, GROUND)), UNCLASSIFIED, classes[usable])
    )
    classes[cloud.classes == SEA_BED] = SEA_BED  # It is ground already, and says more.
    return classes


def classify_scans(placed: list[tuple[PointCloud, Floats]]) -> list[Integers]:
    """Scans in a scene are filtered together, so that no building is cut in two."""
    classes = classes_of(join_clouds([cloud.transformed(matrix) for cloud, matrix in placed]))
    return np.split(classes, np.cumsum([len(cloud.classes) for cloud, _ in placed])[:-1])
