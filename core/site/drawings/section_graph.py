"""What long sections and cross sections share: the two ground lines, the shading and the axis of levels.

Lengths on the sheet are millimetres of paper.
"""

import numpy as np

from . import frame
from .primitives import AXES, CUT, DESIGN, EXISTING, FILL, GRID, Area, Point, Shape, Text, line
from .profiles import MIN_DEPTH, Profile, runs_of
from .scales import Viewport, multiples, round_interval, simplified

_MIN_LEVEL_SPACING = 8
_LEVEL_LABEL_GAP = 1.5
_KEY_LEFT, _KEY_Y = frame.RIGHT - 125, frame.BOTTOM - 3.5
_KEY = (
    (0, "Existing ground", EXISTING, ""),
    (38, "Design", DESIGN, ""),
    (68, "Cut", CUT, CUT.color),
    (95, "Fill", FILL, FILL.color),
)


def ground_shapes(profile: Profile, viewport: Viewport) -> list[Shape]:
    """Return the existing and design lines, over the shaded cut and fill between them."""
    existing = np.column_stack([profile.distances, profile.existing])
    design = np.column_stack([profile.distances, profile.design])
    shapes: list[Shape] = []
    for layer, sign in (CUT, -1), (FILL, 1):
        runs = runs_of(sign * np.nan_to_num(profile.depths) > MIN_DEPTH)
        rings = [np.vstack([existing[run], design[run][::-1], existing[run][:1]]) for run in runs]
        rings = [simplified(viewport.to_paper(ring)) for ring in rings]
        if visible := [ring for ring in rings if len(ring) > 3]:
            shapes.append(Area(layer, visible))
    for run in runs_of(profile.is_known):
        shapes += [viewport.polyline(EXISTING, existing[run]), viewport.polyline(DESIGN, design[run])]
    return shapes


def level_axis(viewport: Viewport, low: Point, high: Point) -> list[Shape]:
    """Return the axes of the graph in a rectangle of the paper, with a labelled grid line at round levels."""
    (left, bottom), (right, top) = low, high
    interval = round_interval(_MIN_LEVEL_SPACING / viewport.mm_per_metre[1])
    lowest, highest = viewport.from_paper([low, high])[:, 1]
    shapes: list[Shape] = []
    for level in multiples(interval, lowest, highest):
        _, y = viewport.point(0, level)
        shapes.append(line(GRID, (left, y), (right, y)))
        shapes.append(Text(AXES, (left - _LEVEL_LABEL_GAP, y), f"{level:zg}", alignment="right"))
    return [*shapes, line(AXES, (left, top), low, (right, bottom))]


def section_key() -> list[Shape]:
    """Return the legend of a sheet of sections, which lies in a row beside its note."""
    shapes: list[Shape] = []
    for x, label, layer, color in _KEY:
        shapes += frame.legend_entry((_KEY_LEFT + x, _KEY_Y), label, layer, color)
    return shapes
