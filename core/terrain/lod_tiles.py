"""Meshing a height field in tiles, for levels of detail (LOD).

A tile keeps its border's vertices at every level, so that neighbours at different levels leave no crack.
"""

from itertools import pairwise, product

import numpy as np
from scipy import ndimage

from ..geometry.grid import Grid, sample
from ..geometry.height_field import HeightField
from ..geometry.keyframes import douglas_peucker
from ..geometry.mesh import Mesh, concatenate_meshes
from ..geometry.triangulation import Triangulation
from ..runtime import progress
from ..runtime.arrays import Floats, Integers
from .reconstruction.height_field.decimation import DecimationTarget, Decimator

_MIN_TILE_NODES = 8
_BORDER_TOLERANCE = 0.12  # of the mean curvature, as a height
_MIN_BORDER_TOLERANCE = 1e-4  # metres
_CURVATURE_EXPONENT = 0.67  # The error is least with faces as dense as the curvature to this power.
_MAX_BORDER_EDGE = 4  # mean vertex spacings


def _tile_borders(nodes: int, tiles: int) -> Integers:
    """Return the nodes along one axis at which tiles begin and end."""
    return np.rint(np.linspace(0, nodes - 1, max(min(tiles, nodes // _MIN_TILE_NODES), 1) + 1)).astype(int)


def mesh_in_tiles(field: HeightField, faces: int, tiles: int) -> tuple[Floats, Integers, Integers]:
    """Return the vertices and triangles of all the tiles as one mesh, and each triangle's tile.

    There are `tiles` along each side. They share the `faces` by how curved their ground is.
    """
    heights = field.heights
    faces = min(faces, 2 * field.heights.size)
    rows, columns = (_tile_borders(size, tiles) for size in heights.shape)
    boxes = list(product(pairwise(rows), pairwise(columns)))
    spacing = np.sqrt(2 * heights.size / faces)  # cells between vertices
    step = max(int(spacing), 1)
    curvature = np.abs(ndimage.laplace(heights[::step, ::step]))
    windows = [
        curvature[south // step : north // step + 1, west // step : east // step + 1]
        for (south, north), (west, east) in boxes
    ]
    demands = np.array([window.mean() + 1e-9 for window in windows]) ** _CURVATURE_EXPONENT
    fractions = demands / demands.sum()
    tolerance = _BORDER_TOLERANCE * float(curvature.mean()) + _MIN_BORDER_TOLERANCE
    meshes = []
    for number, ((south, north), (west, east)) in enumerate(boxes):
        x = np.arange(west, east + 1)
        y = np.arange(south, north + 1)
        sides = [
            (x, np.full_like(x, south)),
            (np.full_like(y, east), y),
            (x, np.full_like(x, north)),
            (np.full_like(y, west), y),
        ]
        bottom, right, top, left = (
            _simplified_side(heights, *side, tolerance, _MAX_BORDER_EDGE * step) for side in sides
        )
        ring = np.vstack([bottom[:-1], right[:-1], top[:0:-1], left[:0:-1]])
        with progress.stage("Decimating", number / len(boxes), (number + 1) / len(boxes)):
            meshes.append(_mesh_tile(heights, ring, int(faces * fractions[number]), fractions[number]))
    in_cells, triangles = _welded(meshes)
    vertices = np.column_stack([field.positions_of(in_cells), in_cells[:, 2]])
    face_tiles = np.repeat(np.arange(len(meshes)), [len(mesh.faces) for mesh in meshes])
    return vertices, triangles.astype(np.int32), face_tiles


def _welded(meshes: list[Mesh]) -> Mesh:
    """Return the meshes as one, with a single vertex at each X and Y, in the order of first use."""
    vertices, triangles = concatenate_meshes(meshes)
    _, kept, welded = np.unique(vertices[:, 0] + 1j * vertices[:, 1], return_index=True, return_inverse=True)
    order = np.argsort(kept)
    return Mesh(vertices[kept[order]], np.argsort(order)[welded][triangles])


def _simplified_side(heights: Floats, x: Integers, y: Integers, tolerance: float, longest: int) -> Floats:
    """Return the vertices to keep along one side of a tile, no more than `longest` cells apart.

    `x` and `y` are the columns and rows of its nodes, and `tolerance` is the height error to allow. Each
    vertex is a column, a row and a height.
    """
    rows = np.union1d(douglas_peucker(heights[y, x, None], tolerance), np.arange(0, len(x), longest))
    return np.column_stack([x, y, heights[y, x]])[rows]


def _mesh_tile(heights: Floats, ring: Floats, faces: int, fraction: float) -> Mesh:
    """Return a mesh of about this many faces that fills a rectangle of the grid, with X and Y in cells.

    `ring` is the border's vertices, anticlockwise, which are kept exactly. `fraction` is the tile's part of
    the whole terrain's faces, and so of the time to spend.
    """
    (west, south), (east, north) = np.rint([ring[:, :2].min(axis=0), ring[:, :2].max(axis=0)]).astype(int)
    window = np.pad(heights[south : north + 1, west : east + 1], 1, "edge")
    shift = np.array([1 - west, 1 - south, 0])
    centre = (ring + shift).mean(axis=0, keepdims=True)
    indices = np.arange(len(ring))
    centre[:, 2] = sample(window, centre)
    # The mesh starts as a fan round the centre. `seams` forbids splitting any edge of its border.
    fan = np.column_stack([indices, np.roll(indices, -1), np.full_like(indices, len(ring))])
    mesh = Triangulation(np.vstack([ring + shift, centre]), fan, seams=True)
    faces = max(faces, 2 * len(ring))
    grid = Grid((0, 0), 1, (len(window), window.shape[1]))
    # This refines `mesh` in place, by inserting vertices where it is furthest from the heights.
    Decimator(mesh, window, grid, DecimationTarget(faces)).fit_to_grid(faces, fraction)
    vertices = mesh.vertices - shift
    vertices[mesh.find_on_border(ring + shift)] = ring
    return Mesh(vertices, mesh.faces.astype(np.int32))
