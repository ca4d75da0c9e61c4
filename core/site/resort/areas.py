"""Areas within closed curves: a run that is mapped by its outline, a lake, and ground kept clear of plants.

*Works* are what the ground is cut and filled to meet, and what plants keep off. A `GroundFunction` gives the
terrain's height at X and Y, or NaN beyond it. A ring is X and Y, with its first point repeated at the end.
Lengths are in metres.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
import shapely
from scipy import ndimage
from scipy.spatial import KDTree

from ...geometry.height_field import HeightField
from ...geometry.polyline_distance import nearest_on_polyline
from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ..earthworks.grading import BANK_REACH, GroundFunction, Located, Plan, Works
from ..earthworks.inlays import plan_of_ring
from .routes import SPACING

_MIN_AREA = 4.0  # m²
_EDGE_LENGTH = 5.0  # of the mesh
_HALF_WIDTH = 15.0  # An outlined run blends with others as a piste of this half width does.
_MAX_NODES_ACROSS = 400  # of the grid of an area's heights
_GRID_MARGIN = 3  # standard deviations of its smoothing
_CLEARING_SPACING = 2.0  # between the points that stand for a clearing's edge


def is_ring(line: Floats) -> bool:
    """Return whether a line ends where it starts, as a cyclic spline does."""
    return len(line) > 3 and bool(np.allclose(line[0, :2], line[-1, :2]))


def polygon_of(lines: Sequence[Floats]) -> Any:
    """Return the area that is inside an odd number of these lines, each closed if need be."""
    polygons = [shapely.Polygon(line[:, :2]) for line in lines if len(line) > 2]
    valid = shapely.make_valid(polygons, method="structure", keep_collapsed=False)
    polygon = reduce(shapely.symmetric_difference, valid, shapely.Polygon())
    if polygon.area < _MIN_AREA:
        raise RidgeliftError("it encloses nothing")
    return polygon


def rings_of(polygon: Any) -> list[Floats]:
    """Return the rings of a polygon or of several, each with the inside on its left."""
    parts = shapely.get_parts(shapely.orient_polygons(polygon))
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(parts)]


@dataclass(frozen=True)
class Area(Works):
    """An outlined run that leaves the ground as it is."""

    rings: list[Floats]  # with the inside on their left, and no long segments
    levels: HeightField  # the design level in and round it
    cuts = fills = False
    clearing = 1.5

    @classmethod
    def within(cls, polygon: Any, ground: GroundFunction, grading: float) -> Self:
        """Return the area, over ground from which bumps shorter than `grading` are smoothed away."""
        sigma = grading / 2
        low, high = np.reshape(polygon.bounds, (2, 2)) + np.outer(
            (-1, 1), [_GRID_MARGIN * sigma + SPACING] * 2
        )
        cell_size = max(SPACING, (high - low).max() / _MAX_NODES_ACROSS)
        x, y = (
            np.linspace(start, stop, int((stop - start) / cell_size) + 2)
            for start, stop in zip(low, high, strict=True)
        )
        heights = ground(x, y[:, None])
        if np.isnan(heights).all():
            raise RidgeliftError("it lies off the terrain")
        nearest = ndimage.distance_transform_edt(
            np.isnan(heights), return_distances=False, return_indices=True
        )
        smoothed = ndimage.gaussian_filter(heights[tuple(nearest)], sigma / cell_size, mode="nearest")
        return cls(
            rings_of(shapely.segmentize(polygon, SPACING)),
            HeightField(smoothed.astype(np.float32), low, high),
        )

    @property
    def reach(self) -> float:
        return BANK_REACH if self.cuts else self.clearing

    @property
    def edge_length(self) -> float:
        return _EDGE_LENGTH

    @property
    def half_width(self) -> float:
        return _HALF_WIDTH

    @cached_property
    def polygon(self) -> Any:
        """Its area, prepared for many tests of points."""
        polygon = polygon_of(self.rings)
        shapely.prepare(polygon)
        return polygon

    def sides(self, outwards: float) -> list[Floats]:
        """Return evenly spaced X and Y round each of its edges, moved outwards by some metres."""
        sides = []
        for ring in self.rings:
            xy = resample_evenly(ring, SPACING)
            angles = np.arctan2(*np.gradient(xy, axis=0).T[::-1])
            sides.append(xy + outwards * np.column_stack([np.sin(angles), -np.cos(angles)]))
        return sides

    def plan(self) -> Plan:
        """Return its longest edge and that one's long axis, for drawings."""
        return plan_of_ring(max(self.rings, key=len))

    def across_and_gradients(self, points: Floats) -> tuple[Floats, Floats]:
        """Return each point's distance across the area's mean fall line, and the gradient there."""
        gradients, fall_line = self._slopes
        across = points[:, :2] @ (-np.sin(fall_line), np.cos(fall_line))
        return across, self.levels.sample(points, gradients)

    def along_and_half_widths(self, points: Floats) -> tuple[Floats, Floats]:
        """Return each point's distance down the mean fall line, and zeros, since it has no centre line."""
        _, fall_line = self._slopes
        return points[:, :2] @ (-np.cos(fall_line), -np.sin(fall_line)), np.zeros(len(points))

    @cached_property
    def _slopes(self) -> tuple[Floats, float]:
        """The gradient at each node of its levels, and their mean direction uphill in radians."""
        north, east = np.gradient(self.levels.heights, *self.levels.cell_sizes[::-1])
        return np.hypot(east, north), float(np.arctan2(north.mean(), east.mean()))

    def locate(self, points: Floats, limit: float) -> Located:
        """Return the signed distances to its edge, and its level at each point or at the nearest edge."""
        distances = np.full(len(points), max(limit, _HALF_WIDTH))
        xy = points[:, :2].copy()
        for ring in self.rings:
            nearest = nearest_on_polyline(ring, points, max(limit, _HALF_WIDTH))
            is_nearer = nearest.distances < distances[nearest.indices]
            indices = nearest.indices[is_nearer]
            distances[indices] = nearest.distances[is_nearer]
            xy[indices] = np.column_stack(
                [np.interp(nearest.stations[is_nearer], np.arange(len(ring)), axis) for axis in ring.T]
            )
        is_inside = shapely.contains_xy(self.polygon, points[:, :2])
        distances[is_inside] = -np.minimum(distances[is_inside], _HALF_WIDTH)
        xy[is_inside] = points[is_inside, :2]
        near = np.flatnonzero(distances < limit)
        return Located(near, distances[near], self.levels.sample(xy[near]))


