"""Registering the physics settings as properties of objects and pose bones.

They are not in a property group, because Blender cannot key one on a bone and loses one on a library
override.
"""

from contextlib import suppress
from typing import Any

import bpy
from bpy import props

from ....core.physics.locomotion.settings import WALK_PREFIX, GaitSettings, TargetSettings, WalkerSettings
from ....core.physics.skeleton import ragdoll, settings
from ....core.physics.skeleton.settings import PREFIX
from ....core.physics.soft import settings as soft
from ....core.runtime.errors import RidgeliftError
from ....core.session.playground.settings import CANNON, CannonSettings
from ...runtime.settings import property_for
from ...scene import viewport
from . import chains, simulated_objects

_KEYABLE: dict[str, Any] = {"override": {"LIBRARY_OVERRIDABLE"}}


def _on_joint_edit(bone: Any, context: Any) -> None:
    """Redraw the overlay. When a joint is first taken off Automatic, fill in its automatic limits.

    This is the update callback of each shape and joint setting of a pose bone.
    """
    viewport.redraw(context)
    if bone.ridgelift_chain:
        chains.keep_animated(bone.id_data)
    if bone.ridgelift_joint == "AUTO" or any(bone.is_property_set(PREFIX + name) for name in settings.LIMITS):
        return
    with suppress(RidgeliftError):
        # The ragdoll that is fitted to the bone's armature without the user's edits has the automatic limits.
        unedited = ragdoll.of_rig(simulated_objects.read_rigs(context, [bone.id_data])[0], edits={})
        for joint in (body.joint for body in unedited.bodies if unedited.names[body.link] == bone.name):
            for name in settings.LIMITS:
                setattr(bone, PREFIX + name, getattr(joint, name))


_NOT_KEYABLE: dict[str, Any] = _KEYABLE | {"options": set()}
# A row has the type that gets the properties, their prefix, the group of settings, and bpy.props options.
_GROUPS: list[tuple[Any, str, Any, dict[str, Any]]] = [
    (bpy.types.Object, PREFIX, settings.MotionSettings, _KEYABLE),
    (bpy.types.Object, PREFIX, settings.BulkSettings, _KEYABLE),
    (bpy.types.Object, PREFIX, settings.SurfaceSettings, _KEYABLE),
    (bpy.types.Object, PREFIX, settings.PropSettings, _KEYABLE),
    (bpy.types.Object, PREFIX, settings.PushSettings, _KEYABLE),
    (bpy.types.PoseBone, PREFIX, settings.BoneMotionSettings, _KEYABLE),
    (bpy.types.PoseBone, PREFIX, settings.BoneSettings, _NOT_KEYABLE | {"update": _on_joint_edit}),
    *((bpy.types.Object, soft.SOFT_PREFIX, group, _NOT_KEYABLE) for group in soft.BODY_SETTINGS),
    (bpy.types.Object, soft.WATER_PREFIX, soft.WaterSettings, _KEYABLE),
    (bpy.types.Object, WALK_PREFIX, WalkerSettings, _NOT_KEYABLE),
    (bpy.types.Object, WALK_PREFIX, GaitSettings, _KEYABLE),
    (bpy.types.Object, WALK_PREFIX, TargetSettings, _NOT_KEYABLE),
    (bpy.types.Object, CANNON, CannonSettings, _KEYABLE),
]
# A row has the type that gets a pointer to an object, the property's name, and bpy.props options.
_POINTERS: list[tuple[Any, str, dict[str, Any]]] = [
    (
        bpy.types.PoseBone,
        PREFIX + "pin_to",
        {
            "name": "Pin To",
            "description": "What carries the pin, or a loose prop to hold. Without one it stays still",
        },
    ),
    (
        bpy.types.Object,
        WALK_PREFIX + "path",
        {
            "name": "Path",
            "description": "A curve to walk along, as seen from above",
            "poll": lambda _self, path: path.type == "CURVE",
        },
    ),
    (
        bpy.types.Object,
        WALK_PREFIX + "target",
        {
            "name": "Target",
            "description": "An object or a character to go after, in place of a path",
            "poll": lambda self, target: target != self,
        },
    ),
]


def attach() -> None:
    """Add the properties to Blender's types."""
    for owner, prefix, group, options in _GROUPS:
        for name, declared in group.declared().items():
            setattr(owner, prefix + name, property_for(declared, options))
    for owner, name, options in _POINTERS:
        setattr(owner, name, props.PointerProperty(type=bpy.types.Object, **options, **_KEYABLE))


def detach() -> None:
    """Remove the properties. Their values stay in the file."""
    for owner, prefix, group, _ in _GROUPS:
        for name in group.declared():
            delattr(owner, prefix + name)
    for owner, name, _ in _POINTERS:
        delattr(owner, name)
