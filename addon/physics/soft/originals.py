"""Undoing a soft bake, and keeping what the user has changed on the baked mesh since, such as its materials.

A bake is written into a copy of the mesh. That copy has a record (a custom property) with these fields:

- `original`: the mesh that it replaced
- `is_plain`: whether it is the original plus shape keys or weights, with nothing applied or subdivided
- `is_divided`: whether it is a cloth that differs from such a mesh only by being subdivided
- `tied_to`: the characters and props that it was tied to
- `modifiers`: the states of the modifiers that the bake switched off
- `added`: the persistent_uids of the modifiers that the bake added
- `fingerprint`: checksums of the copy as the bake left it
- `preview` and `previous`, until a preview is kept: see previews.py

A bake that is stored as bones also parents the object to a rig, whose record holds the earlier parent. Paint
is the mesh's soft-body vertex groups. `changes` logs each edit, and rolls all of them back unless it is
committed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mathutils import Matrix

from ....core.physics.soft.settings import group_name
from ....core.runtime.arrays import Floats
from ...runtime.compat import fcurves_of
from ...runtime.transaction import Transaction
from ...scene import attributes, outputs, records
from . import anchors, fingerprints, modifiers, paint
from .fingerprints import FACE_ATTRIBUTES, Fingerprint
from .names import KEY_PREFIX, is_baked_bone, is_baked_key

KIND = "soft body"
RIG_KIND = "soft cage"
_AFFINE_FIT_RCOND = 1e-6  # A flat mesh says nothing about the direction across it.
_AFFINE_FIT_TOLERANCE = 1e-3  # of the mesh's size


def is_baked(target: Any) -> bool:
    """Return whether an object is a mesh that has a soft bake."""
    return target.type == "MESH" and records.is_a(target.data, KIND)


def is_previewed(target: Any) -> bool:
    """Return whether an object plays a soft bake that the user has yet to keep or discard."""
    return is_baked(target) and "preview" in records.read(target.data)


def rig_of(target: Any) -> Any:
    """Return the armature that plays an object's soft bake, or None if it has none."""
    return target.parent if records.is_a(target.parent, RIG_KIND) else None


def tied_to(target: Any) -> list[Any]:
    """Return the characters and props that a baked mesh was tied to in its bake."""
    return list(filter(None, records.read(target.data).get("tied_to", {}).values()))


def protect(target: Any) -> None:
    """Give fake users to the data of an object's soft bake, so that later bakes leave it in the file."""
    rig = rig_of(target)
    for block in filter(None, [target.data, rig and rig.data, rig and outputs.action_of(rig)]):
        block.use_fake_user = True


def undo_bakes(changes: Transaction, targets: Sequence[Any]) -> list[str]:
    """Undo the soft bakes of those targets that have one, and return warnings for the user."""
    notes = []
    targets = list(dict.fromkeys(filter(is_baked, targets)))
    # Children that were put on animated empties are parented to their bodies again.
    anchors.remove(changes, {rig_of(target) or target: target for target in targets})
    for target in targets:
        baked = target.data
        record = records.read(baked)
        notes += _restore_mesh(changes, target, record)
        modifiers.switch_on(changes, target, record["modifiers"])
        for modifier in target.modifiers:
            if modifier.persistent_uid in list(record["added"]):
                changes.set(modifier, show_viewport=False)
                changes.on_commit(target.modifiers.remove, modifier)
        if rig := rig_of(target):
            _unparent_from_rig(changes, target, rig)
            if not rig.children:  # It stays in the file only for as long as a preview needs it.
                for collection in rig.users_collection:
                    changes.on_commit(collection.objects.unlink, rig)
        _release(changes, baked, rig)
        release_previous(changes, record)
    return notes


def _release(changes: Transaction, baked: Any, rig: Any) -> None:
    """Have the commit remove a baked mesh, its rig and all their data, unless something still uses them."""
    actions = (outputs.action_of(player) for player in (baked.shape_keys, rig) if player)
    changes.remove_if_unused(baked, records.read(baked).get("original"), rig, rig and rig.data, *actions)


def release_previous(changes: Transaction, record: Any) -> None:
    """Have the commit remove the bake that a preview stands in for, unless something still uses it."""
    previous = record.get("previous", {})
    if previous.get("mesh"):
        _release(changes, previous["mesh"], previous.get("rig"))
        changes.remove_if_unused(*(anchor.get("action") for anchor in previous["anchors"]))


def edited_copy(changes: Transaction, target: Any, mesh: Any) -> Any:
    """Return a copy of a mesh with the user's edits of the object's baked mesh, or None if it has none."""
    baked = target.data
    at_bake, now = records.read(baked)["fingerprint"].to_dict(), fingerprints.of(target)
    if now == at_bake:
        return None
    _carry_over(changes, target, mesh, at_bake, now)
    copy = target.data
    changes.set(target, data=baked)
    return copy


def _restore_mesh(changes: Transaction, target: Any, record: Any) -> list[str]:
    """Give an object an unbaked mesh again. Return a warning if some edits could not be carried over."""
    baked = target.data
    original = record.get("original")
    now = fingerprints.of(target)
    at_bake = record["fingerprint"].to_dict()
    at_bake.setdefault("rigging", now["rigging"])  # Bakes up to 0.6 have none.
    if original and now == at_bake:
        changes.set(target, data=original)
    elif record["is_plain"] or not original:
        changes.set(target, data=changes.track_new(baked.copy(), original.name if original else ""))
        _strip_bake(changes, target)
    elif record.get("is_divided") and _repainted(at_bake, now):  # The original is too coarse for the paint.
        changes.set(target, data=changes.track_new(baked.copy(), f"{original.name} Divided"))
        target.data.use_fake_user = False
        _strip_bake(changes, target)
        changes.set(original, use_fake_user=True)
        return [f"{target.name} stays subdivided, to keep its paint: the coarse mesh is {original.name}"]
    else:
        is_paint_lost = _carry_over(changes, target, original, at_bake, now)
        # These cover the user's other attributes, weights and shape keys, which cannot be carried over.
        if is_paint_lost or now["rest"] != at_bake["rest"] or now["rigging"] != at_bake["rigging"]:
            changes.set(baked, use_fake_user=True)
            return [f"{target.name} was edited after its bake: the edits are kept in the mesh {baked.name}"]
    return []


