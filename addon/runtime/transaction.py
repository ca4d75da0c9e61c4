"""Changes to a file's data, which are taken back on an error or unless they are kept."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, Self

import bpy

from . import compat

_KINDS = [
    "objects",
    "meshes",
    "materials",
    "node_groups",
    "images",
    "worlds",
    "lights",
    "cameras",
    "armatures",
    "actions",
    "collections",
    "scenes",
]


def all_data_blocks() -> set[Any]:
    return {each for kind in _KINDS for each in getattr(bpy.data, kind)}


@contextmanager
def all_or_nothing(context: bpy.types.Context) -> Iterator[None]:
    """Work in Object Mode, and on an error remove every data-block that was made."""
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    before = all_data_blocks()
    try:
        yield
    except BaseException:
        made = all_data_blocks() - before
        # An older object that has been given a new mesh would go with it.
        bpy.data.batch_remove(list(made - {each.data for each in bpy.data.objects if each not in made}))
        raise


class Transaction(ExitStack):
    def __enter__(self) -> Self:
        self._made: list[Any] = []
        self._spent: list[Any] = []
        self._dropped: list[Any] = []
        self._when_kept: list[Callable[[], None]] = []
        self._names: list[tuple[Any, str]] = []
        self.callback(bpy.data.batch_remove, self._made)
        return self

    def set(self, owner: Any, **values: object) -> None:
        for name, value in values.items():
            old = getattr(owner, name)
            self.callback(setattr, owner, name, old.copy() if name.startswith("matrix") else old)
            setattr(owner, name, value)

    def set_parent(self, child: Any, parent: Any, kind: str, bone: str, inverse: Any) -> None:
        # Setting a parent resets these, so they are given back after it.
        for name in ("matrix_parent_inverse", "parent_bone", "parent_type"):
            self.set(child, **{name: getattr(child, name)})
        self.set(child, parent=parent)
        child.parent_type, child.parent_bone = (kind, bone) if parent else ("OBJECT", "")
        child.matrix_parent_inverse = inverse

    def track_new(self, block: Any, name: str = "") -> Any:
        """A new data-block, which goes if the changes do. It is named once what it replaces has gone."""
        self._made.append(block)
        self._names += [(block, name)] * bool(name)
        return block

    def copy_action(self, owner: Any, name: str = "") -> None:
        """Give a new data-block an action of its own, with what it has played so far."""
        shared = owner.animation_data_create().action
        compat.set_action(owner, self.track_new(shared.copy() if shared else bpy.data.actions.new(""), name))

    def remember_action(self, owner: Any) -> None:
        if owner.animation_data:
            self.callback(compat.set_action, owner, owner.animation_data.action)

    def add_modifier(self, target: Any, name: str, kind: str) -> Any:
        added = target.modifiers.new(name, kind)
        self.callback(target.modifiers.remove, added)
        self._names.append((added, name))
        return added

    def on_commit(self, function: Callable[..., None], *arguments: object) -> None:
        self._when_kept.append(partial(function, *arguments))

    def remove_on_commit(self, block: Any) -> None:
        """It goes when the changes are kept."""
        self._dropped.append(block)

    def remove_if_unused(self, *blocks: Any) -> None:
        """They go when the changes are kept, if nothing uses them then."""
        self._spent += filter(None, blocks)

    def commit(self) -> None:
        self.pop_all()
        for finish in self._when_kept:
            finish()
        spent, unused = set(self._spent), set(self._dropped)
        while unused := unused | {each for each in spent if not each.users}:
            spent -= unused
            bpy.data.batch_remove(list(unused))
            unused = set()
        for each, name in self._names:
            with suppress(ReferenceError):  # It was spent too.
                each.name = name
