"""Screened Poisson reconstruction (Kazhdan and Hoppe 2013) of a height field.

`BinnedPoints` are sorted by grid cell, with X and Y in cells and Z in metres. The stencil is the system's
matrix, as five grids of couplings between neighbouring nodes. `rhs` is the right-hand side. `restrict` sums
values onto a grid twice as coarse, and `prolong` interpolates them back.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import inline, kernel
from .grid import BinnedPoints, bilinear, prolong, restrict
from .local_planes import local_planes

_SCREENING = 20.0  # the weight of a cell's points against the slopes
_TOLERANCE = 0.02  # of the first residual
_MAX_ITERATIONS = 30
# The planes of the symmetric stencil: a node's coupling to itself, and to four of its neighbours.
_SELF, _EAST, _NORTH, _NORTH_EAST, _NORTH_WEST = range(5)
_RED, _BLACK = range(2)  # the nodes' two colours, as on a chessboard


def solve_heights(binned: BinnedPoints) -> Floats:
    """Return the heights u at the grid's nodes that minimise |grad u - g|² + w |u - z|².

    g is the slope of the local planes, and the second term is summed over the points, at their exact
    positions. Conjugate gradients with a multigrid preconditioner correct the planes' own heights.
    """
    heights, stencil, diagonals, rhs = _system(binned)
    padded = rhs.shape

    def apply(values: Floats) -> Floats:
        """Return the system's matrix times the flat values."""
        result = np.zeros(padded, np.float32)
        _apply(stencil, values.reshape(padded), result)
        return result

    def precondition(residual: Floats) -> Floats:
        return _v_cycle(diagonals, residual.reshape(padded))

    system = LinearOperator((rhs.size, rhs.size), apply, dtype=np.float32)
    preconditioner = LinearOperator((rhs.size, rhs.size), precondition, dtype=np.float32)
    correction, _ = cg(system, rhs.ravel(), M=preconditioner, rtol=_TOLERANCE, maxiter=_MAX_ITERATIONS)
    return heights + correction.reshape(padded)[1:-1, 1:-1]


def _system(binned: BinnedPoints) -> tuple[Floats, Floats, list[Floats], Floats]:
    """Return a first guess, and the stencil, multigrid diagonals and right-hand side that correct it."""
    heights, slope_x, slope_y = local_planes(binned)
    shape = heights.shape
    # Every array has a ring of zeros, so that the stencils need no tests at the border.
    padded = (shape[0] + 2, shape[1] + 2)
    stencil = np.zeros((5, *padded), np.float32)
    rhs = np.zeros(padded, np.float32)
    lumped_weights = np.zeros(shape, np.float32)
    _screen(binned.points, binned.starts, heights, _SCREENING, stencil, lumped_weights, rhs)

    along_x = 0.5 * (slope_x[:, 1:] + slope_x[:, :-1]) - np.diff(heights, axis=1)
    along_y = 0.5 * (slope_y[1:] + slope_y[:-1]) - np.diff(heights, axis=0)
    rhs[1:-1, 2:-1] += along_x
    rhs[1:-1, 1:-2] -= along_x
    rhs[2:-1, 1:-1] += along_y
    rhs[1:-2, 1:-1] -= along_y
    stencil[_SELF, 1:-1, 1:-1] += _neighbour_counts(shape)
    stencil[_EAST, 1:-1, 1:-2] -= 1
    stencil[_NORTH, 1:-2, 1:-1] -= 1
    return heights.copy(), stencil, _diagonal_pyramid(lumped_weights), rhs


def _neighbour_counts(shape: tuple[int, ...]) -> Floats:
    """Return a grid of how many of its four neighbours each node has, which is the Laplacian's diagonal."""
    counts = np.full(shape, 4, np.float32)
    counts[[0, -1]] -= 1
    counts[:, [0, -1]] -= 1
    return counts


def _diagonal_pyramid(lumped_weights: Floats) -> list[Floats]:
    """Return each multigrid level's Laplacian diagonal, plus the points' weight lumped on the nodes."""
    diagonal = np.pad(lumped_weights + _neighbour_counts(lumped_weights.shape), 1)
    if max(lumped_weights.shape) <= 2:
        return [diagonal]
    return [diagonal, *_diagonal_pyramid(restrict(lumped_weights))]


