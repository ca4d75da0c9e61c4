"""Cutting a map's shapes to a terrain, and laying them on its ground. Lengths are metres."""

from typing import Any

import numpy as np
import shapely

from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from ..earthworks.grading import GroundFunction
from ..earthworks.splitting import doubled_areas
from .selection import AREA, LINE, parts_of

MIN_LENGTH = 10.0  # of a road or a stream, and of what the terrain's edge leaves of any line
_INSET = 0.25  # Shapes end this far inside the terrain's edge, so that rounding leaves them on it.
_SAMPLE_SPACING = 2.0
_HEIGHT_TOLERANCE = 0.25  # A line gets more points wherever it would be farther than this from the ground.
_MIN_CUT_AREA = 4.0  # m² that the terrain's edge must leave of an area
_PYLON_TOLERANCE = 0.5  # A point of a lift is a mapped pylon if it is this near to one.
_MAX_BEND_OFFSET = 3.0  # A point that is farther than this from a lift's straight line is a bend.
_PYLON_SPACINGS = 15.0, 600.0  # A lift's points are taken for its pylons if their median spacing is in this.


def outline_of(ground: Mesh, heights: GroundFunction) -> Any:
    """Return the area that a mesh covers from above, a little inset, with its bays and its holes."""
    vertices, faces = ground
    areas = doubled_areas(vertices[faces])
    top = faces[areas > 0] if areas[areas > 0].sum() >= -areas[areas < 0].sum() else faces[areas < 0]
    edges = np.sort(np.stack([top, np.roll(top, 1, axis=1)], axis=-1).reshape(-1, 2).astype(np.int64))
    keys, counts = np.unique(edges[:, 0] * len(vertices) + edges[:, 1], return_counts=True)
    border = np.column_stack(np.divmod(keys[counts == 1], len(vertices)))
    noded = shapely.node(shapely.multilinestrings(shapely.linestrings(vertices[border, :2])))
    cells = shapely.get_parts(shapely.polygonize([noded]))
    is_ground = np.isfinite(heights(*shapely.get_coordinates(shapely.point_on_surface(cells)).T))
    outline = shapely.union_all(cells[is_ground]).buffer(-_INSET, join_style="mitre")
    if outline.is_empty:
        raise RidgeliftError("the terrain covers no ground, as seen from above")
    return outline


def cut_lines(geometry: Any, outline: Any) -> list[Floats]:
    """Return the X and Y of each stretch of some lines that lies within the outline."""
    stretches = []
    for line in parts_of(geometry, LINE):
        if outline.covers(line):
            stretches += [line] if line.length else []
        else:
            inside = shapely.MultiLineString(parts_of(line.intersection(outline), LINE))
            joined = parts_of(shapely.line_merge(inside, directed=True), LINE)
            stretches += [each for each in joined if each.length >= MIN_LENGTH]
    return [shapely.get_coordinates(shapely.remove_repeated_points(each)) for each in stretches]


def cut_polygons(geometry: Any, outline: Any) -> list[Any]:
    """Return the valid polygons of an area that lie within the outline."""
    valid = shapely.MultiPolygon(parts_of(shapely.make_valid(geometry), AREA))
    if outline.covers(valid):
        return parts_of(valid, AREA)
    return [each for each in parts_of(valid.intersection(outline), AREA) if each.area >= _MIN_CUT_AREA]


def rings_of(polygon: Any) -> list[Floats]:
    """Return the X and Y of a polygon's outline, and then of its holes. Each ends where it begins."""
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(polygon)]


def on_ground(plan: Floats, heights: GroundFunction) -> Floats:
    """Return a line's points with their heights, and with more between them wherever the ground bends.

    Points are added by the method of Douglas and Peucker, on the line's profile.
    """
    stations = np.append(0, np.cumsum(np.linalg.norm(np.diff(plan, axis=0), axis=1)))
    along = np.union1d(stations, np.arange(0, stations[-1], _SAMPLE_SPACING))
    x, y = (np.interp(along, stations, column) for column in plan.T)
    z = heights(x, y)
    is_kept = np.isin(along, stations)
    while True:
        errors = np.abs(z - np.interp(along, along[is_kept], z[is_kept]))
        worst = np.fmax.reduceat(errors, np.flatnonzero(is_kept))[np.cumsum(is_kept) - 1]
        is_added = (errors == worst) & (errors > _HEIGHT_TOLERANCE)
        if not is_added.any():
            return np.column_stack([x, y, z])[is_kept]
        is_kept |= is_added


def lift_points(plan: Floats, pylons: Any) -> tuple[Floats, bool]:
    """Return the X and Y of a lift's ends, pylons and bends, and whether towers stand at those points.

    `pylons` is a tree of the map's. Most formats have none, but mappers draw a lift from pylon to pylon.
    """
    is_kept = np.zeros(len(plan), bool)
    is_kept[pylons.query(shapely.points(plan), "dwithin", _PYLON_TOLERANCE)[0]] = True
    has_pylons = bool(is_kept[1:-1].any())
    spacing = np.median(np.linalg.norm(np.diff(plan, axis=0), axis=1))
    if not has_pylons and len(plan) > 2 and _PYLON_SPACINGS[0] < spacing < _PYLON_SPACINGS[1]:
        return plan, True
    corners = shapely.get_coordinates(shapely.simplify(shapely.LineString(plan), _MAX_BEND_OFFSET))
    is_kept |= (plan[:, None] == corners).all(axis=2).any(axis=1)
    return plan[is_kept], bool(is_kept.sum() > 2)
