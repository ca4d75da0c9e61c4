"""Hawk mode: a point mass in coordinated flight. The player and the AI pilots give the same four controls.

They are BANK in radians, PITCH from -1 (a dive) to 1 (a stall), FLAP from 0 to 1, and the SPREAD of the wings
as a fraction of their full size. Units are SI.

`body.force` is the air's force over the mass, and `body.roll` is the angle that is left of a barrel roll.
`stroke` and `beat` are the amplitude and the phase of the drawn wingbeat. `ramp(value, a, b)` runs from 0 at
a to 1 at b, and is clamped.
"""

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
from ...runtime.kernels import inline, kernel
from .air import Air, velocity_at
from .contact import GLIDE_SLOPE, move_and_slide, update_take_off
from .state import BANK, FLAP, PITCH, SPREAD, Body
from .wing import AIR_DENSITY, GRAVITY, LIFT_SLOPE, MAX_LIFT, RED_TAILED_HAWK, ZERO_LIFT_ANGLE, forces

_MAX_DT = 1 / 45  # s
_MIN_AIRSPEED = 0.5  # m/s, below which the body keeps its direction

# Angles of attack are in radians above that of zero lift.
_TRIM_ANGLE = 0.16  # the best glide
_FULL_PULL_ANGLE = 0.52  # past the stall
_MIN_BANK_COSINE = 0.55  # limits the extra lift in a turn
_PHUGOID_DAMPING = 0.1  # radians for each unit of the path's slope
_FLAPPING_SLOPE = 0.3  # how much steeper the path is meant to be at full flap
_MAX_LOAD_FACTOR = 5.0  # lift over weight
_FULL_STALL = 1.3  # times the stall's angle

_WINGBEAT = 2.6 * 2 * pi  # rad/s
_FULL_STROKE = radians(50)
_STROKE_RATE = 8  # 1/s at which the drawn stroke follows the control
_PHASE_SAMPLES = 4  # in half a wingbeat
_HOVER_SPEED = 10.0  # m/s, below which flapping is assisted
_FORWARD_ASSIST = 0.7  # of the upward assist

_BANK_RATE = 12.0  # 1/s
_BARREL_ROLL_RATE = 2 * pi / 0.9  # rad/s


@kernel
def fly_hawk(body: Body, air: Air, colliders: SceneBvh, dt: float) -> None:
    """Advance a hawk by `dt` seconds under its `controls`. It always faces along its path through the air."""
    body.stroke += (body.controls[FLAP] - body.stroke) * min(_STROKE_RATE * dt, 1.0)
    body.beat = (body.beat + _WINGBEAT * dt) % (2 * pi)
    substeps = ceil(dt / _MAX_DT)
    for _ in range(substeps):
        if update_take_off(body, dt / substeps):  # It is in the air, or has just leapt from its perch.
            through_air = subtract(load_vector(body.velocity), velocity_at(air, load_vector(body.place)))
            body.airspeed = length(through_air)
            if body.airspeed > _MIN_AIRSPEED:
                store_vector(body.forward, normalized(through_air))
            store_vector(body.up, _advance_roll(body, dt / substeps))
            store_vector(body.force, _aerodynamic_acceleration(body))
            acceleration = add_scaled(load_vector(body.force), UP, -GRAVITY)
            move_and_slide(body, colliders, scaled(acceleration, dt / substeps), dt / substeps)


@inline
def _advance_roll(body: Body, dt: float) -> Vector:
    """Return the body's next up vector: further round a barrel roll, or else nearer the bank control.

    The angle that a barrel roll turns through is taken off `body.roll`.
    """
    forward, up = load_vector(body.forward), load_vector(body.up)
    up = normalized(add_scaled(up, forward, -dot(up, forward)))
    if body.roll:
        angle = copysign(min(_BARREL_ROLL_RATE * dt, abs(body.roll)), body.roll)
        body.roll -= angle
        return add_scaled(scaled(up, cos(angle)), cross(forward, up), sin(angle))
    right = cross(forward, UP)  # It fades out in a vertical dive, where a bank means nothing.
    bank = body.controls[BANK]
    target = add_scaled(scaled(cross(right, forward), cos(bank)), right, sin(bank))
    return normalized(add_scaled(up, target, _BANK_RATE * dt))


@inline
def _aerodynamic_acceleration(body: Body) -> Vector:
    """Return the acceleration from lift, drag and flapping, in world axes, and set `body.stall`."""
    bird = RED_TAILED_HAWK
    speed = body.airspeed
    forward = load_vector(body.forward)
    pitch, flap, spread = body.controls[PITCH], body.controls[FLAP], body.controls[SPREAD]
    trim = _TRIM_ANGLE / max(cos(body.controls[BANK]), _MIN_BANK_COSINE)  # A turn needs more lift.
    angle = trim + pitch * (_FULL_PULL_ANGLE - trim if pitch > 0 else trim)
    # Easing off as the nose rises damps the phugoid: the swooping that a fixed angle of attack gives.
    angle -= _PHUGOID_DAMPING * (1 - abs(pitch)) * (forward[2] + GLIDE_SLOPE - _FLAPPING_SLOPE * flap)
    dynamic_force = 0.5 * AIR_DENSITY * spread * bird.area * speed**2 + 1e-9
    lift_limit = _MAX_LOAD_FACTOR * bird.mass * GRAVITY / dynamic_force  # as a lift coefficient
    if lift_limit < MAX_LIFT:
        angle = min(angle, lift_limit / LIFT_SLOPE)
    body.stall = ramp(angle * LIFT_SLOPE, MAX_LIFT, _FULL_STALL * MAX_LIFT)

    # The forces are averaged over a wingbeat, so that the view does not bob.
    lift = thrust = 0.0
    stroke = flap * _FULL_STROKE * min(speed / _HOVER_SPEED, 1.0) ** 2  # A slow wing stalls on a full stroke.
    samples = _PHASE_SAMPLES if flap > 0 else 1
    for k in range(samples):
        phase = pi * (k + 0.5) / samples  # The other half of the beat mirrors this one.
        # These are newtons across and along the path, at this flap angle and flap rate.
        phase_lift, phase_thrust, _ = forces(
            bird, speed, angle + ZERO_LIFT_ANGLE, spread, stroke * sin(phase), stroke * _WINGBEAT * cos(phase)
        )
        lift += phase_lift / samples
        thrust += phase_thrust / samples
    # Symmetric strokes lift almost nothing from rest. The assist stands in for folding on the upstroke.
    assist = GRAVITY * flap * max(1 - (speed / _HOVER_SPEED) ** 2, 0.0)
    unassisted = add_scaled(scaled(load_vector(body.up), lift / bird.mass), forward, thrust / bird.mass)
    pushed_forward = add_scaled(unassisted, horizontal_direction(forward), _FORWARD_ASSIST * assist)
    return add_scaled(pushed_forward, UP, assist)
