"""Neo-Hookean cells (Macklin and Müller 2021), with the shape and volume constraints solved as a pair.

A cell is one hexahedron, sampled at its centre. Its four hourglass modes have springs that give a beam its
true bending stiffness (Flanagan and Belytschko 1981), where tetrahedra would lock.
"""

from math import sqrt

from ...geometry.vectors import (
    Triple,
    Vector,
    add,
    add_scaled,
    clamp,
    cross,
    dot,
    load_row,
    scaled,
    store_row,
    subtract,
    weighted_sum,
)
from ...runtime.arrays import Floats, Record
from ...runtime.kernels import inline
from .state import nudge

Eight = tuple[Vector, Vector, Vector, Vector, Vector, Vector, Vector, Vector]
_LEAST_CORNER = 0.5  # of what the cell's volume gives it
_LEAST_VOLUME = 0.4
_MOST_PACKED = 0.5


@inline
def _modes(x: Eight) -> Eight:
    """The Walsh transform: the sum, and then the modes x, y, xy, z, xz, yz and xyz."""
    a0, a1, a2, a3 = add(x[1], x[0]), subtract(x[1], x[0]), add(x[3], x[2]), subtract(x[3], x[2])
    a4, a5, a6, a7 = add(x[5], x[4]), subtract(x[5], x[4]), add(x[7], x[6]), subtract(x[7], x[6])
    b0, b1, b2, b3 = add(a2, a0), add(a3, a1), subtract(a2, a0), subtract(a3, a1)
    b4, b5, b6, b7 = add(a6, a4), add(a7, a5), subtract(a6, a4), subtract(a7, a5)
    sums = add(b4, b0), add(b5, b1), add(b6, b2), add(b7, b3)
    return sums + (subtract(b4, b0), subtract(b5, b1), subtract(b6, b2), subtract(b7, b3))


@inline
def modes_of(places: Floats, cell: Record) -> Eight:
    n = cell.corners
    lower = load_row(places, n[0]), load_row(places, n[1]), load_row(places, n[2]), load_row(places, n[3])
    return _modes(
        lower
        + (load_row(places, n[4]), load_row(places, n[5]), load_row(places, n[6]), load_row(places, n[7]))
    )


@inline
def _times(vectors: Triple, matrix: Floats) -> Triple:
    return (
        weighted_sum(vectors, load_row(matrix, 0)),
        weighted_sum(vectors, load_row(matrix, 1)),
        weighted_sum(vectors, load_row(matrix, 2)),
    )


@inline
def _contracted(a: Triple, b: Triple) -> float:
    return dot(a[0], b[0]) + dot(a[1], b[1]) + dot(a[2], b[2])


@inline
def cofactors(a: Triple) -> Triple:
    return cross(a[1], a[2]), cross(a[2], a[0]), cross(a[0], a[1])


@inline
def solve_cell(places: Floats, lightness: Floats, cell: Record, per_squared_step: float) -> None:
    modes = modes_of(places, cell)
    edges = modes[1], modes[2], modes[4]
    # These are the gradients but for a factor each, which is folded into the multipliers to spare a root.
    stretch, swell = _times(edges, cell.metric), cofactors(edges)
    squared, volume = _contracted(edges, stretch), dot(edges[0], swell[0])
    spread_swell = _times(swell, cell.spread)
    a = _contracted(stretch, _times(stretch, cell.spread)) + squared * cell.shear_give * per_squared_step
    b = _contracted(stretch, spread_swell) * cell.per_volume
    d = _contracted(swell, spread_swell) * cell.per_volume**2 + cell.bulk_give * per_squared_step
    excess = volume * cell.per_volume - 1 - cell.bulk_give / cell.shear_give
    per_determinant = 1 / (a * d - b * b)
    shape = (b * excess - d * squared) * per_determinant
    bulk = (b * squared - a * excess) * per_determinant * cell.per_volume

    total = cell.spread[0, 0]
    pushes = _modes(
        (
            scaled(modes[7], -1 / (total + cell.hourglass[3] * per_squared_step)),
            scaled(modes[6], -1 / (total + cell.hourglass[2] * per_squared_step)),
            scaled(modes[5], -1 / (total + cell.hourglass[1] * per_squared_step)),
            add_scaled(scaled(stretch[2], shape), swell[2], bulk),
            scaled(modes[3], -1 / (total + cell.hourglass[0] * per_squared_step)),
            add_scaled(scaled(stretch[1], shape), swell[1], bulk),
            add_scaled(scaled(stretch[0], shape), swell[0], bulk),
            (0.0, 0.0, 0.0),
        )
    )
    # The transform is its own transpose, once its input and output are both read backwards.
    for corner in range(8):
        nudge(places, lightness, cell.corners[corner], pushes[7 - corner], 1.0)

    warps = modes[3], modes[5], modes[6]
    warp = _contracted(warps, warps) + dot(modes[7], modes[7])
    if warp * _contracted(swell, swell) > 0.05 * volume**2 or volume * cell.per_volume < _LEAST_VOLUME:
        _guard_corners(
            places, lightness, cell, _LEAST_CORNER * clamp(volume * cell.per_volume, _LEAST_VOLUME, 1.0)
        )


