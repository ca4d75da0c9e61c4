"""The models that a lift's towers are put together from.

X is along the line. A tower's head, sheaves and saddles have their origin at the rope's height, between the
ropes. *Sheaves* are the wheels that carry the rope, and a *train* is a row of them on rockers. The unnamed
numbers are dimensions in metres, or in mast diameters where they are multiplied by `size`.
"""

from functools import cache

import numpy as np

from ...runtime.arrays import Floats
from ..modelling.fittings import grating, ladder
from ..modelling.model import Finish, Model, coarse, fine, join, mirrored, moved, painted
from ..modelling.pieces import BOTH_SIDES, xyz
from ..modelling.solids import ALONG_X, ON_EDGE, bars, boxes, cylinders, lathe, loft, rods, tubes, turned
from .designs import Design

CROSSARM_DROP = 1.1  # below the rope, in mast diameters
LADDER_LENGTH = 3.0  # of one section
FOOTING_HEIGHT = 0.55  # above the ground, in mast diameters
LIFTING_FRAME_HEIGHT = 1.5  # above the rope
_STRAP_HEIGHTS = np.array([0.3, 0.92, 1.55])
_SHEAVE_DIAMETERS = 0.16, 0.55  # the least and the greatest


def _round_about(count: int, radius: float, z: float) -> tuple[Floats, Floats]:
    """Return evenly spaced points on a level circle, and the Euler angles that turn X outwards at each."""
    angles = (np.arange(count) + 0.5) * 2 * np.pi / count
    return xyz(radius * np.cos(angles), radius * np.sin(angles), z), xyz(0, 0, angles)


@cache
def footing(size: float) -> Model:
    """Return the concrete block that a mast is bolted to, with its base plate, ribs and anchor bolts."""
    top = FOOTING_HEIGHT * size
    block = boxes((0, 0, top - 1.4 * size), size * xyz(2.0, 2.0, 2.8))
    plate = cylinders((0, 0, top + 0.05 * size), 1.5 * size, 0.06 * size)
    positions, rotations = _round_about(8, 0.52 * size, top + 0.14 * size)
    ribs = boxes(positions, size * xyz(0.26, 0.025, 0.42), rotations + (0, -0.45, 0))
    bolt = turned(
        [
            (0.05 * size, 0),
            (0.05 * size, 0.06 * size),
            (0.025 * size, 0.06 * size),
            (0.025 * size, 0.16 * size),
        ],
        6,
    )
    bolts = moved(bolt, _round_about(16, 0.66 * size, top + 0.08 * size)[0])
    return join(painted(Finish.CONCRETE, block), plate, fine(ribs, bolts))


@cache
def flange() -> Model:
    """Return the bolted joint between two lengths of a mast whose diameter is 1."""
    bolts = boxes(_round_about(20, 0.57, 0)[0], (0.05, 0.05, 0.2))
    return fine(turned([(0.48, -0.05), (0.63, -0.05), (0.63, 0.05), (0.48, 0.05)], 24, has_caps=False), bolts)


@cache
def padding(size: float) -> Model:
    """Return the mattress that is strapped round the foot of a mast, above the origin."""
    radius = size / 2 + 0.11
    mat = lathe(
        [(radius - 0.04, 0), (radius, 0.06), (radius, 1.84), (radius - 0.05, 1.9), (0.45 * size, 1.9)]
    )
    angles, z = np.linspace(0, 2 * np.pi, 32, endpoint=False), np.linspace(0, 1.9, 26)[:, None]
    slack = np.minimum(
        np.abs(z - _STRAP_HEIGHTS - 0.025).min(axis=1, keepdims=True), 0.15
    )  # between its straps
    radii = radius - 0.004 + slack * (0.08 + 0.07 * np.sin(9 * angles + 5 * np.sin(4 * z + angles)))
    strap = turned([(radius + 0.004, 0), (radius + 0.004, 0.05)], 24, has_caps=False)
    return join(
        painted(
            Finish.PADDING, coarse(mat), fine(loft(xyz(radii * np.cos(angles), radii * np.sin(angles), z)))
        ),
        painted(Finish.RUBBER, fine(moved(strap, xyz(0, 0, _STRAP_HEIGHTS)))),
    )


