"""Keyed empties that carry a baked soft body's children, since its object stays where it was.

Each child hangs on an anchor, which follows the skin under it. A body's anchors hang on one mount, which
cancels its scale: glTF cannot store the shear that a rotation under an uneven scale would need.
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
from ...scene import attributes, clips, coordinates, records
from ..skeleton import rigs

MOUNT_KIND, ANCHOR_KIND = "soft mount", "soft anchor"


def children_of(targets: Iterable[Any]) -> dict[Any, list[Any]]:
    """Return each target's children. Blender's own `children` searches the whole file for each."""
    found: dict[Any, list[Any]] = {each: [] for each in targets}
    for each in bpy.data.objects:
        if each.parent in found:
            found[each.parent].append(each)
    return found


def is_passenger(child: Any, soft_bodies: set[Any]) -> bool:
    """Return whether a child has only its parent's object to move it, and no say in the parent's shape."""
    if child.parent_type != "OBJECT" or child.library:
        return False
    if child.type == "MESH" and rigs.deformer_of(child):
        return False
    carried = {child, *child.children_recursive}
    deformers = {getattr(each, "object", None) for each in child.parent.modifiers}
    return carried.isdisjoint(soft_bodies | deformers)


def add(
    context: Any,
    changes: Transaction,
    holder: Any,
    passengers: Sequence[Any],
    clip: Clip,
    first: int,
    fades: bool,
) -> None:
    """Hang a soft body's children on anchors, under `holder`: the body itself, or its cage's armature."""
    scene, target = context.scene, passengers[0].parent
    units, matrix = coordinates.units_per_metre(scene), coordinates.in_metres(scene, target.matrix_world)
    rest = attributes.read(target.data, "position")
    stretch: Any = Matrix(stretch_of(np.array(target.matrix_world)).tolist())
    mount = _add_empty(changes, f"{target.name} Anchors", holder)
    records.write(mount, MOUNT_KIND, stretch=np.ravel(stretch).tolist())
    to_holder = Matrix() if holder == target else holder.matrix_basis.inverted() @ target.matrix_world
    mount.matrix_parent_inverse = to_holder @ stretch.inverted_safe()
    for child in passengers:
        box = transform_points(coordinates.in_metres(scene, child.matrix_world), np.array(child.bound_box))
        radius = float(np.ptp(box, axis=0).max()) / 2
        rotations, translations = patch_motion(clip, rest, matrix, box.mean(axis=0), radius)
        quaternions = np.array([Matrix(each).to_quaternion() for each in rotations.tolist()])
        if fades:
            quaternions, translations = (
                np.vstack([quaternions, (1, 0, 0, 0)]),
                np.vstack([translations, (0, 0, 0)]),
            )
        anchor = _add_empty(changes, f"{child.name} Anchor", mount)
        records.write(anchor, ANCHOR_KIND)
        clips.assign(anchor, changes.track_new(bpy.data.actions.new(""), f"{child.name} Anchor"))
        clips.overwrite(anchor, "location", clips.Channel(first, translations * units))
        clips.overwrite(anchor, "rotation_quaternion", clips.Channel(first, quaternions))
        changes.set_parent(child, anchor, "OBJECT", "", stretch @ child.matrix_parent_inverse)


def _add_empty(changes: Transaction, name: str, parent: Any) -> Any:
    empty = changes.track_new(bpy.data.objects.new(name, None), name)
    empty.parent, empty.rotation_mode, empty.empty_display_size = parent, "QUATERNION", 0
    for collection in (each for each in parent.users_collection if not each.library):
        collection.objects.link(empty)
    return empty


def remove(changes: Transaction, bodies: Mapping[Any, Any]) -> None:
    """Hand each soft body its children back. `bodies` are by the objects that hold their mounts."""
    children = children_of(bpy.data.objects) if bodies else {}
    for holder, target in bodies.items():
        for mount in (each for each in children[holder] if records.is_a(each, MOUNT_KIND)):
            unstretch = Matrix(np.reshape(records.read(mount)["stretch"], (4, 4)).tolist()).inverted_safe()
            anchors = [each for each in children[mount] if records.is_a(each, ANCHOR_KIND)]
            for anchor in anchors:
                for child in children[anchor]:
                    changes.set_parent(child, target, "OBJECT", "", unstretch @ child.matrix_parent_inverse)
                changes.remove_if_unused(anchor.animation_data and anchor.animation_data.action)
            for empty in (mount, *anchors):
                changes.set_parent(empty, None, "OBJECT", "", Matrix())
                changes.remove_on_commit(empty)
