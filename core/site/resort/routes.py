"""Checking, resampling and smoothing the line that is drawn for a piste or a lift. Only its X and Y count.

A `GroundFunction` gives the terrain's height at X and Y, or NaN beyond it.
"""

import numpy as np

from ...geometry.polylines import plan_length, resample_evenly
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ..earthworks.grading import GroundFunction

SPACING = 4.0  # metres between samples
_MAX_LENGTH = 20_000.0  # metres


def _check_length(line: Floats, min_length: float) -> None:
    """Raise an error for the user if the line is too short or too long."""
    length = plan_length(line)
    if not min_length <= length <= _MAX_LENGTH:
        raise RidgeliftError(
            f"it is {length:,.0f} m long, and has to be from {min_length:,.0f} to {_MAX_LENGTH:,.0f} m"
        )


def downhill_plan(line: Floats, ground: GroundFunction, min_length: float) -> Floats:
    """Return the X and Y of evenly spaced points along the line, from its higher end."""
    _check_length(line, min_length)
    plan = resample_evenly(line[:, :2], SPACING)
    heights = ground(*plan.T)
    if np.isnan(heights).any():
        raise RidgeliftError("it leaves the terrain")
    return plan if heights[0] >= heights[-1] else plan[::-1]


def gaussian_smoothed(values: Floats, sigma: float) -> Floats:
    """Return the values blurred along their first axis by `sigma` rows. The two ends keep their values."""
    margin = min(int(3 * sigma) + 1, len(values) - 1)
    weights = np.exp(-0.5 * (np.arange(-margin, margin + 1) / sigma) ** 2)
    padded = np.pad(values, [(margin, margin)] + [(0, 0)] * (values.ndim - 1), "reflect", reflect_type="odd")
    return np.apply_along_axis(np.convolve, 0, padded, weights / weights.sum(), "valid")
