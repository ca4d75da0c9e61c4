"""Rivers grade the land between a layout's ridges, towards the slopes that stream power holds steady."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...geometry import resampling
from ...runtime.arrays import Floats
from ..erosion import stream_power
from ..hydrology.drainage import Flow
from .layout import Layout
from .peaks import Peaks

_CONCAVITY = 0.4
_GULLY_GRADE = 7.3e-5  # where 1 km² drains, for each metre of relief
_RATE = 0.3
_BORDERS = (
    (np.s_[0], np.s_[1]),
    (np.s_[-1], np.s_[-2]),
    (np.s_[:, 0], np.s_[:, 1]),
    (np.s_[:, -1], np.s_[:, -2]),
)


@dataclass
class Grading:
    layout: Layout
    random: np.random.Generator
    cell: float
    heights: Floats
    steepness: Floats  # a factor that is steered until the ridges have their heights.
    hardness: Floats  # its logarithm
    crests: Floats
    land: Floats

    @classmethod
    def of(cls, layout: Layout, random: np.random.Generator) -> Self:
        """At first the ground falls away from the nearest ridge, so rivers run along the Voronoi edges."""
        shape, crests = layout.crests.shape, layout.crests
        bumps = 0.06 * resampling.noise(random, shape, 4000 / layout.cell, 4, 0.75)
        heights = layout.wanted.floor + layout.relief * crests * (np.exp(-layout.to_ridge / 1500) + bumps)
        steepness = np.full(shape, 0.7, np.float32)
        hardness = 0.27 * resampling.noise(random, shape, 2400 / layout.cell, 4, 0.9)
        return cls(
            layout, random, layout.cell, heights.astype(np.float32), steepness, hardness, crests, layout.land
        )

    def bend(self, finer: int, wavelength: float, amount: float) -> None:
        """Warp it by some metres, which leaves nothing straight, and put it on a finer grid."""
        shape = self.heights.shape
        warp = resampling.warp(self.random, shape, wavelength / self.cell, amount / self.cell)
        shape = tuple(finer * (size - 1) + 1 for size in shape)
        self.heights, self.steepness, self.hardness, self.crests, self.land = (
            resampling.resized(each, shape, warp)
            for each in (self.heights, self.steepness, self.hardness, self.crests, self.land)
        )
        self.steepness = np.maximum(self.steepness, 0.1)  # A cubic overshoots.
        self.cell /= finer

    def raise_to_ranks(self) -> None:
        """Scale the land round each peak towards the height that its rank has in the real range."""
        wanted, peaks = self.layout.wanted, Peaks.of(self.heights)
        chosen = peaks.foremost(self.layout.count)
        chosen = chosen[np.argsort(peaks.heights[chosen])]
        ratios = (wanted.heights_of(len(chosen)) - wanted.floor) / np.maximum(
            peaks.heights[chosen] - wanted.floor, 1
        )
        weights, logs = np.zeros((2, *self.heights.shape), np.float32)
        weights.flat[peaks.cells[chosen]], logs.flat[peaks.cells[chosen]] = 1, np.log(np.clip(ratios, 0.4, 2))
        logs, weights = (
            resampling.blurred(each, 1300 / self.cell) + 0.05 * resampling.blurred(each, 5000 / self.cell)
            for each in (logs, weights)
        )
        factors = np.exp(logs / (np.maximum(weights, 0) + 1e-6))
        self.heights = wanted.floor + (self.heights - wanted.floor) * factors
        self.steepness *= factors

    def run(self, steps: int) -> None:
        wanted, cell, shape, relief = self.layout.wanted, self.cell, self.heights.shape, self.layout.relief
        hardness = np.exp(self.hardness + 0.12 * resampling.noise(self.random, shape, 5))
        steepest = np.float32(np.tan(np.radians(wanted.steepest))) * np.sqrt(hardness)
        scooping = 0.8 * wanted.glacial * resampling.smoothstep(self.hardness, 0.35, -0.1)
        lowland = np.clip(self.crests / 0.25, 0.04, 1)
        ceiling = wanted.floor + 3 * relief * self.land**2 + 1e-3
        for _ in range(steps):
            resampling.fill_hollows(self.heights, 0.12 + 0.75 * wanted.glacial)
            self.heights = resampling.softened(self.heights, 0.07 * wanted.rounded)
            flow = Flow.over(self.heights, int(self.random.integers(1, 1 << 20)))
            areas = flow.areas * np.float32(cell**2)
            areas *= 1 + (self.layout.catchment - 1) * areas / (areas + 3e6)
            # Ice is wider than a river, and so are the valleys that it leaves.
            spread = np.maximum(areas, (0.1 + 0.6 * wanted.glacial) * resampling.blurred(areas, 130 / cell))
            channels = _GULLY_GRADE * relief * self.steepness * (spread / 1e6) ** -_CONCAVITY
            # Under the higher crests, ice has scooped out cirques.
            high = resampling.smoothstep(
                self.heights - wanted.floor, 0.4 * relief * self.crests, 0.65 * relief * self.crests + 1
            )
            channels *= 1 - scooping * high * resampling.smoothstep(spread, 3e4, 2e5) * resampling.smoothstep(
                spread, 5e6, 1.5e6
            )
            hillsides = steepest * np.sqrt(self.steepness / (1.5 + 0.7 * wanted.glacial))
            grades = hardness * lowland * channels * hillsides / np.hypot(channels, hillsides)
            self._lower_outlets(areas)
            stream_power(self.heights, flow, cell, _RATE * np.sqrt(flow.areas), grades, steepest)
            np.minimum(self.heights, ceiling, out=self.heights)
            self._steer(flow)

    def _lower_outlets(self, areas: Floats) -> None:
        """The border follows the ground inside it, as if that went on, and the great rivers leave low."""
        floor = self.layout.wanted.floor
        for border, inside in _BORDERS:
            heights, drained = self.heights[inside], areas[inside]
            aim = floor + 0.4 * self.layout.relief * (1 + drained / 3e6) ** -0.6
            fall = 0.5 * np.maximum(heights - aim, 0) * np.minimum(drained / 1e7, 1)
            self.heights[border] = np.maximum(
                heights - fall - 0.04 * self.cell * np.minimum(drained / 1e6, 1) - 1, floor
            )

    def _steer(self, flow: Flow) -> None:
        above, reach = np.maximum(self.heights - self.layout.wanted.floor, 1), 1200 / self.cell
        weights = (flow.areas < 1.5) * (above / 1000) ** 3
        tops = resampling.blurred(weights * above, reach) / (resampling.blurred(weights, reach) + 1e-12)
        self.steepness *= (
            np.clip(0.85 * self.layout.relief * self.crests / np.maximum(tops, 1), 0.5, 2) ** 0.3
        )
        np.clip(self.steepness, 0.45, 1.6, out=self.steepness)
