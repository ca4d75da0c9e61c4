"""The features on a plan: their outlines, centre lines, section marks and names.

`placer.place` returns the first of some candidate labels that overlaps nothing, and reserves its room, or
None.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ...runtime.arrays import Floats
from .lettering import LabelPlacer, fitted, text_width, upright_angle
from .primitives import (
    CENTRE_LINES,
    CROWDED_LABELS,
    MEDIUM,
    NAMES,
    OUTLINES,
    SECTION_MARKS,
    SMALL,
    Layer,
    Polyline,
    Shape,
    Text,
)
from .scales import Viewport, clipped, simplified
from .sections import CrossSection, Sections

_MAX_UNCROWDED_FEATURES = 6
_NAME_FRACTIONS = 0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9  # of the length, in the order of trial
_POINTS_PER_LINE = 200  # for finding how near a name is to other features

# Millimetres on the paper
_MARK_OVERSHOOT = 1.5  # beyond the daylight points
_MARK_TICK = 1.2
_MARK_LABEL_GAPS = 2.4, 6
_NAME_GAPS = 3.5, 8, 14, 22  # beyond the edge
_MAX_NAME_WIDTH = 70
_CROWDED_HEIGHT = SMALL / 3


def feature_shapes(
    viewport: Viewport, subjects: Sequence[Sections], neighbours: Sequence[Sections], placer: LabelPlacer
) -> list[Shape]:
    """Return the features' lines and labels in the placer's rectangle, and take their room in it.

    Neighbours get no section marks, and the subjects' marks may be labelled over them.
    """
    features = [*subjects, *neighbours]
    marks = [(_mark(viewport, each, cut), cut.chainage) for each in subjects for cut in each.cross_sections]
    lines = [part for mark, _ in marks for part in _in_window(SECTION_MARKS, mark, placer)]
    lines += _feature_lines(viewport, subjects, placer)
    neighbours_lines = _feature_lines(viewport, neighbours, placer)

    is_crowded = len(subjects) > _MAX_UNCROWDED_FEATURES
    labels = _names_on_lines(viewport, features, placer) if is_crowded else []
    for polyline in lines:
        placer.keep_clear(polyline.points)
    for mark, chainage in marks:
        candidates = _mark_labels(mark, chainage)
        label = None if is_crowded else placer.place(candidates)
        labels.append(label or _tiny(candidates[0], mark))
    for polyline in neighbours_lines:
        placer.keep_clear(polyline.points)
    if not is_crowded:
        for index, sections in enumerate(features):
            edge = sections.feature.half_width * viewport.mm_per_metre[0]
            offsets = [side * (edge + gap) for gap in _NAME_GAPS for side in (1, -1)]
            names = list(_names(viewport, sections, offsets, placer))
            if label := placer.place(names):
                labels.append(label)
            elif index < len(subjects):
                labels += names[:1]
    return [*neighbours_lines, *lines, *labels]


def _feature_lines(viewport: Viewport, features: Sequence[Sections], placer: LabelPlacer) -> list[Polyline]:
    """Return the centre lines and outlines."""
    lines = []
    for sections in features:
        lines += _in_window(CENTRE_LINES, viewport.to_paper(sections.alignment.points), placer)
        for ring in sections.feature.outlines:
            lines += _in_window(OUTLINES, viewport.to_paper(ring), placer)
    return lines


def _in_window(layer: Layer, points: Floats, placer: LabelPlacer) -> list[Polyline]:
    return [Polyline(layer, simplified(part)) for part in clipped(points, placer.low, placer.high)]


def _mark(viewport: Viewport, sections: Sections, section: CrossSection) -> Floats:
    """Return a section mark's four points on the paper: a line across the banks, with a tick at each end."""
    centre = sections.alignment.position_at(section.chainage)
    right = sections.alignment.right_at(section.chainage)
    ends = viewport.to_paper(centre + np.outer(section.daylights, right))
    ends += np.outer((-_MARK_OVERSHOOT, _MARK_OVERSHOOT), right)
    tips = ends + _MARK_TICK * np.array([-right[1], right[0]])
    return np.array([tips[0], *ends, tips[1]])


def _mark_labels(mark: Floats, chainage: float) -> list[Text]:
    """Return a mark's label at each place that it may have, beyond either end."""
    _, left, right, _ = mark
    direction = (right - left) / np.linalg.norm(right - left)
    text = f"CH {chainage:g}"
    reaches = [(text_width(text) / 2 + gap) * direction for gap in _MARK_LABEL_GAPS]
    places = [place for reach in reaches for place in (right + reach, left - reach)]
    angle = upright_angle(direction)
    return [Text(SECTION_MARKS, (x, y), text, rotation=angle, is_masked=True) for x, y in places]


def _tiny(label: Text, mark: Floats) -> Text:
    """Return a label with no room as one that is not printed, and is read by zooming in with CAD."""
    _, left, right, _ = mark
    reach = text_width(label.text, _CROWDED_HEIGHT) / 2 + _CROWDED_HEIGHT
    x, y = right + reach * (right - left) / np.linalg.norm(right - left)
    return Text(CROWDED_LABELS, (x, y), label.text, _CROWDED_HEIGHT, rotation=label.rotation)


def _names_on_lines(viewport: Viewport, features: Sequence[Sections], placer: LabelPlacer) -> list[Text]:
    """Return each name on its centre line, as far as it can be from the other features."""
    chainages = [np.linspace(0, each.alignment.length, _POINTS_PER_LINE) for each in features]
    lines = [each.alignment.position_at(at) for each, at in zip(features, chainages, strict=True)]
    labels = []
    for index, sections in enumerate(features):
        if names := list(_names(viewport, sections, [0.0], placer)):
            others = KDTree(viewport.to_paper(np.vstack(lines[:index] + lines[index + 1 :])))
            clearances, _ = others.query([name.position for name in names])
            names = [names[rank] for rank in np.argsort(-clearances)]
            labels.append(placer.place(names) or names[0])
    return labels


def _names(
    viewport: Viewport, sections: Sections, offsets: Sequence[float], placer: LabelPlacer
) -> Iterator[Text]:
    """Yield a feature's name along its part in the window, at each of these millimetres to its right."""
    chainages = sections.long_section.distances
    points = viewport.to_paper(sections.alignment.position_at(chainages))
    shown = np.flatnonzero(((points > placer.low) & (points < placer.high)).all(axis=1))
    if not len(shown):
        return
    name = fitted(Text(NAMES, (0, 0), sections.feature.name, MEDIUM, is_masked=True), _MAX_NAME_WIDTH)
    for offset in offsets:
        for fraction in _NAME_FRACTIONS:
            index = shown[int(fraction * len(shown))]
            right = sections.alignment.right_at(chainages[index])
            x, y = points[index] + offset * right
            yield replace(name, position=(x, y), rotation=upright_angle(np.array([-right[1], right[0]])))
