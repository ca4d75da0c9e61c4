"""The rigid motion of a patch of a baked soft body, for what is attached there. It needs only numpy.

A clip is the baked motion, in one of three forms: `Poses` has a shape key for each of some frames, `Modes`
has shape keys that are mixed by weights, and `Bones` has a translating bone for each node of the cage.
"""

import numpy as np

from ...geometry.transforms import decompose, matrices_from_rotation_vectors, transform_points
from ...runtime.arrays import Floats, Integers
from .body import Deformable, PaintedMesh
from .clips import Bones, Clip, Modes
from .shape_matching import fit_rigid_motion

_NEAREST_COUNT = 8  # vertices that decide the position
_MAX_OTHERS = 500  # vertices that also decide the rotation
_MIN_PATCH_WIDTH = 0.15  # of the body's size
_BOX_MARGIN = 0.05  # of the body's size, since only some of its vertices are measured
_MIN_DISTANCE = 1e-4  # of the body's size; it keeps inverse distance weights finite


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
    its stretch applied, where a rigid motion is rigid in the world too. Its shapes are (frames, 3, 3) and
    (frames, 3).
    """
    distances = np.linalg.norm(transform_points(matrix, rest) - centre, axis=1)
    order = np.argsort(distances)
    vertices = np.append(order[:_NEAREST_COUNT], order[_NEAREST_COUNT :: len(order) // _MAX_OTHERS + 1])
    distances = distances[vertices]
    stretch = stretch_of(matrix)
    start = transform_points(stretch, rest[vertices])
    paths = transform_points(stretch, _paths_of(clip, rest, matrix, vertices))
    size = np.ptp(start, axis=0).max() + 1e-30
    # The nearest vertices give the position, and a wider patch gives a steadier rotation.
    width = max(distances[:_NEAREST_COUNT].max(), radius, _MIN_PATCH_WIDTH * size)
    rotations, _ = fit_rigid_motion(start, paths, np.exp(-((distances / width) ** 2)))
    weights = (distances[:_NEAREST_COUNT] / size + _MIN_DISTANCE) ** -4
    weights /= weights.sum()
    return rotations, weights @ paths[:, :_NEAREST_COUNT] - rotations @ (weights @ start[:_NEAREST_COUNT])


def swept_boxes(body: PaintedMesh, clip: Clip, frames: Integers) -> Floats:
    """Return the box in the world that a baked body sweeps from each of these frames to the next.

    The result is (frames - 1, 2, 3), with the lowest corner first.
    """
    rest = np.vstack(
        [body.mesh.vertices[0], *([body.added_vertices] if isinstance(body, Deformable) else [])]
    )
    vertices = np.arange(0, len(rest), len(rest) // _MAX_OTHERS + 1)
    local = _paths_of(clip, rest, body.mesh.matrices[0], vertices).take(frames, axis=0, mode="clip")
    matrices = body.mesh.matrices.take(frames, axis=0, mode="clip")
    world = local @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]
    swept = np.hstack([world[:-1], world[1:]])
    margin = _BOX_MARGIN * np.ptp(world[0], axis=0).max()
    return np.stack([swept.min(axis=1) - margin, swept.max(axis=1) + margin], axis=1)


def _rotations_of(quaternions: Floats) -> Floats:
    """Return the rotation matrix of each (w, x, y, z) quaternion."""
    sines = np.linalg.norm(quaternions[:, 1:], axis=1, keepdims=True) + 1e-300
    return matrices_from_rotation_vectors(
        quaternions[:, 1:] / sines * 2 * np.arctan2(sines, quaternions[:, :1])
    )


def _paths_of(clip: Clip, rest: Floats, matrix: Floats, vertices: Integers) -> Floats:
    """Return (frames, vertices, 3) positions as the clip plays them, in the mesh's own axes."""
    if isinstance(clip, Modes):
        return rest[vertices] + np.tensordot(clip.weights, clip.offsets[:, vertices], 1)
    if isinstance(clip, Bones):
        # `shifts` are the bones' translations, and `turns` their quaternions. Bone 0 is the root.
        node_offsets = clip.shifts * (np.arange(len(clip.heads)) > 0)[:, None]  # without the root's
        deformation = np.einsum("vb,fvbx->fvx", clip.weights[vertices], node_offsets[:, clip.bones[vertices]])
        arms = transform_points(matrix, rest[vertices]) + deformation - clip.heads[0]
        world = arms @ _rotations_of(clip.turns[0]).swapaxes(1, 2) + clip.heads[0] + clip.shifts[:, :1]
        return transform_points(np.linalg.inv(matrix), world)
    # `places` are the vertices' positions at the frames `rows`, and are interpolated linearly between.
    frames = np.arange(clip.rows[-1] + 1)
    weights = np.column_stack([np.interp(frames, clip.rows, clip.rows == row) for row in clip.rows])
    return np.tensordot(weights, clip.places[:, vertices], 1)
