"""A hawk's bone rotations from its controls, for drawing it live and for baking it.

`body.beat` is the phase of the wingbeat in radians, and `body.stroke` is its amplitude from 0 to 1.

`body.grounded` is its seconds on the ground. It moves from `last_place` to `place` in a step. Its controls
are BANK in radians, PITCH from -1 to 1, and the SPREAD of the wings up to 1. `ramp(value, a, b)` runs from 0
at a to 1 at b, and is clamped.
"""

from math import cos, radians, sin

import numpy as np

from ...geometry.quaternions import (
    IDENTITY,
    from_axis_angle,
    look_rotation,
    multiply,
    nlerp,
    store_quaternion,
)
from ...geometry.rigged_models import POSE_WIDTH, SCALE, TRANSLATION
from ...geometry.vectors import FORWARD, RIGHT, UP, lerp, load_vector, ramp, store_vector
from ...runtime.arrays import Floats, Records
from ...runtime.kernels import inline, kernel
from .gestures import MIN_SPREAD
from .models import HEAD, LEFT_TIP, LEFT_WING, LEGS, RIGHT_TIP, RIGHT_WING, SKELETON, TAIL, TRUNK
from .state import BANK, PITCH, SPREAD, Body, Status

_SETTLING_TIME = 0.4  # s from landing to the perched pose
# Degrees: in a glide, and what is added at full pitch, stroke or fold, or on a perch.
_NOSE_GLIDE, _NOSE_PITCH, _NOSE_PERCHED = 4, 16, 48
_TAIL_PITCH, _TAIL_PERCHED = 22, 12
_LEGS_FLARE, _LEGS_PERCHED = 80, 42
_DIHEDRAL_GLIDE, _DIHEDRAL_STROKE, _DIHEDRAL_FOLD, _DROOP_PERCHED = 8, 42, 14, 48
_SWEEP_FOLD, _SWEEP_PERCHED, _TIP_SWEEP_FOLD = 42, 94, 38
_TWIST_STROKE, _TIP_STROKE = 14, 24
_FLARE_START, _FLARE_END = 0.4, 0.7  # of the pitch control, between which the legs come down
_HEAD_LEVELLING_PITCH, _HEAD_LEVELLING_BANK = 0.9, 0.6  # the fractions of the body's angles that it undoes
_TAIL_BANK, _TWIST_BANK = 0.4, 0.1  # fractions of the bank
_UPSTROKE_FOLD = 0.3
_TIP_LAG = 1.1  # radians of the wingbeat
# Shrinking a wing stands in for feathers that slide over each other.
_SHRINK_FOLD, _SHRINK_PERCHED = 0.15, 0.42


def pose_hawks(bodies: Records, fraction: float = 1.0) -> Floats:
    """Return the pose of each `Body` as (bodies, bones, POSE_WIDTH), at this fraction of its last step.

    A bone's row is a quaternion, a scale and a translation, in its parent's axes.
    """
    poses = np.zeros((len(bodies), len(SKELETON.names), POSE_WIDTH))
    _pose_all(bodies, fraction, poses)
    return poses


@kernel
def _pose_all(bodies: Records, fraction: float, poses: Floats) -> None:
    """Fill in each body's pose, with its trunk `fraction` of the way through its last step."""
    for i in range(len(bodies)):
        _pose_bones(bodies[i], poses[i])
        position = lerp(load_vector(bodies[i].last_place), load_vector(bodies[i].place), fraction)
        store_vector(poses[i, TRUNK, TRANSLATION:], position)


@inline
def _pose_bones(body: Body, pose: Floats) -> None:
    """Write the rotation and the scale of each bone, blending from flight to the perched pose."""
    perched = ramp(body.grounded, 0.0, _SETTLING_TIME) if body.status == Status.PERCHED.value else 0.0
    pitch = body.controls[PITCH] * (1 - perched)
    bank = body.controls[BANK] * (1 - perched)
    stroke = body.stroke
    nose = radians(_NOSE_GLIDE + _NOSE_PITCH * pitch + _NOSE_PERCHED * perched)
    along_path = look_rotation(load_vector(body.forward), load_vector(body.up))
    store_quaternion(pose[TRUNK], multiply(along_path, from_axis_angle(RIGHT, nose)))
    head_pitch = from_axis_angle(RIGHT, -_HEAD_LEVELLING_PITCH * nose)
    store_quaternion(pose[HEAD], multiply(head_pitch, from_axis_angle(FORWARD, -_HEAD_LEVELLING_BANK * bank)))
    tail_roll = from_axis_angle(FORWARD, _TAIL_BANK * bank)
    tail_pitch = from_axis_angle(RIGHT, -radians(_TAIL_PITCH * pitch + _TAIL_PERCHED * perched))
    store_quaternion(pose[TAIL], multiply(tail_roll, tail_pitch))
    legs = radians(max(_LEGS_PERCHED * perched, _LEGS_FLARE * ramp(pitch, _FLARE_START, _FLARE_END)))
    store_quaternion(pose[LEGS], from_axis_angle(RIGHT, legs))

    for bone in range(len(pose)):
        pose[bone, SCALE] = 1.0
    fold = max(ramp(body.controls[SPREAD], 1.0, MIN_SPREAD), _UPSTROKE_FOLD * stroke * cos(body.beat))
    for sign, wing, wing_tip in ((-1.0, LEFT_WING, LEFT_TIP), (1.0, RIGHT_WING, RIGHT_TIP)):
        dihedral = _DIHEDRAL_GLIDE + _DIHEDRAL_STROKE * stroke * sin(body.beat) - _DIHEDRAL_FOLD * fold
        twist_angle = radians(_TWIST_STROKE) * stroke * cos(body.beat) - _TWIST_BANK * sign * bank
        twist = from_axis_angle(RIGHT, twist_angle)
        raised = from_axis_angle(FORWARD, -sign * radians(dihedral))
        swept = from_axis_angle(UP, -sign * radians(_SWEEP_FOLD) * fold)
        flying = multiply(multiply(raised, swept), twist)
        drooped = from_axis_angle(FORWARD, sign * radians(_DROOP_PERCHED))
        closed = multiply(drooped, from_axis_angle(UP, -sign * radians(_SWEEP_PERCHED)))
        store_quaternion(pose[wing], nlerp(flying, closed, perched))
        pose[wing, SCALE] = min(1 - _SHRINK_FOLD * fold, 1 - _SHRINK_PERCHED * perched)
        tip_lag = from_axis_angle(FORWARD, -sign * radians(_TIP_STROKE) * stroke * sin(body.beat - _TIP_LAG))
        tip = multiply(tip_lag, from_axis_angle(UP, -sign * radians(_TIP_SWEEP_FOLD) * fold))
        store_quaternion(pose[wing_tip], nlerp(tip, IDENTITY, perched))
