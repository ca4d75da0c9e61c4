"""Keys on Ridgelift's own settings, such as Speed or Strength.

Blender puts a new key in the action that is playing, which may be a bake. These keys are the user's input and
not part of the bake, so they move to the action that plays when the bake is taken back. A bake is an action
that a simulation wrote, and `target` is the object whose settings are keyed.
"""

import zlib
from typing import Any

import bpy

from ...runtime import compat
from ...scene import outputs

# In the order in which they can be set: a handle's type decides whether its position is kept.
_KEYFRAME_FIELDS = (
    *("co", "type", "interpolation", "easing", "back", "amplitude", "period"),
    *("handle_left_type", "handle_right_type", "handle_left", "handle_right"),
)


def _curves_in(action: Any, target: Any) -> list[Any]:
    """Return the F-curves on the target's settings in an action, which may be None."""
    curves = compat.fcurves_in(action, target) if action else []
    return [curve for curve in curves if outputs.is_setting(curve)]


def _editable_values(struct: Any) -> dict[str, Any]:
    """Return the values of a Blender struct's properties that are not read-only, by name."""
    names = (each.identifier for each in struct.bl_rna.properties if not each.is_readonly)
    return {name: getattr(struct, name) for name in names}


def checksum(action: Any, target: Any) -> str:
    """Return a checksum of the keys that an action, which may be None, has on the target's settings."""
    curves = [
        (
            (curve.data_path, curve.array_index, curve.mute, curve.extrapolation),
            [
                (*key.co, key.interpolation, *key.handle_left, *key.handle_right)
                for key in curve.keyframe_points
            ],
            [modifier.type for modifier in curve.modifiers],
        )
        for curve in _curves_in(action, target)
    ]
    return f"{zlib.crc32(repr(sorted(curves)).encode()):08x}"


def move_from(bake: Any, target: Any) -> None:
    """Give the action that the target now plays the bake's keys on settings, in place of its own.

    The target gets a new action if it has none, and a copy if its action is linked or shared.
    """
    action = outputs.action_of(target)
    if checksum(bake, target) == checksum(action, target):
        return
    if not action:
        compat.set_action(target, bpy.data.actions.new(f"{target.name}Action"))
    elif action.library or any(
        outputs.action_of(each) == action for each in bpy.data.objects if each != target
    ):
        compat.set_action(target, action.copy())
    copy_from(bake, target)


def copy_from(bake: Any, target: Any) -> None:
    """Replace the keys on settings in the action that the target plays with those of the bake."""
    own_curves = compat.fcurves_of(target)
    for curve in [each for each in own_curves or () if outputs.is_setting(each)]:
        own_curves.remove(curve)
    for curve in _curves_in(bake, target):
        group = curve.group.name if curve.group else ""
        _copy_curve(curve, compat.ensure_fcurve(target, curve.data_path, curve.array_index, group))


def _copy_curve(source: Any, copy: Any) -> None:
    """Give the empty F-curve `copy` the keys, modifiers and options of `source`."""
    copy.mute = source.mute
    copy.extrapolation = source.extrapolation
    copy.keyframe_points.add(len(source.keyframe_points))
    for key, copied_key in zip(source.keyframe_points, copy.keyframe_points, strict=True):
        for name in _KEYFRAME_FIELDS:
            setattr(copied_key, name, getattr(key, name))
    for modifier in source.modifiers:
        copied_modifier = copy.modifiers.new(modifier.type)
        for name, value in _editable_values(modifier).items():
            setattr(copied_modifier, name, value)
    copy.update()
