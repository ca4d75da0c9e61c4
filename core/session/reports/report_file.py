"""Writing a flight's report. Its pictures are encoded in memory, so it needs no temporary folder."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rasterio

from ...physics.collision.collider import StaticCollider
from ...runtime.files import replacing
from ..recording import flight_file
from . import report
from .inspection import inspect_flight

_JPEG_QUALITY = 88


def write_flight_report(
    path: Path, shapes: Sequence[StaticCollider], page: Path
) -> tuple[report.Inspection, list[str]]:
    """Write the flight's report to `page`, and return what `inspect` does."""
    inspection, notes = inspect_flight(path, shapes, with_chart=True)
    text = report.page(flight_file.read(path), inspection, _as_jpeg)
    with replacing(page) as draft:
        draft.write_text(text, encoding="utf-8")
    return inspection, notes


def _as_jpeg(pixels: report.Pixels) -> bytes:
    height, width, count = pixels.shape
    with warnings.catch_warnings(action="ignore"), rasterio.MemoryFile() as memory:  # It is on no map.
        with memory.open(
            driver="JPEG", width=width, height=height, count=count, dtype="uint8", quality=_JPEG_QUALITY
        ) as picture:
            picture.write(np.moveaxis(pixels, 2, 0))
        return memory.read()
