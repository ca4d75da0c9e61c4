"""A hawk's pose from its controls, for drawing it live and for baking it."""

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
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inline, kernel
from .gestures import LEAST_SPREAD
from .models import HEAD, LEFT_WING, LEGS, RIGHT_WING, SKELETON, TAIL, TRUNK
from .state import BANK, PITCH, SPREAD, Status


@inline
def _pose(body: Record, turns: Floats) -> None:
    perched = ramp(body.grounded, 0.0, 0.4) if body.status == Status.PERCHED.value else 0.0
    pitch, bank, stroke = (
        body.controls[PITCH] * (1 - perched),
        body.controls[BANK] * (1 - perched),
        body.stroke,
    )
    nose = radians(4 + 16 * pitch + 48 * perched)
    store_quaternion(
        turns[TRUNK],
        multiply(
            look_rotation(load_vector(body.forward), load_vector(body.up)), from_axis_angle(RIGHT, nose)
        ),
    )
    store_quaternion(
        turns[HEAD], multiply(from_axis_angle(RIGHT, -0.9 * nose), from_axis_angle(FORWARD, -0.6 * bank))
    )  # It stays level.
    store_quaternion(
        turns[TAIL],
        multiply(
            from_axis_angle(FORWARD, 0.4 * bank), from_axis_angle(RIGHT, -radians(22 * pitch + 12 * perched))
        ),
    )
    store_quaternion(
        turns[LEGS], from_axis_angle(RIGHT, radians(max(42 * perched, 80 * ramp(pitch, 0.4, 0.7))))
    )

    for bone in range(len(turns)):
        turns[bone, SCALE] = 1.0
    fold = max(ramp(body.controls[SPREAD], 1.0, LEAST_SPREAD), 0.3 * stroke * cos(body.beat))
    for sign, wing in ((-1.0, LEFT_WING), (1.0, RIGHT_WING)):
        raised = radians(8 + 42 * stroke * sin(body.beat) - 14 * fold)
        twist = from_axis_angle(RIGHT, radians(14) * stroke * cos(body.beat) - 0.1 * sign * bank)
        spread = multiply(
            multiply(
                from_axis_angle(FORWARD, -sign * raised), from_axis_angle(UP, -sign * radians(42) * fold)
            ),
            twist,
        )
        closed = multiply(
            from_axis_angle(FORWARD, sign * radians(48)), from_axis_angle(UP, -sign * radians(94))
        )
        store_quaternion(turns[wing], nlerp(spread, closed, perched))
        # Shrinking stands in for feathers that slide over each other.
        turns[wing, SCALE] = min(1 - 0.15 * fold, 1 - 0.42 * perched)
        lag = from_axis_angle(FORWARD, -sign * radians(24) * stroke * sin(body.beat - 1.1))
        store_quaternion(
            turns[wing + 1],
            nlerp(multiply(lag, from_axis_angle(UP, -sign * radians(38) * fold)), IDENTITY, perched),
        )


def pose_hawks(bodies: Records, share: float = 1.0) -> Floats:
    """`share` of the way through their last step."""
    poses = np.zeros((len(bodies), len(SKELETON.names), POSE_WIDTH))
    _pose_all(bodies, share, poses)
    return poses


@kernel
def _pose_all(bodies: Records, share: float, poses: Floats) -> None:
    for i in range(len(bodies)):
        _pose(bodies[i], poses[i])
        store_vector(
            poses[i, TRUNK, TRANSLATION:],
            lerp(load_vector(bodies[i].last_place), load_vector(bodies[i].place), share),
        )
