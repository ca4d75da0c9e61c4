"""The structures on, beside and under the in-run, the ramp that a ski jumper comes down.

The origin is the edge of the take-off table, +X is downhill and +Y is left. `profile.on_inrun(to_go, y,
above)` is the point `to_go` metres up the in-run from that edge, and `profile.to_go[-1]` is the in-run's
whole length. The certificate's t is the table's length, and its e1 is the length from there to the top gate.

Each function yields the name of a part, which has one material, and some pieces for it. A piece is an
instance of a box, cylinder, ball or cone. The unnamed numbers are the dimensions of these decorative models,
in metres:

    make_pieces(centres, size, Euler angles)
    upright(feet, height, size along X, size along Y)
    columns_to_ground(tops, ground, size along X, size along Y)
    beams(starts, ends, width, thickness) and rail(polylines, width, thickness)

`ground(x, y)` returns the ground's height, and `xyz` stacks components into (..., 3) vectors. Multiplying a Y
by `BOTH_SIDES` adds a first axis, for the right side and the left. `profile.inrun` has rows of X and Z, from
the edge upwards.
"""

import numpy as np

from ...runtime.arrays import Floats
from ..earthworks.grading import GroundFunction
from .pieces import (
    BALL,
    BOTH_SIDES,
    CYLINDER,
    Parts,
    beams,
    columns_to_ground,
    make_pieces,
    rail,
    upright,
    xyz,
)
from .profile import Profile
from .surface import TRACK_DEPTH, TRACK_GAUGE, TRACK_WIDTH

_STAIR_WIDTH = 1.0
_STAIR_RISE = 0.17
_STAIR_GAP = 0.2  # between the in-run and the stairs
_RAILING_HEIGHT = 1.1
_LAMP_COUNT = 10
_LAMP_HEIGHT = 3.6


def _distances_along(profile: Profile, spacing: float) -> Floats:
    """Return distances from the table's edge to the top of the in-run, at most `spacing` apart."""
    return np.linspace(0, profile.to_go[-1], int(profile.to_go[-1] / spacing) + 2)


def _half_width(profile: Profile) -> float:
    inrun_width, *_ = profile.certificate.widths
    return inrun_width / 2


def tracks(profile: Profile, _ground: GroundFunction) -> Parts:
    """Yield the floors of the two tracks."""
    floors = profile.on_inrun(
        _distances_along(profile, spacing=1), BOTH_SIDES * TRACK_GAUGE / 2, -TRACK_DEPTH
    )
    yield "Tracks", rail(floors, TRACK_WIDTH, 0.01)


def start_gates(profile: Profile, _ground: GroundFunction) -> Parts:
    """Yield a pair of posts for each gate, and the bar that a jumper sits on, just above the top gate."""
    c = profile.certificate
    half_width = _half_width(profile)
    gates = c.t + np.array([c.gate_length(gate + 1) for gate in range(c.gates)])
    yield "Gates", upright(profile.on_inrun(gates, BOTH_SIDES * (half_width + 0.1)), 0.62, 0.12, 0.16)
    bar = profile.on_inrun(gates[-1] + 0.6, BOTH_SIDES[:, 0] * (half_width + 0.25), 0.4)
    yield "Gates", beams(bar[0], bar[1], 0.3, 0.06)


def stairs(profile: Profile, _ground: GroundFunction) -> Parts:
    """Yield the steps on both sides of the in-run, and the posts and two rails outside them."""
    inner_edge = _half_width(profile) + _STAIR_GAP
    heights = np.arange(0, profile.inrun[-1, 1], _STAIR_RISE)
    x = np.interp(heights, profile.inrun[:, 1], profile.inrun[:, 0])
    centres = xyz((x[1:] + x[:-1]) / 2, BOTH_SIDES * (inner_edge + _STAIR_WIDTH / 2), heights[:-1])
    yield "Stairs", make_pieces(centres, xyz(-np.diff(x), _STAIR_WIDTH, _STAIR_RISE))
    posts = profile.on_inrun(_distances_along(profile, spacing=2), BOTH_SIDES * (inner_edge + _STAIR_WIDTH))
    yield "Railings", upright(posts, _RAILING_HEIGHT, 0.05)
    for height in (_RAILING_HEIGHT / 2, _RAILING_HEIGHT):
        yield "Railings", rail(posts + (0, 0, height), 0.05, 0.05)


def tower(profile: Profile, ground: GroundFunction) -> Parts:
    """Yield the deck under the in-run, its supports, and the start house at its top."""
    c = profile.certificate
    width = 2 * (_half_width(profile) + 0.3 + _STAIR_WIDTH)
    deck = _distances_along(profile, spacing=1.5)[1:]
    slopes = np.interp(deck, profile.to_go, profile.inrun_slope)
    normals = xyz(np.sin(slopes), 0, np.cos(slopes))
    yield "Tower", rail(profile.on_inrun(deck) - 0.55 * normals, width, 0.9)
    table = profile.on_inrun(np.arange(0.25, c.t, 0.5), 0, -0.12)  # solid, in slices
    yield "Tower", columns_to_ground(table, ground, 0.5, width)
    piers = profile.on_inrun(np.arange(c.t + 9, c.e1 + c.t - 8, 13), 0, -0.9)
    yield "Tower", columns_to_ground(piers, ground, 1.0, 0.55 * width)

    house = profile.on_inrun(profile.to_go[-1]) + (-3.2, 0, 0)
    yield "Tower", columns_to_ground(house, ground, 5.0, width)  # the shaft
    yield "Tower", upright(house + (0, 0, -0.4), 0.4, 7.6, width + 2.6)  # the platform
    yield "Cladding", upright(house + (-0.4, 0, 0), 3.2, 6.0, width + 1.6)
    yield "Windows", upright(house + (-0.4, 0, 1.3), 1.3, 6.1, width + 1.7)
    yield "Roofs", upright(house + (0.3, 0, 3.2), 0.25, 8.4, width + 2.6)


def fences(profile: Profile, _ground: GroundFunction) -> Parts:
    """Yield four planks along each edge of the in-run."""
    edges = profile.on_inrun(_distances_along(profile, spacing=1.5), BOTH_SIDES * _half_width(profile))
    for plank in range(4):
        yield "In-run Fence", rail(edges + (0, 0, 0.06 + 0.125 * plank), 0.03, 0.1)


def lamp_positions(profile: Profile) -> Floats:
    """Return a point near the top of each lamp post, along the left railing."""
    to_go = np.linspace(2, profile.to_go[-1] - 2, _LAMP_COUNT)
    return profile.on_inrun(to_go, _half_width(profile) + _STAIR_GAP + _STAIR_WIDTH, _LAMP_HEIGHT)


def lamps(profile: Profile, _ground: GroundFunction) -> Parts:
    """Yield the lamp posts, their arms, and the lamps that hang from those."""
    tops = lamp_positions(profile)
    yield "Poles", upright(tops - (0, 0, _LAMP_HEIGHT), _LAMP_HEIGHT + 0.3, 0.09, shape=CYLINDER)
    yield "Poles", beams(tops + (0, 0, 0.3), tops + (0, -0.9, 0.42), 0.06, 0.06)
    yield "Lamps", make_pieces(tops + (0, -0.9, 0.32), (0.3, 0.4, 0.16), shape=BALL)
