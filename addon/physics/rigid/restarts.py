"""A move, turn or scale that the user gives to a baked object or bone, which is where its next bake starts.

The bake's keys would otherwise take the change back as soon as the frame is set.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from mathutils import Euler, Quaternion

from ....core.runtime.arrays import Floats
from ...scene import clips
from . import channels, held, takes
from .performers import SimulatedObject

_SAME = 1e-5


def adopt(context: Any, performers: list[SimulatedObject], start: int) -> None:
    """Make the changes last. Call it before the frame is first set."""
    baked = [(each, target) for each in performers if takes.baked_among([target := each.target])]
    if not baked:
        return
    context.view_layer.update()
    changed = [(_values_of(target), np.array(target.matrix_world)) for _, target in baked]
    context.scene.frame_set(context.scene.frame_current, subframe=context.scene.frame_subframe)
    for (performer, target), (values, matrix) in zip(baked, changed, strict=True):
        record = takes.record_of(target)
        if not record or record["start"] >= start or performer.is_retimed:
            performer.restart = _restart(target, values, record["start"] if record else start)
        elif not np.allclose(matrix, np.array(target.matrix_world), atol=_SAME) and not performer.shown_by:
            performer.jump = matrix @ np.linalg.pinv(np.array(target.matrix_world))


def apply_to_samples(performer: SimulatedObject, start: int) -> None:
    """Correct what was sampled from the earlier bake, which does not show the changes."""
    for path, value in performer.restart.items():
        outside = performer.outside.get(path, {})
        outside |= {frame: value for frame in outside if frame < start}
    matrices = performer.samples.objects
    if start in takes.jumps_of(performer.target):
        matrices[0] = matrices[1]  # A jump gives no velocity.
    if performer.jump is not None:
        matrices[:3] = [performer.jump @ each for each in matrices[:3]]


def _values_of(target: Any) -> dict[str, Floats]:
    paths = [*channels.transform_paths(target), *takes.held_by(target)]
    return {path: held.value_at(target, path) for path in paths if held.owner_of(target, path)}


def _differs(path: str, one: Floats, other: Floats) -> Any:
    """Return which components differ. A rotation changes as a whole."""
    differs = ~np.isclose(one, other, rtol=0, atol=_SAME)
    return differs | differs.any() if held.is_rotation(path) else differs


def _restart(target: Any, changed: dict[str, Floats], frame: int) -> dict[str, Floats]:
    """Start from the changed values, and from changed keys at this frame. Returns the new held values."""
    kept, keyed = takes.held_by(target), clips.values_at(target, changed, frame)
    animated, restarted = takes.animated_before(target), {}
    for path, value in changed.items():
        shown = held.value_at(target, path)
        at_start = keyed.get(path, shown)
        wanted = np.where(_differs(path, value, shown), value, at_start)
        first = kept[path].first if path in kept else None
        baked = at_start if first is None else first
        if not (differs := _differs(path, wanted, baked)).any():
            continue
        if path in kept and path not in animated:
            restarted[path] = np.where(differs, wanted, kept[path].value)
            kept[path] = replace(kept[path], value=restarted[path], first=at_start)
        elif path in channels.transform_paths(target):
            _add_to_delta(target, path, baked, wanted)
            if path in kept:
                kept[path] = replace(kept[path], first=at_start)
    if record := takes.record_of(target):
        record["held"] = held.as_stored(kept)
    return restarted


def _add_to_delta(target: Any, path: str, old: Floats, new: Floats) -> None:
    """Shift the object's own animation as a whole, and leave its keys alone."""
    if path == "location":
        target.delta_location = np.array(target.delta_location) + new - old
    elif path == "scale":
        target.delta_scale = np.array(target.delta_scale) * np.divide(
            new, old, out=np.ones(3), where=old != 0
        )
    elif path == "rotation_quaternion":
        turn = Quaternion(new.tolist()).normalized() @ Quaternion(old.tolist()).normalized().inverted()
        target.delta_rotation_quaternion = target.delta_rotation_quaternion @ turn
    elif path == "rotation_euler":
        mode = target.rotation_mode
        delta, after, before = (
            Euler(list(each), mode).to_matrix() for each in (target.delta_rotation_euler, new, old)
        )
        target.delta_rotation_euler = (delta @ after @ before.transposed()).to_euler(mode)
