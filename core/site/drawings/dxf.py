"""Writing sheets as DXF, in metres.

In model space, the plan lies at its survey coordinates and the other sheets lie east of it at full size.
Each sheet also has an A3 layout, whose viewport shows it at its scale.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from ezdxf import colors, units
from ezdxf.document import Drawing
from ezdxf.filemanagement import new
from ezdxf.lldxf import const
from numpy.typing import ArrayLike

from ...runtime.files import replacing
from ...runtime.progress import advance
from .lettering import one_line
from .primitives import (
    EXTENSION_OVERSHOOT,
    PAPER_HEIGHT,
    PAPER_WIDTH,
    SMALL,
    TICK_SIZE,
    Area,
    Dimension,
    Layer,
    Point,
    Polyline,
    Sheet,
    Text,
)
from .scales import MM_PER_METRE

_VERSION = "R2010"  # It is in UTF-8, and has true colours.
_TEXT_STYLE = "RIDGELIFT"
_ATTACHMENTS = {
    "left": const.MTEXT_MIDDLE_LEFT,
    "centre": const.MTEXT_MIDDLE_CENTER,
    "right": const.MTEXT_MIDDLE_RIGHT,
}
_ESCAPES = {"\\": "\\\\{}", "{": "\\{", "}": "\\}", "^": "^ ", "%": "%{}"}
_CONTROL_CHARACTERS = re.compile(r"[\\{}^]|%(?=%)")
_MASK_SIZE = 1.2  # times the text's height
_SHEET_PITCH = 1.05  # times the paper's size
_DECIMALS = 4  # of a metre
_PAPER = np.array([PAPER_WIDTH, PAPER_HEIGHT])


@dataclass(frozen=True)
class _Placement:
    """Where a sheet lies in model space."""

    corner: Point
    metres_per_mm: float

    def to_model(self, points: ArrayLike) -> Any:
        """Return (..., 2) points on the paper as lists of model coordinates."""
        return np.round(np.multiply(points, self.metres_per_mm) + self.corner, _DECIMALS).tolist()


def write_dxf(path: Path, sheets: Sequence[Sheet]) -> None:
    """Write sheets of which exactly one is a plan. The file opens on that one."""
    document = new(_VERSION, units=units.M)
    document.styles.add(_TEXT_STYLE, font="arial.ttf")
    document.header["$PSLTSCALE"] = 0  # Each line has its own sheet's scale for dashes.
    for layer in dict.fromkeys(shape.layer for sheet in sheets for shape in sheet.shapes):
        _add_layer(document, layer)
    for number, (sheet, placement) in enumerate(zip(sheets, _placements(sheets), strict=True), 1):
        _add_shapes(document, sheet, placement)
        _add_layout(document, f"{number} {sheet.title}", placement)
        if sheet.survey_corner:
            document.set_modelspace_vport(
                PAPER_HEIGHT * placement.metres_per_mm, placement.to_model(_PAPER / 2)
            )
        advance(number / len(sheets))
    document.layouts.delete("Layout1")
    with replacing(path) as draft:
        document.saveas(draft)


def _placements(sheets: Sequence[Sheet]) -> list[_Placement]:
    """Return each sheet's place. Those of one feature make a row, and the rows run southwards."""
    (east, north), plan_scale = next(
        (s.survey_corner, s.scale) for s in sheets if s.survey_corner and s.scale
    )
    left, top = (east, north) + _PAPER * (_SHEET_PITCH, 1) * plan_scale / MM_PER_METRE
    placements = []
    for _, row in groupby(sheets, lambda sheet: sheet.subject):
        x, row_height = left, 0.0
        for sheet in row:
            metres_per_mm = (sheet.scale or plan_scale) / MM_PER_METRE
            width, height = _PAPER * metres_per_mm
            placements.append(_Placement(sheet.survey_corner or (x, top - height), metres_per_mm))
            if not sheet.survey_corner:
                x += width * _SHEET_PITCH
                row_height = max(row_height, height)
        top -= row_height * _SHEET_PITCH
    return placements


def _add_layer(document: Drawing, layer: Layer) -> None:
    entry = document.layers.add(layer.name, lineweight=round(100 * layer.line_width), plot=layer.is_printed)
    if layer.color != "#000000":  # Black keeps the default colour, which is white on a dark screen.
        entry.rgb = colors.RGB.from_hex(layer.color)
    if layer.dashes:
        pattern = [-length if index % 2 else length for index, length in enumerate(layer.dashes)]
        document.linetypes.add(layer.name, [sum(layer.dashes), *pattern])
        entry.dxf.linetype = layer.name


