"""What passes between Blender and the jobs that generate and erode terrains.

Blender's own process unpickles these, so this module imports nothing heavy.
"""

from dataclasses import dataclass

from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats, Integers


@dataclass(frozen=True)
class Landscape(Mesh):
    """The mesh of a generated or eroded terrain, with what Blender needs to shade it. A preview has quads."""

    uvs: Floats  # (n, 2), projected from above
    tiles: Integers | None = None  # the tile that each face belongs to
    normals: bytes = b""  # a PNG: the fine normal in the object's axes, and in alpha how hollow the ground is
    detail: bytes = b""  # what the grid has that the mesh lacks, for `details.decode_detail`
    datum: float = 0.0  # how far its origin is above the sea, in real metres
    has_sea: bool = False
    snow: float = 0.0  # the fraction of the ground that its range has under snow
    tree_line: float = 0.0  # the fraction below the tree line


@dataclass(frozen=True)
class Inset(Mesh):
    """A surface that a range is to be made round, in the world and in metres."""
