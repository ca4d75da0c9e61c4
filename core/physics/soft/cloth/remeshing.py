"""Giving a triangle mesh edges of about one length, by isotropic remeshing (Botsch and Kobbelt 2004).

The result keeps the mesh's boundaries, its corners and its pins. Each new point lies on one of the
original faces. An edge that does not have exactly two faces counts as a boundary.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ....geometry.closest_points import barycentric, closest_on_triangle
from ....geometry.vectors import cross, dot, length, load_row, store_row, subtract
from ....runtime.arrays import Floats, Integers, Mask
from ....runtime.errors import RidgeliftError
from ....runtime.kernels import inline, kernel

# These are in spacings.
_SHORTEST, _LONGEST = 0.85, 1.5
_KEPT_LONGEST = 2.3  # of a mesh that is left as it is, which is the diagonal of a square that needs no cut
_KEPT_SHORTEST, _KEPT_QUANTILES = (0.15, 0.68), (0, 0.1)

_RELAXATION_ROUNDS = 4
_RELAXATION = 1.3  # The middle of a point's faces is only two thirds of the way to that of its neighbours.
_SMOOTH = 0.85  # the mean squared cosine between the normals around a point
_SETTLED = 0.98  # of the faces, left by a round of collapses
_MAX_FACES = 3_000_000
_COLLAPSE_ROUNDS = 16
_FLIP_ROUNDS = 12
_CORNER_COSINE = 0.75  # of the turn of a boundary
_FLAT_COSINE = 0.93  # between two faces whose edge may be flipped
_FLIP_COTANGENT = -0.2  # The two angles opposite an edge have to exceed 180° by a margin.
_COCIRCULAR = 0.6  # the sum of their cotangents, below which the valences count too
_VALENCE_WEIGHT = 0.2
_COLLAPSE_COSINE = 0.75  # between a face's normals before and after a collapse
_CRUMPLED_COSINE = 0.1  # the same, for an edge of under half the shortest length
_MIN_ASPECT = 0.15  # a face's height over its longest edge
_REMOVED = -1


def edges_of(faces: Integers) -> tuple[Integers, Integers]:
    """Return the (edges, 2) distinct edges, and the (faces, 3) edge that starts at each corner."""
    starts, ends = faces.astype(np.int64), np.roll(faces, -1, axis=1)
    count = faces.max(initial=0) + 1
    keys, inverse = np.unique(
        np.minimum(starts, ends) * count + np.maximum(starts, ends), return_inverse=True
    )
    return np.column_stack(np.divmod(keys, count)), inverse.reshape(faces.shape)


def face_pairs(face_edges: Integers) -> Integers:
    """Return (pairs, 2) flat indices of the corners at which two faces start an edge that they share."""
    order = np.argsort(face_edges, axis=None, kind="stable")
    is_shared = np.diff(face_edges.flat[order]) == 0
    return np.column_stack([order[:-1][is_shared], order[1:][is_shared]])


def hinge_nodes(faces: Integers, pairs: Integers) -> Integers:
    """Return (pairs, 4): the ends of each pair's edge, and then the third corner of each of its faces."""
    following, opposite = np.roll(faces, -1, axis=1), np.roll(faces, 1, axis=1)
    return np.column_stack([faces.flat[pairs[:, 0]], following.flat[pairs[:, 0]], opposite.flat[pairs]])


def faces_around(faces: Integers, count: int) -> tuple[Integers, Integers]:
    """Return where each of `count` vertices starts in a list of the faces around them, and that list."""
    starts = np.append(0, np.cumsum(np.bincount(faces.ravel(), minlength=count)))
    return starts, np.argsort(faces, axis=None, kind="stable") // 3


def lengths_of(points: Floats, edges: Integers) -> Floats:
    """Return the length of each edge."""
    return np.linalg.norm(points[edges[:, 1]] - points[edges[:, 0]], axis=1)


def nearest_on_surface(
    rest: Floats, faces: Integers, points: Floats, near: Integers
) -> tuple[Integers, Floats]:
    """Return the face nearest to each point and its barycentric weights there, given a vertex `near` each.

    The search goes along the surface, so that it never ends on another layer.
    """
    starts, around = faces_around(faces, len(rest))
    on_faces, weights = around[starts[near]], np.empty(points.shape)
    _find_faces(rest, faces, starts, around, points, on_faces, weights)
    return on_faces, weights


