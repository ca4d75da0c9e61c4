"""An armature and its skin at rest, and the tree of the bones that carry flesh."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import dropwhile, pairwise, takewhile

import numpy as np

from ...geometry.transforms import norm
from ...runtime.arrays import Floats, Integers, Mask
from ...runtime.errors import RidgeliftError

NO_BONE = -1
_BESIDE = 0.12  # of its size: how far a hip joint is from the root of the spine, at most
_STRAY = 0.2  # of the skin's size: how far outside its bounds a joint can be


@dataclass(frozen=True)
class Rig:
    """In the armature's own space and units."""

    names: tuple[str, ...]
    parents: Integers
    rest: Floats  # (bones, 4, 4)
    lengths: Floats
    deforms: Mask
    is_control: Mask  # Never part of the body, even between two bones that are.
    rides: Mask  # To be keyed even without a body, or it would jump when a bake takes over.
    skin: Floats  # points spread evenly over it; none for a bare armature
    owners: Integers  # the bone that moves each point most
    is_weighted: Mask
    # A label for the mesh island of each point. Without them, nothing is taken to be carried.
    islands: Integers = field(default_factory=lambda: np.empty(0, int))

    @property
    def heads(self) -> Floats:
        return self.rest[:, :3, 3]

    @cached_property
    def tails(self) -> Floats:
        return self.heads + self.rest[:, :3, 1] * self.lengths[:, None]

    def is_like(self, other: "Rig") -> bool:
        """The same, but for rounding."""
        pairs = [(getattr(self, each.name), getattr(other, each.name)) for each in fields(self)[1:]]
        slack = 1e-4 * self.lengths.max(initial=0)
        return self.names == other.names and all(
            a.shape == b.shape and np.allclose(a, b, 0, min(slack, 0.1)) for a, b in pairs
        )

    def ancestors(self, bone: int) -> Iterator[int]:
        while (bone := int(self.parents[bone])) != NO_BONE:
            yield bone


def without_stray_bones(rig: Rig) -> Rig:
    """Return the rig with the skin of stray bones given to the bones above them.

    Face rigs slide skin with bones that pivot far outside the body. Neither they nor their children
    are joints.
    """
    if not len(rig.skin):
        return rig
    low, high = rig.skin.min(axis=0), rig.skin.max(axis=0)
    is_outside = np.maximum(low - rig.heads, rig.heads - high).max(axis=1) > _STRAY * (high - low).max()
    movers = np.arange(len(rig.names))
    for bone in np.flatnonzero(rig.is_weighted).tolist() if is_outside.any() else ():
        path = [*rig.ancestors(bone)][::-1] + [bone]
        inside = takewhile(lambda each: not is_outside[each], dropwhile(is_outside.__getitem__, path))
        movers[bone] = [bone, *(each for each in inside if rig.is_weighted[each])][-1]
    is_kept = movers == np.arange(len(movers))
    return replace(rig, owners=movers[rig.owners], is_weighted=rig.is_weighted & is_kept)


