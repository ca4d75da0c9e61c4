"""The shapes that are drawn over a panorama. Lengths are mm from the paper's top left corner, with Y down."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import cos, radians, sin

import numpy as np
from numpy.typing import ArrayLike

from ...runtime.arrays import Floats, Integers

WHITE, INK = "#ffffff", "#17263c"
HALO_WIDTH = 0.6  # of the stroke behind a text, in heights of its capitals


@dataclass(frozen=True)
class Path:
    """Polylines that are stroked, or rings that are filled. A hole winds the other way from its outline."""

    lines: Sequence[Floats]
    stroke: str = ""
    width: float = 0.0
    fill: str = ""
    opacity: float = 1.0  # of the fill
    dashes: tuple[float, float] | None = None  # the lengths of a dash and of a gap


@dataclass(frozen=True)
class Text:
    """One line of text. Its position is half way up its capital letters."""

    text: str
    position: Floats
    height: float  # of a capital letter
    color: str = INK
    halo: str = ""  # the colour of an outline that keeps it legible
    is_centred: bool = True  # Otherwise it starts at its position.
    angle: float = 0.0  # degrees clockwise


@dataclass(frozen=True)
class Group:
    """Shapes that belong together, such as those of one run. Later ones cover earlier ones."""

    name: str
    shapes: Sequence["Path | Text | Group"]


Shape = Path | Text | Group


@dataclass(frozen=True)
class Sheet:
    """A finished map."""

    title: str
    width: float
    height: float
    panorama: Integers  # (rows, columns, 3) bytes from the top row. It lies at the top of the sheet.
    layers: Sequence[Group]


def rotation(angle: float) -> Floats:
    """Return the matrix that turns row vectors clockwise on the paper by this many degrees."""
    cosine, sine = cos(radians(angle)), sin(radians(angle))
    return np.array([(cosine, sine), (-sine, cosine)])


def placed(shapes: Sequence[Path | Text], position: ArrayLike, angle: float = 0.0) -> list[Path | Text]:
    """Return shapes that were drawn round the origin, turned by an angle and moved to a position."""
    turn, shift = rotation(angle), np.asarray(position)
    return [
        replace(shape, lines=[line @ turn + shift for line in shape.lines])
        if isinstance(shape, Path)
        else replace(shape, position=shape.position @ turn + shift, angle=shape.angle + angle)
        for shape in shapes
    ]


def rounded_box(width: float, height: float, radius: float) -> Floats:
    """Return the closed ring of a rectangle with round corners, about the origin."""
    angles = np.linspace(0, np.pi / 2, 6) + np.arange(4)[:, None] * np.pi / 2
    centres = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)]) * (width / 2 - radius, height / 2 - radius)
    ring = (centres[:, None] + radius * np.stack([np.cos(angles), np.sin(angles)], axis=2)).reshape(-1, 2)
    return np.vstack([ring, ring[:1]])


def circle(diameter: float) -> Floats:
    """Return the closed ring of a circle about the origin."""
    return rounded_box(diameter, diameter, diameter / 2)
