"""Finding what stands on the ground, in a raster of the lowest heights."""

import numpy as np
from scipy import ndimage

from ..runtime.arrays import Floats, Mask
from ..runtime.kernels import kernel

_MAX_WINDOW_RADIUS = 24.0  # metres
_MAX_GROUND_SLOPE = 0.12
_MIN_WALL_HEIGHT = 2.5  # metres
_MAX_ROOF_AREA = 60_000  # m²
_MIN_DROP_RATIO = 3  # A roof's edge has this many drops for each rise, or stretch of the raster's border.


def find_objects(heights: Floats, cell_size: float) -> Mask:
    """Return the cells that openings by growing octagons lower by more than a slope would explain.

    This is the simple morphological filter, SMRF (Pingel, Clarke and McBride 2013).
    """
    is_object = np.zeros(heights.shape, bool)
    eroded = heights.copy()
    scratch = np.empty_like(heights)
    radius = 0
    while radius * cell_size < _MAX_WINDOW_RADIUS and 2 * radius < max(heights.shape):
        last_radius = radius
        radius += max(1, radius // 3)
        _erode(eroded, last_radius, radius, scratch)
        negated_opening = -eroded  # Eroding the negative is dilating.
        _erode(negated_opening, 0, radius, scratch)
        is_object |= heights + negated_opening > _MAX_GROUND_SLOPE * radius * cell_size
        heights = -negated_opening
    return is_object


def find_roofs(heights: Floats, cell_size: float) -> Mask:
    """Return the cells of regions that are too wide for the openings, but drop on nearly every side."""
    coarse = heights[::2, ::2]
    wall = _MIN_WALL_HEIGHT + 0.5 * cell_size
    east, north = np.diff(coarse, axis=1), np.diff(coarse, axis=0)
    # Cells are at the even indices, and between two of them is a link unless there is a wall.
    links = np.zeros([2 * size - 1 for size in coarse.shape], bool)
    links[::2, ::2] = True
    links[::2, 1::2] = np.abs(east) < wall
    links[1::2, ::2] = np.abs(north) < wall
    labels, count = ndimage.label(links)
    labels = labels[::2, ::2]

    drops = np.zeros(count + 1)
    border = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    other_edges = np.bincount(border, minlength=count + 1)
    for rises, before, after in ((east, labels[:, :-1], labels[:, 1:]), (north, labels[:-1], labels[1:])):
        is_wall = before != after
        higher = np.where(rises > 0, after, before)[is_wall]
        lower = np.where(rises > 0, before, after)[is_wall]
        drops += np.bincount(higher, minlength=count + 1)
        other_edges += np.bincount(lower, minlength=count + 1)
    most_cells = min(_MAX_ROOF_AREA / (2 * cell_size) ** 2, labels.size / 2)
    is_roof = (drops > _MIN_DROP_RATIO * other_edges) & (np.bincount(labels.ravel()) < most_cells)
    full_size = is_roof[labels].repeat(2, 0).repeat(2, 1)
    return ndimage.binary_dilation(full_size)[: len(heights), : heights.shape[1]]


@kernel
def _erode(heights: Floats, first_step: int, last_step: int, row_minima: Floats) -> None:
    """Erode in place by one cell a step, with a cross and a square in turn, which makes an octagon.

    The steps run from `first_step` up to `last_step`, so a call can carry on from the last. `row_minima` is
    scratch space of the same shape as `heights`.
    """
    rows, columns = heights.shape
    for step in range(first_step, last_step):
        for row in range(rows):
            line, out = heights[row], row_minima[row]
            out[0] = min(line[0], line[1])
            out[columns - 1] = min(line[columns - 2], line[columns - 1])
            for left in range(columns - 2):
                out[left + 1] = min(line[left], line[left + 1], line[left + 2])
        is_square = step % 2
        if is_square:
            for row in range(rows):
                south, north = row_minima[max(row - 1, 0)], row_minima[min(row + 1, rows - 1)]
                own, out = row_minima[row], heights[row]
                for column in range(columns):
                    out[column] = min(south[column], own[column], north[column])
        else:
            for row in range(rows):
                south, north = heights[max(row - 1, 0)], heights[min(row + 1, rows - 1)]
                out = row_minima[row]
                for column in range(columns):
                    out[column] = min(south[column], out[column], north[column])
            for row in range(rows):
                for column in range(columns):
                    heights[row, column] = row_minima[row, column]
