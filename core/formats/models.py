"""Meshes with materials, as the glTF and Godot writers take them.

Blender's own process makes these, so this module imports nothing heavy. Vectors have Z up. Two of them are
equal only if they are the same object, which is how a writer finds those that are shared.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..runtime.arrays import Floats, Integers

JPEG_SIGNATURE = b"\xff\xd8"


@dataclass(frozen=True, eq=False)
class Texture:
    """A picture: the bytes of a PNG or JPEG file, or 8-bit (rows, columns, channels) from the bottom row."""

    content: bytes | Integers
    repeats: bool = False


@dataclass(frozen=True, eq=False)
class Material:
    """A material of glTF's metallic-roughness model. Each texture multiplies its factor."""

    name: str
    color: tuple[float, ...] = (1, 1, 1, 1)  # linear RGBA
    roughness: float = 0.9
    metallic: float = 0.0
    emission: tuple[float, ...] = (0, 0, 0)  # linear RGB, up to 1
    color_texture: Texture | None = None
    normal_texture: Texture | None = None  # in tangent space, with green up
    emission_texture: Texture | None = None
    roughness_texture: tuple[Texture, int] | None = None  # with the index of the channel to read
    metallic_texture: tuple[Texture, int] | None = None
    is_cutout: bool = False  # whether the colour texture's alpha cuts holes, as round leaves


@dataclass(frozen=True, eq=False)
class Surface:
    """Triangles that have one material, with values for each vertex."""

    vertices: Floats
    faces: Integers  # anticlockwise from outside
    material: Material | None = None
    normals: Floats | None = None
    uvs: Floats | None = None  # V runs up the picture, as in Blender.
    colors: Floats | None = None  # linear RGB or RGBA, which multiply the material's
    tangents: Floats | None = None  # (vertices, 4): the direction of U, and the bitangent's sign

    def subset(self, vertex_ids: Integers, faces: Integers) -> Self:
        """Return a surface of some of the vertices, with faces that are indices into those."""
        arrays = {name: getattr(self, name) for name in ("vertices", "normals", "uvs", "colors", "tangents")}
        kept = {name: each.take(vertex_ids, axis=0) for name, each in arrays.items() if each is not None}
        return replace(self, faces=faces, **kept)


def y_up(vectors: Floats) -> Floats:
    """Return (n, 3) vectors that have Z up in the frame of glTF and Godot, as (x, z, -y)."""
    return np.column_stack([vectors[:, 0], vectors[:, 2], -vectors[:, 1]])


def v_down(uvs: Floats) -> Floats:
    """Return UVs whose V runs down the picture, as in glTF and Godot."""
    return np.column_stack([uvs[:, 0], 1 - uvs[:, 1]])


def srgb_to_linear(values: Floats) -> Floats:
    """Return linear light for sRGB values from 0 to 1, by the standard's transfer function."""
    return np.where(values < 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(values: Floats) -> Floats:
    """Return sRGB values for linear light, which is limited to the range from 0 to 1."""
    values = np.clip(values, 0, 1)
    return np.where(values < 0.0031308, 12.92 * values, 1.055 * values ** (1 / 2.4) - 0.055)
