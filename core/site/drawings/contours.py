"""The ground on a plan: contours, their labels, and the map of cut and fill."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from contourpy import ContourGenerator, contour_generator
from scipy import ndimage

from ...geometry.height_field import HeightField
from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats, Mask
from .earthworks import Earthworks
from .lettering import LabelPlacer, upright_angle
from .primitives import (
    CONTOUR_LABELS,
    CUT,
    EXISTING_CONTOURS,
    FILL,
    MAJOR_CONTOURS,
    MINOR_CONTOURS,
    Area,
    Point,
    Polyline,
    Text,
)
from .profiles import MIN_DEPTH
from .scales import Viewport, multiples, round_interval, simplified

# From shallow to deep
CUT_COLORS = "#fde3d8", "#f9bfa9", "#f2937a", "#e26450", "#c23a35"
FILL_COLORS = "#deedf8", "#b5d6ee", "#86b9e0", "#5596cd", "#2f6fb3"
MAJOR_EVERY = 5  # contours

# Millimetres on the paper
_MIN_CONTOUR_GAP = 1.0  # on steep ground
_MIN_EXTENT = 0.6  # of a contour or a patch that is worth drawing
_LABEL_SPACING = 130
_LABEL_STEP = 4  # between the places that are tried
_MIN_LABELLED_LENGTH = 25

_STEEP_PERCENTILE = 85
_DEEP_PERCENTILE = 98
_MAX_CONTOURS = 120
_MIN_STRAIGHTNESS = 0.95  # of a contour under its label: the chord over the arc


@dataclass(frozen=True)
class Ground:
    """Both surfaces on a grid over a plan's window."""

    x: Floats  # of each column, on the paper
    y: Floats  # of each row
    existing: Floats  # (rows, columns) metres
    design: Floats
    is_known: Mask

    @classmethod
    def of(
        cls, earthworks: Earthworks, viewport: Viewport, low: Point, high: Point, cell_size: float
    ) -> Self:
        """Return the ground in a rectangle of the paper, in cells of about this many millimetres."""
        x, y = (np.linspace(a, b, round((b - a) / cell_size) + 1) for a, b in zip(low, high, strict=True))
        grid = HeightField(np.empty((len(y), len(x)), np.float32), *viewport.from_paper([low, high]))
        fields = [
            grid.rasterized(mesh.vertices, mesh.faces) for mesh in (earthworks.natural, earthworks.graded)
        ]
        is_known = np.ones(grid.heights.shape, bool)
        for field in fields:
            if field.is_known is not None:
                is_known &= field.is_known
        return cls(x, y, fields[0].heights, fields[1].heights, is_known)

    def contour_interval(self) -> float:
        """Return a round interval at which the contours of steep ground stay apart."""
        if not self.is_known.any():
            return 1.0
        slopes = np.hypot(*np.gradient(self.design, self.y[1] - self.y[0], self.x[1] - self.x[0]))
        steep = float(np.percentile(slopes[self.is_known], _STEEP_PERCENTILE))
        relief = float(np.ptp(self.design[self.is_known]))
        return round_interval(max(steep * _MIN_CONTOUR_GAP, relief / _MAX_CONTOURS))

    def depth_limits(self) -> list[float]:
        """Return the least depth of each band of the map. The first is just enough to count as moved."""
        depths = np.abs(self.design - self.existing)[self.is_known]
        moved = depths[depths > MIN_DEPTH]
        deep = float(np.percentile(moved, _DEEP_PERCENTILE)) if len(moved) else 0.0
        step = round_interval(deep / (len(CUT_COLORS) + 1))
        return [MIN_DEPTH, *(band * step for band in range(1, len(CUT_COLORS)))]

    def contours(self, interval: float) -> list[Polyline]:
        """Return the design's contours, and those of the existing ground where it has been moved."""
        if not self.is_known.any():
            return []
        is_moved = ndimage.binary_dilation(np.abs(self.design - self.existing) > MIN_DEPTH) & self.is_known
        existing, design = (
            self._generator(self.existing, is_moved),
            self._generator(self.design, self.is_known),
        )
        heights = np.array([self.existing, self.design])[:, self.is_known]
        contours = []
        for level in multiples(interval, float(heights.min()), float(heights.max())):
            design_layer = MINOR_CONTOURS if round(level / interval) % MAJOR_EVERY else MAJOR_CONTOURS
            for layer, generator in (EXISTING_CONTOURS, existing), (design_layer, design):
                contours += [Polyline(layer, points, level) for points in _visible(generator.lines(level))]
        return contours

    def depth_bands(self, limits: Sequence[float]) -> list[Area]:
        """Return the map of cut and fill. Each band holds all that is deeper, and the next covers it."""
        areas = []
        for layer, sign, colors in (CUT, -1, CUT_COLORS), (FILL, 1, FILL_COLORS):
            generator = self._generator(sign * (self.design - self.existing), self.is_known)
            for limit, color in zip(limits, colors, strict=True):
                polygons: Any = generator.filled(limit, np.inf)
                for points, starts in zip(*polygons, strict=True):
                    rings = [ring for ring in _visible(np.split(points, starts[1:-1])) if len(ring) > 3]
                    if rings:
                        areas.append(Area(layer, rings, color))
        return areas

    def _generator(self, values: Floats, where: Mask) -> ContourGenerator:
        masked: Any = np.ma.MaskedArray(values, ~where)  # type: ignore[no-untyped-call, unused-ignore]
        x, y = self.x.astype(np.float64), self.y.astype(np.float64)
        return contour_generator(x, y, masked, line_type="Separate", fill_type="OuterOffset")


def _visible(lines: Any) -> list[Floats]:
    """Return those of contourpy's lines that are large enough to see, simplified."""
    return [simplified(points) for points in lines if np.ptp(points, axis=0).max() >= _MIN_EXTENT]


def contour_labels(contours: Sequence[Polyline], placer: LabelPlacer) -> list[Text]:
    """Return labels along the major contours, or along all of the design's if few are major."""
    major = [contour for contour in contours if contour.layer == MAJOR_CONTOURS]
    if len({contour.elevation for contour in major}) < 2:
        major = [contour for contour in contours if contour.layer != EXISTING_CONTOURS]
    labels = []
    for contour in major:
        points = resample_evenly(contour.points, _LABEL_STEP)
        length = (len(points) - 1) * _LABEL_STEP
        if length >= _MIN_LABELLED_LENGTH:
            for stretch in np.array_split(points, length // _LABEL_SPACING + 1):
                labels.append(placer.place(_candidates(stretch, f"{contour.elevation:zg}")))
    return [label for label in labels if label]


def _candidates(points: Floats, text: str) -> Iterator[Text]:
    """Yield a label at each straight place on a stretch of contour, from its middle outwards."""
    for index in sorted(range(1, len(points) - 1), key=lambda index: abs(index - len(points) / 2)):
        before, (x, y), after = points[index - 1 : index + 2]
        arc = np.linalg.norm(before - (x, y)) + np.linalg.norm(after - (x, y))
        if np.linalg.norm(after - before) >= _MIN_STRAIGHTNESS * arc:
            yield Text(CONTOUR_LABELS, (x, y), text, rotation=upright_angle(after - before), is_masked=True)
