"""River erosion by the stream power law (Braun and Willett 2013), with a limit on slopes.

A cell's receiver is the neighbour that it drains to. Slopes are rise over run, and heights are in metres.
"""

import numpy as np

from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import kernel
from .hydrology.drainage import Flow

_ROOT_TWO = 2**0.5
_MIN_GRADE_FRACTION = 0.1  # of the steady slope, which every cell keeps so that it still drains


def stream_power(
    heights: Floats, flow: Flow, cell_size: float, rate: Floats, grade: Floats, max_slopes: Floats
) -> None:
    """Erode the heights in place by one implicit step, from the outlets upstream.

    `rate`, `grade` and `max_slopes` are grids. A cell moves `rate` / (1 + `rate`) of the way to a slope of
    `grade` above its receiver, and is then no steeper than `max_slopes`. With uplift U, erodibility K,
    drainage area A and distance L to the receiver, the rate is K dt A^m / L and the grade is U / (K A^m).

    `flow` is the drainage network over these heights.
    """
    rate, grade, max_slopes = (
        np.ascontiguousarray(grid, np.float32).ravel() for grid in (rate, grade, max_slopes)
    )
    _solve(
        flow.receivers,
        flow.order,
        heights.shape[1],
        float(cell_size),
        rate,
        grade,
        max_slopes,
        heights.ravel(),
    )


@kernel
def _solve(
    receivers: Integers,
    order: Integers,
    columns: int,
    cell_size: float,
    rate: Floats,
    grade: Floats,
    max_slopes: Floats,
    heights: Floats,
) -> None:
    """Update each cell after its receiver. `order` lists the flat cell indices from the sources down."""
    for index in range(len(order) - 1, -1, -1):
        cell = np.uint32(order[index])
        receiver = np.uint32(receivers[cell])
        if receiver != cell:
            index_step = abs(order[index] - receivers[cell])
            receiver_height = heights[receiver]
            run = cell_size if index_step == 1 or index_step == columns else cell_size * _ROOT_TWO
            height = (heights[cell] + rate[cell] * (receiver_height + run * grade[cell])) / (1 + rate[cell])
            heights[cell] = min(
                max(height, receiver_height + _MIN_GRADE_FRACTION * run * grade[cell]),
                receiver_height + run * max_slopes[cell],
            )