class Tree:
    """It goes by heads and skin: importers make tails up."""

    def __init__(self, rig: Rig, wanted: list[int]) -> None:
        """`wanted` are bones to keep even if they move no skin."""
        self.rig, self.heads = rig, rig.heads
        fleshy = np.flatnonzero(rig.is_weighted if len(rig.skin) else rig.deforms).tolist()
        if not fleshy:
            raise RidgeliftError("none of its bones deforms: turn on Deform for those of the body")
        self.points, self.owners = (rig.skin, rig.owners) if len(rig.skin) else _along_bones(rig, fleshy)
        self.size = float(np.ptp(self.points, axis=0).max())
        self.parent = self._joined(self._with_links({*fleshy, *wanted}))
        self.children: dict[int, list[int]] = {bone: [] for bone in (NO_BONE, *self.parent)}
        for bone, parent in self.parent.items():
            self.children[parent].append(bone)
        (self.root,) = self.children[NO_BONE]
        self.tip = {bone: self._furthest_from(bone) for bone in self.parent}
        self.reach = {bone: norm(tip - self.heads[bone]) for bone, tip in self.tip.items()}

    def below(self, bone: int) -> list[int]:
        """It and its descendants, parents first."""
        found = [bone]
        for each in found:
            found += self.children[each]
        return found

    def path_to(self, bone: int) -> list[int]:
        """From the root."""
        path = [bone]
        while path[-1] != self.root:
            path.append(self.parent[path[-1]])
        return path[::-1]

    def fork_of(self, a: int, b: int) -> int:
        return [one for one, other in zip(self.path_to(a), self.path_to(b), strict=False) if one == other][-1]

    def chain_from(self, bone: int) -> list[int]:
        """Down the longest way."""
        chain = [bone]
        while children := self.children[chain[-1]]:
            chain.append(
                max(children, key=lambda child: norm(self.tip[child] - self.heads[bone]) + self.reach[child])
            )
        return chain

    def flesh_of(self, bones: list[int]) -> Floats:
        return self.points[np.isin(self.owners, bones)]

    def _furthest_from(self, bone: int) -> Floats:
        points = self.flesh_of(self.below(bone))
        if not len(points):
            return self.heads[bone]
        distances = np.linalg.norm(points - self.heads[bone], axis=1)
        return points[distances >= np.quantile(distances, 0.98)].mean(axis=0)

    def _with_links(self, fleshy: set[int]) -> set[int]:
        """Add the bones between them, and hips that join them but move no skin themselves."""
        rig, kept, middle = self.rig, set(fleshy), self.points.mean(axis=0)
        hubs: dict[int, set[int]] = {}
        for bone in fleshy:
            path = [
                bone,
                *(each for each in rig.ancestors(bone) if each in fleshy or not rig.is_control[each]),
            ]
            for child, parent in pairwise(path):
                if parent in fleshy:
                    kept.update(path[: path.index(parent)])
                    break
                if (
                    max(norm(self.heads[parent] - place) for place in (self.heads[bone], middle))
                    < 0.25 * self.size
                ):
                    hubs.setdefault(parent, set()).add(child)
        joining = {hub for hub, children in hubs.items() if len(children) > 1} - kept
        return self._with_links(kept | joining) if joining else kept

    def _joined(self, kept: set[int]) -> dict[int, int]:
        """Control rigs hang parts of the body on their controls. Those are joined where they touch."""
        rig, bones = self.rig, sorted(kept)
        parent = {
            bone: next((each for each in rig.ancestors(bone) if each in kept), NO_BONE) for bone in bones
        }

        def top_of(bone: int) -> int:
            return bone if parent[bone] == NO_BONE else top_of(parent[bone])

        def gap(bone: int, to: int) -> float:
            """A bone's tail comes first, and its head last."""
            flesh = self.points[self.owners == to]
            nearest = np.linalg.norm(np.vstack([flesh, rig.heads[to]]) - rig.heads[bone], axis=1).min()
            return min(norm(rig.tails[to] - rig.heads[bone]), nearest + 0.01 * self.size)

        # Legs that start beside the trunk's first bone hang on it, whatever else they touch.
        trunk = Counter(map(top_of, bones)).most_common(1)[0][0]
        for bone in bones:
            is_sibling = bone != trunk and parent[bone] == NO_BONE and rig.parents[bone] == rig.parents[trunk]
            if is_sibling and norm(rig.heads[bone] - rig.heads[trunk]) < _BESIDE * self.size:
                parent[bone] = trunk

        while len(tops := [bone for bone in bones if parent[bone] == NO_BONE]) > 1:
            top = {bone: top_of(bone) for bone in bones}
            middle = self.points.mean(axis=0)
            # Of two that touch equally, the one further from the middle hangs on the other.
            costs = (
                (gap(bone, to) - 0.005 * norm((rig.heads[bone] + rig.tails[bone]) / 2 - middle), bone, to)
                for bone in tops
                for to in _nearest(rig, bone, [each for each in bones if top[each] != bone])
            )
            _, bone, parent[bone] = min(costs)
        return parent


def _nearest(rig: Rig, bone: int, others: list[int]) -> list[int]:
    distances = np.minimum(
        *(np.linalg.norm(ends[others] - rig.heads[bone], axis=1) for ends in (rig.heads, rig.tails))
    )
    return [others[index] for index in np.argsort(distances, kind="stable")[:4]]


def _along_bones(rig: Rig, bones: list[int]) -> tuple[Floats, Integers]:
    """Stand-in flesh, from each head to its children's, or else to its tail."""
    points, owners = [], []
    for bone in bones:
        children = [child for child in np.flatnonzero(rig.parents == bone) if rig.deforms[child]]
        for end in rig.heads[children] if children else rig.tails[[bone]]:
            points.append(np.linspace(rig.heads[bone], end, 8))
            owners += [bone] * 8
    return np.vstack(points), np.array(owners)
