"""Tracing buildings' outlines from their points, and making their walls straight and square.

An outline begins as an alpha shape. Douglas-Peucker simplification divides it into walls, each of which is
fitted with a line and turned to one of the building's main directions if it is near one.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from scipy.spatial import Delaunay, QhullError

from ...runtime.arrays import Floats, Mask
from .directions import aligned, aspects_of, main_headings, turn_to
from .segmentation import RoofPoints

_MIN_GAP, _GAP_SPACINGS = 1.3, 3.5  # Points are of one building within this many metres, or spacings.
_MIN_WIDTH = 1.4  # metres. What is narrower is a garden wall, or the eaves outside a footprint.
_MIN_COURTYARD = 12.0  # m². A smaller hole is a skylight or a shadow.
_MIN_JOG, _JOG_SPACINGS = 0.55, 1.3  # A wall's smallest step, in metres and in spacings.
_MIN_WALL_JOGS = 2.0  # A wall that is fewer jogs long is a rounded corner.
_SNAP_ANGLE = np.radians(10)  # A long wall is turned by up to this, and a short one by more.
_PARALLEL_SINE = 0.25
_MAX_CORNER_JOGS = 4.0  # A corner moves by no more than this many jogs.
_MIN_OVERLAP = 0.7  # A regular outline must have this intersection over union with the traced one.
_SAMPLE_STEP = 0.25  # metres


@dataclass
class _Wall:
    """A straight wall, with the part of the traced outline that it stands for."""

    direction: Floats
    trace: Floats  # (n, 2)

    def nearest(self, position: Floats) -> Floats:
        """Return the point of the wall's line that is nearest to a position."""
        normal = np.array([-self.direction[1], self.direction[0]])
        return position + normal * np.median((self.trace - position) @ normal)


def polygons_in(geometry: Any, min_area: float = 0.0) -> list[Any]:
    """Return the polygons among a geometry's parts that are larger than an area."""
    if isinstance(geometry, shapely.Polygon):
        return [geometry] if geometry.area > min_area else []
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return list(parts[shapely.area(parts) > min_area])


def trace_outlines(scan: RoofPoints, is_free: Mask, footprints: Any, min_area: float) -> list[Any]:
    """Return a regular polygon round each group of free points. None overlaps a footprint or another.

    `footprints` is a shapely STRtree.
    """
    spacing = scan.spacing
    shapes = _alpha_shapes(scan.positions[is_free, :2], max(_MIN_GAP, _GAP_SPACINGS * spacing))
    jog = max(_MIN_JOG, _JOG_SPACINGS * spacing)
    regular = []
    for shape in shapes:
        # The outermost points lie a little inside the roof's edge.
        core = _without_small_holes(shape).buffer(-(_MIN_WIDTH - spacing) / 2, quad_segs=2)
        traced = core.buffer(_MIN_WIDTH / 2, join_style="mitre", mitre_limit=2)
        regular += [_regularized(part, scan, jog) for part in polygons_in(traced, min_area)]
    neighbors = shapely.STRtree(regular)
    outlines = []
    for index, outline in enumerate(regular):
        others = [regular[other] for other in neighbors.query(outline, "intersects") if other < index]
        others += list(footprints.geometries[footprints.query(outline, "intersects")])
        if others:
            outline = _opened(outline.difference(shapely.union_all(others)))
        outlines += polygons_in(outline, min_area)
    return outlines


def _opened(shape: Any) -> Any:
    """Return a shape without its narrow parts."""
    core = shape.buffer(-_MIN_WIDTH / 2, join_style="mitre")
    return core.buffer(_MIN_WIDTH / 2, join_style="mitre").intersection(shape)


def _alpha_shapes(positions: Floats, gap: float) -> list[Any]:
    """Return the polygons that are covered by Delaunay triangles with no side longer than the gap."""
    try:
        mesh = Delaunay(positions - positions[:1])
    except (QhullError, ValueError):  # The positions are too few, or in a row.
        return []
    corners = positions[mesh.simplices]
    is_small = (np.square(corners - np.roll(corners, 1, axis=1)).sum(axis=2) < gap**2).all(axis=1)
    triangles, opposite = np.nonzero(is_small[:, None] & ~np.append(is_small, False)[mesh.neighbors])
    sides = corners[triangles[:, None], (opposite[:, None] + [1, 2]) % 3]
    faces = shapely.get_parts(shapely.polygonize(shapely.linestrings(sides)))
    # A face is a hole unless it has small triangles, and then it has one of those along its border.
    centres = shapely.points(corners[triangles].mean(axis=1))
    return list(faces[np.unique(shapely.STRtree(centres).query(faces, "contains")[0])])


