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
from .relief_map import Pixels

_JPEG_QUALITY = 88


def write_flight_report(
    path: Path, shapes: Sequence[StaticCollider], page: Path
) -> tuple[report.Inspection, list[str]]:
    """Write the report of the flight at `path` to `page`, and return its new contacts and any warnings.

    `shapes` are the scene's solid meshes as they are now. A new contact is where one blocks the recorded
    path.
    """
    inspection, notes = inspect_flight(path, shapes, with_map=True)
    text = report.page(flight_file.read(path), inspection, _as_jpeg)
    with replacing(page) as draft:
        draft.write_text(text, encoding="utf-8")
    return inspection, notes


def _as_jpeg(pixels: Pixels) -> bytes:
    height, width, channels = pixels.shape
    # rasterio would warn that the picture has no georeference.
    with warnings.catch_warnings(action="ignore"), rasterio.MemoryFile() as memory:
        with memory.open(
            driver="JPEG", width=width, height=height, count=channels, dtype="uint8", quality=_JPEG_QUALITY
        ) as picture:
            picture.write(np.moveaxis(pixels, 2, 0))
        return memory.read()
