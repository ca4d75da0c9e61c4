"""The fences, lines, signs, lights and flags of a ski hill's landing slope.

The origin is the edge of the take-off table, +X is downhill and +Y is left. The certificate's w is the length
of a jump to the construction point K, and HS, the hill size, is the length of one to the end of the landing
area. The level outrun begins at the point U and has the length a. alpha is the table's slope, and `widths[0]`
its width.

Each function yields the name of a part, a model, and the *pieces* that say where its copies stand. The
unnamed numbers are dimensions in metres.

`ground(x, y)` returns the ground's height, and `xyz` stacks components into (..., 3) vectors. Multiplying a Y
by `BOTH_SIDES` adds a first axis, for the right side and the left. `profile.x_at(distance)` is the X at which
a jump of that length lands. Beyond the fall line, a fall costs no points.
"""

from typing import Any

import numpy as np

from ...runtime.arrays import Floats
from ..earthworks.grading import GroundFunction
from ..modelling.lettering import legible, lettering, signboard
from ..modelling.model import Finish, NamedInstances, fine
from ..modelling.pieces import (
    BOTH_SIDES,
    columns_to_ground,
    make_pieces,
    panels,
    rail,
    standing,
    upright,
    xyz,
)
from ..modelling.solids import BOX, MAST, POST
from . import venue_models as models
from .inrun_furniture import banners
from .profile import Profile

_MARK_SPACING = 5  # metres of jump distance
_FIRST_MARK = 0.6  # of the K point's distance, rounded up to ten metres
_LAST_MARK = 1.08  # of the hill size
_SIGN_OFFSET = 5.0
_POLE_SPACING, _POLE_OFFSET, _POLE_HEIGHT = 20, 2.0, 8.0  # of the floodlights along the slope
_MAST_COUNT = 4  # of those round the outrun
_MAST_OFFSET = 21.0
_MAST_HEIGHT = 26.0
_CALM_FLAG_ANGLE = 12  # degrees from hanging straight down
_LEVEL_FLAG_WIND = 4  # m/s


def _beside_slope(profile: Profile, ground: GroundFunction, x: Any, offset: Any) -> Floats:
    """Return (2, n, 3) points on the ground, `offset` outside the slope's right and left edges."""
    y = BOTH_SIDES * (profile.half_width(x) + offset)
    return xyz(x, y, ground(x + 0 * y, y))


def _evenly_spaced(profile: Profile, spacing: float, first_x: float, last_x: float) -> Floats:
    """Return the X of points that are about `spacing` apart along the surface."""
    first, last = np.interp((first_x, last_x), profile.x, profile.distance)
    return profile.x_at(np.linspace(first, last, max(round((last - first) / spacing), 1) + 1))


def fences(profile: Profile, ground: GroundFunction) -> NamedInstances:
    """Yield the boards along both sides of the slope and across the outrun's end, with advertisements."""
    end_x = profile.x[-1]
    half_width = profile.half_width(end_x)
    y = np.linspace(half_width, -half_width, int(2 * half_width / models.FENCE_LENGTH) + 2)
    right, left = _beside_slope(profile, ground, _evenly_spaced(profile, models.FENCE_LENGTH, 0, end_x), 0.05)
    for line in (left, xyz(end_x, y, ground(end_x + 0 * y, y)), right[::-1]):  # The posts are then outside.
        boards = panels(line[:-1], line[1:], models.FENCE_LENGTH)
        yield "Fence", models.fence(), boards
        is_seen = boards[:, 0] > profile.P[0]
        yield from banners(profile, boards[is_seen], models.FENCE_LENGTH - 0.1, models.FENCE_HEIGHT - 0.04)


def _row_across(profile: Profile, ground: GroundFunction, x: float, spacing: float, size: Any) -> Floats:
    """Return boxes of this size that lie on the slope at this X, in a row from edge to edge."""
    half_width = profile.half_width(x)
    y = np.linspace(-1, 1, int(2 * half_width / spacing) + 1) * (half_width - 0.3)
    rotation = xyz(0, np.interp(x, profile.x, profile.slope), 0)
    return make_pieces(xyz(x, y, ground(x + 0 * y, y) + 0.01), size, rotation)


def _marked_distances(profile: Profile, clearance: float) -> list[float]:
    """Return the round distances that get a mark, without those within `clearance` of K or the hill size."""
    c = profile.certificate
    first = np.ceil(_FIRST_MARK * c.w / 10) * 10
    last = min(_LAST_MARK * c.HS, np.interp(profile.U[0], profile.x, profile.distance))
    distances: Floats = np.arange(first, last, _MARK_SPACING)
    return [mark for mark in distances if min(abs(mark - c.w), abs(mark - c.HS)) > clearance]


