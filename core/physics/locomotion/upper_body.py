"""The targets and torques of a walker's trunk, head and arms: swinging, on guard, punching or falling.

A posture is a rotation from the neutral, upright pose, whose axes are right, forward and up. Side 0 is the
left and 1 the right. `segments` has the controller's record of each of the `bodies`. Angles are in radians.
A constant that is named after a style (sneak, march, swagger), or after guard, punch or daze, is what that
adds at full strength.

`walker` is the controller's record of a biped, and `actor` gives the range of its bodies. Its guard is how
far its fists are raised, its daze comes from blows to the head, and `fist` is the side that punches.
`scheduled` gives a gain's present value, and `relative_speed` is 1 in a brisk walk.
"""

from math import cos, pi, sin, sqrt

from ...geometry.quaternions import (
    Quaternion,
    from_axis_angle,
    inverse,
    load_quaternion,
    look_rotation,
    multiply,
    nlerp,
    rotate,
    store_quaternion,
)
from ...geometry.vectors import (
    FORWARD,
    RIGHT,
    UP,
    add_scaled,
    clamp,
    horizontal_direction,
    lerp,
    load_vector,
    normalized,
    smooth_ramp,
    subtract,
)
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline
from ..rigid.state import ActorState
from . import gains
from .gains import scheduled
from .pd_control import drive_joint, velocity_error
from .state import FALLING, LOWER, STEPPING, UPPER, Walker
from .state_estimation import ground_slope, relative_speed, rotation_from_neutral

# A punch. The trunk starts first, then the upper arm, and then the elbow snaps.
PUNCH_TIME = 0.55  # s for a person. The next three lines are in fractions of it.
_TRUNK_START, _SHOULDER_START, _ELBOW_START = 0.03, 0.12, 0.3
_EXTENSION_TIME = 0.1
_RETURN_START, _RETURN_END = 0.6, 0.9

# The trunk
_MIN_LEAN_SLOPE = -0.1  # the sine of the slope beyond which it leans back no further
_SNEAK_LEAN, _GUARD_LEAN, _PUNCH_LEAN = 0.36, 0.08, 0.14
_SWAGGER_LEAN_BACK, _MARCH_LEAN_BACK = 0.1, 0.05
_PELVIS_LEAN, _CHEST_LEAN, _HEAD_LEAN = 0.6, 1.2, 0.25  # factors on the lean
_DAZE_NOD = 0.5
_SWAGGER_TWIST, _PUNCH_TWIST = 0.2, 0.55
_PELVIS_ROLL, _SWAGGER_PELVIS_ROLL, _SWAGGER_CHEST_ROLL = 0.025, 0.03, 0.09
_ROLL_LAG = 0.4  # of a step

# The upper arms
_MARCH_SWING, _SWAGGER_SWING = 0.45, 0.12
_SWAGGER_SPLAY, _SNEAK_SPLAY = 0.2, 0.15
_ARM_TRAIL = 0.06  # by which an arm hangs behind the vertical
_SNEAK_RAISE, _GUARD_RAISE = 0.35, 0.8
_BRACE_OUTWARD, _BRACE_DOWNWARD = 0.45, 1.1  # parts of a falling arm's direction, to 1 along the fall
# The elbow folds forward from a hanging arm and up from a raised one. These parts are to 1 forward.
_FOLD_INWARD, _FOLD_UPWARD = 0.25, 0.7

# The elbows
_ELBOW_BEND, _MIN_ELBOW_BEND, _MAX_ELBOW_BEND, _BRACE_ELBOW_BEND = 0.3, 0.05, 2.2, 0.5
_BEND_PER_SWING = 0.7  # a factor on the upper arm's forward swing
_SWAGGER_BEND, _SNEAK_BEND, _GUARD_BEND = 0.25, 1.3, 1.9
_MARCH_STRAIGHTENING = 0.85  # a fraction of the bend

# The joints' springs
_PUNCH_FREQUENCY = 45.0  # rad/s for a person, in place of the arms' usual frequency
_MARCH_FREQUENCY, _GUARD_FREQUENCY, _BRACE_FREQUENCY = 6, 8, 9  # rad/s added to it
_MAX_TORQUE = 0.5  # times the walker's weight and its size


@inline
def _stride_wave(walker: Walker, phase_lead: float) -> float:
    """Return a cosine that is 1 as the left foot lands and -1 as the right does, or 0 when not stepping.

    It runs ahead of the legs by `phase_lead`, a fraction of a step.
    """
    if walker.state != STEPPING:
        return 0.0
    return cos(pi * (min(walker.phase, 1.0) + phase_lead)) * (1 - 2 * walker.stance)


