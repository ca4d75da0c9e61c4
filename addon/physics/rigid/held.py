"""The values that a bake's channels had before it, which Back to Original gives back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.runtime.arrays import Floats
from ...scene import clips
from . import channels

# The mode of each rotation property. Bakes up to 0.7 did not store the order of Euler angles.
ROTATIONS = {
    "rotation_quaternion": "QUATERNION",
    "rotation_axis_angle": "AXIS_ANGLE",
    "rotation_euler": "XYZ",
}


@dataclass(frozen=True)
class Held:
    value: Floats
    mode: str = ""  # the rotation mode, if the channel is a rotation
    first: Floats | None = None  # what the bake keyed at its first frame


def value_at(target: Any, path: str) -> Floats:
    return np.array(target.path_resolve(path), float, ndmin=1)


def split_path(path: str) -> tuple[str, str]:
    """Return the path to a property's owner, and the property's name. A custom one keeps its brackets."""
    if path.endswith("]"):
        at = path.rindex('["')
        return path[:at], path[at:]
    owner, _, name = path.rpartition(".")
    return owner, name


def owner_of(target: Any, path: str) -> Any:
    """Return the object, bone or constraint that has the property, or None if it is gone."""
    owner, _ = split_path(path)
    try:
        return target.path_resolve(owner) if owner else target
    except ValueError:
        return None


def is_rotation(path: str) -> bool:
    return split_path(path)[1] in ROTATIONS


def taken_from(target: Any, values: Mapping[str, Floats]) -> dict[str, Held]:
    """Return the values, with the rotation modes that the target has now."""
    return {
        path: Held(value, owner_of(target, path).rotation_mode if is_rotation(path) else "")
        for path, value in values.items()
    }


def merged(earlier: Mapping[str, Held], later: Mapping[str, Held]) -> dict[str, Held]:
    """Return the earliest value of each channel. A rotation is one channel, whatever its mode."""
    turned = {split_path(path)[0] for path in earlier if is_rotation(path)}
    added = {
        path: each
        for path, each in later.items()
        if not (is_rotation(path) and split_path(path)[0] in turned)
    }
    return added | dict(earlier)


def read(record: Any) -> dict[str, Held]:
    return {
        each["path"]: Held(
            np.array(each["value"]),
            each.get("mode", ""),
            np.array(each["first"]) if "first" in each else None,
        )
        for each in record["held"]
    }


def as_stored(held: Mapping[str, Held]) -> list[dict[str, Any]]:
    return [
        {"path": path, "value": each.value.tolist(), "mode": each.mode}
        | ({} if each.first is None else {"first": each.first.tolist()})
        for path, each in held.items()
    ]


def restore(target: Any, held: Mapping[str, Held]) -> None:
    """Give the values back to a target that plays its earlier animation again."""
    animated = clips.animated_paths(target)
    for path, each in held.items():
        owner, name = owner_of(target, path), split_path(path)[1]
        if owner is None:
            continue
        if name in ROTATIONS:
            _restore_rotation(owner, path, each, animated)
        elif name.startswith("["):
            owner[name[2:-2]] = float(each.value[0])
        else:
            setattr(owner, name, each.value.tolist() if len(each.value) > 1 else float(each.value[0]))
    target.update_tag()


def _restore_rotation(owner: Any, path: str, held: Held, animated: set[str]) -> None:
    """A mode that was chosen since the bake stays, unless the earlier keys play only in the earlier mode."""
    name, chosen_mode, chosen_path = (
        split_path(path)[1],
        owner.rotation_mode,
        channels.transform_paths(owner)[1],
    )
    mode = held.mode or (chosen_mode if chosen_path == path else ROTATIONS[name])
    if mode == chosen_mode:
        setattr(owner, name, held.value.tolist())
        return
    owner.rotation_mode = mode
    setattr(owner, name, held.value.tolist())
    if path not in animated or (chosen_path != path and chosen_path in animated):
        owner.rotation_mode = "QUATERNION"  # Blender converts to and from this, but not between Euler orders.
        owner.rotation_mode = chosen_mode
