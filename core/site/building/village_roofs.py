"""Roofs for buildings that only a map shows.

An outline is divided into *wings*, which are rectangles along its walls. Each wing has a simple roof with its
ridge along its length, and the building's roof is the highest of those at each point. The outline's main
walls must run along X and Y. Heights are from the eaves.
"""

from itertools import combinations, permutations
from typing import Any

import numpy as np
import shapely

from ...runtime.arrays import Floats, Integers
from .roof_plans import RoofPlan, cells_of, dissolve
from .segmentation import heights_on

_MIN_FILL = 0.86  # A part that fills this much of its bounding box is one wing.
_MIN_SAVING = 0.08  # A cut must leave out this much of the box.
_MIN_WING_WIDTH = 3.0  # metres
_KERF = 0.3  # metres on each side of a cut, which take with them a wall that is not quite along it
_SQUARISH = 1.4  # length over width
_MAX_DEPTH, _MAX_CUTS = 4, 12  # of cuts within cuts, and of those that are tried along each axis
_MAX_RISE = 5.5  # metres. A wide wing has a gentler roof.
_SKILLION_PITCH = 0.4  # as a fraction of a gable's
_MARGIN = 0.02  # metres, by which wings overlap each other and the outline
_PARALLEL = 1e-6


def village_roof(outline: Any, shape: str, gradient: float) -> RoofPlan:
    """Return the plan of a "flat", "skillion", "hipped" or "gabled" roof with this rise over run."""
    if shape == "flat":
        return RoofPlan(np.array([outline]), np.zeros((1, 3)))
    boxes = np.array(_wing_boxes(outline, 0 if shape == "skillion" else _MAX_DEPTH))
    axes = _ridge_axes(boxes)
    boxes = _extended(boxes, axes)
    wings = [_wing_planes(box, axis, shape, gradient) for box, axis in zip(boxes, axes, strict=True)]
    boxes += [[-_MARGIN], [_MARGIN]]
    planes = np.vstack(wings)
    wing_of = np.repeat(np.arange(len(wings)), [len(wing) for wing in wings])
    cuts = list(shapely.boundary(shapely.box(*boxes.reshape(-1, 4).T))) if len(wings) > 1 else []
    for first, second in combinations(range(len(planes)), 2):
        pair = boxes[wing_of[[first, second]]]
        cuts += _intersection(planes[first] - planes[second], pair[:, 0].max(axis=0), pair[:, 1].min(axis=0))
    cells, inside = cells_of(outline, np.array(cuts, object))
    heights = heights_on(planes, inside[:, None])
    lowest = np.column_stack(
        [np.where(wing_of == wing, heights, np.inf).argmin(axis=1) for wing in range(len(wings))]
    )
    gaps = np.maximum(boxes[:, 0] - inside[:, None], inside[:, None] - boxes[:, 1]).max(axis=2).clip(0)
    covers = gaps == gaps.min(axis=1, keepdims=True)  # A sliver that is in no wing takes the nearest.
    highest = np.where(covers, np.take_along_axis(heights, lowest, axis=1), -np.inf).argmax(axis=1)
    return dissolve(cells, lowest[np.arange(len(cells)), highest], planes)


