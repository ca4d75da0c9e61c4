"""A flight's report: one HTML page with the route on a map, the markers, the contacts and the slow frames.

The map is SVG, whose sizes are in the relief map's pixels. Pictures are embedded, so the page stands alone. A
marker is a moment that the player flagged, and a contact is a touch or a crash. `noted` gives a recording's
events of one kind, each with its step, of which there are `RATE` in a second.
"""

import base64
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...formats import html
from ...sports.flight.settings import MODES
from ...sports.flight.state import RATE
from ..recording import flight_file
from ..recording.flight_file import Recording
from . import findings
from .findings import SlowStretch, format_time
from .relief_map import Pixels, ReliefMap

JpegEncoder = Callable[[Pixels], bytes]
_ROUTE_COLOR = "#1667d9"
_SLOW_COLOR = "#ff9d14"
_MARKER_COLOR = "#ffe14d"
_CONTACT_COLOR = "#e0271b"
_NEW_CONTACT_COLOR = "#c518d6"
_OUTLINE_COLOR = "#1d2530"
_ROUTE_STRIDE = 9  # steps between the points that are drawn
_POSITION_HEADING = "place (m)"


@dataclass(frozen=True)
class NewContact:
    """A moment at which a recorded path runs into an object that was not in its way when it was flown."""

    step: int
    name: str  # the object's


@dataclass(frozen=True)
class Inspection:
    """The result of checking a recorded flight against a scene as it is now."""

    new_contacts: list[NewContact]
    relief_map: ReliefMap | None  # of the scene round the route, if it was asked for


def page(flight: Recording, inspection: Inspection, as_jpeg: JpegEncoder) -> str:
    """Return the report as HTML. The inspection must have its relief map."""
    assert inspection.relief_map
    stretches = findings.slow_stretches(flight)
    sections = [
        _opening(flight, stretches),
        _route_map(flight, inspection.relief_map, stretches, inspection.new_contacts, as_jpeg),
        _legend(inspection.new_contacts),
        _new_contacts_table(flight, inspection.new_contacts),
        _markers(flight, as_jpeg),
        _contacts_table(flight),
        _slow_frames_table(flight, stretches),
        _laps_table(flight),
    ]
    return "\n".join(sections)


def _data_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def _position_text(flight: Recording, step: int) -> str:
    """Return the player's X, Y and Z after a step, in whole metres."""
    return ", ".join(f"{metres:z.0f}" for metres in flight.body["place"][flight.row_at(step)])


def _opening(flight: Recording, stretches: list[SlowStretch]) -> str:
    """Return the page's head, its title and its row of headline figures."""
    late_frames = sum(stretch.late_frames for stretch in stretches)
    figures = {
        "flown": format_time(flight.seconds),
        "distance": f"{findings.distance(flight):,.0f} m",
        "markers": len(flight.noted("marker")),
        "contacts": len(flight.noted("contact")),
        "late frames": f"{late_frames / max(len(flight.frames), 1):.0%}",
    }
    file = flight.facts["file"] or "an unsaved file"
    subtitle = f"{MODES[flight.rules.mode]} flight in {file}, {flight.facts['date']}"
    return html.page_start(flight.path.stem, subtitle, figures)


def _legend(new_contacts: list[NewContact]) -> str:
    colors = {
        "route": _ROUTE_COLOR,
        "late frames": _SLOW_COLOR,
        "marker": _MARKER_COLOR,
        "contact": _CONTACT_COLOR,
    }
    if new_contacts:
        colors["new contact"] = _NEW_CONTACT_COLOR
    return html.legend(colors)


def _new_contacts_table(flight: Recording, new_contacts: list[NewContact]) -> str:
    if not new_contacts:
        return ""
    rows = [
        (format_time(contact.step / RATE, decimals=1), contact.name, _position_text(flight, contact.step))
        for contact in new_contacts
    ]
    columns = "time", "object", _POSITION_HEADING
    return html.table("New contacts: the scene now blocks this route", columns, rows)


def _markers(flight: Recording, as_jpeg: JpegEncoder) -> str:
    """Return a section with each marker's picture, time and position."""
    pictures = flight_file.read_pictures(flight.path)
    figures = []
    for number, note in enumerate(flight.noted("marker"), 1):
        image = ""
        if number in pictures:
            image = f'<img src="{_data_url(as_jpeg(pictures[number]))}" alt="Marker {number}">'
        position = f"<span class=quiet>({_position_text(flight, note.step)} m)</span>"
        caption = f"<figcaption><b>{number}</b> at {format_time(note.seconds)} {position}</figcaption>"
        figures.append(f'<figure id="marker-{number}">{image}{caption}</figure>')
    return f"<h2>Markers</h2><div class=markers>{''.join(figures) or 'None.'}</div>"


