"""The driveways from a street to its houses, and what stands at their gates.

*Works* are what the ground is cut and filled to meet. *Pieces* say where a model's copies stand. Lengths are
in metres, and the unnamed numbers are the dimensions of models.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.spatial import KDTree

from ...geometry.quad_mesh import grid_mesh
from ...runtime.arrays import Floats, Mask
from ..chance import chance
from ..earthworks.grading import GroundFunction, Works
from ..modelling.fittings import snow_cap
from ..modelling.lettering import BOLD_WIDE, signboard
from ..modelling.model import Finish, Model, NamedInstances, fine, join, model_of, moved, painted
from ..modelling.pieces import BOTH_SIDES, standing, xyz
from ..modelling.solids import bars, boxes, rods, rounded_box
from .areas import Clearing
from .strips import Road

WIDTH = 3.0
_MAX_REACH = 40.0  # from a road's middle to a house's
_STEPS = np.arange(0.0, 24.0)  # from the road's edge, at which a driveway may meet its house
_MIN_LENGTH = 2.0
_MAX_GRADIENT, _MAX_BANK_GRADIENT = 0.35, 1.0  # from end to end, and anywhere
_MIN_SPACING = 3  # rows of the road, between two driveways on one side
_LIFT, _ROWS = 0.05, 9  # of its surface over the ground, and in its mesh
_GATE_SETBACK = 4.2
_SIGNS = (
    ("HOTEL", "ROOMS FREE", Finish.GREEN_PAINT),
    ("SKI RENTAL", "SERVICE", Finish.BLUE_PAINT),
    ("CAFE", "BAKERY", Finish.PAINT),
    ("PENSION", "APARTMENTS", Finish.DARK_PAINT),
)
_SIGN_FRACTION = 0.7  # of the gates. The others have a bin.


def driveways_of(
    road: Road, ground: GroundFunction, buildings: Sequence[Works], others: Sequence[Works]
) -> Floats:
    """Return the (driveways, 2, 3) points at which each leaves the road's edge and meets its house.

    None is steep, or crosses any of the `others`.
    """
    houses = np.vstack(
        [np.empty((0, 2)), *(each.middles for each in buildings if isinstance(each, Clearing))]
    )
    bays = (road.centres[1:, :2] + road.centres[:-1, :2]) / 2
    distances, rows = KDTree(bays).query(houses, distance_upper_bound=_MAX_REACH)
    order = np.argsort(distances, kind="stable")[: np.isfinite(distances).sum()]
    houses, rows = houses[order], rows[order]
    ahead = np.diff(road.centres[:, :2], axis=0)[rows]
    left = ahead[:, ::-1] * (-1, 1) / np.linalg.norm(ahead, axis=1, keepdims=True)
    sides = np.sign(((houses - bays[rows]) * left).sum(axis=1))
    reaches = sides[:, None] * (road.half_widths[rows, None] + _STEPS)
    x, y = np.moveaxis(bays[rows, None] + reaches[..., None] * left[:, None], -1, 0)
    points = xyz(x, y, ground(x, y)) if len(rows) else np.empty((0, len(_STEPS), 3))
    ends = _is_on(buildings, points).argmax(axis=1)
    is_blocked = _is_on(others, points)
    is_blocked |= ~(np.abs(np.gradient(points[..., 2], axis=1)) < _MAX_BANK_GRADIENT)
    lines = np.stack([points[:, 0], points[np.arange(len(ends)), ends]], axis=1)
    is_kept = (_STEPS[ends] >= _MIN_LENGTH) & ~(is_blocked & (_STEPS[ends, None] >= _STEPS)).any(axis=1)
    is_kept &= np.abs(lines[:, 1, 2] - lines[:, 0, 2]) < _MAX_GRADIENT * _STEPS[ends]
    is_crowded = (np.abs(rows[:, None] - rows) < _MIN_SPACING) & (sides[:, None] == sides) & is_kept
    return lines[is_kept & ~np.tril(is_crowded, -1).any(axis=1)]


def _is_on(works: Sequence[Works], points: Floats) -> Mask:
    """Return which of some (..., 3) points are within any of the works."""
    is_on = np.zeros(points.shape[:-1], bool)
    for each in works if is_on.size else ():
        is_on.ravel()[each.locate(points.reshape(-1, 3), 0.01).indices] = True
    return is_on


def corners_of(lines: Floats) -> Floats:
    """Return the (driveways, 4, 3) corners of each, anticlockwise."""
    along = (lines[:, 1] - lines[:, 0]) * (1, 1, 0)
    left = WIDTH / 2 * np.cross((0, 0, 1), along) / np.linalg.norm(along, axis=1, keepdims=True)
    return lines[:, [0, 1, 1, 0]] + np.array([-1, -1, 1, 1])[:, None] * left[:, None]


def driveway_parts(lines: Floats, ground: GroundFunction, is_winter: bool) -> NamedInstances:
    """Yield the driveways' surfaces, and the posts and the sign or the bin at each gate."""
    if not len(lines):
        return
    corners = corners_of(lines)[:, None, None]
    along, across = np.linspace(0, 1, _ROWS)[:, None, None], np.linspace(0, 1, 3)[:, None]
    right, left = (
        corners[..., a, :] + along * (corners[..., b, :] - corners[..., a, :]) for a, b in ((0, 1), (3, 2))
    )
    x, y, level = np.moveaxis(right + across * (left - right), -1, 0)
    z = ground(x, y)
    grids = xyz(x, y, np.where(np.isfinite(z), z, level) + _LIFT * (along[..., 0] > 0)) - lines[0, 0]
    surface = join(*(model_of(grid_mesh(grid), is_smooth=True) for grid in grids))
    yield (
        "Fences",
        painted(Finish.DRIVEWAY_SNOW if is_winter else Finish.GRAVEL, surface),
        standing(lines[0, 0]),
    )

    steps = lines[:, 1] - lines[:, 0]
    lengths = np.linalg.norm(steps[:, :2], axis=1, keepdims=True)
    places = lines[:, 0] + steps * np.minimum(_GATE_SETBACK / lengths, 0.7)
    gates = standing(places, np.arctan2(steps[:, 1], steps[:, 0]))
    yield "Fences", _gateposts(is_winter), gates
    kinds = (chance(*places[:, :2].round().T, 6) * len(_SIGNS) / _SIGN_FRACTION).astype(int)
    for kind in np.unique(kinds[kinds < len(_SIGNS)]).tolist():
        yield "Fences", _hanging_sign(*_SIGNS[kind], is_winter), gates[kinds == kind]
    yield "Fences", _bin(), gates[kinds >= len(_SIGNS)]


