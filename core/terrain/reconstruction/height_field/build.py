"""Building a terrain mesh from point clouds that are in memory.

A patch is a part of the scan that lies apart from the rest. Its `returns` are all of its usable points, and
its `ground` is those of them that lie on the ground.

Regions are the areas where the user wants more faces. Notes are warnings for the user.
"""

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
from .relief import Relief, faces_for_relief
from .surface import GroundSurface

_NO_GROUND = "Much of the scan has no ground points, and has no terrain"
_OUTSIDE_FRACTION = 0.01  # of the ground points, which is too few to mention
_OUTLINE_WIDTH_IN_SPACINGS = 1.5  # of the ground points
_MIN_RETURNS = 1000  # for a note about missing ground
_MAX_GROUND_FRACTION = 0.9  # of the returns. With more, the scan is taken to be ground only.
_MIN_COVERED_FRACTION = 0.75  # of the scan's area
_ERROR_TOLERANCE = 1.001  # times the bound


def reconstructed(
    clouds: Sequence[PointCloud], settings: TerrainSettings, regions: Sequence[Region]
) -> Terrain:
    """Return one terrain from the clouds, as a height field or in full 3D, by the settings' method."""
    if settings.method == "TERRAIN":
        return build_terrain(clouds, settings, regions)
    from ..full_3d.build import build_solid

    solid = build_solid(join_clouds(clouds), settings)
    if not regions:
        return solid
    return replace(solid, notes=(*solid.notes, "Important regions apply only to the Terrain method"))


def build_terrain(
    clouds: Sequence[PointCloud], settings: TerrainSettings, regions: Sequence[Region] = ()
) -> Terrain:
    """Return the ground of the clouds, reconstructed as a height field and decimated.

    Parts of the scan that lie apart become separate sheets, which share the faces by their ground points.
    """
    with progress.stage("Finding the ground", 0, 0.1):
        patches, notes = ground_patches(clouds)
    counts = np.array([len(patch.ground) for patch in patches])
    # The expected faces set the grid's resolution. The allowed ones are the budget, which may be more.
    expected, allowed = settings.faces_for(int(counts.sum()))
    spare = allowed - FEWEST_FACES * len(patches)
    if spare < 0:
        raise RidgeliftError(
            f"the scan lies in {len(patches)} separate parts, which need {FEWEST_FACES} faces each"
        )

    pieces = []
    fractions = counts / counts.sum()
    for patch, fraction, end in zip(patches, fractions, np.cumsum(fractions), strict=True):
        target = DecimationTarget(FEWEST_FACES + int(spare * fraction), settings.max_error, regions)
        with progress.stage("", 0.1 + 0.85 * (end - fraction), 0.1 + 0.85 * end):
            pieces.append(_build_patch(patch, target, expected * fraction, settings, fraction))
    terrain = Terrain.joined(pieces)

    notes += terrain.notes
    nearly_all_faces = allowed - 2 * len(patches) - 2  # A split adds two faces, so each patch may stop short.
    notes += shortfall_notes(terrain, settings, regions, nearly_all_faces)
    with progress.stage("Draping colours", 0.95, 1):
        picture = drape(
            [(patch.returns, patch.colors) for patch in patches if patch.colors is not None],
            terrain.vertices,
        )
    return replace(terrain, picture=picture, notes=tuple(notes))


def shortfall_notes(
    terrain: Terrain, settings: TerrainSettings, regions: Sequence[Region], nearly_all_faces: int
) -> Iterator[str]:
    """Yield a note for each way in which the terrain falls short of what was asked.

    A terrain with more than `nearly_all_faces` has used up its budget.
    """
    outside = terrain.ground_points - terrain.points_covered
    if outside > _OUTSIDE_FRACTION * terrain.ground_points and outside > _points_on_outline(terrain):
        yield f"{outside:,} ground points lie outside the terrain's outline"
    if not all(region.reaches(terrain.vertices[:, :2], np.zeros(1)).any() for region in regions):
        yield "An important region covers no part of the terrain"
    if settings.max_error and terrain.max_error > _ERROR_TOLERANCE * settings.max_error:
        if settings.smoothing:
            cause = "smoothing moves the terrain off the points"
        elif len(terrain.faces) > nearly_all_faces:
            cause = "the faces ran out"
        else:
            cause = "some ground points lie almost on top of one another"
        yield f"The error bound of {settings.max_error:g} m was not met: {cause}"


def _points_on_outline(terrain: Terrain) -> float:
    """Return about how many ground points the outline runs through, which may count as outside it."""
    positions = terrain.vertices[:, :2]
    faces = terrain.faces
    spacing = np.sqrt(doubled_areas(positions, faces).sum() / 2 / max(terrain.points_covered, 1))
    return _OUTLINE_WIDTH_IN_SPACINGS * border_length(positions, faces) / spacing


def _build_patch(
    patch: Patch, target: DecimationTarget, expected_faces: float, settings: TerrainSettings, fraction: float
) -> Terrain:
    """Return one patch's terrain: its outline is triangulated, and then refined to fit its surface.

    The patch has this `fraction` of the terrain's ground points.
    """
    with progress.stage("Reconstructing the surface", 0, 0.4):
        low, high = bounds_of(patch.returns[:, :2])
        outline = outline_of(patch.returns, patch.ground, low, high, target.faces // 2)
        surface = GroundSurface.of(patch.ground, low, high, outline.area, expected_faces, settings.smoothing)
        relief = Relief(settings.relief, settings.relief_seed, settings.max_error)
        if relief.applies_to(spacing=np.sqrt(outline.area / len(patch.ground))):
            faces = faces_for_relief(len(patch.ground), outline.area, fraction)
            if not settings.faces:
                expected_faces = max(expected_faces, faces)
                target = replace(target, faces=max(target.faces, faces))
            surface = surface.with_relief(patch.ground, outline.area, faces, relief)
    with progress.stage("", 0.4, 1):
        positions = surface.grid.from_survey(outline.corners)
        mesh = Triangulation(np.column_stack([positions, sample(surface.heights, positions)]), outline.faces)
        terrain = surface.meshed(mesh, target, expected_faces)
    return replace(terrain, notes=(_NO_GROUND,) if _leaves_much_bare(patch, outline.area, low, high) else ())


def _leaves_much_bare(patch: Patch, area: float, low: Floats, high: Floats) -> bool:
    """Return whether a large part of a classified scan lies too far from any ground point."""
    returns = len(patch.returns)
    has_other_returns = returns > _MIN_RETURNS and len(patch.ground) < _MAX_GROUND_FRACTION * returns
    return has_other_returns and area < _MIN_COVERED_FRACTION * covered_area(patch.returns, low, high)
