"""A generated scan of a ski hill, with noise, trees and gaps, whose true shape is known.

Lengths are metres. The origin is the edge of the take-off table, +X is downhill, and the in-run is at X < 0.
"""

import numpy as np

from ...runtime.arrays import Floats
from ..modelling.pieces import xyz
from .earthworks import distance_to_landing, ground_round
from .hillside import hillside
from .profile import Profile

_MARGIN_BEHIND, _MARGIN_BEYOND, _HALF_WIDTH = 15, 10, 45  # of the scanned area
_BUMP_HEIGHT, _BUMP_SCALE_X, _BUMP_SCALE_Y = 0.4, 2.3, 3.1  # of the ground beside the slope
_BUMP_FADE = 4
_FENCE_HALF_THICKNESS, _FENCE_HEIGHT = 0.08, 0.8
_SPOTS = 260  # Each is a tree if it is off the hill, and may be a gap if it is on it.
_TRUNK_CLEARANCE = 1.5  # from the hill's edges, which the crowns then overhang
_CROWN_RADIUS = 3.5
_TREE_HEIGHT = 18
_CROWN_GRADIENT = 4
_CROWN_COVER = 0.7  # the fraction of the points under a crown that hit it
_LOWEST_BRANCH = 0.3  # of the crown's height
_GAP_CHANCE = 0.3
_GAP_RADIUS = 5
_GAPLESS_RADIUS = 15  # round the table's edge


def scan_of(
    profile: Profile, seed: int, density: float = 12, noise: float = 0.04, unseen_top: float = 20
) -> Floats:
    """Return (n, 3) points in the hill's frame, `density` to a square metre.

    `noise` is the standard deviation of each coordinate. The top `unseen_top` metres of in-run are missed.
    """
    random = np.random.default_rng(seed)
    inrun_half_width = profile.certificate.widths[0] / 2
    low = np.array([profile.inrun[-1, 0] - _MARGIN_BEHIND, -_HALF_WIDTH])
    high = np.array([profile.x[-1] + _MARGIN_BEYOND, _HALF_WIDTH])
    x, y = random.uniform(low, high, (round(density * np.prod(high - low)), 2)).T
    # The bare ground is a generated hillside, cut and filled to meet the hill.
    z = ground_round(profile, hillside(profile))(x, y)
    bump_heights = np.minimum(distance_to_landing(profile, x, y) / _BUMP_FADE, 1) * _BUMP_HEIGHT
    z += bump_heights * np.sin(x / _BUMP_SCALE_X) * np.sin(y / _BUMP_SCALE_Y)

    # `to_go[-1]` is the in-run's length, and `on_inrun` returns the point so far up it.
    top_x = profile.on_inrun(profile.to_go[-1] - unseen_top)[0]
    on_inrun = (np.abs(y) < inrun_half_width) & (x < 0) & (x > top_x)
    z = np.where(on_inrun, profile.inrun_height(x), z)
    fence_y = np.where(x < 0, inrun_half_width, profile.half_width(x))
    on_fence = (np.abs(np.abs(y) - fence_y) < _FENCE_HALF_THICKNESS) & (x > top_x)
    z += on_fence * random.uniform(0, _FENCE_HEIGHT, len(z))

    kept = np.ones(len(z), bool)
    for centre in random.uniform(low, high, (_SPOTS, 2)):
        distances = np.hypot(x - centre[0], y - centre[1])
        is_off_landing = distance_to_landing(profile, *centre) > _TRUNK_CLEARANCE
        if is_off_landing and abs(centre[1]) > inrun_half_width + _TRUNK_CLEARANCE:
            hits_crown = (distances < _CROWN_RADIUS) & (random.random(len(z)) < _CROWN_COVER)
            fractions = random.uniform(_LOWEST_BRANCH, 1, len(z))
            z += hits_crown * fractions * (_TREE_HEIGHT - _CROWN_GRADIENT * distances)
        elif np.hypot(*centre) > _GAPLESS_RADIUS and random.random() < _GAP_CHANCE:
            kept &= distances > _GAP_RADIUS
    return (xyz(x, y, z) + random.normal(0, noise, (len(z), 3)))[kept]
