"""A generated or eroded terrain as an object."""

from typing import Any

import bpy
import numpy as np
from numpy.typing import ArrayLike

from ...core.terrain.mountains.landscape import Landscape
from ..scene import attributes, coordinates, objects, records
from .terrains import TILE

PREVIEW = "Mountains Preview"


def add(context: Any, name: str, made: Landscape, origin: ArrayLike, scale: float, **facts: object) -> Any:
    """`origin` is in metres."""
    mesh = bpy.data.meshes.new(name)
    attributes.set_geometry(mesh, made.vertices, made.faces)
    mesh.shade_smooth()
    attributes.write(
        mesh, mesh.uv_layers.new(do_init=False).name, "FLOAT2", made.uvs[made.faces.ravel()], "CORNER"
    )
    if made.tiles is not None:
        attributes.write(mesh, TILE, "INT", made.tiles, "FACE")
    records.write(mesh, "landscape", scale=scale, **{"datum": made.datum, "has_sea": made.has_sea} | facts)
    if made.normals:
        records.read(mesh)["normals"], records.read(mesh)["detail"] = (
            _packed(f"{name} Normals", made.normals),
            made.detail,
        )
    added: Any = objects.add(context, name, mesh)
    added.matrix_world = coordinates.frame_at(context.scene, origin)
    return added


def _packed(name: str, png: bytes) -> Any:
    picture: Any = bpy.data.images.new(name, 1, 1, alpha=True, is_data=True)
    picture.pack(data=png, data_len=len(png))
    picture.source, picture.alpha_mode = "FILE", "CHANNEL_PACKED"
    picture.colorspace_settings.is_data = True
    return picture


def facts_of(terrain: Any) -> Any:
    return records.read(terrain.data) if records.is_a(terrain.data, "landscape") else {}


def detail_of(terrain: Any, matrix: Any) -> bytes:
    """Return the fine heights that the mesh lacks, unless the matrix turns or stretches it."""
    linear = np.array(matrix)[:3, :3]
    is_square = linear[0, 0] > 0 and np.allclose(linear / linear[0, 0], np.eye(3), atol=1e-4)
    return bytes(facts_of(terrain).get("detail", b"")) if is_square else b""


def untouched_previews(context: Any) -> list[Any]:
    """One that has been renamed, dressed or built on is the user's."""
    found = (
        each for each in context.scene.objects if each.type == "MESH" and facts_of(each).get("is_preview")
    )
    return [each for each in found if each.name.startswith(PREVIEW) and not (each.children or each.modifiers)]
