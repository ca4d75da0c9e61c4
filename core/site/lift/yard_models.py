"""The models of what stands round a station: the operator's hut, gates, turnstiles, barriers and signs.

Each stands on its origin, and skiers pass along +X. The unnamed numbers are dimensions in metres. `boxes`
takes centres and sizes, `rods` two ends and a diameter, and `tubes` a polyline, a diameter and a bend.
"""

from functools import cache

import numpy as np

from ..modelling.fittings import door, flat_roof, room, snow_cap
from ..modelling.lettering import BOLD_WIDE, signboard
from ..modelling.model import Finish, Model, coarse, fine, join, moved, painted
from ..modelling.pieces import BOTH_SIDES, xyz
from ..modelling.solids import ALONG_X, ON_EDGE, bars, boxes, cylinders, rods, rounded_box, tubes, turned
from .platforms import MAX_WALL_HEIGHT

HUT_SIZE = 3.6, 2.6, 2.45
BARRIER_LENGTH = CRIB_LENGTH = RACK_LENGTH = 2.4
GATE_LANE, TURNSTILE_LANE = 0.62, 0.85  # their widths
_HUT_ROOF = 4.6, 3.5
_NOTICES = "OPEN DAILY 9.00 - 16.00", "LAST RIDE 15.45", "CARRY POLES IN ONE HAND", "KEEP SKI TIPS UP"


@cache
def hut() -> Model:
    """Return the operator's hut, whose long window faces +Y, with its desk, door, flue and tools."""
    length, width, height = HUT_SIZE
    back, front = -length / 2, width / 2
    inside = boxes([(0.3, front - 0.45, 0.45), (-0.9, 0.35 - front, 1.0)], [(2.4, 0.6, 0.9), (1.2, 0.4, 2.0)])
    console = moved(rounded_box((0.5, 0.3, 0.22), 0.02), (length / 2 + 0.5, front + 0.3, 1.1), (-0.4, 0, 0))
    shovel = (back - 0.45, 0.95, 0.3), (back - 0.08, 0.95, 1.55)
    return join(
        painted(Finish.TIMBER, room(HUT_SIZE, (1.0, 2.1), "+X +Y", Finish.CLEAR_GLASS)),
        moved(door(), (back - 0.02, -0.3, 0)),
        moved(flat_roof(*_HUT_ROOF), (0, 0.1, height)),
        painted(
            Finish.WHITE_PAINT,
            fine(inside),
            console,
            fine(boxes((back - 0.08, -0.3, 2.22), (0.1, 0.28, 0.09))),
        ),
        painted(
            Finish.STEEL,
            rods((length / 2 + 0.5, front + 0.3, -1), (length / 2 + 0.5, front + 0.3, 1.05), 0.06),
        ),
        painted(
            Finish.ALUMINIUM,
            cylinders((0.9, -0.6, height + 0.6), 0.14, 1.0),
            fine(rods((-1.2, -0.9, height), (-1.2, -0.9, height + 2.2), 0.025)),
        ),
        painted(Finish.TIMBER, fine(rods(*shovel, 0.035))),
        painted(Finish.PADDING, fine(bars((back - 0.55, 0.95, -0.04), shovel[0], 0.42, 0.015))),
        moved(fine(signboard("INFO", 0.5, 0.22, Finish.BLUE_PAINT)), (back - 0.05, 0.62, 1.85)),
    )


@cache
def hut_snow() -> Model:
    """Return the snow on a hut's roof."""
    return moved(snow_cap(*_HUT_ROOF, 0.32), (0, 0.1, HUT_SIZE[2] + 0.25))


@cache
def gates(lanes: int) -> Model:
    """Return the gates that let a row of skiers through to each chair, with rails that lead up to them."""
    across = (np.arange(lanes + 1) - lanes / 2) * GATE_LANE
    posts = moved(rounded_box((0.16, 0.1, 1.3), 0.03), xyz(0, across, 0.3))
    hoop = xyz([-0.08, -1.5, -1.5], across[:, None], [0.85, 0.85, -0.6])
    paddles = boxes(xyz(0.03, across[:-1] + 0.27, 0.72), (0.025, 0.42, 0.13), (0, 0, -0.25))
    light = across[0] - 0.35
    return join(
        painted(Finish.ALUMINIUM, posts),
        painted(Finish.STEEL, tubes(hoop, 0.042, bend=0.2), rods((0, light, -0.5), (0, light, 2.0), 0.05)),
        painted(Finish.YELLOW_PAINT, paddles),
        painted(Finish.DARK_PAINT, moved(rounded_box((0.14, 0.2, 0.44), 0.04), (0, light, 2.1))),
        painted(Finish.PAINT, fine(cylinders(xyz(-0.07, light, 2.2), 0.13, 0.03, ALONG_X))),
    )


