"""Pieces: where the copies of a model stand, how they are turned, and how they are stretched.

An array of pieces is (n, 9). Each row is a position, XYZ Euler angles, and a scale along each axis, which is
the size of a unit shape. The arguments of these functions broadcast, so one call makes many pieces.
"""

from typing import Any

import numpy as np

from ...runtime.arrays import Floats

CENTRE, ROTATION, SIZE = slice(0, 3), slice(3, 6), slice(6, 9)  # the columns
PITCH, YAW, LENGTH, HEIGHT = 4, 5, 6, 8  # the columns of the rotations about Y and Z, and of two sizes
BOTH_SIDES = np.array([[-1.0], [1.0]])  # a factor on Y

_BEAM_OVERLAP = 0.01  # metres, which closes the joints of a rail
_FOUNDATION_DEPTH = 0.5  # metres
_MIN_COLUMN_HEIGHT = 0.1  # metres


def xyz(x: Any, y: Any, z: Any) -> Floats:
    """Return (..., 3) vectors from components that broadcast against each other."""
    vectors = np.empty((*np.broadcast(x, y, z).shape, 3))
    vectors[..., 0], vectors[..., 1], vectors[..., 2] = x, y, z
    return vectors


def rotate(points: Floats, angles: Floats) -> Floats:
    """Return (..., 3) points after rotating them about X, Y and Z in turn, by angles that broadcast."""
    columns = [points[..., axis] for axis in range(3)]
    for axis in range(3):
        if angles[..., axis].any():
            first, second = (axis + 1) % 3, (axis + 2) % 3
            cos, sin = np.cos(angles[..., axis]), np.sin(angles[..., axis])
            u, v = columns[first], columns[second]
            columns[first], columns[second] = u * cos - v * sin, u * sin + v * cos
    return xyz(*columns)


def make_pieces(centres: Any, sizes: Any = 1.0, rotations: Any = 0.0) -> Floats:
    """Return pieces with these centres, sizes and Euler angles."""
    pieces = np.empty((*np.broadcast(centres, sizes, rotations).shape[:-1], SIZE.stop))
    pieces[..., CENTRE], pieces[..., ROTATION], pieces[..., SIZE] = centres, rotations, sizes
    return pieces.reshape(-1, SIZE.stop)


def standing(positions: Any, yaws: Any = 0.0, pitches: Any = 0.0) -> Floats:
    """Return pieces at their true size, tipped about Y by their pitches and then turned about Z."""
    return make_pieces(positions, 1.0, xyz(0, pitches, yaws))


def as_places(pieces: Floats) -> Floats:
    """Return the X, Y, Z and heading of each piece, which is how people are placed."""
    return np.column_stack([pieces[:, CENTRE], pieces[:, YAW]])


def in_frame(pieces: Floats, origin: Floats, yaw: float) -> Floats:
    """Return pieces that were laid out about their own origin, turned by `yaw` and moved to `origin`."""
    centres = rotate(pieces[:, CENTRE], xyz(0, 0, yaw)) + origin
    return make_pieces(centres, pieces[:, SIZE], pieces[:, ROTATION] + (0, 0, yaw))


def beams(starts: Any, ends: Any, width: Any, depth: Any = None) -> Floats:
    """Return pieces whose X runs between points, `width` across and `depth`, by default the same, upwards."""
    x, y, z = np.moveaxis(np.subtract(ends, starts), -1, 0)
    rotations = xyz(0, -np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x))
    lengths = np.sqrt(x**2 + y**2 + z**2) + _BEAM_OVERLAP
    sizes = xyz(lengths, width, width if depth is None else depth)
    return make_pieces(np.add(starts, ends) / 2, sizes, rotations)


def rail(polylines: Floats, width: float, depth: float | None = None) -> Floats:
    """Return a beam for each segment of these (..., points, 3) polylines."""
    return beams(polylines[..., :-1, :], polylines[..., 1:, :], width, depth)


def panels(starts: Floats, ends: Floats, length: float) -> Floats:
    """Return the pieces that stretch a model, `length` long and centred on X, from each start to its end."""
    pieces = beams(starts, ends, 1.0)
    pieces[:, LENGTH] = (pieces[:, LENGTH] - _BEAM_OVERLAP) / length
    return pieces


def upright(feet: Any, height: Any, width: Any, depth: Any = None, yaw: Any = 0) -> Floats:
    """Return pieces that stand on these points, `width` along X and `depth`, by default the same, along Y."""
    sizes = xyz(width, width if depth is None else depth, height)
    return make_pieces(feet + xyz(0, 0, np.divide(height, 2)), sizes, xyz(0, 0, yaw))


def columns_to_ground(tops: Floats, ground: Any, width: Any, depth: Any = None) -> Floats:
    """Return upright pieces that reach from these points into the ground, deep enough for it to slope.

    `ground(x, y)` returns the ground's height. `width` and `depth` are as in `upright`.
    """
    x, y, z = np.moveaxis(tops, -1, 0)
    half_span = np.maximum(width, 0 if depth is None else depth) / 2
    bottoms = np.minimum(ground(x, y) - _FOUNDATION_DEPTH - half_span, z - _MIN_COLUMN_HEIGHT)
    return upright(xyz(x, y, bottoms), z - bottoms, width, depth)
