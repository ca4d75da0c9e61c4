"""Trimming, decimating and measuring any triangle mesh."""

import fast_simplification
import numpy as np
from scipy.sparse import coo_array, csgraph

from ..runtime.arrays import Floats, Integers, Mask
from ..runtime.errors import RidgeliftError, about
from ..runtime.kernels import in_parallel, kernel
from . import bvh
from .closest_points import closest_on_triangle
from .mesh_mapping import MeshMapping
from .vectors import length, load_row, store_row, subtract

Mesh = tuple[Floats, Integers]

_EDGE = 0.1


def part_of(mesh: Mesh, is_kept: Mask) -> Mesh:
    """These faces, and only the vertices that they use."""
    vertices, faces = mesh[0], mesh[1][is_kept]
    is_used = np.bincount(faces.ravel(), minlength=len(vertices)) > 0
    return vertices[is_used], (np.cumsum(is_used) - 1)[faces].astype(np.int32)


def without_crumbs(mesh: Mesh, fewest: int) -> Mesh:
    vertices, faces = mesh
    ends = faces[:, :2].ravel(), faces[:, 1:].ravel()
    links = coo_array((np.ones(len(ends[0]), bool), ends), (len(vertices),) * 2)
    parts = csgraph.connected_components(links, directed=False)[1][faces[:, 0]]
    sizes = np.bincount(parts)
    return part_of(mesh, sizes[parts] >= min(fewest, sizes.max(initial=0)))


def welded(vertices: Floats, faces: Integers) -> Mesh:
    """Formats that split vertices at seams would otherwise be all boundary."""
    vertices, numbers = np.unique(vertices, axis=0, return_inverse=True)
    faces = numbers.ravel()[faces]
    return part_of((vertices, faces), (faces != np.roll(faces, 1, axis=1)).all(axis=1))


def decimated(mesh: Mesh, budget: int, keeps_boundary: bool) -> Mesh:
    """By quadric collapses. It may stop short of the budget."""
    vertices, faces = mesh
    if len(faces) <= budget:
        return mesh
    middle = vertices.mean(axis=0)
    for eagerness in (5, 7, 10):
        # The library's thresholds are lengths, so the mesh is given to it with edges of one size.
        sides = vertices[faces[:: len(faces) // 5000 + 1]]
        scale = _EDGE / (np.linalg.norm(sides[:, 0] - sides[:, 1], axis=1).mean() + 1e-30)
        vertices, faces = fast_simplification.simplify(
            (vertices - middle) * scale,
            faces,
            target_count=budget,
            agg=eagerness,
            preserve_border=keeps_boundary,
        )
        vertices = vertices / scale + middle
        if len(faces) <= budget:
            break
    return vertices, faces


def to_budget(vertices: Floats, faces: Integers, budget: int) -> Mesh:
    """With every vertex of its boundary where it was."""
    if not np.isfinite(vertices).all():
        raise RidgeliftError("some of its coordinates are not numbers")
    mesh = decimated(welded(vertices.astype(float), faces), budget, keeps_boundary=True)
    if len(mesh[1]) > budget:
        raise RidgeliftError(f"to keep its boundary it needs about {len(mesh[1]):,} faces")
    if not len(mesh[1]):
        raise RidgeliftError(f"nothing is left of it at {budget:,} faces")
    return mesh


def decimate_with_mapping(
    name: str, vertices: Floats, faces: Integers, budget: int
) -> tuple[Floats, Integers, MeshMapping]:
    with about(name):
        places, triangles = to_budget(vertices, faces, budget)
    corners, old = places[triangles], (vertices.astype(float), faces)
    middles = corners.mean(axis=1)
    probes = np.vstack([places, (0.8 * corners + 0.2 * middles[:, None]).reshape(-1, 3), middles])
    of_vertices, of_corners, of_faces = np.split(nearest_on(old, probes)[0], [len(places), -len(middles)])
    at_vertices = np.clip(shares_in(old[0][faces[of_vertices]], places), 0, None)
    at_corners = np.clip(shares_in(old[0][faces[of_corners]], corners.reshape(-1, 3)), -20, 20)
    at_vertices, at_corners = (each / each.sum(axis=1, keepdims=True) for each in (at_vertices, at_corners))
    return places, triangles, MeshMapping(of_vertices, at_vertices, of_corners, at_corners, of_faces)


def shares_in(triangles: Floats, places: Floats) -> Floats:
    """Barycentric weights, which are negative beyond an edge."""
    spokes = triangles - places[:, None]
    crossed = np.cross(np.roll(spokes, -1, axis=1), np.roll(spokes, 1, axis=1))
    areas = np.einsum("nci,ni->nc", crossed, crossed.sum(axis=1)) + 1e-300
    return areas / areas.sum(axis=1, keepdims=True)


def nearest_on(mesh: Mesh, places: Floats) -> tuple[Integers, Floats]:
    """For each place the nearest face, and the nearest point of it."""
    from scipy.spatial import KDTree

    vertices, faces = np.ascontiguousarray(mesh[0], float), mesh[1]
    a, b, c = (vertices[faces[:, corner]] for corner in range(3))
    order, boxes = bvh.build(np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c))
    found = KDTree((a + b + c)[order] / 3, balanced_tree=False).query(places, workers=-1)[1]
    points = np.empty_like(places)
    in_parallel(_nearest, len(places), places, vertices, faces[order].astype(np.int32), boxes, found, points)
    return order[found], points


@kernel
def _nearest(
    start: int,
    stop: int,
    places: Floats,
    vertices: Floats,
    faces: Integers,
    boxes: Floats,
    found: Integers,
    points: Floats,
) -> None:
    """`found` comes with a guess, which bounds the search."""
    for index in range(start, stop):
        place, least, node = load_row(places, index), 1e300, 1
        first, last = found[index], found[index] + 1
        while node:
            for face in range(first, last):
                a, b, c = (
                    load_row(vertices, faces[face, 0]),
                    load_row(vertices, faces[face, 1]),
                    load_row(vertices, faces[face, 2]),
                )
                point = closest_on_triangle(place, a, b, c)
                if length(subtract(point, place)) < least:
                    found[index], least = face, length(subtract(point, place))
                    store_row(points, index, point)
            if node < 0:
                break
            leaf = bvh.next_overlap(boxes, node, place, (least, least, least))
            first, last = bvh.items_of(boxes, leaf, len(faces))
            node = (bvh.skip_subtree(leaf) or -1) if leaf else 0
