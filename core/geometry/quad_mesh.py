"""Meshes of quads, from grids of points."""

from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Floats, Integers


class QuadMesh(NamedTuple):
    """(n, 3) vertices, and (m, 4) faces."""

    vertices: Floats
    quads: Integers


def grid_mesh(grid: Floats) -> QuadMesh:
    """Return the mesh of a (rows, columns, 3) grid. It faces up if rows run along +X and columns along +Y."""
    rows, columns = grid.shape[:2]
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return QuadMesh(grid.reshape(-1, 3), first + (0, columns, columns + 1, 1))


def join_meshes(*sheets: QuadMesh) -> QuadMesh:
    """Return one mesh with the vertices and faces of all these."""
    firsts = np.cumsum([0, *(len(each.vertices) for each in sheets)])
    quads = [each.quads + first for each, first in zip(sheets, firsts, strict=False)]
    return QuadMesh(np.vstack([each.vertices for each in sheets]), np.vstack(quads))
