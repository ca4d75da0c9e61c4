"""A body carried by the drag of its wings (Soiffer and Cheng, "Bird-like Flight in Virtual Reality").

Each point of a wing is pushed along the wing's normal by 0.5 C A u^2, where u is its own speed through
the air that way.
"""

from math import atan2, pi, radians

from ...geometry.quaternions import about, turned
from ...geometry.vectors import (
    UP,
    ZERO,
    Vector,
    along,
    clamp,
    cross,
    dot,
    length,
    level,
    minus,
    mixed,
    plus,
    put,
    ramp,
    scaled,
    unit,
    vector,
)
from ...physics.collision.scene_bvh import World
from ...runtime.arrays import Floats, Record
from ...runtime.kernels import inner, kernel
from .air import Air, velocity_at
from .contact import is_airborne, move
from .gestures import SHOULDERS, hand_for
from .settings import SMOOTH
from .state import BANK, CHORD, FLAP, ROOT, SPAN, SPEED, SPIN, STEP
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
def fly_bird(body: Record, player: Record, rules: Record, air: Air, world: World) -> None:
    body.beat, body.stroke = player.stick_beat + pi / 2, max(player.stick[FLAP], player.effort)
    if not is_airborne(body, STEP):
        put(player.spin, ZERO)
        return
    forward, up = vector(body.forward), vector(body.up)
    if rules.no_torque:
        forward, up = level(forward), UP
    axes = cross(forward, up), forward, up
    through_air = minus(vector(body.velocity), velocity_at(air, vector(body.place)))
    own = dot(through_air, axes[0]), dot(through_air, forward), dot(through_air, up)
    body.airspeed = length(through_air)

    spin = vector(player.spin)
    left = _wing_drag(player.wings[0], -1.0, own, spin, rules.amplify, _has_wing(0, rules))
    right = _wing_drag(player.wings[1], 1.0, own, spin, rules.amplify, _has_wing(1, rules))
    across = unit(plus(left[2], right[2]))
    edgewise = along(own, across, -dot(own, across))
    # The drag is stiff. A linearly implicit step is stable, and leaves steady flight exact.
    inertia = rules.mass / STEP + left[3] + right[3]
    push = scaled(edgewise, -min(_EDGE_DRAG * length(edgewise), 1 / STEP))
    for force, _, normal, _, _ in (left, right):
        bending = along(force, normal, -dot(force, normal))
        push = along(along(push, normal, dot(force, normal) / rules.mass), bending, 1 / (STEP * inertia))
    ruffled = min(_RUFFLED_DRAG * min(own[1], 0.0) ** 2, abs(own[1]) / STEP)
    change = along(mixed(axes, (push[0], push[1] + rules.thrust + ruffled, push[2])), UP, -GRAVITY)
    body.stall = ramp(own[1], 4.0, 1.0) * (1 - body.controls[FLAP])
    explicit = change
    for _, _, normal, stiffness, _ in (left, right):
        normal = mixed(axes, normal)
        change = along(change, normal, -dot(explicit, normal) * stiffness / inertia)
    put(body.force, along(change, UP, GRAVITY))

    if rules.no_torque:
        put(player.spin, ZERO)
    else:
        righting = scaled((-axes[1][2], axes[0][2], 0.0), rules.mass * GRAVITY * _KEEL)
        inertia = rules.mass * _GYRATION**2
        torque = along(plus(plus(left[1], right[1]), righting), spin, -3 * inertia)
        spin = along(spin, torque, STEP / (inertia + STEP * (left[4] + right[4])))
        put(player.spin, spin)
        tumble = about(unit(mixed(axes, spin)), length(spin) * STEP)
        forward, up = turned(tumble, forward), turned(tumble, up)
    # The tail turns the body into a sideslip, which is how a bank becomes a turn.
    cap = radians(rules.turn_rate if rules.turning == SMOOTH else 360.0)
    yaw = about(up, clamp(_WEATHERVANE * atan2(-own[0], max(own[1], 4.0)), -cap, cap) * STEP)
    forward = unit(turned(yaw, along(forward, up, -dot(forward, up))))
    put(body.forward, forward)
    put(body.up, turned(about(forward, body.controls[BANK]), UP) if rules.no_torque else unit(up))
    move(body, world, scaled(change, STEP), STEP)


@inner
def _has_wing(side: int, rules: Record) -> bool:
    return not rules.one_wing or hand_for(side, rules) == side


@inner
def _wing_drag(
    wing: Floats, sign: float, through_air: Vector, body_spin: Vector, amplify: float, present: bool
) -> tuple[Vector, Vector, Vector, float, float]:
    """In body axes: the force, the torque, the wing's normal, and how the two grow with speed and spin."""
    span, chord = vector(wing[SPAN]), vector(wing[CHORD])
    flat = scaled(cross(chord, span), sign)
    half_drag = 0.5 * _DRAG * length(flat) / (_ALONG_SPAN * _ALONG_CHORD) if present else 0.0
    normal, ahead = unit(flat), scaled(unit(chord), -1.0)
    force = torque = ZERO
    stiffness = turning_stiffness = 0.0
    for i in range(_ALONG_SPAN):
        for j in range(_ALONG_CHORD):
            offset = along(scaled(span, (i + 0.5) / _ALONG_SPAN), chord, (j + 0.5) / _ALONG_CHORD)
            arm = scaled(plus(vector(wing[SPEED]), cross(vector(wing[SPIN]), offset)), amplify)
            arm = scaled(arm, min(_FASTEST_ARM / (length(arm) + 1e-9), 1.0))
            lever = along(plus(vector(wing[ROOT]), offset), UP, -SHOULDERS)
            # The body balances under the middle of the chord.
            lever = lever[0], (j + 0.5 - _ALONG_CHORD / 2) / _ALONG_CHORD * chord[1], lever[2]
            sinking = -dot(plus(plus(through_air, arm), cross(body_spin, lever)), normal)
            load = half_drag * abs(sinking) * (1.0 if sinking > 0 else _FEATHERED)
            flexed = along(normal, ahead, clamp(-_FLEX * dot(arm, normal), 0.0, _MOST_FLEX))
            force = along(force, flexed, load * sinking)
            torque = along(torque, cross(lever, flexed), load * sinking)
            stiffness += 2 * load
            turning_stiffness += 2 * load * dot(lever, lever)
    return force, torque, normal, stiffness, turning_stiffness
