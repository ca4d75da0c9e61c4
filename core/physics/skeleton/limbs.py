"""The parts of a body, and the pairs of limbs that every body plan starts from."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ...geometry.transforms import (
    angle_between,
    axes_along,
    matrices_from_rotation_vectors,
    norm,
    normalized,
    rotation_between,
)
from ...runtime.arrays import Floats
from .rig import Tree
from .settings import Range

LOCKED = (0.0, 0.0)


@dataclass(frozen=True)
class Joint:
    """Its two sides coincide where all three angles are nought. Y runs along the limb, and X is the hinge."""

    socket: Floats  # axes that go with the parent
    child_frame: Floats  # and with the child
    bend: Range  # degrees
    side: Range = LOCKED
    twist: Range = LOCKED

    @property
    def kind(self) -> str:
        free = [each != LOCKED for each in (self.twist, self.side, self.bend)]
        return ("BALL", "UNIVERSAL", "HINGE", "FIXED")[[*free, True].index(True)]


@dataclass(frozen=True)
class Part:
    """What a bone is to the body. Directions are the armature's."""

    role: str  # such as "Left Thigh", or empty
    joint: Joint
    end: Floats  # where the next part starts, or its own tip
    share: float = 0  # of the mass; 0 goes by volume
    girth: tuple[float, float] = (0.035, 0.035)  # half width and depth without a skin, in body lengths
    shape: str = "AUTO"


def ball(
    neutral: Floats, front: Floats, direction: Floats, bend: Range, side: Range, twist: Range = LOCKED
) -> Joint:
    """For a limb that points along `direction` at rest, untwisted."""
    socket = axes_along(neutral, front)
    return Joint(socket, rotation_between(neutral, direction) @ socket, bend, side, twist)


def hinge(upper: Floats, lower: Floats, front: Floats, bend: Range) -> Joint:
    """It is straight at 0 and folds towards `front`, or the like way in which the limb was modelled bent."""
    socket = axes_along(upper, front)
    modelled = axes_along(upper, lower)
    if angle_between(upper, lower) > np.radians(15) and modelled[:, 2] @ socket[:, 2] > 0.3:
        socket = modelled
    at_rest = np.arctan2(lower @ socket[:, 2], lower @ socket[:, 1])
    return Joint(socket, matrices_from_rotation_vectors(socket[:, 0] * at_rest) @ socket, bend)


@dataclass(frozen=True)
class Pair:
    fork: int
    chains: tuple[list[int], list[int]]
    length: float
    middle: Floats  # between the two tips


def joints_of(tree: Tree, chain: list[int]) -> Floats:
    return np.vstack([tree.heads[chain], tree.tip[chain[-1]]])


def pairs_of(tree: Tree) -> list[Pair]:
    """Long branches that leave one bone and are each other's mirror image, the longest first."""
    found: list[Pair] = []
    for fork, children in tree.children.items():
        chains = [tree.chain_from(child) for child in children if tree.reach[child] > 0.12 * tree.size]
        likeness = [(_difference(tree, fork, a, b), a, b) for a, b in combinations(chains, 2)]
        used: set[int] = set()
        for difference, a, b in sorted(likeness):
            if difference < 0.12 and not used & {a[0], b[0]}:
                used |= {a[0], b[0]}
                middle = (tree.tip[a[0]] + tree.tip[b[0]]) / 2
                found.append(Pair(fork, (a, b), tree.reach[a[0]], middle))
    # Fingers and feathers are pairs too, within a limb.
    in_limbs = {bone for pair in found for chain in pair.chains for bone in tree.below(chain[0])}
    return sorted((pair for pair in found if pair.fork not in in_limbs), key=lambda pair: -pair.length)


def _difference(tree: Tree, fork: int, a: list[int], b: list[int]) -> float:
    """Of the first few bones' lengths and of the whole reach, as a share of that."""
    if min(len(a), len(b), 3) != min(max(len(a), len(b)), 3):
        return np.inf
    spans = [np.linalg.norm(np.diff(tree.heads[[fork, *chain[:3]]], axis=0), axis=1) for chain in (a, b)]
    reaches = tree.reach[a[0]], tree.reach[b[0]]
    return float((np.abs(spans[0] - spans[1]).sum() + abs(reaches[0] - reaches[1]) / 2) / max(reaches))


def across(tree: Tree, pair: Pair) -> Floats:
    """From its second limb towards its first."""
    first, second = (tree.heads[chain[:2]].mean(axis=0) for chain in pair.chains)
    return normalized(
        first - second if norm(first - second) else np.subtract(*(tree.tip[each[0]] for each in pair.chains))
    )
