"""Sampled channels: blending them, and which keys they need."""

import numpy as np

from ..runtime.arrays import Floats, Integers


def hemisphere_signs(quaternions: Floats, others: Floats) -> Integers:
    """A column of the signs with which each blends into the other by the short way."""
    return np.where((quaternions * others).sum(axis=-1, keepdims=True) < 0, -1, 1)


def without_flips(quaternions: Floats) -> Floats:
    """Along the first axis."""
    flips = hemisphere_signs(quaternions[1:], quaternions[:-1])
    return quaternions * np.cumprod(np.concatenate([np.ones_like(quaternions[:1, ..., :1]), flips]), axis=0)


def fade_in(count: int) -> Floats:
    """A share that rises from 0 towards 1 over this many frames, and neither jumps nor jerks at its ends."""
    shares = np.arange(count) / count
    return shares**2 * (3 - 2 * shares)


def douglas_peucker(values: Floats, tolerance: float, channels: int = 1) -> Integers:
    """The rows between which straight lines stay within the tolerance of all (Douglas and Peucker 1973).

    A row is a vector, or several. Several channels of one length can be given end to end.
    """
    rows = np.arange(len(values))
    kept = np.unique(rows.reshape(channels, -1)[:, [0, -1]])
    while len(kept) > 1:
        spans = np.minimum(np.searchsorted(kept, rows, side="right"), len(kept) - 1) - 1
        starts, ends = values[kept[spans]], values[kept[spans + 1]]
        lines = starts + ((ends - starts).T * (rows - kept[spans]) / np.diff(kept)[spans]).T
        errors = np.linalg.norm(values - lines, axis=-1).reshape(len(rows), -1).max(axis=1)
        worst = np.flatnonzero(
            (errors == np.maximum.reduceat(errors, kept[:-1])[spans]) & (errors > tolerance)
        )
        if not len(worst):
            break
        kept = np.union1d(kept, worst)
    return kept
