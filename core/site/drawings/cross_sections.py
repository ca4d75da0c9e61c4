"""The sheets with a feature's cross sections, which are never exaggerated."""

from collections.abc import Sequence
from math import ceil, isfinite

import numpy as np

from ...runtime.arrays import Floats
from . import frame
from .lettering import text_width, upright_angle
from .primitives import (
    AXES,
    CENTRE_LINES,
    DIMENSIONS,
    EXISTING,
    MEDIUM,
    NOTES,
    SMALL,
    Dimension,
    Point,
    Polyline,
    Shape,
    Sheet,
    Text,
    line,
)
from .profiles import MIN_DEPTH, Profile, runs_of
from .scales import Viewport, clipped, multiples, round_interval, scale_to_fit, simplified
from .section_graph import ground_shapes, level_axis, section_key
from .sections import CrossSection, Sections

_NOTE = (
    "All figures are in metres. Sections look towards greater chainage. "
    "A bank's slope is its mean, as vertical:horizontal. Areas are of all that is moved from bank to bank."
)
_GRIDS = (1, 1), (1, 2), (2, 1), (2, 2), (2, 3), (3, 2)  # columns and rows on a sheet
_SECTIONS_PER_SHEET = 6
_SURROUND = 0.08  # of a section's width: the untouched ground that is shown on each side
_MIN_SURROUND = 2.0  # metres
_MIN_BANK_WIDTH = 0.5  # metres
_MIN_BANK_HEIGHT = 0.5  # metres, for its slope to be given

# Millimetres on the paper
_GRAPH_INSET_LOW, _GRAPH_INSET_HIGH = np.array([14, 8]), np.array([5, 19])  # from the corners of a cell
_CLEARANCE = 9  # above and below the ground, for labels
_HEADING_DROP, _LEVELS_DROP = 6, 10.5  # below the top of a cell
_MIN_OFFSET_SPACING = 10
_MIN_DEPTH_SPACING = 6
_TICK_LENGTH = 1
_TEXT_GAP = 1.8


def cross_section_sheets(sections: Sections) -> list[Sheet]:
    """Return a feature's cross sections in order of chainage, shared evenly among the fewest sheets."""
    drawn = sections.cross_sections
    if not drawn:
        return []
    pages = np.array_split(np.arange(len(drawn)), ceil(len(drawn) / _SECTIONS_PER_SHEET))
    return [_sheet(sections.feature.name, [drawn[index] for index in page]) for page in pages]


def _sheet(name: str, drawn: Sequence[CrossSection]) -> Sheet:
    """Return a sheet of sections, in the columns and rows that allow the largest round scale."""
    sizes = np.array([(np.ptp(each.distances), np.ptp(each.level_range())) for each in map(_shown, drawn)])
    room = np.array([frame.RIGHT - frame.LEFT, frame.TOP - frame.BOTTOM])
    margins = _GRAPH_INSET_LOW + _GRAPH_INSET_HIGH + (0, 2 * _CLEARANCE)
    grids = [grid for grid in _GRIDS if grid[0] * grid[1] >= len(drawn)]
    scale, grid = min((scale_to_fit(sizes, room / grid - margins), grid) for grid in grids)
    cell_size = room / grid
    shapes = section_key()
    for index, section in enumerate(drawn):
        row, column = divmod(index, grid[0])
        corner = (frame.LEFT, frame.TOP) + cell_size * (column, -row - 1)
        shapes += _section_shapes(section, scale, corner, corner + cell_size)
    return Sheet("Cross sections", name, shapes, scale, note=_NOTE)


def _shown(section: CrossSection) -> Profile:
    """Return the part of a section's profile that is drawn."""
    left, right = section.daylights
    surround = max(_SURROUND * (right - left), _MIN_SURROUND)
    return section.profile.between(left - surround, right + surround)


def _section_shapes(section: CrossSection, scale: int, cell_low: Floats, cell_high: Floats) -> list[Shape]:
    """Return one cross section with its heading, in the middle of a rectangle of the paper."""
    (left, bottom), (right, top) = cell_low + _GRAPH_INSET_LOW, cell_high - _GRAPH_INSET_HIGH
    profile = _shown(section)
    middle = sum(section.daylights) / 2, sum(profile.level_range()) / 2
    viewport = Viewport(middle, ((left + right) / 2, (bottom + top) / 2), scale)
    cut, fill = section.areas()
    existing, design = profile.levels_at(0)
    heading_y = cell_high[1] - _HEADING_DROP
    levels = f"Centre line: existing level {existing:z.2f}, design level {design:z.2f}"
    centre_x, _ = viewport.point(0, 0)
    shapes: list[Shape] = [
        Text(NOTES, (left, heading_y), f"CH {section.chainage:g}", MEDIUM, "left"),
        Text(NOTES, (right, heading_y), f"Cut {cut:,.1f} m², fill {fill:,.1f} m²", MEDIUM, "right"),
        Text(NOTES, (left, cell_high[1] - _LEVELS_DROP), levels, alignment="left"),
        *level_axis(viewport, (left, bottom), (right, top)),
        *_offset_axis(viewport, (left, bottom), right),
        *_ground_beyond(section.profile, profile, viewport, (left, bottom), (right, top)),
        *ground_shapes(profile, viewport),
        line(CENTRE_LINES, (centre_x, bottom), (centre_x, top)),
    ]
    shapes += _depth_dimensions(section, viewport)
    if section.edges:
        shapes += _width_dimension(section, viewport, section.edges, top, 0)
        for side, edge, daylight in zip((-1, 1), section.edges, section.daylights, strict=True):
            if abs(daylight - edge) >= _MIN_BANK_WIDTH:
                shapes += _width_dimension(section, viewport, (edge, daylight), top, side)
                shapes += _bank_slope(profile, viewport, edge, daylight)
    return shapes


