"""Spreading points over a triangle mesh."""

import numpy as np

from ..runtime.arrays import Floats, Integers


def doubled_areas(vertices: Floats, faces: Integers) -> Floats:
    """Return twice the area of each triangle, or 0 for one that is not finite."""
    a, b, c = vertices[faces].swapaxes(0, 1)
    return np.nan_to_num(np.linalg.norm(np.cross(b - a, c - a), axis=1), posinf=0)


def scatter(areas: Floats, count: int) -> tuple[Integers, Floats]:
    """Return the triangles and the barycentric coordinates of this many points, spread by area."""
    cumulative_areas = np.cumsum(areas)
    faces = np.searchsorted(cumulative_areas, (np.arange(count) + 0.5) / count * cumulative_areas[-1])
    barycentric = np.random.default_rng(0).dirichlet(np.ones(3), count)
    # Every second point goes on a corner, since an extreme such as the tip of an ear has no area.
    barycentric[::2] = np.eye(3)[np.arange(len(barycentric[::2])) % 3]
    return faces, barycentric
