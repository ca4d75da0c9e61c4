"""A hawk as a point mass in coordinated flight. A player and an AI pilot give the same four controls."""

from math import ceil, copysign, cos, pi, radians, sin

from ...geometry.vectors import (
    UP,
    Vector,
    add_scaled,
    cross,
    dot,
    horizontal_direction,
    length,
    load_vector,
    normalized,
    ramp,
    scaled,
    store_vector,
    subtract,
)
from ...physics.collision.scene_bvh import SceneBvh
from ...runtime.arrays import Record
from ...runtime.kernels import inline, kernel
from .air import Air, velocity_at
from .contact import is_airborne, move
from .state import BANK, FLAP, PITCH, SPREAD
from .wing import AIR_DENSITY, GRAVITY, LIFT_SLOPE, MOST_LIFT, RED_TAILED_HAWK, ZERO_LIFT_ANGLE, forces

_TRIM, _FULL_PULL = 0.16, 0.52  # radians above zero lift: the best glide, and past the stall
_WINGBEAT, FULL_STROKE, _PHASES = 2.6 * 2 * pi, radians(50), 4
_ROLL_RESPONSE, _ROLL_RATE = 12.0, 2 * pi / 0.9  # a second
_HOVERING_BELOW = 10.0  # m/s
_MOST_LOAD = 5.0  # weights
_LONGEST_STEP = 1 / 45


@kernel
def fly_hawk(body: Record, air: Air, world: SceneBvh, seconds: float) -> None:
    body.stroke += (body.controls[FLAP] - body.stroke) * min(8 * seconds, 1.0)
    body.beat = (body.beat + _WINGBEAT * seconds) % (2 * pi)
    parts = ceil(seconds / _LONGEST_STEP)
    for _ in range(parts):
        if is_airborne(body, seconds / parts):
            through_air = subtract(load_vector(body.velocity), velocity_at(air, load_vector(body.place)))
            body.airspeed = length(through_air)
            if body.airspeed > 0.5:
                store_vector(body.forward, normalized(through_air))
            store_vector(body.up, _rolled(body, seconds / parts))
            store_vector(body.force, _air_force(body))
            move(
                body,
                world,
                scaled(add_scaled(load_vector(body.force), UP, -GRAVITY), seconds / parts),
                seconds / parts,
            )


@inline
def _rolled(body: Record, seconds: float) -> Vector:
    """The back's direction, carried along the path and turned towards the bank that is asked for."""
    forward, up = load_vector(body.forward), load_vector(body.up)
    up = normalized(add_scaled(up, forward, -dot(up, forward)))
    if body.roll:
        angle = copysign(min(_ROLL_RATE * seconds, abs(body.roll)), body.roll)
        body.roll -= angle
        return add_scaled(scaled(up, cos(angle)), cross(forward, up), sin(angle))
    right = cross(forward, UP)  # It fades out in a vertical dive, where a bank means nothing.
    wanted = add_scaled(
        scaled(cross(right, forward), cos(body.controls[BANK])), right, sin(body.controls[BANK])
    )
    return normalized(add_scaled(up, wanted, _ROLL_RESPONSE * seconds))


@inline
def _air_force(body: Record) -> Vector:
    bird, speed, forward = RED_TAILED_HAWK, body.airspeed, load_vector(body.forward)
    pitch, flap, spread = body.controls[PITCH], body.controls[FLAP], body.controls[SPREAD]
    trim = _TRIM / max(cos(body.controls[BANK]), 0.55)  # A turn needs more lift.
    angle = trim + pitch * (_FULL_PULL - trim if pitch > 0 else trim)
    # Easing off as the nose rises damps the swoops that a fixed angle of attack gives.
    angle -= 0.1 * (1 - abs(pitch)) * (forward[2] + 0.085 - 0.3 * flap)
    most = _MOST_LOAD * bird.mass * GRAVITY / (0.5 * AIR_DENSITY * spread * bird.area * speed**2 + 1e-9)
    if most < MOST_LIFT:
        angle = min(angle, most / LIFT_SLOPE)
    body.stall = ramp(angle * LIFT_SLOPE, MOST_LIFT, 1.3 * MOST_LIFT)

    # The mean over a wingbeat, so that the view does not bob.
    lift = thrust = 0.0
    stroke = flap * FULL_STROKE * min(speed / _HOVERING_BELOW, 1.0) ** 2  # A slow wing stalls on a full one.
    phases = _PHASES if flap > 0 else 1
    for k in range(phases):
        phase = pi * (k + 0.5) / phases  # The other half of the beat mirrors this one.
        across, ahead, _ = forces(
            bird, speed, angle + ZERO_LIFT_ANGLE, spread, stroke * sin(phase), stroke * _WINGBEAT * cos(phase)
        )
        lift, thrust = lift + across / phases, thrust + ahead / phases
    # Symmetric strokes lift almost nothing from rest. This stands in for folding on the upstroke.
    assist = GRAVITY * flap * max(1 - (speed / _HOVERING_BELOW) ** 2, 0.0)
    in_air = add_scaled(scaled(load_vector(body.up), lift / bird.mass), forward, thrust / bird.mass)
    return add_scaled(add_scaled(in_air, horizontal_direction(forward), 0.7 * assist), UP, assist)
