"""The input and the result of dressing a terrain: giving it ground cover, water and vegetation.

Blender's own process unpickles these types, so this module imports nothing heavy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...runtime.arrays import Floats, Integers

# Snow, rock and grass sum to 1. Scree is a part of the rock, and forest a part of the grass.
MASKS = ("snow", "rock", "grass", "scree", "forest")
COLORS = {  # sRGB
    "Grass": "4B5E33",
    "Dry Grass": "76744A",
    "Forest": "2B3B22",
    "Rock": "7C7974",
    "Scree": "9A948A",
    "Snow": "F2F5FA",
}
MAX_DENSITY = 1.5  # Spare plants are placed, so that a Density slider can go this high without a new job.


@dataclass(frozen=True)
class DressingInput:
    """A terrain's triangles and their surroundings, in metres from its origin, along the world's axes."""

    vertices: Floats
    faces: Integers
    scale: float = 1.0  # its size over that of the real landscape, for a range that is shrunk
    sea_level: float | None = None
    grass_centre: Floats | None = None  # Long grass grows around this position, or else the viewpoint.
    canopy_points: Floats | None = None  # those of a scan's points that may belong to trees
    painted: Floats | None = None  # (vertices, masks): the user's paint, and NaN where there is none
    sun_azimuth: float = 0.0  # radians anticlockwise from X
    # The vertices and faces before modifiers, if it has any. The masks are stored on these.
    base_mesh: tuple[Floats, Integers] | None = None
    dry_boxes: Sequence[Floats] = ()  # the low and high XY corners of boxes that no lake or river may enter


class Plants(NamedTuple):
    """Instances of trees, boulders or grass, sorted by rank."""

    positions: Floats  # (instances, 3)
    ranks: Floats  # An instance is shown if its rank is below the density.
    kinds: Integers  # the index of each one's model
    scales: Floats  # (instances, 3), along X, Y and Z
    yaws: Floats  # radians about Z


@dataclass(frozen=True)
class DressingResult:
    """A terrain's cover masks, water and plants, in the coordinates of its `DressingInput`."""

    masks: Floats  # (vertices, masks), without the user's paint
    water: tuple[Floats, Integers]  # vertices and quads
    plants: dict[str, Plants]  # under "Trees", "Boulders" and "Grass"
    viewpoint: Floats  # (2, 3): an eye on a valley floor, and the summit that it looks at
