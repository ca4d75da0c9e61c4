"""Laying the user's paint over a terrain's cover masks, which are values from 0 to 1.

Paint on vertices is first drawn into an image, so that both kinds of paint are applied in the same way.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from ...geometry.grid import sample
from ...geometry.height_field import HeightField
from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats
from .sources import Paint

_OPAQUE = 255
_LAST_PIXEL_INSET = 1.001  # pixels back from an image's size, which keeps interpolation inside it
_WOOD_PIXEL_SIZE, _MAX_WOOD_PIXELS = 4.0, 2048  # metres, and along a side


class Wood(NamedTuple):
    """An area in which a curve sets the forest mask: a forest, or a glade with few trees."""

    rings: list[Floats]  # of X and Y. It is what lies inside an odd number of them.
    density: float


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


def drawn_from_woods(woods: Sequence[Wood], terrain: HeightField) -> Paint:
    """Return an image over the terrain with the woods' densities. Where they overlap, the thinnest counts."""
    size = terrain.high - terrain.low
    counts = np.clip(size / _WOOD_PIXEL_SIZE, 2, _MAX_WOOD_PIXELS).astype(int)
    pixels = np.zeros((*counts[::-1], 2), np.uint8)
    for wood in sorted(woods, key=lambda wood: -wood.density):
        rings = [(ring - terrain.low) / size * counts - 0.5 for ring in wood.rings]
        (west, south), (east, north) = np.clip(
            [np.vstack(rings).min(0), np.vstack(rings).max(0) + 1], 0, counts
        ).astype(int)
        window = pixels[south:north, west:east]
        is_inside = np.zeros(window.shape[:2], bool)
        for ring in rings:
            polygon = shapely.Polygon(ring)
            shapely.prepare(polygon)
            is_inside ^= shapely.contains_xy(polygon, np.arange(west, east), np.arange(south, north)[:, None])
        window[is_inside] = round(_OPAQUE * wood.density), _OPAQUE
    return Paint(pixels, np.vstack([np.diag(1 / size), -terrain.low / size]))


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
