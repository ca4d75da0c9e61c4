"""A scan's outline: an alpha shape (Edelsbrunner 1983) whose corners are real returns."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay, KDTree, QhullError

from ....geometry.grid import Grid
from ....geometry.triangulation import doubled_areas, edge_lengths, following, twins_of
from ....pointcloud.footprint import covered_area, narrowest_spread
from ....runtime.arrays import Floats, Integers, Mask
from ....runtime.errors import RidgeliftError

NO_AREA = "the ground points cover no area, so no terrain can be built from them"
_DIRECTIONS = np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(8) * np.pi / 4])
_MOST_CELLS_ACROSS = 1500


@dataclass(frozen=True)
class Outline:
    """A triangulated polygon."""

    corners: Floats  # X and Y
    faces: Integers  # anticlockwise

    @property
    def area(self) -> float:
        return float(doubled_areas(self.corners, self.faces).sum() / 2)


def outline_of(returns: Floats, ground: Floats, low: Floats, high: Floats, most_faces: int) -> Outline:
    """The closest outline that holds together, however unevenly the points are spread."""
    area, longest = covered_area(ground, low, high), float(np.hypot(*(high - low)))
    ground_spacing, spacing = (np.sqrt(area / len(each)) for each in (ground, returns))
    gap = max(min(8 * ground_spacing, 24 * spacing), 3 * ground_spacing, 0.02 * np.sqrt(area))
    gap, was_torn = max(gap, 3.5 * longest / _MOST_CELLS_ACROSS), False
    while True:
        try:
            outline, is_torn = _alpha_shape(
                returns, ground, low, high, gap, max(3 * gap, 15 * ground_spacing)
            )
        except QhullError as error:
            raise RidgeliftError(NO_AREA) from error
        # One step beyond the last tear, or the edge is still chewed.
        if (is_torn or was_torn) and gap < longest:
            gap, was_torn = 1.5 * gap, is_torn
        elif not len(outline.faces):
            raise RidgeliftError(NO_AREA)
        elif len(outline.faces) > most_faces:
            gap *= max(1.3, len(outline.faces) / most_faces)
        else:
            return outline


def _alpha_shape(
    returns: Floats, ground: Floats, low: Floats, high: Floats, gap: float, reach: float
) -> tuple[Outline, bool]:
    """The shape that spans no opening wider than `gap` and keeps within about `reach` of the ground points,
    and whether it is torn: leaving out a sparse part of the scan, in shreds, or slit."""
    grid = Grid.covering(low, high, gap / 3.5)  # Corners in touching cells end up less than `gap` apart.
    cells = grid.cells_of(returns)
    occupied = grid.count(cells) > 0
    if len(ground) < len(returns):
        far = ndimage.distance_transform_edt(grid.count(grid.cells_of(ground)) == 0) * grid.cell_size > reach
        occupied &= ndimage.binary_fill_holes(~far)
    # A hole larger than the scan round it, such as the inside of a ring road, is not a gap to fill.
    holes, _ = ndimage.label(ndimage.binary_fill_holes(occupied) & ~occupied)
    void = (holes > 0) & (np.bincount(holes.ravel()) > max(occupied.sum(), 100))[holes]
    rim = occupied & ~ndimage.binary_erosion((occupied | (holes > 0)) & ~void, np.ones((3, 3)))
    on_rim = np.flatnonzero(rim.ravel()[cells])
    corners = returns[on_rim, :2] - grid.corner
    corners = np.unique(corners[outermost(corners, cells[on_rim], rim.size)], axis=0)
    corners = _thinned(corners, min(gap, narrowest_spread(corners)) / 12)
    # Four points on a circle can be joined either way. A nudge inwards makes both passes agree.
    corners += (corners.mean(axis=0) - corners) * np.random.default_rng(0).uniform(0, 1e-6, corners.shape)

    deep_void = ndimage.binary_erosion(void, iterations=2)
    faces, hull_length = _carve(corners, gap, deep_void, grid.cell_size)
    if not len(faces):
        return Outline(corners, faces), True
    left_out = len(corners) - len(np.unique(faces))
    length, area = border_length(corners, faces), Outline(corners, faces).area
    is_torn = (
        left_out > 0.03 * len(corners) + 3
        or (length > 2.5 * hull_length and area < length * gap / 2)
        or length > 1.15 * border_length(corners, _carve(corners, 1.5 * gap, deep_void, grid.cell_size)[0])
    )

    corners = corners[np.unique(faces.ravel()[twins_of(faces) < 0])]
    corners, faces = _part_pinches(corners, _carve(corners, gap, deep_void, grid.cell_size)[0])
    return Outline(corners + grid.corner, faces), is_torn


def outermost(points: Floats, cells: Integers, cell_count: int) -> Mask:
    """Of each cell's points, those that lie farthest in eight directions."""
    keep = np.zeros(len(points), bool)
    for direction in _DIRECTIONS:
        along, farthest = points @ direction, np.full(cell_count, -np.inf)
        np.maximum.at(farthest, cells, along)
        keep |= along == farthest[cells]
    return keep


def _thinned(points: Floats, least_distance: float) -> Floats:
    """Of points closer together than this, the one farthest from the middle: short edges make slivers."""
    points = points[np.argsort(-np.hypot(*(points - points.mean(axis=0)).T))]
    keep = [True] * len(points)
    for first, second in sorted(KDTree(points).query_pairs(least_distance)):
        keep[second] &= not keep[first]
    return points[keep]


def _carve(corners: Floats, gap: float, void: Mask, cell: float) -> tuple[Integers, float]:
    """The Delaunay faces that cannot be reached from outside, or from the void, through edges longer than
    `gap`; and the length of the convex hull."""
    faces = Delaunay(corners).simplices
    outside = len(faces)
    twins, lengths = twins_of(faces), edge_lengths(corners, faces).ravel()
    is_needle = np.repeat(doubled_areas(corners, faces), 3) < 1e-9 * lengths**2
    open_edges = np.flatnonzero((lengths > gap) | ((twins < 0) & is_needle))
    column, row = (corners[faces].mean(axis=1) / cell).astype(int).T
    in_void = np.flatnonzero(void[row, column])
    regions = _groups(
        np.concatenate([open_edges // 3, in_void]),
        np.concatenate(
            [np.where(twins < 0, outside, twins // 3)[open_edges], np.full(len(in_void), outside)]
        ),
        outside + 1,
    )
    return faces[regions[:outside] != regions[outside]], float(lengths[twins < 0].sum())


def border_length(corners: Floats, faces: Integers) -> float:
    return float(edge_lengths(corners, faces).ravel()[twins_of(faces) < 0].sum())


def _part_pinches(corners: Floats, faces: Integers) -> tuple[Floats, Integers]:
    """Give each fan of faces round a corner a vertex of its own, so that the mesh is manifold."""
    twins = twins_of(faces)
    shared = np.flatnonzero(twins >= 0)
    fans = _groups(shared, following(twins[shared]), faces.size)
    _, first_edges = np.unique(fans, return_index=True)
    origins = faces.ravel()[first_edges]
    parted = corners[origins]
    pinched = np.bincount(origins)[origins] > 1
    parted[pinched] += 0.01 * (corners[faces[first_edges[pinched] // 3]].mean(axis=1) - parted[pinched])
    return parted, fans.reshape(-1, 3)


def _groups(first: Integers, second: Integers, count: int) -> Integers:
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1])
