"""Telling what a character carries or wears from its own skin.

A rig's skin is a set of points. Each has an owner, which is the bone that moves it most, and belongs to a
mesh island. An island is soft if several bones move it, and otherwise rigid. A bone's twins are its
counterparts in the other limbs.

A sword and a robot's hand are both rigid islands on one bone, so they are told apart by their form. An island
is carried if it reaches far from a bone that has other skin. A bone that only moves such islands is a prop
bone, unless the figure would lose a part without it.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...geometry.transforms import principal_axes, transform_points
from ...runtime.arrays import Floats, Integers, Mask
from . import creature, humanoid
from .bone_tree import BoneTree
from .rig import NO_BONE, Rig

# In fractions of the skeleton's size
_FLESH_REACH = 0.17  # from its bone: 26 cm on a person, which takes in a skull or a foot
_MARGIN = 0.02
_TWIN_TOLERANCE = 0.02

_RIVAL_TWIN_TOLERANCE = 0.1  # of the twin tolerance: how much worse than a bone's best match a twin may be
_MIN_SHELL_ASPECT = 0.35  # A shell's thinnest extent over its longest. A spear or a shield has less.
_SHELL_MARGIN = 0.1  # of a shell's extent, by which its bone may be outside it
_MAX_HOLDING_BONES = 0.25  # the fraction of a bare armature's bones that may hold things


def find_carried(rig: Rig) -> Mask:
    """Return which of the rig's skin points belong to things that it carries."""
    if not len(rig.islands):
        return np.zeros(len(rig.skin), bool)
    skin = _Skin(rig)
    is_bare_armature = not skin.is_soft.any() and len(skin.bones) <= _MAX_HOLDING_BONES * rig.deforms.sum()
    if is_bare_armature:
        return np.ones(len(rig.skin), bool)
    is_carried = np.zeros(len(rig.skin), bool)
    for bone in np.unique(rig.owners[~skin.is_soft]).tolist():
        is_carried[rig.owners == bone] = skin.carried_on(bone)
    candidates = [bone for bone in skin.bones if skin.may_be_prop_bone(bone)]
    if not candidates:
        return is_carried

    def carried_with(prop_bones: Iterable[int]) -> Mask:
        """Return which skin points are carried, if these bones and their descendants hold props."""
        return is_carried | np.isin(
            rig.owners, [below for bone in prop_bones for below in skin.subtree[bone]]
        )

    def rank(prop_bones: set[int]) -> tuple[int, int]:
        """Return a score to maximise: first the figure's number of parts, then its number of props."""
        return _humanoid_part_count(without(rig, carried_with(prop_bones))), len(prop_bones)

    # The search tries each bone in or out. Limbs only count in pairs, so it starts with pairs kept whole.
    unpaired = {bone for bone in candidates if not skin.twins[bone]}
    starts = [(rank(bones), bones) for bones in (set(candidates), unpaired, set())]
    best_rank, prop_bones = max(starts, key=lambda start: start[0])
    for bone in candidates:
        toggled = prop_bones ^ {bone}
        if (toggled_rank := rank(toggled)) > best_rank:
            best_rank, prop_bones = toggled_rank, toggled
    is_humanoid = best_rank[0] > 0
    return carried_with(prop_bones if is_humanoid else filter(skin.is_load_on_creature, unpaired))


def without(rig: Rig, is_carried: Mask) -> Rig:
    """Return the rig less those skin points. A bone that moved no others is no longer weighted."""
    if not is_carried.any():
        return rig
    is_kept = ~is_carried
    is_weighted = rig.is_weighted.copy()
    is_weighted[np.setdiff1d(rig.owners, rig.owners[is_kept])] = False
    return replace(
        rig,
        skin=rig.skin[is_kept],
        owners=rig.owners[is_kept],
        islands=rig.islands[is_kept],
        is_weighted=is_weighted,
    )


def _humanoid_part_count(rig: Rig) -> int:
    """Return how many bodies the rig has as a humanoid, or 0 if it is none."""
    tree = BoneTree(rig, [])
    if not tree.size > 0 or not (human := humanoid.recognise(tree)):
        return 0
    right, _, _ = human.axes.T
    # Appendages are tails, wings and plaits.
    return len(human.parts) + len(creature.appendage_parts(tree, human.parts, right))


