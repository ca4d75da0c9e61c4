"""A whole venue's furniture: the buildings and the forest here, and the rest gathered in."""

from collections import defaultdict
from functools import partial

import numpy as np

from ...runtime.arrays import Floats
from . import inrun_furniture, slope_furniture
from .earthworks import GroundFunction, outside
from .pieces import BALL, CONE, Parts, down_to, placed, upright, xyz
from .profile import Profile
from .settings import VenueSettings

_TIERS, _TREAD, _STEP = 12, 1.1, 0.55
_CROWDS = "Crowd Red", "Crowd Blue", "Crowd Dark"


def furniture(
    profile: Profile, ground: GroundFunction, settings: VenueSettings, wind: float, is_alone: bool
) -> dict[str, Floats]:
    """The pieces of each part. A part is of one material."""
    makers = (
        (settings.tracks, inrun_furniture.tracks),
        (settings.start_gates, inrun_furniture.start_gates),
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
        (settings.surroundings and is_alone, _forest),
    )
    parts = defaultdict(list)
    for is_wanted, make in makers:
        for name, pieces in make(profile, ground) if is_wanted else ():
            parts[name].append(pieces)
    return {name: np.vstack(pieces) for name, pieces in parts.items()}


def _judges_tower(profile: Profile, ground: GroundFunction) -> Parts:
    """Five booths that step down with the slope, so that each sees past the next."""
    x = 0.68 * profile.certificate.n + 2.4 * np.arange(-2, 3)
    y = -(profile.half_width(x[2]) + 0.11 * profile.certificate.w + 4)
    floor = max(profile.height(x[2]) + 7, ground(x[:1], np.array([y]))[0] + 2) - 0.5 * np.arange(-2, 3)
    floors = xyz(x, y, floor)
    yield "Tower", down_to(floors[2] - (0, 1, 1), ground, 5.0, 4.0)
    yield "Cladding", upright(floors - (0, 0, 2.2), 8.2, 2.4, 6.0)
    for storey in (0.9, 3.9):
        yield "Windows", upright(floors + (0, 0, storey), 1.4, 2.0, 6.1)
        yield "Windows", upright(floors[[0, 4]] + (0, 0, storey), 1.4, 2.5, 5.0)
    yield "Roofs", upright(floors + (0, 0.3, 6), 0.25, 2.9, 7.2)


def _stands(profile: Profile, ground: GroundFunction) -> Parts:
    """Terraces along the outrun, and in a half circle round its end."""
    end, half = profile.x[-1], profile.half_width(profile.x[-1])
    tier = np.arange(_TIERS)[:, None]
    out, floor = half + 7 + _TREAD * tier, profile.z[-1] + 1 + _STEP * tier
    x, turn = np.arange(end - 2, profile.U[0] - 12, -4.0), np.radians(np.linspace(-86.25, 86.25, 24))
    rows = [(xyz(x, side * out, floor), 0 * x, 4.0 + 0 * out) for side in (-1, 1)]
    rows.append((xyz(end + out * np.cos(turn), out * np.sin(turn), floor), turn + np.pi / 2, 0.135 * out))
    random = np.random.default_rng(0)
    for tops, yaw, length in rows:
        # Where the ground is higher than a tier, people stand on the ground.
        tops[..., 2] = np.maximum(tops[..., 2], ground(tops[..., 0], tops[..., 1]) + 0.3)
        blocks = down_to(tops, ground, length, _TREAD)
        blocks[:, 5] = np.broadcast_to(yaw, tops.shape[:2]).ravel()
        yield "Stands", blocks
        along = (np.linspace(-0.4, 0.4, 5) + random.uniform(-0.06, 0.06, (*tops.shape[:2], 5))) * length[
            ..., None
        ]
        feet = (tops[..., None, :] + along[..., None] * xyz(np.cos(yaw), np.sin(yaw), 0)[:, None]).reshape(
            -1, 3
        )
        coats, heights = random.integers(0, len(_CROWDS) + 1, len(feet)), random.uniform(1.3, 1.6, len(feet))
        for coat, name in enumerate(_CROWDS):
            yield name, upright(feet[coats == coat], heights[coats == coat], 0.5, shape=BALL)
        yield (
            "Faces",
            placed((feet + xyz(0, 0, heights + 0.07))[coats < len(_CROWDS)], (0.24, 0.24, 0.26), shape=BALL),
        )


def _forest(profile: Profile, ground: GroundFunction) -> Parts:
    """Spruces, thinning out with distance."""
    random, count, c = np.random.default_rng(1), 9000, profile.certificate
    reach, bearing = 900 * random.random(count) ** 0.9, random.uniform(0, 2 * np.pi, count)
    x, y = 0.5 * c.n + reach * np.cos(bearing), reach * np.sin(bearing)
    by_inrun = (np.abs(y) < 15) & (x > profile.inrun[-1, 0] - 20) & (x < 0)
    clearing = np.interp(x, (0, 0.6 * c.n, profile.U[0]), (16, 0.11 * c.w + 16, 42))
    kept = (outside(profile, x, y) > clearing) & ~by_inrun & (np.sin(x / 47) * np.sin(y / 59 + 1) > -0.6)
    feet, height = xyz(x, y, ground(x, y))[kept], random.uniform(11, 21, count)[kept]
    for base, size in ((0.05, 0.55), (0.32, 0.47), (0.58, 0.42)):
        width = height * (0.4 - 0.36 * base)
        yield (
            "Forest",
            upright(feet + xyz(0, 0, base * height - 1), size * height, width, shape=CONE, yaw=height),
        )
