"""Street furniture along a road: snow poles in the open, and lamps, fences, cars and people among houses.

*Works* are what the ground is cut and filled to meet. *Pieces* say where a model's copies stand. The unnamed
numbers are the dimensions of models, in metres.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from ...runtime.arrays import Floats, Mask
from ..cache import cached
from ..chance import chance
from ..earthworks.grading import GroundFunction, Works, graded_ground
from ..earthworks.tiles import NaturalGround
from ..lift.results import Furniture
from ..modelling import fittings, vehicles
from ..modelling.model import Finish, Model, NamedInstances, fine, group_parts, join, moved, painted
from ..modelling.pieces import CENTRE, YAW, as_places, make_pieces, panels, standing, xyz
from ..modelling.solids import bars, boxes, lathe, rods, tubes
from .driveways import corners_of, driveway_parts, driveways_of
from .strips import Road

_VILLAGE_REACH = 22.0  # metres from a building, within which a road is a street
_JUNCTION_CLEARANCE = 3.0  # metres from another road, a piste or a building
# A road's edge has a point every four metres.
_POINTS_PER_LAMP, _POINTS_PER_POLE, _POINTS_PER_BAY = 8, 10, 2
_PARKED_FRACTION, _WALKER_FRACTION = 0.4, 0.16  # of the bays, and of the points on the other side
_MIN_PARKING_WIDTH = 5.5  # metres, of the road
_LAMP_OFFSET, _POLE_OFFSET, _CAR_OFFSET, _WALKER_OFFSET = 1.3, 0.7, -0.9, -0.6  # metres out from the edge
_COMPANION_FRACTION, _COMPANION_OFFSET, _WALKER_VEER = 0.4, -1.4, 0.3  # The last is in radians.
_PARKING_ERROR, _MAX_PARKING_GRADIENT = 0.1, 0.15  # The first is in radians.
_FENCE_OFFSET, _FENCE_LENGTH, _MAX_FENCE_SPAN = 4.2, 4.0, 5.0  # metres
_GATE_CLEARANCE, _PARKING_CLEARANCE = 1.5, 3.2  # metres from a driveway to a panel's middle, and to a car's
_SPILL_PLACES = np.array([-1.5, -0.5, 0.5, 1.5])  # metres along the edge, from each of its points
_RIGHT, _LEFT = 0, 1


@dataclass(frozen=True)
class _Roadside:
    """The edges of one road. Its arrays have a value for each of the road's rows."""

    road: Road
    ground: GroundFunction
    others: Sequence[Works]  # on which nothing is put
    is_street: Mask
    driveways: Floats  # (driveways, 2, 3): the ends of each

    @classmethod
    def of(cls, road: Road, ground: GroundFunction, near: list[Works], buildings: list[Works]) -> Self:
        """Return the edges of a road that lies among these works and buildings."""
        others = [each for each in near if each.digest != road.digest]
        is_street = _is_within(buildings, road.centres, _VILLAGE_REACH)
        lines = driveways_of(road, ground, buildings, others) if is_street.any() else np.empty((0, 2, 3))
        return cls(road, ground, [*others, *buildings], is_street, lines)

    def is_clear(self, points: Floats, distance: float) -> Mask:
        """Return the points that are further than this from the middle of each driveway."""
        starts, steps = self.driveways[:, 0, :2], np.diff(self.driveways[..., :2], axis=1)[:, 0]
        offsets = points[:, None, :2] - starts
        along = ((offsets * steps).sum(axis=-1) / (steps**2).sum(axis=-1)).clip(0, 1)
        return (np.linalg.norm(offsets - along[..., None] * steps, axis=-1) > distance).all(axis=1)

    def every(self, count: int) -> Mask:
        """Return one row in this many."""
        return np.arange(len(self.is_street)) % count == 0

    def draw(self, salt: int) -> Floats:
        """Return random numbers from 0 to 1, which follow the places so that an edit's effect is local."""
        return chance(*self.road.centres[:, :2].round().T, salt)

    def pieces(self, side: int, offset: float, is_wanted: Mask, turns: Floats | float = 0.0) -> Floats:
        """Return upright pieces at the wanted rows where there is room, `offset` metres from an edge."""
        if not is_wanted.any():
            return standing(np.empty((0, 3)))
        x, y = self.road.sides(offset)[side][is_wanted].T
        points, along = xyz(x, y, self.ground(x, y)), np.gradient(self.road.centres, axis=0)
        is_free = np.isfinite(points[:, 2]) & ~_is_within(self.others, points, _JUNCTION_CLEARANCE)
        return standing(points, (np.arctan2(along[:, 1], along[:, 0]) + turns)[is_wanted])[is_free]


