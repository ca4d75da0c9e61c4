"""Marching cubes (Lorensen and Cline 1987) that follows the surface, so that no full grid is ever held."""

from collections.abc import Callable
from functools import cache
from itertools import product

import numpy as np

from ....geometry.mesh import Mesh
from ....runtime.arrays import Floats, Integers

# A node's code packs its three coordinates into one integer. A cell has the code of its lowest corner.
_BITS = 20
MAX_CELLS_ACROSS = 1_000_000
_STEPS = np.array([1, 1 << _BITS, 1 << 2 * _BITS])  # from a node's code to the next along each axis
# Bit k of a corner's number is its coordinate along axis k. These are added to a cell's code.
_CORNERS = np.array([[corner >> axis & 1 for axis in range(3)] for corner in range(8)]) @ _STEPS
# The corners of each side of a cell, in the order -X, +X, -Y, +Y, -Z, +Z.
_SIDES = [
    [corner for corner in range(8) if corner >> axis & 1 == far] for axis, far in product(range(3), (0, 1))
]
_MIN_EDGE_FRACTION = 0.002  # A vertex keeps off the nodes, so that no triangle is degenerate.
_MAX_EDGE_FRACTION = 0.998
_MAX_TRIANGLES = 10  # in a cell


def surface_through(seeds: Floats, field: Callable[[Floats], Floats]) -> Mesh:
    """Return the mesh of the surface where `field` is 0.

    It is followed from the cells that hold the (n, 3) `seeds` until the field is NaN. `field` takes (n, 3)
    positions and returns n values, which are negative inside. Positions are in cells, and are all positive.
    """
    nodes = np.empty(0, np.int64)
    values = np.empty(0)
    front = seen = np.unique(seeds.astype(np.int64) @ _STEPS)
    crossed = []
    cases = []
    while len(front):
        corners = front[:, None] + _CORNERS
        if len(new := _not_in(np.unique(corners), nodes)):
            index = np.searchsorted(nodes, new)
            nodes = np.insert(nodes, index, new)
            values = np.insert(values, index, field(_positions_of(new)))
        corner_values = values[np.searchsorted(nodes, corners)]
        is_known = np.isfinite(corner_values).all(axis=1)
        # A cell's case has a bit set for each corner that is inside the surface.
        case = np.packbits(corner_values < 0, axis=1, bitorder="little")[:, 0] * is_known
        is_crossed = (case > 0) & (case < 255)
        front, case = front[is_crossed], case[is_crossed]
        crossed.append(front)
        cases.append(case)
        front = _not_in(_cells_beyond(front, case), seen)
        seen = np.insert(seen, np.searchsorted(seen, front), front)

    return _triangulate(np.concatenate(crossed), np.concatenate(cases), nodes, values)


def _cells_beyond(cells: Integers, cases: Integers) -> Integers:
    """Return the sorted codes of the cells that the surface enters from these."""
    beyond = []
    for number, side in enumerate(_SIDES):
        mask = sum(1 << corner for corner in side)
        is_crossed = (cases & mask > 0) & (cases & mask < mask)
        axis, is_far = divmod(number, 2)
        beyond.append(cells[is_crossed] + _STEPS[axis] * (1 if is_far else -1))
    return np.unique(np.concatenate(beyond))


def _triangulate(cells: Integers, cases: Integers, nodes: Integers, values: Floats) -> Mesh:
    """Return the mesh in the cells, given each one's case and the field's `values` at the sorted `nodes`."""
    table = _case_table()
    cell_indices, slots = np.nonzero(table[cases, :, 0] >= 0)
    edges = table[cases[cell_indices], slots]
    # An edge's code is 3 times that of its first node, plus its axis. Each crossed edge has one vertex.
    edge_codes = (cells[cell_indices, None] + _CORNERS[edges // 3]) * 3 + edges % 3
    edges, faces = np.unique(edge_codes, return_inverse=True)
    tails, axes = np.divmod(edges, 3)
    near, far = (values[np.searchsorted(nodes, ends)] for ends in (tails, tails + _STEPS[axes]))
    vertices = _positions_of(tails)
    vertices[np.arange(len(axes)), axes] += np.clip(
        near / (near - far), _MIN_EDGE_FRACTION, _MAX_EDGE_FRACTION
    )
    return Mesh(vertices, faces.reshape(-1, 3).astype(np.int32))


def _not_in(codes: Integers, known: Integers) -> Integers:
    """Return the codes that are not among the sorted `known` ones."""
    # An index past the end wraps round to an entry that cannot match.
    return codes[known[np.searchsorted(known, codes) % len(known)] != codes] if len(known) else codes


def _positions_of(codes: Integers) -> Floats:
    """Return the (n, 3) coordinates that are packed in the nodes' codes."""
    return (codes[:, None] // _STEPS % (1 << _BITS)).astype(float)


@cache
def _case_table() -> Integers:
    """Return the table of each case's triangles, padded with -1.

    A triangle is three edges of the cell, each numbered 3 * its first corner + its axis. On each side of the
    cell, a run of inner corners is cut off by one segment. Neighbouring cells agree on it, so the surface is
    watertight.
    """
    # Each side's corners, in the same sense of rotation as seen from outside.
    rings = []
    for number, (a, b, c, d) in enumerate(_SIDES):
        axis, is_far = divmod(number, 2)
        is_anticlockwise = is_far != (axis == 1)  # X and Z, in that order, are left-handed about Y.
        rings.append([a, b, d, c] if is_anticlockwise else [c, d, b, a])
    table = np.full((256, _MAX_TRIANGLES, 3), -1, np.int8)
    for case in range(256):
        next_edge = dict[int, int]()
        triangles = []
        for ring in rings:
            cuts = [
                (a, b) for a, b in zip(ring, ring[1:] + ring[:1], strict=True) if (case >> a ^ case >> b) & 1
            ]
            # The cut that enters a run of inner corners is joined to the one that leaves it.
            # Two corners differ in one bit, which is 1, 2 or 4 for the axes 0, 1 and 2.
            edges = [3 * min(a, b) + (a ^ b) // 2 for a, b in cuts]
            next_edge |= {
                edges[index]: edges[(index + 1) % len(cuts)]
                for index, (_, b) in enumerate(cuts)
                if case >> b & 1
            }
        while next_edge:
            loop = [next(iter(next_edge))]
            while (edge := next_edge.pop(loop[-1])) != loop[0]:
                loop.append(edge)
            # A fan's spokes must not lie in a side, where the neighbour might have the same.
            loop = min((loop[index:] + loop[:index] for index in range(len(loop))), key=_spokes_in_sides)
            triangles += [(loop[0], loop[index], loop[index + 1]) for index in range(1, len(loop) - 1)]
        table[case, : len(triangles)] = np.reshape(triangles, (-1, 3))
    return table


def _spokes_in_sides(loop: list[int]) -> int:
    """Return how many diagonals of a fan from the loop's first vertex would lie in a side of the cell.

    `loop` is a polygon, given as the numbers of the cell's edges that its vertices lie on.
    """
    ends = [{edge // 3, edge // 3 + (1 << edge % 3)} for edge in loop]
    return sum((ends[0] | far_ends) <= set(side) for far_ends in ends[2:-1] for side in _SIDES)
