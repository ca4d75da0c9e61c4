"""The slabs that bedrock breaks into where it stands out of the relief, as Geometry Nodes.

Raising a mesh cannot give sharp edges or overhangs, so these are solids of their own. They take the ground's
attributes, and so its material shades them as rock. Lengths are in metres.
"""

from ...scene.node_groups import Graph
from ...scene.nodes import Socket
from .ground_projection import BURIAL, MESH_NORMAL, TILT
from .relief_heights import clearance, stored

# The side of a cell that has one stack of slabs, and how far those are seen
_SCALES = (0.22, 16.0), (0.65, 50.0), (2.2, 150.0)
_FADE_START = 0.7  # of that distance
_STANDING_BURIAL = -0.85
_SLABS = 2  # in a stack
_SMALLEST, _LARGEST = (0.7, 0.6, 0.5), (2.2, 2.0, 1.3)  # in cells
_SCATTER, _SINKING = (0.7, 0.7, 0.4), 2.0  # in cells
_DIP, _DIP_SPREAD = (-0.1, 0.45, 0.2), (0.25, 0.25, 0.8)  # Euler angles
_CHIPPING = 0.2  # of a slab's size, within which each corner is moved
_SIZE_PER_CLEARANCE, _SIZE_PER_DISTANCE = 0.3, 0.042  # They shrink near a piste, a prop and the camera.
# Between these Z of its normal a face is a ledge, which keeps the snow's mask and is a little buried.
_LEDGE_NORMALS, _LEDGE_BURIAL, _SIDE_SNOW = (0.6, 1.0), 0.25, 0.25
_PLACE, _CELL = "relief_slab_place", "relief_slab_cell"  # attributes


def slabs(nodes: Graph, mesh: Socket, position: Socket, distance: Socket) -> Socket:
    """Return a mesh of the slabs on a finished relief. `distance` is that from the camera."""
    stands_out = nodes.math("LESS_THAN", nodes.named_attribute(BURIAL), _STANDING_BURIAL)
    points = nodes.add("GeometryNodeMeshToPoints", {0: mesh, "Selection": stands_out})[0]
    stacks = nodes.add("GeometryNodeJoinGeometry")[0]
    for side, reach in _SCALES:
        scale = nodes.add("FunctionNodeInputVector", vector=(side, reach, 0))[0]
        nodes.connect(
            stacks.node.inputs[0], nodes.grouped("rock stacks", _stacks, points, position, distance, scale)
        )
    solids = nodes.add("GeometryNodeRealizeInstances", {0: stacks})[0]
    ground = nodes.named_attribute(MESH_NORMAL, "FLOAT_VECTOR")
    normal = nodes.add("GeometryNodeInputNormal")[0]
    solids = nodes.add("GeometryNodeSplitEdges", {0: solids})[0]  # Each face then has its own normal.
    is_ledge = nodes.step(nodes.z_of(normal), *_LEDGE_NORMALS)
    snow = nodes.math(
        "MINIMUM", nodes.named_attribute("snow"), nodes.weighted_sum(_SIDE_SNOW, (is_ledge, 1.0))
    )
    burial = nodes.weighted_sum(-1.0, (is_ledge, _LEDGE_BURIAL))
    for name, value in ((TILT, nodes.vector("SUBTRACT", normal, ground)), ("snow", snow), (BURIAL, burial)):
        solids = stored(nodes, solids, name, value)
    return solids


def _stacks(nodes: Graph, points: Socket, position: Socket, distance: Socket, scale: Socket) -> Socket:
    """Return instances of slabs, amid the points of each cell of a grid. `scale` is one of the `_SCALES`."""
    side, reach, _ = nodes.split(scale)
    in_reaches = nodes.math("DIVIDE", distance, reach)
    points = nodes.add(
        "GeometryNodeSeparateGeometry", {0: points, 1: nodes.math("LESS_THAN", in_reaches, 1.0)}
    )[0]
    cell = nodes.vector("FLOOR", nodes.vector("DIVIDE", position, nodes.combine(side, side, 0.0)))
    # Merging the points of a cell averages their attributes, which include their places.
    points = nodes.add(
        "GeometryNodeSetPosition", {0: stored(nodes, points, _PLACE, position), "Position": cell}
    )[0]
    points = nodes.add("GeometryNodeMergeByDistance", {0: points, "Distance": 0.1})[0]
    copies = nodes.add("GeometryNodeDuplicateElements", {0: points, "Amount": _SLABS})
    points = stored(nodes, copies[0], _CELL, nodes.vector("MULTIPLY_ADD", copies[1], (0, 0, 1), position))
    seed = nodes.named_attribute(_CELL, "FLOAT_VECTOR")
    place, size, turn = (
        nodes.add("ShaderNodeTexWhiteNoise", {0: nodes.vector("ADD", seed, (salt, 0, 0))})["Color"]
        for salt in (0.0, 0.3, 0.6)
    )
    offset = nodes.vector("MULTIPLY", nodes.vector("SUBTRACT", place, (0.5, 0.5, 0.5 + _SINKING)), _SCATTER)
    place = nodes.vector("MULTIPLY_ADD", offset, side, nodes.named_attribute(_PLACE, "FLOAT_VECTOR"))
    points = nodes.add("GeometryNodeSetPosition", {0: points, "Position": place})[0]
    room = nodes.math(
        "MINIMUM",
        nodes.times(clearance(nodes), _SIZE_PER_CLEARANCE),
        nodes.times(distance, _SIZE_PER_DISTANCE),
    )
    side = nodes.times(nodes.math("MINIMUM", side, room), nodes.step(in_reaches, 1.0, _FADE_START))
    spans = tuple(most - least for least, most in zip(_SMALLEST, _LARGEST, strict=True))
    spin = nodes.vector("MULTIPLY", turn, _DIP_SPREAD)
    placing = {
        "Points": points,
        "Instance": _slab(nodes, position),
        "Rotation": nodes.add("FunctionNodeRotateRotation", {0: spin, 1: _DIP})[0],
        "Scale": nodes.scaled(nodes.vector("MULTIPLY_ADD", size, spans, _SMALLEST), side),
    }
    return nodes.add("GeometryNodeInstanceOnPoints", placing)[0]


def _slab(nodes: Graph, position: Socket) -> Socket:
    """Return a prism of six sides, a unit across, whose corners are moved at random."""
    prism = nodes.add(
        "GeometryNodeMeshCylinder", {"Vertices": 6, "Side Segments": 2, "Radius": 0.6, "Depth": 1.0}
    )[0]
    chips = nodes.vector("SUBTRACT", nodes.add("ShaderNodeTexWhiteNoise", {0: position})["Color"], (0.5,) * 3)
    return nodes.add("GeometryNodeSetPosition", {0: prism, "Offset": nodes.scaled(chips, _CHIPPING)})[0]