@cached
def road_furniture(
    ground: NaturalGround, roads: Sequence[Road], near: list[Works], buildings: list[Works], is_winter: bool
) -> Furniture:
    """Return what stands along the roads of one curve."""
    sides = [_Roadside.of(road, graded_ground(near, ground.heights), near, buildings) for road in roads]
    parts = group_parts(each for side in sides for each in _parts(side, is_winter))
    walkers = np.vstack([_walkers(side) for side in sides])
    driveways = corners_of(np.vstack([side.driveways for side in sides]))
    return Furniture(parts, "", people=as_places(walkers), is_winter=is_winter, driveways=driveways)


def _parts(side: _Roadside, is_winter: bool) -> NamedInstances:
    """Yield a road's lamps, fences, driveways, snow poles and cars."""
    yield (
        "Street Lamps",
        _lamp(),
        side.pieces(_LEFT, _LAMP_OFFSET, side.is_street & side.every(_POINTS_PER_LAMP)),
    )
    posts = [side.pieces(edge, _FENCE_OFFSET, side.is_street)[:, CENTRE] for edge in (_LEFT, _RIGHT)]
    for line in posts:
        is_panel = np.linalg.norm(np.diff(line, axis=0), axis=1) < _MAX_FENCE_SPAN
        is_panel &= side.is_clear((line[:-1] + line[1:]) / 2, _GATE_CLEARANCE)
        yield "Fences", _fence(), panels(line[:-1][is_panel], line[1:][is_panel], _FENCE_LENGTH)
    yield from driveway_parts(side.driveways, side.ground, is_winter)
    for edge in (_LEFT, _RIGHT) if is_winter else ():
        yield "Fences", fittings.heap(Finish.DRIVEWAY_SNOW), _spilled_snow(side, edge)
    has_pole = is_winter & ~side.is_street & side.every(_POINTS_PER_POLE)
    for edge in (_LEFT, _RIGHT):
        yield "Snow Poles", _snow_pole(), side.pieces(edge, _POLE_OFFSET, has_pole)
    is_bay = side.is_street & side.every(_POINTS_PER_BAY) & (2 * side.road.half_widths >= _MIN_PARKING_WIDTH)
    is_taken = (
        is_bay & (side.draw(1) < _PARKED_FRACTION) & (np.abs(side.road.gradients) < _MAX_PARKING_GRADIENT)
    )
    cars = side.pieces(_RIGHT, _CAR_OFFSET, is_taken, _PARKING_ERROR * (side.draw(3) - 0.5))
    if len(cars := cars[side.is_clear(cars, _PARKING_CLEARANCE)]):
        cars = _on_their_wheels(cars, side.ground)
    kinds = (chance(*cars[:, :2].round().T, 2) * vehicles.CAR_COUNT).astype(int)
    for kind in np.unique(kinds).tolist():
        yield "Cars", vehicles.car(kind, is_winter), cars[kinds == kind]


