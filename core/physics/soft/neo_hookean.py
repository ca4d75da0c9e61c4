"""Neo-Hookean elasticity as XPBD constraints (Macklin and Müller 2021), with plasticity and swimming.

A cell is one hexahedron, sampled at its centre. Its four hourglass modes have springs that give a beam its
true bending stiffness (Flanagan and Belytschko 1981), where tetrahedra would lock.

A cell's edge vectors are each the sum of its four parallel edges. Its metric is the matrix of their dot
products. Bits 0, 1 and 2 of a corner's index are its x, y and z.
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
from ...runtime.arrays import Floats
from ...runtime.kernels import inline
from .state import Cell, CellShape, push_node

EightVectors = tuple[Vector, Vector, Vector, Vector, Vector, Vector, Vector, Vector]

# Keeping corners from inverting. A volume ratio is a volume over its value at rest.
_MIN_VOLUME_RATIO = 0.4  # The corners of a flatter cell are checked,
_MAX_SQUARED_WARP = 0.05  # and so are those of one whose hourglass modes are larger, relative to its size.
_MIN_CORNER_RATIO = 0.5  # of the cell's own volume ratio
_MAX_CORNER_CORRECTION = 0.5  # of the volume ratio, in a substep
_CORNER_REGULARIZATION = 0.1
# Plasticity.
_MAX_YIELD_FRACTION = 0.5  # of the way to the current shape, in a substep
_MIN_COMPACTED_VOLUME = 0.5  # of the initial volume


@inline
def _walsh_transform(x: EightVectors) -> EightVectors:
    """Return the sum of eight corner values, and then their modes x, y, xy, z, xz, yz and xyz."""
    a0, a1, a2, a3 = add(x[1], x[0]), subtract(x[1], x[0]), add(x[3], x[2]), subtract(x[3], x[2])
    a4, a5, a6, a7 = add(x[5], x[4]), subtract(x[5], x[4]), add(x[7], x[6]), subtract(x[7], x[6])
    b0, b1, b2, b3 = add(a2, a0), add(a3, a1), subtract(a2, a0), subtract(a3, a1)
    b4, b5, b6, b7 = add(a6, a4), add(a7, a5), subtract(a6, a4), subtract(a7, a5)
    sums = add(b4, b0), add(b5, b1), add(b6, b2), add(b7, b3)
    return sums + (subtract(b4, b0), subtract(b5, b1), subtract(b6, b2), subtract(b7, b3))


@inline
def modes_of(positions: Floats, cell: Cell) -> EightVectors:
    """Return the Walsh modes of a cell's corners.

    Mode 0 is the sum of the corners. Modes 1, 2 and 4 are the edge vectors along x, y and z, each the sum of
    four parallel edges. Modes 3, 5, 6 and 7 are the hourglass modes, which are 0 for a parallelepiped.
    """
    corners = cell.corners
    return _walsh_transform(
        (
            load_row(positions, corners[0]),
            load_row(positions, corners[1]),
            load_row(positions, corners[2]),
            load_row(positions, corners[3]),
            load_row(positions, corners[4]),
            load_row(positions, corners[5]),
            load_row(positions, corners[6]),
            load_row(positions, corners[7]),
        )
    )


@inline
def _multiply(vectors: Triple, matrix: Floats) -> Triple:
    """Return the product of a 3 by 3 matrix and the matrix whose rows are `vectors`."""
    return (
        weighted_sum(vectors, load_row(matrix, 0)),
        weighted_sum(vectors, load_row(matrix, 1)),
        weighted_sum(vectors, load_row(matrix, 2)),
    )


@inline
def _double_dot(a: Triple, b: Triple) -> float:
    """Return the sum of the products of two matrices' elements."""
    return dot(a[0], b[0]) + dot(a[1], b[1]) + dot(a[2], b[2])


@inline
def cofactors(a: Triple) -> Triple:
    """Return the cofactor matrix of three rows, which is the gradient of their determinant."""
    return cross(a[1], a[2]), cross(a[2], a[0]), cross(a[0], a[1])


