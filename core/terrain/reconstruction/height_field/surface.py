"""A stretch of ground as heights on a grid, and the mesh that follows them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from ....geometry.grid import BinnedPoints, Grid
from ....geometry.screened_poisson import solve_heights
from ....geometry.triangulation import Triangulation
from ....runtime import progress
from ....runtime.arrays import Floats
from ...settings import FEWEST_FACES
from ...terrain_mesh import Terrain
from .decimation import DecimationTarget, Decimator
from .misfit import Misfit
from .support import Support

_NODES_PER_FACE = 5
_FEWEST_NODES, _MOST_NODES = 250_000, 50_000_000


@dataclass(frozen=True)
class Sheet:
    binned: BinnedPoints
    heights: Floats  # above the points' datum
    support: Support
    is_smoothed: bool

    @classmethod
    def of(
        cls,
        ground: Floats,
        low: Floats,
        high: Floats,
        area: float,
        expected_faces: float,
        smoothing: float = 0,
    ) -> Self:
        spacing, nodes = np.sqrt(area / len(ground)), max(_NODES_PER_FACE * expected_faces, _FEWEST_NODES)
        cell = max(spacing / 2.5, np.sqrt(area / nodes), np.sqrt(np.prod(high - low) / _MOST_NODES))
        binned = BinnedPoints.of(ground, Grid.covering(low, high, cell))
        heights, support = solve_heights(binned), Support(binned, spacing)
        support.limit(heights)
        support.fill_pits(heights)
        return cls(
            binned,
            _smoothed(heights, 0.5 * smoothing / cell) if smoothing else heights,
            support,
            smoothing > 0,
        )

    @property
    def grid(self) -> Grid:
        return self.binned.grid

    def heights_at(self, places: Floats) -> Floats:
        return self.grid.sample(self.heights, places) + self.binned.datum

    def meshed(
        self, mesh: Triangulation, goal: DecimationTarget, expected_faces: float, share: float = 1.0
    ) -> Terrain:
        """Refine a mesh that is in the grid's cells. `share` is its part of a larger one."""
        decimator, binned = Decimator(mesh, self.heights, self.grid, goal), self.binned
        with progress.stage("Decimating", 0, 0.85):
            most = goal.faces if self.is_smoothed else min(goal.faces, 2 * int(expected_faces) + FEWEST_FACES)
            decimator.follow_heights(most, share)
        with progress.stage("Fitting to the points", 0.85, 1):
            if not self.is_smoothed:
                decimator.follow_points(binned, self.support)
            misfit = Misfit.from_points(mesh, binned)
        return Terrain(
            vertices=np.column_stack(
                [self.grid.to_survey(mesh.vertices), mesh.vertices[:, 2] + binned.datum]
            ),
            faces=mesh.faces.astype(np.int32),
            error=misfit.at_vertices(mesh),
            confidence=self.support.confidence(mesh.vertices),
            ground_points=len(binned.points),
            points_covered=min(int(misfit.weight.sum(dtype=float)), len(binned.points)),
            rms_error=misfit.rms,
            max_error=float(np.abs(misfit.worst[:, 2]).max()),
        )


def _smoothed(heights: Floats, sigma: float) -> Floats:
    """A Gaussian blur, `sigma` in cells, that keeps slopes straight at the border."""
    sigma = min(sigma, max(heights.shape) / 4)
    margin = int(3 * sigma) + 1
    padded = np.pad(heights, margin, mode="reflect", reflect_type="odd")
    return np.ascontiguousarray(
        ndimage.gaussian_filter(padded, sigma, truncate=3)[margin:-margin, margin:-margin]
    )
