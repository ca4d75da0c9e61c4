"""Choosing which of a scene's objects the command `bake` simulates.

A character is an armature that walks or falls, a prop is a loose rigid object, and a soft body is
a mesh. A take is the action that an earlier bake gave a character or a prop.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from fnmatch import fnmatchcase
from typing import Any

from ..addon.physics.rigid import bake_actions, selection
from ..addon.physics.soft import originals, reading, resuming, site_nets
from ..addon.physics.world.selections import Selection, walks
from ..addon.runtime.overrides import all_overridden
from ..addon.scene import records, timeline
from ..core.physics.skeleton.settings import PREFIX, BulkSettings, MotionSettings
from ..core.runtime.errors import RidgeliftError

_MAX_NAMES_IN_ERROR = 20


def choose_targets(context: Any, rig_names: Sequence[str], soft_names: Sequence[str]) -> Selection:
    """Return the objects to bake, given the names or patterns of --rig and --soft.

    Naming only armatures leaves the soft bodies alone, and naming only soft bodies leaves the characters and
    props alone. With no names, the scene's own settings and its selection decide.
    """
    visible = [obj for obj in context.view_layer.objects if obj.visible_get()]
    # The rig that a soft bake made for its mesh is not a character.
    armatures = [
        obj for obj in visible if obj.type == "ARMATURE" and not records.is_a(obj, originals.RIG_KIND)
    ]
    # A piste's nets are baked with whatever reaches them. A curve must be named in full, or marked soft.
    meshes = [obj for obj in visible if obj.type == "MESH" and not site_nets.is_net(obj)]
    meshes += [
        obj for obj in visible if obj.type == "CURVE" and (obj.name in soft_names or reading.is_marked(obj))
    ]
    if rig_names or soft_names:
        targets = Selection(
            characters=_matching(armatures, rig_names, "armature"),
            soft_bodies=_matching(meshes, soft_names, "mesh"),
            props=selection.props_to_bake(context) if rig_names else [],
        )
    else:
        targets = _default_targets(context, armatures, meshes)
    if not targets.objects:
        raise RidgeliftError("it has no visible armature and no loose prop, and no mesh is soft or selected")
    return targets


def last_start_frame(objects: list[Any]) -> int:
    """Return the frame at which the last bake began: the earliest start of the objects' takes, or else 0."""
    starts = (
        timeline.timeline_frame(obj.users_scene[0], record["start"])
        for obj in objects
        if (record := bake_actions.record_of(obj))
    )
    return min(starts, default=0)


def all_start_at(scene: Any, soft_bodies: Sequence[Any], start: int) -> bool:
    """Return whether the soft bodies' bakes began at this frame, where 0 is the scene's first.

    Bodies that have no bake begin with the scene.
    """
    first = min(resuming.first_frames(soft_bodies), default=timeline.first_frame(scene))
    return not start or first >= timeline.animation_frame(scene, start)


def as_chosen(characters: Sequence[Any], soft_bodies: Sequence[Any]) -> AbstractContextManager[None]:
    """Mark the soft bodies as soft, and return a context in which characters that have a bake fall from it.

    Without the mark, a skin would stand for its character.
    """
    for body in soft_bodies:
        body.ridgelift_soft_kind = body.ridgelift_soft_kind
    baked = [rig for rig in bake_actions.baked_among(list(characters)) if rig.ridgelift_walk_when == "AUTO"]
    return all_overridden(list(filter(walks, baked)), "ridgelift_walk_when", "NEVER")


def soft_bakes(context: Any) -> dict[int, Any]:
    """Return the objects that have a soft bake, by the session_uid of its mesh, which a new bake changes."""
    return {each.data.session_uid: each for each in filter(originals.is_baked, context.view_layer.objects)}


def _default_targets(context: Any, armatures: list[Any], meshes: list[Any]) -> Selection:
    """Return the objects to bake when the command names none."""
    props = selection.props_to_bake(context)
    soft_bodies = list(filter(reading.is_marked, meshes))  # those with a soft bake or a soft setting
    if soft_bodies:  # Beside them, a rig is more likely there to carry them than to fall.
        characters = list(filter(_is_ragdoll, armatures))
    else:
        characters = selection.chosen_rigs(context) or armatures  # the selected ones, or else all
    if not (characters or props or soft_bodies):
        soft_bodies = reading.selected_bodies(context)
    return Selection(characters, props=props, soft_bodies=soft_bodies)


def _is_ragdoll(armature: Any) -> bool:
    """Return whether an armature has been baked before, walks, or has had a ragdoll setting changed."""
    names = (PREFIX + name for group in (MotionSettings, BulkSettings) for name in group.declared())
    return (
        bool(bake_actions.record_of(armature)) or walks(armature) or any(map(armature.is_property_set, names))
    )


def _matching(candidates: list[Any], names: Sequence[str], kind: str) -> list[Any]:
    """Return the objects that the names stand for, once each. A name that no object has is a pattern."""
    objects = []
    for name in names:
        exact = [obj for obj in candidates if obj.name == name]
        matches = exact or [obj for obj in candidates if fnmatchcase(obj.name, name)]
        if not matches:
            others = ", ".join(obj.name for obj in candidates[:_MAX_NAMES_IN_ERROR]) or "none at all"
            raise RidgeliftError(f"it has no visible {kind} named {name!r}, but {others}")
        objects += matches
    return list(dict.fromkeys(objects))
