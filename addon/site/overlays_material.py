"""The material of an overlay, which colours the ground by its slope, aspect, height or hours of sun.

It emits its colours, so that they match the legend in any light. The overlay's object space is its site's
frame: metres, with Z up. The shader works from the surface itself, and so is as sharp as the mesh.
"""

from math import cos, degrees, radians
from typing import Any

import numpy as np

from ...core.site.sun import legends
from ...core.site.sun.legends import Legend
from ..scene import records
from ..scene.nodes import Nodes, Socket, srgb
from .overlays_shading import Shading

HOURS_PER_PIXEL_VALUE = 25.5  # An image of hours has 8 bits, so each step is a tenth of an hour.
_HILLSHADE_LIGHT = -0.5, 0.5, 0.707  # from the north-west, as on a printed map
_DARKEST_SHADE = 0.35
_THIN_LINE, _HEAVY_LINE = 0.0004, 0.001  # half widths, as fractions of the distance from the eye
_MAX_LINE_DISTANCE = 1.5  # terrain widths, beyond which lines grow no wider
_MIN_GRADIENT = 1e-4
_LEVEL_OFFSET = 0.002  # metres, which keeps a lake at a round height from being all contour
_DEPTH_BIAS = 0.002  # of the distance from the eye
_RAMP_TOLERANCE = 1e-4  # of a ramp's length, by which a class starts early, so that it includes its start


def build(material: Any, shading: Shading, hours: Any) -> None:
    """Replace a material's nodes with the overlay's. `hours` is the image of hours of sun, or None."""
    material.node_tree.nodes.clear()
    nodes = Nodes(material.node_tree)
    geometry = nodes.add("ShaderNodeNewGeometry")
    position = nodes.add("ShaderNodeTexCoord")["Object"]
    to_site = {"vector_type": "NORMAL", "convert_from": "WORLD", "convert_to": "OBJECT"}
    normal = nodes.add("ShaderNodeVectorTransform", {0: geometry["Normal"]}, **to_site)[0]
    slope = nodes.math("ARCCOSINE", nodes.math("MINIMUM", nodes.math("ABSOLUTE", nodes.z_of(normal)), 1.0))
    height = nodes.math("ADD", _dot(nodes, position, shading.height_row[:3]), shading.height_row[3])
    distance = nodes.add("ShaderNodeCameraData")["View Distance"]

    if shading.kind == "SLOPE":
        color = _classified(nodes, nodes.math("DEGREES", slope), shading.legend)
    elif shading.kind == "ASPECT":
        color = _aspect_color(nodes, normal, shading)
    elif shading.kind == "CONTOURS":
        color = _classified(nodes, height, shading.legend)
    else:
        color = _classified(nodes, _hours_at(nodes, position, hours), shading.legend)
    if shading.interval:
        color = nodes.mix(_contours(nodes, height, slope, distance, shading), color, srgb(legends.LINE_COLOR))

    shade = nodes.remap(_dot(nodes, normal, _HILLSHADE_LIGHT), 0.0, _HILLSHADE_LIGHT[2], _DARKEST_SHADE, 1.0)
    surface = nodes.add("ShaderNodeEmission", {"Color": color, "Strength": shade})[0]
    if shading.opacity < 1:
        clear = nodes.add("ShaderNodeBsdfTransparent")[0]
        surface = nodes.add("ShaderNodeMixShader", {0: shading.opacity, 1: clear, 2: surface})[0]
    nodes.add("ShaderNodeOutputMaterial", {"Surface": surface}, target="CYCLES")
    # A depth buffer cannot tell the overlay from the ground at a distance, so it is drawn nearer to the eye.
    bias = {0: geometry["Incoming"], "Scale": nodes.math("MULTIPLY", distance, _DEPTH_BIAS)}
    nearer = nodes.add("ShaderNodeVectorMath", bias, operation="SCALE")[0]
    nodes.add("ShaderNodeOutputMaterial", {"Surface": surface, "Displacement": nearer}, target="EEVEE")
    material.displacement_method = "DISPLACEMENT"
    nodes.arrange()


def _dot(nodes: Nodes, vector: Socket, other: Any) -> Socket:
    return nodes.add("ShaderNodeVectorMath", {0: vector, 1: other}, operation="DOT_PRODUCT")["Value"]


def _classified(nodes: Nodes, value: Socket, legend: Legend) -> Socket:
    """Return the colour of the legend's class that a value lies in."""
    low = legend.bands[0].start
    span = legend.bands[-1].start - low or 1.0
    stops = [(max((band.start - low) / span - _RAMP_TOLERANCE, 0), band.color) for band in legend.bands]
    return nodes.ramp(nodes.remap(value, low, low + span), stops, "CONSTANT")


def _aspect_color(nodes: Nodes, normal: Socket, shading: Shading) -> Socket:
    """Return the colour for the way that the ground faces, or grey where it is flat."""
    east, north = (_dot(nodes, normal, (*axis, 0)) for axis in shading.compass)
    first = shading.legend.bands[0].start
    azimuth = nodes.math("MULTIPLY", nodes.math("ARCTAN2", east, north), degrees(1))
    color = _classified(nodes, nodes.math("WRAP", azimuth, first + 360, first), shading.legend)
    is_flat = nodes.math("GREATER_THAN", nodes.z_of(normal), cos(radians(legends.FLAT_SLOPE)))
    return nodes.mix(is_flat, color, srgb(legends.FLAT_COLOR))


def _hours_at(nodes: Nodes, position: Socket, image: Any) -> Socket:
    """Return the hours of sun from an image, whose record has the box through its outer pixels' centres."""
    low, high = (np.array(records.read(image)[corner]) for corner in ("low", "high"))
    pixel = (high - low) / (np.array(image.size) - 1)
    box = {"Vector": position, "Location": (*(low - pixel / 2), 0), "Scale": (*(high - low + pixel), 1)}
    uvs = nodes.add("ShaderNodeMapping", box, vector_type="TEXTURE")[0]
    value = nodes.add("ShaderNodeTexImage", {"Vector": uvs}, image=image, extension="EXTEND")["Color"]
    return nodes.math("MULTIPLY", value, HOURS_PER_PIXEL_VALUE)


def _contours(nodes: Nodes, height: Socket, slope: Socket, distance: Socket, shading: Shading) -> Socket:
    """Return 1 on a contour line and 0 elsewhere. Lines are about as wide in the picture at any distance."""
    metres_away = nodes.math("DIVIDE", distance, shading.units_per_metre)
    metres_away = nodes.math("MINIMUM", metres_away, _MAX_LINE_DISTANCE * shading.width)
    gradient = nodes.math("MAXIMUM", nodes.math("SINE", slope), _MIN_GRADIENT)
    rise = nodes.math("MULTIPLY", gradient, metres_away)
    height = nodes.math("ADD", height, _LEVEL_OFFSET)

    def lines(interval: float, half_width: float) -> Socket:
        from_line = nodes.math("PINGPONG", height, interval / 2)
        return nodes.math("LESS_THAN", from_line, nodes.math("MULTIPLY", rise, half_width))

    heavy = lines(legends.LINES_PER_INDEX * shading.interval, _HEAVY_LINE)
    return nodes.math("MAXIMUM", lines(shading.interval, _THIN_LINE), heavy)
