"""Tiles: a terrain's triangles or its plants in square groups, each graded only when something near changes.

*Works* are what the ground is cut and filled to meet, such as a piste. Lengths are in metres.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from ...geometry.height_field import MeshHeights
from ...geometry.mesh import Mesh
from ...runtime.arrays import Floats, Integers, Mask
from ...runtime.digests import Digested, digest
from .. import cache
from .grading import EDGE_GROWTH, Works

Result = TypeVar("Result")

_TILE_SIZE = 96.0
_MAX_TILES_ACROSS = 128  # The tiles of a larger terrain are two, four or more times as large.
_BATCH_TILES = 48  # are computed together, which is few enough to stay in the processor's cache
_DISTANCE_SLACK = 1.05  # The distance to some works is not exact.


@dataclass(frozen=True, eq=False)
class Tiles:
    """Triangles or points, grouped by the square in which their first corner lies. No tile is empty."""

    members: list[Integers]  # each tile's indices among all
    corners: list[Floats]  # each tile's (members, corners, 3)
    digests: list[str]  # of those corners
    centres: Floats  # (tiles, 2), of a circle round each
    radii: Floats
    longest_edges: Floats  # an upper bound for each, in plan

    @classmethod
    def of(cls, positions: Floats, indices: Integers) -> Self:
        """Return the tiles of some members. `indices` is (members, corners), into the (n, 3) positions."""
        doublings = np.ceil(np.log2(np.ptp(positions[:, :2]) / _TILE_SIZE / _MAX_TILES_ACROSS + 1e-9))
        columns, rows = (positions[:, :2] // (_TILE_SIZE * 2 ** max(doublings, 0))).astype(np.int64).T
        squares = (rows - rows.min()) * (np.ptp(columns) + 1) + columns - columns.min()
        squares = squares.astype(np.uint16)[indices[:, 0]]
        order = np.argsort(squares, kind="stable")
        starts = np.append(0, np.flatnonzero(np.diff(squares[order])) + 1)
        corners = positions.take(indices.take(order, axis=0), axis=0).astype(np.float64, copy=False)
        x, y = (np.ascontiguousarray(corners[..., axis].T) for axis in (0, 1))
        low = np.array([x.min(axis=0), y.min(axis=0)])
        high = np.array([x.max(axis=0), y.max(axis=0)])
        longest_edges = np.maximum.reduceat(np.hypot(*(high - low)), starts)
        low, high = np.minimum.reduceat(low, starts, axis=1), np.maximum.reduceat(high, starts, axis=1)
        by_tile = np.split(corners, starts[1:])
        return cls(
            members=np.split(order.astype(np.int32), starts[1:]),
            corners=by_tile,
            digests=[digest(tile) for tile in by_tile],
            centres=np.ascontiguousarray((low + high).T / 2),
            radii=np.hypot(*(high - low)) / 2,
            longest_edges=longest_edges,
        )

    def reached_by(self, works: Works) -> Mask:
        """Return the tiles that the works' banks may reach, or whose long edges they may need split."""
        key = self, works.digest
        if (is_reached := cache.find(key)) is not None:
            return is_reached
        limits = _DISTANCE_SLACK * self.radii + np.maximum(works.reach, self.longest_edges / EDGE_GROWTH)
        indices, distances, _ = works.locate(self.centres, limits.max())
        is_reached = np.zeros(len(limits), bool)
        is_reached[indices] = distances < limits[indices]
        return cache.store(key, is_reached)

    def map_near(
        self, works: Sequence[Works], compute: Callable[[Self, list[int], list[Works]], list[Result]]
    ) -> dict[int, Result]:
        """Return a result for each tile that any of the works reach, by the tile's number.

        `compute(tiles, numbers, works)` returns those of some tiles, given the works that reach any of them.
        It is called only for tiles that are not in the cache with the same corners and the same works.
        """
        is_reached = np.array([self.reached_by(each) for each in works]).reshape(-1, len(self.radii))
        reaching: dict[int, list[str]] = {}
        for number, index in np.argwhere(is_reached.T).tolist():
            reaching.setdefault(number, []).append(works[index].digest)
        keys = {number: (compute, self.digests[number], *near) for number, near in reaching.items()}
        results = {number: cache.find(key) for number, key in keys.items()}
        missing = [number for number, result in results.items() if result is None]
        for first in range(0, len(missing), _BATCH_TILES):
            batch = missing[first : first + _BATCH_TILES]
            near = [works[index] for index in np.flatnonzero(is_reached[:, batch].any(axis=1))]
            for number, result in zip(batch, compute(self, batch, near), strict=True):
                results[number] = cache.store(keys[number], result)
        return results


@dataclass(frozen=True)
class NaturalGround(Digested):
    """A terrain's mesh before any earthworks, with the indexes that are made for it when first needed."""

    mesh: Mesh

    @cached_property
    def heights(self) -> MeshHeights:
        """The height of its top as a function of X and Y, which is NaN beyond it."""
        return MeshHeights(*self.mesh)

    @cached_property
    def tiles(self) -> Tiles:
        """Its triangles, in tiles."""
        return Tiles.of(*self.mesh)
