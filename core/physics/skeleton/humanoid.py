"""Recognising a human figure by its structure, without its bones' names, and giving it human parts.

A bone's head is its joint, and its tip is the far end of all that hangs on it. A pair of limbs has two chains
of bones, and a fork, which is the bone that both hang on. `axes` has the figure's right, forward and up as
columns, and `sign` is 1 for its right side and -1 for its left. Everything is in the armature's space.

A part is the plan for one bone's rigid body: its role, joint, far end and mass. Flesh is the points that
sample the skin. `ball_joint` takes the limb's direction at zero angles, the way it bends, and its direction
at rest. A joint's axes have X as the hinge, Y along the limb, and Z the way it bends.
"""

from dataclasses import dataclass, replace
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from ...geometry.transforms import Y, angle_between, axes_along, norm, normalized, rotation_between
from ...runtime.arrays import Floats
from . import anthropometry as human
from .anthropometry import BodySegment
from .bone_tree import BoneTree
from .limbs import (
    Joint,
    JointLimits,
    LimbPair,
    Part,
    ball_joint,
    chain_points,
    find_limb_pairs,
    hinge_joint,
    lateral_axis,
)


class _Proportions(NamedTuple):
    """The usual lengths of a limb's three parts."""

    second: float  # over the first
    third: float  # over the mean of the first two


# Finding the limbs
_MIN_ONE_BONE_LIMB = 0.25  # of the tree's size
_CANDIDATE_PAIRS = 4  # the longest
_MIN_UPRIGHTNESS = 0.75  # of the legs' length
_MIN_HEADROOM = 0.1  # of the tree's size, above the shoulders
_LEG_PROPORTIONS = _Proportions(second=1.0, third=0.5)
_ARM_PROPORTIONS = _Proportions(second=0.92, third=0.65)
_CANDIDATE_JOINTS = 12  # the first bones of a limb
_SECOND_WEIGHT, _THIRD_WEIGHT = 3, 0.5  # on the squared logarithm of each proportion's error
_MAX_GIRDLE = 0.35  # of the limb's length: how long a collar bone or a hip bone before the first joint can be
_LONG_GIRDLE_WEIGHT = 8  # on the square of the excess over that
_GIRDLE_WEIGHT = 0.1  # on that fraction itself

# Finding the front. The evidence is a distance, by which feet and knees stick out.
_DEFAULT_FRONT_EVIDENCE = 0.002  # of the tree's size, for facing -Y
_KNEE_WEIGHT = 0.5

# The spine. Heights are 0 at the hips and 1 at the shoulders.
_ABDOMEN_HEIGHT, _CHEST_HEIGHT = 0.27, 0.58
_PELVIS_HEIGHT, _MAX_SPINE_HEIGHT = -0.05, 1.1
_MIN_SPINE_SPACING = 0.12

# The head
_MIN_HEAD_RISE = 0.03  # of the tree's size, above the shoulders
_MIN_NECK_LENGTH = 0.02  # of the tree's size
_MAX_SKULL_HEIGHT, _MAX_SKULL_OFFSET = 0.55, 0.3  # of the height from neck to crown: up, and off the vertical
_MIN_SKULL_FLESH = 0.4  # of all that is on the neck

_MAX_RELAXED_WRIST = 0.6  # rad. A hand that is modelled less bent than this is in its neutral position.


@dataclass(frozen=True)
class Humanoid:
    """A recognised figure."""

    parts: dict[int, Part]  # by bone
    axes: Floats


def recognise(tree: BoneTree) -> Humanoid | None:
    """Return the figure's parts, or None unless two legs continue a spine that has two arms at its top."""
    limbs = _find_legs_and_arms(tree)
    if limbs is None:
        return None
    legs, arms = limbs
    leg_bones = [_three_joints(tree, chain, _LEG_PROPORTIONS) for chain in legs.chains]
    arm_bones = [_three_joints(tree, chain, _ARM_PROPORTIONS) for chain in arms.chains]
    hips = tree.heads[[bones[0] for bones in leg_bones]].mean(axis=0)
    shoulders = tree.heads[[bones[0] for bones in arm_bones]].mean(axis=0)
    has_ankles = len(leg_bones[0]) == 3
    base = tree.heads[[bones[2] for bones in leg_bones]].mean(axis=0) if has_ankles else hips
    up = normalized(shoulders - base)
    forward = _facing_direction(tree, leg_bones, normalized(np.cross(up, lateral_axis(tree, legs))))
    axes = np.column_stack([np.cross(forward, up), forward, up])

    parts = _trunk_parts(tree, legs, arms, hips, shoulders, axes)
    for pair, (first, second), parts_of in ((legs, leg_bones, _leg_parts), (arms, arm_bones, _arm_parts)):
        first_sign = 1 if lateral_axis(tree, pair) @ axes[:, 0] > 0 else -1
        parts |= parts_of(tree, first, axes, first_sign)
        parts |= parts_of(tree, second, axes, -first_sign)
    return Humanoid(parts, axes)


