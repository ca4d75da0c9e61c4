"""Plans of the whole site and of single features, with north up."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...runtime.arrays import Floats
from . import plan_margins
from .contours import Ground, contour_labels
from .earthworks import Earthworks
from .lettering import LabelPlacer, fitted, text_width, upright_angle
from .plan_margins import HIGH, LOW
from .primitives import (
    CENTRE_LINES,
    CROWDED_LABELS,
    MEDIUM,
    NAMES,
    OUTLINES,
    SECTION_MARKS,
    SMALL,
    Layer,
    Shape,
    Sheet,
    Text,
)
from .scales import Viewport, clipped, scale_to_fit
from .sections import CrossSection, Sections

_NOTE = (
    "Coordinates, levels and chainages are in metres. North is grid north. "
    "Chainage runs from the top of each feature, and the ticks on a section mark point the way that it looks."
)
_BANK_ALLOWANCE = 1.3  # for banks that are wider between the cross sections than at them
_NAME_FRACTIONS = (
    0.5,
    0.4,
    0.6,
    0.3,
    0.7,
    0.2,
    0.8,
    0.1,
    0.9,
)  # of the length, in the order that they are tried

# Millimetres on the paper
_SITE_CELL_SIZE, _FEATURE_CELL_SIZE = 0.3, 0.6
_WINDOW_MARGIN = 5
_MARK_OVERSHOOT = 1.5  # beyond the daylight points
_MARK_TICK = 1.2
_LABEL_GAP = 1.2
_NAME_GAPS = 3, 8, 14
_MAX_NAME_WIDTH = 70
_CROWDED_HEIGHT = SMALL / 3


def plan_viewport(shown: Sequence[Sections]) -> Viewport:
    """Return the viewport of the largest round scale that shows these features, where they are on the terrain."""
    boxes = np.concatenate([_bounds(sections) for sections in shown])
    low, high = boxes.min(axis=0), boxes.max(axis=0)
    scale = scale_to_fit(high - low, np.subtract(HIGH, LOW) - 2 * _WINDOW_MARGIN)
    east, north = ((low + high) / 2).tolist()
    return Viewport((east, north), ((LOW[0] + HIGH[0]) / 2, (LOW[1] + HIGH[1]) / 2), scale)


def site_plan(earthworks: Earthworks, measured: Sequence[Sections]) -> Sheet:
    """Return the plan of all the features."""
    on_terrain = [sections for sections in measured if sections.long_section.is_known.any()]
    return _plan(earthworks, plan_viewport(on_terrain or measured), measured, [], _SITE_CELL_SIZE)


def feature_plan(earthworks: Earthworks, sections: Sections, measured: Sequence[Sections]) -> Sheet:
    """Return the plan of one feature, on which its neighbours have no section marks."""
    neighbours = [other for other in measured if other is not sections]
    sheet = _plan(earthworks, plan_viewport([sections]), [sections], neighbours, _FEATURE_CELL_SIZE)
    return replace(sheet, title="Plan", subject=sections.feature.name)


def _bounds(sections: Sections) -> Floats:
    """Return the south-west and north-east corners of a feature with its banks."""
    chainages, is_known = sections.long_section.distances, sections.long_section.is_known
    points = sections.alignment.position_at(chainages[is_known] if is_known.any() else chainages)
    daylights = [abs(offset) for section in sections.cross_sections for offset in section.daylights]
    reach = _BANK_ALLOWANCE * max([sections.feature.half_width, *daylights])
    return np.array([points.min(axis=0) - reach, points.max(axis=0) + reach])


def _plan(
    earthworks: Earthworks,
    viewport: Viewport,
    subjects: Sequence[Sections],
    neighbours: Sequence[Sections],
    cell_size: float,
) -> Sheet:
    """Return a plan. Names get the first choice of room, then section marks, and then contour labels."""
    ground = Ground.of(earthworks, viewport, LOW, HIGH, cell_size)
    interval, depth_limits = ground.contour_interval(), ground.depth_limits()
    contours = ground.contours(interval)
    shapes: list[Shape] = [*ground.depth_bands(depth_limits), *contours]
    for sections in *subjects, *neighbours:
        shapes += _lines(viewport, CENTRE_LINES, sections.alignment.points)
        for ring in sections.feature.outlines:
            shapes += _lines(viewport, OUTLINES, ring)
    shapes += plan_margins.coordinate_ticks(viewport)

    placer = LabelPlacer(LOW, HIGH)
    labels: list[Text | None] = []
    marks = [
        (_mark(viewport, sections, each), each.chainage)
        for sections in subjects
        for each in sections.cross_sections
    ]
    for mark, _ in marks:
        shapes += _lines(viewport, SECTION_MARKS, viewport.from_paper(mark))
        placer.keep_clear(mark)
    labels += [_placed(placer, list(_name_candidates(viewport, sections))) for sections in subjects]
    labels += [_placed(placer, _mark_candidates(mark, chainage)) for mark, chainage in marks]
    labels += [placer.place(_name_candidates(viewport, sections)) for sections in neighbours]
    shapes += contour_labels(contours, placer)
    shapes += [label for label in labels if label]

    shapes += plan_margins.north_arrow() + plan_margins.scale_bar(viewport)
    shapes += plan_margins.legend(interval, depth_limits)
    east, north = viewport.from_paper((0, 0)).tolist()
    return Sheet("Site plan", "", shapes, viewport.scale, survey_corner=(east, north), note=_NOTE)


def _lines(viewport: Viewport, layer: Layer, points: Floats) -> list[Shape]:
    """Return the parts of a line in survey coordinates that lie in the window."""
    parts = clipped(viewport.to_paper(points), LOW, HIGH)
    return [viewport.polyline(layer, viewport.from_paper(part)) for part in parts]


def _placed(placer: LabelPlacer, candidates: Sequence[Text]) -> Text | None:
    """Return the first label that has room, or else a tiny one that can be read by zooming in with CAD."""
    if label := placer.place(candidates):
        return label
    if not candidates:
        return None
    return replace(candidates[0], layer=CROWDED_LABELS, height=_CROWDED_HEIGHT, is_masked=False)


def _mark(viewport: Viewport, sections: Sections, section: CrossSection) -> Floats:
    """Return a section mark's four points on the paper: a line across the banks, with a tick at each end."""
    centre = sections.alignment.position_at(section.chainage)
    right = sections.alignment.right_at(section.chainage)
    ends = viewport.to_paper(centre + np.outer(section.daylights, right))
    ends += np.outer((-_MARK_OVERSHOOT, _MARK_OVERSHOOT), right)
    tips = ends + _MARK_TICK * np.array([-right[1], right[0]])
    return np.array([tips[0], *ends, tips[1]])


