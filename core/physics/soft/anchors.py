"""The rigid motion of a patch of a baked soft body, for what is attached there. It needs only numpy."""

import numpy as np

from ...geometry.transforms import decompose, matrices_from_rotation_vectors, transform_points
from ...runtime.arrays import Floats, Integers
from .clips import Bones, Clip, Modes
from .shape_matching import best_fit

_NEAREST, _MOST_OTHERS = 8, 500  # vertices
_LEAST_PATCH = 0.15  # of the body's size


def stretch_of(matrix: Floats) -> Floats:
    """Return an object's matrix without its rotation and position: its scale, shear and mirror."""
    stretch = np.eye(4)
    stretch[:3, :3] = decompose(matrix)[0].T @ matrix[:3, :3]
    return stretch


def patch_motion(
    clip: Clip, rest: Floats, matrix: Floats, centre: Floats, radius: float
) -> tuple[Floats, Floats]:
    """Return by frame the rotation and translation of the skin under a sphere in the world.

    `rest` is the mesh, and `matrix` its object's at the first frame. The result is in the object's axes with
    its stretch applied, where a rigid motion is rigid in the world too.
    """
    distances = np.linalg.norm(transform_points(matrix, rest) - centre, axis=1)
    order = np.argsort(distances)
    vertices = np.append(order[:_NEAREST], order[_NEAREST :: len(order) // _MOST_OTHERS + 1])
    distances, stretch = distances[vertices], stretch_of(matrix)
    start, paths = (
        transform_points(stretch, rest[vertices]),
        transform_points(stretch, _paths_of(clip, rest, matrix, vertices)),
    )
    size = np.ptp(start, axis=0).max() + 1e-30
    # The nearest vertices say where it is, and a wider patch says steadily how it is turned.
    width = max(distances[:_NEAREST].max(), radius, _LEAST_PATCH * size)
    rotations, _ = best_fit(start, paths, np.exp(-((distances / width) ** 2)))
    weights = (distances[:_NEAREST] / size + 1e-4) ** -4
    weights /= weights.sum()
    return rotations, weights @ paths[:, :_NEAREST] - rotations @ (weights @ start[:_NEAREST])


def _rotations_of(quaternions: Floats) -> Floats:
    sines = np.linalg.norm(quaternions[:, 1:], axis=1, keepdims=True) + 1e-300
    return matrices_from_rotation_vectors(
        quaternions[:, 1:] / sines * 2 * np.arctan2(sines, quaternions[:, :1])
    )


def _paths_of(clip: Clip, rest: Floats, matrix: Floats, vertices: Integers) -> Floats:
    """Return (frames, vertices, 3) positions as the clip plays them, in the mesh's own axes."""
    if isinstance(clip, Modes):
        return rest[vertices] + np.tensordot(clip.weights, clip.offsets[:, vertices], 1)
    if isinstance(clip, Bones):
        shifts = clip.shifts * (np.arange(len(clip.heads)) > 0)[:, None]
        bent = np.einsum("vb,fvbx->fvx", clip.weights[vertices], shifts[:, clip.bones[vertices]])
        arms = transform_points(matrix, rest[vertices]) + bent - clip.heads[0]
        world = arms @ _rotations_of(clip.turns[0]).swapaxes(1, 2) + clip.heads[0] + clip.shifts[:, :1]
        return transform_points(np.linalg.inv(matrix), world)
    frames = np.arange(clip.rows[-1] + 1)
    weights = np.column_stack([np.interp(frames, clip.rows, clip.rows == row) for row in clip.rows])
    return np.tensordot(weights, clip.places[:, vertices], 1)
