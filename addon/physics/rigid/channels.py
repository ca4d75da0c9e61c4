"""Which of an object's properties a bake keys."""

from typing import Any

from ....core.physics.skeleton.ragdoll import Ragdoll
from ....core.runtime.errors import RidgeliftError
from ...runtime import compat
from ...scene import clips
from ..skeleton import rigify


def controls_of(armature: Any, doll: Ragdoll) -> dict[str, int]:
    """The bones to key, parents first, and the link that each moves with."""
    controls = (
        rigify.controls(armature, list(doll.names))
        if rigify.made(armature)
        else {name: name for name in doll.names}
    )
    ordered = sorted(controls, key=lambda name: len(armature.data.bones[name].parent_recursive))
    return {name: doll.names.index(controls[name]) for name in ordered}


def check(target: Any, doll: Ragdoll) -> None:
    breaking = {body.link for body in doll.bodies[1:] if body.breaks_at}
    for name, link in controls_of(target, doll).items() if breaking else ():
        if link in breaking and target.data.bones[name].use_connect:
            raise RidgeliftError(
                f"{target.name}'s bone {name!r} is set to break, but no key can move it off its parent:"
                " in Edit Mode, turn off its Connected"
            )


def transform_paths(owner: Any) -> tuple[str, str, str]:
    """Of a pose bone or an object: its location, its rotation in the mode that it has, and its scale."""
    rotation = {"QUATERNION": "quaternion", "AXIS_ANGLE": "axis_angle"}.get(owner.rotation_mode, "euler")
    location, turn, scale = (
        owner.path_from_id(name) for name in ("location", f"rotation_{rotation}", "scale")
    )
    return location, turn, scale


def switches_of(target: Any, doll: Ragdoll) -> dict[str, tuple[float, ...]]:
    """What must hold during a bake, so that nothing else moves the keyed bones."""
    if target.type != "ARMATURE":
        return {each.path_from_id("influence"): (0.0,) for each in target.constraints}
    bones, controls = target.pose.bones, list(controls_of(target, doll))
    # An IK constraint moves the bones above its own too.
    solving = [
        bone
        for bone in bones
        for each in bone.constraints
        if each.type in ("IK", "SPLINE_IK") and _reaches(bone, each, controls)
    ]
    steered = [bones[name] for name in controls] + solving * (not rigify.made(target))
    found: dict[str, tuple[float, ...]] = {
        each.path_from_id("influence"): (0.0,) for bone in steered for each in bone.constraints
    }
    if not rigify.made(target):
        return found
    for name, value in rigify.PLAIN_FK.items():
        found |= {f'{bone.path_from_id()}["{name}"]': (value,) for bone in bones if name in bone}
    for name in rigify.offsets(target, controls):
        location, rotation, _ = transform_paths(bones[name])
        found[location] = 0, 0, 0
        found[rotation] = {"QUATERNION": (1, 0, 0, 0), "AXIS_ANGLE": (0, 0, 1, 0)}.get(
            bones[name].rotation_mode, (0, 0, 0)
        )
    return found


def _reaches(bone: Any, solver: Any, names: list[str]) -> bool:
    return any(each.name in names for each in bone.parent_recursive[: solver.chain_count or None])


def paths_of(target: Any, doll: Ragdoll) -> list[str]:
    owners = (
        [target.pose.bones[name] for name in controls_of(target, doll)]
        if target.type == "ARMATURE"
        else [target]
    )
    return [*(path for owner in owners for path in transform_paths(owner)), *switches_of(target, doll)]


def has_strips(target: Any) -> bool:
    animation = target.animation_data
    return bool(
        animation
        and animation.use_nla
        and any(len(each.strips) and not each.mute for each in animation.nla_tracks)
    )


def keys_tell_all(target: Any) -> bool:
    return not has_strips(target) and all(clips.is_plain(curve) for curve in compat.curves_of(target) or ())
