"""The one way in which Ridgelift rolls back changes to Blender's data.

    with Transaction() as changes:
        mesh = changes.track_new(bpy.data.meshes.new(""), name="Cloth")
        changes.set(target, data=mesh)
        changes.commit()

Leaving the block without `commit`, by an error or on purpose, undoes the changes in reverse order. A
transaction that is never committed is therefore a temporary override.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import bpy
from mathutils import Color, Euler, Matrix, Quaternion, Vector

from . import compat

# The collections of `bpy.data` that Ridgelift adds to.
_DATA_COLLECTIONS = [
    "objects",
    "meshes",
    "curves",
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


class Transaction(ExitStack):
    """A set of changes to Blender's data, which are undone on leaving it unless they have been committed.

    A change that has no method here can register its own undoing with `callback`. Deleting cannot be undone,
    so it is put off until the commit.
    """

    def __init__(self) -> None:
        super().__init__()
        self._new_blocks: list[Any] = []
        self._remove_always: list[Any] = []  # These four wait for the commit.
        self._remove_if_unused: list[Any] = []
        self._commit_callbacks: list[Callable[[], None]] = []
        self._final_names: list[tuple[Any, str]] = []
        self.callback(_remove_blocks, self._new_blocks)  # It runs last, when nothing uses them any more.

    def set(self, owner: Any, **values: object) -> None:
        """Set properties of a Blender struct, or attributes of any other object, until a rollback."""
        for name, value in values.items():
            self.callback(setattr, owner, name, saved_value(owner, name))
            setattr(owner, name, value)

    def set_parent(self, child: Any, parent: Any, kind: str, bone: str, inverse: Any) -> None:
        """Set an object's parent, which may be None, and its parent type, bone and inverse matrix."""
        # Setting a parent resets these, so they must be restored after the parent is.
        for name in ("matrix_parent_inverse", "parent_bone", "parent_type"):
            self.set(child, **{name: getattr(child, name)})
        self.set(child, parent=parent)
        child.parent_type = kind if parent else "OBJECT"
        child.parent_bone = bone if parent else ""
        child.matrix_parent_inverse = inverse

    def track_new(self, block: Any, name: str = "") -> Any:
        """Return a new data-block, which a rollback will remove.

        It gets `name` at the end of the commit, when any data-block that it replaces has freed that name.
        """
        self._new_blocks.append(block)
        if name:
            self._final_names.append((block, name))
        return block

    def track_all_new(self) -> None:
        """Have a rollback remove every data-block that is made from now on, by any code."""
        self.callback(_remove_blocks_since, all_data_blocks())

    def copy_action(self, owner: Any, name: str = "", of: Any = None) -> None:
        """Give a new data-block its own copy of the action that it or `of` plays, or else an empty action."""
        owner.animation_data_create()
        shared = (of or owner).animation_data.action
        action = shared.copy() if shared else bpy.data.actions.new("")
        compat.set_action(owner, self.track_new(action, name), like=of)

    def remember_action(self, owner: Any) -> None:
        """Have a rollback give a data-block the action that it plays now, if it has animation data."""
        if owner.animation_data:
            self.callback(compat.set_action, owner, owner.animation_data.action)

    def add_modifier(self, target: Any, name: str, kind: str) -> Any:
        """Return a new modifier of an object. The commit renames it, in case an old one has its name now."""
        modifier = target.modifiers.new(name, kind)
        self.callback(target.modifiers.remove, modifier)
        self._final_names.append((modifier, name))
        return modifier

    def on_commit(self, function: Callable[..., None], *arguments: object) -> None:
        """Have the commit call a function that makes a change which cannot be undone."""
        self._commit_callbacks.append(partial(function, *arguments))

    def remove_on_commit(self, block: Any) -> None:
        """Have the commit remove a data-block."""
        self._remove_always.append(block)

    def remove_if_unused(self, *blocks: Any) -> None:
        """Have the commit remove those of these data-blocks that have no users by then. None is ignored."""
        self._remove_if_unused += filter(None, blocks)

    def commit(self) -> None:
        """Keep the changes, and do the calls, removals and renames that were put off until now."""
        self.pop_all()
        for function in self._commit_callbacks:
            function()
        candidates = set(self._remove_if_unused)
        to_remove = set(self._remove_always) | _unused(candidates)
        while to_remove:  # Removing one data-block may leave another with no users.
            candidates -= to_remove
            bpy.data.batch_remove(list(to_remove))
            to_remove = _unused(candidates)
        for owner, name in self._final_names:
            with suppress(ReferenceError):  # It has just been removed.
                owner.name = name


@contextmanager
def all_or_nothing(context: bpy.types.Context) -> Iterator[None]:
    """Switch to Object Mode, and on an error remove every data-block that the code inside has made.

    Edits of existing data are not undone by this: they need a `Transaction` of their own.
    """
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    with Transaction() as changes:
        changes.track_all_new()
        yield
        changes.commit()


def all_data_blocks() -> set[Any]:
    """Return the file's data-blocks of every type that Ridgelift makes."""
    return {block for collection in _DATA_COLLECTIONS for block in getattr(bpy.data, collection)}


def saved_value(owner: Any, name: str) -> Any:
    """Return a property's present value. A vector or an array is copied, since it would follow changes."""
    value = getattr(owner, name)
    if isinstance(value, bpy.types.bpy_prop_array):
        return tuple(value)  # type: ignore[arg-type]
    return value.copy() if isinstance(value, (Color, Euler, Matrix, Quaternion, Vector)) else value


def _unused(blocks: set[Any]) -> set[Any]:
    return {block for block in blocks if not block.users}


def _remove_blocks(blocks: list[Any]) -> None:
    if blocks:  # Most transactions make none, and some of those run for every frame of a live session.
        bpy.data.batch_remove(blocks)


def _remove_blocks_since(earlier: set[Any]) -> None:
    """Remove the data-blocks that are not among the earlier ones, except the data of an earlier object."""
    new_blocks = all_data_blocks() - earlier
    # Removing a mesh would also remove an earlier object that has been given it.
    in_use = {obj.data for obj in bpy.data.objects if obj not in new_blocks}
    _remove_blocks(list(new_blocks - in_use))
