"""Where the mountains go, and how high: chance, the coast, and whatever the user has painted or drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import ndimage

from ...geometry import resampling
from ...geometry.polylines import resample_evenly
from ...runtime.arrays import Floats
from ...runtime.errors import RidgeliftError
from .divide_tree import DivideTree
from .ranges import RANGES, Range
from .settings import Direction, RangeSettings

_CELL = 160.0  # metres, roughly
_GREAT = 0.15  # the share of the peaks that the main ridges join
_SEA_FLOOR = -220.0
_SMALL = 0.22  # the most relief, over the size


@dataclass(frozen=True)
class Layout:
    wanted: Range
    cell: float
    count: int  # of peaks
    crests: Floats  # how high the ridges about each cell are to stand, as a share of the relief
    to_ridge: Floats  # metres
    land: Floats

    @classmethod
    def of(cls, settings: RangeSettings, direction: Direction) -> Self:
        random, size = np.random.default_rng([settings.seed, 0]), settings.size
        nodes = 2 ** max(round(np.log2(size / _CELL)), 6) + 1
        shape, cell, wanted = (nodes, nodes), size / (nodes - 1), _adapted(settings, direction)
        land, tall = _land(random, shape, settings.coast), _tallness(random, shape, cell, wanted)
        likely = land if direction.where is None else land * _painted(direction.where, shape)
        if direction.height is not None:
            tall = np.multiply(0.1 + 1.1 * _painted(direction.height, shape), 0.85 + 0.15 * tall)
        lines = [(each[:, ::-1] / size + 0.5) * (nodes - 1) for each in direction.ridges]
        if lines:
            nearness = np.exp(-((_distances_to(lines, shape) * cell / min(2500, size / 8)) ** 2))
            likely = np.maximum(likely, nearness.astype(np.float32) * land)
            tall = tall + (1.15 * nearness - tall * (0.25 + 0.75 * nearness)).astype(np.float32)
        if likely.max() < 0.05:
            raise RidgeliftError("the map of where mountains go is black all over: paint some of it white")
        tall = tall * (0.04 + 0.96 * resampling.blurred(likely, 600 / cell))
        count = max(round(wanted.density * size**2 / 1e6 * float(likely.mean())), 1)
        tree = DivideTree.grown(random, likely, tall, max(round(_GREAT * count), 4), lines)
        crests, to_ridge = tree.drawn(random, shape)
        crests = np.minimum(resampling.blurred(crests, 700 / cell), 1.3 * tall).astype(np.float32)
        return cls(wanted, cell, count, crests, to_ridge * np.float32(cell), land)

    @property
    def catchment(self) -> float:
        """A small piece's rivers come from beyond it, as if they drained this many times more."""
        return float(np.clip((36_000 / (self.cell * (len(self.land) - 1))) ** 1.6, 1, 8))

    @property
    def relief(self) -> float:
        return self.wanted.heights[11] - self.wanted.floor


def _adapted(settings: RangeSettings, direction: Direction) -> Range:
    """A small piece of a range has no room to fall to the plain, and an island has to reach the sea."""
    wanted = direction.measured or RANGES[settings.range]
    most = _SMALL * settings.size
    if settings.coast == "NONE":
        median, spread = wanted.heights[6], np.subtract(wanted.heights, wanted.heights[6])
        heights = median + spread * min(1, 0.45 * most / max(spread[-2], -spread[1], 1))
        return replace(wanted, floor=max(wanted.floor, median - most), heights=tuple(heights))
    room = most * (0.5 if settings.coast == "ISLAND" else 0.25)
    above = np.maximum(np.subtract(wanted.heights, max(wanted.floor, 0)), 30)
    return replace(wanted, floor=max(_SEA_FLOOR, -room / 3), heights=tuple(above * min(1, room / above[6])))


def _painted(values: Floats, shape: resampling.Shape) -> Floats:
    return np.clip(resampling.averaged(values, shape), 0, 1)


def _tallness(random: np.random.Generator, shape: resampling.Shape, cell: float, wanted: Range) -> Floats:
    """Smooth chance, with the heights of the range's peaks."""
    ranks = resampling.noise(random, shape, 30_000 / cell, 3).ravel().argsort().argsort().reshape(shape)
    shares = (wanted.heights_of(ranks.size)[ranks] - wanted.floor) / (wanted.heights[11] - wanted.floor)
    return resampling.blurred(np.maximum(shares, 0.38), 1000 / cell)


def _land(random: np.random.Generator, shape: resampling.Shape, coast: str) -> Floats:
    chance = resampling.noise(random, shape, shape[0] / 3.5, 4)
    if coast == "NONE":
        return np.ones(shape, np.float32)
    north, east = np.abs(np.meshgrid(*(np.linspace(-1, 1, size) for size in shape), indexing="ij"))
    inland = (
        0.68 - np.hypot(north, east) + 0.1 * chance
        if coast == "ISLAND"
        else 0.22 * (chance - np.quantile(chance, 0.62))
    )
    return resampling.smoothstep(np.minimum(inland, 0.78 - (north**4 + east**4) ** 0.25), -0.16, 0.16).astype(
        np.float32
    )


def _distances_to(lines: Sequence[Floats], shape: resampling.Shape) -> Floats:
    cells, is_clear = (
        np.rint(np.vstack([resample_evenly(each, 0.5) for each in lines])).astype(int),
        np.ones(shape, bool),
    )
    cells = cells[((cells >= 0) & (cells < shape)).all(axis=1)]
    if not len(cells):
        raise RidgeliftError("the drawn ridge lies outside the range: move it, or raise the size")
    is_clear[tuple(cells.T)] = False
    return ndimage.distance_transform_edt(is_clear)
