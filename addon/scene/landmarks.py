"""Detecting Apply Transform and Set Origin, which rewrite a mesh's coordinates without moving it.

They show in a few *landmark* vertices, whose local positions change while their world positions stay.
"""

from typing import Any

import numpy as np

from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats

_COUNT = 8
_TOLERANCE = 1e-5  # of the coordinates' size, which allows for single precision


def of(mesh: Any) -> Floats:
    """Return the local positions of a few vertices, spread through the mesh's list."""
    count = len(mesh.vertices)
    indices = np.linspace(0, count - 1, min(_COUNT, count)).astype(int).tolist()
    return np.reshape([mesh.vertices[index].co[:] for index in indices], (-1, 3))


def applied_transform(target: Any, last_matrix: Any, last_landmarks: Any) -> Floats | None:
    """Return the matrix from an object's new local coordinates to its old ones, or None if they are the same.

    The arguments are its world matrix and its landmarks as they last were, in any shape.
    """
    matrix = np.array(target.matrix_world)
    last_matrix = np.reshape(last_matrix, (4, 4))
    landmarks = of(target.data)
    last_landmarks = np.reshape(last_landmarks, (-1, 3))
    if landmarks.shape != last_landmarks.shape or np.array_equal(landmarks, last_landmarks):
        return None
    expected = transform_points(last_matrix, last_landmarks)
    tolerance = _TOLERANCE * np.abs(expected).max(initial=1)
    has_stayed = np.allclose(transform_points(matrix, landmarks), expected, rtol=0, atol=tolerance)
    return np.linalg.pinv(last_matrix) @ matrix if has_stayed else None