@cache
def _gateposts(is_winter: bool) -> Model:
    """Return a pillar on each side of a driveway that runs along +X, and a letterbox."""
    y = (WIDTH / 2 + 0.35) * BOTH_SIDES
    pillars = boxes(xyz(0, y, 0.45), (0.42, 0.42, 2.1)), boxes(xyz(0, y, 1.53), (0.54, 0.54, 0.07))
    letterbox = moved(rounded_box((0.14, 0.32, 0.36), 0.02), (-0.27, y[0, 0], 1.2))
    snow = [fine(moved(snow_cap(0.54, 0.54, 0.2), xyz(0, y, 1.565)))] if is_winter else []
    return join(painted(Finish.CONCRETE, *pillars), painted(Finish.DARK_PAINT, letterbox), *snow)


@cache
def _hanging_sign(title: str, offer: str, ground: Finish, is_winter: bool) -> Model:
    """Return two boards that hang from a timber gallows beside a gate, and face along the street."""
    boards = (
        moved(signboard(title, 1.5, 0.55, ground, font=BOLD_WIDE), (0, 0, 2.95)),
        moved(signboard(offer, 1.3, 0.3, Finish.WHITE_PAINT, Finish.RUBBER), (0, 0, 2.46)),
    )
    frame = bars(
        [(0, -0.95, -0.6), (0, -1.1, 3.42), (0, -0.95, 3.75)],
        [(0, -0.95, 3.8), (0, 0.9, 3.42), (0, 0.2, 3.45)],
        0.12,
    )
    chains = rods(xyz(0, 0.5 * BOTH_SIDES, 2.5), xyz(0, 0.5 * BOTH_SIDES, 3.4), 0.015)
    snow = [fine(moved(snow_cap(0.14, 0.7, 0.08), (0, 0.55, 3.48)))] if is_winter else []
    sign = join(*boards, frame, fine(painted(Finish.RUBBER, chains)), *snow)
    return moved(sign, (-2.9, WIDTH / 2 + 0.9, 0), (0, 0, np.pi / 2))


@cache
def _bin() -> Model:
    """Return a wheeled bin that stands in a gate."""
    body = moved(rounded_box((0.58, 0.5, 1.2), 0.05), (0, 0, 0.42))
    lid = moved(rounded_box((0.66, 0.56, 0.07), 0.04), (0, 0, 1.05))
    return moved(
        join(painted(Finish.GREEN_PAINT, body), painted(Finish.RUBBER, lid)), (-1.8, 1.1, 0), (0, 0, 0.3)
    )