def _unparent_from_rig(changes: Transaction, target: Any, rig: Any) -> None:
    """Give an object its earlier parent back. If the rig was moved, the object stays where that put it."""
    record = records.read(rig)
    rig_at_bake = Matrix(np.reshape(record["matrix"], (4, 4)).tolist())
    earlier_inverse = Matrix(np.reshape(record["inverse"], (4, 4)).tolist())
    if not np.allclose(rig.matrix_basis, np.array(rig_at_bake)):
        move = rig_at_bake.inverted() @ rig.matrix_basis
        inverse = target.matrix_parent_inverse
        changes.set(target, matrix_basis=inverse.inverted_safe() @ move @ inverse @ target.matrix_basis)
    changes.set_parent(
        target, record.get("parent"), record["parent_type"], record["parent_bone"], earlier_inverse
    )


def _strip_bake(changes: Transaction, target: Any) -> None:
    """Remove the record, vertex groups, shape keys and keyframes that a bake added to an object's mesh."""
    mesh = target.data
    records.erase(mesh)
    for group in reversed([group for group in target.vertex_groups if is_baked_bone(group.name)]):
        target.vertex_groups.remove(group)
    if not (keys := mesh.shape_keys):
        return
    if all(is_baked_key(block.name) for block in keys.key_blocks[1:]):  # Then the basis can go too.
        positions = attributes.read(mesh, "position")
        target.shape_key_clear()
        attributes.write(mesh, "position", "FLOAT_VECTOR", positions)
        return
    if keys.animation_data and keys.animation_data.action:
        changes.copy_action(keys)
        path_start = f'key_blocks["{KEY_PREFIX}'
        for curve in [curve for curve in fcurves_of(keys) if curve.data_path.startswith(path_start)]:
            fcurves_of(keys).remove(curve)
    for block in [block for block in keys.key_blocks if is_baked_key(block.name)]:
        target.shape_key_remove(block)


def _carry_over(
    changes: Transaction, target: Any, original: Any, at_bake: Fingerprint, now: Fingerprint
) -> bool:
    """Give an object a copy of its original, with the baked mesh's materials, shading, paint and transform.

    The two meshes have different vertices, so values are taken from the nearest vertex or face. Return
    whether some paint is lost, because all of it lay between the original's vertices.
    """
    baked = target.data
    weights = paint.read(target, baked)
    mesh = changes.track_new(original.copy(), original.name)
    changes.set(target, data=mesh)
    for slot, material in enumerate(baked.materials):
        if slot < len(mesh.materials):
            mesh.materials[slot] = material
        else:
            mesh.materials.append(material)
    # A fingerprint's "anchors" are the coordinates of a few of the vertices.
    before, after = (np.reshape(each["anchors"], (-1, 3)) for each in (at_bake, now))
    if not np.array_equal(before, after) and (matrix := transform_between(before, after)) is not None:
        mesh.transform(matrix, shape_keys=True)
    if at_bake["faces"] != now["faces"] and baked.polygons:
        _transfer_face_attributes(baked, mesh)

    is_paint_lost = False
    if repainted := _repainted(at_bake, now):
        nearest = attributes.nearest(
            [vertex.co for vertex in baked.vertices], [vertex.co for vertex in mesh.vertices]
        )
        for name in repainted:
            paint.write(target, name, weights[name][nearest])
            is_paint_lost |= bool(np.ptp(weights[name]) and not np.ptp(weights[name][nearest]))
    for name in at_bake["paint"].keys() - now["paint"].keys():
        if group := target.vertex_groups.get(group_name(name)):
            target.vertex_groups.remove(group)
    return is_paint_lost


def _repainted(at_bake: Fingerprint, now: Fingerprint) -> list[str]:
    """Return the names of the paints that have been added or changed since the bake."""
    return [name for name, checksum in now["paint"].items() if at_bake["paint"].get(name) != checksum]


def _transfer_face_attributes(source: Any, destination: Any) -> None:
    """Give each face of `destination` the material and the smoothness of the nearest face of `source`."""
    nearest = attributes.nearest(
        [face.center for face in source.polygons], [face.center for face in destination.polygons]
    )
    for name, data_type in FACE_ATTRIBUTES.items():
        values = (
            attributes.read(source, name)[nearest] if name in source.attributes else np.zeros(len(nearest))
        )
        attributes.write(destination, name, data_type, values, "FACE")


def transform_between(before: Floats, after: Floats) -> Any:
    """Return the matrix of the affine map that takes the points `before` to `after`, or None if none does.

    Apply Transform and Set Origin move baked data in this way, and leave the original behind.
    """
    if before.shape != after.shape:
        return None
    homogeneous = np.column_stack([before, np.ones(len(before))])
    change = np.linalg.lstsq(homogeneous, after - before, rcond=_AFFINE_FIT_RCOND)[0]
    error = np.abs(before + homogeneous @ change - after).max()
    if error >= _AFFINE_FIT_TOLERANCE * np.ptp(after, axis=0).max():
        return None
    return Matrix((np.eye(4) + np.vstack([change.T, np.zeros(4)])).tolist())
