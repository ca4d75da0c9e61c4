"""The swing leg: the height and rotation of its foot through the air, and the torques that follow them.

The foot travels from where it lifted off to its foothold while the phase goes from 0 to 1. The toe's path in
plan is already in the walker's record. Pitch is positive with the toe up. Numbers are for a person: lengths
grow with `size`, and times and speeds with its square root.

`walker` is the controller's record of a biped, and `segments` has its record of each of the `bodies`. A leg's
bodies are UPPER (thigh), LOWER (shin) and END (foot). `scheduled` gives a gain's present value. `ramp` and
`smooth_ramp` go from 0 to 1 as their first argument goes between the other two. Sneak and march are styles,
from 0 to 1.
"""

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
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline
from . import gains
from .footholds import step_period
from .gains import scheduled
from .leg_ik import DIFFERENCE_TIME, drive_knee, solve_leg
from .pd_control import drive_joint, velocity_error
from .state import END, LOWER, TOE, UPPER, Walker
from .state_estimation import relative_speed, sole_offset

# The phases at which the parts of the foot's motion start and end
_YAW_END = 0.7
_HEEL_OFF_START, _HEEL_OFF_END = -0.05, 0.27
_HEEL_STRIKE_START, _HEEL_STRIKE_END = 0.3, 0.9
_ROLL_END = 0.6
_STEP_UP_START = 0.05
_DESCENT_START = 0.45

_MIN_TIME_TO_LAND = 0.01  # s, under which the phase runs at its usual rate
_SNEAK_TIPTOE = 1.6  # times the pitch of a heel strike, which sneaking takes off so that the toe lands first
_MARCH_LIFT, _SNEAK_LIFT = 0.2, 0.02  # m, by which these styles lift the foot higher
_HIP_DAMPING, _KNEE_DAMPING, _ANKLE_DAMPING = 2, 3, 3  # over frequency times inertia; 2 is critical
_ANKLE_STRENGTH = 0.3  # its greatest torque over the hip's


@inline
def _planned_foot(walker: Walker, lookahead: float) -> tuple[Vector, Quaternion]:
    """Return the ankle's planned position `lookahead` seconds from now, and the foot's rotation from level.

    The heel leaves the ground first, and lands first.
    """
    model, command = walker.model, walker.command
    side = 1 - walker.stance
    size = model.size
    period = step_period(walker)
    phase = walker.phase + lookahead * (
        max(1 - walker.phase, 0.0) / walker.time_to_land
        if walker.time_to_land > _MIN_TIME_TO_LAND
        else 1 / period
    )
    speed = relative_speed(walker)  # 1 in a brisk walk, and negative in reverse
    normal = load_vector(walker.foothold_normal)

    # The foot turns to the walker's heading, and to the slope of the foothold.
    heading = walker.liftoff_heading + (
        wrap_angle(walker.heading - walker.liftoff_heading)
        * smooth_ramp(phase, scheduled(walker, gains.LIFTOFF_PHASE), _YAW_END)
    )
    slope = asin(-dot(normal, direction_of(heading)))
    if speed > 0:
        heel_off = min(
            walker.liftoff_pitch, slope - scheduled(walker, gains.HEEL_OFF_PITCH) * max(speed, 0.0)
        )
    else:
        heel_off = walker.liftoff_pitch
    pitch = walker.liftoff_pitch + (
        (heel_off - walker.liftoff_pitch) * smooth_ramp(phase, _HEEL_OFF_START, _HEEL_OFF_END)
    )
    heel_strike = slope + scheduled(walker, gains.HEEL_STRIKE_PITCH) * speed * (
        1 - _SNEAK_TIPTOE * command.sneak
    )
    pitch += (heel_strike - pitch) * smooth_ramp(phase, _HEEL_STRIKE_START, _HEEL_STRIKE_END)
    roll = asin(dot(normal, cross(direction_of(heading), UP))) * smooth_ramp(phase, 0.0, _ROLL_END)
    rotation = multiply(
        multiply(from_axis_angle(UP, heading), from_axis_angle(RIGHT, pitch)), from_axis_angle(FORWARD, roll)
    )

    # The toe's height is an arc, on top of a change of level that comes early going up and late going down.
    start_z = walker.liftoff_height
    end_z = walker.foothold[2] + model.sole_half_length * sin(slope)
    lift = size * (
        scheduled(walker, gains.FOOT_LIFT) + _MARCH_LIFT * command.march + _SNEAK_LIFT * command.sneak
    )
    lift += walker.obstacle_height
    if end_z > start_z:
        level_change = smooth_ramp(phase, _STEP_UP_START, gains.STEP_UP_PHASE)
    else:
        level_change = smooth_ramp(phase, gains.STEP_DOWN_PHASE, 1.0)
    height = start_z + (end_z - start_z) * level_change
    risen = smooth_ramp(
        phase, 0.5 * scheduled(walker, gains.LIFTOFF_PHASE), scheduled(walker, gains.APEX_PHASE)
    )
    fallen = ramp(phase, _DESCENT_START, scheduled(walker, gains.TOUCHDOWN_PHASE)) ** 2
    height += lift * (risen - fallen)
    # A foot that has not yet found the ground goes on down.
    descent_per_phase = scheduled(walker, gains.DESCENT_SPEED) * sqrt(size) * period
    height -= descent_per_phase * max(phase - scheduled(walker, gains.TOUCHDOWN_PHASE), 0.0)
    height -= gains.LATE_DESCENT_SPEED * sqrt(size) * period * max(phase - 1, 0.0)
    # While the heel is the lowest point, the toe is that much higher.
    height += 2 * model.sole_half_length * max(sin(pitch) - sin(slope), 0.0)

    toe = add_scaled(load_vector(walker.toe_position), load_vector(walker.toe_velocity), lookahead)
    toe = add_scaled(toe, load_vector(walker.ground_velocity), lookahead)
    return subtract((toe[0], toe[1], height), rotate(rotation, sole_offset(walker, side, TOE))), rotation


