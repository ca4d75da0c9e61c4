"""From the nodes of a cloth or a rope to its skin, which is the mesh that is seen.

Both kinds of skin have `nodes` and `weights`, which give each vertex to first order as a weighted sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from ....geometry.vectors import (
    ZERO,
    add,
    add_scaled,
    cross,
    dot,
    load_row,
    normalized,
    store_row,
    subtract,
    weighted_sum,
)
from ....runtime.arrays import Floats, Integers
from ....runtime.kernels import kernel
from ..blending import blend_skin, parallel_transport
from .remeshing import nearest_on_surface
from .strain_limiting import StretchLimit

_PHONG_FACTOR = 0.5  # It puts the middle of a chord on its circle.
_NEAREST_SEGMENTS = 8  # whose middles are nearest to a vertex, among which the nearest segment is sought


@dataclass(frozen=True)
class SheetSkin:
    """Vertices on curved triangles, by Phong tessellation (Boubekeur and Alexa 2008)."""

    faces: Integers
    signs: Floats  # (faces, 3): whether a face's normal counts for or against that of each corner's node
    on_faces: Integers  # the face of each vertex
    weights: Floats  # (vertices, 3), barycentric
    offsets: Floats  # (vertices, 3) from the curved triangle: along its first edge, across it, and above it

    max_bulge: float  # m by which a curved triangle may leave the flat one, which is what collides
    limit: StretchLimit | None = None

    @property
    def nodes(self) -> Integers:
        return self.faces[self.on_faces]

    @classmethod
    def of(cls, rest: Floats, faces: Integers, points: Floats, near: Integers, max_bulge: float) -> Self:
        """Return the skin of these points, given a node `near` each."""
        on_faces, weights = nearest_on_surface(rest, faces, points, near)
        a, b, c = rest[faces.T]
        normals = np.cross(b - a, c - a)
        sums = np.zeros(rest.shape)
        sums[faces] = 1e-3 * normals[:, None]  # Faces that are flipped could cancel the others.
        np.add.at(sums, faces, normals[:, None])
        signs = np.copysign(1, np.einsum("fx,fcx->fc", normals, sums[faces]))

        def at_rest(offset: Floats) -> Floats:
            return cls(faces, signs, on_faces, weights, np.tile(offset, (len(points), 1)), max_bulge).deform(
                rest[None]
            )[0]

        surface = at_rest(np.zeros(3))
        offsets = np.transpose(
            [((at_rest(axis) - surface) * (points - surface)).sum(1) for axis in np.eye(3)]
        )
        return cls(faces, signs, on_faces, weights, np.ascontiguousarray(offsets), max_bulge)

    def deform(self, positions: Floats, vertices: Integers | slice = slice(None)) -> Floats:
        """Return (frames, vertices, 3) world positions of the skin, from (frames, nodes, 3) of the nodes."""
        skin, normals = np.empty(self.weights.shape), np.empty(positions.shape[1:])
        deformed = np.empty((len(positions), *skin[vertices].shape))
        for frame, nodes in enumerate(np.ascontiguousarray(positions, float)):
            _tessellate(
                nodes,
                self.faces,
                self.signs,
                self.on_faces,
                self.weights,
                self.offsets,
                self.max_bulge,
                normals,
                skin,
            )
            if self.limit:
                self.limit.apply(nodes, skin)
            deformed[frame] = skin[vertices]
        return deformed


@kernel
def _tessellate(
    nodes: Floats,
    faces: Integers,
    signs: Floats,
    on_faces: Integers,
    weights: Floats,
    offsets: Floats,
    max_bulge: float,
    normals: Floats,
    deformed: Floats,
) -> None:
    """Write the skin to `deformed`. `normals` is scratch space, with a row for each node."""
    for node in range(len(normals)):
        store_row(normals, node, ZERO)
    for face in range(len(faces)):
        a = load_row(nodes, faces[face, 0])
        normal = cross(
            subtract(load_row(nodes, faces[face, 1]), a), subtract(load_row(nodes, faces[face, 2]), a)
        )
        for corner in range(3):
            node = faces[face, corner]
            store_row(normals, node, add_scaled(load_row(normals, node), normal, signs[face, corner]))
    for node in range(len(normals)):
        store_row(normals, node, normalized(load_row(normals, node)))
    for vertex in range(len(on_faces)):
        face = on_faces[vertex]
        a, b = load_row(nodes, faces[face, 0]), load_row(nodes, faces[face, 1])
        corners = a, b, load_row(nodes, faces[face, 2])
        flat = weighted_sum(corners, load_row(weights, vertex))
        up = bulge = ZERO
        for corner in range(3):
            normal, weight = load_row(normals, faces[face, corner]), weights[vertex, corner]
            height = dot(subtract(flat, corners[corner]), normal)
            bulge = add_scaled(bulge, normal, -_PHONG_FACTOR * weight * height)
            up = add_scaled(up, normal, weight * signs[face, corner])
        # The bulge fades again in a tight fold, whose sides would otherwise pass through each other.
        point = add_scaled(flat, bulge, 1 / (1 + dot(bulge, bulge) / (2 * max_bulge) ** 2))
        up = normalized(up)
        across = normalized(cross(up, subtract(b, a)))
        offset = weighted_sum((cross(across, up), across, up), load_row(offsets, vertex))
        store_row(deformed, vertex, add(point, offset))


@dataclass(frozen=True)
class RopeSkin:
    """Vertices that follow chains of nodes, turned by frames that do not twist along a chain."""

    points: Floats  # the vertices at rest
    path: Integers  # the nodes of all the chains, after one that stands for no rotation
    path_rest: Floats
    chain_starts: Integers  # in `path`, and then its length
    slots: Integers  # (vertices, 4) in `path`
    weights: Floats  # (vertices, 4)

    @property
    def nodes(self) -> Integers:
        return self.path[self.slots]

    @classmethod
    def of(cls, rest: Floats, chains: Sequence[Integers], points: Floats, places: Floats) -> Self:
        """Return the skin of these points, given their indices with fractions into the joined chains.

        A point whose place is negative is bound to the nearest segment.
        """
        path = np.concatenate([[0], *chains])
        chain_starts = np.cumsum([1, *map(len, chains)])
        tails = np.setdiff1d(np.arange(1, len(path)), chain_starts - 1)
        places = places + 1
        if (is_loose := places < 1).any():
            starts, spans = rest[path[tails]], rest[path[tails + 1]] - rest[path[tails]]
            ranks = np.arange(min(_NEAREST_SEGMENTS, len(tails))) + 1
            near = KDTree(starts + spans / 2).query(points[is_loose], ranks)[1]
            arms = points[is_loose, None] - starts[near]
            along = ((arms * spans[near]).sum(axis=2) / (spans**2).sum(axis=1)[near]).clip(0, 1)
            best = ((arms - along[..., None] * spans[near]) ** 2).sum(axis=2).argmin(axis=1)
            places[is_loose] = (tails[near] + along)[np.arange(len(best)), best]
        slots = tails[np.searchsorted(tails, places, "right") - 1][:, None]
        weights = (1, 0, 0, 0) + (places[:, None] - slots) * (-1, 1, 0, 0)
        return cls(points, path, rest[path], chain_starts, slots + (0, 1, 0, 0), weights)

    def deform(self, positions: Floats, vertices: Integers | slice = slice(None)) -> Floats:
        """Return (frames, vertices, 3) world positions of the skin, from (frames, nodes, 3) of the nodes."""
        positions = np.ascontiguousarray(positions[:, self.path], float)
        rotations = np.zeros((*positions.shape[:2], 4))
        rotations[..., 0] = 1
        parallel_transport(self.path_rest, positions, self.chain_starts, rotations)
        points, slots, weights = (
            np.ascontiguousarray(array[vertices]) for array in (self.points, self.slots, self.weights)
        )
        deformed = np.empty((len(positions), *points.shape))
        blend_skin(points, slots, weights, self.path_rest, positions, rotations, deformed)
        return deformed
