"""From the nodes to the skin, which is the mesh that is seen: linear blend skinning with a bone a node.

A body is simulated as a cage of hexahedral cells, whose corners are its nodes. Each tentacle is a chain of
further nodes, which come after the cage's. A `model` is one discretized body. Quaternions are (w, x, y, z).
"""

from collections.abc import Sequence

import numpy as np

from ...geometry.rotation_arrays import to_quaternions
from ...geometry.transforms import transform_points
from ...geometry.vectors import load_row, store_row, transform_by
from ...runtime.arrays import Floats, Integers
from ...runtime.kernels import kernel
from .blending import blend_skin, parallel_transport
from .cloth.model import ClothModel
from .discretization import Discretization
from .packing import Model
from .shape_matching import fit_rigid_motion


def rigid_motion(model: Discretization, positions: Floats) -> tuple[Floats, Floats]:
    """Return the quaternion and translation of the whole cage, from (frames, nodes, 3) positions."""
    count = len(model.rest_shape.cage.nodes)
    rotations, translations = fit_rigid_motion(model.rest[:count], positions[:, :count], model.masses[:count])
    return to_quaternions(rotations), translations


def node_rotations(model: Discretization, positions: Floats, body_rotations: Floats) -> Floats:
    """Return (frames, nodes, 4) quaternions: the body's for the cage, and along its curve for a tentacle.

    A rotation that the four nodes of a vertex share has no effect on it, since its weights cancel that.
    """
    rotations = np.repeat(body_rotations[:, None], positions.shape[1], axis=1)
    tentacle_offsets = model.rest_shape.piece_offsets[-1 - len(model.rest_shape.tentacles) :]
    parallel_transport(model.rest, positions, tentacle_offsets, rotations)
    return rotations


def deform(model: Model, positions: Floats, vertices: Integers | slice = slice(None)) -> Floats:
    """Return (frames, vertices, 3) world positions of the skin, from (frames, nodes, 3) of the nodes."""
    if isinstance(model, ClothModel):
        return model.mesh.skin.deform(positions, vertices)
    rotations = np.empty((len(positions), 0, 4))
    if model.rest_shape.tentacles:
        rotations = node_rotations(model, positions, rigid_motion(model, positions)[0])
    skin_rest, nodes, weights = (
        np.ascontiguousarray(array[vertices])
        for array in (model.jelly.skin_positions, *model.rest_shape.skin)
    )
    deformed = np.empty((len(positions), *skin_rest.shape))
    blend_skin(skin_rest, nodes, weights, model.rest, positions, rotations, deformed)
    return deformed


def deform_with_pins(model: Model, positions: Floats, vertices: Integers) -> Floats:
    """Return what `deform` does, with pinned vertices where their animation has them from frame 0."""
    deformed = deform(model, positions, vertices)
    if isinstance(model, ClothModel):
        if (is_full := model.fully_pinned[vertices]).any():
            deformed[:, is_full] = model.jelly.animated_positions(len(positions), vertices[is_full])
    elif correction := model.pin_correction:
        affected = np.flatnonzero(correction.fractions[vertices])
        sources = correction.sources[vertices[affected]]
        fractions = correction.fractions[vertices[affected]]
        errors = model.jelly.animated_positions(len(positions), sources) - deform(model, positions, sources)
        deformed[:, affected] += errors * fractions[:, None]
    return deformed


class LiveSkins:
    """Deforms the skins of all the bodies of a live simulation."""

    def __init__(self, models: Sequence[Model], node_ranges: Integers) -> None:
        """`node_ranges` has each body's start and stop in the array of all nodes."""
        jellies = {index: model for index, model in enumerate(models) if isinstance(model, Discretization)}
        self._jellies = _JellySkins(list(jellies.values()), node_ranges[list(jellies)]) if jellies else None
        self._fabrics = [
            (index, model, slice(*node_ranges[index]), np.linalg.inv(model.jelly.mesh.matrices[0]))
            for index, model in enumerate(models)
            if isinstance(model, ClothModel)
        ]

    def deform(self, positions: Floats) -> list[Floats]:
        """Return each body's vertices in its mesh's own axes. The next call may overwrite these arrays."""
        skins = list(self._jellies.deform(positions)) if self._jellies else []
        for index, model, nodes, to_local in self._fabrics:
            world = model.mesh.skin.deform(positions[None, nodes])[0]
            skins.insert(index, transform_points(to_local, world).astype(np.float32))
        return skins


class _JellySkins:
    """Deforms the skins of several jellies in one kernel call."""

    def __init__(self, models: Sequence[Discretization], node_ranges: Integers) -> None:
        """Join the bodies' skins. `node_ranges` has each one's start and stop in the array of all nodes."""
        self._models = models
        self._node_ranges = node_ranges
        self._node_rest = np.zeros((node_ranges.max(), 3))  # Cloth and ropes may have rows between theirs.
        for model, (first, last) in zip(models, node_ranges, strict=True):
            self._node_rest[first:last] = model.rest
        self._skin_rest = np.vstack([model.jelly.skin_positions for model in models])
        self._nodes = np.vstack(
            [
                model.rest_shape.skin.nodes + first
                for model, (first, _) in zip(models, node_ranges, strict=True)
            ]
        )
        self._weights = np.vstack([model.rest_shape.skin.weights for model in models])
        self._has_tentacles = any(model.rest_shape.tentacles for model in models)
        rotation_count = len(self._node_rest) if self._has_tentacles else 0
        self._rotations = np.tile((1.0, 0, 0, 0), (1, rotation_count, 1))

        counts = [len(model.jelly.skin_positions) for model in models]
        to_local = np.linalg.inv([model.jelly.mesh.matrices[0] for model in models])
        self._to_local = to_local.repeat(counts, axis=0)
        self._local = np.empty(self._skin_rest.shape, np.float32)
        self._local_by_body = np.split(self._local, np.cumsum(counts)[:-1])
        self._pin_corrections = [
            (slice(last - count, last), model.pin_correction)
            for model, count, last in zip(models, counts, np.cumsum(counts), strict=True)
            if model.pin_correction
        ]

    def deform(self, positions: Floats) -> list[Floats]:
        """Return each body's vertices in its mesh's own axes. The next call overwrites these arrays."""
        if self._has_tentacles:
            self._update_rotations(positions)
        world = np.empty((1, *self._skin_rest.shape))
        blend_skin(
            self._skin_rest,
            self._nodes,
            self._weights,
            self._node_rest,
            positions[None],
            self._rotations,
            world,
        )
        for vertices, correction in self._pin_corrections:
            errors = self._skin_rest[vertices] - world[0, vertices]
            world[0, vertices] += errors[correction.sources] * correction.fractions[:, None]
        _transform_each(self._to_local, world[0], self._local)
        return self._local_by_body

    def _update_rotations(self, positions: Floats) -> None:
        """Update the node rotations of the bodies that have tentacles."""
        for model, (first, last) in zip(self._models, self._node_ranges, strict=True):
            if model.rest_shape.tentacles:
                nodes = positions[None, first:last]
                self._rotations[:, first:last] = node_rotations(model, nodes, rigid_motion(model, nodes)[0])


@kernel
def _transform_each(matrices: Floats, positions: Floats, transformed: Floats) -> None:
    """Write each position, transformed by its own matrix, to `transformed`."""
    for index in range(len(positions)):
        store_row(transformed, index, transform_by(matrices, index, load_row(positions, index), 1.0))
