"""Settings that are changed for a while, and then given back."""

from collections.abc import Callable
from functools import partial
from typing import Any

import bpy


class Borrowed:
    def __init__(self) -> None:
        # An owner is looked up afresh each time: undo or a closed editor may have freed it.
        self._loans: list[tuple[Callable[[], Any], Callable[[Any], None]]] = []

    def set(self, find: Callable[[], Any], **values: object) -> None:
        """Properties that this version of Blender lacks are passed over."""
        for name, value in values.items():
            if hasattr(owner := find(), name):
                old = getattr(owner, name)
                self._loans.append(
                    (find, partial(_assign, name, old.copy() if hasattr(old, "copy") else old))
                )
                setattr(owner, name, value)

    def hide(self, target: bpy.types.Object) -> None:
        uid = target.session_uid

        def find() -> Any:
            return next((each for each in bpy.context.view_layer.objects if each.session_uid == uid), None)

        self._loans.append((find, lambda owner: owner.hide_set(False)))
        target.hide_set(True)

    def give_back(self) -> None:
        while self._loans:
            find, restore = self._loans.pop()
            if (owner := find()) is not None:
                restore(owner)


def _assign(name: str, value: object, owner: Any) -> None:
    setattr(owner, name, value)
