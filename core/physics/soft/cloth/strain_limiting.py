"""Taking out of a cloth's skin the stretch that rounding its folds puts in (Provot 1995).

The skin is the mesh that is seen, and the nodes are the vertices of the mesh that is simulated. Where that
one is itself stretched, as jersey is or a sheet that catches a body, the skin may stretch as far.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ....geometry.vectors import add_scaled, dot, load_row, store_row, subtract
from ....runtime.arrays import Floats, Integers, Mask
from ....runtime.kernels import kernel
from .remeshing import edges_of, lengths_of

_ALLOWED_STRAIN = 0.01
_UNIAXIAL_FACTOR = 2.5  # a little over the greatest strain at a node, divided by the mean of its edges'
_STRETCHED_QUANTILE = 0.9
_STRETCHED_MEANS = 0.008, 0.016  # at that quantile, between which a cloth comes to count as stretched
_OVERSHOOT = 0.003  # of an edge's length, by which it is made shorter than it has to be
_RELAXATION = 1.5
_TOLERANCE = 0.003  # of an edge's length, over its limit
_MAX_PASSES = 100


@dataclass(frozen=True)
class StretchLimit:
    """The edges of the simulated mesh and of the skin, with their lengths at rest."""

    node_edges: Integers
    node_lengths: Floats
    edges: Integers  # between vertices that stand for those welded to them
    lengths: Floats
    shares: Floats  # (edges, 2) of a correction that each end takes
    near: Integers  # a node near each edge
    welds: Integers  # for each vertex, the one that it is welded to

    @classmethod
    def of(
        cls,
        nodes: Floats,
        elements: Integers,
        points: Floats,
        faces: Integers,
        near: Integers,
        welds: Integers,
        is_pinned: Mask,
    ) -> Self:
        """Return the limit of a skin of `points` and welded `faces`, given a node `near` each point."""
        node_edges, edges = edges_of(elements)[0], edges_of(faces)[0]
        edges = edges[~is_pinned[edges].all(axis=1)].astype(np.uint32)
        shares = ~is_pinned[edges] / (~is_pinned[edges]).sum(axis=1, keepdims=True)
        lengths = lengths_of(points, edges)
        return cls(
            node_edges, lengths_of(nodes, node_edges), edges, lengths, shares, near[edges[:, 0]], welds
        )

    def apply(self, nodes: Floats, skin: Floats) -> None:
        """Shorten the edges of `skin` that are too long, in place."""
        strains = np.maximum(lengths_of(nodes, self.node_edges) / self.node_lengths - 1, 0)
        ends = self.node_edges.ravel()
        means = np.bincount(ends, strains.repeat(2)) / np.bincount(ends)
        # A few stretched edges, as over a spike, are only the solver's error.
        means *= np.interp(np.quantile(means, _STRETCHED_QUANTILE), _STRETCHED_MEANS, (0, 1))
        limits = self.lengths * (1 + np.maximum(_UNIAXIAL_FACTOR * means, _ALLOWED_STRAIN))[self.near]
        _shorten(skin, self.edges, self.shares, limits, self.welds, np.zeros(len(skin), np.int8))


@kernel
def _shorten(
    points: Floats, edges: Integers, shares: Floats, limits: Floats, welds: Integers, moved_in: Integers
) -> None:
    """Project the edges that are over their limits. `moved_in` is zeros, and gets each point's last pass."""
    for number in range(1, _MAX_PASSES + 1):
        is_done = True
        for index in range(len(edges)):
            a, b = edges[index, 0], edges[index, 1]
            if max(moved_in[a], moved_in[b]) < number - 1:
                continue
            offset = subtract(load_row(points, b), load_row(points, a))
            if dot(offset, offset) > limits[index] ** 2:
                fraction = _RELAXATION * (1 - (1 - _OVERSHOOT) * limits[index] / dot(offset, offset) ** 0.5)
                fraction = min(fraction, 0.5)
                store_row(points, a, add_scaled(load_row(points, a), offset, fraction * shares[index, 0]))
                store_row(points, b, add_scaled(load_row(points, b), offset, -fraction * shares[index, 1]))
                moved_in[a] = moved_in[b] = number
                is_done &= fraction < _RELAXATION * (_OVERSHOOT + _TOLERANCE)
        if is_done:
            break
    for vertex in range(len(points)):
        store_row(points, vertex, load_row(points, welds[vertex]))
