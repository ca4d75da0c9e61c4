"""Landscapes: generated mountain ranges and eroded terrains, as Blender objects.

A landscape's mesh has a record (a custom property) of the kind "landscape", with these fields:

- `scale`: its size over that of the real landscape.
- `datum` and `has_sea`: the real height of its origin above the sea, and whether a sea lies at its origin.
- `normals` and `detail`, if it is coarser than its grid: a normal map, and the heights that the mesh lacks.
- `is_range` and `is_preview` for generated mountains, or `source` for the scanned terrain that was eroded.
"""

from typing import Any

import bpy
import numpy as np
from numpy.typing import ArrayLike

from ...core.terrain.mountains.landscape import Landscape
from ..scene import attributes, coordinates, objects, records
from .terrains import TILE

PREVIEW = "Mountains Preview"  # the name of a preview's object
_MATRIX_TOLERANCE = 1e-4


def add(
    context: Any, name: str, landscape: Landscape, origin: ArrayLike, scale: float, **fields: object
) -> Any:
    """Return a new object at `origin`, in world metres. `fields` add to its record, or override it.

    `scale` is only recorded: the vertices already have that size.
    """
    mesh = bpy.data.meshes.new(name)
    attributes.set_geometry(mesh, landscape.vertices, landscape.faces)
    mesh.shade_smooth()
    uv_layer = mesh.uv_layers.new(do_init=False)
    attributes.write(mesh, uv_layer.name, "FLOAT2", landscape.uvs[landscape.faces.ravel()], "CORNER")
    if landscape.tiles is not None:
        attributes.write(mesh, TILE, "INT", landscape.tiles, "FACE")
    defaults = {"datum": landscape.datum, "has_sea": landscape.has_sea}
    records.write(mesh, "landscape", scale=scale, **(defaults | fields))
    if landscape.normals:  # `records.read` returns the stored record itself, so these are writes to it.
        records.read(mesh)["normals"] = _packed_data_image(f"{name} Normals", landscape.normals)
        records.read(mesh)["detail"] = landscape.detail
    terrain: Any = objects.add(context, name, mesh)
    terrain.matrix_world = coordinates.frame_at(context.scene, origin)
    return terrain


def _packed_data_image(name: str, png: bytes) -> Any:
    """Return a new non-colour image, with this PNG packed into the file. Its alpha is a separate channel."""
    image: Any = bpy.data.images.new(name, 1, 1, alpha=True, is_data=True)
    image.pack(data=png, data_len=len(png))
    image.source = "FILE"
    image.alpha_mode = "CHANNEL_PACKED"
    image.colorspace_settings.is_data = True
    return image


def record_of(terrain: Any) -> Any:
    """Return a landscape's record, or an empty mapping for any other mesh object."""
    return records.read(terrain.data) if records.is_a(terrain.data, "landscape") else {}


def detail_of(terrain: Any, matrix: Any) -> bytes:
    """Return the packed heights that the mesh lacks, or none if the matrix rotates or stretches the mesh.

    `matrix` is the 4 x 4 transform that the caller applies to the vertices.
    """
    linear = np.array(matrix)[:3, :3]
    scale = linear[0, 0]
    is_uniform_scale = scale > 0 and np.allclose(linear / scale, np.eye(3), atol=_MATRIX_TOLERANCE)
    return bytes(record_of(terrain).get("detail", b"")) if is_uniform_scale else b""


def untouched_previews(context: Any) -> list[Any]:
    """Return the previews that may be replaced: those that have not been renamed, dressed or built on.

    Dressing (ground cover and plants) and building show as children or modifiers.
    """
    return [
        target
        for target in context.scene.objects
        if target.type == "MESH"
        and record_of(target).get("is_preview")
        and target.name.startswith(PREVIEW)
        and not (target.children or target.modifiers)
    ]
