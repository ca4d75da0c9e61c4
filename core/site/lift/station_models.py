"""The models of a lift's stations.

Each has its origin on its floor under the end of the line, which leaves along +X. The unnamed numbers are
dimensions in metres. `boxes` takes centres and sizes, `bars` two ends, a width and a depth, and `tubes` a
polyline and a diameter. A *section* is a row of insets from the widest outline, each with its height.
"""

from functools import lru_cache

import numpy as np

from ...runtime.arrays import Floats
from ..modelling.fittings import drifted, flat_roof, ladder, railing, room, snow_cap, wall
from ..modelling.model import Finish, Model, fine, join, mirrored, moved, painted
from ..modelling.pieces import BOTH_SIDES, xyz
from ..modelling.solids import (
    ALONG_X,
    ON_EDGE,
    bars,
    boxes,
    cylinders,
    loft,
    rods,
    rounded_box,
    shell_rings,
    tubes,
    turned,
)
from .designs import Design

HOOD_CLEARANCE = 0.62  # from the rope up to a hood
HALL_BACK, HALL_MARGIN = -9.0, 4.0  # the X of a cable car station's back wall, and its width beyond the ropes
# The sections of a hood's skirt, windows and roof, and of the snow on it.
_SKIRT = (0.55, 0.0), (0.2, 0.08), (0.04, 0.3), (0.0, 0.55), (0.0, 0.78)
_WINDOWS = (0.04, 0.78), (0.1, 1.15), (0.24, 1.5), (0.44, 1.78)
_ROOF = (0.5, 1.78), (0.33, 1.78), (0.33, 1.78), (0.35, 1.86), (0.7, 2.03), (1.3, 2.16), (2.0, 2.22)
_SNOW = (0.5, 1.9), (0.42, 1.98), (0.42, 2.1), (0.56, 2.22), (0.9, 2.35), (1.4, 2.44), (2.0, 2.48)
_HOOD_RADIUS, _HOOD_CORNER_POINTS, _PANE_WIDTH = 1.7, 7, 1.3
_TYRE_SPACING = 0.62


def hood_plan(design: Design, length: float) -> tuple[float, float, float]:
    """Return the X of the middle of the cover over a station's machinery, and its length and its width."""
    half = design.gauge / 2
    if design.station_speed:
        return (length - half) / 2, length + half + 2.5, design.gauge + 2
    return 1.0, design.gauge + 3.4, design.gauge + 0.7


def _hood_rings(design: Design, length: float, section: tuple[tuple[float, float], ...]) -> Floats:
    """Return the rings of a section of a station's hood, in the station's frame."""
    middle, extent, width = hood_plan(design, length)
    bays = round((extent - 2 * _HOOD_RADIUS) / _PANE_WIDTH)
    rings = shell_rings(extent, width, _HOOD_RADIUS, section, _HOOD_CORNER_POINTS, bays)
    return rings + (middle, 0, design.station_height + HOOD_CLEARANCE)


