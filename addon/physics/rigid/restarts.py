"""Starting a bake from where the user has moved, turned or scaled a baked object or bone.

Such a change has no keys, so the earlier bake would take it back as soon as the frame is set. It is made to
last in the bake's record of the original values or, for an object with keys of its own, in its Delta
Transform.

A bake's record is a custom property on its action. For each property that it keyed, it has the original
`value` from before the bake, and the `first` value that the bake gave it. A performer is a character or a
prop in the new bake, and its `target` is the Blender object. The new bake either carries on from the earlier
one, or starts afresh, as it always does if it `is_retimed`.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from mathutils import Euler, Quaternion

from ....core.runtime.arrays import Floats, Mask
from ...scene import clips
from . import bake_actions, channels, original_values
from .simulated_objects import SimulatedObject

_TOLERANCE = 1e-5  # A smaller difference is rounding.


def adopt(context: Any, performers: list[SimulatedObject], start: int) -> None:
    """Make the user's changes last, and note them on the performers. Call it before any frame is set.

    A fresh start sets the performer's `restart`, which has the new starting values by data path. A prop that
    carries on gets a `jump`, which is the user's move as a matrix in the world. `start` is the new bake's
    first frame. This sets the current frame again, so that the keys replace the unkeyed edits in the scene.
    """
    baked = [
        (performer, target)
        for performer in performers
        if bake_actions.baked_among([target := performer.target])
    ]
    if not baked:
        return
    context.view_layer.update()
    edited = [(_present_values(target), np.array(target.matrix_world)) for _, target in baked]
    context.scene.frame_set(context.scene.frame_current, subframe=context.scene.frame_subframe)
    for (performer, target), (edited_values, edited_matrix) in zip(baked, edited, strict=True):
        record = bake_actions.record_of(target)
        is_carried_on = bake_actions.has_keys_before(target, start) and not performer.is_retimed
        played_matrix = np.array(target.matrix_world)
        if not is_carried_on:
            performer.restart = _restart(target, edited_values, record["start"] if record else start)
        elif not performer.is_character and not np.allclose(edited_matrix, played_matrix, atol=_TOLERANCE):
            performer.jump = edited_matrix @ np.linalg.pinv(played_matrix)


def apply_to_samples(performer: SimulatedObject, start: int) -> None:
    """Correct what was sampled from the earlier bake, which does not show the user's changes.

    This changes the performer's `samples`, which begin a frame before `start`, and `outside`, which has its
    properties' values around the bake by data path and frame.
    """
    for path, value in performer.restart.items():
        values_by_frame = performer.outside.get(path, {})
        values_by_frame |= {frame: value for frame in values_by_frame if frame < start}
    matrices = performer.samples.objects  # The first three give the starting pose and velocity.
    if start in bake_actions.jumps_of(performer.target):
        matrices[0] = matrices[1]  # An earlier move by the user gives no velocity.
    if performer.jump is not None:
        matrices[:3] = [performer.jump @ matrix for matrix in matrices[:3]]


def _present_values(target: Any) -> dict[str, Floats]:
    """Return the object's transform and all that its bake has keyed, by data path."""
    paths = [*channels.transform_paths(target), *bake_actions.original_values_of(target)]
    return {
        path: original_values.value_at(target, path)
        for path in paths
        if original_values.owner_of(target, path)
    }


def _differs(path: str, one: Floats, other: Floats) -> Mask:
    """Return which components differ. A rotation changes as a whole."""
    differs = ~np.isclose(one, other, rtol=0, atol=_TOLERANCE)
    return differs | differs.any() if original_values.is_rotation(path) else differs


def _restart(target: Any, edited_values: dict[str, Floats], frame: int) -> dict[str, Floats]:
    """Store the user's unkeyed edits, and their edits of the keys at this frame, as the values to start from.

    Return the new starting values of the properties that had no animation before the bake.
    """
    originals = bake_actions.original_values_of(target)
    keyed = clips.values_at(target, edited_values, frame)
    animated = bake_actions.animated_before(target)
    restarted = {}
    for path, edited in edited_values.items():
        played = original_values.value_at(target, path)
        at_start = keyed.get(path, played)
        wanted = np.where(_differs(path, edited, played), edited, at_start)
        original = originals.get(path)
        as_baked = original.first if original and original.first is not None else at_start
        differs = _differs(path, wanted, as_baked)
        if not differs.any():
            continue
        if original and path not in animated:
            restarted[path] = np.where(differs, wanted, original.value)
            originals[path] = replace(original, value=restarted[path], first=at_start)
        elif path in channels.transform_paths(target):
            _add_to_delta(target, path, as_baked, wanted)
            if original:
                originals[path] = replace(original, first=at_start)
    if record := bake_actions.record_of(target):
        record["held"] = original_values.as_stored(originals)
    return restarted


def _add_to_delta(target: Any, path: str, old: Floats, new: Floats) -> None:
    """Add a change to the object's Delta Transform, which shifts its animation and leaves its keys alone.

    A rotation in Axis Angle mode is ignored.
    """
    if path == "location":
        target.delta_location = np.array(target.delta_location) + new - old
    elif path == "scale":
        factors = np.divide(new, old, out=np.ones(3), where=old != 0)
        target.delta_scale = np.array(target.delta_scale) * factors
    elif path == "rotation_quaternion":
        change = Quaternion(new.tolist()).normalized() @ Quaternion(old.tolist()).normalized().inverted()
        target.delta_rotation_quaternion = target.delta_rotation_quaternion @ change
    elif path == "rotation_euler":
        mode = target.rotation_mode
        delta, after, before = (
            Euler(list(angles), mode).to_matrix() for angles in (target.delta_rotation_euler, new, old)
        )
        target.delta_rotation_euler = (delta @ after @ before.transposed()).to_euler(mode)
