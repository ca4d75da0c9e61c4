"""The physics settings of objects and bones."""

from contextlib import suppress
from typing import Any

import bpy
from bpy import props

from ...core.bodies import doll, settings
from ...core.errors import RidgeliftError
from ..properties import property_for, with_settings
from ..scene import viewport
from . import performers

_OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}


def _reshape(self: Any, context: Any) -> None:
    """A joint that is first taken off Automatic starts from its automatic limits."""
    viewport.redraw(context)
    if self.joint == "AUTO" or any(map(self.is_property_set, ("bend", "side", "twist"))):
        return
    armature = self.id_data
    name = next(
        bone.name
        for bone in armature.pose.bones
        if bone.is_property_set("ridgelift") and bone.ridgelift == self
    )
    with suppress(RidgeliftError):
        unedited = doll.of_rig(performers.read_rigs(context, [armature])[0], {})
        for joint in (body.joint for body in unedited.bodies if unedited.names[body.link] == name):
            self.bend, self.side, self.twist = joint.bend, joint.side, joint.twist


@with_settings(settings.MotionSettings, override=_OVERRIDABLE)
@with_settings(settings.BulkSettings, override=_OVERRIDABLE)
@with_settings(settings.SurfaceSettings, override=_OVERRIDABLE)
@with_settings(settings.PropSettings, override=_OVERRIDABLE)
@with_settings(settings.PushSettings, override=_OVERRIDABLE)
class RidgeliftPhysics(bpy.types.PropertyGroup):
    """Of a character, a prop, a collider or a push."""


@with_settings(settings.BoneSettings, update=_reshape, options=set(), override=_OVERRIDABLE)
class RidgeliftBone(bpy.types.PropertyGroup):
    pin_to: props.PointerProperty(
        type=bpy.types.Object,
        name="Pin To",
        description="An object that carries the pin. Without one it stays still",
        override=_OVERRIDABLE,
    )


CLASSES = RidgeliftPhysics, RidgeliftBone


# Blender cannot key a property in a group on a bone, so these are the bone's own.
_KEYED = {f"ridgelift_{name}": declared for name, declared in settings.BoneMotionSettings.declared().items()}


def attach() -> None:
    for name, declared in _KEYED.items():
        setattr(bpy.types.PoseBone, name, property_for(declared, {"override": _OVERRIDABLE}))
    bpy.types.Object.ridgelift_physics = props.PointerProperty(type=RidgeliftPhysics, override=_OVERRIDABLE)  # type: ignore[attr-defined]
    bpy.types.PoseBone.ridgelift = props.PointerProperty(type=RidgeliftBone, override=_OVERRIDABLE)  # type: ignore[attr-defined]


def detach() -> None:
    for name in _KEYED:
        delattr(bpy.types.PoseBone, name)
    del bpy.types.Object.ridgelift_physics, bpy.types.PoseBone.ridgelift  # type: ignore[attr-defined]
