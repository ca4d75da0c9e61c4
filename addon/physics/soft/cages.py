"""A dense jelly's cage as an armature, which stores far less than its vertices would."""

from typing import Any

import bmesh
import bpy
import numpy as np

from ....core.physics.soft.clips import Bones
from ...runtime.transaction import Transaction
from ...scene import clips, coordinates, objects, records
from .originals import BONE, RIG_KIND, ROOT


def add(context: Any, changes: Transaction, target: Any, clip: Bones, first_frame: int) -> Any:
    """Returns the modifier."""
    units, name = coordinates.units_per_metre(context.scene), f"{target.name} Cage"
    rig = changes.track_new(
        bpy.data.objects.new(name, changes.track_new(bpy.data.armatures.new(name), name)), name
    )
    for collection in (each for each in target.users_collection if not each.library):
        collection.objects.link(rig)
    rig.location, rig.data.display_type = clip.heads[0] * units, "STICK"
    names = [ROOT, *(f"{BONE}{number}" for number in range(1, len(clip.heads)))]
    _add_bones(context, rig, names, (clip.heads - clip.heads[0]) * units, clip.length * units)
    _weigh(target, names, clip)
    clips.assign(rig, changes.track_new(bpy.data.actions.new(""), f"{target.name} Soft Body"))
    for at, bone in enumerate(names):
        shifts = clips.Channel(
            first_frame, clip.shifts[:, at] * units, rows=np.flatnonzero(clip.is_keyed[:, at])
        )
        clips.overwrite(rig, f'pose.bones["{bone}"].location', shifts)
        if at in clip.turns:
            clips.overwrite(
                rig, f'pose.bones["{bone}"].rotation_quaternion', clips.Channel(first_frame, clip.turns[at])
            )

    records.write(
        rig,
        RIG_KIND,
        matrix=np.ravel(rig.matrix_basis).tolist(),
        inverse=np.ravel(target.matrix_parent_inverse).tolist(),
        parent_type=target.parent_type,
        parent_bone=target.parent_bone,
        **({"parent": target.parent} if target.parent else {}),
    )
    # Exporters want a skin to be its armature's child.
    inverse = rig.matrix_basis.inverted() @ target.matrix_world @ target.matrix_basis.inverted_safe()
    changes.set_parent(target, rig, "OBJECT", "", inverse)
    modifier = changes.add_modifier(target, "Soft Body Cage", "ARMATURE")
    modifier.object = rig
    return modifier


def _add_bones(context: Any, rig: Any, names: list[str], heads: Any, length: float) -> None:
    """Each points along Y, so that its axes are the world's."""
    layer = context.view_layer.objects
    selected, active = list(layer.selected), layer.active
    objects.select_only(context, [rig])
    bpy.ops.object.mode_set(mode="EDIT")
    nodes, root = rig.data.collections.new("Nodes"), None
    for name, head in zip(names, heads, strict=True):
        bone = rig.data.edit_bones.new(name)
        bone.head, bone.tail, bone.parent = head, head + (0, length, 0), root
        if root:
            nodes.assign(bone)
        root = root or bone
    bpy.ops.object.mode_set(mode="OBJECT")
    nodes.is_visible = False
    rig.select_set(False)
    for each in selected:
        each.select_set(True)
    layer.active = active


def _weigh(target: Any, names: list[str], clip: Bones) -> None:
    groups = np.zeros(len(names), int)
    for bone in np.unique(clip.bones):
        groups[bone] = target.vertex_groups.new(name=names[bone]).index
    editing: Any = bmesh.new()
    editing.from_mesh(target.data)
    layer = editing.verts.layers.deform.verify()
    for vertex, bones, weights in zip(
        editing.verts, groups[clip.bones].tolist(), clip.weights.tolist(), strict=True
    ):
        held = vertex[layer]
        for bone, weight in zip(bones, weights, strict=True):
            if weight > 1e-6:
                held[bone] = weight
    editing.to_mesh(target.data)
    editing.free()
