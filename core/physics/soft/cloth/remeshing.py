"""Giving a triangle mesh edges of about one length, by splits, collapses and flips (Botsch and Kobbelt 2004).

The result keeps the mesh's boundaries, its corners and its pins. No vertex is moved, so each new point is a
weighted sum of the old ones. An edge that does not have exactly two faces counts as a boundary.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from ....geometry.vectors import cross, dot, length, load_row, subtract
from ....runtime.arrays import Floats, Integers, Mask
from ....runtime.errors import RidgeliftError
from ....runtime.kernels import inline, kernel

_SHORTEST, _LONGEST = 0.7, 1.6  # spacings
_MAX_FACES = 3_000_000
_COLLAPSE_ROUNDS = 16
_FLIP_ROUNDS = 12
_CORNER_COSINE = 0.75  # of the turn of a boundary
_FLAT_COSINE = 0.93  # between two faces whose edge may be flipped
_FLIP_COTANGENT = -0.2  # The two angles opposite an edge have to exceed 180° by a margin.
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


@dataclass
class Remesher:
    """A mesh that is being remeshed. Points that a collapse has removed stay in the arrays."""

    points: Floats
    faces: Integers
    sources: csr_array  # (points, any): each point as a weighted sum, which a split averages
    is_pinned: Mask

    def remesh(self, spacing: float) -> Integers:
        """Change the mesh, and return for each point the remaining one that it has been merged into."""
        # Flipping between the levels keeps slivers from being cut into countless smaller slivers.
        longest = lengths_of(self.points, edges_of(self.faces)[0]).max()
        while longest > _LONGEST * spacing:
            self._split(max(longest / 2, _LONGEST * spacing))
            if len(self.faces) > _MAX_FACES:
                raise RidgeliftError("its faces are too long and thin to be cloth")
            self._flip()
            longest = min(lengths_of(self.points, edges_of(self.faces)[0]).max(), 0.8 * longest)
        merged = np.arange(len(self.points))
        ranks = self._ranks()
        for _ in range(_COLLAPSE_ROUNDS):
            count = len(self.faces)
            self._collapse(spacing, ranks, merged)
            if len(self.faces) == count:
                break
            self._flip(rounds=2)
        self._flip()
        while (merged != merged[merged]).any():
            merged = merged[merged]
        return merged

    def _split(self, max_length: float) -> None:
        """Halve each edge that is longer than `max_length`."""
        edges, face_edges = edges_of(self.faces)
        lengths = lengths_of(self.points, edges)
        is_long = lengths > max_length
        midpoints = len(self.points) + np.cumsum(is_long) - 1
        first, second = edges[is_long].T
        self.points = np.vstack([self.points, (self.points[first] + self.points[second]) / 2])
        self.sources = vstack([self.sources, (self.sources[first] + self.sources[second]) / 2], "csr")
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

    def _collapse(self, spacing: float, ranks: Integers, merged: Integers) -> None:
        """Collapse as many of the short edges as have no end in common, and note that in `merged`."""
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
        _collapse_edges(self.points, faces, starts, around, moves[is_allowed], spacing, is_locked, merged)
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
