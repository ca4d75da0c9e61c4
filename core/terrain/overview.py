"""A summary of a terrain's shape, by which its cover is chosen and its sun and camera are placed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..runtime.arrays import Floats

SUN_AZIMUTH_OFFSET = np.radians(-52)  # anticlockwise from the downhill direction
SUN_ELEVATION = np.radians(27)
_MOUNTAIN_RELIEF = 0.12  # of the width
_PERCENTILES = 101
_LOWLAND_FALLOFF = 8  # Ground counts e times less as lowland for each eighth of the relief that it rises.


@dataclass(frozen=True)
class TerrainOverview:
    """A terrain's heights and width, and the direction in which it falls."""

    heights: Floats  # percentiles by area, lowest first
    width: float
    downhill: float  # radians anticlockwise from X

    @classmethod
    def of(cls, centres: Floats, areas: Floats) -> Self:
        """Return the overview of a mesh whose faces have these (n, 3) centres and areas."""
        order = np.argsort(centres[:, 2])
        area_below = np.cumsum(areas[order], dtype=float)
        heights = np.interp(np.linspace(0, area_below[-1], _PERCENTILES), area_below, centres[order, 2])
        covariance = np.cov(centres.T, aweights=areas, bias=True)
        width = float(np.sqrt(6 * (covariance[0, 0] + covariance[1, 1])))  # This is exact for a square.
        # Downhill is towards the lowest ground. From that side, most of the surface faces a camera.
        relief = heights[-1] - heights[0] + 1e-9
        lowland_weights = areas * np.exp(-_LOWLAND_FALLOFF * (centres[:, 2] - heights[0]) / relief)
        lowland_centre = np.average(centres, axis=0, weights=lowland_weights)
        east, north, _ = lowland_centre - np.average(centres, axis=0, weights=areas)
        return cls(heights, width or float(np.sqrt(area_below[-1])), float(np.arctan2(north, east)))

    @property
    def relief(self) -> float:
        """The height from the lowest ground to the highest."""
        return float(self.heights[-1] - self.heights[0])

    @property
    def is_mountain(self) -> bool:
        return self.relief > _MOUNTAIN_RELIEF * self.width

    def scaled(self, factor: float) -> Self:
        """Return a copy with its lengths multiplied, as for a change of units."""
        return replace(self, heights=self.heights * factor, width=self.width * factor)
