"""A generated or eroded terrain as Blender gets it. Blender unpacks these, so this imports nothing heavy."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...runtime.arrays import Floats, Integers


@dataclass(frozen=True)
class Landscape:
    vertices: Floats
    faces: Integers
    uvs: Floats
    tiles: Integers | None = None  # of each face
    normals: bytes = b""  # a PNG: the fine normal in the object's axes, and in alpha how hollow the ground is
    detail: bytes = b""  # what the grid has that the mesh lacks, for `details.restored`
    datum: float = 0.0  # how far its origin is above the sea, in real metres
    has_sea: bool = False
    snow: float = 0.0  # the shares that suit it
    tree_line: float = 0.0


@dataclass(frozen=True)
class Inset:
    """A surface that a range is to be made round, in the world and in metres."""

    vertices: Floats
    faces: Integers


@dataclass(frozen=True)
class Prop:
    """Anything else that is exported with a terrain."""

    name: str
    vertices: Floats
    faces: Integers
    colour: tuple[float, ...]  # linear
    roughness: float
    colours: Floats | None  # of each vertex, which multiply that
    instances: tuple[Floats, Floats, Floats] | None  # places, quaternions and scales
    is_ground: bool


@dataclass(frozen=True)
class TerrainExport:
    """A terrain as it stands in a scene, in metres."""

    vertices: Floats
    faces: Integers
    tiles: Integers | None = None
    detail: bytes = b""
    masks: Floats | None = None
    picture: Integers | None = None  # sRGB, spanning its box
    props: Sequence[Prop] = ()
    origin: tuple[float, ...] = (0, 0, 0)  # in survey coordinates
    crs: str | None = None
    colours: Integers | None = None  # sRGB, of each vertex
    is_solid: bool = False
