"""The figure's boot, on the ground at the origin with its toe towards -Y."""

import numpy as np

from ..easing import smoothstep
from ..lofting import STATION, Surface, even_angles, profile, rings, stroke, superellipse
from .detail import Detail
from .outfits import Paint

# The walking gains were tuned on this sole. Moving it a centimetre changes how a walk gathers speed.
_BOOT = (
    (0.0, 0.047, -0.182, 0.089, 0),
    (0.005, 0.05, -0.186, 0.092, 0),
    (0.022, 0.05, -0.186, 0.092, 0),  # the top of the sole
    (0.026, 0.047, -0.182, 0.088, 0),
    (0.046, 0.047, -0.176, 0.089, 0),
    (0.063, 0.045, -0.14, 0.085, 0),
    (0.08, 0.043, -0.088, 0.076, 0),
    (0.11, 0.042, -0.054, 0.064, 0),
    (0.165, 0.042, -0.042, 0.06, 0),
)
_CORNERS = {Detail.FULL: (1, 2, 3, 4), Detail.REDUCED: (2, 4), Detail.LOW: (4, 6)}
_SOLE_HEIGHT = 0.021
_SQUARENESS = 2.7
_HEEL_NARROWING, _BALL_Y, _HEEL_Y = 0.17, -0.09, 0.03
_TOE_SPRING, _TOE_YS = 0.007, (-0.13, -0.2)  # The sole curls up at the toe.
_LACE_HEIGHTS, _LACE_HALF_LENGTH, _LACE_WIDTH = np.linspace(0.072, 0.124, 6), 0.018, 0.0035


def boot(detail: Detail) -> Surface:
    """Return a laced boot with a rubber sole. It fits either foot."""
    surface = Surface()
    rows = profile(_BOOT, detail.spacing * 1.2, _CORNERS[detail])
    points = rings(rows, superellipse(even_angles(2 * round(detail.columns / 3.3)), _SQUARENESS))
    x, y, z = np.moveaxis(points, -1, 0)
    on_heel = smoothstep(y, _BALL_Y, _HEEL_Y)
    x *= 1 - _HEEL_NARROWING * on_heel * smoothstep(z, _BOOT[-2][STATION], _SOLE_HEIGHT)
    z += _TOE_SPRING * smoothstep(y, *_TOE_YS)
    is_sole = (rows[:-1, STATION, None] < _SOLE_HEIGHT) & detail.is_at_least(Detail.REDUCED)
    grid = surface.loft(points, np.where(is_sole, Paint.TRIM, Paint.BOOT))
    surface.cap(grid[0, ::-1], Paint.TRIM)
    surface.cap(grid[-1], Paint.TRIM)
    if detail is Detail.FULL:
        for height in _LACE_HEIGHTS:
            lace = (-_LACE_HALF_LENGTH, height), (_LACE_HALF_LENGTH, height)
            surface.decal(stroke(lace, _LACE_WIDTH), Paint.TRIM, 0.003)
    return surface
