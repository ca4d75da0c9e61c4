"""The edges of cloth, ropes and tentacles: distance constraints between two nodes."""

import numpy as np

from ...geometry.vectors import add_scaled, dot, load_row, store_row, subtract
from ...runtime.arrays import Floats
from ...runtime.kernels import inline
from .state import Edge

LOCKING_STRAIN = 0.03  # beyond which an edge stretches only by creep, as a weave that is pulled tight
_ZERO, _TINY = np.float32(0), np.float32(1e-30)


@inline
def solve_edge(positions: Floats, edge: Edge, buckling_strain: float) -> None:
    """Move an edge's nodes by one XPBD projection. It is soft under compression up to `buckling_strain`."""
    start, end = load_row(positions, edge.nodes[0]), load_row(positions, edge.nodes[1])
    offset = subtract(end, start)
    # Single precision is enough for a length, and this is the solver's hottest loop.
    distance = np.sqrt(np.float32(dot(offset, offset)) + _TINY)
    extension = max(distance - edge.rest_length - edge.creep, _ZERO)
    compression = max(edge.rest_length - distance, _ZERO)
    pull = max(edge.gain * extension, extension - np.float32(LOCKING_STRAIN) * edge.rest_length)
    push = max(edge.buckling_gain * compression, compression - np.float32(buckling_strain) * edge.rest_length)
    edge.pull = float(pull)
    fraction = (pull - push) / distance
    store_row(positions, edge.nodes[0], add_scaled(start, offset, fraction * edge.shares[0]))
    store_row(positions, edge.nodes[1], add_scaled(end, offset, -fraction * edge.shares[1]))
