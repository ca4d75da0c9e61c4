"""Where the scan is: its separate groups of points, and the area that they cover."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from ..geometry.grid import Grid
from ..geometry.point_cloud import bounds_of
from ..runtime.arrays import Floats, Integers

_SAMPLE = 100_000


def separate_groups(points: Floats) -> Iterator[Integers | slice]:
    """Index each group of points that lies clear of the others, such as a distant tile or a stray return."""
    low, high = bounds_of(points[:, :2])
    cells_across = min(32, int(np.sqrt(len(points)) / 6))
    if cells_across >= 4 and (high > low).any():
        grid = Grid.covering(low, high, (high - low).max() / cells_across)
        cells = grid.cells_of(points)
        counts = grid.count(cells)
        labels, count = ndimage.label(ndimage.binary_fill_holes(counts > 0), np.ones((3, 3)))
        # Many small groups are one coarse survey, such as profiles.
        if count > 1 and np.bincount(labels.ravel(), counts.ravel()).max() > len(points) / 8:
            label_of_point = labels.ravel()[cells]
            for label in range(1, count + 1):
                members = np.flatnonzero(label_of_point == label)
                yield from (members[part] for part in separate_groups(points[members]))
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
        area = min(box, np.count_nonzero(grid.count(grid.cells_of(sample))) * grid.cell_size**2)
    return area
