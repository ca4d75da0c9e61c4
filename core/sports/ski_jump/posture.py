"""The jumper's pose from the jump's state. It is in the hill's frame turned so that +Y is downhill."""

from math import atan, cos, radians, sin

import numpy as np

from ...geometry.quaternions import (
    from_axis_angle,
    inverse,
    load_quaternion,
    multiply,
    rotate,
    store_quaternion,
)
from ...geometry.rigged_models import POSE_WIDTH, SCALE, TRANSLATION
from ...geometry.vectors import (
    FORWARD,
    RIGHT,
    UP,
    Vector,
    add_scaled,
    lerp,
    load_row,
    ramp,
    smooth_ramp,
    smoothstep,
    store_vector,
    subtract,
)
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inline, kernel
from . import figure
from .figure import (
    ANKLE,
    ARM,
    HEAD,
    HIP_WIDTH,
    HIPS,
    SHIN,
    SHIN_LENGTH,
    SKELETON,
    SKI,
    THIGH,
    THIGH_LENGTH,
    TORSO,
    TORSO_LENGTH,
)
from .motion import height_at, time_since_landing
from .settings import BEST_TORSO
from .state import Landing, Phase, Track

_HEADS, _SIDES = SKELETON.heads, (figure.LEFT, figure.RIGHT)
# The pitch above the skis, in degrees, of the shin, the thigh and the torso.
_CROUCHED, _STANDING, _SEATED = (56.0, 160.0, 8.0), (84.0, 98.0, 86.0), (80.0, 150.0, 95.0)
_PUSHED, _LANDED, _FALLEN = (62.0, 72.0, 38.0), (66.0, 122.0, 72.0), (4.0, 6.0, 2.0)
_HALF_V, _SIT = radians(17.5), 0.5


@inline
def _up_by(pitch: float) -> Vector:
    return 0.0, cos(radians(pitch)), sin(radians(pitch))


@inline
def _pitches(jumper: Record, since_landing: float, fallen: float) -> Vector:
    body = lerp(_CROUCHED, _STANDING, ramp(jumper.torso, 10.0, 90.0) * (jumper.phase < Phase.FLIGHT.value))
    body = lerp(_SEATED, body, smooth_ramp(jumper.time, 0.0, _SIT))
    body = lerp(body, _PUSHED, smoothstep(jumper.extended))
    # The skis are 0.2 m from a flat body, and 0.9 m from an upright one.
    legs = min(max(17 + 0.55 * (jumper.torso - BEST_TORSO), 8.0), 60.0)
    body = lerp(body, (legs, legs + 2, max(legs - 14 + 0.4 * max(legs - 17, 0.0), 2.0)), jumper.opened)
    body = lerp(body, _LANDED, smoothstep(max(jumper.upright, ramp(since_landing, 0.0, 0.25))))
    absorbing = sin(np.pi * ramp(since_landing, 0.0, 0.9)) * min(0.3 + jumper.landing_height / 2, 0.8)
    body = lerp(lerp(body, _CROUCHED, absorbing), _STANDING, smooth_ramp(since_landing, 1.2, 2.4))
    return lerp(body, _FALLEN, fallen)


