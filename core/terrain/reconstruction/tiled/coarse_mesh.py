"""A coarse mesh of the whole survey, from a sample. Each of its faces belongs to one tile."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ....geometry.grid import Grid
from ....geometry.height_field import mesh_heights_at
from ....geometry.point_cloud import bounds_of
from ....geometry.triangulation import Triangulation, edge_lengths
from ....runtime.arrays import Floats, Integers
from ..height_field.decimation import BESIDE_EDGE
from ..height_field.ground_points import Patch
from ..height_field.outline import Outline, outline_of
from ..height_field.surface import Sheet
from .tile_grid import Key, Lattice

_MOST_OUTLINE_FACES = 20_000
_GAP = 2.5  # spacings of the sample


@dataclass(frozen=True)
class Layout:
    vertices: Floats
    faces: Integers
    fillers: Floats  # heights across wide gaps, which no tile could tell from its own points
    spacing: float  # of the sample

    @classmethod
    def of(cls, patches: list[Patch], lattice: Lattice) -> Self:
        parts = [cls._of_patch(each, lattice.longest_edge) for each in patches]
        firsts = np.cumsum([0, *(len(each.vertices) for each in parts)])
        return cls(
            np.vstack([each.vertices for each in parts]),
            np.vstack([each.faces + first for each, first in zip(parts, firsts, strict=False)]),
            np.vstack([each.fillers for each in parts]),
            max(each.spacing for each in parts),
        )

    @classmethod
    def _of_patch(cls, patch: Patch, longest_edge: float) -> Self:
        low, high = bounds_of(patch.returns[:, :2])
        outline = outline_of(patch.returns, patch.ground, low, high, _MOST_OUTLINE_FACES)
        sheet = Sheet.of(patch.ground, low, high, outline.area, len(patch.ground) / 5)
        places, faces = _even(outline, Grid.covering(low, high, longest_edge))
        vertices = np.column_stack([places, sheet.heights_at(places)])
        blocks = np.argwhere(sheet.support.distance > _GAP)[:, ::-1].astype(float)
        gaps = sheet.grid.to_survey((blocks + 0.5) * sheet.support.block)
        gaps = gaps[np.isfinite(mesh_heights_at(vertices, faces, gaps))]
        spacing = sheet.support.block * sheet.grid.cell_size
        return cls(vertices, faces, np.column_stack([gaps, sheet.heights_at(gaps)]), spacing)

    def tiles(self, lattice: Lattice) -> dict[Key, Integers]:
        """The numbers of each one's faces."""
        squares = lattice.squares_of(self.vertices[self.faces].mean(axis=1))
        keys, owners = np.unique(squares, axis=0, return_inverse=True)
        groups = np.split(
            np.argsort(owners.ravel(), kind="stable"), np.cumsum(np.bincount(owners.ravel()))[:-1]
        )
        return {(column, row): each for (column, row), each in zip(keys.tolist(), groups, strict=True)}


def _even(outline: Outline, grid: Grid) -> tuple[Floats, Integers]:
    """Split until no edge is longer than a cell."""
    mesh = Triangulation(np.pad(grid.from_survey(outline.corners), ((0, 0), (0, 1))), outline.faces)
    level = np.zeros(grid.shape, np.float32)
    while True:
        mesh.flip(level, 1.0)
        lengths = edge_lengths(mesh.vertices, mesh.faces)
        longest = lengths.max(axis=1)
        if longest.max() <= 1:
            return grid.to_survey(mesh.vertices), mesh.faces.astype(np.int64)
        # One face for each edge, and the longest first, or far more are made than are needed.
        edges = 3 * np.arange(len(lengths)) + lengths.argmax(axis=1)
        is_second = (mesh.twins[edges] > edges) & np.isin(mesh.twins[edges], edges)
        chosen = np.flatnonzero((longest > max(1, 0.75 * longest.max())) & ~is_second)
        places = np.zeros((len(chosen), 3), np.float32)
        places[:, :2] = np.where(BESIDE_EDGE[edges[chosen] % 3] > 0.3, 0.49, 0.02)
        mesh.split(chosen, places, margin=0.02)
