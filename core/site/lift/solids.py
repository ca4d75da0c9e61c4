"""Joining painted pieces into one mesh with several materials, for stations and carriers.

A *piece* is a row from `hill.pieces`: a centre, XYZ Euler angles, a size and a shape. A *painted* one has its
finish in one more column. Blender's own process loads this module, so it imports only numpy.
"""

from typing import Any, NamedTuple

import numpy as np

from ...geometry.quad_mesh import QuadMesh, grid_mesh, join_meshes
from ...runtime.arrays import Floats, Integers
from ..hill.pieces import BOX, CENTRE, CYLINDER, ROTATION, SHAPE, SIZE, YAW, xyz

FINISH = SHAPE + 1  # the column
# The first finish is the material of the part itself, such as Chairs. These name the others' materials.
FINISH_NAMES = "Steel", "Rubber", "Glass", "Paint", "Concrete", "Timber"
OWN, STEEL, RUBBER, GLASS, PAINT, CONCRETE, TIMBER = range(len(FINISH_NAMES) + 1)
# More shapes, which only painted pieces can have: a box with round corners, its cap, and a hipped roof.
ROUNDED, DOME, HIP = range(4, 7)

_SIDES = 16
_ROUNDED_EXPONENT = 0.4  # of a superellipse. 1 is a circle, and 0 a square.


class Model(NamedTuple):
    """A mesh with a finish for each face."""

    mesh: QuadMesh
    finishes: Integers


def painted(finish: int, *pieces: Floats) -> Floats:
    """Return all these pieces, with this finish."""
    rows = np.vstack(pieces)
    return np.column_stack([rows, np.full(len(rows), finish)])


def placed(pieces: Floats, positions: Any, yaws: Any, pitches: Any = 0.0) -> Floats:
    """Return a copy of the pieces at each position, tipped about Y by its pitch and then turned about Z.

    Pieces that are to be tipped must have no yaw of their own.
    """
    positions = np.reshape(positions, (-1, 1, 3))
    angles = np.reshape(xyz(0, pitches, yaws), (-1, 1, 3))
    copies = np.tile(pieces, (len(positions), 1, 1))
    copies[..., CENTRE] = _rotated(copies[..., CENTRE], angles) + positions
    copies[..., ROTATION.start + 1 : YAW + 1] += angles[..., 1:]
    return copies.reshape(-1, pieces.shape[1])


def model_of(pieces: Floats) -> Model:
    """Return the mesh of some painted pieces."""
    meshes, finishes = [], []
    for shape in np.unique(pieces[:, SHAPE]):
        unit = _UNIT_SHAPES[int(shape)]
        rows = pieces[pieces[:, SHAPE] == shape, None]
        vertices = _rotated(unit.vertices * rows[..., SIZE], rows[..., ROTATION]) + rows[..., CENTRE]
        quads = unit.quads + len(unit.vertices) * np.arange(len(rows))[:, None, None]
        meshes.append(QuadMesh(vertices.reshape(-1, 3), quads.reshape(-1, 4)))
        finishes.append(np.repeat(rows[:, 0, FINISH].astype(int), len(unit.quads)))
    return Model(join_meshes(*meshes), np.concatenate(finishes))


def _rotated(points: Floats, angles: Floats) -> Floats:
    """Return (..., 3) points after rotating them about X, Y and Z in turn, by angles that broadcast."""
    columns = list(np.moveaxis(points, -1, 0))
    for axis in range(3):
        first, second = (axis + 1) % 3, (axis + 2) % 3
        cos, sin = np.cos(angles[..., axis]), np.sin(angles[..., axis])
        u, v = columns[first], columns[second]
        columns[first], columns[second] = u * cos - v * sin, u * sin + v * cos
    return xyz(*columns)


def _loft(outline: Floats, rings: list[tuple[float, float]]) -> QuadMesh:
    """Return a closed mesh through copies of an anticlockwise outline, each with its Z and its scale."""
    sides = len(outline)
    vertices = np.array([np.column_stack([scale * outline, np.full(sides, z)]) for z, scale in rings])
    indices = np.arange(len(rings) * sides).reshape(-1, sides)
    wrapped = np.column_stack([indices, indices[:, 0]]).T
    walls = wrapped.ravel()[grid_mesh(np.zeros((*wrapped.shape, 3))).quads]
    strip = np.arange(sides // 2 - 1)
    cap = np.column_stack([strip, strip + 1, sides - 2 - strip, sides - 1 - strip])
    return QuadMesh(vertices.reshape(-1, 3), np.vstack([walls, cap[:, ::-1], cap + indices[-1, 0]]))


_ANGLES = (np.arange(_SIDES) + 0.5) * 2 * np.pi / _SIDES
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_SUPERELLIPSE = np.sign(_CIRCLE) * np.abs(_CIRCLE) ** _ROUNDED_EXPONENT / 2
_SQUARE = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) / 2
_PRISM = [(-0.5, 1.0), (0.5, 1.0)]
_UNIT_SHAPES = {
    BOX: _loft(_SQUARE, _PRISM),
    CYLINDER: _loft(_CIRCLE / 2, _PRISM),
    ROUNDED: _loft(_SUPERELLIPSE, _PRISM),
    DOME: _loft(_SUPERELLIPSE, [(-0.5, 1.0), (0.0, 0.95), (0.35, 0.84), (0.5, 0.66)]),
    HIP: _loft(_SQUARE, [(-0.5, 1.0), (-0.38, 1.0), (0.5, 0.25)]),
}
