"""Which data paths a rigid-body bake keys.

It keys the transforms of a prop, or of the bones that pose a character's ragdoll (its controls). It also keys
switches: constant values, such as a constraint's influence of 0, that stop anything else from moving those.
`target` is the Blender object: an armature or a prop. A ragdoll's links are the bones in `ragdoll.names`. In
a Rigify rig, the controls are other bones than the links.
"""

from typing import Any

from ....core.physics.skeleton.ragdoll import Ragdoll
from ....core.runtime.errors import RidgeliftError
from ...runtime import compat
from ...scene import clips
from ..skeleton import rigify

_ROTATION_PROPERTIES = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
_IDENTITY_ROTATIONS = {"QUATERNION": (1, 0, 0, 0), "AXIS_ANGLE": (0, 0, 1, 0)}


def controls_of(armature: Any, ragdoll: Ragdoll) -> dict[str, int]:
    """Return the bones to key, parents first, each with the index in `ragdoll.names` of the bone it poses."""
    if rigify.is_generated(armature):
        controls = rigify.controls_to_key(armature, list(ragdoll.names))
    else:
        controls = {name: name for name in ragdoll.names}
    if ragdoll.keys_only_chains:
        swinging = {ragdoll.names[link] for link in ragdoll.chain_links}
        controls = {name: bone for name, bone in controls.items() if bone in swinging}
    ordered = sorted(controls, key=lambda name: len(armature.data.bones[name].parent_recursive))
    return {name: ragdoll.names.index(controls[name]) for name in ordered}


def check_breakable(target: Any, ragdoll: Ragdoll) -> None:
    """Raise an error if a bone that is set to break off is Connected, since keys cannot move such a bone."""
    breaking = {body.link for body in ragdoll.bodies[1:] if body.breaks_at}
    if not breaking:
        return
    for name, link in controls_of(target, ragdoll).items():
        if link in breaking and target.data.bones[name].use_connect:
            raise RidgeliftError(
                f"{target.name}'s bone {name!r} is set to break, but no key can move it off its parent:"
                " in Edit Mode, turn off its Connected"
            )


def transform_paths(owner: Any) -> tuple[str, str, str]:
    """Return the paths of a pose bone's or an object's location, rotation in its present mode, and scale."""
    rotation = _ROTATION_PROPERTIES.get(owner.rotation_mode, "rotation_euler")
    return owner.path_from_id("location"), owner.path_from_id(rotation), owner.path_from_id("scale")


def switches_of(target: Any, ragdoll: Ragdoll) -> dict[str, tuple[float, ...]]:
    """Return the values, by data path, that must hold so that only its keys move the object or its bones."""
    if target.type != "ARMATURE":
        return _constraints_off([target])
    bones = target.pose.bones
    controls = list(controls_of(target, ragdoll))
    keyed_bones = [bones[name] for name in controls]
    if not rigify.is_generated(target):
        return _constraints_off(keyed_bones + [bone for bone in bones if _has_ik_on(bone, controls)])
    switches = _constraints_off(keyed_bones)
    if ragdoll.keys_only_chains:
        return switches | _at_rest(target, rigify.tweaks_below(target, controls))
    # These custom properties make each control follow its parent and nothing else.
    for name, value in rigify.PLAIN_FK.items():
        switches |= {f'{bone.path_from_id()}["{name}"]': (value,) for bone in bones if name in bone}
    # Controls whose poses would add to the keyed ones, such as tweaks, are held at rest.
    return switches | _at_rest(target, rigify.offset_controls(target, controls))


def _at_rest(armature: Any, names: list[str]) -> dict[str, tuple[float, ...]]:
    """Return no location and no rotation, by data path, for each of these bones."""
    switches: dict[str, tuple[float, ...]] = {}
    for bone in (armature.pose.bones[name] for name in names):
        location, rotation, _ = transform_paths(bone)
        switches[location] = 0, 0, 0
        switches[rotation] = _IDENTITY_ROTATIONS.get(bone.rotation_mode, (0, 0, 0))
    return switches


def _constraints_off(owners: list[Any]) -> dict[str, tuple[float, ...]]:
    """Return an influence of 0, by data path, for each constraint of these objects or pose bones."""
    return {
        constraint.path_from_id("influence"): (0.0,) for owner in owners for constraint in owner.constraints
    }


def _has_ik_on(bone: Any, names: list[str]) -> bool:
    """Return whether the chain of one of the bone's IK constraints includes an ancestor with such a name."""
    return any(
        ancestor.name in names
        for constraint in bone.constraints
        if constraint.type in ("IK", "SPLINE_IK")
        for ancestor in bone.parent_recursive[: constraint.chain_count or None]
    )


def paths_of(target: Any, ragdoll: Ragdoll) -> list[str]:
    """Return every data path that a bake of this object may key."""
    if target.type == "ARMATURE":
        owners = [target.pose.bones[name] for name in controls_of(target, ragdoll)]
    else:
        owners = [target]
    return [*(path for owner in owners for path in transform_paths(owner)), *switches_of(target, ragdoll)]


def has_plain_keys(target: Any) -> bool:
    """Return whether only its action's keys animate it: no NLA strip, F-curve modifier or extrapolation."""
    animation = target.animation_data
    tracks = animation.nla_tracks if animation and animation.use_nla else ()
    if any(len(track.strips) and not track.mute for track in tracks):
        return False
    return all(clips.is_plain(curve) for curve in compat.fcurves_of(target) or ())
