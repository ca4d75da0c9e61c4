"""Joints, the parts of a body, and the mirrored pairs of limbs that every body plan starts from.

Axes are 3 x 3 matrices with X, Y and Z as columns. At a joint, Y runs along the limb, X is the hinge, and a
positive bend folds the limb towards Z. A bone's head is its joint, and its reach is the distance from there
to its tip, which is the far end of all that hangs on it.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...geometry.transforms import (
    X,
    angle_between,
    axes_along,
    matrices_from_rotation_vectors,
    norm,
    normalized,
    rotation_between,
)
from ...runtime.arrays import Floats
from .bone_tree import BoneTree
from .settings import Range

LOCKED = (0.0, 0.0)
JOINT_KINDS = "FIXED", "HINGE", "UNIVERSAL", "BALL"  # by their number of free angles
_MIN_MODELLED_BEND = np.radians(15)  # from which a limb's rest pose shows the way that its hinge folds
_MIN_FOLD_COSINE = 0.3  # between that way and the expected one
_MIN_LIMB_REACH = 0.12  # of the tree's size
_MAX_ASYMMETRY = 0.12  # of a limb's reach
_COMPARED_BONES = 3  # at the start of each limb


class JointLimits(NamedTuple):
    """The least and the greatest of a joint's three angles, in degrees."""

    bend: Range
    side: Range = LOCKED
    twist: Range = LOCKED


@dataclass(frozen=True)
class Joint:
    """A joint between two bodies. Its two sets of axes coincide where all three angles are zero."""

    socket: Floats  # the axes that move with the parent
    child_frame: Floats  # the axes that move with the child
    bend: Range  # degrees, as are the next two
    side: Range = LOCKED
    twist: Range = LOCKED

    @property
    def kind(self) -> str:
        """The simplest of JOINT_KINDS that has all its free angles."""
        if self.twist != LOCKED:
            return "BALL"
        if self.side != LOCKED:
            return "UNIVERSAL"
        return "HINGE" if self.bend != LOCKED else "FIXED"


@dataclass(frozen=True)
class Part:
    """What a bone is to the body, before a shape is fitted to it. It is in the armature's space."""

    role: str  # such as "Left Thigh", or empty
    joint: Joint
    end: Floats  # where the next part starts, or its own tip
    mass_percent: float = 0  # of the whole body; 0 goes by its volume
    half_girth: tuple[float, float] = (0.035, 0.035)  # across and in depth if it has no skin, in body lengths
    shape: str = "AUTO"  # the kind of collision shape to fit


@dataclass(frozen=True)
class LimbPair:
    """Two limbs that are each other's mirror image."""

    fork: int  # the bone that both hang on
    chains: tuple[list[int], list[int]]  # each one's bones, from the fork outwards
    length: float  # the first one's reach
    between_tips: Floats  # the point midway between their tips


def ball_joint(neutral: Floats, front: Floats, at_rest: Floats, limits: JointLimits) -> Joint:
    """Return a joint whose limb points along `neutral` at zero angles, and bends towards `front`.

    In the rest pose the limb points along `at_rest`, and is not twisted.
    """
    socket = axes_along(neutral, front)
    return Joint(socket, rotation_between(neutral, at_rest) @ socket, *limits)


def hinge_joint(upper: Floats, lower: Floats, front: Floats, bend: Range) -> Joint:
    """Return a hinge between two parts with these directions at rest. At a bend of zero it is straight.

    It folds towards `front`, or the way in which the limb was modelled bent, if that is similar. `bend` is
    its least and greatest angle, in degrees.
    """
    socket = axes_along(upper, front)
    modelled = axes_along(upper, lower)
    if angle_between(upper, lower) > _MIN_MODELLED_BEND and modelled[:, 2] @ socket[:, 2] > _MIN_FOLD_COSINE:
        socket = modelled
    bend_at_rest = np.arctan2(lower @ socket[:, 2], lower @ socket[:, 1])
    return Joint(socket, matrices_from_rotation_vectors(socket[:, 0] * bend_at_rest) @ socket, bend)


def joint_angles(rotation: Floats, mid_bend: float) -> tuple[float, float, float]:
    """Return the bend, side bend and twist, in degrees, of a child's rotation matrix in its socket.

    This is a swing-twist decomposition, whose swing starts from a bend of `mid_bend` degrees.
    """
    from_mid_bend = matrices_from_rotation_vectors(-X * np.radians(mid_bend)) @ rotation
    x, y, z = from_mid_bend[:, 1]
    swing = np.array([z, 0, -x]) * np.arctan2(np.hypot(x, z), y) / (np.hypot(x, z) + 1e-300)
    bend, _, side = swing
    unswung = matrices_from_rotation_vectors(-swing) @ from_mid_bend
    twist = np.arctan2(unswung[0, 2], unswung[0, 0])
    return mid_bend + np.degrees(bend), np.degrees(side), np.degrees(twist)


def chain_points(tree: BoneTree, chain: list[int]) -> Floats:
    """Return the heads of a chain's bones, followed by its tip."""
    return np.vstack([tree.heads[chain], tree.tip[chain[-1]]])


def find_limb_pairs(tree: BoneTree) -> list[LimbPair]:
    """Return the pairs of long branches that leave one bone and mirror each other, the longest first."""
    pairs: list[LimbPair] = []
    for fork, children in tree.children.items():
        chains = [
            tree.longest_chain(child) for child in children if tree.reach[child] > _MIN_LIMB_REACH * tree.size
        ]
        candidates = [
            (_asymmetry(tree, fork, first, second), first, second)
            for first, second in combinations(chains, 2)
        ]
        paired: set[int] = set()
        for asymmetry, first, second in sorted(candidates):
            starts = {first[0], second[0]}
            if asymmetry < _MAX_ASYMMETRY and not paired & starts:
                paired |= starts
                between_tips = (tree.tip[first[0]] + tree.tip[second[0]]) / 2
                pairs.append(LimbPair(fork, (first, second), tree.reach[first[0]], between_tips))
    # Fingers and feathers are pairs too, but within a limb.
    in_limbs = {bone for pair in pairs for chain in pair.chains for bone in tree.subtree(chain[0])}
    return sorted((pair for pair in pairs if pair.fork not in in_limbs), key=lambda pair: -pair.length)


def _asymmetry(tree: BoneTree, fork: int, first: list[int], second: list[int]) -> float:
    """Return how much two chains differ in their first bones' lengths and their reach, over that reach."""
    first, second = first[:_COMPARED_BONES], second[:_COMPARED_BONES]
    if len(first) != len(second):
        return np.inf
    first_lengths, second_lengths = (
        np.linalg.norm(np.diff(tree.heads[[fork, *chain]], axis=0), axis=1) for chain in (first, second)
    )
    first_reach, second_reach = tree.reach[first[0]], tree.reach[second[0]]
    difference = np.abs(first_lengths - second_lengths).sum() + abs(first_reach - second_reach) / 2
    return float(difference / max(first_reach, second_reach))


def lateral_axis(tree: BoneTree, pair: LimbPair) -> Floats:
    """Return the unit vector from a pair's second limb towards its first."""
    first, second = pair.chains
    across = tree.heads[first[:2]].mean(axis=0) - tree.heads[second[:2]].mean(axis=0)
    if not norm(across):
        across = tree.tip[first[0]] - tree.tip[second[0]]
    return normalized(across)
