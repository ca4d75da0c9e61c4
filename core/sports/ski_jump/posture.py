"""Posing the generated figure from the state of a jump, by blending between a few key postures.

Positions are metres from the edge of the take-off table: X is right, Y is downhill and Z is up. So the
jumper's `x` is Y here. A pitch is in degrees, up from forward. A posture is three pitches above the skis: of
the shin, the thigh and the torso. A pose has a row for each bone: a quaternion, a scale and a translation,
all in its parent's axes. A limb's bone is the figure's LEFT or RIGHT, plus THIGH, SHIN, SKI or ARM.

The jumper's `extended`, `opened` and `upright` run from 0 to 1 as the legs push off, the skis form a V, and
the body rises for the landing. Its `torso` and `skis` are pitches above level. The `Track` is the hill's
centre line. `ramp(value, a, b)` runs from 0 at a to 1 at b, and is clamped. `smooth_ramp` eases it.
"""

from math import asin, atan, cos, radians, sin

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
    add,
    add_scaled,
    lerp,
    load_row,
    ramp,
    smooth_ramp,
    smoothstep,
    store_vector,
    subtract,
)
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline, kernel
from ...site.hill.surface import TRACK_GAUGE
from . import figure
from .figure import (
    ANKLE_HEIGHT,
    ARM,
    BOOT_LEAN,
    HEAD,
    HIP_HALF_WIDTH,
    HIPS,
    SHIN,
    SHIN_LENGTH,
    SKELETON,
    SKI,
    THIGH,
    THIGH_LENGTH,
    TOE,
    TORSO,
    TORSO_LENGTH,
)
from .motion import height_at, time_since_landing
from .settings import BEST_TORSO, CROUCHED_TORSO, STANDING_TORSO
from .state import Jumper, Landing, Phase, Track

JOINT_COUNT = 5
ANKLE_JOINT, KNEE_JOINT, HIP_JOINT, SHOULDER_JOINT, HEAD_JOINT = range(JOINT_COUNT)
_SHOULDER_TO_HEAD = 0.2  # metres
_BONE_HEADS = SKELETON.heads
_SIDES = figure.LEFT, figure.RIGHT

# The key postures
_SEATED = BOOT_LEAN, 150.0, 95.0
_CROUCHED = 54.0, 163.0, 4.0
_STANDING = BOOT_LEAN, 102.0, 84.0
_PUSHED = 62.0, 72.0, 38.0
_LANDED = 66.0, 122.0, 72.0
_FALLEN = 4.0, 6.0, 2.0

# The flying posture, in degrees. The skis are 0.2 m from a flat body, and 0.9 m from an upright one.
_BEST_SHIN, _MIN_SHIN, _MAX_SHIN = 17, 8.0, 60.0
_SHIN_PER_TORSO = 0.55
_KNEE_BEND, _HIP_BEND = 2, 14
_HIP_STRAIGHTENING = 0.4  # for each degree of the shin above its best
_MIN_FLYING_TORSO = 2.0

# When the postures blend, in seconds since the gate for the first, and since the landing for the rest
_LEAVING_GATE_SECONDS = 0.5
_TOUCHDOWN_SECONDS = 0.25
_TELEMARK_SECONDS = 0.3
_FALLING_SECONDS = 0.4
_ABSORBING_SECONDS = 0.9
_STAND_UP_START, _STAND_UP_END = 1.2, 2.4
_MIN_ABSORBING_CROUCH, _MAX_ABSORBING_CROUCH = 0.3, 0.8  # fractions of a full crouch
_ARMS_OUT_UPRIGHT = 0.5  # The arms begin to spread when the body has risen this far for the landing.

