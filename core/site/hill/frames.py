"""Between a hill's frame and the one that it stands in. A heading is that of its +X, anticlockwise."""

import numpy as np
from numpy.typing import ArrayLike

from ...runtime.arrays import Floats


def _turn(heading: float) -> Floats:
    cosine, sine = np.cos(heading), np.sin(heading)
    return np.array([(cosine, -sine, 0), (sine, cosine, 0), (0, 0, 1)])


def into_frame(places: Floats, origin: ArrayLike, heading: float) -> Floats:
    return np.subtract(places, origin) @ _turn(heading)


def out_of_frame(places: Floats, origin: ArrayLike, heading: float) -> Floats:
    return np.add(places @ _turn(heading).T, origin)
