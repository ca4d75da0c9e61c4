"""Storing a dense soft body's bake as an armature, which takes far less room than shape keys would.

The cage is the coarse mesh of cells that was simulated. Each of its nodes becomes a bone, under a root bone
that has the body's rigid motion. A `Bones` clip holds the bones and their keys in metres, the root first. Its
`shifts` are the bones' translations by frame, and its `turns` are their quaternions. `changes` logs each
edit, and rolls all of them back unless it is committed.
"""

from typing import Any

import bmesh
import bpy
import numpy as np

from ....core.physics.soft.clips import Bones
from ....core.runtime.arrays import Floats
from ...runtime.transaction import Transaction
from ...scene import clips, coordinates, objects, records
from .names import BONE_PREFIX, ROOT_BONE
from .originals import RIG_KIND

_MIN_WEIGHT = 1e-6  # A vertex is left out of a bone's group at this weight or less.


def add(context: Any, changes: Transaction, target: Any, clip: Bones, first_frame: int) -> Any:
    """Skin a mesh object to a new armature that plays the clip, and return the Armature modifier."""
    units = coordinates.units_per_metre(context.scene)
    name = f"{target.name} Cage"
    armature = changes.track_new(bpy.data.armatures.new(name), name)
    armature.display_type = "STICK"
    rig = changes.track_new(bpy.data.objects.new(name, armature), name)
    link(target, rig)
    rig.location = clip.heads[0] * units

    bone_names = [ROOT_BONE, *(f"{BONE_PREFIX}{number}" for number in range(1, len(clip.heads)))]
    _add_bones(context, rig, bone_names, (clip.heads - clip.heads[0]) * units, clip.length * units)
    _add_weights(target, bone_names, clip)
    clips.assign(rig, changes.track_new(bpy.data.actions.new(""), f"{target.name} Soft Body"))
    _key_bones(rig, bone_names, clip, first_frame, units)
    return attach(changes, target, rig)


def link(target: Any, rig: Any) -> None:
    """Put a rig in the local collections of its mesh object."""
    for collection in target.users_collection:
        if not collection.library:
            collection.objects.link(rig)


def attach(changes: Transaction, target: Any, rig: Any) -> Any:
    """Parent a mesh object to its rig and let that deform it, and return the Armature modifier."""
    _parent_to_rig(changes, target, rig)
    modifier = changes.add_modifier(target, "Soft Body Cage", "ARMATURE")
    modifier.object = rig
    return modifier


def _add_bones(context: Any, rig: Any, names: list[str], heads: Floats, length: float) -> None:
    """Add the root bone and its hidden children. Each points along Y, so that its axes are the world's.

    This goes through Edit Mode, and restores the selection afterwards.
    """
    layer_objects = context.view_layer.objects
    was_selected = list(layer_objects.selected)
    was_active = layer_objects.active
    objects.select_only(context, [rig])
    bpy.ops.object.mode_set(mode="EDIT")
    node_collection = rig.data.collections.new("Nodes")
    root = None
    for name, head in zip(names, heads, strict=True):
        bone = rig.data.edit_bones.new(name)
        bone.head = head
        bone.tail = head + (0, length, 0)
        bone.parent = root
        if root:
            node_collection.assign(bone)
        else:
            root = bone
    bpy.ops.object.mode_set(mode="OBJECT")
    node_collection.is_visible = False
    rig.select_set(False)
    for selected in was_selected:
        selected.select_set(True)
    layer_objects.active = was_active


def _add_weights(target: Any, bone_names: list[str], clip: Bones) -> None:
    """Add a vertex group with the clip's weights for each bone that moves some vertex."""
    group_of_bone = np.zeros(len(bone_names), int)
    for bone in np.unique(clip.bones):
        group_of_bone[bone] = target.vertex_groups.new(name=bone_names[bone]).index
    editable: Any = bmesh.new()
    editable.from_mesh(target.data)
    layer = editable.verts.layers.deform.verify()
    for vertex, groups, weights in zip(
        editable.verts, group_of_bone[clip.bones].tolist(), clip.weights.tolist(), strict=True
    ):
        weight_by_group = vertex[layer]
        for group, weight in zip(groups, weights, strict=True):
            if weight > _MIN_WEIGHT:
                weight_by_group[group] = weight
    editable.to_mesh(target.data)
    editable.free()


def _key_bones(rig: Any, bone_names: list[str], clip: Bones, first_frame: int, units: float) -> None:
    """Key every bone's location, and the rotation of those that rotate. `units` are the scene's per metre."""
    for bone, name in enumerate(bone_names):
        keyed_rows = np.flatnonzero(clip.is_keyed[:, bone])
        locations = clips.Channel(first_frame, clip.shifts[:, bone] * units, rows=keyed_rows)
        clips.overwrite(rig, f'pose.bones["{name}"].location', locations)
        if bone in clip.turns:
            rotations = clips.Channel(first_frame, clip.turns[bone])
            clips.overwrite(rig, f'pose.bones["{name}"].rotation_quaternion', rotations)


def _parent_to_rig(changes: Transaction, target: Any, rig: Any) -> None:
    """Parent the mesh to the rig without moving it, as exporters expect, and record its earlier parent."""
    records.write(
        rig,
        RIG_KIND,
        matrix=np.ravel(rig.matrix_basis).tolist(),
        inverse=np.ravel(target.matrix_parent_inverse).tolist(),
        parent_type=target.parent_type,
        parent_bone=target.parent_bone,
        **({"parent": target.parent} if target.parent else {}),
    )
    parent_inverse = rig.matrix_basis.inverted() @ target.matrix_world @ target.matrix_basis.inverted_safe()
    changes.set_parent(target, rig, "OBJECT", bone="", inverse=parent_inverse)
