"""What stands on, beside and under the in-run."""

import numpy as np

from ...runtime.arrays import Floats
from .earthworks import GroundFunction
from .pieces import BALL, BOTH_SIDES, CYLINDER, Parts, beams, down_to, placed, rail, upright, xyz
from .profile import Profile
from .surface import TRACK_DEPTH, TRACK_GAUGE, TRACK_WIDTH

_STAIR, _RISE = 1.0, 0.17  # metres
_LAMPS, _LAMP_HEIGHT = 10, 3.6


def _along(profile: Profile, spacing: float) -> Floats:
    return np.linspace(0, profile.to_go[-1], int(profile.to_go[-1] / spacing) + 2)


def _half(profile: Profile) -> float:
    return profile.certificate.widths[0] / 2


def tracks(profile: Profile, _ground: GroundFunction) -> Parts:
    floors = profile.on_inrun(_along(profile, 1), BOTH_SIDES * TRACK_GAUGE / 2, -TRACK_DEPTH)
    yield "Tracks", rail(floors, TRACK_WIDTH, 0.01)


def start_gates(profile: Profile, _ground: GroundFunction) -> Parts:
    c, half = profile.certificate, _half(profile)
    gates = c.t + np.array([c.gate_length(gate + 1) for gate in range(c.gates)])
    yield "Gates", upright(profile.on_inrun(gates, BOTH_SIDES * (half + 0.1)), 0.62, 0.12, 0.16)
    bar = profile.on_inrun(gates[-1] + 0.6, BOTH_SIDES[:, 0] * (half + 0.25), 0.4)
    yield "Gates", beams(bar[0], bar[1], 0.3, 0.06)

    heights = np.arange(0, profile.inrun[-1, 1], _RISE)
    x = np.interp(heights, profile.inrun[:, 1], profile.inrun[:, 0])
    middle = BOTH_SIDES * (half + 0.2 + _STAIR / 2)
    yield "Stairs", placed(xyz((x[1:] + x[:-1]) / 2, middle, heights[:-1]), xyz(-np.diff(x), _STAIR, _RISE))
    edge = profile.on_inrun(_along(profile, 2), BOTH_SIDES * (half + 0.2 + _STAIR))
    yield "Railings", upright(edge, 1.1, 0.05)
    for height in (0.55, 1.1):
        yield "Railings", rail(edge + (0, 0, height), 0.05, 0.05)


def tower(profile: Profile, ground: GroundFunction) -> Parts:
    c, width = profile.certificate, 2 * (_half(profile) + 0.3 + _STAIR)
    deck = _along(profile, 1.5)[1:]
    slopes = np.interp(deck, profile.to_go, profile.inrun_slope)
    yield "Tower", rail(profile.on_inrun(deck) - 0.55 * xyz(np.sin(slopes), 0, np.cos(slopes)), width, 0.9)
    table = np.arange(0.25, c.t, 0.5)
    yield "Tower", down_to(profile.on_inrun(table, 0, -0.12), ground, 0.5, width)
    piers = profile.on_inrun(np.arange(c.t + 9, c.e1 + c.t - 8, 13), 0, -0.9)
    yield "Tower", down_to(piers, ground, 1.0, 0.55 * width)

    top = profile.on_inrun(profile.to_go[-1]) + (-3.2, 0, 0)
    yield "Tower", down_to(top, ground, 5.0, width)
    yield "Tower", upright(top + (0, 0, -0.4), 0.4, 7.6, width + 2.6)
    yield "Cladding", upright(top + (-0.4, 0, 0), 3.2, 6.0, width + 1.6)
    yield "Windows", upright(top + (-0.4, 0, 1.3), 1.3, 6.1, width + 1.7)
    yield "Roofs", upright(top + (0.3, 0, 3.2), 0.25, 8.4, width + 2.6)


def fences(profile: Profile, _ground: GroundFunction) -> Parts:
    line = profile.on_inrun(_along(profile, 1.5), BOTH_SIDES * _half(profile))
    for plank in range(4):
        yield "In-run Fence", rail(line + (0, 0, 0.06 + 0.125 * plank), 0.03, 0.1)


def lamp_places(profile: Profile) -> Floats:
    to_go = np.linspace(2, profile.to_go[-1] - 2, _LAMPS)
    return profile.on_inrun(to_go, _half(profile) + 0.2 + _STAIR, _LAMP_HEIGHT)


def lamps(profile: Profile, _ground: GroundFunction) -> Parts:
    tops = lamp_places(profile)
    yield "Poles", upright(tops - (0, 0, _LAMP_HEIGHT), _LAMP_HEIGHT + 0.3, 0.09, shape=CYLINDER)
    yield "Poles", beams(tops + (0, 0, 0.3), tops + (0, -0.9, 0.42), 0.06, 0.06)
    yield "Lamps", placed(tops + (0, -0.9, 0.32), (0.3, 0.4, 0.16), shape=BALL)
