"""Robust implicit moving least squares (RIMLS), a reconstruction that keeps edges sharp.

The method is Öztireli, Guennebaud and Gross's (2009). The samples are points with normals. They define a
signed distance field, and the surface is where that is zero.
"""

from math import exp

import numpy as np

from ....geometry.mesh import Mesh
from ....geometry.vectors import add, add_scaled, clamp, dot, load_row, scaled, subtract
from ....runtime.arrays import Floats, Integers
from ....runtime.errors import RidgeliftError
from ....runtime.kernels import in_parallel, inline, kernel
from .marching_cubes import MAX_CELLS_ACROSS, surface_through
from .samples import Samples

_NEIGHBOURS = 16
_ITERATIONS = 3  # of reweighting
_RESIDUAL_SIGMA = 0.5  # kernel radii by which a sample's plane may miss the surface
_NORMAL_SIGMA = 0.6  # the distance by which its unit normal may differ from the gradient
_CONVEXITY_BIAS = 250.0  # how strongly the first iteration favours the outer plane at a ridge
_MAX_BIAS = 25.0
_REACH = 2.6  # sample spacings, beyond which the field is undefined
_MAX_SPACING = 8  # cells, as far as the reach is concerned
_MIN_REACH = 2.2  # cells
_PADDING = 4.37  # cells. It is not whole, so that the outermost samples do not lie on the grid's planes.
_MIN_PARALLEL_QUERIES = 2000
_KERNEL_RADIUS = 1.15  # times the distance to the farthest neighbour
_MAX_NORMAL_DIFFERENCE = 9.0  # squared


def surface_of(samples: Samples, cell_size: float) -> Mesh:
    """Return the mesh of the samples' implicit surface, by marching cubes of this size."""
    corner = samples.positions.min(axis=0) - (_REACH * samples.spacings.max() + _PADDING * cell_size)
    if 2 * np.abs(samples.positions - corner).max() > MAX_CELLS_ACROSS * cell_size:
        raise RidgeliftError(
            f"it is over {MAX_CELLS_ACROSS // 2:,} times as wide as its points are apart; crop it"
        )
    reaches = np.maximum(
        _REACH * np.minimum(samples.spacings, _MAX_SPACING * cell_size), _MIN_REACH * cell_size
    )

    def field(nodes: Floats) -> Floats:
        """Return the signed distance at positions in cells, or NaN where no sample is within reach."""
        positions = corner + cell_size * nodes
        values = np.empty(len(nodes))
        distances, neighbours = samples.tree.query(
            positions, _NEIGHBOURS, workers=-1 if len(nodes) > _MIN_PARALLEL_QUERIES else 1
        )
        in_parallel(
            _evaluate,
            len(positions),
            positions,
            distances,
            neighbours,
            samples.positions,
            samples.normals,
            values,
        )
        return np.where(distances[:, 0] < reaches[neighbours[:, 0]], values, np.nan)

    vertices, faces = surface_through((samples.positions - corner) / cell_size, field)
    return Mesh(corner + cell_size * vertices, faces)


@kernel
def _evaluate(
    start: int,
    stop: int,
    positions: Floats,
    distances: Floats,
    neighbours: Integers,
    samples: Floats,
    normals: Floats,
    values: Floats,
) -> None:
    """Fill in each position's signed distance from the surface, given its `neighbours` among the samples.

    It is the weighted mean of the heights above their tangent planes, with the kernel (1 - r²)⁴. Each
    iteration lowers the weight of the samples that disagree with the last one's value and gradient.
    `neighbours` and their `distances` are (positions, k), nearest first, and the result goes in `values`.
    """
    for index in range(start, stop):
        position = load_row(positions, index)
        inverse_radius = 1 / (_KERNEL_RADIUS * distances[index, -1])
        value = 0.0
        gradient = (0.0, 0.0, 0.0)
        # Beyond a ridge the farther plane is favoured, or the nearer would carry on as a fin.
        bias = clamp(
            _CONVEXITY_BIAS * _convexity(samples, normals, neighbours[index]) * inverse_radius,
            -_MAX_BIAS,
            _MAX_BIAS,
        )
        for iteration in range(_ITERATIONS):
            total = height_sum = 1e-200
            normal_sum = weight_gradient = height_gradient = (0.0, 0.0, 0.0)
            for other in neighbours[index]:
                offset = scaled(subtract(position, load_row(samples, other)), inverse_radius)
                normal = load_row(normals, other)
                height = dot(offset, normal)
                fade = 1 - dot(offset, offset)
                if not iteration:
                    robust_weight = exp(bias * height)
                else:
                    difference = subtract(normal, gradient)
                    robust_weight = exp(
                        -(((height - value) / _RESIDUAL_SIGMA) ** 2)
                        - min(dot(difference, difference), _MAX_NORMAL_DIFFERENCE) / _NORMAL_SIGMA**2
                    )
                weight = robust_weight * fade**4
                derivative = -8 * robust_weight * fade**3
                total = total + weight
                height_sum = height_sum + weight * height
                normal_sum = add_scaled(normal_sum, normal, weight)
                weight_gradient = add_scaled(weight_gradient, offset, derivative)
                height_gradient = add_scaled(height_gradient, offset, derivative * height)
            value = height_sum / total
            gradient = scaled(
                add_scaled(add_scaled(normal_sum, height_gradient, 1.0), weight_gradient, -value), 1 / total
            )
        values[index] = value / inverse_radius


@inline
def _convexity(samples: Floats, normals: Floats, neighbours: Integers) -> float:
    """Return the covariance of the neighbours' positions and normals, which is positive on a ridge."""
    total = 0.0
    offset_sum = (0.0, 0.0, 0.0)
    normal_sum = (0.0, 0.0, 0.0)
    for other in neighbours:
        offset = subtract(load_row(samples, other), load_row(samples, neighbours[0]))
        normal = load_row(normals, other)
        total += dot(offset, normal)
        offset_sum = add(offset_sum, offset)
        normal_sum = add(normal_sum, normal)
    return (total - dot(offset_sum, normal_sum) / len(neighbours)) / len(neighbours)
