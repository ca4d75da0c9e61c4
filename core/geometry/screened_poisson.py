"""Screened Poisson reconstruction (Kazhdan and Hoppe 2013) of a height field."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import inline, kernel
from .grid import BinnedPoints, bilinear, prolong, restrict
from .local_planes import local_planes

_SCREENING = 20.0
_TOLERANCE = 0.02
_MOST_STEPS = 30


def solve_heights(binned: BinnedPoints) -> Floats:
    """The heights u at the grid's nodes that minimise |grad u - g|² + w |u - z|².

    g is the slope of the local planes, and the second term is summed over the points, at their exact
    places. Conjugate gradients with a multigrid preconditioner correct the planes' own heights.
    """
    heights, coupling, diagonals, pull = _system(binned)
    padded = pull.shape

    def apply(values: Floats) -> Floats:
        result = np.zeros(padded, np.float32)
        _apply(coupling, values.reshape(padded), result)
        return result

    def precondition(residual: Floats) -> Floats:
        return _v_cycle(diagonals, residual.reshape(padded))

    system, preconditioner = (
        LinearOperator((pull.size,) * 2, each, dtype=np.float32) for each in (apply, precondition)
    )
    correction, _ = cg(system, pull.ravel(), M=preconditioner, rtol=_TOLERANCE, maxiter=_MOST_STEPS)
    return heights + correction.reshape(padded)[1:-1, 1:-1]


def _system(binned: BinnedPoints) -> tuple[Floats, Floats, list[Floats], Floats]:
    """The first guess, and the equations for its correction: stencil, preconditioner and right-hand side."""
    heights, slope_x, slope_y = local_planes(binned)
    shape = heights.shape
    # Every array has a ring of zeros, so that the stencils need no tests at the border.
    padded = (shape[0] + 2, shape[1] + 2)
    coupling, pull = np.zeros((5, *padded), np.float32), np.zeros(padded, np.float32)
    stiffness = np.zeros(shape, np.float32)
    _screen(binned.points, binned.starts, heights, _SCREENING, coupling, stiffness, pull)

    along_x = 0.5 * (slope_x[:, 1:] + slope_x[:, :-1]) - np.diff(heights, axis=1)
    along_y = 0.5 * (slope_y[1:] + slope_y[:-1]) - np.diff(heights, axis=0)
    pull[1:-1, 2:-1] += along_x
    pull[1:-1, 1:-2] -= along_x
    pull[2:-1, 1:-1] += along_y
    pull[1:-2, 1:-1] -= along_y
    coupling[0, 1:-1, 1:-1] += _neighbour_counts(shape)
    coupling[1, 1:-1, 1:-2] -= 1
    coupling[2, 1:-2, 1:-1] -= 1
    return heights.copy(), coupling, _diagonal_pyramid(stiffness), pull


def _neighbour_counts(shape: tuple[int, ...]) -> Floats:
    counts = np.full(shape, 4, np.float32)
    counts[[0, -1]] -= 1
    counts[:, [0, -1]] -= 1
    return counts


def _diagonal_pyramid(stiffness: Floats) -> list[Floats]:
    """At each level, the diagonal of the Laplacian plus the points' weight lumped on the nodes."""
    diagonal = np.pad(stiffness + _neighbour_counts(stiffness.shape), 1)
    return [diagonal, *(_diagonal_pyramid(restrict(stiffness)) if max(stiffness.shape) > 2 else [])]


def _v_cycle(diagonals: list[Floats], pull: Floats) -> Floats:
    diagonal, *coarser = diagonals
    values = np.zeros_like(pull)
    _relax(diagonal, pull, 0, values)
    if coarser:
        residual = np.empty((pull.shape[0] - 2, pull.shape[1] - 2), np.float32)
        _residual(diagonal, pull, values, residual)
        correction = _v_cycle(coarser, np.pad(restrict(residual), 1))
        values[1:-1, 1:-1] += prolong(correction[1:-1, 1:-1], residual.shape)
    _relax(diagonal, pull, 1, values)
    return values


@kernel
def _screen(
    points: Floats,
    starts: Integers,
    heights: Floats,
    weight: float,
    coupling: Floats,
    stiffness: Floats,
    pull: Floats,
) -> None:
    """Add the points' term. A node couples to itself, east, north, north-east and north-west."""
    rows, columns = heights.shape
    for row in range(rows - 1):
        for column in range(columns - 1):
            first, last = starts[row * columns + column], starts[row * columns + column + 1]
            for i in range(first, last):
                # A crowded cell counts as one point, which keeps the system well conditioned.
                w = weight / (last - first)
                x, y = 1.0 * points[i, 0], 1.0 * points[i, 1]
                miss = w * (points[i, 2] - bilinear(heights, x, y))
                east, north = x - column, y - row
                sw, se, nw, ne = (
                    (1 - east) * (1 - north),
                    east * (1 - north),
                    (1 - east) * north,
                    east * north,
                )
                r, c = row + 1, column + 1
                for above, right, share in ((0, 0, sw), (0, 1, se), (1, 0, nw), (1, 1, ne)):
                    coupling[0, r + above, c + right] += w * share * share
                    stiffness[row + above, column + right] += w * share
                    pull[r + above, c + right] += miss * share
                coupling[1, r, c] += w * sw * se
                coupling[1, r + 1, c] += w * nw * ne
                coupling[2, r, c] += w * sw * nw
                coupling[2, r, c + 1] += w * se * ne
                coupling[3, r, c] += w * sw * ne
                coupling[4, r, c + 1] += w * se * nw


@kernel
def _apply(coupling: Floats, values: Floats, result: Floats) -> None:
    for below in range(values.shape[0] - 2):
        row, above = below + 1, below + 2
        for left in range(values.shape[1] - 2):
            column, right = left + 1, left + 2
            result[row, column] = (
                coupling[0, row, column] * values[row, column]
                + coupling[1, row, column] * values[row, right]
                + coupling[1, row, left] * values[row, left]
                + coupling[2, row, column] * values[above, column]
                + coupling[2, below, column] * values[below, column]
                + coupling[3, row, column] * values[above, right]
                + coupling[3, below, left] * values[below, left]
                + coupling[4, row, column] * values[above, left]
                + coupling[4, below, right] * values[below, right]
            )


@inline
def _around(values: Floats, below: int, left: int) -> float:
    return (
        values[below, left + 1]
        + values[below + 1, left]
        + values[below + 1, left + 2]
        + values[below + 2, left + 1]
    )


@kernel
def _relax(diagonal: Floats, pull: Floats, first_colour: int, values: Floats) -> None:
    """One red-black Gauss-Seidel sweep."""
    for colour in range(first_colour, first_colour + 2):
        for below in range(values.shape[0] - 2):
            for left in range((below + colour) & 1, values.shape[1] - 2, 2):
                row, column = below + 1, left + 1
                values[row, column] = (pull[row, column] + _around(values, below, left)) / diagonal[
                    row, column
                ]


@kernel
def _residual(diagonal: Floats, pull: Floats, values: Floats, residual: Floats) -> None:
    for below in range(residual.shape[0]):
        for left in range(residual.shape[1]):
            row, column = below + 1, left + 1
            balance = _around(values, below, left) - diagonal[row, column] * values[row, column]
            residual[below, left] = pull[row, column] + balance
