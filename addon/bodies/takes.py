"""The actions that ragdoll bakes make, and the way back from one to the animation that it started from."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from .. import compat
from ..scene import clips, records

_KIND, _SETTLED = "ragdoll", "take"  # A walk or a played take is settled: later bakes start from it.


def action_of(target: Any) -> Any:
    return target.animation_data.action if target.animation_data else None


def record_of(target: Any) -> Any:
    """Of the bake that it plays, or None."""
    return records.read(action_of(target)) if records.is_a(action_of(target), _KIND) else None


def baked_among(targets: list[Any]) -> list[Any]:
    return [each for each in targets if records.is_a(action_of(each), _KIND) or is_settled(each)]


def is_settled(target: Any) -> bool:
    return records.is_a(action_of(target), _SETTLED)


def is_previewed(target: Any) -> bool:
    return records.is_a(action_of(target), _KIND) and bool(record_of(target)["preview"])


def value_at(target: Any, path: str) -> Floats:
    return np.array(target.path_resolve(path), float, ndmin=1)


def held_by(target: Any) -> dict[str, Floats]:
    """The channels that its bake has keyed, and their values from before."""
    return _held_in(record) if (record := record_of(target)) else {}


def _held_in(record: Any) -> dict[str, Floats]:
    return {each["path"]: np.array(each["value"]) for each in record["held"]}


def _as_stored(held: Mapping[str, Floats]) -> list[dict[str, Any]]:
    return [{"path": path, "value": value.tolist()} for path, value in held.items()]


def hits_before(target: Any, start: int) -> list[float]:
    """The frames at which an impact felled it in its bake."""
    record = record_of(target)
    return [frame for frame in record["hits"] if frame < start] if record else []


def note_hits(target: Any, frames: list[float]) -> None:
    record_of(target)["hits"] = [*record_of(target)["hits"], *frames]


def _put(target: Any, values: Mapping[str, Floats]) -> None:
    for path, value in values.items():
        is_custom = path.endswith("]")
        owner, _, name = path.rpartition('["' if is_custom else ".")
        try:
            owner = target.path_resolve(owner) if owner else target
        except ValueError:  # The bone has been renamed or deleted since.
            continue
        if is_custom:
            owner[name[:-2]] = float(value[0])
        else:
            setattr(owner, name, value.tolist() if len(value) > 1 else float(value[0]))
    target.update_tag()


@contextmanager
def unbaked(target: Any) -> Iterator[None]:
    """It plays what it did before its bake, for a while."""
    action, source, held = action_of(target), record_of(target).get("source"), held_by(target)
    try:
        compat.set_action(target, source)
        _put(target, held)
        yield
    finally:
        compat.set_action(target, action)


@contextmanager
def new_take(target: Any, held: Mapping[str, Floats], start: int, preview: bool) -> Iterator[None]:
    """Give it a copy of its action to write in. An error gives the old one back."""
    old, record, had_animation = action_of(target), record_of(target), bool(target.animation_data)
    was_preview, was_protected = is_previewed(target), bool(old and old.use_fake_user)
    earlier = dict(held) | held_by(target)
    action = old.copy() if old else bpy.data.actions.new("")
    action.use_frame_range = False
    links = {
        "source": record.get("source") if record else old,
        "previous": record.get("previous") if was_preview else old,
    }
    records.write(
        action,
        _KIND,
        start=min(start, record["start"]) if record else start,
        preview=preview,
        held=[],
        hits=hits_before(target, start),
        **{name: linked for name, linked in links.items() if linked and (preview or name == "source")},
    )
    try:
        clips.assign(target, action)
        yield
    except BaseException:
        compat.set_action(target, old)
        _put(target, held)
        if old and not old.library:
            old.use_fake_user = was_protected
        if not had_animation:
            target.animation_data_clear()
        raise
    keyed = {curve.data_path for curve in compat.curves_of(target)}
    record_of(target)["held"] = _as_stored({path: earlier[path] for path in earlier if path in keyed})
    if was_preview:
        _drop(old)
    action.name = f"{target.name} Ragdoll"


def _drop(preview: Any) -> None:
    preview.use_fake_user = False
    if not preview.users:
        bpy.data.actions.remove(preview)


def keep(target: Any) -> None:
    record = record_of(target)
    record["preview"] = False
    record.pop("previous", None)


def make_original(target: Any, name: str) -> None:
    """Its bake becomes animation like any other, for later ones to start from. It keeps its way back."""
    source, held = record_of(target).get("source"), held_by(target)
    if records.is_a(source, _SETTLED):
        source, held = records.read(source).get("source"), held | _held_in(records.read(source))
    records.write(
        action_of(target), _SETTLED, held=_as_stored(held), **({"source": source} if source else {})
    )
    action_of(target).name = name


def discard(target: Any) -> None:
    """A preview gives way to what played before. A kept bake gives way to the original, and stays stored."""
    action = action_of(target)
    record, was_preview = records.read(action), is_previewed(target)
    clips.assign(target, record.get("previous" if was_preview else "source"))
    _put(target, _held_in(record))
    if was_preview:
        _drop(action)
