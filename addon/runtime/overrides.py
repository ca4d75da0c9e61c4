"""Settings that are changed for a while, and then given back."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import bpy

_HIDDEN = "ridgelift_hidden_in_flight"


@contextmanager
def overridden(owner: Any, name: str, value: object) -> Iterator[None]:
    """For the length of one call."""
    old = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, old)


@contextmanager
def all_overridden(owners: Iterable[Any], name: str, value: object) -> Iterator[None]:
    with ExitStack() as loans:
        for owner in owners:
            loans.enter_context(overridden(owner, name, value))
        yield


class Overrides:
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

    def hide(self, context: Any, targets: list[bpy.types.Object]) -> None:
        """The list is kept in the scene, so that an undo step that has them hidden has it too."""
        context.scene[_HIDDEN] = {
            "layer": context.view_layer.name,
            "uids": [each.session_uid for each in targets],
        }
        for each in targets:
            each.hide_set(True)

    def restore(self) -> None:
        while self._loans:
            find, restore = self._loans.pop()
            if (owner := find()) is not None:
                restore(owner)
        unhide()


def unhide() -> None:
    for scene in bpy.data.scenes:
        if hidden := scene.get(_HIDDEN):
            layer = scene.view_layers.get(hidden["layer"], scene.view_layers[0])
            for each in layer.objects:
                if each.session_uid in list(hidden["uids"]):
                    each.hide_set(False, view_layer=layer)
            del scene[_HIDDEN]


def _assign(name: str, value: object, owner: Any) -> None:
    setattr(owner, name, value)
