"""A baked flight's objects: a camera, or a rigged hawk."""

from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.flight import models
from .. import compat
from . import attributes, clips, objects, records, survey
from .nodes import Nodes, srgb


def add_camera(context: Any, name: str, places: Floats, turns: Floats) -> bpy.types.Object:
    lens: Any = bpy.data.cameras.new(name)
    units = survey.units_per_metre(context.scene)
    lens.lens, lens.clip_start, lens.clip_end = 22, 0.1 * units, 50_000 * units
    camera = objects.add(context, name, lens)
    _animate(context, camera, {"location": places * units, "rotation_quaternion": turns})
    return camera


def add_hawk(context: Any, name: str, places: Floats, poses: Floats) -> bpy.types.Object:
    """`poses` are by frame and bone, as `posing` gives them."""
    units = survey.units_per_metre(context.scene)
    turns, scales = poses[..., : models.SCALE], poses[..., [models.SCALE] * 3]
    rig = _add_rig(context, name, units)
    _add_skin(context, rig, units)
    channels = {"location": places * units, "rotation_quaternion": turns[:, models.TRUNK]}
    for bone, bone_name in list(enumerate(models.BONE_NAMES))[1:]:
        rest = np.array(rig.data.bones[bone_name].matrix_local)[:3, :3]
        own = np.column_stack([turns[:, bone, 0], turns[:, bone, 1:] @ rest])
        channels[f'pose.bones["{bone_name}"].rotation_quaternion'] = own
        if bone in (models.LEFT_WING, models.RIGHT_WING):
            channels[f'pose.bones["{bone_name}"].scale'] = scales[:, bone]
    _animate(context, rig, channels)
    return rig


def _animate(context: Any, target: bpy.types.Object, channels: dict[str, Floats]) -> None:
    scene, target.rotation_mode = context.scene, "QUATERNION"
    clips.write(target, target.name, scene.frame_start, channels)
    scene.frame_end = max(scene.frame_end, scene.frame_start + len(channels["location"]) - 1)


def _add_rig(context: Any, name: str, units: float) -> Any:
    rig: Any = objects.add(context, name, bpy.data.armatures.new(name))
    rig.data.display_type = "STICK"
    objects.select_only(context, [rig])
    bpy.ops.object.mode_set(mode="EDIT")
    for number, bone_name in enumerate(models.BONE_NAMES):
        bone = rig.data.edit_bones.new(bone_name)
        bone.head, bone.tail = models.BONE_HEADS[number] * units, models.BONE_TAILS[number] * units
        if (parent := models.BONE_PARENTS[number]) >= 0:
            bone.parent = rig.data.edit_bones[models.BONE_NAMES[parent]]
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def _add_skin(context: Any, rig: bpy.types.Object, units: float) -> None:
    model, mesh = models.hawk(), bpy.data.meshes.new(f"{rig.name} Mesh")
    mesh.from_pydata((model.vertices * units).tolist(), [], model.faces.tolist())
    attributes.write(mesh, "Plumage", "BYTE_COLOR", model.colours)
    mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = "Plumage"
    mesh.materials.append(_plumage())
    skin: Any = objects.add(context, mesh.name, mesh)
    skin.parent, skin.ridgelift.collides = rig, "NEVER"
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    for number, name in enumerate(models.BONE_NAMES):
        skin.vertex_groups.new(name=name).add(np.flatnonzero(model.bones == number).tolist(), 1, "REPLACE")


def _plumage() -> bpy.types.Material:
    if not (material := records.find(bpy.data.materials, "plumage")):
        material = bpy.data.materials.new("Hawk Plumage")
        records.write(material, "plumage")
        material.diffuse_color = srgb("7A5636")
        nodes = Nodes(compat.node_tree_of(material))
        nodes.finish_matte({"Base Color": nodes.add("ShaderNodeVertexColor", layer_name="Plumage")[0]})
    return material
