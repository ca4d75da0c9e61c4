"""From a scan to a terrain mesh."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from .. import progress
from ..arrays import Floats
from ..errors import RidgeliftError
from ..scan.cloud import PointCloud, bounds_of
from .decimation import Decimator, Goal
from .drape import drape
from .footprint import covered_area
from .grid import BinnedPoints, Grid, sample
from .misfit import Misfit
from .outline import outline_of
from .patches import Patch, ground_patches
from .poisson import solve_heights
from .regions import Region
from .result import Terrain
from .settings import FEWEST_FACES, MOST_FACES, TerrainSettings
from .support import Support
from .triangles import Triangulation

_NODES_PER_FACE = 5
_FEWEST_NODES, _MOST_NODES = 250_000, 50_000_000
_NO_GROUND = "Much of the scan has no ground points, and has no terrain"


def build_terrain(
    clouds: Sequence[PointCloud], settings: TerrainSettings, regions: Sequence[Region] = ()
) -> Terrain:
    """Reconstruct the ground of scans as one height field, and decimate it."""
    with progress.stage("Finding the ground", 0, 0.1):
        found, notes = ground_patches(clouds)
    counts = np.array([len(patch.ground) for patch in found])
    expected = settings.faces or automatic_faces(int(counts.sum()))
    allowed = MOST_FACES if settings.max_error and not settings.faces else expected
    spare = allowed - FEWEST_FACES * len(found)
    if spare < 0:
        raise RidgeliftError(
            f"the scan lies in {len(found)} separate parts, which need {FEWEST_FACES} faces each"
        )

    pieces, shares = [], counts / counts.sum()
    for patch, share, end in zip(found, shares, np.cumsum(shares), strict=True):
        goal = Goal(FEWEST_FACES + int(spare * share), settings.max_error, regions)
        with progress.stage("", 0.1 + 0.85 * (end - share), 0.1 + 0.85 * end):
            pieces.append(_build_patch(patch, goal, expected * share, settings.smoothing))
    terrain = Terrain.joined(pieces)

    notes += terrain.notes
    notes += _shortfalls(terrain, settings, regions, allowed - 2 * len(found) - 2)
    with progress.stage("Draping colours", 0.95, 1):
        picture = drape(
            [(patch.returns, patch.colours) for patch in found if patch.colours is not None], terrain.vertices
        )
    return replace(terrain, picture=picture, notes=tuple(notes))


def automatic_faces(ground_points: int) -> int:
    """Enough to predict unseen points as well as a triangulation of every point does."""
    return max(2000, min(2 * ground_points, 250_000 + ground_points // 10, 2_000_000))


def _shortfalls(
    terrain: Terrain, settings: TerrainSettings, regions: Sequence[Region], nearly_all_faces: int
) -> Iterator[str]:
    outside = terrain.ground_points - terrain.points_covered
    # An outline always shaves off a few.
    if outside > 0.01 * terrain.ground_points + 2 * np.sqrt(terrain.ground_points) + 3:
        yield f"{outside:,} ground points lie outside the terrain's outline"
    if not all(region.reaches(terrain.vertices[:, :2], np.zeros(1)).any() for region in regions):
        yield "An important region covers no part of the terrain"
    if settings.max_error and terrain.max_error > 1.001 * settings.max_error:
        if settings.smoothing:
            cause = "smoothing moves the terrain off the points"
        elif len(terrain.faces) > nearly_all_faces:
            cause = "the faces ran out"
        else:
            cause = "some ground points lie almost on top of one another"
        yield f"The error bound of {settings.max_error:g} m was not met: {cause}"


def _build_patch(patch: Patch, goal: Goal, expected_faces: float, smoothing: float) -> Terrain:
    with progress.stage("Reconstructing the surface", 0, 0.4):
        low, high = bounds_of(patch.returns[:, :2])
        outline = outline_of(patch.returns, patch.ground, low, high, goal.faces // 2)
        spacing = np.sqrt(outline.area / len(patch.ground))
        nodes = max(_NODES_PER_FACE * expected_faces, _FEWEST_NODES)
        cell = max(spacing / 2.5, np.sqrt(outline.area / nodes), np.sqrt(np.prod(high - low) / _MOST_NODES))
        binned = BinnedPoints.of(patch.ground, Grid.covering(low, high, cell))
        heights, support = solve_heights(binned), Support(binned, spacing)
        support.limit(heights)
        support.fill_pits(heights)
        if smoothing:
            heights = _smoothed(heights, 0.5 * smoothing / cell)

    with progress.stage("Decimating", 0.4, 0.9):
        places = binned.grid.from_survey(outline.corners)
        mesh = Triangulation(np.column_stack([places, sample(heights, places)]), outline.faces)
        decimator = Decimator(mesh, heights, binned.grid, goal)
        decimator.follow_heights(
            goal.faces if smoothing else min(goal.faces, 2 * int(expected_faces) + FEWEST_FACES)
        )
    with progress.stage("Fitting to the points", 0.9, 1):
        if not smoothing:
            decimator.follow_points(binned, support)
        misfit = Misfit.from_points(mesh, binned)
    return Terrain(
        vertices=np.column_stack([binned.grid.to_survey(mesh.vertices), mesh.vertices[:, 2] + binned.datum]),
        faces=mesh.faces.astype(np.int32),
        error=misfit.at_vertices(mesh),
        confidence=support.confidence(mesh.vertices),
        ground_points=len(patch.ground),
        points_covered=min(int(misfit.weight.sum(dtype=float)), len(patch.ground)),
        rms_error=misfit.rms,
        max_error=float(np.abs(misfit.worst[:, 2]).max()),
        notes=(_NO_GROUND,) if _leaves_much_bare(patch, outline.area, low, high) else (),
    )


def _leaves_much_bare(patch: Patch, area: float, low: Floats, high: Floats) -> bool:
    """Whether a large part of a classified scan lies too far from any ground point."""
    has_other_returns = len(patch.returns) > 1000 and len(patch.ground) < 0.9 * len(patch.returns)
    return has_other_returns and area < 0.75 * covered_area(patch.returns, low, high)


def _smoothed(heights: Floats, sigma: float) -> Floats:
    """A Gaussian blur, `sigma` in cells, that keeps slopes straight at the border."""
    sigma = min(sigma, max(heights.shape) / 4)
    margin = int(3 * sigma) + 1
    padded = np.pad(heights, margin, mode="reflect", reflect_type="odd")
    return np.ascontiguousarray(
        ndimage.gaussian_filter(padded, sigma, truncate=3)[margin:-margin, margin:-margin]
    )
