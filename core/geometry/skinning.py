"""Moving a model's vertices by its bones, each vertex by one."""

import numpy as np

from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import kernel
from .quaternions import product, put_turn, turn_of, turned
from .rigged_models import SCALE, SHIFT, Model, Skeleton
from .vectors import along, minus, plus, put, row, store, vector


def skin(model: Model, skeleton: Skeleton, poses: Floats, places: Floats) -> None:
    """Fill `places` with a copy of the vertices for each of the (copies, bones, 8) poses."""
    _skin(np.array(poses), skeleton.parents, skeleton.heads, model.vertices, model.bones, places)


@kernel
def _skin(
    poses: Floats, parents: Integers, heads: Floats, rest: Floats, bones: Integers, places: Floats
) -> None:
    for i in range(len(poses)):
        pose = poses[i]  # It becomes each bone's turn, scale and head in the world.
        for bone in range(1, len(parents)):
            own, parent = pose[bone], pose[parents[bone]]
            offset = plus(minus(row(heads, bone), row(heads, parents[bone])), vector(own[SHIFT:]))
            put(own[SHIFT:], along(vector(parent[SHIFT:]), turned(turn_of(parent), offset), parent[SCALE]))
            put_turn(own, product(turn_of(parent), turn_of(own)))
            own[SCALE] *= parent[SCALE]
        for v in range(len(rest)):
            b = bones[v]
            offset = turned(
                (pose[b, 0], pose[b, 1], pose[b, 2], pose[b, 3]), minus(row(rest, v), row(heads, b))
            )
            head = pose[b, SHIFT], pose[b, SHIFT + 1], pose[b, SHIFT + 2]
            store(places, i * len(rest) + v, along(head, offset, pose[b, SCALE]))
