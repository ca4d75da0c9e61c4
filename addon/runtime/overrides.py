"""Temporary changes to Blender's settings. Each is a transaction that is rolled back and never committed.

A `Transaction` notes how to undo each change, and undoes them all when it is closed. A live session is a
flight or a play that is running in the viewport or in a headset.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import bpy

from .transaction import Transaction, saved_value

_HIDDEN_KEY = "ridgelift_hidden_in_flight"  # the scene's custom property that lists the hidden objects


def overridden(owner: Any, name: str, value: object) -> AbstractContextManager[None]:
    """Return a context manager inside which one property has this value."""
    return all_overridden([owner], name, value)


@contextmanager
def all_overridden(owners: Iterable[Any], name: str, value: object) -> Iterator[None]:
    """Give this property of each owner a value, for the code inside."""
    with Transaction() as changes:
        for owner in owners:
            changes.set(owner, **{name: value})
        yield


class Overrides:
    """The settings that a live session changes until it calls `restore`.

    Meanwhile, undo or closing an editor may free what owns a setting. An owner is therefore given as a
    function that looks it up, and that returns None if it has gone.
    """

    def __init__(self) -> None:
        self._changes = Transaction()

    def set(self, find: Callable[[], Any], **values: object) -> None:
        """Set properties of what `find` returns. Those that this version of Blender lacks are skipped."""
        for name, value in values.items():
            if hasattr(owner := find(), name):
                self._changes.callback(_set_if_found, find, name, saved_value(owner, name))
                setattr(owner, name, value)

    def on_restore(self, undo: Callable[[], None]) -> None:
        """Have `restore` call a function, after it has restored whatever is set from now on."""
        self._changes.callback(undo)

    def hide(self, context: Any, targets: list[bpy.types.Object]) -> None:
        """Hide objects in the view layer.

        They are listed in the scene, so that an undo step in which they are hidden also says to show them.
        """
        context.scene[_HIDDEN_KEY] = {
            "layer": context.view_layer.name,
            "uids": [target.session_uid for target in targets],
        }
        for target in targets:
            target.hide_set(True)

    def restore(self) -> None:
        """Restore every setting, and show the hidden objects. The instance can then be used again."""
        self._changes.close()
        unhide()


def unhide() -> None:
    """Show the objects that `Overrides.hide` has hidden, in every scene."""
    for scene in bpy.data.scenes:
        if hidden := scene.get(_HIDDEN_KEY):
            layer = scene.view_layers.get(hidden["layer"], scene.view_layers[0])
            for obj in layer.objects:
                if obj.session_uid in list(hidden["uids"]):
                    obj.hide_set(False, view_layer=layer)
            del scene[_HIDDEN_KEY]


def _set_if_found(find: Callable[[], Any], name: str, value: object) -> None:
    if (owner := find()) is not None:
        setattr(owner, name, value)
