"""Cars and a coach, which stand on the origin and face +X. The unnamed numbers are dimensions in metres.

A place on the left half of a car's body or cabin is a Z and a *station*. That goes from 0 in the middle of
its front, round the corner to 1, along the side to 2, and round to 3 in the middle of its rear.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np

from ...geometry.quad_mesh import grid_mesh
from ...runtime.arrays import Floats
from . import fittings
from .lettering import signboard
from .model import Finish, Model, coarse, copies, fine, join, mirrored, model_of, moved, painted
from .pieces import make_pieces, xyz
from .solids import bars, boxes, rounded_box, turned

CAR_COUNT = 8
WHEELBASE = 2.74
_AXLES, _WHEEL_RADIUS, _ARCH_RADIUS = WHEELBASE * np.array([0.5, -0.5]), 0.35, 0.405
# Factors on the height above the wheels and on the length behind them: a crossover, a van and a hatchback.
_STRETCHES = (1.0, 1.0), (1.16, 1.1), (0.9, 0.6)

# Each level's Z, its half width, and the X of its front and of its rear.
_BODY = (
    (0.22, 0.85, 2.14, -2.12), (0.3, 0.885, 2.25, -2.23), (0.43, 0.89, 2.28, -2.28),
    (0.57, 0.905, 2.28, -2.29), (0.61, 0.91, 2.27, -2.235), (0.76, 0.922, 2.26, -2.235),
    (0.86, 0.92, 2.24, -2.245), (0.9, 0.897, 2.21, -2.235), (1.02, 0.855, 2.1, -2.19),
)  # fmt: skip
_CREASES = 0, 3, 4, 6, 8  # the levels between which the panels are smooth
_CABIN = (
    (0.93, 0.84, 1.28, -2.17), (1.07, 0.835, 1.08, -2.17), (1.3, 0.77, 0.69, -2.04),
    (1.49, 0.68, 0.28, -1.87), (1.55, 0.62, 0.1, -1.84),
)  # fmt: skip
_CABIN_STATIONS = np.array([0, 0.25, 0.5, 0.72, 0.85, 1, 1.5, 1.93, 2.1, 2.26, 2.42, 2.6, 2.8, 3])
_WINDOW_ENDS = 0.72, 1.0, 1.93, 2.42  # the stations at which glass and pillars take turns
_SIDE_END = 1.82  # the X at which the body's corners begin, either way
_CABIN_CORNERS = 0.36, 0.2  # their lengths, in front and behind
_SQUARENESS = 4.0  # the exponent of the superellipse that is a corner in plan
_WEDGE_Z, _WEDGE = 0.8, ((-2.3, 1.0, 1.9, 2.3), (1.25, 0.92, 0.6, 0.3))  # By X, a factor on the height above.

Skin = Callable[[Any, Any, float], Floats]  # It gives points, from stations, heights and a lift off it.


@cache
def car(number: int, has_snow: bool) -> Model:
    """Return one of `CAR_COUNT` cars, which differ in shape and load. Each instance has its own paint."""
    plate = signboard(
        f"RL {(37 * number + 14) % 90 + 10} {number + 2}K", 0.5, 0.11, Finish.WHITE_PAINT, Finish.RUBBER
    )
    parts = [_bare_car(), fine(moved(plate, [(2.29, 0, 0.5), (-2.24, 0, 0.73)]))]
    if number % 4 == 1:
        bearers = boxes(xyz([-1.3, -0.35], 0, 1.65), (0.06, 1.25, 0.03))
        box = moved(rounded_box((1.9, 0.72, 0.26), 0.25), (-0.8, 0.1, 1.79))
        parts.append(painted(Finish.DARK_PAINT, fine(bearers), box))
    elif has_snow and number % 2 == 0:
        parts.append(copies(fittings.heap(), make_pieces((-0.85, 0, 1.585), (2.0, 1.1, 0.2))))
    whole = join(*parts)
    x, _, z = whole.mesh.vertices.T
    taller, longer = _STRETCHES[number % len(_STRETCHES)]
    z += (taller - 1) * (z - _WEDGE_Z).clip(0)
    x += (longer - 1) * np.minimum(x + _SIDE_END, 0)
    return whole


def _outline(stations: Any, half_width: Any, ends: tuple[Any, Any], corners: tuple[Any, Any]) -> Any:
    """Return X and Y at stations round a level, from the X of its two ends and the lengths of its corners."""
    angles = np.pi / 2 * np.array([np.clip(stations, 0, 1), np.clip(3 - stations, 0, 1)])
    cos, sin = np.abs(np.cos(angles)), np.sin(angles)
    radii = (cos**_SQUARENESS + sin**_SQUARENESS) ** (-1 / _SQUARENESS)
    (ahead, behind), (front, rear) = cos * radii, (ends[0] - corners[0], ends[1] + corners[1])
    x = front + (rear - front) * np.clip(stations - 1, 0, 1) + corners[0] * ahead - corners[1] * behind
    return x, half_width * (sin * radii).prod(axis=0)


def _level(table: tuple[tuple[float, ...], ...], z: Any, lift: float) -> list[Floats]:
    """Return the half width and the X of both ends at some heights, moved outwards by `lift`."""
    heights, *columns = np.transpose(table)
    return [np.interp(z, heights, each) + lift * np.sign(each[0]) for each in columns]


def _on_body(stations: Any, z: Any, lift: float) -> Floats:
    """Return points on the body, none of which is within a wheel arch."""
    along = _SIDE_END * (3 - 2 * np.clip(stations, 1, 2))
    from_axle = np.abs(np.abs(along) - _AXLES[0])
    arch = _WHEEL_RADIUS + np.sqrt(np.maximum(_ARCH_RADIUS**2 - from_axle**2, 0))
    z = np.maximum(z, arch * (from_axle < _ARCH_RADIUS))
    half_width, front, rear = _level(_BODY, z, lift)
    x, y = _outline(stations, half_width, (front, rear), (front - _SIDE_END, -rear - _SIDE_END))
    return xyz(x, y, z + (np.interp(x, *_WEDGE) - 1) * np.maximum(z - _WEDGE_Z, 0))


def _on_cabin(stations: Any, z: Any, lift: float) -> Floats:
    """Return points on the cabin."""
    half_width, front, rear = _level(_CABIN, z, lift)
    x, y = _outline(stations, half_width, (front, rear), _CABIN_CORNERS)
    return xyz(x, y, z)


def _station_at(x: Any) -> Floats:
    """Return the station at which the side of the body has this X."""
    return 1.5 - np.divide(x, 2 * _SIDE_END)


def _sheet(points: Floats) -> Model:
    return model_of(grid_mesh(points), is_smooth=True)


def _patch(skin: Skin, stations: tuple[float, float], z: tuple[float, float], lift: float = 0.008) -> Model:
    """Return a sheet that lies on a skin, between two stations and two heights."""
    levels = [row[0] for row in (_BODY if skin is _on_body else _CABIN) if z[0] < row[0] < z[1]]
    columns = np.linspace(*stations, int(10 * (stations[1] - stations[0])) + 2)
    return _sheet(skin(columns[:, None], np.array([z[0], *levels, z[1]]), lift))


def _lid(edge: Floats, crown: float) -> Model:
    """Return the bonnet or the roof, which rises from an edge to the middle."""
    middle = xyz(edge[:, 0].clip(edge[-1, 0] + 0.4, edge[0, 0] - 0.5), 0, edge[:, 2])
    fractions = np.array([1, 0.9, 0.6, 0])[:, None]
    points = middle[:, None] + fractions * (edge - middle)[:, None]
    return _sheet(points + (1 - fractions**3) * (0, 0, crown))


def _shell(corner_points: int, arch_points: int) -> Model:
    """Return the left half of the body's painted panels."""
    corner = np.linspace(0, 1, corner_points)
    arches = _AXLES[:, None] + (_ARCH_RADIUS + 1e-3) * np.cos(np.linspace(0, np.pi, arch_points))
    stations = np.r_[corner, _station_at(arches).ravel(), corner + 2][:, None]
    body = _on_body(stations, np.transpose(_BODY)[0], 0)
    panels = (_sheet(body[:, low : high + 1]) for low, high in pairwise(_CREASES))
    return join(*panels, _lid(body[:, -1], 0.05))