@inline
def _pose(jumper: Record, track: Track, pose: Floats) -> None:
    since_landing = time_since_landing(jumper)
    fallen = smooth_ramp(since_landing, 0.0, 0.4) if jumper.landing == Landing.FALL.value else 0.0
    aloft = jumper.opened * (1 - smoothstep(max(jumper.upright, ramp(since_landing, 0.0, 0.25))))
    landed = smooth_ramp(jumper.upright, 0.5, 1.0) * (1 - smooth_ramp(since_landing, 1.2, 2.4)) * (1 - fallen)
    will_split = jumper.landing == Landing.TELEMARK.value and jumper.phase > Phase.FLIGHT.value
    split = landed * smooth_ramp(since_landing, 0.0, 0.3) if will_split else 0.0
    shin, thigh, torso = _pitches(jumper, since_landing, fallen)
    skis, feet = jumper.skis, (0.0, jumper.x, jumper.z)

    hips = add_scaled(feet, _up_by(skis + 90), ANKLE)
    hips = add_scaled(add_scaled(hips, _up_by(skis + shin), SHIN_LENGTH), _up_by(skis + thigh), THIGH_LENGTH)
    hips = add_scaled(hips, _up_by(skis + 90), -0.06 * split)
    turn = from_axis_angle(RIGHT, radians(skis + thigh - 90))
    for bone in range(len(pose)):
        pose[bone, SCALE] = 1.0
    store_vector(pose[HIPS, TRANSLATION:], hips)
    store_quaternion(pose[HIPS], turn)
    store_quaternion(pose[TORSO], from_axis_angle(RIGHT, radians(torso - thigh)))
    store_quaternion(pose[HEAD], from_axis_angle(RIGHT, radians(0.62 * (90 - torso) * (1 - fallen))))
    for side in range(2):
        first, sign = _SIDES[side], 2.0 * side - 1
        apart = from_axis_angle(FORWARD, -sign * (0.04 + 0.21 * aloft))
        leg = multiply(from_axis_angle(RIGHT, radians(-sign * 17 * split)), apart)
        knee = from_axis_angle(RIGHT, radians(shin - thigh - split * (sign * 13 + 9)))
        store_quaternion(pose[first + THIGH], leg)
        store_quaternion(pose[first + SHIN], knee)
        arm = multiply(
            from_axis_angle(FORWARD, -sign * radians(7 + 12 * aloft + 65 * landed + 30 * fallen)),
            from_axis_angle(RIGHT, -0.12),
        )
        store_quaternion(pose[first + ARM], arm)

        ankle = add_scaled((sign * HIP_WIDTH, 0.0, 0.0), rotate(leg, UP), -THIGH_LENGTH)
        ankle = add_scaled(
            hips, rotate(turn, add_scaled(ankle, rotate(multiply(leg, knee), UP), -SHIN_LENGTH)), 1.0
        )
        # A ski keeps its own angles, and on the ground lies on the surface whatever the leg does.
        ankle = add_scaled(ankle, _up_by(skis + 90), (1 - aloft) * (ANKLE - _height_over(ankle, feet, skis)))
        ski_turn = multiply(
            from_axis_angle(RIGHT, radians(skis)), from_axis_angle(UP, -sign * _HALF_V * aloft)
        )
        if fallen:
            x = min(jumper.landed_x + (9 + 5 * side) * (1 - 1 / (1 + 2 * since_landing)), jumper.x)
            slope = atan(height_at(track, x + 0.5) - height_at(track, x - 0.5))
            ankle = lerp(ankle, (sign * 0.9, x, height_at(track, x) + ANKLE), fallen)
            ski_turn = multiply(from_axis_angle(RIGHT, slope), from_axis_angle(UP, sign * 0.5 * fallen))
        store_quaternion(pose[first + SKI], multiply(inverse(turn), ski_turn))
        store_vector(
            pose[first + SKI, TRANSLATION:],
            subtract(rotate(inverse(turn), subtract(ankle, hips)), load_row(_HEADS, first + SKI)),
        )


@inline
def _height_over(place: Vector, feet: Vector, skis: float) -> float:
    up = _up_by(skis + 90)
    return (place[1] - feet[1]) * up[1] + (place[2] - feet[2]) * up[2]


@kernel
def _pose_all(jumpers: Records, track: Track, poses: Floats, joints: Floats) -> None:
    for i in range(len(jumpers)):
        _pose(jumpers[i], track, poses[i])
        pose = poses[i]
        hips, turn = (
            (pose[HIPS, TRANSLATION], pose[HIPS, TRANSLATION + 1], pose[HIPS, TRANSLATION + 2]),
            load_quaternion(pose[HIPS]),
        )
        thigh = multiply(turn, load_quaternion(pose[figure.LEFT + THIGH]))
        knee = add_scaled(hips, rotate(thigh, UP), -THIGH_LENGTH)
        torso = rotate(multiply(turn, load_quaternion(pose[TORSO])), UP)
        store_vector(
            joints[i, 0],
            add_scaled(
                knee, rotate(multiply(thigh, load_quaternion(pose[figure.LEFT + SHIN])), UP), -SHIN_LENGTH
            ),
        )
        store_vector(joints[i, 1], knee)
        store_vector(joints[i, 2], hips)
        store_vector(joints[i, 3], add_scaled(hips, torso, TORSO_LENGTH))
        store_vector(joints[i, 4], add_scaled(hips, torso, TORSO_LENGTH + 0.2))


def pose_jumpers(jumpers: Records, track: Track) -> tuple[Floats, Floats]:
    """The bones' poses; and the places of the ankle, the knee, the hip, the shoulder and the head."""
    poses, joints = np.zeros((len(jumpers), len(SKELETON.names), POSE_WIDTH)), np.empty((len(jumpers), 5, 3))
    _pose_all(jumpers, track, poses, joints)
    return poses, joints
