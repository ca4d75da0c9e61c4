"""Rigid skinning: each vertex of a model follows one bone."""

import numpy as np

from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import kernel
from .quaternions import load_quaternion, multiply, rotate, store_quaternion
from .rigged_models import SCALE, TRANSLATION, Model, Skeleton
from .vectors import add, add_scaled, load_row, load_vector, store_row, store_vector, subtract


def skin(model: Model, skeleton: Skeleton, poses: Floats, positions: Floats) -> None:
    """Fill `positions` with a copy of the vertices for each of the (copies, bones, 8) poses."""
    _skin(np.array(poses), skeleton.parents, skeleton.heads, model.vertices, model.bones, positions)


@kernel
def _skin(
    poses: Floats, parents: Integers, heads: Floats, rest: Floats, bones: Integers, positions: Floats
) -> None:
    for i in range(len(poses)):
        pose = poses[i]  # It becomes each bone's rotation, scale and head in the world.
        for bone in range(1, len(parents)):
            own, parent = pose[bone], pose[parents[bone]]
            offset = add(
                subtract(load_row(heads, bone), load_row(heads, parents[bone])),
                load_vector(own[TRANSLATION:]),
            )
            store_vector(
                own[TRANSLATION:],
                add_scaled(
                    load_vector(parent[TRANSLATION:]), rotate(load_quaternion(parent), offset), parent[SCALE]
                ),
            )
            store_quaternion(own, multiply(load_quaternion(parent), load_quaternion(own)))
            own[SCALE] *= parent[SCALE]
        for v in range(len(rest)):
            b = bones[v]
            offset = rotate(
                (pose[b, 0], pose[b, 1], pose[b, 2], pose[b, 3]),
                subtract(load_row(rest, v), load_row(heads, b)),
            )
            head = pose[b, TRANSLATION], pose[b, TRANSLATION + 1], pose[b, TRANSLATION + 2]
            store_row(positions, i * len(rest) + v, add_scaled(head, offset, pose[b, SCALE]))
