"""Trimming and decimating any triangle mesh, and finding the closest points on it.

A budget is the largest number of faces allowed. BVH stands for bounding volume hierarchy.
"""

import fast_simplification
import numpy as np
from scipy.sparse import coo_array, csgraph

from ..runtime.arrays import Floats, Integers, Mask
from ..runtime.errors import RidgeliftError, about
from ..runtime.kernels import in_parallel, kernel
from . import bvh
from .closest_points import closest_on_triangle
from .mesh import Mesh
from .mesh_mapping import MeshMapping
from .vectors import length, load_row, store_row, subtract

_EDGE_LENGTH = 0.1  # the mean that a mesh is scaled to for fast_simplification
_AGGRESSIVENESS = 5, 7, 10  # fast_simplification's, on each attempt
_EDGE_SAMPLES = 5000  # about how many edges give that mean
_CORNER_WEIGHT = 0.8  # A corner is looked up a little inside its face, on the right side of a UV seam.
_CENTRE_WEIGHT = 0.2
_MAX_EXTRAPOLATION = 20  # as a barycentric weight


def part_of(mesh: Mesh, is_kept: Mask) -> Mesh:
    """Return the faces that `is_kept` marks, with only the vertices that they use."""
    vertices = mesh.vertices
    faces = mesh.faces[is_kept]
    is_used = np.bincount(faces.ravel(), minlength=len(vertices)) > 0
    return Mesh(vertices[is_used], (np.cumsum(is_used) - 1)[faces].astype(np.int32))


def without_small_components(mesh: Mesh, min_faces: int) -> Mesh:
    """Return the mesh without its connected components of under `min_faces` faces, except the largest."""
    vertices, faces = mesh
    ends = faces[:, :2].ravel(), faces[:, 1:].ravel()
    links = coo_array((np.ones(len(ends[0]), bool), ends), (len(vertices),) * 2)
    components = csgraph.connected_components(links, directed=False)[1][faces[:, 0]]
    sizes = np.bincount(components)
    return part_of(mesh, sizes[components] >= min(min_faces, sizes.max(initial=0)))


def welded(vertices: Floats, faces: Integers) -> Mesh:
    """Return the mesh with coincident vertices merged, and without the faces that this collapses.

    Some formats give every face its own vertices, which would make every edge a boundary.
    """
    vertices, indices = np.unique(vertices, axis=0, return_inverse=True)
    faces = indices.ravel()[faces]
    return part_of(Mesh(vertices, faces), (faces != np.roll(faces, 1, axis=1)).all(axis=1))