def _cabin(lift: float) -> tuple[Model, Model]:
    """Return the left half of the roof with its pillars, and that of the windows between those."""
    points = _on_cabin(_CABIN_STATIONS[:, None], np.transpose(_CABIN)[0], lift) + (0, 0, lift)
    columns, rows = np.meshgrid(_CABIN_STATIONS[:-1], np.arange(len(_CABIN) - 1), indexing="ij")
    is_glazed = (np.digitize(columns, _WINDOW_ENDS) % 2 == 0) & (rows > 0) & (rows < len(_CABIN) - 2)
    walls = _sheet(points)
    return join(walls.where(~is_glazed.ravel()), _lid(points[:, -1], 0.05)), walls.where(is_glazed.ravel())


def _interior() -> Model:
    """Return the left half of what shows through the windows: the lining, the dashboard and the seats."""
    deck = _lid(_on_cabin(_CABIN_STATIONS, 1.08, -0.02), 0.03)
    backrests = moved(rounded_box((0.14, 0.5, 0.3), 0.06), xyz([-0.3, -1.2], 0.38, 1.06))
    headrests = moved(rounded_box((0.11, 0.24, 0.17), 0.05), xyz([-0.36, -1.26], 0.38, 1.31))
    return join(_cabin(-0.015)[0], deck, backrests, headrests)


