"""What surrounds a plan: coordinate ticks, the north arrow, the scale bar and the legend."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from . import frame
from .contours import CUT_COLORS, FILL_COLORS, MAJOR_EVERY
from .primitives import (
    AXES,
    CENTRE_LINES,
    EXISTING_CONTOURS,
    LARGE,
    MAJOR_CONTOURS,
    MEDIUM,
    MINOR_CONTOURS,
    NOTES,
    OUTLINES,
    SECTION_MARKS,
    Area,
    Polyline,
    Shape,
    Text,
    line,
    rectangle,
)
from .scales import Viewport, multiples, round_interval

# The corners of the map's window
LOW, HIGH = (frame.LEFT + 9, frame.BOTTOM + 6), (frame.RIGHT - 66, frame.TOP - 5)

_MIN_TICK_SPACING = 40
_TICK_LENGTH = 1.5
_TICK_LABEL_OFFSET = 3.8
_TICK_LABEL_REACH = 9  # No tick is nearer to a corner, where its label would stick out.

_PANEL_LEFT, _PANEL_WIDTH = HIGH[0] + 7, 50
_ARROW_TIP = _PANEL_LEFT + _PANEL_WIDTH / 2, HIGH[1] - 9
_HALF_ARROW = np.array([(0, 0), (4, -18), (0, -14), (0, 0)], float)
_BAR_Y, _BAR_HEIGHT = HIGH[1] - 48, 1.6
_MIN_BAR_LENGTH = _PANEL_WIDTH / 2.5  # The next round length is at most this many times longer.
_BAR_DIVISIONS = 5
_LEGEND_TOP = HIGH[1] - 66
_ROW_HEIGHT = 5.5


def coordinate_ticks(viewport: Viewport) -> list[Shape]:
    """Return the window's border, with eastings below it, northings beside it, and grid crosses."""
    interval = round_interval(_MIN_TICK_SPACING / viewport.mm_per_metre[0])
    west, south = viewport.from_paper(np.add(LOW, _TICK_LABEL_REACH))
    east, north = viewport.from_paper(np.subtract(HIGH, _TICK_LABEL_REACH))
    columns = {viewport.point(easting, south)[0]: easting for easting in multiples(interval, west, east)}
    rows = {viewport.point(west, northing)[1]: northing for northing in multiples(interval, south, north)}
    shapes: list[Shape] = [Polyline(AXES, rectangle(*LOW, *HIGH))]
    for x, easting in columns.items():
        shapes.append(Text(AXES, (x, LOW[1] - _TICK_LABEL_OFFSET), f"{easting:z.0f} E"))
        shapes += [line(AXES, (x, y - _TICK_LENGTH), (x, y + _TICK_LENGTH)) for y in (LOW[1], *rows, HIGH[1])]
    for y, northing in rows.items():
        shapes.append(Text(AXES, (LOW[0] - _TICK_LABEL_OFFSET, y), f"{northing:z.0f} N", rotation=90))
        shapes += [
            line(AXES, (x - _TICK_LENGTH, y), (x + _TICK_LENGTH, y)) for x in (LOW[0], *columns, HIGH[0])
        ]
    return shapes


def north_arrow() -> list[Shape]:
    """Return an arrow that points to grid north."""
    x, y = _ARROW_TIP
    return [
        Area(NOTES, [_HALF_ARROW + _ARROW_TIP]),
        Polyline(NOTES, _HALF_ARROW * (-1, 1) + _ARROW_TIP),
        Text(NOTES, (x, y + LARGE), "N", LARGE),
    ]


def scale_bar(viewport: Viewport) -> list[Shape]:
    """Return a chequered bar of a round length, with the scale over it."""
    metres = round_interval(_MIN_BAR_LENGTH / viewport.mm_per_metre[0])
    length = metres * float(viewport.mm_per_metre[0])
    left, right = _ARROW_TIP[0] - length / 2, _ARROW_TIP[0] + length / 2
    divisions = list(pairwise(np.linspace(left, right, _BAR_DIVISIONS + 1)))
    top, label_y = _BAR_Y + _BAR_HEIGHT, _BAR_Y - MEDIUM
    return [
        Area(NOTES, [rectangle(start, _BAR_Y, end, top) for start, end in divisions[::2]]),
        Polyline(NOTES, rectangle(left, _BAR_Y, right, top)),
        Text(NOTES, (left, label_y), "0"),
        Text(NOTES, (right, label_y), f"{metres:g} m"),
        Text(NOTES, (_ARROW_TIP[0], top + LARGE), f"1:{viewport.scale}", MEDIUM),
    ]


def legend(contour_interval: float, depth_limits: Sequence[float]) -> list[Shape]:
    """Return the key to the depths of cut and fill, and to the lines."""
    ranges = [f"{low:g} to {high:g} m" for low, high in pairwise(depth_limits)]
    ranges.append(f"over {depth_limits[-1]:g} m")
    groups = {
        "Depth of cut": [(text, NOTES, color) for text, color in zip(ranges, CUT_COLORS, strict=True)],
        "Depth of fill": [(text, NOTES, color) for text, color in zip(ranges, FILL_COLORS, strict=True)],
        "Lines": [
            (f"Design contour, every {contour_interval:g} m", MINOR_CONTOURS, ""),
            (f"Design contour, every {contour_interval * MAJOR_EVERY:g} m", MAJOR_CONTOURS, ""),
            ("Existing contour, where moved", EXISTING_CONTOURS, ""),
            ("Edge of finished surface", OUTLINES, ""),
            ("Centre line", CENTRE_LINES, ""),
            ("Cross section, with chainage", SECTION_MARKS, ""),
        ],
    }
    shapes: list[Shape] = []
    y: float = _LEGEND_TOP
    for heading, entries in groups.items():
        shapes.append(Text(NOTES, (_PANEL_LEFT, y), heading, MEDIUM, "left"))
        for entry in entries:
            y -= _ROW_HEIGHT
            shapes += frame.legend_entry((_PANEL_LEFT, y), *entry)
        y -= 2 * _ROW_HEIGHT
    return shapes
