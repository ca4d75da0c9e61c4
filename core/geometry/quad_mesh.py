"""Meshes of quads, from grids of points."""

from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Floats, Integers


class QuadMesh(NamedTuple):
    vertices: Floats
    quads: Integers


def grid_mesh(grid: Floats) -> QuadMesh:
    """Rows run along +X and columns along +Y, for it to face up."""
    rows, columns = grid.shape[:2]
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return QuadMesh(grid.reshape(-1, 3), first + (0, columns, columns + 1, 1))


def join_meshes(*sheets: QuadMesh) -> QuadMesh:
    firsts = np.cumsum([0, *(len(each.vertices) for each in sheets)])
    quads = [each.quads + first for each, first in zip(sheets, firsts, strict=False)]
    return QuadMesh(np.vstack([each.vertices for each in sheets]), np.vstack(quads))
