"""The torques of a leg that stands on the ground. They bear the body and keep the pelvis upright.

The leg applies a virtual force through the transpose of its Jacobian (Coros et al. 2010), and each joint adds
PD control to that. A joint is driven by its damping times an error in angular velocity. `segments` has the
controller's record of each of the `bodies`. Numbers are for a person: lengths grow with `size`, and times
with its square root, `froude`. Torques are in units of weight times `size`.

A leg's bodies are UPPER (thigh), LOWER (shin) and END (foot), and each starts at its joint. `scheduled` gives
a gain's present value. `add_torque` adds to a joint's feed-forward torque, which `drive_joint` and
`drive_knee` then write, with their own, to MuJoCo's `qfrc_applied` and `dof_armature`.
"""

from math import sqrt

from ...geometry.quaternions import (
    heading_of,
    load_quaternion,
    rotate,
    rotation_between,
    to_rotation_vector,
    wrap_angle,
)
from ...geometry.vectors import (
    FORWARD,
    RIGHT,
    UP,
    ZERO,
    Vector,
    add_scaled,
    clamp,
    cross,
    dot,
    length,
    load_vector,
    scaled,
    subtract,
)
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline
from . import gains
from .gains import scheduled
from .leg_ik import DIFFERENCE_TIME, drive_knee, solve_knee, straight_leg_length
from .pd_control import add_torque, drive_joint, velocity_error
from .state import END, LOWER, MIDSOLE, STEPPING, UPPER, Walker
from .state_estimation import relative_speed, rotation_from_neutral, sole_position

_MIN_PENDULUM_HEIGHT = 0.5  # of the standing height of the centre of mass
_TRUNK_INERTIA = 0.09  # about the hips, over the walker's mass times that height squared
_KNEE_INERTIA = 0.02  # m²: what the knee feels of the body, over the walker's mass
_MAX_HIP_TORQUE, _MAX_ANKLE_TORQUE = 2, 0.3  # The knee's is 1.
_MIN_PUSH_OFF_SPEED = 0.2  # of a brisk walk's
_ANKLE_YAW_RELIEF = 0.5  # the fraction of the ankle's error about the vertical that is ignored
_ANKLE_CENTRING_RATE = 8  # rad/s for each radian of the ankle's side bend, which points the foot aside


