"""Dividing a scan's building points into roof planes, by region growing.

The method is that of Rabbani, van den Heuvel and Vosselman, "Segmentation of point clouds using smoothness
constraint" (2006). A *plane* is the three numbers a, b and c of z = ax + by + c.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from scipy.spatial import cKDTree

from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import in_parallel, inline, kernel

NO_PLANE = -1
_THINNING_CELL = 0.3  # metres. Only the highest point of each is used, which drops most points on walls.
_NEIGHBORS = 9  # of a point, with itself
_MAX_SLOPE = 2.75  # This is 70°. Anything steeper is a wall.
_MIN_TOLERANCE, _MAX_TOLERANCE = 0.1, 0.3  # metres from a plane to its points
_TOLERANCE_PER_NOISE = 4.0
_MIN_COSINE = 0.94  # between the normals of a plane and of a smooth point that joins it, which is 20°
_MIN_PLANE_AREA, _MIN_PLANE_POINTS = 1.5, 8  # The area is in m².
_FLAT_SLOPE = 0.01  # A plane with less than this is made level.
_RIDGE_TERM = 1e-4  # m², which keeps the fit to a row of points finite
_MIN_RADIUS = 0.1  # metres, of a neighborhood


@dataclass(frozen=True)
class RoofPoints:
    """Points on roofs, with the planes that they lie on."""

    positions: Floats  # (n, 3)
    labels: Integers  # each point's row of `planes`, or NO_PLANE
    planes: Floats  # (m, 3)
    spacing: float  # metres: the side of the square that one point covers

    @cached_property
    def _tree(self) -> Any:
        return cKDTree(self.positions[:, :2], balanced_tree=False)

    def inside(self, outline: Any) -> Integers:
        """Return the indices of the points that lie inside a shapely polygon."""
        low, high = np.reshape(outline.bounds, (2, 2))
        near = np.array(self._tree.query_ball_point((low + high) / 2, max(high - low) / 2, np.inf), np.int64)
        return np.sort(near[shapely.contains_xy(outline, self.positions[near, :2])])

    def labels_of(self, indices: Integers) -> Integers:
        """Return the labels of those of these points that are on a plane."""
        labels = self.labels[indices]
        return labels[labels != NO_PLANE]


def heights_on(planes: Floats, positions: Floats) -> Floats:
    """Return the heights of planes at positions. The two broadcast together, but for their last axes."""
    return planes[..., 0] * positions[..., 0] + planes[..., 1] * positions[..., 1] + planes[..., 2]


def find_planes(points: Floats) -> RoofPoints:
    """Return an even sample of the points, with the planes of their roofs. Too few points give none."""
    points = _highest_in_cells(np.asarray(points, np.float64))
    if len(points) < _NEIGHBORS:
        return RoofPoints(np.zeros((0, 3)), np.zeros(0, np.int64), np.zeros((0, 3)), _THINNING_CELL)
    distances, neighbors = cKDTree(points, balanced_tree=False).query(points, _NEIGHBORS, workers=-1)
    radius = max(float(np.median(distances[:, -1])), _MIN_RADIUS)
    spacing = radius * float(np.sqrt(np.pi / _NEIGHBORS))
    slopes, roughness = np.empty((len(points), 2)), np.empty(len(points))
    in_parallel(_fit_neighborhoods, len(points), points, neighbors, slopes, roughness)
    tolerance = float(np.clip(_TOLERANCE_PER_NOISE * np.median(roughness), _MIN_TOLERANCE, _MAX_TOLERANCE))
    min_points = max(_MIN_PLANE_POINTS, round(_MIN_PLANE_AREA / spacing**2))
    labels, queue = np.full(len(points), NO_PLANE), np.empty(len(points), np.int64)
    planes = np.zeros((len(points) // min_points + 1, 3))
    seeds = np.argsort(roughness, kind="stable")
    _grow(points, neighbors, slopes, roughness, seeds, tolerance, min_points, queue, labels, planes)
    return RoofPoints(points, labels, planes[: labels.max() + 1], spacing)


def _highest_in_cells(points: Floats) -> Floats:
    """Return the highest point in each cell of a grid."""
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return points
    columns, rows = ((points[:, :2] - points[:, :2].min(axis=0)) // _THINNING_CELL).astype(np.int64).T
    cells = rows * (columns.max() + 1) + columns
    order = np.lexsort((-points[:, 2], cells))
    return points[order[np.diff(cells[order], prepend=-1) > 0]]


@inline
def _fit(points: Floats, members: Integers) -> tuple[float, float, float]:
    """Return the least-squares plane through some of the points."""
    x = y = z = 0.0
    for i in members:
        x, y, z = x + points[i, 0], y + points[i, 1], z + points[i, 2]
    x, y, z = x / len(members), y / len(members), z / len(members)
    xx = yy = _RIDGE_TERM * len(members)
    xy = xz = yz = 0.0
    for i in members:
        dx, dy, dz = points[i, 0] - x, points[i, 1] - y, points[i, 2] - z
        xx, xy, yy, xz, yz = xx + dx * dx, xy + dx * dy, yy + dy * dy, xz + dx * dz, yz + dy * dz
    determinant = xx * yy - xy * xy
    a, b = (xz * yy - yz * xy) / determinant, (yz * xx - xz * xy) / determinant
    if np.hypot(a, b) < _FLAT_SLOPE and len(members) > _NEIGHBORS:
        level_error = a * a * xx + 2 * a * b * xy + b * b * yy
        if level_error < len(members) * (_MIN_TOLERANCE / _TOLERANCE_PER_NOISE) ** 2:
            return 0.0, 0.0, z
    return a, b, z - a * x - b * y


@inline
def _distance(points: Floats, i: int, a: float, b: float, c: float) -> float:
    """Return the distance from a point to a plane."""
    return abs(a * points[i, 0] + b * points[i, 1] + c - points[i, 2]) / np.sqrt(1 + a * a + b * b)


@kernel
def _fit_neighborhoods(
    start: int, stop: int, points: Floats, neighbors: Integers, slopes: Floats, roughness: Floats
) -> None:
    """Store the slopes of the plane through each point's neighbors, and their RMS distance from it."""
    for i in range(start, stop):
        a, b, c = _fit(points, neighbors[i])
        squares = 0.0
        for j in neighbors[i]:
            squares += _distance(points, j, a, b, c) ** 2
        slopes[i, 0], slopes[i, 1] = a, b
        roughness[i] = np.sqrt(squares / _NEIGHBORS)


