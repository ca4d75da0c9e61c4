"""The places where Blender's API differs between 4.3 and 5.2."""

from typing import Any

import bpy
from bpy_extras import anim_utils

# Lets a path property take "//", which means the .blend's folder.
RELATIVE_PATH: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def _input_of(modifier: Any, name: str) -> tuple[Any, str]:
    """What holds a Geometry Nodes modifier's input, and the path to it."""
    identifier = modifier.node_group.interface.items_tree[name].identifier
    if bpy.app.version >= (5, 2):
        return getattr(modifier.properties.inputs, identifier), "value"
    return modifier, f'["{identifier}"]'


def modifier_input(modifier: Any, name: str) -> Any:
    holder, path = _input_of(modifier, name)
    return holder.value if path == "value" else holder.get(path[2:-2])


def set_modifier_input(modifier: Any, name: str, value: object) -> None:
    holder, path = _input_of(modifier, name)
    if path == "value":
        holder.value = value
    else:
        holder[path[2:-2]] = value
    modifier.id_data.update_tag()


def draw_modifier_input(layout: Any, modifier: Any, name: str, label: str) -> None:
    layout.prop(*_input_of(modifier, name), text=label)


def node_tree_of(owner: Any) -> bpy.types.NodeTree:
    """A new material's or world's tree, emptied."""
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    owner.node_tree.nodes.clear()
    return owner.node_tree


def new_curve(target: Any, path: str, index: int, group: str) -> Any:
    """In the object's action."""
    action = target.animation_data.action
    if bpy.app.version >= (5, 0):
        return action.fcurve_ensure_for_datablock(target, path, index=index, group_name=group)
    if bpy.app.version >= (4, 4):
        return action.fcurve_ensure_for_datablock(target, path, index=index)
    return action.fcurves.new(path, index=index, action_group=group)


def curves_of(target: Any) -> Any:
    """Those of its action that animate it, or None."""
    animation = target.animation_data
    if not animation or not animation.action:
        return None
    if bpy.app.version < (4, 4):
        return animation.action.fcurves
    bag = animation.action_slot and anim_utils.action_get_channelbag_for_slot(
        animation.action, animation.action_slot
    )
    return bag.fcurves if bag else None


def curves_in(action: Any, target: Any = None) -> list[Any]:
    """Return all the action's curves, or those of the slot through which the target would play it."""
    if bpy.app.version < (4, 4):
        return list(action.fcurves)
    bags = [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]
    if target and (slot := target.animation_data.last_slot_identifier) in action.slots:
        bags = [bag for bag in bags if bag.slot.identifier == slot]
    return [curve for bag in bags for curve in bag.fcurves]


def set_action(target: Any, action: Any) -> None:
    """A copy of an action is played through the same slot."""
    animation = target.animation_data
    slot = animation.last_slot_identifier if bpy.app.version >= (4, 4) else ""
    animation.action = action
    if action and slot and slot in action.slots:
        animation.action_slot = action.slots[slot]


def eevee() -> str:
    return "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"
