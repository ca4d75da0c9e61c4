"""Stream power (Braun and Willett 2013), and slopes that give way. Both are solved from the outlets up."""

import numpy as np

from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import kernel
from .hydrology.drainage import Flow

_ROOT_TWO = 2**0.5


def stream_power(
    heights: Floats, flow: Flow, cell: float, rate: Floats, grade: Floats, steepest: Floats
) -> None:
    """One implicit step. All three are grids.

    A cell moves `rate` / (1 + `rate`) of the way to a slope of `grade` above its receiver, and is then no
    steeper than `steepest`. With uplift U and erodibility K, the rate is K dt A^m / L
    and the grade is U / (K A^m).
    """
    rate, grade, steepest = (
        np.ascontiguousarray(each, np.float32).ravel() for each in (rate, grade, steepest)
    )
    _solve(flow.receivers, flow.order, heights.shape[1], float(cell), rate, grade, steepest, heights.ravel())


@kernel
def _solve(
    receivers: Integers,
    order: Integers,
    columns: int,
    size: float,
    rate: Floats,
    grade: Floats,
    steepest: Floats,
    heights: Floats,
) -> None:
    for index in range(len(order) - 1, -1, -1):
        cell = np.uint32(order[index])
        onward = np.uint32(receivers[cell])
        if onward != cell:
            apart, below = abs(order[index] - receivers[cell]), heights[onward]
            run = size if apart == 1 or apart == columns else size * _ROOT_TWO
            height = (heights[cell] + rate[cell] * (below + run * grade[cell])) / (1 + rate[cell])
            heights[cell] = min(max(height, below + 0.1 * run * grade[cell]), below + run * steepest[cell])
