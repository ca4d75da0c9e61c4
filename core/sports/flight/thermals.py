"""Two models of the updraft in a thermal. Units are SI, and the numbers are those of the papers."""

from math import exp, pi, sin

import numpy as np

from ...runtime.kernels import kernel

# Allen's bell-shaped profiles: the core's fraction of the outer radius, then his constants k1 to k4.
_PROFILES = np.array(
    [
        (0.14, 1.5352, 2.5826, -0.0113, -0.1950),
        (0.25, 1.5265, 3.6054, -0.0176, -0.1265),
        (0.36, 1.4866, 4.8356, -0.0320, -0.0818),
        (0.47, 1.2042, 7.7904, 0.0848, -0.0445),
    ]
)
_FIRST_CORE_RATIO, _CORE_RATIO_STEP = 0.14, 0.11  # of those rows


@kernel
def allen_radius(top: float, height: float) -> float:
    """Return the outer radius of Allen's (2006) thermal at a height, in a mixed layer that is `top` deep."""
    return max(10.0, 0.102 * (height / top) ** (1 / 3) * (1 - 0.25 * height / top) * top)


@kernel
def allen_updraft(strength: float, top: float, height: float, distance: float) -> float:
    """Return the updraft of Allen's (2006) thermal, at a height above its foot and a distance from its axis.

    `strength` is the convective velocity w*, and `top` the height of the mixed layer. The upper half of the
    thermal has a ring of sinking air round it.
    """
    level = height / top
    if not 0 < level < 1 / 1.1:
        return 0.0
    mean = strength * level ** (1 / 3) * (1 - 1.1 * level)
    radius = allen_radius(top, height)
    core_ratio = min(0.8, 0.0011 * radius + 0.14)
    peak = 3 * mean * (1 - core_ratio) / (1 - core_ratio**3)
    row = min(int((core_ratio - _FIRST_CORE_RATIO) / _CORE_RATIO_STEP + 0.5), len(_PROFILES) - 1)
    radii = distance / radius
    k1, k2, k3, k4 = _PROFILES[row, 1], _PROFILES[row, 2], _PROFILES[row, 3], _PROFILES[row, 4]
    bell = 1 / (1 + (k1 * abs(radii + k3)) ** k2) + k4 * radii
    is_in_ring = 1 < radii < 2 and 0.5 < level <= 0.9
    downdraft = mean * 2.5 * (level - 0.5) * pi / 6 * sin(pi * radii) if is_in_ring else 0.0
    return peak * max(bell, 0.0) + downdraft


@kernel
def gedeon_updraft(peak: float, radius: float, distance: float) -> float:
    """Return the updraft of Gedeon's thermal at a distance from its axis.

    It is the same at every height. Beyond `radius` the air sinks, so that there is no net flow.
    """
    radii_squared = (distance / radius) ** 2
    return peak * exp(-radii_squared) * (1 - radii_squared)
