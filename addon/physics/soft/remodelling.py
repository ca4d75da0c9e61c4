"""What a bake does to its copy of a cloth's or a rope's mesh: dividing long edges, or adding cords.

It is planned when the scene is read, and done when the bake is written. A clip is the baked motion.
"""

from dataclasses import dataclass
from typing import Any

import bmesh
import numpy as np

from ....core.geometry.quad_mesh import QuadMesh
from ....core.physics.soft.clips import Clip, Modes, Poses
from ....core.physics.soft.cords import Tubes
from ....core.runtime.arrays import Floats, Integers
from ...scene import attributes
from . import cloth_cutting

_CREASE_ANGLE = np.radians(40)


@dataclass(frozen=True)
class Cutting:
    """The long edges of the mesh's faces are divided."""

    matrix: Floats  # from the mesh's axes to metres
    max_length: float  # m
    smooths: bool = False  # Flat faces are shaded smooth, or each new one would show as a facet.

    def apply(self, mesh: Any) -> None:
        if self.smooths and "sharp_face" in mesh.attributes and attributes.read(mesh, "sharp_face").all():
            mesh.shade_smooth()
            mesh.set_sharp_from_angle(angle=_CREASE_ANGLE)
        cloth_cutting.cut(mesh, self.matrix, self.max_length)


@dataclass(frozen=True)
class Tubing:
    """The mesh's edges and faces give way to shorter edges, with tubes round them. Its vertices stay."""

    added_points: Floats  # between those edges, in the mesh's own axes
    segments: Integers
    tubes: Tubes  # in the same axes

    def apply(self, mesh: Any) -> None:
        editable: Any = bmesh.new()
        editable.from_mesh(mesh)
        bmesh.ops.delete(editable, geom=list(editable.edges), context="EDGES_FACES")
        editable.to_mesh(mesh)
        editable.free()
        append_lines(mesh, self.added_points, self.segments)
        add_tubes(mesh, self.tubes)


def from_fields(values: dict[str, Any]) -> Tubing | Cutting:
    """Return the remodelling that has these fields. Tuples in them may have been stored as lists."""
    if "tubes" not in values:
        return Cutting(**values)
    mesh, uvs, is_smooth = values["tubes"]
    return Tubing(values["added_points"], values["segments"], Tubes(QuadMesh(*mesh), uvs, is_smooth))


def append_lines(mesh: Any, points: Floats, edges: Integers) -> None:
    """Add vertices and loose edges to a mesh. The edges' indices count the vertices that it has already."""
    positions = np.vstack([attributes.read(mesh, "position"), points]) if mesh.vertices else points
    all_edges = np.vstack([attributes.read(mesh, ".edge_verts"), edges]) if mesh.edges else edges
    mesh.vertices.add(len(points))
    mesh.edges.add(len(edges))
    attributes.write(mesh, "position", "FLOAT_VECTOR", positions)
    if len(all_edges):
        attributes.write(mesh, ".edge_verts", "INT32_2D", all_edges, "EDGE")
    mesh.update()


def add_tubes(mesh: Any, tubes: Tubes) -> None:
    """Add tubes, with their UVs, to a mesh that has no faces."""
    vertices, quads = tubes.mesh
    quads = quads + len(mesh.vertices)
    append_lines(mesh, vertices, np.empty((0, 2), int))
    mesh.loops.add(quads.size)
    mesh.polygons.add(len(quads))
    attributes.write(mesh, ".corner_vert", "INT", quads, "CORNER")
    mesh.polygons.foreach_set("loop_start", np.arange(0, quads.size, 4, dtype=np.int32))
    mesh.update(calc_edges=True)
    attributes.write(mesh, "sharp_face", "BOOLEAN", ~tubes.is_smooth, "FACE")
    layer = mesh.uv_layers.active or mesh.uv_layers.new()
    attributes.write(mesh, layer.name, "FLOAT2", tubes.uvs, "CORNER")


def without_vertices(clip: Clip, left_out: range) -> Clip:
    """Return a clip without some of its vertices, which were simulated but are not in the mesh."""
    if left_out and isinstance(clip, Poses):
        return Poses(clip.rows, np.delete(clip.places, left_out, axis=1))
    if left_out and isinstance(clip, Modes):
        return Modes(np.delete(clip.offsets, left_out, axis=1), clip.weights)
    return clip