def _without_small_holes(polygon: Any) -> Any:
    holes = [ring for ring in polygon.interiors if shapely.Polygon(ring).area > _MIN_COURTYARD]
    return shapely.Polygon(polygon.exterior, holes)


def _regularized(traced: Any, scan: RoofPoints, jog: float) -> Any:
    """Return a shape like the traced polygon, with straight walls that are mostly at right angles."""
    rings = [_fitted_walls(ring, jog) for ring in shapely.get_rings(traced)]
    if len(rings[0]) >= 3:
        spans = [wall.direction * np.hypot(*(wall.trace[-1] - wall.trace[0])) for wall in rings[0]]
        aspects = aspects_of(scan.planes[scan.labels_of(scan.inside(traced))])
        headings = aligned(main_headings(np.array(spans)), aspects)
        corners = [_corners(_squared(walls, headings, jog), jog) for walls in rings]
        shell, *holes = (_filled(ring) for ring in corners)
        regular = _opened(shell.difference(shapely.union_all(holes)) if holes else shell)
        if regular.intersection(traced).area > _MIN_OVERLAP * regular.union(traced).area:
            return regular
    box = shapely.oriented_envelope(traced)
    return box if traced.area > _MIN_OVERLAP * box.area else traced.simplify(jog)


def _filled(corners: list[Floats]) -> Any:
    """Return the valid shape inside a ring, which may cross itself or be too short to hold anything."""
    if len(corners) < 3:
        return shapely.Polygon()
    return shapely.make_valid(shapely.Polygon(corners), method="structure", keep_collapsed=False)


def _fitted_walls(ring: Any, jog: float) -> list[_Wall]:
    """Return the straight stretches of a ring, each with the direction of its least-squares line."""
    trace = shapely.get_coordinates(ring.segmentize(_SAMPLE_STEP))[:-1]
    start = np.square(trace - trace.mean(axis=0)).sum(axis=1).argmax()  # This is surely a corner.
    trace = np.vstack([trace[start:], trace[: start + 1]])
    numbered = shapely.LineString(np.column_stack([trace, np.arange(len(trace))]))
    breaks = shapely.get_coordinates(numbered.simplify(jog, preserve_topology=False), include_z=True)[:, 2]
    walls = []
    for first, last in pairwise(breaks.astype(int)):
        stretch, chord = trace[first : last + 1], trace[last] - trace[first]
        if np.hypot(*chord) > _MIN_WALL_JOGS * jog:
            trimmed = stretch[len(stretch) // 8 : len(stretch) - len(stretch) // 8]  # Corners are round.
            axis = np.linalg.svd(trimmed - trimmed.mean(axis=0), full_matrices=False)[2][0]
            walls.append(_Wall(axis if axis @ chord > 0 else -axis, stretch))
    return walls


def _squared(walls: list[_Wall], headings: Floats, jog: float) -> list[_Wall]:
    """Return the walls turned to the headings, with those that then continue each other made one."""
    squared: list[_Wall] = []
    for wall in walls:
        angle = np.arctan2(wall.direction[1], wall.direction[0])
        limit = max(_SNAP_ANGLE, _MAX_CORNER_JOGS * jog / np.hypot(*(wall.trace[-1] - wall.trace[0])))
        angle += next((turn for turn in turn_to(headings, angle) if abs(turn) < limit), 0)
        squared.append(_Wall(np.array([np.cos(angle), np.sin(angle)]), wall.trace))
        if len(squared) > 1 and _continues(squared[-2], squared[-1], jog):
            squared.pop()
            squared[-1].trace = np.vstack([squared[-1].trace, wall.trace])
    if len(squared) > 1 and _continues(squared[-1], squared[0], jog):
        squared[0].trace = np.vstack([squared.pop().trace, squared[0].trace])
    return squared


def _continues(first: _Wall, second: _Wall, jog: float) -> bool:
    """Return whether the second wall runs on along the first's line."""
    step = first.nearest(second.trace[0]) - second.nearest(second.trace[0])
    return bool(first.direction @ second.direction > np.cos(_SNAP_ANGLE / 2) and np.hypot(*step) < jog)


def _corners(walls: list[_Wall], jog: float) -> list[Floats]:
    """Return the corners where walls meet. Walls that do not meet nearby are joined by a short one."""
    corners: list[Floats] = []
    for first, second in pairwise(walls + walls[:1]):
        joint = (first.trace[-1] + second.trace[0]) / 2
        end, start = first.nearest(joint), second.nearest(joint)
        normal = np.array([second.direction[1], -second.direction[0]])
        sine = first.direction @ normal
        reach = (start - end) @ normal / sine if abs(sine) > _PARALLEL_SINE else np.inf
        corners += [end + reach * first.direction] if abs(reach) < _MAX_CORNER_JOGS * jog else [end, start]
    return corners
