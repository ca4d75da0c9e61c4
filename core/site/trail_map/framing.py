"""Choosing the view that faces the runs and shows the most of them."""

from itertools import product
from math import cos, radians, sin

import numpy as np

from ...geometry.height_field import HeightField
from ...runtime.arrays import Floats
from .view import View, is_in_sight

_AZIMUTHS = range(0, 360, 10)  # degrees
_PITCHES = {22: 1.0, 30: 1.0, 38: 0.95, 46: 0.85}  # Steep views are marked down, since they look flat.
_DISTANCE = 3.0  # widths of the resort, from its middle to the eye
_MIN_WIDTH = 300.0  # metres
_SIDE_MARGIN, _TOP_MARGIN, _BOTTOM_MARGIN = 20.0, 46.0, 14.0  # mm round the runs. The sky is at the top.
_MIN_HEIGHT, _MAX_HEIGHT = 0.45, 0.68  # of the width
_MAX_POINTS, _SIGHT_SAMPLES = 2500, 16
_LEGIBLE_GAP = 4.0  # mm. Lines that are closer than this count as one.
_LIFT = 4.0  # metres over the ground, at which a run counts as seen
_SIGHT_POWER = 3  # It makes a hidden run cost more than a small one.
_FACING_WEIGHT = 0.4


def width_of(points: Floats) -> float:
    """Return the diameter of a circle that holds the points, as seen from above."""
    middle = (points[:, :2].min(axis=0) + points[:, :2].max(axis=0)) / 2
    return max(2 * float(np.linalg.norm(points[:, :2] - middle, axis=1).max()), _MIN_WIDTH)


def best_view(relief: HeightField, lines: list[Floats], width: float) -> View:
    """Return the best of many views round evenly spaced lines, which lie on the relief and lead downhill.

    A view scores by the fraction of the lines in sight, the area of paper that they spread over, and how
    far they lead towards the eye. `width` is that of the paper.
    """
    points = np.concatenate([line[:-1] for line in lines])
    steps = np.concatenate([np.diff(line, axis=0) for line in lines])
    stride = len(points) // _MAX_POINTS + 1
    ends = np.concatenate([line[[0, -1]] for line in lines])
    points, steps = points[::stride] + (0, 0, _LIFT), steps[::stride]
    framed = np.vstack([points, ends])
    downhill = steps[:, :2].sum(axis=0) / np.linalg.norm(steps[:, :2], axis=1).sum()

    def scored(azimuth: float, pitch: int) -> tuple[float, View]:
        view = _fitted(framed, radians(azimuth), radians(pitch), width)
        seen = is_in_sight(relief, view.eye, points, _SIGHT_SAMPLES).mean()
        cells = view.project(points)[:, :2] // _LEGIBLE_GAP
        size = len(np.unique(cells @ (1, width)))
        facing = 1 - _FACING_WEIGHT * downhill @ (cos(radians(azimuth)), sin(radians(azimuth)))
        return seen**_SIGHT_POWER * size * facing * _PITCHES[pitch], view

    _, best = max((scored(*angles) for angles in product(_AZIMUTHS, _PITCHES)), key=lambda each: each[0])
    return best


def _fitted(points: Floats, azimuth: float, pitch: float, width: float) -> View:
    """Return the view that frames the points, and looks along an azimuth from X, and down by a pitch."""
    forwards = np.array([cos(azimuth) * cos(pitch), sin(azimuth) * cos(pitch), -sin(pitch)])
    right = np.array([sin(azimuth), -cos(azimuth), 0])
    axes = np.array([right, np.cross(forwards, right), forwards])
    distance = _DISTANCE * max(width_of(points), np.ptp(points[:, 2]))
    eye = (points.min(axis=0) + points.max(axis=0)) / 2 - forwards * distance
    projected = View(eye, axes, 1.0, np.zeros(2), 1.0, 1.0).project(points)[:, :2]
    low, high = projected.min(axis=0), projected.max(axis=0)
    margins = _TOP_MARGIN + _BOTTOM_MARGIN
    room = np.array([width - 2 * _SIDE_MARGIN, _MAX_HEIGHT * width - margins])
    focal_length = float((room / np.maximum(high - low, _MIN_WIDTH / distance / 2)).min())
    height = max((high - low)[1] * focal_length + margins, _MIN_HEIGHT * width)
    middle = np.array([width, height + _TOP_MARGIN - _BOTTOM_MARGIN]) / 2
    return View(eye, axes, focal_length, middle - (low + high) / 2 * focal_length, width, height)
