"""Laying the user's paint over a terrain's cover masks, which are values from 0 to 1.

Paint on vertices is first drawn into an image, so that both kinds of paint are applied in the same way.
"""

from collections.abc import Sequence

import numpy as np

from ...geometry.grid import sample
from ...geometry.height_field import HeightField
from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats
from .sources import Paint

_OPAQUE = 255
_LAST_PIXEL_INSET = 1.001  # pixels back from an image's size, which keeps interpolation inside it


def painted(values: Floats, xy: Floats, layers: Sequence[Paint]) -> Floats:
    """Return a mask's values at some positions in plan, with these layers of paint laid over them in turn."""
    for layer in layers:
        size = np.array(layer.pixels.shape[1::-1])
        pixels = (xy[:, :2] @ layer.to_uv[:2] + layer.to_uv[2]) * size - 0.5
        is_inside = (
            (pixels[:, 0] > -1) & (pixels[:, 1] > -1) & (pixels[:, 0] < size[0]) & (pixels[:, 1] < size[1])
        )
        pixels = np.clip(pixels, 0, size - _LAST_PIXEL_INSET)
        opacities: Floats = layer.pixels[..., 1] / np.float32(_OPAQUE)
        premultiplied: Floats = layer.pixels[..., 0] / np.float32(_OPAQUE) * opacities
        values = values + is_inside * (sample(premultiplied, pixels) - values * sample(opacities, pixels))
    return values


def drawn_from_vertices(mesh: Mesh, values: Floats, to_uv: Floats, shape: tuple[int, ...]) -> Paint:
    """Return an image of this shape with a mesh's vertex paint. `values` is NaN where there is none."""
    is_painted = ~np.isnan(values)
    faces = mesh.faces[is_painted[mesh.faces.T].any(axis=0)]
    uvs = mesh.vertices[:, :2] @ to_uv[:2] + to_uv[2]
    half_pixel = 0.5 / np.array(shape[::-1])
    canvas = HeightField(np.empty(shape, np.float32), half_pixel, 1 - half_pixel)
    premultiplied, opacities = (
        canvas.rasterized(np.column_stack([uvs, channel]), faces, outside=0).heights.clip(0, 1)
        for channel in (np.nan_to_num(values), is_painted)
    )
    pixels = np.dstack([np.minimum(premultiplied / np.maximum(opacities, 1e-6), 1), opacities])
    return Paint(np.rint(_OPAQUE * pixels).astype(np.uint8), to_uv)


def mapping_of(terrain: HeightField) -> Floats:
    """Return the `to_uv` of an image that has a pixel on each of a height field's nodes."""
    size = terrain.high - terrain.low + terrain.cell_sizes
    return np.vstack([np.diag(1 / size), (terrain.cell_sizes / 2 - terrain.low) / size])


def merge_paint(mesh: Mesh, values: Floats, image: Paint) -> Paint:
    """Return the image with a mesh's vertex paint drawn under it, so that the paint can outlast the mesh."""
    under = drawn_from_vertices(mesh, values, image.to_uv, image.pixels.shape[:2]).pixels / np.float32(
        _OPAQUE
    )
    over = image.pixels / np.float32(_OPAQUE)
    showing = under[..., 1] * (1 - over[..., 1])
    opacities = over[..., 1] + showing
    mixed = (over[..., 0] * over[..., 1] + under[..., 0] * showing) / np.maximum(opacities, 1e-6)
    return Paint(np.rint(_OPAQUE * np.dstack([mixed, opacities])).astype(np.uint8), image.to_uv)