def _find_legs_and_arms(tree: BoneTree) -> tuple[LimbPair, LimbPair] | None:
    """Return the two pairs of limbs that best make an upright figure, legs first, or None."""
    pairs = [
        pair
        for pair in find_limb_pairs(tree)
        if len(pair.chains[0]) > 1 or pair.length > _MIN_ONE_BONE_LIMB * tree.size
    ]
    best = None
    best_rank = None
    for legs, arms in permutations(pairs[:_CANDIDATE_PAIRS], 2):
        uprightness = _uprightness(tree, legs, arms)
        if not uprightness > _MIN_UPRIGHTNESS * legs.length:
            continue
        # In a near tie, arms have more bones than wings do, and legs hang nearer to the root than arms do.
        arm_bone_count = len(tree.subtree(arms.chains[0][0]))
        hips, shoulders = _girdles(tree, legs, arms)
        # Pigtails have no head above them.
        has_headroom = (
            (tree.points - shoulders) @ normalized(shoulders - hips)
        ).max() > _MIN_HEADROOM * tree.size
        rank = has_headroom, round(uprightness / tree.size, 1), arm_bone_count, -len(tree.path_to(legs.fork))
        if best_rank is None or rank >= best_rank:
            best = legs, arms
            best_rank = rank
    return best


def _girdles(tree: BoneTree, *pairs: LimbPair) -> list[Floats]:
    """Return the point midway between the first joints of each pair of limbs."""
    return [tree.heads[[chain[0] for chain in pair.chains]].mean(axis=0) for pair in pairs]


def _uprightness(tree: BoneTree, legs: LimbPair, arms: LimbPair) -> float:
    """Return how far the legs reach beyond the hips, along the line from the shoulders to the hips."""
    hips, shoulders = _girdles(tree, legs, arms)
    return float((legs.between_tips - hips) @ normalized(hips - shoulders))


def _three_joints(tree: BoneTree, chain: list[int], usual: _Proportions) -> list[int]:
    """Return the bones of a chain that best fit hip, knee and ankle, or shoulder, elbow and wrist.

    That passes over collar bones, twist bones and fingers. A shorter chain is returned whole.
    """
    tip = tree.tip[chain[0]]

    def misfit(bones: tuple[int, ...]) -> float:
        """Return a cost that grows as these three joints depart from the usual proportions."""
        points = [*tree.heads[list(bones)], tip]
        first, second, third = np.linalg.norm(np.diff(points, axis=0), axis=1) + 1e-9 * tree.size
        girdle = norm(tree.heads[bones[0]] - tree.heads[chain[0]]) / (first + second)
        return (
            _SECOND_WEIGHT * np.log(second / first / usual.second) ** 2
            + _THIRD_WEIGHT * np.log(2 * third / (first + second) / usual.third) ** 2
            + _LONG_GIRDLE_WEIGHT * max(girdle - _MAX_GIRDLE, 0) ** 2
            + _GIRDLE_WEIGHT * girdle
        )

    return list(min(combinations(chain[:_CANDIDATE_JOINTS], 3), key=misfit, default=chain))


def _facing_direction(tree: BoneTree, legs: list[list[int]], axis: Floats) -> Floats:
    """Return `axis` or its opposite, whichever the toes and the knees point along.

    If they show nothing, the figure faces -Y, as Blender's figures do.
    """
    evidence = -_DEFAULT_FRONT_EVIDENCE * tree.size * (axis @ Y)
    for bones in legs:
        foot = tree.flesh_below(bones[-1])
        if len(bones) == 3 and len(foot):
            hip, knee, ankle = tree.heads[bones]
            evidence += (foot.mean(axis=0) - ankle) @ axis + _KNEE_WEIGHT * (knee - (hip + ankle) / 2) @ axis
    return axis if evidence >= 0 else -axis


