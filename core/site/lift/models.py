"""The models of chairs, bars and handles.

Each carrier travels along +X, with its origin at the rope and the towers to its left. The unnamed numbers are
dimensions in metres. `boxes` takes centres and sizes, `rods` two ends and a diameter, and `tubes` a polyline,
a diameter and the length of its bends.
"""

from functools import cache

import numpy as np

from ...runtime.arrays import Floats
from ..modelling.model import Finish, Model, coarse, fine, join, mirrored, moved, painted
from ..modelling.pieces import xyz
from ..modelling.solids import (
    ALONG_X,
    ON_EDGE,
    boxes,
    cylinders,
    lathe,
    rods,
    rounded_box,
    tubes,
    turned,
)

SPRING_BOX_DROP = 1.3  # from the rope to where a drag lift's cord comes out
STEM_LENGTH = 1.1  # from a drag lift's bar to its cord
SEAT_WIDTH = 0.52
_SEAT = -3.0  # the Z of a chair's frame under its cushions
_BAIL_TOP = -1.4  # the Z at which a chair hangs from its hanger
_BAR_PIVOT = np.array([-0.36, 0, _SEAT + 0.72])
_RAISED_BAR = 0, np.radians(-100), 0  # the Euler angles of an open safety bar


def _fixed_grip() -> Model:
    """Return a clamp on the rope, with its tapered needles and the housing of its spring."""
    jaws = moved(lathe([(0.025, -0.3), (0.05, -0.09), (0.05, 0.09), (0.025, 0.3)]), (0, 0, 0), ALONG_X)
    return join(painted(Finish.DARK_PAINT, jaws), cylinders((0, -0.24, 0.02), 0.12, 0.42, ON_EDGE))


def _detachable_grip() -> Model:
    """Return a grip with two coil springs, and the rollers and friction plate that carry it in a station."""
    coil = [(0.045 + 0.015 * (step % 2), 0.03 * step) for step in range(11)]
    springs = moved(turned(coil, 8), xyz([-0.09, 0.09], -0.2, 0.09), (1.15, 0, 0))
    rollers = cylinders(xyz([-0.2, 0.2], -0.22, -0.02), 0.13, 0.05, ON_EDGE)
    plate = boxes((0, -0.17, 0.15), (0.62, 0.09, 0.025))
    return join(_fixed_grip(), fine(painted(Finish.RUBBER, springs, rollers), plate))


def hanger(drop: float, diameter: float, is_detachable: bool) -> Model:
    """Return a grip, and an arm that bends round the outside of the sheaves to `drop` below it."""
    arm = [(0, -0.38, 0.1), (0, -0.44, -0.55 * drop), (0, 0, -0.8 * drop), (0, 0, -drop)]
    grip = _detachable_grip() if is_detachable else _fixed_grip()
    return painted(Finish.STEEL, fine(grip), tubes(arm, diameter, bend=0.3))


def seat_positions(seats: int) -> Floats:
    """Return the point on each of a chair's cushions that is under its rider's hips."""
    return xyz(-0.06, (np.arange(seats) - (seats - 1) / 2) * SEAT_WIDTH, _SEAT + 0.09)


def _half_width(seats: int) -> float:
    return seats * SEAT_WIDTH / 2 + 0.06


@cache
def chair(seats: int, is_detachable: bool) -> Model:
    """Return a chair with a cushion and a backrest for each seat. The viewport shows one bench."""
    half, across = _half_width(seats), seat_positions(seats)[:, 1]
    bail = [
        (0, 0, _BAIL_TOP),
        (-0.08, half, _BAIL_TOP - 0.14),
        (-0.42, half, _SEAT + 0.5),
        (-0.3, half, _SEAT - 0.08),
        (0.3, half, _SEAT - 0.02),
    ]
    armrest = [(-0.37, half, _SEAT + 0.32), (0.2, half, _SEAT + 0.3), (0.26, half, _SEAT - 0.02)]
    rails = np.array([(0.24, 0, _SEAT - 0.03), (-0.2, 0, _SEAT - 0.07), (-0.38, 0, _SEAT + 0.5)])
    strap = np.array([(0.26, 0, _SEAT - 0.01), (-0.25, 0, _SEAT - 0.04), (-0.37, 0, _SEAT + 0.6)])
    frame = join(
        mirrored(tubes(bail, 0.06, bend=0.42), fine(tubes(armrest, 0.03, bend=0.1))),
        fine(rods(rails - (0, half, 0), rails + (0, half, 0), 0.05)),
        fine(boxes((0, 0, _BAIL_TOP + 0.02), (0.13, 0.3, 0.16))),
        fine(tubes(strap + xyz(0, across, 0)[:, None], 0.028, bend=0.1)),
    )
    cushions = moved(rounded_box((0.5, 0.5, 0.1), 0.05), xyz(0.05, across, _SEAT + 0.04), (0, -0.1, 0))
    backrests = moved(rounded_box((0.46, 0.49, 0.075), 0.06), xyz(-0.28, across, _SEAT + 0.39), (0, 1.36, 0))
    pans = boxes((-0.335, 0, _SEAT + 0.39), (0.48, 2 * half - 0.1, 0.02), (0, 1.36, 0))
    return join(
        hanger(-_BAIL_TOP, 0.085, is_detachable),
        painted(Finish.STEEL, frame),
        painted(Finish.RUBBER, fine(pans)),
        fine(cushions, backrests),
        coarse(
            boxes(
                xyz([0.05, -0.28], 0, _SEAT + np.array([0.04, 0.39])),
                (0.5, 2 * half - 0.1, 0.09),
                xyz(0, [-0.1, 1.36], 0),
            )
        ),
    )