@cache
def loading_carpet(lanes: int, length: float) -> Model:
    """Return the belt that carries skiers from the gates, at the origin, to the line at which they sit."""
    width = lanes * GATE_LANE + 0.2
    stripes = boxes(
        xyz(length / 2, (np.arange(1, lanes) - lanes / 2) * GATE_LANE, 0.02), (length - 0.1, 0.03, 0.03)
    )
    kerbs = boxes(xyz(length / 2, (width / 2 + 0.06) * BOTH_SIDES, -0.05), (length, 0.14, 0.2))
    return join(
        painted(Finish.RUBBER, boxes((length / 2, 0, -0.07), (length, width, 0.2))),
        painted(Finish.YELLOW_PAINT, fine(stripes), boxes((length - 0.8, 0, 0.02), (0.18, width, 0.04))),
        painted(Finish.ALUMINIUM, kerbs),
    )


@cache
def turnstiles(lanes: int) -> Model:
    """Return a gantry over a row of ticket readers, each with a three-armed turnstile."""
    across = (np.arange(lanes + 1) - lanes / 2) * TURNSTILE_LANE
    edge = across[-1] + 0.25
    gantry = tubes(xyz(0, [-edge, -edge, edge, edge], [-1, 2.55, 2.55, -1]), 0.1, bend=0.3)
    aerials = tubes(
        xyz([0.05, -0.42, -0.42, 0.05], across[:, None], [1.42, 1.42, 0.62, 0.62]), 0.045, bend=0.12
    )
    label = moved(
        signboard("SKI PASS", 0.26, 0.11, Finish.WHITE_PAINT, Finish.RUBBER), (0, 0, 0), (0, 0, np.pi / 2)
    )
    readers = moved(rounded_box((0.36, 0.022, 0.34), 0.01), xyz(-0.19, across, 1.2))
    signals = cylinders(xyz(0.05, across[:-1], 1.66), 0.08, 0.07)
    clamps = boxes(xyz(0, edge * BOTH_SIDES, [0.25, 1.3, 2.2]), (0.14, 0.14, 0.05))
    heads = moved(rounded_box((0.26, 0.15, 0.26), 0.05), xyz(0.05, across[:-1], 1.5))
    screens = boxes(xyz(-0.085, across[:-1], 1.52), (0.01, 0.1, 0.13))
    hubs = xyz(0.15, across[:-1] + 0.08, 0.85)
    arms = rods(
        hubs, hubs + np.array([(0, 0.55, 0), (0.33, 0.14, -0.42), (-0.33, 0.14, -0.42)])[:, None], 0.032
    )
    return join(
        painted(Finish.STEEL, gantry, rods(xyz(0.05, across, -0.8), xyz(0.05, across, 1.45), 0.075)),
        painted(Finish.ALUMINIUM, aerials, fine(clamps)),
        painted(Finish.DARK_PAINT, readers),
        fine(moved(label, xyz(-0.19, across, 1.24)), painted(Finish.GREEN_PAINT, signals)),
        painted(Finish.BLUE_PAINT, heads),
        fine(painted(Finish.GLASS, screens), painted(Finish.ALUMINIUM, arms)),
    )


@cache
def barrier() -> Model:
    """Return a crowd barrier, centred on X, whose legs are in the snow."""
    end = BARRIER_LENGTH / 2 - 0.04
    frame = tubes(xyz([-end, -end, end, end], 0, [-0.5, 1.08, 1.08, -0.5]), 0.038, bend=0.12)
    along = np.linspace(-end, end, 17)[1:-1]
    infill = fine(rods(xyz(along, 0, 0.2), xyz(along, 0, 1.08), 0.014))
    return painted(Finish.STEEL, frame, rods((-end, 0, 0.2), (end, 0, 0.2), 0.034), infill)


@cache
def notice(text: str, ground: Finish) -> Model:
    """Return a small sign across X, on a post."""
    ink = Finish.RUBBER if ground == Finish.YELLOW_PAINT else Finish.WHITE_PAINT
    posts = rods(xyz(0, 0.48 * BOTH_SIDES, -1), xyz(0, 0.48 * BOTH_SIDES, 2.05), 0.045)
    return join(painted(Finish.STEEL, posts), moved(signboard(text, 0.92, 0.4, ground, ink), (0, 0, 1.8)))


