"""Names for the array types that the core passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Records = NDArray[Any]  # with named fields
Record = Any  # One of them. Kernels read its fields as attributes.


def layout(real: type = np.float64, **fields: Any) -> np.dtype[np.void]:
    """A record whose fields are each `float`, `int`, a dtype, or the shape of an array of floats."""
    kinds = {float: real, int: np.int32} | {
        each: each for each in fields.values() if isinstance(each, np.dtype)
    }
    return np.dtype([(name, kinds.get(kind, (real, kind))) for name, kind in fields.items()], align=True)


def vertex_normals(vertices: Floats, faces: Integers) -> Floats:
    """Of unit length, with each face counted by its area."""
    crossed = np.cross(*(vertices[faces[:, corner]] - vertices[faces[:, 0]] for corner in (1, 2)))
    normals = np.column_stack(
        [np.bincount(faces.ravel(), np.repeat(each, 3), len(vertices)) for each in crossed.T]
    )
    normals[~normals.any(axis=1), 2] = 1
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)
