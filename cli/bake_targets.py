"""Which of a scene's objects the bake command simulates."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from ..addon.physics.rigid import selection, takes
from ..addon.physics.soft import originals, reading
from ..addon.scene import records, timeline
from ..core.physics.skeleton.settings import PREFIX, BulkSettings, MotionSettings
from ..core.runtime.errors import RidgeliftError


def chosen(context: Any, rigs: Sequence[str], soft: Sequence[str]) -> tuple[list[Any], list[Any], list[Any]]:
    """The characters, loose props and soft bodies. Naming only one kind leaves the other alone."""
    visible = [each for each in context.view_layer.objects if each.visible_get()]
    armatures = [
        each for each in visible if each.type == "ARMATURE" and not records.is_a(each, originals.RIG_KIND)
    ]
    meshes = [each for each in visible if each.type == "MESH"]
    characters, bodies = _named(armatures, rigs, "armature"), _named(meshes, soft, "mesh")
    props = selection.props_to_bake(context) if rigs or not soft else []
    if not rigs and not soft:
        bodies = list(filter(reading.is_marked, meshes))
        # Beside soft bodies, a rig is more likely there to carry them than to fall.
        characters = (
            list(filter(_is_ragdoll, armatures)) if bodies else selection.chosen_rigs(context) or armatures
        )
        if not (characters or props or bodies):
            bodies = reading.chosen(context)
    if not (characters or props or bodies):
        raise RidgeliftError("it has no visible armature and no loose prop, and no mesh is soft or selected")
    return characters, props, bodies


def start_of(targets: list[Any]) -> int:
    """Return the frame of the timeline that they were last baked from, or 0."""
    starts = (
        timeline.timeline_frame(each.users_scene[0], record["start"])
        for each in targets
        if (record := takes.record_of(each))
    )
    return min(starts, default=0)


def _is_ragdoll(armature: Any) -> bool:
    names = (PREFIX + name for group in (MotionSettings, BulkSettings) for name in group.declared())
    return bool(takes.record_of(armature)) or any(map(armature.is_property_set, names))


def _named(candidates: list[Any], names: Sequence[str], kind: str) -> list[Any]:
    found = []
    for name in names:
        exact = [each for each in candidates if each.name == name]
        if not (matches := exact or [each for each in candidates if fnmatchcase(each.name, name)]):
            others = ", ".join(each.name for each in candidates[:20]) or "none at all"
            raise RidgeliftError(f"it has no visible {kind} named {name!r}, but {others}")
        found += matches
    return list(dict.fromkeys(found))
