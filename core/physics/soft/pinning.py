"""Putting pinned vertices exactly where their animation has them.

A cage cannot do that alone: one cell may hold both legs of a character, or a whole hand. So the cage's error
at each fully pinned vertex is taken out, and the correction fades over the free skin nearby.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from ...runtime.arrays import Floats, Integers, Mask
from .body import SoftBody

FIRM_PIN, FULL_PIN = 0.9, 0.99  # weights; between them a vertex is corrected in part
_FADE = 1.5  # cells along the skin
_WELD = 1e-4  # cells


@dataclass(frozen=True)
class PinCorrection:
    """For each vertex that is shown: the vertex whose error it is corrected by, and by what fraction."""

    sources: Integers
    fractions: Floats
    is_full: Mask

    @classmethod
    def of(cls, jelly: SoftBody) -> Self | None:
        """Return the correction for a jelly, or None if none of it is firmly pinned."""
        if jelly.painted("Pin").max() <= FIRM_PIN:
            return None
        corners, weights = jelly.interpolation
        pins = (jelly.painted("Pin")[corners] * weights).sum(axis=1)
        sources, fractions = np.arange(len(pins)), np.interp(pins, (FIRM_PIN, FULL_PIN), (0, 1))
        is_full = pins >= FULL_PIN
        if is_full.any():
            distances, nearest = _nearest_along_skin(jelly, np.flatnonzero(is_full))
            nearness = np.maximum(1 - distances / (_FADE * jelly.lattice.cell), 0)
            faded = nearness**2 * (3 - 2 * nearness)
            sources = np.where(faded > fractions, nearest, sources)
            fractions = np.maximum(faded, fractions)
        return cls(sources, fractions, is_full)


def _nearest_along_skin(jelly: SoftBody, pinned: Integers) -> tuple[Floats, Integers]:
    """Return each vertex's distance to the nearest of `pinned`, and which that is.

    Distances follow the edges, so that a belly is not corrected by the hand that hangs beside it. Parts that
    no edge joins to a pinned vertex, such as eyes, measure in a straight line.
    """
    positions, faces, count = jelly.shown, jelly.mesh.faces, len(jelly.shown)
    rounded = np.rint((positions - positions[0]) / (_WELD * jelly.lattice.cell))
    _, firsts, welds = np.unique(rounded, axis=0, return_index=True, return_inverse=True)
    tails = np.append(faces, np.arange(count))
    heads = np.append(np.roll(faces, 1, axis=1), firsts[welds.ravel()])  # Imports split skin at its seams.
    tails, heads = np.divmod(np.unique(tails.astype(np.int64) * count + heads), count)
    lengths = np.linalg.norm(positions[tails] - positions[heads], axis=1) + 1e-12
    graph = coo_array((lengths, (tails.astype(np.int32), heads.astype(np.int32))), (count, count))
    distances, _, nearest = csgraph.dijkstra(
        graph, directed=False, indices=pinned, return_predecessors=True, min_only=True
    )
    apart = np.isinf(distances)
    distances[apart], found = KDTree(positions[pinned]).query(positions[apart])
    nearest[apart] = pinned[found]
    return distances, nearest
