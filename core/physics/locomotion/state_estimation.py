"""What a walker knows: the ground under a place, where its feet are, and how it is falling."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from ...geometry.quaternions import Turn, direction_of, heading_of, inverse, product, turn_of, turned
from ...geometry.vectors import (
    FORWARD,
    UP,
    ZERO,
    Vector,
    along,
    between,
    clamp,
    cross,
    dot,
    length,
    minus,
    plus,
    put,
    row,
    scaled,
    vector,
)
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inner
from ..collision.broadphase import (
    MOST_NEAR,
    NORMAL,
    Moving,
    Surroundings,
    all_within,
    first_crossed,
    velocity_on,
)
from ..collision.scene_bvh import World
from ..rigid.state import in_world, velocity_at
from . import gains
from .gains import gain
from .state import END

NO_GROUND = -1e9


class Ground(NamedTuple):
    world: World
    moving: Moving
    near: Floats  # room to work in


def ground_of(around: Surroundings) -> Ground:
    return Ground(around.world, around.moving, np.empty((MOST_NEAR, 8, 3)))


def still_ground_of(around: Surroundings) -> Ground:
    return ground_of(around)._replace(moving=Surroundings.of([]).moving)


@inner
def ground_under(
    ground: Ground, place: Vector, above: float, below: float, frame: float
) -> tuple[float, Vector, Vector]:
    """The highest surface between two heights from the place: its height, normal and velocity."""
    start, end = along(place, UP, above), along(place, UP, -below)
    middle, half = along(place, UP, (above - below) / 2), (1e-4, 1e-4, (above + below) / 2)
    count = all_within(ground.world, ground.moving, 0.5, frame, middle, half, ground.near)
    hit, soonest = first_crossed(ground.near, count, start, end)
    if hit < 0:
        return NO_GROUND, UP, ZERO
    found, normal = along(start, UP, -soonest * (above + below)), row(ground.near[hit], NORMAL)
    return found[2], scaled(normal, 1.0 if normal[2] > 0 else -1.0), velocity_on(ground.near, hit, found)


@inner
def bearing(bodies: Records, parts: Records, index: int) -> Turn:
    """From the walker's own axes to the world, as this body carries them."""
    return product(turn_of(bodies[index].turn), inverse(turn_of(parts[index].neutral)))


@inner
def heading_at(bodies: Records, parts: Records, index: int) -> float:
    """The way that this body faces."""
    return heading_of(turned(bearing(bodies, parts, index), FORWARD))


@inner
def on_sole(walker: Record, side: int, along_it: float) -> Vector:
    """From the ankle. -1 is the heel and 1 the toe."""
    return walker.sole[0] * (1 - 2 * side), walker.sole[1] + along_it * walker.sole_half[1], walker.sole[2]


@inner
def sole_at(walker: Record, bodies: Records, parts: Records, side: int, along_it: float) -> Vector:
    foot = walker.legs[side, END]
    return plus(
        vector(bodies[foot].place), turned(bearing(bodies, parts, foot), on_sole(walker, side, along_it))
    )


@inner
def slope_of(walker: Record) -> float:
    """The sine of the ground's rise, the way that it faces."""
    return -dot(vector(walker.stance_up), direction_of(walker.heading))


@inner
def by_slope(walker: Record, up: float, down: float) -> float:
    """The slope's size, times one factor uphill and another downhill."""
    return slope_of(walker) * (up if slope_of(walker) > 0 else -down)


@inner
def stride_of(walker: Record) -> float:
    """1 in a brisk walk."""
    return clamp(walker.speed / (1.3 * sqrt(walker.size)), -0.4, 1.2)


@inner
def pace_of(walker: Record, gravity: float) -> float:
    """Of its fall as an inverted pendulum, in 1/s."""
    return sqrt(gravity / (walker.height - 0.12 * walker.size * walker.sneak))


@inner
def weigh(
    walker: Record, actor: Record, bodies: Records, parts: Records, gravity: float, step: float
) -> None:
    """The capture point counts its spin too (Gong and Grizzle 2021), so a swinging leg does not fool it."""
    origin, momentum, spin = vector(bodies[actor.first].place), ZERO, ZERO
    for index in range(actor.first, actor.last):
        body = bodies[index]
        centre, mass = in_world(body, vector(body.centre)), body.mass * (not body.is_severed)
        own = scaled(velocity_at(body, centre), mass)
        momentum = plus(momentum, own)
        spin = along(
            plus(spin, cross(minus(centre, origin), own)),
            vector(body.spin),
            0.25 * mass * parts[index].radius ** 2,
        )
        put(parts[index].moment, scaled(centre, mass))
        parts[index].load = mass
    for index in range(actor.last - 1, actor.first, -1):
        if bodies[index].parent >= 0:
            above = parts[bodies[index].parent]
            put(above.moment, plus(vector(above.moment), vector(parts[index].moment)))
            above.load += parts[index].load
    walker.mass = parts[actor.first].load
    centre = scaled(vector(parts[actor.first].moment), 1 / walker.mass)
    spin = minus(spin, cross(minus(centre, origin), momentum))
    velocity = minus(scaled(momentum, 1 / walker.mass), vector(walker.ground_velocity))
    falling = along(velocity, cross(spin, UP), gain(walker, gains.SPIN) / (walker.mass * walker.height))
    borne = clamp(1 + (velocity[2] - walker.velocity[2]) / (gravity * step), 0.0, 1.5)
    walker.borne += (borne - walker.borne) * min(gains.LOAD_RATE * step, 1.0)
    put(walker.centre, centre)
    put(walker.velocity, velocity)
    pace, before = pace_of(walker, gravity), vector(walker.capture)
    put(walker.capture, along(centre, falling, 1 / pace))
    # What the pendulum does not explain is a push, which will probably go on a little longer.
    moved = along(
        scaled(minus(vector(walker.capture), before), 1 / step), vector(walker.ground_velocity), -1.0
    )
    x, y, _ = along(moved, minus(before, vector(walker.pressure)), -pace)
    felt = scaled((x, y, 0.0), min(1.0, 3 * sqrt(walker.size) / (length((x, y, 0.0)) + 1e-9)))
    put(walker.shove, between(vector(walker.shove), felt, min(gains.SHOVE_RATE * step, 1.0)))
