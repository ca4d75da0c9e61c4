"""The one writer of baked animation."""

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from .. import compat

_LINEAR = 1


def write(target: bpy.types.Object, name: str, first_frame: int, channels: Mapping[str, Floats]) -> None:
    """Give the object a new action with a key a frame. `channels` are (frames, width), by data path."""
    animation: Any = target.animation_data_create()
    if animation.action:
        animation.action.use_fake_user = True  # Or it would be lost on saving.
    animation.action = bpy.data.actions.new(name)
    for path, values in channels.items():
        frames = first_frame + np.arange(len(values))
        for index, column in enumerate((_without_flips(values) if path.endswith("quaternion") else values).T):
            curve = compat.new_curve(
                target, path, index, path.split('"')[1] if '"' in path else "Object Transforms"
            )
            curve.keyframe_points.add(len(frames))
            curve.keyframe_points.foreach_set(
                "co", np.column_stack([frames, column]).astype(np.float32).ravel()
            )
            curve.keyframe_points.foreach_set("interpolation", np.full(len(frames), _LINEAR, np.int32))
            curve.update()


def _without_flips(quaternions: Floats) -> Floats:
    flips = np.where((quaternions[1:] * quaternions[:-1]).sum(axis=1) < 0, -1, 1)
    return quaternions * np.cumprod(np.append(1, flips))[:, None]
