"""Joining tiles with no crack: each starts from the borders that its finished neighbours have.

Each tile refines some faces of one coarse mesh. A chain is the vertices that a tile has added along one
coarse edge of its border, which the tile across that edge must then use too.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ....geometry.mesh import Mesh
from ....runtime.arrays import Floats, Integers, Mask
from ...terrain_mesh import Terrain
from .coarse_mesh import CoarseMesh


@dataclass(frozen=True)
class TileStart(Mesh):
    """A tile's part of the coarse mesh, with the vertices that finished neighbours have put on its border."""

    seams: Mask  # half-edges that a neighbour has fixed
    is_pinned: Mask  # vertices whose heights a neighbour has fixed
    indices: Integers  # its vertices' indices in the whole terrain, or -1


@dataclass(frozen=True)
class FinishedTile:
    """A tile's refined mesh, with what is needed to weld it to its neighbours."""

    terrain: Terrain
    border: Integers  # (n, 2): the tail and head of each half-edge on its border
    kept: Integers  # (n, 2): each border vertex of the `TileStart`, by its index there and here


class TileMerger:
    """The source of each tile's starting mesh, and the store of the finished tiles.

    The coarse mesh's vertices have the first indices in the whole terrain.
    """

    def __init__(self, coarse_mesh: CoarseMesh) -> None:
        self._faces = coarse_mesh.faces
        self._count = len(coarse_mesh.vertices)
        self._corners = coarse_mesh.vertices.copy()
        self._is_fixed = np.zeros(self._count, bool)
        # The indices and positions of the vertices that a tile has added along an edge of the coarse mesh.
        self._chains: dict[tuple[int, int], tuple[list[int], Floats]] = {}
        self._pieces: list[tuple[Terrain, Integers]] = []

    def start_of(self, coarse_faces: Integers) -> TileStart:
        """Return the starting mesh of the tile that has these coarse faces.

        A face that a finished tile has put vertices on becomes a fan round its centre.
        """
        corner_indices = np.unique(self._faces[coarse_faces])
        indices = corner_indices.tolist()
        pinned = self._is_fixed[corner_indices].tolist()
        vertices = [self._corners[corner_indices]]
        faces = []
        seams = []
        for corners, local in zip(
            self._faces[coarse_faces].tolist(),
            np.searchsorted(corner_indices, self._faces[coarse_faces]).tolist(),
            strict=True,
        ):
            ring = []
            is_seam = []
            for side in range(3):
                # The neighbour went along this edge the other way.
                chain = self._chains.get((corners[(side + 1) % 3], corners[side]))
                added, positions = chain or ([], np.empty((0, 3)))
                ring += [local[side], *range(len(indices), len(indices) + len(added))]
                is_seam += [chain is not None] * (len(added) + 1)
                indices = indices + added[::-1]
                pinned = pinned + [True] * len(added)
                if added:
                    vertices.append(positions[::-1])
            if len(ring) == 3:
                faces.append(ring)
                seams.append(is_seam)
                continue
            faces += [[tail, head, len(indices)] for tail, head in pairwise([*ring, ring[0]])]
            seams += [[is_outer_seam, False, False] for is_outer_seam in is_seam]
            indices = [*indices, -1]
            pinned = [*pinned, False]
            vertices.append(self._corners[corners].mean(axis=0, keepdims=True))
        return TileStart(
            np.vstack(vertices), np.array(faces), np.array(seams), np.array(pinned), np.array(indices)
        )

    def add(self, start: TileStart, piece: FinishedTile) -> None:
        """Take in a finished tile, and remember its border for the neighbours that are still to come.

        `start` is the mesh that `start_of` gave for it.
        """
        vertices = piece.terrain.vertices
        start_indices, tile_indices = piece.kept.T
        indices = self._count + np.arange(len(vertices))
        indices[tile_indices] = start.indices[start_indices]
        self._count += len(vertices)
        newly_fixed = tile_indices[~start.is_pinned[start_indices]]
        self._corners[indices[newly_fixed]] = vertices[newly_fixed]
        self._is_fixed[indices[newly_fixed]] = True
        # The border is walked from each vertex of the coarse mesh to the next.
        corner_set = set(tile_indices[indices[tile_indices] < len(self._corners)].tolist())
        next_vertex = dict(piece.border.tolist())
        for tail, head in (edge for edge in piece.border.tolist() if edge[0] in corner_set):
            chain = []
            while head not in corner_set:
                chain.append(head)
                head = next_vertex[head]
            ends = int(indices[tail]), int(indices[head])
            if self._chains.pop(ends[::-1], None) is None:  # The tile across this edge is still to come.
                self._chains[ends] = indices[chain].tolist(), vertices[chain]
        self._pieces.append((piece.terrain, indices))

    def whole(self) -> Terrain:
        """Return all the tiles welded into one terrain, and forget them, so this can be called only once.

        A shared vertex is as its first tile made it.
        """
        terrain = Terrain.joined([piece for piece, _ in self._pieces])
        indices = np.concatenate([piece_indices for _, piece_indices in self._pieces])
        self._pieces.clear()
        _, firsts, welded = np.unique(indices, return_index=True, return_inverse=True)
        return replace(
            terrain,
            vertices=terrain.vertices[firsts],
            faces=welded.astype(np.int32)[terrain.faces],
            error=terrain.error[firsts],
            confidence=terrain.confidence[firsts],
        )
