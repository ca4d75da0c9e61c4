"""The drag of moving air on jellies. Cloth and ropes have their own."""

from ...geometry.vectors import dot, load_row, store_vector
from ...runtime.arrays import Floats
from ...runtime.kernels import kernel
from ..air import AIR_DENSITY
from .sleeping import MAX_ACTIVITY
from .state import SoftArrays, span
from .water import apply_form_drag

_DRAG_COEFFICIENT = 1.0  # of a flat face, which gives a ball 0.5
_WAKING_ACCELERATION = 0.1  # m/s². A weaker wind lets a body sleep.


@kernel
def apply_wind(arrays: SoftArrays, winds: Floats, duration: float) -> None:
    """Drag what is out of the water for `duration` seconds. `winds` has the air's velocity at each node."""
    for body in arrays.bodies:
        first_cell, end_cell = span(body.cells)
        if first_cell == end_cell:
            continue
        first, end = span(body.nodes)
        squared_speed = 0.0
        for node in range(first, end):
            wind = load_row(winds, node)
            store_vector(arrays.nodes[node].flow, wind)
            squared_speed += dot(wind, wind) / (end - first)
        if 0.5 * AIR_DENSITY * squared_speed > _WAKING_ACCELERATION * body.density * body.length:
            body.state.activity = MAX_ACTIVITY
            body.state.is_asleep = 0  # It wakes the rest of its island as it touches them.
        if not body.state.is_asleep:
            apply_form_drag(arrays, body, AIR_DENSITY * _DRAG_COEFFICIENT * duration, True)
