"""Limits, and the torques that slow a limp joint or make it follow its animation.

Every joint is a ball, so none has a gimbal to lock. Limits bound its swing, as a rotation vector, and its
twist. Torques are implicit (Tan, Liu and Turk 2011, "Stable proportional-derivative controllers"): the step
times the damping is added to the joint's inertia.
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
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inline
from .actor import ANIMATED
from .sagging import tipping_torque

_RETURN = 1.5  # rad/s, from beyond a limit
_FAR_OUT = 0.35  # radians
_JOINT_RATE, _PATH_RATE = 30.0, 12.0  # rad/s: the natural frequencies of following at full strength
_UNYIELDING = 3000.0


@inline
def _angles(turn: Quaternion) -> Vector:
    """Bend, side and twist."""
    x, y, z = rotate(turn, FORWARD)
    per_sine = atan2(hypot(x, z), y) / (hypot(x, z) + 1e-30)
    return z * per_sine, -x * per_sine, wrap_angle(2 * atan2(turn[2], turn[0]))


@inline
def _gradients(turn: Quaternion) -> tuple[Vector, Vector, Vector]:
    """Of those angles, against a small turn in the socket's axes."""
    limb = rotate(turn, FORWARD)
    swing = min(atan2(hypot(limb[0], limb[2]), limb[1]), 2.9)
    axis = perpendicular(cross(FORWARD, limb), FORWARD)
    tilt, round_about = cross(axis, FORWARD), scaled(cross(limb, axis), (swing + 1e-9) / sin(swing + 1e-9))
    return (
        add_scaled(scaled(axis, axis[0]), round_about, -tilt[0]),
        add_scaled(scaled(axis, axis[2]), round_about, -tilt[2]),
        scaled(add(FORWARD, limb), 1 / max(1 + limb[1], 0.03)),
    )


@inline
def is_locked(body: Record, axis: int) -> bool:
    return body.is_returning or body.limits[axis, 0] == body.limits[axis, 1]


@inline
def measure(body: Record, vigour: float, clock: Record, qpos: Floats) -> None:
    """Its angles, and its bounds: the limits, widened to take in what its animation asks for."""
    inward, strength = inverse(load_quaternion(body.socket)), min(body.strength, 1.0) * vigour
    angles = aimed = _angles(multiply(inward, load_quaternion(qpos[body.qpos :])))
    if strength:
        aimed = _angles(
            multiply(
                inward,
                nlerp(load_quaternion(body.aim_turn[0]), load_quaternion(body.aim_turn[1]), clock.share),
            )
        )
    excess = 0.0
    for axis in range(3):
        low, high = body.limits[axis, 0], body.limits[axis, 1]
        if strength and low == high:
            low = high = aimed[axis]
        elif strength:
            low, high = min(low, aimed[axis] - 0.1 * strength), max(high, aimed[axis] + 0.1 * strength)
        body.angles[axis], body.bounds[axis, 0], body.bounds[axis, 1] = angles[axis], low, high
        excess = max(excess, low - angles[axis], angles[axis] - high)
    body.beyond_for = body.beyond_for + clock.step if excess > 0.03 else 0.0
    is_jammed = body.beyond_for > 0.5 * sqrt(body.scale)
    body.was_jammed |= is_jammed and not body.is_returning
    body.is_returning = excess > _FAR_OUT or is_jammed or (body.is_returning and excess > 0.01)


@inline
def touch_limits(
    bodies: Records, index: int, actor: Record, step: float, contacts: Records, count: int
) -> int:
    """A limit is a contact without friction, at the end of a lever."""
    body, parent = bodies[index], bodies[bodies[index].parent]
    socket, lever = multiply(load_quaternion(parent.turn), load_quaternion(body.socket)), 0.15 * body.scale
    # A blow can spin a short limb far within one step.
    blow = (actor.pace * (1 if body.is_near or parent.is_near else 0.3) + sqrt(body.scale)) / min(
        body.bound, 2 * lever
    )
    reach = step * (1.5 * length(subtract(load_vector(body.spin), load_vector(parent.spin))) + blow)
    for axis in range(3):
        for end in range(0 if is_locked(body, axis) else 2):
            sign, contact = 1.0 - 2 * end, contacts[count]
            limit = sign * body.bounds[axis, end]
            if sign * body.angles[axis] - limit > reach:
                continue
            gradient = _gradients(multiply(inverse(socket), load_quaternion(body.turn)))[axis]
            pivot = rotate(socket, normalized(gradient))
            arm = perpendicular(ZERO, pivot)
            contact.first, contact.second, contact.is_limit = body.parent, index, 1
            contact.gap = (sign * body.angles[axis] - limit) * lever / length(gradient)
            contact.friction, contact.bounce, contact.escape = 0.0, 0.0, _RETURN * lever / sqrt(body.scale)
            store_vector(contact.place, add_scaled(load_vector(body.place), arm, lever))
            store_vector(contact.normal, scaled(cross(pivot, arm), sign))
            store_vector(contact.surface, ZERO)
            count += 1
    return count


