"""Cutting any terrain into tiles, each with levels of detail (LOD) and a collision mesh.

Every version of a tile keeps all of its border, round holes too, so no mix of levels leaves a crack.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from os import cpu_count
from typing import NamedTuple

import numpy as np

from ...formats.models import Surface
from ...geometry.mesh import vertex_normals
from ...geometry.point_cloud import bounds_of
from ...runtime.arrays import Floats, Integers
from ...terrain.vertex_removal import Simplifier
from .level import Ground

_FACES_PER_TILE = 25_000
_MIN_TILES, _MAX_TILES = 2, 16  # along each side
_LOD_REDUCTIONS = 4, 16  # how many times fewer free vertices each coarser level has
# The tolerance rises through these multiples of the collision error, so the cheapest vertices go first.
_TOLERANCE_STEPS = 2.0 ** np.arange(-5, 20)
# Rotations that turn each of the six directions along the axes upwards.
_TO_UPRIGHT = np.array(
    [np.roll(np.eye(3), shift, 1) * [[1], [sign], [sign]] for shift in range(3) for sign in (1, -1)]
)


class Lod(NamedTuple):
    """One version of a tile."""

    faces: Integers  # indices of the tile's vertices
    error: float  # the most that it lies above or below the terrain, in metres


@dataclass(frozen=True)
class Tile:
    """A part of a terrain. All of its versions use some of the same vertices."""

    number: int  # row by row from the south-west
    vertex_ids: Integers  # its vertices, as indices of the terrain's
    lods: Sequence[Lod]  # finest first
    collision: Lod


def tiles_of(ground: Ground, collision_error: float) -> list[Tile]:
    """Return the tiles that hold any faces. Each collision mesh is within `collision_error` metres."""
    vertices, faces = ground
    side = ground.tiles or int(np.clip(round(np.sqrt(len(faces) / _FACES_PER_TILE)), _MIN_TILES, _MAX_TILES))
    low, high = bounds_of(vertices[:, :2])
    a, b, c = (vertices[:, :2].take(corner, axis=0) for corner in faces.T)
    cells = (
        (((a + b + c) / 3 - low) * (side / np.maximum(high - low, 1e-9))).astype(np.int16).clip(0, side - 1)
    )
    numbers = cells[:, 1] * side + cells[:, 0]
    groups = np.split(
        faces.take(np.argsort(numbers, kind="stable"), axis=0), np.cumsum(np.bincount(numbers))[:-1]
    )
    filled = {number: group for number, group in enumerate(groups) if len(group)}
    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(pool.map(partial(_tile, ground, collision_error), filled, filled.values()))


def surface_of(ground: Surface, tile: Tile, lod: Lod) -> Surface:
    """Return one version of a tile as a part of the ground's surface, with only the vertices it uses."""
    used, faces = _compacted(lod.faces)
    return ground.subset(tile.vertex_ids[used], faces)


def _compacted(faces: Integers) -> tuple[Integers, Integers]:
    """Return the indices of the vertices that the faces use, and the faces as indices into those."""
    first = faces.min()
    is_used = np.zeros(faces.max() - first + 1, bool)
    is_used[faces - first] = True
    return np.flatnonzero(is_used) + first, (np.cumsum(is_used, dtype=np.int32) - 1)[faces - first]


def _tile(ground: Ground, collision_error: float, number: int, faces: Integers) -> Tile:
    """Return the tile of these faces of the terrain."""
    vertex_ids, faces = _compacted(faces)
    vertices = ground.vertices[vertex_ids]
    sheets = _sheets(vertices, faces) if ground.is_solid else [(vertices, faces)]
    versions = zip(*(_simplified(*sheet, collision_error) for sheet in sheets), strict=True)
    collision, *coarser = (
        Lod(np.vstack([lod.faces for lod in lods]), max(lod.error for lod in lods)) for lods in versions
    )
    return Tile(number, vertex_ids, [Lod(faces, 0.0), *coarser], collision)


def _sheets(vertices: Floats, faces: Integers) -> list[tuple[Floats, Integers]]:
    """Return a surface in full 3D as parts that each face along one axis, rotated so that they face up."""
    directions = (vertex_normals(vertices, faces)[faces].sum(axis=1) @ _TO_UPRIGHT[:, 2].T).argmax(axis=1)
    return [(vertices @ _TO_UPRIGHT[each].T, faces[directions == each]) for each in np.unique(directions)]


def _simplified(vertices: Floats, faces: Integers, collision_error: float) -> list[Lod]:
    """Return a sheet's collision mesh, and then its coarser levels of detail."""
    mesh = Simplifier(vertices, faces)
    budgets = [mesh.fewest_faces + (len(faces) - mesh.fewest_faces) // each for each in _LOD_REDUCTIONS]
    collision = Lod(faces, 0.0)
    lods = []
    for step in _TOLERANCE_STEPS:
        while budgets:
            mesh.simplify(step * collision_error, budgets[0])
            if mesh.face_count > budgets[0]:
                break
            lods.append(Lod(mesh.faces, mesh.error))
            del budgets[0]
        if not budgets and step <= 1:
            mesh.simplify(step * collision_error)
        if step == 1:
            collision = Lod(mesh.faces, mesh.error)
    return [collision, *lods, *(Lod(mesh.faces, mesh.error) for _ in budgets)]