def _trim() -> Model:
    """Return the left half of the black plastic: arches, sills, bumpers, pillars, seams and a roof rail."""
    angles, radii = np.linspace(-0.3, np.pi + 0.3, 13)[:, None], _ARCH_RADIUS + np.array([-0.01, 0.0, 0.05])
    x, z = radii * np.cos(angles), _WHEEL_RADIUS + radii * np.sin(angles)
    y = _level(_BODY, z, 0)[0] + (-0.06, 0.022, 0.006)
    seams = [
        _patch(_on_body, (station, station + width), (low, 1.02), 0.003)
        for station, width, low in (
            (1.26, 0.003, 0.3),
            (1.55, 0.003, 0.3),
            (1.83, 0.003, 0.7),
            (2.56, 0.008, 0.6),
        )
    ]
    pillars = _on_cabin(
        np.array([[(1.3, 1.2, 1.06)], [(1.7, 1.7, 1.68)]]) + [[0], [0.04]], [1.07, 1.3, 1.49], 0.012
    )
    rail = xyz([-1.72, -1.6, -0.2, -0.05], 0.56, [1.56, 1.625, 1.625, 1.56])
    return join(
        *(_sheet(xyz(axle + x, y, z)) for axle in _AXLES),
        *(
            _patch(_on_body, (start, end), (0.22, top))
            for start, end, top in ((0, 1, 0.36), (1.24, 1.76, 0.33), (2, 3, 0.45))
        ),
        _patch(_on_body, (0, 0.32), (0.58, 0.86)),
        _patch(_on_body, (2.56, 3), (0.61, 0.622), 0.004),
        _patch(_on_body, (2.62, 3), (0.9, 0.935), 0.004),
        *seams,
        *map(_sheet, pillars),
        bars(rail[:-1], rail[1:], 0.035, 0.025),
    )


@cache
def _bare_car() -> Model:
    """Return a car without its number plates or any load."""
    roof, windows = _cabin(0)
    handles = boxes(xyz([0.0, -1.02], 0.915, 0.9), (0.19, 0.04, 0.028))
    mirror = moved(rounded_box((0.09, 0.2, 0.12), 0.04), (0.66, 0.97, 1.1))
    lamps = ((2.0, 2.62), (0.86, 0.96)), ((2.45, 2.62), (0.47, 0.495))
    brightwork = (
        _patch(_on_cabin, (1.0, 1.94), (1.052, 1.07), 0.012),
        _patch(_on_body, (2.7, 3), (0.24, 0.31), 0.016),
    )
    half = join(
        painted(Finish.CAR_PAINT, roof, coarse(_shell(4, 3)), fine(_shell(8, 11), handles, mirror)),
        coarse(painted(Finish.GLASS, windows)),
        moved(_wheel(), xyz(_AXLES, 0.67, _WHEEL_RADIUS), (-np.pi / 2, 0, 0)),
        fine(
            painted(Finish.CLEAR_GLASS, windows),
            painted(Finish.RUBBER, _trim(), _interior()),
            painted(Finish.TAIL_LAMPS, *(_patch(_on_body, *each, 0.012) for each in lamps)),
            painted(Finish.GLASS, _patch(_on_body, (0.36, 0.9), (0.76, 0.92))),
            painted(Finish.ALUMINIUM, *brightwork, _patch(_on_body, (2.3, 2.6), (0.895, 0.915), 0.016)),
        ),
    )
    wiper = bars((-2.165, 0, 1.14), (-2.15, 0.38, 1.17), 0.018)
    spoiler = moved(rounded_box((0.24, 1.2, 0.04), 0.08), (-1.88, 0, 1.535))
    return join(
        mirrored(half),
        painted(Finish.RUBBER, boxes((0, 0, 0.5), (4.0, 1.36, 0.6)), fine(wiper)),
        painted(Finish.CAR_PAINT, fine(spoiler)),
    )


@cache
def coach() -> Model:
    """Return a coach, in another colour on each instance."""
    wheels = moved(_wheel(), xyz([-3.2, 3.6], 1.05, _WHEEL_RADIUS), (-np.pi / 2, 0, 0))
    return join(
        painted(Finish.CANVAS, moved(rounded_box((12, 2.5, 3.0), 0.2), (0, 0, 1.85))),
        painted(Finish.GLASS, boxes((0.2, 0, 2.4), (11.64, 2.53, 0.95))),
        fine(mirrored(wheels)),
    )


@cache
def _wheel() -> Model:
    """Return a tyre about Z, with its rim on top: five pairs of spokes over a dark well."""
    tread = [(0.32, 0.0), (_WHEEL_RADIUS, 0.03), (_WHEEL_RADIUS, 0.2)]
    tyre = turned([*tread, (0.325, 0.235), (0.27, 0.245), (0.235, 0.23), (0.225, 0.15)], 20)
    angles = np.arange(5) * 2 * np.pi / 5 + np.array([[-0.17], [0.17]])
    spokes = bars((0, 0, 0.215), xyz(0.232 * np.cos(angles), 0.232 * np.sin(angles), 0.23), 0.026, 0.02)
    rim = turned([(0.245, 0.23), (0.24, 0.243), (0.222, 0.225)], 20, has_caps=False)
    hub = turned([(0.06, 0.2), (0.045, 0.238)], 8)
    return join(
        painted(Finish.RUBBER, fine(tyre), coarse(turned(tread[1:], 10))),
        painted(Finish.ALUMINIUM, fine(spokes, rim, hub)),
    )
