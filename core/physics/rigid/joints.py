"""Joint limits, and the torques that slow a limp joint or make it follow its animation.

Every joint is a ball, so none has a gimbal to lock. Limits bound its swing, as a rotation vector, and its
twist. Torques are implicit (Tan, Liu and Turk 2011, "Stable proportional-derivative controllers"): the step
times the damping is added to the joint's inertia. `qpos`, `qvel`, `armature` (dof_armature) and `forces`
(qfrc_applied) are MuJoCo's arrays.

A limb points along its own Y axis (FORWARD). Its socket is its rotation in its parent when its three angles
(bend, side bend and twist) are zero. Its bounds are its limits, widened to take in its animation. `strength`
is how firmly it follows that animation, and `vigour` is the fraction of this that a knockdown has left.

An actor is a ragdoll or a prop, and a root is a body with no parent, which has a free joint. A body has a
`model` (its build), a `control` (what is asked of it in this frame) and a `state`. Its `scale` is its actor's
size over a person's. `ramp` goes from 0 to 1 as its first argument goes between the other two.
"""

from math import atan2, hypot, sin, sqrt

from ...geometry.quaternions import (
    Quaternion,
    from_axis_angle,
    from_rotation_vector,
    inverse,
    load_quaternion,
    multiply,
    nlerp,
    rotate,
    to_rotation_vector,
    wrap_angle,
)
from ...geometry.vectors import (
    FORWARD,
    ZERO,
    Vector,
    add,
    add_scaled,
    clamp,
    cross,
    length,
    lerp,
    load_row,
    load_vector,
    normalized,
    perpendicular,
    ramp,
    scaled,
    store_vector,
    subtract,
)
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline
from .actor import ANIMATED
from .sagging import tipping_torque
from .state import STANDARD_GRAVITY, ActorState, Body, Clock

AXIS_OF_ANGLE = 0, 2, 1  # Bend, side bend and twist are about a limb's X, Z and Y.

# All numbers are for an actor of a person's size, and are scaled for others.

# Limits
_MAX_SWING, _MIN_TWIST_DIVISOR = 2.9, 0.03  # These keep gradients finite where a limb points backwards.
_ANIMATION_SLACK = 0.1  # rad by which a joint at full strength may overshoot an animation beyond its limits
_BEYOND_ANGLE = 0.03  # rad past a bound, at which a joint counts as beyond it
_JAM_TIME = 0.5  # s beyond a bound, after which it counts as jammed
_RETURN_START, _RETURN_END = 0.35, 0.01  # rad past a bound, between which it is turned back by force
_RETURN_SPEED = 1.5  # rad/s
_LIMIT_LEVER = 0.15  # m from the joint to the contact that stands for a limit
_LIMIT_LOOKAHEAD = 1.5  # steps
_AIRBORNE_BLOW = 0.3  # the fraction of its actor's top speed that may strike a limb far from the scene

# Locked axes
_UNYIELDING = 3000.0  # times a joint's own inertia
_LOCK_CORRECTION = 0.7  # the fraction of the error that is undone in a step
_FOLLOWING_LOCK_SPEED, _LIMP_LOCK_SPEED = 10, 1.5  # the top speed of that correction, in _RETURN_SPEED
_LOCK_SPEED_GAIN = 0.6  # and this fraction of the joint's own speed more

# Limp joints. Friction and tone are in units of gravity's torque on the limb when it is level.
_DRY_FRICTION = 1.6  # at full stiffness
_SETTLED_FRICTION = 2  # more, once the actor has lain still
_SETTLING_START, _SETTLING_END = 0.7, 2.5  # s of stillness
_STICKING_SPEED = 0.004  # rad/s, under which dry friction acts as a damper
_MOVING_SPEED = 1.5  # rad/s
_VISCOSITY = 12  # 1/s more, at full stiffness
_QUADRATIC_DRAG = 0.15  # 1/rad
_MUSCLE_TONE = 1.4  # for each radian from the relaxed bend, at full stiffness
_ROLLING_RESISTANCE, _SOFT_ROLLING_RESISTANCE = 0.01, 0.1  # of a root, and more of one on a soft body
_MAX_ROTATION_PER_STEP = 0.25  # rad, beyond which a root is braked

# Following an animation
_JOINT_FREQUENCY, _ROOT_FREQUENCY = 30.0, 12.0  # rad/s: the springs' natural frequencies at full strength
_MAX_ANGULAR_CATCH_UP = 8  # rad/s
_MAX_CATCH_UP = 3  # m/s


