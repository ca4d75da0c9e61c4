"""A scan's footprint, as seen from above: its separate groups of points, and the area that they cover."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from ..geometry.grid import Grid
from ..geometry.point_cloud import bounds_of
from ..runtime.arrays import Floats, Integers

_SAMPLE_POINTS = 100_000
_MIN_SPREAD = 5e-4  # metres, by which a file in millimetres rounds its points

# The grid on which groups are found.
_GROUP_CELL_IN_SPACINGS = 6  # of the points, so that no cell is empty by chance
_MIN_GROUP_CELLS_ACROSS = 4
_MAX_GROUP_CELLS_ACROSS = 32
_MIN_LARGEST_GROUP_FRACTION = 1 / 8  # Many small groups are one coarse survey, such as a set of profiles.

# The grid on which the area is measured.
_AREA_CELL_IN_SPACINGS = 3
_MAX_AREA_CELLS_ACROSS = 2048
_AREA_ROUNDS = 2  # The spacing depends on the area, so the second round corrects the first.


def separate_groups(points: Floats) -> Iterator[Integers | slice]:
    """Yield the indices of each group of points that lies clear of the others, such as a distant tile.

    Groups are the connected regions of occupied cells in a coarse grid, and each is then searched again on
    a finer grid of its own. If all the points are one group, a slice of them all is yielded.
    """
    low, high = bounds_of(points[:, :2])
    cells_across = min(_MAX_GROUP_CELLS_ACROSS, int(np.sqrt(len(points)) / _GROUP_CELL_IN_SPACINGS))
    if cells_across >= _MIN_GROUP_CELLS_ACROSS and (high > low).any():
        grid = Grid.covering(low, high, (high - low).max() / cells_across)
        cells = grid.cells_of(points)
        counts = grid.count(cells)
        labels, group_count = ndimage.label(ndimage.binary_fill_holes(counts > 0), np.ones((3, 3)))
        largest_group = np.bincount(labels.ravel(), weights=counts.ravel()).max()
        if group_count > 1 and largest_group > _MIN_LARGEST_GROUP_FRACTION * len(points):
            label_of_point = labels.ravel()[cells]
            for label in range(1, group_count + 1):
                members = np.flatnonzero(label_of_point == label)
                yield from (members[subgroup] for subgroup in separate_groups(points[members]))
            return
    yield slice(None)


def narrowest_spread(points: Floats) -> float:
    """Return the standard deviation of the points' X and Y, in the direction in which it is least."""
    sample = points[:: len(points) // _SAMPLE_POINTS + 1, :2]
    least_variance, _ = np.linalg.eigvalsh(np.cov(sample.T, bias=True))
    return float(np.sqrt(abs(least_variance)))


def spans_area(points: Floats) -> bool:
    """Return whether the points, seen from above, do not all lie on one line."""
    return narrowest_spread(points) > _MIN_SPREAD


def covered_area(points: Floats, low: Floats, high: Floats) -> float:
    """Return the area in m² that the points cover, less its large gaps, given the corners of their box."""
    sample = np.ascontiguousarray(points[:: len(points) // _SAMPLE_POINTS + 1])
    box_area = area = float(np.prod(high[:2] - low[:2]))
    min_cell_size = (high - low)[:2].max() / _MAX_AREA_CELLS_ACROSS
    for _ in range(_AREA_ROUNDS):
        spacing = np.sqrt(area / len(sample))
        grid = Grid.covering(low, high, max(_AREA_CELL_IN_SPACINGS * spacing, min_cell_size))
        occupied_cells = np.count_nonzero(grid.count(grid.cells_of(sample)))
        area = min(box_area, occupied_cells * grid.cell_size**2)
    return area
