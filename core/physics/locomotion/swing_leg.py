"""The swinging leg: its foot's path through the air, and the torques that follow it."""

from math import asin, sin, sqrt

from ...geometry.quaternions import (
    Quaternion,
    direction_of,
    from_axis_angle,
    heading_of,
    inverse,
    load_quaternion,
    multiply,
    rotate,
    to_rotation_vector,
    wrap_angle,
)
from ...geometry.vectors import (
    FORWARD,
    RIGHT,
    UP,
    Vector,
    add_scaled,
    cross,
    dot,
    load_vector,
    ramp,
    scaled,
    smooth_ramp,
    subtract,
)
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inline
from . import gains
from .footholds import step_time
from .gains import gain
from .leg_ik import AHEAD, bend_knee, thigh_for
from .pd_control import lack_of, servo
from .state import END, LOWER, UPPER
from .state_estimation import on_sole, stride_of


@inline
def _planned_foot(walker: Record, ahead: float) -> tuple[Vector, Quaternion]:
    """The ankle's place, and the foot's bearing. The heel rises first, and lands first."""
    side, size, period = 1 - walker.stance, walker.size, step_time(walker)
    phase = walker.phase + ahead * (
        max(1 - walker.phase, 0.0) / walker.left if walker.left > 0.01 else 1 / period
    )
    stride, up = stride_of(walker), load_vector(walker.foothold_up)
    heading = walker.lifted[2] + wrap_angle(walker.heading - walker.lifted[2]) * smooth_ramp(
        phase, gain(walker, gains.LIFT_PHASE), 0.7
    )
    slope = asin(-dot(up, direction_of(heading)))
    rolled = (
        min(walker.lifted[1], slope - gain(walker, gains.HEEL_OFF) * max(stride, 0.0))
        if stride > 0
        else walker.lifted[1]
    )
    pitch = walker.lifted[1] + (rolled - walker.lifted[1]) * smooth_ramp(phase, -0.05, 0.27)
    pitch += (
        slope + gain(walker, gains.HEEL_STRIKE) * stride * (1 - 1.6 * walker.sneak) - pitch
    ) * smooth_ramp(phase, 0.3, 0.9)
    bank = asin(dot(up, cross(direction_of(heading), UP))) * smooth_ramp(phase, 0.0, 0.6)
    turn = multiply(
        multiply(from_axis_angle(UP, heading), from_axis_angle(RIGHT, pitch)), from_axis_angle(FORWARD, bank)
    )

    start, end = walker.lifted[0], walker.foothold[2] + walker.sole_half[1] * sin(slope)
    lift = size * (gain(walker, gains.LIFT) + 0.2 * walker.march + 0.02 * walker.sneak)
    lift += walker.hurdle
    climbed = (
        smooth_ramp(phase, 0.05, gains.CLIMB_PHASE)
        if end > start
        else smooth_ramp(phase, gains.DROP_PHASE, 1.0)
    )
    height = (
        start
        + (end - start) * climbed
        + lift
        * (
            smooth_ramp(phase, 0.5 * gain(walker, gains.LIFT_PHASE), gain(walker, gains.TOP_PHASE))
            - ramp(phase, 0.45, gain(walker, gains.LAND_PHASE)) ** 2
        )
    )
    height -= (
        gain(walker, gains.DESCENT) * sqrt(size) * period * max(phase - gain(walker, gains.LAND_PHASE), 0.0)
    )
    height -= gains.LATE_DESCENT * sqrt(size) * period * max(phase - 1, 0.0)
    height += 2 * walker.sole_half[1] * max(sin(pitch) - sin(slope), 0.0)
    toe = add_scaled(
        add_scaled(load_vector(walker.foot), load_vector(walker.foot_velocity), ahead),
        load_vector(walker.ground_velocity),
        ahead,
    )
    return subtract((toe[0], toe[1], height), rotate(turn, on_sole(walker, side, 1.0))), turn


@inline
def swing(
    walker: Record,
    bodies: Records,
    parts: Records,
    weight: float,
    step: float,
    armature: Floats,
    forces: Floats,
) -> Vector:
    """Returns the hip's torque."""
    leg, rate, most = (
        walker.legs[1 - walker.stance],
        gain(walker, gains.SWING_RATE) / sqrt(walker.size),
        gain(walker, gains.SWING_TORQUE) * weight * walker.size,
    )
    thigh, shin, foot = bodies[leg[UPPER]], bodies[leg[LOWER]], bodies[leg[END]]
    (ankle, turn), (next_ankle, next_turn) = _planned_foot(walker, 0.0), _planned_foot(walker, AHEAD)
    neutral = multiply(
        from_axis_angle(UP, heading_of(rotate(turn, FORWARD))), load_quaternion(parts[leg[UPPER]].neutral)
    )
    aim, bend = thigh_for(shin, foot, neutral, subtract(ankle, load_vector(thigh.place)))
    next_aim, next_bend = thigh_for(
        shin,
        foot,
        neutral,
        subtract(next_ankle, add_scaled(load_vector(thigh.place), load_vector(thigh.velocity), AHEAD)),
    )
    lack = lack_of(thigh, aim, _spin_between(aim, next_aim), rate)
    torque = servo(thigh, parts[leg[UPPER]], lack, 2 * rate * thigh.inertia, most, step, armature, forces)
    bend_knee(
        thigh,
        shin,
        parts[leg[LOWER]],
        bend,
        (next_bend - bend) / AHEAD,
        rate,
        3 * rate * shin.inertia,
        most,
        most,
        step,
        armature,
        forces,
    )
    lack = lack_of(
        foot, multiply(turn, load_quaternion(parts[leg[END]].neutral)), _spin_between(turn, next_turn), rate
    )
    servo(
        foot,
        parts[leg[END]],
        lack,
        3 * rate * (foot.inertia + foot.rotor),
        0.3 * most,
        step,
        armature,
        forces,
    )
    return torque


@inline
def _spin_between(now: Quaternion, then: Quaternion) -> Vector:
    return scaled(to_rotation_vector(multiply(then, inverse(now))), 1 / AHEAD)