def _mark_candidates(mark: Floats, chainage: float) -> list[Text]:
    """Return a mark's label beyond each of its ends."""
    _, left, right, _ = mark
    direction = (right - left) / np.linalg.norm(right - left)
    text = f"CH {chainage:g}"
    reach = (text_width(text) / 2 + 2 * _LABEL_GAP) * direction
    angle = upright_angle(direction)
    places = right + reach, left - reach
    return [Text(SECTION_MARKS, (x, y), text, rotation=angle, is_masked=True) for x, y in places]


def _name_candidates(viewport: Viewport, sections: Sections) -> Iterator[Text]:
    """Yield a feature's name beside the part of it that is in the window, at ever less suitable places."""
    chainages = sections.long_section.distances
    points = viewport.to_paper(sections.alignment.position_at(chainages))
    shown = np.flatnonzero(((points > LOW) & (points < HIGH)).all(axis=1))
    if not len(shown):
        return
    name = fitted(Text(NAMES, LOW, sections.feature.name, MEDIUM, is_masked=True), _MAX_NAME_WIDTH)
    half_width = sections.feature.half_width * viewport.mm_per_metre[0]
    for gap in _NAME_GAPS:
        for fraction in _NAME_FRACTIONS:
            index = shown[int(fraction * len(shown))]
            right = sections.alignment.right_at(chainages[index])
            angle = upright_angle(np.array([-right[1], right[0]]))
            for side in 1, -1:
                x, y = points[index] + side * (half_width + gap) * right
                yield replace(name, position=(x, y), rotation=angle)