@inline
def _lock(
    body: Record,
    is_following: bool,
    clock: Record,
    qpos: Floats,
    qvel: Floats,
    armature: Floats,
    forces: Floats,
) -> None:
    """An axis that a joint lacks is held by inertia, which costs the solver nothing.

    So is a whole joint that is far out of bounds, while it is turned back the short way.
    """
    bend = clamp(body.angles[0], body.bounds[0, 0], body.bounds[0, 1])
    side = clamp(body.angles[1], body.bounds[1, 0], body.bounds[1, 1])
    twist = clamp(body.angles[2], body.bounds[2, 0], body.bounds[2, 1])
    wanted = multiply(from_rotation_vector((bend, 0.0, side)), from_axis_angle(FORWARD, twist))
    error = to_rotation_vector(
        multiply(inverse(load_quaternion(qpos[body.qpos :])), multiply(load_quaternion(body.socket), wanted))
    )
    fastest = _RETURN * (10 if is_following else 1.5) / sqrt(body.scale)
    fastest += 0.0 if body.is_returning else 0.6 * length(load_vector(qvel[body.dof :]))
    spin = _no_longer_than(scaled(error, 0.7 / clock.step), fastest)
    for axis, own in enumerate((0, 2, 1)):
        if is_locked(body, axis):
            dof = body.dof + own
            armature[dof] = _UNYIELDING * body.inertia
            forces[dof] = armature[dof] / clock.step * (spin[own] - qvel[dof])


@inline
def _no_longer_than(a: Vector, most: float) -> Vector:
    return scaled(a, min(1.0, most / (length(a) + 1e-30)))


@inline
def _pull(
    dof: int, damping: float, wanted: Vector, step: float, qvel: Floats, armature: Floats, forces: Floats
) -> None:
    """A damper towards a velocity."""
    for axis in range(3):
        armature[dof + axis] += step * damping
        forces[dof + axis] += damping * (wanted[axis] - qvel[dof + axis])


@inline
def drive(
    body: Record, actor: Record, clock: Record, qpos: Floats, qvel: Floats, armature: Floats, forces: Floats
) -> None:
    is_root, step, tempo = body.parent < 0, clock.step, 1 / sqrt(body.scale)
    vigour = actor.vigour
    turning, turn = body.dof + 3 * is_root, load_quaternion(qpos[body.qpos + 3 * is_root :])
    for dof in range(body.dof, turning + 3):
        armature[dof], forces[dof] = 0.0 if is_root else body.rotor, 0.0
    speed = length(load_vector(qvel[turning:]))
    if not is_root:
        # Dry friction, which lets it come to rest, and drag that grows with speed, which tames a whip.
        settling = 0 if body.strength * vigour else ramp(actor.quiet_for * tempo, 0.7, 2.5) ** 2
        dry = (1.6 * body.stiffness**2 + 2 * settling) * body.lever * 9.81 / (speed + 0.004 * tempo)
        actor.is_stirring |= speed > 1.5 * tempo
        dry *= 1 - min(2 * body.strength * vigour, 1.0)
        viscous = body.inertia * ((1 + 12 * body.stiffness) * tempo + 0.15 * speed)
        _pull(turning, dry + viscous, ZERO, step, qvel, armature, forces)
        # Tendons draw it to a third of its bend, so that legs fold and do not lock.
        relaxed = (2 * body.limits[0, 0] + body.limits[0, 1]) / 3
        tone = (1 - min(body.strength * vigour, 1.0)) * 1.4 * body.stiffness * body.lever * 9.81
        torque = rotate(
            multiply(inverse(turn), load_quaternion(body.socket)),
            (tone * (relaxed - body.angles[0]), 0.0, 0.0),
        )
        store_vector(forces[turning:], add(load_vector(forces[turning:]), torque))
    else:
        rolling = 0.01 * body.is_touching * body.mass * 9.81 * body.radius / (speed + 0.004 * tempo)
        _pull(
            turning,
            rolling + body.inertia * max(speed - 0.25 / step, 0.0),
            ZERO,
            step,
            qvel,
            armature,
            forces,
        )
        store_vector(forces[turning:], add(load_vector(forces[turning:]), tipping_torque(body, actor)))

    is_exact = body.strength == ANIMATED and vigour == 1
    strength = min(body.strength, 1.0) * vigour * (body.stay if is_root and not is_exact else 1.0)
    if strength > 0:
        rate = tempo * (_PATH_RATE if is_root else _JOINT_RATE) * strength
        # A critically damped spring, as a velocity to reach. From far away that has a ceiling.
        damping, closing = (_UNYIELDING / step, 0.5 / step) if is_exact else (2 * rate, rate / 2)
        start, end = load_quaternion(body.aim_turn[0]), load_quaternion(body.aim_turn[1])
        travel = to_rotation_vector(multiply(inverse(start), end))
        aim = multiply(start, from_rotation_vector(scaled(travel, clock.share)))
        error = to_rotation_vector(multiply(inverse(turn), aim))
        wanted = add_scaled(_no_longer_than(scaled(error, closing), 8 * tempo), travel, 1 / clock.frame)
        _pull(turning, damping * body.inertia, wanted, step, qvel, armature, forces)
        if is_root:
            error = subtract(
                lerp(load_row(body.aim, 0), load_row(body.aim, 1), clock.share), load_vector(body.place)
            )
            wanted = _no_longer_than(scaled(error, closing), 3 / tempo)
            wanted = add_scaled(
                wanted, subtract(load_row(body.aim, 1), load_row(body.aim, 0)), 1 / clock.frame
            )
            _pull(body.dof, damping * body.load, wanted, step, qvel, armature, forces)
    if not is_root and not is_exact and is_locked(body, 0) | is_locked(body, 1) | is_locked(body, 2):
        _lock(body, strength > 0, clock, qpos, qvel, armature, forces)
