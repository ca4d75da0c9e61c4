"""Poisson-disk sampling: no two points are nearer than a radius, and each is kept by a chance."""

from math import sqrt

import numpy as np

from ...runtime.arrays import Floats, Mask
from ...runtime.kernels import kernel

PACKING = 0.56  # points in a square of the radius
MOST_CELLS = 12_000_000


def poisson_disk(random: np.random.Generator, chances: Floats, size: Floats, radius: float) -> Floats:
    """X and Y within a box of this size from the origin. `chances` is a grid that spans it."""
    side = radius / sqrt(2)
    columns, rows = (size / side).astype(int) + 1
    darts, points = random.random((4099, 2), np.float32), np.full((rows + 4, columns + 4, 2), -9, np.float32)
    scale = (np.array(chances.shape[::-1]) - 1) / (size / side)
    _throw(chances > 0.01, scale[0], scale[1], darts, points)
    points = points.reshape(-1, 2)
    places = (points[points[:, 0] >= 0] - 2).astype(float) * side
    places = places[(places < size).all(axis=1)]
    column, row = np.rint(places / side * scale).astype(int).T
    return places[random.random(len(places)) < chances[row, column]]


@kernel
def _throw(is_open: Mask, across: float, up: float, darts: Floats, points: Floats) -> None:
    """A cell holds at most one point. Cells three apart cannot clash, so the order leaves no grain."""
    thrown = 0
    for phase in range(27):
        for row in range(2 + phase * 5 % 9 // 3, points.shape[0] - 2, 3):
            line = is_open[min(int((row - 1.5) * up + 0.5), len(is_open) - 1)]
            for column in range(2 + phase * 5 % 3, points.shape[1] - 2, 3):
                if (
                    points[row, column, 0] >= 0
                    or not line[min(int((column - 1.5) * across + 0.5), len(line) - 1)]
                ):
                    continue
                thrown = (thrown * 1103515245 + 12345) & 0x7FFFFFFF
                x, y = (
                    column + darts[(thrown >> 8) % len(darts), 0],
                    row + darts[(thrown >> 8) % len(darts), 1],
                )
                is_clear = True
                for j in range(row - 2, row + 3):
                    for i in range(column - 2, column + 3):
                        is_clear &= (points[j, i, 0] - x) ** 2 + (points[j, i, 1] - y) ** 2 >= 2.0001
                if is_clear:
                    points[row, column, 0], points[row, column, 1] = x, y