def _v_cycle(diagonals: list[Floats], rhs: Floats) -> Floats:
    """Return an approximate solution, by one multigrid V-cycle.

    `diagonals` has the matrix's diagonal on each level, finest first. All arrays have a ring of zeros.
    """
    diagonal, *coarser = diagonals
    values = np.zeros_like(rhs)
    _relax(diagonal, rhs, _RED, values)
    if coarser:
        residual = np.empty((rhs.shape[0] - 2, rhs.shape[1] - 2), np.float32)
        _residual(diagonal, rhs, values, residual)
        correction = _v_cycle(coarser, np.pad(restrict(residual), 1))
        values[1:-1, 1:-1] += prolong(correction[1:-1, 1:-1], residual.shape)
    _relax(diagonal, rhs, _BLACK, values)
    return values


@kernel
def _screen(
    points: Floats,
    starts: Integers,
    heights: Floats,
    weight: float,
    stencil: Floats,
    lumped_weights: Floats,
    rhs: Floats,
) -> None:
    """Add the screening term, which pulls the surface to the points, to the stencil and right-hand side.

    The points of cell c begin at `starts[c]`, and `heights` is the first guess. Each point's weight is also
    shared among its cell's four nodes in `lumped_weights`, for the preconditioner.
    """
    rows, columns = heights.shape
    for row in range(rows - 1):
        for column in range(columns - 1):
            first = starts[row * columns + column]
            last = starts[row * columns + column + 1]
            for i in range(first, last):
                # A crowded cell counts as one point, which keeps the system well conditioned.
                point_weight = weight / (last - first)
                x, y = 1.0 * points[i, 0], 1.0 * points[i, 1]
                weighted_error = point_weight * (points[i, 2] - bilinear(heights, x, y))
                east, north = x - column, y - row
                sw = (1 - east) * (1 - north)
                se = east * (1 - north)
                nw = (1 - east) * north
                ne = east * north
                r, c = row + 1, column + 1  # the same node, in the padded arrays
                for above, right, basis in ((0, 0, sw), (0, 1, se), (1, 0, nw), (1, 1, ne)):
                    stencil[_SELF, r + above, c + right] += point_weight * basis * basis
                    lumped_weights[row + above, column + right] += point_weight * basis
                    rhs[r + above, c + right] += weighted_error * basis
                stencil[_EAST, r, c] += point_weight * sw * se
                stencil[_EAST, r + 1, c] += point_weight * nw * ne
                stencil[_NORTH, r, c] += point_weight * sw * nw
                stencil[_NORTH, r, c + 1] += point_weight * se * ne
                stencil[_NORTH_EAST, r, c] += point_weight * sw * ne
                stencil[_NORTH_WEST, r, c + 1] += point_weight * se * nw


@kernel
def _apply(stencil: Floats, values: Floats, result: Floats) -> None:
    """Fill `result` with the system's matrix times the values."""
    for below in range(values.shape[0] - 2):
        row, above = below + 1, below + 2
        for left in range(values.shape[1] - 2):
            column, right = left + 1, left + 2
            result[row, column] = (
                stencil[_SELF, row, column] * values[row, column]
                + stencil[_EAST, row, column] * values[row, right]
                + stencil[_EAST, row, left] * values[row, left]
                + stencil[_NORTH, row, column] * values[above, column]
                + stencil[_NORTH, below, column] * values[below, column]
                + stencil[_NORTH_EAST, row, column] * values[above, right]
                + stencil[_NORTH_EAST, below, left] * values[below, left]
                + stencil[_NORTH_WEST, row, column] * values[above, left]
                + stencil[_NORTH_WEST, below, right] * values[below, right]
            )


@inline
def _neighbour_sum(values: Floats, below: int, left: int) -> float:
    """Return the sum of the four neighbours of the node at (below + 1, left + 1)."""
    return (
        values[below, left + 1]
        + values[below + 1, left]
        + values[below + 1, left + 2]
        + values[below + 2, left + 1]
    )


@kernel
def _relax(diagonal: Floats, rhs: Floats, first_color: int, values: Floats) -> None:
    """Improve the values in place by one red-black Gauss-Seidel sweep, which starts with `first_color`."""
    for color in range(first_color, first_color + 2):
        for below in range(values.shape[0] - 2):
            for left in range((below + color) & 1, values.shape[1] - 2, 2):
                row, column = below + 1, left + 1
                total = rhs[row, column] + _neighbour_sum(values, below, left)
                values[row, column] = total / diagonal[row, column]


@kernel
def _residual(diagonal: Floats, rhs: Floats, values: Floats, residual: Floats) -> None:
    """Fill in the right-hand side less the matrix times the values. `residual` has no ring of zeros."""
    for below in range(residual.shape[0]):
        for left in range(residual.shape[1]):
            row, column = below + 1, left + 1
            balance = _neighbour_sum(values, below, left) - diagonal[row, column] * values[row, column]
            residual[below, left] = rhs[row, column] + balance
