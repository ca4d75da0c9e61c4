"""A heap that has all but stopped is left alone until something comes near. Friction alone lets it creep."""

from math import sqrt

from ...geometry.bvh import centre_and_half_size, next_overlap, overlap
from ...geometry.vectors import ZERO, dot, load_row, store_row
from ...runtime.arrays import Record, Records
from ...runtime.kernels import inline, kernel
from ..collision.broadphase import MovingTriangles
from .hands import is_near
from .state import SoftState, span

ROUSED = 20.0  # unrest, of which less than 1 is calm
_CALM, _MEMORY = 0.008, 2.3  # of the speed and the time of a fall through its own length


@kernel
def rouse(jellies: SoftState, moving: MovingTriangles, hands: Records, seconds: float) -> None:
    bodies = jellies.bodies
    for body in bodies:
        middle, half = centre_and_half_size(body.box)
        is_disturbed = len(moving.shapes) > 0 and next_overlap(moving.boxes, 1, middle, half) > 0
        for hand in hands:
            is_disturbed |= is_near(body.box, hand, seconds)
        for other in bodies if body.is_asleep else bodies[:0]:
            is_disturbed |= not other.is_asleep and overlap(body.box, other.box)
        if is_disturbed:
            body.unrest = ROUSED
            for other in bodies if body.is_asleep else bodies[:0]:
                other.is_asleep &= other.heap != body.heap


@kernel
def lull(jellies: SoftState, gravity: float, seconds: float) -> None:
    bodies, velocities, is_any_calm = jellies.bodies, jellies.velocities, False
    for body in bodies:
        if body.may_sleep and not body.is_asleep:
            (first, last), squared, pace = span(body.nodes), 0.0, sqrt(gravity / body.length)
            for node in range(first, last):
                squared += dot(load_row(velocities, node), load_row(velocities, node))
            now = min(sqrt(squared / (last - first)) / (_CALM * pace * body.length), ROUSED)
            body.unrest += (now - body.unrest) * min(seconds * pace / _MEMORY, 1.0)
            is_any_calm |= body.unrest < 1
    if not is_any_calm:
        return
    for number in range(len(bodies)):
        bodies[number].heap = number
        for other in range(number):
            if overlap(bodies[number].box, bodies[other].box):
                _join(bodies[: number + 1], bodies[number].heap, bodies[other].heap)
    for body in bodies:
        if not body.is_asleep and _is_calm(bodies, body):
            body.is_asleep = 1
            for node in range(*span(body.nodes)):
                store_row(velocities, node, ZERO)


@inline
def _join(bodies: Records, heap: int, other: int) -> None:
    for body in bodies if heap != other else bodies[:0]:
        body.heap = other if body.heap == heap else body.heap


@inline
def _is_calm(bodies: Records, body: Record) -> bool:
    total, count = 0.0, 0
    for other in bodies:
        if other.heap == body.heap:
            if other.unrest > 3:
                return False
            total, count = total + other.unrest, count + 1
    return total < count
