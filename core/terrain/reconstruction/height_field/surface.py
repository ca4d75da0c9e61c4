"""Reconstructing ground points as heights on a grid, and meshing those heights.

A patch is a connected part of a scan. Its points are binned: sorted by grid cell, with X and Y in cells, and
Z in metres above a datum near their median height. Survey positions are map coordinates in metres.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from ....geometry.grid import BinnedPoints, Grid
from ....geometry.resampling import resized
from ....geometry.screened_poisson import solve_heights
from ....geometry.triangulation import Triangulation
from ....runtime import progress
from ....runtime.arrays import Floats
from ...settings import FEWEST_FACES
from ...terrain_mesh import Terrain
from .decimation import DecimationTarget, Decimator
from .misfit import Misfit
from .relief import Relief
from .support import Support

_NODES_PER_FACE = 5
_MIN_NODES = 250_000
_MAX_NODES = 50_000_000
_MAX_CELLS_PER_SPACING = 2.5  # of the points
_DIMPLE_SIGMA = 0.35  # spacings of the points
_RELIEF_NODES_PER_FACE = 2
_MAX_RELIEF_NODES = 4_000_000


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

    def with_relief(self, ground: Floats, area: float, faces: int, relief: Relief) -> Self:
        """Return the surface on a bicubic grid that is fine enough for these faces, with relief added.

        `ground` is the points that it was made from, which cover `area` m².
        """
        spacing = np.sqrt(area / len(ground))
        cell_size = np.sqrt(area / (_RELIEF_NODES_PER_FACE * faces))
        most_splits = int(np.sqrt(_MAX_RELIEF_NODES / self.heights.size))
        splits = max(min(round(self.grid.cell_size / cell_size), most_splits), 1)
        rows, columns = ((size - 1) * splits + 1 for size in self.grid.shape)
        grid = Grid(self.grid.corner, self.grid.cell_size / splits, (rows, columns))
        # The blur removes the dimple at each point. Adding the blurred residual restores the crests and
        # valleys that it has lowered and filled, which is Tukey's twicing.
        sigma = _DIMPLE_SIGMA * spacing / self.grid.cell_size
        blurred = _smoothed(self.heights, sigma)
        heights = resized(blurred + _smoothed(self.heights - blurred, sigma), grid.shape)
        heights += relief.offsets(heights, grid.cell_size, spacing)
        binned = BinnedPoints.of(ground, grid, self.binned.datum)
        # A fit to so few points would dent the mesh at each, so it is done only to meet an error bound.
        is_smoothed = self.is_smoothed or not relief.max_error
        return type(self)(binned, heights, Support(binned, spacing), is_smoothed)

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