@inline
def _swing_twist(rotation: Quaternion) -> Vector:
    """Return a joint's bend, side bend and twist. The first two are the rotation vector of its swing."""
    x, y, z = rotate(rotation, FORWARD)
    angle_per_sine = atan2(hypot(x, z), y) / (hypot(x, z) + 1e-30)
    return z * angle_per_sine, -x * angle_per_sine, wrap_angle(2 * atan2(rotation[2], rotation[0]))


@inline
def _angle_gradients(rotation: Quaternion) -> tuple[Vector, Vector, Vector]:
    """Return the gradients of bend, side bend and twist against a small rotation in the socket."""
    limb = rotate(rotation, FORWARD)
    swing = min(atan2(hypot(limb[0], limb[2]), limb[1]), _MAX_SWING)
    axis = perpendicular(cross(FORWARD, limb), FORWARD)
    tilt = cross(axis, FORWARD)
    azimuthal = scaled(cross(limb, axis), (swing + 1e-9) / sin(swing + 1e-9))
    return (
        add_scaled(scaled(axis, axis[0]), azimuthal, -tilt[0]),
        add_scaled(scaled(axis, axis[2]), azimuthal, -tilt[2]),
        scaled(add(FORWARD, limb), 1 / max(1 + limb[1], _MIN_TWIST_DIVISOR)),
    )


@inline
def is_locked(body: Body, angle: int) -> int:
    """Return whether an angle (0 to 2) is held: the joint has no such freedom, or is being turned back."""
    return body.state.is_returning or body.model.limits[angle, 0] == body.model.limits[angle, 1]


@inline
def update_joint_state(body: Body, vigour: float, clock: Clock, qpos: Floats) -> None:
    """Measure a joint's angles, widen its bounds to take in its animation, and see whether it is stuck.

    The results go in `body.state`. A joint that is far or long out of bounds is marked `is_returning`.
    """
    model, control, state = body.model, body.control, body.state
    to_socket = inverse(load_quaternion(model.socket))
    strength = min(control.strength, 1.0) * vigour
    angles = targets = _swing_twist(multiply(to_socket, load_quaternion(qpos[model.qpos_address :])))
    if strength:
        start = load_quaternion(control.target_rotations[0])
        end = load_quaternion(control.target_rotations[1])
        targets = _swing_twist(multiply(to_socket, nlerp(start, end, clock.frame_fraction)))
    excess = 0.0
    for angle in range(3):
        low, high = model.limits[angle, 0], model.limits[angle, 1]
        if strength and low == high:
            low = high = targets[angle]
        elif strength:
            low = min(low, targets[angle] - _ANIMATION_SLACK * strength)
            high = max(high, targets[angle] + _ANIMATION_SLACK * strength)
        state.angles[angle] = angles[angle]
        state.bounds[angle, 0], state.bounds[angle, 1] = low, high
        excess = max(excess, low - angles[angle], angles[angle] - high)
    state.time_beyond_bounds = state.time_beyond_bounds + clock.dt if excess > _BEYOND_ANGLE else 0.0
    is_jammed = state.time_beyond_bounds > _JAM_TIME * sqrt(model.scale)
    state.was_jammed |= is_jammed and not state.is_returning
    state.is_returning = excess > _RETURN_START or is_jammed or (state.is_returning and excess > _RETURN_END)


