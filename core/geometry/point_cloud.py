"""A point cloud in memory, and the ASPRS classes of its points."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import numpy as np

from ..runtime.arrays import Floats, Integers, Mask
from ..runtime.errors import RidgeliftError
from .validation import as_colors, as_numbers, as_positions, as_uint8, check_rows_of_xyz

Rows = TypeVar("Rows", Floats, Integers, Mask)

# The classes of the LAS format.
UNCLASSIFIED = 1
GROUND = 2
LOW_VEGETATION = 3
BUILDING = 6
MODEL_KEY_POINT = 8
WATER = 9
LOW_NOISE = 7
HIGH_NOISE = 18
SEA_BED = 40
NOISE = LOW_NOISE, HIGH_NOISE
LAND_CLASSES = GROUND, MODEL_KEY_POINT, SEA_BED
PLANT_CLASSES = LOW_VEGETATION, 4, 5
STRUCTURE_CLASSES = BUILDING, 13, 14, 15, 16, 17, 19  # buildings, wires, masts and bridges
WATER_COLUMN_CLASSES = 41, 42, 43, 44, 45  # the surface over a sea bed, and what lies between the two
OBJECT_CLASSES = *PLANT_CLASSES, *STRUCTURE_CLASSES, *WATER_COLUMN_CLASSES


@dataclass(frozen=True)
class PointCloud:
    """Points and their attributes. Without `classes` and `withheld`, all are unclassified and in use."""

    positions: Floats  # (n, 3) metres, Z up, in survey coordinates
    classes: Integers = field(default_factory=lambda: np.zeros(0, np.uint8))  # (n,) ASPRS classes, uint8
    withheld: Mask = field(default_factory=lambda: np.zeros(0, bool))  # (n,) not to be drawn or used
    intensity: Integers | None = None  # (n,) uint16
    colors: Integers | None = None  # (n, 3) sRGB, uint8
    crs: str | None = None  # WKT
    notes: tuple[str, ...] = ()  # what the reader had to assume

    def __post_init__(self) -> None:
        positions = as_numbers(self.positions, "points")
        check_rows_of_xyz(positions, "points")
        object.__setattr__(self, "positions", positions if positions.dtype.kind == "f" else 1.0 * positions)
        classes = as_uint8(self.classes, "classes")
        withheld = as_numbers(self.withheld, "withheld").astype(bool, copy=False)
        for name, values in (("classes", classes), ("withheld", withheld)):
            if values.size and values.shape != (len(positions),):
                raise RidgeliftError(f"{name} has {values.size:,} values for {len(positions):,} points")
            object.__setattr__(self, name, values if values.size else np.zeros(len(positions), values.dtype))

    def validated(self) -> Self:
        """Return the cloud with float64 positions and uint8 colours, or raise an error with the cause."""
        count = len(self.positions)
        intensity = None if self.intensity is None else as_numbers(self.intensity, "intensity")
        if intensity is not None and intensity.shape != (count,):
            raise RidgeliftError(f"intensity has {intensity.size:,} values for {count:,} points")
        positions = as_positions(self.positions, "points")
        return replace(self, positions=positions, intensity=intensity, colors=as_colors(self.colors, count))

    @property
    def xyz(self) -> Floats:
        """The positions, by the name that the library and laspy use."""
        return self.positions

    def of_class(self, *classes: int) -> Mask:
        """Return a mask of the points that have any of these classes and are not withheld."""
        is_chosen = np.zeros(len(self.classes), bool)
        for number in classes:
            is_chosen |= self.classes == number
        return is_chosen & ~self.withheld

    def usable(self) -> Mask:
        """Return a mask of the points that are neither classed as noise nor withheld."""
        return ~(self.withheld | self.of_class(*NOISE))

    def where(self, chosen: Mask) -> Self:
        """Return a cloud of the chosen points."""
        if chosen.all():
            return self
        return replace(
            self,
            positions=rows_where(chosen, self.positions),
            classes=self.classes[chosen],
            withheld=self.withheld[chosen],
            intensity=None if self.intensity is None else self.intensity[chosen],
            colors=None if self.colors is None else rows_where(chosen, self.colors),
        )

    def transformed(self, matrix: Floats) -> Self:
        """Return the cloud with its positions transformed by a 4 x 4 matrix."""
        positions = self.positions @ matrix[:3, :3].T
        positions += matrix[:3, 3]
        return replace(self, positions=positions)


@dataclass(frozen=True)
class AnchoredCloud:
    """A cloud whose positions are float32 offsets from a whole-metre anchor, as Blender holds them."""

    cloud: PointCloud
    anchor: tuple[float, float, float]
    height_unit: float  # metres in the unit that the file's heights were in


def bounds_of(points: Floats) -> tuple[Floats, Floats]:
    """Return the lowest and the highest value of each column."""
    # A column at a time is ten times faster than numpy's reduction along the long axis.
    return np.array([axis.min() for axis in points.T]), np.array([axis.max() for axis in points.T])


def rows_where(mask: Mask, rows: Rows) -> Rows:
    """Return `rows[mask]`, but faster, and with no copy when every row is wanted."""
    return rows if mask.all() else rows.compress(mask, axis=0)


def join_clouds(clouds: Sequence[PointCloud]) -> PointCloud:
    """Return one cloud from several in the same coordinates. It has colour only if they all do."""
    if len(clouds) == 1:
        return clouds[0]
    colors = [cloud.colors for cloud in clouds if cloud.colors is not None]
    intensities = [cloud.intensity for cloud in clouds if cloud.intensity is not None]
    return PointCloud(
        positions=np.concatenate([cloud.positions for cloud in clouds]),
        classes=np.concatenate([cloud.classes for cloud in clouds]),
        withheld=np.concatenate([cloud.withheld for cloud in clouds]),
        intensity=np.concatenate(intensities) if len(intensities) == len(clouds) else None,
        colors=np.concatenate(colors) if len(colors) == len(clouds) else None,
        crs=clouds[0].crs,
        notes=tuple(note for cloud in clouds for note in cloud.notes),
    )
