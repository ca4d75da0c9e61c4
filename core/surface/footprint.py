"""Where the scan is: its separate patches, the area that it covers, and its outline."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay, KDTree

from ..arrays import Floats, Integers, Mask
from ..scan.cloud import bounds_of
from .grid import Grid
from .triangles import following, twins_of

_SAMPLE = 100_000
_DIRECTIONS = np.array([[np.cos(turn), np.sin(turn)] for turn in np.arange(8) * np.pi / 4])


def patches(points: Floats) -> Iterator[Integers | slice]:
    """Index each group of points that lies clear of the others, such as a distant tile or a stray return."""
    low, high = bounds_of(points[:, :2])
    cells_across = min(32, int(np.sqrt(len(points)) / 6))
    if cells_across >= 4 and (high > low).any():
        grid = Grid.covering(low, high, (high - low).max() / cells_across)
        cells = grid.cells_of(points)
        labels, count = ndimage.label(ndimage.binary_fill_holes(grid.count(cells) > 0), np.ones((3, 3)))
        if count > 1:
            label_of_point = labels.ravel()[cells]
            for label in range(1, count + 1):
                members = np.flatnonzero(label_of_point == label)
                yield from (members[part] for part in patches(points[members]))
            return
    yield slice(None)


def narrowest_spread(points: Floats) -> float:
    """The standard deviation of the points, seen from above, in the direction where it is least."""
    sample = points[:: len(points) // _SAMPLE + 1, :2]
    return float(np.sqrt(abs(np.linalg.eigvalsh(np.cov(sample.T, bias=True))[0])))


def spans_area(points: Floats) -> bool:
    """False for points on one line, to the half millimetre that a file rounds them by."""
    return narrowest_spread(points) > 5e-4


def covered_area(points: Floats, low: Floats, high: Floats) -> float:
    """The area in m² over which the points are spread, less its large gaps."""
    sample = np.ascontiguousarray(points[:: len(points) // _SAMPLE + 1])
    box = area = float(np.prod(high[:2] - low[:2]))
    for _ in range(2):
        grid = Grid.covering(low, high, max(3 * np.sqrt(area / len(sample)), (high - low)[:2].max() / 2048))
        area = min(box, np.count_nonzero(grid.count(grid.cells_of(sample))) * grid.cell**2)
    return area


def outline(returns: Floats, ground: Floats, grid: Grid, gap: float, reach: float) -> tuple[Floats, Integers]:
    """The scan's outline as a triangulated polygon: X and Y of its corners, and anticlockwise faces.

    It is an alpha shape (Edelsbrunner 1983) with its holes filled. Its corners are real returns, it
    spans no opening wider than `gap`, and it keeps within about `reach` of the ground points.
    """
    low, high = np.array(grid.corner), grid.to_survey(np.array([grid.shape[::-1]]))[0]
    coarse = Grid.covering(low, high, gap / 3.5)  # Corners in touching cells end up less than `gap` apart.
    cells = coarse.cells_of(returns)
    occupied = coarse.count(cells) > 0
    if len(ground) < len(returns):
        far = ndimage.distance_transform_edt(coarse.count(coarse.cells_of(ground)) == 0) * coarse.cell > reach
        occupied &= ndimage.binary_fill_holes(~far)
    rim = occupied & ~ndimage.binary_erosion(ndimage.binary_fill_holes(occupied), np.ones((3, 3)))
    on_rim = np.flatnonzero(rim.ravel()[cells])
    corners = _outermost(returns[on_rim, :2] - low, cells[on_rim], rim.size)
    corners = _thinned(corners, min(gap, narrowest_spread(corners)) / 12)
    # Four points on a circle can be joined either way. A nudge inwards makes both passes agree.
    corners += (corners.mean(axis=0) - corners) * np.random.default_rng(0).uniform(0, 1e-6, corners.shape)

    faces = _carve(corners, gap)
    if len(faces):
        corners = corners[np.unique(faces.ravel()[twins_of(faces) < 0])]
        corners, faces = _part_pinches(corners, _carve(corners, gap))
    return corners + low, faces


def _outermost(points: Floats, cells: Integers, cell_count: int) -> Floats:
    """Of each cell's points, those that lie farthest in eight directions."""
    keep = np.zeros(len(points), bool)
    for direction in _DIRECTIONS:
        along, farthest = points @ direction, np.full(cell_count, -np.inf)
        np.maximum.at(farthest, cells, along)
        keep |= along == farthest[cells]
    return np.unique(points[keep], axis=0)


def _thinned(points: Floats, least_distance: float) -> Floats:
    """Of points closer together than this, the one farthest from the middle: short edges make slivers."""
    points = points[np.argsort(-np.hypot(*(points - points.mean(axis=0)).T))]
    keep = [True] * len(points)
    for first, second in sorted(KDTree(points).query_pairs(least_distance)):
        keep[second] &= not keep[first]
    return points[keep]


def _carve(corners: Floats, gap: float) -> Integers:
    """The Delaunay faces that cannot be reached from outside through edges longer than `gap`."""
    faces = Delaunay(corners).simplices
    outside = len(faces)
    edges, twins = np.arange(faces.size), twins_of(faces)
    ends = corners[faces.ravel()]
    is_open = np.hypot(*(ends[following(edges)] - ends).T) > gap
    is_open |= (twins < 0) & np.repeat(_is_needle(corners[faces]), 3)
    regions = _groups(edges[is_open] // 3, np.where(twins < 0, outside, twins // 3)[is_open], outside + 1)
    return faces[regions[:outside] != regions[outside]]


def _is_needle(triangles: Floats) -> Mask:
    u, v = (triangles[:, 1] - triangles[:, 0]).T, (triangles[:, 2] - triangles[:, 0]).T
    return u[0] * v[1] - u[1] * v[0] < 1e-9 * (u**2 + v**2).sum(axis=0)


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
