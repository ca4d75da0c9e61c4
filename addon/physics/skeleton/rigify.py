"""The layout of a rig that Rigify generated.

Its ORG- bones are the skeleton that a ragdoll is fitted to. They cannot be keyed, since constraints tie them
to the controls, so a bake keys the FK controls. The DEF- bones deform the skin, and the MCH- bones are
mechanism. Bones are given and returned by name.
"""

import re
from typing import Any

from mathutils.kdtree import KDTree

_NON_CONTROL_PREFIXES = "ORG-", "DEF-", "MCH-", "VIS_"
_NOT_FK = re.compile(r"tweak|_ik|_parent|_master|^root$")
_SAME_POSITION = 0.01  # of a bone's length
_SAME_DIRECTION = 0.6  # radians
# With these values of the rig's custom properties, every control follows its parent and nothing else.
PLAIN_FK = {"IK_FK": 1.0, "FK_limb_follow": 0.0, "neck_follow": 1.0, "head_follow": 1.0, "tail_follow": 1.0}


def is_generated(armature: Any) -> bool:
    """Return whether Rigify generated the armature."""
    return "rig_id" in armature.data and "root" in armature.data.bones


def skeleton_bones_by_deformer(armature: Any) -> dict[str, str]:
    """Return for each deforming bone the nearest bone of the skeleton that has a control."""
    controlled = _controls_by_bone(armature)
    skeleton_bones = {}
    for bone in (bone for bone in armature.data.bones if bone.use_deform):
        stems = (
            ancestor.name.removeprefix("DEF-").removeprefix("ORG-")
            for ancestor in (bone, *bone.parent_recursive)
        )
        candidates = (bone.name, *(name for stem in stems for name in (f"ORG-{stem}", stem)))
        if nearest := next((name for name in candidates if name in controlled), None):
            skeleton_bones[bone.name] = nearest
    return skeleton_bones


def _is_fk_control(bone: Any) -> bool:
    """Return whether a bone is a forward kinematics control, going by its name."""
    return not bone.name.startswith(_NON_CONTROL_PREFIXES) and not _NOT_FK.search(bone.name)


def _controls_by_bone(armature: Any) -> dict[str, str]:
    """Return the FK control of each skeleton bone: one named after it, or else one that lies on it."""
    bones = armature.data.bones
    fk_controls = {bone.name: bone for bone in bones if _is_fk_control(bone)}
    names = list(fk_controls)
    heads = KDTree(len(names))
    for index, control in enumerate(fk_controls.values()):
        heads.insert(control.head_local, index)
    heads.balance()

    controls = {}
    for bone in (bone for bone in bones if bone.name.startswith("ORG-")):
        stem = bone.name.removeprefix("ORG-")
        direction = bone.tail_local - bone.head_local
        radius = _SAME_POSITION * bone.length
        # For example, spine.001 has spine_fk.001, and f_index.01.L might have f_index.01_fk.L.
        by_name = re.sub(r"^([^.]*)", r"\1_fk", stem), re.sub(r"(\.[LR])", r"_fk\1", stem), stem
        at_head = (fk_controls[names[index]] for _, index, _ in heads.find_range(bone.head_local, radius))
        by_position = (
            other.name
            for other in at_head
            if direction.angle(other.tail_local - other.head_local) < _SAME_DIRECTION
        )
        if name := next((name for name in (*by_name, *by_position) if name in fk_controls), None):
            # An old-style tail points at the body, and only its controls have their heads at the joints.
            is_reversed = name == stem and (fk_controls[name].head_local - bone.tail_local).length < radius
            controls[name if is_reversed else bone.name] = name
    # The bones of a chain that was added after generating the rig are their own controls.
    for first in (bone.bone for bone in armature.pose.bones if bone.ridgelift_chain):
        if _is_added(first) and first.name not in controls.values():
            added = (bone.name for bone in (first, *first.children_recursive))
            controls |= {name: name for name in added}
    return controls


def _is_added(bone: Any) -> bool:
    """Return whether a bone deforms, or has a child that does, and no generated bone shares its name."""
    stem = re.sub(r"\.\d+$", "", bone.name.removeprefix("DEF-"))
    bones = bone.id_data.bones
    is_generated_bone = bone.name.startswith(("ORG-", "MCH-")) or f"ORG-{stem}" in bones
    is_generated_bone |= f"ORG-{bone.name.removeprefix('DEF-')}" in bones
    return not is_generated_bone and any(each.use_deform for each in (bone, *bone.children))


def skeleton_bone_of(bone: Any) -> Any:
    """Return the pose bone of the skeleton that a control or a deforming bone goes with, or else itself."""
    armature = bone.id_data
    if not is_generated(armature) or _is_added(bone.bone):
        return bone
    names = skeleton_bones_by_control(armature) | skeleton_bones_by_deformer(armature)
    return armature.pose.bones[names.get(bone.name, bone.name)]


def tweaks_below(armature: Any, controls: list[str]) -> list[str]:
    """Return the tweak controls that hang on any of these controls."""
    tweaks = (bone for bone in armature.data.bones if "tweak" in bone.name)
    return [
        bone.name
        for bone in tweaks
        if not bone.name.startswith(_NON_CONTROL_PREFIXES)
        and any(above.name in controls for above in bone.parent_recursive)
    ]


def children_of_switches(armature: Any) -> list[str]:
    """Return the bones, such as toes, whose parent switches between an IK and an FK control."""
    switched = (
        bone
        for bone in armature.pose.bones
        if [constraint.type for constraint in bone.constraints].count("COPY_TRANSFORMS") > 1
    )
    return [child.name for bone in switched for child in bone.children]


def skeleton_bones_by_control(armature: Any) -> dict[str, str]:
    """Return the skeleton bone that each FK control moves, or the first if it moves several."""
    return {control: name for name, control in reversed(_controls_by_bone(armature).items())}


def bone_to_sample(armature: Any, name: str) -> str:
    """Return the bone to read a skeleton bone's pose from.

    That is the bone itself, except in Rigify's spine, where only the deforming bones point at the next joint.
    """
    bones = armature.pose.bones
    deforming = name.replace("ORG-", "DEF-", 1)
    return (
        deforming if is_generated(armature) and not bones[name].constraints and deforming in bones else name
    )


def controls_to_key(armature: Any, skeleton: list[str]) -> dict[str, str]:
    """Return each control to key, with the skeleton bone that it moves with. `skeleton` begins at the root.

    The first is the control above them all, such as the torso, if there is one. It moves with the root.
    """
    bones = armature.data.bones
    by_bone = _controls_by_bone(armature)
    keyed = {by_bone[name]: name for name in reversed(skeleton) if name in by_bone}
    ancestors = [bone.name for name in keyed for bone in bones[name].parent_recursive if _is_fk_control(bone)]
    return dict.fromkeys(ancestors[-1:], skeleton[0]) | keyed


def offset_controls(armature: Any, keyed: list[str]) -> list[str]:
    """Return the controls whose poses would add to the keyed ones: the tweaks, and the torso's children."""
    bones = armature.data.bones
    under_torso = {child.name for name in keyed[:1] for child in bones[name].children}
    return [
        bone.name
        for bone in bones
        if bone.name not in keyed
        and not bone.name.startswith(_NON_CONTROL_PREFIXES)
        and ("tweak" in bone.name or bone.name in under_torso)
    ]