@inline
def drive_swing_leg(
    walker: Walker,
    bodies: Records,
    segments: Records,
    weight: float,
    dt: float,
    dof_armature: Floats,
    qfrc_applied: Floats,
) -> Vector:
    """Set the swing leg's torques in MuJoCo's arrays, and return the hip's, in world axes.

    Inverse kinematics gives the joints' targets, now and a moment later, and PD control follows them.
    `weight` is the walker's, in newtons.
    """
    model = walker.model
    leg = model.legs[1 - walker.stance]
    frequency = scheduled(walker, gains.SWING_FREQUENCY) / sqrt(model.size)
    max_torque = scheduled(walker, gains.MAX_SWING_TORQUE) * weight * model.size
    thigh, shin, foot = bodies[leg[UPPER]], bodies[leg[LOWER]], bodies[leg[END]]
    ankle, foot_rotation = _planned_foot(walker, 0.0)
    next_ankle, next_foot_rotation = _planned_foot(walker, DIFFERENCE_TIME)
    # The knee points the same way as the foot.
    preferred = multiply(
        from_axis_angle(UP, heading_of(rotate(foot_rotation, FORWARD))),
        load_quaternion(segments[leg[UPPER]].model.neutral_rotation),
    )
    # Each solution is the thigh's world rotation and the knee's bend.
    target, bend = solve_leg(shin, foot, preferred, subtract(ankle, load_vector(thigh.state.position)))
    next_hip = add_scaled(
        load_vector(thigh.state.position), load_vector(thigh.state.velocity), DIFFERENCE_TIME
    )
    next_target, next_bend = solve_leg(shin, foot, preferred, subtract(next_ankle, next_hip))

    error = velocity_error(thigh, target, _angular_velocity(target, next_target), frequency)
    hip = segments[leg[UPPER]]
    damping = _HIP_DAMPING * frequency * thigh.model.inertia
    hip_torque = drive_joint(thigh, hip, error, damping, max_torque, dt, dof_armature, qfrc_applied)

    knee = segments[leg[LOWER]]
    bend_speed = (next_bend - bend) / DIFFERENCE_TIME
    damping = _KNEE_DAMPING * frequency * shin.model.inertia
    drive_knee(
        thigh,
        shin,
        knee,
        bend,
        bend_speed,
        frequency,
        damping,
        max_torque,
        max_torque,
        dt,
        dof_armature,
        qfrc_applied,
    )

    target = multiply(foot_rotation, load_quaternion(segments[leg[END]].model.neutral_rotation))
    error = velocity_error(foot, target, _angular_velocity(foot_rotation, next_foot_rotation), frequency)
    drive_joint(
        foot,
        segments[leg[END]],
        error,
        _ANKLE_DAMPING * frequency * (foot.model.inertia + foot.model.armature),
        _ANKLE_STRENGTH * max_torque,
        dt,
        dof_armature,
        qfrc_applied,
    )
    return hip_torque


@inline
def _angular_velocity(start: Quaternion, end: Quaternion) -> Vector:
    """Return the angular velocity that takes one rotation to the other in DIFFERENCE_TIME."""
    return scaled(to_rotation_vector(multiply(end, inverse(start))), 1 / DIFFERENCE_TIME)
