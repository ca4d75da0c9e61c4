"""What a soft bake samples of its objects' animation, apart from the baked frames themselves.

A track holds one mesh object's vertices and world matrices at the baked frames. These functions change the
scene's current frame.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
from mathutils import Matrix

from ....core.physics.skeleton.settings import LONGEST_BAKE
from ....core.runtime.arrays import Floats
from ...runtime.transaction import Transaction
from ...scene import attributes, coordinates
from ...scene.animated_colliders import SurfaceTrack

_DIFFERENCE_STEP = 0.01  # of the range of the mesh's coordinates


def positions_before(context: Any, tracks: Sequence[SurfaceTrack], first_frame: int) -> dict[Any, Floats]:
    """Return by object the world positions of its vertices one frame before the first, in metres.

    An object that is still until the first frame is extrapolated backwards, so that keys which begin with the
    bake give it a velocity too.
    """
    if not tracks:
        return {}
    context.scene.frame_set(first_frame - 1)
    positions = {}
    for track in tracks:
        # This copy holds the first frame, and then the one before it.
        backwards = replace(track, vertices=track.vertices[:1], matrices=track.matrices[:1])
        backwards.sample(context)  # This appends the scene's current frame.
        before = backwards.as_collider().positions_at(1)
        mesh = track.as_collider()
        was_still = np.array_equal(before, mesh.positions_at(0))
        positions[track.target] = 2 * before - mesh.positions_at(1) if was_still else before
    return positions


def matrices_from(scene: Any, targets: Collection[Any], first_frame: int) -> dict[Any, Floats]:
    """Return by object its world matrices in metres, up to the scene's end or the targets' last key.

    Each series is (frames, 4, 4), and starts at `first_frame`.
    """
    if not targets:
        return {}
    last_frame = max(scene.frame_end, *map(_last_keyed_frame, targets))
    matrices: dict[Any, list[Floats]] = {target: [] for target in targets}
    for frame in range(first_frame, min(last_frame + 1, first_frame + LONGEST_BAKE)):
        scene.frame_set(frame)
        for target, series in matrices.items():
            series.append(coordinates.in_metres(scene, target.matrix_world))
    return {target: np.reshape(series, (-1, 4, 4)) for target, series in matrices.items()}


def _last_keyed_frame(target: Any) -> int:
    """Return the last frame that is keyed on an object or its parents."""
    action = target.animation_data and target.animation_data.action
    frame = ceil(action.frame_range[1]) if action else 0
    return max(frame, _last_keyed_frame(target.parent)) if target.parent else frame


def modifier_jacobians(context: Any, track: SurfaceTrack, frames: range) -> Floats:
    """Return (frames, vertices, 3, 3): what an object's modifiers make of a unit offset along each axis.

    These are finite differences, from playing the frames again with the mesh shifted along each axis in turn.
    """
    target = track.target
    step = _DIFFERENCE_STEP * float(np.ptp(attributes.read(target.data, "position"))) + 1e-9
    unshifted = np.array(track.vertices)
    jacobians = np.empty((*unshifted.shape, 3), np.float32)
    for axis in range(3):
        with Transaction() as changes:  # It is never committed, so the object gets its mesh back.
            changes.set(target, data=changes.track_new(target.data.copy()))
            target.data.transform(Matrix.Translation(step * np.eye(3)[axis]), shape_keys=True)
            for row, frame in enumerate(frames[: len(unshifted)]):
                context.scene.frame_set(frame)
                mesh = target.evaluated_get(context.evaluated_depsgraph_get()).data
                jacobians[row, :, axis] = (attributes.read(mesh, "position") - unshifted[row]) / step
    context.scene.frame_set(frames.start)
    return jacobians
