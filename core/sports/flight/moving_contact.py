"""Flyers against the scene's animated colliders, which push them, carry them and knock them down.

A step first moves each flyer through what stands still. Its move is then swept again, as each animated
triangle near it sees that move. `corners` has those triangles at the start of the step and at its end.
"""

import numpy as np

from ...geometry.bvh import empty_box, enclose
from ...geometry.closest_points import barycentric, closest_on_triangle
from ...geometry.swept_sphere import sweep_sphere_triangle
from ...geometry.vectors import (
    UP,
    ZERO,
    Vector,
    add,
    add_scaled,
    length,
    load_row,
    load_vector,
    normalized,
    scaled,
    store_vector,
    subtract,
    weighted_sum,
)
from ...physics.collision.animated_bvh import AnimatedBvh, find_animated_triangles
from ...physics.collision.scene_bvh import MISSED, SceneBvh, sweep_sphere
from ...runtime.arrays import Float3, Floats, Integers, Records, Struct
from ...runtime.kernels import inline, kernel
from .comfort import ALTIMETER_RANGE
from .contact import MIN_PERCH_NORMAL_Z, SKIN, SLIDE_MARGIN, report_contact, respond_to_hit
from .state import BODY_RADIUS, DT, Body, Player, Status

_CAPACITY = 1 << 15  # triangles near all the flyers in one step
_SEARCH_RADIUS = 2 * BODY_RADIUS  # round a flyer's move
_FOOTHOLD = 0.05  # m. A perch that is further than this from a body has gone from under it.


class Ride(Struct):
    """How a flyer is carried."""

    is_riding: int  # 1 while it is perched on something animated
    velocity: Float3  # of that perch, m/s


class MovingScenery:
    """The animated colliders of one flight."""

    def __init__(self, animated: AnimatedBvh, rides: Records) -> None:
        """`rides` has a `Ride` for each flyer that collides: the player, and then the hawks."""
        self._animated = animated
        self._rides = rides
        self._queries = np.empty((len(rides) + 1, 6))
        self._corners = np.empty((2, 3 * _CAPACITY, 3))
        self._shapes = np.empty(_CAPACITY, int)

    def collide(self, bodies: Records, players: Records, static: SceneBvh, step: int) -> int:
        """Correct the flyers' moves and the player's height in a step. Return the player's `Event` bits."""
        _bound_moves(bodies, self._queries)
        count = self._find(self._queries, step)
        return _collide(bodies, players, self._rides, static, self._corners, self._shapes, count)

    def hit_between(self, start: Floats, end: Floats, radius: float, step: int) -> int:
        """Return the collider that a sphere meets as it makes this move in a step, or MISSED."""
        query = np.append(np.minimum(start, end) - radius, np.maximum(start, end) + radius)
        if not (count := self._find(query[None], step)):
            return MISSED
        (x, y, z), (u, v, w) = start.tolist(), end.tolist()
        triangle = _sweep(self._corners, count, (x, y, z), (u, v, w), radius, 1.0)[2]
        return MISSED if triangle == MISSED else int(self._shapes[triangle])

    def _find(self, queries: Floats, step: int) -> int:
        """Gather the triangles that are near some boxes during a step, and return their number."""
        times = self._animated.loop.interval_before(step * DT, DT)
        return find_animated_triangles(self._animated, *times, queries, self._corners, self._shapes, 0)


@kernel
def _bound_moves(bodies: Records, queries: Floats) -> None:
    """Write a box round each flyer's move, and lastly one round the altimeter's ray under the player."""
    for axis in range(3):
        for i in range(len(queries) - 1):
            ends = bodies[i].last_place[axis], bodies[i].place[axis]
            queries[i, axis] = min(ends) - _SEARCH_RADIUS
            queries[i, axis + 3] = max(ends) + _SEARCH_RADIUS
        queries[-1, axis] = bodies[0].place[axis] - ALTIMETER_RANGE * UP[axis]
        queries[-1, axis + 3] = bodies[0].place[axis]


@inline
def _triangle(corners: Floats, end: int, index: int) -> tuple[Vector, Vector, Vector]:
    """Return a triangle's corners at the start of the step, for an `end` of 0, or at its end."""
    rows = corners[end]
    return load_row(rows, 3 * index), load_row(rows, 3 * index + 1), load_row(rows, 3 * index + 2)


@inline
def _nearest_point(corners: Floats, index: int, position: Vector) -> tuple[Vector, Vector]:
    """Return the point of a triangle that is nearest to a position as the step starts, and its move."""
    a, b, c = _triangle(corners, 0, index)
    nearest = closest_on_triangle(position, a, b, c)
    u, v = barycentric(nearest, a, b, c)
    d, e, f = _triangle(corners, 1, index)
    return nearest, weighted_sum((subtract(d, a), subtract(e, b), subtract(f, c)), (1 - u - v, u, v))


@inline
def _may_meet(corners: Floats, index: int, low: Vector, high: Vector) -> bool:
    """Return whether the bounds of a triangle's move overlap a box."""
    for axis in range(3):
        is_below = is_above = True
        for end in range(2):
            for row in range(3 * index, 3 * index + 3):
                is_below &= corners[end, row, axis] < low[axis]
                is_above &= corners[end, row, axis] > high[axis]
        if is_below or is_above:
            return False
    return True


