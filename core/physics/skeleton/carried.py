"""Telling what a character carries or wears from its own skin.

A sword and a robot's hand are both rigid mesh islands on one bone, so they are told apart by their form.
An island is carried if it reaches far from a bone that has other skin. A bone that only moves such islands
is a carried thing's own, unless the figure would lose a part without it.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...geometry.transforms import principal_axes, transform_points
from ...runtime.arrays import Floats, Integers, Mask
from . import creature, humanoid
from .rig import NO_BONE, Rig, Tree

# Lengths are fractions of the skeleton's size.
_FLESH_REACH = 0.17  # from its bone: 26 cm on a person, which takes in a skull or a foot
_MARGIN = 0.02
_TWIN_TOLERANCE = 0.02
_LEAST_SHELL_ASPECT = 0.35  # A shell's thinnest extent over its longest. A spear or a shield has less.
_MOST_DRESSED = 0.25  # The fraction of a bare armature's bones that may hold things.


def find_carried(rig: Rig) -> Mask:
    """Return which of the rig's skin points belong to things that it carries."""
    if not len(rig.islands):
        return np.zeros(len(rig.skin), bool)
    skin = _Skin(rig)
    if not skin.is_soft.any() and len(skin.bones) <= _MOST_DRESSED * rig.deforms.sum():
        return np.ones(len(rig.skin), bool)
    is_carried = np.zeros(len(rig.skin), bool)
    for bone in np.unique(rig.owners[~skin.is_soft]).tolist():
        is_carried[rig.owners == bone] = skin.carried_on(bone)
    branches = {bone: skin.below[bone] for bone in skin.bones if skin.may_be_prop_bone(bone)}

    def carried_with(props: Iterable[int]) -> Mask:
        return is_carried | np.isin(rig.owners, [each for bone in props for each in branches[bone]])

    def rank(props: set[int]) -> tuple[int, int]:
        return _humanoid_parts(without(rig, carried_with(props))), len(props)

    if not branches:
        return is_carried
    # Limbs only count in pairs, so the search starts from sets that keep pairs whole.
    unpaired = {bone for bone in branches if not skin.twins[bone]}
    best, props = max(
        ((rank(each), each) for each in (set(branches), unpaired, set())), key=lambda row: row[0]
    )
    for bone in branches:
        if (other := rank(props ^ {bone})) > best:
            best, props = other, props ^ {bone}
    return carried_with(props if best[0] else filter(skin.is_load_on_creature, unpaired))


def without(rig: Rig, is_carried: Mask) -> Rig:
    """Return the rig less those skin points. A bone that moved no others is no longer weighted."""
    if not is_carried.any():
        return rig
    owners, is_weighted = rig.owners[~is_carried], rig.is_weighted.copy()
    is_weighted[np.setdiff1d(rig.owners, owners)] = False
    return replace(
        rig,
        skin=rig.skin[~is_carried],
        owners=owners,
        islands=rig.islands[~is_carried],
        is_weighted=is_weighted,
    )


def _humanoid_parts(rig: Rig) -> int:
    """Return how many bodies the rig has as a humanoid, or 0 if it is none."""
    tree = Tree(rig, [])
    if not tree.size > 0 or not (human := humanoid.recognise(tree)):
        return 0
    return len(human.parts) + len(creature.extras_of(tree, human.parts, human.axes[:, 0]))


