"""The stations at the ends of a lift, as painted pieces.

A station is modelled with its origin on its floor under the end of the line, which leaves along +X. The calls
are `upright(feet, height, width, depth)`, `make_pieces(centres, sizes)` and `beams(starts, ends, width,
depth)` from `hill.pieces`, and their numbers are the model's dimensions in metres.
"""

import numpy as np

from ...runtime.arrays import Floats
from ..earthworks.grading import GroundFunction
from ..hill.pieces import BOTH_SIDES, beams, make_pieces, rail, upright, xyz
from .designs import Design
from .layout import Lift, Station
from .solids import CONCRETE, DOME, GLASS, HIP, OWN, PAINT, ROUNDED, STEEL, TIMBER, painted, placed

_FOUNDATION_DEPTH = 1.5
_DECK_MARGIN = 2.0  # beyond the ropes
_HUT_SIZE, _HUT_SETBACK = 2.6, 3.6  # The setback is from the rope to its middle.
_HUT_CORNERS = _HUT_SIZE / 2 * np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
_RAILING_HEIGHT, _POST_SPACING = 1.1, 2.5


def station_pieces(lift: Lift, ground: GroundFunction) -> Floats:
    """Return the painted pieces of both stations. `ground` gives the finished height at X and Y, or NaN."""
    design = lift.design
    built = [placed(_building(design, station), station.position, station.yaw) for station in lift.stations]
    if design.family == "circulating":
        built += [_hut(design, station, ground) for station in lift.stations]
    elif design.family != "reversible":
        built.append(_hut(design, lift.stations[1], ground))
    return np.vstack(built)


def _building(design: Design, station: Station) -> Floats:
    """Return the station of this design, in its own frame."""
    depth = station.position[2] - station.footing + _FOUNDATION_DEPTH
    if design.family == "reversible":
        return _hall(design, station.length, depth)
    if design.family == "circulating":
        housing = _terminal(design, station.length) if design.station_speed else _drive_housing(design)
        return np.vstack([_deck(design, station.length, depth), housing])
    return _surface_drive(design, depth) if design.family == "drag" else _end_box(design, depth)


def _deck(design: Design, length: float, depth: float) -> Floats:
    """Return the platform on which riders board, on walls that reach into the ground, with side railings."""
    half = design.gauge / 2 + _DECK_MARGIN
    middle, extent = (length - half) / 2, length + half
    walls = upright(xyz(middle, 0, -depth), depth - 0.3, extent - 0.5, 2 * half - 0.5)
    slab = upright(xyz(middle, 0, -0.3), 0.3, extent, 2 * half)
    along = np.linspace(1.5, length - 0.1, int(length / _POST_SPACING) + 2)
    feet = xyz(along, (half - 0.1) * BOTH_SIDES, 0)
    railings = (
        upright(feet, _RAILING_HEIGHT, 0.06),
        rail(feet[:, [0, -1]] + (0, 0, _RAILING_HEIGHT), 0.06, 0.06),
    )
    return np.vstack([painted(TIMBER, walls), painted(CONCRETE, slab), painted(STEEL, *railings)])


def _hood(middle: float, base: float, length: float, width: float) -> Floats:
    """Return the rounded cover over a station's machinery: a skirt, a band of windows and a roof."""
    skirt = upright(xyz(middle, 0, base), 0.6, length, width, ROUNDED)
    windows = upright(xyz(middle, 0, base + 0.6), 0.8, length - 0.3, width - 0.3, ROUNDED)
    roof = upright(xyz(middle, 0, base + 1.4), 0.14 * width, length + 0.2, width + 0.2, DOME)
    return np.vstack([painted(PAINT, skirt), painted(GLASS, windows), painted(OWN, roof)])


def _terminal(design: Design, length: float) -> Floats:
    """Return the long hood of a detachable lift, over the rails on which its carriers slow down."""
    half, height = design.gauge / 2, design.station_height
    rails = make_pieces(xyz(length / 2, half * BOTH_SIDES, height + 0.22), (length, 0.35, 0.25))
    piers = upright(xyz([0.1 * length, 0.75 * length], 0, 0), height + 0.3, 1.8, 1.1)
    hood = _hood((length - half) / 2, height + 0.3, length + half + 2.5, design.gauge + 2)
    return np.vstack([hood, painted(STEEL, rails), painted(CONCRETE, piers)])


def _drive_housing(design: Design) -> Floats:
    """Return the short hood of a fixed-grip lift, on a leaning pier."""
    height = design.station_height
    pier = beams((2.6, 0, -0.4), (1.0, 0, height + 0.3), 0.9, 1.2)
    return np.vstack(
        [_hood(0.9, height + 0.3, design.gauge + 2.6, design.gauge + 0.7), painted(CONCRETE, pier)]
    )


