"""Summarising a scan for `ridgelift info`."""

from pathlib import Path
from typing import Any

import numpy as np

from ..formats.crs import short_name
from ..formats.settings import ScanSettings
from ..geometry.point_cloud import bounds_of
from ..runtime.arrays import Floats
from .reading import ScanReader

_CLASS_COUNT = 256
_DECIMALS = 6


def summarise_scan(path: Path, settings: ScanSettings) -> tuple[dict[str, Any], tuple[str, ...]]:
    """Return a scan's count, bounds in metres, system and counts by class, ready for JSON, and any notes.

    The scan is held in memory only if it must be thinned or have its outliers removed.
    """
    reading = ScanReader([path], settings)
    parts = reading.clouds().items() if settings.spacing or settings.outliers else reading.batches()
    corners: list[Floats] = []
    counts = np.zeros(_CLASS_COUNT, int)
    for _, cloud in parts:
        corners += bounds_of(cloud.positions)
        counts += np.bincount(cloud.classes, minlength=_CLASS_COUNT)
    summary = {
        "points": int(counts.sum()),
        "bounds": [corner.round(_DECIMALS).tolist() for corner in bounds_of(np.array(corners))],
        "crs": short_name(reading.crs) if reading.crs else None,
        "classes": {str(number): count for number, count in enumerate(counts.tolist()) if count},
    }
    return summary, tuple(reading.notes)
