"""Adding objects to a scene, finding them, and reading their positions."""

from collections.abc import Iterable, Sequence
from typing import Any

import bpy
import numpy as np

from ...core.geometry.transforms import transform_points
from ...core.runtime.arrays import Floats
from ...core.runtime.errors import RidgeliftError
from . import attributes, coordinates

_MAX_SAMPLE = 20_000  # positions, which are enough to frame an object by

# Each transform property of an object or a bone, and its length
TRANSFORMS = {
    "location": 3,
    "rotation_quaternion": 4,
    "rotation_euler": 3,
    "rotation_axis_angle": 4,
    "scale": 3,
}


def visible_in(context: Any) -> list[Any]:
    """Return the view layer's visible objects, whatever one viewport hides by type or in Local View."""
    layer = context.view_layer
    with context.temp_override(area=None):
        return [target for target in layer.objects if target and target.visible_get(view_layer=layer)]


def add(context: bpy.types.Context, name: str, data: bpy.types.ID | None) -> bpy.types.Object:
    """Return a new object in the active collection, or in the scene's own if that is hidden or linked."""
    layer = context.view_layer.active_layer_collection
    is_usable = layer.is_visible and not layer.collection.library and not layer.collection.override_library
    collection = layer.collection if is_usable else context.scene.collection
    added = bpy.data.objects.new(name, data)
    collection.objects.link(added)
    return added


def add_child(parent: Any, name: str, data: bpy.types.ID | None) -> Any:
    """Return a new object with this parent, in the same collections."""
    child = bpy.data.objects.new(name, data)
    child.parent = parent
    link_beside(child, parent)
    return child


def link_beside(target: Any, other: Any) -> None:
    """Put an object in the same collections as another."""
    for collection in other.users_collection:
        collection.objects.link(target)


def leave_edit_mode(context: bpy.types.Context) -> None:
    """Switch from Edit Mode to Object Mode, so that the user's edits reach the object's data."""
    if context.mode.startswith("EDIT"):
        bpy.ops.object.mode_set(mode="OBJECT")


def linked_data_message(targets: Iterable[Any], with_data: bool = False) -> str | None:
    """Return a message about the first object that is linked from another file, or None if all are local.

    Blender drops changes to such an object on saving. `with_data` also checks each object's data.
    """
    for target in targets:
        if target.library or (with_data and target.data.library):
            return f"{target.name} is linked from another file: make it local first"
    return None


def select_only(context: bpy.types.Context, chosen: Sequence[bpy.types.Object]) -> None:
    """Select these objects and no others, and make the first one active."""
    context.view_layer.update()
    for target in context.view_layer.objects:
        target.select_set(target in chosen)
    context.view_layer.objects.active = chosen[0]


def set_hidden(context: bpy.types.Context, target: bpy.types.Object, hidden: bool) -> None:
    """Hide or show an object, both in the view layer and in renders."""
    if target.name in context.view_layer.objects:
        target.hide_set(hidden)
    if not target.library:
        target.hide_render = hidden


def world_sample(target: bpy.types.Object, positions: Floats) -> Floats:
    """Return an even sample of an object's local positions, in world units."""
    return transform_points(np.array(target.matrix_world), positions[:: len(positions) // _MAX_SAMPLE + 1])


def vertex_sample(target: Any) -> Floats:
    """Return an even sample of a mesh object's vertices, in world units."""
    return world_sample(target, attributes.read(target.data, "position"))


def positions_in_metres(target: Any, scene: bpy.types.Scene) -> Floats:
    """Return every vertex of a mesh object, before its modifiers, in world metres."""
    to_world = coordinates.in_metres(scene, target.matrix_world)
    return transform_points(to_world, attributes.read(target.data, "position"))


def named(context: Any, name: str, kind: str) -> Any:
    """Return the scene's object of this name, which must be of this type, or None if the name is empty."""
    target = context.scene.objects.get(name)
    if name and (not target or target.type != kind):
        raise RidgeliftError(f"the scene has no {kind.lower()} named {name!r}")
    return target


def by_uid(scene: Any = None) -> dict[int, Any]:
    """Return a scene's objects, or else the file's, by `session_uid`.

    An undo invalidates every Python reference to an object, so a running job keeps only these numbers.
    """
    return {target.session_uid: target for target in (scene or bpy.data).objects}


def unchanged_meshes(uids: Sequence[int], vertex_counts: Sequence[int]) -> list[Any]:
    """Return the mesh objects that a job began on. Raise an error if one is gone or has other vertices."""
    targets: list[Any] = list(map(by_uid().get, uids))
    for target, vertex_count in zip(targets, vertex_counts, strict=True):
        if not target or len(target.data.vertices) != vertex_count:
            raise RidgeliftError("the object was deleted or edited meanwhile")
    return targets
