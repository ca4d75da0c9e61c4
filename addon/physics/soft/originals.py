"""The way back from a bake. What was changed on the baked mesh since, such as its materials, comes along."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from mathutils import Matrix

from ....core.physics.soft.settings import group_name
from ....core.runtime.arrays import Floats
from ...runtime.compat import curves_of
from ...runtime.transaction import Transaction
from ...scene import attributes, records
from . import anchors, meshes, paint

KIND, RIG_KIND = "soft body", "soft cage"
_OF_FACES = {"material_index": "INT", "sharp_face": "BOOLEAN"}
KEY, BONE = "Soft Key ", "Soft Node "  # the starts of the names that a bake makes
ROOT = "Soft Root"


def is_baked(target: Any) -> bool:
    return target.type == "MESH" and records.is_a(target.data, KIND)


def rig_of(target: Any) -> Any:
    return target.parent if records.is_a(target.parent, RIG_KIND) else None


def fingerprint(target: Any) -> dict[str, Any]:
    """Of what an applied copy can hand back to its original, and of the rest."""
    mesh, weights = target.data, paint.read(target, target.data)
    groups = [each.name for each in target.vertex_groups if each.name not in map(group_name, weights)]
    keys = len(mesh.shape_keys.key_blocks) if mesh.shape_keys else 0
    places = attributes.read(mesh, "position")
    return {
        "materials": str([each and each.name_full for each in mesh.materials]),
        "faces": f"{attributes.checksum(mesh, _OF_FACES.__contains__):08x}",
        "paint": {name: f"{zlib.crc32(each.tobytes()):08x}" for name, each in weights.items()},
        "anchors": places[:: len(places) // 32 + 1].ravel().tolist(),
        "rest": f"{attributes.checksum(mesh, lambda name: name not in _OF_FACES):08x} {len(groups)} {keys}",
        "rigging": _rigging_of(target, [each for each in groups if not each.startswith((BONE, ROOT))]),
    }


def _rigging_of(target: Any, groups: list[str]) -> str:
    """A checksum of the user's own weights, shape keys and their animation."""
    mesh, keys, found = target.data, target.data.shape_keys, list[Any]()
    if groups:
        found.append([(v.index, g.group, g.weight) for v in mesh.vertices for g in v.groups])
    for block in (each for each in (keys.key_blocks if keys else ()) if not each.name.startswith(KEY)):
        found.append(np.empty(3 * len(block.points), np.float32))
        block.points.foreach_get("co", found[-1])
    for curve in (each for each in (keys and curves_of(keys)) or () if KEY not in each.data_path):
        found.append([each.co[:] for each in curve.keyframe_points])
    return f"{zlib.crc32(b''.join(np.array(each, np.float32).tobytes() for each in found)):08x}"


def step_back(changes: Transaction, targets: Sequence[Any]) -> list[str]:
    """Those that are baked become as they were before. Returns notes."""
    notes = []
    anchors.remove(changes, {rig_of(each) or each: each for each in filter(is_baked, targets)})
    for target in filter(is_baked, targets):
        baked, record, now = target.data, records.read(target.data), fingerprint(target)
        original, was = record.get("original"), record["fingerprint"].to_dict()
        was.setdefault("rigging", now["rigging"])  # Bakes up to 0.6 have none.
        if original and now == was:
            changes.set(target, data=original)
        elif record["is_plain"] or not original:
            changes.set(target, data=changes.track_new(baked.copy(), original.name if original else ""))
            _strip(changes, target)
        else:
            _carry_over(changes, target, original, was, now)
            if (now["rest"], now["rigging"]) != (was["rest"], was["rigging"]):
                changes.set(baked, use_fake_user=True)
                notes.append(
                    f"{target.name} was edited after its bake: the edits are kept in the mesh {baked.name}"
                )
        meshes.switch_on(changes, target, record["modifiers"])
        for each in (each for each in target.modifiers if each.persistent_uid in list(record["added"])):
            changes.set(each, show_viewport=False)
            changes.on_commit(target.modifiers.remove, each)
        if rig := rig_of(target):
            _leave(changes, target, rig)
            changes.remove_if_unused(rig.animation_data and rig.animation_data.action, rig.data)
            if not rig.children:
                changes.remove_on_commit(rig)
        keys = baked.shape_keys and baked.shape_keys.animation_data
        changes.remove_if_unused(keys and keys.action, baked, original)
    return notes