@inline
def _punch_extension(walker: Walker, start: float) -> float:
    """Return how far a joint is into a punch, from 0 to 1, if it starts at this fraction of the punch."""
    if walker.punch >= 0:
        extended = smooth_ramp(walker.punch, start, start + _EXTENSION_TIME)
        return extended - smooth_ramp(walker.punch, _RETURN_START, _RETURN_END)
    return 0.0


@inline
def _posture(heading: float, lean: float, roll: float) -> Quaternion:
    """Return the rotation of a body that faces `heading`, leans forward and rolls to the right."""
    return multiply(
        multiply(from_axis_angle(UP, heading), from_axis_angle(RIGHT, -lean)), from_axis_angle(FORWARD, roll)
    )


@inline
def set_target_rotations(walker: Walker, actor: ActorState, bodies: Records, segments: Records) -> None:
    """Set each segment's target rotation in the world.

    The pelvis, the chest and the head have postures of their own, and the bodies between them go halfway.
    The arms swing. Any other body keeps its neutral rotation in its parent.
    """
    model, command = walker.model, walker.command
    speed = relative_speed(walker)
    twist_wave = _stride_wave(walker, 0.0)
    roll_wave = _stride_wave(walker, -_ROLL_LAG)
    lean = (
        gains.LEAN * speed
        + gains.LEAN_PER_SLOPE * max(ground_slope(walker), _MIN_LEAN_SLOPE)
        + _SNEAK_LEAN * command.sneak
    )
    lean += (
        _GUARD_LEAN * walker.guard
        + _PUNCH_LEAN * _punch_extension(walker, _TRUNK_START)
        - _SWAGGER_LEAN_BACK * command.swagger
        - _MARCH_LEAN_BACK * command.march
    )
    twist = twist_wave * (gains.CHEST_TWIST * speed + _SWAGGER_TWIST * command.swagger)
    twist += (2 * walker.fist - 1) * _PUNCH_TWIST * _punch_extension(walker, _TRUNK_START)
    pelvis = _posture(
        walker.heading - gains.PELVIS_TWIST * twist_wave * speed,
        _PELVIS_LEAN * lean,
        (_PELVIS_ROLL + _SWAGGER_PELVIS_ROLL * command.swagger) * roll_wave * min(abs(speed) * 2, 1.0),
    )
    chest = _posture(
        walker.heading + twist, _CHEST_LEAN * lean, -_SWAGGER_CHEST_ROLL * command.swagger * roll_wave
    )
    head = _posture(walker.heading, _HEAD_LEAN * lean + _DAZE_NOD * walker.daze, 0.0)
    for index in range(actor.first_body, actor.end_body):
        parent = bodies[index].model.parent
        posture = nlerp(pelvis, chest, 0.5)
        if index == model.pelvis:
            posture = pelvis
        elif index == model.chest:
            posture = chest
        elif index == model.head:
            posture = head
        elif index == bodies[model.head].model.parent:
            posture = nlerp(chest, head, 0.5)
        elif parent >= 0 and index != bodies[model.chest].model.parent:
            posture = multiply(
                load_quaternion(segments[parent].target_rotation),
                inverse(load_quaternion(segments[parent].model.neutral_rotation)),
            )
        target = multiply(posture, load_quaternion(segments[index].model.neutral_rotation))
        for side in range(2):
            if index == model.arms[side, UPPER]:
                chest_error = multiply(chest, inverse(rotation_from_neutral(bodies, segments, model.chest)))
                target = _upper_arm_target(walker, bodies, side, chest, chest_error)
            elif index == model.arms[side, LOWER]:
                upper_arm = load_quaternion(segments[parent].target_rotation)
                target = multiply(upper_arm, from_axis_angle(RIGHT, _elbow_bend(walker, side)))
        store_quaternion(segments[index].target_rotation, target)


@inline
def _arm_swing(walker: Walker, side: int) -> float:
    """Return the angle by which an upper arm is swung forward, against the leg on its side."""
    command = walker.command
    amplitude = (
        gains.ARM_SWING * relative_speed(walker) * (1 - command.sneak)
        + _MARCH_SWING * command.march
        + _SWAGGER_SWING * command.swagger
    )
    wave = _stride_wave(walker, scheduled(walker, gains.ARM_PHASE_LEAD))
    return amplitude * wave * (2 * side - 1) * (1 - walker.guard)


