"""Building node groups with named inputs and outputs, for shaders and for Geometry Nodes alike.

A socket's type follows from its default: a number, a vector of three, an RGBA colour of four, a bool, or the
name of any other socket type.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import bpy

from . import node_batches, records
from .nodes import Nodes, Socket

VECTOR, WHITE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0, 1.0)
_TYPES_BY_LENGTH = {3: "NodeSocketVector", 4: "NodeSocketColor"}
_SCALAR_RESULTS = "DOT_PRODUCT", "LENGTH", "DISTANCE"


class Graph(Nodes):
    """A builder with vector arithmetic, images and groups. Each method works in both types of tree."""

    def vector(self, operation: str, *values: Socket) -> Socket:
        """Return the result of a Vector Math node. A number that is linked to it counts for all axes."""
        outputs = self.add("ShaderNodeVectorMath", dict(enumerate(values)), operation=operation)
        return outputs["Value" if operation in _SCALAR_RESULTS else "Vector"]

    def scaled(self, vector: Socket, factor: Socket) -> Socket:
        """Return a vector, or a colour, times a number."""
        return self.add("ShaderNodeVectorMath", {0: vector, "Scale": factor}, operation="SCALE")[0]

    def split(self, vector: Socket) -> Any:
        """Return a vector's X, Y and Z, or a colour's red, green and blue."""
        return self.add("ShaderNodeSeparateXYZ", {0: vector})

    def combine(self, x: Socket, y: Socket, z: Socket = 0.0) -> Socket:
        """Return the vector of three numbers."""
        return self.add("ShaderNodeCombineXYZ", {0: x, 1: y, 2: z})[0]

    def times(self, first: Socket, *factors: Socket) -> Socket:
        """Return the product of some numbers."""
        for factor in factors:
            first = self.math("MULTIPLY", first, factor)
        return first

    def weighted_sum(self, constant: Socket, *terms: tuple[Socket, Socket]) -> Socket:
        """Return the constant plus each value times its weight."""
        for value, weight in terms:
            constant = self.math("MULTIPLY_ADD", value, weight, constant)
        return constant

    def step(self, value: Socket, low: float, high: float) -> Socket:
        """Return 0 at `low` and 1 at `high`, clamped. It takes a third of a Map Range's space in a file."""
        inputs = {0: value, 1: 1 / (high - low), 2: -low / (high - low)}
        return self.add("ShaderNodeMath", inputs, operation="MULTIPLY_ADD", use_clamp=True)[0]

    def sample(self, image: Any, uv: Socket) -> Socket:
        """Return the colour of a repeating image."""
        if self.tree.type == "GEOMETRY":
            return self.add("GeometryNodeImageTexture", {"Image": image, "Vector": uv})[0]
        return self.add("ShaderNodeTexImage", {"Vector": uv}, image=image)[0]

    def attribute(self, name: str, owner: str = "GEOMETRY") -> Any:
        """Return the outputs of a shader's Attribute node."""
        return self.add("ShaderNodeAttribute", attribute_name=name, attribute_type=owner)

    def children_of(self, collection: Socket) -> Socket:
        """Return an instance of each object in a collection, at the origin, to be picked by index."""
        inputs = {0: collection, "Separate Children": True, "Reset Children": True}
        return self.add("GeometryNodeCollectionInfo", inputs)[0]

    def call(self, group: Any, inputs: Mapping[Any, Socket] | None = None) -> Any:
        """Return the outputs of a new node for a group."""
        kind = "GeometryNodeGroup" if self.tree.type == "GEOMETRY" else "ShaderNodeGroup"
        return self.add(kind, inputs, node_tree=group)

    def grouped(self, kind: str, build: Callable[..., Any], *arguments: Socket) -> Any:
        """Return the socket or the sockets from `build(nodes, *arguments)`, with its nodes in a group.

        Blender checks a whole tree for each new node, so several small trees are far quicker to make than one
        large one. The file has one group of each kind.
        """
        if not (tree := records.find(bpy.data.node_groups, kind)):
            tree = bpy.data.node_groups.new(f"Ridgelift {kind.title()}", self.tree.bl_idname)
            for socket in arguments:
                tree.interface.new_socket(socket.name, socket_type=_type_of(socket))
            nodes = _NewGroup(tree)
            results = build(nodes, *nodes.add("NodeGroupInput")[: len(arguments)])
            results = results if isinstance(results, tuple) else (results,)
            for socket in results:
                tree.interface.new_socket(socket.name, in_out="OUTPUT", socket_type=_type_of(socket))
            nodes.finish(results)
            records.write(tree, kind)
        outputs = self.call(tree, dict(enumerate(arguments)))
        return outputs[0] if len(outputs) == 1 else tuple(outputs)


