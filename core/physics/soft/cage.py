"""The cage: the hexahedra of a lattice that hold some of a solid, and the binding of points to them.

Parts that share a lattice cell without touching each get a hexahedron of their own there, so that legs and
fingers do not fuse (Nesme and others 2009).

The lattice is a regular grid of cells around the undeformed body, and lattice coordinates count those cells.
The solid is given as a signed distance field, with several voxels along each cell. A node is a corner of a
hexahedron, and a piece is a connected part of the cage.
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
from .signed_distance import DistanceField

CORNERS = np.array([(corner & 1, corner >> 1 & 1, corner >> 2) for corner in range(8)])
_MIN_VOLUME_FRACTION = 0.2  # A cell with only a sliver in it would be crushed by the first contact.
# One of each opposite pair of a voxel's 26 neighbours, as offsets in an array that is padded by 1.
_HALF_NEIGHBOURHOOD = list(product(range(3), repeat=3))[:13]


class Binding(NamedTuple):
    """Points as weighted sums of nodes. Both arrays are (points, 4)."""

    nodes: Integers
    weights: Floats


@dataclass(frozen=True)
class Cage:
    """A hexahedral mesh in lattice coordinates. Nodes are sorted by piece, and cells in their BVH's order."""

    field: DistanceField
    nodes: Floats
    node_pieces: Integers  # the connected part that each node belongs to
    corners: Integers  # (cells, 8) nodes, in the order of CORNERS
    volume_fractions: Floats  # how full each cell is; their sum is the solid's volume
    voxel_cells: Integers  # the cell that each voxel belongs to, or -1
    bvh_boxes: Floats

    @classmethod
    def of(cls, field: DistanceField, surface_points: Floats) -> Self:
        """Return the cage that holds the inside of a distance field, and all of `surface_points`."""
        resolution = field.voxels_per_cell
        solid = field.unpadded < 0
        solid[field.voxels_of(surface_points)] = True
        voxel_cells, count = _label_parts_of_cells(solid, resolution)
        origins = np.empty((count, 3), int)
        origins[voxel_cells[solid]] = np.argwhere(solid) // resolution

        voxel_fractions = np.clip(0.5 - field.unpadded[solid] * resolution, 0, 1)
        fractions = np.bincount(voxel_cells[solid], voxel_fractions) / resolution**3
        raised = np.maximum(fractions, _MIN_VOLUME_FRACTION)
        fractions = raised * fractions.sum() / raised.sum()

        corners = _merge_corners(voxel_cells, origins)
        pieces = connected_components(corners[:, [0] * 8], corners, corners.max() + 1)
        new_indices = np.argsort(np.argsort(pieces, kind="stable"))
        nodes = np.empty((len(pieces), 3))
        nodes[new_indices[corners]] = origins[:, None] + CORNERS
        order, boxes = bvh.build(origins * 1.0, origins + 1.0)
        voxel_cells[solid] = np.argsort(order)[voxel_cells[solid]]
        return cls(
            field, nodes, np.sort(pieces), new_indices[corners[order]], fractions[order], voxel_cells, boxes
        )

    def cells_of(self, positions: Floats) -> Integers:
        """Return the cell that holds each position, or the nearest cell for one that is outside them all."""
        voxels = self.field.voxels_of(positions)
        if (self.voxel_cells[voxels] >= 0).all():
            return self.voxel_cells[voxels]
        is_empty = self.voxel_cells < 0
        nearest = ndimage.distance_transform_edt(is_empty, return_distances=False, return_indices=True)
        return self.voxel_cells[tuple(nearest[:, *voxels])]

    def bind(self, positions: Floats) -> Binding:
        """Return each position as barycentric weights on four corners of its cell."""
        corners = self.corners[self.cells_of(positions)]
        tetrahedra = np.empty((len(positions), 4), np.int64)
        weights = np.empty((len(positions), 4))
        _find_tetrahedra(positions - self.nodes[corners[:, 0]], tetrahedra, weights)
        return Binding(np.take_along_axis(corners, tetrahedra, axis=1), weights)


def connected_components(first: Integers, second: Integers, count: int) -> Integers:
    """Return a component label for each of `count` items, which edges join from `first` to `second`."""
    graph = coo_array((np.ones(first.size, bool), (first.ravel(), second.ravel())), (count, count))
    return csgraph.connected_components(graph, directed=False)[1]


def _label_parts_of_cells(solid: Mask, voxels_per_cell: int) -> tuple[Integers, int]:
    """Return a label for each voxel, by the connected part of its lattice cell, and the number of labels.

    A voxel that is not solid gets -1.
    """
    # A blank layer between the cells keeps their parts apart.
    spread = np.ix_(*(np.arange(size) + np.arange(size) // voxels_per_cell for size in solid.shape))
    spaced = np.zeros([indices.max() + 1 for indices in spread], bool)
    spaced[spread] = solid
    labels, count = ndimage.label(spaced, np.ones((3, 3, 3)))
    return labels[spread] - 1, count


def _merge_corners(voxel_cells: Integers, origins: Integers) -> Integers:
    """Return (cells, 8) nodes. Cells whose voxels touch share the nodes at their common corners.

    `voxel_cells` has each voxel's cell or -1, and `origins` each cell's lowest corner in the lattice.
    """
    count = len(origins)
    padded = np.pad(voxel_cells, 1, constant_values=-1)
    pair_keys = []
    for offset in _HALF_NEIGHBOURHOOD:
        window = tuple(
            slice(start, start + size) for start, size in zip(offset, voxel_cells.shape, strict=True)
        )
        neighbours = padded[window]
        touch = (voxel_cells != neighbours) & (np.minimum(voxel_cells, neighbours) >= 0)
        pair_keys.append(voxel_cells[touch].astype(np.int64) * count + neighbours[touch])
    first, second = np.divmod(np.unique(np.concatenate(pair_keys)), count)
    in_second = CORNERS + (origins[first] - origins[second])[:, None]
    pairs, corner = np.nonzero(((in_second == 0) | (in_second == 1)).all(axis=2))
    first_corners = 8 * first[pairs] + corner
    second_corners = 8 * second[pairs] + in_second[pairs, corner] @ (1, 2, 4)
    return connected_components(first_corners, second_corners, 8 * count).reshape(count, 8)


@inline
def tetrahedron_at(local: Vector) -> tuple[tuple[int, int, int, int], tuple[float, float, float, float]]:
    """Return the corners and barycentric weights of the tetrahedron that holds a point of the unit cube.

    The cube is cut into six about its diagonal (the Kuhn triangulation). Trilinear weights would need eight
    bones for a vertex, and glTF takes four.
    """
    # The coordinates are sorted, each with the bit of its axis in a corner's index.
    largest, median, smallest = local
    first, second, third = 1, 2, 4
    if largest < median:
        largest, median = median, largest
        first, second = second, first
    if median < smallest:
        median, smallest = smallest, median
        second, third = third, second
    if largest < median:
        largest, median = median, largest
        first, second = second, first
    return (0, first, first + second, 7), (1 - largest, largest - median, median - smallest, smallest)


@kernel
def _find_tetrahedra(local_positions: Floats, corners: Integers, weights: Floats) -> None:
    """Write the result of `tetrahedron_at` for each position to `corners` and `weights`."""
    for index in range(len(local_positions)):
        tetrahedron, barycentrics = tetrahedron_at(load_row(local_positions, index))
        for slot in range(4):
            corners[index, slot] = tetrahedron[slot]
            weights[index, slot] = barycentrics[slot]
