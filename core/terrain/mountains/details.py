"""The detail that a grid has and its mesh lacks: as a normal map, and as heights to add back."""

import io
import zlib
from dataclasses import replace

import numpy as np

from ...formats.rasters import as_bytes, as_png
from ...geometry import resampling
from ...geometry.height_field import HeightField
from ...runtime.arrays import Floats, Integers

_STEP = 1 / 200  # of a cell, to which heights are kept


def normals_of(heights: Floats, cell: float) -> Floats:
    """(axes, rows, columns)"""
    north, east = np.gradient(heights, np.float32(-cell))
    normals = np.stack([east, north, np.ones_like(east)])
    normals /= np.sqrt(np.einsum("arc,arc->rc", normals, normals))
    return normals


def as_picture(*channels: Floats) -> bytes:
    """A PNG of values from -1 to 1."""
    return as_png(np.stack([as_bytes(0.5 + 0.5 * each) for each in channels]).transpose(1, 2, 0))


def normal_map(relief: HeightField) -> bytes:
    heights = relief.heights
    hollows = np.tanh((resampling.blurred(heights, 2.5) - heights) / np.float32(0.35 * relief.cell_size))
    return as_picture(*normals_of(heights, relief.cell_size), 0.95 * hollows)


def stored(relief: HeightField, vertices: Floats, faces: Integers) -> bytes:
    steps = np.rint(
        (relief.heights - relief.rasterized(vertices, faces).heights) / np.float32(_STEP * relief.cell_size)
    )
    np.save(stream := io.BytesIO(), np.clip(steps, -32000, 32000).astype("<i2"))
    return zlib.compress(stream.getvalue(), 1)


def restored(vertices: Floats, faces: Integers, detail: bytes, nodes: int) -> HeightField:
    """The mesh as it is now, with its detail if it has any."""
    if not detail:
        return HeightField.of(vertices, faces, nodes)
    steps = np.load(io.BytesIO(zlib.decompress(detail)))
    relief = HeightField.of(vertices, faces, max(steps.shape))
    return replace(
        relief,
        heights=relief.heights
        + resampling.averaged(steps * np.float32(_STEP * relief.cell_size), relief.heights.shape),
    )
