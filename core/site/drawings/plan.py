"""Plans of the whole site and of single features, with north up."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...runtime.arrays import Floats
from . import plan_margins
from .contours import Ground, contour_labels
from .earthworks import Earthworks
from .lettering import LabelPlacer
from .plan_features import feature_shapes
from .plan_margins import HIGH, LOW
from .primitives import Point, Shape, Sheet
from .scales import Viewport, scale_to_fit
from .sections import Sections

_NOTE = (
    "Coordinates, levels and chainages are in metres. North is grid north. "
    "Chainage runs from the top of each feature, and the ticks on a section mark point the way that it looks."
)
_BANK_ALLOWANCE = 1.3  # for banks that are wider between the cross sections than at them

# Millimetres on the paper
_SITE_CELL_SIZE, _FEATURE_CELL_SIZE = 0.3, 0.6
_WINDOW_MARGIN = 5
_SURROUNDINGS = 25  # round a single feature


def plan_viewport(shown: Sequence[Sections]) -> Viewport:
    """Return the viewport of the largest round scale that shows these features' parts on the terrain."""
    points = np.concatenate([_extent(sections) for sections in shown])
    low, high = points.min(axis=0), points.max(axis=0)
    scale = scale_to_fit(high - low, np.subtract(HIGH, LOW) - 2 * _WINDOW_MARGIN)
    east, north = ((low + high) / 2).tolist()
    return Viewport((east, north), ((LOW[0] + HIGH[0]) / 2, (LOW[1] + HIGH[1]) / 2), scale)


def site_plan(earthworks: Earthworks, measured: Sequence[Sections]) -> Sheet:
    """Return the plan of all the features."""
    on_terrain = [sections for sections in measured if sections.long_section.is_known.any()]
    return _plan(
        earthworks, plan_viewport(on_terrain or measured), measured, [], (LOW, HIGH), _SITE_CELL_SIZE
    )


def feature_plan(earthworks: Earthworks, sections: Sections, measured: Sequence[Sections]) -> Sheet:
    """Return the plan of one feature and its surroundings, on which its neighbours have no section marks."""
    neighbours = [other for other in measured if other is not sections]
    viewport = plan_viewport([sections])
    extent = viewport.to_paper(_extent(sections))
    left, bottom = np.maximum(extent.min(axis=0) - _SURROUNDINGS, LOW).tolist()
    right, top = np.minimum(extent.max(axis=0) + _SURROUNDINGS, HIGH).tolist()
    window = (left, bottom), (right, top)
    sheet = _plan(earthworks, viewport, [sections], neighbours, window, _FEATURE_CELL_SIZE)
    return replace(sheet, title="Plan", subject=sections.feature.name)


def _extent(sections: Sections) -> Floats:
    """Return points whose bounding box holds a feature and its banks."""
    chainages, is_known = sections.long_section.distances, sections.long_section.is_known
    points = sections.alignment.position_at(chainages[is_known] if is_known.any() else chainages)
    daylights = [abs(offset) for section in sections.cross_sections for offset in section.daylights]
    reach = _BANK_ALLOWANCE * max([sections.feature.half_width, *daylights])
    return np.vstack([points.min(axis=0) - reach, points.max(axis=0) + reach, *sections.end_daylights])


def _plan(
    earthworks: Earthworks,
    viewport: Viewport,
    subjects: Sequence[Sections],
    neighbours: Sequence[Sections],
    window: tuple[Point, Point],
    cell_size: float,
) -> Sheet:
    """Return a plan in this window on the paper. Contour labels get the room that the features leave."""
    ground = Ground.of(earthworks, viewport, *window, cell_size)
    interval, depth_limits = ground.contour_interval(), ground.depth_limits()
    bands, contours = ground.depth_bands(depth_limits), ground.contours(interval)
    placer = LabelPlacer(*window)
    features = feature_shapes(viewport, subjects, neighbours, placer)
    for band in bands:
        placer.keep_clear(band.rings[0])
    shapes: list[Shape] = [
        *bands,
        *contours,
        *plan_margins.coordinate_ticks(viewport),
        *contour_labels(contours, placer),
        *features,
        *plan_margins.north_arrow(),
        *plan_margins.scale_bar(viewport),
        *plan_margins.legend(interval, depth_limits),
    ]
    east, north = viewport.from_paper((0, 0)).tolist()
    return Sheet("Site plan", "", shapes, viewport.scale, survey_corner=(east, north), note=_NOTE)
