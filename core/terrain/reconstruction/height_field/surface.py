"""Reconstructing ground points as heights on a grid, and meshing those heights.

A patch is a connected part of a scan. Its points are binned: sorted by grid cell, with X and Y in cells, and
Z in metres above a datum near their median height. Survey positions are map coordinates in metres.
"""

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
_MIN_NODES = 250_000
_MAX_NODES = 50_000_000
_MAX_CELLS_PER_SPACING = 2.5  # of the points


@dataclass(frozen=True)
class GroundSurface:
    """The screened Poisson surface through one patch of ground points."""

    binned: BinnedPoints
    heights: Floats  # above the points' datum
    support: Support  # how near the points are, and what heights they allow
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
        """Return the surface through the (n, 3) ground points.

        They cover `area` m² of the box from `low` to `high`. The grid is just fine enough for the expected
        faces. `smoothing` is a radius in metres.
        """
        spacing = np.sqrt(area / len(ground))
        nodes = max(_NODES_PER_FACE * expected_faces, _MIN_NODES)
        cell_size = max(
            spacing / _MAX_CELLS_PER_SPACING, np.sqrt(area / nodes), np.sqrt(np.prod(high - low) / _MAX_NODES)
        )
        binned = BinnedPoints.of(ground, Grid.covering(low, high, cell_size))
        heights = solve_heights(binned)
        support = Support(binned, spacing)
        support.limit(heights)
        support.fill_pits(heights)
        if smoothing:
            heights = _smoothed(heights, sigma=0.5 * smoothing / cell_size)
        return cls(binned, heights, support, is_smoothed=smoothing > 0)

    @property
    def grid(self) -> Grid:
        return self.binned.grid

    def heights_at(self, positions: Floats) -> Floats:
        """Return the surface's height at survey positions."""
        return self.grid.sample(self.heights, positions) + self.binned.datum

    def meshed(
        self, mesh: Triangulation, target: DecimationTarget, expected_faces: float, fraction: float = 1.0
    ) -> Terrain:
        """Return the terrain that comes of refining a coarse mesh, whose X and Y are in the grid's cells.

        The mesh is changed. `target` has the face budget and the error bound, and `expected_faces` is the
        number that the grid was sized for. `fraction` is the mesh's part of a larger terrain.
        """
        decimator = Decimator(mesh, self.heights, self.grid, target)
        binned = self.binned
        with progress.stage("Decimating", 0, 0.85):
            max_faces = target.faces
            if not self.is_smoothed:  # Any more that an error bound needs are placed on the points.
                max_faces = min(max_faces, 2 * int(expected_faces) + FEWEST_FACES)
            decimator.fit_to_grid(max_faces, fraction)
        with progress.stage("Fitting to the points", 0.85, 1):
            if not self.is_smoothed:
                decimator.fit_to_points(binned, self.support)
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
            max_error=float(misfit.worst_residuals.max()),
        )


def _smoothed(heights: Floats, sigma: float) -> Floats:
    """Return the heights under a Gaussian blur of `sigma` cells, with slopes kept straight at the border."""
    sigma = min(sigma, max(heights.shape) / 4)
    margin = int(3 * sigma) + 1
    padded = np.pad(heights, margin, mode="reflect", reflect_type="odd")
    return np.ascontiguousarray(
        ndimage.gaussian_filter(padded, sigma, truncate=3)[margin:-margin, margin:-margin]
    )
