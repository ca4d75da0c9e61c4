"""The figure's bones, and the weight of each on a point of its skin."""

import numpy as np

from ...runtime.arrays import Floats, Mask
from ..easing import smoothstep
from ..rigged_models import Skeleton
from ..transforms import Y, compose, normalized, transform_points

SIDES = {".L": 1, ".R": -1}  # the sign of X, by a bone's suffix

# Each bone's parent, head and tail
_TRUNK = {
    "Hips": ("", (0, 0, 0.93), (0, 0, 1.07)),
    "Spine": ("Hips", (0, 0, 1.07), (0, 0, 1.22)),
    "Chest": ("Spine", (0, 0, 1.22), (0, 0, 1.45)),
    "Neck": ("Chest", (0, 0, 1.45), (0, 0, 1.56)),
    "Head": ("Neck", (0, 0, 1.56), (0, 0, 1.72)),
}
_LEFT_LIMBS = {
    "Thigh": ("Hips", (0.09, 0, 0.92), (0.09, -0.01, 0.5)),
    "Shin": ("Thigh", (0.09, -0.01, 0.5), (0.09, 0.01, 0.085)),
    "Foot": ("Shin", (0.09, 0.01, 0.085), (0.09, -0.17, 0.03)),
    "Upper Arm": ("Chest", (0.2, 0, 1.41), (0.42, 0.01, 1.22)),
    "Forearm": ("Upper Arm", (0.42, 0.01, 1.22), (0.62, 0, 1.05)),
    "Hand": ("Forearm", (0.62, 0, 1.05), (0.7, 0, 0.98)),
}

# The heights between which each bone takes over from its parent
_SPINE_BLEND, _CHEST_BLEND, _NECK_BLEND, _HEAD_BLEND = (1.0, 1.14), (1.13, 1.29), (1.45, 1.51), (1.51, 1.56)
_THIGH_BLEND, _SHIN_BLEND, _FOOT_BLEND = (1.0, 0.78), (0.56, 0.44), (0.125, 0.055)
# The same for the arm, in distances from the shoulder joint
_UPPER_ARM_BLEND, _FOREARM_BLEND, _HAND_BLEND = (-0.07, 0.07), (0.235, 0.345), (0.52, 0.565)
_ARM_REACH = 0.135, 0.07  # distances from the arm's axis, between which the shoulder's pull rises
_ARM_REACH_GROWTH, _SHOULDER_LENGTH = 0.3, 0.09  # Beyond the shoulder, that reach widens like a cone.
_NECK_REACH = 0.13, 0.08
_JAW_SLOPE = 0.5  # The head's boundary rises from under the chin to the nape.
_CROTCH_HEIGHT, _CROTCH_SPREAD = 0.77, 0.5  # Above it, both thighs share a widening strip of skin.
_MAX_SHARED_WIDTH = 0.11


def _skeleton() -> Skeleton:
    """Return the trunk's bones, and those of the limbs on both sides."""
    bones = [(name, parent, np.array(ends, float)) for name, (parent, *ends) in _TRUNK.items()]
    for suffix, sign in SIDES.items():
        for name, (parent, *ends) in _LEFT_LIMBS.items():
            mirrored = np.array(ends, float) * (sign, 1, 1)
            bones.append((name + suffix, parent if parent in _TRUNK else parent + suffix, mirrored))
    names, parents, ends_by_bone = zip(*bones, strict=True)
    heads, tails = np.stack(ends_by_bone, axis=1)
    return Skeleton(names, np.array([names.index(each) if each else -1 for each in parents]), heads, tails)


SKELETON = _skeleton()


def joint(name: str) -> Floats:
    """Return the head of the bone with this name."""
    return SKELETON.heads[SKELETON.names.index(name)]


def arm_frame(suffix: str) -> Floats:
    """Return a matrix with its origin at a shoulder, Z along the arm, Y backwards and X on top of the arm."""
    shoulder = joint("Upper Arm" + suffix)
    along = normalized(joint("Hand" + suffix) - shoulder)
    return compose(np.column_stack([SIDES[suffix] * np.cross(along, Y), Y, along]), shoulder)


def bone_weights(points: Floats, is_on_head: Mask) -> Floats:
    """Return the (points, bones) weights, which sum to 1 for each point.

    They depend only on position, so that layers of clothing move together. Only the points that are marked
    can follow the head, since a collar does not.
    """
    x, y, z = points.T
    # By bone, the part of its parent's weight that it and its descendants take
    taken = {
        "Spine": smoothstep(z, *_SPINE_BLEND),
        "Chest": smoothstep(z, *_CHEST_BLEND),
        "Neck": smoothstep(z, *_NECK_BLEND)
        * np.maximum(smoothstep(np.hypot(x, y), *_NECK_REACH), is_on_head),
        "Head": smoothstep(z - _JAW_SLOPE * y, *_HEAD_BLEND) * is_on_head,
    }
    shared_width = np.clip(_CROTCH_SPREAD * (z - _CROTCH_HEIGHT), 1e-3, _MAX_SHARED_WIDTH)
    for suffix, sign in SIDES.items():
        taken["Thigh" + suffix] = smoothstep(z, *_THIGH_BLEND) * smoothstep(
            sign * x, -shared_width, shared_width
        )
        taken["Shin" + suffix] = smoothstep(z, *_SHIN_BLEND)
        taken["Foot" + suffix] = smoothstep(z, *_FOOT_BLEND)
        up, back, along = transform_points(np.linalg.inv(arm_frame(suffix)), points).T
        from_arm = np.hypot(up, back) - _ARM_REACH_GROWTH * np.maximum(along - _SHOULDER_LENGTH, 0)
        taken["Upper Arm" + suffix] = smoothstep(along, *_UPPER_ARM_BLEND) * smoothstep(from_arm, *_ARM_REACH)
        taken["Forearm" + suffix] = smoothstep(along, *_FOREARM_BLEND)
        taken["Hand" + suffix] = smoothstep(along, *_HAND_BLEND)
    # The arms hang beside the waist, so they bring the bones above them along.
    on_arms = taken["Upper Arm.L"] + taken["Upper Arm.R"]
    for name in ("Spine", "Chest"):
        taken[name] = np.maximum(taken[name], on_arms)

    weights = np.zeros((len(SKELETON.names), len(points)))
    weights[0] = 1
    undivided = weights.copy()
    for bone, (name, parent) in list(enumerate(zip(SKELETON.names, SKELETON.parents, strict=True)))[1:]:
        weights[bone] = undivided[bone] = np.minimum(undivided[parent] * taken[name], weights[parent])
        weights[parent] -= weights[bone]
    return weights.T
