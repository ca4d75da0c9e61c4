"""Linear blend skinning: each vertex of a model follows a weighted mean of its bones.

A bone's pose is a row of eight values: a quaternion about its head, a scale at SCALE, and a translation from
TRANSLATION on. All are relative to its parent, and the root's translation is the position of its head.
"""

import numpy as np

from ..runtime.arrays import Floats, Integers
from ..runtime.kernels import kernel
from .quaternions import load_quaternion, multiply, rotate, store_quaternion
from .rigged_models import SCALE, TRANSLATION, RiggedMesh, Skeleton
from .vectors import add, add_scaled, load_row, load_vector, store_row, store_vector, subtract


def skin(model: RiggedMesh, skeleton: Skeleton, poses: Floats, positions: Floats) -> None:
    """Fill `positions` with a posed copy of the vertices for each of the (copies, bones, 8) poses.

    `positions` is (copies x vertices, 3). `poses` is left as it is.
    """
    _skin(np.array(poses), skeleton.parents, skeleton.heads, model.vertices, *model.influences, positions)


@kernel
def _skin(
    poses: Floats,
    parents: Integers,
    heads: Floats,
    rest: Floats,
    bones: Integers,
    weights: Floats,
    positions: Floats,
) -> None:
    """Pose the `rest` vertices. Each pose is overwritten with the bone's world rotation, scale and head.

    `parents` and the rest positions `heads` are by bone, and `bones` and `weights` have a row for each
    vertex. The posed vertices are written to `positions`, one copy after another.
    """
    for copy in range(len(poses)):
        pose = poses[copy]
        for bone in range(1, len(parents)):
            child = pose[bone]
            parent = pose[parents[bone]]
            rest_offset = subtract(load_row(heads, bone), load_row(heads, parents[bone]))
            offset = add(rest_offset, load_vector(child[TRANSLATION:]))
            parent_head = load_vector(parent[TRANSLATION:])
            head = add_scaled(parent_head, rotate(load_quaternion(parent), offset), parent[SCALE])
            store_vector(child[TRANSLATION:], head)
            store_quaternion(child, multiply(load_quaternion(parent), load_quaternion(child)))
            child[SCALE] *= parent[SCALE]
        for vertex in range(len(rest)):
            position = 0.0, 0.0, 0.0
            for influence in range(bones.shape[1]):
                row, weight = bones[vertex, influence], weights[vertex, influence]
                if weight > 0:
                    rotation = pose[row, 0], pose[row, 1], pose[row, 2], pose[row, 3]
                    offset = rotate(rotation, subtract(load_row(rest, vertex), load_row(heads, row)))
                    head = pose[row, TRANSLATION], pose[row, TRANSLATION + 1], pose[row, TRANSLATION + 2]
                    position = add_scaled(position, add_scaled(head, offset, pose[row, SCALE]), weight)
            store_row(positions, copy * len(rest) + vertex, position)
