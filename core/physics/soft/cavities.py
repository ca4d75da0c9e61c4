"""Telling the air in an open vessel, such as a bowl or a tube, from the inside of a solid that has holes.

Both are mostly surrounded by surface. A vessel's mouth is nearly as wide as the vessel, and a hole is not.
"""

import numpy as np
from scipy import ndimage

from ...runtime.arrays import Floats, Mask

_MIN_MOUTH_WIDTH = 0.6  # of the chamber's width
_MIN_DEPTH = 1.5  # voxels; a narrower chamber is filled by its own walls


def open_cavities(inside: Mask, is_surface: Mask, aspect: Floats) -> Mask:
    """Return the voxels of `inside` that are only the air in an open vessel, or its walls.

    `is_surface` marks the voxels that faces pass through, and `aspect` is the proportions of a voxel.
    """
    is_mouth = inside & ~is_surface & ndimage.binary_dilation(~inside & ~is_surface)
    if not is_mouth.any():
        return is_mouth
    chambers, _ = ndimage.label(inside & ~is_surface)
    clearances = ndimage.distance_transform_edt(~is_surface, aspect)
    boxes = ndimage.find_objects(chambers)
    hollows = np.zeros_like(inside)
    for label in np.unique(chambers[is_mouth]):
        box = boxes[label - 1]
        chamber = chambers[box] == label
        mouth = chamber & is_mouth[box]
        depth = clearances[box][chamber].max()
        if depth < _MIN_DEPTH or clearances[box][mouth].max() < _MIN_MOUTH_WIDTH * depth:
            continue
        # A slab is so shallow that any hole in its top would pass for a mouth, but it widens out beyond.
        if mouth.sum() < _MIN_MOUTH_WIDTH**2 * _largest_section(chamber, mouth):
            continue
        # Flipped faces can leave pockets of outside within a solid, which lead nowhere.
        if _reaches_border(clearances >= _MIN_MOUTH_WIDTH * depth, chambers == label):
            hollows[box] |= chamber
    walls = ndimage.binary_dilation(hollows, np.ones((3, 3, 3)), iterations=2, mask=is_surface & inside)
    return walls & ~ndimage.binary_dilation((chambers > 0) & ~hollows)


def _largest_section(chamber: Mask, mouth: Mask) -> int:
    """Return a chamber's largest cross-section in voxels, as the front of a flood fill from its mouth."""
    flooded = mouth
    fronts = [int(mouth.sum())]
    while fronts[-1]:
        before = flooded
        flooded = ndimage.binary_dilation(flooded, mask=chamber)
        fronts.append(int((flooded != before).sum()))
    return max(fronts)


def _reaches_border(is_free: Mask, start: Mask) -> bool:
    """Return whether a path through free voxels leads from `start` to the edge of the grid."""
    regions, _ = ndimage.label(np.pad(is_free, 1, constant_values=True))
    return bool((regions[1:-1, 1:-1, 1:-1][start] == regions[0, 0, 0]).any())
