"""How flat textures are laid on the ground, without stretching on cliffs and without showing their repeats.

Each place takes the nearest of three planes: level, or upright along X or Y. Noise bends the coordinates, so
that no two repeats of a large texture line up. For small textures, each ragged cell of a few metres is also
shifted at random (texture bombing). The shader and the relief share this, so that they agree.

Positions are in metres from the terrain's origin, along the world's axes.
"""

from typing import Any, NamedTuple

from ...scene.node_groups import VECTOR, Graph, ensure_group
from ...scene.nodes import Socket
from . import ground_layers

# The relief's attributes. The terrain itself has none of them, so they are 0 there.
MESH_NORMAL = "relief_ground_normal"  # of the ground under the relief
TILT = "relief_tilt"  # what the relief adds to that
# How far the ground is under a tree, beside water, and in a road's spray or, below 0, in a groomer's rubble.
MARKS = "relief_marks"
BURIAL = "relief_burial"  # from -1 where rock stands out, to 1 where loose snow lies

CRAG_SCALE = 13.0  # Rock has its texture a second time, this much larger.
_WARP = {"Scale": 1 / 210, "Detail": 2.0, "Roughness": 0.5}
_WARP_METRES = 70.0
_SEAM_NOISE = {"Scale": 0.3, "Detail": 1.0}
_UPRIGHT_NORMAL_Z, _SEAM_RAGGEDNESS = 0.72, 0.3
_MOTTLES = 1 / 47, 1 / 6.1  # tiles per metre
_FINE_MOTTLE_WEIGHT = 0.6
_CELL, _CELL_RAGGEDNESS, _CELL_SHIFT = 2.6, 0.6, 31.0  # metres, cells and metres


class Projection(NamedTuple):
    """The sockets that place textures at a point of the ground."""

    broad: Socket  # continuous coordinates, in metres
    fine: Socket  # the same, shifted in each cell
    tangent: Socket  # the direction of their X
    bitangent: Socket  # and of their Y
    mottle: Socket  # three noises about 0, with patches from a hand's breadth to ten metres


def project(nodes: Graph, position: Socket, normal: Socket) -> Projection:
    """Return the projection at a position where the mesh has this normal."""
    warp = nodes.add("ShaderNodeTexNoise", {"Vector": position, **_WARP})["Color"]
    warped = nodes.vector("MULTIPLY_ADD", warp, (_WARP_METRES,) * 3, position)
    seam = nodes.add("ShaderNodeTexNoise", {"Vector": position, **_SEAM_NOISE})[0]
    jitter = nodes.weighted_sum(-_SEAM_RAGGEDNESS / 2, (seam, _SEAM_RAGGEDNESS))
    x, y, z = nodes.split(nodes.vector("ABSOLUTE", normal))
    is_upright = nodes.math("LESS_THAN", nodes.math("ADD", z, jitter), _UPRIGHT_NORMAL_Z)
    faces_x = nodes.times(is_upright, nodes.math("GREATER_THAN", nodes.math("ADD", x, jitter), y))
    tangent = nodes.vector("MULTIPLY_ADD", faces_x, (-1, 1, 0), (1, 0, 0))
    bitangent = nodes.vector("MULTIPLY_ADD", is_upright, (0, -1, 1), (0, 1, 0))
    broad = nodes.combine(*(nodes.vector("DOT_PRODUCT", warped, axis) for axis in (tangent, bitangent)))
    large, small = (ground_layers.mottle(nodes, broad, scale) for scale in _MOTTLES)
    mottle = nodes.vector("MULTIPLY_ADD", small, (_FINE_MOTTLE_WEIGHT,) * 3, large)
    in_cells = nodes.vector("MULTIPLY_ADD", broad, (1 / _CELL,) * 3, nodes.scaled(mottle, _CELL_RAGGEDNESS))
    cell = nodes.vector("FLOOR", in_cells)
    shift = nodes.add("ShaderNodeTexWhiteNoise", {"Vector": cell}, noise_dimensions="2D")["Color"]
    fine = nodes.vector("MULTIPLY_ADD", shift, (_CELL_SHIFT, _CELL_SHIFT, 0), broad)
    return Projection(broad, fine, tangent, bitangent, mottle)


def group() -> Any:
    """Return the file's shader group that gives the projection and the mesh's normal, made if need be."""
    outputs = dict.fromkeys((*map(str.title, Projection._fields), "Mesh Normal"), VECTOR)
    return ensure_group("ground projection", {"Metres per Unit": 1.0}, outputs, _build)


def position_of(nodes: Graph) -> Socket:
    """Return a shader's position from the object's origin, in world units and axes. It moves with it."""
    local = nodes.add("ShaderNodeTexCoord")["Object"]
    to_world = {"vector_type": "VECTOR", "convert_from": "OBJECT", "convert_to": "WORLD"}
    return nodes.add("ShaderNodeVectorTransform", {0: local}, **to_world)[0]


def _build(nodes: Graph, inputs: Any) -> tuple[Socket, ...]:
    """Return the projection's sockets, and the normal of the terrain's own mesh."""
    stored = nodes.attribute(MESH_NORMAL)["Vector"]
    is_terrain = nodes.math("LESS_THAN", nodes.vector("LENGTH", stored), 0.01)
    normal = nodes.vector("MULTIPLY_ADD", nodes.add("ShaderNodeNewGeometry")["Normal"], is_terrain, stored)
    normal = nodes.vector("NORMALIZE", normal)
    # A wall of the relief takes its texture from the side, even if the ground under it is level.
    facing = nodes.vector("NORMALIZE", nodes.vector("ADD", normal, nodes.attribute(TILT)["Vector"]))
    return *project(nodes, nodes.scaled(position_of(nodes), inputs[0]), facing), normal
