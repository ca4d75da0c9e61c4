"""Keeping what the user has done by hand to a *scatter*, a mesh with a vertex for each plant.

The mesh's record lists where plants were `planted`. A missing one has been deleted, and any other vertex is
the user's own. Deleted plants stay away, and so do new ones that would fill their gap, as after a rebuild. A
position in plan is packed into one integer, its *key*, by the square of some grid that it lies in.
"""

from typing import Any

import numpy as np

from ....core.geometry.transforms import transform_points
from ....core.runtime.arrays import Floats, Integers, Mask
from ....core.site.dressing.results import POSITION_STEP
from ...scene import attributes, records

_CELL_SIZES = 2.0 ** np.arange(-1, 8, 0.5)  # metres, of which a gap's grid has the first with enough plants
_PLANTS_PER_CELL = 1.7  # in the mean, over the cells that have any
_ROW = 1 << 32  # the difference between the keys of two squares that lie side by side along X
_NEIGHBOURS = np.add.outer(_ROW * np.arange(-1, 2), np.arange(-1, 2)).ravel()


def keys_of(positions: Floats, size: float = POSITION_STEP) -> Integers:
    """Return the key of each position, in a grid of squares that are centred on multiples of this size."""
    x, y = np.rint(positions[:, :2] / size).astype(np.int64).T
    return x * _ROW + y


def _positions_of(keys: Integers) -> Floats:
    """Return the (n, 3) positions that have these keys in the finest grid, at a height of 0."""
    x = (keys + _ROW // 2) // _ROW
    return POSITION_STEP * np.column_stack([x, keys - x * _ROW, np.zeros(len(keys))])


def _stored(mesh: Any, name: str) -> Integers:
    return np.frombuffer(records.read(mesh).get(name, b"") if records.has(mesh) else b"", np.int64)


def _present(mesh: Any) -> Integers:
    return keys_of(attributes.read(mesh, "position") if mesh.vertices else np.empty((0, 3)))


def note_deletions(mesh: Any, to_anchor: Floats) -> None:
    """Add the plants that the user has deleted since the mesh was written to its record, with their gaps.

    Gaps are kept in the terrain's original space, which the 4 by 4 `to_anchor` leads to, so that they scale
    with it.
    """
    planted, present = _stored(mesh, "planted"), _present(mesh)
    if not len(planted) or np.array_equal(present[-len(planted) :], planted):
        return
    is_deleted = ~np.isin(planted, present)
    record = records.read(mesh)
    positions = transform_points(to_anchor, _positions_of(planted))
    if "gap_size" not in record:
        sizes = (
            size
            for size in _CELL_SIZES
            if len(planted) > _PLANTS_PER_CELL * len(np.unique(keys_of(positions, size)))
        )
        record["gap_size"] = float(next(sizes, _CELL_SIZES[0]))
    cells = keys_of(positions, record["gap_size"])
    gaps = np.setdiff1d(np.add.outer(cells[is_deleted], _NEIGHBOURS), cells[~is_deleted])
    lists = {
        "gaps": np.union1d(_stored(mesh, "gaps"), gaps),
        "removed": np.union1d(_stored(mesh, "removed"), planted[is_deleted]),
        "planted": planted[~is_deleted],
    }
    records.update(mesh, **{name: keys.tobytes() for name, keys in lists.items()})
    record.pop("digest", None)  # It is written again, with the user's own plants first.


def own_plants(mesh: Any) -> Mask:
    """Return which of a scatter's vertices the user has added or moved. One from 0.7 has none."""
    present = _present(mesh)
    if not (records.has(mesh) and "planted" in records.read(mesh)):
        return np.zeros(len(present), bool)
    return ~np.isin(present, _stored(mesh, "planted"))


def wanted(mesh: Any, positions: Floats, to_anchor: Floats) -> Mask:
    """Return which plants at these positions have not been deleted, and do not stand where some were."""
    if not len(removed := _stored(mesh, "removed")):
        return np.ones(len(positions), bool)
    level = transform_points(to_anchor, positions * (1, 1, 0))
    is_in_gap = np.isin(keys_of(level, records.read(mesh)["gap_size"]), _stored(mesh, "gaps"))
    return ~(is_in_gap | np.isin(keys_of(positions), removed))
