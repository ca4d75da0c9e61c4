"""The air's velocity anywhere: wind, thermals and ridge lift."""

from math import hypot
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..kernels import inner, kernel
from ..surface.grid import Grid, bilinear
from ..vectors import Vector
from .lift import ridge_updraft, thermal_updraft

_RIDGE_HEIGHTS = np.array([0.0, 30.0, 80.0, 200.0, 500.0])


class Air(NamedTuple):
    wind: tuple[float, float]
    thermals: Floats  # (n, 5): the foot's X, Y and Z, the strength w*, and the height of the top
    corner: tuple[float, float]
    cell: float
    layers: Floats  # on that grid: the ground's height, then the updraft at each of `_RIDGE_HEIGHTS`

    @classmethod
    def of(
        cls,
        wind: tuple[float, float] = (0, 0),
        thermals: ArrayLike = (),
        ground: tuple[Grid, Floats] | None = None,
    ) -> Self:
        grid, heights = ground or (Grid((0.0, 0.0), 1.0, (2, 2)), np.zeros((2, 2)))
        layers = [heights, *(ridge_updraft(heights, grid.cell, wind, height) for height in _RIDGE_HEIGHTS)]
        placed = np.array(thermals, float).reshape(-1, 5)
        return cls(
            (float(wind[0]), float(wind[1])), placed, grid.corner, grid.cell, np.array(layers, np.float32)
        )


@kernel
def velocity_at(air: Air, place: Vector) -> Vector:
    rising, (wind_x, wind_y) = _ridge_lift(air, place), air.wind
    for i in range(len(air.thermals)):
        height, strength = place[2] - air.thermals[i, 2], air.thermals[i, 3]
        lean = height / max(strength, 0.5)  # The wind has carried the air for as long as it has been rising.
        distance = hypot(
            place[0] - air.thermals[i, 0] - lean * wind_x, place[1] - air.thermals[i, 1] - lean * wind_y
        )
        if distance < air.thermals[i, 4] / 4 + 20:
            rising += thermal_updraft(strength, air.thermals[i, 4], height, distance)
    return wind_x, wind_y, rising


@inner
def _ridge_lift(air: Air, place: Vector) -> float:
    x, y = (place[0] - air.corner[0]) / air.cell, (place[1] - air.corner[1]) / air.cell
    if not (0 <= x < air.layers.shape[2] - 1 and 0 <= y < air.layers.shape[1] - 1):
        return 0.0
    height = max(place[2] - bilinear(air.layers[0], x, y), 0.0)
    for k in range(1, len(_RIDGE_HEIGHTS)):
        if height < _RIDGE_HEIGHTS[k]:
            below, above = bilinear(air.layers[k], x, y), bilinear(air.layers[k + 1], x, y)
            return above + (below - above) * (_RIDGE_HEIGHTS[k] - height) / (
                _RIDGE_HEIGHTS[k] - _RIDGE_HEIGHTS[k - 1]
            )
    return bilinear(air.layers[len(_RIDGE_HEIGHTS)], x, y) * (_RIDGE_HEIGHTS[-1] / height) ** 2
