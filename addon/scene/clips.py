"""The one writer of baked animation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core.geometry import keyframes
from ...core.runtime.arrays import Floats, Integers
from ..runtime import compat
from . import outputs

_LINEAR, _FREE = 1, 0


@dataclass(frozen=True)
class Channel:
    """A row a frame, from `first`."""

    first: int
    values: Floats
    tolerance: float | None = None  # Keys that change it by no more are left out.
    rows: Integers | None = None  # the keys to make, where they are known already


def write(target: Any, name: str, first_frame: int, channels: Mapping[str, Floats]) -> None:
    """Give the object a new action with a key a frame. `channels` are (frames, width), by data path."""
    assign(target, bpy.data.actions.new(name))
    for path, values in channels.items():
        overwrite(target, path, Channel(first_frame, values))


def assign(target: Any, action: Any) -> None:
    """In place of its present action, which is kept in the file."""
    animation = target.animation_data_create()
    if animation.action:
        outputs.set_aside(target, animation.action)
    compat.set_action(target, action)


def _strip_actions(target: Any) -> list[Any]:
    tracks = target.animation_data.nla_tracks if target.animation_data else ()
    return [strip.action for track in tracks if not track.mute for strip in track.strips if strip.action]


def actions_of(target: Any) -> list[Any]:
    """Return the actions that it plays, its NLA strips' included."""
    return list(filter(None, [outputs.action_of(target), *_strip_actions(target)]))


def animated_paths(target: Any) -> set[str]:
    """Return the data paths that its action, its NLA strips or its drivers set."""
    return animated_paths_with(target, outputs.action_of(target))


def animated_paths_with(target: Any, action: Any) -> set[str]:
    """Return the data paths that would be animated if it played this action, or none."""
    if not target.animation_data:
        return set()
    actions = filter(None, [action, *_strip_actions(target)])
    curves = [curve for each in actions for curve in compat.curves_in(each, target)]
    return {curve.data_path for curve in (*curves, *target.animation_data.drivers) if not curve.mute}


def values_at(target: Any, defaults: Mapping[str, Floats], frame: int) -> dict[str, Floats]:
    """Return what its action gives at a frame for each of these paths that it keys."""
    values: dict[str, Floats] = {}
    for curve in compat.curves_of(target) or ():
        if (path := curve.data_path) in defaults:
            values.setdefault(path, defaults[path].copy())[curve.array_index] = curve.evaluate(frame)
    return values


def overwrite(target: Any, path: str, channel: Channel, keeps_later: bool = False) -> None:
    """Earlier frames play as they did, and so do later ones if they are kept."""
    values = keyframes.without_flips(channel.values) if path.endswith("quaternion") else channel.values
    rows = np.arange(len(values)) if channel.rows is None else channel.rows
    rows = rows if channel.tolerance is None else keyframes.douglas_peucker(values, channel.tolerance)
    curves, last = compat.curves_of(target), channel.first + len(values) - 1
    for index, column in enumerate(values.T):
        new = np.column_stack([channel.first + rows, column[rows]])
        if curve := curves and curves.find(path, index=index):
            new = np.vstack([_cut(curve, channel.first, last if keeps_later else np.inf), new])
        else:
            curve = compat.new_curve(
                target, path, index, path.split('"')[1] if '"' in path else _group_for(target)
            )
        points, old = curve.keyframe_points, len(curve.keyframe_points)
        points.add(len(new))
        for name, added in (
            ("co", new.astype(np.float32)),
            ("interpolation", np.full(len(new), _LINEAR, np.int32)),
        ):
            whole = np.empty((len(points), *added.shape[1:]), added.dtype)
            if old:
                points.foreach_get(name, whole.ravel())
            whole[old:] = added
            points.foreach_set(name, whole.ravel())
        curve.update()


def _group_for(target: Any) -> str:
    return "Object Transforms" if isinstance(target, bpy.types.Object) else ""


def is_plain(curve: Any) -> bool:
    """Its keys alone say what it does."""
    return not (curve.mute or len(curve.modifiers) or curve.extrapolation != "CONSTANT")


def _cut(curve: Any, first: int, last: float) -> Floats:
    """Remove the keys from `first` to `last`. Returns keys that stand in for the segments that were cut."""
    points = curve.keyframe_points
    places = np.empty((len(points), 2), np.float32)
    points.foreach_get("co", places.ravel())
    before, after = places[places[:, 0] < first, 0], places[places[:, 0] > last, 0]
    if not is_plain(curve) or not (len(before) or len(after)):
        points.clear()
        for modifier in list(curve.modifiers):
            curve.modifiers.remove(modifier)
        curve.mute, curve.extrapolation = False, "CONSTANT"
        return np.empty((0, 2))
    frames = list(range(int(np.floor(before[-1])) + 1, first)) if len(before) else []
    frames += range(int(last) + 1, int(np.ceil(after[0]))) if len(after) else []
    fill = np.array([(frame, curve.evaluate(frame)) for frame in frames]).reshape(-1, 2)
    # Automatic handles would follow their new neighbours.
    for side in ("handle_left_type", "handle_right_type"):
        points.foreach_set(side, np.full(len(points), _FREE, np.int32))
    for index in range(len(points) - len(after) - 1, len(before) - 1, -1):
        points.remove(points[index], fast=True)
    if len(before):
        points[len(before) - 1].interpolation = "LINEAR"
    return fill
