"""Converting between stacks of rotation matrices and of quaternions (w, x, y, z)."""

from scipy.spatial.transform import Rotation

from ..runtime.arrays import Floats


def to_quaternions(matrices: Floats) -> Floats:
    """Return the (..., 4) quaternions of (..., 3, 3) rotation matrices."""
    rotations = Rotation.from_matrix(matrices.reshape(-1, 3, 3))
    return rotations.as_quat(scalar_first=True).reshape(*matrices.shape[:-2], 4)


def to_matrices(quaternions: Floats) -> Floats:
    """Return the (..., 3, 3) rotation matrices of (..., 4) quaternions."""
    rotations = Rotation.from_quat(quaternions.reshape(-1, 4), scalar_first=True)
    return rotations.as_matrix().reshape(*quaternions.shape[:-1], 3, 3)
