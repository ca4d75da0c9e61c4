"""Least-squares planes through the points round each node of a grid, which give the ground's slopes.

A node's moments are weighted sums over the points near it, of 1, x, y, z and their products. `BinnedPoints`
have X and Y in cells, and Z in metres. `restrict` sums values onto a grid twice as coarse, and `prolong`
interpolates them back.
"""

import numpy as np

from ..runtime.arrays import Floats
from ..runtime.kernels import kernel
from .grid import BinnedPoints, prolong, restrict

# The weight of the coarser level's plane in a fit, as a number of points that lie one node away.
_SLOPE_PRIOR = 0.05
_HEIGHT_PRIOR = 0.05
# A node's moments are the weighted sums, over the points near it, of 1, x, y, z and these products.
_MOMENTS = 9
_COUNT, _X, _Y, _Z, _XX, _XY, _YY, _XZ, _YZ = range(_MOMENTS)
_HEIGHT, _SLOPE_X, _SLOPE_Y = range(3)  # the layers of the planes
_MIN_COUNT = 1e-6  # A node with less weight than this has no points.


def local_planes(binned: BinnedPoints) -> Floats:
    """Return the height and the slopes along X and Y at every node, as (3, rows, columns).

    Heights are in metres, and slopes in metres per cell. Each node of a pyramid of grids fits a plane to the
    moments of the points near it. Where they are too few, the coarser level's plane takes over, which carries
    the slopes smoothly across gaps.
    """
    shape = binned.grid.shape
    moments = np.zeros((shape[0] // 2 + 1, shape[1] // 2 + 1, _MOMENTS))
    _add_moments(binned.points, moments)
    planes = _planes_from(moments, 2.0)
    return np.stack([prolong(layer, shape) for layer in planes])


def _planes_from(moments: Floats, spacing: float) -> Floats:
    """Return the planes of one level of the pyramid, whose nodes are `spacing` cells apart."""
    shape = moments.shape[:2]
    if max(shape) > 2:
        coarser = _planes_from(restrict(moments), 2 * spacing)
        planes = np.stack([prolong(layer, shape) for layer in coarser])
    else:
        planes = np.zeros((3, *shape), np.float32)
    _refine_planes(moments, spacing, planes)
    return planes


@kernel
def _add_moments(points: Floats, moments: Floats) -> None:
    """Share each point's moments among the four nearest nodes of a grid of every second node."""
    for i in range(len(points)):
        x, y, z = np.float64(points[i, 0]), np.float64(points[i, 1]), np.float64(points[i, 2])
        column = np.uint32(0.5 * x)
        row = np.uint32(0.5 * y)
        fraction_x, fraction_y = 0.5 * x - column, 0.5 * y - row
        terms = (1.0, x, y, z, x * x, x * y, y * y, x * z, y * z)
        for above in range(2):
            for right in range(2):
                weight = (fraction_x if right else 1 - fraction_x) * (fraction_y if above else 1 - fraction_y)
                for k in range(_MOMENTS):
                    moments[row + above, column + right, k] += weight * terms[k]


@kernel
def _refine_planes(moments: Floats, spacing: float, planes: Floats) -> None:
    """Fit each node's plane to its moments, with the coarser level's plane in `planes` as the prior.

    `moments` is (rows, columns, 9). `planes` is (3, rows, columns), and is overwritten with the fit.
    """
    slope_prior = _SLOPE_PRIOR * spacing**2
    for row in range(planes.shape[1]):
        for column in range(planes.shape[2]):
            count = moments[row, column, _COUNT]
            if count < _MIN_COUNT:
                continue
            # The points' centroid, and their covariances about it.
            x = moments[row, column, _X] / count
            y = moments[row, column, _Y] / count
            z = moments[row, column, _Z] / count
            xx = moments[row, column, _XX] - count * x * x + slope_prior
            xy = moments[row, column, _XY] - count * x * y
            yy = moments[row, column, _YY] - count * y * y + slope_prior
            xz = moments[row, column, _XZ] - count * x * z + slope_prior * planes[_SLOPE_X, row, column]
            yz = moments[row, column, _YZ] - count * y * z + slope_prior * planes[_SLOPE_Y, row, column]
            determinant = xx * yy - xy * xy
            slope_x = (xz * yy - yz * xy) / determinant
            slope_y = (yz * xx - xz * xy) / determinant
            height = z + slope_x * (column * spacing - x) + slope_y * (row * spacing - y)
            planes[_HEIGHT, row, column] += (
                (height - planes[_HEIGHT, row, column]) * count / (count + _HEIGHT_PRIOR)
            )
            planes[_SLOPE_X, row, column] = slope_x
            planes[_SLOPE_Y, row, column] = slope_y
