"""Building one tile. This is what runs on each thread, or on each worker of a cluster."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ....geometry.grid import BinnedPoints, Grid, sample
from ....geometry.point_cloud import bounds_of, rows_where
from ....geometry.triangulation import Triangulation, doubled_areas, following
from ....runtime.arrays import Floats, Mask
from ..height_field.decimation import DecimationTarget
from ..height_field.support import Support
from ..height_field.surface import Sheet
from .merge import Piece, Start
from .spill import Packed


def piece_of(
    start: Start,
    packed: Packed,
    fillers: Floats,
    reach: float,
    goal: DecimationTarget,
    expected_faces: float,
    smoothing: float,
    share: float,
) -> Piece:
    """A filler counts only where no point is within about `reach`."""
    low, high = bounds_of(start.vertices[:, :2])
    low, high = low - 0.05 * (high - low).max() - reach, high + 0.05 * (high - low).max() + reach
    ground = packed.positions
    ground = rows_where(_is_in(ground, low, high), ground)
    fillers, coarse = (
        np.vstack([fillers[_is_in(fillers, low, high)], start.vertices]),
        Grid.covering(low, high, reach),
    )
    is_near = ndimage.maximum_filter(coarse.count(coarse.cells_of(ground)), 3) > 0
    fillers = fillers[~is_near.ravel()[coarse.cells_of(fillers)]]
    area = max(float(doubled_areas(start.vertices, start.faces).sum()) / 2, is_near.sum() * reach**2 / 1.3)
    points = np.vstack([ground, fillers]) if len(fillers) else ground
    sheet = measured = Sheet.of(points, low, high, area, expected_faces, smoothing)
    grid, datum = sheet.grid, sheet.binned.datum
    if len(fillers):
        measured = replace(sheet, binned=BinnedPoints.of(ground, grid, datum))

    vertices = np.column_stack([grid.from_survey(start.vertices), start.vertices[:, 2] - datum])
    vertices[~start.is_pinned, 2] = sample(sheet.heights, vertices[~start.is_pinned])
    mesh = Triangulation(vertices.copy(), start.faces, start.seams)
    mesh.pin(vertices[start.is_pinned])
    outer = np.flatnonzero(mesh.on_border())
    terrain = measured.meshed(mesh, goal, expected_faces, share)
    if len(fillers):
        support = Support(measured.binned, np.sqrt(area / len(points)))
        terrain = replace(terrain, confidence=support.confidence(mesh.vertices) * bool(len(ground)))
    edges = np.flatnonzero(mesh.twins < 0)
    return Piece(
        terrain,
        np.column_stack([mesh.corners[edges], mesh.corners[following(edges)]]),
        np.column_stack([outer, mesh.found_on_border(vertices[outer])]),
    )


def _is_in(points: Floats, low: Floats, high: Floats) -> Mask:
    x, y = points[:, 0], points[:, 1]
    return (x >= low[0]) & (x <= high[0]) & (y >= low[1]) & (y <= high[1])
