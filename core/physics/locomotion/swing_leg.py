"""The swinging leg: its foot's path through the air, and the torques that follow it."""

from math import asin, sin, sqrt

from ...geometry.quaternions import (
    Turn,
    about,
    axis_times_angle,
    direction_of,
    heading_of,
    inverse,
    product,
    turn_of,
    turned,
    wrapped,
)
from ...geometry.vectors import (
    FORWARD,
    RIGHT,
    UP,
    Vector,
    along,
    cross,
    dot,
    eased,
    minus,
    ramp,
    scaled,
    vector,
)
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inner
from . import gains
from .footholds import step_time
from .gains import gain
from .leg_ik import AHEAD, bend_knee, thigh_for
from .pd_control import lack_of, servo
from .state import END, LOWER, UPPER
from .state_estimation import on_sole, stride_of


@inner
def _planned_foot(walker: Record, ahead: float) -> tuple[Vector, Turn]:
    """The ankle's place, and the foot's bearing. The heel rises first, and lands first."""
    side, size, period = 1 - walker.stance, walker.size, step_time(walker)
    phase = walker.phase + ahead * (
        max(1 - walker.phase, 0.0) / walker.left if walker.left > 0.01 else 1 / period
    )
    stride, up = stride_of(walker), vector(walker.foothold_up)
    heading = walker.lifted[2] + wrapped(walker.heading - walker.lifted[2]) * eased(
        phase, gain(walker, gains.LIFT_PHASE), 0.7
    )
    slope = asin(-dot(up, direction_of(heading)))
    rolled = (
        min(walker.lifted[1], slope - gain(walker, gains.HEEL_OFF) * max(stride, 0.0))
        if stride > 0
        else walker.lifted[1]
    )
    pitch = walker.lifted[1] + (rolled - walker.lifted[1]) * eased(phase, -0.05, 0.27)
    pitch += (slope + gain(walker, gains.HEEL_STRIKE) * stride * (1 - 1.6 * walker.sneak) - pitch) * eased(
        phase, 0.3, 0.9
    )
    bank = asin(dot(up, cross(direction_of(heading), UP))) * eased(phase, 0.0, 0.6)
    turn = product(product(about(UP, heading), about(RIGHT, pitch)), about(FORWARD, bank))

    start, end = walker.lifted[0], walker.foothold[2] + walker.sole_half[1] * sin(slope)
    lift = size * (gain(walker, gains.LIFT) + 0.2 * walker.march + 0.02 * walker.sneak)
    lift += walker.hurdle
    climbed = eased(phase, 0.05, gains.CLIMB_PHASE) if end > start else eased(phase, gains.DROP_PHASE, 1.0)
    height = (
        start
        + (end - start) * climbed
        + lift
        * (
            eased(phase, 0.5 * gain(walker, gains.LIFT_PHASE), gain(walker, gains.TOP_PHASE))
            - ramp(phase, 0.45, gain(walker, gains.LAND_PHASE)) ** 2
        )
    )
    height -= (
        gain(walker, gains.DESCENT) * sqrt(size) * period * max(phase - gain(walker, gains.LAND_PHASE), 0.0)
    )
    height -= gains.LATE_DESCENT * sqrt(size) * period * max(phase - 1, 0.0)
    height += 2 * walker.sole_half[1] * max(sin(pitch) - sin(slope), 0.0)
    toe = along(
        along(vector(walker.foot), vector(walker.foot_velocity), ahead), vector(walker.ground_velocity), ahead
    )
    return minus((toe[0], toe[1], height), turned(turn, on_sole(walker, side, 1.0))), turn


@inner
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
    neutral = product(about(UP, heading_of(turned(turn, FORWARD))), turn_of(parts[leg[UPPER]].neutral))
    aim, bend = thigh_for(shin, foot, neutral, minus(ankle, vector(thigh.place)))
    next_aim, next_bend = thigh_for(
        shin, foot, neutral, minus(next_ankle, along(vector(thigh.place), vector(thigh.velocity), AHEAD))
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
        foot, product(turn, turn_of(parts[leg[END]].neutral)), _spin_between(turn, next_turn), rate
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


@inner
def _spin_between(now: Turn, then: Turn) -> Vector:
    return scaled(axis_times_angle(product(then, inverse(now))), 1 / AHEAD)
