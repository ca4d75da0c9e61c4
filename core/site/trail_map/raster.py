"""Drawing a trail map's lines and text into its panorama, with antialiasing."""

from collections.abc import Mapping, Sequence
from functools import partial
from math import ceil, floor

import numpy as np

from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import kernel
from ..drawings.lettering import one_line, text_width
from .colors import mix, rgb
from .runs import stretches
from .shapes import HALO_WIDTH, Group, Path, Shape, Sheet, Text, rotation
from .sources import Glyph
from .typesetting import as_drawn

_EMBOLDENING = 0.075  # the stroke round a glyph, in heights of a capital
_SPACE = Glyph((), 0.38)
_DASH_STEP = 0.1  # mm
_SCANLINES = 4  # in a row of pixels


def as_pixels(sheet: Sheet, glyphs: Mapping[str, Glyph]) -> Integers:
    """Return the sheet as (rows, columns, 3) bytes from the top row, as wide as its panorama."""
    rows, columns, _ = sheet.panorama.shape
    pixels_per_mm = columns / sheet.width
    pixels = np.full((floor(sheet.height * pixels_per_mm), columns, 3), 255, np.uint8)
    pixels[:rows] = sheet.panorama
    ink = partial(_ink, pixels, pixels_per_mm)

    def draw(shape: Shape) -> None:
        match shape:
            case Group():
                for each in shape.shapes:
                    draw(each)
            case Path():
                if shape.fill:
                    ink(shape.lines, shape.fill, 0, is_filled=True, opacity=shape.opacity)
                if shape.stroke:
                    ink(_dashed(shape), shape.stroke, shape.width, is_filled=False)
            case Text():
                rings = _outlines_of(shape, glyphs)
                if shape.halo:
                    ink(rings, shape.halo, (HALO_WIDTH + _EMBOLDENING) * shape.height, is_filled=True)
                ink(rings, shape.color, _EMBOLDENING * shape.height, is_filled=True)

    draw(Group("", sheet.layers))
    return pixels


def _dashed(path: Path) -> Sequence[Floats]:
    """Return a path's dashes, or its whole lines if it has none."""
    if not path.dashes:
        return path.lines
    dash, gap = path.dashes
    lines = [resample_evenly(line, _DASH_STEP) for line in path.lines]
    return [
        each
        for line in lines
        for each in stretches(line, np.arange(len(line)) * _DASH_STEP % (dash + gap) < dash)
    ]


def _outlines_of(text: Text, glyphs: Mapping[str, Glyph]) -> list[Floats]:
    """Return the rings of a text's glyphs on the paper, narrowed if need be to the room that it was given."""
    rings, pen = [], 0.0
    for character in as_drawn(one_line(text.text)):
        glyph = glyphs.get(character, _SPACE)
        rings += [ring + (pen, 0.5) for ring in glyph.rings]
        pen += glyph.advance
    narrowing = min(text_width(text.text, 1) / pen, 1) if pen else 1
    to_paper = np.diag([narrowing * text.height, text.height]) @ rotation(text.angle)
    start = np.array([pen / 2 if text.is_centred else 0, 0])
    return [(ring - start) @ to_paper + text.position for ring in rings]


def _ink(
    pixels: Integers,
    pixels_per_mm: float,
    lines: Sequence[Floats],
    color: str,
    width: float,
    is_filled: bool,
    opacity: float = 1.0,
) -> None:
    """Colour what a round pen of this width covers along the lines, and what they enclose if `is_filled`."""
    if not lines:
        return
    segments = np.concatenate([np.hstack([line[:-1], line[1:]]) for line in lines]) * pixels_per_mm
    radius = width * pixels_per_mm / 2
    points = segments.reshape(-1, 2)
    low = np.maximum(points.min(axis=0) - radius - 1, 0).astype(int)
    high = np.maximum(points.max(axis=0) + radius + 2, 0).astype(int)
    window = pixels[low[1] : high[1], low[0] : high[0]]
    segments -= np.tile(low, 2)
    coverage = np.zeros(window.shape[:2], np.float32)
    if is_filled:
        crossings = np.zeros((len(coverage) * _SCANLINES, coverage.shape[1] + 2), np.float32)
        _add_crossings(segments, crossings)
        windings = np.minimum(np.abs(crossings.cumsum(axis=1)[:, :-2]), 1)
        coverage = windings.reshape(len(coverage), _SCANLINES, coverage.shape[1]).mean(axis=1)
    if width:
        _stroke(segments, radius, coverage)
    is_inked = coverage > 0
    window[is_inked] = mix(
        window[is_inked].astype(np.float32), 255 * rgb(color), opacity * coverage[is_inked]
    ).round()


@kernel
def _add_crossings(segments: Floats, crossings: Floats) -> None:
    """Add 1 or -1 where each segment crosses each scanline, shared between the two nearest pixels.

    The running sum along a scanline is then the winding number.
    """
    for index in range(len(segments)):
        x0, y0, x1, y1 = segments[index]
        y0, y1 = y0 * _SCANLINES - 0.5, y1 * _SCANLINES - 0.5
        sign = 1.0 if y1 > y0 else -1.0
        for row in range(max(ceil(min(y0, y1)), 0), min(ceil(max(y0, y1)), len(crossings))):
            x = min(max(x0 + (x1 - x0) * (row - y0) / (y1 - y0), 0.0), crossings.shape[1] - 2.0)
            column = int(x)
            crossings[row, column] += sign * (column + 1 - x)
            crossings[row, column + 1] += sign * (x - column)


@kernel
def _stroke(segments: Floats, radius: float, coverage: Floats) -> None:
    """Raise each pixel's coverage to that of a round pen along the nearest segment."""
    rows, columns = coverage.shape
    reach = radius + 1
    for index in range(len(segments)):
        x0, y0, x1, y1 = segments[index]
        dx, dy = x1 - x0, y1 - y0
        squared_length = max(dx * dx + dy * dy, 1e-12)
        for row in range(max(int(min(y0, y1) - reach), 0), min(int(max(y0, y1) + reach) + 1, rows)):
            for column in range(max(int(min(x0, x1) - reach), 0), min(int(max(x0, x1) + reach) + 1, columns)):
                x, y = column + 0.5 - x0, row + 0.5 - y0
                along = min(max((x * dx + y * dy) / squared_length, 0.0), 1.0)
                distance = np.sqrt((x - along * dx) ** 2 + (y - along * dy) ** 2)
                coverage[row, column] = max(coverage[row, column], min(radius + 0.5 - distance, 1.0))
