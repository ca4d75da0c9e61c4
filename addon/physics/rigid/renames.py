"""Following bones and constraints that were renamed after a bake.

Blender renames the channels of the action that is playing, but not those of the action that the bake
started from, nor the paths in the bake's record.

A bake is an action, and its record is a custom property on it. There, `source` and `previous` point to
earlier actions, `held` lists the data paths that it keyed, and `bones` has the bones' rest positions.
`original_values.read` gives `held` by data path. `target` is the baked object.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import bpy

from ...runtime import compat
from ...scene import clips, outputs, records
from . import original_values

_BONE = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')
_EARLIER_ACTIONS = "source", "previous"  # the fields of a record that point to an action


def rest_positions(target: Any) -> list[dict[str, Any]]:
    """Return each bone's head and tail, by which it is known under another name."""
    bones = target.data.bones if target.type == "ARMATURE" else ()
    return [{"name": bone.name, "rest": [*bone.head_local, *bone.tail_local]} for bone in bones]


def follow(target: Any) -> None:
    """Bring the record of the bake that the target plays, and the actions before it, up to today's names."""
    action = outputs.action_of(target)
    if action.library:
        return
    record = records.read(action)
    if target.type == "ARMATURE":
        names = _by_rest_position(target, record)
        names |= _by_channel_order(target, record, names)
        _rename(action, {_path_to(old): _path_to(new) for old, new in names.items()}, rest_positions(target))
    _rename(action, _renamed_constraints(target, record), record.get("bones", []))


def _path_to(bone: str) -> str:
    """Return the data path of the pose bone with this name."""
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"]'


def _bones_in(paths: Iterable[str]) -> list[str]:
    """Return the names of the bones that the paths lead to, in their order and once each."""
    matches = filter(None, map(_BONE.match, paths))
    return list(dict.fromkeys(bpy.utils.unescape_identifier(each[1]) for each in matches))


def _by_rest_position(target: Any, record: Any) -> dict[str, str]:
    """Return the new name of each bone that was renamed and not moved, by its old name."""
    then, now = (
        {each["name"]: tuple(each["rest"]) for each in bones}
        for bones in (record.get("bones", []), rest_positions(target))
    )
    unknown = [name for name in now if then.get(name) != now[name]]
    names = {}
    for old in (name for name in then if now.get(name) != then[name]):
        if new := next((name for name in unknown if now[name] == then[old]), None):
            unknown.remove(new)
            names[old] = new
    return names


def _by_channel_order(target: Any, record: Any, known: Mapping[str, str]) -> dict[str, str]:
    """Return the new names of bones that were moved too, or whose bake is too old to have positions.

    A bake has the channels of its source first, and then its own in the order of its record. So the names
    that have gone from it pair up, in order, with those that have appeared. `known` has the renames that are
    already found.
    """
    source = record.get("source")
    bones = target.data.bones
    inherited = [curve.data_path for curve in compat.fcurves_in(source, target)] if source else []
    then = _bones_in([*inherited, *original_values.read(record)])
    now = _bones_in(curve.data_path for curve in compat.fcurves_of(target) or ())
    lost = [name for name in then if name not in bones and name not in now and name not in known]
    gained = [name for name in now if name in bones and name not in then and name not in known.values()]
    return dict(zip(lost, gained, strict=False))


def _renamed_constraints(target: Any, record: Any) -> dict[str, str]:
    """Return the new path to each constraint that the bake switched off, by the order of the channels."""
    then = list(original_values.read(record))
    now = [curve.data_path for curve in compat.fcurves_of(target) or ()]
    gained = [path for path in now if path.endswith(".influence") and path not in then]
    paths = {}
    for old in (path for path in then if path.endswith(".influence") and path not in now):
        new = next((path for path in gained if _bones_in([path]) == _bones_in([old])), None)
        if new and not original_values.owner_of(target, old):
            gained.remove(new)
            paths[original_values.split_path(old)[0]] = original_values.split_path(new)[0]
    return paths


def _renamed(path: str, paths: Mapping[str, str]) -> str:
    """Return the path with its start replaced, if that is one of the old `paths`."""
    return next((new + path.removeprefix(old) for old, new in paths.items() if path.startswith(old)), path)


def _rename(bake: Any, paths: Mapping[str, str], bones: Any) -> None:
    """Replace these starts of paths in a bake's record, and in all the actions that it leads back to.

    `paths` maps old starts to new ones. `bones` are the rest positions to store in each record.
    """
    if not paths:
        return
    bones = [{"name": each["name"], "rest": list(each["rest"])} for each in bones]
    bakes = [bake]  # The list grows as earlier bakes are found.
    done: dict[Any, Any] = {}  # each earlier action, and the one that replaces it
    for record in map(records.read, bakes):
        record["bones"] = bones
        for entry in record["held"]:
            entry["path"] = _renamed(entry["path"], paths)
        for link in (link for link in _EARLIER_ACTIONS if record.get(link)):
            earlier = record[link]
            if earlier not in done:
                done[earlier] = renamed = _with_renamed_channels(earlier, paths)
                if records.has(renamed) and "held" in records.read(renamed):
                    bakes.append(renamed)
            record[link] = done[earlier]


def _with_renamed_channels(action: Any, paths: Mapping[str, str]) -> Any:
    """Return the action with the new paths. It is a copy if the action is linked, or an object plays it.

    Otherwise, the action itself is changed.
    """
    if all(_renamed(curve.data_path, paths) == curve.data_path for curve in compat.fcurves_in(action)):
        return action
    if action.library or any(action in clips.actions_of(each) for each in bpy.data.objects):
        action = action.copy()
    for curve in compat.fcurves_in(action):
        old = curve.data_path
        curve.data_path = _renamed(old, paths)
        if curve.group and [curve.group.name] == _bones_in([old]):
            (curve.group.name,) = _bones_in([curve.data_path])
    return action
