"""What dressing is given, and what it makes. Blender unpacks these, so this imports nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...runtime.arrays import Floats, Integers

MASKS = (
    "snow",
    "rock",
    "grass",
    "scree",
    "forest",
)  # The first three sum to 1. The others are parts of rock and grass.
COLOURS = {
    "Grass": "4B5E33",
    "Dry Grass": "76744A",
    "Forest": "2B3B22",
    "Rock": "7C7974",
    "Scree": "9A948A",
    "Snow": "F2F5FA",
}
SPARE = 1.5  # how far a density can be raised without dressing again


@dataclass(frozen=True)
class DressingInput:
    """In metres, turned as in the world, about its object's origin."""

    vertices: Floats
    faces: Integers
    scale: float = 1.0  # of a range that is shrunk
    sea: float | None = None  # its level
    focus: Floats | None = None  # where long grass is wanted
    returns: Floats | None = None  # a scan's points that may be of trees
    painted: Floats | None = None  # (vertices, masks), NaN where the user has left them alone
    sun: float = 0.0  # its bearing, anticlockwise from X
    own: tuple[Floats, Integers] | None = None  # the mesh that has the masks, if modifiers reshape it
    dry: Sequence[Floats] = ()  # the corners of boxes that no lake or river may enter


class Plants(NamedTuple):
    """In the order of their ranks. Those of a rank under the density are shown."""

    places: Floats
    ranks: Floats
    kinds: Integers
    sizes: Floats  # along X, Y and Z
    turns: Floats  # about Z


@dataclass(frozen=True)
class Dress:
    masks: Floats  # (vertices, masks), before any paint
    water: tuple[Floats, Integers]
    plants: dict[str, Plants]
    viewpoint: Floats  # an eye on a valley floor, and what it looks at
