"""The squares that a survey is cut into."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from ....runtime.arrays import Floats, Integers, Mask

Key = tuple[int, int]  # column and row

_EDGES_ACROSS = 14


@dataclass(frozen=True)
class Lattice:
    """It has no end, so a stray point costs one small tile."""

    corner: Floats
    side: float
    margin: float  # how far beyond its square a tile has points

    @classmethod
    def of(cls, sample: Floats, tiles: float, context: float) -> Self:
        """No square holds much more than one part in `tiles` of the points. `context` widens the margin."""
        places = sample[:: len(sample) // 100_000 + 1, :2]
        low, high = np.quantile(places, [0.001, 0.999], axis=0)
        width, across = max(1.01 * float((high - low).max()), 1e-3), 1
        corner = low - 0.005 * width
        while across < 20_000:
            squares = np.floor((places - corner) * (across / width))
            if np.unique(squares @ (1, 1e7), return_counts=True)[1].max() <= 1.2 * len(places) / tiles + 50:
                break
            across = max(across + 1, int(1.1 * across))
        side = width / across
        return cls(corner, side, 0.8 * side / _EDGES_ACROSS + min(context, side / 4))

    @property
    def longest_edge(self) -> float:
        """Of a face that stays within the margin of the tile that has its centre."""
        return self.side / _EDGES_ACROSS

    def squares_of(self, places: Floats) -> Integers:
        return np.floor((places[:, :2] - self.corner) / self.side).astype(np.int64)

    def corner_of(self, key: Key) -> Floats:
        return self.corner + self.side * np.array(key)

    def is_within(self, key: Key, places: Floats, margin: float = 0) -> Mask:
        (west, south), x, y = self.corner_of(key) - margin, places[:, 0], places[:, 1]
        width = self.side + 2 * margin
        return (x >= west) & (x < west + width) & (y >= south) & (y < south + width)

    def groups(self, places: Floats) -> Iterator[tuple[Key, Integers]]:
        """Each tile's points, margin and all. A tile may come several times."""
        firsts, is_twice = [], []
        for axis in range(2):
            along = (places[:, axis] - (self.corner[axis] + self.margin)) / self.side
            firsts.append(np.floor(along))
            is_twice.append(along - firsts[axis] >= 1 - 2 * self.margin / self.side)
        for right, up in product((0, 1), repeat=2):
            is_wanted = (is_twice[0] | (not right)) & (is_twice[1] | (not up))
            if len(rows := np.flatnonzero(is_wanted)):
                columns, lines = firsts[0][rows] + right, firsts[1][rows] + up
                codes = (columns - columns.min()) * (np.ptp(lines) + 1) + (lines - lines.min())
                # numpy sorts 16 bits by radix.
                order = np.argsort(codes.astype(np.uint16) if codes.max() < 2**16 else codes, kind="stable")
                for group in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
                    yield (int(columns[group[0]]), int(lines[group[0]])), rows[group]
