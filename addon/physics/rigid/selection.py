"""Which characters and loose props a bake takes from the scene.

A character is an armature. A loose prop is a mesh whose Loose Prop setting makes it one rigid body.
"""

from collections.abc import Iterable
from typing import Any

from ...scene import records, visibility
from ..skeleton import rigs
from ..soft import originals

NONE_CHOSEN = "Select a rigged character"


def chosen_rigs(context: Any) -> list[Any]:
    """Return the armatures that are selected, or whose meshes are, in the order of their names."""
    return rigs_among(context.view_layer.objects.selected)


def rigs_among(targets: Iterable[Any]) -> list[Any]:
    """Return the armatures that are among these objects or deform them, except those of soft bodies."""
    armatures = {target if target.type == "ARMATURE" else rigs.deformer_of(target) for target in targets}
    characters = (rig for rig in armatures if rig and not records.is_a(rig, originals.RIG_KIND))
    return sorted(characters, key=lambda rig: rig.name)


def walkers(context: Any) -> list[Any]:
    """Return the active character's armature, and then those of the other selected characters."""
    active = context.view_layer.objects.active
    return list(dict.fromkeys([*rigs_among([active] if active else []), *chosen_rigs(context)]))


def loose_props(context: Any) -> list[Any]:
    """Return the loose props that are visible at the current frame."""
    return [prop for prop in props_to_bake(context) if prop.visible_get()]


def props_to_bake(context: Any) -> list[Any]:
    """Return the loose props that are visible, or are keyed to appear, in the order of their names."""
    props = (
        target
        for target in context.view_layer.objects
        if target.type == "MESH" and target.ridgelift_prop != "NONE" and visibility.can_show(context, target)
    )
    return sorted(props, key=lambda prop: prop.name)
