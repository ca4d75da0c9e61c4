"""The tubes that show a rope's or a net's edges as cords. It needs only numpy.

A strand is a polyline that runs along the edges, and straight on through the knots of a net.
"""

from collections import defaultdict
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...geometry.quad_mesh import QuadMesh, join_meshes
from ...runtime.arrays import Floats, Integers, Mask
from ...site.modelling.solids import loft, swept

_ROUND_SIDES, _NET_SIDES = 8, 4
_MAX_ROUND_SEGMENTS = 1000
_MAX_KNOT_COSINE = -0.5  # between two segments at a knot, which one strand may join
_MAX_BEND_COSINE = 0.5  # the same where there are only two; a tube would pinch at a sharper bend
_MIN_SEGMENT = 1e-7  # m


class Tubes(NamedTuple):
    """A mesh round some strands."""

    mesh: QuadMesh
    uvs: Floats  # (quads, 4, 2): U is once round a tube, and V runs along it at the same scale
    is_smooth: Mask  # for each quad; the caps are not


def strands_of(points: Floats, segments: Integers) -> list[list[int]]:
    """Return the points of each strand. A loop ends with its first point."""
    directions = points[segments[:, ::-1]] - points[segments]
    lengths = np.linalg.norm(directions, axis=2, keepdims=True)
    is_kept = lengths[:, 0, 0] > _MIN_SEGMENT
    # Segment i has the ends 2i and 2i + 1.
    outwards = (directions[is_kept] / lengths[is_kept]).reshape(-1, 3)
    point_of = segments[is_kept].ravel().tolist()
    ends_at = defaultdict(list)
    for end, point in enumerate(point_of):
        ends_at[point].append(end)
    joined: dict[int, int] = {}
    for ends in ends_at.values():
        cosines = (outwards[ends] @ outwards[ends].T).tolist()
        limit = _MAX_BEND_COSINE if len(ends) == 2 else _MAX_KNOT_COSINE
        for cosine, a, b in sorted(
            (cosines[i][j], ends[i], ends[j]) for i, j in combinations(range(len(ends)), 2)
        ):
            if cosine < limit and a not in joined and b not in joined:
                joined[a], joined[b] = b, a

    strands = []
    visited = set()
    for first in sorted(range(len(point_of)), key=joined.__contains__):  # Free ends come before loops.
        strand = [point_of[first]]
        entry: int | None = first
        while entry is not None and entry // 2 not in visited:
            visited.add(entry // 2)
            strand.append(point_of[entry ^ 1])
            entry = joined.get(entry ^ 1)
        if len(strand) > 1:
            strands.append(strand)
    return strands


def tubes_around(points: Floats, segments: Integers, radius: float) -> Tubes:
    """Return capped tubes with a ring at each point of each strand. Those of a large net are square."""
    sides = _ROUND_SIDES if len(segments) <= _MAX_ROUND_SEGMENTS else _NET_SIDES
    by_length = defaultdict(list)
    for strand in strands_of(points, segments):
        by_length[len(strand)].append(strand)
    models, uvs = [], []
    for strands in by_length.values():
        lines = points[strands]
        models.append(loft(swept(lines, 2 * radius, sides)))
        steps = np.linalg.norm(np.diff(lines, axis=1, prepend=lines[:, :1]), axis=2)
        along = np.cumsum(steps, axis=1) / (2 * np.pi * radius)
        v = np.stack([along[:, :-1], along[:, :-1], along[:, 1:], along[:, 1:]], axis=-1)[:, :, None]
        u = (np.arange(sides)[:, None] + (0, 1, 1, 0)) / sides
        walls = np.stack(np.broadcast_arrays(u, v), axis=-1).reshape(len(lines), -1, 4, 2)
        uvs.append(np.pad(walls, ((0, 0), (0, sides - 2), (0, 0), (0, 0))).reshape(-1, 4, 2))
    mesh = join_meshes(*(model.mesh for model in models))
    return Tubes(mesh, np.vstack(uvs), np.concatenate([model.is_smooth for model in models]))
