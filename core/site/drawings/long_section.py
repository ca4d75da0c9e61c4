"""The sheet with a feature's long section: its profile, a diagram of depths, and a band of figures."""

from itertools import pairwise
from math import isfinite

import numpy as np

from . import frame
from .lettering import text_width
from .primitives import (
    AXES,
    DIMENSIONS,
    GRID,
    LARGE,
    NOTES,
    SMALL,
    TABLES,
    Dimension,
    Polyline,
    Shape,
    Sheet,
    Text,
    line,
    rectangle,
)
from .profiles import Profile
from .scales import SCALES, Viewport, multiples, round_interval, scale_to_fit
from .section_graph import ground_shapes, level_axis, section_key
from .sections import Sections

_TITLE = "Long section"
_NOTE = (
    "All figures are in metres, on the centre line. Chainage is measured in plan from the top. "
    "A gradient is the design's mean between two chainages, and is negative downhill."
)
_ROWS = "Chainage", "Existing level", "Design level", "Cut (-) or fill (+)", "Gradient (%)"  # from the bottom
_EXAGGERATIONS = 10, 5, 2, 1

# Millimetres on the paper
_BAND_LEFT, _BAND_BOTTOM = frame.LEFT + 5, frame.BOTTOM + 2
_ROW_HEIGHT = 6
_BAND_TOP = _BAND_BOTTOM + len(_ROWS) * _ROW_HEIGHT
_AXIS_X = _BAND_LEFT + 27
_END_MARGIN = 7  # between the axes' ends and the profile's
_MAX_LENGTH = frame.RIGHT - 12 - _AXIS_X - 2 * _END_MARGIN
_DEPTH_BOTTOM, _DEPTH_TOP = _BAND_TOP + 4, _BAND_TOP + 36
_GRAPH_BOTTOM, _MAX_GRAPH_TOP = _DEPTH_TOP + 6, frame.TOP - 12
_CLEARANCE = 16  # above and below the profile, for labels
_MAX_HEIGHT = _MAX_GRAPH_TOP - _GRAPH_BOTTOM - 2 * _CLEARANCE
_MIN_STATION_SPACING = 12
_LEADER_LENGTH = 10
_TEXT_GAP = 2


def long_section_sheet(sections: Sections) -> Sheet:
    """Return the long section at the largest round scale, with heights exaggerated if there is room."""
    profile, name = sections.long_section, sections.feature.name
    if not profile.is_known.any():
        middle = (frame.LEFT + frame.RIGHT) / 2, (frame.BOTTOM + frame.TOP) / 2
        return Sheet(_TITLE, name, [Text(NOTES, middle, "The centre line lies off the terrain.", LARGE)])
    length = sections.alignment.length
    lowest, highest = profile.level_range()
    scale = scale_to_fit((length, highest - lowest), (_MAX_LENGTH, _MAX_HEIGHT))
    vertical_scales = SCALES[SCALES.index(scale_to_fit(highest - lowest, _MAX_HEIGHT)) :]
    exaggeration = next(each for each in _EXAGGERATIONS if scale / each in vertical_scales)
    viewport = Viewport((0, lowest), (_AXIS_X + _END_MARGIN, _GRAPH_BOTTOM + _CLEARANCE), scale, exaggeration)
    end_x, highest_y = viewport.point(length, highest)
    right, top = end_x + _END_MARGIN, highest_y + _CLEARANCE

    stations = _stations(length, viewport)
    shapes: list[Shape] = []
    for chainage in stations:
        x, _ = viewport.point(chainage, 0)
        shapes.append(line(GRID, (x, _BAND_TOP), (x, top)))
    shapes += level_axis(viewport, (_AXIS_X, _GRAPH_BOTTOM), (right, top))
    shapes.append(Text(AXES, (_BAND_LEFT + SMALL, (_GRAPH_BOTTOM + top) / 2), "Level", rotation=90))
    shapes += ground_shapes(profile, viewport)
    shapes += _overall_dimensions(profile, viewport, right, top)
    shapes += _greatest_depth(profile, viewport, -1, right) + _greatest_depth(profile, viewport, 1, right)
    shapes += _depth_diagram(profile, viewport, right) + _band(profile, viewport, stations, right)
    return Sheet(_TITLE, name, shapes + section_key(), scale, exaggeration, note=_NOTE)


def _stations(length: float, viewport: Viewport) -> list[float]:
    """Return the chainages in the band: at a round interval, and at the end."""
    min_spacing = _MIN_STATION_SPACING / viewport.mm_per_metre[0]
    return [*multiples(round_interval(min_spacing), 0, max(length - min_spacing, 0)), length]


