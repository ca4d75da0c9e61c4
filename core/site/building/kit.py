"""The kit of pieces that are instanced on buildings: windows, doors, balconies, rafters and chimneys.

Lengths are metres. A piece hangs on a wall at Y = 0, and faces +Y, with X along the wall and Z up. A window's
origin is its middle, and that of a door or a balcony is on its floor.
"""

from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise, product

import numpy as np

MATERIALS = "Timber", "Shutter", "Frame", "Glass", "Curtain", "Masonry", "Metal", "Snow", "Leaves", "Flowers"
BAY = 2.8  # the width of a balcony, and of a set of rafters, before it is stretched
RAFTER_LENGTH = 0.6
WINDOW_SIZE = 1.1, 1.25

_SURROUND, _REVEAL = 0.1, 0.11  # the width of the boards round an opening, and how far they stand out
_SASH, _GLAZING_BAR = 0.055, 0.022
_DOOR_SIZE, _FRENCH_DOOR_SIZE = (1.05, 2.05), (1.3, 2.05)
_BALCONY_DEPTH, _RAIL_HEIGHT, _BALUSTERS = 1.15, 1.0, 16
_SLATS = 9  # in a louvred shutter
_CHIMNEY_HALF_SIZE, _CHIMNEY_HEIGHT = (0.32, 0.42), 1.45

Span = tuple[float, float]
Point = tuple[float, float, float]


@dataclass
class Piece:
    """A model of separate quads."""

    quads: list[list[Point]] = field(default_factory=list)
    materials: list[int] = field(default_factory=list)  # indices into `MATERIALS`

    def quad(self, material: str, *corners: Point) -> None:
        """Add a quad."""
        self.quads.append(list(corners))
        self.materials.append(MATERIALS.index(material))

    def panel(self, material: str, x: Span, y: float, z: Span) -> None:
        """Add an upright rectangle that faces outwards."""
        self.quad(material, (x[1], y, z[0]), (x[0], y, z[0]), (x[0], y, z[1]), (x[1], y, z[1]))

    def box(self, material: str, x: Span, y: Span, z: Span, taper: float = 0.0) -> None:
        """Add a box, whose top is drawn in by `taper`. It has no back if that would lie on the wall."""
        (x0, x1), (y0, y1) = sorted(x), sorted(y)
        low, high = (
            [(x0 + d, y0 + d, at), (x1 - d, y0 + d, at), (x1 - d, y1 - d, at), (x0 + d, y1 - d, at)]
            for d, at in ((0, z[0]), (taper, z[1]))
        )
        self.quad(material, *low[::-1])
        self.quad(material, *high)
        for side in range(0 if y0 else 1, 4):
            self.quad(material, low[side], low[(side + 1) % 4], high[(side + 1) % 4], high[side])

    def snow(self, x: Span, y: Span, z: float, depth: float) -> None:
        """Add a rounded pillow of snow."""
        rounding = min(depth / 2, (y[1] - y[0]) / 3)
        self.box("Snow", x, y, (z, z + depth / 2))
        self.box("Snow", x, y, (z + depth / 2, z + depth), taper=rounding)


def _opening(piece: Piece, width: float, z: Span, rows: int) -> None:
    """Add two glazed casements with curtains, which lie deep in a surround of boards."""
    half, outer = width / 2, width / 2 + _SURROUND
    piece.box("Timber", (-outer - 0.04, outer + 0.04), (0, _REVEAL + 0.04), (z[1], z[1] + _SURROUND))
    piece.box("Timber", (-outer - 0.04, outer + 0.04), (0, _REVEAL + 0.07), (z[0] - 0.06, z[0]))
    piece.panel("Glass", (-half, half), 0.012, z)
    for side in (-1, 1):
        piece.box("Timber", (side * half, side * outer), (0, _REVEAL), z)
        hem, head = side * half * 0.72, side * half * 0.35
        corners = (
            (side * half, 0.014, z[0]),
            (hem, 0.014, z[0]),
            (head, 0.014, z[1]),
            (side * half, 0.014, z[1]),
        )
        piece.quad("Curtain", *corners[::side])
    for x in (-half, -_SASH / 2, half - _SASH):
        piece.panel("Frame", (x, x + _SASH), 0.034, z)
    for row, height in enumerate(np.linspace(z[0] + _SASH / 2, z[1] - _SASH / 2, rows + 1).tolist()):
        thickness = _GLAZING_BAR if 0 < row < rows else _SASH
        piece.panel("Frame", (-half, half), 0.03, (height - thickness / 2, height + thickness / 2))


