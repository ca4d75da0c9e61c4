"""Where trees, boulders and long grass stand."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ...geometry import resampling
from ...geometry.height_field import HeightField, mesh_heights_at
from ...runtime.arrays import Floats, Integers
from .canopy import tree_tops
from .poisson_disk import MOST_CELLS, PACKING, poisson_disk
from .results import MASKS, SPARE, DressingInput, Plants
from .water import Waters, step_along

SPRUCE, PINE, LARCH, BEECH, BIRCH = range(5)
_TREE_HEIGHTS = np.array([25, 20, 21, 20, 14])
_BOULDERS, _CLUMPS = 12_000, 30_000
_MEADOW = 70.0  # metres from the focus, as far as long grass grows


@dataclass
class Planting:
    ground: DressingInput
    relief: HeightField
    masks: Floats
    waters: Waters | None
    random: np.random.Generator
    is_winter: bool

    def mask(self, name: str) -> Floats:
        return self.masks[MASKS.index(name)]

    def trees(self, most: int, viewpoint: Floats) -> Plants:
        relief, random, seen = self.relief, self.random, self.ground.returns
        if seen is not None:
            tops = tree_tops(seen, relief)
            tops = tops[np.argsort(-tops[:, 2])[:most]]
            places, heights, spare = tops[:, :2], tops[:, 2], 1.0
            kinds = self._tree_kinds(places)
            widths = heights * np.interp(heights, (4, 30), (1.4, 0.95))
        else:
            places, radius = self._scattered(self.mask("forest"), int(most * SPARE), 5.0)
            kinds, spare = self._tree_kinds(places), SPARE
            # They are stunted at a wood's edge, and a sparse wood has wider crowns to close it.
            vigour = random.uniform(0.7, 1.15, len(places)) * (
                0.55 + 0.45 * relief.sample(places, self.mask("forest"))
            )
            heights = _TREE_HEIGHTS[kinds] * vigour * np.clip(radius / 12, 1, 1.3)
            widths = heights * np.clip(radius / 9, 1, 1.5)
            is_hidden = np.linalg.norm(places - viewpoint[:2], axis=1) < min(_MEADOW, 8 * relief.cell_size)
            places, kinds, heights, widths = (each[~is_hidden] for each in (places, kinds, heights, widths))
        return self._planted(places, kinds, np.column_stack([widths, widths, heights]), spare, 3.0)

    def _tree_kinds(self, places: Floats) -> Integers:
        """Broadleaves low down and larches at the top, in stands."""
        heights = self.relief.sample(places)
        stands = resampling.noise(
            self.random, self.relief.heights.shape, max(self.relief.heights.shape) / 25, 2
        )
        ranks = heights.argsort().argsort() / max(len(heights), 1)
        climate = ranks + 0.13 * self.relief.sample(places, stands) + self.random.normal(0, 0.1, len(places))
        climate = np.clip(climate, 0.2, 0.8) if self.is_winter else climate  # The others would be bare.
        kinds = np.array([BEECH, SPRUCE, LARCH])[np.digitize(climate, (0.16, 0.9))]
        return np.where(self.random.random(len(places)) < 0.17, np.where(kinds == BEECH, BIRCH, PINE), kinds)

    def boulders(self) -> Plants:
        chances = np.clip(self.mask("scree") + 0.12 * self.mask("grass"), 0, 1)
        places, radius = self._scattered(
            chances * (resampling.slopes(self.relief.heights, self.relief.cell_size) < 0.8),
            int(_BOULDERS * SPARE),
            9.0,
        )
        sizes = np.minimum(0.7 * (1 - self.random.random(len(places))) ** -0.45, 5) * np.clip(
            radius / 25, 1, 2.5
        )
        shapes = sizes[:, None] * self.random.uniform(0.7, 1.2, (len(places), 3))
        return self._planted(places, self.random.integers(3, size=len(places)), shapes, SPARE, 0.0)

    def grass(self, focus: Floats) -> Plants:
        """Two kinds in patches, after Soiffer and Cheng: each has a density of 1 - 4 N² for noise N."""
        shape, size = (129, 129), np.full(2, 2 * _MEADOW)
        steps = np.linspace(-_MEADOW, _MEADOW, shape[0])
        nodes = np.stack(np.meshgrid(steps, steps), axis=2).reshape(-1, 2)
        fading = resampling.smoothstep(np.linalg.norm(nodes, axis=1), _MEADOW, 0.3 * _MEADOW)
        meadow = (self.relief.sample(focus[:2] + nodes, self.mask("grass")) * fading).reshape(shape)
        shared, found = resampling.noise(self.random, shape, 22), []
        for _ in range(2):
            noise = np.clip(0.36 + 0.24 * (2 * shared + resampling.noise(self.random, shape, 6, 2)) / 3, 0, 1)
            found.append(poisson_disk(self.random, meadow * np.maximum(1 - 4 * noise**2, 0), size, 0.36))
        kinds, places = (
            np.repeat([0, 1], [len(each) for each in found]),
            np.vstack(found) + focus[:2] - _MEADOW,
        )
        chosen = self.random.permutation(len(places))[: int(_CLUMPS * SPARE)]
        return self._planted(
            places[chosen],
            kinds[chosen],
            self.random.uniform(0.6, 1.2, (len(chosen), 1)).repeat(3, 1),
            SPARE,
            0.3,
        )

    def _scattered(self, chances: Floats, count: int, least: float) -> tuple[Floats, float]:
        relief, size = self.relief, self.relief.high - self.relief.low
        chances = chances if relief.is_known is None else chances * relief.is_known
        radius = max(
            least,
            np.sqrt(PACKING * chances.mean() * size.prod() / count),
            np.sqrt(2 * size.prod() / MOST_CELLS),
        )
        return relief.low + self.random.permutation(poisson_disk(self.random, chances, size, radius))[
            :count
        ], radius

    def _planted(
        self, places: Floats, kinds: Integers, sizes: Floats, spare: float, clearance: float
    ) -> Plants:
        heights = mesh_heights_at(self.ground.vertices, self.ground.faces, places)
        is_dry = np.isfinite(heights)
        if self.waters and len(places):
            column, row = (
                np.clip(
                    np.rint(self.relief.in_cells(places)), 0, np.array(self.relief.heights.shape[::-1]) - 1
                )
                .astype(int)
                .T
            )
            is_dry &= heights > self.waters.levels[row, column] + 0.3
            if len(banks := self.waters.banks):
                reach = step_along(self.relief, self.ground.scale) / 2
                gaps, nearest = KDTree(banks[:, :2]).query(
                    places, distance_upper_bound=banks[:, 2].max() + clearance + reach
                )
                is_dry &= gaps > np.hypot(banks[nearest % len(banks), 2] + clearance, reach)
        kept = self.random.permutation(np.flatnonzero(is_dry))
        return Plants(
            np.column_stack([places, heights])[kept].astype(np.float32),
            np.arange(len(kept), dtype=np.float32) * np.float32(spare / max(len(kept), 1)),
            kinds[kept],
            sizes[kept].astype(np.float32),
            self.random.uniform(0, 2 * np.pi, len(kept)).astype(np.float32),
        )
