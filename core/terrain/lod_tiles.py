"""A relief as tiles. Each keeps its border's vertices at every level of detail, so none can crack."""

from itertools import pairwise, product

import numpy as np
from scipy import ndimage

from ..geometry.grid import Grid, sample
from ..geometry.height_field import HeightField
from ..geometry.keyframes import douglas_peucker
from ..geometry.triangulation import Triangulation
from ..runtime import progress
from ..runtime.arrays import Floats, Integers
from .reconstruction.height_field.decimation import DecimationTarget, Decimator

Mesh = tuple[Floats, Integers]


def lines_of(nodes: int, tiles: int) -> Integers:
    return np.rint(np.linspace(0, nodes - 1, max(min(tiles, nodes // 8), 1) + 1)).astype(int)


def mesh_of(relief: HeightField, faces: int, tiles: int) -> tuple[Floats, Integers, Integers]:
    """All the tiles as one mesh, and each face's tile."""
    heights, faces = relief.heights, min(faces, 2 * relief.heights.size)
    rows, columns = (lines_of(size, tiles) for size in heights.shape)
    boxes, spacing = list(product(pairwise(rows), pairwise(columns))), np.sqrt(2 * heights.size / faces)
    step = max(int(spacing), 1)
    bends = np.abs(ndimage.laplace(heights[::step, ::step]))
    needs = np.array(
        [
            bends[a // step : b // step + 1, c // step : d // step + 1].mean() + 1e-9
            for (a, b), (c, d) in boxes
        ]
    )
    tolerance, shares, made = 0.12 * float(bends.mean()) + 1e-4, needs**0.67 / (needs**0.67).sum(), []
    for number, ((south, north), (west, east)) in enumerate(boxes):
        x, y = np.arange(west, east + 1), np.arange(south, north + 1)
        sides = [(x, 0 * x + south), (0 * y + east, y), (x, 0 * x + north), (0 * y + west, y)]
        edges = [_kept(heights, *side, tolerance, 4 * step) for side in sides]
        ring = np.vstack([edges[0][:-1], edges[1][:-1], edges[2][:0:-1], edges[3][:0:-1]])
        with progress.stage("Decimating", number / len(boxes), (number + 1) / len(boxes)):
            made.append(filled(heights, ring, int(faces * shares[number]), shares[number]))
    firsts, vertices = np.cumsum([0, *(len(each) for each, _ in made)]), np.vstack([each for each, _ in made])
    _, kept, welded = np.unique(vertices[:, 0] + 1j * vertices[:, 1], return_index=True, return_inverse=True)
    order = np.argsort(kept)
    triangles = np.argsort(order)[welded][
        np.vstack([each + first for (_, each), first in zip(made, firsts, strict=False)])
    ]
    vertices = vertices[kept[order]]
    owners = np.repeat(np.arange(len(made)), [len(each) for _, each in made])
    return (
        np.column_stack([relief.positions_of(vertices), vertices[:, 2]]),
        triangles.astype(np.int32),
        owners,
    )


def _kept(heights: Floats, x: Integers, y: Integers, tolerance: float, longest: int) -> Floats:
    rows = np.union1d(douglas_peucker(heights[y, x, None], tolerance), np.arange(0, len(x), longest))
    return np.column_stack([x, y, heights[y, x]])[rows]


def filled(heights: Floats, ring: Floats, faces: int, share: float) -> Mesh:
    """The inside of a rectangle whose border has these vertices, anticlockwise and in cells."""
    (west, south), (east, north) = np.rint([ring[:, :2].min(axis=0), ring[:, :2].max(axis=0)]).astype(int)
    own, shift = (
        np.pad(heights[south : north + 1, west : east + 1], 1, "edge"),
        np.array([1 - west, 1 - south, 0]),
    )
    middle, numbers = (ring + shift).mean(axis=0, keepdims=True), np.arange(len(ring))
    middle[:, 2] = sample(own, middle)
    fan = np.column_stack([numbers, np.roll(numbers, -1), 0 * numbers + len(ring)])
    mesh = Triangulation(np.vstack([ring + shift, middle]), fan, seams=True)
    faces = max(faces, 2 * len(ring))
    Decimator(mesh, own, Grid((0, 0), 1, (len(own), own.shape[1])), DecimationTarget(faces)).follow_heights(
        faces, share
    )
    vertices = mesh.vertices - shift
    vertices[mesh.found_on_border(ring + shift)] = ring
    return vertices, mesh.faces.astype(np.int32)
