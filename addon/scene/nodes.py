"""Building shader and Geometry Nodes trees as expressions.

Each method adds nodes and returns an output socket. Wherever one takes a `Socket`, a constant will do too.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Self

import bpy

from ..runtime import compat
from . import records

Socket = Any  # an output socket, or a constant

_SRGB_OFFSET, _SRGB_SCALE, _SRGB_GAMMA = 0.055, 1.055, 2.4
_MATTE = {"Roughness": 0.9, "Specular IOR Level": 0.1}
# A Mix node has sockets of the same names for each data type, so those for colours are taken by index.
_MIX_FACTOR, _MIX_A, _MIX_B, _MIX_RESULT = 0, 6, 7, 2
_LERP_A, _LERP_B, _LERP_RESULT = 4, 5, 1  # those for vectors
_COLUMN_SPACING, _ROW_SPACING = 280, 300  # in the node editor


def srgb(code: str) -> Socket:
    """Return the linear RGBA of an sRGB colour in hexadecimal, such as "4F7A28"."""
    red, green, blue = (
        ((byte / 255 + _SRGB_OFFSET) / _SRGB_SCALE) ** _SRGB_GAMMA for byte in bytes.fromhex(code)
    )
    return red, green, blue, 1.0


class Nodes:
    """A builder for one node tree."""

    def __init__(self, tree: Any) -> None:
        self.tree = tree

    @classmethod
    def for_modifier(cls, name: str, inputs: Mapping[str, str]) -> Self:
        """Return a builder for a new Geometry Nodes group. `inputs` are its other sockets' types, by name."""
        group: Any = bpy.data.node_groups.new(name, "GeometryNodeTree")
        group.is_modifier = True
        group.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
        for label, socket_type in {"Geometry": "NodeSocketGeometry", **inputs}.items():
            group.interface.new_socket(label, socket_type=socket_type)
        return cls(group)

    def finish_modifier(self, geometry: Socket, material: bpy.types.Material) -> None:
        """End a Geometry Nodes group, which outputs this geometry with this material."""
        with_material = self.add("GeometryNodeSetMaterial", {0: geometry, "Material": material})[0]
        self.add("NodeGroupOutput", {0: with_material})
        self.arrange()

    def finish_matte(self, inputs: dict[str, Socket], through: Any = None) -> None:
        """End a material with a Principled BSDF, which is matte unless its `inputs` say otherwise.

        `through` is a node group, such as the haze, that the shader passes through before the output.
        """
        surface = self.add("ShaderNodeBsdfPrincipled", _MATTE | inputs)[0]
        if through:
            surface = self.add("ShaderNodeGroup", {0: surface}, node_tree=through)[0]
        self.add("ShaderNodeOutputMaterial", {"Surface": surface})
        self.arrange()

    def add(self, kind: str, inputs: Mapping[Any, Socket] | None = None, **settings: object) -> Any:
        """Return a new node's outputs. `inputs` are by name or index, and `settings` are its properties."""
        node = self.tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(node, name, value)
        for key, value in (inputs or {}).items():
            self.connect(node.inputs[key], value)
        return node.outputs

    def connect(self, socket: Any, value: Socket) -> None:
        """Link an output to an input socket, or set that socket to a constant."""
        if isinstance(value, bpy.types.NodeSocket):
            self.tree.links.new(value, socket)
        else:
            socket.default_value = value

    def named_attribute(self, name: str, kind: str = "FLOAT") -> Socket:
        """Return a Named Attribute of this data type, in Geometry Nodes."""
        return self.add("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)[0]

    def math(self, operation: str, *values: Socket) -> Socket:
        """Return the result of a Math node."""
        return self.add("ShaderNodeMath", dict(enumerate(values)), operation=operation)[0]

    def remap(
        self, value: Socket, low: Socket, high: Socket, to_low: Socket = 0.0, to_high: Socket = 1.0
    ) -> Socket:
        """Return the value mapped linearly from one range to another, and clamped."""
        return self.add("ShaderNodeMapRange", dict(enumerate((value, low, high, to_low, to_high))))[0]

    def mix(self, factor: Socket, first: Socket, second: Socket, blend: str = "MIX") -> Socket:
        """Return two colours blended in this mode. A factor of 0 gives the first."""
        inputs = {_MIX_FACTOR: factor, _MIX_A: first, _MIX_B: second}
        return self.add("ShaderNodeMix", inputs, data_type="RGBA", blend_type=blend)[_MIX_RESULT]

    def lerp(self, factor: Socket, first: Socket, second: Socket) -> Socket:
        """Return two vectors interpolated linearly. A factor of 0 gives the first."""
        inputs = {_MIX_FACTOR: factor, _LERP_A: first, _LERP_B: second}
        return self.add("ShaderNodeMix", inputs, data_type="VECTOR")[_LERP_RESULT]

    def ramp(
        self, value: Socket, stops: Sequence[tuple[float, str]], interpolation: str = "LINEAR"
    ) -> Socket:
        """Return the colour of a Color Ramp. Each stop is a position and an sRGB colour in hexadecimal."""
        color = self.add("ShaderNodeValToRGB", {0: value})[0]
        ramp = color.node.color_ramp
        ramp.interpolation = interpolation
        ramp.elements.remove(ramp.elements[1])  # A new ramp has two stops, and must always keep one.
        for index, (position, code) in enumerate(stops):
            stop = ramp.elements.new(position) if index else ramp.elements[0]
            stop.position = position
            stop.color = srgb(code)
        return color

    def z_of(self, vector: Socket) -> Socket:
        """Return a vector's Z."""
        return self.add("ShaderNodeSeparateXYZ", {0: vector})["Z"]

    def arrange(self) -> None:
        """Lay the nodes out in columns, by their longest path to the output, so that a user can read them."""
        links = [(link.from_node.name, link.to_node.name) for link in self.tree.links]
        columns = dict.fromkeys((node.name for node in self.tree.nodes), 0)
        for _ in columns:  # No path has more links than there are nodes.
            before = dict(columns)
            for source, target in reversed(links):  # They are mostly made from the inputs to the output.
                columns[source] = max(columns[source], columns[target] + 1)
            if columns == before:
                break
        rows_used: Counter[int] = Counter()
        locations: list[float] = []
        for column in columns.values():
            locations += -_COLUMN_SPACING * column, -_ROW_SPACING * rows_used[column]
            rows_used[column] += 1
        # Setting them one by one would have Blender check the whole tree for each.
        self.tree.nodes.foreach_set("location", locations)
        self.tree.nodes.foreach_set("select", [False] * len(columns))


def new_material(name: str, kind: str = "", color: str = "") -> tuple[Any, Nodes]:
    """Return a new material, and a builder for its empty node tree.

    `kind` is stored in the material's record, a custom property by which it can be found again. `color` is
    its sRGB colour in Solid shading, in hexadecimal.
    """
    material: Any = bpy.data.materials.new(name)
    if kind:
        records.write(material, kind)
    if color:
        material.diffuse_color = srgb(color)
    if hasattr(material, "cycles"):  # Haze is an emission, so Cycles would sample every face as a light.
        material.cycles.emission_sampling = "NONE"
    return material, Nodes(compat.node_tree_of(material))