class _Skin:
    """The measurements of a rig's skin against the bones that move it."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.bones: list[int] = np.flatnonzero(rig.is_weighted).tolist()
        self.size = float(np.ptp(rig.heads[self.bones], axis=0).max())
        self.below = {bone: [bone] for bone in self.bones}
        self.parent = dict.fromkeys(self.bones, NO_BONE)
        for bone in self.bones:
            above = [each for each in rig.ancestors(bone) if each in self.below]
            self.parent[bone] = above[0] if above else NO_BONE
            for each in above:
                self.below[each].append(bone)
        self.twins = _twins(rig, self.bones, _TWIN_TOLERANCE * self.size)
        # Soft islands are those that more than one bone moves.
        islands, _ = np.unique([rig.islands, rig.owners], axis=1)
        self.is_soft: Mask = np.isin(rig.islands, islands[1:][np.diff(islands) == 0])
        self.distances = np.zeros(len(rig.skin))
        for bone in self.bones:
            own = rig.owners == bone
            self.distances[own] = _distances_to_segments(
                rig.skin[own], rig.heads[bone], self._joints_of(bone)
            )

    def _joints_of(self, bone: int) -> Floats:
        """Return its head and its children's. Tails are left out, because importers make them up."""
        return self.rig.heads[[bone, *(each for each in self.below[bone] if self.parent[each] == bone)]]

    def _reach_of(self, bone: int) -> float:
        return float(self.distances[self.rig.owners == bone].max(initial=0))

    def carried_on(self, bone: int) -> Mask:
        """Return which of a bone's points are of carried things. It always keeps some skin of its own."""
        rig, own, margin = self.rig, self.rig.owners == bone, _MARGIN * self.size
        points, islands, distances = rig.skin[own], rig.islands[own], self.distances[own]
        twin_reach = min(map(self._reach_of, self.twins[bone]), default=np.inf) + margin
        is_far = (distances > min(twin_reach, _FLESH_REACH * self.size)) & ~self.is_soft[own]
        suspects = [islands == each for each in np.unique(islands[is_far])]
        middle = self._joints_of(bone).mean(axis=0)
        things = [
            each
            for each in suspects
            if distances[each].max() > twin_reach or not _is_shell(points[each], middle)
        ]
        if sum(each.sum() for each in things) == len(points):
            things = sorted(things, key=lambda each: distances[each].mean())[1:]
        if not things:
            return np.zeros(len(points), bool)
        # The eyes of a large head are far from its bone, but within the bounds of its skin.
        local = transform_points(np.linalg.inv(rig.rest[bone]), points)
        flesh = local[~np.any(things, axis=0)]
        is_outside = ((local < flesh.min(axis=0) - margin) | (local > flesh.max(axis=0) + margin)).any(axis=1)
        return np.any(things, axis=0) & np.isin(islands, islands[is_outside])

    def may_be_prop_bone(self, bone: int) -> bool:
        """Return whether it is an end bone with a long rigid island, or a branch that only one limb has."""
        rig, parent = self.rig, self.parent[bone]
        inside = np.isin(rig.owners, self.below[bone])
        if 2 * len(self.below[bone]) > len(self.bones) or not inside.any():
            return False
        if parent != NO_BONE and self.twins[parent] and not self.twins[bone]:
            return not np.isin(rig.islands[inside], rig.islands[~inside]).any()
        is_end = len(self.below[bone]) == 1 and not self.is_soft[inside].any()
        return is_end and self._reach_of(bone) > _FLESH_REACH * self.size

    def is_load_on_creature(self, bone: int) -> bool:
        """Return whether it is a rigid thing on soft skin. A creature has no body plan to go by."""
        rig = self.rig
        is_on_soft_skin = self.is_soft[rig.owners == self.parent[bone]].any()
        points = rig.skin[np.isin(rig.owners, self.below[bone])]
        return bool(is_on_soft_skin) and not _is_shell(points, rig.heads[bone])


def _twins(rig: Rig, bones: list[int], tolerance: float) -> dict[int, list[int]]:
    """Return each bone's counterparts: those elsewhere whose chains from the root have the same lengths."""
    by_depth: dict[int, dict[int, Floats]] = {}
    for bone in bones:
        lengths = np.linalg.norm(np.diff(rig.heads[[bone, *rig.ancestors(bone)]], axis=0), axis=1)
        by_depth.setdefault(len(lengths), {})[bone] = lengths
    twins = {}
    for chains in by_depth.values():
        peers: Integers = np.array(list(chains))
        table, heads = np.array(list(chains.values())), rig.heads[peers]
        mismatch = np.abs(table - table[:, None]).max(axis=2, initial=0)
        mismatch[np.linalg.norm(heads - heads[:, None], axis=2) <= tolerance] = np.inf
        # A bone that matches another much better is taken, so a weapon bone is no twin of the other thumb.
        allowed = np.minimum(mismatch.min(axis=1) + 0.1 * tolerance, tolerance)
        for bone, is_twin in zip(chains, mismatch <= np.minimum(allowed, allowed[:, None]), strict=True):
            twins[bone] = peers[is_twin].tolist()
    return twins


def _distances_to_segments(points: Floats, start: Floats, ends: Floats) -> Floats:
    """Return each point's distance from the nearest of the segments that run from `start` to `ends`."""
    offsets, runs = points - start, ends - start
    fractions = np.clip(offsets @ runs.T / ((runs**2).sum(axis=1) + 1e-300), 0, 1)
    return np.linalg.norm(offsets[:, None] - fractions[..., None] * runs, axis=2).min(axis=1)


def _is_shell(points: Floats, position: Floats) -> bool:
    """Return whether the points are a bulky form around the position, as a robot's head or trunk is."""
    local = (points - position) @ principal_axes(points)
    low, high = local.min(axis=0), local.max(axis=0)
    extents = high - low
    is_around = (np.maximum(low, -high) < 0.1 * extents).all()
    return bool(is_around and extents.min() > _LEAST_SHELL_ASPECT * extents.max())
