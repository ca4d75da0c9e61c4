"""Choosing points by place and by class."""

import numpy as np

from ..formats.settings import CleanSettings
from ..geometry.point_cloud import PointCloud
from ..runtime.arrays import Floats, Mask


def selected(cloud: PointCloud, settings: CleanSettings) -> Mask:
    chosen = np.ones(len(cloud.classes), bool)
    if settings.classes:
        chosen &= np.isin(np.arange(256), settings.kept_classes)[cloud.classes]
    if outlines := [np.array(each) for each in settings.outlines]:
        corners = np.vstack(outlines)
        for axis, values in enumerate(cloud.positions.T[:2]):
            chosen &= (values >= corners[:, axis].min()) & (values <= corners[:, axis].max())
        is_box = len(corners) == 4 and not (corners - np.roll(corners, 1, axis=0)).all(axis=1).any()
        if not is_box:
            chosen[chosen] = _is_inside(cloud.positions[chosen], outlines)
    return chosen


def _is_inside(points: Floats, outlines: list[Floats]) -> Mask:
    """By the number of edges to the east of each. Sorted by Y, the points beside an edge are a slice."""
    order = np.argsort(points[:, 1])
    x, y, is_odd = points[order, 0], points[order, 1], np.zeros(len(points), bool)
    for outline in outlines:
        for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
            if y0 != y1:
                beside = slice(*np.searchsorted(y, sorted((y0, y1))))
                is_odd[beside] ^= x[beside] < x0 + (y[beside] - y0) * ((x1 - x0) / (y1 - y0))
    is_inside = np.empty_like(is_odd)
    is_inside[order] = is_odd
    return is_inside
