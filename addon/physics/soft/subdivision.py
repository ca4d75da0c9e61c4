"""Cutting a coarse mesh along the planes between its cage's cells, so that it can show the cage's bends.

The cage is the grid of cells on which a soft body is simulated.
"""

from typing import Any

import bmesh
import numpy as np
from mathutils.bvhtree import BVHTree
from mathutils.interpolate import poly_3d_calc

from ....core.geometry.transforms import transform_points
from ....core.physics.soft.body import SoftBody
from ....core.runtime.arrays import Floats, Integers
from ...scene import attributes

_MAX_VERTICES = 2000  # A mesh with more is never cut.
_LONG_EDGE = 0.45  # of the body's length; a mesh is cut if it has an edge this long
_ON_PLANE_DISTANCE = 1e-3  # of the mesh's shortest side, within which a vertex counts as on a plane

Plane = tuple[Floats, Floats]  # a point and a normal, in the mesh's own axes


def planes_for(body: SoftBody, mesh: Any) -> list[Plane]:
    """Return the planes along which to cut a body's mesh, or none if it is fine enough or has tentacles."""
    if len(body.positions) > _MAX_VERTICES or "Tentacle" in body.paint:
        return []
    lattice = body.lattice
    starts, ends = body.positions[attributes.read(mesh, ".edge_verts").T]
    if np.linalg.norm(ends - starts, axis=1).max() < _LONG_EDGE * lattice.length:
        return []
    to_world = body.mesh.matrices[0]
    to_local = np.linalg.inv(to_world)
    return [
        (transform_points(to_local, point), normal @ to_world[:3, :3]) for point, normal in lattice.planes()
    ]


def cut(mesh: Any, planes: list[Plane]) -> None:
    """Cut a mesh along the planes. Its vertices keep their indices, and the new ones come after them."""
    if planes:
        editable = _bisected(mesh, planes)
        editable.to_mesh(mesh)
        editable.free()


def vertices_added_by(mesh: Any, planes: list[Plane]) -> Floats:
    """Return the vertices that `cut` would add, and leave the mesh as it is.

    The mesh may be an evaluated one, whose shape keys a write would spoil.
    """
    editable = _bisected(mesh, planes)
    vertices = np.array([vertex.co[:] for vertex in editable.verts], np.float32)
    editable.free()
    return vertices[len(mesh.vertices) :]


def _bisected(mesh: Any, planes: list[Plane]) -> Any:
    """Return a BMesh of the mesh, cut along the planes. The caller frees it."""
    editable: Any = bmesh.new()
    editable.from_mesh(mesh)
    sides = np.ptp(attributes.read(mesh, "position"), axis=0)
    distance = _ON_PLANE_DISTANCE * min(side for side in sides if side)
    for point, normal in planes:
        geometry = [*editable.verts, *editable.edges, *editable.faces]
        unit_normal = normal / np.linalg.norm(normal)
        bmesh.ops.bisect_plane(
            editable, geom=geometry, dist=distance, plane_co=tuple(point), plane_no=tuple(unit_normal)
        )
    return editable


def triangles_under(points: Floats, vertices: Floats, faces: Integers) -> tuple[Integers, Floats]:
    """Return the corners of the triangle nearest to each point, and their barycentric weights."""
    tree: Any = BVHTree.FromPolygons(vertices.tolist(), faces.tolist())
    corners = []
    weights = []
    for point in points.tolist():
        nearest, _, face, _ = tree.find_nearest(point)
        corners.append(faces[face])
        weights.append(poly_3d_calc(vertices[faces[face]].tolist(), nearest))
    return np.array(corners), np.array(weights)
