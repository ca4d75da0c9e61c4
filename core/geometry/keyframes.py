"""Blending sampled animation channels, and reducing them to the keyframes that they need."""

import numpy as np

from ..runtime.arrays import Floats, Integers


def hemisphere_signs(quaternions: Floats, others: Floats) -> Integers:
    """Return a column of 1 or -1 that puts each quaternion in the hemisphere of its row of `others`."""
    return np.where((quaternions * others).sum(axis=-1, keepdims=True) < 0, -1, 1)


def without_flips(quaternions: Floats) -> Floats:
    """Return a series of quaternions, with signs such that each interpolates to the next the short way."""
    flips = hemisphere_signs(quaternions[1:], quaternions[:-1])
    return quaternions * np.cumprod(np.concatenate([np.ones_like(quaternions[:1, ..., :1]), flips]), axis=0)


def fade_in(count: int) -> Floats:
    """Return a weight for each of this many frames, which rises from 0 towards 1 as a smoothstep."""
    fractions = np.arange(count) / count
    return fractions**2 * (3 - 2 * fractions)


def douglas_peucker(values: Floats, tolerance: float, channels: int = 1) -> Integers:
    """Return the indices of the rows to keep, so that lines between them pass within the tolerance of all.

    The method is Douglas and Peucker's (1973). `values` is (rows, k), or (rows, vectors, k), where the worst
    vector counts. It may hold several `channels` of equal length, end to end, and each keeps its first and
    last rows.
    """
    rows = np.arange(len(values))
    kept = np.unique(rows.reshape(channels, -1)[:, [0, -1]])
    while len(kept) > 1:
        spans = np.minimum(np.searchsorted(kept, rows, side="right"), len(kept) - 1) - 1  # of each row
        starts = values[kept[spans]]
        ends = values[kept[spans + 1]]
        lines = starts + ((ends - starts).T * (rows - kept[spans]) / np.diff(kept)[spans]).T
        errors = np.linalg.norm(values - lines, axis=-1).reshape(len(rows), -1).max(axis=1)
        is_worst_of_span = errors == np.maximum.reduceat(errors, kept[:-1])[spans]
        worst = np.flatnonzero(is_worst_of_span & (errors > tolerance))
        if not len(worst):
            break
        kept = np.union1d(kept, worst)
    return kept
