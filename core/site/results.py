"""What is derived from a site's sources: its earthworks, structures, cover, water and plants.

Positions are in metres in the site's frame. Each `digest` changes whenever its object does, so that Blender
writes only what is new. Blender's own process unpickles these types, so this module imports nothing heavy.
"""

from dataclasses import dataclass, field

from ..geometry.mesh import Mesh
from ..runtime.arrays import Floats
from ..runtime.digests import Digested
from .dressing.results import Dressing
from .earthworks.results import Patch
from .hill.earthworks import Placement
from .hill.height_grid import HeightGrid
from .lift.results import Furniture


@dataclass(frozen=True)
class PisteSurface(Digested):
    """The groomed snow of the pistes along one curve, or the surface of its road, stream or lake."""

    mesh: Mesh
    across: Floats  # each vertex's distance to the left of the centre line
    along: Floats  # and from the top
    half_widths: Floats  # at each vertex, or 0 in an outlined area
    gradients: Floats  # the fall over the run at each vertex
    insets: Floats  # each vertex's distance from the edge of all the pistes and roads that join here


@dataclass(frozen=True)
class SeatedHill(Digested):
    """A ski hill as it stands on the terrain."""

    placement: Placement
    rise: float  # how far it stands above the height of least earthworks
    ground: HeightGrid  # the finished ground in the hill's own frame


@dataclass
class Site:
    """All that is derived for one site. The keys of each dict are the names of sources."""

    patch: Patch | None = None
    surfaces: dict[str, PisteSurface] = field(default_factory=dict)
    land: dict[str, PisteSurface] = field(default_factory=dict)  # of roads, streams and lakes
    pistes: dict[str, Furniture] = field(default_factory=dict)
    lifts: dict[str, Furniture] = field(default_factory=dict)
    roads: dict[str, Furniture] = field(default_factory=dict)
    hills: dict[str, SeatedHill] = field(default_factory=dict)
    volumes: dict[str, tuple[float, float]] = field(default_factory=dict)  # m³ of cut and of fill
    dressing: Dressing | None = None
    problems: dict[str, str] = field(default_factory=dict)  # why a source has been left out
