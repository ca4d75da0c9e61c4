"""The forest round a ski hill that stands on its own generated hillside.

The origin is the edge of the take-off table, and +X is downhill. The construction point K is at the
certificate's X = n, where a jump is w long, and the level outrun begins at the point U. Lengths are metres.
"""

from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Floats, Integers
from ..earthworks.grading import GroundFunction
from ..modelling.pieces import make_pieces, xyz
from ..vegetation.catalog import TREES
from .car_park import is_built_on
from .earthworks import distance_to_landing
from .profile import Profile
from .venue import JUDGES_OFFSET

_TREE_COUNT = 24_000  # before the clearings are made
_RADIUS = 850
_THINNING = 0.72  # 0.5 would spread the trees evenly.
_MIX = {
    "Spruce": 5,
    "Narrow Spruce": 5,
    "Fir": 2,
    "Forest Spruce": 2,
    "Pine": 1.5,
    "Birch": 1,
    "Young Spruce": 2,
    "Dead Spruce": 0.2,
}
_SCALES = 0.55, 0.95  # of a model's usual height
_SINKING = 0.3
_DETAIL_DISTANCES = 45, 220  # from the hill, beyond which a tree is reduced, and beyond which it is a card
_GLADE_WAVES = np.array([(0.021, 0.006), (-0.008, 0.017), (0.034, -0.029), (0.003, -0.007)])  # radians/m
_PAINTED_CANOPY = (150, 450, _RADIUS), (0, 0.55, 0.85)  # distances from the hill, and its cover at each
_GLADE_LEVEL = 1.25  # A glade is where the sum of those waves is higher.


class Forest(NamedTuple):
    """Some trees."""

    pieces: Floats  # for models that are a metre tall
    kinds: Integers  # indices into the catalog of trees
    details: Integers  # the level at which a render shows each


def _openness(x: Floats, y: Floats) -> Floats:
    """Return a smooth field that is above `_GLADE_LEVEL` in the glades."""
    return np.sin(np.column_stack([x, y]) @ _GLADE_WAVES.T).sum(axis=1)


def canopy_at(profile: Profile, points: Floats) -> Floats:
    """Return how much of the ground at some points is painted as forest, where its trees thin out and end."""
    x, y, _ = points.T
    distances = np.hypot(x - x.clip(0, profile.x[-1]), y)
    return np.interp(distances, *_PAINTED_CANOPY) * np.clip(_GLADE_LEVEL - _openness(x, y), 0, 1)


def forest_round(profile: Profile, ground: GroundFunction) -> Forest:
    """Return a mixed forest with glades, which thins out with its distance from the hill."""
    c = profile.certificate
    random = np.random.default_rng(1)
    radii = _RADIUS * random.random(_TREE_COUNT) ** _THINNING
    angles = random.uniform(0, 2 * np.pi, _TREE_COUNT)
    x, y = 0.5 * c.n + radii * np.cos(angles), radii * np.sin(angles)
    to_inrun = np.hypot(x - x.clip(profile.inrun[-1, 0] - 5, 0), y)
    to_landing = distance_to_landing(profile, x, y)
    # The clearing widens for the judges' tower, and again for the stands.
    clearing = np.interp(x, (0, 0.6 * c.n, profile.U[0]), (16, JUDGES_OFFSET * c.w + 16, 42))
    glades = _openness(x, y) + random.normal(0, 0.2, len(x))
    is_kept = (
        (to_landing > clearing) & (to_inrun > 15) & (glades < _GLADE_LEVEL) & ~is_built_on(profile, x, y)
    )
    x, y = x[is_kept], y[is_kept]
    weights = np.array([_MIX.get(tree.name, 0) for tree in TREES])
    kinds = random.choice(len(TREES), len(x), p=weights / weights.sum())
    heights = np.array([tree.height for tree in TREES])[kinds] * random.uniform(*_SCALES, len(x))
    yaws = random.uniform(0, 2 * np.pi, len(x))
    pieces = make_pieces(xyz(x, y, ground(x, y) - _SINKING), heights[:, None], xyz(0, 0, yaws))
    return Forest(pieces, kinds, np.digitize(np.minimum(to_inrun, to_landing)[is_kept], _DETAIL_DISTANCES))