def _lowered_bar(seats: int) -> Model:
    """Return a safety bar across its riders' laps, with a footrest between each two of them."""
    half, lap, feet = _half_width(seats) - 0.06, _SEAT + 0.42, _SEAT - 0.39
    side = [_BAR_PIVOT + (0, half, 0), (0.15, half, lap + 0.22), (0.42, half, lap), (0.42, 0, lap)]
    across = seat_positions(seats)[::2, 1] + SEAT_WIDTH / 2 * (seats > 1)
    stems = xyz([0.42, 0.44, 0.4], across[:, None], [lap, _SEAT, feet])
    rests = rods(xyz(0.4, across - 0.4, feet), xyz(0.4, across + 0.4, feet), 0.04)
    grip = fine(rods((0.42, 0.12 - half, lap), (0.42, half - 0.12, lap), 0.048))
    return join(
        mirrored(tubes(side, 0.034, bend=0.12)), tubes(stems, 0.032), painted(Finish.RUBBER, rests, grip)
    )


@cache
def safety_bar(seats: int, is_lowered: bool) -> Model:
    """Return a chair's safety bar for renders, lowered or swung up overhead."""
    bar = painted(Finish.STEEL, fine(_lowered_bar(seats)))
    return bar if is_lowered else moved(moved(bar, -_BAR_PIVOT), _BAR_PIVOT, _RAISED_BAR)


@cache
def spring_box() -> Model:
    """Return a drag lift's hanger, with the drum on which its cord is wound."""
    section = [(0.06, -0.1), (0.15, -0.08), (0.18, -0.02), (0.18, 0.02), (0.15, 0.08), (0.06, 0.1)]
    drum = moved(lathe(section), (0, 0, 0.19 - SPRING_BOX_DROP), ON_EDGE)
    guide = fine(cylinders((0, 0, -SPRING_BOX_DROP), 0.05, 0.1))
    return join(hanger(SPRING_BOX_DROP - 0.3, 0.045, is_detachable=False), drum, guide)


@cache
def cord() -> Model:
    """Return a drag lift's cord, which rises from the origin for one metre, and is stretched to fit."""
    return rods((0, 0, 0), (0, 0, 1), 0.014)


@cache
def bar(kind: str) -> Model:
    """Return a "T", a "J" or a "platter", with the origin where it pushes the skier, and its stem up."""
    seat = {
        "T": mirrored(tubes([(0, 0, 0.1), (0, 0.06, 0), (0, 0.44, 0), (0, 0.55, 0.07)], 0.06, bend=0.08)),
        "J": tubes([(0, 0, 0.1), (0, -0.06, 0), (0, -0.5, 0), (0, -0.6, 0.14)], 0.06, bend=0.08),
        "platter": lathe([(0.1, -0.03), (0.15, -0.015), (0.15, 0.0), (0.04, 0.03), (0.025, 0.12)]),
    }[kind]
    buffer = painted(Finish.RUBBER, fine(cylinders((0, 0, STEM_LENGTH - 0.06), 0.06, 0.12)))
    return join(seat, painted(Finish.ALUMINIUM, rods((0, 0, 0.02), (0, 0, STEM_LENGTH), 0.035)), buffer)


@cache
def handle() -> Model:
    """Return a rope tow's handle."""
    return tubes([(0.2, 0, 0), (0, -0.08, 0), (-0.05, -0.45, 0), (0.08, -0.55, 0)], 0.05, bend=0.08)


def rib(width: float) -> Model:
    """Return one of the stripes across a carpet's belt, which show that it moves."""
    return boxes((0, 0, 0), (0.08, width, 0.02))
