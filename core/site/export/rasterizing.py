"""Drawing a mesh from above on a grid, with any number of values that are interpolated over its faces."""

from collections.abc import Sequence
from math import ceil, floor

import numpy as np

from ...geometry.filters import rows_of
from ...geometry.height_field import HeightField
from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats, Integers, Mask
from ...runtime.kernels import in_parallel, inline, kernel

_UNSEEN = np.float32(-1e30)
_FAR = -32_000  # a row and column that is further from any node than any other node is
_EDGE_TOLERANCE = 1e-4  # the barycentric weight by which a node may lie outside a face and still hit it
_BOX_PADDING = 1e-3  # cells round a face's bounding box
_MIN_DOUBLED_AREA = 1e-12  # cells². A smaller face is seen edge on.


def blank_grid(low: Floats, high: Floats, shape: Sequence[int]) -> HeightField:
    """Return a grid of this many rows and columns whose heights are not set, to draw on."""
    return HeightField(np.empty(shape, np.float32), low, high)


def top_of(grid: HeightField, meshes: Sequence[Mesh]) -> Floats:
    """Return the height of the highest of the meshes at each node of the grid, or NaN where there is none."""
    depths = np.full(grid.heights.shape, _UNSEEN)
    for mesh in meshes:
        _draw_mesh(
            grid, mesh, np.empty((len(mesh.vertices), 0)), depths, np.empty((0, *depths.shape), np.float32)
        )
    depths[depths == _UNSEEN] = np.nan
    return depths


def interpolated(grid: HeightField, mesh: Mesh, values: Floats) -> Floats:
    """Return (vertices, channels) values as (channels, rows, columns) grids, from the top of the mesh.

    A node with no face over it takes the values of one nearby.
    """
    depths = np.full(grid.heights.shape, _UNSEEN)
    planes = np.zeros((values.shape[1], *depths.shape), np.float32)
    _draw_mesh(grid, mesh, values, depths, planes)
    fill_gaps(planes, depths == _UNSEEN)
    return planes


def fill_gaps(planes: Floats, is_gap: Mask) -> None:
    """Give each gap in (channels, rows, columns) grids the values of about the nearest node that is none."""
    if is_gap.all():
        planes[:] = 0
    elif is_gap.any():
        _fill(planes, is_gap, np.full((*is_gap.shape, 2), _FAR, np.int16))


@kernel
def _fill(planes: Floats, is_gap: Mask, sources: Integers) -> None:
    """Fill the gaps by passing on the row and column of the nearest known node (Danielsson 1980).

    One sweep runs forwards and one backwards. Unlike scipy's distance transform, they only work on the gaps.
    """
    rows, columns = is_gap.shape
    for step in (1, -1):
        for row in range(0 if step > 0 else rows - 1, rows if step > 0 else -1, step):
            for way in (step, -step):
                for column in range(0 if way > 0 else columns - 1, columns if way > 0 else -1, way):
                    if is_gap[row, column]:
                        _offer(is_gap, sources, row, column, row - step, column)
                        _offer(is_gap, sources, row, column, row, column - way)
    for channel in range(len(planes)):
        for row in range(rows):
            for column in range(columns):
                if is_gap[row, column]:
                    planes[channel, row, column] = planes[
                        channel, sources[row, column, 0], sources[row, column, 1]
                    ]


@inline
def _offer(is_gap: Mask, sources: Integers, row: int, column: int, from_row: int, from_column: int) -> None:
    """Make a neighbour, or that neighbour's source, the source of a gap if it is the nearest so far."""
    if not (0 <= from_row < is_gap.shape[0] and 0 <= from_column < is_gap.shape[1]):
        return
    if is_gap[from_row, from_column]:
        from_row, from_column = sources[from_row, from_column, 0], sources[from_row, from_column, 1]
    present = (sources[row, column, 0] - row) ** 2 + (sources[row, column, 1] - column) ** 2
    if (from_row - row) ** 2 + (from_column - column) ** 2 < present:
        sources[row, column, 0] = from_row
        sources[row, column, 1] = from_column


def _draw_mesh(grid: HeightField, mesh: Mesh, values: Floats, depths: Floats, planes: Floats) -> None:
    """Draw a mesh's heights in `depths`, and its vertices' values in `planes`, where it is the highest."""
    vertices = np.column_stack([grid.in_cells(mesh.vertices), mesh.vertices[:, 2]])
    faces = np.ascontiguousarray(mesh.faces, np.int32)
    a, b, c = vertices[:, 1].astype(np.float32)[faces.T]
    spans = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    values = np.ascontiguousarray(values, np.float32)
    in_parallel(_draw, depths.size, vertices, faces, *spans, values, depths, planes)


@kernel
def _draw(
    start: int,
    stop: int,
    vertices: Floats,
    faces: Integers,
    souths: Floats,
    norths: Floats,
    values: Floats,
    depths: Floats,
    planes: Floats,
) -> None:
    """Draw the faces in one band of rows, with a depth buffer. The vertices' X and Y are in cells.

    `souths` and `norths` are each face's least and greatest Y, by which most are passed over quickly.
    """
    first_row, end_row = rows_of(start, stop, depths)
    for face in range(len(faces)):
        if norths[face] < first_row - 1 or souths[face] > end_row:
            continue
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ax, ay, az = vertices[a, 0], vertices[a, 1], vertices[a, 2]
        bx, by, bz = vertices[b, 0] - ax, vertices[b, 1] - ay, vertices[b, 2] - az
        cx, cy, cz = vertices[c, 0] - ax, vertices[c, 1] - ay, vertices[c, 2] - az
        area = bx * cy - by * cx
        if abs(area) < _MIN_DOUBLED_AREA:
            continue
        south = max(ceil(ay + min(0.0, by, cy) - _BOX_PADDING), first_row)
        north = min(floor(ay + max(0.0, by, cy) + _BOX_PADDING) + 1, end_row)
        west = max(ceil(ax + min(0.0, bx, cx) - _BOX_PADDING), 0)
        east = min(floor(ax + max(0.0, bx, cx) + _BOX_PADDING) + 1, depths.shape[1])
        for row in range(south, north):
            for column in range(west, east):
                weight_b = ((column - ax) * cy - (row - ay) * cx) / area
                weight_c = ((row - ay) * bx - (column - ax) * by) / area
                weight_a = 1 - weight_b - weight_c
                height = az + weight_b * bz + weight_c * cz
                if min(weight_a, weight_b, weight_c) > -_EDGE_TOLERANCE and height > depths[row, column]:
                    depths[row, column] = height
                    for channel in range(len(planes)):
                        planes[channel, row, column] = (
                            weight_a * values[a, channel]
                            + weight_b * values[b, channel]
                            + weight_c * values[c, channel]
                        )
