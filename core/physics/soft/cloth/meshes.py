"""The mesh on which a cloth or a rope is simulated, whatever the density of the user's.

Its vertices are the nodes. Its elements are triangles, or for a rope segments, whose last node is repeated.
The skin is the mesh that is baked: the user's own vertices, and then any that were added.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from ....geometry import bvh
from ....runtime.arrays import Floats, Integers, Mask
from ....runtime.errors import RidgeliftError
from ..body import Cloth, Rope
from ..cage import connected_components
from ..pinning import FULL_PIN
from .binding import RopeSkin, SheetSkin
from .remeshing import Remesher, edges_of, lengths_of
from .strain_limiting import StretchLimit

CLOTH_RADIUS = 0.1  # edges: half the thickness with which a cloth collides
_MAX_BULGE = 0.04  # edges
_WELD_DISTANCE = 2e-3  # spacings
_MIN_WEIGHT = 1e-4  # of a vertex in a weighted sum
_MIN_SEGMENT = 0.65  # spacings


class SimulatedMesh(NamedTuple):
    """Nodes and elements, with the nodes of each connected piece together, and neighbours near each other."""

    nodes: Floats  # in the world
    elements: Integers  # (elements, 3)
    pieces: Integers  # of each node
    sources: csr_array  # (nodes, own vertices): each node as a weighted sum
    pins: Floats  # each node's weight in Pin
    skin: SheetSkin | RopeSkin


def spacing_of(nodes: Floats, elements: Integers) -> float:
    """Return the median length of the elements' edges."""
    lengths = lengths_of(nodes, edges_of(elements)[0])
    return float(np.median(lengths[lengths > 0]))


def skin_sources(body: Cloth | Rope) -> csr_array:
    """Return (skin vertices, own vertices): each vertex of the skin as a weighted sum.

    Added vertices have empty rows if they come with no interpolation.
    """
    return _weighted_sums(*body.interpolation, (len(body.skin_positions), len(body.positions)))


def pins_of(body: Cloth | Rope, sources: csr_array) -> Floats:
    """Return the Pin weight of points that are weighted sums of a body's own vertices.

    Cloth between vertices is pinned as firmly as the least of them. A rope between vertices is free, and so
    is a cloth that has only its corners and is pinned at all of them.
    """
    weights = body.weights_of("Pin")
    counts = np.diff(sources.indptr)
    least = np.minimum.reduceat(np.append(weights[sources.indices], 1), sources.indptr[:-1])
    is_hung = isinstance(body, Rope) or (len(weights) <= 4 and weights.min() >= FULL_PIN)
    return np.where(counts == 1 if is_hung else counts > 0, least, 0)


def of_cloth(body: Cloth) -> SimulatedMesh:
    """Return a cloth's triangles, welded and remeshed to its spacing."""
    points, sources = body.skin_positions, skin_sources(body)
    if body.added_interpolation is None and len(body.added_vertices):  # They follow their nearest vertices.
        nearest = KDTree(body.positions).query(points)[1][:, None]
        sources = _weighted_sums(nearest, np.ones(nearest.shape), sources.shape)
    pins = pins_of(body, sources)
    welds = _welds(points, pins, _WELD_DISTANCE * body.spacing)
    skin_faces = _distinct(welds[body.skin_faces])
    if not len(skin_faces):
        raise RidgeliftError("its faces have no area, and cloth needs some")
    remesher = Remesher(points, skin_faces, pins >= FULL_PIN)
    remesher.remesh(body.spacing)
    kept, numbers, pieces = _ordered(remesher.points, remesher.faces)
    nodes, faces = remesher.points[kept], numbers[remesher.faces]
    on_skin = _weighted_sums(*remesher.on_original(kept), (len(nodes), len(points)))
    sources = on_skin @ sources
    faces = _ordered_elements(nodes, faces)
    near = numbers[remesher.merged[welds]]
    near[near < 0] = KDTree(nodes).query(points[near < 0])[1]  # These are on no face.
    skin = SheetSkin.of(nodes, faces, points, near, _MAX_BULGE * spacing_of(nodes, faces))
    skin = replace(
        skin, limit=StretchLimit.of(nodes, faces, points, skin_faces, near, welds, pins >= FULL_PIN)
    )
    return SimulatedMesh(nodes, faces, pieces, sources, pins_of(body, sources), skin)