_PELVIS_FOLLOWING = (
    0.5  # The pelvis takes this fraction of the bend at the hips, so the seat keeps its shape.
)
_HEAD_LIFT = 0.62  # the fraction of the torso's lean that the neck takes back
_FLYING_LEG_SPREAD = 0.27  # radians, beyond that which keeps the skis in the tracks
_MIN_LEG_REACH = 0.4  # metres
_HALF_V = radians(17.5)
_ARM_SPREAD, _FLYING_ARM_SPREAD, _LANDING_ARM_SPREAD, _FALLEN_ARM_SPREAD = -3, 17, 72, 37  # degrees
_ARM_SWING, _FLYING_ARM_SWING = 0.04, -0.16  # radians
# A telemark landing has the left foot ahead.
_TELEMARK_HIP_DROP = 0.06  # metres
_TELEMARK_STRIDE, _TELEMARK_KNEE_BEND, _TELEMARK_KNEE_DIFFERENCE = 17, 9, 13  # degrees
# Skis that have come off in a fall slide to a stop.
_LOST_SKI_SLIDE, _RIGHT_SKI_EXTRA_SLIDE, _LOST_SKI_OFFSET = 9, 5, 0.9  # metres
_LOST_SKI_SLOWING = 2  # 1/s
_LOST_SKI_YAW = 0.5  # radians


@inline
def _direction(pitch: float) -> Vector:
    """Return the unit vector with this pitch."""
    return 0.0, cos(radians(pitch)), sin(radians(pitch))


@inline
def _height_above_skis(point: Vector, feet: Vector, ski_pitch: float) -> float:
    """Return a point's signed distance from the plane of the skis, which passes through `feet`."""
    normal = _direction(ski_pitch + 90)
    return (point[1] - feet[1]) * normal[1] + (point[2] - feet[2]) * normal[2]


@inline
def _spread_to_track(knee_angle: float) -> float:
    """Return the spread in radians that puts a toe on its track, with the knee bent by these degrees."""
    toe = rotate(from_axis_angle(RIGHT, radians(knee_angle + 90 - BOOT_LEAN)), TOE)
    reach = THIGH_LENGTH + SHIN_LENGTH * cos(radians(knee_angle)) - toe[2]  # along the thigh
    return asin((TRACK_GAUGE / 2 - HIP_HALF_WIDTH) / max(reach, _MIN_LEG_REACH))


@inline
def _landing_weight(jumper: Jumper, since_landing: float) -> float:
    """Return how far the landing posture has replaced the flying one. Touching down forces it to."""
    return smoothstep(max(jumper.upright, ramp(since_landing, 0.0, _TOUCHDOWN_SECONDS)))


@inline
def _blended_posture(jumper: Jumper, since_landing: float, fallen: float) -> Vector:
    """Return the posture for this moment. Each stage of the jump is blended over the stages before it.

    `since_landing` is in seconds, and `fallen` is the weight of the fallen posture, from 0 to 1.
    """
    standing = ramp(jumper.torso, CROUCHED_TORSO, STANDING_TORSO) * (jumper.phase < Phase.FLIGHT.value)
    posture = lerp(_CROUCHED, _STANDING, standing)
    posture = lerp(_SEATED, posture, smooth_ramp(jumper.time, 0.0, _LEAVING_GATE_SECONDS))
    posture = lerp(posture, _PUSHED, smoothstep(jumper.extended))

    shin = min(max(_BEST_SHIN + _SHIN_PER_TORSO * (jumper.torso - BEST_TORSO), _MIN_SHIN), _MAX_SHIN)
    torso = max(shin - _HIP_BEND + _HIP_STRAIGHTENING * max(shin - _BEST_SHIN, 0.0), _MIN_FLYING_TORSO)
    posture = lerp(posture, (shin, shin + _KNEE_BEND, torso), jumper.opened)

    posture = lerp(posture, _LANDED, _landing_weight(jumper, since_landing))
    # The knees bend and straighten again, the deeper the harder the landing was.
    depth = min(_MIN_ABSORBING_CROUCH + jumper.landing_height / 2, _MAX_ABSORBING_CROUCH)
    posture = lerp(posture, _CROUCHED, sin(np.pi * ramp(since_landing, 0.0, _ABSORBING_SECONDS)) * depth)
    posture = lerp(posture, _STANDING, smooth_ramp(since_landing, _STAND_UP_START, _STAND_UP_END))
    return lerp(posture, _FALLEN, fallen)