def _trunk_parts(
    tree: BoneTree, legs: LimbPair, arms: LimbPair, hips: Floats, shoulders: Floats, axes: Floats
) -> dict[int, Part]:
    """Return up to three parts for the trunk, and those of the neck and the head."""
    _, forward, up = axes.T
    root = tree.common_ancestor(legs.fork, arms.fork)
    depth = len(tree.path_to(root))
    towards_legs, towards_arms = tree.path_to(legs.fork)[depth:], tree.path_to(arms.fork)[depth:]
    heights = {bone: (tree.heads[bone] - hips) @ up / ((shoulders - hips) @ up) for bone in towards_arms}
    # The pelvis may hang from the spine, as it does in many hand-made rigs.
    bones = _with_spine([*towards_legs[:1], root], heights)
    segments = {1: [human.PELVIS], 2: [human.PELVIS, human.CHEST], 3: list(human.TRUNK)}[len(bones)]
    spare_mass = sum(segment.mass_percent for segment in human.TRUNK if segment not in segments) / len(
        segments
    )
    limits = human.SPINE_LIMITS if len(bones) == 3 else human.SHORT_SPINE_LIMITS
    ends = [*tree.heads[bones[1:]], shoulders]
    parts = {}
    for bone, segment, upper_end in zip(bones, segments, ends, strict=True):
        direction, end = (-up, hips) if bone in towards_legs else (up, upper_end)
        parts[bone] = _part(segment, ball_joint(direction, forward, direction, limits), end, spare_mass)
    return parts | _head_parts(tree, arms, [root, *towards_arms], shoulders, axes)


def _with_spine(lowest: list[int], heights: dict[int, float]) -> list[int]:
    """Return the trunk's one or two lowest bones, followed by those that suit an abdomen and a chest.

    `heights` has the spine's bones from the bottom up, with 0 at the hips and 1 at the shoulders.
    """
    bones = list(lowest)

    def candidates() -> list[int]:
        """Return the spine's bones that are far enough above the last one chosen."""
        min_height = heights.get(bones[-1], _PELVIS_HEIGHT) + _MIN_SPINE_SPACING
        return [bone for bone, height in heights.items() if min_height < height < _MAX_SPINE_HEIGHT]

    # The abdomen must leave a bone for the chest.
    if len(bones) == 1 and (abdomens := candidates()[:-1]):
        bones.append(min(abdomens, key=lambda bone: abs(heights[bone] - _ABDOMEN_HEIGHT)))
    if chests := candidates():
        bones.append(min(chests, key=lambda bone: abs(heights[bone] - _CHEST_HEIGHT)))
    return bones


def _head_parts(
    tree: BoneTree, arms: LimbPair, spine: list[int], shoulders: Floats, axes: Floats
) -> dict[int, Part]:
    """Return a neck and a head, a head alone or nothing, from the branch of the spine that rises highest."""
    _, forward, up = axes.T
    taken = {*spine, *(chain[0] for chain in arms.chains)}
    branches = [child for bone in spine for child in tree.children[bone] if child not in taken]

    def rise_of(bone: int) -> float:
        """Return how high a branch's flesh reaches. Its tip would be the end of a long ponytail."""
        top = np.vstack([tree.flesh_below(bone), tree.tip[bone]]) @ up
        # A branch that starts off the midline counts as that much lower.
        return float(top.max() - shoulders @ up) - norm(np.cross(tree.heads[bone] - shoulders, up))

    neck = max(branches, key=rise_of, default=None)
    if neck is None or rise_of(neck) < _MIN_HEAD_RISE * tree.size:
        return {}
    flesh = tree.flesh_below(neck)
    crown_height = float(((flesh - tree.heads[neck]) @ up).max())

    def height_of(bone: int) -> float:
        return (tree.heads[bone] - tree.heads[neck]) @ up

    # The skull pivots on the highest joint that is low in the neck, and still carries much of the flesh.
    pivots = [
        bone
        for bone in tree.longest_chain(neck)
        if height_of(bone) < _MAX_SKULL_HEIGHT * crown_height
        and norm(np.cross(tree.heads[bone] - tree.heads[neck], up)) < _MAX_SKULL_OFFSET * crown_height
        and len(tree.flesh_below(bone)) > _MIN_SKULL_FLESH * len(flesh)
    ]
    skull = max(pivots, key=lambda bone: round(height_of(bone) / crown_height, 2), default=neck)
    crown = tree.heads[skull] + up * (crown_height - height_of(skull))
    if norm(tree.heads[skull] - tree.heads[neck]) < _MIN_NECK_LENGTH * tree.size:
        joint = ball_joint(up, forward, up, human.SHORT_NECK_LIMITS)
        return {neck: _part(human.HEAD, joint, crown, human.NECK.mass_percent)}
    joint = ball_joint(up, forward, up, human.NECK_LIMITS)
    return {neck: _part(human.NECK, joint, tree.heads[skull]), skull: _part(human.HEAD, joint, crown)}