def _leave(changes: Transaction, target: Any, rig: Any) -> None:
    """If the rig has been moved, the mesh stays where that put it."""
    was = records.read(rig)
    rest, inverse = (Matrix(np.reshape(was[name], (4, 4)).tolist()) for name in ("matrix", "inverse"))
    if not np.allclose(rig.matrix_basis, np.array(rest)):
        shift = rest.inverted() @ rig.matrix_basis
        own = target.matrix_parent_inverse
        changes.set(target, matrix_basis=own.inverted_safe() @ shift @ own @ target.matrix_basis)
    changes.set_parent(target, was.get("parent"), was["parent_type"], was["parent_bone"], inverse)


def _strip(changes: Transaction, target: Any) -> None:
    mesh = target.data
    records.erase(mesh)
    for group in [each for each in target.vertex_groups if each.name.startswith((BONE, ROOT))][::-1]:
        target.vertex_groups.remove(group)
    if not (keys := mesh.shape_keys):
        return
    if all(each.name.startswith(KEY) for each in keys.key_blocks[1:]):
        rest = attributes.read(mesh, "position")
        target.shape_key_clear()
        attributes.write(mesh, "position", "FLOAT_VECTOR", rest)
        return
    if keys.animation_data and keys.animation_data.action:
        changes.copy_action(keys)
        for curve in [each for each in curves_of(keys) if each.data_path.startswith(f'key_blocks["{KEY}')]:
            curves_of(keys).remove(curve)
    for block in [each for each in keys.key_blocks if each.name.startswith(KEY)]:
        target.shape_key_remove(block)


def _carry_over(changes: Transaction, target: Any, original: Any, was: Any, now: Any) -> None:
    baked, weights = target.data, paint.read(target, target.data)
    changes.set(target, data=changes.track_new(original.copy(), original.name))
    mesh = target.data
    for slot, material in enumerate(baked.materials):
        if slot < len(mesh.materials):
            mesh.materials[slot] = material
        else:
            mesh.materials.append(material)
    _follow_transform(mesh, np.reshape(was["anchors"], (-1, 3)), np.reshape(now["anchors"], (-1, 3)))
    if was["faces"] != now["faces"] and baked.polygons:
        nearest = attributes.nearest(
            [each.center for each in baked.polygons], [each.center for each in mesh.polygons]
        )
        for name, kind in _OF_FACES.items():
            values = (
                attributes.read(baked, name)[nearest] if name in baked.attributes else np.zeros(len(nearest))
            )
            attributes.write(mesh, name, kind, values, "FACE")
    if changed := {
        name: each for name, each in weights.items() if was["paint"].get(name) != now["paint"][name]
    }:
        nearest = attributes.nearest(
            [each.co for each in baked.vertices], [each.co for each in mesh.vertices]
        )
        for name, each in changed.items():
            paint.write(target, name, each[nearest])
    for name in was["paint"].keys() - now["paint"].keys():
        if group := target.vertex_groups.get(group_name(name)):
            target.vertex_groups.remove(group)


def _follow_transform(mesh: Any, before: Floats, after: Floats) -> None:
    """Apply Transform and Set Origin move the baked mesh, and leave the original behind."""
    if before.shape == after.shape and not np.array_equal(before, after):
        ones = np.column_stack([before, np.ones(len(before))])
        change = np.linalg.lstsq(ones, after - before, rcond=1e-6)[0]
        if np.abs(before + ones @ change - after).max() < 1e-3 * np.ptp(after, axis=0).max():
            mesh.transform(Matrix((np.eye(4) + np.vstack([change.T, np.zeros(4)])).tolist()), shape_keys=True)
