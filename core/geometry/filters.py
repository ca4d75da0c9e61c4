"""Separable filters on a grid, in parallel. SciPy's use one core, and are slow down the columns.

A kernel that begins with `start` and `stop` does that range of the result's flat cell indices, on one thread.
"""

from typing import NamedTuple, Self

import numpy as np

from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import in_parallel, inline, kernel


class Taps(NamedTuple):
    """A filter along one axis: for each output node, the source nodes that it mixes and their weights."""

    nodes: Integers  # (outputs, taps)
    weights: Floats  # (outputs, taps)

    @classmethod
    def starting_at(cls, size: int, starts: Integers, weights: Floats) -> Self:
        """Return taps on consecutive source nodes from each of `starts`.

        The source has `size` nodes, and its first and last are repeated beyond its ends.
        """
        nodes = np.clip(starts[:, None] + np.arange(weights.shape[-1]), 0, size - 1)
        return cls(nodes.astype(np.uint32), np.array(np.broadcast_to(weights, nodes.shape), order="C"))

    @classmethod
    def centred(cls, size: int, weights: Floats) -> Self:
        """Return the taps of a convolution with these weights, normalised to a sum of one."""
        return cls.starting_at(size, np.arange(size) - len(weights) // 2, weights / weights.sum())


def filtered(values: Floats, down: Taps, across: Taps) -> Floats:
    """Return a float32 grid, filtered `down` its columns and `across` its rows."""
    passes = [(_mix_rows, down, 0), (_mix_columns, across, 1)]
    if len(down.nodes) > len(values):
        passes.reverse()  # Mixing columns is the slower pass, so it is done where there are fewer rows.
    values = np.ascontiguousarray(values, np.float32)
    for mix, taps, axis in passes:
        shape = (len(values), len(taps.nodes)) if axis else (len(taps.nodes), values.shape[1])
        result = np.empty(shape, np.float32)
        in_parallel(mix, result.size, values, *taps, result)
        values = result
    return values


@inline
def rows_of(start: int, stop: int, grid: Floats) -> tuple[int, int]:
    """Return the start and stop of the rows that begin among the flat cell indices from `start` to `stop`.

    This turns one thread's range of cells into whole rows that no other thread has.
    """
    return -(-start // grid.shape[1]), -(-stop // grid.shape[1])


@kernel
def _mix_rows(
    start: int, stop: int, values: Floats, nodes: Integers, weights: Floats, result: Floats
) -> None:
    """Fill each row of `result` with a weighted sum of the rows of `values` that `nodes` lists for it."""
    for row in range(*rows_of(start, stop, result)):
        # Differences from the central row are mixed, so that level ground stays exactly level.
        line = result[row]
        central = values[nodes[row, nodes.shape[1] // 2]]
        line[:] = 0
        for tap in range(nodes.shape[1]):
            source = values[nodes[row, tap]]
            weight = np.float32(weights[row, tap])
            for column in range(len(line)):
                line[column] += weight * (source[column] - central[column])
        for column in range(len(line)):
            line[column] += central[column]


@kernel
def _mix_columns(
    start: int, stop: int, values: Floats, nodes: Integers, weights: Floats, result: Floats
) -> None:
    """Fill each column of `result` with a weighted sum of the columns that `nodes` lists for it."""
    for row in range(*rows_of(start, stop, result)):
        line = values[row]
        for column in range(result.shape[1]):
            total = 0.0
            for tap in range(nodes.shape[1]):
                total += weights[column, tap] * line[nodes[column, tap]]
            result[row, column] = total
