"""Everything that a flight needs of a scene, in metres."""

from typing import NamedTuple

from ..arrays import Floats
from ..collide.world import World
from .air import Air


class Arena(NamedTuple):
    world: World
    air: Air
    perches: Floats
    gates: Floats  # (n, 7): the centre, the unit normal and the radius
