"""What is built for the lifts along a curve. *Works* are what the ground is graded for, such as pistes."""

import numpy as np

from ..cache import cached
from ..earthworks.grading import GroundFunction, Works, graded_ground
from ..earthworks.tiles import NaturalGround
from ..modelling.lettering import legible, title_of
from ..modelling.model import NamedInstances, group_parts
from ..modelling.pieces import as_places
from ..modelling.solids import BOX, ROD
from .carpet import carpet_pieces, ribs_of
from .layout import Lift, LiftLine
from .motion import carriers_of
from .results import Carriers, Furniture
from .ropes import rope_pieces
from .settings import LIFT_TYPES, LiftSettings
from .stations import queue_of, station_instances
from .towers import tower_instances

_MAX_GRADIENTS = {"drag": 0.6, "rope tow": 0.4, "carpet": 0.3}  # from end to end, up which a skier can ride


@cached
def lift_furniture(
    ground: NaturalGround,
    lines: list[LiftLine],
    settings: LiftSettings,
    near: list[Works],
    name: str,
    is_winter: bool,
) -> Furniture:
    """Return the parts, carriers and queues of the lifts along the curve of this name."""
    lifts = [Lift.over(line, ground.heights, near, settings) for line in lines]
    finished = graded_ground(near, ground.heights)
    has_skiers = is_winter and settings.skiers
    title = title_of(name) or legible(LIFT_TYPES[settings.lift_type])
    fixed = [each for lift in lifts for each in fixed_parts(lift, finished, title, is_winter)]
    skiers = np.vstack([np.empty((0, 9)), *(queue_of(lift, finished) for lift in lifts if has_skiers)])
    return Furniture(
        parts=group_parts(fixed),
        summary=_summary(lifts),
        warning="it is too steep for skiers to be pulled up" if any(map(_is_too_steep, lifts)) else "",
        carriers=tuple(each for lift in lifts for each in _moving_parts(lift, has_skiers)),
        people=as_places(skiers),
        are_skiers=True,
        is_winter=is_winter,
    )


def fixed_parts(lift: Lift, ground: GroundFunction, title: str, is_winter: bool) -> NamedInstances:
    """Yield the models and the pieces of a lift's fixed parts. `title` is on its signs."""
    if lift.design.family == "carpet":
        yield from ((name, BOX, pieces) for name, pieces in carpet_pieces(lift).items())
    else:
        yield from (("Towers", *each) for each in tower_instances(lift))
        yield "Cable", ROD, rope_pieces(lift)
    yield from (("Stations", *each) for each in station_instances(lift, ground, title, is_winter))


def _moving_parts(lift: Lift, has_skiers: bool) -> list[Carriers]:
    return [ribs_of(lift)] if lift.design.family == "carpet" else carriers_of(lift, has_skiers)


def _rise(lift: Lift) -> float:
    """Return how much higher the ground is at the top station than at the bottom one, in metres."""
    return float(lift.ground[0, 2] - lift.ground[-1, 2])


def _is_too_steep(lift: Lift) -> bool:
    """Return whether a surface lift climbs more steeply than its type can."""
    limit = _MAX_GRADIENTS.get(lift.design.family)
    return limit is not None and bool(_rise(lift) > limit * lift.profile.distances[-1])


def _summary(lifts: list[Lift]) -> str:
    """Return a phrase such as "9 towers, rising 310 m at 2.3 m/s"."""
    count = sum(len(lift.towers) for lift in lifts)
    towers = {0: "", 1: "1 tower, "}.get(count, f"{count} towers, ")
    speed = max(lift.design.speed for lift in lifts)
    return f"{towers}rising {sum(map(_rise, lifts)):,.0f} m at {speed:.2g} m/s"
