"""Real elevation models, generated ranges to set beside them, and hillshades of both.

Grids have their south row first, square cells, and NaN in their gaps.
"""

import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
import rasterio
from scipy import ndimage

from ridgelift.core.runtime.arrays import Floats
from ridgelift.core.terrain.mountains.settings import Direction, RangeSettings
from ridgelift.core.terrain.mountains.synthesis import synthesise
from tools.environment import SHARED

FOLDER = SHARED / "data" / "dem"
_NO_DATA = -999  # Lower heights are gaps.
_SUN = np.array([-0.5, 0.5, 0.5**0.5])  # east, north and up: 45° high in the north-west
_SQUARE_CELL = 10  # m, in the blind test
_SQUARE_SIDE = 100  # cells
_STRIDE = 5  # cells from one square that may be chosen to the next
_MIN_SQUARE_RELIEF = 300  # m
_ZOOM = 4  # pixels to a cell


@dataclass(frozen=True)
class Model:
    """A real elevation model, and the preset that is most like it."""

    file: str
    cell_size: float  # m, from row to row
    preset: str
    size: float  # m, of the range that is generated for it
    aspect: float = 1.0  # a cell's width over its length

    def heights(self) -> Floats:
        """Return the real heights."""
        with warnings.catch_warnings(action="ignore"), rasterio.open(FOLDER / self.file) as grid:
            heights = grid.read(1)[::-1].astype(float)
        heights[heights < _NO_DATA] = np.nan
        return heights if self.aspect == 1 else ndimage.zoom(heights, (1, self.aspect))

    def imitation(self, seed: int) -> Floats:
        """Return a generated range with the same size of cell."""
        return generated(self.preset, self.size, self.cell_size, seed)


LIDAR = (
    Model("fluchthorn.tif", 10, "ALPS_MONTBLANC", 10_240),
    Model("avaAlr.tif", 5, "ALPS_MONTBLANC", 10_240),
    Model("avaGar.asc", 5, "ALPS_MONTBLANC", 10_240),
    Model("avaWog.asc", 5, "ALPS_MONTBLANC", 10_240),
)
# How many squares each model gives. The third is too narrow for one.
_IN_BLIND_TEST = (LIDAR[0], 3), (LIDAR[1], 2), (LIDAR[3], 1)
SATELLITE = (
    Model("exploradores_aster.tif", 30, "ALPS_MONTBLANC", 30_720),
    Model("N44W072.hgt", 92.6, "HIGHLANDS", 47_411, aspect=0.713),
)


@cache
def generated(preset: str, size: float, cell_size: float, seed: int) -> Floats:
    """Return the heights of a generated range."""
    return synthesise(RangeSettings(preset, size, round(size / cell_size) + 1, seed), Direction()).heights


def hillshade(heights: Floats, cell_size: float) -> Floats:
    """Return the ground's brightness from 0 to 1, as a GIS shades it."""
    north, east = np.gradient(heights, cell_size)
    return np.clip((_SUN[2] - _SUN[0] * east - _SUN[1] * north) / np.sqrt(1 + east**2 + north**2), 0, 1)


def _random_squares(heights: Floats, count: int, random: np.random.Generator) -> list[Floats]:
    """Return squares of mountainside that have no gaps and overlap little, each turned at random."""
    squares = np.lib.stride_tricks.sliding_window_view(heights, (_SQUARE_SIDE,) * 2)[::_STRIDE, ::_STRIDE]
    corners = np.argwhere(np.ptp(squares, axis=(2, 3)) > _MIN_SQUARE_RELIEF)  # One with a gap has none.
    chosen = []
    for _ in range(count):
        corner = random.choice(corners)
        chosen.append(np.rot90(squares[tuple(corner)], random.integers(4)))
        distances = _STRIDE * np.abs(corners - corner).max(axis=1)
        corners = corners[distances >= min(_SQUARE_SIDE, distances.max())]
    return chosen


def blind_test(seed: int) -> list[tuple[str, Floats]]:
    """Return the sources and hillshades of six real squares and six generated ones, in a random order.

    Every square is 1 km across, on cells of 10 m. Both kinds are chosen and resampled by the same rule.
    """
    random = np.random.default_rng(seed)
    shades = []
    for index, (model, count) in enumerate(_IN_BLIND_TEST):
        step = round(_SQUARE_CELL / model.cell_size)
        for name, heights in ((model.file, model.heights()), ("generated", model.imitation(seed + index))):
            for square in _random_squares(heights[::step, ::step], count, random):
                shades.append((name, ndimage.zoom(hillshade(square, _SQUARE_CELL), _ZOOM).clip(0, 1)))
    return [shades[index] for index in random.permutation(len(shades))]
