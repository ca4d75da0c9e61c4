"""Roof plans: a building's outline, divided into faces that each lie under one plane."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from ...runtime.arrays import Floats, Integers

GRID = 0.001  # metres, to which corners are rounded
_SIMPLIFY = 0.2  # metres. A corner is dropped if its triangle has less area than the square of this.


@dataclass(frozen=True)
class RoofPlan:
    """Polygons that cover an outline, and that have the same vertices wherever they meet."""

    faces: Any  # an array of shapely polygons
    planes: Floats  # each face's a, b and c of z = ax + by + c


def cells_of(outline: Any, cuts: Any) -> tuple[Any, Floats]:
    """Return the polygons into which shapely lines cut an outline, and a position inside each."""
    lines = shapely.union_all(np.append(cuts, outline.boundary), grid_size=GRID)
    cells = shapely.get_parts(shapely.polygonize([lines]))
    inside = shapely.get_coordinates(shapely.point_on_surface(cells))
    is_within = shapely.contains_xy(outline, inside)
    return cells[is_within], inside[is_within]


def dissolve(cells: Any, labels: Integers, planes: Floats, simplify: float = _SIMPLIFY) -> RoofPlan:
    """Return the plan whose faces are the joined cells of each plane. `labels` are rows of `planes`."""
    used = np.unique(labels)
    if len(used) == len(cells):
        return RoofPlan(cells, planes[labels])
    joined = [shapely.coverage_union_all(cells[labels == label]) for label in used]
    faces, owners = shapely.get_parts(joined, return_index=True)
    return RoofPlan(shapely.coverage_simplify(faces, simplify) if simplify else faces, planes[used[owners]])


def ring_edges(polygons: Any) -> tuple[Floats, Integers]:
    """Return the (n, 2, 2) edges of polygons, with the inside on their left, and the polygon of each."""
    rings, owners = shapely.orient_polygons(polygons), np.arange(len(polygons))
    if shapely.get_num_interior_rings(rings).any():  # This is slow, and seldom needed.
        rings, owners = shapely.get_rings(rings, return_index=True)
    corners, ring_of = shapely.get_coordinates(rings, return_index=True)
    starts = np.flatnonzero(ring_of[1:] == ring_of[:-1])
    return corners[starts[:, None] + [0, 1]], owners[ring_of[starts]]