@kernel
def _find_faces(
    rest: Floats,
    faces: Integers,
    starts: Integers,
    around: Integers,
    points: Floats,
    on_faces: Integers,
    weights: Floats,
) -> None:
    """Walk each point's entry in `on_faces` to the nearest face, and write its weights there."""
    for index in range(len(points)):
        point = load_row(points, index)
        least, searched = 1e300, -1
        while searched != on_faces[index]:
            searched = on_faces[index]
            for node in faces[searched]:
                for face in around[starts[node] : starts[node + 1]]:
                    a, b = load_row(rest, faces[face, 0]), load_row(rest, faces[face, 1])
                    c = load_row(rest, faces[face, 2])
                    closest = closest_on_triangle(point, a, b, c)
                    squared = dot(subtract(point, closest), subtract(point, closest))
                    if squared < least:
                        least, on_faces[index] = squared, face
                        u, v = barycentric(closest, a, b, c)
                        store_row(weights, index, (1 - u - v, u, v))


@dataclass
class Remesher:
    """A mesh that is being remeshed. Points that a collapse has removed stay in the arrays."""

    points: Floats
    faces: Integers
    is_pinned: Mask

    def __post_init__(self) -> None:
        self._original = self.points, self.faces.astype(np.int64)
        self.points, self.faces = self.points.copy(), self.faces.copy()
        self._origins = np.arange(len(self.points))  # for each point, an original one nearby
        self.merged = np.arange(len(self.points))  # and the one that remains of those it was merged with

    def remesh(self, spacing: float) -> None:
        """Change the mesh, unless it is nearly right already. Then it shows just what is simulated."""
        lengths = lengths_of(self.points, edges_of(self.faces)[0])
        if (np.quantile(lengths, _KEPT_QUANTILES) >= np.multiply(_KEPT_SHORTEST, spacing)).all() and (
            lengths.max() <= _KEPT_LONGEST * spacing
        ):
            return
        # Flipping between the levels keeps slivers from being cut into countless smaller slivers.
        longest = lengths.max()
        while longest > _LONGEST * spacing:
            self._split(max(longest / 2, _LONGEST * spacing))
            if len(self.faces) > _MAX_FACES:
                raise RidgeliftError("its faces are too long and thin to be cloth")
            self._flip()
            longest = min(lengths_of(self.points, edges_of(self.faces)[0]).max(), 0.8 * longest)
        for _ in range(_RELAXATION_ROUNDS):
            self._split(_LONGEST * spacing)
            ranks = self._ranks()
            for _ in range(_COLLAPSE_ROUNDS):
                count = len(self.faces)
                self._collapse(spacing, ranks)
                self._flip(rounds=1)
                if len(self.faces) > _SETTLED * count:
                    break
            self._relax(~ranks.any(axis=1))
            self._flip(rounds=3)
        while (self.merged != self.merged[self.merged]).any():
            self.merged = self.merged[self.merged]

    def on_original(self, points: Integers) -> tuple[Integers, Floats]:
        """Return the corners of the original face nearest to each of some points, and their weights."""
        rest, faces = self._original
        on_faces, weights = nearest_on_surface(rest, faces, self.points[points], self._origins[points])
        return faces[on_faces], weights

    def _relax(self, is_free: Mask) -> None:
        """Move each free point where the surface is smooth towards the middle of its faces."""
        used, faces = np.unique(self.faces, return_inverse=True)
        faces, points = faces.reshape(-1, 3), self.points[used]
        a, b, c = points[faces.T]
        normals = np.cross(b - a, c - a)
        areas = np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
        means = csr_array((areas.repeat(3), (faces.ravel(), np.arange(len(faces)).repeat(3))))
        totals = means.sum(axis=1)[:, None]
        normals /= areas
        # This projects on the normal whichever way the faces are turned, and is shorter at a crease.
        projections = (means @ (normals[:, :, None] * normals[:, None]).reshape(-1, 9) / totals).reshape(
            -1, 3, 3
        )
        steps = _RELAXATION * (means @ (a + b + c) / (3 * totals) - points)
        is_moved = is_free[used] & ((projections**2).sum(axis=(1, 2)) > _SMOOTH)
        self.points[used[is_moved]] += (steps - np.einsum("pij,pj->pi", projections, steps))[is_moved]
        corners, weights = self.on_original(used)
        self._origins[used] = corners[:, 0]
        self.points[used] = np.einsum("pc,pcx->px", weights, self._original[0][corners])

    def _split(self, max_length: float) -> None:
        """Halve each edge that is longer than `max_length`."""
        edges, face_edges = edges_of(self.faces)
        lengths = lengths_of(self.points, edges)
        is_long = lengths > max_length
        midpoints = len(self.points) + np.cumsum(is_long) - 1
        first, second = edges[is_long].T
        self.points = np.vstack([self.points, (self.points[first] + self.points[second]) / 2])
        self._origins = np.append(self._origins, self._origins[first])
        self.merged = np.append(self.merged, midpoints[is_long])
        self.is_pinned = np.append(self.is_pinned, self.is_pinned[first] & self.is_pinned[second])
        lengths = np.append(lengths * is_long, 0)  # The last stands for every edge that is new.
        faces = self.faces
        for _ in range(3):
            rolled = (lengths[face_edges].argmax(axis=1)[:, None] + np.arange(3)) % 3
            faces, face_edges = (np.take_along_axis(rows, rolled, 1) for rows in (faces, face_edges))
            is_cut = lengths[face_edges[:, 0]] > 0
            (a, b, c), (ab, bc, ca) = faces[is_cut].T, face_edges[is_cut].T
            middle, new = midpoints[ab], np.full_like(ab, -1)
            faces = np.vstack([faces[~is_cut], np.transpose([a, middle, c]), np.transpose([middle, b, c])])
            face_edges = np.vstack(
                [face_edges[~is_cut], np.transpose([new, new, ca]), np.transpose([new, bc, new])]
            )
        self.faces = faces

    def _flip(self, rounds: int = _FLIP_ROUNDS) -> None:
        """Flip edges between nearly coplanar faces, towards the Delaunay triangulation."""
        count = len(self.points)
        for _ in range(rounds):
            edges, face_edges = edges_of(self.faces)
            pairs = face_pairs(face_edges)
            pairs = pairs[np.bincount(face_edges.ravel())[face_edges.flat[pairs[:, 0]]] == 2]
            nodes = hinge_nodes(self.faces, pairs)
            a, b, c, d = self.points[nodes.T]
            normals = np.cross(a - c, b - c), np.cross(b - d, a - d)
            areas = np.linalg.norm(normals, axis=2) + 1e-30
            cotangents = ((a - c) * (b - c)).sum(axis=1) / areas[0] + ((a - d) * (b - d)).sum(axis=1) / areas[
                1
            ]
            is_flat = (normals[0] * normals[1]).sum(axis=1) > _FLAT_COSINE * areas.prod(axis=0)
            is_flat |= areas.min(axis=0) < 1e-6 * areas.max(axis=0)  # One of them has no normal.
            # Six edges at each point make a sheet bend alike in every direction.
            valences = np.bincount(edges.ravel(), 1 + (np.bincount(face_edges.ravel()) != 2).repeat(2))
            is_convex = (np.cross(d - a, c - a) * np.cross(c - b, d - b)).sum(axis=1) > 0
            is_free = is_convex & (np.abs(cotangents) < _COCIRCULAR)
            cotangents -= _VALENCE_WEIGHT * is_free * (valences[nodes] @ (1, 1, -1, -1) - 2)
            chosen = np.flatnonzero(is_flat & (cotangents < _FLIP_COTANGENT))
            chosen = chosen[np.argsort(cotangents[chosen], kind="stable")]
            keys = np.sort(nodes[chosen, 2:], axis=1) @ (count, 1)
            # A face takes part in one flip, which is its worst, and no edge is made twice.
            best = np.full(len(self.faces), len(chosen))
            is_new = ~np.isin(keys, edges @ (count, 1))
            is_new &= np.isin(np.arange(len(keys)), np.unique(keys, return_index=True)[1])
            chosen = chosen[is_new]
            order = np.arange(len(chosen))[:, None]
            np.minimum.at(best, pairs[chosen] // 3, order)
            chosen = chosen[(best[pairs[chosen] // 3] == order).all(axis=1)]
            if not len(chosen):
                return
            self.faces[pairs[chosen, 0] // 3] = nodes[chosen][:, [0, 3, 2]]
            self.faces[pairs[chosen, 1] // 3] = nodes[chosen][:, [3, 1, 2]]

    def _ranks(self) -> Integers:
        """Return (points, 2) ranks, for the outline and for the pins. No point merges into a lower one."""
        edges, face_edges = edges_of(self.faces)
        count = len(self.points)
        boundary = edges[np.bincount(face_edges.ravel()) != 2]
        tangents = np.diff(self.points[boundary], axis=1) / lengths_of(self.points, boundary)[:, None, None]
        turns = np.zeros((count, 3))
        np.add.at(turns, boundary, tangents * [[1], [-1]])
        degrees = np.bincount(boundary.ravel(), minlength=count)
        is_corner = (degrees != 2) | ((turns**2).sum(axis=1) > 2 - 2 * _CORNER_COSINE)
        pinned = np.bincount(edges.ravel(), self.is_pinned[edges[:, ::-1]].ravel(), count)  # neighbours
        has_free = pinned < np.bincount(edges.ravel(), minlength=count)
        return np.column_stack(
            [(degrees > 0) * (1 + is_corner), self.is_pinned * (1 + has_free + (pinned < 2))]
        )

    def _collapse(self, spacing: float, ranks: Integers) -> None:
        """Collapse as many of the short edges as have no end in common."""
        edges, face_edges = edges_of(self.faces)
        is_boundary = np.bincount(face_edges.ravel()) != 2
        lengths = lengths_of(self.points, edges)
        short = np.flatnonzero(lengths < _SHORTEST * spacing)
        short = short[np.argsort(lengths[short].astype(np.float32), kind="stable")]
        moves = np.hstack([edges[short], edges[short, ::-1]]).reshape(-1, 2)
        is_allowed = (ranks[moves[:, 0]] <= ranks[moves[:, 1]]).all(axis=1)
        is_allowed &= (ranks[moves[:, 0], 0] == 0) | is_boundary[short].repeat(2)
        faces = np.ascontiguousarray(self.faces, np.int64)
        starts, around = faces_around(faces, len(self.points))
        is_locked = np.zeros(len(self.points), bool)
        _collapse_edges(
            self.points, faces, starts, around, moves[is_allowed], spacing, is_locked, self.merged
        )
        self.faces = faces[faces[:, 0] != _REMOVED]


@kernel
def _collapse_edges(
    points: Floats,
    faces: Integers,
    starts: Integers,
    around: Integers,
    moves: Integers,
    spacing: float,
    is_locked: Mask,
    merged: Integers,
) -> None:
    """Merge the first point of each move into the second, where that spoils no face."""
    for index in range(len(moves)):
        old, new = moves[index, 0], moves[index, 1]
        if is_locked[old] or is_locked[new]:
            continue
        own, others = around[starts[old] : starts[old + 1]], around[starts[new] : starts[new + 1]]
        if not _can_collapse(points, faces, own, others, old, new, spacing):
            continue
        is_locked[old] = is_locked[new] = True
        merged[old] = new
        for face in own:
            is_removed = _has(faces, face, new)
            for corner in range(3):
                if is_removed or faces[face, corner] == old:
                    faces[face, corner] = _REMOVED if is_removed else new


@inline
def _has(faces: Integers, face: int, point: int) -> bool:
    return bool(faces[face, 0] == point or faces[face, 1] == point or faces[face, 2] == point)


@inline
def _can_collapse(
    points: Floats, faces: Integers, own: Integers, others: Integers, old: int, new: int, spacing: float
) -> bool:
    """Return whether `old`, whose faces are `own`, can move to `new`, whose faces are `others`."""
    before, after = load_row(points, old), load_row(points, new)
    is_crumpled = length(subtract(after, before)) < _SHORTEST * spacing / 2
    kept = 0
    for face in own:
        if faces[face, 0] == _REMOVED or _has(faces, face, new):
            continue
        kept += 1
        corner = (faces[face, 1] == old) + 2 * (faces[face, 2] == old)
        first, second = faces[face, (corner + 1) % 3], faces[face, (corner + 2) % 3]
        b, c = load_row(points, first), load_row(points, second)
        was, normal = cross(subtract(b, before), subtract(c, b)), cross(subtract(b, after), subtract(c, b))
        longest = max(length(subtract(b, after)), length(subtract(c, after)))
        cosine = _CRUMPLED_COSINE if is_crumpled else _COLLAPSE_COSINE
        if longest > _LONGEST * spacing or dot(was, normal) < cosine * length(was) * length(normal):
            return False
        if length(normal) <= min(_MIN_ASPECT * max(longest, length(subtract(c, b))) ** 2, length(was) / 2):
            return False
        # A neighbour of both has to be on a face that goes, or the surface would be pinched there.
        for neighbour in (first, second):
            is_shared = is_on_edge = False
            for other in others:
                if _has(faces, other, first) and _has(faces, other, second):
                    return False
                if _has(faces, other, neighbour):
                    is_shared = True
                    is_on_edge |= _has(faces, other, old)
            if is_shared and not is_on_edge:
                return False
    return kept > 0
