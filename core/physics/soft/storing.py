"""Turning the motion of a body's nodes into the smallest clip that plays it.

A body is simulated as a cage of hexahedral cells, whose corners are its nodes. The skin is the mesh that the
cage deforms, and a `model` is one discretized body. A clip is `Poses` (a shape key for each frame), `Modes`
(a few shape keys that are mixed), or `Bones` (a bone for each node, under a root).
"""

import numpy as np

from ...geometry.keyframes import douglas_peucker
from ...geometry.rotation_arrays import to_matrices, to_quaternions
from ...runtime.arrays import Floats, Integers
from . import skin
from .body import Deformable
from .clips import Bones, Clip, Modes, Poses
from .discretization import MIN_PIN_WEIGHT, Discretization
from .packing import Model

# A mesh with more vertices than both of these is dense, and is smaller as bones or modes than as poses.
_DENSE_VERTICES_PER_NODE = 5
_DENSE_VERTICES = 2000
_MAX_POSED_POSITIONS = 5_000_000  # vertices times poses, of a cloth or a rope
_MAX_POSES = 1000  # glTF stores every key's weight at every frame.
_RELATIVE_TOLERANCE = 1e-3  # of the body's length
_MAX_TOLERANCE = 1e-3  # m


def clip_of(model: Model, positions: Floats, body: Deformable, first_vertex: int, storage: str) -> Clip:
    """Return the clip of one mesh on a cage, from the nodes' (frames, nodes, 3) world positions.

    A cage may hold several meshes. `body` is the one to store, and its vertices start at `first_vertex` in
    the cage's skin. `storage` is a choice of the Store As setting.
    """
    vertices = first_vertex + np.arange(len(body.skin_positions))
    is_dense = len(vertices) > max(_DENSE_VERTICES_PER_NODE * len(model.rest), _DENSE_VERTICES)
    to_world = body.animation.matrices[: len(positions)]
    if not model.jelly.weights_of("Pin").max() > MIN_PIN_WEIGHT:
        positions, to_world = _held_at_end(positions, to_world, body.later_matrices)
    if isinstance(model, Discretization):  # Cloth and ropes have too many nodes for a bone each.
        has_animated_pins = model.pin_correction and not _is_constant(model.jelly.animation.vertices)
        can_use_bones = _is_constant(to_world) and not has_animated_pins
        if can_use_bones and (storage == "BONES" or (storage == "AUTO" and is_dense)):
            return _as_bones(model, positions, vertices)
    to_local = np.linalg.pinv(to_world)

    def local_positions(batch: slice) -> Floats:
        """Return (frames, vertices, 3) positions of some of the vertices, in the mesh's own axes."""
        world = skin.deform_with_pins(model, positions, vertices[batch])
        if body.past is not None:  # The nodes give these frames only as nearly as they could be fitted.
            world[: body.start + 1] = body.past[:-1, batch]
        return world @ to_local[:, :3, :3].swapaxes(1, 2) + to_local[:, None, :3, 3]

    least_scale = float(np.linalg.norm(to_local[0, :3, :3], -2))  # its smallest singular value
    tolerance = _tolerance(model) * least_scale
    rest = np.vstack([body.mesh.vertices[0], body.added_vertices])
    if not isinstance(model, Discretization):
        # Folds need nearly as many modes as poses, and the nodes tell as well as the skin which are needed.
        nodes = positions @ to_local[:, :3, :3].swapaxes(1, 2) + to_local[:, None, :3, 3]
        rows = douglas_peucker(nodes.astype(np.float32), tolerance)
        local = local_positions(slice(None)).astype(np.float32)
        if len(rows) <= _MAX_POSES and len(rows) * len(rest) <= _MAX_POSED_POSITIONS:
            return Poses(rows, local[rows])
        return Modes.of(lambda batch: local[:, batch] - rest[batch], len(positions), len(rest), tolerance)
    if not is_dense:
        poses = Poses.of(local_positions(slice(None)), tolerance)
        if len(poses.rows) <= _MAX_POSES:
            return poses
    return Modes.of(lambda batch: local_positions(batch) - rest[batch], len(positions), len(rest), tolerance)


def _held_at_end(positions: Floats, matrices: Floats, later_matrices: Floats) -> tuple[Floats, Floats]:
    """Return both series extended, so that a body stays where it ended while its object goes on moving.

    `positions` are the nodes' by frame. `matrices` are the object's during the bake, and `later_matrices`
    after it.
    """
    is_moving = np.diff([matrices[-1], *later_matrices], axis=0).any(axis=(1, 2))
    if not is_moving.any():
        return positions, matrices
    count = np.flatnonzero(is_moving)[-1] + 1
    held = np.pad(positions, ((0, count), (0, 0), (0, 0)), "edge")
    return held, np.vstack([matrices, later_matrices[:count]])


def _is_constant(series: Floats) -> bool:
    return bool((series == series[0]).all())


def _tolerance(model: Model) -> float:
    """Return how far, in metres, a clip may stray from the simulation."""
    return min(_RELATIVE_TOLERANCE * model.length, _MAX_TOLERANCE)


def _as_bones(model: Discretization, positions: Floats, vertices: Integers) -> Bones:
    """Return a clip with a bone for each node that the given vertices of the skin are bound to.

    Bone 0 is the root. It has the body's rigid motion, and the other bones have what is left.
    """
    nodes = model.rest_shape.skin.nodes[vertices]
    weights = model.rest_shape.skin.weights[vertices]
    used_nodes, inverse = np.unique(nodes, return_inverse=True)
    bones = 1 + inverse.reshape(nodes.shape)
    root_quaternions, translations = skin.rigid_motion(model, positions)
    node_quaternions = skin.node_rotations(model, positions, root_quaternions)
    if model.pin_correction:  # The root stands still, and holds the pinned vertices.
        root_quaternions = np.tile((1.0, 0, 0, 0), (len(positions), 1))
        translations = np.zeros_like(translations)
        is_full = model.pin_correction.is_full[vertices]
        bones[is_full] = 0
        weights[is_full] = (1, 0, 0, 0)

    root_rotations = to_matrices(root_quaternions)
    centre = model.rest.mean(axis=0)
    root_offsets = root_rotations @ centre + translations - centre
    node_offsets = ((positions - translations[:, None]) @ root_rotations - model.rest)[:, used_nodes]
    offsets = np.concatenate([root_offsets[:, None], node_offsets], axis=1, dtype=np.float32)
    is_keyed = np.zeros(offsets.shape[1::-1], bool)  # (bones, frames)
    keys = douglas_peucker(offsets.swapaxes(0, 1).reshape(-1, 3), _tolerance(model), channels=len(is_keyed))
    is_keyed.flat[keys] = True

    quaternions = {0: root_quaternions}
    for bone, node in enumerate(used_nodes, 1):
        if node >= len(model.rest_shape.cage.nodes):  # Only a tentacle's bones rotate under the root.
            relative = root_rotations.swapaxes(1, 2) @ to_matrices(node_quaternions[:, node])
            quaternions[bone] = to_quaternions(relative)
    heads = np.vstack([centre, model.rest[used_nodes]])
    return Bones(
        heads=heads,
        length=model.jelly.lattice.cell_size / 2,
        bones=bones,
        weights=weights,
        shifts=offsets,
        is_keyed=is_keyed.T,
        turns=quaternions,
    )
