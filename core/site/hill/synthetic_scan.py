"""A generated scan of a ski hill, with noise, trees and gaps, whose true shape is known."""

import numpy as np

from ...runtime.arrays import Floats
from .earthworks import graded, hillside, outside
from .pieces import xyz
from .profile import Profile


def scan_of(
    profile: Profile, seed: int, density: float = 12, noise: float = 0.04, unseen_top: float = 20
) -> Floats:
    """Points in the hill's frame, `density` to a square metre."""
    random, half = np.random.default_rng(seed), profile.certificate.widths[0] / 2
    low, high = np.array([profile.inrun[-1, 0] - 15, -45]), np.array([profile.x[-1] + 10, 45])
    x, y = random.uniform(low, high, (round(density * np.prod(high - low)), 2)).T
    z = graded(profile, x, y, hillside(profile)(x, y))
    z += np.minimum(outside(profile, x, y) / 4, 1) * 0.4 * np.sin(x / 2.3) * np.sin(y / 3.1)
    top = profile.on_inrun(profile.to_go[-1] - unseen_top)[0]
    on_inrun = (np.abs(y) < half) & (x < 0) & (x > top)
    z = np.where(on_inrun, profile.inrun_height(x), z)
    on_fence = (np.abs(np.abs(y) - np.where(x < 0, half, profile.half_width(x))) < 0.08) & (x > top)
    z += on_fence * random.uniform(0, 0.8, len(z))

    kept = np.ones(len(z), bool)
    for middle in random.uniform(low, high, (260, 2)):
        away = np.hypot(x - middle[0], y - middle[1])
        if outside(profile, *middle) > 1.5 and abs(middle[1]) > half + 1.5:  # Crowns overhang the edges.
            z += (
                (away < 3.5)
                * (random.random(len(z)) < 0.7)
                * random.uniform(0.3, 1, len(z))
                * (18 - 4 * away)
            )
        elif np.hypot(*middle) > 15 and random.random() < 0.3:
            kept &= away > 5
    return (xyz(x, y, z) + random.normal(0, noise, (len(z), 3)))[kept]
