"""Reading scans for a Blender scene, whose coordinates are float32 and too coarse for survey coordinates.

Each cloud is therefore given as float32 offsets from an anchor, which is a nearby point in whole metres.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..formats.settings import ScanSettings, SurveyOrigin
from ..geometry.point_cloud import AnchoredCloud, PointCloud
from .reading import ScanReader

_SAMPLE_POINTS = 20_000
_BOX_QUANTILES = 0.01, 0.99  # A stray point must not pull the anchor away, and cost the rest their precision.


def read_anchored(
    paths: Sequence[Path], settings: ScanSettings, survey: SurveyOrigin | None
) -> dict[int, AnchoredCloud]:
    """Return the points of each file that has any, by its index, in the system of the scene's `survey`.

    `survey` is the scene's origin and coordinate system, or None if it has none yet.
    """
    reading = ScanReader(paths, settings, survey)
    clouds = reading.clouds()
    return {index: _anchored(cloud, reading.height_units[index]) for index, cloud in clouds.items()}


def _anchored(cloud: PointCloud, height_unit: float) -> AnchoredCloud:
    """Return the cloud as offsets from an anchor at the centre of the bottom of its bounding box.

    `height_unit` is the metres in the file's own unit of height, and is only passed on.
    """
    sample = cloud.positions[:: len(cloud.positions) // _SAMPLE_POINTS + 1]
    low, high = np.quantile(sample, _BOX_QUANTILES, axis=0)
    centre = (low + high) / 2
    x, y, z = np.floor([centre[0], centre[1], low[2]]).tolist()
    offsets = np.empty(cloud.positions.shape, np.float32)
    np.subtract(cloud.positions, (x, y, z), out=offsets, casting="same_kind")
    return AnchoredCloud(replace(cloud, positions=offsets), (x, y, z), height_unit)
