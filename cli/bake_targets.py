"""Choosing which of a scene's objects the command `bake` simulates.

A character is an armature that is simulated as a ragdoll, a prop is a loose rigid object, and a soft body is
a mesh. A take is the action that an earlier bake gave a character or a prop.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ..addon.physics.rigid import bake_actions, selection
from ..addon.physics.soft import originals, reading
from ..addon.scene import records, timeline
from ..core.physics.skeleton.settings import PREFIX, BulkSettings, MotionSettings
from ..core.runtime.errors import RidgeliftError

_MAX_NAMES_IN_ERROR = 20


class Targets(NamedTuple):
    """The Blender objects to bake."""

    characters: list[Any]
    props: list[Any]
    soft_bodies: list[Any]


def choose_targets(context: Any, rig_names: Sequence[str], soft_names: Sequence[str]) -> Targets:
    """Return the objects to bake, given the names or patterns of --rig and --soft.

    Naming only armatures leaves the soft bodies alone, and naming only soft bodies leaves the characters and
    props alone. With no names, the scene's own settings and its selection decide.
    """
    visible = [obj for obj in context.view_layer.objects if obj.visible_get()]
    # The rig that a soft bake made for its mesh is not a character.
    armatures = [
        obj for obj in visible if obj.type == "ARMATURE" and not records.is_a(obj, originals.RIG_KIND)
    ]
    meshes = [obj for obj in visible if obj.type == "MESH"]
    if rig_names or soft_names:
        targets = Targets(
            characters=_matching(armatures, rig_names, "armature"),
            soft_bodies=_matching(meshes, soft_names, "mesh"),
            props=selection.props_to_bake(context) if rig_names else [],
        )
    else:
        targets = _default_targets(context, armatures, meshes)
    if not any(targets):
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


def _default_targets(context: Any, armatures: list[Any], meshes: list[Any]) -> Targets:
    """Return the objects to bake when the command names none."""
    props = selection.props_to_bake(context)
    soft_bodies = list(filter(reading.is_marked, meshes))  # those with a soft bake or a soft setting
    if soft_bodies:  # Beside them, a rig is more likely there to carry them than to fall.
        characters = list(filter(_is_ragdoll, armatures))
    else:
        characters = selection.chosen_rigs(context) or armatures  # the selected ones, or else all
    if not (characters or props or soft_bodies):
        soft_bodies = reading.selected_meshes(context)  # the selected meshes
    return Targets(characters, props, soft_bodies)


def _is_ragdoll(armature: Any) -> bool:
    """Return whether an armature has been baked before, or has had any of its ragdoll settings changed."""
    names = (PREFIX + name for group in (MotionSettings, BulkSettings) for name in group.declared())
    return bool(bake_actions.record_of(armature)) or any(map(armature.is_property_set, names))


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
