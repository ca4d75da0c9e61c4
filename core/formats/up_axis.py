"""Noticing a scan that lies on its side, as those from phones and game engines do."""

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.errors import RidgeliftError

_SAMPLE = 5000
_FEWEST_POINTS = 100
_LOCAL_EXTENT = 10_000  # Coordinates beyond this are a survey's, and surveys have Z up.
_MIN_SCATTER_RATIO = 3


def check_upright(positions: Floats) -> None:
    """Raise an error if the points are a height field along Y and not along Z.

    Ground with Y up cannot be told from a wall that faces north, so the user has to say which it is.
    """
    sample = positions[:: len(positions) // _SAMPLE + 1]
    spread = sample.std(axis=0)
    if len(sample) < _FEWEST_POINTS or np.abs(sample).max() > _LOCAL_EXTENT or spread.argmin() != 1:
        return
    if _scatter_along(sample, 2) > _MIN_SCATTER_RATIO * _scatter_along(sample, 1):
        raise RidgeliftError(
            "it lies on its side, as a scan with Y up does;"
            " set Up Axis to Y (--up y), or to Z if it is a wall"
        )


def _scatter_along(points: Floats, axis: int) -> float:
    """Return the median distance along an axis between points that are neighbours when seen down it."""
    from scipy.spatial import KDTree

    seen = np.delete(points, axis, axis=1)
    _, nearest = KDTree(seen).query(seen, 2)
    return float(np.median(np.abs(np.diff(points[nearest, axis]))))
