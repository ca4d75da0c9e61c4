"""The air's velocity anywhere: wind, thermals and ridge lift."""

from math import hypot
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.grid import bilinear
from ...geometry.vectors import Vector, clamp, ramp
from ...runtime.arrays import Floats
from ...runtime.kernels import inline, kernel
from .thermals import allen_updraft, gedeon_updraft

RIDGE_HEIGHTS = np.array([0.0, 30.0, 80.0, 200.0, 500.0])
# A thermal's columns, after its foot's X, Y and Z. A radius makes it Gedeon's, and 0 Allen's.
STRENGTH, TOP, RADIUS = 3, 4, 5


class GroundHeights(NamedTuple):
    corner: tuple[float, float]
    cell: float
    heights: Floats
    lift: Floats  # at each of `RIDGE_HEIGHTS`: the updraft from 1 m/s of wind to the east, and to the north


class Air(NamedTuple):
    wind: tuple[float, float]
    thermals: Floats
    ground: GroundHeights

    @classmethod
    def of(
        cls, wind: tuple[float, float] = (0, 0), thermals: ArrayLike = (), ground: GroundHeights | None = None
    ) -> Self:
        flat = np.zeros((len(RIDGE_HEIGHTS), 2, 2, 2), np.float32)
        placed = np.array(thermals, float).reshape(-1, 6)
        return cls(
            (float(wind[0]), float(wind[1])),
            placed,
            ground or GroundHeights((0.0, 0.0), 1.0, flat[0, 0], flat),
        )


@kernel
def velocity_at(air: Air, place: Vector) -> Vector:
    rising = _ridge_lift(air, place)
    for i in range(len(air.thermals)):
        x, y, _ = thermal_core(air, i, place[2])
        strength, top, radius = air.thermals[i, STRENGTH], air.thermals[i, TOP], air.thermals[i, RADIUS]
        distance, height = hypot(place[0] - x, place[1] - y), place[2] - air.thermals[i, 2]
        if not radius and distance < top / 4 + 20:
            rising += allen_updraft(strength, top, height, distance)
        elif distance < 4 * radius and height > 0:
            rising += gedeon_updraft(strength, radius, distance) * ramp(height, top, 0.9 * top)
    return air.wind[0], air.wind[1], rising


@kernel
def thermal_core(air: Air, i: int, z: float) -> Vector:
    """The wind has carried the air for as long as it has been rising."""
    lean = (z - air.thermals[i, 2]) / max(air.thermals[i, STRENGTH], 0.5)
    return air.thermals[i, 0] + lean * air.wind[0], air.thermals[i, 1] + lean * air.wind[1], z


@inline
def _cells(ground: GroundHeights, place: Vector) -> tuple[float, float]:
    return (place[0] - ground.corner[0]) / ground.cell, (place[1] - ground.corner[1]) / ground.cell


@kernel
def ground_under(ground: GroundHeights, place: Vector) -> float:
    """Its height, which beyond the edge is the edge's."""
    (x, y), (rows, columns) = _cells(ground, place), ground.heights.shape
    return bilinear(ground.heights, clamp(x, 0.0, columns - 1.001), clamp(y, 0.0, rows - 1.001))


@inline
def _ridge_lift(air: Air, place: Vector) -> float:
    (x, y), (rows, columns) = _cells(air.ground, place), air.ground.heights.shape
    if not (0 <= x < columns - 1 and 0 <= y < rows - 1 and (air.wind[0] or air.wind[1])):
        return 0.0
    height, k = max(place[2] - bilinear(air.ground.heights, x, y), 0.0), 1
    while k + 1 < len(RIDGE_HEIGHTS) and height > RIDGE_HEIGHTS[k]:
        k += 1
    share, rising = ramp(height, RIDGE_HEIGHTS[k - 1], RIDGE_HEIGHTS[k]), 0.0
    for way in range(2):
        below, above = bilinear(air.ground.lift[k - 1, way], x, y), bilinear(air.ground.lift[k, way], x, y)
        rising += air.wind[way] * (below + share * (above - below))
    return rising * (RIDGE_HEIGHTS[-1] / max(height, RIDGE_HEIGHTS[-1])) ** 2
