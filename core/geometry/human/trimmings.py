"""What is sewn or printed on the figure's clothes: zips, pockets and a start number.

Each is a line in X and Z, as seen from the front.
"""

import numpy as np

from ..lofting import Surface, stroke
from .outfits import Cut, Paint

_LIFT = 0.002  # off the cloth
# Lines, each with its width
_JACKET_ZIPS = (
    (((0, 0.905), (0, 1.495)), 0.009),
    (((0.125, 0.97), (0.1, 1.11)), 0.007),
    (((-0.125, 0.97), (-0.1, 1.11)), 0.007),
    (((0.05, 1.25), (0.05, 1.36)), 0.006),
    (((0.065, 0.7), (0.135, 0.71)), 0.007),  # on the thigh
)
_SUIT_ZIPS = (((0, 0.92), (0, 1.1)), 0.006), (((0, 1.43), (0, 1.495)), 0.006)
_SUIT_PATCHES = (  # the maker's marks and the tape on its seams, behind
    (((-0.05, 1.03), (0.05, 1.03)), 0.028),
    (((0.125, 0.74), (0.12, 0.56)), 0.014),
    (((-0.125, 0.74), (-0.12, 0.56)), 0.014),
    (((0.09, 0.4), (0.09, 0.3)), 0.03),
)
_BIB_BAND = ((-0.11, 1.145), (0.11, 1.145)), 0.02
_TWO_ARC = np.radians(np.linspace(165, -40, 10))
_TWO = np.vstack([np.column_stack([np.cos(_TWO_ARC) - 1.45, np.sin(_TWO_ARC) + 0.9]), (-2.3, -1.7)])
_START_NUMBER = _TWO, ((-2.55, -1.75), (-0.35, -1.75)), ((0.3, 1.9), (2.5, 1.9)), ((2.25, 1.8), (1, -2.05))
_NUMBER_SCALE, _NUMBER_HEIGHT, _NUMBER_STROKE = 0.03, 1.28, 0.018


def add_trimmings(surface: Surface, cut: Cut) -> None:
    """Add the zips to a clothed body, and to a suit its bib's print, in front and behind."""
    for path, width in _SUIT_ZIPS if cut.is_suit else _JACKET_ZIPS:
        surface.decal(stroke(path, width), Paint.TRIM, _LIFT)
    if cut.is_suit:
        for path, width in _SUIT_PATCHES:
            surface.decal(stroke(path, width), Paint.BIB, 2 * _LIFT, 1)
        for side in (-1, 1):
            surface.decal(stroke(*_BIB_BAND), Paint.JACKET, _LIFT, side)
            for line in _START_NUMBER:
                points = _NUMBER_SCALE * np.multiply(line, (-side, 1)) + (0, _NUMBER_HEIGHT)
                surface.decal(stroke(points, _NUMBER_STROKE), Paint.TRIM, _LIFT / 2, side)
