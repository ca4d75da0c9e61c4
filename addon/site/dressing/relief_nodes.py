"""The Geometry Nodes group that divides a terrain's faces round the active camera, and raises them.

Faces are halved until they are small for their distance, so vertices keep their places as the camera moves.
The work is done in metres from the terrain's origin, along the world's axes, as the ground's shader has it.
"""

from functools import partial
from typing import Any

from ....core.site.dressing.results import MASKS
from ...scene.node_groups import Graph, ensure_group
from ...scene.nodes import Socket
from . import ground_projection, relief_heights, relief_slabs
from .relief_heights import Surroundings, stored

_GEOMETRY, _OBJECT, _IMAGE = "NodeSocketGeometry", "NodeSocketObject", "NodeSocketImage"
_INPUTS = {
    "Geometry": _GEOMETRY,
    "Detail": 80.0,  # a face's distance from the camera, over its greatest size
    "Reach": 220.0,  # metres
    "Trodden": "NodeSocketCollection",  # objects round which the ground stays as it is
    "Show in Viewport": False,
    "Terrain": _OBJECT,
    "Trees": _OBJECT,
    "Snow Depth": 0.6,
    "Metres per Unit": 1.0,
    **{f"{layer} Heights": _IMAGE for layer in relief_heights.SHAPED_LAYERS},
    **{f"{layer} Width": 1.0 for layer in relief_heights.SHAPED_LAYERS},
    **{relief_heights.paint_input(mask): _IMAGE for mask in MASKS},
}
_LIMITS = {"Detail": (4.0, 400.0), "Reach": (0.0, 2000.0)}
_MAX_HALVINGS = 14
_MIN_DISTANCE = 2.2  # metres. Nearer faces are divided no further.
_SEEN_COSINES, _UNSEEN_COARSENESS = (0.55, 0.1), 4.0  # Faces to the side and behind only cast shadows.
_DOWNWARD_NORMAL_Z = -0.3  # Such a face is of a sheet that is upside down.
_SKIRT_DEPTH = 0.7  # in the lengths of its edges
_WELD_DISTANCE = 0.002
_MIN_TREE_HEIGHT = 3.0  # of one that has a well
_OFFSET, _FLAT_NORMAL = "relief_offset", "relief_flat_normal"  # attributes


def group() -> Any:
    """Return the file's relief group, which is made if need be."""
    tree = ensure_group("relief", _INPUTS, {"Geometry": _GEOMETRY}, _build, "GeometryNodeTree")
    if not tree.is_modifier:
        tree.is_modifier = True
        for name, limits in _LIMITS.items():
            socket = tree.interface.items_tree[name]
            socket.min_value, socket.max_value = limits
    return tree


