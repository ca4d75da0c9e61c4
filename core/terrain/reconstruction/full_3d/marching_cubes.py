"""Marching cubes (Lorensen and Cline 1987) that follows the surface, so that no full grid is ever held."""

from collections.abc import Callable
from functools import cache
from itertools import product

import numpy as np

from ....runtime.arrays import Floats, Integers

_BITS = 20
MOST_CELLS_ACROSS = 1_000_000
_STEPS = np.array([1, 1 << _BITS, 1 << 2 * _BITS])  # from a node's code to the next along each axis
_CORNERS = np.array([[corner >> axis & 1 for axis in range(3)] for corner in range(8)]) @ _STEPS
_SIDES = [
    [corner for corner in range(8) if corner >> axis & 1 == far] for axis, far in product(range(3), (0, 1))
]


def surface_through(seeds: Floats, field: Callable[[Floats], Floats]) -> tuple[Floats, Integers]:
    """Where `field` is 0, from the cells of the seeds until it is NaN. Places are in cells, all above 0."""
    nodes, values = np.empty(0, np.int64), np.empty(0)
    front = seen = np.unique(seeds.astype(np.int64) @ _STEPS)
    crossed, cases = [], []
    while len(front):
        corners = front[:, None] + _CORNERS
        if len(new := _not_in(np.unique(corners), nodes)):
            at = np.searchsorted(nodes, new)
            nodes, values = np.insert(nodes, at, new), np.insert(values, at, field(_places_of(new)))
        found = values[np.searchsorted(nodes, corners)]
        is_known = np.isfinite(found).all(axis=1)
        case = np.packbits(found < 0, axis=1, bitorder="little")[:, 0] * is_known
        is_crossed = (case > 0) & (case < 255)
        front, case = front[is_crossed], case[is_crossed]
        crossed.append(front)
        cases.append(case)
        beyond = []
        for number, side in enumerate(_SIDES):
            mask = sum(1 << corner for corner in side)
            beyond.append(
                front[(case & mask > 0) & (case & mask < mask)] + _STEPS[number // 2] * (number % 2 * 2 - 1)
            )
        front = _not_in(np.unique(np.concatenate(beyond)), seen)
        seen = np.insert(seen, np.searchsorted(seen, front), front)

    table, cells, case = _triangles(), np.concatenate(crossed), np.concatenate(cases)
    owners, slots = np.nonzero(table[case, :, 0] >= 0)
    edges = table[case[owners], slots]
    edges, faces = np.unique(
        (cells[owners, None] + _CORNERS[edges // 3]) * 3 + edges % 3, return_inverse=True
    )
    tails, axes = np.divmod(edges, 3)
    near, far = (values[np.searchsorted(nodes, each)] for each in (tails, tails + _STEPS[axes]))
    vertices = _places_of(tails)
    vertices[np.arange(len(axes)), axes] += np.clip(near / (near - far), 0.002, 0.998)
    return vertices, faces.reshape(-1, 3).astype(np.int32)


def _not_in(codes: Integers, known: Integers) -> Integers:
    return codes[known[np.searchsorted(known, codes) % len(known)] != codes] if len(known) else codes


def _places_of(codes: Integers) -> Floats:
    return (codes[:, None] // _STEPS % (1 << _BITS)).astype(float)


@cache
def _triangles() -> Integers:
    """For each pattern of inner corners, triangles of edges, each as 3 * its first corner + its axis.

    On each side, a run of inner corners is cut off by one segment. Neighbours agree, so nothing leaks.
    """
    rings = [
        [a, b, d, c][:: 1 if number % 2 != (number // 2 == 1) else -1]
        for number, (a, b, c, d) in enumerate(_SIDES)
    ]
    table = np.full((256, 10, 3), -1, np.int8)
    for case in range(256):
        onward, triangles = dict[int, int](), []
        for ring in rings:
            cuts = [
                (a, b) for a, b in zip(ring, ring[1:] + ring[:1], strict=True) if (case >> a ^ case >> b) & 1
            ]
            edges = [3 * min(a, b) + (a ^ b) // 2 for a, b in cuts]
            onward |= {
                edges[at]: edges[(at + 1) % len(cuts)] for at, (_, b) in enumerate(cuts) if case >> b & 1
            }
        while onward:
            loop = [next(iter(onward))]
            while (edge := onward.pop(loop[-1])) != loop[0]:
                loop.append(edge)
            # A fan's spokes must not lie in a side, where the neighbour might have the same.
            loop = min((loop[at:] + loop[:at] for at in range(len(loop))), key=_spokes_in_sides)
            triangles += [(loop[0], loop[at], loop[at + 1]) for at in range(1, len(loop) - 1)]
        table[case, : len(triangles)] = np.reshape(triangles, (-1, 3))
    return table


def _spokes_in_sides(loop: list[int]) -> int:
    ends = [{edge // 3, edge // 3 + (1 << edge % 3)} for edge in loop]
    return sum((ends[0] | each) <= set(side) for each in ends[2:-1] for side in _SIDES)