@kernel
def _grow(
    points: Floats,
    neighbors: Integers,
    slopes: Floats,
    roughness: Floats,
    seeds: Integers,
    tolerance: float,
    min_points: int,
    queue: Integers,
    labels: Integers,
    planes: Floats,
) -> None:
    """Grow a region from each free seed in turn, and store those that are roofs in `labels` and `planes`."""
    label = 0
    for seed in seeds:
        a, b = slopes[seed, 0], slopes[seed, 1]
        if labels[seed] != NO_PLANE or roughness[seed] > tolerance / 2 or np.hypot(a, b) > _MAX_SLOPE:
            continue
        a, b, c = _fit(points, neighbors[seed])
        queue[0], labels[seed] = seed, label
        head, size, next_fit = 0, 1, 2 * _NEIGHBORS
        while head < size:
            for i in neighbors[queue[head]]:
                if labels[i] != NO_PLANE or _distance(points, i, a, b, c) > tolerance:
                    continue
                own_a, own_b = slopes[i, 0], slopes[i, 1]
                lengths = np.sqrt((1 + a * a + b * b) * (1 + own_a * own_a + own_b * own_b))
                # A rough point, as on a ridge, has no normal to go by.
                if roughness[i] > tolerance / 2 or 1 + a * own_a + b * own_b > _MIN_COSINE * lengths:
                    queue[size], labels[i] = i, label
                    size += 1
            head += 1
            if size >= next_fit:
                a, b, c = _fit(points, queue[:size])
                next_fit += size // 2
        a, b, c = _fit(points, queue[:size])
        if size >= min_points and np.hypot(a, b) <= _MAX_SLOPE:
            planes[label, 0], planes[label, 1], planes[label, 2] = a, b, c
            label += 1
        else:
            for i in queue[:size]:
                labels[i] = NO_PLANE
