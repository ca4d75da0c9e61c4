"""Converting points between a hill's own frame and the frame that it stands in.

A hill's origin is the middle of its table's edge. Its +X is downhill and its +Z is up. Its heading is the
angle of that +X in the outer frame, in radians anticlockwise.
"""

import numpy as np
from numpy.typing import ArrayLike

from ...runtime.arrays import Floats


def _rotation_about_z(angle: float) -> Floats:
    cosine, sine = np.cos(angle), np.sin(angle)
    return np.array([(cosine, -sine, 0), (sine, cosine, 0), (0, 0, 1)])


def into_frame(points: Floats, origin: ArrayLike, heading: float) -> Floats:
    """Return (..., 3) points of the outer frame in that of a hill with this origin and heading."""
    return np.subtract(points, origin) @ _rotation_about_z(heading)


def out_of_frame(points: Floats, origin: ArrayLike, heading: float) -> Floats:
    """Return (..., 3) points of a hill with this origin and heading in the outer frame."""
    return np.add(points @ _rotation_about_z(heading).T, origin)
