"""Writing a mesh as a .ply, or as a binary glTF (.glb)."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..formats.gltf import Gltf
from ..formats.models import Material, Surface, Texture, srgb_to_linear
from ..formats.ply_writer import write_ply
from ..geometry.mesh import vertex_normals
from ..runtime.arrays import Floats, Integers
from ..runtime.files import replacing
from .terrain_mesh import Terrain, planar_uvs


def write_terrain(terrain: Terrain, path: Path, is_textured: bool = False) -> None:
    """Write a .ply or a .glb. The picture becomes vertex colours, unless a .glb `is_textured` with it.

    A .ply also gets each vertex's RMS height error, and its confidence: 1 where the ground was measured, and
    towards 0 where a gap was filled.
    """
    if is_textured and path.suffix.lower() == ".glb":
        write_mesh(path, terrain.vertices, terrain.faces, terrain.colors, terrain.picture)
        return
    attributes = {"error": terrain.error, "confidence": terrain.confidence}
    write_mesh(path, terrain.vertices, terrain.faces, vertex_colors(terrain), attributes=attributes)


def vertex_colors(terrain: Terrain) -> Integers | None:
    """Return each vertex's sRGB colour, which comes from the terrain's picture if it has one."""
    if terrain.picture is None:
        return terrain.colors
    size = np.array([terrain.picture.shape[1], terrain.picture.shape[0]])
    columns, rows = np.minimum(planar_uvs(terrain.vertices) * size, size - 1).astype(int).T
    return terrain.picture[rows, columns]


def write_mesh(
    path: Path,
    vertices: Floats,
    faces: Integers,
    colors: Integers | None = None,
    picture: Integers | None = None,
    attributes: dict[str, Floats] | None = None,
    is_surveyed: bool = True,
) -> None:
    """Write a .ply or a .glb, by the path's ending.

    `colors` are sRGB bytes for each vertex. Only a .glb takes the texture `picture`, and only a .ply takes
    the `attributes`, which are named values for each vertex. A .glb that `is_surveyed` is stored relative to
    a nearby origin.
    """
    with replacing(path) as draft:
        if path.suffix.lower() == ".glb":
            origin = np.floor([*vertices[:, :2].mean(axis=0), vertices[:, 2].min()])
            if not is_surveyed:
                origin *= 0
            draft.write_bytes(_as_glb(vertices - origin, faces, colors, picture, origin))
            return
        channels = () if colors is None else zip(("red", "green", "blue"), colors.T, strict=True)
        columns = [("uchar", name, channel) for name, channel in channels]
        columns += [("float", name, values.astype("<f4")) for name, values in (attributes or {}).items()]
        write_ply(draft, vertices, faces, columns)


def _as_glb(
    vertices: Floats, faces: Integers, colors: Integers | None, picture: Integers | None, origin: Floats
) -> bytes:
    """Return the bytes of a .glb.

    glTF holds only float32, so the vertices are relative to `origin`, which goes into the scene's extras.
    """
    surface = Surface(vertices, faces, normals=vertex_normals(vertices, faces))
    if colors is not None:
        surface = replace(surface, colors=srgb_to_linear(np.arange(256) / 255)[colors])
    if picture is not None:
        material = Material("Photo", color_texture=Texture(picture))
        surface = replace(surface, material=material, uvs=planar_uvs(vertices))
    gltf = Gltf()
    return gltf.as_bytes({"Scene": [gltf.node("Terrain", gltf.mesh("Terrain", [surface]))]}, origin)