@inline
def _write_pose(jumper: Jumper, track: Track, pose: Floats) -> None:
    """Fill the pose of one jumper, with its feet at the jumper's position."""
    # Weights from 0 to 1
    since_landing = time_since_landing(jumper)
    fallen = (
        smooth_ramp(since_landing, 0.0, _FALLING_SECONDS) if jumper.landing == Landing.FALL.value else 0.0
    )
    flying = jumper.opened * (1 - _landing_weight(jumper, since_landing))
    stood_up = smooth_ramp(since_landing, _STAND_UP_START, _STAND_UP_END)
    landing = smooth_ramp(jumper.upright, _ARMS_OUT_UPRIGHT, 1.0) * (1 - stood_up) * (1 - fallen)
    is_telemark = jumper.landing == Landing.TELEMARK.value and jumper.phase > Phase.FLIGHT.value
    telemark = landing * smooth_ramp(since_landing, 0.0, _TELEMARK_SECONDS) if is_telemark else 0.0

    # The hips are found by going up the leg from the toes, about which the heels lift.
    shin, thigh, torso = _blended_posture(jumper, since_landing, fallen)
    ski_pitch = jumper.skis
    feet = 0.0, jumper.x, jumper.z
    ski_normal = _direction(ski_pitch + 90)
    flat_toe = rotate(from_axis_angle(RIGHT, radians(ski_pitch)), TOE)
    lifted_toe = rotate(from_axis_angle(RIGHT, radians(ski_pitch + shin - BOOT_LEAN)), TOE)
    hips = add_scaled(feet, ski_normal, ANKLE_HEIGHT)
    hips = add_scaled(hips, subtract(flat_toe, lifted_toe), 1 - fallen)
    hips = add_scaled(hips, _direction(ski_pitch + shin), SHIN_LENGTH)
    hips = add_scaled(hips, _direction(ski_pitch + thigh), THIGH_LENGTH)
    hips = add_scaled(hips, ski_normal, -_TELEMARK_HIP_DROP * telemark)
    pelvis = thigh + _PELVIS_FOLLOWING * (torso - thigh)
    hips_rotation = from_axis_angle(RIGHT, radians(ski_pitch + pelvis - 90))
    for bone in range(len(pose)):
        pose[bone, SCALE] = 1.0
    store_vector(pose[HIPS, TRANSLATION:], hips)
    store_quaternion(pose[HIPS], hips_rotation)
    store_quaternion(pose[TORSO], from_axis_angle(RIGHT, radians(torso - pelvis)))
    store_quaternion(pose[HEAD], from_axis_angle(RIGHT, radians(_HEAD_LIFT * (90 - torso) * (1 - fallen))))

    for is_right in range(2):
        side = _SIDES[is_right]
        sign = 2.0 * is_right - 1  # of X

        # The leg and the arm
        spread = from_axis_angle(
            FORWARD, -sign * (_spread_to_track(shin - thigh) + _FLYING_LEG_SPREAD * flying)
        )
        hip_angle = thigh - pelvis - sign * _TELEMARK_STRIDE * telemark
        leg_rotation = multiply(from_axis_angle(RIGHT, radians(hip_angle)), spread)
        knee_angle = shin - thigh - telemark * (sign * _TELEMARK_KNEE_DIFFERENCE + _TELEMARK_KNEE_BEND)
        knee_rotation = from_axis_angle(RIGHT, radians(knee_angle))
        store_quaternion(pose[side + THIGH], leg_rotation)
        store_quaternion(pose[side + SHIN], knee_rotation)
        arm_angle = (
            _ARM_SPREAD
            + _FLYING_ARM_SPREAD * flying
            + _LANDING_ARM_SPREAD * landing
            + _FALLEN_ARM_SPREAD * fallen
        )
        arm_spread = from_axis_angle(FORWARD, -sign * radians(arm_angle))
        store_quaternion(
            pose[side + ARM],
            multiply(arm_spread, from_axis_angle(RIGHT, _ARM_SWING + _FLYING_ARM_SWING * flying)),
        )

        # The ski is at the toe, but keeps its own angles, and lies on the snow whatever the leg does.
        shin_rotation = multiply(leg_rotation, knee_rotation)
        boot_rotation = multiply(shin_rotation, from_axis_angle(RIGHT, radians(90 - BOOT_LEAN)))
        knee_offset = add_scaled((sign * HIP_HALF_WIDTH, 0.0, 0.0), rotate(leg_rotation, UP), -THIGH_LENGTH)
        ankle_offset = add_scaled(knee_offset, rotate(shin_rotation, UP), -SHIN_LENGTH)
        toe = add(hips, rotate(hips_rotation, add(ankle_offset, rotate(boot_rotation, TOE))))
        ski_rotation = multiply(
            from_axis_angle(RIGHT, radians(ski_pitch)), from_axis_angle(UP, -sign * _HALF_V * flying)
        )
        ankle = subtract(toe, rotate(ski_rotation, TOE))  # where it would be if the heel were down
        sinking = ANKLE_HEIGHT - _height_above_skis(ankle, feet, ski_pitch)
        ankle = add_scaled(ankle, ski_normal, (1 - flying) * sinking)
        if fallen:
            full_slide = _LOST_SKI_SLIDE + _RIGHT_SKI_EXTRA_SLIDE * is_right
            slide = full_slide * (1 - 1 / (1 + _LOST_SKI_SLOWING * since_landing))
            y = min(jumper.landed_x + slide, jumper.x)
            slope = atan(height_at(track, y + 0.5) - height_at(track, y - 0.5))
            ankle = lerp(ankle, (sign * _LOST_SKI_OFFSET, y, height_at(track, y) + ANKLE_HEIGHT), fallen)
            ski_rotation = multiply(
                from_axis_angle(RIGHT, slope), from_axis_angle(UP, sign * _LOST_SKI_YAW * fallen)
            )
        store_quaternion(pose[side + SKI], multiply(inverse(hips_rotation), ski_rotation))
        ski_translation = pose[side + SKI, TRANSLATION:]
        from_hips = rotate(inverse(hips_rotation), subtract(ankle, hips))
        store_vector(ski_translation, subtract(from_hips, load_row(_BONE_HEADS, side + SKI)))


