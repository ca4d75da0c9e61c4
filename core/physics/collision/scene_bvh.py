"""A scene to collide with: a tree over placed copies, and a tree over each mesh, stored once."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ...geometry import bvh
from ...geometry.bvh import items_of, next_leaf, skip_subtree
from ...geometry.swept_sphere import touch_triangle
from ...geometry.vectors import Vector, load_row, normalized, transform_by
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import inline, kernel
from .collider import StaticCollider

MISSED = -1


class SceneBvh(NamedTuple):
    """A tuple of arrays, so that kernels can take it whole."""

    copy_boxes: Floats
    to_world: Floats  # (copies, 3, 4)
    to_shape: Floats
    shrinkage: Floats  # the most that `to_shape` stretches a length
    shape_of_copy: Integers
    spans: Integers  # (shapes + 1, 2): each shape's first box and first triangle
    boxes: Floats
    corners: Floats  # (3 x triangles, 3)

    @classmethod
    def of(cls, shapes: Sequence[StaticCollider]) -> Self:
        """Faces that are not finite, and copies that are scaled to nothing, are left out."""
        corners, boxes, owners, matrices = [], [], [], []
        for number, shape in enumerate(shapes):
            triangles = shape.vertices.astype(np.float32).take(shape.faces, axis=0)
            if not np.isfinite(shape.vertices).all():
                triangles = triangles[np.isfinite(triangles).all(axis=(1, 2))]
            a, b, c = triangles.swapaxes(0, 1)
            order, shape_boxes = bvh.build(np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c))
            corners.append(triangles.take(order, axis=0).reshape(-1, 3))
            boxes.append(shape_boxes)
            placed = shape.matrices[np.isfinite(shape.matrices).all(axis=(1, 2))].astype(float)
            placed = placed[(np.abs(placed[:, :3, :3]).max(axis=(1, 2)) > 0) & bool(len(order))]
            matrices.append(placed)
            owners.append(np.full(len(placed), number))
        spans = np.cumsum(
            [(0, 0), *((len(box), len(each) // 3) for box, each in zip(boxes, corners, strict=True))], axis=0
        )
        all_boxes = np.concatenate([*boxes, np.empty((0, 6), np.float32)])
        owner, to_world = (
            np.concatenate([*owners, np.empty(0, int)]),
            np.concatenate([*matrices, np.empty((0, 4, 4))]),
        )

        # A plane is often scaled flat. A thickness too small to matter lets its matrix be inverted.
        left, scales, right = np.linalg.svd(to_world[:, :3, :3])
        scales = np.maximum(scales, 1e-6 * scales[:, :1])
        to_world[:, :3, :3] = left * scales[:, None] @ right
        low, high = np.hsplit(all_boxes[spans[owner, 0] + 1].astype(float), 2)
        middle = np.einsum("nij,nj->ni", to_world[:, :3, :3], (low + high) / 2) + to_world[:, :3, 3]
        half = np.einsum("nij,nj->ni", np.abs(to_world[:, :3, :3]), (high - low) / 2)
        order, copy_boxes = bvh.build(middle - half, middle + half)
        return cls(
            copy_boxes,
            np.ascontiguousarray(to_world[order, :3]),
            np.ascontiguousarray(np.linalg.inv(to_world[order])[:, :3]),
            1 / scales[order, 2],
            owner[order],
            spans,
            all_boxes,
            np.concatenate([*corners, np.empty((0, 3), np.float32)]),
        )


@inline
def corners_of(world: SceneBvh, copy: int, face: int) -> tuple[Vector, Vector, Vector]:
    return (
        transform_by(world.to_world, copy, load_row(world.corners, 3 * face), 1.0),
        transform_by(world.to_world, copy, load_row(world.corners, 3 * face + 1), 1.0),
        transform_by(world.to_world, copy, load_row(world.corners, 3 * face + 2), 1.0),
    )


@kernel
def sweep_sphere(world: SceneBvh, start: Vector, travel: Vector, radius: float) -> tuple[float, Vector, int]:
    """Move a sphere: the free fraction of `travel`, the contact's normal, and the shape hit or MISSED."""
    free, away, hit = 1.0, (0.0, 0.0, 1.0), MISSED
    copies = next_leaf(world.copy_boxes, 1, start, travel, free, radius)
    while copies:
        for copy in range(*items_of(world.copy_boxes, copies, len(world.to_world))):
            shape = world.shape_of_copy[copy]
            boxes = world.boxes[world.spans[shape, 0] : world.spans[shape + 1, 0]]
            first, count = world.spans[shape, 1], world.spans[shape + 1, 1] - world.spans[shape, 1]
            # Boxes are tested in the shape's frame, and triangles in the world's, where the sphere is round.
            own_start, own_travel = (
                transform_by(world.to_shape, copy, start, 1.0),
                transform_by(world.to_shape, copy, travel, 0.0),
            )
            own_radius = radius * world.shrinkage[copy]
            leaf = next_leaf(boxes, 1, own_start, own_travel, free, own_radius)
            while leaf:
                for face in range(*items_of(boxes, leaf, count)):
                    a, b, c = corners_of(world, copy, first + face)
                    time, towards = touch_triangle(start, travel, radius, a, b, c)
                    if time < free:
                        free, away, hit = time, towards, shape
                leaf = next_leaf(boxes, skip_subtree(leaf), own_start, own_travel, free, own_radius)
        copies = next_leaf(world.copy_boxes, skip_subtree(copies), start, travel, free, radius)
    return free, normalized(away), hit