class _NewGroup(Graph):
    """A builder whose links and constants wait until the group is finished, which is much quicker."""

    def __init__(self, tree: Any) -> None:
        super().__init__(tree)
        self._edits: list[node_batches.Edit] = []

    def add(self, kind: str, inputs: Mapping[Any, Socket] | None = None, **settings: object) -> Any:
        """Return a new node's outputs. A Math node's settings wait too, since its sockets never change."""
        if kind != "ShaderNodeMath":
            return super().add(kind, inputs, **settings)
        outputs = super().add(kind, inputs)
        self._edits += [partial(setattr, outputs[0].node, *setting) for setting in settings.items()]
        return outputs

    def connect(self, socket: Any, value: Socket) -> None:
        """Note a link or a constant for an input socket."""
        self._edits.append(partial(super().connect, socket, value))

    def finish(self, results: Sequence[Socket]) -> None:
        """End the group with these outputs."""
        self.add("NodeGroupOutput", dict(enumerate(results)))
        node_batches.make_edits(self._edits)
        self.arrange()


def ensure_group(
    kind: str,
    inputs: Mapping[str, Any],
    outputs: Mapping[str, Any],
    build: Callable[[Graph, Any], tuple[Socket, ...]],
    tree_type: Any = "ShaderNodeTree",
) -> Any:
    """Return the file's group with this kind of record, which is made by `new_group` if need be."""
    if not (tree := records.find(bpy.data.node_groups, kind)):
        tree = new_group(f"Ridgelift {kind.title()}", inputs, outputs, build, tree_type)
        records.write(tree, kind)
    return tree


def new_group(
    name: str,
    inputs: Mapping[str, Any],
    outputs: Mapping[str, Any],
    build: Callable[[Graph, Any], tuple[Socket, ...]],
    tree_type: Any = "ShaderNodeTree",
) -> Any:
    """Return a new group. `build` takes a builder and the group's inputs, and returns its outputs in order.

    `inputs` and `outputs` are the sockets' defaults, by name.
    """
    tree: Any = bpy.data.node_groups.new(name, tree_type)
    for side, defaults in (("INPUT", inputs), ("OUTPUT", outputs)):
        for label, default in defaults.items():
            socket = tree.interface.new_socket(label, in_out=side, socket_type=_socket_type(default))
            if side == "INPUT" and not isinstance(default, str):
                socket.default_value = default
    nodes = _NewGroup(tree)
    nodes.finish(build(nodes, nodes.add("NodeGroupInput")))
    return tree


def _type_of(socket: Any) -> Any:
    """Return the type of a group's socket that can pass on what this one gives."""
    names = {"VALUE": "Float", "RGBA": "Color", "BOOLEAN": "Bool"}
    return f"NodeSocket{names.get(socket.type, socket.type.title())}"


def _socket_type(default: Any) -> str:
    """Return the type of the socket that has this default."""
    if isinstance(default, str):
        return default
    if isinstance(default, tuple):
        return _TYPES_BY_LENGTH[len(default)]
    return "NodeSocketBool" if isinstance(default, bool) else "NodeSocketFloat"
