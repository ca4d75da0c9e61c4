"""The squares that a survey is cut into.

One coarse mesh covers the survey, and each of its faces belongs to the tile that holds its centre. So a tile
also needs the points of a margin round its square.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from ....runtime.arrays import Floats, Integers, Mask

TileKey = tuple[int, int]  # column and row

_EDGES_ACROSS = 14  # the longest edges of the coarse mesh that fit across a tile
_MARGIN_EDGES = 0.8  # of the longest edge. A face reaches less far than this from its centre.
_DENSITY_SAMPLES = 100_000
_EXTENT_QUANTILES = [0.001, 0.999]
_WIDTH_FACTOR = 1.01  # times the points' extent
_CORNER_PADDING = 0.005  # of the width
_MAX_TILES_ACROSS = 20_000
_MAX_OVERLOAD = 1.2  # the most points in a tile, over the number wanted
_SAMPLING_NOISE = 50  # points of the sample
_MIN_WIDTH = 1e-3  # metres
_ROW_STRIDE = 1e7  # packs a column and a row into one number
_GROWTH = 1.1  # of the tiles across, from one attempt to the next


@dataclass(frozen=True)
class TileGrid:
    """An unbounded grid of square tiles, in metres, so that a stray point costs only one small tile."""

    corner: Floats
    side: float
    margin: float  # how far beyond its square a tile has points

    @classmethod
    def of(cls, sample: Floats, tiles: float, context: float) -> Self:
        """Return a grid in which no tile holds much more than one part in `tiles` of the sampled points.

        `context` widens the margin by that many metres, up to a quarter of a tile.
        """
        positions = sample[:: len(sample) // _DENSITY_SAMPLES + 1, :2]
        low, high = np.quantile(positions, _EXTENT_QUANTILES, axis=0)
        width = max(_WIDTH_FACTOR * float((high - low).max()), _MIN_WIDTH)
        across = 1
        corner = low - _CORNER_PADDING * width
        while across < _MAX_TILES_ACROSS:
            squares = np.floor((positions - corner) * (across / width))
            _, counts = np.unique(squares @ (1, _ROW_STRIDE), return_counts=True)
            if counts.max() <= _MAX_OVERLOAD * len(positions) / tiles + _SAMPLING_NOISE:
                break
            across = max(across + 1, int(_GROWTH * across))
        side = width / across
        return cls(corner, side, _MARGIN_EDGES * side / _EDGES_ACROSS + min(context, side / 4))

    @property
    def longest_edge(self) -> float:
        """The longest edge that keeps a face within the margin of the tile that has its centre."""
        return self.side / _EDGES_ACROSS

    def keys_of(self, positions: Floats) -> Integers:
        """Return the (n, 2) column and row of the tile that holds each position."""
        return np.floor((positions[:, :2] - self.corner) / self.side).astype(np.int64)

    def corner_of(self, key: TileKey) -> Floats:
        """Return the X and Y of a tile's south-west corner."""
        return self.corner + self.side * np.array(key)

    def is_within(self, key: TileKey, positions: Floats, margin: float = 0) -> Mask:
        """Return which positions lie in a tile's square, widened by `margin`."""
        west, south = self.corner_of(key) - margin
        x = positions[:, 0]
        y = positions[:, 1]
        width = self.side + 2 * margin
        return (x >= west) & (x < west + width) & (y >= south) & (y < south + width)

    def groups(self, positions: Floats) -> Iterator[tuple[TileKey, Integers]]:
        """Yield tiles, each with the indices of positions that lie in its square or its margin.

        A tile may come several times, with other positions.
        """
        # Along each axis, a position is in one tile, or in that and the next where their margins overlap.
        first_tiles = []
        is_in_two = []
        for axis in range(2):
            along = (positions[:, axis] - (self.corner[axis] + self.margin)) / self.side
            first_tiles.append(np.floor(along))
            is_in_two.append(along - first_tiles[axis] >= 1 - 2 * self.margin / self.side)
        for right, up in product((0, 1), repeat=2):
            is_included = (is_in_two[0] | (not right)) & (is_in_two[1] | (not up))
            if len(indices := np.flatnonzero(is_included)):
                columns = first_tiles[0][indices] + right
                tile_rows = first_tiles[1][indices] + up
                codes = (columns - columns.min()) * (np.ptp(tile_rows) + 1) + (tile_rows - tile_rows.min())
                # numpy sorts 16 bits by radix.
                order = np.argsort(codes.astype(np.uint16) if codes.max() < 2**16 else codes, kind="stable")
                for group in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
                    yield (int(columns[group[0]]), int(tile_rows[group[0]])), indices[group]
