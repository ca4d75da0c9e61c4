"""Lettering for signs, in a single-stroke typeface of capitals and digits."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...geometry.quad_mesh import QuadMesh, grid_mesh, join_meshes
from ...runtime.arrays import Floats
from .model import Finish, Model, fine, join, model_of, moved, painted
from .pieces import BOTH_SIDES, xyz
from .solids import boxes

Stroke = list[tuple[float, float]]

_DEGREES_PER_SEGMENT = 30
_GAP = 0.62  # in the units of `_GLYPHS`
_SPACE_WIDTH = 0.4
_MIN_MITRE_COSINE = 0.6  # A sharper corner is blunted.
_LAYER = 0.0005  # metres from one stroke of a character to the next, so that no two faces coincide
_RELIEF = 0.004  # metres from a board to its text
_TEXT_FRACTIONS = 0.8, 0.44  # of a board's width and height, which its text may fill
_MAX_CHARACTERS = 28
# Blender's names for new curves, and the number that it gives to a copy
_NOT_A_NAME = re.compile(r"^(B.zier|Nurbs)?(Curve|Path|Circle)(\.\d+)?$|\.\d{3}$")
_WITHOUT_ACCENT = str.maketrans({"Ø": "O", "Æ": "AE", "Œ": "OE", "Ł": "L", "Đ": "D", "_": " "})


class Font(NamedTuple):
    """A cut of the typeface."""

    weight: float = 0.28  # the width of its strokes, in the units of `_GLYPHS`
    slant: float = 0.0  # the gradient by which its stems lean
    width: float = 1.0  # a factor on its characters'


REGULAR, LIGHT, BOLD_ITALIC, BOLD_WIDE = (
    Font(),
    Font(0.18, 0, 1.15),
    Font(0.46, 0.25, 1.1),
    Font(0.48, 0, 1.5),
)


def _arc(x: float, y: float, radius_x: float, radius_y: float, start: float, end: float) -> Stroke:
    """Return points on an ellipse round the centre (x, y), between two angles in degrees."""
    angles = np.radians(np.linspace(start, end, int(abs(end - start) / _DEGREES_PER_SEGMENT) + 2))
    return list(zip(x + radius_x * np.cos(angles), y + radius_y * np.sin(angles), strict=True))


_STEM: Stroke = [(0, -0.15), (0, 2.15)]
_BOWL: Stroke = [(0, 2), *_arc(0.55, 1.45, 0.55, 0.55, 90, -90), (0, 0.9)]
_OVAL = _arc(0.62, 1, 0.62, 1.02, 0, 360)
# Each character is some polylines, two units tall.
_GLYPHS: dict[str, list[Stroke]] = {
    "0": [_arc(0.5, 1, 0.5, 1, 0, 360)],
    "1": [[(0, 1.6), (0.5, 2), (0.5, -0.15)]],
    "2": [[*_arc(0.5, 1.5, 0.5, 0.5, 170, -35), (0, 0)], [(-0.1, 0), (1.1, 0)]],
    "3": [_arc(0.5, 1.52, 0.45, 0.48, 160, -90), _arc(0.5, 0.52, 0.5, 0.52, 90, -160)],
    "4": [[(0.8, -0.15), (0.8, 2.1)], [(0.75, 2), (0, 0.55), (1.15, 0.55)]],
    "5": [[(0.95, 2), (0.15, 2), (0.08, 1)], _arc(0.45, 0.62, 0.55, 0.62, 130, -150)],
    "6": [[(0.75, 2.1), (0.06, 0.85)], _arc(0.5, 0.58, 0.5, 0.58, 0, 360)],
    "7": [[(0, 2), (1, 2), (0.35, -0.12)]],
    "8": [_arc(0.5, 1.53, 0.43, 0.47, 0, 360), _arc(0.5, 0.53, 0.5, 0.53, 0, 360)],
    "9": [[(0.25, -0.1), (0.94, 1.15)], _arc(0.5, 1.42, 0.5, 0.58, 0, 360)],
    "A": [[(0, -0.12), (0.65, 2.12)], [(0.65, 2.12), (1.3, -0.12)], [(0.2, 0.55), (1.1, 0.55)]],
    "B": [
        _STEM,
        [(0, 2), *_arc(0.55, 1.53, 0.47, 0.47, 90, -90)],
        [(0, 1.06), *_arc(0.57, 0.53, 0.53, 0.53, 90, -90), (0, 0)],
    ],
    "C": [_arc(0.65, 1, 0.65, 1.02, 42, 318)],
    "D": [_STEM, [(0, 2), *_arc(0.4, 1, 0.75, 1, 90, -90), (0, 0)]],
    "E": [[(1.05, 2), (0, 2), (0, 0), (1.05, 0)], [(0, 1.03), (0.9, 1.03)]],
    "F": [[(1.05, 2), (0, 2), (0, -0.15)], [(0, 1), (0.9, 1)]],
    "G": [[*_arc(0.65, 1, 0.65, 1.02, 42, 335), (1.24, 0.92), (0.65, 0.92)]],
    "H": [_STEM, [(1.1, -0.15), (1.1, 2.15)], [(0, 1.03), (1.1, 1.03)]],
    "I": [_STEM],
    "J": [[(0.85, 2.15), *_arc(0.4, 0.5, 0.45, 0.5, 0, -160)]],
    "K": [_STEM, [(0, 0.7), (1.05, 2.08)], [(0.4, 1.2), (1.1, -0.1)]],
    "L": [[(0, 2.15), (0, 0), (1, 0)]],
    "M": [_STEM, [(0.03, 2.1), (0.75, 0.4)], [(0.75, 0.4), (1.47, 2.1)], [(1.5, -0.15), (1.5, 2.15)]],
    "N": [_STEM, [(0.03, 2.08), (1.12, -0.08)], [(1.15, -0.15), (1.15, 2.15)]],
    "O": [_OVAL],
    "P": [_STEM, _BOWL],
    "Q": [_OVAL, [(0.7, 0.5), (1.3, -0.15)]],
    "R": [_STEM, _BOWL, [(0.55, 0.9), (1.1, -0.1)]],
    "S": [_arc(0.53, 1.5, 0.5, 0.5, 25, 270) + _arc(0.53, 0.5, 0.53, 0.5, 90, -160)[1:]],
    "T": [[(0, 2), (1.25, 2)], [(0.625, 2), (0.625, -0.15)]],
    "U": [[(0, 2.15), *_arc(0.56, 0.58, 0.56, 0.6, 180, 360), (1.12, 2.15)]],
    "V": [[(0, 2.12), (0.62, -0.12)], [(0.62, -0.12), (1.24, 2.12)]],
    "W": [[(x, 2.12), (foot, -0.12)] for x, foot in ((0, 0.45), (0.92, 0.45), (0.92, 1.39), (1.84, 1.39))],
    "X": [[(0, -0.1), (1.15, 2.1)], [(0, 2.1), (1.15, -0.1)]],
    "Y": [[(0, 2.1), (0.6, 0.9), (0.6, -0.15)], [(1.2, 2.1), (0.6, 0.9)]],
    "Z": [[(0, 2), (1.15, 2)], [(1.05, 1.95), (0.1, 0.05)], [(0, 0), (1.15, 0)]],
    "-": [[(0, 0.85), (0.65, 0.85)]],
    ".": [[(0, 0), (0.3, 0)]],
    " ": [],
}


def legible(text: str) -> str:
    """Return a text in capitals, without accents or any character that cannot be drawn. It may be empty."""
    plain = unicodedata.normalize("NFKD", text.upper().translate(_WITHOUT_ACCENT))
    return "".join(filter(_GLYPHS.__contains__, plain))[:_MAX_CHARACTERS].strip()


def title_of(object_name: str) -> str:
    """Return the `legible` text for the signs of something that is built along a curve. It may be empty."""
    return legible(_NOT_A_NAME.sub("", object_name))


def _ribbon(stroke: Stroke, left: float, layer: int, weight: float) -> QuadMesh:
    """Return a flat strip along a stroke, with mitred corners. It faces -X, so the text runs along -Y."""
    # Points in the plane are complex numbers here, so a factor of 1j turns one to the left.
    points = np.array(stroke) @ (1, 1j) + left - 1j
    steps = np.diff(points) / np.abs(np.diff(points))
    bisectors = np.r_[steps[0], (steps[1:] + steps[:-1]) / 2, steps[-1]]
    mitres = 1j * bisectors / np.abs(bisectors) / np.maximum(np.abs(bisectors), _MIN_MITRE_COSINE)
    edges = points[:, None] + mitres[:, None] * (-weight / 2, weight / 2)
    return grid_mesh(xyz(-layer * _LAYER, -edges.real, edges.imag))


@lru_cache(maxsize=512)
def lettering(text: str, height: float, max_width: float = np.inf, font: Font = REGULAR) -> Model:
    """Return a `legible` text that is not empty, about the origin and facing -X. It shrinks to fit."""
    ribbons, left = [], 0.0
    for character in text:
        strokes = _GLYPHS[character]
        ribbons += [_ribbon(stroke, left, layer, font.weight) for layer, stroke in enumerate(strokes)]
        left += max((x for stroke in strokes for x, _ in stroke), default=_SPACE_WIDTH) + _GAP
    vertices, quads = join_meshes(*ribbons)
    scale = min(height / 2, max_width / (left * font.width))
    centred: Floats = (vertices + (0, (left - _GAP) / 2, 0)) * (1, scale * font.width, scale)
    centred[:, 1] -= font.slant * centred[:, 2]
    return model_of(QuadMesh(centred, quads), is_smooth=False)


def on_both_faces(model: Model, thickness: float) -> Model:
    """Return something flat that faces -X on both faces of a board, which is `thickness` thick along X."""
    offset = thickness / 2 + _RELIEF
    return moved(model, xyz([-offset, offset], 0, 0), xyz(0, 0, [0, np.pi]))


@lru_cache(maxsize=128)
def signboard(
    text: str,
    width: float,
    height: float,
    ground: Finish,
    ink: Finish = Finish.WHITE_PAINT,
    font: Font = REGULAR,
) -> Model:
    """Return a board about the origin, across X, with a `legible` text on both faces in renders."""
    thickness = 0.03
    words = lettering(text, _TEXT_FRACTIONS[1] * height, _TEXT_FRACTIONS[0] * width, font)
    board = painted(ground, boxes((0, 0, 0), (thickness, width, height)))
    corners = xyz(0, (width / 2 - 0.035) * BOTH_SIDES, (height / 2 - 0.035) * BOTH_SIDES.T)
    bolts = painted(Finish.GREASE, boxes(corners, (thickness + 0.012, 0.016, 0.016)))
    return join(board, fine(bolts, painted(ink, on_both_faces(words, thickness))))
