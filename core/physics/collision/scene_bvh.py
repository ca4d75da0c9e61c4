"""A two-level bounding volume hierarchy (BVH) of the static scene, and sphere casts against it.

A shape is the mesh of one static collider, and has that collider's index. A copy is one instance of a shape.
The top level is a BVH over the copies, in world axes. The bottom level is a BVH over each shape's triangles,
in its own axes, which all of its copies share.

Each BVH is an array of boxes whose root is row 1. A box is its low corner and then its high corner.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ...geometry import bvh
from ...geometry.bvh import items_of, next_leaf, skip_subtree
from ...geometry.swept_sphere import sweep_sphere_triangle
from ...geometry.vectors import Vector, load_row, normalized, transform_by
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import inline, kernel
from .collider import StaticCollider

MISSED = -1  # in place of a shape's index
ROOT = 1  # the row of a BVH's root
AS_POINT, AS_DIRECTION = 1.0, 0.0  # the homogeneous coordinate that `transform_by` takes
FIRST_BOX, FIRST_TRIANGLE = range(2)  # the columns of `SceneBvh.spans`
_MIN_SCALE_RATIO = 1e-6  # of a copy's least scale to its greatest


class SceneBvh(NamedTuple):
    """The two levels, as a tuple of arrays that a kernel can take whole."""

    copy_boxes: Floats  # (nodes, 6): the top level
    to_world: Floats  # (copies, 3, 4)
    to_shape: Floats  # (copies, 3, 4): the inverse of that
    max_stretch: Floats  # (copies,): the most that `to_shape` stretches a length
    shape_of_copy: Integers  # (copies,)
    spans: Integers  # (shapes + 1, 2): each shape's first box and first triangle, and lastly the totals
    boxes: Floats  # (nodes, 6): the bottom level, shape after shape
    corners: Floats  # (3 x triangles, 3), in the shapes' own axes

    @classmethod
    def of(cls, shapes: Sequence[StaticCollider]) -> Self:
        """Return the BVH of these colliders, without the faces and copies that cannot be collided with."""
        corners, boxes, shape_indices, matrices = [], [], [], []
        for index, shape in enumerate(shapes):
            shape_corners, shape_boxes = _build_shape(shape)
            copies = _usable_matrices(shape) if len(shape_corners) else np.empty((0, 4, 4))
            corners.append(shape_corners)
            boxes.append(shape_boxes)
            matrices.append(copies)
            shape_indices.append(np.full(len(copies), index))
        counts = [(len(nodes), len(points) // 3) for nodes, points in zip(boxes, corners, strict=True)]
        spans = np.cumsum([(0, 0), *counts], axis=0)
        all_boxes = np.concatenate([*boxes, np.empty((0, 6), np.float32)])
        shape_of_copy = np.concatenate([*shape_indices, np.empty(0, int)])
        to_world = np.concatenate([*matrices, np.empty((0, 4, 4))])

        # A plane is often scaled flat. A thickness too small to matter lets its matrix be inverted.
        left, scales, right = np.linalg.svd(to_world[:, :3, :3])
        scales = np.maximum(scales, _MIN_SCALE_RATIO * scales[:, :1])
        to_world[:, :3, :3] = left * scales[:, None] @ right

        root_boxes = all_boxes[spans[shape_of_copy, FIRST_BOX] + ROOT]
        # The copies are stored in the BVH's `order`, so that each leaf holds a range of them.
        order, copy_boxes = bvh.build(*_world_bounds(root_boxes, to_world))
        return cls(
            copy_boxes=copy_boxes,
            to_world=np.ascontiguousarray(to_world[order, :3]),
            to_shape=np.ascontiguousarray(np.linalg.inv(to_world[order])[:, :3]),
            max_stretch=1 / scales[order, -1],
            shape_of_copy=shape_of_copy[order],
            spans=spans,
            boxes=all_boxes,
            corners=np.concatenate([*corners, np.empty((0, 3), np.float32)]),
        )


def _build_shape(shape: StaticCollider) -> tuple[Floats, Floats]:
    """Return the corners of a mesh's finite triangles, in the order of its BVH, and that BVH's boxes."""
    triangles = shape.vertices.astype(np.float32).take(shape.faces, axis=0)
    if not np.isfinite(shape.vertices).all():
        triangles = triangles[np.isfinite(triangles).all(axis=(1, 2))]
    a, b, c = triangles.swapaxes(0, 1)
    order, boxes = bvh.build(np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c))
    return triangles.take(order, axis=0).reshape(-1, 3), boxes


def _usable_matrices(shape: StaticCollider) -> Floats:
    """Return the matrices of the copies that are finite, and are not scaled to nothing."""
    matrices = shape.matrices[np.isfinite(shape.matrices).all(axis=(1, 2))].astype(float)
    return matrices[np.abs(matrices[:, :3, :3]).max(axis=(1, 2)) > 0]


def _world_bounds(boxes: Floats, to_world: Floats) -> tuple[Floats, Floats]:
    """Return the low and high corners of the axis-aligned bounds of boxes, each under its own matrix."""
    low, high = np.hsplit(boxes.astype(float), 2)
    centres = np.einsum("nij,nj->ni", to_world[:, :3, :3], (low + high) / 2) + to_world[:, :3, 3]
    half_sizes = np.einsum("nij,nj->ni", np.abs(to_world[:, :3, :3]), (high - low) / 2)
    return centres - half_sizes, centres + half_sizes


@inline
def corners_of(scene: SceneBvh, copy: int, face: int) -> tuple[Vector, Vector, Vector]:
    """Return the world corners of a copy's triangle. `face` counts through the triangles of all shapes."""
    return (
        transform_by(scene.to_world, copy, load_row(scene.corners, 3 * face), AS_POINT),
        transform_by(scene.to_world, copy, load_row(scene.corners, 3 * face + 1), AS_POINT),
        transform_by(scene.to_world, copy, load_row(scene.corners, 3 * face + 2), AS_POINT),
    )