def _ground_beyond(
    whole: Profile, shown: Profile, viewport: Viewport, low: Point, high: Point
) -> list[Shape]:
    """Return the existing ground on both sides of the part that is shown, as far as the graph reaches."""
    is_beyond = (whole.distances <= shown.distances[0]) | (whole.distances >= shown.distances[-1])
    points = viewport.to_paper(np.column_stack([whole.distances, whole.existing]))
    lines = [simplified(points[run]) for run in runs_of(is_beyond & whole.is_known)]
    return [Polyline(EXISTING, part) for each in lines for part in clipped(each, low, high)]


def _offset_axis(viewport: Viewport, corner: Point, right: float) -> list[Shape]:
    """Return the ticks and labels of offsets under a graph."""
    left, y = corner
    interval = round_interval(_MIN_OFFSET_SPACING / viewport.mm_per_metre[0])
    first, last = viewport.from_paper([(left + SMALL, y), (right - SMALL, y)])[:, 0]
    shapes: list[Shape] = []
    for offset in multiples(interval, first, last):
        x, _ = viewport.point(offset, 0)
        shapes.append(line(AXES, (x, y), (x, y - _TICK_LENGTH)))
        shapes.append(Text(AXES, (x, y - _TICK_LENGTH - _TEXT_GAP), f"{offset:zg}"))
    return shapes


def _width_dimension(
    section: CrossSection, viewport: Viewport, offsets: Sequence[float], top: float, side: int
) -> list[Shape]:
    """Return the width between two offsets. A figure that does not fit moves outwards, to this `side`."""
    start, end = (viewport.point(offset, section.profile.levels_at(offset)[1]) for offset in offsets)
    start, end = ((x, y if isfinite(y) else top) for x, y in (start, end))
    text_x, room = (start[0] + end[0]) / 2, text_width("00.00") + _TEXT_GAP
    if side and abs(end[0] - start[0]) < room:
        text_x = end[0] + side * room / 2
    return [Dimension(start, end, 0, top + _TICK_LENGTH, (text_x, top + _TICK_LENGTH + _TEXT_GAP))]


def _depth_dimensions(section: CrossSection, viewport: Viewport) -> list[Shape]:
    """Return the depths at the centre line and the edges. Each figure lies beyond the existing ground."""
    edges = [
        edge for edge in section.edges or () if abs(edge) * viewport.mm_per_metre[0] >= _MIN_DEPTH_SPACING
    ]
    shapes: list[Shape] = []
    for offset in 0.0, *edges:
        existing, design = section.profile.levels_at(offset)
        if not abs(design - existing) >= MIN_DEPTH:
            continue
        start, end = viewport.point(offset, existing), viewport.point(offset, design)
        word, upwards = ("Cut", 1) if existing > design else ("Fill", -1)
        reach = text_width(f"{word} {abs(design - existing):.2f}") / 2 + _TEXT_GAP
        position = start[0] + (_TEXT_GAP if offset < 0 else -_TEXT_GAP), start[1] + upwards * reach
        shapes.append(Dimension(start, end, 1, start[0], position, f"{word} <>", 90))
    return shapes


def _bank_slope(profile: Profile, viewport: Viewport, edge: float, daylight: float) -> list[Shape]:
    """Return a bank's mean slope, written along it on the side away from the shading."""
    start, end = (viewport.to_paper((offset, profile.levels_at(offset)[1])) for offset in (edge, daylight))
    run, rise = np.abs(end - start)
    if not rise >= _MIN_BANK_HEIGHT * viewport.mm_per_metre[1]:
        return []
    middle = (edge + daylight) / 2
    existing, design = profile.levels_at(middle)
    angle = upright_angle(end - start)
    normal = np.array([-np.sin(np.radians(angle)), np.cos(np.radians(angle))])
    text = f"1:{run / rise:.1f}"
    x, y = viewport.to_paper((middle, design)) + np.sign(design - existing) * (_TEXT_GAP + SMALL / 2) * normal
    if design > existing:  # Above a short fill bank, the figure would cross the extension lines.
        half_width = text_width(text) / 2 + _TICK_LENGTH
        if run < 2 * half_width:
            x, y, angle = end[0] + np.sign(daylight - edge) * half_width, start[1] + _TEXT_GAP, 0.0
    return [Text(DIMENSIONS, (x, y), text, rotation=angle, is_masked=True)]
