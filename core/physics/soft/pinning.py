"""Putting pinned vertices exactly where their animation has them.

A cage cannot do that alone: one cell may hold both legs of a character, or a whole hand. So the cage's error
at each fully pinned vertex is taken out, and the correction fades over the free skin nearby.

The cage is the coarse mesh of cells that is simulated, and the skin is the mesh that it deforms. A vertex is
pinned by its weight in the painted group Pin.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array, csgraph
from scipy.spatial import KDTree

from ...runtime.arrays import Floats, Integers, Mask
from .body import SoftBody

# Painted weights. Between them a vertex is corrected in part.
FIRM_PIN = 0.9
FULL_PIN = 0.99
_FADE_DISTANCE = 1.5  # cells along the skin
_WELD_DISTANCE = 1e-4  # cells


@dataclass(frozen=True)
class PinCorrection:
    """For each vertex of the skin: the vertex whose error it is corrected by, and by what fraction."""

    sources: Integers
    fractions: Floats
    is_full: Mask  # It is fully pinned.

    @classmethod
    def of(cls, body: SoftBody) -> Self | None:
        """Return the correction for a body, or None if none of it is firmly pinned."""
        if body.weights_of("Pin").max() <= FIRM_PIN:
            return None
        corners, weights = body.interpolation
        pins = (body.weights_of("Pin")[corners] * weights).sum(axis=1)
        sources = np.arange(len(pins))
        fractions = np.interp(pins, (FIRM_PIN, FULL_PIN), (0, 1))
        is_full = pins >= FULL_PIN
        if is_full.any():
            distances, nearest = _nearest_along_skin(body, np.flatnonzero(is_full))
            nearness = np.maximum(1 - distances / (_FADE_DISTANCE * body.lattice.cell_size), 0)
            faded = nearness**2 * (3 - 2 * nearness)
            sources = np.where(faded > fractions, nearest, sources)
            fractions = np.maximum(faded, fractions)
        return cls(sources, fractions, is_full)


def _nearest_along_skin(body: SoftBody, pinned: Integers) -> tuple[Floats, Integers]:
    """Return each vertex's distance to the nearest of `pinned`, and which that is.

    Distances follow the edges, so that a belly is not corrected by the hand that hangs beside it. Parts that
    no edge joins to a pinned vertex, such as eyes, measure in a straight line.
    """
    positions = body.skin_positions
    faces = body.mesh.faces
    count = len(positions)
    rounded = np.rint((positions - positions[0]) / (_WELD_DISTANCE * body.lattice.cell_size))
    _, firsts, welds = np.unique(rounded, axis=0, return_index=True, return_inverse=True)
    starts = np.append(faces, np.arange(count))
    ends = np.append(np.roll(faces, 1, axis=1), firsts[welds.ravel()])  # Imports split skin at its seams.
    starts, ends = np.divmod(np.unique(starts.astype(np.int64) * count + ends), count)
    lengths = np.linalg.norm(positions[starts] - positions[ends], axis=1) + 1e-12
    graph = coo_array((lengths, (starts.astype(np.int32), ends.astype(np.int32))), (count, count))
    distances, _, nearest = csgraph.dijkstra(
        graph, directed=False, indices=pinned, return_predecessors=True, min_only=True
    )
    is_detached = np.isinf(distances)
    distances[is_detached], indices = KDTree(positions[pinned]).query(positions[is_detached])
    nearest[is_detached] = pinned[indices]
    return distances, nearest