@kernel
def sweep_sphere(scene: SceneBvh, start: Vector, travel: Vector, radius: float) -> tuple[float, Vector, int]:
    """Return the fraction of `travel` that a sphere goes before it hits, the normal there, and the shape.

    The normal points towards the sphere. A sphere that hits nothing gives 1, +Z and MISSED.

    `start` and `travel` are in world axes, and `travel` is the whole displacement of the sphere's centre.
    """
    fraction = 1.0
    normal = 0.0, 0.0, 1.0
    hit = MISSED
    # `next_leaf` gives the next leaf that the sphere may touch before `fraction`, or 0 if there is none.
    top_leaf = next_leaf(scene.copy_boxes, ROOT, start, travel, fraction, radius)
    while top_leaf:
        for copy in range(*items_of(scene.copy_boxes, top_leaf, len(scene.to_world))):
            shape = scene.shape_of_copy[copy]
            boxes = scene.boxes[scene.spans[shape, FIRST_BOX] : scene.spans[shape + 1, FIRST_BOX]]
            first_face = scene.spans[shape, FIRST_TRIANGLE]
            face_count = scene.spans[shape + 1, FIRST_TRIANGLE] - first_face
            # Boxes are tested in the shape's axes, and triangles in the world's, where the sphere is round.
            local_start = transform_by(scene.to_shape, copy, start, AS_POINT)
            local_travel = transform_by(scene.to_shape, copy, travel, AS_DIRECTION)
            local_radius = radius * scene.max_stretch[copy]
            leaf = next_leaf(boxes, ROOT, local_start, local_travel, fraction, local_radius)
            while leaf:
                for face in range(*items_of(boxes, leaf, face_count)):
                    a, b, c = corners_of(scene, copy, first_face + face)
                    face_fraction, face_normal = sweep_sphere_triangle(start, travel, radius, a, b, c)
                    if face_fraction < fraction:
                        fraction = face_fraction
                        normal = face_normal
                        hit = shape
                leaf = next_leaf(boxes, skip_subtree(leaf), local_start, local_travel, fraction, local_radius)
        top_leaf = next_leaf(scene.copy_boxes, skip_subtree(top_leaf), start, travel, fraction, radius)
    return fraction, normalized(normal), hit
