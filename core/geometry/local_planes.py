"""Local planes through the points: the oriented normals of a height field."""

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.kernels import kernel
from .grid import BinnedPoints, prolong, restrict

# How many points, a node away, a coarser neighbourhood's plane is worth.
_SLOPE_PRIOR = 0.05
_HEIGHT_PRIOR = 0.05


def local_planes(binned: BinnedPoints) -> Floats:
    """Height, slope along X and slope along Y at every node: (3, rows, columns), in metres and cells.

    Each node of a pyramid fits a plane to the moments of the points near it. Where they are too few
    it leans on the coarser level, which carries the slopes smoothly across gaps.
    """
    shape = binned.grid.shape
    moments = np.zeros((shape[0] // 2 + 1, shape[1] // 2 + 1, 9))
    _add_moments(binned.points, moments)
    planes = _planes_from(moments, 2.0)
    return np.stack([prolong(each, shape) for each in planes])


def _planes_from(moments: Floats, spacing: float) -> Floats:
    shape = moments.shape[:2]
    if max(shape) > 2:
        coarser = _planes_from(restrict(moments), 2 * spacing)
        planes = np.stack([prolong(each, shape) for each in coarser])
    else:
        planes = np.zeros((3, *shape), np.float32)
    _refine_planes(moments, spacing, planes)
    return planes


@kernel
def _add_moments(points: Floats, moments: Floats) -> None:
    """Share each point's moments among the four nearest nodes of a grid of every second node."""
    for i in range(len(points)):
        x, y, z = np.float64(points[i, 0]), np.float64(points[i, 1]), np.float64(points[i, 2])
        column, row = np.uint32(0.5 * x), np.uint32(0.5 * y)
        across, up = 0.5 * x - column, 0.5 * y - row
        terms = (1.0, x, y, z, x * x, x * y, y * y, x * z, y * z)
        for above in range(2):
            for right in range(2):
                share = (across if right else 1 - across) * (up if above else 1 - up)
                for k in range(9):
                    moments[row + above, column + right, k] += share * terms[k]


@kernel
def _refine_planes(moments: Floats, spacing: float, planes: Floats) -> None:
    slope_prior = _SLOPE_PRIOR * spacing**2
    for row in range(planes.shape[1]):
        for column in range(planes.shape[2]):
            count = moments[row, column, 0]
            if count < 1e-6:
                continue
            x, y, z = (
                moments[row, column, 1] / count,
                moments[row, column, 2] / count,
                moments[row, column, 3] / count,
            )
            xx = moments[row, column, 4] - count * x * x + slope_prior
            xy = moments[row, column, 5] - count * x * y
            yy = moments[row, column, 6] - count * y * y + slope_prior
            xz = moments[row, column, 7] - count * x * z + slope_prior * planes[1, row, column]
            yz = moments[row, column, 8] - count * y * z + slope_prior * planes[2, row, column]
            determinant = xx * yy - xy * xy
            slope_x, slope_y = (xz * yy - yz * xy) / determinant, (yz * xx - xz * xy) / determinant
            height = z + slope_x * (column * spacing - x) + slope_y * (row * spacing - y)
            planes[0, row, column] += (height - planes[0, row, column]) * count / (count + _HEIGHT_PRIOR)
            planes[1, row, column], planes[2, row, column] = slope_x, slope_y
