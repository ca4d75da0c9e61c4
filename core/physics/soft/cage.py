"""The cells that hold a solid, and binding places to them.

Parts that share a lattice cell without touching each get a cell of their own there, so that legs and
fingers do not fuse (Nesme and others 2009).
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array, csgraph

from ...geometry import bvh
from ...geometry.vectors import Vector, load_row
from ...runtime.arrays import Floats, Integers, Mask
from ...runtime.kernels import inline, kernel
from .voxels import Field

CORNERS = np.array([(corner & 1, corner >> 1 & 1, corner >> 2) for corner in range(8)])
_LEAST_FILL = 0.2  # A cell with a sliver in it would be crushed by the first contact.


class Binding(NamedTuple):
    """Four nodes and their weights, for each of some places."""

    nodes: Integers
    weights: Floats


@dataclass(frozen=True)
class Cage:
    """In lattice coordinates. Nodes are sorted by piece, and cells are in their tree's order."""

    field: Field
    nodes: Floats
    pieces: Integers  # of each node
    corners: Integers  # (cells, 8)
    fills: Floats  # The solid's volume is their sum.
    owners: Integers  # the cell of each voxel, or -1
    boxes: Floats

    @classmethod
    def of(cls, field: Field, surface: Floats) -> Self:
        solid = field.within < 0
        solid[field.voxels_of(surface)] = True
        owners, count = _parts_of_cells(solid, field.fineness)
        voxels = np.argwhere(solid)
        places = np.empty((count, 3), int)
        places[owners[solid]] = voxels // field.fineness
        fills = (
            np.bincount(owners[solid], np.clip(0.5 - field.within[solid] * field.fineness, 0, 1))
            / field.fineness**3
        )
        fills = np.maximum(fills, _LEAST_FILL) * fills.sum() / np.maximum(fills, _LEAST_FILL).sum()

        corners = _shared_corners(owners, places)
        pieces = components(corners[:, [0] * 8], corners, corners.max() + 1)
        ranks = np.argsort(np.argsort(pieces, kind="stable"))
        nodes = np.empty((len(pieces), 3))
        nodes[ranks[corners]] = places[:, None] + CORNERS
        order, boxes = bvh.build(places * 1.0, places + 1.0)
        owners[solid] = np.argsort(order)[owners[solid]]
        return cls(field, nodes, np.sort(pieces), ranks[corners[order]], fills[order], owners, boxes)

    def cells_of(self, places: Floats) -> Integers:
        """The nearest, for a place outside them all."""
        voxels = self.field.voxels_of(places)
        if (self.owners[voxels] >= 0).all():
            return self.owners[voxels]
        nearest = ndimage.distance_transform_edt(self.owners < 0, return_distances=False, return_indices=True)
        return self.owners[tuple(nearest[:, *voxels])]

    def bind(self, places: Floats) -> Binding:
        corners = self.corners[self.cells_of(places)]
        chosen, weights = np.empty((len(places), 4), np.int64), np.empty((len(places), 4))
        _bind(places - self.nodes[corners[:, 0]], chosen, weights)
        return Binding(np.take_along_axis(corners, chosen, axis=1), weights)


def components(first: Integers, second: Integers, count: int) -> Integers:
    """Number the groups that these pairs join."""
    graph = coo_array((np.ones(first.size, bool), (first.ravel(), second.ravel())), (count, count))
    return csgraph.connected_components(graph, directed=False)[1]


def _parts_of_cells(solid: Mask, fineness: int) -> tuple[Integers, int]:
    # A blank layer between the cells keeps their parts apart.
    spread = np.ix_(*(np.arange(size) + np.arange(size) // fineness for size in solid.shape))
    spaced = np.zeros([each.max() + 1 for each in spread], bool)
    spaced[spread] = solid
    labels, count = ndimage.label(spaced, np.ones((3, 3, 3)))
    return labels[spread] - 1, count


def _shared_corners(owners: Integers, places: Integers) -> Integers:
    """Cells whose voxels touch have one node at each corner that they have in common."""
    padded, count, found = np.pad(owners, 1, constant_values=-1), len(places), []
    for shift in list(product(range(3), repeat=3))[:13]:
        others = padded[tuple(slice(at, at + size) for at, size in zip(shift, owners.shape, strict=True))]
        touch = (owners != others) & (np.minimum(owners, others) >= 0)
        found.append(owners[touch].astype(np.int64) * count + others[touch])
    first, second = np.divmod(np.unique(np.concatenate(found)), count)
    in_second = CORNERS + (places[first] - places[second])[:, None]
    pairs, corner = np.nonzero(((in_second == 0) | (in_second == 1)).all(axis=2))
    ends = 8 * first[pairs] + corner, 8 * second[pairs] + in_second[pairs, corner] @ (1, 2, 4)
    return components(*ends, 8 * count).reshape(count, 8)


@inline
def tetrahedron_at(place: Vector) -> tuple[tuple[int, int, int, int], tuple[float, float, float, float]]:
    """Corners and weights in a cell that is cut into six about its diagonal. Four is all that glTF takes."""
    (most, middle, least), first, second, third = place, 1, 2, 4
    if most < middle:
        most, middle, first, second = middle, most, second, first
    if middle < least:
        middle, least, second, third = least, middle, third, second
    if most < middle:
        most, middle, first, second = middle, most, second, first
    return (0, first, first + second, 7), (1 - most, most - middle, middle - least, least)


@kernel
def _bind(places: Floats, corners: Integers, weights: Floats) -> None:
    for index in range(len(places)):
        chosen, shares = tetrahedron_at(load_row(places, index))
        for slot in range(4):
            corners[index, slot], weights[index, slot] = chosen[slot], shares[slot]
