"""Objects that are keyed to appear or vanish."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy

from . import clips

_SWITCHES = {"hide_viewport", "hide_render"}


def keyed_switches(target: Any) -> set[str]:
    """Return which of its visibility switches are keyed or driven."""
    return clips.animated_paths(target) & _SWITCHES


def is_hidden(target: Any, switches: set[str]) -> bool:
    """Return whether one of these switches hides it at the present frame."""
    return any(getattr(target, name) for name in switches)


def can_show(context: Any, target: Any) -> bool:
    """Return whether it is visible, or hidden only by its own keys at the present frame."""
    if target.visible_get():
        return True
    if not target.hide_viewport or target.hide_get() or "hide_viewport" not in keyed_switches(target):
        return False
    layers = [context.view_layer.layer_collection]
    for layer in layers:
        layers += [child for child in layer.children if child.is_visible]
    return any(layer.collection in target.users_collection for layer in layers)


@contextmanager
def evaluating(context: Any, targets: Sequence[Any]) -> Iterator[None]:
    """Keep their transforms, poses and meshes up to date at the frames at which keys hide them.

    Blender evaluates a hidden object only if a visible one depends on it, so one is added for a while.
    """
    hiding = [each for each in targets if "hide_viewport" in keyed_switches(each)]
    if not hiding:
        yield
        return
    dependent: Any = bpy.data.objects.new("Ridgelift Dependent", None)
    try:
        context.scene.collection.objects.link(dependent)
        for target in hiding:
            is_rig = target.type == "ARMATURE"
            for bone in target.pose.bones.keys() if is_rig else [""]:
                link = dependent.constraints.new("COPY_LOCATION" if is_rig else "SHRINKWRAP")
                link.target, link.influence = target, 0
                if is_rig:
                    link.subtarget = bone
        yield
    finally:
        bpy.data.objects.remove(dependent)
        context.view_layer.update()
