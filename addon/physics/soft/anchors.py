"""Animated empties that carry a baked soft body's children, since its object stays where it was.

Each child is parented to an anchor, which follows the surface under it. A body's anchors are parented to one
mount, which cancels the body's stretch: the scale, shear and mirror in its matrix. glTF cannot store the
shear that a rotation under an uneven scale would need.

A record is the custom property that marks an object as Ridgelift's, and a clip is a body's baked motion.
`changes` logs each edit, and rolls all of them back unless it is committed.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....core.geometry.transforms import transform_points
from ....core.physics.soft.anchors import patch_motion, stretch_of
from ....core.physics.soft.clips import Clip
from ...runtime.transaction import Transaction
from ...scene import attributes, clips, coordinates, outputs, records
from ..skeleton import rigs

_MOUNT_KIND = "soft mount"
_ANCHOR_KIND = "soft anchor"


def children_of(parents: Iterable[Any]) -> dict[Any, list[Any]]:
    """Return each parent's children in one pass. Blender's `children` searches the whole file each time."""
    children: dict[Any, list[Any]] = {parent: [] for parent in parents}
    for child in bpy.data.objects:
        if child.parent in children:
            children[child.parent].append(child)
    return children


def needs_anchor(child: Any, soft_bodies: set[Any]) -> bool:
    """Return whether a soft body's child would be left behind, and can be parented to an anchor.

    That rules out a child that an armature moves. It also rules out one that is, or carries, a soft body or
    an object that the parent's modifiers use.
    """
    if child.parent_type != "OBJECT" or child.library:
        return False
    if child.type == "MESH" and rigs.deformer_of(child):
        return False
    carried = {child, *child.children_recursive}
    deformers = {getattr(modifier, "object", None) for modifier in child.parent.modifiers}
    return carried.isdisjoint(soft_bodies | deformers)


def add(
    context: Any,
    changes: Transaction,
    holder: Any,
    children: Sequence[Any],
    clip: Clip,
    first_frame: int,
    returns_to_rest: bool,
) -> None:
    """Parent one soft body's children to anchors, which are keyed from the body's baked `clip`.

    The mount is parented to `holder`, which is the body or the armature of its bake. With `returns_to_rest`,
    the anchors go back to where they started on the frame after the clip.
    """
    scene = context.scene
    body = children[0].parent
    units = coordinates.units_per_metre(scene)
    matrix = coordinates.in_metres(scene, body.matrix_world)
    rest = attributes.read(body.data, "position")
    for child, anchor in zip(children, attach(changes, holder, children), strict=True):
        box = transform_points(coordinates.in_metres(scene, child.matrix_world), np.array(child.bound_box))
        radius = float(np.ptp(box, axis=0).max()) / 2
        # This is the rigid motion, by frame, of the body's surface near the child.
        rotations, translations = patch_motion(clip, rest, matrix, box.mean(axis=0), radius)
        quaternions = np.array([Matrix(rotation).to_quaternion() for rotation in rotations.tolist()])
        if returns_to_rest:
            quaternions = np.vstack([quaternions, (1, 0, 0, 0)])
            translations = np.vstack([translations, (0, 0, 0)])
        clips.assign(anchor, changes.track_new(bpy.data.actions.new(""), f"{child.name} Anchor"))
        clips.overwrite(anchor, "location", clips.Channel(first_frame, translations * units))
        clips.overwrite(anchor, "rotation_quaternion", clips.Channel(first_frame, quaternions))


def attach(changes: Transaction, holder: Any, children: Sequence[Any]) -> list[Any]:
    """Parent each of one soft body's children to a new anchor that has no keys, and return the anchors."""
    body = children[0].parent
    stretch: Any = Matrix(stretch_of(np.array(body.matrix_world)).tolist())
    mount = _add_empty(changes, f"{body.name} Anchors", holder)
    records.write(mount, _MOUNT_KIND, stretch=np.ravel(stretch).tolist())
    to_holder = Matrix() if holder == body else holder.matrix_basis.inverted() @ body.matrix_world
    mount.matrix_parent_inverse = to_holder @ stretch.inverted_safe()
    anchors = [_add_empty(changes, f"{child.name} Anchor", mount) for child in children]
    for child, anchor in zip(children, anchors, strict=True):
        records.write(anchor, _ANCHOR_KIND)
        changes.set_parent(child, anchor, "OBJECT", bone="", inverse=stretch @ child.matrix_parent_inverse)
    return anchors


def actions_of(holder: Any) -> list[tuple[Any, Any]]:
    """Return each child that rides on a soft body, with its anchor's action. `holder` is as in `add`."""
    mounts = (child for child in holder.children if records.is_a(child, _MOUNT_KIND))
    anchors = (anchor for mount in mounts for anchor in mount.children if records.is_a(anchor, _ANCHOR_KIND))
    return [
        (child, action) for each in anchors if (action := outputs.action_of(each)) for child in each.children
    ]


def _add_empty(changes: Transaction, name: str, parent: Any) -> Any:
    """Return a new empty that is not drawn, parented to `parent` and in its local collections."""
    empty = changes.track_new(bpy.data.objects.new(name, None), name)
    empty.parent = parent
    empty.rotation_mode = "QUATERNION"
    empty.empty_display_size = 0
    for collection in parent.users_collection:
        if not collection.library:
            collection.objects.link(empty)
    return empty


def remove(changes: Transaction, bodies_by_holder: Mapping[Any, Any]) -> None:
    """Parent the children of anchors to their soft bodies again, and remove the anchors and mounts.

    A body's holder is the parent of its mount: the body itself, or the armature of its bake.
    """
    if not bodies_by_holder:
        return
    children = children_of(bpy.data.objects)
    for holder, body in bodies_by_holder.items():
        mounts = [child for child in children[holder] if records.is_a(child, _MOUNT_KIND)]
        for mount in mounts:
            stretch = Matrix(np.reshape(records.read(mount)["stretch"], (4, 4)).tolist())
            unstretch = stretch.inverted_safe()
            anchors = [child for child in children[mount] if records.is_a(child, _ANCHOR_KIND)]
            for anchor in anchors:
                for child in children[anchor]:
                    inverse = unstretch @ child.matrix_parent_inverse
                    changes.set_parent(child, body, "OBJECT", bone="", inverse=inverse)
                changes.remove_if_unused(anchor.animation_data and anchor.animation_data.action)
            for empty in (mount, *anchors):
                changes.set_parent(empty, parent=None, kind="OBJECT", bone="", inverse=Matrix())
                changes.remove_on_commit(empty)
