"""What a terrain's shape says about how to dress it and where to look from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..runtime.arrays import Floats

SUN_TURN, SUN_HEIGHT = np.radians(-52), np.radians(27)  # The turn is from straight downhill.
_MOUNTAIN_RELIEF = 0.12  # of the width


@dataclass(frozen=True)
class TerrainOverview:
    """The lie of the land, from the centres and areas of its faces."""

    heights: Floats  # at each hundredth of the area, lowest first
    width: float
    downhill: float  # radians anticlockwise from X

    @classmethod
    def of(cls, centres: Floats, areas: Floats) -> Self:
        order = np.argsort(centres[:, 2])
        below = np.cumsum(areas[order], dtype=float)
        heights = np.interp(np.linspace(0, below[-1], 101), below, centres[order, 2])
        spread = np.cov(centres.T, aweights=areas, bias=True)
        # Towards the lowest ground, from where the most of the surface faces the eye.
        lowness = areas * np.exp(-8 * (centres[:, 2] - heights[0]) / (heights[-1] - heights[0] + 1e-9))
        east, north, _ = np.average(centres, 0, lowness) - np.average(centres, 0, areas)
        width = float(np.sqrt(6 * (spread[0, 0] + spread[1, 1])))  # Exact for a square.
        return cls(heights, width or float(np.sqrt(below[-1])), float(np.arctan2(north, east)))

    @property
    def relief(self) -> float:
        return float(self.heights[-1] - self.heights[0])

    @property
    def is_mountain(self) -> bool:
        return self.relief > _MOUNTAIN_RELIEF * self.width

    def scaled(self, factor: float) -> Self:
        return replace(self, heights=self.heights * factor, width=self.width * factor)
