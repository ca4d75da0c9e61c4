"""A town's buildings as one set of triangles, from which their facades and roof trim are derived.

They are read back from the scene, so the details follow a building that the user has moved or edited.
Blender's own process loads this module.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...runtime.arrays import Floats, Integers, Mask

_DEEP_OVERHANG, _SHALLOW_OVERHANG = 0.65, 0.15  # metres that are added to a roof with eaves, and to another
_FACING_DOWN = -0.99  # the Z of a soffit's normal


@dataclass(frozen=True)
class Shells:
    """The closed meshes of many buildings, joined. Positions are metres in the site's frame."""

    vertices: Floats
    ground: Floats  # of each vertex: its height over the ground
    faces: Integers
    owners: Integers  # of each face: its building's index
    is_roof: Mask  # of each face
    facade: Floats  # (faces, 3, 2): each corner's position on its wall, in window bays and in storeys
    storeys: Floats  # of each face: how many rows of windows fit on its wall
    seeds: Floats  # of each building, from 0 to 1
    is_chalet: Mask  # of each building

    @cached_property
    def area_vectors(self) -> Floats:
        """Each face's normal, times its area."""
        a, b, c = self.vertices[self.faces].swapaxes(0, 1)
        return np.cross(b - a, c - a) / 2

    @cached_property
    def normals(self) -> Floats:
        """Each face's unit normal."""
        return self.area_vectors / np.linalg.norm(self.area_vectors, axis=1, keepdims=True).clip(1e-9)

    @cached_property
    def has_eaves(self) -> Mask:
        """Whether each building's own roof overhangs its walls."""
        is_soffit = (self.normals[:, 2] < _FACING_DOWN) & (self.ground[self.faces].max(axis=1) > 0)
        return np.bincount(self.owners[is_soffit], minlength=len(self.seeds)) > 0

    @property
    def overhangs(self) -> Floats:
        """How far each building's trim reaches beyond its own roof."""
        return np.where(self.has_eaves, _DEEP_OVERHANG, _SHALLOW_OVERHANG)


def counted(counts: Integers) -> tuple[Integers, Integers]:
    """Return each item's index, repeated its count of times, and the number of each repeat from 0."""
    items = np.repeat(np.arange(len(counts)), counts)
    return items, np.arange(len(items)) - (np.cumsum(counts) - counts)[items]


def best_of_each(groups: Integers, scores: Floats) -> Integers:
    """Return the index of the highest score in each group that has any."""
    order = np.lexsort((-scores, groups))
    return order[np.unique(groups[order], return_index=True)[1]]
