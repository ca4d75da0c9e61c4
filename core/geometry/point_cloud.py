"""A scan in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from ..runtime.arrays import Floats, Integers, Mask

Rows = TypeVar("Rows", Floats, Integers, Mask)

UNCLASSIFIED = 1
GROUND = 2
LOW_VEGETATION = 3
MODEL_KEY_POINT = 8
WATER = 9
LOW_NOISE, HIGH_NOISE = NOISE = 7, 18
SEA_BED = 40
LAND_CLASSES = GROUND, MODEL_KEY_POINT, SEA_BED
PLANT_CLASSES = LOW_VEGETATION, 4, 5
STRUCTURE_CLASSES = 6, 13, 14, 15, 16, 17, 19  # buildings, wires, masts and bridges
WATER_COLUMN_CLASSES = 41, 42, 43, 44, 45  # the surface over a sea bed, and what lies between the two
OBJECT_CLASSES = *PLANT_CLASSES, *STRUCTURE_CLASSES, *WATER_COLUMN_CLASSES


@dataclass(frozen=True)
class PointCloud:
    positions: Floats  # (n, 3) metres, Z up, in survey coordinates
    classes: Integers  # (n,) ASPRS classes, uint8
    withheld: Mask
    intensity: Integers | None = None  # (n,) uint16
    colours: Integers | None = None  # (n, 3) sRGB, uint8
    crs: str | None = None  # WKT
    notes: tuple[str, ...] = ()  # what the reader had to assume

    def of_class(self, *classes: int) -> Mask:
        chosen = np.zeros(len(self.classes), bool)
        for each in classes:
            chosen |= self.classes == each
        return chosen & ~self.withheld

    def usable(self) -> Mask:
        """All but the points that the survey marks as noise or withholds."""
        return ~(self.withheld | self.of_class(*NOISE))

    def where(self, chosen: Mask) -> Self:
        if chosen.all():
            return self
        return replace(
            self,
            positions=rows_where(chosen, self.positions),
            classes=self.classes[chosen],
            withheld=self.withheld[chosen],
            intensity=None if self.intensity is None else self.intensity[chosen],
            colours=None if self.colours is None else rows_where(chosen, self.colours),
        )

    def transformed(self, matrix: Floats) -> Self:
        positions = self.positions @ matrix[:3, :3].T
        positions += matrix[:3, 3]
        return replace(self, positions=positions)


def bounds_of(points: Floats) -> tuple[Floats, Floats]:
    """The lowest and highest value of each column."""
    # A column at a time is ten times faster than numpy's reduction along the long axis.
    return np.array([axis.min() for axis in points.T]), np.array([axis.max() for axis in points.T])


def rows_where(mask: Mask, rows: Rows) -> Rows:
    """`rows[mask]`, but faster, and with no copy when every row is wanted."""
    return rows if mask.all() else rows.compress(mask, axis=0)


def join_clouds(clouds: Sequence[PointCloud]) -> PointCloud:
    """One cloud from several in the same coordinates. It has colour only if they all do."""
    if len(clouds) == 1:
        return clouds[0]
    colours = [cloud.colours for cloud in clouds if cloud.colours is not None]
    intensities = [cloud.intensity for cloud in clouds if cloud.intensity is not None]
    return PointCloud(
        positions=np.concatenate([cloud.positions for cloud in clouds]),
        classes=np.concatenate([cloud.classes for cloud in clouds]),
        withheld=np.concatenate([cloud.withheld for cloud in clouds]),
        intensity=np.concatenate(intensities) if len(intensities) == len(clouds) else None,
        colours=np.concatenate(colours) if len(colours) == len(clouds) else None,
        crs=clouds[0].crs,
    )


@dataclass(frozen=True)
class AnchoredCloud:
    """A cloud whose positions are float32 offsets from a whole-metre anchor, as Blender holds them."""

    cloud: PointCloud
    anchor: tuple[float, float, float]
    height_unit: float  # metres in the unit that the file's heights were in