@inline
def solve_cell(positions: Floats, inverse_masses: Floats, cell: Cell, inverse_dt_squared: float) -> None:
    """Move a cell's corners by one XPBD projection of its shear, volume and hourglass constraints.

    The shear (deviatoric) and volume (hydrostatic) constraints are solved together as a 2 by 2 system, so
    that they cancel exactly at rest.
    """
    modes = modes_of(positions, cell)
    edges = modes[1], modes[2], modes[4]
    # These are the gradients but for a factor each, which is folded into the multipliers to spare a root.
    shear_gradient = _multiply(edges, cell.inverse_metric)
    volume_gradient = cofactors(edges)
    first_invariant = _double_dot(edges, shear_gradient)  # trace(FᵀF), for the deformation gradient F
    volume = dot(edges[0], volume_gradient[0])

    # The system's matrix is [[a, b], [b, d]].
    volume_response = _multiply(volume_gradient, cell.inverse_mass_matrix)
    a = (
        _double_dot(shear_gradient, _multiply(shear_gradient, cell.inverse_mass_matrix))
        + first_invariant * cell.shear_compliance * inverse_dt_squared
    )
    b = _double_dot(shear_gradient, volume_response) * cell.inverse_rest_volume
    d = (
        _double_dot(volume_gradient, volume_response) * cell.inverse_rest_volume**2
        + cell.bulk_compliance * inverse_dt_squared
    )
    volume_error = volume * cell.inverse_rest_volume - 1 - cell.bulk_compliance / cell.shear_compliance
    inverse_determinant = 1 / (a * d - b * b)
    shear_multiplier = (b * volume_error - d * first_invariant) * inverse_determinant
    volume_multiplier = (
        (b * first_invariant - a * volume_error) * inverse_determinant * cell.inverse_rest_volume
    )

    # The impulses on the modes become impulses on the corners. The transform is its own transpose, once its
    # input and output are both read backwards.
    inverse_mass = cell.inverse_mass_matrix[0, 0]  # summed over the corners
    impulses = _walsh_transform(
        (
            scaled(modes[7], -1 / (inverse_mass + cell.hourglass_compliance[3] * inverse_dt_squared)),
            scaled(modes[6], -1 / (inverse_mass + cell.hourglass_compliance[2] * inverse_dt_squared)),
            scaled(modes[5], -1 / (inverse_mass + cell.hourglass_compliance[1] * inverse_dt_squared)),
            add_scaled(scaled(shear_gradient[2], shear_multiplier), volume_gradient[2], volume_multiplier),
            scaled(modes[3], -1 / (inverse_mass + cell.hourglass_compliance[0] * inverse_dt_squared)),
            add_scaled(scaled(shear_gradient[1], shear_multiplier), volume_gradient[1], volume_multiplier),
            add_scaled(scaled(shear_gradient[0], shear_multiplier), volume_gradient[0], volume_multiplier),
            (0.0, 0.0, 0.0),
        )
    )
    for corner in range(8):
        push_node(positions, inverse_masses, cell.corners[corner], impulses[7 - corner], 1.0)

    hourglass = modes[3], modes[5], modes[6]
    squared_warp = _double_dot(hourglass, hourglass) + dot(modes[7], modes[7])
    if (
        squared_warp * _double_dot(volume_gradient, volume_gradient) > _MAX_SQUARED_WARP * volume**2
        or volume * cell.inverse_rest_volume < _MIN_VOLUME_RATIO
    ):
        volume_ratio = clamp(volume * cell.inverse_rest_volume, _MIN_VOLUME_RATIO, 1.0)
        _prevent_inversion(positions, inverse_masses, cell, _MIN_CORNER_RATIO * volume_ratio)


@inline
def _corner_edges(positions: Floats, cell: Cell, corner: int) -> tuple[Triple, float]:
    """Return the edges from a corner, and the factor from their triple product to a volume ratio."""
    nodes = cell.corners
    tip = load_row(positions, cell.corners[corner])
    x = load_row(positions, nodes[corner ^ 1])
    y = load_row(positions, nodes[corner ^ 2])
    z = load_row(positions, nodes[corner ^ 4])
    # The edges are left-handed at corners of odd parity, and each is a quarter of an edge vector.
    scale = -64.0 if (corner ^ corner >> 1 ^ corner >> 2) & 1 else 64.0
    return (subtract(x, tip), subtract(y, tip), subtract(z, tip)), scale * cell.inverse_rest_volume


