"""What is built for the lifts along a curve. *Works* are what the ground is graded for, such as pistes."""

from ...runtime.arrays import Floats
from ..cache import cached
from ..earthworks.grading import GroundFunction, Works, graded_ground
from ..earthworks.tiles import NaturalGround
from ..hill.pieces import merge_parts
from .carpet import carpet_pieces, ribs_of
from .layout import Lift, LiftLine
from .motion import carriers_of
from .results import Carriers
from .ropes import rope_pieces
from .settings import LiftSettings
from .stations import station_pieces
from .towers import tower_pieces

_MAX_GRADIENTS = {"drag": 0.6, "rope tow": 0.4, "carpet": 0.3}  # from end to end, up which a skier can ride


@cached
def lift_furniture(
    ground: NaturalGround, lines: list[LiftLine], settings: LiftSettings, near: list[Works]
) -> tuple[dict[str, Floats], str, str, tuple[Carriers, ...]]:
    """Return the pieces of each part, a summary and any warning for the user, and each lift's carriers."""
    lifts = [Lift.over(line, ground.heights, near, settings) for line in lines]
    finished = graded_ground(near, ground.heights)
    built = [_built(lift, finished) for lift in lifts]
    return (
        merge_parts([parts for parts, _ in built]),
        _summary(lifts),
        "it is too steep for skiers to be pulled up" if any(map(_is_too_steep, lifts)) else "",
        tuple(each for _, carriers in built for each in carriers),
    )


def _built(lift: Lift, ground: GroundFunction) -> tuple[dict[str, Floats], list[Carriers]]:
    """Return the pieces of each of a lift's fixed parts, and its moving parts."""
    stations = station_pieces(lift, ground)
    if lift.design.family == "carpet":
        return {**carpet_pieces(lift), "Stations": stations}, [ribs_of(lift)]
    return {"Towers": tower_pieces(lift), "Cable": rope_pieces(lift), "Stations": stations}, carriers_of(lift)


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
