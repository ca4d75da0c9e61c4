"""Grading: the finished height of the ground, as a function of its natural height and the works near it.

Works have a surface at a design level. From its edge a *bank* rises in a cut, or falls in a fill, until it
meets the natural ground along the *daylight line*. Lengths are in metres.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...runtime.arrays import Floats, Integers, Mask
from ...runtime.digests import Digested

GroundFunction = Callable[[Any, Any], Any]  # takes X and Y, and returns the ground's height there, or NaN

CUT_GRADIENT = 0.9  # of the steepest bank that is dug out
FILL_GRADIENT = 0.7  # of the steepest bank that is heaped up
BANK_REACH = 90.0  # from the edge of a piste, a road or a lake, within which its banks end
FAR = 1e6  # the distance to works that are out of reach
EDGE_GROWTH = 0.25  # metres by which a mesh's edges may lengthen, for each metre from the works
_MIN_DEPTH = -5.0  # Ground that is further inside its banks' limits counts as this far.
_JUNCTION_BLEND = 30.0  # beyond its edge, within which a piste draws another's surface towards its own
_EDGE_TOLERANCE = 0.25  # A mesh's vertex may miss a piste's edge by this much, and must not be on its bank.
_TINY = 1e-9  # It prevents a division by zero.


class Located(NamedTuple):
    """Where some points lie in relation to one of the works."""

    indices: Integers  # of the points that are within the limit
    distances: Floats  # in plan from its edge, and 0 or less inside
    levels: Floats  # the design level at the point, or at the nearest part of the edge

    def where(self, is_chosen: Mask) -> "Located":
        """Return the same for only some of its points."""
        return Located(self.indices[is_chosen], self.distances[is_chosen], self.levels[is_chosen])


class Plan(NamedTuple):
    """How one of the works is drawn from above."""

    edge: Floats  # a ring of X and Y
    centre_line: Floats  # X and Y from its top, along which its sections are taken
    half_width: float  # at its widest


class Works(Digested):
    """Something that the ground is cut and filled to meet. A subclass is a frozen dataclass."""

    is_piste = False  # Pistes blend with each other, and their surfaces are made of the graded ground.
    cuts = fills = True
    shoulder = 0.0  # the width of level ground between its edge and its banks
    clearing = 6.0  # the distance from its edge within which no plant stands

    @property
    def reach(self) -> float:
        """The distance from its edge within which its banks end."""
        raise NotImplementedError

    @property
    def edge_length(self) -> float:
        """The longest edge that the ground's mesh may have beside it."""
        return FAR

    @property
    def half_width(self) -> float:
        """The distance from a piste's edge to its middle."""
        return 0.0

    def outline(self) -> Any:
        """Return the exact hole that its surface fills, as a ring of X and Y or a shapely area, or None."""
        return None

    def plan(self) -> Plan:
        """Return its edge and its centre line, for drawings."""
        raise NotImplementedError

    def locate(self, points: Floats, limit: float) -> Located:
        """Return the distance and the design level of the points within `limit` of its edge, or inside it."""
        raise NotImplementedError


@dataclass(frozen=True)
class Graded:
    """What some works do to the ground. Each array has a value for each point."""

    heights: Floats
    depths: Floats  # of the cut or the fill. It is 0 on the daylight line, and negative beyond it.
    distances: Floats  # to the edge of the nearest works, or `FAR`
    nearest: Integers  # the index of those works, or -1
    piste_distances: Floats  # to the nearest piste's edge, and negative on it
    nearest_piste: Integers
    edge_lengths: Floats  # the longest edge that a mesh may have here