@inline
def _prevent_inversion(positions: Floats, inverse_masses: Floats, cell: Cell, min_ratio: float) -> None:
    """Keep the volume ratio at each corner above `min_ratio`. The centre alone misses an inverting corner."""
    nodes = cell.corners
    for corner in range(8):
        edges, factor = _corner_edges(positions, cell, corner)
        gradients = cofactors(edges)
        deficit = min(min_ratio - factor * dot(edges[0], gradients[0]), _MAX_CORNER_CORRECTION)
        if deficit > 0:
            tip_gradient = weighted_sum(gradients, (-1.0, -1.0, -1.0))
            inverse_mass = 1e-300 + inverse_masses[nodes[corner]] * dot(tip_gradient, tip_gradient)
            for axis in range(3):
                inverse_mass += inverse_masses[nodes[corner ^ 1 << axis]] * dot(
                    gradients[axis], gradients[axis]
                )
            # A flat cell has hardly any gradient, and without regularization it would be thrown away.
            multiplier = (deficit * factor) / (
                inverse_mass * factor**2
                + _CORNER_REGULARIZATION * cell.inverse_mass_matrix[0, 0] * cell.inverse_metric[0, 0]
            )
            push_node(positions, inverse_masses, nodes[corner], tip_gradient, multiplier)
            for axis in range(3):
                push_node(positions, inverse_masses, nodes[corner ^ 1 << axis], gradients[axis], multiplier)


@inline
def _rows(matrix: Floats) -> Triple:
    return load_row(matrix, 0), load_row(matrix, 1), load_row(matrix, 2)


@inline
def _set_rest_metric(cell: Cell, metric: Triple) -> None:
    """Give a cell the rest shape that has this metric."""
    adjugate = cofactors(metric)
    determinant = dot(metric[0], adjugate[0])
    for axis in range(3):
        store_row(cell.inverse_metric, axis, scaled(adjugate[axis], 1 / determinant))
    cell.inverse_rest_volume = 1 / sqrt(determinant)


@inline
def contract(cell: Cell, shape: CellShape, axis: Vector, fraction: float) -> None:
    """Narrow a cell's rest shape about an axis by `fraction`, and lengthen it so as to keep its volume.

    `axis` is a unit vector in the cell's own axes. `shape` keeps the uncontracted metric, and `cell` is
    changed.
    """
    across = (1 - fraction) ** 2  # These two scale the metric, so they are squares of the stretches.
    lengthwise = (1 - fraction) ** -4
    pole = (
        axis[0] * sqrt(shape.rest_metric[0, 0]),
        axis[1] * sqrt(shape.rest_metric[1, 1]),
        axis[2] * sqrt(shape.rest_metric[2, 2]),
    )
    x, y, z = _rows(shape.rest_metric)
    extra = scaled(pole, lengthwise - across)
    x = add_scaled(scaled(x, across), pole, extra[0])
    y = add_scaled(scaled(y, across), pole, extra[1])
    z = add_scaled(scaled(z, across), pole, extra[2])
    _set_rest_metric(cell, (x, y, z))


@inline
def yield_plastically(
    positions: Floats, cell: Cell, shape: CellShape, yield_strain: float, keeps_volume: bool
) -> None:
    """Move a cell's rest shape towards its current shape, by the part of its Green strain past the yield.

    Both `cell` and `shape` are changed. Without `keeps_volume`, the cell may also be compacted.
    """
    modes = modes_of(positions, cell)
    x, y, z = modes[1], modes[2], modes[4]
    xy, xz, yz = dot(x, y), dot(x, z), dot(y, z)
    metric = (dot(x, x), xy, xz), (xy, dot(y, y), yz), (xz, yz, dot(z, z))
    a, b, c = _multiply(metric, cell.inverse_metric)  # the rows of the Cauchy-Green tensor
    diagonal = (a[0] - 1) ** 2 + (b[1] - 1) ** 2 + (c[2] - 1) ** 2
    strain = sqrt(max(diagonal + 2 * (a[1] * b[0] + a[2] * c[0] + b[2] * c[1]), 0.0)) / 2
    if strain > yield_strain:
        for axis in range(3):
            old = load_row(shape.rest_metric, axis)
            change = subtract(metric[axis], old)
            fraction = min(1 - yield_strain / strain, _MAX_YIELD_FRACTION)
            store_row(shape.rest_metric, axis, add_scaled(old, change, fraction))
        # The new rest shape is scaled to a volume that the material allows.
        rest = _rows(shape.rest_metric)
        ratio = sqrt(dot(rest[0], cross(rest[1], rest[2]))) / shape.initial_volume
        factor = (clamp(ratio, 1.0 if keeps_volume else _MIN_COMPACTED_VOLUME, 1.0) / ratio) ** (2 / 3)
        for axis in range(3):
            store_row(shape.rest_metric, axis, scaled(rest[axis], factor))
        _set_rest_metric(cell, _rows(shape.rest_metric))