def _overall_dimensions(profile: Profile, viewport: Viewport, right: float, top: float) -> list[Shape]:
    """Return the length and the fall of the part that is on the terrain."""
    first, last = np.flatnonzero(profile.is_known)[[0, -1]]
    start, end = (viewport.point(profile.distances[index], profile.design[index]) for index in (first, last))
    length_y, fall_x = top + _TEXT_GAP, right + 2 * _TEXT_GAP
    length_label = "Length <>" if profile.is_known[[0, -1]].all() else "Length on the terrain <>"
    shapes: list[Shape] = [
        Dimension(start, end, 0, length_y, ((start[0] + end[0]) / 2, length_y + _TEXT_GAP), length_label)
    ]
    if abs(start[1] - end[1]) > SMALL:
        label = "Fall <>" if start[1] > end[1] else "Rise <>"
        middle = fall_x + _TEXT_GAP, (start[1] + end[1]) / 2
        shapes.append(Dimension(start, end, 1, fall_x, middle, label, 90, viewport.exaggeration))
    return shapes


def _greatest_depth(profile: Profile, viewport: Viewport, sign: int, right: float) -> list[Shape]:
    """Return the dimension of the greatest cut (sign -1) above the profile, or fill (sign 1) below it."""
    chainage = profile.greatest(sign)
    if chainage is None:
        return []
    existing, design = (viewport.point(chainage, level) for level in profile.levels_at(chainage))
    template = f"Greatest {'fill' if sign > 0 else 'cut'} <> at CH {chainage:.1f}"
    x, width = existing[0], text_width(template.replace("<>", "00.00"))
    text_x = min(
        max(x - sign * width / 2, _AXIS_X + _END_MARGIN + width / 2), right - _END_MARGIN - width / 2
    )
    start, end = viewport.from_paper([(text_x - width / 2, 0), (text_x + width / 2, 0)])[:, 0]
    nearby = profile.between(min(start, chainage), max(end, chainage))
    _, clear_y = viewport.point(chainage, nearby.level_range()[sign < 0])
    y = clear_y - sign * _LEADER_LENGTH
    return [
        line(DIMENSIONS, existing, (x, y)),
        line(DIMENSIONS, (min(x, text_x - width / 2), y), (max(x, text_x + width / 2), y)),
        Dimension(existing, design, 1, x, (text_x, y - sign * _TEXT_GAP), template, 0, viewport.exaggeration),
    ]


def _depth_diagram(profile: Profile, viewport: Viewport, right: float) -> list[Shape]:
    """Return the depths on an axis of their own, since on a long feature they are too thin to see."""
    half_height = (_DEPTH_TOP - _DEPTH_BOTTOM) / 2
    vertical_scale = scale_to_fit(np.nanmax(np.abs(profile.depths)), half_height)
    zero = viewport.paper_origin[0], _DEPTH_BOTTOM + half_height
    stretched = Viewport((0, 0), zero, viewport.scale, viewport.scale / vertical_scale)
    depths = Profile(profile.distances, 0 * profile.depths, profile.depths)
    return [
        *level_axis(stretched, (_AXIS_X, _DEPTH_BOTTOM), (right, _DEPTH_TOP)),
        *ground_shapes(depths, stretched),
        Text(AXES, (_BAND_LEFT + SMALL, zero[1]), f"Depth, V 1:{vertical_scale}", rotation=90),
    ]


def _band(profile: Profile, viewport: Viewport, stations: list[float], right: float) -> list[Shape]:
    """Return the table of figures under the profile."""
    shapes: list[Shape] = [line(TABLES, (_AXIS_X, _BAND_BOTTOM), (_AXIS_X, _BAND_TOP))]
    *rows_y, gradient_y = (_BAND_BOTTOM + (row + 0.5) * _ROW_HEIGHT for row in range(len(_ROWS)))
    for heading, y in zip(_ROWS, (*rows_y, gradient_y), strict=True):
        shapes.append(
            Polyline(TABLES, rectangle(_BAND_LEFT, y - _ROW_HEIGHT / 2, right, y + _ROW_HEIGHT / 2))
        )
        shapes.append(Text(TABLES, (_BAND_LEFT + _TEXT_GAP, y), heading, alignment="left"))
    for chainage in stations:
        x, _ = viewport.point(chainage, 0)
        existing, design = profile.levels_at(chainage)
        figures = f"{chainage:.1f}", _figure(existing), _figure(design), _figure(design - existing, "+z.2f")
        shapes += [Text(TABLES, (x, y), figure) for y, figure in zip(rows_y, figures, strict=True)]
        shapes.append(line(TABLES, (x, _BAND_TOP - _ROW_HEIGHT), (x, _BAND_TOP)))
    for start, end in pairwise(stations):
        gradient = (profile.levels_at(end)[1] - profile.levels_at(start)[1]) / (end - start)
        x, _ = viewport.point((start + end) / 2, 0)
        shapes.append(Text(TABLES, (x, gradient_y), _figure(100 * gradient, "+z.1f")))
    return shapes


def _figure(value: float, form: str = "z.2f") -> str:
    """Return a number for the band, or nothing where there is no terrain."""
    return format(value, form) if isfinite(value) else ""
