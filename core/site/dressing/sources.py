"""What the user has chosen and painted for a terrain's dressing: its ground cover, water and plants.

Positions are in metres in the site's frame. Blender's own process makes these types, so this module imports
nothing heavy.
"""

from dataclasses import dataclass, field

from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats, Integers
from ...runtime.digests import Digested
from ...terrain.settings import DressSettings
from .results import Plants
from .rules import NATURAL_RULES, ScatterRule


@dataclass(frozen=True)
class Paint(Digested):
    """An image that is painted over one cover mask, seen from above."""

    pixels: (
        Integers  # (rows, columns, 2) bytes from the bottom row: the mask's value, and the paint's opacity
    )
    to_uv: Floats  # (3, 2). X, Y and 1, times this, go from 0 to 1 across the image.


@dataclass(frozen=True)
class DressingSource:
    """A terrain's look, and what was chosen for it when it was last dressed."""

    settings: DressSettings
    is_mountain: bool
    scale: float = 1.0  # its size over that of the real landscape, for a range that is shrunk
    sea_level: float | None = None
    sun_azimuth: float = 0.0  # radians anticlockwise from X
    viewpoint: Floats | None = None  # (2, 3): an eye in a clearing, and the summit that it looks at
    grass_centre: Floats | None = None  # Long grass grows around this position, or else the eye.
    # Under "Trees", "Boulders" or "Grass": plants that take the place of generated ones, as a scan's trees
    # do.
    fixed_plants: dict[str, Plants] = field(default_factory=dict)
    base_mesh: Mesh | None = None  # the mesh before its modifiers, if it has any. The masks are stored on it.
    vertex_paint: dict[str, Floats] = field(default_factory=dict)  # by mask: each vertex's value, or NaN
    image_paint: dict[str, Paint] = field(default_factory=dict)  # by mask. It lies over the vertex paint.
    rules: dict[str, ScatterRule] = field(default_factory=NATURAL_RULES.copy)  # by species