def _shutter(piece: Piece, x: Span, y: float, z: Span) -> None:
    """Add a louvred shutter."""
    piece.box("Shutter", x, (0, y), z)
    left, right = min(x) + 0.06, max(x) - 0.06
    heights = np.linspace(z[0] + 0.08, z[1] - 0.08, _SLATS + 1).tolist()
    for low, high in pairwise(heights):
        piece.quad(
            "Shutter", (right, y + 0.03, low), (left, y + 0.03, low), (left, y, high), (right, y, high)
        )


def _window(shutters: str, scale: float = 1.0) -> Piece:
    """Return a window whose shutters are "open", "closed" or "none"."""
    piece, (width, height) = Piece(), (scale * length for length in WINDOW_SIZE)
    z, outer = (-height / 2, height / 2), width / 2 + _SURROUND
    _opening(piece, width, z, rows=3 if scale == 1 else 2)
    for side in (-1, 1):
        if shutters == "open":
            _shutter(piece, (side * outer, side * (outer + width * 0.46)), 0.06, z)
        elif shutters == "closed":
            _shutter(piece, (side * 0.01, side * width / 2), 0.07, z)
    return piece


def _plain_window() -> Piece:
    """Return a window of three quads, for the viewport."""
    piece, (width, height) = Piece(), WINDOW_SIZE
    piece.panel("Shutter", (-width, width), 0.02, (-height / 2, height / 2))
    piece.panel("Frame", (-0.55 * width, 0.55 * width), 0.04, (-0.55 * height, 0.55 * height))
    piece.panel("Glass", (-0.45 * width, 0.45 * width), 0.06, (-0.45 * height, 0.45 * height))
    return piece


def _french_door() -> Piece:
    piece, (width, height) = Piece(), _FRENCH_DOOR_SIZE
    _opening(piece, width, (0.12, 0.12 + height), rows=4)
    return piece


def _door() -> Piece:
    """Return a boarded door with a pane, a step, a lantern and a canopy on brackets."""
    piece, (width, height) = Piece(), _DOOR_SIZE
    half, sill = width / 2, 0.2
    piece.box("Masonry", (-0.9, 0.9), (0, 0.8), (-0.6, sill))
    for left in np.linspace(-half, half, 6, endpoint=False).tolist():
        piece.box("Shutter", (left, left + width / 6 - 0.012), (0, 0.03), (sill, sill + height))
    piece.panel("Curtain", (-0.17, 0.17), 0.035, (1.5, 1.95))
    piece.box("Metal", (0.36, 0.4), (0, 0.09), (1.1, 1.3))
    piece.box("Timber", (-half - 0.2, half + 0.2), (0, 0.15), (sill + height, sill + height + 0.16))
    for side in (-1, 1):
        piece.box("Timber", (side * half, side * (half + 0.14)), (0, 0.13), (sill, sill + height))
        piece.box("Timber", (side * 0.8, side * 0.9), (0, 0.8), (2.36, 2.48))
    piece.box("Timber", (-1.05, 1.05), (0, 0.95), (2.48, 2.55))
    piece.box("Curtain", (0.92, 1.06), (0.06, 0.2), (1.85, 2.07))
    piece.box("Metal", (0.89, 1.09), (0, 0.23), (2.07, 2.14), taper=0.06)
    return piece


