"""Writing sheets as one HTML page of inline SVG, in which a unit is a millimetre of paper."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from itertools import groupby
from pathlib import Path

import numpy as np

from ...formats.html import page_start
from ...runtime.arrays import Floats
from ...runtime.files import replacing
from .frame import full_title
from .lettering import one_line
from .primitives import (
    DIMENSIONS,
    EXTENSION_OVERSHOOT,
    PAPER_HEIGHT,
    PAPER_WIDTH,
    TICK_SIZE,
    Area,
    Dimension,
    Layer,
    Polyline,
    Shape,
    Sheet,
    Text,
)
from .scales import MM_PER_METRE

_CAP_HEIGHT = 0.716  # of Arial, as a fraction of the font's size
_DECIMALS = 2
_ANCHORS = {"left": "start", "centre": "middle", "right": "end"}
_PRINTING_ADVICE = "The sheets are to scale when they are printed on A3 paper, landscape, at 100%."
_STYLE = f"""
@page {{ size: {PAPER_WIDTH}mm {PAPER_HEIGHT}mm; margin: 0 }}
body {{ max-width: {PAPER_WIDTH}mm }} details ol {{ columns: 24rem }}
svg {{ display: block; height: auto; margin: 1.5rem 0; border-radius: 0; background: #fff;
  box-shadow: 0 0 6px #0005; fill: none; stroke-linejoin: round; fill-rule: evenodd }}
svg text {{ font-family: Arial, "Liberation Sans", Helvetica, sans-serif; font-weight: 400; stroke: none;
  fill: currentColor; white-space: pre; text-rendering: geometricPrecision }}
svg text.masked {{ stroke: #fff; stroke-width: .35em; paint-order: stroke }}
@media print {{
  body {{ margin: 0; padding: 0 }} body > :not(svg) {{ display: none !important }}
  svg {{ width: {PAPER_WIDTH}mm; height: {PAPER_HEIGHT}mm; margin: 0; box-shadow: none; break-inside: avoid }}
  svg + svg {{ break-before: page }}
}}
"""


def write_html(path: Path, title: str, figures: Mapping[str, str], sheets: Sequence[Sheet]) -> None:
    """Write a page that prints one sheet to a page. The heading, figures and contents show only on screen."""
    links = "".join(
        f'<li><a href="#sheet-{number}">{escape(one_line(full_title(sheet)))}</a></li>'
        for number, sheet in enumerate(sheets, 1)
    )
    parts = [
        page_start(one_line(title), _PRINTING_ADVICE, figures),
        f"<style>{_STYLE}</style><details><summary>Sheets</summary><ol>{links}</ol></details>",
        *(_sheet(sheet, number) for number, sheet in enumerate(sheets, 1)),
    ]
    with replacing(path) as draft:
        draft.write_text("\n".join(parts), encoding="utf-8")


def _sheet(sheet: Sheet, number: int) -> str:
    """Return a sheet's SVG element, with a group for each run of shapes on one layer."""
    groups = (
        _group(layer, (_element(shape, sheet) for shape in shapes))
        for layer, shapes in groupby(sheet.shapes, lambda shape: shape.layer)
        if layer.is_printed
    )
    size = f'width="{PAPER_WIDTH}mm" height="{PAPER_HEIGHT}mm" viewBox="0 0 {PAPER_WIDTH} {PAPER_HEIGHT}"'
    return f'<svg id="sheet-{number}" {size}>{"".join(groups)}</svg>'


def _group(layer: Layer, elements: Iterable[str]) -> str:
    dashes = f' stroke-dasharray="{" ".join(map(str, layer.dashes))}"' if layer.dashes else ""
    pen = f'color="{layer.color}" stroke="currentColor" stroke-width="{layer.line_width}"{dashes}'
    return f'<g class="{layer.name}" {pen}>{"".join(elements)}</g>'


def _element(shape: Shape, sheet: Sheet) -> str:
    match shape:
        case Polyline():
            return f'<path d="{_path_data(shape.points)}"/>'
        case Area():
            data = "".join(map(_path_data, shape.rings))
            return f'<path d="{data}" stroke="none" fill="{shape.color or shape.layer.color}"/>'
        case Text():
            return _text(shape)
        case Dimension():
            return _dimension(shape, sheet.scale or MM_PER_METRE)


def _path_data(points: Floats) -> str:
    """Return a line as a start and relative steps. Rounding comes first, so that its errors do not add up."""
    rounded = np.round(points * (1, -1) + (0, PAPER_HEIGHT), _DECIMALS)
    steps = np.round(np.diff(rounded, axis=0), _DECIMALS).ravel().tolist()
    return f"M{rounded[0, 0]:g} {rounded[0, 1]:g}l" + " ".join(f"{step:zg}" for step in steps)


def _text(text: Text) -> str:
    if not text.text:
        return ""
    x, y = text.position[0], PAPER_HEIGHT - text.position[1]
    attributes = f'x="{x:.2f}" y="{y + text.height / 2:.2f}" font-size="{text.height / _CAP_HEIGHT:.2f}"'
    attributes += f' text-anchor="{_ANCHORS[text.alignment]}"'
    if text.rotation:
        attributes += f' transform="rotate({-text.rotation:.1f} {x:.2f} {y:.2f})"'
    if text.is_masked:
        attributes += ' class="masked"'
    return f"<text {attributes}>{escape(one_line(text.text))}</text>"


def _dimension(dimension: Dimension, scale: int) -> str:
    """Return a dimension's line, extension lines, ticks and figure."""
    points = np.array([dimension.start, dimension.end])
    feet = points.copy()
    feet[:, 1 - dimension.axis] = dimension.line_at
    strokes = [feet, *(np.array([foot - TICK_SIZE, foot + TICK_SIZE]) for foot in feet)]
    for point, foot in zip(points, feet, strict=True):
        strokes.append(np.array([point, foot + np.sign(foot - point) * EXTENSION_OVERSHOOT]))
    metres = np.ptp(points[:, dimension.axis]) * scale / MM_PER_METRE / dimension.exaggeration
    figure = dimension.template.replace("<>", f"{metres:.2f}")
    text = Text(DIMENSIONS, dimension.text_position, figure, rotation=dimension.text_rotation, is_masked=True)
    return f'<path d="{"".join(map(_path_data, strokes))}"/>{_text(text)}'
