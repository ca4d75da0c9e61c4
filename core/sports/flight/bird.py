"""A body carried by the drag of its wings (Soiffer and Cheng, "Bird-like Flight in Virtual Reality").

Each point of a wing is pushed along the wing's normal by 0.5 C A u^2, where u is its own speed through
the air that way.
"""

from math import atan2, pi, radians

from ...geometry.quaternions import from_axis_angle, rotate
from ...geometry.vectors import (
    UP,
    ZERO,
    Vector,
    add,
    add_scaled,
    clamp,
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
    weighted_sum,
)
from ...physics.collision.scene_bvh import SceneBvh
from ...runtime.arrays import Floats, Record
from ...runtime.kernels import inline, kernel
from .air import Air, velocity_at
from .contact import is_airborne, move
from .gestures import SHOULDERS, hand_for
from .settings import SMOOTH
from .state import BANK, CHORD, DT, FLAP, ROOT, SPAN, SPEED, SPIN
from .wing import GRAVITY

_DRAG = 5.0  # C, in kg/m^3
_ALONG_SPAN, _ALONG_CHORD = 8, 4
_FEATHERED = 0.03  # Air from above passes between the feathers. Without that, flapping lifts nothing.
_FLEX, _MOST_FLEX = 0.018, 0.16  # A downstroke bends the back edge up, in radians for each m/s.
_EDGE_DRAG, _RUFFLED_DRAG = 0.003, 1.0  # a metre: forwards, and backwards against the feathers
_FASTEST_ARM = 100.0  # m/s, however it is amplified
_WEATHERVANE = 3.0  # a second
_GYRATION, _KEEL = 0.6, 0.4  # metres: the body's radius of gyration, and how far its weight hangs down


@kernel
def fly_bird(body: Record, player: Record, rules: Record, air: Air, world: SceneBvh) -> None:
    body.beat, body.stroke = player.stick_beat + pi / 2, max(player.stick[FLAP], player.effort)
    if not is_airborne(body, DT):
        store_vector(player.spin, ZERO)
        return
    forward, up = load_vector(body.forward), load_vector(body.up)
    if rules.no_torque:
        forward, up = horizontal_direction(forward), UP
    axes = cross(forward, up), forward, up
    through_air = subtract(load_vector(body.velocity), velocity_at(air, load_vector(body.place)))
    own = dot(through_air, axes[0]), dot(through_air, forward), dot(through_air, up)
    body.airspeed = length(through_air)

    spin = load_vector(player.spin)
    left = _wing_drag(player.wings[0], -1.0, own, spin, rules.amplify, _has_wing(0, rules))
    right = _wing_drag(player.wings[1], 1.0, own, spin, rules.amplify, _has_wing(1, rules))
    across = normalized(add(left[2], right[2]))
    edgewise = add_scaled(own, across, -dot(own, across))
    # The drag is stiff. A linearly implicit step is stable, and leaves steady flight exact.
    inertia = rules.mass / DT + left[3] + right[3]
    push = scaled(edgewise, -min(_EDGE_DRAG * length(edgewise), 1 / DT))
    for force, _, normal, _, _ in (left, right):
        bending = add_scaled(force, normal, -dot(force, normal))
        push = add_scaled(
            add_scaled(push, normal, dot(force, normal) / rules.mass), bending, 1 / (DT * inertia)
        )
    ruffled = min(_RUFFLED_DRAG * min(own[1], 0.0) ** 2, abs(own[1]) / DT)
    change = add_scaled(
        weighted_sum(axes, (push[0], push[1] + rules.thrust + ruffled, push[2])), UP, -GRAVITY
    )
    body.stall = ramp(own[1], 4.0, 1.0) * (1 - body.controls[FLAP])
    explicit = change
    for _, _, normal, stiffness, _ in (left, right):
        normal = weighted_sum(axes, normal)
        change = add_scaled(change, normal, -dot(explicit, normal) * stiffness / inertia)
    store_vector(body.force, add_scaled(change, UP, GRAVITY))

    if rules.no_torque:
        store_vector(player.spin, ZERO)
    else:
        righting = scaled((-axes[1][2], axes[0][2], 0.0), rules.mass * GRAVITY * _KEEL)
        inertia = rules.mass * _GYRATION**2
        torque = add_scaled(add(add(left[1], right[1]), righting), spin, -3 * inertia)
        spin = add_scaled(spin, torque, DT / (inertia + DT * (left[4] + right[4])))
        store_vector(player.spin, spin)
        tumble = from_axis_angle(normalized(weighted_sum(axes, spin)), length(spin) * DT)
        forward, up = rotate(tumble, forward), rotate(tumble, up)
    # The tail turns the body into a sideslip, which is how a bank becomes a turn.
    cap = radians(rules.turn_rate if rules.turning == SMOOTH else 360.0)
    yaw = from_axis_angle(up, clamp(_WEATHERVANE * atan2(-own[0], max(own[1], 4.0)), -cap, cap) * DT)
    forward = normalized(rotate(yaw, add_scaled(forward, up, -dot(forward, up))))
    store_vector(body.forward, forward)
    store_vector(
        body.up,
        rotate(from_axis_angle(forward, body.controls[BANK]), UP) if rules.no_torque else normalized(up),
    )
    move(body, world, scaled(change, DT), DT)


@inline
def _has_wing(side: int, rules: Record) -> bool:
    return not rules.one_wing or hand_for(side, rules) == side


@inline
def _wing_drag(
    wing: Floats, sign: float, through_air: Vector, body_spin: Vector, amplify: float, present: bool
) -> tuple[Vector, Vector, Vector, float, float]:
    """In body axes: the force, the torque, the wing's normal, and how the two grow with speed and spin."""
    span, chord = load_vector(wing[SPAN]), load_vector(wing[CHORD])
    flat = scaled(cross(chord, span), sign)
    half_drag = 0.5 * _DRAG * length(flat) / (_ALONG_SPAN * _ALONG_CHORD) if present else 0.0
    normal, ahead = normalized(flat), scaled(normalized(chord), -1.0)
    force = torque = ZERO
    stiffness = turning_stiffness = 0.0
    for i in range(_ALONG_SPAN):
        for j in range(_ALONG_CHORD):
            offset = add_scaled(scaled(span, (i + 0.5) / _ALONG_SPAN), chord, (j + 0.5) / _ALONG_CHORD)
            arm = scaled(add(load_vector(wing[SPEED]), cross(load_vector(wing[SPIN]), offset)), amplify)
            arm = scaled(arm, min(_FASTEST_ARM / (length(arm) + 1e-9), 1.0))
            lever = add_scaled(add(load_vector(wing[ROOT]), offset), UP, -SHOULDERS)
            # The body balances under the middle of the chord.
            lever = lever[0], (j + 0.5 - _ALONG_CHORD / 2) / _ALONG_CHORD * chord[1], lever[2]
            sinking = -dot(add(add(through_air, arm), cross(body_spin, lever)), normal)
            load = half_drag * abs(sinking) * (1.0 if sinking > 0 else _FEATHERED)
            flexed = add_scaled(normal, ahead, clamp(-_FLEX * dot(arm, normal), 0.0, _MOST_FLEX))
            force = add_scaled(force, flexed, load * sinking)
            torque = add_scaled(torque, cross(lever, flexed), load * sinking)
            stiffness += 2 * load
            turning_stiffness += 2 * load * dot(lever, lever)
    return force, torque, normal, stiffness, turning_stiffness