@inline
def drive_stance_leg(
    walker: Walker,
    bodies: Records,
    segments: Records,
    side: int,
    pressure: Vector,
    load: float,
    swing_torque: Vector,
    weight: float,
    dt: float,
    dof_armature: Floats,
    qfrc_applied: Floats,
) -> None:
    """Set the torques of one leg's hip, knee and ankle in MuJoCo's arrays.

    The leg presses on the ground at the world position `pressure`, with the fraction `load` of the walker's
    `weight` (N). `swing_torque` is that of the other hip, whose reaction on the pelvis this hip cancels.
    `side` is 0 for the left leg and 1 for the right.
    """
    model = walker.model
    leg = model.legs[side]
    froude = sqrt(model.size)
    thigh, shin, foot = bodies[leg[UPPER]], bodies[leg[LOWER]], bodies[leg[END]]
    pelvis = bodies[model.pelvis]

    # The virtual force is what the ground gives an inverted pendulum: it points at the centre of mass.
    pendulum = subtract(
        load_vector(walker.centre),
        pressure if walker.state == STEPPING else load_vector(walker.centre_of_pressure),
    )
    height = max(walker.centre[2] - pressure[2], _MIN_PENDULUM_HEIGHT * model.com_height)
    vertical_force = (
        weight + scheduled(walker, gains.HEIGHT_FEEDFORWARD) * walker.mass * walker.hip_acceleration
    )
    force = scaled((pendulum[0], pendulum[1], height), load * vertical_force / height)
    # Footing is how far the ground can be relied on, up to 1. A foot that bears nothing would be flung away.
    footing = min(walker.ground_load / gains.FULL_FOOTING_LOAD, 1.0) * foot.state.is_touching
    footing = gains.MIN_FOOTING + (1 - gains.MIN_FOOTING) * footing
    for joint in range(3):
        torque = cross(force, subtract(pressure, load_vector(bodies[leg[joint]].state.position)))
        add_torque(segments[leg[joint]], scaled(torque, 1.0 if joint == LOWER else footing))

    # The hip turns the pelvis towards its target, by turning the thigh the other way.
    inertia = _TRUNK_INERTIA * walker.mass * model.com_height**2
    frequency = scheduled(walker, gains.PELVIS_FREQUENCY) / froude
    error = velocity_error(pelvis, load_quaternion(segments[model.pelvis].target_rotation), ZERO, frequency)
    # Friction limits the yaw, and the more so the nearer to the heel or the toe the weight is.
    foot_to_world = rotation_from_neutral(bodies, segments, leg[END])
    from_midsole = subtract(pressure, sole_position(walker, bodies, segments, side, MIDSOLE))
    along_sole = dot(from_midsole, rotate(foot_to_world, FORWARD))
    friction_arm = (
        model.sole_half_width * 0.5 + model.sole_half_length - along_sole**2 / model.sole_half_length
    )
    max_yaw = scheduled(walker, gains.YAW_FRICTION) * weight * friction_arm / (2 * frequency * inertia)
    error = (error[0], error[1], clamp(scheduled(walker, gains.YAW_GAIN) * error[2], -max_yaw, max_yaw))
    add_torque(
        segments[leg[UPPER]],
        scaled(
            (swing_torque[0], swing_torque[1], scheduled(walker, gains.SWING_YAW_REACTION) * swing_torque[2]),
            -scheduled(walker, gains.SWING_REACTION) * footing,
        ),
    )
    if walker.state == STEPPING:  # On a ridge the foot spins anyway, and the hip turns it back.
        foot_yaw = wrap_angle(heading_of(rotate(foot_to_world, FORWARD)) - walker.stance_heading)
        hip = segments[leg[UPPER]]
        stiffness = -gains.FOOT_YAW_STIFFNESS * weight * model.size
        excess_yaw = foot_yaw - clamp(foot_yaw, -gains.FOOT_YAW_DEADBAND, gains.FOOT_YAW_DEADBAND)
        add_torque(hip, scaled(UP, stiffness * excess_yaw))
    damping = 2 * load * frequency * inertia
    hip_to_ankle = subtract(load_vector(foot.state.position), load_vector(thigh.state.position))
    max_torque = scheduled(walker, gains.MAX_PELVIS_TORQUE) * weight * model.size
    error = scaled(error, -min(max_torque / (damping * length(error) + 1e-9), 1.0) * footing)
    # With no footing, the hip only holds the foot still over the ground.
    slip = subtract(load_vector(walker.ground_velocity), load_vector(foot.state.velocity))
    error = add_scaled(error, cross(hip_to_ankle, slip), (1 - footing) / dot(hip_to_ankle, hip_to_ankle))
    drive_joint(
        thigh,
        segments[leg[UPPER]],
        error,
        damping,
        _MAX_HIP_TORQUE * weight * model.size,
        dt,
        dof_armature,
        qfrc_applied,
    )

    # The knee gives the leg the length that puts the hips at their planned height.
    rise = walker.hip_height - bodies[model.legs[walker.stance, UPPER]].state.position[2]
    planned_leg = add_scaled(
        subtract(load_vector(thigh.state.position), load_vector(foot.state.position)),
        UP,
        rise + gains.GROUND_SEARCH * model.size * (1 - footing),
    )
    hip_velocity = (walker.velocity[0], walker.velocity[1], walker.hip_speed)
    bend = solve_knee(shin, foot, length(planned_leg))
    next_bend = solve_knee(shin, foot, length(add_scaled(planned_leg, hip_velocity, DIFFERENCE_TIME)))
    frequency = scheduled(walker, gains.KNEE_FREQUENCY) / froude
    damping = 2 * frequency * _KNEE_INERTIA * walker.mass * model.size**2
    knee = segments[leg[LOWER]]
    bend_speed = (next_bend - bend) / DIFFERENCE_TIME
    max_straightening = weight * model.size
    knee_yield = scheduled(walker, gains.KNEE_YIELD)
    bearing_torque = dot(
        cross(force, subtract(pressure, load_vector(shin.state.position))),
        rotate(load_quaternion(shin.state.rotation), RIGHT),
    )
    max_bending = knee_yield * abs(bearing_torque) + gains.MIN_KNEE_YIELD * weight * model.size
    drive_knee(
        thigh,
        shin,
        knee,
        bend,
        bend_speed,
        frequency,
        damping,
        max_straightening,
        max_bending,
        dt,
        dof_armature,
        qfrc_applied,
    )

    # The ankle lays the sole on the ground. Late in a step, it raises the heel if the leg is too short.
    tilt = to_rotation_vector(rotation_between(rotate(foot_to_world, UP), load_vector(walker.stance_normal)))
    shortfall = length(planned_leg) - scheduled(walker, gains.LEG_EXTENSION) * straight_leg_length(
        walker, bodies, side
    )
    pitch_axis = rotate(foot_to_world, RIGHT)
    if relative_speed(walker) > _MIN_PUSH_OFF_SPEED and walker.phase > scheduled(
        walker, gains.PUSH_OFF_PHASE
    ):
        keep_heel_up = min(-dot(tilt, pitch_axis), 0.0)
        push_off = scheduled(walker, gains.PUSH_OFF_GAIN) * max(shortfall, 0.0) / model.sole_half_length
        tilt = add_scaled(tilt, pitch_axis, keep_heel_up - push_off)
    levelling = scaled(tilt, scheduled(walker, gains.ANKLE_LEVELLING_RATE) / froude)
    error = subtract(levelling, load_vector(foot.state.angular_velocity))
    side_bend = rotate(load_quaternion(foot.state.rotation), (0.0, 0.0, foot.state.angles[1]))
    error = add_scaled(error, UP, -_ANKLE_YAW_RELIEF * error[2] - dot(side_bend, UP) * _ANKLE_CENTRING_RATE)
    drive_joint(
        foot,
        segments[leg[END]],
        error,
        scheduled(walker, gains.ANKLE_DAMPING) * weight * model.size * froude,
        _MAX_ANKLE_TORQUE * weight * model.size,
        dt,
        dof_armature,
        qfrc_applied,
    )
