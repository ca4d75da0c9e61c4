"""The result of dressing a terrain: giving it ground cover, water and vegetation.

Blender's own process unpickles these types, so this module imports nothing heavy.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from ...geometry.quad_mesh import QuadMesh
from ...runtime.arrays import Floats, Integers, Mask
from ...runtime.digests import Digested

# Snow, rock and grass sum to 1. Scree is a part of the rock, and forest a part of the grass.
MASKS = ("snow", "rock", "grass", "scree", "forest")
COLORS = {  # sRGB
    "Grass": "4B5E33",
    "Dry Grass": "76744A",
    "Forest": "38462A",
    "Rock": "636260",
    "Scree": "8C877F",
    "Snow": "ECEFF3",
    "Litter": "50452C",
    "Gravel": "7E7A71",
}
POSITION_STEP = 1 / 64  # metres. A plant's X and Y are multiples of it, so rounding never hides which it is.
GROUPS = "Trees", "Boulders", "Grass"  # of plants
MAX_DENSITY = 1.5  # Spare plants are placed, so that a Density slider can go this high without a new job.


@dataclass(frozen=True)
class Plants(Digested):
    """Instances of trees, boulders or grass. Their arrays have single precision."""

    positions: Floats  # (instances, 3), in metres in the site's frame
    ranks: Floats  # An instance is shown if its rank is below the density.
    kinds: Integers  # the index of each one's model
    scales: Floats  # (instances, 3), along X, Y and Z
    yaws: Floats  # radians about Z

    def where(self, selection: Mask | Integers) -> Self:
        """Return some of the plants, chosen by a mask or by their indices."""
        return type(self)(*(getattr(self, field.name)[selection] for field in fields(self)))

    def joined(self, other: Self) -> Self:
        """Return these plants, and then the others."""
        names = (field.name for field in fields(self))
        return type(self)(*(np.concatenate([getattr(self, name), getattr(other, name)]) for name in names))


@dataclass(frozen=True)
class VertexMasks(Digested):
    """The cover masks at a terrain's own vertices, without the user's paint."""

    values: Floats  # (vertices, masks)


@dataclass(frozen=True)
class Dressing:
    """A terrain's cover masks, water and plants."""

    masks: VertexMasks
    water: QuadMesh
    plants: dict[str, Plants]  # by group, each sorted by rank
    cleared: dict[str, Mask]  # by group: the plants that are in the way of a piste, a lift or a ski hill
    land_uses: list[Floats]  # rings round the ground that undergrowth keeps off, with their use as their Z
