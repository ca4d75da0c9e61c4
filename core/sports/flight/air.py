"""The air's velocity at any position: wind, thermals and ridge lift. Units are metres and seconds.

A thermal is a column of rising air. Ridge lift is the updraft where the wind blows up a slope. `ramp(value,
a, b)` runs from 0 at a to 1 at b, and is clamped.
"""

from math import hypot
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.grid import bilinear
from ...geometry.vectors import Vector, clamp, ramp
from ...runtime.arrays import Floats
from ...runtime.kernels import inline, kernel
from .thermals import allen_updraft, gedeon_updraft

RIDGE_HEIGHTS = np.array([0.0, 30.0, 80.0, 200.0, 500.0])  # m above the ground, where ridge lift is tabled
# A thermal's columns, after the X, Y and Z of its foot: m/s, m above the foot, and m.
# A thermal with a radius follows Gedeon's model, and one with a radius of 0 follows Allen's.
STRENGTH, TOP, RADIUS = 3, 4, 5

_ALLEN_MARGIN = 20  # m. Beyond this and a quarter of its top from the axis, the air is still.
_GEDEON_RANGE = 4  # radii
_GEDEON_FADE_START = 0.9  # the fraction of its top from which the updraft fades out
_MIN_RISE_SPEED = 0.5  # m/s, which limits how far a weak thermal leans
_EDGE_INSET = 1.001  # cells off a grid's size, to keep a lookup inside its last cell


class GroundHeights(NamedTuple):
    """A grid of the ground's heights and of the ridge lift over it. Rows run along +Y."""

    corner: tuple[float, float]  # the X and Y of the first node
    cell_size: float  # m
    heights: Floats  # m
    # (RIDGE_HEIGHTS, 2, rows, columns): the updraft from 1 m/s of wind to the east, and to the north
    lift: Floats


class Air(NamedTuple):
    """Everything that moves the air."""

    wind: tuple[float, float]  # m/s to the east and to the north
    thermals: Floats  # (n, 6): X, Y, Z, STRENGTH, TOP and RADIUS
    ground: GroundHeights

    @classmethod
    def of(
        cls, wind: tuple[float, float] = (0, 0), thermals: ArrayLike = (), ground: GroundHeights | None = None
    ) -> Self:
        """Return air with the exact types that kernels take. The default ground is level at height 0."""
        zeros = np.zeros((len(RIDGE_HEIGHTS), 2, 2, 2), np.float32)
        return cls(
            (float(wind[0]), float(wind[1])),
            np.array(thermals, float).reshape(-1, 6),
            ground or GroundHeights((0.0, 0.0), 1.0, zeros[0, 0], zeros),
        )


@kernel
def velocity_at(air: Air, position: Vector) -> Vector:
    """Return the air's velocity: the wind, with the sum of the ridge lift and every thermal's updraft."""
    updraft = _ridge_lift(air, position)
    for i in range(len(air.thermals)):
        x, y, _ = thermal_core(air, i, position[2])
        strength, top, radius = air.thermals[i, STRENGTH], air.thermals[i, TOP], air.thermals[i, RADIUS]
        distance = hypot(position[0] - x, position[1] - y)
        height = position[2] - air.thermals[i, 2]
        if not radius and distance < top / 4 + _ALLEN_MARGIN:
            updraft += allen_updraft(strength, top, height, distance)
        elif distance < _GEDEON_RANGE * radius and height > 0:
            fade = ramp(height, top, _GEDEON_FADE_START * top)
            updraft += gedeon_updraft(strength, radius, distance) * fade
    return air.wind[0], air.wind[1], updraft


@kernel
def thermal_core(air: Air, i: int, z: float) -> Vector:
    """Return the point at height `z` on the axis of thermal `i`, which the wind carries as it rises."""
    rise_time = (z - air.thermals[i, 2]) / max(air.thermals[i, STRENGTH], _MIN_RISE_SPEED)
    return air.thermals[i, 0] + rise_time * air.wind[0], air.thermals[i, 1] + rise_time * air.wind[1], z


@inline
def _grid_coordinates(ground: GroundHeights, position: Vector) -> tuple[float, float]:
    """Return the fractional column and row under a position."""
    x = (position[0] - ground.corner[0]) / ground.cell_size
    y = (position[1] - ground.corner[1]) / ground.cell_size
    return x, y


@kernel
def ground_height(ground: GroundHeights, position: Vector) -> float:
    """Return the height of the ground under a position. Beyond the grid it is that of the nearest edge."""
    x, y = _grid_coordinates(ground, position)
    rows, columns = ground.heights.shape
    return bilinear(ground.heights, clamp(x, 0.0, columns - _EDGE_INSET), clamp(y, 0.0, rows - _EDGE_INSET))


@inline
def _ridge_lift(air: Air, position: Vector) -> float:
    """Return the updraft between the tabled heights. Above the last it falls with the height squared."""
    x, y = _grid_coordinates(air.ground, position)
    rows, columns = air.ground.heights.shape
    if not (0 <= x < columns - 1 and 0 <= y < rows - 1 and (air.wind[0] or air.wind[1])):
        return 0.0
    height = max(position[2] - bilinear(air.ground.heights, x, y), 0.0)
    level = 1
    while level + 1 < len(RIDGE_HEIGHTS) and height > RIDGE_HEIGHTS[level]:
        level += 1
    fraction = ramp(height, RIDGE_HEIGHTS[level - 1], RIDGE_HEIGHTS[level])
    updraft = 0.0
    for axis in range(2):
        below = bilinear(air.ground.lift[level - 1, axis], x, y)
        above = bilinear(air.ground.lift[level, axis], x, y)
        updraft += air.wind[axis] * (below + fraction * (above - below))
    return updraft * (RIDGE_HEIGHTS[-1] / max(height, RIDGE_HEIGHTS[-1])) ** 2
