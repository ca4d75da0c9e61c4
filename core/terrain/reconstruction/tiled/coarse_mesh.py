"""A coarse mesh of the whole survey, from a sample. Each of its faces belongs to one tile.

A patch is a part of the survey that lies apart from the rest. A tile's margin is the band beyond its square
in which it also has the points. A patch's `returns` are all its points, and `ground` those on the ground.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ....geometry.grid import Grid
from ....geometry.height_field import mesh_heights_at
from ....geometry.mesh import Mesh, concatenate_meshes
from ....geometry.point_cloud import bounds_of
from ....geometry.triangulation import Triangulation, edge_lengths
from ....runtime.arrays import Floats, Integers
from ..height_field.decimation import BESIDE_EDGE
from ..height_field.ground_points import Patch
from ..height_field.outline import Outline, outline_of
from ..height_field.surface import GroundSurface
from .tile_grid import TileGrid, TileKey

_MAX_OUTLINE_FACES = 20_000
_GAP_SPACINGS = 2.5  # spacings of the sample. Ground farther than this from it is in a gap.
_POINTS_PER_FACE = 5  # which sets how fine the sample's surface is
_LONG_EDGE_FRACTION = 0.75  # of the longest edge. Only longer ones are split in a round.
_END_WEIGHT = 0.49  # barycentric weights of a point just beside the middle of an edge
_APEX_WEIGHT = 0.02


@dataclass(frozen=True)
class CoarseMesh(Mesh):
    """The survey's outline, filled with triangles that are small enough to lie within a tile's margin."""

    gap_points: Floats  # (n, 3) on the surface across wide gaps, which no tile could tell from its own points
    spacing: float  # metres between the sample's points

    @classmethod
    def of(cls, patches: list[Patch], tile_grid: TileGrid) -> Self:
        """Return one coarse mesh for all the patches of the sample."""
        parts = [cls._of_patch(patch, tile_grid.longest_edge) for patch in patches]
        vertices, faces = concatenate_meshes(parts)
        gap_points = np.vstack([part.gap_points for part in parts])
        return cls(vertices, faces, gap_points, max(part.spacing for part in parts))

    @classmethod
    def _of_patch(cls, patch: Patch, longest_edge: float) -> Self:
        """Return the coarse mesh of one patch, with no edge longer than `longest_edge` metres."""
        low, high = bounds_of(patch.returns[:, :2])
        outline = outline_of(patch.returns, patch.ground, low, high, _MAX_OUTLINE_FACES)
        surface = GroundSurface.of(
            patch.ground, low, high, outline.area, len(patch.ground) / _POINTS_PER_FACE
        )
        positions, faces = _subdivided(outline, Grid.covering(low, high, longest_edge))
        vertices = np.column_stack([positions, surface.heights_at(positions)])
        # A block is a square of the surface's cells, about one point spacing wide. Distances are in blocks.
        blocks = np.argwhere(surface.support.distance > _GAP_SPACINGS)[:, ::-1].astype(float)
        gaps = surface.grid.to_survey((blocks + 0.5) * surface.support.block)
        # Only those over the mesh are kept, since its height is not finite elsewhere.
        gaps = gaps[np.isfinite(mesh_heights_at(vertices, faces, gaps))]
        spacing = surface.support.block * surface.grid.cell_size
        return cls(vertices, faces, np.column_stack([gaps, surface.heights_at(gaps)]), spacing)

    def gap_points_near(self, key: TileKey, tile_grid: TileGrid) -> Floats:
        """Return the gap points within two margins of a tile's square."""
        return self.gap_points[tile_grid.is_within(key, self.gap_points, 2 * tile_grid.margin)]

    def tiles(self, tile_grid: TileGrid) -> dict[TileKey, Integers]:
        """Return the indices of each tile's faces: those whose centres lie in its square."""
        squares = tile_grid.keys_of(self.vertices[self.faces].mean(axis=1))
        keys, owners = np.unique(squares, axis=0, return_inverse=True)
        groups = np.split(
            np.argsort(owners.ravel(), kind="stable"), np.cumsum(np.bincount(owners.ravel()))[:-1]
        )
        return {(column, row): group for (column, row), group in zip(keys.tolist(), groups, strict=True)}


def _subdivided(outline: Outline, grid: Grid) -> tuple[Floats, Integers]:
    """Return the outline's X and Y and its faces, split until no edge is longer than a grid cell."""
    mesh = Triangulation(np.pad(grid.from_survey(outline.corners), ((0, 0), (0, 1))), outline.faces)
    flat_heights = np.zeros(grid.shape, np.float32)
    while True:
        mesh.flip(flat_heights, shape_weight=1.0)  # On level ground, only the faces' shapes count.
        lengths = edge_lengths(mesh.vertices, mesh.faces)
        longest = lengths.max(axis=1)
        if longest.max() <= 1:
            return grid.to_survey(mesh.vertices), mesh.faces.astype(np.int64)
        # One face for each edge, and the longest first, or far more are made than are needed.
        edges = 3 * np.arange(len(lengths)) + lengths.argmax(axis=1)
        is_second = (mesh.twins[edges] > edges) & np.isin(mesh.twins[edges], edges)
        chosen = np.flatnonzero((longest > max(1, _LONG_EDGE_FRACTION * longest.max())) & ~is_second)
        # Each has the barycentric weights of a face's second and third corners, and a height of 0.
        split_points = np.zeros((len(chosen), 3), np.float32)
        is_end_of_edge = BESIDE_EDGE[edges[chosen] % 3] == BESIDE_EDGE.max()
        split_points[:, :2] = np.where(is_end_of_edge, _END_WEIGHT, _APEX_WEIGHT)
        mesh.split(chosen, split_points, margin=_APEX_WEIGHT)
