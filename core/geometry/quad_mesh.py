"""Meshes of quads, from grids of points."""

from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Floats, Integers


class QuadMesh(NamedTuple):
    """A mesh with (n, 3) vertices, and (m, 4) vertex indices for its faces."""

    vertices: Floats
    quads: Integers


def grid_mesh(grid: Floats) -> QuadMesh:
    """Return the mesh of a (rows, columns, 3) grid of points.

    It faces up if X grows with the row's index, and Y with the column's.
    """
    rows, columns = grid.shape[:2]
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return QuadMesh(grid.reshape(-1, 3), first + (0, columns, columns + 1, 1))


def join_meshes(*meshes: QuadMesh) -> QuadMesh:
    """Return one mesh with the vertices and faces of all these."""
    offsets = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    quads = [mesh.quads + offset for mesh, offset in zip(meshes, offsets, strict=False)]
    return QuadMesh(np.vstack([mesh.vertices for mesh in meshes]), np.vstack(quads))
