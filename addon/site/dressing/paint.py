"""Images in which the user paints a terrain's cover masks, at a resolution of their own.

An image is transparent where nothing is painted, and lies on the terrain through the UV map `PAINT`, which is
a projection from above. The terrain's site record lists its images under "paint", by the mask's name.
"""

from typing import Any

import bpy
import numpy as np

from ....core import tasks
from ....core.geometry.transforms import transform_points
from ....core.runtime.arrays import Floats
from ....core.site.dressing.sources import Paint
from ...runtime.jobs import Job
from ...scene import attributes, records
from ...terrain import masks
from ...terrain.terrains import PAINT
from .. import frames, natural, site_records

_MIN_PIXELS, _MAX_PIXELS = 1024, 4096  # along each side
_PIXELS_PER_VERTEX = 4  # along a side
_FITTED_CORNERS = 200

_read: dict[int, tuple[object, Paint]] = {}  # by `session_uid`: each saved image's state, and its paint


def images_of(terrain: Any) -> dict[str, Any]:
    """Return the terrain's paint images, by the name of their mask."""
    return {name: image for name, image in site_records.read(terrain).get("paint", {}).items() if image}


def ensure_image(terrain: Any, mask: str) -> Any:
    """Return the image for one of the terrain's masks. It and the UV map are made if need be."""
    if PAINT not in terrain.data.uv_layers:
        _write_uvs(terrain, _spanning_mapping(terrain))
    images = images_of(terrain)
    if mask not in images:
        wanted = _PIXELS_PER_VERTEX * np.sqrt(len(terrain.data.vertices))
        side = int(np.clip(2 ** np.ceil(np.log2(wanted)), _MIN_PIXELS, _MAX_PIXELS))
        image: Any = bpy.data.images.new(
            f"{terrain.name} {mask.title()} Paint", side, side, alpha=True, is_data=True
        )
        image.generated_color = 0, 0, 0, 0
        records.write(image, "paint")
        images[mask] = image
        site_records.ensure(terrain)["paint"] = images
    return images[mask]


def read(terrain: Any, matrix: Floats) -> dict[str, Paint]:
    """Return the paint in the terrain's images, by mask, in the space that `matrix` takes its mesh to."""
    images = {name: image for name, image in images_of(terrain).items() if min(image.size) > 1}
    if not images:
        return {}
    to_uv = mapping_of(terrain, matrix)
    return {name: _paint_in(image, to_uv) for name, image in images.items()}


def _paint_in(image: Any, to_uv: Floats) -> Paint:
    """Return an image's paint. Reading pixels is slow, so those of a saved image are read only once."""
    state = image.packed_file and image.packed_file.size, to_uv.tobytes()
    known_state, paint = _read.get(image.session_uid, (None, None))
    if paint is None or image.is_dirty or not image.packed_file or state != known_state:
        rgba = np.empty((*image.size[:][::-1], 4), np.float32)
        image.pixels.foreach_get(rgba.ravel())
        paint = Paint((255 * rgba[..., 1::2].clip(0, 1) + 0.5).astype(np.uint8), to_uv)  # green and alpha
        _read[image.session_uid] = None if image.is_dirty else state, paint
    return paint


def mapping_of(terrain: Any, matrix: Floats) -> Floats:
    """Return the (3, 2) matrix to the paint's UVs, from X, Y and 1 in the space that `matrix` leads to."""
    mesh = terrain.data
    if PAINT not in mesh.uv_layers:
        _write_uvs(terrain, _spanning_mapping(terrain))
    corners = np.linspace(0, len(mesh.loops) - 1, _FITTED_CORNERS).astype(int).tolist()
    positions = np.array([mesh.vertices[mesh.loops[corner].vertex_index].co for corner in corners])
    uvs = np.array([mesh.attributes[PAINT].data[corner].vector for corner in corners])
    xy = np.column_stack([transform_points(matrix, positions)[:, :2], np.ones(len(corners))])
    return np.linalg.lstsq(xy, uvs, rcond=None)[0]


def _spanning_mapping(terrain: Any) -> Floats:
    """Return a mapping from the site's frame under which an image spans the terrain."""
    xy = transform_points(frames.to_site(terrain), attributes.read(terrain.data, "position"))[:, :2]
    size = np.maximum(np.ptp(xy, axis=0), np.finfo(np.float32).eps)
    return np.vstack([np.diag(1 / size), -xy.min(axis=0) / size])


def _write_uvs(terrain: Any, to_uv: Floats, matrix: Floats | None = None) -> None:
    """Give the terrain the paint's UV map. `to_uv` is from the site's frame, or from where `matrix` leads."""
    mesh = terrain.data
    matrix = frames.to_site(terrain) if matrix is None else matrix
    uvs = transform_points(matrix, attributes.read(mesh, "position"))[:, :2] @ to_uv[:2] + to_uv[2]
    attributes.write(mesh, PAINT, "FLOAT2", uvs[attributes.read(mesh, ".corner_vert")], "CORNER")


def lift_off(terrain: Any, matrix: Floats) -> tuple[dict[str, Any], Floats] | None:
    """Return all the terrain's paint as images, with their mapping from where `matrix` leads, or None.

    This is for a mesh that is about to be replaced, so its vertex paint is first drawn into the images.
    """
    for mask, values in masks.read_paint(terrain.data).items():
        image = ensure_image(terrain, mask)
        mesh = natural.triangles_of(terrain.data, frames.to_site(terrain))
        merged = Job(tasks.merge_paint, mesh, values, read(terrain, frames.to_site(terrain))[mask]).result()
        image.pixels.foreach_set((merged.pixels[..., [0, 0, 0, 1]] / np.float32(255)).ravel())
        image.pack()
    images = images_of(terrain)
    return (images, mapping_of(terrain, matrix)) if images else None


def lay_on(terrain: Any, lifted: tuple[dict[str, Any], Floats] | None, matrix: Floats) -> None:
    """Give a terrain the paint from `lift_off`. `matrix` leads from its mesh to the same space as there."""
    if lifted:
        images, to_uv = lifted
        _write_uvs(terrain, to_uv, matrix)
        site_records.ensure(terrain)["paint"] = images


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def pack_images(*_: object) -> None:
    """Pack the paint into the file that is being saved, since Blender would drop the strokes."""
    for image in bpy.data.images:
        if records.is_a(image, "paint") and image.is_dirty and not image.library:
            image.pack()
