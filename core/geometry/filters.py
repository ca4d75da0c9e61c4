"""Separable filters on a grid, on every core. SciPy's use one, and are slow down the columns."""

from typing import NamedTuple, Self

import numpy as np

from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import in_parallel, inline, kernel


class Taps(NamedTuple):
    """For each node along an axis of the result, the source's nodes that it mixes, and their weights."""

    nodes: Integers
    weights: Floats

    @classmethod
    def about(cls, size: int, firsts: Integers, weights: Floats) -> Self:
        """Beyond the source's `size`, its edge is repeated."""
        nodes = np.clip(firsts[:, None] + np.arange(weights.shape[-1]), 0, size - 1)
        return cls(nodes.astype(np.uint32), np.array(np.broadcast_to(weights, nodes.shape), order="C"))

    @classmethod
    def centred(cls, size: int, weights: Floats) -> Self:
        return cls.about(size, np.arange(size) - len(weights) // 2, weights / weights.sum())


def filtered(values: Floats, down: Taps, across: Taps) -> Floats:
    """Mixing columns is the slower pass, so it is done where there are fewer rows."""
    passes = [(_mix_rows, down, 0), (_mix_columns, across, 1)]
    values = np.ascontiguousarray(values, np.float32)
    for mix, taps, axis in passes[:: -1 if len(down.nodes) > len(values) else 1]:
        shape = (len(values), len(taps.nodes)) if axis else (len(taps.nodes), values.shape[1])
        source, values = values, np.empty(shape, np.float32)
        in_parallel(mix, values.size, source, *taps, values)
    return values


@inline
def rows_of(start: int, stop: int, grid: Floats) -> tuple[int, int]:
    """The rows that begin in a share of the cells."""
    return -(-start // grid.shape[1]), -(-stop // grid.shape[1])


@kernel
def _mix_rows(
    start: int, stop: int, values: Floats, nodes: Integers, weights: Floats, result: Floats
) -> None:
    for row in range(*rows_of(start, stop, result)):
        # About the middle line, so that level ground stays exactly level.
        line, middle = result[row], values[nodes[row, nodes.shape[1] // 2]]
        line[:] = 0
        for tap in range(nodes.shape[1]):
            source, weight = values[nodes[row, tap]], np.float32(weights[row, tap])
            for column in range(len(line)):
                line[column] += weight * (source[column] - middle[column])
        for column in range(len(line)):
            line[column] += middle[column]


@kernel
def _mix_columns(
    start: int, stop: int, values: Floats, nodes: Integers, weights: Floats, result: Floats
) -> None:
    for row in range(*rows_of(start, stop, result)):
        line = values[row]
        for column in range(result.shape[1]):
            total = 0.0
            for tap in range(nodes.shape[1]):
                total += weights[column, tap] * line[nodes[column, tap]]
            result[row, column] = total
