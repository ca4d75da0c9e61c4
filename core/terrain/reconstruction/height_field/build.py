"""From a scan to a terrain mesh."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ....geometry.grid import sample
from ....geometry.point_cloud import PointCloud, bounds_of, join_clouds
from ....geometry.triangulation import Triangulation, doubled_areas
from ....pointcloud.footprint import covered_area
from ....runtime import progress
from ....runtime.arrays import Floats
from ....runtime.errors import RidgeliftError
from ...regions import Region
from ...settings import FEWEST_FACES, TerrainSettings
from ...terrain_mesh import Terrain
from .decimation import DecimationTarget
from .ground_points import Patch, ground_patches
from .outline import border_length, outline_of
from .point_colors import drape
from .surface import Sheet

_NO_GROUND = "Much of the scan has no ground points, and has no terrain"
_OUTSIDE_FRACTION = 0.01  # of the ground points, which is too few to mention
_OUTLINE_WIDTH_IN_SPACINGS = 1.5


def reconstructed(
    clouds: Sequence[PointCloud], settings: TerrainSettings, regions: Sequence[Region]
) -> Terrain:
    if settings.method == "TERRAIN":
        return build_terrain(clouds, settings, regions)
    from ..full_3d.build import build_solid

    solid = build_solid(join_clouds(clouds), settings)
    return replace(
        solid, notes=solid.notes + ("Important regions apply only to the Terrain method",) * bool(regions)
    )


def build_terrain(
    clouds: Sequence[PointCloud], settings: TerrainSettings, regions: Sequence[Region] = ()
) -> Terrain:
    """Reconstruct the ground of scans as one height field, and decimate it."""
    with progress.stage("Finding the ground", 0, 0.1):
        found, notes = ground_patches(clouds)
    counts = np.array([len(patch.ground) for patch in found])
    expected, allowed = settings.faces_for(int(counts.sum()))
    spare = allowed - FEWEST_FACES * len(found)
    if spare < 0:
        raise RidgeliftError(
            f"the scan lies in {len(found)} separate parts, which need {FEWEST_FACES} faces each"
        )

    pieces, shares = [], counts / counts.sum()
    for patch, share, end in zip(found, shares, np.cumsum(shares), strict=True):
        goal = DecimationTarget(FEWEST_FACES + int(spare * share), settings.max_error, regions)
        with progress.stage("", 0.1 + 0.85 * (end - share), 0.1 + 0.85 * end):
            pieces.append(_build_patch(patch, goal, expected * share, settings.smoothing))
    terrain = Terrain.joined(pieces)

    notes += terrain.notes
    notes += shortfalls(terrain, settings, regions, allowed - 2 * len(found) - 2)
    with progress.stage("Draping colours", 0.95, 1):
        picture = drape(
            [(patch.returns, patch.colours) for patch in found if patch.colours is not None], terrain.vertices
        )
    return replace(terrain, picture=picture, notes=tuple(notes))


def shortfalls(
    terrain: Terrain, settings: TerrainSettings, regions: Sequence[Region], nearly_all_faces: int
) -> Iterator[str]:
    outside = terrain.ground_points - terrain.points_covered
    if outside > _OUTSIDE_FRACTION * terrain.ground_points and outside > _points_on_outline(terrain):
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


def _points_on_outline(terrain: Terrain) -> float:
    """Return about how many ground points the outline runs through, which may count as outside it."""
    places, faces = terrain.vertices[:, :2], terrain.faces
    spacing = np.sqrt(doubled_areas(places, faces).sum() / 2 / max(terrain.points_covered, 1))
    return _OUTLINE_WIDTH_IN_SPACINGS * border_length(places, faces) / spacing


def _build_patch(patch: Patch, goal: DecimationTarget, expected_faces: float, smoothing: float) -> Terrain:
    with progress.stage("Reconstructing the surface", 0, 0.4):
        low, high = bounds_of(patch.returns[:, :2])
        outline = outline_of(patch.returns, patch.ground, low, high, goal.faces // 2)
        sheet = Sheet.of(patch.ground, low, high, outline.area, expected_faces, smoothing)
    with progress.stage("", 0.4, 1):
        places = sheet.grid.from_survey(outline.corners)
        mesh = Triangulation(np.column_stack([places, sample(sheet.heights, places)]), outline.faces)
        terrain = sheet.meshed(mesh, goal, expected_faces)
    return replace(terrain, notes=(_NO_GROUND,) if _leaves_much_bare(patch, outline.area, low, high) else ())


def _leaves_much_bare(patch: Patch, area: float, low: Floats, high: Floats) -> bool:
    """Whether a large part of a classified scan lies too far from any ground point."""
    has_other_returns = len(patch.returns) > 1000 and len(patch.ground) < 0.9 * len(patch.returns)
    return has_other_returns and area < 0.75 * covered_area(patch.returns, low, high)
