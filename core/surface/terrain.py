"""From a scan to a terrain mesh."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from scipy.spatial import QhullError

from .. import progress
from ..arrays import Floats, Integers
from ..errors import RidgeliftError
from ..scan.cloud import GROUND, MODEL_KEY_POINT, WATER, PointCloud, bounds_of, rows_where
from ..scan.ground import find_ground
from .decimation import Decimator, Goal
from .drape import drape
from .footprint import covered_area, outline, patches, spans_area
from .gaps import Gaps
from .grid import BinnedPoints, Grid, sample
from .misfit import Misfit
from .poisson import solve_heights
from .regions import Region
from .result import Terrain
from .settings import FEWEST_FACES, MOST_FACES, TerrainSettings
from .triangles import Triangulation

_STRAY_POINTS = 100  # A group of fewer ground points, away from the rest, is not terrain.
_NODES_PER_FACE = 5
_FEWEST_NODES, _MOST_NODES = 250_000, 50_000_000
_NO_AREA = "the ground points cover no area, so no terrain can be built from them"


@dataclass(frozen=True)
class _Patch:
    """A stretch of the scan that lies clear of the rest."""

    returns: Floats
    ground: Floats
    colours: Integers | None  # of the returns


def build_terrain(cloud: PointCloud, settings: TerrainSettings, regions: Sequence[Region] = ()) -> Terrain:
    """Reconstruct the ground of a scan as a height field, and decimate it."""
    with progress.stage("Finding the ground", 0, 0.1):
        found, notes = _ground_patches(cloud)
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

    if settings.max_error and terrain.max_error > 1.001 * settings.max_error:
        cause = (
            "smoothing moves the terrain off the points"
            if settings.smoothing
            else "the faces ran out"
            if len(terrain.faces) > allowed - 2 * len(found) - 2
            else "some ground points lie almost on top of one another"
        )
        notes.append(f"The error bound of {settings.max_error:g} m was not met: {cause}")
    with progress.stage("Draping colours", 0.95, 1):
        picture = drape(
            [(patch.returns, patch.colours) for patch in found if patch.colours is not None], terrain.vertices
        )
    return replace(terrain, picture=picture, notes=tuple(notes))


def automatic_faces(ground_points: int) -> int:
    """Enough to predict unseen points as well as a triangulation of every point does."""
    return max(2000, min(2 * ground_points, 250_000 + ground_points // 10, 2_000_000))


def _ground_patches(cloud: PointCloud) -> tuple[list[_Patch], list[str]]:
    usable = cloud.usable()
    returns = rows_where(usable, cloud.positions)
    if len(returns) < 3:
        raise RidgeliftError(f"a terrain needs at least 3 usable points, and the scan has {len(returns)}")
    colours = None if cloud.colours is None else rows_where(usable, cloud.colours)
    is_classified = cloud.of_class(GROUND).any()
    labelled = rows_where(usable, cloud.of_class(GROUND, MODEL_KEY_POINT, WATER))
    found = []
    for part in patches(returns):
        points = returns[part]
        is_ground = labelled[part] if is_classified else find_ground(points)
        found.append(
            _Patch(
                points,
                rows_where(is_ground, points),
                None if colours is None else colours[part],
            )
        )

    notes = [] if is_classified else ["The scan has no ground class, so the ground was found by a filter"]
    enough = min(_STRAY_POINTS, max(len(patch.ground) for patch in found))
    if enough < 3:
        raise RidgeliftError(f"a terrain needs at least 3 ground points together, and the scan has {enough}")
    if strays := sum(len(patch.ground) for patch in found if len(patch.ground) < enough):
        notes.append(f"Ground points left out as strays, far from the rest: {strays}")
    return [patch for patch in found if len(patch.ground) >= enough], notes


def _build_patch(patch: _Patch, goal: Goal, expected_faces: float, smoothing: float) -> Terrain:
    with progress.stage("Reconstructing the surface", 0, 0.4):
        low, high = bounds_of(patch.returns[:, :2])
        if not spans_area(patch.ground):
            raise RidgeliftError(_NO_AREA)
        area = covered_area(patch.ground, low, high)
        spacing = np.sqrt(area / len(patch.ground))
        nodes = max(_NODES_PER_FACE * expected_faces, _FEWEST_NODES)
        cell = max(spacing / 2.5, np.sqrt(area / nodes), np.sqrt(np.prod(high - low) / _MOST_NODES))
        binned = BinnedPoints.of(patch.ground, Grid.covering(low, high, cell))
        mesh_corners, faces = _outline_within_budget(patch, binned.grid, area, goal.faces)
        heights, gaps = solve_heights(binned), Gaps(binned, spacing)
        gaps.fill_pits(heights)
        if smoothing:
            heights = _smoothed(heights, 0.5 * smoothing / cell)

    with progress.stage("Decimating", 0.4, 0.9):
        places = binned.grid.from_survey(mesh_corners)
        mesh = Triangulation(np.column_stack([places, sample(heights, places)]), faces)
        decimator = Decimator(mesh, heights, binned, goal)
        decimator.follow_heights()
    with progress.stage("Fitting to the points", 0.9, 1):
        if not smoothing:
            decimator.follow_points()
        misfit = Misfit.from_points(mesh, binned)
    return Terrain(
        vertices=np.column_stack([binned.grid.to_survey(mesh.vertices), mesh.vertices[:, 2] + binned.datum]),
        faces=mesh.faces.astype(np.int32),
        error=misfit.at_vertices(mesh),
        confidence=gaps.confidence(mesh.vertices),
        ground_points=len(patch.ground),
        rms_error=misfit.rms,
        max_error=float(np.abs(misfit.worst[:, 2]).max()),
    )


def _outline_within_budget(patch: _Patch, grid: Grid, area: float, budget: int) -> tuple[Floats, Integers]:
    """The closest outline that takes at most half of the faces."""
    ground_spacing, spacing = (np.sqrt(area / len(each)) for each in (patch.ground, patch.returns))
    gap = max(min(8 * ground_spacing, 24 * spacing), 3 * ground_spacing, 0.02 * np.sqrt(area))
    while True:
        try:
            corners, faces = outline(
                patch.returns, patch.ground, grid, gap, reach=max(3 * gap, 15 * ground_spacing)
            )
        except QhullError as error:
            raise RidgeliftError(_NO_AREA) from error
        if not len(faces):
            raise RidgeliftError(_NO_AREA)
        if len(faces) <= budget // 2:
            return corners, faces
        gap *= max(1.3, 2 * len(faces) / budget)


def _smoothed(heights: Floats, sigma: float) -> Floats:
    """A Gaussian blur, `sigma` in cells, that keeps slopes straight at the border."""
    sigma = min(sigma, max(heights.shape) / 4)
    margin = int(3 * sigma) + 1
    padded = np.pad(heights, margin, mode="reflect", reflect_type="odd")
    return np.ascontiguousarray(
        ndimage.gaussian_filter(padded, sigma, truncate=3)[margin:-margin, margin:-margin]
    )
