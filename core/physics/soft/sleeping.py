"""Putting islands of bodies to sleep once they have all but stopped. Friction alone would let them creep.

An island is a group of bodies that a chain of overlapping bounding boxes connects. A body that is asleep is
not simulated. A body's activity is a running mean of its nodes' speed, in units of the speed below which it
may sleep.
"""

from math import sqrt

from ...geometry.bvh import centre_and_half_size, next_overlap, overlap
from ...geometry.vectors import ZERO, dot, load_row, store_row
from ...runtime.arrays import Records
from ...runtime.kernels import inline, kernel
from ..collision.broadphase import MovingTriangles
from .hands import may_reach_box
from .state import Body, SoftArrays, span

MAX_ACTIVITY = 20.0  # also that of a body that has just been disturbed
_MAX_ACTIVITY_IN_CALM_ISLAND = 3
_SLEEP_SPEED = 0.008  # times sqrt(gravity * length)
_AVERAGING_TIME = 2.3  # times sqrt(length / gravity)


@kernel
def wake_disturbed(
    arrays: SoftArrays, moving: MovingTriangles, hands: Records, rigid_spheres: Records, duration: float
) -> None:
    """Wake each island that a hand, a moving collider or rigid body, or a body that is awake comes near."""
    bodies = arrays.bodies
    for body in bodies:
        centre, half_size = centre_and_half_size(body.state.box)
        # This searches the moving colliders' BVH from its root, node 1, and gets 0 if nothing overlaps.
        is_disturbed = len(moving.shapes) > 0 and next_overlap(moving.boxes, 1, centre, half_size) > 0
        for hand in hands:
            is_disturbed |= may_reach_box(body.state.box, hand, duration)
        for sphere in rigid_spheres:
            is_disturbed |= may_reach_box(body.state.box, sphere, duration)
        if body.state.is_asleep:
            for other in bodies:
                is_disturbed |= not other.state.is_asleep and overlap(body.state.box, other.state.box)
        if is_disturbed:
            body.state.activity = MAX_ACTIVITY
            if body.state.is_asleep:
                for other in bodies:
                    other.state.is_asleep &= other.state.island != body.state.island


@kernel
def put_calm_to_sleep(arrays: SoftArrays, gravity: float, duration: float) -> None:
    """Update each body's activity after `duration` seconds, and stop the islands that are calm."""
    bodies = arrays.bodies
    velocities = arrays.velocities
    is_any_calm = False
    for body in bodies:
        if body.may_sleep and not body.state.is_asleep:
            first, last = span(body.nodes)
            squared_speeds = 0.0
            fall_rate = sqrt(gravity / body.length)  # 1/s
            for node in range(first, last):
                squared_speeds += dot(load_row(velocities, node), load_row(velocities, node))
            speed = sqrt(squared_speeds / (last - first))
            activity = min(speed / (_SLEEP_SPEED * body.sleep_factor * fall_rate * body.length), MAX_ACTIVITY)
            state = body.state
            state.activity += (activity - state.activity) * min(duration * fall_rate / _AVERAGING_TIME, 1.0)
            is_any_calm |= state.activity < 1
    if not is_any_calm:
        return
    _label_islands(bodies)
    for body in bodies:
        if not body.state.is_asleep and _is_island_calm(bodies, body):
            body.state.is_asleep = 1
            for node in range(*span(body.nodes)):
                store_row(velocities, node, ZERO)


@inline
def _label_islands(bodies: Records) -> None:
    """Give the same `island` to all bodies that a chain of overlapping boxes connects."""
    for index in range(len(bodies)):
        bodies[index].state.island = index
        for other in range(index):
            if overlap(bodies[index].state.box, bodies[other].state.box):
                _relabel(bodies[: index + 1], bodies[index].state.island, bodies[other].state.island)


@inline
def _relabel(bodies: Records, old: int, new: int) -> None:
    if old != new:
        for body in bodies:
            if body.state.island == old:
                body.state.island = new


@inline
def _is_island_calm(bodies: Records, body: Body) -> bool:
    """Return whether the mean activity in a body's island is below 1, with none far above."""
    total = 0.0
    count = 0
    for other in bodies:
        if other.state.island == body.state.island:
            if other.state.activity > _MAX_ACTIVITY_IN_CALM_ISLAND:
                return False
            total += other.state.activity
            count += 1
    return total < count
