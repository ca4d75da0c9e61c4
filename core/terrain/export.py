"""Terrain files for other programs."""

from pathlib import Path

import numpy as np

from ..formats.gltf import Gltf, y_up
from ..formats.ply_writer import write_ply
from ..runtime.arrays import Floats, Integers, vertex_normals
from ..runtime.files import replacing
from .terrain_mesh import Terrain, planar_uvs


def write_terrain(terrain: Terrain, path: Path, is_textured: bool = False) -> None:
    """Its picture becomes the vertices' colours, unless a .glb is to have it as a texture."""
    colours, picture = terrain.colours, terrain.picture
    if picture is not None and not (is_textured and path.suffix.lower() == ".glb"):
        size = np.array(picture.shape[1::-1])
        column, row = np.minimum(planar_uvs(terrain.vertices) * size, size - 1).astype(int).T
        colours, picture = picture[row, column], None
    more = {"error": terrain.error, "confidence": terrain.confidence}
    write_mesh(path, terrain.vertices, terrain.faces, colours, picture, more)


def write_mesh(
    path: Path,
    vertices: Floats,
    faces: Integers,
    colours: Integers | None = None,
    picture: Integers | None = None,
    more: dict[str, Floats] | None = None,
    is_surveyed: bool = True,
) -> None:
    """A .ply or a .glb, by the path's ending."""
    with replacing(path) as draft:
        if path.suffix.lower() == ".glb":
            origin = np.floor([*vertices[:, :2].mean(axis=0), vertices[:, 2].min()]) * is_surveyed
            draft.write_bytes(_as_glb(vertices - origin, faces, colours, picture, origin))
            return
        channels = () if colours is None else zip(("red", "green", "blue"), colours.T, strict=True)
        columns = [("uchar", name, channel) for name, channel in channels]
        columns += [("float", name, values.astype("<f4")) for name, values in (more or {}).items()]
        write_ply(draft, vertices, faces, columns)


def _as_glb(
    vertices: Floats, faces: Integers, colours: Integers | None, picture: Integers | None, origin: Floats
) -> bytes:
    """glTF is float32, so the mesh is offset from an origin that the scene's extras record."""
    gltf, material, attributes = Gltf(), None, {"NORMAL": y_up(vertex_normals(vertices, faces))}
    if colours is not None:
        shades = np.arange(256) / 255
        attributes["COLOR_0"] = np.where(shades < 0.04045, shades / 12.92, ((shades + 0.055) / 1.055) ** 2.4)[
            colours
        ]
    if picture is not None:
        from ..formats.rasters import as_png

        material = gltf.material("Photo", picture=as_png(picture))
        attributes["TEXCOORD_0"] = planar_uvs(vertices) * (1, -1) + (0, 1)
    return gltf.as_bytes(
        {"Scene": [gltf.node("Terrain", gltf.mesh(vertices, faces, material, **attributes))]}, origin
    )
