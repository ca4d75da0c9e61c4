"""Building a terrain from clouds as they stand in a scene."""

from collections.abc import Sequence

import numpy as np

from ...geometry.grid import Grid
from ...geometry.point_cloud import PointCloud
from ...runtime.arrays import Floats
from ...runtime.errors import about
from ..regions import Region
from ..settings import TerrainSettings
from ..terrain_mesh import Terrain
from .height_field.build import reconstructed


def build_from_scans(
    scans: Sequence[tuple[PointCloud, Floats]],
    names: Sequence[str],
    settings: TerrainSettings,
    regions: Sequence[Region],
) -> Terrain:
    """Return one terrain from clouds, each with its 4 x 4 matrix to metres in a common frame.

    `names` are the scans', and go before any error's message. `regions` are the areas that get more faces.
    """
    with about(*names):
        return reconstructed([cloud.transformed(matrix) for cloud, matrix in scans], settings, regions)


def warm_up_terrain() -> None:
    """Run one kernel, which makes numba load the rest of itself."""
    Grid((0.0, 0.0), 1.0, (1, 1)).cells_of(np.zeros((1, 3)))
