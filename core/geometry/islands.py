"""The connected components of a mesh, in plain numpy, which Blender's own process can afford to import."""

import numpy as np

from ..runtime.arrays import Floats, Integers


def island_labels(vertices: Floats, faces: Integers) -> Integers:
    """Return a label for each triangle, which those of one island share.

    Vertices at one position count as one, because importers split them along seams and sharp edges.
    The method is Shiloach and Vishkin's (1982): hook trees together, and then flatten them.
    """
    x, y, z = vertices.T
    # Irrational factors hash a position to one number, which sorts much faster than rows do.
    _, welded = np.unique(x + np.e * y + np.pi * z, return_inverse=True)
    a, b, c = welded[faces].T
    first, second = np.concatenate([a, b]), np.concatenate([b, c])
    roots = np.arange(len(vertices))
    while len(first):
        roots[np.maximum(first, second)] = np.minimum(first, second)
        while not np.array_equal(flatter := roots[roots], roots):
            roots = flatter
        is_apart = roots[first] != roots[second]
        first, second = roots[first[is_apart]], roots[second[is_apart]]
    return roots[a]