@inline
def _corner_edges(places: Floats, cell: Record, corner: int) -> tuple[Triple, float]:
    """The edges from a corner, and the factor from their triple product to its share of its rest volume."""
    n, tip = cell.corners, load_row(places, cell.corners[corner])
    x, y, z = (
        load_row(places, n[corner ^ 1]),
        load_row(places, n[corner ^ 2]),
        load_row(places, n[corner ^ 4]),
    )
    hand = -64.0 if (corner ^ corner >> 1 ^ corner >> 2) & 1 else 64.0
    return (subtract(x, tip), subtract(y, tip), subtract(z, tip)), hand * cell.per_volume


@inline
def _guard_corners(places: Floats, lightness: Floats, cell: Record, least: float) -> None:
    """The centre alone does not notice a corner that is about to be pushed inside out."""
    n = cell.corners
    for corner in range(8):
        edges, factor = _corner_edges(places, cell, corner)
        faces = cofactors(edges)
        lack = min(least - factor * dot(edges[0], faces[0]), 0.5)
        if lack > 0:
            tip = weighted_sum(faces, (-1.0, -1.0, -1.0))
            total = 1e-300 + lightness[n[corner]] * dot(tip, tip)
            for axis in range(3):
                total += lightness[n[corner ^ 1 << axis]] * dot(faces[axis], faces[axis])
            # A cell that is flat has hardly any gradient, and must not be thrown by it.
            push = lack * factor / (total * factor**2 + 0.1 * cell.spread[0, 0] * cell.metric[0, 0])
            nudge(places, lightness, n[corner], tip, push)
            for axis in range(3):
                nudge(places, lightness, n[corner ^ 1 << axis], faces[axis], push)


@inline
def _rows(matrix: Floats) -> Triple:
    return load_row(matrix, 0), load_row(matrix, 1), load_row(matrix, 2)


@inline
def _set_rest(cell: Record, rest: Triple) -> None:
    adjugate = cofactors(rest)
    determinant = dot(rest[0], adjugate[0])
    for axis in range(3):
        store_row(cell.metric, axis, scaled(adjugate[axis], 1 / determinant))
    cell.per_volume = 1 / sqrt(determinant)


@inline
def contract(cell: Record, form: Record, axis: Vector, share: float) -> None:
    """Draw the rest shape in about an axis, and lengthen it along that to keep its volume."""
    across, lengthwise = (1 - share) ** 2, (1 - share) ** -4
    pole = axis[0] * sqrt(form.rest[0, 0]), axis[1] * sqrt(form.rest[1, 1]), axis[2] * sqrt(form.rest[2, 2])
    x, y, z = _rows(form.rest)
    more = scaled(pole, lengthwise - across)
    x, y = add_scaled(scaled(x, across), pole, more[0]), add_scaled(scaled(y, across), pole, more[1])
    _set_rest(cell, (x, y, add_scaled(scaled(z, across), pole, more[2])))


@inline
def dent(places: Floats, cell: Record, form: Record, yields_at: float, keeps_volume: bool) -> None:
    """The rest shape follows whatever strain is beyond the yield."""
    modes = modes_of(places, cell)
    x, y, z = modes[1], modes[2], modes[4]
    xy, xz, yz = dot(x, y), dot(x, z), dot(y, z)
    now = (dot(x, x), xy, xz), (xy, dot(y, y), yz), (xz, yz, dot(z, z))
    a, b, c = _times(now, cell.metric)
    diagonal = (a[0] - 1) ** 2 + (b[1] - 1) ** 2 + (c[2] - 1) ** 2
    strain = sqrt(max(diagonal + 2 * (a[1] * b[0] + a[2] * c[0] + b[2] * c[1]), 0.0)) / 2
    if strain > yields_at:
        for axis in range(3):
            old = load_row(form.rest, axis)
            store_row(
                form.rest, axis, add_scaled(old, subtract(now[axis], old), min(1 - yields_at / strain, 0.5))
            )
        rest = _rows(form.rest)
        volume = sqrt(dot(rest[0], cross(rest[1], rest[2]))) / form.volume
        factor = (clamp(volume, 1.0 if keeps_volume else _MOST_PACKED, 1.0) / volume) ** (2 / 3)
        for axis in range(3):
            store_row(form.rest, axis, scaled(rest[axis], factor))
        _set_rest(cell, _rows(form.rest))
