"""Joining tiles with no crack: each starts from the borders that its finished neighbours have."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ....runtime.arrays import Floats, Integers, Mask
from ...terrain_mesh import Terrain
from .coarse_mesh import Layout


@dataclass(frozen=True)
class Start:
    """A tile's coarse mesh."""

    vertices: Floats
    faces: Integers
    seams: Mask  # half-edges that a neighbour has fixed
    is_pinned: Mask
    numbers: Integers  # of its vertices in the whole terrain, or -1


@dataclass(frozen=True)
class Piece:
    terrain: Terrain
    border: Integers  # its half-edges' tails and heads
    kept: Integers  # (n, 2): the vertices on the start's border, as numbered there and here


class Quilt:
    """The layout's vertices have the first numbers."""

    def __init__(self, layout: Layout) -> None:
        self._faces, self._count = layout.faces, len(layout.vertices)
        self._corners = layout.vertices.copy()
        self._is_fixed = np.zeros(self._count, bool)
        self._chains: dict[tuple[int, int], tuple[list[int], Floats]] = {}  # what was added along an edge
        self._pieces: list[tuple[Terrain, Integers]] = []

    def start_of(self, chosen: Integers) -> Start:
        """A face beside a finished tile becomes a fan from its middle."""
        own = np.unique(self._faces[chosen])
        numbers, pinned, vertices = own.tolist(), self._is_fixed[own].tolist(), [self._corners[own]]
        faces, seams = [], []
        for corners, local in zip(
            self._faces[chosen].tolist(), np.searchsorted(own, self._faces[chosen]).tolist(), strict=True
        ):
            ring, is_seam = [], []
            for side in range(3):
                chain = self._chains.get((corners[(side + 1) % 3], corners[side]))
                added, places = chain or ([], np.empty((0, 3)))
                ring += [local[side], *range(len(numbers), len(numbers) + len(added))]
                is_seam += [chain is not None] * (len(added) + 1)
                numbers, pinned = numbers + added[::-1], pinned + [True] * len(added)
                vertices += [places[::-1]] * bool(added)
            if len(ring) == 3:
                faces.append(ring)
                seams.append(is_seam)
                continue
            faces += [[tail, head, len(numbers)] for tail, head in pairwise([*ring, ring[0]])]
            seams += [[each, False, False] for each in is_seam]
            numbers, pinned = [*numbers, -1], [*pinned, False]
            vertices.append(self._corners[corners].mean(axis=0, keepdims=True))
        return Start(
            np.vstack(vertices), np.array(faces), np.array(seams), np.array(pinned), np.array(numbers)
        )

    def add(self, start: Start, piece: Piece) -> None:
        vertices, (before, after) = piece.terrain.vertices, piece.kept.T
        numbers = self._count + np.arange(len(vertices))
        numbers[after], self._count = start.numbers[before], self._count + len(vertices)
        first = after[~start.is_pinned[before]]
        self._corners[numbers[first]], self._is_fixed[numbers[first]] = vertices[first], True
        is_corner = set(after[numbers[after] < len(self._corners)].tolist())
        onward = dict(piece.border.tolist())
        for tail, head in (edge for edge in piece.border.tolist() if edge[0] in is_corner):
            chain = []
            while head not in is_corner:
                chain.append(head)
                head = onward[head]
            ends = int(numbers[tail]), int(numbers[head])
            if self._chains.pop(ends[::-1], None) is None:
                self._chains[ends] = numbers[chain].tolist(), vertices[chain]
        self._pieces.append((piece.terrain, numbers))

    def whole(self) -> Terrain:
        """A shared vertex is as its first tile made it."""
        terrain = Terrain.joined([each for each, _ in self._pieces])
        numbers = np.concatenate([each for _, each in self._pieces])
        self._pieces.clear()
        _, firsts, welded = np.unique(numbers, return_index=True, return_inverse=True)
        return replace(
            terrain,
            vertices=terrain.vertices[firsts],
            faces=welded.astype(np.int32)[terrain.faces],
            error=terrain.error[firsts],
            confidence=terrain.confidence[firsts],
        )
