"""What stands on the ground, in a raster of the lowest heights."""

import numpy as np
from scipy import ndimage

from ..runtime.arrays import Floats, Mask
from ..runtime.kernels import kernel

_WIDEST = 24.0  # metres, as a radius
_SLOPE = 0.12
_WALL = 2.5  # metres
_LARGEST_ROOF = 60_000  # m²


def is_roof(heights: Floats, cell: float) -> Mask:
    """Too wide for the openings, but with a drop on nearly every side."""
    coarse, wall = heights[::2, ::2], _WALL + 0.5 * cell
    east, north = np.diff(coarse, axis=1), np.diff(coarse, axis=0)
    # Cells are at even places, and between two of them is a link unless there is a wall.
    links = np.zeros([2 * size - 1 for size in coarse.shape], bool)
    links[::2, ::2], links[::2, 1::2], links[1::2, ::2] = True, np.abs(east) < wall, np.abs(north) < wall
    labels, count = ndimage.label(links)
    labels = labels[::2, ::2]
    drops = np.zeros(count + 1)
    others = np.bincount(
        np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]]), minlength=count + 1
    )
    for rises, before, after in ((east, labels[:, :-1], labels[:, 1:]), (north, labels[:-1], labels[1:])):
        is_wall = before != after
        is_up, before, after = rises[is_wall] > 0, before[is_wall], after[is_wall]
        drops += np.bincount(np.where(is_up, after, before), minlength=count + 1)
        others += np.bincount(np.where(is_up, before, after), minlength=count + 1)
    sizes = np.bincount(labels.ravel())
    found = ((drops > 3 * others) & (sizes < min(_LARGEST_ROOF / (2 * cell) ** 2, labels.size / 2)))[labels]
    return ndimage.binary_dilation(found.repeat(2, 0).repeat(2, 1))[: len(heights), : heights.shape[1]]


def is_object(heights: Floats, cell: float) -> Mask:
    """Cells that openings by growing octagons lower by more than the slope allows."""
    flagged, eroded, radius = np.zeros(heights.shape, bool), heights.copy(), 0
    scratch = np.empty_like(heights)
    while radius * cell < _WIDEST and 2 * radius < max(heights.shape):
        before, radius = radius, radius + max(1, radius // 3)
        _erode(eroded, before, radius, scratch)
        opened = -eroded
        _erode(opened, 0, radius, scratch)
        flagged |= heights + opened > _SLOPE * radius * cell
        heights = -opened
    return flagged


@kernel
def _erode(heights: Floats, first: int, last: int, across: Floats) -> None:
    """By a cross and a square in turn."""
    rows, columns = heights.shape
    for step in range(first, last):
        for row in range(rows):
            line, out = heights[row], across[row]
            out[0], out[columns - 1] = min(line[0], line[1]), min(line[columns - 2], line[columns - 1])
            for left in range(columns - 2):
                out[left + 1] = min(line[left], line[left + 1], line[left + 2])
        if step % 2:
            for row in range(rows):
                a, b, c, out = (
                    across[max(row - 1, 0)],
                    across[row],
                    across[min(row + 1, rows - 1)],
                    heights[row],
                )
                for column in range(columns):
                    out[column] = min(a[column], b[column], c[column])
        else:
            for row in range(rows):
                a, c, out = heights[max(row - 1, 0)], heights[min(row + 1, rows - 1)], across[row]
                for column in range(columns):
                    out[column] = min(a[column], out[column], c[column])
            for row in range(rows):
                for column in range(columns):
                    heights[row, column] = across[row, column]
