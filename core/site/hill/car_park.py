"""How spectators reach a ski hill that stands on its own hillside: a road, a car park and rows of stalls.

They lie beyond the stands. The origin is the edge of the take-off table, +X is downhill and +Y is left.
*Pieces* say where a model's copies stand. The unnamed numbers are dimensions in metres.
"""

from functools import cache

import numpy as np

from ...geometry.quad_mesh import grid_mesh
from ...runtime.arrays import Floats, Mask
from ..earthworks.grading import GroundFunction
from ..modelling import fittings, vehicles
from ..modelling.model import (
    Finish,
    Instances,
    Model,
    Part,
    coarse,
    fine,
    join,
    model_of,
    moved,
    painted,
)
from ..modelling.pieces import BOTH_SIDES, make_pieces, standing, xyz
from ..modelling.solids import boxes, loft, rods, shell_rings
from .profile import Profile
from .venue import stands_radius

# Distances along X are from the back of the stands.
_STALL_ROWS, _STALLS_IN_A_ROW, _STALL_SPACING = np.array([7.0, 21.0]), 15, 6.5
_NEAR_EDGE, _FAR_EDGE, _HALF_WIDTH = 28.0, 82.0, 62.0  # of the car park
_CAR_ROWS, _BAY_WIDTH = np.array([32.0, 44.0, 49.0, 61.0, 66.0]), 2.7
_COACH_ROW, _COACH_SPACING = 76.0, 14.0
_FULLNESS = 0.75
_ROAD_WIDTH, _ROAD_REACH, _ROAD_SPACING = 7.0, 700.0, 6.0
_ROAD_BENDS, _ROAD_SWEEP = 95.0, 0.3  # metres for each radian of its bends, and its drift downhill
_CARS_ON_ROAD = 24
_VERGE = 9.0  # without trees
_LIFT, _LIFT_GROWTH = 0.08, 0.0025  # of the asphalt. It grows with the cells of the hillside's mesh.
_STROLLERS = 450
_CLUBHOUSES = np.array([(-16.0, 62.0), (8.0, 72.0), (-4.0, -66.0), (-30.0, -58.0), (20.0, -78.0)])
_FARMS, _GARDEN = 22, 14.0  # The second is the radius that has no trees.


def _start(profile: Profile) -> float:
    """Return the X of the back of the stands."""
    return float(profile.x[-1]) + stands_radius(profile)


def _road_x(profile: Profile, y: Floats) -> Floats:
    """Return the X of the road's middle. It is straight beside the car park, and winds beyond that."""
    beyond = np.maximum(np.abs(y) - _HALF_WIDTH, 0)
    bends = _ROAD_SWEEP * (beyond - _ROAD_BENDS * np.sin(beyond / _ROAD_BENDS) * np.cos(y / _ROAD_BENDS / 2))
    return _start(profile) + _FAR_EDGE + _ROAD_WIDTH / 2 + bends


def is_built_on(profile: Profile, x: Floats, y: Floats) -> Mask:
    """Return which points have no room for a tree, because of a house, a stall, the car park or the road."""
    is_on_road = (np.abs(x - _road_x(profile, y)) < _VERGE) & (np.abs(y) < _ROAD_REACH)
    is_between = (x > profile.x[-1]) & (x < _start(profile) + _FAR_EDGE)
    in_gardens = [
        (x - house_x) ** 2 + (y - house_y) ** 2 < _GARDEN**2
        for house_x, house_y in zip(*_houses(profile), strict=True)
    ]
    return is_on_road | np.any(in_gardens, axis=0) | (is_between & (np.abs(y) < _HALF_WIDTH + _VERGE))


