"""What Blender hands to an export job: a *level*, which is a terrain and all that stands on it.

Positions are in metres from the terrain's origin. Blender's own process makes these types, so this module
imports nothing heavy.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from ...formats.models import Material, Surface, Texture
from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats
from ..dressing.sources import Paint


class Cover(NamedTuple):
    """The settings of Ridgelift's material of snow, rock, scree, grass and forest."""

    colors: Mapping[str, Sequence[float]]  # linear RGB, under the names of the dressing's `COLORS`
    pattern_size: float  # metres across the largest patches of colour


class Drape(NamedTuple):
    """A picture that lies on the terrain, such as an orthophoto."""

    texture: Texture
    uvs: Floats  # (faces, 3, 2), at each corner


class Bake(NamedTuple):
    """A material that only Cycles can evaluate, in a Blender of its own."""

    command: Sequence[str]  # which starts that Blender
    variables: Mapping[str, str]  # which are added to its environment
    output: Path  # where it leaves 8-bit (rows, columns, 3) sRGB pixels, as a .npy


@dataclass(frozen=True)
class Ground(Mesh):
    """The terrain's own sheet, with its earthworks, and with holes where other surfaces are set into it."""

    tiles: int = 0  # along each side, or 0 to choose by the number of faces
    detail: bytes = b""  # as in a `Landscape`
    paint: Mapping[str, Paint] = field(default_factory=dict)  # images that lie over the masks, by name
    natural: Mesh | None = None  # the sheet before its earthworks, if it has both those and detail
    masks: Floats | None = None  # (vertices, masks) land cover, from 0 to 1
    look: Cover | Drape | Bake | Material | None = None  # Of a material, only the plain colour is used.
    is_solid: bool = False  # whether it is in full 3D, and so no height field


@dataclass(frozen=True)
class Prop:
    """A model with each place where it stands, such as a kind of tree, a piste or the user's own hut."""

    name: str
    surfaces: Sequence[Surface]  # with a vertex for each corner of a face
    matrices: Floats  # (instances, 4, 4)
    collider: Literal["none", "mesh", "trunk"] = "none"
    group: str = ""  # of a plant: "Trees", "Boulders" or "Grass"
    has_snow: bool = False  # whether snow lies on its level faces
    coarser: Sequence[Sequence[Surface]] = ()  # the surfaces of each lower level of detail
    trunk_radius: float = 0.0  # in the model's own space, or 0 to measure its foot


@dataclass(frozen=True)
class Level:
    """A terrain as it stands in a scene."""

    name: str
    ground: Ground
    origin: tuple[float, ...] = (0, 0, 0)  # in survey coordinates
    crs: str | None = None
    groomed: Sequence[Mesh] = ()  # the pistes and ski hills, which fill holes in the ground
    set_into: Sequence[Mesh] = ()  # the other meshes that do
    water: Sequence[Mesh] = ()
    props: Sequence[Prop] = ()
    credit: str = ""  # of the maps on it
