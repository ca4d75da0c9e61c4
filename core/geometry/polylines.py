"""Polylines: resampling them, and turning them into coloured segments for overlays."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..runtime.arrays import Floats


class LineSegments(NamedTuple):
    """Segments to draw. Each pair of rows is one."""

    positions: Floats  # (2 x segments, 3)
    colors: Floats  # (2 x segments, 4) RGBA


def line_segments(strokes: Iterable[tuple[ArrayLike, ArrayLike]]) -> LineSegments:
    """Return the segments of all the strokes.

    A stroke is a pair: (..., points, 3) polylines, and RGBA colours that broadcast to their points.
    """
    positions = [np.empty((0, 3))]
    colors = [np.empty((0, 4))]
    for stroke, color in strokes:
        points = np.asarray(stroke)
        ends = np.repeat(np.arange(points.shape[-2]), 2)[1:-1]
        positions.append(points[..., ends, :].reshape(-1, 3))
        colors.append(np.broadcast_to(color, (*points.shape[:-1], 4))[..., ends, :].reshape(-1, 4))
    return LineSegments(np.vstack(positions).astype(np.float32), np.vstack(colors).astype(np.float32))


def plan_length(line: Floats) -> float:
    """Return a polyline's length as seen from above."""
    return float(np.linalg.norm(np.diff(line[:, :2], axis=0), axis=1).sum())


def resample_evenly(line: Floats, spacing: float) -> Floats:
    """Return points along a polyline that are evenly spread in X and Y, and at most `spacing` apart."""
    along = np.cumsum([0, *np.linalg.norm(np.diff(line[:, :2], axis=0), axis=1)])
    distances = np.linspace(0, along[-1], int(along[-1] / spacing) + 2)
    return np.column_stack([np.interp(distances, along, column) for column in line.T])
