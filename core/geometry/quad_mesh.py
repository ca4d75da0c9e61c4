"""Meshes of quads, from grids of points."""

from typing import NamedTuple

import numpy as np

from ..runtime.arrays import Floats, Integers


class Sheet(NamedTuple):
    vertices: Floats
    quads: Integers


def sheet_of(grid: Floats) -> Sheet:
    """Rows run along +X and columns along +Y, for it to face up."""
    rows, columns = grid.shape[:2]
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return Sheet(grid.reshape(-1, 3), first + (0, columns, columns + 1, 1))


def joined(*sheets: Sheet) -> Sheet:
    firsts = np.cumsum([0, *(len(each.vertices) for each in sheets)])
    quads = [each.quads + first for each, first in zip(sheets, firsts, strict=False)]
    return Sheet(np.vstack([each.vertices for each in sheets]), np.vstack(quads))
