"""Choosing the points that a terrain is built from.

A point's kind is one of the constants below, which group the LAS classes. Points are (n, 3) in metres, and
usable ones are neither noise nor withheld. Strays are ground points that lie far from the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from ....formats.voids import is_void_point
from ....geometry.point_cloud import (
    LAND_CLASSES,
    OBJECT_CLASSES,
    SEA_BED,
    WATER,
    PointCloud,
    join_clouds,
    rows_where,
)
from ....pointcloud.footprint import separate_groups, spans_area
from ....pointcloud.ground_filter import find_ground
from ....pointcloud.unclassified import UnclassifiedArea
from ....runtime.arrays import Floats, Integers, Mask
from ....runtime.errors import RidgeliftError
from .outline import NO_AREA

# The kinds of point, into which the LAS classes are grouped.
OTHER = 0  # plants, structures and the like
LAND = 1
POND = 2  # the surface of water
RAW = 3  # left for the ground filter to decide
UNKNOWN = 4  # with no class that says what it is. It becomes RAW where there is no ground near it.
BED = 5  # the ground under water
_KIND_OF_CLASS = np.full(256, UNKNOWN, np.uint8)
_KIND_OF_CLASS[list(OBJECT_CLASSES)] = OTHER
_KIND_OF_CLASS[list(LAND_CLASSES)] = LAND
_KIND_OF_CLASS[[WATER, SEA_BED]] = POND, BED
FILTERED = "All or part of a scan has no ground class, so the ground there was found by a filter"
STRAYS = "Ground points left out as strays, far from the rest: {}"
_POND_CELL_SIZE = 15.0  # metres across the cells in which water has one level
_BED_REACH = 10.0  # metres within which a bed point replaces a water point
_STRAY_POINTS = 100  # A group of fewer ground points, away from the rest, is not terrain.
_MIN_GROUND_FRACTION = 0.001  # Even dense forest has more; with less, the file was never classified.
_WATER_TOLERANCE = 0.2  # metres from the level, besides twice the interquartile range
_HEIGHT_SAMPLES = 20_000
_RELIEF_QUANTILES = [0.002, 0.998]  # of the ground's heights, between which its relief is measured
_MAX_RELIEFS = 1.5  # that a plausible height may lie from the middle one
_RELIEF_MARGIN = 200  # metres more


@dataclass(frozen=True)
class Patch:
    """A part of the scan that lies apart from the rest."""

    returns: Floats  # (n, 3), all of its usable points
    ground: Floats  # (m, 3), those that are ground
    colors: Integers | None  # of the returns


def ground_patches(clouds: Sequence[PointCloud]) -> tuple[list[Patch], list[str]]:
    """Return the separate parts of the clouds with their ground points, and notes for the user."""
    cloud = join_clouds(clouds)
    usable = cloud.usable()
    returns = rows_where(usable, cloud.positions)
    if len(returns) < 3:
        raise RidgeliftError(f"a terrain needs at least 3 usable points, and the scan has {len(returns)}")
    colors = None if cloud.colors is None else rows_where(usable, cloud.colors)
    kinds = np.concatenate([kinds_of(scan, is_raw(count_land(scan), len(scan.classes))) for scan in clouds])
    kinds = kinds[usable]
    mark_raw(returns, kinds, unclassified_area(returns, kinds))

    patches = []
    strays = 0
    for part in separate_groups(returns):
        points = returns[part]
        is_ground, is_stray = ground_among(points, kinds[part])
        strays += int(np.count_nonzero(is_stray))
        patches.append(Patch(points, rows_where(is_ground, points), None if colors is None else colors[part]))

    min_points = min(_STRAY_POINTS, max(len(patch.ground) for patch in patches))
    if min_points < 3:
        raise RidgeliftError(
            f"a terrain needs at least 3 ground points together, and the scan has {min_points}"
        )
    kept = [patch for patch in patches if len(patch.ground) >= min_points and spans_area(patch.ground)]
    if not kept:
        raise RidgeliftError(NO_AREA)
    notes = [FILTERED] if (kinds == RAW).any() else []
    strays += sum(len(patch.ground) for patch in patches) - sum(len(patch.ground) for patch in kept)
    if strays:
        notes.append(STRAYS.format(strays))
    return kept, notes


def is_raw(ground_points: int, points: int) -> bool:
    """Return whether a file has so few ground points that it cannot have been classified."""
    return ground_points < _MIN_GROUND_FRACTION * points


def count_land(cloud: PointCloud) -> int:
    """Return how many points are classed as ground, dry or under water."""
    return int(np.count_nonzero(cloud.of_class(*LAND_CLASSES)))


def unclassified_area(points: Floats, kinds: Integers) -> UnclassifiedArea | None:
    """Return the part of a scan that has been left unclassified, if there is one."""
    return UnclassifiedArea.of(points, is_classed_ground(kinds), kinds == UNKNOWN)


def mark_raw(points: Floats, kinds: Integers, area: UnclassifiedArea | None) -> None:
    """Leave the unknown points in the area to the ground filter, by changing their kinds in place."""
    if area:
        kinds[(kinds == UNKNOWN) & area.contains(points)] = RAW


def is_classed_ground(kinds: Integers) -> Mask:
    """Return the points whose class is land, water or sea bed."""
    return (kinds == LAND) | (kinds == POND) | (kinds == BED)


def kinds_of(cloud: PointCloud, is_unclassified: bool) -> Integers:
    """Return each point's kind, from its LAS class. Every point of an unclassified file is RAW."""
    if is_unclassified:
        return np.full(len(cloud.classes), RAW, np.uint8)
    return _KIND_OF_CLASS[cloud.classes]