def _build(nodes: Graph, inputs: Any) -> tuple[Socket]:
    """Return the relief's geometry, which is empty in the viewport unless it is asked for there."""
    own = nodes.add("GeometryNodeObjectInfo", {0: nodes.add("GeometryNodeSelfObject")[0]})
    scale = nodes.scaled(own["Scale"], inputs["Metres per Unit"])
    to_metres = nodes.add("FunctionNodeCombineTransform", {"Rotation": own["Rotation"], "Scale": scale})[0]
    position = nodes.add("GeometryNodeInputPosition")[0]
    in_metres = partial(
        _placed, nodes, nodes.add("FunctionNodeTransformPoint", {0: position, 1: to_metres})[0]
    )
    camera = nodes.add("GeometryNodeInputActiveCamera")[0]
    eye = nodes.add("GeometryNodeObjectInfo", {0: camera}, transform_space="RELATIVE")["Location"]
    eye = nodes.add("FunctionNodeTransformPoint", {0: eye, 1: to_metres})[0]
    facing = {0: (0, 0, -1), 1: nodes.add("GeometryNodeObjectInfo", {0: camera})["Rotation"]}
    forward = nodes.add("FunctionNodeRotateVector", facing)[0]
    from_eye = nodes.vector("SUBTRACT", position, eye)
    distance = nodes.vector("LENGTH", from_eye)

    terrain = nodes.add("GeometryNodeObjectInfo", {0: inputs["Terrain"]})["Geometry"]
    ground = in_metres(nodes.add("GeometryNodeSeparateComponents", {0: terrain})["Mesh"])
    is_border = nodes.math("COMPARE", nodes.add("GeometryNodeInputMeshEdgeNeighbors")[0], 1.0, 0.1)
    is_border = _on(nodes, "EDGE", is_border)
    trodden = nodes.add("GeometryNodeCollectionInfo", {0: inputs["Trodden"]}, transform_space="RELATIVE")[0]
    around = Surroundings(
        position,
        distance,
        _split(nodes, ground, is_border, "EDGE")[0],
        in_metres(nodes.add("GeometryNodeRealizeInstances", {0: trodden})[0]),
        in_metres(_trunks(nodes, inputs)),
        in_metres(inputs["Geometry"]),
    )

    normal = nodes.add("GeometryNodeInputNormal")[0]
    faces_down = nodes.math("LESS_THAN", nodes.z_of(normal), _DOWNWARD_NORMAL_Z)
    ground = nodes.add("GeometryNodeFlipFaces", {0: ground, "Selection": faces_down})[0]
    ends = nodes.add("GeometryNodeInputMeshEdgeVertices")
    size = _on(nodes, "EDGE", nodes.vector("DISTANCE", ends["Position 1"], ends["Position 2"]))
    gap = nodes.math("SUBTRACT", distance, size)
    is_in_reach = nodes.math("LESS_THAN", gap, inputs["Reach"])
    near = _split(nodes, stored(nodes, ground, ground_projection.MESH_NORMAL, normal), is_in_reach, "FACE")[0]
    near = nodes.grouped("relief curvature", relief_heights.with_curvature, near, position)
    cosine = nodes.vector("DOT_PRODUCT", nodes.vector("NORMALIZE", from_eye), forward)
    coarseness = nodes.weighted_sum(1.0, (nodes.step(cosine, *_SEEN_COSINES), _UNSEEN_COARSENESS - 1))
    wanted = nodes.math(
        "DIVIDE", nodes.times(nodes.math("MAXIMUM", gap, _MIN_DISTANCE), coarseness), inputs["Detail"]
    )
    mesh = _divided(nodes, near, nodes.times(nodes.math("GREATER_THAN", size, wanted), is_in_reach))
    mesh = nodes.add(
        "GeometryNodeMergeByDistance", {0: mesh, "Selection": is_border, "Distance": _WELD_DISTANCE}
    )[0]

    mesh, swelling, offset = relief_heights.shape(nodes, inputs, mesh, around)
    mesh = nodes.add(
        "GeometryNodeSetPosition", {0: stored(nodes, mesh, _OFFSET, offset), "Offset": swelling}
    )[0]
    mesh = stored(nodes, mesh, _FLAT_NORMAL, normal)
    offset = _without_cracks(nodes, nodes.named_attribute(_OFFSET, "FLOAT_VECTOR"), is_border)
    mesh = nodes.add("GeometryNodeSetPosition", {0: mesh, "Offset": offset})[0]
    tilt = nodes.vector("SUBTRACT", normal, nodes.named_attribute(_FLAT_NORMAL, "FLOAT_VECTOR"))
    mesh = _with_skirts(nodes, stored(nodes, mesh, ground_projection.TILT, tilt), is_border, size)
    mesh = nodes.add("GeometryNodeSetShadeSmooth", {0: mesh})[0]
    slabs = nodes.grouped("rock slabs", relief_slabs.slabs, mesh, position, distance)
    mesh = _joined(nodes, slabs, mesh)
    is_slab = nodes.add("GeometryNodeMaterialSelection")[0]  # They have no material yet.
    mesh = nodes.add("GeometryNodeSetMaterialIndex", {0: mesh, "Selection": is_slab})[0]
    to_local = nodes.add("FunctionNodeInvertMatrix", {0: to_metres})[0]
    mesh = _placed(nodes, nodes.add("FunctionNodeTransformPoint", {0: position, 1: to_local})[0], mesh)
    is_hidden = nodes.math("GREATER_THAN", nodes.add("GeometryNodeIsViewport")[0], inputs["Show in Viewport"])
    return (nodes.add("GeometryNodeSwitch", {"Switch": is_hidden, "False": mesh}, input_type="GEOMETRY")[0],)


