"""The border and title block of a sheet, and the entries of legends."""

from dataclasses import replace

from .earthworks import Earthworks
from .lettering import fitted
from .primitives import (
    FRAME,
    LARGE,
    MEDIUM,
    NOTES,
    PAPER_HEIGHT,
    PAPER_WIDTH,
    Area,
    Layer,
    Point,
    Polyline,
    Shape,
    Sheet,
    Text,
    line,
    rectangle,
)

_MARGIN = 10
_TITLE_BLOCK_HEIGHT = 14
_NOTE_HEIGHT = 7
_PADDING = 2.5
_CAPTION_DROP, _VALUE_DROP = 3, 9  # below the top of the title block
_FIELD_WIDTHS = {"Earthworks of": 85, "Drawing": 150, "Coordinate system": 80, "Scale at A3": 60, "Sheet": 25}
_SWATCH_WIDTH, _SWATCH_HEIGHT = 9, 3.6

# The part of the paper that is left for drawings
LEFT, RIGHT = _MARGIN, PAPER_WIDTH - _MARGIN
BOTTOM, TOP = _MARGIN + _TITLE_BLOCK_HEIGHT + _NOTE_HEIGHT, PAPER_HEIGHT - _MARGIN


def full_title(sheet: Sheet) -> str:
    """Return a sheet's title, with its feature's name if it has one."""
    return f"{sheet.title}: {sheet.subject}" if sheet.subject else sheet.title


def framed(sheet: Sheet, earthworks: Earthworks, number: int, count: int) -> Sheet:
    """Return the sheet with its border, its note and its title block."""
    block_top = _MARGIN + _TITLE_BLOCK_HEIGHT
    shapes: list[Shape] = [
        Polyline(FRAME, rectangle(LEFT, _MARGIN, RIGHT, TOP)),
        line(FRAME, (LEFT, block_top), (RIGHT, block_top)),
        Text(NOTES, (LEFT + _PADDING, block_top + _NOTE_HEIGHT / 2), sheet.note, alignment="left"),
    ]
    crs_name = earthworks.crs_name or "Local, in metres"
    values = earthworks.name, full_title(sheet), crs_name, _scale_text(sheet), f"{number} of {count}"
    left = LEFT
    for (caption, width), value in zip(_FIELD_WIDTHS.items(), values, strict=True):
        height = LARGE if caption in ("Earthworks of", "Drawing") else MEDIUM
        x = left + _PADDING
        shapes += [
            Text(NOTES, (x, block_top - _CAPTION_DROP), caption, alignment="left"),
            fitted(Text(NOTES, (x, block_top - _VALUE_DROP), value, height, "left"), width - 2 * _PADDING),
            line(FRAME, (left, _MARGIN), (left, block_top)),
        ]
        left += width
    return replace(sheet, shapes=sheet.shapes + shapes)


def _scale_text(sheet: Sheet) -> str:
    if sheet.scale is None:
        return "None"
    if sheet.exaggeration == 1:
        return f"1:{sheet.scale}"
    return f"H 1:{sheet.scale}, V 1:{sheet.scale // sheet.exaggeration}"


def legend_entry(position: Point, label: str, layer: Layer, color: str = "") -> list[Shape]:
    """Return a label after a sample of a layer's line, or after a patch if a colour is given.

    The sample has a layer of its own, so that it is not taken for a part of the site.
    """
    x, y = position
    text = Text(NOTES, (x + _SWATCH_WIDTH + _PADDING, y), label, alignment="left")
    if not color:
        return [line(replace(layer, name=f"LEGEND-{layer.name}"), (x, y), (x + _SWATCH_WIDTH, y)), text]
    patch = rectangle(x, y - _SWATCH_HEIGHT / 2, x + _SWATCH_WIDTH, y + _SWATCH_HEIGHT / 2)
    return [Area(NOTES, [patch], color), text]
