"""The values that properties had before a bake keyed them, which Back to Original gives back.

A property with no keys of its own would otherwise be left at whatever the bake last played. The values are
stored by data path in the field `held` of the bake's record. That record is a custom property on the bake's
action. `target` is the baked object, and a path is a data path from it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....core.runtime.arrays import Floats
from ...scene import clips
from . import channels

# The mode of each rotation property. Bakes up to 0.7 did not store the order of Euler angles.
_ROTATION_MODES = {
    "rotation_quaternion": "QUATERNION",
    "rotation_axis_angle": "AXIS_ANGLE",
    "rotation_euler": "XYZ",
}


@dataclass(frozen=True)
class OriginalValue:
    """One property's value from before a bake."""

    value: Floats
    mode: str = ""  # the rotation mode, if the property is a rotation
    first: Floats | None = None  # what the bake keyed at its first frame, which shows the user's later edits


def value_at(target: Any, path: str) -> Floats:
    """Return a property's present value, as an array even if it is one number."""
    return np.array(target.path_resolve(path), float, ndmin=1)


def split_path(path: str) -> tuple[str, str]:
    """Return the path to a property's owner, and the property's name. A custom one keeps its brackets."""
    if path.endswith("]"):
        bracket = path.rindex('["')
        return path[:bracket], path[bracket:]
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
    """Return whether the path leads to a rotation, in any mode."""
    return split_path(path)[1] in _ROTATION_MODES


def taken_from(target: Any, values: Mapping[str, Floats]) -> dict[str, OriginalValue]:
    """Return the values, with the rotation modes that the target has now."""
    return {
        path: OriginalValue(value, owner_of(target, path).rotation_mode if is_rotation(path) else "")
        for path, value in values.items()
    }


def merged(
    earlier: Mapping[str, OriginalValue], later: Mapping[str, OriginalValue]
) -> dict[str, OriginalValue]:
    """Return the earliest value of each property. An owner's rotation counts once, whatever its mode."""
    rotated_owners = {split_path(path)[0] for path in earlier if is_rotation(path)}
    added = {
        path: original
        for path, original in later.items()
        if not (is_rotation(path) and split_path(path)[0] in rotated_owners)
    }
    return added | dict(earlier)


def read(record: Any) -> dict[str, OriginalValue]:
    """Return the values that a bake's record stores, by data path."""
    return {
        entry["path"]: OriginalValue(
            value=np.array(entry["value"]),
            mode=entry.get("mode", ""),
            first=np.array(entry["first"]) if "first" in entry else None,
        )
        for entry in record["held"]
    }


def as_stored(originals: Mapping[str, OriginalValue]) -> list[dict[str, Any]]:
    """Return the values in the form that a record stores, and that `read` takes."""
    return [
        {"path": path, "value": original.value.tolist(), "mode": original.mode}
        | ({} if original.first is None else {"first": original.first.tolist()})
        for path, original in originals.items()
    ]


def restore(target: Any, originals: Mapping[str, OriginalValue]) -> None:
    """Give the values back to a target that plays its earlier animation again."""
    animated = clips.animated_paths(target)
    for path, original in originals.items():
        owner = owner_of(target, path)
        if owner is None:
            continue
        _, name = split_path(path)
        value = original.value
        if is_rotation(path):
            _restore_rotation(owner, path, original, animated)
        elif name.startswith("["):
            owner[name.removeprefix('["').removesuffix('"]')] = float(value[0])
        else:
            setattr(owner, name, value.tolist() if len(value) > 1 else float(value[0]))
    target.update_tag()


def _restore_rotation(owner: Any, path: str, original: OriginalValue, animated: set[str]) -> None:
    """Restore a rotation. A mode chosen since the bake stays, unless the earlier keys need the old mode.

    `owner` is the object or the pose bone, and `animated` has the data paths that its earlier animation sets.
    """
    _, name = split_path(path)
    chosen_mode = owner.rotation_mode
    _, chosen_path, _ = channels.transform_paths(owner)
    mode = original.mode or (chosen_mode if chosen_path == path else _ROTATION_MODES[name])
    if mode == chosen_mode:
        setattr(owner, name, original.value.tolist())
        return
    owner.rotation_mode = mode
    setattr(owner, name, original.value.tolist())
    if path not in animated or (chosen_path != path and chosen_path in animated):
        owner.rotation_mode = "QUATERNION"  # Blender converts to and from this, but not between Euler orders.
        owner.rotation_mode = chosen_mode
