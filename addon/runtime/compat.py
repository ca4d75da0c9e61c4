"""Wrappers for the parts of Blender's API that differ between 4.3 and 5.2.

From 4.4 on, an action has a slot for each data-block that it animates, and keeps that slot's F-Curves in a
channelbag. From 5.2 on, the inputs of a Geometry Nodes modifier are no longer custom properties.
"""

from typing import Any

import bpy
from bpy_extras import anim_utils

# These options let a path property take "//", which means the .blend's folder.
RELATIVE_PATH: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def _input_identifier(modifier: Any, name: str) -> str:
    """Return the identifier, such as Socket_2, of the Geometry Nodes modifier's input that has this name."""
    return modifier.node_group.interface.items_tree[name].identifier


def modifier_input(modifier: Any, name: str) -> Any:
    """Return the value of a Geometry Nodes modifier's input."""
    identifier = _input_identifier(modifier, name)
    if bpy.app.version >= (5, 2):
        return getattr(modifier.properties.inputs, identifier).value
    return modifier.get(identifier)


def set_modifier_input(modifier: Any, name: str, value: object) -> None:
    """Set a Geometry Nodes modifier's input, and have its object evaluated again."""
    identifier = _input_identifier(modifier, name)
    if bpy.app.version >= (5, 2):
        getattr(modifier.properties.inputs, identifier).value = value
    else:
        modifier[identifier] = value
    modifier.id_data.update_tag()


def draw_modifier_input(layout: Any, modifier: Any, name: str, label: str) -> None:
    """Draw the field for a Geometry Nodes modifier's input."""
    identifier = _input_identifier(modifier, name)
    if bpy.app.version >= (5, 2):
        layout.prop(getattr(modifier.properties.inputs, identifier), "value", text=label)
    else:
        layout.prop(modifier, f'["{identifier}"]', text=label)


def node_tree_of(owner: Any) -> bpy.types.NodeTree:
    """Return the node tree of a new material or world, with its default nodes removed."""
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    owner.node_tree.nodes.clear()
    return owner.node_tree


def ensure_fcurve(target: Any, path: str, index: int, group: str) -> Any:
    """Return an F-Curve for a data path in the target's action. In 4.4 and 4.5 it is not put in the group."""
    action = target.animation_data.action
    if bpy.app.version >= (5, 0):
        return action.fcurve_ensure_for_datablock(target, path, index=index, group_name=group)
    if bpy.app.version >= (4, 4):
        return action.fcurve_ensure_for_datablock(target, path, index=index)
    return action.fcurves.new(path, index=index, action_group=group)


def fcurves_of(target: Any) -> Any:
    """Return the F-Curves of the target's action that animate it, or None if there are none."""
    animation = target.animation_data
    if not animation or not animation.action:
        return None
    if bpy.app.version < (4, 4):
        return animation.action.fcurves
    if not animation.action_slot:
        return None
    bag = anim_utils.action_get_channelbag_for_slot(animation.action, animation.action_slot)
    return bag.fcurves if bag else None


def fcurves_in(action: Any, target: Any = None) -> list[Any]:
    """Return all the action's F-Curves, or those of the slot through which the target would play it."""
    if bpy.app.version < (4, 4):
        return list(action.fcurves)
    bags = [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]
    if target and (slot := target.animation_data.last_slot_identifier) in action.slots:
        bags = [bag for bag in bags if bag.slot.identifier == slot]
    return [curve for bag in bags for curve in bag.fcurves]


def set_action(target: Any, action: Any, like: Any = None) -> None:
    """Assign an action or None. If the action has a slot like the last one used, as a copy does, use that.

    That is the one that the target used, or else the data-block `like`.
    """
    animation = target.animation_data
    slot = (like or target).animation_data.last_slot_identifier if bpy.app.version >= (4, 4) else ""
    animation.action = action
    if action and slot and slot in action.slots:
        animation.action_slot = action.slots[slot]


def reuse_action(target: Any, action: Any) -> None:
    """Let a data-block with no animation play an action that was made for one other, whatever its name."""
    target.animation_data_create().action = action
    if bpy.app.version >= (4, 4) and len(action.slots):
        target.animation_data.action_slot = action.slots[0]


def eevee() -> str:
    """Return the identifier of the EEVEE render engine."""
    return "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"
