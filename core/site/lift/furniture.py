"""What is built for the lifts along a curve. *Works* are what the ground is graded for, such as pistes."""

from ...runtime.arrays import Floats
from ..cache import cached
from ..earthworks.grading import Works
from ..earthworks.tiles import NaturalGround
from ..hill.pieces import merge_parts
from .layout import Lift, LiftLine
from .results import Carriers
from .settings import LiftSettings


@cached
def lift_furniture(
    ground: NaturalGround, lines: list[LiftLine], settings: LiftSettings, near: list[Works]
) -> tuple[dict[str, Floats], str, str, tuple[Carriers, ...]]:
    """Return the pieces of each part, a summary and any warning for the user, and each lift's carriers."""
    lifts = [Lift.over(line, ground.heights, near, settings) for line in lines]
    tower_count = sum(len(lift.towers) - 2 for lift in lifts)  # The two stations are in that list too.
    rise = sum(lift.cable[0] - lift.cable[-1] for lift in lifts)
    return (
        merge_parts([lift.furniture() for lift in lifts]),
        f"{tower_count} towers, rising {rise:,.0f} m",
        "",
        (),
    )
