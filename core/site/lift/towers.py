"""The towers of a lift, with the masts and bullwheels in its stations.

They are made of pieces from `hill.pieces`: `make_pieces(centres, sizes)`, `upright(feet, height, width)` and
`beams(starts, ends, width, depth)`. The numbers in those calls are the model's dimensions in metres. A
tower's own X is along the line. *Sheaves* are the wheels that carry the rope.
"""

import numpy as np

from ...runtime.arrays import Floats
from ..hill.pieces import BOTH_SIDES, CYLINDER, beams, make_pieces, rail, upright, xyz
from .designs import Design
from .layout import Lift, Station
from .solids import placed

_FOUNDATION_DEPTH = 1.5
_SLOPE_BASE = 2.0  # metres to each side of a tower, over which the rope's slope is measured
_LATTICE_BAY = 5.0  # the height of one of its crosses
_LATTICE_HALF_TOP, _LATTICE_TAPER = 1.0, 0.08  # It widens by this much on each side, for each metre down.
_SQUARE = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1)])
_ON_EDGE = np.pi / 2, 0, 0  # the Euler angles of a wheel


def tower_pieces(lift: Lift) -> Floats:
    """Return the pieces of all that holds up a lift's rope."""
    design, towers = lift.design, lift.towers
    tops = np.column_stack([lift.ground[:, :2], lift.tops])
    yaws = np.arctan2(-lift.to_left[towers, 0], lift.to_left[towers, 1])
    distances = lift.profile.distances[towers]
    drops = lift.rope_at(distances - _SLOPE_BASE) - lift.rope_at(distances + _SLOPE_BASE)
    pitches = np.arctan2(drops, 2 * _SLOPE_BASE)
    if design.family == "reversible":
        portals = [lift.supports[1], lift.supports[-2]]
        heights = lift.tops[towers] - lift.ground[towers, 2]
        return np.vstack(
            [
                placed(_saddles(design, 1.5), tops[portals], [station.yaw for station in lift.stations]),
                placed(_saddles(design, 8.0), tops[towers], yaws, pitches),
                *map(placed, map(_lattice, heights), tops[towers], yaws),
            ]
        )
    standing = lift.supports if design.station_speed else [0, *towers, -1]
    feet = lift.ground[standing] - (0, 0, _FOUNDATION_DEPTH)
    return np.vstack(
        [
            upright(feet, lift.tops[standing] - feet[:, 2] + 0.3 * design.mast, design.mast, shape=CYLINDER),
            make_pieces(tops[[0, -1]], (design.gauge, design.gauge, 0.3 * design.mast), shape=CYLINDER),
            *(_guides(design, station) for station in lift.stations if design.family != "rope tow"),
            placed(_footing(design), lift.ground[towers], yaws),
            placed(_head(design), tops[towers], yaws),
            placed(_sheave_trains(design, 4 if design.is_aerial else 2), tops[towers], yaws, pitches),
        ]
    )


def _guides(design: Design, station: Station) -> Floats:
    """Return the sheaves at which the rope leaves a station, and the boom that leads out to them."""
    size, length = design.mast, station.length
    boom = make_pieces((length / 2, 0, -0.55 * size), (length, 0.45 * size, 0.45 * size))
    guides = placed(np.vstack([_crossarm(design), _sheave_trains(design, 2)]), (length, 0, 0), 0)
    return placed(np.vstack([boom, guides]), station.position + (0, 0, design.station_height), station.yaw)


def _crossarm(design: Design) -> Floats:
    """Return the beam between a pair of sheave trains, about the rope's height."""
    size = design.mast
    return make_pieces((0, 0, -0.55 * size), (0.45 * size, design.gauge - 0.3 * size, 0.45 * size))


def _footing(design: Design) -> Floats:
    """Return the block that a mast is bolted to, about the ground's height."""
    return make_pieces((0, 0, 0), np.multiply(design.mast, (1.9, 1.9, 1.8)))


def _head(design: Design) -> Floats:
    """Return a tower's crossarm, about the rope's height. An aerial lift has a frame for lifting the rope."""
    size, half = design.mast, design.gauge / 2
    crossarm = _crossarm(design)
    if design.family == "rope tow":
        return crossarm
    sides = BOTH_SIDES[:, 0]
    if not design.is_aerial:
        return np.vstack(
            [crossarm, beams((0, 0, -1.1), xyz(0, 0.6 * half * sides, -0.55 * size), 0.08, 0.08)]
        )
    posts = beams(xyz(0, 0.2 * half * sides, -0.4), xyz(0, 0.5 * half * sides, 1.6), 0.12, 0.12)
    return np.vstack([crossarm, posts, make_pieces((0, 0, 1.6), (0.14, design.gauge + 0.4, 0.16))])


def _sheave_trains(design: Design, count: int) -> Floats:
    """Return a row of sheaves under each rope, and the beam inside it that holds their axles."""
    diameter = max(0.7 * design.mast, 0.16)
    along = (np.arange(count) - (count - 1) / 2) * 1.35 * diameter
    half, axle = design.gauge / 2, -diameter / 2 - 0.02
    sheaves = make_pieces(xyz(along, half * BOTH_SIDES, axle), diameter * xyz(1, 1, 0.2), _ON_EDGE, CYLINDER)
    beam_size = np.ptp(along) + 0.3 * diameter, 0.25 * diameter, 0.35 * diameter
    return np.vstack([sheaves, make_pieces(xyz(0, (half - diameter / 4) * BOTH_SIDES, axle), beam_size)])


def _saddles(design: Design, length: float) -> Floats:
    """Return the shoes on which a cable car's track ropes lie, and the beam between them."""
    shoes = make_pieces(xyz(0, design.gauge / 2 * BOTH_SIDES, -0.35), (length, 0.6, 0.5))
    return np.vstack([shoes, make_pieces((0, 0, -0.8), (1.2, design.gauge, 0.7))])


def _lattice(height: float) -> Floats:
    """Return a tapering tower of four braced legs, which reaches down from the rope into sloping ground."""
    buried = _FOUNDATION_DEPTH + _LATTICE_HALF_TOP + _LATTICE_TAPER * height
    depths = np.linspace(0.8, height + buried, int((height + buried) / _LATTICE_BAY) + 2)[:, None]
    halves = _LATTICE_HALF_TOP + _LATTICE_TAPER * depths
    rings = xyz(halves * _SQUARE[:, 0], halves * _SQUARE[:, 1], -depths)
    return np.vstack(
        [
            beams(rings[0, :-1], rings[-1, :-1], 0.4, 0.4),
            rail(rings, 0.16, 0.16),
            beams(rings[:-1, :-1], rings[1:, 1:], 0.14, 0.14),
            beams(rings[:-1, 1:], rings[1:, :-1], 0.14, 0.14),
        ]
    )
