"""The actions and objects that a bake made, and whether repeating the bake may replace them.

An action is replaceable until the user renames it, edits it, gives it a fake user or uses it elsewhere. To
tell, its record (a custom property with Ridgelift's own facts) has a stamp: its name, a checksum of its keys,
and a label for the kind of bake, such as "Walk". The record's `source` is the action that the bake started
from.

An object's shelf is a custom property that points to the last bake of each label that it no longer plays.
That keeps the action in the file, and lets the next bake with that label find it. A bake's subject is what it
was made from: an object, or a file's path.
"""

import zlib
from typing import Any

import bpy
import numpy as np

from ...core.physics.skeleton.settings import PREFIX
from ..runtime import compat
from . import coordinates, records

_SHELF = "ridgelift_shelf"
_OBJECT_KIND = "baked object"
_BEZIER = 2  # the number of this interpolation in foreach_get


def action_of(target: Any) -> Any:
    """Return the action that an object plays, or None."""
    return target.animation_data.action if target.animation_data else None


def is_setting(curve: Any) -> bool:
    """Return whether an F-curve animates one of Ridgelift's settings, on an object or on a bone."""
    return bool(curve.data_path.rpartition("].")[2].startswith(PREFIX))


def _checksum(action: Any) -> str:
    """Return a checksum of the keys and markers. Paths are left out: renaming a bone is no edit."""
    inherits_keys = "held" in records.read(action)  # Only a rigid-body bake has this field.
    checksum = 0
    facts: list[Any] = [(marker.name, marker.frame) for marker in action.pose_markers]
    facts.append((action.use_frame_range, action.use_cyclic, action.frame_start, action.frame_end))
    for curve in compat.fcurves_in(action):
        if inherits_keys and is_setting(curve):
            continue  # These keys are the user's input, and the next bake takes them over.
        facts.append((curve.mute, curve.extrapolation, [modifier.type for modifier in curve.modifiers]))
        points = curve.keyframe_points
        interpolations = np.empty(len(points), np.int32)
        positions = np.empty(2 * len(points), np.float32)
        points.foreach_get("interpolation", interpolations)
        checksum = zlib.crc32(interpolations.tobytes(), checksum)
        for name in ("co", "handle_left", "handle_right") if _BEZIER in interpolations else ("co",):
            points.foreach_get(name, positions)
            checksum = zlib.crc32(positions.tobytes(), checksum)
    return f"{zlib.crc32(repr(facts).encode(), checksum):08x}"


def stamp(action: Any, label: str = "") -> None:
    """Note the action's name and keys in its record, so that a change by the user can be told."""
    records.read(action)["stamp"] = {"label": label, "name": action.name, "checksum": _checksum(action)}


def _stamp_of(action: Any) -> Any:
    """Return the action's stamp as a mapping that can be changed, or None if it has none or is linked."""
    return records.read(action).get("stamp") if records.has(action) and not action.library else None


def is_untouched(action: Any) -> bool:
    """Return whether a bake made the action, and it has been neither renamed nor edited."""
    action_stamp = _stamp_of(action)
    return (
        bool(action_stamp)
        and action_stamp["name"] == action.name
        and action_stamp["checksum"] == _checksum(action)
    )


def set_aside(target: Any, action: Any) -> None:
    """Keep in the file an action that the object is about to stop playing.

    A labelled bake goes on the object's shelf if its place there is free. Any other action gets a fake user.
    """
    action_stamp = _stamp_of(action)
    label = action_stamp["label"] if action_stamp else ""
    if label:
        if _SHELF not in target:
            target[_SHELF] = {}
        action_stamp.pop("is_stored", None)  # The user has chosen it again, so its fake user is theirs.
    if label and target[_SHELF].get(label) in (None, action):
        target[_SHELF][label] = action
    elif not action.library:
        action.use_fake_user = True


def store(action: Any) -> None:
    """Give the action of a bake that the user has cleared a fake user, until that bake is repeated."""
    if (action_stamp := _stamp_of(action)) and not action.use_fake_user:
        action.use_fake_user = action_stamp["is_stored"] = True


def release(action: Any) -> None:
    """Remove an action that has been replaced, unless the user has made it their own.

    One that they have changed gets a fake user instead. Removing an action releases its source too.
    """
    if not (action_stamp := _stamp_of(action)):
        return
    if not is_untouched(action) or action.asset_data:
        action.use_fake_user = True
        return
    if action_stamp.pop("is_stored", False):
        action.use_fake_user = False
    if not action.users:
        source = records.read(action).get("source")
        bpy.data.actions.remove(action)
        release(source)


def _is_replaceable(shelved: Any) -> bool:
    """Return whether the next bake of its kind will remove an action that is on an object's shelf."""
    if not is_untouched(shelved) or shelved.asset_data:
        return False
    own_users = 2 if _stamp_of(shelved).get("is_stored") else 1  # the shelf, and a fake user from `store`
    return bool(shelved.users == own_users)


def replace_earlier(target: Any, label: str, name: str) -> None:
    """Let the object's finished bake take the place and the name of its last one with this label."""
    shelf = target.get(_SHELF, {})
    action = action_of(target)
    earlier = shelf.pop(label, None)
    if earlier and is_untouched(earlier):
        # A shelved fall that started from the earlier walk must not keep that walk in the file.
        for shelved in filter(_is_replaceable, shelf.values()):
            if records.read(shelved).get("source") == earlier:
                records.read(shelved)["source"] = action
    release(earlier)
    if _SHELF in target and not len(shelf):
        del target[_SHELF]
    action.name = name
    stamp(action, label)


def _role(scene: Any, name: str, subject: Any) -> dict[str, Any]:
    """Return what a repeated bake has in common with the last. The subject may have been renamed since."""
    part = name if isinstance(subject, str) else name.removeprefix(subject.name)
    return {"part": part, "subject": subject, "units": coordinates.units_per_metre(scene)}


def mark_object(scene: Any, added: Any, name: str, subject: Any) -> None:
    """Note that a bake of the subject, which is an object or a file's path, added this object."""
    records.write(added, _OBJECT_KIND, name=added.name, **_role(scene, name, subject))


def made_for(scene: Any, name: str, subject: Any) -> list[Any]:
    """Return the objects that bakes of the subject have added under this name, edited since or not."""
    wanted = _role(scene, name, subject)
    return [
        candidate
        for candidate in scene.objects
        if not candidate.library
        and records.is_a(candidate, _OBJECT_KIND)
        and all(records.read(candidate).get(field) == value for field, value in wanted.items())
    ]


def earlier_object(scene: Any, name: str, subject: Any) -> Any:
    """Return the object that the last bake of the subject added, if it may be animated anew; or None."""
    for candidate in made_for(scene, name, subject):
        action = action_of(candidate)
        is_in_place = (
            records.read(candidate)["name"] == candidate.name
            and len(candidate.users_scene) == 1
            and candidate.visible_get()
        )
        if is_in_place and is_untouched(action) and action.users == 1:
            return candidate
    return None
