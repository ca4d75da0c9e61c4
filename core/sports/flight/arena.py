"""Everything that a flight needs of a scene, in metres."""

from typing import NamedTuple

from ...physics.collision.scene_bvh import SceneBvh
from ...runtime.arrays import Floats
from .air import Air


class Arena(NamedTuple):
    colliders: SceneBvh
    air: Air
    perches: Floats
    gates: Floats  # (n, 7): the centre, the unit normal and the radius
