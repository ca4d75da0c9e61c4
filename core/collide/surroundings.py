"""The triangles near a place, of still and of moving meshes alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Floats, Integers
from ..kernels import inner, kernel
from ..vectors import (
    ZERO,
    Vector,
    along,
    between,
    cross,
    dot,
    length,
    minus,
    row,
    scaled,
    store,
    transformed,
    unit,
)
from . import tree
from .nearest import crossing, shares_of
from .shape import Mover, Shape
from .tree import after, empty_box, enclose, items_of, next_overlap, refit, widen
from .world import World, corners_of

# The rows of a found triangle, after its corners. VELOCITIES has three, and ABOUT is its shape's number
# and its greatest speed.
NORMAL, VELOCITIES, ABOUT = 3, 4, 7
MOST_NEAR = 1 << 20
_EVERYWHERE = 1e30, 1e30, 1e30


class Moving(NamedTuple):
    """Triangles that go straight from one frame's place to the next's."""

    corners: Floats  # (2, 3 x triangles, 3)
    boxes: Floats
    shapes: Integers


@dataclass
class Surroundings:
    """Shapes are numbered with the still ones first."""

    world: World
    moving: Moving
    movers: Sequence[Mover]
    corners: Integers  # into all the movers' vertices, in the tree's order
    surfaces: Floats  # each shape's friction and bounce

    @classmethod
    def of(cls, shapes: Sequence[Shape], movers: Sequence[Mover] = ()) -> Self:
        firsts = np.cumsum([0, *(each.vertices.shape[1] for each in movers)])
        faces = np.vstack(
            [np.empty((0, 3), int), *(each.faces + at for each, at in zip(movers, firsts, strict=False))]
        )
        owners = len(shapes) + np.repeat(np.arange(len(movers)), [len(each.faces) for each in movers]).astype(
            int
        )
        triangles = _places(movers, 0)[faces]
        # Set far apart, each mesh gets branches of its own, which stay tight wherever it goes.
        apart = 2 * np.abs(triangles).max(initial=0) * (owners - len(shapes))[:, None] * (1, 0, 0)
        order, boxes = tree.build(triangles.min(axis=1) + apart, triangles.max(axis=1) + apart)
        moving = Moving(np.zeros((2, faces.size, 3)), boxes, owners[order])
        every: list[Shape | Mover] = [*shapes, *movers]
        surfaces = np.array([(each.friction, each.bounce) for each in every], np.float64).reshape(-1, 2)
        made = cls(World.of(shapes), moving, movers, faces[order].ravel(), surfaces)
        made.go_to(0)
        return made

    def go_to(self, frame: int) -> None:
        """The interval that starts at this frame."""
        if len(self.corners):
            for end in range(2):
                _places(self.movers, frame + end).take(self.corners, axis=0, out=self.moving.corners[end])
            _refit(self.moving, np.empty((len(self.moving.shapes), 6)))


def _places(movers: Sequence[Mover], frame: int) -> Floats:
    return np.vstack([np.empty((0, 3)), *(each.places_at(frame) for each in movers)])


@kernel
def _refit(moving: Moving, swept: Floats) -> None:
    for face in range(len(swept)):
        box = empty_box()
        for corner in range(3 * face, 3 * face + 3):
            box = enclose(enclose(box, row(moving.corners[0], corner)), row(moving.corners[1], corner))
        widen(swept[face], box, 0.0)
    refit(moving.boxes, swept)


@inner
def _keep(
    near: Floats, count: int, a: Vector, b: Vector, c: Vector, shape: int, middle: Vector, half: Vector
) -> int:
    normal = cross(minus(b, a), minus(c, a))
    for axis in range(3):
        low, high = min(a[axis], b[axis], c[axis]), max(a[axis], b[axis], c[axis])
        if low > middle[axis] + half[axis] or high < middle[axis] - half[axis]:
            return count
    if count == len(near) or abs(dot(minus(middle, a), normal)) >= _width(normal, half):
        return count
    triangle = near[count]
    for index, values in enumerate((a, b, c, unit(normal), ZERO, ZERO, ZERO, (1.0 * shape, 0.0, 0.0))):
        store(triangle, index, values)
    return count + 1


@inner
def still_within(world: World, middle: Vector, half: Vector, near: Floats) -> int:
    """Fill `near` with the triangles whose boxes meet this one, and return their number."""
    count, copies = 0, next_overlap(world.copy_boxes, 1, middle, half)
    while copies:
        for copy in range(*items_of(world.copy_boxes, copies, len(world.to_world))):
            shape, inward = world.shape_of_copy[copy], world.to_shape[copy]
            boxes = world.boxes[world.spans[shape, 0] : world.spans[shape + 1, 0]]
            first, faces = world.spans[shape, 1], world.spans[shape + 1, 1] - world.spans[shape, 1]
            own_middle = transformed(world.to_shape, copy, middle, 1.0)
            own_half = (
                _width(row(inward, 0), half),
                _width(row(inward, 1), half),
                _width(row(inward, 2), half),
            )
            is_mirrored = dot(cross(row(inward, 0), row(inward, 1)), row(inward, 2)) < 0
            leaf = next_overlap(boxes, 1, own_middle, own_half)
            while leaf:
                for face in range(*items_of(boxes, leaf, faces)):
                    a, b, c = corners_of(world, copy, first + face)
                    b, c = (c, b) if is_mirrored else (b, c)
                    count = _keep(near, count, a, b, c, shape, middle, half)
                leaf = next_overlap(boxes, after(leaf), own_middle, own_half)
        copies = next_overlap(world.copy_boxes, after(copies), middle, half)
    return count


@inner
def _width(direction: Vector, half: Vector) -> float:
    return abs(direction[0]) * half[0] + abs(direction[1]) * half[1] + abs(direction[2]) * half[2]


@inner
def moving_within(
    moving: Moving, share: float, seconds: float, middle: Vector, half: Vector, near: Floats, count: int
) -> int:
    """Add those that are in the box during a frame of `seconds`, as they are at `share` of it."""
    starts, ends = moving.corners[0], moving.corners[1]
    leaf = next_overlap(moving.boxes, 1, middle, half)
    while leaf:
        for face in range(*items_of(moving.boxes, leaf, len(moving.shapes))):
            a = between(row(starts, 3 * face), row(ends, 3 * face), share)
            b = between(row(starts, 3 * face + 1), row(ends, 3 * face + 1), share)
            c = between(row(starts, 3 * face + 2), row(ends, 3 * face + 2), share)
            if _keep(near, count, a, b, c, moving.shapes[face], middle, _EVERYWHERE) > count:
                for corner in range(3):
                    travel = minus(row(ends, 3 * face + corner), row(starts, 3 * face + corner))
                    store(near[count], VELOCITIES + corner, scaled(travel, 1 / seconds))
                    near[count, ABOUT, 1] = max(near[count, ABOUT, 1], length(travel) / seconds)
                count += 1
        leaf = next_overlap(moving.boxes, after(leaf), middle, half)
    return count


@inner
def all_within(
    world: World, moving: Moving, share: float, seconds: float, middle: Vector, half: Vector, near: Floats
) -> int:
    """Fill `near` with the still triangles and then the moving ones, and return their number."""
    return moving_within(moving, share, seconds, middle, half, near, still_within(world, middle, half, near))


@inner
def first_crossed(near: Floats, count: int, start: Vector, end: Vector) -> tuple[int, float]:
    """The first of the found triangles that a segment passes through, or -1; and how far along that is."""
    first, soonest = -1, 2.0
    for index in range(count):
        a, b, c = corners_in(near, index)
        share = crossing(start, end, a, b, c)
        if share < soonest:
            first, soonest = index, share
    return first, soonest


@inner
def corners_in(near: Floats, index: int) -> tuple[Vector, Vector, Vector]:
    triangle = near[index]
    return row(triangle, 0), row(triangle, 1), row(triangle, 2)


@inner
def velocity_on(near: Floats, index: int, place: Vector) -> Vector:
    a, b, c = corners_in(near, index)
    u, v = shares_of(place, a, b, c)
    of_a = row(near[index], VELOCITIES)
    of_b = row(near[index], VELOCITIES + 1)
    of_c = row(near[index], VELOCITIES + 2)
    return along(along(of_a, minus(of_b, of_a), u), minus(of_c, of_a), v)