@kernel
def _sweep(
    corners: Floats, count: int, start: Vector, end: Vector, radius: float, motion: float
) -> tuple[float, Vector, int, Vector]:
    """Return the fraction of a sphere's move before it hits, the normal, the triangle and its own move.

    With a `motion` of 1 the triangles move meanwhile, and with 0 they stand where the step leaves them.
    """
    fraction, normal, hit, hit_move = 1.0, UP, MISSED, ZERO
    reach = radius, radius, radius
    swept = enclose(enclose(empty_box(), start), end)
    low, high = subtract(swept[0], reach), add(swept[1], reach)
    for index in range(count):
        if not _may_meet(corners, index, low, high):
            continue
        move = scaled(_nearest_point(corners, index, start)[1], motion)
        carried = add(start, move)
        a, b, c = _triangle(corners, 1, index)
        time, outward = sweep_sphere_triangle(carried, subtract(end, carried), radius, a, b, c)
        if time < fraction:
            fraction, normal, hit, hit_move = time, outward, index, move
    return fraction, normalized(normal), hit, hit_move


@inline
def _carry(body: Body, ride: Ride, corners: Floats, count: int, dt: float) -> None:
    """Move a rider with its perch. One that has taken off, or lost its footing, keeps its velocity."""
    if body.status == Status.PERCHED.value:
        position = load_vector(body.place)
        least_distance = BODY_RADIUS + _FOOTHOLD
        perch = MISSED
        for index in range(count):
            distance = length(subtract(position, _nearest_point(corners, index, position)[0]))
            if distance < least_distance:
                least_distance = distance
                perch = index
        if perch != MISSED:
            nearest, move = _nearest_point(corners, perch, position)
            store_vector(ride.velocity, scaled(move, 1 / dt))
            up = normalized(subtract(position, nearest))
            if up[2] > MIN_PERCH_NORMAL_Z:
                store_vector(body.place, add_scaled(add(nearest, move), up, BODY_RADIUS + SKIN))
                return
        body.status = Status.FLYING.value
    ride.is_riding = 0
    store_vector(body.velocity, add(load_vector(body.velocity), load_vector(ride.velocity)))
    store_vector(body.place, add_scaled(load_vector(body.place), load_vector(ride.velocity), dt))


@kernel
def _collide(
    bodies: Records,
    players: Records,
    rides: Records,
    static: SceneBvh,
    corners: Floats,
    shapes: Integers,
    count: int,
) -> int:
    """Carry, push, land or crash the flyers, given `count` triangles. Return the player's `Event` bits."""
    player: Player = players[0]
    dt = DT * player.pace
    for i in range(len(rides)):
        body: Body = bodies[i]
        ride: Ride = rides[i]
        if body.status == Status.CRASHED.value:
            continue
        start, unmoved = load_vector(body.last_place), load_vector(body.place)
        if ride.is_riding:
            _carry(body, ride, corners, count, dt)
        position = load_vector(body.place)
        fraction, normal, hit, move = _sweep(corners, count, start, position, BODY_RADIUS, 1.0)
        if hit != MISSED:
            carried = add(start, move)
            position = add_scaled(carried, subtract(position, carried), fraction)
            surface_velocity = scaled(move, 1 / dt)
            velocity = load_vector(ride.velocity if ride.is_riding else body.velocity)
            if body.status == Status.PERCHED.value:
                body.status, body.grounded = Status.FLYING.value, 0.0
            velocity = respond_to_hit(body, subtract(velocity, surface_velocity), normal, shapes[hit], dt)
            slide = add_scaled(scaled(normal, SKIN), velocity, (1 - fraction) * dt)
            free = _sweep(corners, count, position, add(position, slide), BODY_RADIUS, 0.0)[0]
            position = add_scaled(position, slide, SLIDE_MARGIN * free)
            is_flying = body.status == Status.FLYING.value
            store_vector(body.velocity, add(velocity, surface_velocity) if is_flying else ZERO)
            store_vector(ride.velocity, surface_velocity)
            ride.is_riding = body.status == Status.PERCHED.value
            if i == 0:
                report_contact(player, body, False)
        if hit != MISSED or length(subtract(position, unmoved)) > 0:  # Nothing is pushed through the ground.
            push = subtract(position, unmoved)
            free = sweep_sphere(static, unmoved, push, BODY_RADIUS)[0]
            store_vector(
                body.place, position if free == 1 else add_scaled(unmoved, push, SLIDE_MARGIN * free)
            )

    eye = load_vector(bodies[0].place)
    fraction, _, hit, _ = _sweep(
        corners, count, eye, add_scaled(eye, UP, -ALTIMETER_RANGE), BODY_RADIUS / 2, 0.0
    )
    if hit != MISSED and not 0 <= player.height < fraction * ALTIMETER_RANGE:
        player.height = fraction * ALTIMETER_RANGE
    return player.events
