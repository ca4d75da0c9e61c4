"""Writing node trees as expressions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Self

import bpy

from ..runtime import compat
from . import records

Socket = Any  # an output socket, or a constant


def srgb(code: str) -> Socket:
    """The linear colour of a hexadecimal one such as "4F7A28"."""
    red, green, blue = (((byte / 255 + 0.055) / 1.055) ** 2.4 for byte in bytes.fromhex(code))
    return red, green, blue, 1.0


class Nodes:
    def __init__(self, tree: Any) -> None:
        self.tree = tree

    @classmethod
    def for_modifier(cls, name: str, inputs: Mapping[str, str]) -> Self:
        """A new Geometry Nodes group. `inputs` maps names to socket types, and follow "Geometry"."""
        group: Any = bpy.data.node_groups.new(name, "GeometryNodeTree")
        group.is_modifier = True
        group.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
        for label, socket_type in {"Geometry": "NodeSocketGeometry", **inputs}.items():
            group.interface.new_socket(label, socket_type=socket_type)
        return cls(group)

    def finish_modifier(self, geometry: Socket, material: bpy.types.Material) -> None:
        self.add(
            "NodeGroupOutput",
            {0: self.add("GeometryNodeSetMaterial", {0: geometry, "Material": material})[0]},
        )
        self.arrange()

    def finish_matte(self, inputs: dict[str, Socket], through: Any = None) -> None:
        """`through` is a group that takes a shader and gives one."""
        surface = self.add(
            "ShaderNodeBsdfPrincipled", {"Roughness": 0.9, "Specular IOR Level": 0.1} | inputs
        )[0]
        surface = self.add("ShaderNodeGroup", {0: surface}, node_tree=through)[0] if through else surface
        self.add("ShaderNodeOutputMaterial", {"Surface": surface})
        self.arrange()

    def add(self, kind: str, inputs: Mapping[Any, Socket] | None = None, **settings: object) -> Any:
        """Add a node and return its outputs. `inputs` are keyed by name or position."""
        node = self.tree.nodes.new(kind)
        for name, value in settings.items():
            setattr(node, name, value)
        for key, value in (inputs or {}).items():
            self.feed(node.inputs[key], value)
        return node.outputs

    def feed(self, socket: Any, value: Socket) -> None:
        if isinstance(value, bpy.types.NodeSocket):
            self.tree.links.new(value, socket)
        else:
            socket.default_value = value

    def named(self, name: str, kind: str = "FLOAT") -> Socket:
        return self.add("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=kind)[0]

    def math(self, operation: str, *values: Socket) -> Socket:
        return self.add("ShaderNodeMath", dict(enumerate(values)), operation=operation)[0]

    def remap(
        self, value: Socket, low: Socket, high: Socket, to_low: Socket = 0.0, to_high: Socket = 1.0
    ) -> Socket:
        """Linear between the ends, and level beyond them."""
        return self.add("ShaderNodeMapRange", dict(enumerate((value, low, high, to_low, to_high))))[0]

    def mix(self, share: Socket, first: Socket, second: Socket, blend: str = "MIX") -> Socket:
        return self.add("ShaderNodeMix", {0: share, 6: first, 7: second}, data_type="RGBA", blend_type=blend)[
            2
        ]

    def ramp(
        self, value: Socket, stops: Sequence[tuple[float, str]], interpolation: str = "LINEAR"
    ) -> Socket:
        colour = self.add("ShaderNodeValToRGB", {0: value})[0]
        ramp = colour.node.color_ramp
        ramp.interpolation = interpolation
        ramp.elements.remove(ramp.elements[1])
        for index, (position, code) in enumerate(stops):
            stop = ramp.elements.new(position) if index else ramp.elements[0]
            stop.position, stop.color = position, srgb(code)
        return colour

    def height_of(self, vector: Socket) -> Socket:
        return self.add("ShaderNodeSeparateXYZ", {0: vector})["Z"]

    def arrange(self) -> None:
        """Lay the nodes out in columns, so that a user can read and edit the tree."""
        links = [(link.from_node.name, link.to_node.name) for link in self.tree.links]
        depths = dict.fromkeys((node.name for node in self.tree.nodes), 0)
        for _ in depths:
            for source, target in links:
                depths[source] = max(depths[source], depths[target] + 1)
        filled: Counter[int] = Counter()
        for node in self.tree.nodes:
            depth = depths[node.name]
            node.location, node.select = (-280 * depth, -300 * filled[depth]), False
            filled[depth] += 1


def new_material(name: str, kind: str = "", colour: str = "") -> tuple[Any, Nodes]:
    """With a record of this kind, and this colour in Solid shading. Whatever glows in it lights nothing."""
    material: Any = bpy.data.materials.new(name)
    if kind:
        records.write(material, kind)
    if colour:
        material.diffuse_color = srgb(colour)
    if hasattr(material, "cycles"):  # Or Cycles would take every face for a lamp.
        material.cycles.emission_sampling = "NONE"
    return material, Nodes(compat.node_tree_of(material))
