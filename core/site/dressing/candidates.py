"""Candidates for plants: evenly scattered points, which come from a hash of a seed and of their cell.

A mask only accepts or rejects candidates, so an edit in one place never moves a plant in another. A higher
density keeps the candidates of a lower one, and adds more between them.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.arrays import Floats, Integers

Identifiers = NDArray[np.uint64]

_PATTERN_POINTS = 256  # the most in one cell
_DARTS = 60  # of which the furthest from all earlier points becomes the pattern's next
_MAX_CELLS = 300_000  # The cells of a larger area are two, four or more times as wide.
_GOLDEN_GAMMA, _MIX_1, _MIX_2 = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))
_FRACTION_BITS = 24


class Candidates(NamedTuple):
    """Points in plan, cell by cell."""

    xy: Floats
    ranks: Floats  # from 0 to 1. Those below any limit are evenly scattered too.
    identifiers: Identifiers

    def where(self, indices: Integers) -> "Candidates":
        """Return some of the candidates."""
        return Candidates(self.xy[indices], self.ranks[indices], self.identifiers[indices])


def scatter(seed: int, low: Floats, high: Floats, cell_size: float, density: float) -> Candidates:
    """Return about `density` points for each m² of the box from `low` to `high`.

    Each cell has the first points of one progressive blue-noise pattern, shifted by its own hash.
    """
    cell_size *= 2 ** max(np.ceil(np.log2(np.prod(high - low) / cell_size**2 / _MAX_CELLS + 1e-9) / 2), 0)
    per_cell = min(density * cell_size**2, _PATTERN_POINTS)
    first, last = (np.floor(corner / cell_size).astype(np.int64) for corner in (low, high))
    columns, rows = (axis.ravel() for axis in np.meshgrid(*map(np.arange, first, last + 1)))
    cells = hashed(hashed(np.full(len(rows), seed, np.uint64), columns), rows)
    numbers = np.arange(np.ceil(per_cell), dtype=np.int64)
    ranks = (numbers + uniform(cells, 0)[:, None]) / per_cell
    x, y = (
        cell_size * (starts[:, None] + (_pattern()[numbers, axis] + uniform(cells, 1 + axis)[:, None]) % 1)
        for axis, starts in enumerate((columns, rows))
    )
    is_kept = (ranks < 1) & (x > low[0]) & (x < high[0]) & (y > low[1]) & (y < high[1])
    identifiers = (cells[:, None] + numbers.astype(np.uint64))[is_kept]
    return Candidates(np.column_stack([x[is_kept], y[is_kept]]), ranks[is_kept], hashed(identifiers, 0))


def hashed(identifiers: Identifiers, numbers: NDArray[np.int64] | int) -> Identifiers:
    """Return new identifiers for these and some numbers, by SplitMix64 (Steele and others 2014)."""
    mixed = identifiers + (np.atleast_1d(numbers).astype(np.uint64) + np.uint64(1)) * _GOLDEN_GAMMA
    for shift, factor in ((30, _MIX_1), (27, _MIX_2)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= factor
    return mixed ^ (mixed >> np.uint64(31))


def uniform(identifiers: Identifiers, stream: int, low: float = 0, high: float = 1) -> Floats:
    """Return a random number from `low` to `high` for each identifier. Each stream is independent."""
    fractions = (hashed(identifiers, stream) >> np.uint64(64 - _FRACTION_BITS)).astype(np.float32)
    return low + fractions * ((high - low) / 2**_FRACTION_BITS)


@cache
def _pattern() -> Floats:
    """Return points on the unit torus, of which any first few lie well apart (Mitchell 1991)."""
    random = np.random.default_rng(0)
    points = np.zeros((_PATTERN_POINTS, 2))
    for count in range(1, _PATTERN_POINTS):
        darts = random.random((_DARTS, 2))
        x, y = ((darts[:, axis, None] - points[:count, axis] + 0.5) % 1 - 0.5 for axis in (0, 1))
        points[count] = darts[(x * x + y * y).min(axis=1).argmax()]
    return points
