"""Saving a character's ragdoll settings as a preset, and applying one.

A preset names each bone by its role, such as "Left Thigh", where it has one, so that it fits other rigs too.
Its `bulk` settings are mass, density and stiffness, and its `surface` settings are friction and bounce.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import bpy

from ....core.physics.skeleton import ragdoll
from ....core.physics.skeleton.presets import Preset
from ....core.physics.skeleton.settings import LIMITS, PREFIX, BoneSettings, BulkSettings, SurfaceSettings
from ....core.runtime.errors import about
from . import simulated_objects


def folder(create: bool = True) -> Path:
    """Return the folder of the user's presets. With `create`, it is made if it is missing."""
    return Path(bpy.utils.user_resource("CONFIG", path="ridgelift/ragdolls", create=create))


def taken_from(context: Any, armature: Any) -> Preset:
    """Return the character's settings, with only the bones that differ from the defaults."""
    roles = _roles_by_bone(context, armature)
    bones = {
        roles.get(name, name): settings
        for name, settings in simulated_objects.edits_of(armature).items()
        if settings != BoneSettings()
    }
    return Preset(
        BulkSettings.taken_from(armature, PREFIX), SurfaceSettings.taken_from(armature, PREFIX), bones
    )


def apply(context: Any, armatures: list[Any], path: Path) -> list[str]:
    """Apply a preset file, and return a note for each character that lacks some of its bones.

    An edited bone that the preset does not name goes back to the defaults.
    """
    preset = Preset.read(path)
    all_roles = [_roles_by_bone(context, armature) for armature in armatures]  # It fails before any change.
    notes = []
    for armature, roles in zip(armatures, all_roles, strict=True):
        _set_properties(armature, preset.bulk)
        _set_properties(armature, preset.surface)
        edited = simulated_objects.edits_of(armature)  # the bones on which the user has set anything
        missing = set(preset.bones)
        for bone in armature.pose.bones:
            label = roles[bone.name] if roles.get(bone.name) in preset.bones else bone.name
            missing.discard(label)
            if label in preset.bones or bone.name in edited:
                _set_properties(bone, preset.bones.get(label, BoneSettings()))
        if missing:
            notes.append(f"{armature.name} has no {', '.join(sorted(missing))}")
    return notes


def _roles_by_bone(context: Any, armature: Any) -> dict[str, str]:
    """Return the role of each bone that has one, in the ragdoll that is fitted without the user's edits."""
    with about(armature.name):
        unedited = ragdoll.of_rig(simulated_objects.read_rigs(context, [armature])[0], edits={})
    return {unedited.names[body.link]: body.role for body in unedited.bodies if body.role}


def _set_properties(owner: Any, settings: Any) -> None:
    """Give an object or a bone these settings, and unset those that are at their defaults."""
    # The order is reversed because setting a joint's kind before its limits would fill in automatic ones.
    for name, value in reversed(asdict(settings).items()):
        is_default = value == type(settings).declared()[name].default
        is_manual_limit = name in LIMITS and settings.joint != "AUTO"
        if is_default and not is_manual_limit:
            owner.property_unset(PREFIX + name)
        else:
            setattr(owner, PREFIX + name, value)