def _placed(nodes: Graph, position: Socket, geometry: Socket) -> Socket:
    """Return the geometry with its points at these positions."""
    return nodes.add("GeometryNodeSetPosition", {0: geometry, "Position": position})[0]


def _on(nodes: Graph, domain: str, value: Socket, kind: str = "FLOAT") -> Socket:
    """Return a field that is evaluated on this domain, and averaged from there to wherever it is used."""
    return nodes.add("GeometryNodeFieldOnDomain", {0: value}, domain=domain, data_type=kind)[0]


def _split(nodes: Graph, geometry: Socket, selection: Socket, domain: str) -> Any:
    """Return the selected part of the geometry, and the rest."""
    return nodes.add("GeometryNodeSeparateGeometry", {0: geometry, "Selection": selection}, domain=domain)


def _joined(nodes: Graph, first: Socket, second: Socket) -> Socket:
    """Return two geometries as one."""
    joined = nodes.add("GeometryNodeJoinGeometry", {0: first})[0]
    nodes.connect(joined.node.inputs[0], second)
    return joined


def _trunks(nodes: Graph, inputs: Any) -> Socket:
    """Return a point at the foot of each tree that is tall enough to shelter the ground."""
    trees = nodes.add("GeometryNodeObjectInfo", {0: inputs["Trees"]}, transform_space="RELATIVE")["Geometry"]
    scene_scale = nodes.add("GeometryNodeObjectInfo", {0: inputs["Terrain"]})["Scale"]
    heights = nodes.vector("MULTIPLY", nodes.add("GeometryNodeInputInstanceScale")[0], scene_scale)
    metres = nodes.times(nodes.math("ABSOLUTE", nodes.z_of(heights)), inputs["Metres per Unit"])
    is_tall = nodes.math("GREATER_THAN", metres, _MIN_TREE_HEIGHT)
    return nodes.add("GeometryNodeInstancesToPoints", {0: trees, "Selection": is_tall})[0]


def _divided(nodes: Graph, mesh: Socket, is_too_large: Socket) -> Socket:
    """Return a mesh whose faces are halved, each until it is small enough. Its parts are not yet welded."""
    start, end = (nodes.tree.nodes.new(f"GeometryNodeRepeat{side}") for side in ("Input", "Output"))
    start.pair_with_output(end)
    end.repeat_items.new("GEOMETRY", "Finished")
    nodes.connect(start.inputs["Iterations"], _MAX_HALVINGS)
    nodes.connect(start.inputs["Geometry"], mesh)
    large, small = _split(nodes, start.outputs["Geometry"], is_too_large, "FACE")
    nodes.connect(end.inputs["Geometry"], nodes.add("GeometryNodeSubdivideMesh", {0: large})[0])
    nodes.connect(end.inputs["Finished"], _joined(nodes, start.outputs["Finished"], small))
    return _joined(nodes, end.outputs["Geometry"], end.outputs["Finished"])


def _with_skirts(nodes: Graph, mesh: Socket, is_border: Socket, size: Socket) -> Socket:
    """Return the mesh with a wall under each border, which fills any crack that is left between two sizes."""
    inputs = {0: mesh, "Selection": is_border, "Offset": nodes.named_attribute(_FLAT_NORMAL, "FLOAT_VECTOR")}
    inputs["Offset Scale"] = nodes.times(size, -_SKIRT_DEPTH)
    return nodes.add("GeometryNodeExtrudeMesh", inputs, mode="EDGES")[0]


def _without_cracks(nodes: Graph, offset: Socket, is_border: Socket) -> Socket:
    """Return the offsets, with each vertex that lies on a larger face's edge moved as that edge's middle is.

    Such a vertex has three edges and two faces, and its neighbours along the border are that edge's ends.
    """
    neighbours = nodes.add("GeometryNodeInputMeshVertexNeighbors")
    counts = nodes.weighted_sum(neighbours["Face Count"], (neighbours["Vertex Count"], 10))
    is_hanging = nodes.math("COMPARE", counts, 32, 0.1)
    on_border = _on(nodes, "EDGE", nodes.scaled(offset, is_border), "FLOAT_VECTOR")
    # That mean over its three edges is a sixth of the sum of the two ends and of twice its own offset.
    middle = nodes.vector("SUBTRACT", nodes.scaled(on_border, 3.0), offset)
    return nodes.lerp(is_hanging, offset, middle)