def lines(profile: Profile, ground: GroundFunction) -> NamedInstances:
    """Yield the take-off line, the dotted distance lines, the K, hill size and fall lines, and edge bands.

    The hill's size is dyed into the outrun.
    """
    c = profile.certificate
    yield (
        "Green Lines",
        BOX,
        make_pieces((-0.1, 0, 0.03), (0.2, c.widths[0], 0.02), (0, np.radians(c.alpha), 0)),
    )
    for distance in _marked_distances(profile, clearance=0.5):
        yield (
            "Blue Lines",
            BOX,
            _row_across(profile, ground, profile.x_at(distance), spacing=0.3, size=(0.2, 0.2, 0.03)),
        )
    k_x, size_x = profile.x_at(c.w), profile.x_at(c.HS)
    for name, x, width in (  # solid lines, of boxes that overlap
        ("Red Lines", k_x, 0.3),
        ("Red Lines", size_x, 0.6),
        ("Green Lines", profile.fall_line, 0.6),
    ):
        yield name, BOX, _row_across(profile, ground, x, spacing=0.5, size=(width, 0.56, 0.03))
    # Bands along the edges: blue up to K, red on to the hill size, and green to the fall line.
    for name, first_x, last_x in (
        ("Blue Lines", profile.x_at(2 * c.w - c.HS), k_x),
        ("Red Lines", k_x, size_x),
        ("Green Lines", size_x, profile.fall_line),
    ):
        band = _beside_slope(profile, ground, _evenly_spaced(profile, 1, first_x, last_x), offset=-0.6)
        yield name, BOX, rail(band, 0.9, 0.05)
    x = np.array([profile.x[-1] - 0.3 * c.a])
    dyed = fine(lettering(legible(f"HS {c.HS:.0f}"), 6.0, 1.5 * float(profile.half_width(x[0]))))
    yield "Blue Lines", dyed, make_pieces(xyz(x, 0, ground(x, 0 * x) + 0.02), (1, 1, 2), (0, np.pi / 2, 0))


def signs(profile: Profile, ground: GroundFunction) -> NamedInstances:
    """Yield signs on posts, on both sides: a disc for each marked distance, and red boards for K and HS."""
    c = profile.certificate
    labels = {c.w: f"K{c.w:g}", c.HS: f"HS{c.HS:g}"}
    for distance in (*_marked_distances(profile, clearance=1.5), *labels):
        feet = _beside_slope(profile, ground, profile.x_at(distance), _SIGN_OFFSET)[:, 0]
        yield "Poles", POST, upright(feet - (0, 0, 0.5), 2.3, 0.07)
        if label := labels.get(distance):
            sign = signboard(legible(label), 0.55 * len(label) + 0.4, 1.3, Finish.PAINT)
        else:
            sign = models.distance_sign(legible(f"{distance:g}"))
        yield "Signs", sign, standing(feet + (0, 0, 2.4))


def floodlight_aims(profile: Profile, ground: GroundFunction) -> tuple[Floats, Floats]:
    """Return each floodlight's position and target: first the poles by the slope, then the outrun's masts."""
    pole_x = _evenly_spaced(profile, _POLE_SPACING, 4, profile.U[0] - 10)
    poles = _beside_slope(profile, ground, pole_x, _POLE_OFFSET) + (0, 0, _POLE_HEIGHT)
    mast_x = profile.U[0] + profile.certificate.a * np.array([0.05, 0.85])
    masts = _beside_slope(profile, ground, mast_x, _MAST_OFFSET) + (0, 0, _MAST_HEIGHT)
    positions = np.vstack([poles.reshape(-1, 3), masts.reshape(-1, 3)])
    # Each aims just past the centre line, and the masts towards the middle of the outrun as well.
    target_x = positions[:, 0] + np.r_[np.zeros(len(positions) - _MAST_COUNT), 10, -15, 10, -15]
    return positions, xyz(target_x, -0.15 * positions[:, 1], profile.height(target_x))


def floodlights(profile: Profile, ground: GroundFunction) -> NamedInstances:
    """Yield each floodlight's pole and lamps, all behind its light so that they cast no shadow."""
    positions, targets = floodlight_aims(profile, ground)
    is_mast = np.arange(len(positions)) >= len(positions) - _MAST_COUNT
    directions = (targets - positions) / np.linalg.norm(targets - positions, axis=1, keepdims=True)
    heads = panels(positions - directions, positions + directions, 2.0)
    yield "Poles", MAST, columns_to_ground(positions - 0.7 * directions, ground, np.where(is_mast, 0.7, 0.16))
    yield "Lamps", models.floodlight(2, 1), heads[~is_mast]
    yield "Lamps", models.floodlight(5, 3), heads[is_mast]


def flags(profile: Profile, ground: GroundFunction, wind: float) -> NamedInstances:
    """Yield six striped windsocks on each side, as far as K, which stream in this head wind (m/s)."""
    feet = _beside_slope(profile, ground, profile.x_at(profile.certificate.w * np.linspace(0.1, 1, 6)), 1.0)
    yield "Poles", POST, upright(feet - (0, 0, 0.5), 5.5, 0.06)
    angle = np.radians(_CALM_FLAG_ANGLE + (90 - _CALM_FLAG_ANGLE) * min(abs(wind) / _LEVEL_FLAG_WIND, 1))
    yield (
        "Flags",
        models.windsock(),
        standing(feet + (0, 0, 4.9), 0 if wind < 0 else np.pi, np.pi / 2 - angle),
    )
