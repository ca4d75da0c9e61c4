"""The bones of a rig that belong to its body, joined into one tree.

A bone's head is its joint. Flesh is the rig's skin points, or for a bare armature, points along its bones.
Measurements go by heads and flesh wherever they can, since importers make up the bones' tails.
"""

from collections import Counter
from itertools import pairwise

import numpy as np

from ...geometry.transforms import norm
from ...runtime.arrays import Floats, Integers
from ...runtime.errors import RidgeliftError
from .rig import NO_BONE, Rig

# In fractions of the flesh's greatest extent
_MAX_HUB_DISTANCE = 0.25  # from a bone with no flesh to the limbs that it joins, and to the body's middle
_MAX_HIP_DISTANCE = 0.12  # from a hip joint to the root of the spine
_FLESH_PENALTY = 0.01  # added to the gap to a bone's flesh, so that a gap to its tail wins a tie

_OUTWARD_BIAS = 0.005  # taken off a gap for each unit of the loose bone's distance from the body's middle
_PARENT_CANDIDATES = 4
_TIP_QUANTILE = 0.98  # of the distances from a bone, beyond which flesh makes up its tip
_POINTS_PER_BONE = 8  # of a bare armature


class BoneTree:
    """The bones that move flesh, and those between them. Bones keep their indices in the rig."""

    def __init__(self, rig: Rig, required: list[int]) -> None:
        """`required` are bones to keep even if they move no flesh."""
        self.rig = rig
        self.heads = rig.heads
        has_skin = len(rig.skin) > 0
        fleshy = np.flatnonzero(rig.is_weighted if has_skin else rig.deforms).tolist()
        if not fleshy:
            raise RidgeliftError("none of its bones deforms: turn on Deform for those of the body")
        self.points, self.owners = (rig.skin, rig.owners) if has_skin else _points_along_bones(rig, fleshy)
        self.size = float(np.ptp(self.points, axis=0).max())  # the flesh's greatest extent
        self.parent = self._parents_in_one_tree(self._with_connecting_bones({*fleshy, *required}))
        self.children: dict[int, list[int]] = {bone: [] for bone in (NO_BONE, *self.parent)}
        for bone, parent in self.parent.items():
            self.children[parent].append(bone)
        (self.root,) = self.children[NO_BONE]
        # By bone, the far end of all that hangs on it, and the distance to that from its head
        self.tip = {bone: self._tip_of(bone) for bone in self.parent}
        self.reach = {bone: norm(tip - self.heads[bone]) for bone, tip in self.tip.items()}

    def subtree(self, bone: int) -> list[int]:
        """Return a bone and all its descendants, parents first."""
        bones = [bone]
        for parent in bones:
            bones += self.children[parent]
        return bones

    def path_to(self, bone: int) -> list[int]:
        """Return the bones from the root to this one, including both."""
        path = [bone]
        while path[-1] != self.root:
            path.append(self.parent[path[-1]])
        return path[::-1]

    def common_ancestor(self, first: int, second: int) -> int:
        """Return the last bone that the paths from the root to two bones have in common."""
        steps = zip(self.path_to(first), self.path_to(second), strict=False)
        return [one for one, other in steps if one == other][-1]

    def longest_chain(self, bone: int) -> list[int]:
        """Return the bones from this one to a leaf, taking the child that reaches furthest at each fork."""
        chain = [bone]
        while children := self.children[chain[-1]]:
            chain.append(
                max(children, key=lambda child: norm(self.tip[child] - self.heads[bone]) + self.reach[child])
            )
        return chain

    def flesh_below(self, bone: int) -> Floats:
        """Return the points that a bone and its descendants move."""
        return self.points[np.isin(self.owners, self.subtree(bone))]

    def _tip_of(self, bone: int) -> Floats:
        """Return the mean of the furthest flesh below a bone, or the bone's head if there is none."""
        points = self.flesh_below(bone)
        if not len(points):
            return self.heads[bone]
        distances = np.linalg.norm(points - self.heads[bone], axis=1)
        return points[distances >= np.quantile(distances, _TIP_QUANTILE)].mean(axis=0)

    def _with_connecting_bones(self, bones: set[int]) -> set[int]:
        """Return the bones, those between them, and any hub that joins several, such as hips with no skin.

        A hub is an ancestor near the body's middle, through which several of the bones are related.
        """
        rig = self.rig
        kept = set(bones)
        middle = self.points.mean(axis=0)
        children_of_hub: dict[int, set[int]] = {}
        for bone in bones:
            path = [
                bone,
                *(above for above in rig.ancestors(bone) if above in bones or not rig.is_control[above]),
            ]
            for child, parent in pairwise(path):
                if parent in bones:
                    kept.update(path[: path.index(parent)])
                    break
                distance = max(norm(self.heads[parent] - self.heads[bone]), norm(self.heads[parent] - middle))
                if distance < _MAX_HUB_DISTANCE * self.size:
                    children_of_hub.setdefault(parent, set()).add(child)
        hubs = {hub for hub, children in children_of_hub.items() if len(children) > 1} - kept
        return self._with_connecting_bones(kept | hubs) if hubs else kept

    def _parents_in_one_tree(self, kept: set[int]) -> dict[int, int]:
        """Return each kept bone's parent among the kept, with only one root.

        Control rigs hang parts of the body on their controls. Those parts are joined where they touch.
        """
        rig = self.rig
        bones = sorted(kept)
        parent = {
            bone: next((above for above in rig.ancestors(bone) if above in kept), NO_BONE) for bone in bones
        }

        def root_of(bone: int) -> int:
            return bone if parent[bone] == NO_BONE else root_of(parent[bone])

        # Legs that start beside the root of the largest part hang on it, whatever else they touch.
        ((trunk, _),) = Counter(map(root_of, bones)).most_common(1)
        for bone in bones:
            is_sibling = bone != trunk and parent[bone] == NO_BONE and rig.parents[bone] == rig.parents[trunk]
            if is_sibling and norm(rig.heads[bone] - rig.heads[trunk]) < _MAX_HIP_DISTANCE * self.size:
                parent[bone] = trunk

        while len(loose_roots := [bone for bone in bones if parent[bone] == NO_BONE]) > 1:
            roots = {bone: root_of(bone) for bone in bones}
            joins = [
                (self._cost_of_hanging(loose, candidate), loose, candidate)
                for loose in loose_roots
                for candidate in _nearest_bones(rig, loose, [bone for bone in bones if roots[bone] != loose])
            ]
            _, loose, new_parent = min(joins)
            parent[loose] = new_parent
        return parent

    def _cost_of_hanging(self, bone: int, parent: int) -> float:
        """Return the gap from a bone's head to another bone's tail, flesh or head, with a small bias.

        Of two bones that touch equally, the bias hangs the one further from the body's middle on the other.
        """
        rig = self.rig
        head = rig.heads[bone]
        flesh_and_head = np.vstack([self.points[self.owners == parent], rig.heads[parent]])
        to_flesh = np.linalg.norm(flesh_and_head - head, axis=1).min()
        gap = min(norm(rig.tails[parent] - head), to_flesh + _FLESH_PENALTY * self.size)
        return gap - _OUTWARD_BIAS * norm((head + rig.tails[bone]) / 2 - self.points.mean(axis=0))


def _nearest_bones(rig: Rig, bone: int, others: list[int]) -> list[int]:
    """Return the few of `others` that have a head or a tail nearest to a bone's head."""
    to_heads = np.linalg.norm(rig.heads[others] - rig.heads[bone], axis=1)
    to_tails = np.linalg.norm(rig.tails[others] - rig.heads[bone], axis=1)
    order = np.argsort(np.minimum(to_heads, to_tails), kind="stable")
    return [others[index] for index in order[:_PARENT_CANDIDATES]]


def _points_along_bones(rig: Rig, bones: list[int]) -> tuple[Floats, Integers]:
    """Return points from each bone's head to its children's, or else to its tail, and each point's bone."""
    points, owners = [], []
    for bone in bones:
        children = [child for child in np.flatnonzero(rig.parents == bone) if rig.deforms[child]]
        ends = rig.heads[children] if children else rig.tails[[bone]]
        for end in ends:
            points.append(np.linspace(rig.heads[bone], end, _POINTS_PER_BONE))
            owners += [bone] * _POINTS_PER_BONE
    return np.vstack(points), np.array(owners)