@inline
def add_limit_contacts(
    bodies: Records, index: int, actor: ActorState, dt: float, contacts: Records, count: int
) -> int:
    """Append a contact for each bound that a joint may reach within the step. Return the new count.

    A limit is a frictionless contact between the body and its parent, at the end of a lever. The joint is
    that of body `index`, and `count` rows of `contacts` are in use.
    """
    body: Body = bodies[index]
    model, state = body.model, body.state
    parent = bodies[model.parent].state
    socket = multiply(load_quaternion(parent.rotation), load_quaternion(model.socket))
    lever = _LIMIT_LEVER * model.scale
    # A blow can rotate a short limb far within one step.
    blow = actor.top_speed * (1 if state.is_near or parent.is_near else _AIRBORNE_BLOW) + sqrt(model.scale)
    spare_speed = blow / min(model.bounding_radius, 2 * lever)
    speed = length(subtract(load_vector(state.angular_velocity), load_vector(parent.angular_velocity)))
    reach = dt * (_LIMIT_LOOKAHEAD * speed + spare_speed)
    for angle in range(3):
        for end in range(0 if is_locked(body, angle) else 2):  # the low bound, and then the high one
            sign = 1.0 - 2 * end
            contact = contacts[count]
            limit = sign * state.bounds[angle, end]
            if sign * state.angles[angle] - limit > reach:
                continue
            gradient = _angle_gradients(multiply(inverse(socket), load_quaternion(state.rotation)))[angle]
            axis = rotate(socket, normalized(gradient))
            arm = perpendicular(ZERO, axis)
            contact.first, contact.second = model.parent, index
            contact.is_limit = 1
            contact.gap = (sign * state.angles[angle] - limit) * lever / length(gradient)
            contact.friction = contact.restitution = 0.0
            contact.depenetration_speed = _RETURN_SPEED * lever / sqrt(model.scale)
            store_vector(contact.position, add_scaled(load_vector(state.position), arm, lever))
            store_vector(contact.normal, scaled(cross(axis, arm), sign))
            store_vector(contact.surface_velocity, ZERO)
            count += 1
    return count


@inline
def _hold_locked_axes(
    body: Body, is_following: bool, clock: Clock, qpos: Floats, qvel: Floats, armature: Floats, forces: Floats
) -> None:
    """Hold each axis that a joint lacks by a huge inertia, which costs the solver nothing.

    A whole joint that is far out of bounds is held so too, while it is turned back the short way.
    `is_following` means that it follows its animation, and may then be corrected faster.
    """
    model, state = body.model, body.state
    bend = clamp(state.angles[0], state.bounds[0, 0], state.bounds[0, 1])
    side = clamp(state.angles[1], state.bounds[1, 0], state.bounds[1, 1])
    twist = clamp(state.angles[2], state.bounds[2, 0], state.bounds[2, 1])
    allowed = multiply(from_rotation_vector((bend, 0.0, side)), from_axis_angle(FORWARD, twist))
    to_body = inverse(load_quaternion(qpos[model.qpos_address :]))
    error = to_rotation_vector(multiply(to_body, multiply(load_quaternion(model.socket), allowed)))
    max_speed = (
        _RETURN_SPEED * (_FOLLOWING_LOCK_SPEED if is_following else _LIMP_LOCK_SPEED) / sqrt(model.scale)
    )
    max_speed += (
        0.0 if state.is_returning else _LOCK_SPEED_GAIN * length(load_vector(qvel[model.dof_address :]))
    )
    target_velocity = _clamp_length(scaled(error, _LOCK_CORRECTION / clock.dt), max_speed)
    for angle, axis in enumerate(AXIS_OF_ANGLE):
        if is_locked(body, angle):
            dof = model.dof_address + axis
            armature[dof] = _UNYIELDING * model.inertia
            forces[dof] = armature[dof] / clock.dt * (target_velocity[axis] - qvel[dof])


@inline
def _clamp_length(vector: Vector, max_length: float) -> Vector:
    """Return the vector, shortened to `max_length` if it is longer."""
    return scaled(vector, min(1.0, max_length / (length(vector) + 1e-30)))


@inline
def _add_damper(
    dof: int, damping: float, target: Vector, dt: float, qvel: Floats, armature: Floats, forces: Floats
) -> None:
    """Add an implicit damper that draws the three velocities from `dof` on towards `target`."""
    for axis in range(3):
        armature[dof + axis] += dt * damping
        forces[dof + axis] += damping * (target[axis] - qvel[dof + axis])


