"""Dividing the long edges of a cloth or of a modelled rope, so that the baked mesh can show its bends.

The mesh's vertices keep their indices, and the new ones come after them. Quads stay quads.
"""

from typing import Any

import bmesh
import numpy as np

from ....core.runtime.arrays import Floats, Integers

_MAX_VERTICES = 20_000  # No more edges are divided once a mesh has this many.
_ORIGIN_LAYER = "Ridgelift Origin"


def can_cut(mesh: Any) -> bool:
    """Return whether a mesh has few enough vertices to be given more."""
    return len(mesh.vertices) <= _MAX_VERTICES


def cut(mesh: Any, matrix: Floats, max_length: float) -> None:
    """Halve the edges of a mesh's faces until none is longer than this, in the space of `matrix`."""
    editable = _divided(mesh, matrix, max_length)
    editable.to_mesh(mesh)
    editable.free()


def result_of_cut(mesh: Any, matrix: Floats, max_length: float) -> tuple[Floats, Integers]:
    """Return the vertices that `cut` would add, and all the triangles. The mesh is left as it is."""
    editable = _divided(mesh, matrix, max_length)
    editable.verts.index_update()
    vertices = np.array([vertex.co[:] for vertex in editable.verts], np.float32)
    triangles = np.array([[loop.vert.index for loop in loops] for loops in editable.calc_loop_triangles()])
    editable.free()
    return vertices[len(mesh.vertices) :], triangles


def _divided(mesh: Any, matrix: Floats, max_length: float) -> Any:
    """Return a BMesh of the mesh with its long edges divided. The caller frees it."""
    editable: Any = bmesh.new()
    editable.from_mesh(mesh)
    # The pieces of a large face that is no quad have its number here, and are kept as even triangles.
    origin = editable.faces.layers.int.new(_ORIGIN_LAYER)
    for number, face in enumerate(editable.faces, 1):
        if len(face.verts) != 4:
            corners = np.array([vertex.co[:] for vertex in face.verts]) @ matrix[:3, :3].T
            face[origin] = number * (np.linalg.norm(corners - corners[0], axis=1).max() > max_length / 2)
    while True:
        _retriangulate(editable, origin)
        edges = [edge for edge in editable.edges if not edge.is_wire]
        vectors = np.array([(edge.verts[0].co - edge.verts[1].co)[:] for edge in edges]) @ matrix[:3, :3].T
        long_edges = [edges[index] for index in np.flatnonzero(np.linalg.norm(vectors, axis=1) > max_length)]
        if not long_edges or len(editable.verts) > _MAX_VERTICES:
            editable.faces.layers.int.remove(origin)
            return editable
        bmesh.ops.subdivide_edges(editable, edges=_with_edge_rings(long_edges), cuts=1, use_grid_fill=True)


def _retriangulate(editable: Any, origin: Any) -> None:
    """Divide the numbered faces into even triangles. No edge of the user's own is rotated."""
    bmesh.ops.triangulate(editable, faces=[face for face in editable.faces if face[origin]])
    faces = [face for face in editable.faces if face[origin]]
    inner_edges = [
        edge
        for edge in editable.edges
        if edge.is_manifold and 0 < edge.link_faces[0][origin] == edge.link_faces[1][origin]
    ]
    bmesh.ops.beautify_fill(editable, faces=faces, edges=inner_edges)


def _with_edge_rings(edges: list[Any]) -> list[Any]:
    """Return these edges, and all that lie opposite them across a row of quads."""
    found = set(edges)
    for edge in edges:  # The list grows.
        for loop in edge.link_loops:
            opposite = loop.link_loop_next.link_loop_next.edge
            if len(loop.face.verts) == 4 and opposite not in found:
                found.add(opposite)
                edges.append(opposite)
    return edges
