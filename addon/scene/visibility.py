"""Objects that are animated to appear or disappear.

An object's *switches* are its `hide_viewport` and `hide_render` properties, which can be keyed or driven.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy

from . import clips

_SWITCHES = {"hide_viewport", "hide_render"}


def keyed_switches(target: Any) -> set[str]:
    """Return the names of the object's switches that are keyed or driven."""
    return clips.animated_paths(target) & _SWITCHES


def is_hidden(target: Any, switches: set[str]) -> bool:
    """Return whether one of these switches hides the object at the current frame."""
    return any(getattr(target, name) for name in switches)


def can_show(context: Any, target: Any) -> bool:
    """Return whether the object is visible, or hidden only by its own keys at the current frame."""
    if target.visible_get():
        return True
    if not target.hide_viewport or target.hide_get() or "hide_viewport" not in keyed_switches(target):
        return False
    visible_layers = [context.view_layer.layer_collection]
    for layer in visible_layers:  # The list grows as it is walked, breadth first.
        visible_layers += [child for child in layer.children if child.is_visible]
    return any(layer.collection in target.users_collection for layer in visible_layers)


@contextmanager
def evaluating(context: Any, targets: Sequence[Any]) -> Iterator[None]:
    """Keep the objects' transforms, poses and meshes up to date at the frames at which keys hide them.

    Blender evaluates a hidden object only if a visible one depends on it, so an empty is added for a while,
    with a constraint to each mesh and to each bone.
    """
    hiding = [target for target in targets if "hide_viewport" in keyed_switches(target)]
    if not hiding:
        yield
        return
    dependent: Any = bpy.data.objects.new("Ridgelift Dependent", None)
    try:
        context.scene.collection.objects.link(dependent)
        for target in hiding:
            if target.type == "ARMATURE":
                for bone in target.pose.bones:
                    _add_idle_constraint(dependent, "COPY_LOCATION", target).subtarget = bone.name
            else:
                _add_idle_constraint(dependent, "SHRINKWRAP", target)
        yield
    finally:
        bpy.data.objects.remove(dependent)
        context.view_layer.update()


def _add_idle_constraint(owner: Any, kind: str, target: Any) -> Any:
    """Return a new constraint that makes the owner depend on the target, but has no influence."""
    constraint = owner.constraints.new(kind)
    constraint.target = target
    constraint.influence = 0
    return constraint
