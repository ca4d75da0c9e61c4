"""What `ridgelift info` says about a scan."""

from pathlib import Path
from typing import Any

import numpy as np

from .cloud import bounds_of
from .crs import short_name
from .las import read_scans
from .settings import ScanSettings


def summarise(path: Path, settings: ScanSettings) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The facts, ready for JSON, and the reader's notes."""
    (cloud,) = read_scans([path], settings)
    counts = np.bincount(cloud.classes).tolist()
    facts = {
        "points": len(cloud.positions),
        "bounds": [corner.round(6).tolist() for corner in bounds_of(cloud.positions)],
        "crs": short_name(cloud.crs) if cloud.crs else None,
        "classes": {str(number): count for number, count in enumerate(counts) if count},
    }
    return facts, cloud.notes
