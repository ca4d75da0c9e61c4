"""Between stacks of rotation matrices and of quaternions (w, x, y, z)."""

from scipy.spatial.transform import Rotation

from ..runtime.arrays import Floats


def to_quaternions(matrices: Floats) -> Floats:
    turns = Rotation.from_matrix(matrices.reshape(-1, 3, 3))
    return turns.as_quat(scalar_first=True).reshape(*matrices.shape[:-2], 4)


def to_matrices(quaternions: Floats) -> Floats:
    turns = Rotation.from_quat(quaternions.reshape(-1, 4), scalar_first=True)
    return turns.as_matrix().reshape(*quaternions.shape[:-1], 3, 3)
