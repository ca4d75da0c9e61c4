"""The towers of a lift, with the masts and bullwheels in its stations.

Each function yields models from `tower_models` with their *pieces*, the rows that say where their copies
stand. A tower's own X points down the line. Lengths are in metres.
"""

from collections.abc import Iterator

import numpy as np

from ...runtime.arrays import Floats
from ..modelling.lettering import signboard
from ..modelling.model import Finish, Instances
from ..modelling.pieces import beams, in_frame, make_pieces, rail, rotate, standing, upright, xyz
from ..modelling.solids import BOX, MAST, MAST_TAPER, ROD
from . import tower_models as models
from .designs import Design
from .layout import Lift, Station

_FOUNDATION_DEPTH = 1.5
_SLOPE_BASE = 2.0  # to each side of a tower, over which the rope's slope is measured
_FLANGE_SPACING = 5.0
_LADDER_START = 2.4  # above the ground
_PAIR_SPACING = 2.45  # of the rockers in a sheave train, in sheave diameters
_LATTICE_BAY = 5.0  # the height of one of its crosses
_LATTICE_HALF_TOP, _LATTICE_TAPER = 1.0, 0.08  # It widens by this much on each side, for each metre down.
_SQUARE = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1)])


def tower_instances(lift: Lift) -> Iterator[Instances]:
    """Yield all that holds up a lift's rope."""
    design, towers = lift.design, lift.towers
    tops = np.column_stack([lift.ground[:, :2], lift.tops])
    yaws = np.arctan2(-lift.to_left[towers, 0], lift.to_left[towers, 1])
    distances = lift.profile.distances[towers]
    drops = lift.rope_at(distances - _SLOPE_BASE) - lift.rope_at(distances + _SLOPE_BASE)
    pitches = np.arctan2(drops, 2 * _SLOPE_BASE)
    if design.family == "reversible":
        portals = tops[[lift.supports[1], lift.supports[-2]]]
        yield Instances(models.saddles(design, 1.5), standing(portals, [each.yaw for each in lift.stations]))
        yield Instances(models.saddles(design, 8.0), standing(tops[towers], yaws, pitches))
        for top, foot, yaw in zip(tops[towers], lift.ground[towers], yaws, strict=True):
            yield Instances(ROD, in_frame(_lattice(top[2] - foot[2]), top, yaw))
        return
    yield Instances(models.bullwheel(design), standing(tops[[0, -1]]))
    masts = lift.supports if design.station_speed else [0, *towers, -1]
    feet = lift.ground[masts] - (0, 0, _FOUNDATION_DEPTH)
    heights = lift.tops[masts] - feet[:, 2] - models.CROSSARM_DROP * design.mast
    heights[[0, -1]] += models.CROSSARM_DROP * design.mast  # These reach the bullwheels.
    yield Instances(MAST, upright(feet, heights, design.mast))
    yield Instances(models.footing(design.mast), standing(lift.ground[towers], yaws))
    yield Instances(models.head(design), standing(tops[towers], yaws))
    yield from _trains(design, tops[towers], yaws, pitches, pairs=3 if design.is_aerial else 1)
    if design.family != "rope tow":
        yield Instances(models.padding(design.mast), standing([each.position for each in lift.stations]))
        yield from _mast_fittings(design, lift.ground[towers], tops[towers], yaws)
        for station in lift.stations:
            yield from _guides(design, station)


def _trains(design: Design, tops: Floats, yaws: Floats, pitches: Floats, pairs: int) -> Iterator[Instances]:
    """Yield a sheave train under both ropes at each of some points. A long one has catwalks."""
    spacing = _PAIR_SPACING * models.sheave_diameter(design)
    along = xyz((np.arange(pairs) - (pairs - 1) / 2) * spacing, 0, 0)[:, None]
    positions = tops + rotate(along, xyz(0, pitches, yaws))
    yield Instances(models.sheave_pair(design), standing(positions, yaws, pitches))
    yield Instances(models.train_beams(design, pairs * spacing, pairs > 2), standing(tops, yaws, pitches))


def _mast_fittings(design: Design, feet: Floats, tops: Floats, yaws: Floats) -> Iterator[Instances]:
    """Yield each tower's padding, flanges, ladder and number. The lowest tower is number 1."""
    size = design.mast
    yield Instances(models.padding(size), standing(feet + (0, 0, (models.FOOTING_HEIGHT + 0.4) * size), yaws))
    heights = tops[:, 2] - feet[:, 2] - models.CROSSARM_DROP * size
    for number, foot, height, yaw in zip(range(len(feet), 0, -1), feet, heights, yaws, strict=True):
        joints = np.linspace(0, height, int(height / _FLANGE_SPACING) + 2)[1:-1]
        diameters = size * np.interp(joints, (-_FOUNDATION_DEPTH, height), (1, MAST_TAPER))
        yield Instances(models.flange(), make_pieces(foot + xyz(0, 0, joints), diameters[:, None]))
        climb = max(height - _LADDER_START, 1.0)
        rises, rise = np.linspace(0, climb, int(np.ceil(climb / models.LADDER_LENGTH)), False, retstep=True)
        sections = make_pieces(xyz(0, 0, height - climb + rises), (1, 1, rise / models.LADDER_LENGTH))
        yield Instances(models.ladder_section(size), in_frame(sections, foot, yaw))
        plate = signboard(str(number), 0.5, 0.42, Finish.WHITE_PAINT, Finish.RUBBER)
        yield Instances(plate, in_frame(standing((0.24 * size, 0.9 * size, height - 0.05)), foot, yaw))


def _guides(design: Design, station: Station) -> Iterator[Instances]:
    """Yield the sheaves at which the rope leaves a station, and the boom that leads out to them."""
    size, length = design.mast, station.length
    rope = station.position + (0, 0, design.station_height)
    boom = make_pieces((length / 2, 0, -models.CROSSARM_DROP * size), (length, 0.44 * size, 0.42 * size))
    yield Instances(BOX, in_frame(boom, rope, station.yaw))
    mouth = rope + rotate(xyz([length], 0, 0), xyz(0, 0, station.yaw))
    yield Instances(models.crossarm(design), standing(mouth, station.yaw))
    yield from _trains(
        design, mouth, np.array([station.yaw]), np.zeros(1), pairs=2 if design.is_aerial else 1
    )


def _lattice(height: float) -> Floats:
    """Return a tapering tower of four braced legs, which reaches down from the rope into sloping ground."""
    buried = _FOUNDATION_DEPTH + _LATTICE_HALF_TOP + _LATTICE_TAPER * height
    depths = np.linspace(0.8, height + buried, int((height + buried) / _LATTICE_BAY) + 2)[:, None]
    halves = _LATTICE_HALF_TOP + _LATTICE_TAPER * depths
    rings = xyz(halves * _SQUARE[:, 0], halves * _SQUARE[:, 1], -depths)
    return np.vstack(
        [
            beams(rings[0, :-1], rings[-1, :-1], 0.45),
            rail(rings, 0.18),
            beams(rings[:-1, :-1], rings[1:, 1:], 0.15),
            beams(rings[:-1, 1:], rings[1:, :-1], 0.15),
        ]
    )
