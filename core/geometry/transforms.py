"""Axes and 4 x 4 matrices in plain numpy, which Blender's own process can afford to import."""

import numpy as np
from numpy.typing import ArrayLike

from ..runtime.arrays import Floats

X, Y, Z = np.eye(3)
_TINY = 1e-300  # added to a length, so that a zero vector stays zero
_PARALLEL = 1e-6  # the sine of the angle under which two vectors count as parallel


def norm(vector: ArrayLike) -> float:
    """Return the Euclidean length."""
    return float(np.linalg.norm(vector))


def normalized(vector: Floats) -> Floats:
    """Return the unit vector along this one, or zero if it is zero."""
    return vector / (norm(vector) + _TINY)


def perpendicular(vector: Floats, axis: Floats) -> Floats:
    """Return the direction nearest to `vector` that is perpendicular to the unit `axis`."""
    across = vector - (vector @ axis) * axis
    if norm(across) > _PARALLEL * norm(vector):
        return normalized(across)
    return normalized(np.cross(axis, np.eye(3)[np.abs(axis).argmin()]))  # Any perpendicular will do.


def axes_along(direction: Floats, front: Floats) -> Floats:
    """Return X, Y and Z as columns. Y is `direction`, and Z is as near as it can be to `front`."""
    y = normalized(direction)
    z = perpendicular(front, y)
    return np.column_stack([np.cross(y, z), y, z])


def principal_axes(points: Floats) -> Floats:
    """Return right-handed axes as columns, of which Y is the direction in which the points spread most."""
    centred = points - points.mean(axis=0)
    directions = np.linalg.eigh(centred.T @ centred)[1]
    return axes_along(directions[:, 2], directions[:, 1])


def matrices_from_rotation_vectors(vectors: ArrayLike) -> Floats:
    """Return the rotation matrices of (..., 3) axes times angles, by Rodrigues' formula."""
    skew = np.cross(np.eye(3), np.asarray(vectors, float)[..., None, :])
    angle = np.linalg.norm(vectors, axis=-1)[..., None, None] / np.pi
    return np.eye(3) + np.sinc(angle) * skew + np.sinc(angle / 2) ** 2 / 2 * skew @ skew


def angle_between(a: Floats, b: Floats) -> float:
    """Return the angle between two vectors, in radians."""
    return float(np.arctan2(norm(np.cross(a, b)), a @ b))


def rotation_between(a: Floats, b: Floats) -> Floats:
    """Return the matrix of the smallest rotation that takes direction `a` to direction `b`."""
    return matrices_from_rotation_vectors(perpendicular(np.cross(a, b), normalized(a)) * angle_between(a, b))


def decompose(matrices: Floats) -> tuple[Floats, Floats]:
    """Return the nearest rotation and the mean scale of each matrix. A mirror image has a negative scale."""
    scales = np.cbrt(np.linalg.det(matrices[..., :3, :3]))
    left, _, right = np.linalg.svd(matrices[..., :3, :3] * np.sign(scales)[..., None, None])
    return left @ right, scales


def compose(linear: Floats, translations: ArrayLike) -> Floats:
    """Return 4 x 4 matrices from (..., 3, 3) linear parts and (..., 3) translations."""
    matrices = np.zeros((*linear.shape[:-2], 4, 4))
    matrices[..., :3, :3] = linear
    matrices[..., :3, 3] = translations
    matrices[..., 3, 3] = 1
    return matrices


def transform_points(matrix: Floats, points: Floats) -> Floats:
    """Return (..., 3) points transformed by a 4 x 4 matrix."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]
