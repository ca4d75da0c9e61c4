"""Bird mode: a body that is carried by the drag of its wings.

Each element of a wing is pushed along the wing's normal by 0.5 C A u^2, where A is its area and u is its own
speed through the air along that normal (Soiffer and Cheng, "Bird-like Flight in Virtual Reality").
Units are SI, and body axes are X right, Y forward and Z up.

`rules` are the flight's settings as numbers. `amplify` is a factor on the arms' speed, `thrust` is a steady
push in m/s², and with `no_torque` the wings never tip the body. `ramp(value, a, b)` runs from 0 at a to 1 at
b, and is clamped.
"""

from math import atan2, pi, radians
from typing import NamedTuple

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
from ...runtime.arrays import Floats
from ...runtime.kernels import inline, kernel
from .air import Air, velocity_at
from .contact import move_and_slide, update_take_off
from .gestures import SHOULDER_HEIGHT, controlling_hand
from .settings import SMOOTH
from .state import ANGULAR_VELOCITY, BANK, CHORD, DT, FLAP, ROOT, SPAN, VELOCITY, Body, PackedRules, Player
from .wing import GRAVITY

_DRAG = 5.0  # C, in kg/m³
_SPAN_ELEMENTS, _CHORD_ELEMENTS = 8, 4
# The fraction of the drag on an upstroke, when air passes between the feathers. At 1, flapping lifts nothing.
_UPSTROKE_DRAG = 0.03
_FLEX = 0.018  # radians by which a downstroke bends the trailing edge up, for each m/s. It gives the thrust.
_MAX_FLEX = 0.16  # rad
_EDGEWISE_DRAG = 0.003  # 1/m, in the plane of the wings
_BACKWARD_DRAG = 1.0  # 1/m, when moving tail first
_MAX_ARM_SPEED = 100.0  # m/s, after amplifying
# A flexed wing's thrust grows with the airspeed, so extreme wings would otherwise speed up without limit.
_THRUST_FADE_SPEED, _NO_THRUST_SPEED = 100.0, 150.0  # m/s
_STALL_ONSET_SPEED, _FULL_STALL_SPEED = 4.0, 1.0  # m/s forward
_WEATHERVANE_RATE = 3.0  # 1/s
_MIN_SIDESLIP_SPEED = 4.0  # m/s forward, so that the sideslip angle stays small in slow flight
_MAX_SNAP_YAW_RATE = 360.0  # degrees a second, when the view turns in snaps
_RADIUS_OF_GYRATION = 0.6  # m
_KEEL_DEPTH = 0.4  # m by which the centre of mass hangs under the wings
_ANGULAR_DAMPING = 3  # 1/s


class _WingDrag(NamedTuple):
    """The air's load on one wing, in body axes."""

    force: Vector  # N
    torque: Vector  # N m
    normal: Vector  # the wing's unit normal
    damping: float  # the derivative of the force by speed, kg/s
    angular_damping: float  # the derivative of the torque by angular speed, kg m²/s