class _Skin:
    """The measurements of a rig's skin against the bones that move it."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.bones: list[int] = np.flatnonzero(rig.is_weighted).tolist()
        self.size = float(np.ptp(rig.heads[self.bones], axis=0).max())
        # The hierarchy of those bones alone. A bone's subtree starts with the bone itself.
        self.subtree = {bone: [bone] for bone in self.bones}
        self.parent = dict.fromkeys(self.bones, NO_BONE)
        for bone in self.bones:
            ancestors = [above for above in rig.ancestors(bone) if above in self.subtree]
            self.parent[bone] = ancestors[0] if ancestors else NO_BONE
            for ancestor in ancestors:
                self.subtree[ancestor].append(bone)
        self.twins = _find_twins(rig, self.bones, _TWIN_TOLERANCE * self.size)
        # An island is listed once for each bone that moves it, so a soft one is repeated.
        listed_islands, _ = np.unique([rig.islands, rig.owners], axis=1)
        soft_islands = listed_islands[1:][np.diff(listed_islands) == 0]
        self.is_soft: Mask = np.isin(rig.islands, soft_islands)  # by point
        self.distances = np.zeros(len(rig.skin))  # from each point to its bone
        for bone in self.bones:
            is_on_bone = rig.owners == bone
            points = rig.skin[is_on_bone]
            self.distances[is_on_bone] = _distances_to_segments(
                points, rig.heads[bone], self._joints_of(bone)
            )

    def _joints_of(self, bone: int) -> Floats:
        """Return a bone's head and its children's. Tails are left out, because importers make them up."""
        children = [below for below in self.subtree[bone] if self.parent[below] == bone]
        return self.rig.heads[[bone, *children]]

    def _reach_of(self, bone: int) -> float:
        """Return the distance from a bone to the furthest of its points."""
        return float(self.distances[self.rig.owners == bone].max(initial=0))

    def carried_on(self, bone: int) -> Mask:
        """Return which of a bone's points are of carried things. The bone always keeps some skin."""
        rig = self.rig
        is_on_bone = rig.owners == bone
        margin = _MARGIN * self.size
        points, islands, distances = rig.skin[is_on_bone], rig.islands[is_on_bone], self.distances[is_on_bone]
        twin_reach = min(map(self._reach_of, self.twins[bone]), default=np.inf) + margin
        is_far = (distances > min(twin_reach, _FLESH_REACH * self.size)) & ~self.is_soft[is_on_bone]
        # Each of these is a mask of one island's points.
        far_islands = [islands == label for label in np.unique(islands[is_far])]
        middle = self._joints_of(bone).mean(axis=0)
        things = [
            island
            for island in far_islands
            if distances[island].max() > twin_reach or not _is_shell(points[island], middle)
        ]
        if sum(island.sum() for island in things) == len(points):
            things = sorted(things, key=lambda island: distances[island].mean())[1:]
        if not things:
            return np.zeros(len(points), bool)
        is_thing = np.any(things, axis=0)
        # The eyes of a large head are far from its bone, but within the bounds of its skin.
        local = transform_points(np.linalg.inv(rig.rest[bone]), points)
        flesh = local[~is_thing]
        is_outside = ((local < flesh.min(axis=0) - margin) | (local > flesh.max(axis=0) + margin)).any(axis=1)
        return is_thing & np.isin(islands, islands[is_outside])

    def may_be_prop_bone(self, bone: int) -> bool:
        """Return whether a bone is a leaf with a long rigid island, or a branch that only one limb has."""
        rig = self.rig
        parent = self.parent[bone]
        is_below = np.isin(rig.owners, self.subtree[bone])
        if 2 * len(self.subtree[bone]) > len(self.bones) or not is_below.any():
            return False
        if parent != NO_BONE and self.twins[parent] and not self.twins[bone]:
            is_joined_to_body = np.isin(rig.islands[is_below], rig.islands[~is_below]).any()
            return not is_joined_to_body
        is_rigid_leaf = len(self.subtree[bone]) == 1 and not self.is_soft[is_below].any()
        return is_rigid_leaf and self._reach_of(bone) > _FLESH_REACH * self.size

    def is_load_on_creature(self, bone: int) -> bool:
        """Return whether a bone moves a thing that rests on soft skin, as a saddle does."""
        rig = self.rig
        is_on_soft_skin = self.is_soft[rig.owners == self.parent[bone]].any()
        points = rig.skin[np.isin(rig.owners, self.subtree[bone])]
        return bool(is_on_soft_skin) and not _is_shell(points, rig.heads[bone])


def _find_twins(rig: Rig, bones: list[int], tolerance: float) -> dict[int, list[int]]:
    """Return each bone's twins: the bones elsewhere whose chains from the root have the same lengths."""
    lengths_by_depth: dict[int, dict[int, Floats]] = {}
    for bone in bones:
        lengths = np.linalg.norm(np.diff(rig.heads[[bone, *rig.ancestors(bone)]], axis=0), axis=1)
        lengths_by_depth.setdefault(len(lengths), {})[bone] = lengths
    twins = {}
    for lengths_of_bone in lengths_by_depth.values():
        peers: Integers = np.array(list(lengths_of_bone))
        table = np.array(list(lengths_of_bone.values()))
        heads = rig.heads[peers]
        mismatch = np.abs(table - table[:, None]).max(axis=2, initial=0)  # by peer and peer
        mismatch[np.linalg.norm(heads - heads[:, None], axis=2) <= tolerance] = np.inf
        # A bone that matches another much better is taken, so a weapon bone is no twin of the other thumb.
        allowed = np.minimum(mismatch.min(axis=1) + _RIVAL_TWIN_TOLERANCE * tolerance, tolerance)
        are_twins = mismatch <= np.minimum(allowed, allowed[:, None])
        for bone, is_twin in zip(lengths_of_bone, are_twins, strict=True):
            twins[bone] = peers[is_twin].tolist()
    return twins


def _distances_to_segments(points: Floats, start: Floats, ends: Floats) -> Floats:
    """Return each point's distance from the nearest of the segments that run from `start` to `ends`."""
    offsets, segments = points - start, ends - start
    fractions = np.clip(offsets @ segments.T / ((segments**2).sum(axis=1) + 1e-300), 0, 1)
    return np.linalg.norm(offsets[:, None] - fractions[..., None] * segments, axis=2).min(axis=1)


def _is_shell(points: Floats, position: Floats) -> bool:
    """Return whether the points are a bulky form around the position, as a robot's head or trunk is."""
    local = (points - position) @ principal_axes(points)
    low, high = local.min(axis=0), local.max(axis=0)
    extents = high - low
    is_around = (np.maximum(low, -high) < _SHELL_MARGIN * extents).all()
    return bool(is_around and extents.min() > _MIN_SHELL_ASPECT * extents.max())
