"""Painted tentacles as chains of nodes along their middles. A cage would make them thick and stiff."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from ...runtime.arrays import Floats, Integers, Mask
from .cage import components

_LINKS = 4, 24


@dataclass(frozen=True)
class Tentacle:
    nodes: Floats  # from the root to the tip
    radii: Floats
    vertices: Integers
    stations: Floats  # how many links from the root each vertex is


def found_in(places: Floats, faces: Integers, flesh: Integers, link: float) -> list[Tentacle]:
    """Each joined part of the mesh that is not flesh. Links are about `link` long."""
    if len(faces) == len(flesh):
        return []
    # A mesh from a game is split along its seams.
    _, firsts, welded = np.unique(
        np.rint(places / (1e-4 * link)), axis=0, return_index=True, return_inverse=True
    )
    welded = firsts[welded.ravel()]
    is_flesh = np.isin(welded, welded[flesh])
    edges = np.unique(np.sort(welded[faces][:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1), axis=0)
    edges = edges[~is_flesh[edges].all(axis=1)]
    tails, heads = edges[~is_flesh[edges].any(axis=1)].T
    labels = components(tails, heads, len(places))[welded]
    edge_labels = labels[np.where(is_flesh[edges[:, 0]], edges[:, 1], edges[:, 0])]
    gaps = KDTree(places[is_flesh]).query(places)[0]

    tentacles = []
    for label in np.unique(edge_labels):
        own = edges[edge_labels == label]
        lengths = np.linalg.norm(places[own[:, 0]] - places[own[:, 1]], axis=1)
        graph = coo_array((lengths + 1e-12, tuple(own.T.astype(np.int32))), (len(places),) * 2).tocsr()
        members = np.unique(own)
        distances = _from_root(graph, members, gaps, is_flesh)
        count = int(np.clip(distances[members].max() / link, *_LINKS))
        stations = distances * count / distances[members].max()
        rings = [_ring(places, own, stations, at) for at in np.clip(np.arange(count + 1), 1e-6, count - 1e-6)]
        nodes = np.array([ring.mean(axis=0) for ring in rings])
        radii = np.array([np.linalg.norm(ring - ring.mean(axis=0), axis=1).max() for ring in rings])
        vertices = np.flatnonzero((labels == label) & ~is_flesh)
        tentacles.append(Tentacle(nodes, radii, vertices, stations[welded[vertices]]))
    return tentacles


def _from_root(graph: object, members: Integers, gaps: Floats, is_flesh: Mask) -> Floats:
    """Distances from where it joins the flesh. A loose one hangs by the end that is nearer."""
    roots = members[is_flesh[members]]
    if not len(roots):
        roots = members[[gaps[members].argmin()]]
        for _ in range(2):
            distances = csgraph.dijkstra(graph, False, roots, min_only=True)[members]
            roots = members[distances >= 0.99 * distances.max()]
    return csgraph.dijkstra(graph, False, roots, min_only=True)


def _ring(places: Floats, edges: Integers, stations: Floats, at: float) -> Floats:
    ends = stations[edges]
    tails, heads = edges[(ends.min(axis=1) <= at) & (at < ends.max(axis=1))].T
    shares = (at - stations[tails]) / (stations[heads] - stations[tails])
    return places[tails] + shares[:, None] * (places[heads] - places[tails])
