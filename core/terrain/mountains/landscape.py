"""What passes between Blender and the jobs that generate, erode and export terrains.

Blender's own process unpickles these, so this module imports nothing heavy.
"""

from collections.abc import Sequence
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


@dataclass(frozen=True)
class Prop:
    """An object that is exported with a terrain, such as a tree or a water surface."""

    name: str
    vertices: Floats
    faces: Integers
    color: tuple[float, ...]  # linear
    roughness: float
    colors: Floats | None  # of each vertex, which multiply `color`
    instances: tuple[Floats, Floats, Floats] | None  # positions, quaternions and scales
    is_ground: bool  # whether it also gets a collision mesh


@dataclass(frozen=True)
class TerrainExport(Mesh):
    """A terrain as it stands in a scene, in metres."""

    tiles: Integers | None = None  # the tile that each face belongs to
    detail: bytes = b""  # as in a `Landscape`
    masks: Floats | None = None  # (vertices, masks) land cover, from 0 to 1
    picture: Integers | None = None  # sRGB, spanning its bounding box
    props: Sequence[Prop] = ()
    origin: tuple[float, ...] = (0, 0, 0)  # in survey coordinates
    is_solid: bool = False  # whether it is in full 3D, and so no height field
