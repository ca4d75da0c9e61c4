"""Choosing the points that a terrain is built from."""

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

# The kinds of point. The ground filter decides about RAW ones. UNKNOWN ones have no class that says what they
# are, and become RAW where there is no ground near them.
OTHER, LAND, POND, RAW, UNKNOWN, BED = range(6)
_KIND_OF_CLASS = np.full(256, UNKNOWN, np.uint8)
_KIND_OF_CLASS[list(OBJECT_CLASSES)] = OTHER
_KIND_OF_CLASS[list(LAND_CLASSES)] = LAND
_KIND_OF_CLASS[[WATER, SEA_BED]] = POND, BED
FILTERED = "All or part of a scan has no ground class, so the ground there was found by a filter"
STRAYS = "Ground points left out as strays, far from the rest: {}"
_POND_CELL = 15.0  # metres
_BED_REACH = 10.0  # metres
_STRAY_POINTS = 100  # A group of fewer ground points, away from the rest, is not terrain.
_LEAST_GROUND_SHARE = 0.001  # Even dense forest has more; with less, the file was never classified.


@dataclass(frozen=True)
class Patch:
    """A stretch of the scan that lies clear of the rest."""

    returns: Floats
    ground: Floats
    colours: Integers | None  # of the returns


def ground_patches(clouds: Sequence[PointCloud]) -> tuple[list[Patch], list[str]]:
    """The patches, and notes on what had to be done to find them."""
    cloud = join_clouds(clouds)
    usable = cloud.usable()
    returns = rows_where(usable, cloud.positions)
    if len(returns) < 3:
        raise RidgeliftError(f"a terrain needs at least 3 usable points, and the scan has {len(returns)}")
    colours = None if cloud.colours is None else rows_where(usable, cloud.colours)
    raw = (is_raw(count_land(each), len(each.classes)) for each in clouds)
    kinds = np.concatenate(list(map(kinds_of, clouds, raw)))[usable]

    mark_raw(returns, kinds, unclassified_area(returns, kinds))

    found, strays = [], 0
    for part in separate_groups(returns):
        points = returns[part]
        is_ground, is_stray = ground_among(points, kinds[part])
        strays += int(np.count_nonzero(is_stray))
        found.append(Patch(points, rows_where(is_ground, points), None if colours is None else colours[part]))

    enough = min(_STRAY_POINTS, max(len(patch.ground) for patch in found))
    if enough < 3:
        raise RidgeliftError(f"a terrain needs at least 3 ground points together, and the scan has {enough}")
    kept = [patch for patch in found if len(patch.ground) >= enough and spans_area(patch.ground)]
    if not kept:
        raise RidgeliftError(NO_AREA)
    notes = [FILTERED] if (kinds == RAW).any() else []
    strays += sum(len(patch.ground) for patch in found) - sum(len(patch.ground) for patch in kept)
    if strays:
        notes.append(STRAYS.format(strays))
    return kept, notes


def is_raw(ground_points: int, points: int) -> bool:
    return ground_points < _LEAST_GROUND_SHARE * points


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
    return (kinds == LAND) | (kinds == POND) | (kinds == BED)


def kinds_of(cloud: PointCloud, is_unclassified: bool) -> Integers:
    if is_unclassified:
        return np.full(len(cloud.classes), RAW, np.uint8)
    return _KIND_OF_CLASS[cloud.classes]


def ground_among(points: Floats, kinds: Integers) -> tuple[Mask, Mask]:
    """Also the ground points that were left out, as far above or below the rest."""
    is_ground, raw, is_pond = is_classed_ground(kinds), kinds == RAW, kinds == POND
    if raw.any():
        is_ground = np.where(raw, find_ground(points), is_ground)
    is_stray = is_ground & ~_is_plausible(points[:, 2], is_ground)
    if is_pond.any():
        water = points[is_pond]
        is_ground[is_pond] = _is_calm(water) & ~_is_over(water, points[kinds == BED])
    return is_ground & ~is_stray, is_stray


def _is_over(water: Floats, bed: Floats) -> Mask:
    """Return the water returns that have the surveyed bed beneath them, which is then the ground."""
    if not len(bed):
        return np.zeros(len(water), bool)
    distances, _ = KDTree(bed[:, :2]).query(water[:, :2], distance_upper_bound=_BED_REACH, workers=-1)
    return np.isfinite(distances)


def _is_calm(water: Floats) -> Mask:
    """Water mirrors the beam, so some returns come from far above or below its level."""
    cells = np.floor((water[:, :2] - water[0, :2]) / _POND_CELL)
    _, owners = np.unique(cells[:, 0] + 1j * cells[:, 1], return_inverse=True)
    counts, order = np.bincount(owners), np.lexsort((water[:, 2], owners))
    low, level, high = (
        water[order[np.cumsum(counts) - counts + (share * (counts - 1)).astype(int)], 2]
        for share in (0.25, 0.5, 0.75)
    )
    return np.abs(water[:, 2] - level[owners]) < (0.2 + 2 * (high - low))[owners]


def _is_plausible(heights: Floats, is_ground: Mask) -> Mask:
    """False for heights such as -9999, which lie the whole relief and 200 m more beyond the ground's."""
    step = np.count_nonzero(is_ground) // 20_000 + 1
    sample = heights[::step][is_ground[::step]]
    sample = sample[~is_void_point(sample)]
    if not len(sample):
        return is_ground
    low, high = np.quantile(sample, [0.002, 0.998])
    return np.abs(heights - (low + high) / 2) < 1.5 * (high - low) + 200
