"""Inlays: a user's own meshes that are set into a terrain, such as a scan or a building's pad."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from ...geometry.height_field import MeshHeights
from ...geometry.mesh import Mesh
from ...geometry.polyline_distance import nearest_on_polyline
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from .grading import BANK_REACH, Located, Plan, Works
from .splitting import doubled_areas

# Lengths are in metres.
_MIN_AREA = 0.5  # m² within a border
_MIN_DOUBLED_AREA = 1e-4  # m² in plan. A smaller face is a wall.
_MIN_EDGE_LENGTH = 2.0
_EDGES_ACROSS = 200  # A large inlay's banks have longer edges.
_ON_EDGE = 0.01  # A point that is less far inside takes the edge's height.


@dataclass(frozen=True)
class Inlay(Works):
    """The part of a mesh that lies within one of its outer borders."""

    edge: Floats  # (n, 3): a ring, whose last point is its first
    mesh: Mesh

    @property
    def reach(self) -> float:
        return BANK_REACH

    @cached_property
    def edge_length(self) -> float:
        return max(float(np.ptp(self.edge[:, :2], axis=0).max()) / _EDGES_ACROSS, _MIN_EDGE_LENGTH)

    @cached_property
    def _polygon(self) -> shapely.Polygon:
        polygon = shapely.Polygon(self.edge[:, :2])
        shapely.prepare(polygon)
        return polygon

    @cached_property
    def _heights(self) -> MeshHeights:
        return MeshHeights(*self.mesh)

    def outline(self) -> Floats:
        """Return its edge, from above."""
        return self.edge[:, :2]

    def plan(self) -> Plan:
        """Return its edge, and its long axis, for drawings."""
        return plan_of_ring(self.outline())

    def locate(self, points: Floats, limit: float) -> Located:
        """Return the distances and the edge's heights outside, and the mesh's own heights inside."""
        nearest = nearest_on_polyline(self.edge, points, limit)
        distances = np.full(len(points), limit)
        distances[nearest.indices] = nearest.distances
        levels = np.full(len(points), self.edge[:, 2].mean())
        levels[nearest.indices] = np.interp(nearest.stations, np.arange(len(self.edge)), self.edge[:, 2])
        is_inside = shapely.contains_xy(self._polygon, points[:, :2])
        deep = np.flatnonzero(is_inside & (distances > _ON_EDGE))
        heights = self._heights(points[deep, 0], points[deep, 1])
        levels[deep] = np.where(np.isnan(heights), levels[deep], heights)
        distances[is_inside] = 0
        indices = np.flatnonzero(distances < limit)
        return Located(indices, distances[indices], levels[indices])


def plan_of_ring(ring: Floats) -> Plan:
    """Return a plan with this edge, whose centre line is the long axis of the smallest rectangle round it."""
    a, b, c = shapely.get_coordinates(shapely.oriented_envelope(shapely.Polygon(ring)))[:3]
    short, long = sorted([a - b, c - b], key=lambda side: float(np.hypot(*side)))
    return Plan(ring, b + short / 2 + np.outer((0, 1), long), float(np.hypot(*short)) / 2)


def inlays_of(mesh: Mesh) -> list[Inlay]:
    """Return an inlay for each outer border of a mesh. Holes in it are ignored.

    Of a solid, such as a slab, only the top counts. A mesh that covers no area raises an error.
    """
    inlays = _inlays_within_borders(mesh)
    if not inlays:
        corners = mesh.vertices[mesh.faces]
        areas = doubled_areas(corners)
        sides = [side for side in (areas > _MIN_DOUBLED_AREA, areas < -_MIN_DOUBLED_AREA) if side.any()]
        if sides:
            top = max(
                sides, key=lambda side: np.average(corners[side, :, 2].mean(axis=1), weights=areas[side])
            )
            inlays = _inlays_within_borders(Mesh(mesh.vertices, mesh.faces[top]))
    if not inlays:
        raise RidgeliftError("it covers no ground, seen from above")
    return inlays


def _inlays_within_borders(mesh: Mesh) -> list[Inlay]:
    vertices, faces = mesh
    faces_down = doubled_areas(vertices[faces]).sum() < 0
    tails = faces.ravel().astype(np.int64)
    heads = np.roll(faces, 1 if faces_down else -1, axis=1).ravel().astype(np.int64)
    # A half-edge is on the border if no half-edge runs the other way. Each is packed into one integer.
    is_border = ~np.isin(tails << 32 | heads, heads << 32 | tails)
    next_vertex = dict(zip(tails[is_border].tolist(), heads[is_border].tolist(), strict=True))
    inlays = []
    while next_vertex:
        loop = [next(iter(next_vertex))]
        while loop[-1] in next_vertex:
            loop.append(next_vertex.pop(loop[-1]))
        x, y = (vertices[loop, :2] - vertices[loop[0], :2]).T
        signed_area = (x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2  # negative for a hole
        if signed_area > _MIN_AREA:
            inlays.append(Inlay(vertices[[*loop[:-1], loop[0]]], mesh))
    return inlays
