"""The scene as a flight's kernels see it."""

from typing import NamedTuple

from ...physics.collision.animated_bvh import AnimatedBvh
from ...physics.collision.scene_bvh import SceneBvh
from ...runtime.arrays import Floats
from .air import Air


class Arena(NamedTuple):
    """Everything that a flight needs of a scene, in metres."""

    colliders: SceneBvh  # those that stand still
    animated: AnimatedBvh  # the others, which are numbered after them
    air: Air
    perches: Floats  # (n, 3): the summits that AI hawks land on
    gates: Floats  # (n, 7): the centre, the unit normal and the radius of each gate of the time trial
