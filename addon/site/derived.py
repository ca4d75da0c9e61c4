"""The objects that Ridgelift derives for a site or a ski hill, and what happens to them when the user edits.

Each has a record, which names its `owner`: the object that it was made as a child of. It is deleted with its
owner. If the user gives it another parent, or none, it becomes the user's own and is left alone.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import bpy

from ..scene import objects, records
from . import frames

KINDS = (
    "piste",
    "lift",
    "land",
    "building",
    "building details",
    "hill part",
    "hill cut",
    "dressing",
    "plants",
    "water surface",
    "plinth",
    "relief",
)


def add(owner: Any, name: str, data: Any, kind: str, **fields: object) -> Any:
    """Return a new child of the owner, which is named after it, with a record of this kind."""
    child = objects.add_child(owner, f"{owner.name} {name}", data)
    records.write(child, kind, owner=owner, **fields)
    return child


def own_mesh(target: Any) -> Any:
    """Return an object's mesh, which is first copied if a linked duplicate shares it."""
    if target.data.users > 1:
        target.data = target.data.copy()
    return target.data


def is_current(target: Any, digest: str) -> bool:
    """Return whether an object's mesh was last written from a result with this digest."""
    return records.has(target.data) and records.read(target.data).get("digest") == digest


def mark_current(mesh: Any, digest: str, **fields: object) -> None:
    """Store the digest of the result that a mesh was written from.

    It is on the mesh, to be undone with it.
    """
    if not records.has(mesh):
        records.write(mesh, "derived mesh")
    records.update(mesh, digest=digest, **fields)


def is_deleted(target: Any, in_scene: set[Any]) -> bool:
    """Return whether an object is gone.

    Blender keeps a deleted one in the file while anything points to it.
    """
    return not target or (target not in in_scene and not target.users_collection)


def remove(targets: Iterable[Any]) -> None:
    """Delete objects with their derived children, and their unused data.

    Other children stay where they are.
    """
    doomed = list(targets)
    children = defaultdict(list)  # Blender searches the whole file for each object's own list.
    for child in bpy.data.objects if doomed else ():
        children[child.parent].append(child)
    for target in doomed:  # The list grows, so that children's children are included too.
        for child in children[target]:
            if not records.is_a(child, *KINDS):
                frames.set_parent(child, None)
            elif child not in doomed:
                doomed.append(child)
    data = {target.data for target in doomed if target.data}
    if doomed:
        bpy.data.batch_remove(doomed)
        bpy.data.batch_remove([block for block in data if not block.users])


def follow_owners(scene: Any) -> None:
    """Delete the derived objects whose owner is gone, and release those that the user has detached."""
    in_scene = set(scene.objects)
    orphans = []
    for target in in_scene:
        if not records.is_a(target, *KINDS) or target.library or "owner" not in records.read(target):
            continue
        owner = records.read(target)["owner"]
        if is_deleted(owner, in_scene):
            orphans.append(target)
        elif target.parent != owner:
            records.erase(target)
    lingering = {records.read(target)["owner"] for target in orphans} - {None}
    remove(orphans)
    purge(lingering)


def purge(deleted: Iterable[Any]) -> None:
    """Remove deleted objects from the file, once nothing points to them.

    Their children stay where they are.
    """
    for target in deleted:
        if not target.users:
            remove([target])
