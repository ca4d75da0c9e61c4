"""Adding objects to a scene, finding them and reading them."""

from collections.abc import Iterable, Sequence
from typing import Any

import bpy
import numpy as np

from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats
from ...core.runtime.errors import RidgeliftError
from . import attributes, coordinates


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


def leave_edit_mode(context: bpy.types.Context) -> None:
    """Until then, edits have not reached the object's data."""
    if context.mode.startswith("EDIT"):
        bpy.ops.object.mode_set(mode="OBJECT")


def first_linked(targets: Iterable[Any], with_data: bool = False) -> str | None:
    """Why one of them cannot be changed, if one cannot: Blender would drop the change on saving."""
    found = (each for each in targets if each.library or (with_data and each.data.library))
    return next((f"{each.name} is linked from another file: make it local first" for each in found), None)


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
    return transform_points(np.array(target.matrix_world), positions[:: len(positions) // 20_000 + 1])


def positions_in_metres(target: Any, scene: bpy.types.Scene) -> Floats:
    """Of every vertex of its own mesh, in the world."""
    return transform_points(
        coordinates.in_metres(scene, target.matrix_world), attributes.read(target.data, "position")
    )


def named(context: Any, name: str, kind: str) -> Any:
    found = context.scene.objects.get(name)
    if name and (not found or found.type != kind):
        raise RidgeliftError(f"the scene has no {kind.lower()} named {name!r}")
    return found


def by_uid(holder: Any = None) -> dict[int, Any]:
    """A scene's objects, or the file's. An undo frees every object, so a job keeps only their numbers."""
    return {each.session_uid: each for each in (holder or bpy.data).objects}


def still_as_read(uids: Sequence[int], counts: Sequence[int]) -> list[Any]:
    """The mesh objects that a job was begun on."""
    found: list[Any] = list(map(by_uid().get, uids))
    if not all(each and len(each.data.vertices) == count for each, count in zip(found, counts, strict=True)):
        raise RidgeliftError("the object was deleted or edited meanwhile")
    return found
