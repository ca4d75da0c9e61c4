"""How a walker carries its trunk, head and arms: swinging, on guard, punching, or braced for a fall."""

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
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inline
from . import gains
from .gains import gain
from .pd_control import lack_of, servo
from .state import FALLING, LOWER, STEPPING, UPPER
from .state_estimation import bearing, slope_of, stride_of

PUNCH_TIME = 0.55  # seconds


@inline
def _beat(walker: Record, lead: float) -> float:
    """1 as the left foot lands in front, and -1 as the right does."""
    if walker.state != STEPPING:
        return 0.0
    return cos(pi * (min(walker.phase, 1.0) + lead)) * (1 - 2 * walker.stance)


@inline
def _extension(walker: Record, start: float) -> float:
    """Of a punch. The trunk and the upper arm start first, and then the elbow snaps."""
    return (
        smooth_ramp(walker.punch, start, start + 0.1) - smooth_ramp(walker.punch, 0.6, 0.9)
        if walker.punch >= 0
        else 0.0
    )


@inline
def _posture(heading: float, lean: float, roll: float) -> Quaternion:
    return multiply(
        multiply(from_axis_angle(UP, heading), from_axis_angle(RIGHT, -lean)), from_axis_angle(FORWARD, roll)
    )


@inline
def aim_trunk(walker: Record, actor: Record, bodies: Records, parts: Records) -> None:
    """Each body's aim in the world. Those between the pelvis, the chest and the head go halfway."""
    stride, beat, sway = stride_of(walker), _beat(walker, 0.0), _beat(walker, -0.4)
    lean = gains.LEAN * stride + gains.LEAN_UP * max(slope_of(walker), -0.1) + 0.36 * walker.sneak
    lean += 0.08 * walker.guard + 0.14 * _extension(walker, 0.03) - 0.1 * walker.swagger - 0.05 * walker.march
    twist = beat * (gains.CHEST_TURN * stride + 0.2 * walker.swagger) + (
        2 * walker.fist - 1
    ) * 0.55 * _extension(walker, 0.03)
    hips = _posture(
        walker.heading - gains.HIP_TURN * beat * stride,
        0.6 * lean,
        (0.025 + 0.03 * walker.swagger) * sway * min(abs(stride) * 2, 1.0),
    )
    chest = _posture(walker.heading + twist, 1.2 * lean, -0.09 * walker.swagger * sway)
    head = _posture(walker.heading, 0.25 * lean + 0.5 * walker.daze, 0.0)
    for index in range(actor.first, actor.last):
        above, carried = bodies[index].parent, nlerp(hips, chest, 0.5)
        if index == walker.pelvis:
            carried = hips
        elif index == walker.chest:
            carried = chest
        elif index == walker.head:
            carried = head
        elif index == bodies[walker.head].parent:
            carried = nlerp(chest, head, 0.5)
        elif above >= 0 and index != bodies[walker.chest].parent:
            carried = multiply(
                load_quaternion(parts[above].aim), inverse(load_quaternion(parts[above].neutral))
            )
        aim = multiply(carried, load_quaternion(parts[index].neutral))
        for side in range(2):
            if index == walker.arms[side, UPPER]:
                aim = _arm_aim(
                    walker,
                    bodies,
                    side,
                    chest,
                    multiply(chest, inverse(bearing(bodies, parts, walker.chest))),
                )
            elif index == walker.arms[side, LOWER]:
                aim = multiply(
                    load_quaternion(parts[above].aim), from_axis_angle(RIGHT, _elbow_bend(walker, side))
                )
        store_quaternion(parts[index].aim, aim)


@inline
def _arm_swing(walker: Record, side: int) -> float:
    swing = (
        gains.ARM_SWING * stride_of(walker) * (1 - walker.sneak) + 0.45 * walker.march + 0.12 * walker.swagger
    )
    return swing * _beat(walker, gain(walker, gains.ARM_LEAD)) * (2 * side - 1) * (1 - walker.guard)


@inline
def _arm_aim(
    walker: Record, bodies: Records, side: int, chest: Quaternion, to_aimed: Quaternion
) -> Quaternion:
    sign, splay = 2.0 * side - 1, walker.splay + 0.2 * walker.swagger + 0.15 * walker.sneak
    raised = _arm_swing(walker, side) - 0.06 + 0.35 * walker.sneak + 0.8 * walker.guard
    way = rotate(chest, (sign * sin(splay), cos(splay) * sin(raised), -cos(splay) * cos(raised)))
    if walker.state == FALLING:
        outward = rotate(chest, (0.45 * sign, 0.0, 0.0))
        way = normalized(
            add_scaled(
                rotate(to_aimed, add_scaled(horizontal_direction(load_vector(walker.velocity)), UP, -1.1)),
                outward,
                1.0,
            )
        )
    elif side == walker.fist:
        shoulder = load_vector(bodies[walker.arms[side, UPPER]].place)
        way = normalized(
            lerp(
                way,
                rotate(to_aimed, normalized(subtract(load_vector(walker.punch_at), shoulder))),
                _extension(walker, 0.12),
            )
        )
    # The elbow folds forward from a hanging arm, and up from a raised one.
    return look_rotation(way, rotate(chest, (-0.25 * sign, 1.0, 0.7)))


@inline
def _elbow_bend(walker: Record, side: int) -> float:
    bend = (
        0.3 + 0.25 * abs(stride_of(walker)) * walker.swagger + 0.7 * max(_arm_swing(walker, side), 0.0)
    ) * (1 - 0.85 * walker.march)
    bend = clamp(bend + walker.elbow_lifts[side] + 1.3 * walker.sneak + 1.9 * walker.guard, 0.05, 2.2)
    return (
        0.5
        if walker.state == FALLING
        else bend + (0.05 - bend) * _extension(walker, 0.3) * (side == walker.fist)
    )


@inline
def carry(
    walker: Record,
    actor: Record,
    bodies: Records,
    parts: Records,
    weight: float,
    step: float,
    armature: Floats,
    forces: Floats,
) -> None:
    """Every joint but the legs' follows the turn that the aims have between them."""
    for index in range(actor.first + 1, actor.last):
        body, rate, is_leg = bodies[index], gain(walker, gains.SPINE_RATE), False
        for side in range(2):
            for each in range(3):
                is_leg |= index == walker.legs[side, each]
                if index == walker.arms[side, each]:
                    is_thrown = side == walker.fist and walker.punch >= 0
                    rate = (
                        45.0
                        if is_thrown
                        else gain(walker, gains.ARM_RATE)
                        + 6 * walker.march
                        + 8 * walker.guard
                        + 9 * (walker.state == FALLING)
                    )
        if is_leg or body.parent < 0 or body.is_severed or parts[index].is_overridden:
            continue
        parent, rate = bodies[body.parent], rate / sqrt(walker.size)
        aim = multiply(
            multiply(load_quaternion(parent.turn), inverse(load_quaternion(parts[body.parent].aim))),
            load_quaternion(parts[index].aim),
        )
        lack = lack_of(body, aim, load_vector(parent.spin), rate)
        servo(
            body,
            parts[index],
            lack,
            2 * rate * (body.inertia + body.rotor),
            0.5 * weight * walker.size,
            step,
            armature,
            forces,
        )