@cache
def information_board() -> Model:
    """Return a roofed board across X with the lift's hours and a clock, and a bin beside it."""
    heights = 1.72 - 0.2 * np.arange(len(_NOTICES))
    lines = [
        moved(signboard(text, 1.05, 0.2, Finish.WHITE_PAINT, Finish.RUBBER), (-0.03, -0.12, z))
        for text, z in zip(_NOTICES, heights, strict=True)
    ]
    lines += [
        moved(signboard("INFORMATION", 1.3, 0.24, Finish.BLUE_PAINT, font=BOLD_WIDE), (-0.03, 0, 1.97)),
        painted(Finish.WHITE_PAINT, boxes((-0.03, 0.53, heights.mean()), (0.03, 0.25, 0.8))),
        painted(Finish.BLUE_PAINT, cylinders(xyz(-0.045, 0.53, heights), 0.15, 0.006, ALONG_X)),
        painted(
            Finish.WHITE_PAINT, boxes(xyz(-0.048, 0.53, heights), (0.006, 0.025, 0.1), xyz(9 * heights, 0, 0))
        ),
    ]
    frame = boxes(xyz(0, 0.78 * BOTH_SIDES, 0.7), (0.12, 0.12, 3.4)), boxes((0.02, 0, 1.55), (0.05, 1.5, 1.3))
    hands = bars((-0.06, 0, 2.75), [(-0.06, 0.08, 2.82), (-0.06, -0.14, 2.83)], 0.012, 0.02)
    clock = painted(Finish.WHITE_PAINT, cylinders((0, 0, 2.75), 0.42, 0.1, ALONG_X))
    return join(
        painted(Finish.TIMBER, *frame, boxes((0, 0, 2.42), (0.6, 1.9, 0.07))),
        fine(*lines, clock, painted(Finish.RUBBER, hands, cylinders((0, 0, 2.75), 0.48, 0.09, ALONG_X))),
        painted(Finish.GREEN_PAINT, cylinders((0, 1.3, 0.2), 0.45, 1.3)),
    )


@cache
def information_snow() -> Model:
    """Return the snow on the information board's roof."""
    return moved(snow_cap(0.6, 1.9, 0.13), (0, 0, 2.45))


@cache
def ski_rack() -> Model:
    """Return a timber rail along Y, against which skis lean from -X."""
    legs = bars(xyz(0.45 * BOTH_SIDES, [-1.1, 1.1], -0.5), xyz(0, [-1.1, 1.1], 1.2), 0.07)
    return painted(Finish.TIMBER, legs, boxes((0, 0, 1.15), (0.09, RACK_LENGTH, 0.1)))


@cache
def leaning_skis() -> Model:
    """Return a pair of skis and poles for renders, whose tails are in the snow in front of a rack."""
    line = xyz([-0.45, 0.0, 0.0, -0.05], 0.052 * BOTH_SIDES, [-0.15, 1.45, 1.58, 1.68])
    bindings = boxes(xyz([-0.35, -0.25], 0.052 * BOTH_SIDES, [0.42, 0.8]), (0.07, 0.06, 0.13), (0, 0.27, 0))
    poles = rods(xyz(-0.5, [0.15, 0.19], -0.1), xyz(-0.05, [0.16, 0.14], 1.22), 0.018)
    skis = bars(line[:, :-1], line[:, 1:], 0.09, 0.016)
    return fine(painted(Finish.SKIS, skis), painted(Finish.RUBBER, bindings, poles))


@cache
def crib_wall() -> Model:
    """Return a bay of a retaining wall of logs, which is centred on X and reaches down from the origin."""
    courses = -np.arange(0.1, MAX_WALL_HEIGHT + 0.8, 0.24)
    log = turned([(0.125, -CRIB_LENGTH / 2), (0.115, CRIB_LENGTH / 2)], 8)
    stretchers = moved(log, xyz(0, 0.02 * np.sin(9 * courses), courses), ALONG_X)
    headers = moved(
        turned([(0.1, -0.4), (0.1, 0.4)], 8), xyz(CRIB_LENGTH / 2, 0, courses[::2] - 0.12), ON_EDGE
    )
    plain = boxes((0, 0, courses[-1] / 2), (CRIB_LENGTH, 0.24, -courses[-1]))
    return painted(Finish.TIMBER, fine(stretchers, headers), coarse(plain))