def decimated(mesh: Mesh, budget: int, keeps_boundary: bool) -> Mesh:
    """Return the mesh decimated by quadric edge collapses. It may still have more faces than the budget."""
    vertices, faces = mesh
    if len(faces) <= budget:
        return mesh
    centre = vertices.mean(axis=0)
    for aggressiveness in _AGGRESSIVENESS:
        # The library's thresholds are lengths, so the mesh is given to it with edges of one size.
        sampled_faces = vertices[faces[:: len(faces) // _EDGE_SAMPLES + 1]]
        mean_length = np.linalg.norm(sampled_faces[:, 0] - sampled_faces[:, 1], axis=1).mean()
        scale = _EDGE_LENGTH / (mean_length + 1e-30)
        vertices, faces = fast_simplification.simplify(
            (vertices - centre) * scale,
            faces,
            target_count=budget,
            agg=aggressiveness,
            preserve_border=keeps_boundary,
        )
        vertices = vertices / scale + centre
        if len(faces) <= budget:
            break
    return Mesh(vertices, faces)


def to_budget(vertices: Floats, faces: Integers, budget: int) -> Mesh:
    """Return the mesh welded and decimated to at most `budget` faces, with its boundary vertices unmoved.

    Raises RidgeliftError if the boundary alone needs more.
    """
    if not np.isfinite(vertices).all():
        raise RidgeliftError("some of its coordinates are not numbers")
    mesh = decimated(welded(vertices.astype(float), faces), budget, keeps_boundary=True)
    if len(mesh.faces) > budget:
        raise RidgeliftError(f"to keep its boundary it needs about {len(mesh.faces):,} faces")
    if not len(mesh.faces):
        raise RidgeliftError(f"nothing is left of it at {budget:,} faces")
    return mesh


def to_budget_with_colors(mesh: Mesh, budget: int) -> Mesh:
    """Return the mesh of `to_budget`, in which each vertex has the colour of the nearest original one."""
    from scipy.spatial import KDTree

    vertices, faces = to_budget(mesh.vertices, mesh.faces, budget)
    if mesh.colors is None:
        return Mesh(vertices, faces)
    _, nearest = KDTree(mesh.vertices, balanced_tree=False, compact_nodes=False).query(vertices, workers=-1)
    return Mesh(vertices, faces, colors=mesh.colors[nearest])


def decimate_with_mapping(
    name: str, vertices: Floats, faces: Integers, budget: int
) -> tuple[Floats, Integers, MeshMapping]:
    """Return the vertices and faces of `to_budget`, and where they lie on the original mesh.

    The mapping has the original face under each new vertex, face corner and face, with barycentric weights
    for the first two. `name` is the mesh's name in error messages.
    """
    with about(name):
        new_vertices, triangles = to_budget(vertices, faces, budget)
    original = vertices.astype(float)
    corners = new_vertices[triangles]
    centres = corners.mean(axis=1)
    inset_corners = (_CORNER_WEIGHT * corners + _CENTRE_WEIGHT * centres[:, None]).reshape(-1, 3)
    nearest, _ = closest_on_mesh(Mesh(original, faces), np.vstack([new_vertices, inset_corners, centres]))
    of_vertices, of_corners, of_faces = np.split(nearest, [len(new_vertices), -len(centres)])
    vertex_weights = np.clip(barycentric_weights(original[faces[of_vertices]], new_vertices), 0, None)
    corner_weights = barycentric_weights(original[faces[of_corners]], corners.reshape(-1, 3))
    corner_weights = np.clip(corner_weights, -_MAX_EXTRAPOLATION, _MAX_EXTRAPOLATION)
    vertex_weights = vertex_weights / vertex_weights.sum(axis=1, keepdims=True)
    corner_weights = corner_weights / corner_weights.sum(axis=1, keepdims=True)
    return (
        new_vertices,
        triangles,
        MeshMapping(of_vertices, vertex_weights, of_corners, corner_weights, of_faces),
    )


def barycentric_weights(triangles: Floats, positions: Floats) -> Floats:
    """Return the barycentric weights of each position in the matching one of the (n, 3, 3) triangles.

    A weight is negative for a position beyond the opposite edge.
    """
    spokes = triangles - positions[:, None]
    crossed = np.cross(np.roll(spokes, -1, axis=1), np.roll(spokes, 1, axis=1))
    areas = np.einsum("nci,ni->nc", crossed, crossed.sum(axis=1)) + 1e-300
    return areas / areas.sum(axis=1, keepdims=True)


def closest_on_mesh(mesh: Mesh, positions: Floats) -> tuple[Integers, Floats]:
    """Return for each position the index of the closest face, and the closest point on it."""
    from scipy.spatial import KDTree

    vertices = np.ascontiguousarray(mesh.vertices, float)
    faces = mesh.faces
    a, b, c = (vertices[faces[:, corner]] for corner in range(3))
    order, boxes = bvh.build(np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c))
    # The face with the nearest centroid is the first guess.
    _, closest_faces = KDTree((a + b + c)[order] / 3, balanced_tree=False).query(positions, workers=-1)
    sorted_faces = faces[order].astype(np.int32)
    points = np.empty_like(positions)
    in_parallel(_nearest, len(positions), positions, vertices, sorted_faces, boxes, closest_faces, points)
    return order[closest_faces], points


@kernel
def _nearest(
    start: int,
    stop: int,
    positions: Floats,
    vertices: Floats,
    faces: Integers,
    boxes: Floats,
    closest_faces: Integers,
    points: Floats,
) -> None:
    """Fill in each position's closest face and the closest point on it, by searching the BVH.

    `closest_faces` starts as a guess, whose distance bounds the search.

    One thread does the positions from `start` to `stop`. `faces` are in the order of the BVH's leaves, and
    `boxes` has its nodes' bounds.
    """
    for index in range(start, stop):
        position = load_row(positions, index)
        min_distance = 1e300
        node = 1
        # The guess is tested as if it were a leaf. `node` is then -1 at the last leaf, and 0 after it.
        first = closest_faces[index]
        last = closest_faces[index] + 1
        while node:
            for face in range(first, last):
                a = load_row(vertices, faces[face, 0])
                b = load_row(vertices, faces[face, 1])
                c = load_row(vertices, faces[face, 2])
                point = closest_on_triangle(position, a, b, c)
                if length(subtract(point, position)) < min_distance:
                    closest_faces[index] = face
                    min_distance = length(subtract(point, position))
                    store_row(points, index, point)
            if node < 0:
                break
            leaf = bvh.next_overlap(boxes, node, position, (min_distance, min_distance, min_distance))
            first, last = bvh.items_of(boxes, leaf, len(faces))
            node = (bvh.skip_subtree(leaf) or -1) if leaf else 0