@inline
def set_joint_forces(
    body: Body, actor: ActorState, clock: Clock, qpos: Floats, qvel: Floats, armature: Floats, forces: Floats
) -> None:
    """Set a joint's forces and armature for one step: passive ones, then following, then locked axes.

    This also sets `actor.has_moving_joint` if the joint turns fast.
    """
    model, control, state = body.model, body.control, body.state
    is_root = model.parent < 0
    dt = clock.dt
    tempo = 1 / sqrt(model.scale)  # the factor on a person's frequencies
    vigour = actor.vigour
    angular_dof = model.dof_address + 3 * is_root  # A root's free joint starts with its translation.
    rotation = load_quaternion(qpos[model.qpos_address + 3 * is_root :])
    for dof in range(model.dof_address, angular_dof + 3):
        armature[dof] = 0.0 if is_root else model.armature
        forces[dof] = 0.0
    speed = length(load_vector(qvel[angular_dof:]))

    if not is_root:
        # Dry friction lets it come to rest, and drag that grows with speed tames a whip.
        # This goes from 0 to 1 as a limp actor lies still.
        settled = (
            0
            if control.strength * vigour
            else ramp(actor.quiet_time * tempo, _SETTLING_START, _SETTLING_END) ** 2
        )
        friction = _DRY_FRICTION * model.stiffness**2 + _SETTLED_FRICTION * settled
        dry = friction * model.mass_moment * STANDARD_GRAVITY / (speed + _STICKING_SPEED * tempo)
        actor.has_moving_joint |= speed > _MOVING_SPEED * tempo
        dry *= 1 - min(2 * control.strength * vigour, 1.0)
        viscous = model.inertia * ((1 + _VISCOSITY * model.stiffness) * tempo + _QUADRATIC_DRAG * speed)
        _add_damper(angular_dof, dry + viscous, ZERO, dt, qvel, armature, forces)
        # Muscle tone draws it to a third of its bend, so that legs fold and do not lock.
        relaxed = (2 * model.limits[0, 0] + model.limits[0, 1]) / 3
        limpness = 1 - min(control.strength * vigour, 1.0)
        tone = limpness * _MUSCLE_TONE * model.stiffness * model.mass_moment * STANDARD_GRAVITY
        socket_to_body = multiply(inverse(rotation), load_quaternion(model.socket))
        torque = rotate(socket_to_body, (tone * (relaxed - state.angles[0]), 0.0, 0.0))
        store_vector(forces[angular_dof:], add(load_vector(forces[angular_dof:]), torque))
    else:
        # A root meets rolling resistance, is braked if it spins too fast for the step, and may be tipped.
        coefficient = (
            _ROLLING_RESISTANCE * state.is_touching + _SOFT_ROLLING_RESISTANCE * state.touches_soft_body
        )
        resistance = coefficient * model.mass * STANDARD_GRAVITY * model.radius
        rolling = resistance / (speed + _STICKING_SPEED * tempo)
        braking = model.inertia * max(speed - _MAX_ROTATION_PER_STEP / dt, 0.0)
        _add_damper(angular_dof, rolling + braking, ZERO, dt, qvel, armature, forces)
        store_vector(
            forces[angular_dof:], add(load_vector(forces[angular_dof:]), tipping_torque(body, actor))
        )

    is_exact = control.strength == ANIMATED and vigour == 1
    strength = (
        min(control.strength, 1.0) * vigour * (control.path_weight if is_root and not is_exact else 1.0)
    )
    if strength > 0:
        # A critically damped spring, written as a damper towards a velocity, so that this can be capped.
        frequency = tempo * (_ROOT_FREQUENCY if is_root else _JOINT_FREQUENCY) * strength
        damping, error_gain = (_UNYIELDING / dt, 0.5 / dt) if is_exact else (2 * frequency, frequency / 2)
        start = load_quaternion(control.target_rotations[0])
        end = load_quaternion(control.target_rotations[1])
        travel = to_rotation_vector(multiply(inverse(start), end))
        target = multiply(start, from_rotation_vector(scaled(travel, clock.frame_fraction)))
        error = to_rotation_vector(multiply(inverse(rotation), target))
        velocity = _clamp_length(scaled(error, error_gain), _MAX_ANGULAR_CATCH_UP * tempo)
        velocity = add_scaled(velocity, travel, 1 / clock.frame_dt)
        _add_damper(angular_dof, damping * model.inertia, velocity, dt, qvel, armature, forces)
        if is_root:
            path = control.target_positions
            position = lerp(load_row(path, 0), load_row(path, 1), clock.frame_fraction)
            error = subtract(position, load_vector(state.position))
            velocity = _clamp_length(scaled(error, error_gain), _MAX_CATCH_UP / tempo)
            velocity = add_scaled(
                velocity, subtract(load_row(path, 1), load_row(path, 0)), 1 / clock.frame_dt
            )
            _add_damper(model.dof_address, damping * model.subtree_mass, velocity, dt, qvel, armature, forces)

    if not is_root and not is_exact and is_locked(body, 0) | is_locked(body, 1) | is_locked(body, 2):
        _hold_locked_axes(body, strength > 0, clock, qpos, qvel, armature, forces)
