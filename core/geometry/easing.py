"""Easing between two values, for arrays. It needs only numpy, so Blender's own process may import it."""

import numpy as np

from ..runtime.arrays import Floats


def smoothstep(values: Floats, start: float | Floats, end: float | Floats) -> Floats:
    """Return 0 at `start` and 1 at `end`, with a cubic ease between. `end` may be the lower."""
    fractions = (values - start) / (end - start)
    # This is t² (3 - 2t), in place, since a fresh grid costs more than the arithmetic.
    rest = np.clip(fractions, 0, 1, out=fractions) * -2
    rest += 3
    fractions *= fractions
    fractions *= rest
    return fractions
