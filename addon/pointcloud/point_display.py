"""Drawing a scan: Geometry Nodes thin and colour its points, and leave the mesh whole."""

from typing import Any

import bpy

from ...core.formats.settings import DisplaySettings
from ...core.geometry.point_cloud import NOISE
from ..runtime import compat
from ..scene import records
from ..scene.nodes import Nodes, Socket, new_material

_MODES = ("RGB", "HEIGHT", "INTENSITY", "CLASS")
_HEIGHT_COLOURS = (
    (0, "27496D"),
    (0.22, "2C8C84"),
    (0.45, "74B95A"),
    (0.68, "E6CE68"),
    (0.86, "D98A4E"),
    (1, "FAF3EA"),
)
# From each ASPRS class on: unclassified, ground, three of vegetation, building, other, water, other.
_CLASS_COLOURS = {
    0: "A0A0A0",
    2: "C49A5C",
    3: "A8D672",
    4: "5FB04A",
    5: "26753A",
    6: "D9534F",
    7: "C8A2D8",
    9: "3F8FE0",
    10: "E8C547",
}
_SHOWN = "shown_colour"


def add_to(scan: bpy.types.Object) -> None:
    modifier: Any = scan.modifiers.new("Points", "NODES")
    modifier.node_group = records.find(bpy.data.node_groups, "point display") or _new_group()
    apply(scan, DisplaySettings())


def apply(scan: Any, settings: DisplaySettings) -> None:
    mode = settings.colour_by
    if mode in ("AUTO", "RGB"):
        mode = "RGB" if scan.type == "MESH" and "rgb" in scan.data.attributes else "HEIGHT"
    for modifier in scan.modifiers:
        if modifier.type == "NODES" and records.is_a(modifier.node_group, "point display"):
            compat.set_modifier_input(modifier, "Colour By", _MODES.index(mode))
            compat.set_modifier_input(modifier, "Points Drawn", settings.display_budget)


def _new_group() -> bpy.types.NodeTree:
    nodes = Nodes.for_modifier(
        "Ridgelift Points", {"Colour By": "NodeSocketInt", "Points Drawn": "NodeSocketInt"}
    )
    records.write(nodes.tree, "point display")
    given = nodes.add("NodeGroupInput")

    total = nodes.add("GeometryNodeAttributeDomainSize", {0: given["Geometry"]})["Point Count"]
    share = nodes.math("DIVIDE", given["Points Drawn"], total)
    lucky = nodes.add("FunctionNodeRandomValue", {"Probability": share}, data_type="BOOLEAN")["Value"]
    thinned = nodes.add("GeometryNodeMeshToPoints", {"Mesh": given["Geometry"], "Selection": lucky})[0]
    unwanted = nodes.named("withheld")
    for noise in NOISE:
        unwanted = nodes.math(
            "ADD", unwanted, nodes.math("COMPARE", nodes.named("classification"), noise, 0.1)
        )
    points = nodes.add("GeometryNodeDeleteGeometry", {0: thinned, "Selection": unwanted})[0]

    coloured = nodes.add(
        "GeometryNodeStoreNamedAttribute",
        {0: points, "Name": _SHOWN, "Value": _colour(nodes, points, given["Colour By"])},
        data_type="FLOAT_COLOR",
    )[0]
    sized = nodes.add("GeometryNodeSetPointRadius", {0: coloured, "Radius": _radius(nodes, points)})[0]
    nodes.finish_modifier(sized, _new_material())
    return nodes.tree


def _statistics(nodes: Nodes, points: Socket, value: Socket) -> tuple[Socket, Socket]:
    found = nodes.add("GeometryNodeAttributeStatistic", {0: points, "Attribute": value})
    return found["Mean"], found["Standard Deviation"]


def _colour(nodes: Nodes, points: Socket, mode: Socket) -> Socket:
    def stretched(value: Socket) -> Socket:
        mean, deviation = _statistics(nodes, points, value)
        return nodes.remap(nodes.math("DIVIDE", nodes.math("SUBTRACT", value, mean), deviation), -2.0, 2.4)

    height = nodes.height_of(nodes.add("GeometryNodeInputPosition")[0])
    class_stops = [(first / 32, code) for first, code in _CLASS_COLOURS.items()]
    colours = [
        nodes.named("rgb", "FLOAT_COLOR"),
        nodes.ramp(stretched(height), _HEIGHT_COLOURS),
        nodes.ramp(stretched(nodes.named("intensity")), [(0, "141414"), (0.5, "8A8A8A"), (1, "FFFFFF")]),
        nodes.ramp(nodes.remap(nodes.named("classification"), -0.5, 31.5), class_stops, "CONSTANT"),
    ]
    chosen = nodes.add("GeometryNodeIndexSwitch", {"Index": mode}, data_type="RGBA")[0]
    while len(chosen.node.index_switch_items) < len(colours):
        chosen.node.index_switch_items.new()
    for index, colour in enumerate(colours, 1):
        nodes.feed(chosen.node.inputs[index], colour)
    return chosen


def _radius(nodes: Nodes, points: Socket) -> Socket:
    """About the spacing of the drawn points, so that they close into a surface."""
    place = nodes.add("ShaderNodeSeparateXYZ", {0: nodes.add("GeometryNodeInputPosition")[0]})
    spread = nodes.math("MULTIPLY", *(_statistics(nodes, points, place[axis])[1] for axis in "XY"))
    count = nodes.add("GeometryNodeAttributeDomainSize", {0: points}, component="POINTCLOUD")["Point Count"]
    spacing = nodes.math("SQRT", nodes.math("DIVIDE", nodes.math("MULTIPLY", spread, 12.0), count))
    return nodes.math("MAXIMUM", nodes.math("MULTIPLY", spacing, 0.9), 0.01)


def _new_material() -> bpy.types.Material:
    material, nodes = new_material("Ridgelift Points")
    colour = nodes.add("ShaderNodeAttribute", attribute_name=_SHOWN)["Color"]
    # Lit from above by itself, so that it shows its form in a scene with no lights.
    light = nodes.remap(nodes.height_of(nodes.add("ShaderNodeNewGeometry")["Normal"]), -0.6, 1.0, 0.15, 1.1)
    surface = nodes.add("ShaderNodeEmission", {"Color": colour, "Strength": light})[0]
    nodes.add("ShaderNodeOutputMaterial", {"Surface": surface})
    nodes.arrange()
    return material
