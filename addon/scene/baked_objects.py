"""Adding and animating the objects that a bake brings with it: cameras, skis and rigged figures.

Positions are in metres and rotations are quaternions, with a row for each frame from the scene's first. A
bake's subject is what it was made from: an object, or a file's path. Repeating the bake uses its objects
again. Each object's record, a custom property, says which bake added it. A clip is a baked action, and
`units` is the number of scene units in a metre. `outputs.earlier_object` gives the last bake's object, or
None if the user has changed it.
"""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...core.geometry.rigged_models import SCALE, TRANSLATION, RiggedMesh, Skeleton
from ...core.runtime.arrays import Floats
from . import clips, coordinates, finishes, objects, outputs, records, timeline

_CAMERA_CLIP = 0.1, 50_000  # metres
_DEFAULT_FOCAL_LENGTH = 22  # mm


def bake_camera(
    context: Any,
    subject: Any,
    name: str,
    positions: Floats,
    rotations: Floats,
    focal_length: float = _DEFAULT_FOCAL_LENGTH,
) -> bpy.types.Object:
    """Return a camera that is keyed along this path."""
    units = coordinates.units_per_metre(context.scene)
    if not (camera := outputs.earlier_object(context.scene, name, subject)):
        data: Any = bpy.data.cameras.new(name)
        data.lens = focal_length
        data.clip_start, data.clip_end = (distance * units for distance in _CAMERA_CLIP)
        camera = objects.add(context, name, data)
        outputs.mark_object(context.scene, camera, name, subject)
    _animate(context, camera, {"location": positions * units, "rotation_quaternion": rotations})
    return camera


def bake_prop(
    context: Any, subject: Any, name: str, model: RiggedMesh, positions: Floats, rotations: Floats
) -> None:
    """Key a mesh object with this model along a path."""
    units = coordinates.units_per_metre(context.scene)
    if not (prop := outputs.earlier_object(context.scene, name, subject)):
        prop = add_model(context, name, model, units)
        outputs.mark_object(context.scene, prop, name, subject)
    _animate(context, prop, {"location": positions * units, "rotation_quaternion": rotations})


def leave_with_kept_figure(
    context: Any, subject: Any, name: str, skeleton: Skeleton, companions: list[str]
) -> None:
    """If the user has kept the last bake's figure, let the objects that go with it keep their clips too.

    `name` is the figure's, and `companions` are the names of those objects, such as its skis. Their records
    are erased, so that the next bake adds new objects and leaves these alone.
    """
    scene = context.scene
    is_reusable = _is_intact(outputs.earlier_object(scene, name, subject), skeleton)
    if is_reusable or not outputs.made_for(scene, name, subject):
        return
    for part in (name, *companions):
        for kept in outputs.made_for(scene, part, subject):
            records.erase(kept)


def _is_intact(rig: Any, skeleton: Skeleton) -> bool:
    """Return whether there is a rig, and it still has its skin and all the skeleton's bones."""
    return bool(rig and rig.children and all(bone in rig.pose.bones for bone in skeleton.names))


def bake_figure(
    context: Any, subject: Any, name: str, model: RiggedMesh, skeleton: Skeleton, poses: Floats
) -> bpy.types.Object:
    """Return a keyed rig with its skin.

    `poses` are (frames, bones, 8): a quaternion, then a scale in the column SCALE, and a translation from the
    column TRANSLATION on. The root's pose moves the object.
    """
    units = coordinates.units_per_metre(context.scene)
    rig = outputs.earlier_object(context.scene, name, subject)
    if _is_intact(rig, skeleton):
        for pose_bone in (rig.pose.bones[bone] for bone in skeleton.names[1:]):
            # The last bake may have keyed a channel that this one leaves at rest.
            pose_bone.rotation_mode = "QUATERNION"
            pose_bone.matrix_basis = Matrix()
    else:
        if rig:
            records.erase(rig)  # The user has changed it, so it is theirs.
        rig = add_rigged(context, name, model, skeleton)
        outputs.mark_object(context.scene, rig, name, subject)
    channels = {"location": poses[:, 0, TRANSLATION:] * units, "rotation_quaternion": poses[:, 0, :SCALE]}
    for bone, bone_name in list(enumerate(skeleton.names))[1:]:
        pose = poses[:, bone]
        path = f'pose.bones["{bone_name}"]'
        # A pose is in the armature's axes, and a bone's keys are in its own.
        rest = np.array(rig.data.bones[bone_name].matrix_local)[:3, :3]
        channels[f"{path}.rotation_quaternion"] = np.column_stack([pose[:, 0], pose[:, 1:SCALE] @ rest])
        if (pose[:, SCALE] != 1).any():
            channels[f"{path}.scale"] = pose[:, [SCALE] * 3]
        if pose[:, TRANSLATION:].any():
            channels[f"{path}.location"] = pose[:, TRANSLATION:] @ rest * units
    _animate(context, rig, channels)
    return rig


def add_rigged(context: Any, name: str, model: RiggedMesh, skeleton: Skeleton) -> Any:
    """Return a new armature object, with the model as its skin."""
    units = coordinates.units_per_metre(context.scene)
    rig = _add_rig(context, name, skeleton, units)
    _add_skin(context, rig, model, skeleton, units)
    return rig


def _animate(context: Any, target: bpy.types.Object, channels: dict[str, Floats]) -> None:
    """Replace the object's clip with these values by data path, and lengthen the scene to hold it."""
    scene = context.scene
    target.rotation_mode = "QUATERNION"
    first = timeline.first_frame(scene)
    clips.write(target, target.name, first, channels)
    records.write(outputs.action_of(target), "clip")
    # This removes the last bake's action, unless the user has made it their own.
    outputs.replace_earlier(target, "Clip", target.name)
    timeline.extend_to(scene, first + len(channels["location"]) - 1)


def _add_rig(context: Any, name: str, skeleton: Skeleton, units: float) -> Any:
    """Return a new armature object with the skeleton's bones. It becomes the only selected object."""
    rig: Any = objects.add(context, name, bpy.data.armatures.new(name))
    rig.data.display_type = "STICK"
    objects.select_only(context, [rig])
    bpy.ops.object.mode_set(mode="EDIT")
    for number, bone_name in enumerate(skeleton.names):
        bone = rig.data.edit_bones.new(bone_name)
        bone.head, bone.tail = skeleton.heads[number] * units, skeleton.tails[number] * units
        if (parent := skeleton.parents[number]) >= 0:
            bone.parent = rig.data.edit_bones[skeleton.names[parent]]
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def add_model(context: Any, name: str, model: RiggedMesh, units: float) -> Any:
    """Return a new mesh object with vertex colours, which is no collider. A metre is this many `units`."""
    mesh = bpy.data.meshes.new(name)
    finishes.fill_mesh(mesh, model, units)
    added: Any = objects.add(context, mesh.name, mesh)
    added.ridgelift.collides = "NEVER"
    return added


def _add_skin(
    context: Any, rig: bpy.types.Object, model: RiggedMesh, skeleton: Skeleton, units: float
) -> None:
    """Add the model as the rig's child, with a vertex group for each bone."""
    skin = add_model(context, f"{rig.name} Mesh", model, units)
    skin.parent = rig
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    bones, weights = model.influences
    for number, name in enumerate(skeleton.names):
        group = skin.vertex_groups.new(name=name)
        vertices, influences = np.nonzero((bones == number) & (weights > 0))
        for vertex, weight in zip(vertices.tolist(), weights[vertices, influences].tolist(), strict=True):
            group.add((vertex,), weight, "REPLACE")
