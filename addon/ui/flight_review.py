"""The recorded flight that the sidebar and the viewport show.

A flight's `body` has a row for each physics step, whose "place" is the position in metres. Its notes are
timed events: contacts with objects, and the markers that the player dropped. A slow stretch is a part of it
with a low frame rate.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import bpy.utils.previews
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector

from ...core.geometry.polylines import line_segments
from ...core.runtime.errors import RidgeliftError
from ...core.session.recording import flight_file
from ...core.session.reports import findings
from ..live.overlay import Overlay
from ..scene import coordinates, drawing, images
from ..session import flight_files

_ROUTE_COLOR = (0.2, 0.55, 1, 1)
_SLOW_COLOR = (1, 0.6, 0.1, 1)
_CONTACT_COLOR = (0.85, 0.12, 0.08, 0.95)
_MARKER_COLOR = 1, 0.88, 0.3, 0.95
_THUMBNAIL_STRIDE = 3  # pixels
_ROUTE_STRIDE = 3  # steps
_ROUTE_WIDTH = 3  # pixels
_PIN_TEXT_SIZE = 13  # pixels


class Review(Overlay):
    """A recording's figures and thumbnails for the sidebar, and its route in the viewport."""

    def __init__(self, path: Path) -> None:
        """Read the recording, and start drawing it in the viewports until `close`."""
        self.flight = flight = flight_file.read(path)
        self.markers = flight.noted("marker")
        self.contacts = flight.noted("contact")
        self.slow_stretches = findings.slow_stretches(flight)
        self.distance = findings.distance(flight)
        self.thumbnails: Any = bpy.utils.previews.new()
        for number, pixels in flight_file.read_pictures(path).items():
            small = pixels[::_THUMBNAIL_STRIDE, ::_THUMBNAIL_STRIDE]
            preview: Any = self.thumbnails.new(str(number))
            preview.image_size = small.shape[1::-1]
            preview.image_pixels_float.foreach_set(images.as_floats(small))
        colors = np.tile(_ROUTE_COLOR, (len(flight.body), 1))
        for stretch in self.slow_stretches:
            colors[stretch.first_step : stretch.last_step + 1] = _SLOW_COLOR
        # The line is broken where the player respawned or restarted.
        breaks = findings.teleport_rows(flight)
        legs = zip(np.split(flight.body["place"], breaks), np.split(colors, breaks), strict=True)
        self._route = drawing.Figure(
            *line_segments((leg[::_ROUTE_STRIDE], tints[::_ROUTE_STRIDE]) for leg, tints in legs if len(leg))
        )
        super().__init__()

    def is_shown(self, context: Any) -> bool:
        return super().is_shown(context) and context.scene.ridgelift.show_route

    def draw_in_metres(self, context: Any) -> None:
        self._route.draw(_ROUTE_WIDTH)

    def draw_in_pixels(self, context: Any) -> None:
        """Draw a cross at each contact, and a number at each marker."""
        pins = [(note, "×", _CONTACT_COLOR, drawing.WHITE) for note in self.contacts]  # noqa: RUF001
        pins += [(note, str(k), _MARKER_COLOR, (0, 0, 0, 1)) for k, note in enumerate(self.markers, 1)]
        for note, label, color, text_color in pins:
            position = Vector(self.flight.body["place"][self.flight.row_at(note.step)])
            position *= coordinates.units_per_metre(context.scene)
            if pixel := location_3d_to_region_2d(context.region, context.region_data, position):
                card = drawing.Card()
                # A card's lengths are in text sizes. A box is given by its left, bottom, right and top.
                card.box(-0.8, -0.7, 0.8, 0.7, color)
                card.text(label, 0, -0.35, color=text_color)
                card.draw_at(pixel.x, pixel.y, _PIN_TEXT_SIZE * context.preferences.system.ui_scale)

    def close(self) -> None:
        super().close()
        bpy.utils.previews.remove(self.thumbnails)


current: Review | None = None


def show(path: Path | None) -> None:
    """Make a recording the open flight, or with None, close it."""
    global current
    earlier = current
    current = Review(path) if path else None
    if earlier:
        earlier.close()


def show_newest() -> None:
    """Show the last flight that was flown in the open .blend, if that is saved and the flight can be read."""
    if bpy.data.filepath and (paths := flight_files.find()):
        with suppress(RidgeliftError):
            show(paths[-1])


def follow_first_save() -> None:
    """Move the flights from before the first save beside the .blend, and keep showing the same one."""
    moved = flight_files.move_unsaved_flights()
    if current and current.flight.path in moved:
        with suppress(RidgeliftError):
            show(moved[current.flight.path])


def chosen(filepath: str) -> Path:
    """Return the path that an operator was given or, if that is empty, the open flight's."""
    if filepath:
        return Path(bpy.path.abspath(filepath))
    if not current:
        raise RidgeliftError("there is no flight: fly, or open one")
    return current.flight.path