def car_park(profile: Profile, ground: GroundFunction) -> Part:
    """Return the asphalt, the cars and coaches on it, and the stalls."""
    start, random = _start(profile), np.random.default_rng(2)

    def paved(x: Floats, y: Floats) -> Floats:
        x, y = np.broadcast_arrays(x, y)
        return xyz(x, y, ground(x, y) + _LIFT + _LIFT_GROWTH * np.hypot(x - start, y))

    def parked(x: Floats, y: Floats, yaws: Floats) -> Floats:
        ahead, behind = (paved(x + way * np.cos(yaws), y + way * np.sin(yaws))[..., 2] for way in (1, -1))
        return standing(paved(x, y), yaws, np.arctan2(behind - ahead, 2))

    lot = paved(start + np.linspace(_NEAR_EDGE, _FAR_EDGE, 14)[:, None], np.linspace(-1, 1, 31) * _HALF_WIDTH)
    along = np.arange(-_ROAD_REACH, _ROAD_REACH, _ROAD_SPACING)
    road = paved(_road_x(profile, along) + _ROAD_WIDTH / 2 * BOTH_SIDES, along)
    asphalt = painted(Finish.ASPHALT, *(model_of(grid_mesh(each), is_smooth=True) for each in (lot, road)))
    x, y = np.meshgrid(start + _CAR_ROWS, np.arange(2 - _HALF_WIDTH, _HALF_WIDTH - 2, _BAY_WIDTH))
    yaws = np.pi * random.integers(0, 2, x.shape) + random.normal(0, 0.04, x.shape)
    cars = parked(x + random.normal(0, 0.25, x.shape), y, yaws)[random.random(x.size) < _FULLNESS]
    y = np.sort(random.choice(along, _CARS_ON_ROAD, replace=False))
    headings = np.arctan2(2, _road_x(profile, y + 1) - _road_x(profile, y - 1))
    driven = parked(_road_x(profile, y) - np.sign(y) * _ROAD_WIDTH / 4, y, headings + np.pi * (y > 0))
    y = np.arange(10 - _HALF_WIDTH, _HALF_WIDTH / 2, _COACH_SPACING)
    coaches = parked(start + _COACH_ROW + 0 * y, y, np.pi / 2 + 0 * y)
    x, y = np.meshgrid(
        start + _STALL_ROWS, _STALL_SPACING * (np.arange(_STALLS_IN_A_ROW) - _STALLS_IN_A_ROW // 2)
    )
    stalls = standing(xyz(x, y, ground(x, y)))[random.random(x.size) < _FULLNESS]
    cars = np.vstack([cars, driven])
    kinds = random.integers(0, vehicles.CAR_COUNT, len(cars))
    return [
        Instances(asphalt, standing((0, 0, 0))),
        *(Instances(_car(kind), cars[kinds == kind]) for kind in range(vehicles.CAR_COUNT)),
        Instances(vehicles.coach(), coaches),
        Instances(_stall(), stalls),
    ]


def _houses(profile: Profile) -> tuple[Floats, Floats]:
    """Return the X and Y of the club's houses beside the stalls, and of the farms along the road."""
    random = np.random.default_rng(5)
    y = random.choice([-1, 1], _FARMS) * np.linspace(_HALF_WIDTH + 35, 0.7 * _ROAD_REACH, _FARMS)
    x = _road_x(profile, y) + random.choice([-1, 1], _FARMS) * random.uniform(15, 26, _FARMS)
    return np.r_[_start(profile) + _CLUBHOUSES[:, 0], x], np.r_[_CLUBHOUSES[:, 1], y]


def outskirts(profile: Profile, ground: GroundFunction) -> Part:
    """Return the houses, the snow ploughed off the car park, and the trodden ground round the stands."""
    start, random = _start(profile), np.random.default_rng(4)
    x, y = _houses(profile)
    sizes = random.uniform(0.8, 1.25, (len(x), 1)) * xyz(random.uniform(0.9, 1.5, len(x)), 1, 1)
    houses = make_pieces(
        xyz(x, y, ground(x, y)), sizes, xyz(0, 0, np.pi / 2 + random.normal(0, 0.25, len(x)))
    )
    along = np.linspace(_NEAR_EDGE, _FAR_EDGE, 12)
    x = start + np.r_[along, along, np.full(18, _NEAR_EDGE)] + random.normal(0, 0.8, 42)
    y = np.r_[np.repeat([-_HALF_WIDTH, _HALF_WIDTH], 12), np.linspace(-1, 1, 18) * _HALF_WIDTH]
    sizes = random.uniform((5, 5, 0.9), (11, 9, 2.4), (len(x), 3))
    heaps = make_pieces(xyz(x, y + random.normal(0, 1, len(y)), ground(x, y) - 0.2), sizes, xyz(0, 0, 9 * y))
    # The path rounds the stands, and widens where the stalls are.
    angles = np.linspace(-np.pi / 2, np.pi / 2, 25)
    rim = stands_radius(profile) * np.r_[-1j, np.exp(1j * angles), 1j]
    widths = np.interp(np.abs(np.angle(rim)), (0.5, 1.1, 1.5), (_NEAR_EDGE + 6, 32, 7)) + random.normal(
        0, 1.5, len(rim)
    )
    path = (rim * (1 + np.linspace(0, 1, 6)[:, None] * widths / np.abs(rim))) + profile.x[-1]
    path[:, [0, -1]] += profile.U[0] - profile.x[-1]
    trodden = model_of(
        grid_mesh(xyz(path.real, path.imag, ground(path.real, path.imag) + _LIFT)), is_smooth=True
    )
    return [
        Instances(_house(), houses),
        Instances(fittings.heap(), heaps),
        Instances(painted(Finish.SLUSH, fine(trodden)), standing((0, 0, 0))),
    ]


def strollers(profile: Profile, ground: GroundFunction) -> Floats:
    """Return the X, Y, Z and heading of each person between the rows of stalls."""
    random = np.random.default_rng(3)
    x = _start(profile) + random.uniform(_STALL_ROWS[0] + 3, _STALL_ROWS[1] - 3, _STROLLERS)
    y = random.normal(0, _STALL_SPACING * _STALLS_IN_A_ROW / 4, _STROLLERS).clip(-_HALF_WIDTH, _HALF_WIDTH)
    return np.column_stack([x, y, ground(x, y), random.uniform(-np.pi, np.pi, _STROLLERS)])


@cache
def _car(number: int) -> Model:
    """Return a car that the viewport shows as a box, since there are hundreds."""
    return join(fine(vehicles.car(number, has_snow=False)), coarse(boxes((0, 0, 0.8), (4.4, 1.8, 1.3))))


@cache
def _stall() -> Model:
    """Return a pointed tent over a counter."""
    roof = loft(
        shell_rings(4.6, 4.6, 0.05, [(0, 2.1), (0, 2.45), (1.4, 3.1), (2.25, 4.2)], 2), is_smooth=False
    )
    corners = xyz([-2.2, 2.2], 2.2 * BOTH_SIDES, 0)
    return join(
        painted(Finish.CANVAS, roof),
        painted(Finish.TIMBER, boxes((0, 0, 0.3), (3.6, 3.6, 1.4))),
        rods(corners - (0, 0, 0.6), corners + (0, 0, 2.2), 0.06),
    )


@cache
def _house() -> Model:
    """Return a timber house of two storeys under a snowy roof, whose ridge runs along X."""
    gable = xyz([[-6.5], [6.5]], [-4.2, 4.2, 4.2, 0.1, -0.1, -4.2], [2.4, 2.4, 5.2, 7.3, 7.3, 5.2])
    slopes = xyz(0, 2.45 * BOTH_SIDES, 6.25), xyz(-0.47 * BOTH_SIDES, 0, 0)
    windows = (
        boxes(xyz(np.linspace(-4.8, 4.8, 5), 0, [[1.4], [3.9]]), (1.1, 8.46, 1.1)),
        boxes(xyz(0, [-2.2, 2.2], [[1.4], [3.9]]), (13.06, 1.2, 1.1)),
    )
    return join(
        painted(Finish.WHITE_PAINT, boxes([(0, 0, -0.3), (2, 1, 7.4)], [(12.9, 8.3, 5.4), (0.7, 0.7, 1.8)])),
        painted(Finish.TIMBER, loft(gable, is_smooth=False), boxes(slopes[0], (14.4, 5.7, 0.2), slopes[1])),
        painted(Finish.WINDOWS, fine(*windows)),
        fine(moved(fittings.snow_cap(14.4, 5.7, 0.4), slopes[0] + (0, 0, 0.1), slopes[1])),
    )
