"""Writing a flight's report. Its pictures are encoded in memory, so it needs no temporary folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ...formats.jpeg import as_jpeg
from ...physics.collision.animation import SceneAnimation
from ...physics.collision.collider import StaticCollider
from ...runtime.files import replacing
from ..recording import flight_file
from . import report
from .inspection import inspect_flight

_JPEG_QUALITY = 88


def write_flight_report(
    path: Path, shapes: Sequence[StaticCollider], page: Path, animation: SceneAnimation | None = None
) -> tuple[report.Inspection, list[str]]:
    """Write the report of the flight at `path` to `page`, and return its new contacts and any warnings.

    `shapes` are the scene's solid meshes as they are now, and `animation` has those that move. A new contact
    is where one blocks the recorded path.
    """
    inspection, notes = inspect_flight(path, shapes, with_map=True, animation=animation)
    text = report.page(flight_file.read(path), inspection, partial(as_jpeg, quality=_JPEG_QUALITY))
    with replacing(page) as draft:
        draft.write_text(text, encoding="utf-8")
    return inspection, notes