def _hall(design: Design, length: float, depth: float) -> Floats:
    """Return a cable car's station: a tall hall with a bay for each cabin, which is open towards the line."""
    half, back, height = design.gauge / 2 + 4.0, -9.0, design.station_height + 2.0
    middle, extent = (length + back) / 2, length - back
    base = upright(xyz(middle, 0, -depth - 2), depth + 2, extent, 2 * half)
    sides = xyz(middle, (half - 0.25) * BOTH_SIDES, 0)
    walls = [
        upright(sides, 2.0, extent, 0.5),
        upright(sides + (0, 0, 5.0), height - 5.0, extent, 0.5),
        upright(xyz(back + 1.4, 0, 0), height, 3.0, 2 * half + 0.1),
    ]
    windows = upright(sides + (0, 0, 2.0), 3.0, extent - 0.2, 0.2)
    along = np.linspace(back + 3, length - 0.2, 5)
    columns = upright(xyz(along, (half - 0.25) * BOTH_SIDES, 0), height, 0.5, 0.7)
    pier = upright(xyz(length - 0.6, 0, 0), design.station_height - 0.8, 1.2, 2.0)
    fascia = upright(xyz(middle, 0, height), 0.6, extent + 1.0, 2 * half + 1.0)
    roof = upright(xyz(middle, 0, height + 0.6), 3.0, extent + 2.0, 2 * half + 2.0, HIP)
    return np.vstack(
        [
            painted(CONCRETE, base, columns, pier),
            painted(TIMBER, *walls),
            painted(GLASS, windows),
            painted(PAINT, fascia),
            painted(OWN, roof),
        ]
    )


def _surface_drive(design: Design, depth: float) -> Floats:
    """Return the motor over a drag lift's bullwheel, and the strut that takes the rope's pull."""
    height = design.station_height
    strut = beams((2.8, 0, -depth), (0.1, 0, height - 0.4), 0.3, 0.3)
    motor = upright(xyz(0.2, 0, height + 0.1), 0.9, 1.9, 1.2, DOME)
    return np.vstack([painted(OWN, strut), painted(PAINT, motor)])


def _end_box(design: Design, depth: float) -> Floats:
    """Return the drive or the return pulley's case, at an end of a rope tow or a carpet."""
    if design.family == "carpet":
        plate = upright(xyz(-0.5, 0, -depth), depth + 0.24, 1.4, design.gauge + 0.7)
        return np.vstack(
            [painted(OWN, plate), painted(PAINT, upright(xyz(-0.5, 0.9, -depth), depth + 1.1, 0.3))]
        )
    case = upright(xyz(0, 0, -depth), depth + 0.75, 0.9, 0.6, ROUNDED)
    guard = upright(xyz(0, 0, design.station_height + 0.06), 0.2, design.gauge + 0.3, shape=DOME)
    return np.vstack([painted(OWN, case), painted(PAINT, guard)])


def _hut(design: Design, station: Station, ground: GroundFunction) -> Floats:
    """Return the attendant's hut, beside whichever corner of a station has the ground nearest its floor."""
    x, y, floor = station.position
    cos, sin = np.cos(station.yaw), np.sin(station.yaw)
    along, across = np.meshgrid([0, station.length], BOTH_SIDES * (design.gauge / 2 + _HUT_SETBACK))
    sites = np.column_stack([along.ravel(), across.ravel()]) @ [(cos, sin), (-sin, cos)] + (x, y)
    heights = np.nan_to_num(ground(*(sites + _HUT_CORNERS[:, None]).T), nan=floor)  # (sites, corners)
    best = np.abs(heights.max(axis=1) - floor).argmin()
    level = heights[best].max()
    depth = np.ptp(heights[best]) + _FOUNDATION_DEPTH
    corners = xyz(0.93 * _HUT_CORNERS[:, 0], 0.93 * _HUT_CORNERS[:, 1], 1.1)
    walls = [
        upright(xyz(0, 0, [0, 1.9]), [1.1, 0.4], _HUT_SIZE),
        upright(corners, 0.8, 0.2),
    ]
    hut = [
        painted(CONCRETE, upright(xyz(0, 0, -depth), depth, _HUT_SIZE - 0.1)),
        painted(TIMBER, *walls),
        painted(GLASS, upright(xyz(0, 0, 1.1), 0.8, _HUT_SIZE - 0.1)),
        painted(OWN, upright(xyz(0, 0, 2.3), 0.8, _HUT_SIZE + 0.8, shape=HIP)),
    ]
    return placed(np.vstack(hut), (*sites[best], level), station.yaw)