@kernel
def fly_bird(body: Body, player: Player, rules: PackedRules, air: Air, colliders: SceneBvh) -> None:
    """Advance the player's body by one step of `DT`, under gravity and the drag of `player.wings`."""
    # The wingbeat's phase and amplitude are for drawing only.
    body.beat = player.stick_beat + pi / 2
    body.stroke = max(player.stick[FLAP], player.effort)
    if not update_take_off(body, DT):  # It is still perched, or has crashed.
        store_vector(player.angular_velocity, ZERO)
        return
    forward, up = load_vector(body.forward), load_vector(body.up)
    if rules.no_torque:
        forward = horizontal_direction(forward)
        up = UP
    axes = cross(forward, up), forward, up
    through_air = subtract(load_vector(body.velocity), velocity_at(air, load_vector(body.place)))
    local_velocity = dot(through_air, axes[0]), dot(through_air, forward), dot(through_air, up)
    body.airspeed = length(through_air)

    # The acceleration from the air, in body axes.
    angular_velocity = load_vector(player.angular_velocity)
    has_left, has_right = _has_wing(0, rules), _has_wing(1, rules)
    left = _wing_drag(player.wings[0], -1.0, local_velocity, angular_velocity, rules.amplify, has_left)
    right = _wing_drag(player.wings[1], 1.0, local_velocity, angular_velocity, rules.amplify, has_right)
    mean_normal = normalized(add(left.normal, right.normal))
    edgewise = add_scaled(local_velocity, mean_normal, -dot(local_velocity, mean_normal))
    # The drag is stiff. A linearly implicit Euler step is stable, and leaves steady flight exact.
    implicit_mass = rules.mass / DT + left.damping + right.damping  # kg/s
    local = scaled(edgewise, -min(_EDGEWISE_DRAG * length(edgewise), 1 / DT))
    thrust_fraction = 1 - ramp(body.airspeed, _THRUST_FADE_SPEED, _NO_THRUST_SPEED)
    for wing in (left, right):
        tangential = add_scaled(wing.force, wing.normal, -dot(wing.force, wing.normal))
        local = add_scaled(local, wing.normal, dot(wing.force, wing.normal) / rules.mass)
        local = add_scaled(local, tangential, thrust_fraction / (DT * implicit_mass))
    backward_drag = min(_BACKWARD_DRAG * min(local_velocity[1], 0.0) ** 2, abs(local_velocity[1]) / DT)

    # In world axes, with gravity, and then the implicit correction along each wing's normal.
    acceleration = weighted_sum(axes, (local[0], local[1] + rules.thrust + backward_drag, local[2]))
    acceleration = add_scaled(acceleration, UP, -GRAVITY)
    body.stall = ramp(local_velocity[1], _STALL_ONSET_SPEED, _FULL_STALL_SPEED) * (1 - body.controls[FLAP])
    acceleration = _implicit_acceleration(acceleration, axes, left, right, rules.mass)
    store_vector(body.force, add_scaled(acceleration, UP, GRAVITY))

    if rules.no_torque:
        store_vector(player.angular_velocity, ZERO)
    else:
        # The weight hangs below the wings, so it rights the body like a keel.
        righting = scaled((-axes[1][2], axes[0][2], 0.0), rules.mass * GRAVITY * _KEEL_DEPTH)
        inertia = rules.mass * _RADIUS_OF_GYRATION**2
        torque = add(add(left.torque, right.torque), righting)
        torque = add_scaled(torque, angular_velocity, -_ANGULAR_DAMPING * inertia)
        implicit_inertia = inertia + DT * (left.angular_damping + right.angular_damping)
        angular_velocity = add_scaled(angular_velocity, torque, DT / implicit_inertia)
        store_vector(player.angular_velocity, angular_velocity)
        axis = normalized(weighted_sum(axes, angular_velocity))
        rotation = from_axis_angle(axis, length(angular_velocity) * DT)
        forward, up = rotate(rotation, forward), rotate(rotation, up)

    # The tail yaws the body into a sideslip, which is how a bank becomes a turn.
    max_yaw_rate = radians(rules.turn_rate if rules.turning == SMOOTH else _MAX_SNAP_YAW_RATE)
    sideslip = atan2(-local_velocity[0], max(local_velocity[1], _MIN_SIDESLIP_SPEED))
    yaw = from_axis_angle(up, clamp(_WEATHERVANE_RATE * sideslip, -max_yaw_rate, max_yaw_rate) * DT)
    forward = normalized(rotate(yaw, add_scaled(forward, up, -dot(forward, up))))
    store_vector(body.forward, forward)
    up = rotate(from_axis_angle(forward, body.controls[BANK]), UP) if rules.no_torque else normalized(up)
    store_vector(body.up, up)
    move_and_slide(body, colliders, scaled(acceleration, DT), DT)  # It may land or crash.


