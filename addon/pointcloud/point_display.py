"""Drawing a scan: a Geometry Nodes modifier thins and colours its points, and leaves its mesh whole.

The nodes read the scan's "classification", "withheld", "intensity" and "rgb" attributes. The group is shared
by all scans, and is found again by its record (a custom property of Ridgelift's), of the kind "point
display".
"""

from typing import Any

import bpy

from ...core.formats.settings import DisplaySettings
from ...core.geometry.point_cloud import NOISE
from ..runtime import compat
from ..scene import records
from ..scene.nodes import Nodes, Socket, new_material

_MODES = ("RGB", "HEIGHT", "INTENSITY", "CLASS")  # in the order of the modifier's Colour By numbers
_COLOR_ATTRIBUTE = "shown_colour"  # which the modifier writes for the material

# Colour ramps, in sRGB.
_HEIGHT_COLORS = (
    (0, "27496D"),
    (0.22, "2C8C84"),
    (0.45, "74B95A"),
    (0.68, "E6CE68"),
    (0.86, "D98A4E"),
    (1, "FAF3EA"),
)
_INTENSITY_COLORS = (0, "141414"), (0.5, "8A8A8A"), (1, "FFFFFF")
_RAMP_Z_SCORES = -2.0, 2.4  # the standard deviations from the mean that those two ramps span
_CLASS_COLORS = {  # Each holds from its ASPRS class up to the next one listed.
    0: "A0A0A0",  # unclassified
    2: "C49A5C",  # ground
    3: "A8D672",  # low vegetation
    4: "5FB04A",  # medium vegetation
    5: "26753A",  # high vegetation
    6: "D9534F",  # building
    7: "C8A2D8",  # other
    9: "3F8FE0",  # water
    10: "E8C547",  # other
}
_CLASS_COUNT = 32
_CLASS_EPSILON = 0.1  # Math nodes compare classes as floats.

_SPAN_SQUARED_PER_VARIANCE = 12.0  # of a uniform distribution
_RADIUS_PER_SPACING = 0.9
_MIN_RADIUS = 0.01  # metres
_SHADED_NORMAL_Z = -0.6, 1.0  # Between these heights of a point's normal,
_SHADED_BRIGHTNESS = 0.15, 1.1  # its brightness goes between these.


def add_to(scan: bpy.types.Object) -> None:
    """Give a scan the modifier that draws its points, with the default settings."""
    modifier: Any = scan.modifiers.new("Points", "NODES")
    modifier.node_group = records.find(bpy.data.node_groups, "point display") or _new_group()
    apply(scan, DisplaySettings())


def apply(scan: Any, settings: DisplaySettings) -> None:
    """Set the modifier's colours and number of points. A scan that has no RGB shows its heights instead."""
    mode = settings.colour_by
    if mode in ("AUTO", "RGB"):
        mode = "RGB" if scan.type == "MESH" and "rgb" in scan.data.attributes else "HEIGHT"
    for modifier in scan.modifiers:
        if modifier.type == "NODES" and records.is_a(modifier.node_group, "point display"):
            compat.set_modifier_input(modifier, "Colour By", _MODES.index(mode))
            compat.set_modifier_input(modifier, "Points Drawn", settings.display_budget)


def _new_group() -> bpy.types.NodeTree:
    """Return a group that draws a random sample of the vertices, without noise and withheld points."""
    nodes = Nodes.for_modifier(
        "Ridgelift Points", {"Colour By": "NodeSocketInt", "Points Drawn": "NodeSocketInt"}
    )
    records.write(nodes.tree, "point display")
    inputs = nodes.add("NodeGroupInput")

    total = nodes.add("GeometryNodeAttributeDomainSize", {0: inputs["Geometry"]})["Point Count"]
    fraction = nodes.math("DIVIDE", inputs["Points Drawn"], total)
    is_drawn = nodes.add("FunctionNodeRandomValue", {"Probability": fraction}, data_type="BOOLEAN")["Value"]
    thinned = nodes.add("GeometryNodeMeshToPoints", {"Mesh": inputs["Geometry"], "Selection": is_drawn})[0]
    is_unwanted = nodes.named_attribute("withheld")
    for noise_class in NOISE:
        is_noise = nodes.math("COMPARE", nodes.named_attribute("classification"), noise_class, _CLASS_EPSILON)
        is_unwanted = nodes.math("ADD", is_unwanted, is_noise)
    points = nodes.add("GeometryNodeDeleteGeometry", {0: thinned, "Selection": is_unwanted})[0]

    colored = nodes.add(
        "GeometryNodeStoreNamedAttribute",
        {0: points, "Name": _COLOR_ATTRIBUTE, "Value": _color(nodes, points, inputs["Colour By"])},
        data_type="FLOAT_COLOR",
    )[0]
    sized = nodes.add("GeometryNodeSetPointRadius", {0: colored, "Radius": _radius(nodes, points)})[0]
    nodes.finish_modifier(sized, _new_material())
    return nodes.tree


