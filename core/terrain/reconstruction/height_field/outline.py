"""A scan's outline: an alpha shape (Edelsbrunner 1983) whose corners are real returns.

The gap is the widest opening that the outline bridges, which is the alpha shape's diameter. Half-edge e
belongs to face e // 3, and its twin in the neighbouring face is negative on the border.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay, KDTree, QhullError

from ....geometry.grid import Grid
from ....geometry.triangulation import doubled_areas, edge_lengths, next_half_edge, twins_of
from ....pointcloud.footprint import covered_area, narrowest_spread
from ....runtime.arrays import Floats, Integers, Mask
from ....runtime.errors import RidgeliftError

NO_AREA = "the ground points cover no area, so no terrain can be built from them"
_DIRECTIONS = np.array([[np.cos(angle), np.sin(angle)] for angle in np.arange(8) * np.pi / 4])

# Choosing the gap. A spacing is the mean distance between the ground points, or between all returns.
_GAP_GROUND_SPACINGS = 8
_MAX_GAP_RETURN_SPACINGS = 24
_MIN_GAP_GROUND_SPACINGS = 3
_MIN_GAP_FRACTION = 0.02  # of the scan's width
_GAP_GROWTH = 1.5  # while the shape is torn
_MIN_BUDGET_GROWTH = 1.3  # while it has too many faces

# Finding the corners, on a grid.
_CELLS_PER_GAP = 3.5  # Corners in touching cells are then less than a gap apart.
_MAX_CELLS_ACROSS = 1500
_REACH_GAPS = 3  # how far from the ground points the outline may go
_REACH_GROUND_SPACINGS = 15
_MIN_VOID_CELLS = 100  # in a hole that stays open
_MAX_CORNERS_PER_GAP = 12
_JITTER = 1e-6  # of the way to the centre

# Telling that a shape is torn.
_MAX_LEFT_OUT_FRACTION = 0.03  # of the corners
_MAX_HULL_LENGTHS = 2.5  # its border's length, over the convex hull's
_MAX_SLIT_RATIO = 1.15  # its border's length, over that with a wider gap

_NEEDLE_ASPECT = 1e-9  # A face on the hull that is thinner than this is dropped.
_PINCH_OFFSET = 0.01  # of the way to the centre of a face


@dataclass(frozen=True)
class Outline:
    """A triangulated polygon."""

    corners: Floats  # X and Y
    faces: Integers  # anticlockwise

    @property
    def area(self) -> float:
        return float(doubled_areas(self.corners, self.faces).sum() / 2)


def outline_of(returns: Floats, ground: Floats, low: Floats, high: Floats, max_faces: int) -> Outline:
    """Return the tightest outline that holds together in at most `max_faces`, however uneven the points are.

    `returns` are all the points, `ground` those on the ground, and `low` and `high` the corners of their box.
    """
    area = covered_area(ground, low, high)
    diagonal = float(np.hypot(*(high - low)))
    ground_spacing = np.sqrt(area / len(ground))
    spacing = np.sqrt(area / len(returns))
    gap = max(
        min(_GAP_GROUND_SPACINGS * ground_spacing, _MAX_GAP_RETURN_SPACINGS * spacing),
        _MIN_GAP_GROUND_SPACINGS * ground_spacing,
        _MIN_GAP_FRACTION * np.sqrt(area),
    )
    gap = max(gap, _CELLS_PER_GAP * diagonal / _MAX_CELLS_ACROSS)
    was_torn = False
    while True:
        reach = max(_REACH_GAPS * gap, _REACH_GROUND_SPACINGS * ground_spacing)
        try:
            outline, is_torn = _alpha_shape(returns, ground, low, high, gap, reach)
        except QhullError as error:
            raise RidgeliftError(NO_AREA) from error
        # Go one step beyond the last tear, or the edge is still ragged.
        if (is_torn or was_torn) and gap < diagonal:
            gap = _GAP_GROWTH * gap
            was_torn = is_torn
        elif not len(outline.faces):
            raise RidgeliftError(NO_AREA)
        elif len(outline.faces) > max_faces:
            gap *= max(_MIN_BUDGET_GROWTH, len(outline.faces) / max_faces)
        else:
            return outline


def _alpha_shape(
    returns: Floats, ground: Floats, low: Floats, high: Floats, gap: float, reach: float
) -> tuple[Outline, bool]:
    """Return the shape that bridges no opening wider than `gap`, and whether it is torn.

    It keeps within about `reach` of the ground points. A torn shape leaves out a sparse part of the scan, or
    is in shreds, or is slit.
    """
    grid = Grid.covering(low, high, gap / _CELLS_PER_GAP)
    cells = grid.cells_of(returns)
    occupied = grid.count(cells) > 0
    if len(ground) < len(returns):
        far = ndimage.distance_transform_edt(grid.count(grid.cells_of(ground)) == 0) * grid.cell_size > reach
        occupied &= ndimage.binary_fill_holes(~far)
    # A hole larger than the scan round it, such as the inside of a ring road, is not a gap to fill.
    holes, _ = ndimage.label(ndimage.binary_fill_holes(occupied) & ~occupied)
    is_large = np.bincount(holes.ravel()) > max(occupied.sum(), _MIN_VOID_CELLS)
    void = (holes > 0) & is_large[holes]
    rim = occupied & ~ndimage.binary_erosion((occupied | (holes > 0)) & ~void, np.ones((3, 3)))
    on_rim = np.flatnonzero(rim.ravel()[cells])
    corners = returns[on_rim, :2] - grid.corner
    corners = np.unique(corners[outermost(corners, cells[on_rim], rim.size)], axis=0)
    corners = _thinned(corners, min(gap, narrowest_spread(corners)) / _MAX_CORNERS_PER_GAP)
    # Four points on a circle can be joined either way. A nudge inwards makes both passes agree.
    corners += (corners.mean(axis=0) - corners) * np.random.default_rng(0).uniform(0, _JITTER, corners.shape)

    deep_void = ndimage.binary_erosion(void, iterations=2)
    faces, hull_length = _carve(corners, gap, deep_void, grid.cell_size)
    if not len(faces):
        return Outline(corners, faces), True
    left_out = len(corners) - len(np.unique(faces))
    length = border_length(corners, faces)
    area = Outline(corners, faces).area
    is_shredded = length > _MAX_HULL_LENGTHS * hull_length and area < length * gap / 2
    is_torn = is_shredded or left_out > _MAX_LEFT_OUT_FRACTION * len(corners) + 3
    if not is_torn:
        wider_faces, _ = _carve(corners, _GAP_GROWTH * gap, deep_void, grid.cell_size)
        is_torn = length > _MAX_SLIT_RATIO * border_length(corners, wider_faces)

    # The second pass has only the corners of the first one's border.
    corners = corners[np.unique(faces.ravel()[twins_of(faces) < 0])]
    faces, _ = _carve(corners, gap, deep_void, grid.cell_size)
    corners, faces = _split_pinched_vertices(corners, faces)
    return Outline(corners + grid.corner, faces), is_torn


def outermost(points: Floats, cells: Integers, cell_count: int) -> Mask:
    """Return which (n, 2) points lie farthest, among those of their cell, in any of eight directions.

    `cells` has each point's flat cell index, which is below `cell_count`.
    """
    keep = np.zeros(len(points), bool)
    for direction in _DIRECTIONS:
        along = points @ direction
        farthest = np.full(cell_count, -np.inf)
        np.maximum.at(farthest, cells, along)
        keep |= along == farthest[cells]
    return keep


def _thinned(points: Floats, min_distance: float) -> Floats:
    """Return the points with only the outermost of any that are too close, since short edges make slivers."""
    points = points[np.argsort(-np.hypot(*(points - points.mean(axis=0)).T))]
    keep = [True] * len(points)
    for first, second in sorted(KDTree(points).query_pairs(min_distance)):
        keep[second] &= not keep[first]
    return points[keep]


def _carve(corners: Floats, gap: float, void: Mask, cell_size: float) -> tuple[Integers, float]:
    """Return the faces of the alpha shape, and the length of the convex hull.

    They are the Delaunay faces that cannot be reached through edges longer than `gap`, from outside or from
    the cells that `void` marks. That grid has cells of `cell_size`, and its corner is the corners' origin.
    """
    faces = Delaunay(corners).simplices
    outside = len(faces)
    twins = twins_of(faces)
    lengths = edge_lengths(corners, faces).ravel()
    is_needle = np.repeat(doubled_areas(corners, faces), 3) < _NEEDLE_ASPECT * lengths**2
    open_edges = np.flatnonzero((lengths > gap) | ((twins < 0) & is_needle))
    column, row = (corners[faces].mean(axis=1) / cell_size).astype(int).T
    in_void = np.flatnonzero(void[row, column])
    # In this graph of faces, one more node stands for the outside.
    beyond = np.where(twins < 0, outside, twins // 3)
    tails = np.concatenate([open_edges // 3, in_void])
    heads = np.concatenate([beyond[open_edges], np.full(len(in_void), outside)])
    regions = _components(tails, heads, outside + 1)
    return faces[regions[:outside] != regions[outside]], float(lengths[twins < 0].sum())


def border_length(corners: Floats, faces: Integers) -> float:
    """Return the horizontal length of all the edges that have only one face."""
    return float(edge_lengths(corners, faces).ravel()[twins_of(faces) < 0].sum())


def _split_pinched_vertices(corners: Floats, faces: Integers) -> tuple[Floats, Integers]:
    """Return the mesh with a separate vertex for each fan of faces round a corner, so that it is manifold."""
    twins = twins_of(faces)
    shared = np.flatnonzero(twins >= 0)
    fans = _components(shared, next_half_edge(twins[shared]), faces.size)
    _, first_edges = np.unique(fans, return_index=True)
    origins = faces.ravel()[first_edges]
    parted = corners[origins]
    pinched = np.bincount(origins)[origins] > 1
    parted[pinched] += _PINCH_OFFSET * (
        corners[faces[first_edges[pinched] // 3]].mean(axis=1) - parted[pinched]
    )
    return parted, fans.reshape(-1, 3)


def _components(first: Integers, second: Integers, count: int) -> Integers:
    """Return the connected component of each of `count` nodes, given the two ends of each link."""
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1])
