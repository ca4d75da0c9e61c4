"""All of a ski hill's structures, and the models of its judges' tower, stands and forest.

The origin is the edge of the take-off table, +X is downhill and +Y is left. The construction point K is at
the certificate's X = n, where a jump is w long. The level outrun begins at the point U and ends at
`profile.x[-1]`.

Each model yields the name of a part, which has one material, and some pieces for it. A piece is an instance
of a box, cylinder, ball or cone. The unnamed numbers are the dimensions of these decorative models, in
metres:

    make_pieces(centres, size, Euler angles)
    upright(feet, height, size along X, size along Y)
    columns_to_ground(tops, ground, size along X, size along Y)

`ground(x, y)` returns the ground's height, and `xyz` stacks components into (..., 3) vectors. A row of pieces
is a centre, Euler angles, a size and a shape, and `YAW` is the column of its rotation about Z.
"""

from collections import defaultdict
from functools import partial

import numpy as np

from ...runtime.arrays import Floats
from ..earthworks.grading import GroundFunction
from . import inrun_furniture, slope_furniture
from .earthworks import distance_to_landing
from .pieces import BALL, CONE, YAW, Parts, columns_to_ground, make_pieces, upright, xyz
from .profile import Profile
from .settings import VenueSettings

_JUDGES_OFFSET = 0.11  # from the slope's edge, as a fraction of the K point's distance
_TIERS = 12
_TIER_DEPTH, _TIER_RISE, _BLOCK_LENGTH = 1.1, 0.55, 4.0
_MAX_STAND_STILTS = 1.0  # the most by which a block is taller than it would be on level ground
_TREE_COUNT = 9000  # before the clearings are made
_FOREST_RADIUS = 900
_FOREST_THINNING = 0.9  # 0.5 would spread the trees evenly.
_TREE_HEIGHTS = 11, 21
_TREE_CONES = (0.05, 0.55), (0.32, 0.47), (0.58, 0.42)  # base and length, as fractions of the height
_COATS = "Crowd Red", "Crowd Blue", "Crowd Dark"


def furniture(
    profile: Profile, ground: GroundFunction, settings: VenueSettings, wind: float, has_own_ground: bool
) -> dict[str, Floats]:
    """Return the (n, 10) pieces of each part that the settings ask for, by name. A part has one material.

    `wind` is the head wind in m/s. Only a hill on its own generated ground, with no terrain or scan, gets
    a forest.
    """
    makers = (
        (settings.tracks, inrun_furniture.tracks),
        (settings.start_gates, inrun_furniture.start_gates),
        (settings.start_gates, inrun_furniture.stairs),
        (settings.tower, inrun_furniture.tower),
        (settings.fences, inrun_furniture.fences),
        (settings.lamps, inrun_furniture.lamps),
        (settings.fences, slope_furniture.fences),
        (settings.lines, slope_furniture.lines),
        (settings.signs, slope_furniture.signs),
        (settings.floodlights, slope_furniture.floodlights),
        (settings.flags, partial(slope_furniture.flags, wind=wind)),
        (settings.judges, _judges_tower),
        (settings.stands, _stands),
        (settings.surroundings and has_own_ground, _forest),
    )
    parts = defaultdict(list)
    for is_wanted, make in makers:
        if is_wanted:
            for name, pieces in make(profile, ground):
                parts[name].append(pieces)
    return {name: np.vstack(pieces) for name, pieces in parts.items()}


def _judges_tower(profile: Profile, ground: GroundFunction) -> Parts:
    """Yield five booths of two storeys, which step down with the slope so that each sees past the next."""
    booths = np.arange(-2, 3)
    x = 0.68 * profile.certificate.n + 2.4 * booths
    y = -(profile.half_width(x[2]) + _JUDGES_OFFSET * profile.certificate.w + 4)
    central_floor = max(profile.height(x[2]) + 7, ground(x[:1], np.array([y]))[0] + 2)
    floors = xyz(x, y, central_floor - 0.5 * booths)
    yield "Tower", columns_to_ground(floors[2] - (0, 1, 1), ground, 5.0, 4.0)
    yield "Cladding", upright(floors - (0, 0, 2.2), 8.2, 2.4, 6.0)
    for sill in (0.9, 3.9):
        yield "Windows", upright(floors + (0, 0, sill), 1.4, 2.0, 6.1)  # in front and behind
        yield "Windows", upright(floors[[0, 4]] + (0, 0, sill), 1.4, 2.5, 5.0)  # in the two ends
    yield "Roofs", upright(floors + (0, 0.3, 6), 0.25, 2.9, 7.2)