def _spilled_snow(side: _Roadside, edge: int) -> Floats:
    """Return the pieces of the heaps that have slid off a street's bank, and that blur its edge."""
    rows = side.pieces(edge, 0.0, side.is_street)
    shifts = _SPILL_PLACES[:, None] * xyz(np.cos(rows[:, YAW]), np.sin(rows[:, YAW]), 0)[:, None]
    x, y, _ = (rows[:, None, CENTRE] + shifts).reshape(-1, 3).T
    lengths, widths, turns = (chance(x.round(1), y.round(1), salt) for salt in range(3))
    sizes = xyz(1.2 + 1.6 * lengths, 0.5 + 0.9 * widths, 0.08 + 0.16 * widths)
    yaws = rows[:, YAW].repeat(len(_SPILL_PLACES)) + 0.5 * (turns - 0.5)
    heaps = make_pieces(xyz(x, y, side.ground(x, y) - 0.02), sizes, xyz(0, 0, yaws)) if len(rows) else rows
    return heaps[np.isfinite(heaps[:, 2]) & side.is_clear(heaps, _GATE_CLEARANCE)]


def _on_their_wheels(cars: Floats, ground: GroundFunction) -> Floats:
    """Return the pieces, tipped to the gradient between their axles."""
    reach = vehicles.WHEELBASE / 2 * xyz(np.cos(cars[:, YAW]), np.sin(cars[:, YAW]), 0)
    front, rear = (ground(*(cars[:, CENTRE] + sign * reach).T[:2]) for sign in (1, -1))
    return standing(
        cars[:, CENTRE], cars[:, YAW], np.nan_to_num(np.arctan2(rear - front, vehicles.WHEELBASE))
    )


def _walkers(side: _Roadside) -> Floats:
    """Return the pieces of the people in a street, who face up it or down it. Some walk in pairs."""
    has_walker = side.is_street & (side.draw(4) < _WALKER_FRACTION)
    turns = np.pi * side.draw(5).round() + _WALKER_VEER * (side.draw(6) - 0.5)
    has_companion = has_walker & (side.draw(7) < _COMPANION_FRACTION)
    rows = (_WALKER_OFFSET, has_walker), (_COMPANION_OFFSET, has_companion)
    return np.vstack([side.pieces(_LEFT, offset, is_wanted, turns) for offset, is_wanted in rows])


def _is_within(works: Sequence[Works], points: Floats, distance: float) -> Mask:
    """Return the points that are no further than this from any of the works."""
    is_near = np.zeros(len(points), bool)
    for each in works:
        is_near[each.locate(points, distance).indices] = True
    return is_near


@cache
def _lamp() -> Model:
    """Return a street lamp whose lantern hangs towards -Y."""
    foot = lathe([(0.1, -0.6), (0.1, 0.9), (0.05, 1.1)])
    mast = tubes([(0, 0, 1.0), (0, 0, 5.2), (0, -0.95, 5.2), (0, -0.95, 4.85)], 0.075, 0.4)
    shade = lathe([(0.32, 0.0), (0.28, 0.07), (0.12, 0.17), (0.07, 0.3)])
    bowl = painted(Finish.STREET_LIGHT, lathe([(0.05, -0.17), (0.15, -0.11), (0.19, 0.0)]))
    return join(foot, mast, moved(join(shade, bowl), (0, -0.95, 4.6)))


@cache
def _fence() -> Model:
    """Return a panel of weathered pickets, centred on X. Only a render shows the pickets."""
    random = np.random.default_rng(0)
    x = np.arange(-1.9, 2, 0.19)
    sizes = xyz(0.085, 0.022, random.normal(1.5, 0.05, len(x)))
    pickets = boxes(xyz(x, 0.04, 0.75), sizes, xyz(0, random.normal(0, 0.02, len(x)), 0))
    rails = bars(xyz(-2, 0, [0.55, 1.2]), xyz(2, 0, [0.55, 1.2]), 0.05, 0.09)
    return join(fine(pickets), rails, boxes(xyz([-2, 0], 0, 0.55), (0.12, 0.12, 2.1)))


@cache
def _snow_pole() -> Model:
    """Return a pole that shows a snowplough the road's edge, with dark bands."""
    bands = rods(xyz(0, 0, [1.3, 1.7]), xyz(0, 0, [1.5, 1.9]), 0.05)
    return join(rods((0, 0, -0.4), (0, 0, 2.1), 0.045), painted(Finish.DARK_PAINT, bands))