def _contacts_table(flight: Recording) -> str:
    rows = [
        (
            format_time(note.seconds, decimals=1),
            note.details["object"],
            "crash" if note.details["crashed"] else "touch",
            f"{note.details['speed']:.1f} m/s",
            _position_text(flight, note.step),
        )
        for note in flight.noted("contact")
    ]
    return html.table("Contacts", ("time", "object", "kind", "impact", _POSITION_HEADING), rows)


def _slow_frames_table(flight: Recording, stretches: list[SlowStretch]) -> str:
    rows = [
        (
            f"{format_time(stretch.first_step / RATE)} to {format_time(stretch.last_step / RATE)}",
            stretch.late_frames,
            f"{1000 * stretch.worst_seconds:.0f} ms",
            f"{1000 * stretch.own_seconds:.1f} ms",
            _position_text(flight, stretch.first_step),
        )
        for stretch in stretches
    ]
    columns = "time", "late frames", "worst frame", "Ridgelift's part", _POSITION_HEADING
    return html.table(f"Below {flight.facts['frame_rate']:.0f} frames a second", columns, rows)


def _laps_table(flight: Recording) -> str:
    rows = [
        (format_time(note.seconds), format_time(note.details["seconds"], decimals=2))
        for note in flight.noted("lap")
    ]
    return html.table("Time trial", ("finished at", "time"), rows) if rows else ""


def _route_map(
    flight: Recording,
    relief_map: ReliefMap,
    stretches: list[SlowStretch],
    new_contacts: list[NewContact],
    as_jpeg: JpegEncoder,
) -> str:
    """Return an SVG element with the route, its slow stretches and its events drawn over the relief map."""
    height, width = relief_map.heights.shape
    positions = flight.body["place"]
    breaks = findings.teleport_rows(flight)

    def route(start: int, stop: int, color: str, thickness: float) -> str:
        """Return the route between two rows, as a polyline for each unbroken leg."""
        legs = np.split(positions[start:stop], breaks[(start < breaks) & (breaks < stop)] - start)
        polylines = []
        for leg in filter(len, legs):
            pixels = relief_map.to_pixels(np.vstack([leg[::_ROUTE_STRIDE], leg[-1:]]))
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in pixels)
            polylines.append(
                f'<polyline fill="none" stroke="{color}" stroke-width="{thickness}" stroke-linecap="round" '
                f'stroke-linejoin="round" points="{points}"/>'
            )
        return "".join(polylines)

    def dot(step: int, color: str, radius: float, label: object = "") -> str:
        """Return a labelled circle at the player's position after a step."""
        x, y = relief_map.to_pixels(positions[flight.row_at(step)])
        # This centres the label's capitals on the circle.
        baseline = y + 3.2
        return (
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" fill="{color}" stroke="{_OUTLINE_COLOR}"/>'
            f'<text x="{x:.1f}" y="{baseline:.1f}" font-size="9" text-anchor="middle">{label}</text>'
        )

    elements = [
        f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="The route, from above">',
        f'<image href="{_data_url(as_jpeg(relief_map.pixels()))}" width="{width}" height="{height}"/>',
        route(0, len(positions), "#fff", thickness=3.6),
        *(route(slow.first_step, slow.last_step + 1, _SLOW_COLOR, thickness=7) for slow in stretches),
        route(0, len(positions), _ROUTE_COLOR, thickness=2),
        dot(0, "#fff", radius=7, label="S"),
        *(dot(note.step, _CONTACT_COLOR, radius=4) for note in flight.noted("contact")),
        *(dot(contact.step, _NEW_CONTACT_COLOR, radius=5) for contact in new_contacts),
        *(
            f'<a href="#marker-{number}">{dot(note.step, _MARKER_COLOR, radius=7, label=number)}</a>'
            for number, note in enumerate(flight.noted("marker"), 1)
        ),
        _scale_bar(relief_map),
        f'<text x="{width - 12}" y="20" font-size="10" text-anchor="end">↑ +Y</text></svg>',
    ]
    return "\n".join(elements)


def _scale_bar(relief_map: ReliefMap) -> str:
    """Return SVG for a bar at the bottom left, with the longest round length under a quarter of the width."""
    height, width = relief_map.heights.shape
    round_lengths = [digit * 10**power for power in range(7) for digit in (1, 2, 5)]
    metres = max(length for length in round_lengths if length < width * relief_map.cell_size / 4)
    pixels = metres / relief_map.cell_size
    return (
        f'<path d="M14 {height - 18}v5h{pixels:.1f}v-5" fill="none" stroke="{_OUTLINE_COLOR}"/>\n'
        f'<text x="19" y="{height - 17}" font-size="10">{metres:,} m</text>'
    )
