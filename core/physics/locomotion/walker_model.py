"""Measuring the build of a standing biped, for its controller.

Lengths and speeds are given for a person. A walker's `size` is the height of its hips over a person's. An
actor is the biped's ragdoll with its animation and settings. Its neutral pose is standing upright with the
arms down, and its own axes are right, forward and up.
"""

import numpy as np

from ...geometry.rotation_arrays import to_quaternions
from ...geometry.transforms import Z, norm
from ...runtime.arrays import Floats, Records
from ..rigid.actor import Actor
from ..rigid.convex_hulls import bounding_radius, core_of
from .biped import arms_of, legs_of
from .neutral_pose import arm_splay, elbow_lift, neutral_rotations
from .state import LEFT, PERSON_HIP_HEIGHT, RIGHT, SELF_OVERLAP, UPPER, WalkerModel

_FOOT_GAP = 0.02  # m between two feet that pass each other
_FIST_LENGTH = 0.1  # m beyond the arm's last joint
_TOP_SPEED = 1.86  # m/s
# Long feet on short legs trip easily, so speeds also depend on the free length: the leg's, less the sole's.
_MIN_FREE_LENGTH = 0.4  # of the leg's
_TOP_SPEED_PER_FREE_LENGTH = 3.5  # 1/s
_ROUGH_SPEED_FACTOR = 1.45  # m/s on broken ground, for a free length of 1 m. It goes with the square root.


def describe_segments(segment_models: Records, actor: Actor) -> None:
    """Fill in the `SegmentModel` record of each of an actor's bodies.

    Each gets its rotation in the neutral pose, and its bounding radius without what it carries.
    """
    segment_models["neutral_rotation"] = to_quaternions(neutral_rotations(actor.ragdoll))
    segment_models["bounding_radius"] = [
        bounding_radius(core_of(shape).corners, shape.centre) for shape in actor.shapes
    ]


def measure_walker(actor: Actor, actor_index: int, body_models: Records, first_body: int) -> np.void:
    """Return the `WalkerModel` record of an actor whose first pose is the neutral one.

    `body_models` are the `BodyModel` records of its bodies, which start at `first_body` in the simulation.
    """
    ragdoll = actor.ragdoll
    legs, arms = np.array(legs_of(ragdoll)), np.array(arms_of(ragdoll))
    thigh, shin, foot = legs[LEFT]
    upper_arm = arms[LEFT, UPPER]
    pelvis = ragdoll.bodies[thigh].parent
    chest = ragdoll.roles.get("Chest", ragdoll.bodies[upper_arm].parent if upper_arm >= 0 else pelvis)
    model: np.void = np.zeros(1, WalkerModel.dtype)[0]
    model["actor"] = actor_index
    model["pelvis"] = first_body + pelvis
    model["chest"] = first_body + chest
    model["head"] = first_body + ragdoll.roles.get("Head", chest)
    model["legs"] = first_body + legs
    model["arms"] = np.where(arms < 0, -1, first_body + arms)

    rotations = neutral_rotations(ragdoll)
    joints = actor.lead[1, ragdoll.body_links, :3, 3]  # (bodies, 3): in the world, at the first frame
    foot_shape = actor.shapes[foot]
    sole_centre = rotations[foot] @ foot_shape.centre - Z * foot_shape.extent[2]
    floor_z = joints[foot, 2] + sole_centre[2]
    size = (joints[thigh, 2] - floor_z) / PERSON_HIP_HEIGHT
    centre_heights = joints[:, 2] + np.einsum("bj,bj->b", rotations[:, 2], body_models["centre"])
    half_leg_width = max(foot_shape.extent[0], (1 - SELF_OVERLAP) * actor.shapes[shin].radius)
    leg_length = _chain_length(joints[legs[LEFT]])
    model["size"] = size
    model["com_height"] = np.average(centre_heights, weights=body_models["mass"]) - floor_z
    model["sole_centre"] = sole_centre
    model["sole_half_width"], model["sole_half_length"] = foot_shape.half[:2]
    model["foot_spacing"] = 2 * half_leg_width + _FOOT_GAP * size
    model["hip_width"] = norm(joints[thigh] - joints[legs[RIGHT, UPPER]])
    model["leg_length"] = leg_length

    free_length = max(leg_length - 2 * foot_shape.half[1], _MIN_FREE_LENGTH * leg_length)
    froude = np.sqrt(size)  # the factor on a person's speeds
    model["top_speed"] = min(_TOP_SPEED * froude, _TOP_SPEED_PER_FREE_LENGTH * free_length / froude)
    model["rough_top_speed"] = _ROUGH_SPEED_FACTOR * np.sqrt(free_length)

    model["arm_splay"] = arm_splay(ragdoll)
    model["arm_reach"] = (
        _chain_length(joints[[body for body in arms[LEFT] if body >= 0]]) + _FIST_LENGTH * size
    )
    model["elbow_lifts"] = [elbow_lift(ragdoll, side) for side in (LEFT, RIGHT)]
    return model


def _chain_length(points: Floats) -> float:
    """Return the length of the polyline through the points."""
    return np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