def ground_among(points: Floats, kinds: Integers) -> tuple[Mask, Mask]:
    """Return which points are ground, and which would be but lie far above or below the rest."""
    is_ground = is_classed_ground(kinds)
    raw = kinds == RAW
    is_pond = kinds == POND
    if raw.any():
        is_ground = np.where(raw, find_ground(points), is_ground)
    is_stray = is_ground & ~_is_plausible(points[:, 2], is_ground)
    if is_pond.any():
        water = points[is_pond]
        is_ground[is_pond] = _is_at_water_level(water) & ~_is_over(water, points[kinds == BED])
    return is_ground & ~is_stray, is_stray


def _is_over(water: Floats, bed: Floats) -> Mask:
    """Return the water returns that have the surveyed bed beneath them, which is then the ground."""
    if not len(bed):
        return np.zeros(len(water), bool)
    distances, _ = KDTree(bed[:, :2]).query(water[:, :2], distance_upper_bound=_BED_REACH, workers=-1)
    return np.isfinite(distances)


def _is_at_water_level(water: Floats) -> Mask:
    """Return the water returns that lie near their cell's median level.

    Water mirrors the beam, so some returns come from far above or below it.
    """
    cells = np.floor((water[:, :2] - water[0, :2]) / _POND_CELL_SIZE)
    _, cell_indices = np.unique(cells[:, 0] + 1j * cells[:, 1], return_inverse=True)
    counts = np.bincount(cell_indices)
    order = np.lexsort((water[:, 2], cell_indices))
    firsts = np.cumsum(counts) - counts  # where each cell begins in that order
    low, level, high = (
        water[order[firsts + (quartile * (counts - 1)).astype(int)], 2] for quartile in (0.25, 0.5, 0.75)
    )
    return np.abs(water[:, 2] - level[cell_indices]) < (_WATER_TOLERANCE + 2 * (high - low))[cell_indices]


def _is_plausible(heights: Floats, is_ground: Mask) -> Mask:
    """Return which heights are near the range of the ground's, unlike a no-data value such as -9999."""
    step = np.count_nonzero(is_ground) // _HEIGHT_SAMPLES + 1
    sample = heights[::step][is_ground[::step]]
    sample = sample[~is_void_point(sample)]
    if not len(sample):
        return is_ground
    low, high = np.quantile(sample, _RELIEF_QUANTILES)
    return np.abs(heights - (low + high) / 2) < _MAX_RELIEFS * (high - low) + _RELIEF_MARGIN
