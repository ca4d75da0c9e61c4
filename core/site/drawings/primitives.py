"""The shapes that sheets are made of, and their layers.

Positions are millimetres on the paper, from its bottom left corner, with Y up.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ...runtime.arrays import Floats

PAPER_WIDTH, PAPER_HEIGHT = 420, 297  # A3 landscape
SMALL, MEDIUM, LARGE = 1.8, 2.5, 3.5  # heights of capital letters, from ISO 3098
TICK_SIZE = 0.7  # how far a dimension's oblique stroke reaches along each axis
EXTENSION_OVERSHOOT = 1.0  # how far an extension line runs past its dimension line

Point = tuple[float, float]
Alignment = Literal["left", "centre", "right"]


@dataclass(frozen=True)
class Layer:
    """A CAD layer, which gives its shapes their colour and pen."""

    name: str
    color: str = "#000000"
    line_width: float = 0.18  # mm, one of the ISO 128 pens
    dashes: tuple[float, ...] = ()  # mm of line and of gap, in turn
    is_printed: bool = True


FRAME = Layer("FRAME", line_width=0.35)
NOTES = Layer("NOTES")
TABLES = Layer("TABLES")
GRID = Layer("GRID", "#c4c9cf", 0.13)
AXES = Layer("AXES")
DIMENSIONS = Layer("DIMENSIONS", line_width=0.13)
MINOR_CONTOURS = Layer("CONTOURS-MINOR", "#c2a582", 0.13)
MAJOR_CONTOURS = Layer("CONTOURS-MAJOR", "#96703f", 0.25)
EXISTING_CONTOURS = Layer("CONTOURS-EXISTING", "#6f6f6f", 0.13, (0.8, 0.6))
CONTOUR_LABELS = Layer("CONTOUR-LABELS", "#7a5426")
OUTLINES = Layer("FEATURE-OUTLINES", line_width=0.25)
NAMES = Layer("FEATURE-NAMES")
CENTRE_LINES = Layer("CENTRE-LINES", line_width=0.13, dashes=(4, 0.8, 0.6, 0.8))
SECTION_MARKS = Layer("SECTION-MARKS", "#0b5d2e", 0.25)
CROWDED_LABELS = Layer("CROWDED-LABELS", "#0b5d2e", is_printed=False)
EXISTING = Layer("GROUND-EXISTING", "#3d6b2a", 0.25, (1.6, 0.8))
DESIGN = Layer("GROUND-DESIGN", line_width=0.35)
CUT = Layer("CUT", "#f4a996")
FILL = Layer("FILL", "#9cc7e6")


@dataclass(frozen=True)
class Polyline:
    """An open or closed line. It is closed if it ends where it begins."""

    layer: Layer
    points: Floats  # (n, 2)
    elevation: float = 0.0  # metres, for a contour


@dataclass(frozen=True)
class Area:
    """A solid fill of whatever lies inside an odd number of the rings."""

    layer: Layer
    rings: list[Floats]
    color: str = ""  # in place of the layer's


@dataclass(frozen=True)
class Text:
    """One line of text. Its position is half way up its capital letters."""

    layer: Layer
    position: Point
    text: str
    height: float = SMALL
    alignment: Alignment = "centre"
    rotation: float = 0.0  # degrees anticlockwise
    is_masked: bool = False  # whether it hides the lines behind it


@dataclass(frozen=True)
class Dimension:
    """The horizontal or vertical distance between two points, in metres."""

    start: Point
    end: Point
    axis: int  # 0 measures along X, and 1 along Y
    line_at: float  # the dimension line's coordinate on the other axis
    text_position: Point  # of the text's centre
    template: str = "<>"  # the text, in which <> stands for the distance
    text_rotation: float = 0.0
    exaggeration: float = 1.0  # how many times longer the distance is drawn than the sheet's scale says

    @property
    def layer(self) -> Layer:
        """The layer of all dimensions."""
        return DIMENSIONS


Shape = Polyline | Area | Text | Dimension


@dataclass(frozen=True)
class Sheet:
    """One page of drawings at one scale. Later shapes cover earlier ones."""

    title: str
    subject: str  # the name of the feature that it shows, or empty for the whole site
    shapes: list[Shape] = field(default_factory=list)
    scale: int | None = None  # 500 for 1:500; a table has none
    exaggeration: int = 1  # of heights
    survey_corner: Point | None = None  # a plan's easting and northing at the paper's bottom left corner
    note: str = ""


def line(layer: Layer, *points: ArrayLike) -> Polyline:
    """Return the polyline through these points."""
    return Polyline(layer, np.array(points, float))


def rectangle(left: float, bottom: float, right: float, top: float) -> Floats:
    """Return the closed ring round a rectangle."""
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)], float)
