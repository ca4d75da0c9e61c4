"""Reading point clouds, and finding their ground."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..formats.settings import ScanSettings
from ..geometry.point_cloud import LAND_CLASSES, PointCloud, join_clouds
from ..runtime.arrays import Mask
from ..runtime.errors import RidgeliftError
from ..runtime.process import without_gis_variables
from .keywords import settings_from


def read_scan(path: str | PathLike[str], *more_paths: str | PathLike[str], **settings: Any) -> PointCloud:
    """Return the points of one or more scans or elevation models, in metres and in one coordinate system.

    The keywords are the settings of Import Scan, such as `crs`, `crop`, `classes` and `spacing`.
    """
    chosen = settings_from(settings, ScanSettings)
    with without_gis_variables():
        from ..pointcloud.reading import read_scans

        return join_clouds(read_scans([Path(each) for each in (path, *more_paths)], chosen))


def find_ground(cloud: PointCloud) -> Mask:
    """Return whether each point is ground, by the ground filter. Only noise and sea bed classes are kept."""
    from ..pointcloud.classification import classes_of

    check_cloud(cloud)
    return np.isin(classes_of(cloud), LAND_CLASSES) & cloud.usable()


def check_cloud(cloud: PointCloud) -> None:
    """Raise an error unless this is a point cloud whose coordinates are all numbers."""
    if not isinstance(cloud, PointCloud):
        raise RidgeliftError(
            f"expected a PointCloud, not {type(cloud).__name__}; make one with PointCloud(xyz)"
        )
    if not np.isfinite(cloud.positions).all():
        raise RidgeliftError("some of the cloud's coordinates are not numbers")
