"""The actions that rigid-body bakes make, and the way back from one to the animation that it started from.

Each such action has a record, which is a custom property, of one of two kinds. A *ragdoll* bake lies over its
source, and the next bake starts from that source again. A *settled* bake (a walk, a ski jump, or a take from
the playground) has become the object's animation, which later bakes start from.

The record's fields are:
    source: the action from before the bake, if there was one
    held: for each keyed property, its value before the bake, and the `first` value that the bake gave it
    bones: the bones' rest positions, by which renamed ones are found
    setting_keys: a checksum of the F-curves on Ridgelift's own settings that it inherited from its source
    preview, previous: whether it is a preview, and then the action that Discard brings back
    label: for a preview, the label that Keep will stamp it with
A ragdoll bake also has:
    start: its first frame
    hits: the frames at which an impact knocked the character down
    jumps: the frames at which it teleports to where the user had moved the object

A finished bake is *stamped* with its name, a checksum of its keys, and a label such as "Walk". The next bake
with that label deletes it, unless the stamp shows that the user has renamed or edited it since.

`target` is the Blender object that is baked: an armature or a prop. A preview is a bake that the user has yet
to keep or discard.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import bpy

from ....core.runtime.arrays import Floats
from ...runtime import compat
from ...runtime.transaction import Transaction
from ...scene import clips, outputs, records
from ...scene.outputs import action_of as action_of
from . import original_values, renames, setting_keys
from .original_values import OriginalValue

_RAGDOLL_KIND = "ragdoll"
_SETTLED_KIND = "take"
RAGDOLL = "Ragdoll"  # the label of a fall, which ends its action's name
WALK = "Walk"


def record_of(target: Any) -> Any:
    """Return the record of the ragdoll bake that the object plays, or None."""
    return records.read(action_of(target)) if records.is_a(action_of(target), _RAGDOLL_KIND) else None


def baked_among(targets: list[Any]) -> list[Any]:
    """Return the objects that play a bake of either kind."""
    return [
        target for target in targets if records.is_a(action_of(target), _RAGDOLL_KIND) or is_settled(target)
    ]


def is_settled(target: Any) -> bool:
    """Return whether the object plays a settled bake."""
    return records.is_a(action_of(target), _SETTLED_KIND)


def is_previewed(target: Any) -> bool:
    """Return whether the object plays a bake that is still a preview."""
    return _is_preview(action_of(target))


def _is_preview(action: Any) -> bool:
    return records.is_a(action, _RAGDOLL_KIND, _SETTLED_KIND) and bool(records.read(action).get("preview"))


def label_of(target: Any) -> str:
    """Return the label of the bake that the object plays, such as "Walk", or "" if it plays none."""
    if not baked_among([target]):
        return ""
    record = records.read(action_of(target))
    return str(record.get("label") or record.get("stamp", {}).get("label", ""))


def has_keys_before(target: Any, frame: int) -> bool:
    """Return whether it plays a ragdoll bake that began before this frame."""
    record = record_of(target)
    return bool(record and record["start"] < frame)


def original_values_of(target: Any) -> dict[str, OriginalValue]:
    """Return the earlier values of the properties that its ragdoll bake has keyed, by data path."""
    return original_values.read(record) if (record := record_of(target)) else {}


def animated_before(target: Any) -> set[str]:
    """Return the data paths that the animation under its bake sets."""
    record = record_of(target)
    return clips.animated_paths_with(target, record.get("source") if record else action_of(target))


def follow_renames(targets: list[Any]) -> None:
    """Update the bakes of these objects for bones and constraints that were renamed since."""
    for target in baked_among(targets):
        renames.follow(target)


def hits_before(target: Any, start: int) -> list[float]:
    """Return the frames before `start` at which an impact knocked the character down in its bake."""
    record = record_of(target)
    return [frame for frame in record["hits"] if frame < start] if record else []


def note_hits(target: Any, frames: list[float]) -> None:
    """Add frames at which it was knocked down to the record of its ragdoll bake."""
    record_of(target)["hits"] = [*record_of(target)["hits"], *frames]


def jumps_of(target: Any) -> list[int]:
    """Return the frames at which its bake jumps to where the user had moved it."""
    return list(record.get("jumps", [])) if (record := record_of(target)) else []


def note_jump(target: Any, frame: int) -> None:
    """Add a frame at which it teleports to the record of its ragdoll bake."""
    record_of(target)["jumps"] = sorted({*jumps_of(target), frame})


@contextmanager
def unbaked(target: Any) -> Iterator[None]:
    """Let the object play its animation from before its ragdoll bake, until the block ends.

    The object must be playing a ragdoll bake. Its rotation modes are put back afterwards.
    """
    action = action_of(target)
    source = record_of(target).get("source")
    values = original_values_of(target)
    rotated = filter(
        None, (original_values.owner_of(target, path) for path in values if original_values.is_rotation(path))
    )
    modes = [(owner, owner.rotation_mode) for owner in rotated]
    try:
        compat.set_action(target, source)
        original_values.restore(target, values)
        yield
    finally:
        for owner, mode in modes:
            if owner.rotation_mode != mode:
                owner.rotation_mode = mode
        compat.set_action(target, action)


def _copy_of(action: Any) -> Any:
    """Return a copy of the action, or a new empty one for None."""
    return action.copy() if action else bpy.data.actions.new("")


@contextmanager
def rewound(target: Any) -> Iterator[None]:
    """Let it play a copy of its animation from before its bake, with its present keys on settings.

    Unlike `unbaked`, this shows the settings, such as Strength, that the user has keyed on the bake since.
    They go into a copy so that the original action stays as it is.
    """
    bake = action_of(target)
    copy = _copy_of(record_of(target).get("source"))
    try:
        with unbaked(target):
            compat.set_action(target, copy)
            setting_keys.copy_from(bake, target)
            yield
    finally:
        bpy.data.actions.remove(copy)


def _inherited_setting_keys(target: Any) -> str:
    """Return the checksum of the keys on settings that the animation under its next bake has.

    It is empty if the ragdoll bake that it plays has stored none.
    """
    record = record_of(target)
    return str(record.get("setting_keys", "")) if record else setting_keys.checksum(action_of(target), target)


@contextmanager
def new_bake(
    target: Any, present: Mapping[str, Floats], start: int, preview: bool, is_retimed: bool = False
) -> Iterator[None]:
    """Give the object a copy of its action, for the block to key. An error gives the old action back.

    `present` has the current value of each property that may be keyed, by data path. `is_retimed` means that
    its ragdoll bake is being moved to a later start. The copy is then of the animation from before that bake,
    so nothing of the bake is left. The copy becomes a ragdoll bake from frame `start`. If the old action was
    a preview, it is then deleted, unless the user has edited it.
    """
    follow_renames([target])
    old = action_of(target)
    record = record_of(target)
    was_preview = is_previewed(target)
    was_protected = bool(old and old.use_fake_user)
    current = original_values.taken_from(target, present)
    before_old_bake = original_values_of(target)
    originals = original_values.merged(before_old_bake, current)  # The older value of a property wins.
    action = _copy_of(record.get("source") if is_retimed else old)
    action.use_frame_range = False
    earlier_actions = {"source": record.get("source") if record else old}
    if preview:
        earlier_actions["previous"] = records.read(old).get("previous") if was_preview else old
    first = min(start, record["start"]) if record and not is_retimed else start
    records.write(
        action,
        _RAGDOLL_KIND,
        start=first,
        preview=preview,
        held=[],
        hits=[] if is_retimed else hits_before(target, start),
        setting_keys=_inherited_setting_keys(target),
        jumps=[frame for frame in jumps_of(target) if first < frame <= start],
        bones=renames.rest_positions(target),
        **{field: value for field, value in earlier_actions.items() if value},
    )
    with Transaction() as changes:  # A rollback runs these in reverse order.
        if not target.animation_data:
            changes.callback(target.animation_data_clear)
        if old and not old.library:
            changes.set(old, use_fake_user=was_protected)  # `clips.assign` may give it a fake user.
        changes.callback(original_values.restore, target, current)
        changes.callback(compat.set_action, target, old)
        clips.assign(target, action)
        if is_retimed:
            setting_keys.copy_from(old, target)
            original_values.restore(target, before_old_bake)
        yield
        changes.commit()
    first_values = clips.values_at(
        target, {path: original.value for path, original in originals.items()}, first
    )
    keyed = {
        path: replace(original, first=first_values[path])
        for path, original in originals.items()
        if path in first_values
    }
    record_of(target)["held"] = original_values.as_stored(keyed)
    if was_preview:
        old.use_fake_user = was_protected
        outputs.release(old)
    action.name = f"{target.name} {RAGDOLL}"


def finish(target: Any, label: str = RAGDOLL) -> None:
    """Let its new bake replace its last one of the same label. A preview replaces none until it is kept."""
    record = records.read(action_of(target))
    if is_previewed(target):
        record["label"] = label
        outputs.stamp(action_of(target))
    else:
        _end_preview(record.get("source"))  # A previewed walk is kept with the fall that starts from it.
        outputs.replace_earlier(target, label, f"{target.name} {label}")


def _end_preview(action: Any) -> None:
    """If an action is a preview, make it an ordinary bake."""
    if _is_preview(action):
        record = records.read(action)
        record["preview"] = False
        record.pop("previous", None)


def keep(target: Any) -> None:
    """Make its preview permanent, with a fake user so that no later bake replaces it.

    A preview that the user has renamed or edited keeps that name, and does not replace the last bake.
    """
    action = action_of(target)
    is_untouched = outputs.is_untouched(action)
    _end_preview(action)
    _end_preview(records.read(action).get("source"))
    action.use_fake_user = True
    if is_untouched:
        finish(target, label_of(target) or RAGDOLL)


def settle(target: Any, name: str) -> None:
    """Turn its ragdoll bake into a settled one with this name. That replaces a settled bake under it."""
    record = record_of(target)
    source = under = record.get("source")
    values = original_values_of(target)
    inherited_keys = record["setting_keys"]
    previous = record.get("previous")
    preview_fields = (
        {"preview": True, **({"previous": previous} if previous else {})} if record["preview"] else {}
    )
    if records.is_a(source, _SETTLED_KIND):
        replaced = records.read(source)
        inherited_keys = replaced.get("setting_keys", "")
        source = replaced.get("source")
        values = original_values.merged(original_values.read(replaced), values)
    records.write(
        action_of(target),
        _SETTLED_KIND,
        held=original_values.as_stored(values),
        setting_keys=inherited_keys,
        bones=renames.rest_positions(target),
        **({"source": source} if source else {}),
        **preview_fields,
    )
    if _is_preview(under):
        outputs.release(under)
    action_of(target).name = name


def discard(target: Any) -> None:
    """Go back from a preview to what played before it, or from a bake, which is stored, to its source."""
    renames.follow(target)
    action = action_of(target)
    was_preview = is_previewed(target)
    record = records.read(action)
    if was_preview:
        compat.set_action(target, record.get("previous"))
    else:
        clips.assign(target, record.get("source"))  # Unlike `set_action`, this remembers the old action.
        outputs.store(action)  # It gets a fake user until the bake is repeated.
    # Settings that were keyed on the bake pass to the action that now plays.
    if was_preview or setting_keys.checksum(action, target) != record.get("setting_keys"):
        setting_keys.move_from(action, target)
    original_values.restore(target, original_values.read(record))
    if was_preview:
        outputs.release(action)  # This deletes it, unless the user has edited it.
