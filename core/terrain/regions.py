"""Important regions, which are the places where the user wants more faces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..runtime.arrays import Floats
from .settings import RegionSettings


@dataclass(frozen=True)
class Region:
    """An ellipse or a rectangle, seen from above. Lengths are metres in survey coordinates."""

    centre: tuple[float, float]
    radii: tuple[float, float]
    heading: float = 0.0  # of the first radius, in radians anticlockwise from X
    rectangular: bool = False
    detail: float = RegionSettings.detail  # how many times as many faces it gets

    def reaches(self, positions: Floats, margin: Floats) -> Floats:
        """Return a weight for each of the (n, 2) positions, which is 1 within its `margin` of the region.

        It fades to 0 over a further quarter of that widened radius. Margins are in metres.
        """
        east, north = (positions - self.centre).T
        along = np.abs(east * np.cos(self.heading) + north * np.sin(self.heading)) / (self.radii[0] + margin)
        across = np.abs(north * np.cos(self.heading) - east * np.sin(self.heading)) / (self.radii[1] + margin)
        distance = np.maximum(along, across) if self.rectangular else np.hypot(along, across)
        return np.clip(5 - 4 * distance, 0, 1)


def detail_of(triangles: Floats, regions: Sequence[Region]) -> Floats:
    """Return for each of the (n, 3, 2) triangles the greatest detail factor that any region gives it."""
    centres = triangles.mean(axis=1)
    sizes = np.sqrt(((triangles - centres[:, None]) ** 2).sum(axis=2).max(axis=1))
    return np.max([1 + (region.detail - 1) * region.reaches(centres, sizes) for region in regions], axis=0)
