"""Adding objects to a scene, and taking them back if anything fails."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.errors import RidgeliftError
from . import attributes, survey

_KINDS = [
    "objects",
    "meshes",
    "materials",
    "node_groups",
    "images",
    "worlds",
    "lights",
    "cameras",
    "armatures",
    "actions",
    "collections",
    "scenes",
]


def everything() -> set[Any]:
    return {each for kind in _KINDS for each in getattr(bpy.data, kind)}


@contextmanager
def all_or_nothing(context: bpy.types.Context) -> Iterator[None]:
    """Work in Object Mode, and on an error remove every data-block that was made."""
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    before = everything()
    try:
        yield
    except BaseException:
        bpy.data.batch_remove(list(everything() - before))
        raise


def add(context: bpy.types.Context, name: str, data: bpy.types.ID | None) -> bpy.types.Object:
    """A new object in the active collection, unless that is hidden or belongs to another file."""
    layer = context.view_layer.active_layer_collection
    usable = layer.is_visible and not layer.collection.library and not layer.collection.override_library
    added = bpy.data.objects.new(name, data)
    (layer.collection if usable else context.scene.collection).objects.link(added)
    return added


def add_child(parent: Any, name: str, data: bpy.types.ID | None) -> Any:
    """In its parent's collections."""
    added = bpy.data.objects.new(name, data)
    added.parent = parent
    for collection in parent.users_collection:
        collection.objects.link(added)
    return added


def select_only(context: bpy.types.Context, chosen: Sequence[bpy.types.Object]) -> None:
    context.view_layer.update()
    for each in context.view_layer.objects:
        each.select_set(each in chosen)
    context.view_layer.objects.active = chosen[0]


def set_hidden(context: bpy.types.Context, target: bpy.types.Object, hidden: bool) -> None:
    if target.name in context.view_layer.objects:
        target.hide_set(hidden)
    if not target.library:
        target.hide_render = hidden


def world_sample(target: bpy.types.Object, positions: Floats) -> Floats:
    """Enough of an object's positions to frame it by, in the world."""
    matrix = np.array(target.matrix_world)
    return positions[:: len(positions) // 20_000 + 1] @ matrix[:3, :3].T + matrix[:3, 3]


def positions_in_metres(target: Any, scene: bpy.types.Scene) -> Floats:
    """Of every vertex of its own mesh, in the world."""
    matrix = np.array(target.matrix_world) / survey.units_per_metre(scene)
    return attributes.read(target.data, "position") @ matrix[:3, :3].T + matrix[:3, 3]


def named(context: Any, name: str, kind: str) -> Any:
    found = context.scene.objects.get(name)
    if name and (not found or found.type != kind):
        raise RidgeliftError(f"the scene has no {kind.lower()} named {name!r}")
    return found


def still_as_read(uids: Sequence[int], counts: Sequence[int]) -> list[Any]:
    """The mesh objects that a job was begun on."""
    by_uid = {each.session_uid: each for each in bpy.data.objects}
    found: list[Any] = [by_uid.get(uid) for uid in uids]
    if not all(each and len(each.data.vertices) == count for each, count in zip(found, counts, strict=True)):
        raise RidgeliftError("the object was deleted or edited meanwhile")
    return found