def _balcony() -> Piece:
    """Return one bay of a balcony: a deck on beams, and a balustrade of upright boards."""
    piece, half, front = Piece(), BAY / 2, _BALCONY_DEPTH
    piece.box("Timber", (-half, half), (0, front + 0.03), (-0.02, 0.08))
    piece.box("Timber", (-half, half), (front - 0.09, front + 0.06), (_RAIL_HEIGHT, _RAIL_HEIGHT + 0.07))
    for x in (-half / 2, half / 2):
        piece.box("Timber", (x - 0.07, x + 0.07), (0, front + 0.12), (-0.2, -0.02))
        piece.box("Timber", (x - 0.07, x + 0.07), (0, front / 2), (-0.38, -0.2))
    for left in np.linspace(-half, half, _BALUSTERS, endpoint=False).tolist():
        piece.panel(
            "Timber", (left + 0.02, left + BAY / _BALUSTERS - 0.02), front + 0.035, (-0.1, _RAIL_HEIGHT)
        )
    for side in (-1, 1):
        x = side * (half - 0.01)
        piece.box("Timber", (x, x - side * 0.08), (front - 0.08, front), (0.08, _RAIL_HEIGHT))
        piece.box("Timber", (x, x - side * 0.08), (0, front - 0.09), (_RAIL_HEIGHT, _RAIL_HEIGHT + 0.06))
        for y in np.linspace(0.05, front - 0.08, 6, endpoint=False).tolist():
            piece.quad(
                "Timber", (x, y, 0), (x, y + 0.13, 0), (x, y + 0.13, _RAIL_HEIGHT), (x, y, _RAIL_HEIGHT)
            )
    return piece


def _flower_box() -> Piece:
    """Return a trough of trailing geraniums, whose origin is the middle of its back's upper edge."""
    piece, random = Piece(), np.random.default_rng(0)
    piece.box("Timber", (-0.55, 0.55), (0, 0.2), (-0.18, 0))
    for material, count, size in (("Leaves", 45, 0.06), ("Flowers", 45, 0.04)):
        for middle in random.normal((0, 0.2, 0.02), (0.05, 0.05, 0.09), (count, 3)):
            axes = size * np.linalg.qr(random.standard_normal((3, 2)))[0].T
            corners = middle + (random.uniform(-0.52, 0.52), 0, 0) + np.vstack([axes, -axes]) * 1.4
            piece.quad(material, *map(tuple, corners.tolist()))
    return piece


def _woodpile() -> Piece:
    """Return split logs, stacked against the wall under a board."""
    piece, random = Piece(), np.random.default_rng(1)
    for column, row in product(range(11), range(5)):
        x, z, reach = 0.17 * (column + row % 2 / 2) - 1, 0.17 * row, random.uniform(0.4, 0.5)
        half = random.uniform(0.085, 0.115)
        ends = (x + half, z), (x, z - half), (x - half, z), (x, z + half)
        piece.quad("Frame", *((across, reach, up + 0.08) for across, up in ends))
    piece.box("Timber", (-1.08, 0.88), (0, 0.38), (-0.5, 0.85))
    piece.box("Metal", (-1.15, 0.95), (0, 0.58), (0.87, 0.89))
    return piece


def _beams(xs: list[float], width: float, depth: float) -> Piece:
    """Return beams that reach out from under a roof's edge, which is at Z = 0."""
    piece = Piece()
    for x in xs:
        piece.box("Timber", (x - width / 2, x + width / 2), (-0.1, RAFTER_LENGTH), (-0.12 - depth, -0.12))
    return piece


def _gutter() -> Piece:
    piece = Piece()
    piece.box("Metal", (-BAY / 2, BAY / 2), (0.005, 0.12), (-0.15, -0.05))
    return piece


