"""Building structures from instances of four unit shapes, called pieces.

An array of pieces is (n, 10). Each row is a centre, XYZ Euler angles, a size along each axis, and a shape.
The arguments of these functions broadcast against each other, so one call makes many pieces.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...runtime.arrays import Floats

BOX, CYLINDER, BALL, CONE = range(4)
CENTRE, ROTATION, SIZE, SHAPE = slice(0, 3), slice(3, 6), slice(6, 9), 9  # the columns
YAW, LENGTH = 5, 6  # the columns of the rotation about Z, and of the size along X
BOTH_SIDES = np.array([[-1.0], [1.0]])  # a factor on Y
Parts = Iterable[tuple[str, Floats]]  # pieces, under the name of the part that they belong to

_BEAM_OVERLAP = 0.01  # metres, which closes the joints of a rail
_FOUNDATION_DEPTH = 0.5  # metres
_MIN_COLUMN_HEIGHT = 0.1  # metres
_DEGREES_PER_SEGMENT = 40  # of a character's curves
_CHARACTER_PITCH = 1.5  # in character widths
_STROKE_WIDTH, _STROKE_OVERLAP = 0.15, 0.08  # of the text's height
_STROKE_DEPTH = 0.02  # metres


def xyz(x: Any, y: Any, z: Any) -> Floats:
    """Return (..., 3) vectors from components that broadcast against each other."""
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(float)


def make_pieces(centres: Any, sizes: Any, rotations: Any = (0, 0, 0), shape: int = BOX) -> Floats:
    """Return pieces with these centres, sizes and Euler angles."""
    rows = np.concatenate(np.broadcast_arrays(centres, rotations, sizes), axis=-1).reshape(-1, SHAPE)
    return np.column_stack([rows, np.full(len(rows), shape)])


def beams(starts: Any, ends: Any, width: Any, depth: Any) -> Floats:
    """Return boxes that run between points, `width` across and `depth` from top to bottom."""
    x, y, z = np.moveaxis(np.subtract(ends, starts), -1, 0)
    rotations = xyz(0, -np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x))
    lengths = np.sqrt(x**2 + y**2 + z**2) + _BEAM_OVERLAP
    return make_pieces(np.add(starts, ends) / 2, xyz(lengths, width, depth), rotations)


def rail(polylines: Floats, width: float, depth: float) -> Floats:
    """Return a beam for each segment of these (..., points, 3) polylines."""
    return beams(polylines[..., :-1, :], polylines[..., 1:, :], width, depth)


def upright(feet: Any, height: Any, width: Any, depth: Any = None, shape: int = BOX, yaw: Any = 0) -> Floats:
    """Return pieces that stand on these points, `width` along X and `depth`, by default the same, along Y."""
    sizes = xyz(width, width if depth is None else depth, height)
    return make_pieces(feet + xyz(0, 0, np.divide(height, 2)), sizes, xyz(0, 0, yaw), shape)


def columns_to_ground(tops: Floats, ground: Any, width: Any, depth: Any = None, shape: int = BOX) -> Floats:
    """Return upright pieces that reach from these points into the ground, deep enough for it to slope.

    `ground(x, y)` returns the ground's height. `width` and `depth` are as in `upright`.
    """
    x, y, z = np.moveaxis(tops, -1, 0)
    half_span = np.maximum(width, 0 if depth is None else depth) / 2
    bottoms = np.minimum(ground(x, y) - _FOUNDATION_DEPTH - half_span, z - _MIN_COLUMN_HEIGHT)
    return upright(xyz(x, y, bottoms), z - bottoms, width, depth, shape)


def _elliptic_arc(
    x: float, y: float, radius_x: float, radius_y: float, start: float, end: float
) -> list[tuple[float, float]]:
    """Return points round the centre (x, y), between two angles in degrees."""
    angles = np.radians(np.linspace(start, end, int(abs(end - start) / _DEGREES_PER_SEGMENT) + 2))
    return list(zip(x + radius_x * np.cos(angles), y + radius_y * np.sin(angles), strict=True))


# Each character is one polyline, one unit wide and two tall.
_STROKES: dict[str, Any] = {
    "0": _elliptic_arc(0.5, 1, 0.5, 1, 0, 360),
    "1": [(0.2, 1.6), (0.6, 2), (0.6, 0)],
    "2": [*_elliptic_arc(0.5, 1.5, 0.5, 0.5, 170, -35), (0, 0), (1, 0)],
    "3": _elliptic_arc(0.5, 1.52, 0.45, 0.48, 160, -90) + _elliptic_arc(0.5, 0.52, 0.5, 0.52, 90, -160)[1:],
    "4": [(0.75, 0), (0.75, 2), (0, 0.6), (1.05, 0.6)],
    "5": [(0.9, 2), (0.15, 2), *_elliptic_arc(0.45, 0.62, 0.55, 0.62, 130, -150)],
    "6": [(0.75, 2), *_elliptic_arc(0.5, 0.58, 0.5, 0.58, 150, 510)],
    "7": [(0, 2), (1, 2), (0.35, 0)],
    "8": _elliptic_arc(0.5, 1.53, 0.43, 0.47, -90, 270) + _elliptic_arc(0.5, 0.53, 0.5, 0.53, 90, 450)[1:],
    "9": [(0.25, 0), *_elliptic_arc(0.5, 1.42, 0.5, 0.58, -30, 330)],
    "K": [(0, 2), (0, 0), (0, 0.8), (1, 2), (0.3, 1.15), (1, 0)],
    "H": [(0, 2), (0, 0), (0, 1), (1, 1), (1, 2), (1, 0)],
    "S": _elliptic_arc(0.5, 1.5, 0.48, 0.5, 25, 270) + _elliptic_arc(0.5, 0.5, 0.5, 0.5, 90, -160)[1:],
    ".": [(0.4, 0), (0.6, 0)],
}


def lettering(text: str, centre: Floats, height: float, thickness: float) -> Floats:
    """Return beams that spell the text on both faces of a board, which is `thickness` thick along X."""
    left = (_CHARACTER_PITCH - 1 - _CHARACTER_PITCH * len(text)) / 2
    strokes = [np.add(_STROKES[letter], (left + _CHARACTER_PITCH * k, -1)) for k, letter in enumerate(text)]
    segments = np.vstack([np.stack([line[:-1], line[1:]], axis=1) for line in strokes]) * height / 2
    face = np.array([-1, 1])[:, None, None]  # The text is mirrored on the back, to read rightly from there.
    ends = centre + xyz(face * thickness / 2, face * segments[..., 0], segments[..., 1])
    pieces = beams(ends[..., 0, :], ends[..., 1, :], _STROKE_DEPTH, _STROKE_WIDTH * height)
    # A vertical stroke has no yaw of its own, but must lie flat on the board like the others.
    pieces[np.abs(np.sin(pieces[:, YAW])) < 0.5, YAW] = np.pi / 2
    pieces[:, LENGTH] += _STROKE_OVERLAP * height
    return pieces


def merge_parts(furniture: Sequence[dict[str, Floats]]) -> dict[str, Floats]:
    """Return the pieces of several splines, joined by the name of their part."""
    names = dict.fromkeys(name for parts in furniture for name in parts)
    return {
        name: np.vstack([parts[name] for parts in furniture if name in parts], dtype=np.float32)
        for name in names
    }
