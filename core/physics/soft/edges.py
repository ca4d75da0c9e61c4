"""The edges of cloth, ropes and tentacles: distance constraints between two nodes."""

from ...geometry.vectors import add_scaled, length, load_row, store_row, subtract
from ...runtime.arrays import Floats
from ...runtime.kernels import inline
from .state import Edge

LOCKING_STRAIN = 0.03  # beyond which an edge stretches only by creep, as a weave that is pulled tight


@inline
def solve_edge(positions: Floats, edge: Edge, buckling_strain: float) -> None:
    """Move an edge's nodes by one XPBD projection. It is soft under compression up to `buckling_strain`."""
    start, end = load_row(positions, edge.nodes[0]), load_row(positions, edge.nodes[1])
    offset = subtract(end, start)
    distance = length(offset) + 1e-30
    extension = max(distance - edge.rest_length - edge.creep, 0.0)
    compression = max(edge.rest_length - distance, 0.0)
    edge.pull = max(edge.gain * extension, extension - LOCKING_STRAIN * edge.rest_length)
    push = max(edge.buckling_gain * compression, compression - buckling_strain * edge.rest_length)
    fraction = (edge.pull - push) / distance
    store_row(positions, edge.nodes[0], add_scaled(start, offset, fraction * edge.shares[0]))
    store_row(positions, edge.nodes[1], add_scaled(end, offset, -fraction * edge.shares[1]))
