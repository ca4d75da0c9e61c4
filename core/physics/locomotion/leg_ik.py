"""Two-link inverse kinematics of a leg, and the PD control of its knee.

A body's origin is its joint, and its `offset` is that joint's position in its parent. So the shin's offset
runs from hip to knee, and the foot's from knee to ankle. The knee bends about the shin's X axis, starting
from the shin's `socket`, which is its rotation in the thigh at a bend of zero. `bodies` are indexed by
`walker.model.legs`, in which LOWER is the shin and END the foot.
"""

from math import acos, atan2, hypot, sqrt

from ...geometry.quaternions import (
    Quaternion,
    from_axis_angle,
    inverse,
    load_quaternion,
    multiply,
    rotate,
    rotation_between,
)
from ...geometry.vectors import RIGHT, Vector, add, clamp, dot, length, load_vector, scaled, subtract
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline
from ..rigid.state import Body
from .pd_control import drive_joint
from .state import END, LOWER, Segment, Walker

DIFFERENCE_TIME = 0.01  # s, over which the velocities of a plan are taken by finite differences
_MAX_COSINE = 0.995  # of the knee's angle from straight, where the solution is singular
_LIMIT_MARGIN = 0.05  # rad, kept from the knee's lower limit


@inline
def _law_of_cosines(shin: Body, foot: Body) -> tuple[float, float, float]:
    """Return the terms (mean, amplitude, straight) that give a leg's length from its knee's bend.

    The squared distance from hip to ankle is mean + amplitude * cos(bend - straight). So `straight` is the
    bend, in radians, at which the leg is longest.
    """
    upper = rotate(inverse(load_quaternion(shin.model.socket)), load_vector(shin.model.offset))
    lower = load_vector(foot.model.offset)
    cosine = upper[1] * lower[1] + upper[2] * lower[2]
    sine = upper[2] * lower[1] - upper[1] * lower[2]
    mean = dot(upper, upper) + dot(lower, lower) + 2 * upper[0] * lower[0]
    return mean, 2 * hypot(cosine, sine), atan2(sine, cosine)


@inline
def straight_leg_length(walker: Walker, bodies: Records, side: int) -> float:
    """Return the distance from hip to ankle with the knee straight, in metres."""
    legs = walker.model.legs
    mean, amplitude, _ = _law_of_cosines(bodies[legs[side, LOWER]], bodies[legs[side, END]])
    return sqrt(mean + amplitude)


@inline
def solve_knee(shin: Body, foot: Body, distance: float) -> float:
    """Return the knee's bend, within its limits, that puts the ankle this far from the hip."""
    mean, amplitude, straight = _law_of_cosines(shin, foot)
    bend = straight + acos(clamp((distance**2 - mean) / amplitude, -1.0, _MAX_COSINE))
    bend_limits = shin.model.limits[0]
    return clamp(bend, bend_limits[0] + _LIMIT_MARGIN, bend_limits[1])


@inline
def solve_leg(
    shin: Body, foot: Body, preferred: Quaternion, hip_to_ankle: Vector
) -> tuple[Quaternion, float]:
    """Return the thigh's world rotation and the knee's bend that put the ankle at this vector from the hip.

    Of all such rotations, it is the nearest to `preferred`.
    """
    bend = solve_knee(shin, foot, length(hip_to_ankle))
    hip_to_knee = load_vector(shin.model.offset)
    shin_in_thigh = multiply(load_quaternion(shin.model.socket), from_axis_angle(RIGHT, bend))
    ankle_in_thigh = add(hip_to_knee, rotate(shin_in_thigh, load_vector(foot.model.offset)))
    return multiply(rotation_between(rotate(preferred, ankle_in_thigh), hip_to_ankle), preferred), bend


@inline
def drive_knee(
    thigh: Body,
    shin: Body,
    shin_segment: Segment,
    bend: float,
    bend_speed: float,
    frequency: float,
    damping: float,
    max_straightening: float,
    max_bending: float,
    dt: float,
    dof_armature: Floats,
    qfrc_applied: Floats,
) -> None:
    """Drive a knee towards a bend (rad) that changes at `bend_speed`, with a torque limit for each way.

    It acts as a spring of natural `frequency` (rad/s), written as a damper (`damping`, in N m s) on an error
    in speed. The limits are in N m. `shin_segment` has the torque that is fed forward. The result is written
    to MuJoCo's arrays `dof_armature` and `qfrc_applied`.
    """
    axis = rotate(load_quaternion(shin.state.rotation), RIGHT)
    wanted_speed = (
        clamp(bend_speed, -frequency / 2, frequency / 2) + (bend - shin.state.angles[0]) * frequency / 2
    )
    relative = subtract(load_vector(shin.state.angular_velocity), load_vector(thigh.state.angular_velocity))
    error = wanted_speed - dot(relative, axis)
    drive_joint(
        shin,
        shin_segment,
        scaled(axis, error),
        damping,
        max_bending if error > 0 else max_straightening,
        dt,
        dof_armature,
        qfrc_applied,
    )
