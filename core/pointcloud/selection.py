"""Selecting points by their class, and by the polygons of a crop as seen from above."""

import numpy as np

from ..formats.settings import CleanSettings
from ..geometry.point_cloud import PointCloud
from ..runtime.arrays import Floats, Mask

_CLASS_COUNT = 256


def select_points(cloud: PointCloud, settings: CleanSettings) -> Mask:
    """Return the points that have one of the settings' classes and lie in their crop, where those are set."""
    is_selected = np.ones(len(cloud.classes), bool)
    if settings.classes:
        is_kept_class = np.isin(np.arange(_CLASS_COUNT), settings.kept_classes)
        is_selected &= is_kept_class[cloud.classes]
    if outlines := [np.array(outline) for outline in settings.outlines]:
        corners = np.vstack(outlines)
        for axis, values in enumerate(cloud.positions.T[:2]):
            is_selected &= (values >= corners[:, axis].min()) & (values <= corners[:, axis].max())
        if not _is_box(corners):
            is_selected[is_selected] = _is_inside(cloud.positions[is_selected], outlines)
    return is_selected


def _is_box(corners: Floats) -> bool:
    """Return whether there are four corners, and every edge between them is parallel to an axis."""
    edges = corners - np.roll(corners, 1, axis=0)
    return len(corners) == 4 and bool((edges == 0).any(axis=1).all())


def _is_inside(points: Floats, outlines: list[Floats]) -> Mask:
    """Return the points inside the polygons by the even-odd rule, with a ray to the east of each.

    The points are sorted by Y, so that those whose rays may cross an edge are one slice.
    """
    order = np.argsort(points[:, 1])
    x, y = points[order, 0], points[order, 1]
    is_odd = np.zeros(len(points), bool)
    for outline in outlines:
        for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
            if y0 != y1:
                beside = slice(*np.searchsorted(y, sorted((y0, y1))))
                is_odd[beside] ^= x[beside] < x0 + (y[beside] - y0) * ((x1 - x0) / (y1 - y0))
    is_inside = np.empty_like(is_odd)
    is_inside[order] = is_odd
    return is_inside
