"""A shaded relief map of a scene from above, on which a report draws the route."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...runtime.arrays import Floats

Pixels = NDArray[np.uint8]  # RGB, with the top row first
_TINTS = np.array([(132, 168, 116), (190, 196, 146), (196, 178, 150), (244, 243, 240)])  # from low to high
_NO_SURFACE_COLOR = 221, 227, 234
_MIN_HEIGHT_RANGE = 30  # m over which the tints are spread, so that a plain stays green
_SUN_EAST, _SUN_NORTH, _SUN_UP = -0.5, 0.5, 0.71  # the direction to the light
_AMBIENT, _DIFFUSE = 0.5, 0.65


@dataclass(frozen=True)
class ReliefMap:
    """A grid of heights. Each node is one pixel of the map."""

    corner: tuple[float, float]  # the X and Y of the first node, m
    cell_size: float  # m
    heights: Floats  # m. Rows run north, and NaN means that there is no surface.

    def pixels(self) -> Pixels:
        """Return the map, tinted by height and hillshaded from the north-west."""
        has_surface = np.isfinite(self.heights)
        if not has_surface.any():
            return np.full((*has_surface.shape, 3), _NO_SURFACE_COLOR, np.uint8)
        north_slope, east_slope = np.nan_to_num(np.gradient(self.heights, self.cell_size))
        towards_sun = -_SUN_EAST * east_slope - _SUN_NORTH * north_slope + _SUN_UP
        hillshade = np.clip(towards_sun / np.sqrt(1 + east_slope**2 + north_slope**2), 0, 1)
        low, high = float(np.nanmin(self.heights)), float(np.nanmax(self.heights))
        levels = np.nan_to_num((self.heights - low) / max(high - low, _MIN_HEIGHT_RANGE)) * (len(_TINTS) - 1)
        tints = np.stack([np.interp(levels, range(len(_TINTS)), channel) for channel in _TINTS.T], axis=-1)
        shaded = np.minimum(tints * (_AMBIENT + _DIFFUSE * hillshade[..., None]), 255)
        return np.where(has_surface[..., None], shaded, _NO_SURFACE_COLOR).astype(np.uint8)[::-1]

    def to_pixels(self, positions: Floats) -> Floats:
        """Return the pixel coordinates of world positions, rightwards and down from the top left corner."""
        cells = (positions[..., :2] - self.corner) / self.cell_size + 0.5
        return np.stack([cells[..., 0], len(self.heights) - cells[..., 1]], axis=-1)
