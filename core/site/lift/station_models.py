"""The models of a lift's stations.

Each has its origin on its floor under the end of the line, which leaves along +X. The unnamed numbers are
dimensions in metres. `boxes` takes centres and sizes, `bars` two ends, a width and a depth, and `tubes` a
polyline and a diameter. A *section* is a row of insets from the widest outline, each with its height.
"""

from functools import lru_cache

import numpy as np

from ...geometry.lofting import distances_along, rows_at
from ...runtime.arrays import Floats
from ..modelling.fittings import drifted, flat_roof, ladder, railing, room, snow_cap, wall
from ..modelling.lettering import signboard
from ..modelling.model import Finish, Model, copies, fine, join, mirrored, moved, painted
from ..modelling.pieces import BOTH_SIDES, make_pieces, xyz
from ..modelling.solids import (
    ALONG_X,
    ON_EDGE,
    bars,
    boxes,
    cylinders,
    lathe,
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
_SKIRT = (0.5, 0.0), (0.1, 0.16), (0.0, 0.34), (0.0, 0.78)
_WINDOWS = (0.04, 0.78), (0.08, 1.15), (0.2, 1.55), (0.44, 1.95)
_ROOF = (0.5, 1.95), (0.3, 1.95), (0.3, 1.95), (0.3, 2.03), (0.3, 2.03), (1.3, 2.2), (2.0, 2.26)
_SNOW = (0.45, 2.03), (0.36, 2.1), (0.38, 2.2), (0.54, 2.3), (0.9, 2.4), (1.4, 2.48), (2.0, 2.52)
_HOOD_RADIUS, _HOOD_CORNER_POINTS, _PANE_WIDTH = 0.95, 7, 1.3
_TYRE_SPACING = 0.62
_RIVET_SPACING, _ICICLE_SPACING = 0.22, 0.13
_SLIDE_WAVES = np.array(
    [(0.9, 0.5), (-0.7, 1.7), (2.6, -1.9)]
)  # radians per metre, of where snow has slid off
_SLIDE_DEPTH = 0.17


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
    rivets = boxes(
        _round_ring(skirt[-1], _RIVET_SPACING) - xyz(0, 0, [[0.07], [0.37]]), (0.016, 0.016, 0.016)
    )
    return join(
        painted(Finish.DARK_PAINT, loft(skirt[:2], has_caps=False)),
        loft(skirt[1:-1], has_caps=False),
        painted(Finish.PAINT, loft(skirt[-2:], has_caps=False)),
        painted(Finish.DARK_PAINT, loft(skirt[[0, 0]] + xyz(0, 0, [[0], [0.1]]))),
        painted(Finish.CLEAR_GLASS, loft(windows, has_caps=False)),
        painted(Finish.DARK_PAINT, tubes(windows.swapaxes(0, 1)[is_joint], 0.055)),
        painted(Finish.RUBBER, fine(tubes(skirt.swapaxes(0, 1)[is_joint], 0.014))),
        painted(Finish.ALUMINIUM, fine(tubes(hoops[[0, -2, -1]], 0.045), rivets)),
        loft(roof, has_caps=False),
        loft(roof[[-1, -1]] + xyz(0, 0, [[-0.02], [0]])),
        fine(_hood_interior(design, length)),
        fine(_hood_fittings(design, length)),
    )


def _hood_interior(design: Design, length: float) -> Model:
    """Return what shows through a hood's windows from below: rafters, ducts, lamps and a railing."""
    middle, extent, width = hood_plan(design, length)
    z, half = design.station_height + HOOD_CLEARANCE, width / 2
    along = middle + np.linspace(-1, 1, round(extent / _PANE_WIDTH)) * (extent / 2 - 0.9)
    rafters = boxes(xyz(along, 0, z + 1.88), (0.08, width - 1.0, 0.16))
    ducts = rods(
        xyz(along[0], [-0.9, -0.7, 1.1], z + 1.74), xyz(along[-1], [-0.9, -0.7, 1.1], z + 1.74), 0.11
    )
    lamps = boxes(xyz(along[::2] + 0.3, (half - 1.0) * BOTH_SIDES, z + 1.8), (0.9, 0.1, 0.06))
    guard = _round_ring(_hood_rings(design, length, ((0.42, 0.35),))[0], _PANE_WIDTH)
    rails = np.vstack([guard, guard[:1]]) + xyz(0, 0, [[0.62], [1.0]])
    back = middle - extent / 2
    mullions = xyz(
        back + np.array([0.04, 0.08, 0.2, 0.44]),
        0.27 * (half - 0.95) * np.array([[-1.2], [1.2]]),
        z + np.array([0.78, 1.15, 1.55, 1.95]),
    )
    cabinet = boxes((back + 1.1, 0.8, z + 0.85), (0.5, 0.9, 1.5))
    return join(
        painted(Finish.DARK_PAINT, rafters, tubes(mullions, 0.055)),
        painted(Finish.ALUMINIUM, ducts),
        painted(Finish.LAMPS, lamps),
        painted(Finish.YELLOW_PAINT, tubes(rails, 0.04), rods(guard, guard + (0, 0, 1.0), 0.04)),
        painted(Finish.WHITE_PAINT, cabinet),
    )


def _round_ring(ring: Floats, spacing: float) -> Floats:
    """Return evenly spaced points on a closed polyline."""
    closed = np.vstack([ring, ring[:1]])
    lengths = distances_along(closed)
    return rows_at(closed, np.arange(0, lengths[-1], spacing), lengths)


def _hood_fittings(design: Design, length: float) -> Model:
    """Return the louvres in a hood's sides, its lamps and cameras, and the vents and mast on its roof."""
    middle, extent, width = hood_plan(design, length)
    z, back, side = design.station_height + HOOD_CLEARANCE, middle - extent / 2, width / 2
    slats = boxes(
        xyz(back + 1.95, side + 0.01, z + np.linspace(0.42, 0.7, 6)), (0.5, 0.05, 0.012), (-0.6, 0, 0)
    )
    recess = boxes((back + 1.95, side, z + 0.56), (0.54, 0.02, 0.34))
    lamp = moved(rounded_box((0.12, 0.36, 0.26), 0.02), (back + 0.42, side - 1.3, z - 0.16), (0, -0.6, 0))
    camera = cylinders((back + 1.6, side - 0.5, z - 0.12), 0.09, 0.3, (0, 1.9, 0.5))
    cowls = moved(
        lathe([(0.17, 0), (0.17, 0.75), (0.3, 0.75), (0.05, 0.92)]), xyz(middle + BOTH_SIDES, 0.7, z + 2)
    )
    foot = np.array([back + 1.3, -0.6, z + 2.0])
    mast = rods(foot, foot + (0, 0, 2.0), 0.045), rods(foot + (0, -0.35, 1.6), foot + (0, 0.35, 1.6), 0.025)
    vanes = cylinders(foot + xyz(0, 0.35 * BOTH_SIDES, 1.7), 0.13, 0.1)
    return join(
        mirrored(slats, painted(Finish.RUBBER, recess, lamp), painted(Finish.WHITE_PAINT, camera)),
        painted(Finish.ALUMINIUM, cowls, *mast, vanes),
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
    rams = xyz([[1.0], [2.4], [3.3]], 0.88 * BOTH_SIDES.T, z - 0.25)  # which tension the rope
    ends = middle + np.array([-1, 1]) * (extent / 2 - 1.5)
    cables = tubes(xyz(ends, 1.15 + 0.06 * np.arange(4)[:, None], z - 0.13), 0.03)
    walkway = boxes(xyz(middle, np.linspace(-1.75, -1.1, 9), z - 0.12), (extent - 2.8, 0.012, 0.05))
    bolts = boxes(
        xyz(along[:, None, None] + [[-0.1], [0.1]], 0.62 * BOTH_SIDES.T, z - 0.3), (0.04, 0.25, 0.04)
    )
    hoist = bars((ends[0], 0, z + 1.6), (ends[1], 0, z + 1.6), 0.14, 0.22)
    return join(
        fine(painted(Finish.YELLOW_PAINT, rods(rams[0], rams[1], 0.17), hoist)),
        fine(painted(Finish.ALUMINIUM, rods(rams[1], rams[2], 0.07), walkway)),
        fine(painted(Finish.GREASE, cables, bolts, cylinders((0, 0, z - 0.12), 1.1, 0.3))),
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
    pours = rings[0] + np.linspace(0.4, 0.85, 3)[:, None, None] * (rings[1] - rings[0])
    joints = tubes(np.concatenate([pours, pours[:, :1]], axis=1), 0.016)
    x = foot_x + (top_x - foot_x) * 2.9 / (height + 1.5)  # its middle at chest height
    conduits = rods(
        xyz(x + np.array([-0.1, 0, 0.1]), -0.48, 1.5),
        xyz(top_x + np.array([-0.1, 0, 0.1]), -0.48, height),
        0.035,
    )
    cabinet = moved(rounded_box((0.55, 0.22, 0.7), 0.02), (x, -0.55, 1.3))
    warning = signboard("DANGER", 0.6, 0.3, Finish.YELLOW_PAINT, Finish.RUBBER)
    return join(
        painted(Finish.CONCRETE, loft(rings, is_smooth=False)),
        painted(Finish.STEEL, boxes((top_x, 0, height - 0.05), (1.35, 1.5, 0.12))),
        fine(
            painted(Finish.GREASE, joints, conduits),
            cabinet,
            moved(warning, (x, 0.46, 1.5), (0, 0, np.pi / 2)),
        ),
    )


def _guide_rail(design: Design) -> Model:
    """Return the hoop under a bullwheel that stops fixed carriers swinging, and the arms that hold it."""
    radius, z = design.gauge / 2 - 0.22, design.station_height - 0.95
    angles = np.linspace(np.pi / 2, 3 * np.pi / 2, 19)
    hoop = xyz(radius * np.cos(angles), radius * np.sin(angles), z)
    ends = hoop[[0, -1]] * (1, 0.85, 1) + (1.6, 0, 0)
    rail = tubes(np.vstack([ends[0], hoop, ends[1]]), 0.06)
    return fine(
        painted(Finish.YELLOW_PAINT, rail), painted(Finish.STEEL, rods((0, 0, z + 0.2), hoop[::6], 0.05))
    )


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
        support = join(_pier(design.gauge / 2 + 2.3, design.gauge / 2 + 0.8, top), _guide_rail(design))
        ladder_x = design.gauge / 2 - 0.2
    climb = moved(ladder(top + 0.4), (ladder_x + 0.3, 0.72, 0), (0, 0, np.pi / 2))
    return join(_hood(design, length), _machinery(design, length), support, painted(Finish.STEEL, climb))


@lru_cache(maxsize=32)
def terminal_snow(design: Design, length: float) -> Model:
    """Return the snow on a terminal's roof, which has slid off the eaves in places, and the icicles there."""

    def slid(points: Floats) -> Floats:
        return np.clip(0.35 + 0.45 * np.sin(points[..., :2] @ _SLIDE_WAVES.T).sum(axis=-1), 0, 1)

    rings = _hood_rings(design, length, _SNOW)
    inwards = np.linspace(1, 0.3, len(rings))[:, None] * slid(rings[0])
    rings[..., :2] += 0.5 * inwards[..., None] * (rings[-1] - rings)[..., :2]
    rings[..., 2] -= _SLIDE_DEPTH * inwards
    eaves = _round_ring(_hood_rings(design, length, _ROOF)[2], _ICICLE_SPACING)
    drops = 0.55 * np.random.default_rng(0).random(len(eaves)) ** 3 * (1 - slid(eaves))
    spike = turned([(0.002, -1), (0.018, 0)], 4, has_caps=False)
    icicles = copies(spike, make_pieces(eaves, xyz(1, 1, drops))[drops > 0.04])
    return join(drifted(rings, depth=0.4), painted(Finish.ICE, fine(icicles)))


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