@inline
def _upper_arm_target(
    walker: Walker, bodies: Records, side: int, chest: Quaternion, chest_error: Quaternion
) -> Quaternion:
    """Return an upper arm's target rotation. The arm points along its Y axis, and the elbow folds to its Z.

    `chest` is the chest's target posture, and `chest_error` takes its real posture to that. A joint follows
    its target relative to its parent's, so a direction that must hold in the world is rotated by the error.
    """
    model, command = walker.model, walker.command
    sign = 2.0 * side - 1
    splay = model.arm_splay + _SWAGGER_SPLAY * command.swagger + _SNEAK_SPLAY * command.sneak
    pitch = _arm_swing(walker, side) - _ARM_TRAIL + _SNEAK_RAISE * command.sneak + _GUARD_RAISE * walker.guard
    direction = rotate(chest, (sign * sin(splay), cos(splay) * sin(pitch), -cos(splay) * cos(pitch)))
    if walker.state == FALLING:
        outward = rotate(chest, (_BRACE_OUTWARD * sign, 0.0, 0.0))
        to_ground = add_scaled(horizontal_direction(load_vector(walker.velocity)), UP, -_BRACE_DOWNWARD)
        direction = normalized(add_scaled(rotate(chest_error, to_ground), outward, 1.0))
    elif side == walker.fist:
        shoulder = load_vector(bodies[model.arms[side, UPPER]].state.position)
        to_target = rotate(chest_error, normalized(subtract(load_vector(walker.punch_target), shoulder)))
        direction = normalized(lerp(direction, to_target, _punch_extension(walker, _SHOULDER_START)))
    return look_rotation(direction, rotate(chest, (-_FOLD_INWARD * sign, 1.0, _FOLD_UPWARD)))


@inline
def _elbow_bend(walker: Walker, side: int) -> float:
    """Return an elbow's target angle, which is 0 for a straight arm."""
    command = walker.command
    bend = (
        _ELBOW_BEND
        + _SWAGGER_BEND * abs(relative_speed(walker)) * command.swagger
        + _BEND_PER_SWING * max(_arm_swing(walker, side), 0.0)
    )
    bend *= 1 - _MARCH_STRAIGHTENING * command.march
    bend = bend + walker.model.elbow_lifts[side] + _SNEAK_BEND * command.sneak + _GUARD_BEND * walker.guard
    bend = clamp(bend, _MIN_ELBOW_BEND, _MAX_ELBOW_BEND)
    if walker.state == FALLING:
        return _BRACE_ELBOW_BEND
    return bend + (_MIN_ELBOW_BEND - bend) * _punch_extension(walker, _ELBOW_START) * (side == walker.fist)


@inline
def drive_upper_body(
    walker: Walker,
    actor: ActorState,
    bodies: Records,
    segments: Records,
    weight: float,
    dt: float,
    dof_armature: Floats,
    qfrc_applied: Floats,
) -> None:
    """Set the torque of every joint but the legs' in MuJoCo's arrays. Their limit grows with `weight` (N).

    By PD control, each joint follows the rotation between its parent's target and its own.
    """
    model = walker.model
    for index in range(actor.first_body + 1, actor.end_body):
        body = bodies[index]
        frequency = scheduled(walker, gains.SPINE_FREQUENCY)
        is_leg = False
        for side in range(2):
            for part in range(3):
                is_leg |= index == model.legs[side, part]
                if index == model.arms[side, part]:
                    is_punching = side == walker.fist and walker.punch >= 0
                    if is_punching:
                        frequency = _PUNCH_FREQUENCY
                    else:
                        frequency = (
                            scheduled(walker, gains.ARM_FREQUENCY)
                            + _MARCH_FREQUENCY * walker.command.march
                            + _GUARD_FREQUENCY * walker.guard
                            + _BRACE_FREQUENCY * (walker.state == FALLING)
                        )
        if is_leg or body.model.parent < 0 or body.state.is_severed or segments[index].is_overridden:
            continue
        parent = bodies[body.model.parent]
        frequency = frequency / sqrt(model.size)
        parent_deviation = multiply(
            load_quaternion(parent.state.rotation),
            inverse(load_quaternion(segments[body.model.parent].target_rotation)),
        )
        target = multiply(parent_deviation, load_quaternion(segments[index].target_rotation))
        # The spring is written as a damper, on the angular velocity that the body lacks.
        error = velocity_error(body, target, load_vector(parent.state.angular_velocity), frequency)
        damping = 2 * frequency * (body.model.inertia + body.model.armature)
        max_torque = _MAX_TORQUE * weight * model.size
        drive_joint(body, segments[index], error, damping, max_torque, dt, dof_armature, qfrc_applied)
