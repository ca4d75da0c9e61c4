"""The models of carriers. Each travels along +X, with its origin at the rope and the towers to its left.

They are made of pieces from `hill.pieces`: `make_pieces(centres, sizes)`, `upright(feet, height, width,
depth)` and `rail(polylines, width, depth)`. The numbers in those calls are the model's dimensions in metres.
"""

from collections.abc import Sequence

import numpy as np

from ...runtime.arrays import Floats
from ..hill.pieces import BOTH_SIDES, CYLINDER, make_pieces, rail, upright, xyz
from .solids import DOME, GLASS, OWN, ROUNDED, RUBBER, STEEL, Model, model_of, painted

SPRING_BOX_DROP = 1.3  # from the rope to where a drag lift's cord comes out
STEM_LENGTH = 1.1  # from a drag lift's bar to its cord
_SEAT_DROP = 3.0  # below the rope
_SEAT_WIDTH = 0.52
_GONDOLA_FLOOR, _CABLE_CAR_FLOOR = -4.25, -7.5  # from the rope
_GONDOLA_AREA, _CABLE_CAR_AREA = 0.5, 0.22  # m² of floor for each person, seated and standing
_MAX_GONDOLA_WIDTH, _MAX_CABLE_CAR_WIDTH = 2.8, 4.2
_ON_EDGE = np.pi / 2, 0, 0  # the Euler angles of a wheel


def _tube(points: Floats | Sequence[tuple[float, float, float]], thickness: float) -> Floats:
    """Return the pieces of a bent tube through some points, or of several such tubes."""
    return rail(np.asarray(points, float), thickness, thickness)


def _mirrored(points: Sequence[tuple[float, float, float]]) -> Floats:
    """Return a polyline, and its mirror image across the line of travel."""
    return np.array([points, np.multiply(points, (1, -1, 1))])


def _hanger(drop: float, thickness: float) -> Floats:
    """Return a grip, and an arm that bends round the outside of the sheaves to `drop` below it."""
    arm = [(0, 0, 0.04), (0, -0.38, 0.0), (0, -0.42, -0.6 * drop), (0, 0, -0.9 * drop), (0, 0, -drop)]
    return painted(STEEL, make_pieces((0, 0, 0.03), (0.5, 0.14, 0.14)), _tube(arm, thickness))


def chair(seats: int) -> Model:
    """Return a chair with a cushion for each seat, and its safety bar down."""
    half, seat = seats * _SEAT_WIDTH / 2 + 0.05, -_SEAT_DROP
    bail = [(0, 0, -1.4), (-0.1, 0.8 * half, -1.5), (-0.3, half, -1.9), (-0.3, half, seat), (0.3, half, seat)]
    safety_bar = [(-0.3, half, seat + 0.6), (0.42, half, seat + 0.42), (0.42, 0, seat + 0.42)]
    footrest = [(0.42, half / 2, seat + 0.42), (0.55, half / 2, seat - 0.4), (0.55, 0, seat - 0.4)]
    across = (np.arange(seats) - (seats - 1) / 2) * _SEAT_WIDTH
    frame = [
        _tube(_mirrored(bail), 0.06),
        _tube(_mirrored(safety_bar), 0.035),
        _tube(_mirrored(footrest), 0.035),
        make_pieces([(0, 0, seat - 0.04), (-0.32, 0, seat + 0.35)], (0.06, 2 * half, 0.06)),
    ]
    cushions = make_pieces(xyz(0.03, across, seat + 0.03), (0.52, 0.49, 0.1), (0, -0.08, 0))
    backrests = make_pieces(xyz(-0.25, across, seat + 0.38), (0.08, 0.49, 0.55), (0, -0.15, 0))
    return model_of(
        np.vstack([_hanger(1.4, 0.09), painted(STEEL, *frame), painted(OWN, cushions, backrests)])
    )


def _cabin(floor: float, length: float, width: float, height: float) -> Floats:
    """Return the painted pieces of a cabin: a tub, a band of windows between pillars, and a roof."""
    sill, eaves = floor + 0.4 * height, floor + 0.86 * height
    tub = make_pieces((0, 0, (floor + sill) / 2), (length, width, sill - floor), (np.pi, 0, 0), DOME)
    roof = upright(xyz(0, 0, eaves), floor + height - eaves, length, width, DOME)
    windows = upright(xyz(0, 0, sill), eaves - sill, 0.98 * length, 0.98 * width, ROUNDED)
    along, across = np.meshgrid([-0.42, -0.14, 0.14, 0.42], [-1, 1])
    feet = xyz(along * length, across * np.where(np.abs(along) > 0.4, 0.42, 0.485) * width, sill)
    bumper = upright(xyz(0, 0, sill - 0.06), 0.08, length + 0.06, width + 0.06, ROUNDED)
    pillars = upright(feet, eaves - sill, 0.08)
    return np.vstack([painted(OWN, tub, roof, pillars), painted(GLASS, windows), painted(RUBBER, bumper)])


