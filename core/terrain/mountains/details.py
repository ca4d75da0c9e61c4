"""The detail that a height field has and its mesh lacks, kept as a normal map and as heights to add back."""

import io
import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from ...formats.png import as_png
from ...formats.rasters import to_uint8
from ...geometry import resampling
from ...geometry.height_field import HeightField
from ...runtime.arrays import Floats, Integers

_HEIGHT_STEP = 1 / 200  # of a cell's size, to which stored heights are rounded
_MAX_STEPS = 32000  # fits 16 bits
_NPY_HEADER = 256  # bytes, which hold the array's shape
_CONCAVITY_BLUR = 2.5  # cells
_CONCAVITY_DEPTH = 0.35  # cell sizes below the blurred ground, at which a hollow counts as deep
_MAX_CONCAVITY = 0.95  # so that alpha is never 0


def normals_of(heights: Floats, cell_size: float) -> Floats:
    """Return the unit normals of a grid of heights, as (3, rows, columns)."""
    north, east = np.gradient(heights, np.float32(-cell_size))
    normals = np.stack([east, north, np.ones_like(east)])
    normals /= np.sqrt(np.einsum("arc,arc->rc", normals, normals))
    return normals


def as_picture(*channels: Floats) -> bytes:
    """Return a PNG whose channels are these grids of values from -1 to 1."""
    return as_png(np.stack([to_uint8(0.5 + 0.5 * channel) for channel in channels]).transpose(1, 2, 0))


def normal_map(field: HeightField) -> bytes:
    """Return a PNG with the object-space normal in RGB, and the ground's concavity in alpha."""
    heights = field.heights
    concavity = np.tanh(
        (resampling.blurred(heights, _CONCAVITY_BLUR) - heights)
        / np.float32(_CONCAVITY_DEPTH * field.cell_size)
    )
    return as_picture(*normals_of(heights, field.cell_size), _MAX_CONCAVITY * concavity)


def encode_detail(field: HeightField, vertices: Floats, faces: Integers) -> bytes:
    """Return the field's heights above the mesh, quantised and compressed, for `decode_detail`."""
    # `rasterized` returns the mesh's heights on the field's own grid.
    differences = field.heights - field.rasterized(vertices, faces).heights
    steps = np.rint(differences / np.float32(_HEIGHT_STEP * field.cell_size))
    stream = io.BytesIO()
    np.save(stream, np.clip(steps, -_MAX_STEPS, _MAX_STEPS).astype("<i2"))
    return zlib.compress(stream.getvalue(), level=1)


def shape_of(detail: bytes) -> tuple[int, ...]:
    """Return the rows and columns of the grid that `encode_detail` was given."""
    stream = io.BytesIO(zlib.decompressobj().decompress(detail, _NPY_HEADER))
    npy: Any = np.lib.format  # Its functions have types only in later versions of numpy.
    npy.read_magic(stream)
    return npy.read_array_header_1_0(stream)[0]


def heights_of(detail: bytes, field: HeightField) -> Floats:
    """Return the heights that `encode_detail` stored, on the grid of any field that spans the same ground."""
    steps = np.load(io.BytesIO(zlib.decompress(detail)))
    cell_size = replace(field, heights=steps).cell_size
    return resampling.averaged(steps * np.float32(_HEIGHT_STEP * cell_size), field.heights.shape)


def decode_detail(vertices: Floats, faces: Integers, detail: bytes, nodes: int) -> HeightField:
    """Return a mesh as a height field, plus the `detail` that `encode_detail` made for it.

    The field has the detail's resolution, or without any, `nodes` along its longer side.
    """
    if not detail:
        return HeightField.of(vertices, faces, nodes)
    field = HeightField.of(vertices, faces, max(shape_of(detail)))
    return replace(field, heights=field.heights + heights_of(detail, field))
