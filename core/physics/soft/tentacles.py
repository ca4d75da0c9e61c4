"""Painted tentacles as chains of nodes along their centre lines. A cage would make them thick and stiff.

The cage is the coarse mesh of cells on which the rest of the body, its solid, is simulated. A link joins two
neighbouring nodes of a chain.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from ...runtime.arrays import Floats, Integers, Mask
from .cage import connected_components

_MIN_LINKS = 4
_MAX_LINKS = 24
_WELD_DISTANCE = 1e-4  # links
_END_INSET = 1e-6  # links, so that the first and last cross-sections cut some edges
_END_FRACTION = 0.99  # of the greatest distance, from which a vertex is at the far end


@dataclass(frozen=True)
class Tentacle:
    """A chain of nodes, and the vertices that follow it."""

    nodes: Floats  # from the root to the tip
    radii: Floats  # at each node
    vertices: Integers
    parameters: Floats  # how many links from the root each vertex is


def find_tentacles(
    positions: Floats, faces: Integers, solid_faces: Integers, link_length: float
) -> list[Tentacle]:
    """Return a tentacle for each connected part of a mesh that is not among `solid_faces`.

    Its nodes are the centres of cross-sections at equal distances along the edges from its root.
    """
    if len(faces) == len(solid_faces):
        return []
    # A mesh from a game is split along its seams, so coincident vertices are welded first.
    rounded = np.rint(positions / (_WELD_DISTANCE * link_length))
    _, firsts, inverse = np.unique(rounded, axis=0, return_index=True, return_inverse=True)
    welded = firsts[inverse.ravel()]
    is_solid = np.isin(welded, welded[solid_faces])
    edges = np.unique(np.sort(welded[faces][:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1), axis=0)
    edges = edges[~is_solid[edges].all(axis=1)]
    starts, ends = edges[~is_solid[edges].any(axis=1)].T
    labels = connected_components(starts, ends, len(positions))[welded]
    edge_labels = labels[np.where(is_solid[edges[:, 0]], edges[:, 1], edges[:, 0])]
    to_solid = KDTree(positions[is_solid]).query(positions)[0]

    tentacles = []
    for label in np.unique(edge_labels):
        part_edges = edges[edge_labels == label]
        distances = _distances_from_root(positions, part_edges, to_solid, is_solid)
        length = distances[part_edges].max()
        link_count = int(np.clip(length / link_length, _MIN_LINKS, _MAX_LINKS))
        parameters = distances * link_count / length
        levels = np.clip(np.arange(link_count + 1), _END_INSET, link_count - _END_INSET)
        rings = [_cross_section(positions, part_edges, parameters, level) for level in levels]
        nodes = np.array([ring.mean(axis=0) for ring in rings])
        radii = np.array([np.linalg.norm(ring - ring.mean(axis=0), axis=1).max() for ring in rings])
        vertices = np.flatnonzero((labels == label) & ~is_solid)
        tentacles.append(Tentacle(nodes, radii, vertices, parameters[welded[vertices]]))
    return tentacles


def _distances_from_root(positions: Floats, edges: Integers, to_solid: Floats, is_solid: Mask) -> Floats:
    """Return each vertex's distance along a tentacle's edges from where it joins the solid.

    A tentacle that is not joined to the solid has its root at the end that is nearer to it. `to_solid` is
    each vertex's straight distance from the solid.
    """
    lengths = np.linalg.norm(positions[edges[:, 0]] - positions[edges[:, 1]], axis=1)
    graph = coo_array((lengths + 1e-12, tuple(edges.T.astype(np.int32))), (len(positions),) * 2).tocsr()
    vertices = np.unique(edges)
    roots = vertices[is_solid[vertices]]
    if not len(roots):
        roots = vertices[[to_solid[vertices].argmin()]]
        for _ in range(2):  # to the far end, and back to the whole of the near end
            distances = csgraph.dijkstra(graph, directed=False, indices=roots, min_only=True)[vertices]
            roots = vertices[distances >= _END_FRACTION * distances.max()]
    return csgraph.dijkstra(graph, directed=False, indices=roots, min_only=True)


def _cross_section(positions: Floats, edges: Integers, parameters: Floats, level: float) -> Floats:
    """Return the points on the edges at which the vertices' parameter passes through `level`."""
    at_ends = parameters[edges]
    starts, ends = edges[(at_ends.min(axis=1) <= level) & (level < at_ends.max(axis=1))].T
    fractions = (level - parameters[starts]) / (parameters[ends] - parameters[starts])
    return positions[starts] + fractions[:, None] * (positions[ends] - positions[starts])