@kernel
def _pose_all(jumpers: Records, track: Track, poses: Floats, joints: Floats) -> None:
    """Fill each jumper's pose, and the positions of its joints by forward kinematics along the left leg."""
    for i in range(len(jumpers)):
        pose = poses[i]
        _write_pose(jumpers[i], track, pose)
        hips = pose[HIPS, TRANSLATION], pose[HIPS, TRANSLATION + 1], pose[HIPS, TRANSLATION + 2]
        hips_rotation = load_quaternion(pose[HIPS])
        thigh_rotation = multiply(hips_rotation, load_quaternion(pose[figure.LEFT + THIGH]))
        knee = add_scaled(hips, rotate(thigh_rotation, UP), -THIGH_LENGTH)
        spine = rotate(multiply(hips_rotation, load_quaternion(pose[TORSO])), UP)
        shin_rotation = multiply(thigh_rotation, load_quaternion(pose[figure.LEFT + SHIN]))
        store_vector(joints[i, ANKLE_JOINT], add_scaled(knee, rotate(shin_rotation, UP), -SHIN_LENGTH))
        store_vector(joints[i, KNEE_JOINT], knee)
        store_vector(joints[i, HIP_JOINT], hips)
        store_vector(joints[i, SHOULDER_JOINT], add_scaled(hips, spine, TORSO_LENGTH))
        store_vector(joints[i, HEAD_JOINT], add_scaled(hips, spine, TORSO_LENGTH + _SHOULDER_TO_HEAD))


def pose_jumpers(jumpers: Records, track: Track) -> tuple[Floats, Floats]:
    """Return each jumper's pose, and the (jumpers, 5, 3) positions of ankle, knee, hip, shoulder and head."""
    poses = np.zeros((len(jumpers), len(SKELETON.names), POSE_WIDTH))
    joints = np.empty((len(jumpers), JOINT_COUNT, 3))
    _pose_all(jumpers, track, poses, joints)
    return poses, joints
