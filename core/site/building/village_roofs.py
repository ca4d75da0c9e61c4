"""Roofs for buildings that only a map shows.

An outline is divided into *wings*, which are rectangles along its walls. Each wing has a simple roof with its
ridge along its length, and the building's roof is the highest of those at each point. The outline's main
walls must run along X and Y. Heights are from the eaves.
"""

from itertools import combinations
from typing import Any

import numpy as np
import shapely

from ...runtime.arrays import Floats
from .roof_plans import RoofPlan, cells_of, dissolve
from .segmentation import heights_on

_MIN_FILL = 0.86  # A part that fills this much of its bounding box is one wing.
_MIN_SAVING = 0.08  # A cut must leave out this much of the box.
_MIN_WING_WIDTH = 3.0  # metres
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
    wings = [
        _wing_planes(box, reach, shape, gradient) for box, reach in zip(boxes, _extended(boxes), strict=True)
    ]
    boxes = _extended(boxes) + np.array([[-_MARGIN], [_MARGIN]])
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
    covers = ((boxes[:, 0] <= inside[:, None]) & (inside[:, None] <= boxes[:, 1])).all(axis=2)
    highest = np.where(covers, np.take_along_axis(heights, lowest, axis=1), -np.inf).argmax(axis=1)
    return dissolve(cells, lowest[np.arange(len(cells)), highest], planes)


def _wing_boxes(part: Any, depth: int) -> list[Floats]:
    """Return the lowest and highest corners of rectangles that cover a shape, by cuts through its corners."""
    box = np.reshape(part.bounds, (2, 2))
    box_area = np.prod(box[1] - box[0])
    if not depth or part.area > _MIN_FILL * box_area:
        return [box]
    corners = shapely.get_coordinates(part)
    options = []
    for axis in (0, 1):
        offsets = np.unique(corners[:, axis].round(1))
        offsets = offsets[
            (offsets > box[0, axis] + _MIN_WING_WIDTH) & (offsets < box[1, axis] - _MIN_WING_WIDTH)
        ]
        for offset in offsets[:: len(offsets) // _MAX_CUTS + 1]:
            options += _halves(part, box, axis, corners[np.abs(corners[:, axis] - offset).argmin(), axis])
    if not options:
        return [box]
    area, halves = min(options, key=lambda option: option[0])
    has_courtyard = part.area < _MIN_FILL * box_area and len(shapely.get_rings(part)) > 1
    is_hollow = part.convex_hull.area * _MIN_FILL > part.area
    if area > (1 - _MIN_SAVING) * box_area and not (has_courtyard or is_hollow):
        return [box]
    return [wing for half in halves for wing in _wing_boxes(half, depth - 1)]


def _halves(part: Any, box: Floats, axis: int, offset: float) -> list[tuple[float, Any]]:
    """Return the area of the bounding boxes of a shape's pieces on both sides of a cut, and those pieces."""
    below, above = box.copy(), box.copy()
    below[1, axis] = above[0, axis] = offset
    pieces = shapely.get_parts([shapely.clip_by_rect(part, *side.ravel()) for side in (below, above)])
    west, south, east, north = shapely.bounds(pieces).T
    return [(float((east - west) @ (north - south)), pieces)] if len(pieces) > 1 else []


def _ridge_axis(box: Floats) -> int:
    """Return 0 if a wing is longer along X, and otherwise 1."""
    return int((box[1] - box[0]).argmax())


def _extended(boxes: Floats) -> Floats:
    """Return the wings, each lengthened to the ridge of a wing that lies across its end."""
    extended = boxes.copy()
    for box, longer in zip(boxes, extended, strict=True):
        axis = _ridge_axis(box)
        for other in boxes:
            is_in_line = other[0, 1 - axis] < box[:, 1 - axis].mean() < other[1, 1 - axis]
            for end in (0, 1):
                if (
                    is_in_line
                    and _ridge_axis(other) != axis
                    and abs(box[end, axis] - other[1 - end, axis]) < _MARGIN
                ):
                    longer[end, axis] = other[:, axis].mean()
    return extended


def _wing_planes(box: Floats, reach: Floats, shape: str, gradient: float) -> Floats:
    """Return the planes whose lowest is a wing's roof. They rise from the sides of `reach`."""
    across = 1 - _ridge_axis(box)
    gradient = min(gradient, 2 * _MAX_RISE / np.ptp(box[:, across]))
    sides = [(across, 0), (across, 1), (1 - across, 0), (1 - across, 1)]
    if shape == "skillion":
        gradient *= _SKILLION_PITCH
    planes = np.zeros(({"skillion": 1, "gabled": 2, "hipped": 4}[shape], 3))
    for plane, (axis, end) in zip(planes, sides, strict=False):
        plane[axis] = -gradient if end else gradient
        plane[2] = -plane[axis] * reach[end, axis]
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
