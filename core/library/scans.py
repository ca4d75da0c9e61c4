"""Reading point clouds, and finding their ground."""

from os import PathLike
from typing import Any

import numpy as np

from ..formats.settings import ScanSettings
from ..geometry.point_cloud import LAND_CLASSES, PointCloud, join_clouds
from ..runtime.arrays import Mask
from ..runtime.process import without_gis_variables
from .arguments import as_cloud, as_path, settings_from


def read_scan(path: str | PathLike[str], *more_paths: str | PathLike[str], **settings: Any) -> PointCloud:
    """Return the points of one or more scans or elevation models, in metres and in one coordinate system.

    The keywords are the settings of Import Scan, such as `crs`, `crop`, `classes` and `spacing`.
    """
    paths = [as_path(name) for name in (path, *more_paths)]
    scan_settings = settings_from(settings, ScanSettings)
    with without_gis_variables():  # Another program's PROJ or GDAL data would break the bundled libraries.
        from ..pointcloud.reading import read_scans

        return join_clouds(read_scans(paths, scan_settings))


def find_ground(cloud: PointCloud) -> Mask:
    """Return whether each point is ground, by the ground filter.

    The cloud's classes are ignored, except that noise is never ground and a sea bed always is. Withheld
    points are not ground.
    """
    from ..pointcloud.classification import classify_ground

    cloud = as_cloud(cloud)
    return np.isin(classify_ground(cloud), LAND_CLASSES) & cloud.usable()
