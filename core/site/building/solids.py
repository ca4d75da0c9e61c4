"""Extruding a roof plan into a closed, manifold mesh.

Over each corner of the plan stands a *column* of vertices, one for each height that a face has there. A wall
joins two columns and has all their vertices between its foot and its top, so that no edge ends on another.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from ...runtime.arrays import Floats, Integers, Mask
from .roof_plans import RoofPlan, cells_of, dissolve, ring_edges

_WELD = 0.03  # metres. Heights over one corner that differ by less are made one.
_PATCH_RADII = 0.05, 0.08, 0.13  # metres, at each attempt to mend a pinched corner
_OUTSIDE = -1  # in place of a face's index

Corner = tuple[float, float]
Vertex = tuple[float, float, float]


@dataclass(frozen=True)
class Solid:
    """A closed triangle mesh, whose faces are anticlockwise from outside."""

    vertices: Floats
    faces: Integers
    is_roof: Mask  # of each face
    # (faces, 6): the X and Y of both ends of each face's wall, the lowest of its top, and the highest of
    # the roof at its foot. What a face lacks is zero.
    walls: Floats


def extrude(plan: RoofPlan, base: float, soffit: tuple[Any, float] | None = None) -> Solid | None:
    """Return the solid from the height `base` up to a roof, or None if it cannot be made manifold.

    A roof that overhangs has a `soffit`: the polygon of the walls under it, and the height of its underside.
    """
    for radius in _PATCH_RADII:
        solid = _Extrusion(plan, base, soffit).solid()
        if not len(pinched := _pinched_corners(solid)):
            return solid
        plan = _patched(plan, pinched, radius)
    return None


def _pinched_corners(solid: Solid) -> Floats:
    """Return the X and Y of the edges that do not have just two faces, as where high roofs touch corners."""
    starts, ends = solid.faces.ravel(), solid.faces[:, [1, 2, 0]].ravel()
    forward, backward = starts * len(starts) + ends, ends * len(starts) + starts
    ordered = np.sort(forward)
    is_repeated = ordered[1:] == ordered[:-1]
    if not is_repeated.any() and np.array_equal(ordered, np.sort(backward)):
        return np.zeros((0, 2))
    faulty = np.append(ordered[1:][is_repeated], np.setdiff1d(forward, backward))
    return np.unique(solid.vertices[faulty // len(starts), :2], axis=0)


def _patched(plan: RoofPlan, corners: Floats, radius: float) -> RoofPlan:
    """Return the plan with a small square face over each corner, so that only three faces meet anywhere."""
    patches = shapely.buffer(shapely.points(corners), radius, quad_segs=1)
    covered = np.append(plan.faces, patches)
    cells, inside = cells_of(shapely.union_all(covered), shapely.boundary(covered))
    nearest = shapely.STRtree(plan.faces).nearest
    owners = nearest(shapely.points(inside))
    for corner, patch in zip(corners, patches, strict=True):
        owners[shapely.contains_xy(patch, inside)] = nearest(shapely.Point(corner))
    return dissolve(cells, owners, plan.planes, simplify=0)


class _Extrusion:
    """The triangles of one solid, as they are gathered."""

    def __init__(self, plan: RoofPlan, base: float, soffit: tuple[Any, float] | None) -> None:
        self.plan, self.base, self.soffit = plan, base, soffit
        self.planes = [*plan.planes.tolist(), (0.0, 0.0, soffit[1] if soffit else base)]  # _OUTSIDE is last.
        self.triangles: list[tuple[Vertex, ...]] = []
        self.walls: list[tuple[float, ...]] = []
        edges, owners = ring_edges(plan.faces)
        self.face_left_of: dict[tuple[Corner, Corner], int] = {
            ((x0, y0), (x1, y1)): face
            for (x0, y0, x1, y1), face in zip(edges.reshape(-1, 4).tolist(), owners.tolist(), strict=True)
        }
        self.rim = [edge for edge in self.face_left_of if edge[::-1] not in self.face_left_of]
        self.face_left_of.update({(end, start): _OUTSIDE for start, end in self.rim})
        self.columns: dict[Corner, dict[int, float]] = {}
        for (corner, _), face in self.face_left_of.items():
            self.columns.setdefault(corner, {})[face] = self._height(face, corner)
        for column in self.columns.values():
            for lower, upper in pairwise(sorted(column, key=column.__getitem__)):
                if column[upper] - column[lower] < _WELD:
                    column[upper] = column[lower]

    def _height(self, face: int, corner: Corner) -> float:
        a, b, c = self.planes[face]
        return a * corner[0] + b * corner[1] + c

    def solid(self) -> Solid:
        """Return the roofs, the walls and the floor as one mesh."""
        self._add_roofs(self._split_crossed_edges())
        roof_count = len(self.triangles)
        for (start, end), face in self.face_left_of.items():
            other = self.face_left_of[end, start]
            if any(self.columns[corner][face] > self.columns[corner][other] for corner in (start, end)):
                self._add_wall(start, end, other, face)
        self._add_underside()
        numbers: dict[Vertex, int] = {}
        faces = [numbers.setdefault(vertex, len(numbers)) for each in self.triangles for vertex in each]
        is_roof = np.arange(len(self.triangles)) < roof_count
        return Solid(np.array(list(numbers)), np.array(faces).reshape(-1, 3), is_roof, np.array(self.walls))

    def _split_crossed_edges(self) -> dict[tuple[Corner, Corner], Corner]:
        """Split each edge along which two faces change places in height, and return the new corners."""
        crossings = {}
        for (start, end), face in list(self.face_left_of.items()):
            other = self.face_left_of.get((end, start), _OUTSIDE)
            rise, fall = (
                self.columns[at].get(face, 0) - self.columns[at].get(other, 0) for at in (start, end)
            )
            if other != _OUTSIDE and face != _OUTSIDE and rise * fall < 0:
                fraction = rise / (rise - fall)
                middle = start[0] + fraction * (end[0] - start[0]), start[1] + fraction * (end[1] - start[1])
                self.columns[middle] = dict.fromkeys((face, other), self._height(face, middle))
                for first, last in ((start, end), (end, start)):
                    left = self.face_left_of.pop((first, last))
                    self.face_left_of[first, middle] = self.face_left_of[middle, last] = left
                    crossings[first, last] = middle
        return crossings

    def _add_roofs(self, crossings: dict[tuple[Corner, Corner], Corner]) -> None:
        """Add the triangles of the plan's faces. One with a crossing on a side is split there."""
        pending = _triangles_of(self.plan.faces)
        while pending:
            face, (a, b, c) = pending.pop()
            for start, end, apex in ((a, b, c), (b, c, a), (c, a, b)):
                if middle := crossings.get((start, end)):
                    pending += [(face, (start, middle, apex)), (face, (middle, end, apex))]
                    break
            else:
                self._add(*((*corner, self.columns[corner][face]) for corner in (a, b, c)))

    def _add_wall(self, start: Corner, end: Corner, lower: int, upper: int) -> None:
        """Add the wall between two faces, of which the upper is on the left."""
        left, right = (
            [(*corner, z) for z in sorted(set(column.values())) if column[lower] <= z <= column[upper]]
            for corner in (start, end)
            for column in [self.columns[corner]]
        )
        foot = 0 if lower == _OUTSIDE else max(left[0][2], right[0][2])
        wall = None if self.soffit else (*start, *end, min(left[-1][2], right[-1][2]), foot)
        for below, above in pairwise(right):
            self._add(left[0], below, above, wall=wall)
        for below, above in pairwise(left):
            self._add(below, right[-1], above, wall=wall)

    def _add_underside(self) -> None:
        """Add the floor, and the soffit and the walls under it if the roof overhangs."""
        floor = shapely.coverage_union_all(self.plan.faces)
        if self.soffit:
            roofed, (floor, height) = floor, self.soffit
            self._add_facing_down(roofed.difference(floor), height)
            for start, end in ring_edges([floor])[0].tolist():
                wall = (*start, *end, height, 0)
                self._add((*start, self.base), (*end, self.base), (*end, height), wall=wall)
                self._add((*start, self.base), (*end, height), (*start, height), wall=wall)
        self._add_facing_down(floor, self.base)

    def _add_facing_down(self, shape: Any, height: float) -> None:
        for _, (a, b, c) in _triangles_of([shape]):
            self._add((*c, height), (*b, height), (*a, height))

    def _add(self, *vertices: Any, wall: tuple[float, ...] | None = None) -> None:
        self.triangles.append(vertices)
        self.walls.append(wall or (0,) * 6)


def _triangles_of(shapes: Any) -> list[tuple[int, tuple[Corner, Corner, Corner]]]:
    """Return the anticlockwise triangles that fill some shapes, each after the index of its shape."""
    triangles = shapely.orient_polygons(shapely.constrained_delaunay_triangles(shapes))
    corners, owners = shapely.get_coordinates(triangles, return_index=True)
    return [
        (owner, ((x0, y0), (x1, y1), (x2, y2)))
        for owner, (x0, y0, x1, y1, x2, y2, _, _) in zip(
            owners[::4].tolist(), corners.reshape(-1, 8).tolist(), strict=True
        )
    ]