@inline
def _implicit_acceleration(
    explicit: Vector, axes: tuple[Vector, Vector, Vector], left: _WingDrag, right: _WingDrag, mass: float
) -> Vector:
    """Return the acceleration of a linearly implicit Euler step, in world axes, given the explicit one.

    Each wing damps the change of speed along its own normal. The two are solved together, as a 2 x 2 system,
    since correcting each alone is unstable when the wings are at an angle to each other.
    """
    left_normal, right_normal = weighted_sum(axes, left.normal), weighted_sum(axes, right.normal)
    left_fraction = left.damping / (mass / DT + left.damping)
    right_fraction = right.damping / (mass / DT + right.damping)
    left_alone = left_fraction * dot(explicit, left_normal)
    right_alone = right_fraction * dot(explicit, right_normal)
    cosine = dot(left_normal, right_normal)
    determinant = 1 - cosine**2 * left_fraction * right_fraction
    left_correction = (left_alone - cosine * left_fraction * right_alone) / determinant
    right_correction = (right_alone - cosine * right_fraction * left_alone) / determinant
    return add_scaled(add_scaled(explicit, left_normal, -left_correction), right_normal, -right_correction)


@inline
def _has_wing(side: int, rules: PackedRules) -> bool:
    """Return whether side 0 (left) or 1 (right) has a wing. With `one_wing`, an unused arm has none."""
    return not rules.one_wing or controlling_hand(side, rules) == side


@inline
def _wing_drag(
    wing: Floats,
    sign: float,
    body_velocity: Vector,
    body_angular_velocity: Vector,
    amplify: float,
    is_present: bool,
) -> _WingDrag:
    """Return the sum of the loads on a wing's elements.

    The rows of `wing` are its front root corner, its two edges, and that corner's motion on the body.
    `sign` is -1 for the left wing and 1 for the right, and `body_velocity` is relative to the air.
    A wing that is not present has its normal, but no load.
    """
    span, chord = load_vector(wing[SPAN]), load_vector(wing[CHORD])
    area_vector = scaled(cross(chord, span), sign)
    element_count = _SPAN_ELEMENTS * _CHORD_ELEMENTS
    element_drag = 0.5 * _DRAG * length(area_vector) / element_count if is_present else 0.0
    normal = normalized(area_vector)
    ahead = scaled(normalized(chord), -1.0)
    force = torque = ZERO
    damping = angular_damping = 0.0
    for i in range(_SPAN_ELEMENTS):
        for j in range(_CHORD_ELEMENTS):
            offset = add_scaled(scaled(span, (i + 0.5) / _SPAN_ELEMENTS), chord, (j + 0.5) / _CHORD_ELEMENTS)
            root_velocity = load_vector(wing[VELOCITY])
            swing = cross(load_vector(wing[ANGULAR_VELOCITY]), offset)
            arm_velocity = scaled(add(root_velocity, swing), amplify)
            arm_velocity = scaled(arm_velocity, min(_MAX_ARM_SPEED / (length(arm_velocity) + 1e-9), 1.0))
            lever = add_scaled(add(load_vector(wing[ROOT]), offset), UP, -SHOULDER_HEIGHT)
            # The centre of mass is taken to be under the middle of the chord.
            lever = lever[0], (j + 0.5 - _CHORD_ELEMENTS / 2) / _CHORD_ELEMENTS * chord[1], lever[2]
            velocity = add(add(body_velocity, arm_velocity), cross(body_angular_velocity, lever))
            sink_speed = -dot(velocity, normal)
            force_per_speed = element_drag * abs(sink_speed) * (1.0 if sink_speed > 0 else _UPSTROKE_DRAG)
            flex = clamp(-_FLEX * dot(arm_velocity, normal), 0.0, _MAX_FLEX)
            flexed_normal = add_scaled(normal, ahead, flex)
            force = add_scaled(force, flexed_normal, force_per_speed * sink_speed)
            torque = add_scaled(torque, cross(lever, flexed_normal), force_per_speed * sink_speed)
            damping += 2 * force_per_speed
            angular_damping += 2 * force_per_speed * dot(lever, lever)
    return _WingDrag(force, torque, normal, damping, angular_damping)