def _add_layout(document: Drawing, name: str, placement: _Placement) -> None:
    """Add an A3 page that shows one sheet."""
    layout = document.layouts.new(name)
    layout.page_setup(size=(PAPER_WIDTH, PAPER_HEIGHT), margins=(0, 0, 0, 0), units="mm")
    layout.dxf_layout.dxf.layout_flags = 0  # This is the layout's own $PSLTSCALE.
    middle, height = _PAPER / 2, PAPER_HEIGHT * placement.metres_per_mm
    layout.add_viewport(middle.tolist(), (PAPER_WIDTH, PAPER_HEIGHT), placement.to_model(middle), height)


def _add_shapes(document: Drawing, sheet: Sheet, placement: _Placement) -> None:
    for shape in sheet.shapes:
        match shape:
            case Polyline():
                _add_polyline(document, shape, placement)
            case Area():
                _add_area(document, shape, placement)
            case Text() if shape.text:
                _add_text(document, shape, placement)
            case Dimension():
                _add_dimension(document, shape, placement)


def _add_polyline(document: Drawing, polyline: Polyline, placement: _Placement) -> None:
    points = placement.to_model(polyline.points)
    is_closed = len(points) > 3 and points[0] == points[-1]
    attributes = {"layer": polyline.layer.name, "elevation": polyline.elevation}
    if polyline.layer.dashes:
        attributes |= {"ltscale": placement.metres_per_mm, "flags": const.LWPOLYLINE_PLINEGEN}
    entity = document.modelspace().add_lwpolyline([], close=is_closed, dxfattribs=attributes)
    # All at once, with no widths or bulges: ezdxf's own way copies the array for each point.
    entity.lwpoints.set([(x, y, 0, 0, 0) for x, y in (points[:-1] if is_closed else points)])


def _add_area(document: Drawing, area: Area, placement: _Placement) -> None:
    hatch = document.modelspace().add_hatch(const.BYLAYER, {"layer": area.layer.name})
    hatch.dxf.hatch_style = const.HATCH_STYLE_NESTED
    if area.color:
        hatch.rgb = colors.RGB.from_hex(area.color)
    for ring in area.rings:
        hatch.paths.add_polyline_path(placement.to_model(ring[:-1]), flags=const.BOUNDARY_PATH_DEFAULT)


def _add_text(document: Drawing, text: Text, placement: _Placement) -> None:
    attributes = {
        "layer": text.layer.name,
        "style": _TEXT_STYLE,
        "insert": placement.to_model(text.position),
        "char_height": text.height * placement.metres_per_mm,
        "attachment_point": _ATTACHMENTS[text.alignment],
        "rotation": text.rotation,
    }
    entity = document.modelspace().add_mtext(_escaped(text.text), attributes)
    if text.is_masked:
        entity.set_bg_color("canvas", _MASK_SIZE)


def _escaped(text: str) -> str:
    """Return MTEXT that shows this text as it is. An empty group breaks up codes such as %%d and \\U+0041."""
    return _CONTROL_CHARACTERS.sub(lambda found: _ESCAPES[found[0]], one_line(text))


def _add_dimension(document: Drawing, dimension: Dimension, placement: _Placement) -> None:
    base = list(dimension.start)
    base[1 - dimension.axis] = dimension.line_at
    entity = document.modelspace().add_linear_dim(
        base=placement.to_model(base),
        p1=placement.to_model(dimension.start),
        p2=placement.to_model(dimension.end),
        location=placement.to_model(dimension.text_position),
        text=dimension.template,
        angle=90 * dimension.axis,
        text_rotation=dimension.text_rotation or 360,  # Zero would mean along the dimension line.
        dimstyle=_dimension_style(document, placement.metres_per_mm, dimension.exaggeration),
        dxfattribs={"layer": dimension.layer.name},
    )
    entity.render()


def _dimension_style(document: Drawing, metres_per_mm: float, exaggeration: float) -> str:
    """Return the name of the dimension style for a scale, which is added when it is first needed."""
    name = f"SCALE-{metres_per_mm * MM_PER_METRE:.0f}-X{exaggeration:g}"
    if name not in document.dimstyles:
        variables = {
            "dimscale": metres_per_mm,
            "dimlfac": 1 / exaggeration,
            "dimtxsty": _TEXT_STYLE,
            "dimtxt": SMALL,
            "dimtsz": TICK_SIZE,
            "dimasz": TICK_SIZE,
            "dimexe": EXTENSION_OVERSHOOT,
            "dimexo": 0,
            "dimdec": 2,
            "dimdsep": ord("."),
            "dimzin": 0,  # Trailing zeros stay.
            "dimtad": 0,  # The text is centred on its position,
            "dimtmove": 2,  # and moving it neither moves the line nor adds a leader.
            "dimtfill": 1,  # It hides what is behind it.
        }
        document.dimstyles.new(name, variables)
    return name
