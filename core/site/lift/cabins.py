"""The models of gondolas and cable cars.

Each travels along +X, with its origin at the rope and its doors to the right. The unnamed numbers are
dimensions in metres. A *section* is a row of insets from the widest outline, each with its height.
"""

from functools import cache

import numpy as np

from ..modelling.model import Finish, Model, fine, join, mirrored, moved, painted
from ..modelling.pieces import BOTH_SIDES, xyz
from ..modelling.solids import ON_EDGE, bars, boxes, cylinders, loft, rounded_box, shell_rings, tubes
from .models import hanger

_GONDOLA_FLOOR, _CABLE_CAR_FLOOR = -4.25, -7.5  # from the rope
_GONDOLA_AREA, _CABLE_CAR_AREA = 0.5, 0.22  # m² of floor for each person, seated and standing
_MAX_GONDOLA_WIDTH, _MAX_CABLE_CAR_WIDTH = 2.8, 4.2
# A cabin's section, with heights as fractions of its own. Its windows are between two of these rings.
_SECTION = (
    (0.3, 0),
    (0.12, 0.04),
    (0.03, 0.18),
    (0, 0.38),
    (0.02, 0.62),
    (0.12, 0.87),
    (0.2, 0.94),
    (0.42, 0.985),
    (0.7, 1),
)
_SILL, _EAVES = 3, 5
_CORNER_RADIUS, _CORNER_POINTS = 0.5, 4
_DOOR_WIDTH = 0.5  # of each leaf


def _cabin(length: float, width: float, height: float) -> Model:
    """Return a cabin with its floor at the origin: a tub, glazing between pillars, a roof and two doors."""
    bays = 2 * max(round((length - 2 * _CORNER_RADIUS) / (2 * _DOOR_WIDTH + 0.8)), 1)
    section = [(inset, z * height) for inset, z in _SECTION]
    rings = shell_rings(length, width, _CORNER_RADIUS, section, _CORNER_POINTS, bays)
    columns = rings.swapaxes(0, 1)
    side = np.arange(_CORNER_POINTS - 1, _CORNER_POINTS + bays) + len(columns) // 2  # the doors'
    corners = np.array([0, 0.5, 0.5, 1]) * len(columns) - (0, 1, 0, 1)
    pillars = columns[
        np.r_[corners.astype(int), side[::2] - len(columns) // 2, side[[0, -1]]], _SILL : _EAVES + 1
    ]
    hoops = np.concatenate([rings, rings[:, :1]], axis=1)
    step = boxes((0, -width / 2 + 0.1, 0.05), (2 * _DOOR_WIDTH, 0.3, 0.04))
    return join(
        loft(rings[: _SILL + 1], has_caps=False),
        loft(rings[_EAVES:]),
        painted(Finish.CLEAR_GLASS, loft(rings[_SILL : _EAVES + 1], has_caps=False)),
        painted(Finish.DARK_PAINT, loft(rings[:2] * (0.98, 0.98, 1)), tubes(pillars, 0.055)),
        painted(
            Finish.RUBBER,
            fine(tubes(hoops[[_SILL, _EAVES]], 0.03), tubes(columns[side, 1 : _EAVES + 1], 0.03)),
        ),
        painted(Finish.ALUMINIUM, fine(tubes(hoops[1], 0.06), step)),
    )


def _ski_racks(width: float) -> Model:
    """Return a quiver on each of a gondola's doors, with skis in them."""
    y = -width / 2 - 0.07
    quivers = moved(rounded_box((0.42, 0.14, 0.42), 0.03), xyz([-0.26, 0.26], y, 0.5))
    along = np.array([-0.39, -0.27, 0.14, 0.37])
    skis = bars(xyz(along, y, 0.4), xyz(along * 1.1, y + 0.02, [2.0, 1.85, 2.05, 1.9]), 0.03, 0.08)
    return join(painted(Finish.DARK_PAINT, quivers), painted(Finish.SKIS, fine(skis)))


@cache
def gondola(seats: int, is_detachable: bool) -> Model:
    """Return a gondola's cabin for this many people, with two benches, under a sprung frame."""
    area = max(seats, 4) * _GONDOLA_AREA
    width = min(np.sqrt(area), _MAX_GONDOLA_WIDTH)
    length, height = area / width, 2.2
    ends = BOTH_SIDES[:, 0]
    benches = join(
        moved(rounded_box((0.42, width - 0.4, 0.1), 0.04), xyz(ends * (length / 2 - 0.36), 0, 0.5)),
        moved(rounded_box((0.07, width - 0.7, 0.3), 0.03), xyz(ends * (length / 2 - 0.14), 0, 0.85)),
    )
    mounts = xyz(0.27 * length * ends, 0.25 * width * BOTH_SIDES, height)
    frame = bars((0, 0, height + 0.14), mounts + (0, 0, 0.08), 0.07, 0.09)
    body = join(
        _cabin(length, width, height),
        _ski_racks(width),
        painted(Finish.BLUE_PAINT, fine(benches)),
        painted(Finish.STEEL, frame),
        painted(Finish.RUBBER, fine(cylinders(mounts, 0.13, 0.14))),
    )
    drop = -_GONDOLA_FLOOR - height - 0.1
    return join(hanger(drop, 0.13, is_detachable), moved(body, (0, 0, _GONDOLA_FLOOR)))


@cache
def cable_car(seats: int) -> Model:
    """Return a cable car's cabin for this many people, under its A-shaped hanger."""
    area = max(seats, 20) * _CABLE_CAR_AREA
    width = min(np.sqrt(area / 1.7), _MAX_CABLE_CAR_WIDTH)
    length, height = area / width, 2.9
    roof = _CABLE_CAR_FLOOR + height
    legs = np.array(
        [[(0, 0, 0.3), (0, -0.7, 0.3), (end * 0.3, -0.7, -2), (end * length / 4, 0, roof)] for end in (-1, 1)]
    )
    ties = np.linspace(legs[:, 2], legs[:, 3], 5)[:-1]
    yoke = boxes(xyz(0, 0.2 * width * BOTH_SIDES, roof + 0.06), (0.7 * length, 0.16, 0.2))
    bearers = boxes(legs[:, 3] + (0, 0, 0.1), (0.25, 0.5 * width, 0.22))
    steel = painted(Finish.STEEL, tubes(legs, 0.22, bend=0.3), tubes(ties, 0.08), yoke, bearers)
    return join(steel, moved(_cabin(length, width, height), (0, 0, _CABLE_CAR_FLOOR)))


@cache
def carriage() -> Model:
    """Return the wheels on which a cable car runs along its track ropes, in pairs on rockers."""
    wheels = cylinders(xyz(np.linspace(-1.5, 1.5, 6), 0.22, 0.25), 0.45, 0.1, ON_EDGE)
    rockers = boxes(xyz([-1.2, 0, 1.2], 0.31, 0.25), (0.9, 0.04, 0.22))
    return join(mirrored(painted(Finish.RUBBER, wheels), rockers), boxes((0, 0, 0.34), (3.0, 0.28, 0.3)))
