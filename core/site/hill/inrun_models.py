"""The models of what is on and beside a ski jump's in-run.

+X is downhill. A model that runs along the in-run is one length of it, centred on X. The unnamed numbers are
dimensions in metres. `boxes` takes centres and sizes, `rods` two ends and a diameter, and `tubes` a polyline,
a diameter and the length of its bends.
"""

from functools import cache, lru_cache

import numpy as np

from ..modelling import fittings
from ..modelling.lettering import Font, signboard
from ..modelling.model import Finish, Model, fine, join, mirrored, moved, painted
from ..modelling.pieces import BOTH_SIDES, xyz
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
from .surface import TRACK_DEPTH, TRACK_GAUGE, TRACK_WIDTH

TRACK_LENGTH, BOARD_LENGTH = 1.0, 2.0
TREAD_GOING, STAIR_WIDTH = 0.28, 1.0
LAMP_HEIGHT = 3.6
HOUSE_LENGTH, HOUSE_HEIGHT = 6.0, 3.2
_BOARD_HEIGHT = 0.5


@lru_cache(maxsize=16)
def track(half_width: float) -> Model:
    """Return a length of the two iced grooves between their guide rails, and of the decking beside them."""
    floor = boxes((0, TRACK_GAUGE / 2, -TRACK_DEPTH), (TRACK_LENGTH + 0.004, TRACK_WIDTH, 0.02))
    edges = TRACK_GAUGE / 2 + (TRACK_WIDTH / 2 + 0.012) * BOTH_SIDES
    guides = boxes(xyz(0, edges, -0.004), (TRACK_LENGTH - 0.006, 0.024, 0.06))
    inner = TRACK_GAUGE / 2 + TRACK_WIDTH / 2 + 0.13
    cover = boxes((0, inner - 0.055, 0), (TRACK_LENGTH - 0.012, 0.1, 0.04))
    spine = boxes((0, 0, 0), (TRACK_LENGTH - 0.012, TRACK_GAUGE - TRACK_WIDTH - 0.05, 0.036))
    sheet = boxes((0, (inner + half_width) / 2, 0), (TRACK_LENGTH - 0.02, half_width - inner - 0.01, 0.024))
    joint = boxes((TRACK_LENGTH / 2, (inner + half_width) / 2, 0), (0.035, half_width - inner, 0.028))
    screws = boxes(xyz([-0.35, 0, 0.35], [[inner - 0.055], [inner + 0.08]], 0.012), (0.02, 0.02, 0.024))
    return join(
        mirrored(
            floor, fine(painted(Finish.RUBBER, guides, joint, cover), painted(Finish.ALUMINIUM, screws))
        ),
        painted(Finish.DECKING, fine(spine, mirrored(sheet))),
    )


@cache
def side_board() -> Model:
    """Return a panel of the in-run's guard, with its cap, its kick strip, and a post on the +Y side."""
    length, height = BOARD_LENGTH, _BOARD_HEIGHT
    panel = boxes((0, 0, height / 2 - 0.05), (length - 0.014, 0.024, height + 0.1))
    cap = moved(rounded_box((length - 0.004, 0.06, 0.035), 0.012), (0, 0, height + 0.01))
    kick_strip = boxes((0, -0.016, 0.04), (length - 0.03, 0.01, 0.12))
    posts = boxes(xyz([-length / 2, 0], 0.04, height / 2 - 0.12), (0.06, 0.05, height + 0.22))
    bolt = turned([(0.013, -0.085), (0.013, 0.03)], 6)
    bolts = moved(bolt, xyz([0.05 - length / 2, 0, length / 2 - 0.05], 0, [[0.16], [0.4]]), ON_EDGE)
    return join(
        panel,
        painted(Finish.ALUMINIUM, fine(cap, kick_strip)),
        painted(Finish.STEEL, fine(posts, bolts)),
    )


@cache
def banner(text: str, length: float, height: float, ground: Finish, font: Font) -> Model:
    """Return an advertisement for renders, which runs along X and wraps a board that stands on the origin."""
    ink = Finish.BLUE_PAINT if ground in (Finish.WHITE_PAINT, Finish.YELLOW_PAINT) else Finish.WHITE_PAINT
    board = signboard(text, 0.8 * length, 0.98 * height, ground, ink, font)
    side = 0.5 * height
    emblem = boxes((0, 0.39 * length, 0), (0.036, side, side), (np.pi / 4, 0, 0))
    strip = boxes((0, 0, -0.42 * height), (0.036, length, 0.07 * height))
    if font.slant:
        emblem = boxes(
            xyz(0, 0.39 * length + side * np.array([-0.4, 0, 0.4]), 0),
            (0.036, side / 5, side),
            (font.slant, 0, 0),
        )
    elif font.width > 1:
        emblem = cylinders((0, 0.39 * length, 0), side, 0.036, ALONG_X)
    accent = painted(Finish.PAINT if ground == Finish.WHITE_PAINT else ink, emblem, strip)
    backing = painted(ground, boxes((0, 0, 0), (0.028, length, height)))
    whole = join(backing, moved(board, (0, -0.08 * length, 0)), accent)
    return fine(moved(whole, (0, 0, height / 2), (0, 0, np.pi / 2)))