def grade(works: Sequence[Works], points: Floats, limit: float = 0) -> Graded:
    """Return the finished ground at (n, 3) points of the natural ground.

    Pistes are graded first, as one network. Other works then have the last word, and among them the nearest.
    Works count towards the edge lengths within their reach, or within `limit` if that is more.
    """
    count = len(points)
    natural = points[:, 2]
    graded = Graded(
        heights=natural.copy(),
        depths=np.full(count, _MIN_DEPTH),
        distances=np.full(count, FAR),
        nearest=np.full(count, -1),
        piste_distances=np.full(count, FAR),
        nearest_piste=np.full(count, -1),
        edge_lengths=np.full(count, FAR),
    )
    pistes, others = {}, {}
    for number, each in enumerate(works):
        located = each.locate(points, max(limit, each.reach))
        if not len(located.indices):
            continue
        lengths = each.edge_length + EDGE_GROWTH * np.maximum(located.distances, 0)
        graded.edge_lengths[located.indices] = np.minimum(graded.edge_lengths[located.indices], lengths)
        if limit > each.reach:
            located = located.where(located.distances < each.reach)
        if each.is_piste:
            pistes[number] = located
        elif each.cuts:
            others[number] = located

    for number, located in pistes.items():
        _keep_nearer(graded.piste_distances, graded.nearest_piste, number, located)
    if pistes:
        _apply_banks(graded, natural, works[next(iter(pistes))], _network(works, pistes, graded))
    for number, located in others.items():
        _keep_nearer(graded.distances, graded.nearest, number, located)
        _apply_banks(graded, natural, works[number], located)
    for number, located in others.items() if len(others) > 1 else ():
        is_nearest = graded.nearest[located.indices] == number
        _apply_banks(graded, natural, works[number], located.where(is_nearest))

    is_piste_nearer = (graded.piste_distances < graded.distances) & (graded.distances > 0)
    np.copyto(graded.distances, graded.piste_distances, where=is_piste_nearer)
    np.copyto(graded.nearest, graded.nearest_piste, where=is_piste_nearer)
    return graded


def graded_ground(works: Sequence[Works], natural: GroundFunction) -> GroundFunction:
    """Return the finished ground's height as a function of X and Y. It is NaN where the natural one is."""

    def ground(x: Any, y: Any) -> Any:
        points = np.stack(np.broadcast_arrays(x, y, natural(x, y)), axis=-1).astype(float)
        return grade(works, points.reshape(-1, 3)).heights.reshape(points.shape[:-1])

    return ground


def _keep_nearer(distances: Floats, nearest: Integers, number: int, located: Located) -> None:
    """Write these distances, and the number of their works, wherever they are less than those so far."""
    is_nearer = located.distances < distances[located.indices]
    distances[located.indices[is_nearer]] = located.distances[is_nearer]
    nearest[located.indices[is_nearer]] = number


def _network(works: Sequence[Works], pistes: dict[int, Located], graded: Graded) -> Located:
    """Return the distance to the nearest piste, and a level that is a smooth, weighted mean of the pistes'.

    So pistes that fork or cross share one surface, whichever was drawn first.
    """
    weighted_levels, total_weights = np.zeros((2, len(graded.heights)))
    for number, (indices, distances, levels) in pistes.items():
        piste = works[number]
        beyond_nearest = distances - np.maximum(graded.piste_distances[indices], 0)
        nearness = np.maximum(_JUNCTION_BLEND - beyond_nearest, 0) / (_JUNCTION_BLEND + piste.half_width)
        weights = nearness * nearness * nearness * (piste.reach - distances + _TINY)
        weighted_levels[indices] += weights * levels
        total_weights[indices] += weights
    indices = np.flatnonzero(total_weights)
    distances = graded.piste_distances[indices]
    distances[distances < _EDGE_TOLERANCE] = 0
    return Located(indices, distances, weighted_levels[indices] / total_weights[indices])


def _apply_banks(graded: Graded, natural: Floats, works: Works, located: Located) -> None:
    """Limit the heights in `graded` to the banks of these works, and raise its depths to match."""
    indices, distances, levels = located
    # From half of their reach, banks steepen without limit, so that they always end within it.
    steepening = np.maximum(distances - works.reach / 2, 0) ** 2 / (works.reach - distances + _TINY)
    runs = np.maximum(distances - works.shoulder, 0) + steepening
    highest = levels + CUT_GRADIENT * runs
    lowest = levels - (FILL_GRADIENT * runs if works.fills else FAR)
    graded.heights[indices] = np.clip(graded.heights[indices], lowest, highest)
    depths = np.maximum(natural[indices] - highest, lowest - natural[indices])
    graded.depths[indices] = np.maximum(graded.depths[indices], depths)
