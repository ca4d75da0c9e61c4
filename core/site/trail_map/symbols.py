"""The symbols of grades and the pictograms of lifts, each drawn round the origin."""

import numpy as np

from ..resort.regions import Sign
from .shapes import WHITE, Path, circle, rounded_box

_DIAMOND = np.array([(0, -0.62), (0.5, 0), (0, 0.62), (-0.5, 0), (0, -0.62)])
_NARROW_DIAMOND = _DIAMOND * (0.85, 1)
_SYMBOLS = {  # for a size of 1
    "circle": [circle(1)],
    "square": [rounded_box(0.9, 0.9, 0.02)],
    "diamond": [_DIAMOND],
    "double diamond": [_NARROW_DIAMOND - (0.44, 0), _NARROW_DIAMOND + (0.44, 0)],
    "oval": [rounded_box(1.5, 0.8, 0.4)],
}
# A pictogram's strokes are lists of X, Y, X, Y..., in a square from -10 to 10.
_ROPE: list[float] = [-7, -5, 7, -8]
_CABIN = [[0, -6.5, 0, -2], [-3, -2, 3, -2, 4.5, 2, 3, 7, -3, 7, -4.5, 2, -3, -2], [-4.5, 2, 4.5, 2]]
_PICTOGRAMS: dict[str, list[list[float]]] = {
    "CHAIR_LIFT": [_ROPE, [0, -6.5, 0, -3, -3.5, -1, -3, 5.5, 4, 5.5, 5, 7]],
    "GONDOLA": [_ROPE, *_CABIN],
    "CABLE_CAR": [
        _ROPE,
        [-3, -1, 0, -6.5, 3, -1],
        [-7, -1, 7, -1, 7, 6.5, -7, 6.5, -7, -1],
        [-7, 2.5, 7, 2.5],
    ],
    "MIXED_LIFT": [_ROPE, [-4, -5.6, -4, 0, -7, 0, -7, 6, -1, 6, -1, 0, -4, 0], [3, -7, 3, 4, 7, 4]],
    "T_BAR": [_ROPE, [0, -6.5, 0, 6], [-5, 6, 5, 6]],
    "J_BAR": [_ROPE, [2, -7, 2, 4, 0, 6.5, -4, 6.5]],
    "PLATTER": [_ROPE, [0, -6.5, 0, 3], [0, 3, 3, 5, 0, 7, -3, 5, 0, 3]],
    "DRAG_LIFT": [_ROPE, [3, -7, -2, 4], [-6, 7, 5, 4]],
    "ROPE_TOW": [[-7, 2, 7, -3], [-3, 0.6, -3, 5], [3, -1.6, 3, 3]],
    "MAGIC_CARPET": [[-7, 4, 7, 0, 7, 3, -7, 7, -7, 4], [-4, -2, 4, -5, 0, -7]],
}
_PICTOGRAM_SIZE, _PEN_WIDTH = 22, 1.7  # in the units of the strokes


def symbol_width(sign: Sign, size: float) -> float:
    """Return the width of a grade's symbol of this size."""
    return size * float(np.ptp(np.concatenate(_SYMBOLS[sign.symbol])[:, 0]))


def grade_symbol(sign: Sign, size: float) -> list[Path]:
    """Return a grade's symbol, about this high, with a white rim."""
    return [Path([ring * size for ring in _SYMBOLS[sign.symbol]], WHITE, size / 8, sign.color)]


def lift_pictogram(lift_type: str, color: str, size: float) -> list[Path]:
    """Return a lift's pictogram, in white on a coloured square."""
    unit = size / _PICTOGRAM_SIZE
    strokes = [np.reshape(stroke, (-1, 2)) * unit for stroke in _PICTOGRAMS[lift_type]]
    return [Path([rounded_box(size, size, size / 5)], fill=color), Path(strokes, WHITE, _PEN_WIDTH * unit)]