@dataclass(frozen=True)
class OutlinedPiste(Area):
    """A groomed run that keeps the outline that it was drawn with."""

    is_piste = cuts = fills = True
    clearing = 4.0


@dataclass(frozen=True)
class Lake(Area):
    """A level surface that replaces the ground within it."""

    cuts = fills = True
    clearing = 3.0

    @classmethod
    def level_within(cls, polygon: Any, ground: GroundFunction) -> Self:
        """Return a lake at the median height of its shore."""
        area = cls.within(polygon, ground, SPACING)
        level = np.median(area.levels.sample(np.vstack(area.rings)))
        return cls(
            area.rings, HeightField(np.full((2, 2), level, np.float32), area.levels.low, area.levels.high)
        )

    def outline(self) -> Any:
        """Return its area, which may have islands."""
        return self.polygon


@dataclass(frozen=True)
class Clearing(Works):
    """Ground that plants keep off, such as that under all of a site's buildings."""

    rings: list[Floats]
    cuts = fills = False
    clearing = 4.0

    @property
    def reach(self) -> float:
        return self.clearing

    @cached_property
    def middles(self) -> Floats:
        """The X and Y of the middle of each ring's bounds."""
        return np.array([(ring[:, :2].min(axis=0) + ring[:, :2].max(axis=0)) / 2 for ring in self.rings])

    @cached_property
    def _lookup(self) -> tuple[Any, KDTree]:
        """Its area, and a tree of points along its edges."""
        area = shapely.union_all(shapely.make_valid([shapely.Polygon(ring) for ring in self.rings]))
        shapely.prepare(area)
        return area, KDTree(shapely.get_coordinates(shapely.segmentize(area, _CLEARING_SPACING)))

    def locate(self, points: Floats, limit: float) -> Located:
        """Return the distances to it, to within a metre. It has no level of its own."""
        area, edge = self._lookup
        distances, _ = edge.query(points[:, :2], distance_upper_bound=limit)
        distances[shapely.contains_xy(area, points[:, :2])] = 0
        near = np.flatnonzero(distances < limit)
        return Located(near, distances[near], np.zeros(len(near)))
