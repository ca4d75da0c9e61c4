"""What `ridgelift info` says about a scan."""

from pathlib import Path
from typing import Any

import numpy as np

from ..formats.crs import short_name
from ..formats.settings import ScanSettings
from ..geometry.point_cloud import bounds_of
from .reading import Reading


def summarise_scan(path: Path, settings: ScanSettings) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The facts, ready for JSON, and the reader's notes."""
    reading, corners, counts = Reading([path], settings), list[Any](), np.zeros(256, int)
    is_cleaned = settings.spacing or settings.outliers
    for _, cloud in reading.clouds().items() if is_cleaned else reading.batches():
        corners += bounds_of(cloud.positions)
        counts += np.bincount(cloud.classes, minlength=256)
    facts = {
        "points": int(counts.sum()),
        "bounds": [corner.round(6).tolist() for corner in bounds_of(np.array(corners))],
        "crs": short_name(reading.crs) if reading.crs else None,
        "classes": {str(number): count for number, count in enumerate(counts.tolist()) if count},
    }
    return facts, tuple(reading.notes)