def _leg_parts(tree: BoneTree, bones: list[int], axes: Floats, sign: int) -> dict[int, Part]:
    """Return the parts of a leg, given the bones of its hip, knee and ankle, or the first of those."""
    _, forward, up = axes.T
    directions = np.diff(chain_points(tree, bones), axis=0)
    joints = [ball_joint(-up, forward, directions[0], _for_side(human.HIP_LIMITS, sign))]
    if len(bones) > 1:
        backward = rotation_between(-up, directions[0]) @ -forward
        joints.append(hinge_joint(directions[0], directions[1], backward, human.KNEE_BEND))
    if len(bones) > 2:
        joints.append(ball_joint(forward, up, forward, human.ANKLE_LIMITS))
    return _limb_parts(tree, bones, joints, human.LEG, sign)


def _arm_parts(tree: BoneTree, bones: list[int], axes: Floats, sign: int) -> dict[int, Part]:
    """Return the parts of an arm, given the bones of its shoulder, elbow and wrist, or the first of those."""
    right, forward, _ = axes.T
    directions = np.diff(chain_points(tree, bones), axis=0)
    shoulder = ball_joint(sign * right, forward, directions[0], _for_side(human.SHOULDER_LIMITS, sign))
    joints = [shoulder]
    if len(bones) > 1:
        elbow = hinge_joint(directions[0], directions[1], shoulder.child_frame[:, 2], human.ELBOW_BEND)
        # The upper arm takes the elbow's axes, so that the elbow folds forwards at zero twist.
        joints = [replace(shoulder, child_frame=elbow.socket), elbow]
    if len(bones) > 2:
        _, forearm, hand = directions
        # At rest the thumb is on the side that the elbow folds to, and the palm faces down or in.
        palm = -sign * elbow.child_frame[:, 0]
        neutral = hand if angle_between(forearm, hand) < _MAX_RELAXED_WRIST else forearm
        joints.append(Joint(axes_along(neutral, palm), axes_along(hand, palm), *human.WRIST_LIMITS))
    return _limb_parts(tree, bones, joints, human.ARM, sign)


def _for_side(limits: JointLimits, sign: int) -> JointLimits:
    """Return a left limb's limits as they are, or for a right limb, with the side bend mirrored."""
    low, high = limits.side
    return limits._replace(side=(-high, -low)) if sign > 0 else limits


def _limb_parts(
    tree: BoneTree, bones: list[int], joints: list[Joint], segments: tuple[BodySegment, ...], sign: int
) -> dict[int, Part]:
    """Return a limb's parts. With fewer than three bones, its last part gets the mass of the missing ones."""
    side_name = "Right" if sign > 0 else "Left"
    missing_mass = sum(segment.mass_percent for segment in segments[len(bones) :])
    ends = chain_points(tree, bones)[1:]
    parts = {}
    for bone, segment, joint, end in zip(bones, segments, joints, ends, strict=False):
        part = _part(segment, joint, end, missing_mass if bone == bones[-1] else 0)
        parts[bone] = replace(part, role=f"{side_name} {part.role}")
    return parts


def _part(segment: BodySegment, joint: Joint, end: Floats, extra_mass_percent: float = 0) -> Part:
    """Return a segment's part, which also takes the mass of segments that have no bone of their own."""
    return Part(
        segment.role, joint, end, segment.mass_percent + extra_mass_percent, segment.half_girth, segment.shape
    )
