"""What the figure wears on its head: a knitted hat, or a helmet and goggles."""

import numpy as np

from ...runtime.arrays import Floats
from ..easing import smoothstep
from ..lofting import STATION, Surface, even_angles, profile, rings, superellipse
from .detail import Detail
from .outfits import Paint

_HAT = (
    (1.664, 0.077, -0.091, 0.097, 0),
    (1.666, 0.085, -0.099, 0.105, 0),
    (1.698, 0.085, -0.097, 0.107, 0),  # the top of its turned-up brim
    (1.701, 0.081, -0.092, 0.104, 0),
    (1.726, 0.07, -0.075, 0.094, 0),
    (1.747, 0.045, -0.042, 0.067, 0),
    (1.756, 0.012, 0.002, 0.03, 0),
)
_HELMET = (
    (1.67, 0.076, -0.09, 0.096, 0),
    (1.669, 0.092, -0.109, 0.114, 0),
    (1.678, 0.095, -0.111, 0.118, 0),  # the top of its rim
    (1.7, 0.095, -0.106, 0.119, 0),
    (1.733, 0.083, -0.087, 0.104, 0),
    (1.758, 0.052, -0.05, 0.07, 0),
    (1.767, 0.012, -0.004, 0.022, 0),
)
_BRIM = 2
# How far the lower edge drops below its height at the forehead, at these degrees from the front
_HAT_EDGE = (0, 30, 60, 90, 180), (0, 0.003, 0.026, 0.076, 0.09)
_HELMET_EDGE = (0, 48, 64, 80, 105, 140, 180), (0, 0.004, 0.06, 0.108, 0.11, 0.088, 0.082)
_RIB_HEIGHT, _RIB_SHADE = 0.0012, 0.12
# The goggles' rows, from the cheeks to the forehead: the fraction of their height, and their standoff
_GOGGLES = np.array(
    [(0, -0.03), (0, -0.002), (0.1, 0), (0.37, 0.004), (0.63, 0.004), (0.9, 0), (1, -0.002), (1, -0.03)]
)
_GOGGLES_HALF_ANGLE, _GOGGLES_RADII = np.radians(66), (0.096, 0.115)
_GOGGLES_BOTTOM, _GOGGLES_TOP, _NOSE_NOTCH, _NOSE_HALF_WIDTH = 1.597, 1.671, 0.023, 0.02
_STRAP = (
    (1.619, 0.094, -0.11, 0.118, 0),
    (1.621, 0.098, -0.113, 0.122, 0),
    (1.657, 0.098, -0.113, 0.122, 0),
    (1.659, 0.094, -0.11, 0.118, 0),
)
_CHIN_STRAP = np.array([(0.079, 1.575), (0.067, 1.543), (0.051, 1.517), (0.024, 1.503)])  # X and Z
_CHIN_STRAP_YS, _CHIN_STRAP_WIDTH = (-0.012, -0.025, -0.04, -0.05), 0.014


def headgear(detail: Detail, has_helmet: bool) -> Surface:
    """Return a hat, or a helmet with goggles over the eyes."""
    surface = Surface()
    table, edge = (_HELMET, _HELMET_EDGE) if has_helmet else (_HAT, _HAT_EDGE)
    is_fine = detail.is_at_least(Detail.REDUCED)
    rows = (
        profile(table, 0.6 * detail.spacing, (1, _BRIM, _BRIM + 1))
        if is_fine
        else np.array(table)[[1, 2, 4, 5]]
    )
    is_ribbed = detail is Detail.FULL and not has_helmet
    angles = even_angles(detail.columns * (2 if is_ribbed else 1))
    points = rings(rows, superellipse(angles, 2.15))
    drops = np.interp(np.degrees(np.arccos(np.cos(angles))), *edge)
    lowest = table[_BRIM][STATION]
    points[..., 2] -= np.outer(smoothstep(rows[:, STATION], table[-2][STATION], lowest), drops)
    is_rim = has_helmet & is_fine & (np.arange(len(rows) - 1)[:, None] < _BRIM)
    grid = surface.loft(points, np.where(is_rim, Paint.TRIM, Paint.HAT))
    surface.cap(grid[-1], Paint.HAT)
    if is_ribbed:
        surface.displace(grid[:, ::2], _RIB_HEIGHT)
        surface.tints[grid[:, 1::2]] *= 1 - _RIB_SHADE
    if has_helmet:
        _add_goggles(surface, detail)
        if is_fine:
            surface.add_sheet(surface.add_vertices(_chin_strap()), Paint.TRIM)
    return surface


def _add_goggles(surface: Surface, detail: Detail) -> None:
    """Add a curved lens in a frame that is notched for the nose, and its strap round the helmet."""
    across = np.linspace(-1, 1, 2 * (detail.columns // 3) + 1)
    fractions, standoffs = _GOGGLES.T[..., None]
    standoffs = np.minimum(standoffs, np.where(np.abs(across) == 1, -0.008, 1))
    outline = superellipse(_GOGGLES_HALF_ANGLE * across, 2.3)
    x, y = ((radius + standoffs) * axis for radius, axis in zip(_GOGGLES_RADII, outline.T, strict=True))
    rounding = 0.016 * smoothstep(np.abs(across), 0.6, 1.15)
    bottom = _GOGGLES_BOTTOM + rounding + _NOSE_NOTCH * np.exp(-((x[2] / _NOSE_HALF_WIDTH) ** 2))
    z = bottom + fractions * (_GOGGLES_TOP - rounding / 2 - bottom)
    paints = np.full((len(_GOGGLES) - 1, len(across) - 1), Paint.TRIM)
    paints[2:-2, 1:-1] = Paint.LENS
    surface.add_sheet(surface.add_vertices(np.stack([x, y, z], axis=-1)), paints)
    start = 0.9 * _GOGGLES_HALF_ANGLE
    behind = superellipse(np.linspace(start, 2 * np.pi - start, detail.columns), 2.15)
    surface.add_sheet(surface.add_vertices(rings(np.array(_STRAP), behind)), Paint.TRIM)


def _chin_strap() -> Floats:
    """Return the (2, points, 3) edges of the strap that runs from ear to ear under the jaw."""
    left = np.insert(_CHIN_STRAP, 1, _CHIN_STRAP_YS, axis=1)
    middle = np.vstack([left, left[::-1] * (-1, 1, 1)])
    return np.array([middle, middle + (0, _CHIN_STRAP_WIDTH, 0)])
