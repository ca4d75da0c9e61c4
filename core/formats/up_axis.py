"""Detecting a scan that has Y up, as those from phones and game engines do, and so lies on its side."""

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.errors import RidgeliftError

_SAMPLE_POINTS = 5000
_MIN_POINTS = 100
_LOCAL_EXTENT = 10_000  # Coordinates beyond this are a survey's, and surveys have Z up.
_MIN_SCATTER_RATIO = 3  # of the scatter along Z to that along Y
_Y_AXIS = 1
_Z_AXIS = 2


def check_upright(positions: Floats) -> None:
    """Raise an error if the points are a height field along Y and not along Z.

    Ground with Y up cannot be told from a wall that faces north, so the user has to say which it is.
    """
    sample = positions[:: len(positions) // _SAMPLE_POINTS + 1]
    thinnest_axis = sample.std(axis=0).argmin()
    if len(sample) < _MIN_POINTS or np.abs(sample).max() > _LOCAL_EXTENT or thinnest_axis != _Y_AXIS:
        return
    if _scatter_along(sample, _Z_AXIS) > _MIN_SCATTER_RATIO * _scatter_along(sample, _Y_AXIS):
        raise RidgeliftError(
            "it lies on its side, as a scan with Y up does;"
            " set Up Axis to Y (--up y), or to Z if it is a wall"
        )


def _scatter_along(points: Floats, axis: int) -> float:
    """Return the median distance along an axis between points that are neighbours when seen down it."""
    from scipy.spatial import KDTree

    projected = np.delete(points, axis, axis=1)
    _, nearest = KDTree(projected).query(projected, k=2)  # A point's nearest is itself.
    return float(np.median(np.abs(np.diff(points[nearest, axis]))))
