"""Checking and resampling the line that a user draws for a piste or a lift. Only its X and Y count.

A `GroundFunction` gives the terrain's height at X and Y, or NaN beyond it.
"""

import numpy as np

from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ..earthworks.grading import GroundFunction

SPACING = 4.0  # metres between samples
_MAX_LENGTH = 20_000.0  # metres


def plan_length(line: Floats) -> float:
    """Return a polyline's length as seen from above."""
    return float(np.linalg.norm(np.diff(line[:, :2], axis=0), axis=1).sum())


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
