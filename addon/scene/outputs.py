"""What a bake made, and whether repeating the bake may replace it.

An action is replaceable until the user renames it, edits it, gives it a fake user or uses it elsewhere.
"""

import zlib
from typing import Any

import bpy
import numpy as np

from ...core.physics.skeleton.settings import PREFIX
from ..runtime import compat
from . import coordinates, records

_SHELF = "ridgelift_shelf"  # An object's bakes that it no longer plays, by label. It keeps them in the file.
_OBJECT_KIND = "baked object"
_BEZIER = 2


def action_of(target: Any) -> Any:
    return target.animation_data.action if target.animation_data else None


def is_setting(curve: Any) -> bool:
    """Return whether an F-curve animates one of Ridgelift's settings, on an object or on a bone."""
    return bool(curve.data_path.rpartition("].")[2].startswith(PREFIX))


def _checksum(action: Any) -> str:
    """Return a checksum of the keys and markers. Paths are left out: renaming a bone is no edit."""
    inherits_keys = "held" in records.read(action)
    checksum = 0
    facts: list[Any] = [(each.name, each.frame) for each in action.pose_markers]
    facts.append((action.use_frame_range, action.use_cyclic, action.frame_start, action.frame_end))
    for curve in compat.curves_in(action):
        if inherits_keys and is_setting(curve):
            continue  # These keys are the user's input, and the next bake takes them over.
        facts.append((curve.mute, curve.extrapolation, [each.type for each in curve.modifiers]))
        points = curve.keyframe_points
        kinds, positions = np.empty(len(points), np.int32), np.empty(2 * len(points), np.float32)
        points.foreach_get("interpolation", kinds)
        checksum = zlib.crc32(kinds.tobytes(), checksum)
        for name in ("co", "handle_left", "handle_right") if _BEZIER in kinds else ("co",):
            points.foreach_get(name, positions)
            checksum = zlib.crc32(positions.tobytes(), checksum)
    return f"{zlib.crc32(repr(facts).encode(), checksum):08x}"


def stamp(action: Any, label: str = "") -> None:
    """Note the action's name and keys in its record, so that a change by the user can be told."""
    records.read(action)["stamp"] = {"label": label, "name": action.name, "checksum": _checksum(action)}


def _stamp_of(action: Any) -> Any:
    return records.read(action).get("stamp") if records.has(action) and not action.library else None


def is_untouched(action: Any) -> bool:
    """Return whether a bake made the action, and it has been neither renamed nor edited."""
    made = _stamp_of(action)
    return bool(made) and made["name"] == action.name and made["checksum"] == _checksum(action)


def set_aside(target: Any, action: Any) -> None:
    """Keep in the file an action that the object is about to stop playing."""
    label = made["label"] if (made := _stamp_of(action)) else ""
    if label and _SHELF not in target:
        target[_SHELF] = {}
    if label:
        made.pop("is_stored", None)  # The user has chosen it again, so its fake user is theirs.
    if label and target[_SHELF].get(label) in (None, action):
        target[_SHELF][label] = action
    elif not action.library:
        action.use_fake_user = True


def store(action: Any) -> None:
    """Give an action that was taken back a fake user, which holds only until its bake is repeated."""
    if (made := _stamp_of(action)) and not action.use_fake_user:
        action.use_fake_user = made["is_stored"] = True


def release(action: Any) -> None:
    """Remove an action that has been replaced, unless the user has made it their own."""
    if not (made := _stamp_of(action)):
        return
    if not is_untouched(action) or action.asset_data:
        action.use_fake_user = True
        return
    if made.pop("is_stored", False):
        action.use_fake_user = False
    if not action.users:
        source = records.read(action).get("source")
        bpy.data.actions.remove(action)
        release(source)


def _is_replaceable(shelved: Any) -> bool:
    """Return whether the next bake of its kind will remove an action that is on an object's shelf."""
    if not is_untouched(shelved) or shelved.asset_data:
        return False
    return bool(shelved.users == 1 + bool(_stamp_of(shelved).get("is_stored")))


def replace_earlier(target: Any, label: str, name: str) -> None:
    """Let the object's finished bake take the place and the name of its last one with this label."""
    shelf = target.get(_SHELF, {})
    action, earlier = action_of(target), shelf.pop(label, None)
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


def mark_object(scene: Any, made: Any, name: str, subject: Any) -> None:
    """Note that a bake of the subject, which is an object or a file's path, added this object."""
    records.write(made, _OBJECT_KIND, name=made.name, **_role(scene, name, subject))


def made_for(scene: Any, name: str, subject: Any) -> list[Any]:
    """Return the objects that bakes of the subject have added under this name, whatever has become of them."""
    wanted = _role(scene, name, subject)
    return [
        each
        for each in scene.objects
        if not each.library
        and records.is_a(each, _OBJECT_KIND)
        and all(records.read(each).get(field) == value for field, value in wanted.items())
    ]


def earlier_object(scene: Any, name: str, subject: Any) -> Any:
    """Return the object that the last bake of the subject added, if it may be animated anew; or None."""
    for each in made_for(scene, name, subject):
        record, action = records.read(each), action_of(each)
        is_in_place = record["name"] == each.name and len(each.users_scene) == 1 and each.visible_get()
        if is_in_place and is_untouched(action) and action.users == 1:
            return each
    return None