@cache
def tread() -> Model:
    """Return a step of open grating with a solid nosing, whose top is at the origin."""
    floor = moved(fittings.grating(STAIR_WIDTH - 0.02, TREAD_GOING - 0.04), (-0.02, 0, 0), (0, 0, np.pi / 2))
    nosing = boxes((TREAD_GOING / 2 - 0.02, 0, -0.025), (0.04, STAIR_WIDTH - 0.02, 0.056))
    return join(floor, fine(nosing))


@cache
def gate_bracket() -> Model:
    """Return one of the rests that the start bar is laid on, standing on the in-run's edge."""
    saddle = boxes(
        xyz([-0.17, 0, 0.17], 0, [0.59, 0.55, 0.59]),
        [(0.012, 0.1, 0.09), (0.34, 0.1, 0.012), (0.012, 0.1, 0.09)],
    )
    return join(painted(Finish.STEEL, boxes((0, 0, 0.2), (0.04, 0.05, 0.7))), fine(saddle))


@cache
def start_light() -> Model:
    """Return the signal that tells a jumper when to go, on its post, facing uphill."""
    case = moved(rounded_box((0.16, 0.26, 0.7), 0.04), (0, 0, 1.75))
    lenses = [
        painted(finish, cylinders((-0.08, 0, z), 0.16, 0.03, (0, np.pi / 2, 0)))
        for finish, z in ((Finish.PAINT, 1.96), (Finish.YELLOW_PAINT, 1.75), (Finish.GLASS, 1.54))
    ]
    return join(
        painted(Finish.STEEL, rods((0, 0, -0.3), (0, 0, 1.45), 0.05)),
        painted(Finish.DARK_PAINT, case),
        fine(*lenses),
    )


@cache
def lamp_post() -> Model:
    """Return a lamp post, whose arm bends over to -Y, with the housing of its lamp."""
    top = LAMP_HEIGHT + 0.36
    pole = tubes([(0, 0, 1.0), (0, 0, top - 0.1), (0, -0.7, top)], 0.06, bend=0.4)
    foot = lathe([(0.055, -0.5), (0.055, 1.0), (0.03, 1.1)])
    housing = moved(rounded_box((0.28, 0.55, 0.08), 0.05), (0, -0.92, top))
    return join(pole, foot, painted(Finish.DARK_PAINT, housing))


def _house_roof(width: float) -> tuple[float, float]:
    return HOUSE_LENGTH + 2.4, width + 1.0


@lru_cache(maxsize=16)
def start_house(width: float) -> Model:
    """Return the glazed room in which jumpers wait, with a balcony and a door to each flight of stairs."""
    half, front = width / 2, HOUSE_LENGTH / 2
    walls = fittings.room((HOUSE_LENGTH, width, HOUSE_HEIGHT), (1.0, 2.6), "+X -Y +Y", Finish.WINDOWS)
    door = moved(fittings.door(), (front + 0.06, half - 1.2, 0), (0, 0, np.pi))
    edge = half + 0.9
    balcony = [(front + 0.5, half - 0.8, 0), *xyz(np.linspace(front + 0.5, -front - 0.3, 5), edge, 0)]
    slab = boxes((0.1, 0, -0.2), (HOUSE_LENGTH + 1.0, 2 * edge + 0.2, 0.4))
    return join(
        walls,
        mirrored(door, fittings.railing(balcony)),
        painted(Finish.CONCRETE, slab),
        moved(fittings.flat_roof(*_house_roof(width)), (0.7, 0, HOUSE_HEIGHT)),
        painted(Finish.STEEL, fine(rods((-2, 0, HOUSE_HEIGHT), (-2, 0, HOUSE_HEIGHT + 4), 0.05))),
    )


@lru_cache(maxsize=16)
def start_house_snow(width: float) -> Model:
    """Return the snow on the start house's roof."""
    return moved(fittings.snow_cap(*_house_roof(width), 0.35), (0.7, 0, HOUSE_HEIGHT + 0.25))
