"""Moving a body through the scene: sliding, landing, crashing and taking off.

A body is a sphere at `body.place`. `body.grounded` counts its seconds on the ground. Just after a take-off
it is negative, and counts up to 0.

`body.force` is the air's force over the mass, and `body.roll` is what is left of a barrel roll.
`sweep_sphere` returns the fraction of a move that is free, the normal at the hit, and the collider or MISSED.
"""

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
from ...runtime.kernels import inline, kernel
from .state import BODY_RADIUS, DT, FLAP, SPREAD, UNTOUCHED, Body, Event, Player, Status

GLIDE_SPEED = 10.0  # m/s, a hawk's best glide
GLIDE_SLOPE = 0.085  # metres lost in each metre of that glide
_CRASH_SPEED = 5.0  # m/s into a surface
_MAX_LANDING_SPEED = 9.0  # m/s along it
MIN_PERCH_NORMAL_Z = 0.6
_FRICTION = 2.7  # 1/s
SKIN = 1e-3  # m by which a sliding body is lifted off the surface
SLIDE_MARGIN = 0.99  # the fraction of the free distance that a slide takes
_CONTACT_INTERVAL = 0.5  # s. Touches closer together than this are one contact.
_TAKE_OFF_TIME = 0.4  # seconds after leaving a perch in which a touch is not a landing
_TAKE_OFF_UP, _TAKE_OFF_FORWARD = 2.5, 3.0  # m/s


@kernel
def move_and_slide(body: Body, colliders: SceneBvh, velocity_change: Vector, dt: float) -> None:
    """Move a body for `dt` seconds at constant acceleration. On a hit it slides, lands or crashes.

    `velocity_change` is the acceleration times `dt`. A hit sets `body.impact`, the speed into the surface,
    and `body.touched`, the collider's index.
    """
    velocity = load_vector(body.velocity)
    displacement = scaled(add_scaled(velocity, velocity_change, 0.5), dt)
    velocity = add_scaled(velocity, velocity_change, 1.0)
    fraction, normal, hit = sweep_sphere(colliders, load_vector(body.place), displacement, BODY_RADIUS)
    position = add_scaled(load_vector(body.place), displacement, fraction)
    body.grounded = min(body.grounded + dt, 0.0)
    if hit != MISSED:
        velocity = respond_to_hit(body, velocity, normal, hit, dt)
        # Slide along the surface for what is left of the step.
        slide = add_scaled(scaled(normal, SKIN), velocity, (1 - fraction) * dt)
        slide_fraction, _, _ = sweep_sphere(colliders, position, slide, BODY_RADIUS)
        position = add_scaled(position, slide, SLIDE_MARGIN * slide_fraction)
    store_vector(body.place, position)
    store_vector(body.velocity, velocity)


@inline
def respond_to_hit(body: Body, velocity: Vector, normal: Vector, collider: int, dt: float) -> Vector:
    """Let a body that hits a surface slide, land or crash. Return its velocity, relative to the surface."""
    body.impact = max(-dot(velocity, normal), 0.0)
    body.touched = collider
    velocity = scaled(add_scaled(velocity, normal, body.impact), exp(-_FRICTION * dt))
    can_land = normal[2] > MIN_PERCH_NORMAL_Z and length(velocity) < _MAX_LANDING_SPEED
    if body.impact > _CRASH_SPEED:
        body.status = Status.CRASHED.value
        velocity = ZERO
    elif can_land and not body.grounded and not body.controls[FLAP]:
        body.status = Status.PERCHED.value
        velocity = ZERO
        store_vector(body.forward, horizontal_direction(load_vector(body.forward)))
        store_vector(body.up, UP)
    if body.status != Status.FLYING.value:
        body.airspeed = body.stall = body.roll = 0.0
        store_vector(body.force, ZERO)
    return velocity


@inline
def report_contact(player: Player, body: Body, was_crashed: bool) -> None:
    """Add a crash or a new contact to the player's events, and count the time since the last touch."""
    if body.status == Status.CRASHED.value and not was_crashed:
        player.events |= Event.CRASH.value
    elif body.touched != UNTOUCHED and player.since_touch > _CONTACT_INTERVAL:
        player.events |= Event.CONTACT.value
    player.since_touch = 0.0 if body.touched != UNTOUCHED else player.since_touch + DT


@inline
def update_take_off(body: Body, dt: float) -> bool:
    """Let a perched body that flaps take off, count the time on the ground, and return whether it flies."""
    if body.status == Status.PERCHED.value and body.controls[FLAP] > 0:
        body.status = Status.FLYING.value
        body.grounded = -_TAKE_OFF_TIME
        leap = add_scaled(scaled(UP, _TAKE_OFF_UP), load_vector(body.forward), _TAKE_OFF_FORWARD)
        store_vector(body.velocity, leap)
    elif body.status != Status.FLYING.value:
        body.grounded += dt
    return body.status == Status.FLYING.value


@kernel
def launch(body: Body, position: Vector, heading: float, wind: tuple[float, float]) -> None:
    """Put a body at a position, in a steady glide through the wind.

    `heading` is in radians anticlockwise from +Y, and `wind` is its X and Y in m/s.
    """
    store_vector(body.place, position)
    store_vector(body.last_place, position)
    store_vector(body.forward, direction_of(heading))
    store_vector(body.up, UP)
    drift = wind[0], wind[1], -GLIDE_SLOPE * GLIDE_SPEED
    store_vector(body.velocity, add_scaled(drift, direction_of(heading), GLIDE_SPEED))
    body.status = Status.FLYING.value
    body.controls[SPREAD] = 1.0
    body.airspeed = GLIDE_SPEED
    body.roll = body.grounded = body.stall = 0.0
