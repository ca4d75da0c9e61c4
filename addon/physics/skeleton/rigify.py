"""How a rig that Rigify generated is laid out. Its ORG bones are the skeleton, and FK controls move them."""

import re
from typing import Any

from mathutils.kdtree import KDTree

_MACHINERY = "ORG-", "DEF-", "MCH-", "VIS_"
_NOT_FK = re.compile(r"tweak|_ik|_parent|_master|^root$")
# With these values every control follows its parent and nothing else.
PLAIN_FK = {"IK_FK": 1.0, "FK_limb_follow": 0.0, "neck_follow": 1.0, "head_follow": 1.0, "tail_follow": 1.0}


def made(armature: Any) -> bool:
    return "rig_id" in armature.data and "root" in armature.data.bones


def movers(armature: Any) -> dict[str, str]:
    """For each deforming bone, the nearest bone of the skeleton that has a control."""
    bones, found, steered = armature.data.bones, {}, _steering(armature)
    for bone in (each for each in bones if each.use_deform):
        stems = (
            each.name.removeprefix("DEF-").removeprefix("ORG-") for each in (bone, *bone.parent_recursive)
        )
        found[bone.name] = next(
            (name for stem in stems for name in (f"ORG-{stem}", stem) if name in steered), ""
        )
    return {name: mover for name, mover in found.items() if mover}


def _steering(armature: Any) -> dict[str, str]:
    """The skeleton's bones, and the control of each."""
    bones, found = armature.data.bones, {}
    free = {
        bone.name: bone
        for bone in bones
        if not bone.name.startswith(_MACHINERY) and not _NOT_FK.search(bone.name)
    }
    heads = KDTree(len(names := list(free)))
    for index, bone in enumerate(free.values()):
        heads.insert(bone.head_local, index)
    heads.balance()
    for own in (each for each in bones if each.name.startswith("ORG-")):
        stem, way = own.name.removeprefix("ORG-"), own.tail_local - own.head_local
        named = re.sub(r"^([^.]*)", r"\1_fk", stem), re.sub(r"(\.[LR])", r"_fk\1", stem), stem
        here = (free[names[index]] for _, index, _ in heads.find_range(own.head_local, 0.01 * own.length))
        alike = (each.name for each in here if way.angle(each.tail_local - each.head_local) < 0.6)
        if control := next((each for each in (*named, *alike) if each in free), None):
            # An old-style tail points at the body, and only its controls have their heads at the joints.
            is_reversed = (
                control == stem and (free[control].head_local - own.tail_local).length < 0.01 * own.length
            )
            found[control if is_reversed else own.name] = control
    return found


def after_switches(armature: Any) -> list[str]:
    """Those, such as toes, that hang on a bone with both an IK and an FK control."""
    switched = (
        bone
        for bone in armature.pose.bones
        if [each.type for each in bone.constraints].count("COPY_TRANSFORMS") > 1
    )
    return [child.name for bone in switched for child in bone.children]


def steered(armature: Any) -> dict[str, str]:
    """The skeleton's bone for each control."""
    return {control: name for name, control in reversed(_steering(armature).items())}


def showing(armature: Any, name: str) -> str:
    """The bone whose pose is this one's. In the spine, only the deforming bones point at the next."""
    bones, deforming = armature.pose.bones, name.replace("ORG-", "DEF-", 1)
    return deforming if made(armature) and not bones[name].constraints and deforming in bones else name


def controls(armature: Any, skeleton: list[str]) -> dict[str, str]:
    """Each control to key, and the bone that it must move with. The first bone is the root."""
    bones, steering = armature.data.bones, _steering(armature)
    found = {steering[name]: name for name in reversed(skeleton) if name in steering}
    above = (each for name in found for each in bones[name].parent_recursive)
    tops = [each for each in above if not each.name.startswith(_MACHINERY) and not _NOT_FK.search(each.name)][
        -1:
    ]
    return {each.name: skeleton[0] for each in tops} | found


def offsets(armature: Any, keyed: list[str]) -> list[str]:
    """The controls that would add to those keyed."""
    bones = armature.data.bones
    beside = {child.name for name in keyed[:1] for child in bones[name].children}
    return [
        name
        for name in bones.keys()  # noqa: SIM118
        if name not in keyed and not name.startswith(_MACHINERY) and ("tweak" in name or name in beside)
    ]
