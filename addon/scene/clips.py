"""Writing baked animation into actions, and finding out what is animated already.

A `target` is any data-block that can be animated, and a `path` is the data path of one of its properties.
Each component of a property has an F-curve. Baked keys are interpolated linearly.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core.geometry import keyframes
from ...core.runtime.arrays import Floats, Integers
from ..runtime import compat
from . import outputs

# `foreach_set` takes these enum items as numbers.
_LINEAR_INTERPOLATION = 1
_FREE_HANDLE = 0


@dataclass(frozen=True)
class Channel:
    """One property's values over a run of frames. By default, every frame gets a key."""

    first: int  # the frame of the first row
    values: Floats  # (frames, components)
    tolerance: float | None = None  # A key is left out if that changes the curve by no more than this.
    rows: Integers | None = None  # the rows to key, if they are known already


def write(target: Any, name: str, first_frame: int, channels: Mapping[str, Floats]) -> None:
    """Give the target a new action with a key at each frame. `channels` are (frames, components), by path."""
    assign(target, bpy.data.actions.new(name))
    for path, values in channels.items():
        overwrite(target, path, Channel(first_frame, values))


def assign(target: Any, action: Any) -> None:
    """Make the target play this action. The one that it played before is kept in the file."""
    animation = target.animation_data_create()
    if animation.action:
        outputs.set_aside(target, animation.action)  # It gets a user, so that saving keeps it.
    compat.set_action(target, action)


def _nla_actions(target: Any) -> list[Any]:
    """Return the actions of the strips on the target's unmuted NLA tracks."""
    tracks = target.animation_data.nla_tracks if target.animation_data else ()
    return [strip.action for track in tracks if not track.mute for strip in track.strips if strip.action]


def actions_of(target: Any) -> list[Any]:
    """Return the actions that the target plays, those of its NLA strips included."""
    return list(filter(None, [outputs.action_of(target), *_nla_actions(target)]))


def animated_paths(target: Any) -> set[str]:
    """Return the paths that the target's action, NLA strips or drivers set."""
    return animated_paths_with(target, outputs.action_of(target))


def animated_paths_with(target: Any, action: Any) -> set[str]:
    """Return the paths that would be animated if the target played this action, which may be None."""
    if not target.animation_data:
        return set()
    actions = filter(None, [action, *_nla_actions(target)])
    curves = [curve for played in actions for curve in compat.fcurves_in(played, target)]
    return {curve.data_path for curve in (*curves, *target.animation_data.drivers) if not curve.mute}


def values_at(target: Any, defaults: Mapping[str, Floats], frame: int) -> dict[str, Floats]:
    """Return the value at a frame of each path in `defaults` that the target's action keys.

    A component that has no F-curve keeps its default.
    """
    values: dict[str, Floats] = {}
    for curve in compat.fcurves_of(target) or ():
        if (path := curve.data_path) in defaults:
            components = values.setdefault(path, defaults[path].copy())
            components[curve.array_index] = curve.evaluate(frame)
    return values


def overwrite(target: Any, path: str, channel: Channel, keeps_later: bool = False) -> None:
    """Key a property in the target's action, in place of its keys from the channel's first frame on.

    Earlier frames play as they did. So do the frames after the channel's last, if `keeps_later` is set.
    """
    values = keyframes.without_flips(channel.values) if path.endswith("quaternion") else channel.values
    if channel.tolerance is not None:
        rows = keyframes.douglas_peucker(values, channel.tolerance)
    else:
        rows = np.arange(len(values)) if channel.rows is None else channel.rows
    last_replaced = channel.first + len(values) - 1 if keeps_later else np.inf
    curves = compat.fcurves_of(target)
    for index, component in enumerate(values.T):
        keys = np.column_stack([channel.first + rows, component[rows]])
        if curve := curves and curves.find(path, index=index):
            keys = np.vstack([_remove_keys(curve, channel.first, last_replaced), keys])
        else:
            curve = compat.ensure_fcurve(target, path, index, _group_name(target, path))
        _add_linear_keys(curve, keys)


def _group_name(target: Any, path: str) -> str:
    """Return the channel group for a new F-curve: the bone or key that its path names, as Blender does."""
    if '"' in path:
        return path.split('"')[1]
    return "Object Transforms" if isinstance(target, bpy.types.Object) else ""


def _add_linear_keys(curve: Any, keys: Floats) -> None:
    """Add (frame, value) keys to an F-curve in bulk, and leave its other keys as they are."""
    points = curve.keyframe_points
    old_count = len(points)
    points.add(len(keys))
    new_values = {
        "co": keys.astype(np.float32),
        "interpolation": np.full(len(keys), _LINEAR_INTERPOLATION, np.int32),
    }
    for name, added in new_values.items():
        values = np.empty((len(points), *added.shape[1:]), added.dtype)
        if old_count:
            points.foreach_get(name, values.ravel())
        values[old_count:] = added
        points.foreach_set(name, values.ravel())
    curve.update()


def is_plain(curve: Any) -> bool:
    """Return whether an F-curve is defined by its keys alone: it is not muted, modified or extrapolated."""
    return not (curve.mute or len(curve.modifiers) or curve.extrapolation != "CONSTANT")


def _remove_keys(curve: Any, first: int, last: float) -> Floats:
    """Remove the keys from `first` to `last`, and return (frame, value) keys that preserve the rest.

    The segments that crossed those two frames are lost, so the result samples their outer parts at each
    frame. A curve that is not plain is cleared and reset instead.
    """
    points = curve.keyframe_points
    keys = np.empty((len(points), 2), np.float32)
    points.foreach_get("co", keys.ravel())
    key_frames = keys[:, 0]
    before = key_frames[key_frames < first]
    after = key_frames[key_frames > last]
    if not is_plain(curve) or not (len(before) or len(after)):
        _reset(curve)
        return np.empty((0, 2))
    frames = list(range(int(np.floor(before[-1])) + 1, first)) if len(before) else []
    frames += range(int(last) + 1, int(np.ceil(after[0]))) if len(after) else []
    samples = np.array([(frame, curve.evaluate(frame)) for frame in frames]).reshape(-1, 2)
    # Automatic handles would adjust to their new neighbours.
    for side in ("handle_left_type", "handle_right_type"):
        points.foreach_set(side, np.full(len(points), _FREE_HANDLE, np.int32))
    for index in reversed(range(len(before), len(points) - len(after))):
        points.remove(points[index], fast=True)
    if len(before):
        points[len(before) - 1].interpolation = "LINEAR"
    return samples


def _reset(curve: Any) -> None:
    """Make an F-curve empty and plain."""
    curve.keyframe_points.clear()
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)
    curve.mute = False
    curve.extrapolation = "CONSTANT"
