"""A flight's report: one HTML page with the route on a map, the markers, the contacts and the slow frames."""

import base64
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...formats import html
from ...runtime.arrays import Floats
from ...sports.flight.settings import MODES
from ...sports.flight.state import RATE
from ..recording import flight_file
from ..recording.flight_file import Recording
from . import findings
from .findings import clock

Pixels = NDArray[np.uint8]
_ROUTE, _SLOW, _MARKER, _CONTACT, _NEW = "#1667d9", "#ff9d14", "#ffe14d", "#e0271b", "#c518d6"
_TINTS = np.array([(132, 168, 116), (190, 196, 146), (196, 178, 150), (244, 243, 240)])


@dataclass(frozen=True)
class NewContact:
    step: int
    name: str


@dataclass(frozen=True)
class Chart:
    corner: tuple[float, float]
    cell: float
    heights: Floats  # rows run north; NaN where there is no surface

    def pixels(self) -> Pixels:
        """Tinted by height and lit from the north-west, top row first."""
        known = np.isfinite(self.heights)
        if not known.any():
            return np.full((*known.shape, 3), (221, 227, 234), np.uint8)
        low, high = float(np.nanmin(self.heights)), float(np.nanmax(self.heights))
        north, east = np.nan_to_num(np.gradient(self.heights, self.cell))
        light = np.clip((0.5 * east - 0.5 * north + 0.71) / np.sqrt(1 + east**2 + north**2), 0, 1)
        level = np.nan_to_num((self.heights - low) / max(high - low, 30)) * (len(_TINTS) - 1)
        tint = np.stack([np.interp(level, range(len(_TINTS)), channel) for channel in _TINTS.T], axis=-1)
        shaded = np.minimum(tint * (0.5 + 0.65 * light[..., None]), 255)
        return np.where(known[..., None], shaded, (221, 227, 234)).astype(np.uint8)[::-1]

    def on_page(self, places: Floats) -> Floats:
        cells = (places[..., :2] - self.corner) / self.cell + 0.5
        return np.stack([cells[..., 0], len(self.heights) - cells[..., 1]], axis=-1)


@dataclass(frozen=True)
class Inspection:
    new_contacts: list[NewContact]
    chart: Chart | None


def page(flight: Recording, inspection: Inspection, as_jpeg: Callable[[Pixels], bytes]) -> str:
    def inline(pixels: Pixels) -> str:
        return f"data:image/jpeg;base64,{base64.b64encode(as_jpeg(pixels)).decode()}"

    def where(step: int) -> str:
        return ", ".join(f"{each:z.0f}" for each in flight.body["place"][flight.row_at(step)])

    assert inspection.chart
    pictures, facts = flight_file.read_pictures(flight.path), flight.facts
    markers = [
        f'<figure id="marker-{number}">'
        + (f'<img src="{inline(pictures[number])}" alt="Marker {number}">' if number in pictures else "")
        + f"<figcaption><b>{number}</b> at {clock(note.seconds)} "
        + f"<span class=quiet>({where(note.step)} m)</span></figcaption></figure>"
        for number, note in enumerate(flight.noted("marker"), 1)
    ]
    new = [(clock(each.step / RATE, 1), each.name, where(each.step)) for each in inspection.new_contacts]
    contacts = [
        (
            clock(note.seconds, 1),
            hit["object"],
            "crash" if hit["crashed"] else "touch",
            f"{hit['speed']:.1f} m/s",
            where(note.step),
        )
        for note in flight.noted("contact")
        for hit in [note.details]
    ]
    slow = [
        (
            f"{clock(each.first_step / RATE)} to {clock(each.last_step / RATE)}",
            each.late_frames,
            f"{1000 * each.worst:.0f} ms",
            f"{1000 * each.own:.1f} ms",
            where(each.first_step),
        )
        for each in findings.slow_stretches(flight)
    ]
    laps = [(clock(note.seconds), clock(note.details["seconds"], 2)) for note in flight.noted("lap")]
    figures = {
        "flown": clock(flight.seconds),
        "distance": f"{findings.distance(flight):,.0f} m",
        "markers": len(markers),
        "contacts": len(contacts),
        "late frames": f"{sum(each[1] for each in slow) / max(len(flight.frames), 1):.0%}",
    }
    key = {"route": _ROUTE, "late frames": _SLOW, "marker": _MARKER, "contact": _CONTACT}
    key |= {"new contact": _NEW} if new else {}
    flown = f"{MODES[flight.rules.mode]} flight in {facts['file'] or 'an unsaved file'}, {facts['date']}"
    place = "place (m)"
    sections = [
        html.opening(flight.path.stem, flown, figures),
        _map(flight, inspection, inspection.chart, inline(inspection.chart.pixels())),
        html.key(key),
        html.table("New contacts: the scene now blocks this route", ("time", "object", place), new)
        if new
        else "",
        f"<h2>Markers</h2><div class=markers>{''.join(markers) or 'None.'}</div>",
        html.table("Contacts", ("time", "object", "kind", "impact", place), contacts),
        html.table(
            f"Below {facts['frame_rate']:.0f} frames a second",
            ("time", "late frames", "worst frame", "Ridgelift's part", place),
            slow,
        ),
        html.table("Time trial", ("finished at", "time"), laps) if laps else "",
    ]
    return "\n".join(sections)


def _map(flight: Recording, inspection: Inspection, chart: Chart, picture: str) -> str:
    (height, width), places = chart.heights.shape, flight.body["place"]
    breaks = findings.fresh_starts(flight)

    def line(first: int, last: int, colour: str, thickness: float) -> str:
        parts = np.split(places[first:last], breaks[(first < breaks) & (breaks < last)] - first)
        return "".join(
            f'<polyline fill="none" stroke="{colour}" stroke-width="{thickness}" stroke-linecap="round" '
            f'stroke-linejoin="round" points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}"/>'
            for part in parts
            if len(part)
            for points in [chart.on_page(np.vstack([part[::9], part[-1:]]))]
        )

    def dot(step: int, colour: str, radius: float, label: object = "") -> str:
        x, y = chart.on_page(places[flight.row_at(step)])
        return (
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" fill="{colour}" stroke="#1d2530"/>'
            f'<text x="{x:.1f}" y="{y + 3.2:.1f}" font-size="9" text-anchor="middle">{label}</text>'
        )

    metres = max(
        each * 10**power
        for power in range(7)
        for each in (1, 2, 5)
        if each * 10**power < width * chart.cell / 4
    )
    parts = [
        f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="The route, from above">',
        f'<image href="{picture}" width="{width}" height="{height}"/>',
        line(0, len(places), "#fff", 3.6),
        *(line(each.first_step, each.last_step + 1, _SLOW, 7) for each in findings.slow_stretches(flight)),
        line(0, len(places), _ROUTE, 2),
        dot(0, "#fff", 7, "S"),
        *(dot(note.step, _CONTACT, 4) for note in flight.noted("contact")),
        *(dot(each.step, _NEW, 5) for each in inspection.new_contacts),
        *(
            f'<a href="#marker-{number}">{dot(note.step, _MARKER, 7, number)}</a>'
            for number, note in enumerate(flight.noted("marker"), 1)
        ),
        f'<path d="M14 {height - 18}v5h{metres / chart.cell:.1f}v-5" fill="none" stroke="#1d2530"/>',
        f'<text x="19" y="{height - 17}" font-size="10">{metres:,} m</text>',
        f'<text x="{width - 12}" y="20" font-size="10" text-anchor="end">↑ +Y</text></svg>',
    ]
    return "\n".join(parts)
