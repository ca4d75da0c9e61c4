"""What marks and lines the landing slope."""

from typing import Any

import numpy as np

from ...runtime.arrays import Floats
from .earthworks import GroundFunction
from .pieces import BOTH_SIDES, CYLINDER, Parts, beams, down_to, lettering, placed, rail, upright, xyz
from .profile import Profile

_SIGN_OFFSET, _POLE_HEIGHT, _MAST_HEIGHT = 5.0, 8.0, 26.0


def beside(profile: Profile, ground: GroundFunction, x: Any, offset: Any, sides: Any = BOTH_SIDES) -> Floats:
    """On the ground, this far outside the slope's edge."""
    y = sides * (profile.half_width(x) + offset)
    return xyz(x, y, ground(x + 0 * y, y))


def _every(profile: Profile, spacing: float, first: float, last: float) -> Floats:
    """The X of places that are evenly spaced along the surface."""
    ends = np.interp((first, last), profile.x, profile.distance)
    return profile.x_at(np.linspace(ends[0], ends[1], max(round((ends[1] - ends[0]) / spacing), 1) + 1))


def fences(profile: Profile, ground: GroundFunction) -> Parts:
    end, half = profile.x[-1], profile.half_width(profile.x[-1])
    across = np.linspace(-half, half, int(half) + 2)
    sides = beside(profile, ground, _every(profile, 1.5, 0, end), 0.05)
    for line in (sides, xyz(end, across, ground(end + 0 * across, across))):
        for plank in range(5):  # The lowest is half buried, so that no gap shows under it.
            yield "Fence", rail(line + (0, 0, 0.22 * plank), 0.04, 0.2 if plank else 0.3)
        yield "Poles", upright(line[..., ::2, :] * (1, 1.004, 1) - (0, 0, 0.2), 1.25, 0.09)


def _across(profile: Profile, ground: GroundFunction, x: float, spacing: float) -> tuple[Floats, Floats]:
    """Places from edge to edge, and the turn that lies on the slope there."""
    y = np.linspace(-1, 1, int(2 * profile.half_width(x) / spacing) + 1) * (profile.half_width(x) - 0.3)
    return xyz(x, y, ground(x + 0 * y, y) + 0.01), xyz(0, np.interp(x, profile.x, profile.slope), 0)


def marked_distances(profile: Profile, step: int) -> Floats:
    c = profile.certificate
    return np.arange(
        np.ceil(0.6 * c.w / 10) * 10,
        min(1.08 * c.HS, np.interp(profile.U[0], profile.x, profile.distance)),
        step,
    )


def lines(profile: Profile, ground: GroundFunction) -> Parts:
    c = profile.certificate
    yield "Green Lines", placed((-0.1, 0, 0.03), (0.2, c.widths[0], 0.02), (0, np.radians(c.alpha), 0))
    for distance in marked_distances(profile, 5):
        if min(abs(distance - c.w), abs(distance - c.HS)) > 0.5:
            places, turn = _across(profile, ground, profile.x_at(distance), 0.3)
            yield "Blue Lines", placed(places, (0.2, 0.2, 0.03), turn)
    k, size = profile.x_at(c.w), profile.x_at(c.HS)
    for name, x, width in (
        ("Red Lines", k, 0.3),
        ("Red Lines", size, 0.6),
        ("Green Lines", profile.fall_line, 0.6),
    ):
        places, turn = _across(profile, ground, x, 0.5)
        yield name, placed(places, (width, 0.56, 0.03), turn)
    # Bands along the edges: blue up to K, red on to the hill size, and green to the fall line.
    before = profile.x_at(2 * c.w - c.HS)
    for name, first, last in (("Blue", before, k), ("Red", k, size), ("Green", size, profile.fall_line)):
        yield f"{name} Lines", rail(beside(profile, ground, _every(profile, 1, first, last), -0.6), 0.9, 0.05)


def signs(profile: Profile, ground: GroundFunction) -> Parts:
    c = profile.certificate
    named = {c.w: f"K{c.w:g}", c.HS: f"HS{c.HS:g}"}
    plain = [each for each in marked_distances(profile, 5) if min(abs(each - c.w), abs(each - c.HS)) > 1.5]
    for distance in (*plain, *named):
        for foot in beside(profile, ground, profile.x_at(distance), _SIGN_OFFSET)[:, 0]:
            middle = foot + (0, 0, 2.4)
            yield "Poles", upright(foot - (0, 0, 0.5), 2.3, 0.07, shape=CYLINDER)
            if words := named.get(distance):
                yield "Red Lines", placed(middle, (0.08, 0.62 * len(words) + 0.4, 1.3))
                yield "Signs", lettering(words, middle, 0.8, 0.09)
            else:
                yield "Signs", placed(middle, (1.7, 1.7, 0.08), (0, np.pi / 2, 0), CYLINDER)
                yield "Numbers", lettering(f"{distance:g}", middle, 0.6, 0.09)


def floodlight_aims(profile: Profile, ground: GroundFunction) -> tuple[Floats, Floats]:
    """Where each is, and the place that it shines at: the poles' first, and the four masts' last."""
    poles = beside(profile, ground, _every(profile, 20, 4, profile.U[0] - 10), 2.0) + (0, 0, _POLE_HEIGHT)
    along = profile.U[0] + profile.certificate.a * np.array([0.05, 0.85])
    masts = beside(profile, ground, along, 21.0) + (0, 0, _MAST_HEIGHT)
    places = np.vstack([poles.reshape(-1, 3), masts.reshape(-1, 3)])
    x = places[:, 0] - np.r_[np.zeros(len(places) - 4), -10, 15, -10, 15]
    return places, xyz(x, -0.15 * places[:, 1], profile.height(x))


def floodlights(profile: Profile, ground: GroundFunction) -> Parts:
    places, aims = floodlight_aims(profile, ground)
    is_mast = np.arange(len(places)) >= len(places) - 4
    ways = (aims - places) / np.linalg.norm(aims - places, axis=1, keepdims=True)
    width, height = np.where(is_mast, 3.6, 0.8), np.where(is_mast, 2.2, 0.5)
    yield "Poles", down_to(places - 0.6 * ways, ground, np.where(is_mast, 0.55, 0.1), shape=CYLINDER)
    yield "Poles", beams(places - 0.6 * ways, places - 0.35 * ways, width + 0.1, height + 0.1)
    yield "Lamps", beams(places - 0.35 * ways, places - 0.3 * ways, width, height)


def flags(profile: Profile, ground: GroundFunction, wind: float) -> Parts:
    feet = beside(profile, ground, profile.x_at(profile.certificate.w * np.linspace(0.1, 1, 6)), 1.0)
    yield "Poles", upright(feet - (0, 0, 0.5), 5.5, 0.06, shape=CYLINDER)
    lift = np.radians(12 + 78 * min(abs(wind) / 4, 1))
    way = np.array([np.sin(lift) * (1 if wind < 0 else -1), 0, -np.cos(lift)])
    for stripe in range(5):
        start, size = feet + (0, 0, 4.9) + 0.3 * stripe * way, 0.36 - 0.04 * stripe
        yield "Signs" if stripe % 2 else "Flags", beams(start, start + 0.3 * way, size, size)
