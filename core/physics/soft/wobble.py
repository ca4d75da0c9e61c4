"""Wobble: a damped spring from each vertex to its animated position (Srikanth and Cheng, Jelly Physics).

A wobbler is the animated mesh with its settings. Its reach is the furthest that a vertex may stray.
"""

from math import ceil, cos, exp, pi, sqrt

import numpy as np

from ...runtime.arrays import Floats
from ...runtime.kernels import kernel
from . import loops
from .body import Wobbler
from .clips import Modes
from .settings import WobbleSettings

_SUBSTEPS_PER_PERIOD = 60
_TOLERANCE = 5e-4  # of the mesh's size
_MIN_HEIGHT = 1e-3  # of its size, over which a flat mesh fades out
_MIN_SQUARED_DETERMINANT = 0.1  # of that of a uniform scaling of the same size


def spring_offsets(
    targets: Floats, previous: Floats, settings: WobbleSettings, fps: float, substeps: int = 0
) -> Floats:
    """Return the offset from each target to the mass on its spring, in the shape of `targets`.

    `targets` has a row for each frame. The masses start on them, with the velocity that they had since the
    frame before, `previous`. A `substeps` of 0 takes as many in a frame as the frequency needs.
    """
    substeps = substeps or ceil(_SUBSTEPS_PER_PERIOD * settings.frequency / fps)
    angle = 2 * pi * settings.frequency / (fps * substeps)
    # These give the recurrence an oscillator's own decay and period, at any substep.
    decay = exp(-2 * settings.ratio * angle)
    stiffness = (1 + decay - 2 * sqrt(decay) * cos(angle * sqrt(1 - settings.ratio**2))) / decay
    flat = np.ascontiguousarray(targets.reshape(len(targets), -1), float)
    offsets = np.zeros_like(flat)
    velocities = (flat[0] - previous.ravel()) / substeps
    _integrate_springs(flat, velocities, substeps, stiffness, decay, 1.0 - settings.trail, offsets)
    return offsets.reshape(targets.shape)


@kernel
def _integrate_springs(
    targets: Floats,
    velocities: Floats,
    substeps: int,
    stiffness: float,
    decay: float,
    carried: float,
    offsets: Floats,
) -> None:
    """Fill in `offsets`. Velocities are per substep, and damped towards `carried` times the target's.

    `targets` and `offsets` are (frames, coordinates), and `velocities` is changed in place. In each substep,
    `stiffness` times the stretch is added to a velocity, and the fraction `decay` of it is kept.
    """
    for frame in range(1, len(targets)):
        start = targets[frame - 1]
        end = targets[frame]
        offset = offsets[frame]
        for index in range(len(offset)):
            offset[index] = offsets[frame - 1, index]
        for _ in range(substeps):
            for index in range(len(offset)):
                target_velocity = (end[index] - start[index]) / substeps
                stretch = (1 - carried) * target_velocity - offset[index]
                velocity = (
                    carried * target_velocity
                    + (velocities[index] - carried * target_velocity + stiffness * stretch) * decay
                )
                velocities[index] = velocity
                offset[index] += velocity - target_velocity


def bake(wobbler: Wobbler, frames: int, overrun: int, fps: float) -> Modes:
    """Return the wobble as shape keys. The `overrun` frames after the end are faded into a loop's start."""
    mesh = wobbler.mesh
    settings = wobbler.settings
    positions = wobbler.positions
    bounds = positions if wobbler.family_bounds is None else wobbler.family_bounds
    size = np.ptp(bounds, axis=0).max() + 1e-30
    reach = settings.reach * size + 1e-30
    # Each vertex's offset is scaled by this, which is 0 where it is pinned or at the held base.
    freedom = 1 - wobbler.weights_of("Pin")
    if settings.hold_base and "Pin" not in wobbler.paint:
        freedom = 1 - (bounds[:, 2].max() - positions[:, 2]) / max(np.ptp(bounds[:, 2]), _MIN_HEIGHT * size)
    linear = np.broadcast_to(mesh.matrices[:, :3, :3], (frames + overrun, 3, 3))
    to_local = np.linalg.pinv(linear).swapaxes(1, 2)

    def offsets_of(batch: slice) -> Floats:
        """Return the (frames, vertices, 3) shape key offsets of some of the vertices."""
        targets = mesh.vertices[:, batch] @ linear.swapaxes(1, 2) + mesh.matrices[:, None, :3, 3]
        world = spring_offsets(targets, wobbler.previous_positions[batch], settings, fps)
        world = loops.crossfaded(world, frames)
        lengths = np.linalg.norm(world, axis=2, keepdims=True) / reach + 1e-9
        limited = world * np.tanh(lengths) / lengths  # No offset is longer than the reach.
        local = limited * freedom[batch, None] @ to_local[:frames]
        # If its modifiers and shape keys are applied, the new keys have to play its own animation too.
        if wobbler.is_applied:
            return local + mesh.vertices[:frames, batch] - mesh.vertices[0, batch]
        if wobbler.jacobians is None:
            return local
        return _before_modifiers(local, wobbler.jacobians[:frames, batch])

    local_size = np.ptp(mesh.vertices[0], axis=0).max()
    return Modes.of(offsets_of, frames, len(positions), _TOLERANCE * local_size)


def _before_modifiers(offsets: Floats, jacobians: Floats) -> Floats:
    """Return the shape key offsets that the modifiers turn into `offsets`, by Cramer's rule.

    The rows of a vertex's Jacobian are what the modifiers make of a unit offset along each axis.
    Where a joint has pinched the skin flat there is no exact answer, so small determinants are damped.
    """
    a, b, c = np.moveaxis(jacobians, -2, 0)
    determinants = (a * np.cross(b, c)).sum(axis=-1, keepdims=True)
    squared_scales = (jacobians**2).sum(axis=(-1, -2))[..., None] / 3
    numerators = np.stack(
        [(offsets * np.cross(*pair)).sum(axis=-1) for pair in ((b, c), (c, a), (a, b))], axis=-1
    )
    squared = np.maximum(determinants**2, _MIN_SQUARED_DETERMINANT * squared_scales**3)
    return numerators * determinants / (squared + 1e-30)
