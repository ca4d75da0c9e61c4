"""The broad phase of collision detection: finding the scene's static and moving triangles near a box.

A query takes an axis-aligned box, as its centre and half size, and fills the caller's array `near`, whose
shape is (any, 8, 3). Each triangle in it has these rows, in world axes and SI units:

    0 to 2   its corners
    3        NORMAL: its unit normal
    4 to 6   VELOCITIES: those of its corners
    7        METADATA: the index of its collider, and the speed of its fastest corner

Colliders, which are also called shapes, are numbered with the static ones first. A bounding volume hierarchy
(BVH) is walked leaf by leaf with `next_overlap`, which gives 0 at the end.

A mover is a collider that is animated. A copy is one instance of a static collider's mesh.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from ...geometry import bvh
from ...geometry.bvh import empty_box, enclose, items_of, next_overlap, skip_subtree, store_box
from ...geometry.closest_points import barycentric, intersect_segment_triangle
from ...geometry.vectors import (
    ZERO,
    Vector,
    add_scaled,
    cross,
    dot,
    length,
    lerp,
    load_row,
    load_vector,
    normalized,
    scaled,
    store_row,
    subtract,
    transform_by,
)
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import inline, kernel
from .collider import MovingCollider, StaticCollider
from .scene_bvh import AS_POINT, FIRST_BOX, FIRST_TRIANGLE, ROOT, SceneBvh, corners_of

NORMAL, VELOCITIES, METADATA = 3, 4, 7
COLLIDER, TOP_SPEED = range(2)  # the columns of the row METADATA
FRICTION, RESTITUTION = range(2)  # the columns of `SceneColliders.surfaces`
MAX_NEARBY = 1 << 20  # the usual length of `near`. Further triangles are left out.
NO_INTERSECTION = 2.0  # in place of a fraction of a segment
_EVERYWHERE = 1e30, 1e30, 1e30  # the half size of a box that rejects nothing
_NOWHERE = np.full((1, 3), -1e9)  # the one vertex of the triangles that are not in use


class MovingTriangles(NamedTuple):
    """The moving colliders' triangles during one frame, which they cross in one straight step or several."""

    corners: Floats  # (most steps + 1, 3 x triangles, 3): at the start, and after each step
    boxes: Floats  # (nodes, 6): a BVH over the space that they sweep in the frame
    shapes: Integers  # (triangles,): the collider of each
    steps: Integers  # (1,): the number of steps in this frame


@dataclass
class SceneColliders:
    """All of a scene's colliders, ready for queries. `set_frame` writes the arrays of `moving` in place."""

    static: SceneBvh
    moving: MovingTriangles
    movers: Sequence[MovingCollider]
    surfaces: Floats  # (colliders, 2): the friction and restitution of each
    first_mover: int  # the number of its collider
    mover_faces: int  # how many of the moving triangles are the movers'. Live play adds others after them.
    added_faces: int = 0
    footing: SceneBvh | None = None  # what walkers take for the static ground, if that is more than `static`
    _present: list[int] | None = None  # the movers that are in the BVH
    _corner_vertices: Integers = field(init=False)  # each corner's row among their stacked vertices

    @classmethod
    def of(cls, shapes: Sequence[StaticCollider], movers: Sequence[MovingCollider] = ()) -> Self:
        """Return the colliders at frame 0, with room for the most moving triangles that exist at once."""
        face_counts = [
            sum(len(mover.faces) for mover in movers if mover.exists_at(frame))
            for frame in {mover.start for mover in movers}
        ]
        max_faces = max(face_counts, default=0)
        max_steps = max((mover.steps_in(frame) for mover in movers for frame in mover.subframes), default=1)
        moving = MovingTriangles(
            corners=np.zeros((max_steps + 1, 3 * max_faces, 3)),
            boxes=np.zeros((2 * bvh.leaves_for(max_faces), 6)),
            shapes=np.zeros(max_faces, int),
            steps=np.ones(1, int),
        )
        colliders: list[StaticCollider | MovingCollider] = [*shapes, *movers]
        surfaces = np.array([(collider.friction, collider.bounce) for collider in colliders], np.float64)
        scene = cls(SceneBvh.of(shapes), moving, movers, surfaces.reshape(-1, 2), len(shapes), max_faces)
        scene.set_frame(0)
        return scene

    def set_frame(self, frame: int) -> None:
        """Give the movers' triangles their motion from this frame to the next, and refit the BVH."""
        if not self.mover_faces:
            return
        present = [index for index, mover in enumerate(self.movers) if mover.exists_at(frame)]
        if present != self._present:
            self._rebuild(present, frame)
        movers = [self.movers[index] for index in present]
        steps = max((mover.steps_in(frame) for mover in movers), default=1)
        self.moving.steps[0] = steps
        for step in range(steps + 1):
            vertices = _stacked_vertices(movers, frame, step / steps)
            vertices.take(
                self._corner_vertices, axis=0, out=self.moving.corners[step, : 3 * self.mover_faces]
            )
        refit_moving(self.moving, self.mover_faces + self.added_faces, self.mover_faces)

    def _rebuild(self, present: list[int], frame: int) -> None:
        """Put the triangles of the `present` movers in the order of a new BVH. Spare rows are unused."""
        movers = [self.movers[index] for index in present]
        first_vertices = np.cumsum([0, *(mover.vertices.shape[1] for mover in movers)])
        face_counts = [len(mover.faces) for mover in movers]
        used = [mover.faces + first for mover, first in zip(movers, first_vertices, strict=False)]
        unused = np.full((self.mover_faces - sum(face_counts), 3), first_vertices[-1])
        faces = np.vstack([*used, unused])
        mover_of_face = np.repeat([*present, 0], [*face_counts, len(unused)])
        vertices = _stacked_vertices(movers, frame, 0)
        triangles = vertices[faces]
        # Set far apart, each mesh gets branches of its own, which stay tight wherever it goes.
        shifts = 2 * np.abs(vertices[:-1]).max(initial=0) * mover_of_face[:, None] * (1, 0, 0)
        order, _ = bvh.build(triangles.min(axis=1) + shifts, triangles.max(axis=1) + shifts)
        self.moving.shapes[: self.mover_faces] = self.first_mover + mover_of_face[order]
        self._present = present
        self._corner_vertices = faces[order].ravel()


