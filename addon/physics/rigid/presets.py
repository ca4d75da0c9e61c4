"""Between a character's settings and a preset."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import bpy

from ....core.physics.skeleton import ragdoll
from ....core.physics.skeleton.presets import Preset
from ....core.physics.skeleton.settings import LIMITS, PREFIX, BoneSettings, BulkSettings, SurfaceSettings
from ....core.runtime.errors import about
from . import performers


def folder(create: bool = True) -> Path:
    return Path(bpy.utils.user_resource("CONFIG", path="ridgelift/ragdolls", create=create))


def _roles(context: Any, armature: Any) -> dict[str, str]:
    """By bone."""
    with about(armature.name):
        unedited = ragdoll.of_rig(performers.read_rigs(context, [armature])[0], {})
    return {unedited.names[body.link]: body.role for body in unedited.bodies if body.role}


def taken_from(context: Any, armature: Any) -> Preset:
    roles = _roles(context, armature)
    bones = {
        roles.get(name, name): each
        for name, each in performers.edits_of(armature).items()
        if each != BoneSettings()
    }
    return Preset(
        BulkSettings.taken_from(armature, PREFIX), SurfaceSettings.taken_from(armature, PREFIX), bones
    )


def apply(context: Any, armatures: list[Any], path: Path) -> list[str]:
    """Returns notes on what had no place."""
    preset, notes = Preset.read(path), []
    for armature, roles in [(each, _roles(context, each)) for each in armatures]:
        labels = {
            bone: roles[bone.name] if roles.get(bone.name) in preset.bones else bone.name
            for bone in armature.pose.bones
        }
        holders: list[tuple[Any, Any]] = [
            (armature, preset.bulk),
            (armature, preset.surface),
        ]
        edited = performers.edits_of(armature)
        holders += [
            (bone, preset.bones.get(label, BoneSettings()))
            for bone, label in labels.items()
            if label in preset.bones or bone.name in edited
        ]
        for holder, settings in holders:
            # Backwards, so that a joint's kind comes after its limits, and does not fill them in.
            for name, value in reversed(asdict(settings).items()):
                if value != type(settings).declared()[name].default or (
                    name in LIMITS and settings.joint != "AUTO"
                ):
                    setattr(holder, PREFIX + name, value)
                else:
                    holder.property_unset(PREFIX + name)
        if missing := sorted(preset.bones.keys() - labels.values()):
            notes.append(f"{armature.name} has no {', '.join(missing)}")
    return notes