@cache
def ladder_section(size: float) -> Model:
    """Return a length of ladder on the +X side of a mast, with the brackets that hold it off."""
    x = size / 2 + 0.18
    brackets = bars(xyz(0.25 * size, 0.1 * BOTH_SIDES, 1.5), xyz(x, 0.2 * BOTH_SIDES, 1.5), 0.012, 0.05)
    return join(moved(ladder(LADDER_LENGTH), (x, 0, 0)), fine(brackets))


@cache
def crossarm(design: Design) -> Model:
    """Return the box girder between a pair of sheave trains, with the brackets that they pivot on."""
    size, half = design.mast, design.gauge / 2
    z, end = -CROSSARM_DROP * size, half - 0.32 * size
    girder = boxes((0, 0, z), (0.42 * size, 2 * end + 0.2 * size, 0.46 * size))
    brackets = boxes(xyz(0, end * BOTH_SIDES, z + 0.25 * size), size * xyz(0.5, 0.24, 0.8))
    return join(girder, brackets)


@cache
def head(design: Design) -> Model:
    """Return a tower's crossarm. An aerial lift's has a frame above it, from which the rope is lifted."""
    size, half = design.mast, design.gauge / 2
    z = -CROSSARM_DROP * size
    collar = lathe(
        [(0.37 * size, z - 0.9 * size), (0.5 * size, z - 0.26 * size), (0.5 * size, z - 0.2 * size)]
    )
    if not design.is_aerial:
        stays = rods((0, 0, z - 1.6 * size), xyz(0, 0.6 * half * BOTH_SIDES, z), 0.12 * size)
        return join(crossarm(design), collar, stays, cylinders((0, 0, z + 0.5 * size), 0.3 * size, size))
    top = LIFTING_FRAME_HEIGHT
    post = bars((0, 0.22 * half, z), (0, 0.42 * half, top), 0.11, 0.11)
    knee = bars((0, 0.36 * half, top - 0.7), (0, 0.72 * half, top), 0.06, 0.06)
    lug = boxes((0, half, top - 0.12), (0.02, 0.12, 0.14))
    beam = boxes((0, 0, top), (0.12, design.gauge + 0.3, 0.15))
    rungs = rods(xyz(0, -0.3 * half, [0.0, 0.4]), xyz(0, 0.3 * half, [0.0, 0.4]), 0.03)
    horn = moved(turned([(0.05, -0.2), (0.06, 0), (0.16, 0.18)], 12), (0.15, -0.3 * half, top - 0.3), ALONG_X)
    junction_box = boxes((0.27 * size, 0.3 * half, z), (0.12, 0.3, 0.26))
    return join(
        crossarm(design),
        collar,
        beam,
        mirrored(post, fine(knee, lug)),
        fine(rungs, painted(Finish.WHITE_PAINT, horn, junction_box)),
    )


def _sheave(diameter: float) -> Model:
    """Return a wheel about Y, with aluminium cheeks and a rubber liner."""
    cheek = (
        np.array([(0.51, 0.07), (0.54, 0.11), (0.42, 0.11), (0.36, 0.05), (0.14, 0.05), (0.11, 0.14)])
        * diameter
    )
    cheeks = mirrored(moved(turned(cheek.tolist(), 16), (0, 0, 0), ON_EDGE))
    liner = moved(
        turned([(diameter / 2, -0.07 * diameter), (diameter / 2, 0.07 * diameter)], 16, False),
        (0, 0, 0),
        ON_EDGE,
    )
    plain = moved(
        turned([(diameter / 2, -0.1 * diameter), (diameter / 2, 0.1 * diameter)], 8), (0, 0, 0), ON_EDGE
    )
    return join(painted(Finish.ALUMINIUM, fine(cheeks), coarse(plain)), painted(Finish.RUBBER, fine(liner)))


def sheave_diameter(design: Design) -> float:
    return float(np.clip(0.64 * design.mast, *_SHEAVE_DIAMETERS))


