"""Two models of a thermal."""

from math import exp, pi, sin

import numpy as np

from ...runtime.kernels import kernel

# Allen's bell shapes: the core's share of the radius, then k1 to k4.
_BELLS = np.array(
    [
        (0.14, 1.5352, 2.5826, -0.0113, -0.1950),
        (0.25, 1.5265, 3.6054, -0.0176, -0.1265),
        (0.36, 1.4866, 4.8356, -0.0320, -0.0818),
        (0.47, 1.2042, 7.7904, 0.0848, -0.0445),
    ]
)


@kernel
def allen_radius(top: float, height: float) -> float:
    return max(10.0, 0.102 * (height / top) ** (1 / 3) * (1 - 0.25 * height / top) * top)


@kernel
def allen_updraft(strength: float, top: float, height: float, distance: float) -> float:
    """Allen's (2006) thermal, at a height above its foot and a distance from its axis.

    `strength` is the convective velocity w*, and `top` the height of the mixed layer.
    """
    level = height / top
    if not 0 < level < 1 / 1.1:
        return 0.0
    mean = strength * level ** (1 / 3) * (1 - 1.1 * level)
    radius = allen_radius(top, height)
    core = min(0.8, 0.0011 * radius + 0.14)
    peak = 3 * mean * (1 - core) / (1 - core**3)
    bell, out = min(int((core - 0.14) / 0.11 + 0.5), len(_BELLS) - 1), distance / radius
    shape = (
        1 / (1 + (_BELLS[bell, 1] * abs(out + _BELLS[bell, 3])) ** _BELLS[bell, 2]) + _BELLS[bell, 4] * out
    )
    sinking = (
        mean * 2.5 * (level - 0.5) * pi / 6 * sin(pi * out) if 1 < out < 2 and 0.5 < level <= 0.9 else 0.0
    )
    return peak * max(shape, 0.0) + sinking


@kernel
def gedeon_updraft(peak: float, radius: float, distance: float) -> float:
    """Gedeon's thermal: the same at every height, in a ring of sinking air that cancels its flow."""
    out = (distance / radius) ** 2
    return peak * exp(-out) * (1 - out)
