"""Choosing the points that a terrain is built from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Integers, Mask
from ..errors import RidgeliftError
from ..scan.cloud import GROUND, MODEL_KEY_POINT, WATER, PointCloud, joined, rows_where
from ..scan.ground import find_ground
from .footprint import separate_groups, spans_area
from .outline import NO_AREA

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
    cloud = joined(clouds)
    usable = cloud.usable()
    returns = rows_where(usable, cloud.positions)
    if len(returns) < 3:
        raise RidgeliftError(f"a terrain needs at least 3 usable points, and the scan has {len(returns)}")
    colours = None if cloud.colours is None else rows_where(usable, cloud.colours)
    labelled = rows_where(usable, cloud.of_class(GROUND, MODEL_KEY_POINT, WATER))
    is_raw = [
        np.count_nonzero(each.of_class(GROUND)) < _LEAST_GROUND_SHARE * len(each.classes) for each in clouds
    ]
    raw = rows_where(usable, np.repeat(is_raw, [len(each.classes) for each in clouds]))

    found, strays = [], 0
    for part in separate_groups(returns):
        points, is_ground = returns[part], labelled[part]
        if raw[part].any():
            is_ground = np.where(raw[part], find_ground(points), is_ground)
        plausible = _is_plausible(points[:, 2], is_ground)
        strays += int(np.count_nonzero(is_ground & ~plausible))
        is_ground = is_ground & plausible
        found.append(Patch(points, rows_where(is_ground, points), None if colours is None else colours[part]))

    enough = min(_STRAY_POINTS, max(len(patch.ground) for patch in found))
    if enough < 3:
        raise RidgeliftError(f"a terrain needs at least 3 ground points together, and the scan has {enough}")
    kept = [patch for patch in found if len(patch.ground) >= enough and spans_area(patch.ground)]
    if not kept:
        raise RidgeliftError(NO_AREA)
    notes = ["A scan has no ground class, so its ground was found by a filter"] if any(is_raw) else []
    strays += sum(len(patch.ground) for patch in found) - sum(len(patch.ground) for patch in kept)
    if strays:
        notes.append(f"Ground points left out as strays, far from the rest: {strays}")
    return kept, notes


def _is_plausible(heights: Floats, is_ground: Mask) -> Mask:
    """False for heights such as -9999, which lie the whole relief and 200 m more beyond the ground's."""
    step = np.count_nonzero(is_ground) // 20_000 + 1
    sample = heights[::step][is_ground[::step]]
    if not len(sample):
        return is_ground
    low, high = np.quantile(sample, [0.002, 0.998])
    return np.abs(heights - (low + high) / 2) < 1.5 * (high - low) + 200
