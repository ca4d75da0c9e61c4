"""Furniture as copies of four unit shapes. A piece is a row: its middle, XYZ Euler angles, size and shape."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...runtime.arrays import Floats

BOX, CYLINDER, BALL, CONE = range(4)
BOTH_SIDES = np.array([[-1.0], [1.0]])  # a factor on Y
Parts = Iterable[tuple[str, Floats]]  # pieces, under the name of the part that they belong to


def xyz(x: Any, y: Any, z: Any) -> Floats:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(float)


def placed(middles: Any, sizes: Any, turns: Any = (0, 0, 0), shape: int = BOX) -> Floats:
    rows = np.concatenate(np.broadcast_arrays(middles, turns, sizes), axis=-1).reshape(-1, 9)
    return np.column_stack([rows, np.full(len(rows), shape)])


def beams(starts: Any, ends: Any, width: Any, depth: Any) -> Floats:
    """Boxes between places, `width` across and `depth` from top to bottom."""
    x, y, z = np.moveaxis(np.subtract(ends, starts), -1, 0)
    turns = xyz(0, -np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x))
    return placed(np.add(starts, ends) / 2, xyz(np.sqrt(x**2 + y**2 + z**2) + 0.01, width, depth), turns)


def rail(places: Floats, width: float, depth: float) -> Floats:
    """Beams that join up places along the last axis but one."""
    return beams(places[..., :-1, :], places[..., 1:, :], width, depth)


def upright(feet: Any, height: Any, width: Any, depth: Any = None, shape: int = BOX, yaw: Any = 0) -> Floats:
    sizes = xyz(width, width if depth is None else depth, height)
    return placed(feet + xyz(0, 0, np.divide(height, 2)), sizes, xyz(0, 0, yaw), shape)


def down_to(tops: Floats, ground: Any, width: Any, depth: Any = None, shape: int = BOX) -> Floats:
    """Columns that reach into the ground, however it slopes under them."""
    x, y, z = np.moveaxis(tops, -1, 0)
    feet = np.minimum(ground(x, y) - 0.5 - np.maximum(width, 0 if depth is None else depth) / 2, z - 0.1)
    return upright(xyz(x, y, feet), z - feet, width, depth, shape)


def _curve(
    x: float, y: float, across: float, up: float, start: float, end: float
) -> list[tuple[float, float]]:
    angles = np.radians(np.linspace(start, end, int(abs(end - start) / 40) + 2))
    return list(zip(x + across * np.cos(angles), y + up * np.sin(angles), strict=True))


# Each character is one stroke, a unit wide and two tall.
_STROKES: dict[str, Any] = {
    "0": _curve(0.5, 1, 0.5, 1, 0, 360),
    "1": [(0.2, 1.6), (0.6, 2), (0.6, 0)],
    "2": [*_curve(0.5, 1.5, 0.5, 0.5, 170, -35), (0, 0), (1, 0)],
    "3": _curve(0.5, 1.52, 0.45, 0.48, 160, -90) + _curve(0.5, 0.52, 0.5, 0.52, 90, -160)[1:],
    "4": [(0.75, 0), (0.75, 2), (0, 0.6), (1.05, 0.6)],
    "5": [(0.9, 2), (0.15, 2), *_curve(0.45, 0.62, 0.55, 0.62, 130, -150)],
    "6": [(0.75, 2), *_curve(0.5, 0.58, 0.5, 0.58, 150, 510)],
    "7": [(0, 2), (1, 2), (0.35, 0)],
    "8": _curve(0.5, 1.53, 0.43, 0.47, -90, 270) + _curve(0.5, 0.53, 0.5, 0.53, 90, 450)[1:],
    "9": [(0.25, 0), *_curve(0.5, 1.42, 0.5, 0.58, -30, 330)],
    "K": [(0, 2), (0, 0), (0, 0.8), (1, 2), (0.3, 1.15), (1, 0)],
    "H": [(0, 2), (0, 0), (0, 1), (1, 1), (1, 2), (1, 0)],
    "S": _curve(0.5, 1.5, 0.48, 0.5, 25, 270) + _curve(0.5, 0.5, 0.5, 0.5, 90, -160)[1:],
    ".": [(0.4, 0), (0.6, 0)],
}


def lettering(words: str, middle: Floats, height: float, thickness: float) -> Floats:
    """On both faces of a board this thick that stands across the hill."""
    strokes = [
        np.add(_STROKES[each], (1.5 * k - 0.75 * len(words) + 0.25, -1)) for k, each in enumerate(words)
    ]
    ends = np.vstack([np.stack([each[:-1], each[1:]], axis=1) for each in strokes]) * height / 2
    face = np.array([-1, 1])[:, None, None]
    places = middle + xyz(face * thickness / 2, face * ends[..., 0], ends[..., 1])
    pieces = beams(places[..., 0, :], places[..., 1, :], 0.02, 0.15 * height)
    pieces[:, 5] = np.where(
        np.abs(np.sin(pieces[:, 5])) < 0.5, np.pi / 2, pieces[:, 5]
    )  # Upright strokes too.
    pieces[:, 6] += 0.08 * height
    return pieces
