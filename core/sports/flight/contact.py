"""Moving a body through the scene: sliding, landing, crashing and setting off again."""

from math import exp

from ...geometry.quaternions import direction_of
from ...geometry.vectors import (
    UP,
    ZERO,
    Vector,
    add_scaled,
    dot,
    horizontal_direction,
    length,
    load_vector,
    scaled,
    store_vector,
)
from ...physics.collision.scene_bvh import MISSED, SceneBvh, sweep_sphere
from ...runtime.arrays import Record
from ...runtime.kernels import inline, kernel
from .state import BODY_RADIUS, FLAP, SPREAD, Status

CRUISE = 10.0  # m/s
_HARDEST_LANDING, _FASTEST_LANDING, _LEAST_PERCH_NORMAL = 5.0, 9.0, 0.6
_FRICTION = 2.7  # a second
_LEAP = 0.4  # seconds after leaving a perch, in which a touch is no landing


@kernel
def move(body: Record, world: SceneBvh, change: Vector, seconds: float) -> None:
    """Over `seconds`, in which the velocity grows by `change`."""
    velocity = load_vector(body.velocity)
    travel, velocity = scaled(add_scaled(velocity, change, 0.5), seconds), add_scaled(velocity, change, 1.0)
    free, normal, hit = sweep_sphere(world, load_vector(body.place), travel, BODY_RADIUS)
    place = add_scaled(load_vector(body.place), travel, free)
    body.grounded = min(body.grounded + seconds, 0.0)
    if hit != MISSED:
        body.touched, body.impact = hit, max(-dot(velocity, normal), 0.0)
        velocity = scaled(add_scaled(velocity, normal, body.impact), exp(-_FRICTION * seconds))
        settles = normal[2] > _LEAST_PERCH_NORMAL and length(velocity) < _FASTEST_LANDING
        if body.impact > _HARDEST_LANDING:
            body.status, velocity = Status.CRASHED.value, ZERO
        elif settles and not body.grounded and not body.controls[FLAP]:
            body.status, velocity = Status.PERCHED.value, ZERO
            store_vector(body.forward, horizontal_direction(load_vector(body.forward)))
            store_vector(body.up, UP)
        if body.status != Status.FLYING.value:
            body.airspeed = body.stall = body.roll = 0.0
            store_vector(body.force, ZERO)
        # Off the surface, and along it for what is left of the step.
        slide = add_scaled(scaled(normal, 1e-3), velocity, (1 - free) * seconds)
        place = add_scaled(place, slide, 0.99 * sweep_sphere(world, place, slide, BODY_RADIUS)[0])
    store_vector(body.place, place)
    store_vector(body.velocity, velocity)


@inline
def is_airborne(body: Record, seconds: float) -> bool:
    """A crashed body stays where it is, and a perched one until it flaps."""
    if body.status == Status.PERCHED.value and body.controls[FLAP] > 0:
        body.status, body.grounded = Status.FLYING.value, -_LEAP
        store_vector(body.velocity, add_scaled(scaled(UP, 2.5), load_vector(body.forward), 3.0))
    elif body.status != Status.FLYING.value:
        body.grounded += seconds
    return body.status == Status.FLYING.value


@kernel
def launch(body: Record, place: Vector, heading: float, wind: tuple[float, float]) -> None:
    """Start in a steady glide."""
    store_vector(body.place, place)
    store_vector(body.last_place, place)
    store_vector(body.forward, direction_of(heading))
    store_vector(body.up, UP)
    store_vector(
        body.velocity, add_scaled((wind[0], wind[1], -0.085 * CRUISE), direction_of(heading), CRUISE)
    )
    body.status, body.controls[SPREAD], body.airspeed = Status.FLYING.value, 1.0, CRUISE
    body.roll = body.grounded = body.stall = 0.0
