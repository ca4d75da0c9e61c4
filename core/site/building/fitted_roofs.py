"""Fitting a roof plan to the points inside an outline.

Ridges and steps cut the outline into cells. Each cell then takes the plane that most of its points lie on,
unless a neighbor's saves enough wall. This follows Peters and others, "Automated 3D reconstruction of LoD2
and LoD1 models for all 10 million buildings of the Netherlands" (2022), with iterated conditional modes in
place of their graph cut.
"""

from collections import Counter
from typing import Any

import numpy as np
import shapely
from scipy.spatial import cKDTree

from ...runtime.arrays import Floats, Integers
from .directions import main_headings
from .roof_lines import roof_cuts
from .roof_plans import RoofPlan, cells_of, dissolve, ring_edges
from .segmentation import NO_PLANE, RoofPoints

_MIN_POINTS, _MIN_AREA = 6, 1.0  # of a plane inside the outline. The area is in m².
# The costs of a plan are in m² of roof whose points lie on another plane.
_EDGE_COST = 0.08  # for each metre between two planes
_WALL_COST, _MAX_COSTED_WALL = 0.15, 1.0  # for each m² of wall between them, up to a height in metres
_OVERRUN_COST = 1.0  # for each m² of a cell, and each metre by which it passes its plane's points in height
_FREE_OVERRUN, _MAX_OVERRUN = 0.5, 2.0  # metres. A cell that would pass them by more is made flat.
_MAX_SWEEPS = 5

Border = tuple[int, float, float, float, float]  # the cell beyond, and the X and Y of both ends


def fit_roof(outline: Any, positions: Floats, labels: Integers, scan: RoofPoints) -> RoofPlan:
    """Return the plan of the roof over these points of a scan, which is flat if they have no plane.

    The outline must lie round the origin, as must the scan's planes.
    """
    found, counts = np.unique(labels[labels != NO_PLANE], return_counts=True)
    found = found[counts >= max(_MIN_POINTS, _MIN_AREA / scan.spacing**2)]
    if not len(found):
        return RoofPlan(np.array([outline]), np.array([(0, 0, np.median(positions[:, 2]))]))
    is_used = np.isin(labels, found)
    roof = RoofPoints(
        positions[is_used], np.searchsorted(found, labels[is_used]), scan.planes[found], scan.spacing
    )
    walls, _ = ring_edges([outline])
    cuts = roof_cuts(roof, main_headings(walls[:, 1] - walls[:, 0]), 2 * np.abs(walls).max())
    cells, inside = cells_of(outline, shapely.linestrings(cuts))
    labelling = _Labelling(cells, inside, roof)
    for _ in range(_MAX_SWEEPS):
        if not labelling.improve():
            break
    return dissolve(cells, *labelling.with_flat_remainders())


class _Labelling:
    """The choice of a plane for each cell. It works on lists, which are faster than such small arrays."""

    def __init__(self, cells: Any, inside: Floats, roof: RoofPoints) -> None:
        self.roof = roof
        self.planes = roof.planes.tolist()
        self.areas = shapely.area(cells).tolist()
        self.lowest, self.highest = [np.inf] * len(self.planes), [-np.inf] * len(self.planes)
        for label in range(len(self.planes)):
            heights = roof.positions[roof.labels == label, 2]
            self.lowest[label], self.highest[label] = float(heights.min()), float(heights.max())

        self.votes: list[Counter[int]] = [Counter() for _ in cells]
        plan = roof.positions[:, :2]
        owners, points = shapely.STRtree(shapely.points(plan)).query(cells, "intersects")
        for (cell, label), count in Counter(
            zip(owners.tolist(), roof.labels[points].tolist(), strict=True)
        ).items():
            self.votes[cell][label] = count
        nearest = roof.labels[cKDTree(plan).query(inside)[1]].tolist()
        self.labels = [
            max(votes, key=votes.__getitem__, default=label)
            for votes, label in zip(self.votes, nearest, strict=True)
        ]

        edges, owners = ring_edges(cells)
        cell_of = dict(zip(map(tuple, edges.reshape(-1, 4).tolist()), owners.tolist(), strict=True))
        self.borders: list[list[Border]] = [[] for _ in cells]
        for (x0, y0, x1, y1), cell in cell_of.items():
            self.borders[cell].append((cell_of.get((x1, y1, x0, y0), cell), x0, y0, x1, y1))
        self.unsettled = set(range(len(cells)))

    def improve(self) -> bool:
        """Give each unsettled cell its cheapest plane, and return whether that has changed any."""
        cells, self.unsettled = sorted(self.unsettled), set()
        for cell in cells:
            neighbors = [border[0] for border in self.borders[cell]]
            candidates = {self.labels[cell], *self.votes[cell], *(self.labels[each] for each in neighbors)}
            if len(candidates) > 1:
                _, best = min((self._cost(cell, label), label) for label in candidates)
                if best != self.labels[cell]:
                    self.labels[cell] = best
                    self.unsettled.update(neighbors)
        return bool(self.unsettled)

    def _cost(self, cell: int, label: int) -> float:
        """Return the cost of giving a cell a plane, with its neighbors as they are."""
        cost = _OVERRUN_COST * self.areas[cell] * max(self._overrun(cell, label) - _FREE_OVERRUN, 0)
        cost -= self.votes[cell][label] * self.roof.spacing**2
        a, b, c = self.planes[label]
        for other, x0, y0, x1, y1 in self.borders[cell]:
            if other != cell and self.labels[other] != label:
                other_a, other_b, other_c = self.planes[self.labels[other]]
                wall = abs((a - other_a) * (x0 + x1) / 2 + (b - other_b) * (y0 + y1) / 2 + c - other_c)
                length = abs(complex(x1 - x0, y1 - y0))
                cost += length * (_EDGE_COST + _WALL_COST * min(wall, _MAX_COSTED_WALL))
        return cost

    def _overrun(self, cell: int, label: int) -> float:
        """Return how far a plane would rise above all its points, or fall below them, within a cell."""
        a, b, c = self.planes[label]
        heights = [a * x + b * y + c for _, x, y, _, _ in self.borders[cell]]
        return max(max(heights) - self.highest[label], self.lowest[label] - min(heights))

    def with_flat_remainders(self) -> tuple[Integers, Floats]:
        """Return each cell's label and the planes, with level ones for cells that no plane suits."""
        labels, planes = np.array(self.labels), self.roof.planes
        labels[[self._overrun(*pair) > _MAX_OVERRUN for pair in enumerate(self.labels)]] += len(planes)
        level = np.zeros_like(planes)
        level[:, 2] = np.add(self.lowest, self.highest) / 2
        return labels, np.vstack([planes, level])
