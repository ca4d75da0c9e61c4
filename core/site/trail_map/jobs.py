"""Writing a resort's trail map, and the table of its runs."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from ...formats.png import as_png
from ...geometry.height_field import MeshHeights
from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ...runtime.progress import stage
from ..export.side_files import write_together
from ..resort.regions import REGIONS, region_of
from . import legend, linework, panorama
from .colors import as_bytes
from .labels import Labeller
from .landscape import landscape_of
from .names import name_layer
from .raster import as_pixels
from .runs import Run, run_table, runs_of, stretches
from .settings import TrailMapSettings
from .shapes import Group, Sheet
from .sources import Resort
from .svg import as_svg

_LIFT_SPACING = 4.0  # metres between the points by which a lift is framed
_LINE_COUNTS, _PAPER_WIDTHS = (70, 170), (420, 700)  # The more runs and lifts, the more mm of paper.
_PIXELS_PER_MM, _MIN_PIXELS = 6, 200
_MAX_LISTED = 5  # names in a warning
_STATION_ROOM = 1.6, 1.6  # mm that labels leave for a lift's station


def write_trail_map(path: Path, resort: Resort, settings: TrailMapSettings) -> list[str]:
    """Write an .svg or .png map with its .csv table beside it, or the table alone. Return any warnings."""
    ground = MeshHeights(resort.ground.vertices, resort.ground.faces)
    runs = runs_of(resort.runs, ground)
    lines = [piece.line for run in runs for piece in run.pieces] + _lift_lines(resort, ground)
    if not lines:
        raise RidgeliftError("none of the terrain's runs and lifts lies on it")
    table = run_table(runs, resort.datum)
    if path.suffix.lower() == ".csv":
        write_together(path, table, {})
        return []
    sheet, warnings = _drawn(resort, runs, lines, settings)
    with stage("Writing the map", 0.85, 1):
        is_svg = path.suffix.lower() == ".svg"
        content = as_svg(sheet) if is_svg else as_png(as_pixels(sheet, resort.glyphs)[::-1])
        write_together(path, content, {path.with_suffix(".csv").name: table})
    return warnings


def _lift_lines(resort: Resort, ground: MeshHeights) -> list[Floats]:
    """Return the lifts' lines on the ground, each from its top."""
    lines = []
    for lift in resort.lifts:
        plan = resample_evenly(lift.line[:, :2], _LIFT_SPACING)
        heights = ground(*plan.T)
        if np.ptp(plan, axis=0).any():
            lines += stretches(np.column_stack([plan, heights]), np.isfinite(heights))
    return [line if line[0, 2] > line[-1, 2] else line[::-1] for line in lines]


def _drawn(
    resort: Resort, runs: Sequence[Run], lines: list[Floats], settings: TrailMapSettings
) -> tuple[Sheet, list[str]]:
    """Return the map, and warnings of what it leaves out. `lines` are those of the runs and lifts."""
    is_chosen = settings.region != "AUTO"
    region = REGIONS[settings.region if is_chosen else region_of(resort.ground, resort.to_survey, resort.crs)]
    paper_width = float(np.interp(len(runs) + len(resort.lifts), _LINE_COUNTS, _PAPER_WIDTHS).round())
    pixels = max(settings.resolution or round(_PIXELS_PER_MM * paper_width), _MIN_PIXELS)
    with stage("Choosing the view", 0, 0.2):
        landscape = landscape_of(resort.ground, lines, resort.camera, paper_width)
    with stage("Tracing the runs", 0.2, 0.3):
        tracer = linework.Tracer(landscape)
        all_traces = iter(tracer.pieces([piece for run in runs for piece in run.pieces]))
        traces = [list(islice(all_traces, len(run.pieces))) for run in runs]
        ropes = [(lift, *tracer.lift(lift)) for lift in resort.lifts]
    inked = [line for each in traces for trace in each for line in trace.rings or trace.lines]
    inked += [line for _, rope, _ in ropes for line in rope] * 2  # A lift is the worse line to cover.
    if not inked:
        raise RidgeliftError("the camera sees none of the runs and lifts: aim it at them, or clear Camera")
    with stage("Placing the names", 0.3, 0.45):
        labeller = Labeller(paper_width, landscape.view.height, inked)
        title = legend.title_layer(resort, runs, labeller)
        for station in (station for *_, stations in ropes for station in stations):
            labeller.reserve(station, _STATION_ROOM)
        named_lifts = [(lift, rope) for lift, rope, _ in ropes]
        names, crowded = name_layer(labeller, list(zip(runs, traces, strict=True)), named_lifts, region)
    with stage("Painting the mountain", 0.45, 0.85):
        picture = panorama.paint(landscape, resort, runs, settings.tree_line, pixels)
    lifts = [
        Group(lift.name, linework.lift_shapes(rope, stations, region.lift_color))
        for lift, rope, stations in ropes
        if rope
    ]
    band, bottom = legend.legend_layer(resort, runs, region, landscape.view)
    layers = [*linework.land_layers(resort, landscape), *linework.run_layers(runs, traces, region)]
    layers += [Group("Lifts", lifts), names, title, band]
    hidden = [run.name for run, each in zip(runs, traces, strict=True) if not any(t.lines for t in each)]
    hidden += [lift.name for lift, rope, _ in ropes if not rope]
    sheet = Sheet(resort.title, paper_width, bottom, as_bytes(picture), layers)
    return sheet, [*_listed("Out of sight in this view", hidden), *_listed("No room to name", crowded)]


def _listed(heading: str, names: list[str]) -> list[str]:
    """Return a warning that lists the first few names, or none if there are no names."""
    names = [name for name in names if name]
    more = f" and {len(names) - _MAX_LISTED} more" if len(names) > _MAX_LISTED else ""
    return [f"{heading}: {', '.join(names[:_MAX_LISTED])}{more}"] if names else []