def _stands(profile: Profile, ground: GroundFunction) -> Parts:
    """Yield terraces of blocks along the outrun and in a half circle round its end, with a crowd on them."""
    end_x = profile.x[-1]
    tier = np.arange(_TIERS)[:, None]
    radius = profile.half_width(end_x) + 7 + _TIER_DEPTH * tier
    floor = profile.z[-1] + 1 + _TIER_RISE * tier
    # Each terrace is its blocks' (tiers, blocks, 3) tops, their yaw by block, and their length by tier.
    x = np.arange(end_x - 2, profile.U[0] - 12, -_BLOCK_LENGTH)
    terraces = [(xyz(x, side * radius, floor), 0 * x, _BLOCK_LENGTH + 0 * radius) for side in (-1, 1)]
    angles = np.radians(np.linspace(-86.25, 86.25, 24))
    curved = xyz(end_x + radius * np.cos(angles), radius * np.sin(angles), floor)
    terraces.append((curved, angles + np.pi / 2, 0.135 * radius))
    random = np.random.default_rng(0)
    for tops, yaw, length in terraces:
        # A block rises with ground that is higher than its tier, and steps down where the ground falls away.
        under = ground(tops[..., 0], tops[..., 1])
        excess = np.maximum(profile.z[-1] - under - _MAX_STAND_STILTS, 0)
        tops[..., 2] = np.maximum(tops[..., 2] - np.ceil(excess / _TIER_RISE) * _TIER_RISE, under + 0.3)
        blocks = columns_to_ground(tops, ground, length, _TIER_DEPTH)
        blocks[:, YAW] = np.broadcast_to(yaw, tops.shape[:2]).ravel()
        yield "Stands", blocks
        yield from _crowd(tops, yaw, length, random)


def _crowd(tops: Floats, yaw: Floats, length: Floats, random: np.random.Generator) -> Parts:
    """Yield the coats and heads of up to five people on each block of a terrace.

    `tops` is (tiers, blocks, 3), `yaw` is each block's in radians, and `length` is (tiers, 1).
    """
    jitter = random.uniform(-0.06, 0.06, (*tops.shape[:2], 5))
    offsets = (np.linspace(-0.4, 0.4, 5) + jitter) * length[..., None]
    along_block = xyz(np.cos(yaw), np.sin(yaw), 0)[:, None]
    feet = (tops[..., None, :] + offsets[..., None] * along_block).reshape(-1, 3)
    coats = random.integers(0, len(_COATS) + 1, len(feet))  # The last value leaves the spot empty.
    heights = random.uniform(1.3, 1.6, len(feet))
    for coat, name in enumerate(_COATS):
        yield name, upright(feet[coats == coat], heights[coats == coat], 0.5, shape=BALL)
    heads = (feet + xyz(0, 0, heights + 0.07))[coats < len(_COATS)]
    yield "Faces", make_pieces(heads, (0.24, 0.24, 0.26), shape=BALL)


def _forest(profile: Profile, ground: GroundFunction) -> Parts:
    """Yield spruces of three cones each, which thin out with their distance from the hill."""
    c = profile.certificate
    random = np.random.default_rng(1)
    radii = _FOREST_RADIUS * random.random(_TREE_COUNT) ** _FOREST_THINNING
    angles = random.uniform(0, 2 * np.pi, _TREE_COUNT)
    x = 0.5 * c.n + radii * np.cos(angles)
    y = radii * np.sin(angles)
    is_by_inrun = (np.abs(y) < 15) & (x > profile.inrun[-1, 0] - 20) & (x < 0)
    # The clearing widens for the judges' tower, and again for the stands.
    clearing = np.interp(x, (0, 0.6 * c.n, profile.U[0]), (16, _JUDGES_OFFSET * c.w + 16, 42))
    is_outside_glades = np.sin(x / 47) * np.sin(y / 59 + 1) > -0.6
    kept = (distance_to_landing(profile, x, y) > clearing) & ~is_by_inrun & is_outside_glades
    feet = xyz(x, y, ground(x, y))[kept]
    heights = random.uniform(*_TREE_HEIGHTS, _TREE_COUNT)[kept]
    for base, length in _TREE_CONES:
        widths = heights * (0.4 - 0.36 * base)
        bases = feet + xyz(0, 0, base * heights - 1)
        # A tree's height serves as its random yaw too.
        yield "Forest", upright(bases, length * heights, widths, shape=CONE, yaw=heights)