def _stacked_vertices(movers: Sequence[MovingCollider], frame: int, fraction: float) -> Floats:
    """Return all the movers' world vertices at this fraction of a frame, followed by `_NOWHERE`."""
    return np.vstack([*(mover.positions_within(frame, fraction) for mover in movers), _NOWHERE])


@kernel
def refit_moving(moving: MovingTriangles, used: int, changed: int) -> None:
    """Fit the BVH to the space that the first `used` triangles sweep, where it holds the first `changed`."""
    boxes, capacity = moving.boxes, len(moving.shapes)
    first = len(boxes) // 2  # of the nodes at one level, from the leaves up
    last = first + min(changed * first // capacity + 1, first - 1)
    while first:
        for node in range(first, last + 1):
            box = empty_box()
            if 2 * node >= len(boxes):
                start, stop = items_of(boxes, node, capacity)
                for corner in range(3 * start, 3 * min(stop, used)):
                    for step in range(moving.steps[0] + 1):
                        box = enclose(box, load_row(moving.corners[step], corner))
            else:
                for child in (2 * node, 2 * node + 1):
                    if boxes[child, 0] <= boxes[child, 3]:
                        box = enclose(enclose(box, load_row(boxes, child)), load_vector(boxes[child, 3:]))
            store_box(boxes[node], box, 0.0)
        first, last = first // 2, last // 2


@inline
def _append_if_near(
    near: Floats, count: int, a: Vector, b: Vector, c: Vector, shape: int, centre: Vector, half: Vector
) -> int:
    """Append a triangle at rest to `near`, if its bounds and its plane meet the box. Return the new count."""
    normal = cross(subtract(b, a), subtract(c, a))
    for axis in range(3):
        low = min(a[axis], b[axis], c[axis])
        high = max(a[axis], b[axis], c[axis])
        if low > centre[axis] + half[axis] or high < centre[axis] - half[axis]:
            return count
    if count == len(near) or abs(dot(subtract(centre, a), normal)) >= _extent_along(normal, half):
        return count
    triangle = near[count]
    metadata = 1.0 * shape, 0.0, 0.0
    for row, values in enumerate((a, b, c, normalized(normal), ZERO, ZERO, ZERO, metadata)):
        store_row(triangle, row, values)
    return count + 1


@inline
def _extent_along(direction: Vector, half: Vector) -> float:
    """Return the greatest dot product of `direction` with a point of a box that is centred on the origin."""
    return abs(direction[0]) * half[0] + abs(direction[1]) * half[1] + abs(direction[2]) * half[2]


@inline
def find_static_triangles(static: SceneBvh, centre: Vector, half: Vector, near: Floats) -> int:
    """Fill `near` with the static triangles that may meet a box. Return how many there are.

    It finds the instances (copies) that the box meets, and then searches each one's mesh in its own axes.
    """
    count = 0
    top_leaf = next_overlap(static.copy_boxes, ROOT, centre, half)
    while top_leaf:
        for copy in range(*items_of(static.copy_boxes, top_leaf, len(static.to_world))):
            shape = static.shape_of_copy[copy]
            to_shape = static.to_shape[copy]
            # All meshes share one array of BVH nodes and one of triangles. `spans` has where each starts.
            boxes = static.boxes[static.spans[shape, FIRST_BOX] : static.spans[shape + 1, FIRST_BOX]]
            first_face = static.spans[shape, FIRST_TRIANGLE]
            face_count = static.spans[shape + 1, FIRST_TRIANGLE] - first_face
            local_centre = transform_by(static.to_shape, copy, centre, AS_POINT)
            local_half = (
                _extent_along(load_row(to_shape, 0), half),
                _extent_along(load_row(to_shape, 1), half),
                _extent_along(load_row(to_shape, 2), half),
            )
            is_mirrored = dot(cross(load_row(to_shape, 0), load_row(to_shape, 1)), load_row(to_shape, 2)) < 0
            leaf = next_overlap(boxes, ROOT, local_centre, local_half)
            while leaf:
                for face in range(*items_of(boxes, leaf, face_count)):
                    a, b, c = corners_of(static, copy, first_face + face)  # in world axes
                    b, c = (c, b) if is_mirrored else (b, c)  # This keeps its normal pointing outwards.
                    count = _append_if_near(near, count, a, b, c, shape, centre, half)
                leaf = next_overlap(boxes, skip_subtree(leaf), local_centre, local_half)
        top_leaf = next_overlap(static.copy_boxes, skip_subtree(top_leaf), centre, half)
    return count


@inline
def find_moving_triangles(
    moving: MovingTriangles,
    frame_fraction: float,
    frame_dt: float,
    centre: Vector,
    half: Vector,
    near: Floats,
    count: int,
) -> int:
    """Append the moving triangles that may meet a box in this frame to `near`. Return the new count.

    They are given as they are at `frame_fraction` of the frame, which lasts `frame_dt` seconds.
    """
    steps = moving.steps[0]
    step = min(int(frame_fraction * steps), steps - 1)
    fraction = frame_fraction * steps - step
    dt = frame_dt / steps
    starts = moving.corners[step]
    ends = moving.corners[step + 1]
    leaf = next_overlap(moving.boxes, ROOT, centre, half)
    while leaf:
        for face in range(*items_of(moving.boxes, leaf, len(moving.shapes))):
            a = lerp(load_row(starts, 3 * face), load_row(ends, 3 * face), fraction)
            b = lerp(load_row(starts, 3 * face + 1), load_row(ends, 3 * face + 1), fraction)
            c = lerp(load_row(starts, 3 * face + 2), load_row(ends, 3 * face + 2), fraction)
            if _append_if_near(near, count, a, b, c, moving.shapes[face], centre, _EVERYWHERE) > count:
                for corner in range(3):
                    travel = subtract(load_row(ends, 3 * face + corner), load_row(starts, 3 * face + corner))
                    store_row(near[count], VELOCITIES + corner, scaled(travel, 1 / dt))
                    speed = length(travel) / dt
                    near[count, METADATA, TOP_SPEED] = max(near[count, METADATA, TOP_SPEED], speed)
                count += 1
        leaf = next_overlap(moving.boxes, skip_subtree(leaf), centre, half)
    return count


@inline
def find_triangles(
    static: SceneBvh,
    moving: MovingTriangles,
    frame_fraction: float,
    frame_dt: float,
    centre: Vector,
    half: Vector,
    near: Floats,
) -> int:
    """Fill `near` with the static triangles near a box, and then the moving ones. Return how many in all.

    The moving ones are given as they are at `frame_fraction` of the frame, which lasts `frame_dt` seconds.
    """
    count = find_static_triangles(static, centre, half, near)
    return find_moving_triangles(moving, frame_fraction, frame_dt, centre, half, near, count)


@inline
def first_intersection(near: Floats, count: int, start: Vector, end: Vector) -> tuple[int, float]:
    """Return the first triangle that a segment passes through, and the fraction of the segment before it.

    The first `count` of `near` are tested. A miss gives -1 and NO_INTERSECTION.
    """
    hit = -1
    least_fraction = NO_INTERSECTION
    for index in range(count):
        a, b, c = corners_in(near, index)
        fraction = intersect_segment_triangle(start, end, a, b, c)
        if fraction < least_fraction:
            hit = index
            least_fraction = fraction
    return hit, least_fraction


@inline
def corners_in(near: Floats, index: int) -> tuple[Vector, Vector, Vector]:
    """Return the three corners of a triangle of `near`."""
    triangle = near[index]
    return load_row(triangle, 0), load_row(triangle, 1), load_row(triangle, 2)


@inline
def velocity_on(near: Floats, index: int, position: Vector) -> Vector:
    """Return the velocity of a triangle of `near` at a position, interpolated between its corners."""
    a, b, c = corners_in(near, index)
    u, v = barycentric(position, a, b, c)
    at_a = load_row(near[index], VELOCITIES)
    at_b = load_row(near[index], VELOCITIES + 1)
    at_c = load_row(near[index], VELOCITIES + 2)
    return add_scaled(add_scaled(at_a, subtract(at_b, at_a), u), subtract(at_c, at_a), v)
