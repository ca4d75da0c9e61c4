"""The triangles near a place, of still and of moving meshes alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from ...geometry import bvh
from ...geometry.bvh import empty_box, enclose, items_of, next_overlap, refit, skip_subtree, widen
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
    normalized,
    scaled,
    store_row,
    subtract,
    transform_by,
)
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import inline, kernel
from .collider import MovingCollider, StaticCollider
from .scene_bvh import SceneBvh, corners_of

# The rows of a found triangle, after its corners. VELOCITIES has three, and ABOUT is its shape's number
# and its greatest speed.
NORMAL, VELOCITIES, METADATA = 3, 4, 7
MAX_NEARBY = 1 << 20
_EVERYWHERE = 1e30, 1e30, 1e30
_NOWHERE = np.full((1, 3), -1e9)  # the one vertex of the triangles that are not in use


class MovingTriangles(NamedTuple):
    """Triangles that go from one frame's place to the next's, in one straight line or several."""

    corners: Floats  # (most steps + 1, 3 x triangles, 3)
    boxes: Floats
    shapes: Integers
    steps: Integers  # one number: the straight lines in this frame


@dataclass
class SceneColliders:
    """Shapes are numbered with the still ones first. The arrays of `moving` are written in place."""

    static: SceneBvh
    moving: MovingTriangles
    movers: Sequence[MovingCollider]
    surfaces: Floats  # each shape's friction and bounce
    _present: list[int] | None = None  # the movers that are in the tree
    _corners: Integers = field(init=False)  # into all their vertices, in the tree's order

    @classmethod
    def of(cls, shapes: Sequence[StaticCollider], movers: Sequence[MovingCollider] = ()) -> Self:
        arrivals = {each.start for each in movers}
        count = max(
            (sum(len(each.faces) for each in movers if each.exists_at(at)) for at in arrivals), default=0
        )
        steps = max((each.steps_in(frame) for each in movers for frame in each.subframes), default=1)
        moving = MovingTriangles(
            np.zeros((steps + 1, 3 * count, 3)),
            np.zeros((2 * bvh.leaves_for(count), 6)),
            np.zeros(count, int),
            np.ones(1, int),
        )
        every: list[StaticCollider | MovingCollider] = [*shapes, *movers]
        surfaces = np.array([(each.friction, each.bounce) for each in every], np.float64).reshape(-1, 2)
        made = cls(SceneBvh.of(shapes), moving, movers, surfaces)
        made.set_frame(0)
        return made

    def set_frame(self, frame: int) -> None:
        """The interval that starts at this frame."""
        if not len(self.moving.shapes):
            return
        present = [number for number, each in enumerate(self.movers) if each.exists_at(frame)]
        if present != self._present:
            self._sort(present, frame)
        movers = [self.movers[number] for number in present]
        steps = self.moving.steps[0] = max((each.steps_in(frame) for each in movers), default=1)
        for step in range(steps + 1):
            _places(movers, frame, step / steps).take(self._corners, axis=0, out=self.moving.corners[step])
        _refit(self.moving, np.empty((len(self.moving.shapes), 6)))

    def _sort(self, present: list[int], frame: int) -> None:
        """Put the triangles of these movers in the order of a new tree."""
        movers, count = [self.movers[number] for number in present], len(self.moving.shapes)
        firsts = np.cumsum([0, *(each.vertices.shape[1] for each in movers)])
        counts = [len(each.faces) for each in movers]
        unused = np.full((count - sum(counts), 3), firsts[-1])
        faces = np.vstack([*(each.faces + at for each, at in zip(movers, firsts, strict=False)), unused])
        owners = np.repeat([*present, 0], [*counts, len(unused)])
        places = _places(movers, frame, 0)
        triangles = places[faces]
        # Set far apart, each mesh gets branches of its own, which stay tight wherever it goes.
        apart = 2 * np.abs(places[:-1]).max(initial=0) * owners[:, None] * (1, 0, 0)
        order, _ = bvh.build(triangles.min(axis=1) + apart, triangles.max(axis=1) + apart)
        self.moving.shapes[:] = len(self.surfaces) - len(self.movers) + owners[order]
        self._present, self._corners = present, faces[order].ravel()


def _places(movers: Sequence[MovingCollider], frame: int, fraction: float) -> Floats:
    return np.vstack([*(each.positions_within(frame, fraction) for each in movers), _NOWHERE])


@kernel
def _refit(moving: MovingTriangles, swept: Floats) -> None:
    for face in range(len(swept)):
        box = empty_box()
        for corner in range(3 * face, 3 * face + 3):
            for step in range(moving.steps[0] + 1):
                box = enclose(box, load_row(moving.corners[step], corner))
        widen(swept[face], box, 0.0)
    refit(moving.boxes, swept)


@inline
def _keep(
    near: Floats, count: int, a: Vector, b: Vector, c: Vector, shape: int, middle: Vector, half: Vector
) -> int:
    normal = cross(subtract(b, a), subtract(c, a))
    for axis in range(3):
        low, high = min(a[axis], b[axis], c[axis]), max(a[axis], b[axis], c[axis])
        if low > middle[axis] + half[axis] or high < middle[axis] - half[axis]:
            return count
    if count == len(near) or abs(dot(subtract(middle, a), normal)) >= _width(normal, half):
        return count
    triangle = near[count]
    for index, values in enumerate((a, b, c, normalized(normal), ZERO, ZERO, ZERO, (1.0 * shape, 0.0, 0.0))):
        store_row(triangle, index, values)
    return count + 1


@inline
def find_static_triangles(world: SceneBvh, middle: Vector, half: Vector, near: Floats) -> int:
    """Fill `near` with the triangles whose boxes meet this one, and return their number."""
    count, copies = 0, next_overlap(world.copy_boxes, 1, middle, half)
    while copies:
        for copy in range(*items_of(world.copy_boxes, copies, len(world.to_world))):
            shape, inward = world.shape_of_copy[copy], world.to_shape[copy]
            boxes = world.boxes[world.spans[shape, 0] : world.spans[shape + 1, 0]]
            first, faces = world.spans[shape, 1], world.spans[shape + 1, 1] - world.spans[shape, 1]
            own_middle = transform_by(world.to_shape, copy, middle, 1.0)
            own_half = (
                _width(load_row(inward, 0), half),
                _width(load_row(inward, 1), half),
                _width(load_row(inward, 2), half),
            )
            is_mirrored = dot(cross(load_row(inward, 0), load_row(inward, 1)), load_row(inward, 2)) < 0
            leaf = next_overlap(boxes, 1, own_middle, own_half)
            while leaf:
                for face in range(*items_of(boxes, leaf, faces)):
                    a, b, c = corners_of(world, copy, first + face)
                    b, c = (c, b) if is_mirrored else (b, c)
                    count = _keep(near, count, a, b, c, shape, middle, half)
                leaf = next_overlap(boxes, skip_subtree(leaf), own_middle, own_half)
        copies = next_overlap(world.copy_boxes, skip_subtree(copies), middle, half)
    return count


@inline
def _width(direction: Vector, half: Vector) -> float:
    return abs(direction[0]) * half[0] + abs(direction[1]) * half[1] + abs(direction[2]) * half[2]


@inline
def find_moving_triangles(
    moving: MovingTriangles,
    share: float,
    seconds: float,
    middle: Vector,
    half: Vector,
    near: Floats,
    count: int,
) -> int:
    """Add those that are in the box during a frame of `seconds`, as they are at `share` of it."""
    steps = moving.steps[0]
    step = min(int(share * steps), steps - 1)
    share, seconds = share * steps - step, seconds / steps
    starts, ends = moving.corners[step], moving.corners[step + 1]
    leaf = next_overlap(moving.boxes, 1, middle, half)
    while leaf:
        for face in range(*items_of(moving.boxes, leaf, len(moving.shapes))):
            a = lerp(load_row(starts, 3 * face), load_row(ends, 3 * face), share)
            b = lerp(load_row(starts, 3 * face + 1), load_row(ends, 3 * face + 1), share)
            c = lerp(load_row(starts, 3 * face + 2), load_row(ends, 3 * face + 2), share)
            if _keep(near, count, a, b, c, moving.shapes[face], middle, _EVERYWHERE) > count:
                for corner in range(3):
                    travel = subtract(load_row(ends, 3 * face + corner), load_row(starts, 3 * face + corner))
                    store_row(near[count], VELOCITIES + corner, scaled(travel, 1 / seconds))
                    near[count, METADATA, 1] = max(near[count, METADATA, 1], length(travel) / seconds)
                count += 1
        leaf = next_overlap(moving.boxes, skip_subtree(leaf), middle, half)
    return count


@inline
def find_triangles(
    world: SceneBvh,
    moving: MovingTriangles,
    share: float,
    seconds: float,
    middle: Vector,
    half: Vector,
    near: Floats,
) -> int:
    """Fill `near` with the still triangles and then the moving ones, and return their number."""
    return find_moving_triangles(
        moving, share, seconds, middle, half, near, find_static_triangles(world, middle, half, near)
    )


@inline
def first_intersection(near: Floats, count: int, start: Vector, end: Vector) -> tuple[int, float]:
    """The first of the found triangles that a segment passes through, or -1; and how far along that is."""
    first, soonest = -1, 2.0
    for index in range(count):
        a, b, c = corners_in(near, index)
        share = intersect_segment_triangle(start, end, a, b, c)
        if share < soonest:
            first, soonest = index, share
    return first, soonest


@inline
def corners_in(near: Floats, index: int) -> tuple[Vector, Vector, Vector]:
    triangle = near[index]
    return load_row(triangle, 0), load_row(triangle, 1), load_row(triangle, 2)


@inline
def velocity_on(near: Floats, index: int, place: Vector) -> Vector:
    a, b, c = corners_in(near, index)
    u, v = barycentric(place, a, b, c)
    of_a = load_row(near[index], VELOCITIES)
    of_b = load_row(near[index], VELOCITIES + 1)
    of_c = load_row(near[index], VELOCITIES + 2)
    return add_scaled(add_scaled(of_a, subtract(of_b, of_a), u), subtract(of_c, of_a), v)