def _chimney() -> Piece:
    """Return a chimney with a raised cap. Its origin is on the roof."""
    piece, (x, y), top = Piece(), _CHIMNEY_HALF_SIZE, _CHIMNEY_HEIGHT
    piece.box("Masonry", (-x, x), (-y, y), (-0.8, top))
    piece.box("Metal", (-0.7 * x, 0.7 * x), (-0.7 * y, 0.7 * y), (top, top + 0.2))
    piece.box("Metal", (-x - 0.1, x + 0.1), (-y - 0.1, y + 0.1), (top + 0.2, top + 0.26))
    return piece


def _icicles() -> Piece:
    """Return a bay's icicles, which hang from its gutter in bunches."""
    piece, random = Piece(), np.random.default_rng(2)
    for x in (random.uniform(-1, 1, (4, 1)) + random.normal(0, 0.16, (4, 5))).ravel().tolist():
        length = min(random.exponential(0.3) + 0.08, 1.1)
        half, top = 0.012 + 0.025 * length, -0.15
        for across, out in ((half, 0), (0, half)):
            ends = (x - across, 0.06 - out, top), (x + across, 0.06 + out, top)
            piece.quad("Snow", *ends, (x + 0.002, 0.06, top - length), (x, 0.062, top - length))
    return piece


def _bench() -> Piece:
    piece = Piece()
    piece.box("Timber", (-0.85, 0.85), (0.1, 0.55), (0.42, 0.48))
    piece.box("Timber", (-0.85, 0.85), (0.06, 0.1), (0.65, 0.9))
    for x in (-0.7, 0.62):
        piece.box("Timber", (x, x + 0.08), (0.02, 0.5), (-0.5, 0.42))
    return piece


def _skis() -> Piece:
    """Return pairs of skis that lean on the wall."""
    piece, random = Piece(), np.random.default_rng(3)
    for pair, material in enumerate(("Flowers", "Metal", "Frame", "Shutter", "Flowers")):
        lean, height = random.normal(0, 0.07), random.uniform(1.5, 1.85)
        for x in (0.36 * pair - 0.8, 0.36 * pair - 0.7):
            foot, tip = (x, 0.6, -0.3), (x + lean, 0.22, height)
            piece.quad(material, foot, (x + 0.08, *foot[1:]), (tip[0] + 0.08, *tip[1:]), tip)
    return piece


def _snow(x: float, y: Span, z: float, depth: float) -> Piece:
    piece = Piece()
    piece.snow((-x, x), y, z, depth)
    return piece


@cache
def pieces() -> dict[str, Piece]:
    """Return the kit by name. A piece's number is its place here, which is stored: add new ones last."""
    x, y = _CHIMNEY_HALF_SIZE
    return {
        "Plain Window": _plain_window(),
        "Window": _window("none"),
        "Shuttered Window": _window("open"),
        "Closed Window": _window("closed"),
        "Small Window": _window("none", scale=0.62),
        "French Door": _french_door(),
        "Door": _door(),
        "Balcony": _balcony(),
        "Flower Box": _flower_box(),
        "Woodpile": _woodpile(),
        "Rafters": _beams(((np.arange(4) - 1.5) * BAY / 4).tolist(), 0.1, 0.15),
        "Purlin": _beams([0.0], 0.18, 0.3),
        "Gutter": _gutter(),
        "Chimney": _chimney(),
        "Snow on Chimney": _snow(x + 0.11, (-y - 0.11, y + 0.11), _CHIMNEY_HEIGHT + 0.26, 0.24),
        "Snow on Door": _snow(1.07, (0.01, 0.98), 2.55, 0.22),
        "Snow on Balcony": _snow(
            BAY / 2, (_BALCONY_DEPTH - 0.1, _BALCONY_DEPTH + 0.07), _RAIL_HEIGHT + 0.07, 0.1
        ),
        "Icicles": _icicles(),
        "Bench": _bench(),
        "Skis": _skis(),
    }