def gondola(seats: int) -> Model:
    """Return a gondola's cabin for this many people."""
    area = max(seats, 4) * _GONDOLA_AREA
    width = min(np.sqrt(area), _MAX_GONDOLA_WIDTH)
    length, height = area / width, 2.2
    roof = _GONDOLA_FLOOR + height
    yoke = make_pieces((0, 0, roof + 0.05), [(0.6 * length, 0.12, 0.12), (0.12, 0.6 * width, 0.12)])
    cabin = _cabin(_GONDOLA_FLOOR, length, width, height)
    return model_of(np.vstack([_hanger(-roof, 0.13), painted(STEEL, yoke), cabin]))


def cable_car(seats: int) -> Model:
    """Return a cable car's cabin for this many people, under its A-shaped hanger."""
    area = max(seats, 20) * _CABLE_CAR_AREA
    width = min(np.sqrt(area / 1.7), _MAX_CABLE_CAR_WIDTH)
    length, height = area / width, 2.9
    roof = _CABLE_CAR_FLOOR + height
    legs = [
        [(0, 0, 0.3), (0, -0.7, 0.3), (end * 0.3, -0.7, -2), (end * length / 4, 0, roof)] for end in (-1, 1)
    ]
    yoke = make_pieces((0, 0, roof + 0.05), (0.62 * length, 0.5, 0.2))
    hanger = painted(STEEL, _tube(np.array(legs), 0.22), yoke)
    return model_of(np.vstack([hanger, _cabin(_CABLE_CAR_FLOOR, length, width, height)]))


def carriage() -> Model:
    """Return the wheels on which a cable car runs along its track ropes."""
    axles = xyz(np.linspace(-1.5, 1.5, 6), 0, 0.25)
    wheels = make_pieces(axles, (0.45, 0.45, 0.6), _ON_EDGE, CYLINDER)
    beams = make_pieces(xyz(0, 0.34 * BOTH_SIDES, 0.32), (3.5, 0.08, 0.3))
    return model_of(np.vstack([painted(RUBBER, wheels), painted(OWN, beams)]))


def spring_box() -> Model:
    """Return a drag lift's hanger, with the drum on which its cord is wound."""
    drum = make_pieces((0, 0, 0.14 - SPRING_BOX_DROP), (0.34, 0.34, 0.16), _ON_EDGE, CYLINDER)
    return model_of(np.vstack([_hanger(SPRING_BOX_DROP - 0.25, 0.05), painted(OWN, drum)]))


def cord() -> Model:
    """Return a drag lift's cord, which rises from the origin for one metre, and is stretched to fit."""
    return model_of(painted(OWN, upright(xyz(0, 0, 0), 1.0, 0.02)))


def bar(kind: str) -> Model:
    """Return a "T", a "J" or a "platter", with the origin where it pushes the skier, and its stem up."""
    seat = {
        "T": _tube(_mirrored([(0, 0, 0), (0, 0.42, 0), (0, 0.55, 0.08)]), 0.07),
        "J": _tube([(0, 0, 0.1), (0, -0.12, 0), (0, -0.5, 0), (0, -0.6, 0.14)], 0.07),
        "platter": make_pieces((0, 0, 0), (0.3, 0.3, 0.04), shape=CYLINDER),
    }[kind]
    return model_of(painted(OWN, seat, upright(xyz(0, 0, 0), STEM_LENGTH, 0.045)))


def handle() -> Model:
    """Return a rope tow's handle."""
    return model_of(
        painted(OWN, _tube([(0.2, 0, 0), (0, -0.08, 0), (-0.05, -0.45, 0), (0.08, -0.55, 0)], 0.06))
    )


def rib(width: float) -> Model:
    """Return one of the stripes across a carpet's belt, which show that it moves."""
    return model_of(painted(OWN, make_pieces((0, 0, 0), (0.08, width, 0.02))))