def _wing_boxes(part: Any, depth: int) -> list[Floats]:
    """Return the lowest and highest corners of rectangles that cover a shape, by cuts through its corners."""
    box = shapely.bounds(part).reshape(2, 2)
    box_area = np.prod(box[1] - box[0])
    if not depth or part.area > _MIN_FILL * box_area:
        return [box]
    corners = shapely.get_coordinates(part)
    options = []
    for axis in (0, 1):
        offsets = np.sort(corners[:, axis])
        offsets = offsets[1:][np.diff(offsets) > _KERF]
        offsets = offsets[np.abs(offsets[:, None] - box[:, axis]).min(axis=1) > _MIN_WING_WIDTH]
        for offset in offsets[:: len(offsets) // _MAX_CUTS + 1]:
            pieces = _pieces(part, box, axis, offset)
            west, south, east, north = shapely.bounds(pieces).T
            options.append(((east - west) @ (north - south), axis, offset, pieces))
    if not options:
        return [box]
    area, axis, offset, pieces = min(options, key=lambda option: option[0])
    is_hollow = part.area < _MIN_FILL * part.convex_hull.area  # A U gains only by a second cut.
    if area > (1 - _MIN_SAVING) * box_area and not is_hollow:
        return [box]
    wings = [wing for piece in pieces for wing in _wing_boxes(piece, depth - 1)]
    for wing in wings:
        wing[np.abs(wing[:, axis] - offset) < _KERF + _MARGIN, axis] = offset
    return [wing for wing in wings if min(wing[1] - wing[0]) > _KERF] or [box]


def _pieces(part: Any, box: Floats, axis: int, offset: float) -> Any:
    """Return the polygons that are left of a shape in this box when a narrow strip is cut out of it."""
    below, above = box.copy(), box.copy()
    below[1, axis], above[0, axis] = offset - _KERF, offset + _KERF
    return shapely.get_parts([shapely.clip_by_rect(part, *side.ravel()) for side in (below, above)])


def _ridge_axes(boxes: Floats) -> Integers:
    """Return 0 for each wing whose ridge runs along X, and 1 for Y.

    That is its length, but a squarish wing beside the largest one points at it, as a cross gable.
    """
    sizes = boxes[:, 1] - boxes[:, 0]
    axes = sizes.argmax(axis=1)
    largest = sizes.prod(axis=1).argmax()
    across = 1 - axes[largest]
    middles = boxes[:, :, across].mean(axis=1)
    is_beside = np.abs(middles - middles[largest]) > sizes[largest, across] / 2
    axes[is_beside & (sizes.max(axis=1) < _SQUARISH * sizes.min(axis=1))] = across
    return axes


def _extended(boxes: Floats, axes: Integers) -> Floats:
    """Return the wings, each lengthened to the ridge of a wing that lies across its end."""
    extended = boxes.copy()
    for first, second in permutations(range(len(boxes)), 2):
        box, other, axis = boxes[first], boxes[second], axes[first]
        if axes[second] != axis and other[0, 1 - axis] < box[:, 1 - axis].mean() < other[1, 1 - axis]:
            is_touching = np.abs(box[:, axis] - other[::-1, axis]) < _MARGIN
            extended[first, is_touching, axis] = other[:, axis].mean()
    return extended


def _wing_planes(box: Floats, ridge_axis: int, shape: str, gradient: float) -> Floats:
    """Return the planes whose lowest is a wing's roof."""
    across = 1 - ridge_axis
    gradient = min(gradient, 2 * _MAX_RISE / np.ptp(box[:, across]))
    sides = [(across, 0), (across, 1), (1 - across, 0), (1 - across, 1)]
    if shape == "skillion":
        gradient *= _SKILLION_PITCH
    planes = np.zeros(({"skillion": 1, "gabled": 2, "hipped": 4}[shape], 3))
    for plane, (axis, end) in zip(planes, sides, strict=False):
        plane[axis] = -gradient if end else gradient
        plane[2] = -plane[axis] * box[end, axis]
    return planes


def _intersection(difference: Floats, low: Floats, high: Floats) -> list[Any]:
    """Return the line across a rectangle along which two planes meet, given their difference, if any."""
    steepness = np.hypot(*difference[:2])
    if steepness < _PARALLEL or (low >= high).any():
        return []
    normal, middle = difference[:2] / steepness, (low + high) / 2
    nearest = middle - normal * heights_on(difference, middle) / steepness
    along = np.array([-normal[1], normal[0]]) * np.hypot(*(high - low))
    line = shapely.linestrings([nearest - along, nearest + along])
    return [shapely.clip_by_rect(line, *(low - _MARGIN), *(high + _MARGIN))]
