"""Writing a trail map as SVG: the panorama as a JPEG, under layers of editable lines and text."""

from base64 import b64encode
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from ...formats.jpeg import as_jpeg
from ...runtime.arrays import Floats
from ..drawings.lettering import one_line
from .shapes import HALO_WIDTH, Group, Path, Shape, Sheet, Text

_CAP_HEIGHT = 0.73  # of the font's size. Bold Arial's is a little less, so its text fits its room.
_JPEG_QUALITY = 88
_ROOT = {
    "xmlns": "http://www.w3.org/2000/svg",
    "xmlns:xlink": "http://www.w3.org/1999/xlink",
    "xmlns:inkscape": "http://www.inkscape.org/namespaces/inkscape",
    "font-family": "Arial, 'Liberation Sans', Helvetica, sans-serif",
    "font-weight": "bold",
    "text-rendering": "geometricPrecision",
    "stroke-linecap": "round",
    "stroke-linejoin": "round",
}


def as_svg(sheet: Sheet) -> bytes:
    """Return an SVG file's bytes. A unit is a millimetre, and each layer is one in Inkscape."""
    width, height = f"{sheet.width:g}", f"{sheet.height:.2f}"
    root = Element("svg", _ROOT, width=f"{width}mm", height=f"{height}mm", viewBox=f"0 0 {width} {height}")
    SubElement(root, "title").text = one_line(sheet.title)
    rows, columns, _ = sheet.panorama.shape
    link = {
        "xlink:href": f"data:image/jpeg;base64,{b64encode(as_jpeg(sheet.panorama, _JPEG_QUALITY)).decode()}"
    }
    SubElement(
        _layer(root, "Mountain"), "image", link, width=width, height=f"{sheet.width * rows / columns:.2f}"
    )
    for layer in sheet.layers:
        if layer.shapes:
            _layer(root, layer.name).extend(map(_element, layer.shapes))
    ElementTree.indent(root, "")
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _layer(root: Element, name: str) -> Element:
    """Return a new, empty layer on top of the others."""
    identifier = name.lower().replace(" ", "-")
    return SubElement(root, "g", {"id": identifier, "inkscape:groupmode": "layer", "inkscape:label": name})


def _element(shape: Shape) -> Element:
    match shape:
        case Group():
            group = Element("g", {"inkscape:label": one_line(shape.name)} if shape.name else {})
            group.extend(map(_element, shape.shapes))
            return group
        case Path():
            return _path(shape)
        case Text():
            return _text(shape)


def _path(path: Path) -> Element:
    attributes = {"d": " ".join(map(_path_data, path.lines)), "fill": path.fill or "none"}
    if path.opacity < 1:
        attributes["fill-opacity"] = f"{path.opacity:g}"
    if path.stroke:
        attributes |= {"stroke": path.stroke, "stroke-width": f"{path.width:.2f}"}
    if path.dashes:
        attributes["stroke-dasharray"] = " ".join(map(str, path.dashes))
    return Element("path", attributes)


def _path_data(line: Floats) -> str:
    start, *rest = (f"{x:.2f},{y:.2f}" for x, y in line.tolist())
    return f"M{start} L{' '.join(rest)}{' Z' if np.array_equal(line[0], line[-1]) else ''}"


def _text(text: Text) -> Element:
    x, y = text.position
    attributes = {"x": f"{x:.2f}", "y": f"{y + text.height / 2:.2f}", "fill": text.color}
    attributes["font-size"] = f"{text.height / _CAP_HEIGHT:.2f}"
    if text.is_centred:
        attributes["text-anchor"] = "middle"
    if text.angle:
        attributes["transform"] = f"rotate({text.angle:.1f} {x:.2f} {y:.2f})"
    if text.halo:
        attributes |= {"stroke": text.halo, "stroke-width": f"{HALO_WIDTH * text.height:.2f}"}
        attributes["paint-order"] = "stroke"
    element = Element("text", attributes)
    element.text = one_line(text.text)
    return element
