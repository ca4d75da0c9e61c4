"""What an earthworks report is drawn from. All coordinates are float64 survey metres.

Blender's own process may build these, so this module loads nothing heavier than numpy.
"""

from dataclasses import dataclass

from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats


@dataclass(frozen=True)
class Feature:
    """Something for which the ground is graded, such as a piste or a ski hill."""

    name: str
    cut: float  # m³ dug out
    fill: float  # m³ built up
    centre_line: Floats  # (n, 2), from the top, evenly or unevenly spaced
    half_width: float  # metres, of its finished surface at the widest
    outlines: list[Floats]  # closed (n, 2) rings of its finished surface; may be empty


@dataclass(frozen=True)
class Earthworks:
    """A terrain before and after grading, and the features that it is graded for."""

    name: str  # the terrain's
    natural: Mesh  # the whole ground before grading
    graded: Mesh  # the whole ground after it, with the features' surfaces
    features: list[Feature]
    crs_name: str  # the coordinate system's name; may be empty
