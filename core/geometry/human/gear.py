"""What people carry: a hood, a rucksack, skis, poles and flags. Each is in the figure's axes, at rest."""

import numpy as np
from numpy.typing import ArrayLike

from ...runtime.arrays import Floats
from ..lofting import Surface, Table, even_angles, profile, rings, superellipse
from ..transforms import Z, compose, normalized, rotation_between, transform_points
from .detail import Detail
from .outfits import Paint

SKI_STANDING_HEIGHT = 0.04  # of a boot's sole above the snow
POLE_LENGTH = 1.15  # below the fist

_HOOD = (
    (1.35, 0.03, 0.11, 0.135, 0),
    (1.39, 0.1, 0.08, 0.18, 0),
    (1.46, 0.135, 0.02, 0.195, 0),
    (1.52, 0.125, -0.02, 0.16, 0),
    (1.545, 0.095, 0.0, 0.12, 0),
)
_RUCKSACK = (
    (0.99, 0.08, 0.1, 0.19, 0),
    (1.02, 0.135, 0.08, 0.26, 0),
    (1.2, 0.145, 0.08, 0.285, 0),
    (1.36, 0.12, 0.09, 0.25, 0),
    (1.41, 0.06, 0.11, 0.19, 0),
)
# A plank's cross-sections: Y, half the width, the height of the underside, the thickness and the paint
_ALPINE_SKI = (
    (-0.98, 0.02, 0.075, 0.005, Paint.BIB),
    (-0.94, 0.052, 0.045, 0.006, Paint.BIB),
    (-0.86, 0.062, 0.014, 0.007, Paint.SKI),
    (-0.75, 0.059, 0.004, 0.01, Paint.SKI),
    (-0.4, 0.046, 0.004, 0.016, Paint.TRIM),
    (0.25, 0.043, 0.004, 0.016, Paint.SKI),
    (0.64, 0.055, 0.004, 0.008, Paint.BIB),
    (0.72, 0.048, 0.018, 0.006, Paint.BIB),
)
_ALPINE_BINDING = (
    (-0.28, 0.025, 0.02, 0.015, Paint.METAL),
    (-0.2, 0.036, 0.02, 0.055, Paint.TRIM),
    (-0.18, 0.034, 0.02, 0.02, Paint.TRIM),
    (0.085, 0.034, 0.02, 0.02, Paint.METAL),
    (0.1, 0.032, 0.02, 0.075, Paint.TRIM),
    (0.21, 0.024, 0.02, 0.09, Paint.TRIM),
)
# A section's corners, as fractions of its half width and thickness. They are doubled to keep the edges crisp.
_LEFT_CORNERS = np.array([(-0.85, 0), (-0.93, 0), (-1, 0.1), (-1, 0.9), (-0.93, 1), (-0.85, 1)])
_CORNERS = np.vstack([_LEFT_CORNERS, _LEFT_CORNERS[::-1] * (-1, 1)])
# A staff's rings: the distance from the fist, the radius, and the paint up to the next
_SKI_POLE = (
    (-0.085, 0.019, Paint.TRIM),
    (0.07, 0.016, Paint.TRIM),
    (0.08, 0.01, Paint.SKI),
    (0.45, 0.01, Paint.METAL),
    (POLE_LENGTH - 0.1, 0.007, Paint.TRIM),
    (POLE_LENGTH - 0.09, 0.04, Paint.TRIM),
    (POLE_LENGTH - 0.08, 0.006, Paint.TRIM),
    (POLE_LENGTH, 0.004, Paint.TRIM),
)
_FLAGSTAFF_LENGTH, _FLAG_SIZE = 1.5, (1.2, 0.85)
_FLAG_LINES = (0, 0.27, 0.45, 0.7, 1), (0, 0.38, 0.62, 1)  # The second strip each way is its cross.
_FLAG_DROOP, _FLAG_RIPPLE = 0.3, 0.1


def _pouch(table: Table, paint: Paint, detail: Detail) -> Surface:
    """Return a closed, rounded loft."""
    surface = Surface()
    outline = superellipse(even_angles(2 * detail.columns // 3), 2.6)
    grid = surface.loft(rings(profile(table, detail.spacing), outline), paint)
    surface.cap(grid[0, ::-1], paint)
    surface.cap(grid[-1], Paint.TRIM)
    return surface


def hood(detail: Detail) -> Surface:
    """Return a jacket's hood, which lies behind the neck."""
    return _pouch(_HOOD, Paint.PANEL, detail)


def rucksack(detail: Detail) -> Surface:
    """Return a day pack."""
    return _pouch(_RUCKSACK, Paint.FLAG, detail)


def planks(*tables: Table) -> Surface:
    """Return the parts of a ski, each from a table of its cross-sections along Y."""
    surface = Surface()
    across, up = _CORNERS.T
    for table in tables:
        y, half_width, underside, thickness, paints = np.array(table, float).T[..., None]
        points = np.stack(np.broadcast_arrays(half_width * across, y, underside + thickness * up), axis=-1)
        grid = surface.loft(points, paints[:-1].astype(int))
        surface.cap(grid[0, ::-1], int(paints[0, 0]))
        surface.cap(grid[-1], int(paints[-1, 0]))
    return surface


def alpine_ski() -> Surface:
    """Return a ski with its binding, on the snow under an ankle at the origin. Its tip is towards -Y."""
    return planks(_ALPINE_SKI, _ALPINE_BINDING)


def _staff(table: Table, fist: Floats, direction: ArrayLike, sides: int) -> Surface:
    """Return a turned shaft that runs from a fist in this direction."""
    surface = Surface()
    along, radii, paints = np.array(table, float).T
    points = rings(
        np.column_stack([along, radii, -radii, radii, 0 * along]), superellipse(even_angles(sides))
    )
    frame = compose(rotation_between(Z, normalized(np.asarray(direction, float))), fist)
    placed = transform_points(frame, points.reshape(-1, 3)).reshape(points.shape)
    surface.cap(surface.loft(placed, paints[:-1, None].astype(int))[0, ::-1], Paint.TRIM)
    return surface


def ski_pole(fist: Floats, direction: ArrayLike) -> Surface:
    """Return a ski pole with its grip and its basket, whose tip lies in this direction from a fist."""
    return _staff(_SKI_POLE, fist, direction, sides=6)


def flag(fist: Floats) -> Surface:
    """Return a supporter's flag with a cross, on a staff that rises from a fist."""
    surface = _staff(((-0.2, 0.012, Paint.TRIM), (_FLAGSTAFF_LENGTH, 0.012, Paint.TRIM)), fist, Z, sides=3)
    out, down = np.meshgrid(*_FLAG_LINES)
    width, height = _FLAG_SIZE
    z = _FLAGSTAFF_LENGTH - height * down - _FLAG_DROOP * out**2
    cloth = np.stack([-width * out, _FLAG_RIPPLE * np.sin(9 * out + 2 * down) * out + 0.4 * out, z], axis=-1)
    rows, columns = np.indices(out[1:, 1:].shape)
    paints = np.where((rows == 1) | (columns == 1), Paint.BIB, Paint.FLAG)
    surface.add_sheet(surface.add_vertices(fist + cloth), paints)
    return surface
