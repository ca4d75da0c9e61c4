"""What a walker knows: the ground under a place, where its feet are, and how it is falling."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from ...geometry.quaternions import (
    Quaternion,
    direction_of,
    heading_of,
    inverse,
    load_quaternion,
    multiply,
    rotate,
)
from ...geometry.vectors import (
    FORWARD,
    UP,
    ZERO,
    Vector,
    add,
    add_scaled,
    clamp,
    cross,
    dot,
    length,
    lerp,
    load_row,
    load_vector,
    scaled,
    store_vector,
    subtract,
)
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inline
from ..collision.broadphase import (
    MAX_NEARBY,
    NORMAL,
    MovingTriangles,
    SceneColliders,
    find_triangles,
    first_intersection,
    velocity_on,
)
from ..collision.scene_bvh import SceneBvh
from ..rigid.state import in_world, velocity_at
from . import gains
from .gains import gain
from .state import END

NO_GROUND = -1e9


class GroundProbe(NamedTuple):
    world: SceneBvh
    moving: MovingTriangles
    near: Floats  # room to work in


def ground_of(around: SceneColliders) -> GroundProbe:
    return GroundProbe(around.static, around.moving, np.empty((MAX_NEARBY, 8, 3)))


def still_ground_of(around: SceneColliders) -> GroundProbe:
    return ground_of(around)._replace(moving=SceneColliders.of([]).moving)


@inline
def ground_under(
    ground: GroundProbe, place: Vector, above: float, below: float, frame: float
) -> tuple[float, Vector, Vector]:
    """The highest surface between two heights from the place: its height, normal and velocity."""
    start, end = add_scaled(place, UP, above), add_scaled(place, UP, -below)
    middle, half = add_scaled(place, UP, (above - below) / 2), (1e-4, 1e-4, (above + below) / 2)
    count = find_triangles(ground.world, ground.moving, 0.5, frame, middle, half, ground.near)
    hit, soonest = first_intersection(ground.near, count, start, end)
    if hit < 0:
        return NO_GROUND, UP, ZERO
    found, normal = add_scaled(start, UP, -soonest * (above + below)), load_row(ground.near[hit], NORMAL)
    return found[2], scaled(normal, 1.0 if normal[2] > 0 else -1.0), velocity_on(ground.near, hit, found)


@inline
def bearing(bodies: Records, parts: Records, index: int) -> Quaternion:
    """From the walker's own axes to the world, as this body carries them."""
    return multiply(load_quaternion(bodies[index].turn), inverse(load_quaternion(parts[index].neutral)))


@inline
def heading_at(bodies: Records, parts: Records, index: int) -> float:
    """The way that this body faces."""
    return heading_of(rotate(bearing(bodies, parts, index), FORWARD))


@inline
def on_sole(walker: Record, side: int, along_it: float) -> Vector:
    """From the ankle. -1 is the heel and 1 the toe."""
    return walker.sole[0] * (1 - 2 * side), walker.sole[1] + along_it * walker.sole_half[1], walker.sole[2]


@inline
def sole_at(walker: Record, bodies: Records, parts: Records, side: int, along_it: float) -> Vector:
    foot = walker.legs[side, END]
    return add(
        load_vector(bodies[foot].place), rotate(bearing(bodies, parts, foot), on_sole(walker, side, along_it))
    )


@inline
def slope_of(walker: Record) -> float:
    """The sine of the ground's rise, the way that it faces."""
    return -dot(load_vector(walker.stance_up), direction_of(walker.heading))


@inline
def by_slope(walker: Record, up: float, down: float) -> float:
    """The slope's size, times one factor uphill and another downhill."""
    return slope_of(walker) * (up if slope_of(walker) > 0 else -down)


@inline
def stride_of(walker: Record) -> float:
    """1 in a brisk walk."""
    return clamp(walker.speed / (1.3 * sqrt(walker.size)), -0.4, 1.2)


@inline
def pace_of(walker: Record, gravity: float) -> float:
    """Of its fall as an inverted pendulum, in 1/s."""
    return sqrt(gravity / (walker.height - 0.12 * walker.size * walker.sneak))


@inline
def weigh(
    walker: Record, actor: Record, bodies: Records, parts: Records, gravity: float, step: float
) -> None:
    """The capture point counts its spin too (Gong and Grizzle 2021), so a swinging leg does not fool it."""
    origin, momentum, spin = load_vector(bodies[actor.first].place), ZERO, ZERO
    for index in range(actor.first, actor.last):
        body = bodies[index]
        centre, mass = in_world(body, load_vector(body.centre)), body.mass * (not body.is_severed)
        own = scaled(velocity_at(body, centre), mass)
        momentum = add(momentum, own)
        spin = add_scaled(
            add(spin, cross(subtract(centre, origin), own)),
            load_vector(body.spin),
            0.25 * mass * parts[index].radius ** 2,
        )
        store_vector(parts[index].moment, scaled(centre, mass))
        parts[index].load = mass
    for index in range(actor.last - 1, actor.first, -1):
        if bodies[index].parent >= 0:
            above = parts[bodies[index].parent]
            store_vector(above.moment, add(load_vector(above.moment), load_vector(parts[index].moment)))
            above.load += parts[index].load
    walker.mass = parts[actor.first].load
    centre = scaled(load_vector(parts[actor.first].moment), 1 / walker.mass)
    spin = subtract(spin, cross(subtract(centre, origin), momentum))
    velocity = subtract(scaled(momentum, 1 / walker.mass), load_vector(walker.ground_velocity))
    falling = add_scaled(velocity, cross(spin, UP), gain(walker, gains.SPIN) / (walker.mass * walker.height))
    borne = clamp(1 + (velocity[2] - walker.velocity[2]) / (gravity * step), 0.0, 1.5)
    walker.borne += (borne - walker.borne) * min(gains.LOAD_RATE * step, 1.0)
    store_vector(walker.centre, centre)
    store_vector(walker.velocity, velocity)
    pace, before = pace_of(walker, gravity), load_vector(walker.capture)
    store_vector(walker.capture, add_scaled(centre, falling, 1 / pace))
    # What the pendulum does not explain is a push, which will probably go on a little longer.
    moved = add_scaled(
        scaled(subtract(load_vector(walker.capture), before), 1 / step),
        load_vector(walker.ground_velocity),
        -1.0,
    )
    x, y, _ = add_scaled(moved, subtract(before, load_vector(walker.pressure)), -pace)
    felt = scaled((x, y, 0.0), min(1.0, 3 * sqrt(walker.size) / (length((x, y, 0.0)) + 1e-9)))
    store_vector(walker.shove, lerp(load_vector(walker.shove), felt, min(gains.SHOVE_RATE * step, 1.0)))
