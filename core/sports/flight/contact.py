"""Moving a body through the scene: sliding, landing, crashing and setting off again."""

from math import exp

from ...geometry.quaternions import direction_of
from ...geometry.vectors import UP, ZERO, Vector, along, dot, length, level, put, scaled, vector
from ...physics.collision.scene_bvh import MISSED, World, sweep
from ...runtime.arrays import Record
from ...runtime.kernels import inner, kernel
from .state import BODY_RADIUS, FLAP, SPREAD, Status

CRUISE = 10.0  # m/s
_HARDEST_LANDING, _FASTEST_LANDING, _LEAST_PERCH_NORMAL = 5.0, 9.0, 0.6
_FRICTION = 2.7  # a second
_LEAP = 0.4  # seconds after leaving a perch, in which a touch is no landing


@kernel
def move(body: Record, world: World, change: Vector, seconds: float) -> None:
    """Over `seconds`, in which the velocity grows by `change`."""
    velocity = vector(body.velocity)
    travel, velocity = scaled(along(velocity, change, 0.5), seconds), along(velocity, change, 1.0)
    free, normal, hit = sweep(world, vector(body.place), travel, BODY_RADIUS)
    place = along(vector(body.place), travel, free)
    body.grounded = min(body.grounded + seconds, 0.0)
    if hit != MISSED:
        body.touched, body.impact = hit, max(-dot(velocity, normal), 0.0)
        velocity = scaled(along(velocity, normal, body.impact), exp(-_FRICTION * seconds))
        settles = normal[2] > _LEAST_PERCH_NORMAL and length(velocity) < _FASTEST_LANDING
        if body.impact > _HARDEST_LANDING:
            body.status, velocity = Status.CRASHED.value, ZERO
        elif settles and not body.grounded and not body.controls[FLAP]:
            body.status, velocity = Status.PERCHED.value, ZERO
            put(body.forward, level(vector(body.forward)))
            put(body.up, UP)
        if body.status != Status.FLYING.value:
            body.airspeed = body.stall = body.roll = 0.0
            put(body.force, ZERO)
        # Off the surface, and along it for what is left of the step.
        slide = along(scaled(normal, 1e-3), velocity, (1 - free) * seconds)
        place = along(place, slide, 0.99 * sweep(world, place, slide, BODY_RADIUS)[0])
    put(body.place, place)
    put(body.velocity, velocity)


@inner
def is_airborne(body: Record, seconds: float) -> bool:
    """A crashed body stays where it is, and a perched one until it flaps."""
    if body.status == Status.PERCHED.value and body.controls[FLAP] > 0:
        body.status, body.grounded = Status.FLYING.value, -_LEAP
        put(body.velocity, along(scaled(UP, 2.5), vector(body.forward), 3.0))
    elif body.status != Status.FLYING.value:
        body.grounded += seconds
    return body.status == Status.FLYING.value


@kernel
def launch(body: Record, place: Vector, heading: float, wind: tuple[float, float]) -> None:
    """Start in a steady glide."""
    put(body.place, place)
    put(body.last_place, place)
    put(body.forward, direction_of(heading))
    put(body.up, UP)
    put(body.velocity, along((wind[0], wind[1], -0.085 * CRUISE), direction_of(heading), CRUISE))
    body.status, body.controls[SPREAD], body.airspeed = Status.FLYING.value, 1.0, CRUISE
    body.roll = body.grounded = body.stall = 0.0
