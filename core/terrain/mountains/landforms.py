"""The landforms that lie on a range's bedrock: ravines, crags, moraines, cones of debris and stream beds."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...geometry import resampling
from ...runtime.arrays import Floats
from ..hydrology.drainage import Flow
from .bedrock import Bedrock
from .cones import Cones
from .glaciers import Moraines
from .layout import Layout
from .noise import fall_line_noise, patch_noise
from .ravines import Ravines
from .sculpture import Sculpture
from .streams import Streams

_MAX_SEED = 1 << 20
_STREAM_CELL_SIZE = 26  # metres. A coarser grid would show a river as a row of ponds.
_GRAIN_HEIGHT = 0.026  # cell sizes, on a slope of 45°
_LEVEL_GRAIN = 0.2  # as a fraction of that
_GRAIN_DEVIATION = 0.65  # of its logarithm
_GRAIN_WAVELENGTH = 500  # metres


@dataclass(frozen=True)
class Landforms:
    """Landforms that are planned on a coarse grid, and drawn on the final one, where edges are sharp."""

    ravines: Ravines
    sculpture: Sculpture
    moraines: Moraines
    cones: Cones
    streams: Streams | None
    grain: Floats  # a grid of the height of the finest streaks, in cell sizes

    @classmethod
    def of(
        cls,
        heights: Floats,
        cell_size: float,
        final_cell_size: float,
        layout: Layout,
        bedrock: Bedrock,
        random: np.random.Generator,
    ) -> Self:
        """Return the landforms for a grid of heights. Each is planned on the ground that the older left."""
        ground = heights.copy()
        ravines = Ravines.of(ground, cell_size, random)
        ravines.cut_into(ground, cell_size, random)
        sculpture = Sculpture.of(ground, cell_size, layout.target, bedrock, random)
        flow = Flow.over(ground, wander=int(random.integers(1, _MAX_SEED)))
        moraines = Moraines.of(ground, cell_size, flow, layout, random)
        cones = Cones.of(ground, cell_size, flow.areas * np.float32(cell_size**2), random)
        moraines.add_to(ground)
        cones.add_to(ground)
        slopes = np.minimum(resampling.slopes(ground, cell_size), 1)
        patches = patch_noise(random, ground, _GRAIN_WAVELENGTH / cell_size, octaves=1)
        grain = _GRAIN_HEIGHT * (_LEVEL_GRAIN + slopes) * np.exp(_GRAIN_DEVIATION * patches)
        streams = Streams.of(ground, cell_size, random) if final_cell_size < _STREAM_CELL_SIZE else None
        return cls(ravines, sculpture, moraines, cones, streams, grain)

    def add_to(self, heights: Floats, cell_size: float, random: np.random.Generator) -> None:
        """Draw the landforms in place, oldest first, on a grid that spans the same ground."""
        self.ravines.cut_into(heights, cell_size, random)
        self.moraines.add_to(heights)
        self.sculpture.add_to(heights, cell_size, random)
        self.cones.add_to(heights)
        if self.streams:
            self.streams.cut_into(heights, cell_size)
        streaks = fall_line_noise(heights, random)
        streaks *= resampling.resized(self.grain * np.float32(cell_size), heights.shape)
        heights += streaks