@cache
def sheave_pair(design: Design) -> Model:
    """Return two sheaves on their rocker under each rope, with the hooks that would catch it."""
    d, half = sheave_diameter(design), design.gauge / 2
    axle = -d / 2 - 0.02
    rockers = boxes(xyz(0, half + 0.16 * d * BOTH_SIDES, axle), d * xyz(1.5, 0.03, 0.24))
    pin = cylinders((0, half - 0.2 * d, axle), 0.16 * d, 0.85 * d, ON_EDGE)
    catcher = boxes((0, half + 0.26 * d, axle + 0.2 * d), d * xyz(0.3, 0.04, 0.42), (-0.5, 0, 0))
    sheaves = moved(_sheave(d), xyz([-0.6 * d, 0.6 * d], half, axle))
    return mirrored(sheaves, fine(rockers, pin, painted(Finish.PAINT, catcher)))


@cache
def train_beams(design: Design, length: float, has_catwalks: bool) -> Model:
    """Return the beams that join the rockers of both trains, and any catwalks beside them."""
    d, half = sheave_diameter(design), design.gauge / 2
    beam = boxes((0, half - 0.5 * d, -0.62 * d), (length - 2 * d, 0.24 * d, 0.42 * d))
    if not has_catwalks:
        return mirrored(beam)
    y, z = half - 0.75, -CROSSARM_DROP * design.mast - 0.2
    end = length / 2
    stringers = boxes(xyz(0, y + 0.2 * BOTH_SIDES, z - 0.03), (length, 0.03, 0.08))
    handrail = tubes(xyz([-end, -end, end, end], y - 0.21, [z, z + 1.05, z + 1.05, z]), 0.034, bend=0.18)
    posts = rods(xyz([-end / 3, end / 3], y - 0.21, z), xyz([-end / 3, end / 3], y - 0.21, z + 1.05), 0.03)
    knee_rail = rods((-end, y - 0.21, z + 0.5), (end, y - 0.21, z + 0.5), 0.028)
    return mirrored(
        beam, moved(grating(length, 0.37), (0, y, z)), handrail, fine(stringers, posts, knee_rail)
    )


@cache
def bullwheel(design: Design) -> Model:
    """Return the spoked wheel round which the rope turns, about the origin."""
    radius, size = design.gauge / 2 - 0.02, design.mast
    inner, lip = radius - 0.25 * size, 0.16 * size
    section = [
        (inner, -lip),
        (radius + 0.04, -lip),
        (radius, -lip / 2),
        (radius, lip / 2),
        (radius + 0.04, lip),
        (inner, lip),
        (inner, -lip),
    ]
    hub = lathe([(0.55 * size, -0.5 * size), (0.8 * size, -0.35 * size), (0.8 * size, 0.3 * size)])
    spokes = bars(
        _round_about(8, 0.6 * size, -0.12 * size)[0],
        _round_about(8, inner + 0.02, 0)[0],
        0.2 * size,
        0.26 * size,
    )
    liner = turned([(radius + 0.004, -lip / 2), (radius + 0.004, lip / 2)], 48, has_caps=False)
    bolts = [
        boxes(_round_about(count, distance, z)[0], 0.06 * size * np.ones(3))
        for count, distance, z in ((64, radius - 0.1 * size, -lip), (20, 0.7 * size, -0.42 * size))
    ]
    ties = _round_about(8, 0.62 * radius, -0.04 * size)[0]
    return join(
        lathe(section, has_caps=False),
        fine(painted(Finish.GREASE, liner, *bolts, cylinders((0, 0, -0.62 * size), 1.15 * size, 0.3 * size))),
        painted(Finish.PAINT, hub, spokes, fine(bars(ties, np.roll(ties, 1, axis=0), 0.09 * size))),
    )


@cache
def saddles(design: Design, length: float) -> Model:
    """Return the curved shoes on which a cable car's track ropes lie, and the beam between them."""
    along = np.linspace(-length / 2, length / 2, 7)
    shoe = xyz(along, design.gauge / 2, -0.3 - 0.01 * along**2)
    struts = rods((0, design.gauge / 2 - 2, -1.0), shoe[[0, -1]], 0.16)
    return join(
        mirrored(bars(shoe[:-1], shoe[1:], 0.6, 0.5), struts), boxes((0, 0, -0.8), (1.2, design.gauge, 0.7))
    )