def of_rope(body: Rope) -> SimulatedMesh:
    """Return a rope's segments: its edges welded, the long ones divided, and runs of short ones joined."""
    points, segments, ends, fractions = body.divided
    weights = np.column_stack([1 - fractions, fractions])
    sources = _weighted_sums(ends, weights, (len(points), len(body.positions)))
    pins = pins_of(body, sources)
    # Only the user's vertices are welded. Cords that merely cross are not knotted.
    own = np.unique(body.edges)
    welds = np.arange(len(points))
    welds[own] = own[_welds(points[own], pins[own], _WELD_DISTANCE * body.spacing)]
    segments = _distinct(welds[segments])
    if not len(segments):
        raise RidgeliftError("its edges have no length, and a rope needs some")
    chains = []
    places = np.full(len(points), -1.0)  # of each point, as an index with a fraction into the joined chains
    first = 0
    for chain in _chains(segments, len(points)):
        distances = np.append(0, np.cumsum(lengths_of(points, np.column_stack([chain[:-1], chain[1:]]))))
        stops = _thinned(
            distances, pins[chain] >= FULL_PIN, _MIN_SEGMENT * body.spacing, chain[0] == chain[-1]
        )
        places[chain] = first + np.interp(distances, distances[stops], np.arange(len(stops)))
        chains.append(chain[stops])
        first += len(stops)
    segments = np.vstack([np.column_stack([chain[:-1], chain[1:], chain[1:]]) for chain in chains])
    kept, numbers, pieces = _ordered(points, segments)
    skin_places = np.full(len(body.skin_positions), -1.0)
    skin_places[own] = places[welds[own]]
    nodes = points[kept]
    skin = RopeSkin.of(nodes, [numbers[chain] for chain in chains], body.skin_positions, skin_places)
    segments = _ordered_elements(nodes, numbers[segments])
    return SimulatedMesh(nodes, segments, pieces, sources[kept], pins[kept], skin)


def _weighted_sums(columns: Integers, weights: Floats, shape: tuple[int, int]) -> csr_array:
    """Return a matrix whose first rows have these weights in these columns, without the negligible ones."""
    rows, slots = np.nonzero(weights > _MIN_WEIGHT)
    return csr_array((weights[rows, slots], (rows, columns[rows, slots])), shape)


def _welds(points: Floats, pins: Floats, distance: float) -> Integers:
    """Return for each point the most firmly pinned of those that coincide with it."""
    bins = np.rint((points - points[0]) / distance).astype(np.int64)
    order = np.lexsort(bins.T)
    is_first = np.append(True, np.diff(bins[order], axis=0).any(axis=1))
    distinct = points[order[is_first]]
    pairs = KDTree(distinct, balanced_tree=False).query_pairs(distance, output_type="ndarray")
    labels = np.empty(len(points), int)
    labels[order] = connected_components(pairs[:, 0], pairs[:, 1], len(distinct))[np.cumsum(is_first) - 1]
    firmest = np.lexsort((-pins, labels))
    return firmest[np.unique(labels[firmest], return_index=True)[1]][labels]


def _distinct(elements: Integers) -> Integers:
    """Return the faces or segments without those that have a vertex twice, or repeat another."""
    rows = np.sort(elements, axis=1)
    order = np.lexsort(rows.T)
    is_first = np.append(True, np.diff(rows[order], axis=0).any(axis=1))
    return elements[np.sort(order[is_first & np.diff(rows[order], axis=1).all(axis=1)])]


def _ordered(points: Floats, elements: Integers) -> tuple[Integers, Integers, Integers]:
    """Return the points that are in use in their new order, each point's new index or -1, and the pieces."""
    used = np.unique(elements)
    labels = connected_components(elements[:, :2], elements[:, 1:], len(points))
    centred = points[used] - points[used[0]]
    used = used[bvh.build(centred, centred)[0]]
    used = used[np.argsort(labels[used], kind="stable")]
    numbers = np.full(len(points), -1)
    numbers[used] = np.arange(len(used))
    return used, numbers, np.unique(labels[used], return_inverse=True)[1]


def _ordered_elements(nodes: Floats, elements: Integers) -> Integers:
    """Return the elements in the order of a bounding volume hierarchy over them."""
    corners = nodes[elements] - nodes[0]
    return elements[bvh.build(corners.min(axis=1), corners.max(axis=1))[0]]


def _chains(segments: Integers, count: int) -> list[Integers]:
    """Return the points along each run of segments between two ends or knots, and around each ring."""
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for start, end in segments.tolist():
        neighbours[start].append(end)
        neighbours[end].append(start)
    is_plain = [len(around) == 2 for around in neighbours]
    chains = []
    for start in sorted(range(count), key=is_plain.__getitem__):
        while neighbours[start]:
            chain = [start]
            while len(chain) == 1 or (is_plain[chain[-1]] and neighbours[chain[-1]]):
                following = neighbours[chain[-1]].pop()
                neighbours[following].remove(chain[-1])
                chain.append(following)
            chains.append(np.array(chain))
    return chains


def _thinned(distances: Floats, is_pinned: Mask, shortest: float, is_ring: bool) -> list[int]:
    """Return which points of a chain to keep, given their distances along it.

    Those are its ends, the ends of each pinned run, and others that are at least `shortest` apart.
    """
    if len(distances) == 2:
        return [0, 1]
    shortest = min(shortest, distances[-1] / 4) if is_ring else shortest
    is_needed = np.r_[True, is_pinned[1:-1] & ~(is_pinned[:-2] & is_pinned[2:]), True]
    kept = [0]
    for index in range(1, len(distances)):
        is_far = distances[index] - distances[kept[-1]] >= shortest
        if is_needed[index] and not (is_far or is_needed[kept[-1]] or is_ring):
            kept.pop()
        if is_far or is_needed[index]:
            kept.append(index)
    return kept
