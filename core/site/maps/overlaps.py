"""Recognising the buildings that a terrain has from an earlier map, by how their footprints overlap."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from .footprints import Footprint

_MIN_OVERLAP = 0.5  # of the smaller footprint's area


def reconcile(new: list[Footprint], earlier: Sequence[Footprint]) -> tuple[list[Footprint], set[str]]:
    """Return the new footprints with the identifiers of those that they replace, and the identifiers to drop.

    An earlier footprint is dropped if new ones cover it, or if its file has come again without it.
    """
    if not new or not earlier:
        return new, set()
    new_shapes, old_shapes = (
        shapely.make_valid([shapely.Polygon(each.rings[0], each.rings[1:]) for each in group])
        for group in (new, earlier)
    )
    new_indices, old_indices = shapely.STRtree(old_shapes).query(new_shapes, "intersects")
    pairs = new_shapes[new_indices], old_shapes[old_indices]
    areas = shapely.area(shapely.intersection(*pairs))
    is_overlap = areas > _MIN_OVERLAP * shapely.area(pairs).min(axis=0)
    result = list(new)
    known = {each.identifier for each in earlier}
    taken = {each.identifier for each in new}
    dropped = set()
    same_files = set()
    for pair in np.flatnonzero(is_overlap)[np.argsort(-areas[is_overlap])]:
        footprint, old = result[new_indices[pair]], earlier[old_indices[pair]]
        dropped.add(old.identifier)
        same_files |= {old.file} & {footprint.file}
        if footprint.identifier not in known and old.identifier not in taken:
            result[new_indices[pair]] = replace(footprint, identifier=old.identifier)
            taken.add(old.identifier)
    dropped |= {each.identifier for each in earlier if each.file in same_files}
    return result, dropped - taken
