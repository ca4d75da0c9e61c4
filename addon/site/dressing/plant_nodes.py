"""The Geometry Nodes group that instances a scatter's plants, with the parts that other groups share.

The *viewer* is the object that detail follows: the modifier's Viewer, or else the scene's camera. A render
chooses each plant's level of detail by its distance. The viewport gives the fuller levels to set numbers of
the nearest plants, so that it keeps to its budget wherever the viewer is.
"""

from collections.abc import Callable, Mapping
from typing import Any

import bpy

from ....core.site.dressing.results import MAX_DENSITY
from ...scene import records
from ...scene.node_groups import Graph, new_group
from ...scene.nodes import Socket
from ...scene.scatters import CLEARED, LEVELS, OWN_MODEL

OBJECT, COLLECTION, COUNT = "NodeSocketObject", "NodeSocketCollection", "NodeSocketInt"
DISTANCES = "Full Within", "Reduced Within"  # inputs: the metres at which a render's levels of detail end
COUNTS = "Full in Viewport", "Reduced in Viewport", "Cards in Viewport"  # inputs: the ranks at which they end
_INPUTS = {
    "Density": 1.0,
    "Size": 1.0,
    "Models": COLLECTION,
    "Viewer": OBJECT,
    **dict.fromkeys(DISTANCES, 0.0),
    "Show in Viewport": True,
    **dict.fromkeys(COUNTS, COUNT),
    "Nearest in Viewport": COUNT,  # Beyond these, the viewport has only plants of low rank:
    "Most in Viewport": COUNT,
    **dict.fromkeys(LEVELS, COLLECTION),
}
_MAXIMA = {"Density": MAX_DENSITY, "Size": 100, "Reach": 4}
_REVISION = 2  # in a group's record. The group of 0.7 has none.


def modifier_group(kind: str, inputs: Mapping[str, Any], build: Callable[[Graph, Any], Socket]) -> Any:
    """Return the file's modifier group with this kind of record. If need be, `build` gives its geometry."""
    current = (
        each for each in bpy.data.node_groups if records.is_a(each, kind) and "revision" in records.read(each)
    )
    if tree := records.find(current, kind):
        return tree
    geometry = {"Geometry": "NodeSocketGeometry"}
    tree = new_group(
        f"Ridgelift {kind.title()}",
        geometry | dict(inputs),
        geometry,
        lambda nodes, sockets: (build(nodes, sockets),),
        "GeometryNodeTree",
    )
    tree.is_modifier = True
    records.write(tree, kind, revision=_REVISION)
    for name in _MAXIMA.keys() & inputs.keys():
        socket = tree.interface.items_tree[name]
        socket.min_value, socket.max_value = 0, _MAXIMA[name]
    return tree


def group() -> Any:
    """Return the file's group that instances a model on each point of a scatter."""
    return modifier_group("plants", _INPUTS, _instances)


def switch(nodes: Graph, kind: str, condition: Socket, if_false: Socket, if_true: Socket) -> Socket:
    """Return one of two values of this type, such as "FLOAT" or "GEOMETRY". Only that one is computed."""
    values = {"Switch": condition, "False": if_false, "True": if_true}
    linked = {name: value for name, value in values.items() if value is not None}
    return nodes.add("GeometryNodeSwitch", linked, input_type=kind)[0]


def viewer_position(nodes: Graph, inputs: Any) -> Socket:
    """Return where the viewer is, in the modified object's space."""
    has_viewer = nodes.add("GeometryNodeObjectInfo", {0: inputs["Viewer"]})["Scale"]  # None has a scale of 0.
    viewer = switch(
        nodes, "OBJECT", has_viewer, nodes.add("GeometryNodeInputActiveCamera")[0], inputs["Viewer"]
    )
    return nodes.add("GeometryNodeObjectInfo", {0: viewer}, transform_space="RELATIVE")["Location"]


def instanced(nodes: Graph, collection: Socket, inputs: Mapping[str, Socket]) -> Socket:
    """Return instances that are picked from a collection. `inputs` are those of Instance on Points."""
    models = nodes.children_of(collection)
    return nodes.add("GeometryNodeInstanceOnPoints", {"Instance": models, "Pick Instance": True, **inputs})[0]


def sheared(nodes: Graph, instances: Socket, entries: Mapping[str, Socket]) -> Socket:
    """Return the instances times a matrix, which is the identity but for these inputs of Combine Matrix."""
    factors = {
        0: nodes.add("FunctionNodeCombineMatrix", entries)[0],
        1: nodes.add("GeometryNodeInstanceTransform")[0],
    }
    product = nodes.add("FunctionNodeMatrixMultiply", factors)[0]
    return nodes.add("GeometryNodeSetInstanceTransform", {0: instances, "Transform": product})[0]


def _instances(nodes: Graph, inputs: Any) -> Socket:
    """Return the plants, less those that are cleared or of too high a rank. Logic is done on 0 and 1."""
    is_viewport = nodes.add("GeometryNodeIsViewport")[0]
    index = nodes.add("GeometryNodeInputIndex")[0]
    is_within_density = nodes.math("LESS_THAN", nodes.named_attribute("rank"), inputs["Density"])
    is_shown = nodes.math("SUBTRACT", is_within_density, nodes.named_attribute(CLEARED))
    # An ID keeps each plant's random colour the same when the points are sorted.
    numbered = nodes.add("GeometryNodeSetID", {0: inputs["Geometry"], "ID": index})[0]
    points = nodes.add("GeometryNodeMeshToPoints", {0: numbered, "Selection": is_shown})[0]

    position = nodes.add("GeometryNodeInputPosition")[0]
    distance = nodes.vector("DISTANCE", position, viewer_position(nodes, inputs))
    by_distance = nodes.add("GeometryNodeSortElements", {0: points, "Sort Weight": distance})[0]
    is_kept = nodes.math(
        "MAXIMUM",
        nodes.math("LESS_THAN", index, inputs["Nearest in Viewport"]),
        nodes.math("LESS_THAN", nodes.add("GeometryNodeInputID")[0], inputs["Most in Viewport"]),
    )
    thinned = nodes.add("GeometryNodeSeparateGeometry", {0: by_distance, "Selection": is_kept})[0]
    in_viewport = switch(nodes, "GEOMETRY", inputs["Show in Viewport"], None, thinned)
    points = switch(nodes, "GEOMETRY", is_viewport, points, in_viewport)

    # A plant's level of detail is the last, less one for each limit that it is within.
    in_render, in_view = (
        nodes.weighted_sum(
            len(names), *((nodes.math("LESS_THAN", value, inputs[name]), -1) for name in names)
        )
        for value, names in ((distance, DISTANCES), (index, COUNTS))
    )
    level = switch(nodes, "FLOAT", is_viewport, in_render, in_view)
    own_model = nodes.add("GeometryNodeInputNamedAttribute", {"Name": OWN_MODEL}, data_type="INT")
    placing = {
        "Points": points,
        "Instance Index": switch(
            nodes, "INT", own_model["Exists"], nodes.named_attribute("kind", "INT"), own_model[0]
        ),
        "Rotation": nodes.named_attribute("turn", "FLOAT_VECTOR"),
        "Scale": nodes.scaled(nodes.named_attribute("size", "FLOAT_VECTOR"), inputs["Size"]),
    }
    joined = nodes.add("GeometryNodeJoinGeometry")[0]
    for detail, name in enumerate(LEVELS):
        selection = {"Selection": nodes.math("COMPARE", level, detail, 0.5)}
        nodes.connect(joined.node.inputs[0], instanced(nodes, inputs[name], placing | selection))
    return joined