def _hood(design: Design, length: float) -> Model:
    """Return the rounded cover over a station's machinery: a panelled skirt, a band of windows and a roof."""
    skirt, windows, roof = (_hood_rings(design, length, each) for each in (_SKIRT, _WINDOWS, _ROOF))
    half = np.arange(skirt.shape[1] // 2)
    from_end = np.minimum(half, half[::-1])
    is_joint = np.tile((from_end >= _HOOD_CORNER_POINTS - 1) | (from_end % 3 == 0), 2)
    hoops = np.concatenate([skirt, skirt[:, :1]], axis=1)
    return join(
        painted(Finish.PAINT, loft(skirt, has_caps=False)),
        painted(Finish.STEEL, loft(skirt[[0, 0]] + xyz(0, 0, [[0], [0.1]]))),
        painted(Finish.CLEAR_GLASS, loft(windows, has_caps=False)),
        painted(Finish.DARK_PAINT, tubes(windows.swapaxes(0, 1)[is_joint], 0.055)),
        painted(Finish.RUBBER, fine(tubes(skirt.swapaxes(0, 1)[is_joint], 0.014))),
        painted(Finish.ALUMINIUM, fine(tubes(hoops[[0, -1]], 0.055))),
        loft(roof),
    )


def _machinery(design: Design, length: float) -> Model:
    """Return the girders under a hood, and the motor, gearbox and cabinets that show through its windows."""
    middle, extent, width = hood_plan(design, length)
    z = design.station_height + HOOD_CLEARANCE
    girders = boxes(xyz(middle, 0.62 * BOTH_SIDES, z - 0.17), (extent - 1.3, 0.2, 0.42))
    along = middle + np.linspace(-1, 1, int(extent / 0.9)) * (extent / 2 - 1.4)
    joists = boxes(xyz(along, 0, z - 0.02), (0.08, width - 1.2, 0.16))
    lamps = boxes(xyz(along[1::3] + 0.4, (width / 2 - 1.2) * BOTH_SIDES, z + 0.01), (0.14, 1.0, 0.08))
    drive = cylinders((0, 0, z + 0.7), 1.3, 1.1), cylinders((1.7, 0, z + 0.9), 0.8, 1.7, ALONG_X)
    cabinets = boxes(xyz([1.4, 2.3], width / 2 - 1.1, z + 0.85), (0.8, 0.45, 1.4))
    return join(
        painted(Finish.STEEL, girders, fine(joists), cylinders((0, 0, z - 0.2), 0.6, 0.5)),
        fine(painted(Finish.BLUE_PAINT, *drive), painted(Finish.WHITE_PAINT, cabinets, lamps)),
    )


def _conveyors(design: Design, length: float) -> Model:
    """Return the rails that detachable carriers roll round a station on, and the tyres that drive them."""
    radius, z = design.gauge / 2 + 0.2, design.station_height
    straight = np.arange(length - 0.3, 0, -_TYRE_SPACING)
    angles = np.linspace(np.pi / 2, 3 * np.pi / 2, round(np.pi * radius / _TYRE_SPACING) + 1)
    x = np.r_[straight, radius * np.cos(angles), straight[::-1]]
    y = radius * np.r_[np.ones(len(straight)), np.sin(angles), -np.ones(len(straight))]
    yaws = np.arctan2(np.gradient(y), np.gradient(x))
    tyre = turned([(0.12, -0.05), (0.21, -0.06), (0.23, 0), (0.21, 0.06), (0.12, 0.05)], 10)
    tyres = moved(tyre, xyz(x, y, z + 0.39), xyz(ON_EDGE[0], 0, yaws))
    line = xyz(x, y, z)[len(straight) - 1 : 1 - len(straight) or None]
    line[[0, -1], 0] = length
    beam = line * (1, 1 - 0.18 / radius, 1) + (0, 0, 0.42)
    steel = (
        bars(beam[:-1], beam[1:], 0.12, 0.4),
        bars(line[:-1] - (0, 0, 0.12), line[1:] - (0, 0, 0.12), 0.05, 0.08),
    )
    return join(painted(Finish.RUBBER, fine(tyres)), painted(Finish.STEEL, *steel))


def _pier(foot_x: float, top_x: float, height: float) -> Model:
    """Return a concrete pier with chamfered corners, which leans along X and reaches below the floor."""
    rings = shell_rings(1.5, 0.9, 0.05, [(0, -1.5), (0, height)], corner_points=2)
    rings[0, :, 0] += foot_x
    rings[1, :, 0] = 0.75 * rings[1, :, 0] + top_x
    return painted(Finish.CONCRETE, loft(rings, is_smooth=False))


@lru_cache(maxsize=32)
def terminal(design: Design, length: float) -> Model:
    """Return a chairlift's or a gondola's station: machinery under a hood, on piers, with a ladder."""
    top = design.station_height + HOOD_CLEARANCE - 0.35
    if design.station_speed:
        support = join(
            _pier(0.2 * length, 0.2 * length, top),
            _pier(0.7 * length, 0.7 * length, top),
            _conveyors(design, length),
        )
        ladder_x = 0.7 * length + 1.0
    else:
        support = _pier(design.gauge / 2 + 2.3, design.gauge / 2 + 0.8, top)
        ladder_x = design.gauge / 2 - 0.2
    climb = moved(ladder(top + 0.4), (ladder_x + 0.3, 0.72, 0), (0, 0, np.pi / 2))
    return join(_hood(design, length), _machinery(design, length), support, painted(Finish.STEEL, climb))


@lru_cache(maxsize=32)
def terminal_snow(design: Design, length: float) -> Model:
    """Return the snow on a terminal's roof."""
    return drifted(_hood_rings(design, length, _SNOW), depth=0.26)


def hall_plan(design: Design, length: float) -> tuple[float, float, float, float]:
    """Return the X of the middle of a cable car's station, and its length, width and height."""
    return (
        (length + HALL_BACK) / 2,
        length - HALL_BACK,
        design.gauge + 2 * HALL_MARGIN,
        design.station_height + 2,
    )


@lru_cache(maxsize=32)
def hall(design: Design, length: float) -> Model:
    """Return a cable car's station: a tall hall with a bay for each cabin, which is open towards the line."""
    middle, extent, width, height = hall_plan(design, length)
    storey = height / 2
    sides = moved(
        wall(extent, storey, (1.2, storey - 0.6), Finish.CLEAR_GLASS), xyz(middle, -width / 2, [0, storey])
    )
    back = moved(
        room((3.0, width - 0.1, storey), (1.2, 3.2), "-X", Finish.GLASS),
        xyz(HALL_BACK + 1.45, 0, [0, storey]),
    )
    columns = boxes(
        xyz(np.linspace(HALL_BACK + 3.3, length - 0.2, 5), 0.4 - width / 2, storey), (0.5, 0.55, height)
    )
    pier = boxes(
        (length - 0.6, 0, (design.station_height - 0.8) / 2), (1.2, 2.0, design.station_height - 0.8)
    )
    bays = railing(xyz(np.linspace(-4, length - 0.3, 7), design.gauge / 2 + 2.4, 0))
    fascia = boxes((middle, 0, height + 0.35), (extent + 0.6, width + 0.6, 0.7))
    return join(
        painted(Finish.TIMBER, mirrored(sides), back),
        painted(Finish.CONCRETE, mirrored(columns), pier),
        painted(Finish.PAINT, fascia),
        mirrored(bays),
        moved(flat_roof(extent + 2, width + 2), (middle, 0, height + 0.7)),
    )


@lru_cache(maxsize=32)
def hall_snow(design: Design, length: float) -> Model:
    """Return the snow on a hall's roof."""
    middle, extent, width, height = hall_plan(design, length)
    return moved(snow_cap(extent + 2, width + 2, 0.4), (middle, 0, height + 0.95))


@lru_cache(maxsize=32)
def surface_drive(design: Design) -> Model:
    """Return the motor over a drag lift's bullwheel, and the struts that take the rope's pull."""
    height = design.station_height
    struts = rods(xyz(3.6, 0.5 * BOTH_SIDES, -2.5), (0.1, 0, height - 0.7), 0.18)
    cover = moved(rounded_box((2.0, 1.1, 0.8), 0.2), (0.3, 0, height + 0.6))
    cabinet = moved(rounded_box((0.25, 0.5, 0.7), 0.02), (-0.32, 0, 1.3))
    climb = moved(ladder(height - 0.5), (0, 0.38, 0), (0, 0, np.pi / 2))
    return join(painted(Finish.STEEL, struts, climb), painted(Finish.PAINT, cover), cabinet)


@lru_cache(maxsize=32)
def end_box(design: Design) -> Model:
    """Return the drive or the return pulley's case, with its stop button, at an end of a tow or a carpet."""
    stop = join(
        painted(Finish.STEEL, rods((-0.5, 0.9, -1.5), (-0.5, 0.9, 1.0), 0.05)),
        painted(Finish.YELLOW_PAINT, boxes((-0.5, 0.9, 1.08), (0.12, 0.16, 0.2))),
        painted(Finish.PAINT, fine(cylinders((-0.5, 0.9, 1.2), 0.08, 0.05))),
    )
    if design.family == "carpet":
        return join(boxes((-0.5, 0, -0.76), (1.4, design.gauge + 0.7, 2.0)), stop)
    guard = moved(
        rounded_box((design.gauge + 0.3, design.gauge + 0.3, 0.16), 0.5), (0, 0, design.station_height + 0.14)
    )
    return join(moved(rounded_box((0.9, 0.6, 2.4), 0.06), (0, 0, -0.45)), painted(Finish.PAINT, guard), stop)
