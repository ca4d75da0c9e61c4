"""A hawk's pose from its controls, for drawing it live and for baking it."""

from math import cos, radians, sin

import numpy as np

from ...geometry.quaternions import UNTURNED, about, blended, facing, product, put_turn
from ...geometry.rigged_models import POSE_WIDTH, SCALE, SHIFT
from ...geometry.vectors import FORWARD, RIGHT, UP, between, put, ramp, vector
from ...runtime.arrays import Floats, Record, Records
from ...runtime.kernels import inner, kernel
from .gestures import LEAST_SPREAD
from .models import HEAD, LEFT_WING, LEGS, RIGHT_WING, SKELETON, TAIL, TRUNK
from .state import BANK, PITCH, SPREAD, Status


@inner
def _pose(body: Record, turns: Floats) -> None:
    perched = ramp(body.grounded, 0.0, 0.4) if body.status == Status.PERCHED.value else 0.0
    pitch, bank, stroke = (
        body.controls[PITCH] * (1 - perched),
        body.controls[BANK] * (1 - perched),
        body.stroke,
    )
    nose = radians(4 + 16 * pitch + 48 * perched)
    put_turn(turns[TRUNK], product(facing(vector(body.forward), vector(body.up)), about(RIGHT, nose)))
    put_turn(turns[HEAD], product(about(RIGHT, -0.9 * nose), about(FORWARD, -0.6 * bank)))  # It stays level.
    put_turn(
        turns[TAIL], product(about(FORWARD, 0.4 * bank), about(RIGHT, -radians(22 * pitch + 12 * perched)))
    )
    put_turn(turns[LEGS], about(RIGHT, radians(max(42 * perched, 80 * ramp(pitch, 0.4, 0.7)))))

    for bone in range(len(turns)):
        turns[bone, SCALE] = 1.0
    fold = max(ramp(body.controls[SPREAD], 1.0, LEAST_SPREAD), 0.3 * stroke * cos(body.beat))
    for sign, wing in ((-1.0, LEFT_WING), (1.0, RIGHT_WING)):
        raised = radians(8 + 42 * stroke * sin(body.beat) - 14 * fold)
        twist = about(RIGHT, radians(14) * stroke * cos(body.beat) - 0.1 * sign * bank)
        spread = product(
            product(about(FORWARD, -sign * raised), about(UP, -sign * radians(42) * fold)), twist
        )
        closed = product(about(FORWARD, sign * radians(48)), about(UP, -sign * radians(94)))
        put_turn(turns[wing], blended(spread, closed, perched))
        # Shrinking stands in for feathers that slide over each other.
        turns[wing, SCALE] = min(1 - 0.15 * fold, 1 - 0.42 * perched)
        lag = about(FORWARD, -sign * radians(24) * stroke * sin(body.beat - 1.1))
        put_turn(
            turns[wing + 1], blended(product(lag, about(UP, -sign * radians(38) * fold)), UNTURNED, perched)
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
        put(poses[i, TRUNK, SHIFT:], between(vector(bodies[i].last_place), vector(bodies[i].place), share))
