"""Reading scans for a scene, whose coordinates are float32."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..formats.settings import ScanSettings, SurveyOrigin
from ..geometry.point_cloud import AnchoredCloud, PointCloud
from .reading import Reading


def read_anchored(
    paths: Sequence[Path], settings: ScanSettings, survey: SurveyOrigin | None
) -> dict[int, AnchoredCloud]:
    """By each file's number."""
    reading = Reading(paths, settings, survey)
    clouds = reading.clouds()
    return {number: _anchored(cloud, reading.height_units[number]) for number, cloud in clouds.items()}


def _anchored(cloud: PointCloud, height_unit: float) -> AnchoredCloud:
    """Anchor under the middle of the points. Quantiles, so that a stray point costs the rest no precision."""
    sample = cloud.positions[:: len(cloud.positions) // 20_000 + 1]
    low, high = np.quantile(sample, [0.01, 0.99], axis=0)
    x, y, z = np.floor([*(low + high)[:2] / 2, low[2]]).tolist()
    offsets = np.empty(cloud.positions.shape, np.float32)
    np.subtract(cloud.positions, (x, y, z), out=offsets, casting="same_kind")
    return AnchoredCloud(replace(cloud, positions=offsets), (x, y, z), height_unit)
