"""Coloured line segments, for overlays."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..runtime.arrays import Floats


class LineSegments(NamedTuple):
    """Each two rows are a segment."""

    positions: Floats
    colours: Floats


def line_segments(strokes: Iterable[tuple[ArrayLike, ArrayLike]]) -> LineSegments:
    """Each stroke is (..., points, 3) places to join up, and RGBA colours that broadcast over them."""
    places, colours = [np.empty((0, 3))], [np.empty((0, 4))]
    for stroke, colour in strokes:
        points = np.asarray(stroke)
        ends = np.repeat(np.arange(points.shape[-2]), 2)[1:-1]
        places.append(points[..., ends, :].reshape(-1, 3))
        colours.append(np.broadcast_to(colour, (*points.shape[:-1], 4))[..., ends, :].reshape(-1, 4))
    return LineSegments(np.vstack(places).astype(np.float32), np.vstack(colours).astype(np.float32))


def resample_evenly(line: Floats, step: float) -> Floats:
    """Points along a line, whose first two columns are its plan."""
    along = np.cumsum([0, *np.linalg.norm(np.diff(line[:, :2], axis=0), axis=1)])
    stations = np.linspace(0, along[-1], int(along[-1] / step) + 2)
    return np.column_stack([np.interp(stations, along, column) for column in line.T])
