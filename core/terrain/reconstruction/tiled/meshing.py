"""Building one tile. This is what runs on each thread, or on each worker of a cluster.

Gap points lie on the whole survey's coarse surface where it has no ground points, as across a lake.
"""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ....geometry.grid import BinnedPoints, Grid, sample
from ....geometry.point_cloud import bounds_of, rows_where
from ....geometry.triangulation import Triangulation, doubled_areas, next_half_edge
from ....runtime.arrays import Floats, Mask
from ..height_field.decimation import DecimationTarget
from ..height_field.support import Support
from ..height_field.surface import GroundSurface
from .merge import FinishedTile, TileStart
from .spill import PackedPoints

_PADDING = 0.05  # of the tile's width
_DILATED_AREA_RATIO = 1.3  # about how much the cells near points overstate the area that they cover


def build_tile(
    start: TileStart,
    packed: PackedPoints,
    gap_points: Floats,
    reach: float,
    target: DecimationTarget,
    expected_faces: float,
    smoothing: float,
    fraction: float,
) -> FinishedTile:
    """Return one tile, refined from its starting mesh to fit its ground points.

    A gap point stands in for the ground only where no real point is within about `reach` metres, and does not
    count towards the error or the confidence. `fraction` is the tile's part of the whole terrain's faces.

    `packed` has the ground points. `target` has the face budget and the error bound, `expected_faces` is this
    tile's and sets the grid's resolution, and `smoothing` is a radius in metres. The start's pinned vertices
    keep their heights and its seams are never split, since finished neighbours share them.

    The result has the mesh in the same survey metres as the start, its `border` as pairs of vertices, and
    under `kept` the index of each of the start's border vertices, there and in the new mesh.
    """
    low, high = bounds_of(start.vertices[:, :2])
    padding = _PADDING * (high - low).max()
    low = low - padding - reach
    high = high + padding + reach
    ground = packed.positions
    ground = rows_where(_is_in_box(ground, low, high), ground)
    gap_points = np.vstack([gap_points[_is_in_box(gap_points, low, high)], start.vertices])
    coarse_grid = Grid.covering(low, high, reach)
    is_near = ndimage.maximum_filter(coarse_grid.count(coarse_grid.cells_of(ground)), size=3) > 0
    gap_points = gap_points[~is_near.ravel()[coarse_grid.cells_of(gap_points)]]
    area = max(
        float(doubled_areas(start.vertices, start.faces).sum()) / 2,
        is_near.sum() * reach**2 / _DILATED_AREA_RATIO,
    )
    points = np.vstack([ground, gap_points]) if len(gap_points) else ground
    surface = without_gap_points = GroundSurface.of(points, low, high, area, expected_faces, smoothing)
    grid = surface.grid
    datum = surface.binned.datum  # the height that the surface's Z is measured from
    if len(gap_points):
        without_gap_points = replace(surface, binned=BinnedPoints.of(ground, grid, datum))

    vertices = np.column_stack([grid.from_survey(start.vertices), start.vertices[:, 2] - datum])
    vertices[~start.is_pinned, 2] = sample(surface.heights, vertices[~start.is_pinned])
    mesh = Triangulation(vertices.copy(), start.faces, start.seams)
    mesh.pin(vertices[start.is_pinned])
    border_vertices = np.flatnonzero(mesh.on_border())
    # This refines `mesh` in place. Its heights were fitted with the gap points, but its errors are not.
    terrain = without_gap_points.meshed(mesh, target, expected_faces, fraction)
    if len(gap_points):
        support = Support(without_gap_points.binned, np.sqrt(area / len(points)))
        confidence = support.confidence(mesh.vertices) if len(ground) else np.zeros_like(terrain.confidence)
        terrain = replace(terrain, confidence=confidence)
    edges = np.flatnonzero(mesh.twins < 0)
    return FinishedTile(
        terrain,
        border=np.column_stack([mesh.corners[edges], mesh.corners[next_half_edge(edges)]]),
        kept=np.column_stack([border_vertices, mesh.find_on_border(vertices[border_vertices])]),
    )


def _is_in_box(points: Floats, low: Floats, high: Floats) -> Mask:
    x, y = points[:, 0], points[:, 1]
    return (x >= low[0]) & (x <= high[0]) & (y >= low[1]) & (y <= high[1])