def _statistics(nodes: Nodes, points: Socket, value: Socket) -> Any:
    """Return the outputs of an Attribute Statistic node, for this value over the points."""
    return nodes.add("GeometryNodeAttributeStatistic", {0: points, "Attribute": value})


def _color(nodes: Nodes, points: Socket, mode: Socket) -> Socket:
    """Return each point's colour. `mode` is an index into `_MODES`."""

    def normalised(value: Socket) -> Socket:
        """Return the value from 0 to 1, by how far it lies from the mean of all points."""
        statistics = _statistics(nodes, points, value)
        deviation = nodes.math("SUBTRACT", value, statistics["Mean"])
        z_score = nodes.math("DIVIDE", deviation, statistics["Standard Deviation"])
        return nodes.remap(z_score, *_RAMP_Z_SCORES)

    height = nodes.z_of(nodes.add("GeometryNodeInputPosition")[0])
    class_stops = [(first / _CLASS_COUNT, code) for first, code in _CLASS_COLORS.items()]
    colors = [
        nodes.named_attribute("rgb", "FLOAT_COLOR"),
        nodes.ramp(normalised(height), _HEIGHT_COLORS),
        nodes.ramp(normalised(nodes.named_attribute("intensity")), _INTENSITY_COLORS),
        nodes.ramp(
            nodes.remap(nodes.named_attribute("classification"), -0.5, _CLASS_COUNT - 0.5),
            class_stops,
            "CONSTANT",
        ),
    ]
    chosen = nodes.add("GeometryNodeIndexSwitch", {"Index": mode}, data_type="RGBA")[0]
    while len(chosen.node.index_switch_items) < len(colors):
        chosen.node.index_switch_items.new()
    for index, color in enumerate(colors, 1):  # The first input is the index.
        nodes.connect(chosen.node.inputs[index], color)
    return chosen


def _radius(nodes: Nodes, points: Socket) -> Socket:
    """Return a radius of about the drawn points' spacing, so that they close into a surface.

    The area that they cover is estimated from their standard deviations along X and Y.
    """
    position = nodes.add("ShaderNodeSeparateXYZ", {0: nodes.add("GeometryNodeInputPosition")[0]})
    deviations = [_statistics(nodes, points, position[axis])["Standard Deviation"] for axis in "XY"]
    variance = nodes.math("MULTIPLY", *deviations)
    count = nodes.add("GeometryNodeAttributeDomainSize", {0: points}, component="POINTCLOUD")["Point Count"]
    area = nodes.math("MULTIPLY", variance, _SPAN_SQUARED_PER_VARIANCE)
    spacing = nodes.math("SQRT", nodes.math("DIVIDE", area, count))
    return nodes.math("MAXIMUM", nodes.math("MULTIPLY", spacing, _RADIUS_PER_SPACING), _MIN_RADIUS)


def _new_material() -> bpy.types.Material:
    """Return an emissive material that shades each point as if from above, so that no lights are needed."""
    material, nodes = new_material("Ridgelift Points")
    color = nodes.add("ShaderNodeAttribute", attribute_name=_COLOR_ATTRIBUTE)["Color"]
    normal_z = nodes.z_of(nodes.add("ShaderNodeNewGeometry")["Normal"])
    brightness = nodes.remap(normal_z, *_SHADED_NORMAL_Z, *_SHADED_BRIGHTNESS)
    surface = nodes.add("ShaderNodeEmission", {"Color": color, "Strength": brightness})[0]
    nodes.add("ShaderNodeOutputMaterial", {"Surface": surface})
    nodes.arrange()
    return material
