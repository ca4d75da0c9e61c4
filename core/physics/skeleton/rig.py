"""An armature at rest, with points that sample its skin."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from ...geometry.rigged_models import RiggedMesh
from ...geometry.surface_sampling import doubled_areas, scatter
from ...runtime.arrays import Floats, Integers, Mask

NO_BONE = -1
SKIN_POINTS = 5000  # at which a rig's skin is sampled
_STRAY_DISTANCE = 0.2  # of the skin's size: how far outside its bounds a real joint can be
_ROUNDING = 1e-4  # of the longest bone, by which two copies of a rig may differ
_MAX_ROUNDING = 0.1  # Indices and flags are compared with the same tolerance, so it must stay under 1.


@dataclass(frozen=True)
class Rig:
    """The bones and the skin of a character, in the armature's own space and units."""

    # By bone
    names: tuple[str, ...]
    parents: Integers  # NO_BONE for a root
    rest: Floats  # (bones, 4, 4): each starts at its head, and points along its Y axis
    lengths: Floats
    deforms: Mask  # It is able to move skin.
    is_control: Mask  # It is never part of the body, even between two bones that are.
    rides: Mask  # It must be keyed even without a body, or it would jump when a bake takes over.

    skin: Floats  # (points, 3), spread evenly over the surface; none for a bare armature
    owners: Integers  # by point, the bone that moves it most
    is_weighted: Mask  # by bone, whether it does move skin
    # By point, a label for its mesh island. Without them, nothing is taken to be carried.
    islands: Integers = field(default_factory=lambda: np.empty(0, int))

    @property
    def heads(self) -> Floats:
        """The position of each bone's joint."""
        return self.rest[:, :3, 3]

    @cached_property
    def tails(self) -> Floats:
        """The position of each bone's far end."""
        return self.heads + self.rest[:, :3, 1] * self.lengths[:, None]

    def is_like(self, other: "Rig") -> bool:
        """Return whether the other rig is the same as this one, but for rounding."""
        tolerance = min(_ROUNDING * self.lengths.max(initial=0), _MAX_ROUNDING)
        array_names = [column.name for column in fields(self) if column.name != "names"]
        pairs = [(getattr(self, name), getattr(other, name)) for name in array_names]
        return self.names == other.names and all(
            ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=tolerance)
            for ours, theirs in pairs
        )

    def ancestors(self, bone: int) -> Iterator[int]:
        """Yield a bone's parent, its grandparent and so on."""
        while (bone := int(self.parents[bone])) != NO_BONE:
            yield bone


def skin_points(model: RiggedMesh) -> tuple[Floats, Integers]:
    """Return points that are spread over a generated model by area, and the bone that moves each most."""
    vertices = model.vertices.astype(float)
    faces, barycentric = scatter(doubled_areas(vertices, model.faces), SKIN_POINTS)
    corners = model.faces[faces]
    bones, weights = model.influences
    by_bone = np.zeros((SKIN_POINTS, bones.max() + 1))
    np.add.at(
        by_bone,
        (np.arange(SKIN_POINTS)[:, None, None], bones[corners]),
        barycentric[..., None] * weights[corners],
    )
    return np.einsum("pc,pcx->px", barycentric, vertices[corners]), by_bone.argmax(axis=1)


def without_stray_bones(rig: Rig) -> Rig:
    """Return the rig with the skin of stray bones given to the bones above them.

    Face rigs slide skin with bones that pivot far outside the body. Neither they nor their children
    are joints.
    """
    if not len(rig.skin):
        return rig
    low, high = rig.skin.min(axis=0), rig.skin.max(axis=0)
    distances_outside = np.maximum(low - rig.heads, rig.heads - high).max(axis=1)
    is_outside = distances_outside > _STRAY_DISTANCE * (high - low).max()
    new_owners = np.arange(len(rig.names))
    if is_outside.any():
        for bone in np.flatnonzero(rig.is_weighted).tolist():
            new_owners[bone] = _last_joint_inside(rig, bone, is_outside)
    keeps_skin = new_owners == np.arange(len(new_owners))
    return replace(rig, owners=new_owners[rig.owners], is_weighted=rig.is_weighted & keeps_skin)


def _last_joint_inside(rig: Rig, bone: int, is_outside: Mask) -> int:
    """Return the last weighted bone on the way from the root to `bone`, before that way leaves the body.

    The way may start outside the body. If it has no such bone, the result is `bone` itself.
    """
    last = bone
    has_entered = False
    for on_path in reversed([bone, *rig.ancestors(bone)]):
        if not is_outside[on_path]:
            has_entered = True
            if rig.is_weighted[on_path]:
                last = on_path
        elif has_entered:
            break
    return last
