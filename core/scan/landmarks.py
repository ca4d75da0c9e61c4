"""Telling from a few vertices whether a whole mesh has been moved within its own coordinates."""

import numpy as np

from ..arrays import Floats

_FEWEST = 3
_UNMOVED_FRACTION = 0.25  # If this many landmarks are where they were, the rest have only been edited.
_TOLERANCE = 1e-6  # of the coordinates' size, which is a few roundings in single precision
_TRIMMING_ROUNDS = 3
_MIN_GAIN = 10  # A transform must explain the landmarks this many times better than none does.


def restoring_transform(now: Floats, before: Floats) -> Floats:
    """Return the 4 x 4 matrix that takes landmarks back to where they were before a transform was applied.

    It is the identity if they have only been sculpted, or only raised. The fit is by least trimmed squares,
    so that sculpting on top of a transform does not disturb it.
    """
    offsets = before - now
    shifts = np.linalg.norm(offsets[:, :2], axis=1)
    tolerance = _TOLERANCE * np.abs(before).max(initial=1)
    if len(now) < _FEWEST or np.mean(shifts <= tolerance) >= _UNMOVED_FRACTION:
        return np.eye(4)
    centre = now.mean(axis=0)
    design = np.column_stack([now - centre, np.ones(len(now))])
    best = np.arange(len(now))
    for _ in range(_TRIMMING_ROUNDS):
        correction = np.linalg.lstsq(design[best], offsets[best], rcond=_TOLERANCE)[0]
        residuals = design @ correction - offsets
        best = np.argsort(np.linalg.norm(residuals, axis=1))[: max(len(now) // 2, _FEWEST + 1)]
    if _MIN_GAIN * np.median(np.linalg.norm(residuals[:, :2], axis=1)) > np.median(shifts):
        return np.eye(4)
    matrix = np.eye(4)
    matrix[:3] += correction.T
    matrix[:3, 3] -= correction[:3].T @ centre
    return matrix
