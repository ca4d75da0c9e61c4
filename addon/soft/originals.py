"""The way back from a bake. What was changed on the baked mesh since, such as its materials, comes along."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from mathutils import Matrix, kdtree

from ...core.soft.settings import group_name
from ..changes import Changes
from ..compat import curves_of
from ..scene import attributes, records
from . import meshes, paint

KIND, RIG_KIND = "soft body", "soft cage"
KEY, BONE = "Soft Key ", "Soft Node "  # the starts of the names that a bake makes


def is_baked(target: Any) -> bool:
    return target.type == "MESH" and records.is_a(target.data, KIND)


def rig_of(target: Any) -> Any:
    return target.parent if records.is_a(target.parent, RIG_KIND) else None


def fingerprint(target: Any) -> dict[str, Any]:
    """Of what an applied copy can hand back to its original, and of the rest."""
    mesh, weights = target.data, paint.read(target, target.data)
    groups = [each.name for each in target.vertex_groups if each.name not in map(group_name, weights)]
    keys = len(mesh.shape_keys.key_blocks) if mesh.shape_keys else 0
    return {
        "look": f"{[each and each.name_full for each in mesh.materials]} {_is_flat(mesh)}",
        "paint": {name: f"{zlib.crc32(each.tobytes()):08x}" for name, each in weights.items()},
        "rest": f"{attributes.checksum(mesh, 'sharp_face'):08x} {len(groups)} {keys}",
    }


def _is_flat(mesh: Any) -> bool | None:
    """None if only some faces are."""
    flat = attributes.read(mesh, "sharp_face") if "sharp_face" in mesh.attributes else np.zeros(1, bool)
    return bool(flat.any()) if flat.all() == flat.any() else None


def step_back(changes: Changes, targets: Sequence[Any]) -> list[str]:
    """Those that are baked become as they were before. Returns notes."""
    notes = []
    for target in filter(is_baked, targets):
        baked, record, now = target.data, records.read(target.data), fingerprint(target)
        original, was = record.get("original"), record["fingerprint"].to_dict()
        if original and now == was:
            changes.set(target, data=original)
        elif record["is_plain"] or not original:
            changes.set(target, data=changes.made(baked.copy(), original.name if original else ""))
            _strip(changes, target)
        else:
            _carry_over(changes, target, original, was["paint"], now["paint"])
            if now["rest"] != was["rest"]:
                changes.set(baked, use_fake_user=True)
                notes.append(
                    f"{target.name} was edited after its bake: the edits are kept in the mesh {baked.name}"
                )
        meshes.switch_on(changes, target, record["modifiers"])
        for each in (each for each in target.modifiers if each.persistent_uid in list(record["added"])):
            changes.set(each, show_viewport=False)
            changes.when_kept(target.modifiers.remove, each)
        if rig := rig_of(target):
            was = records.read(rig)
            inverse = Matrix(np.reshape(was["inverse"], (4, 4)).tolist())
            changes.set_parent(target, was.get("parent"), was["parent_type"], was["parent_bone"], inverse)
            changes.spent(rig.animation_data and rig.animation_data.action, rig.data)
            if not rig.children:
                changes.dropped(rig)
        keys = baked.shape_keys and baked.shape_keys.animation_data
        changes.spent(keys and keys.action, baked, original)
    return notes


def _strip(changes: Changes, target: Any) -> None:
    mesh = target.data
    records.erase(mesh)
    for group in [each for each in target.vertex_groups if each.name.startswith(BONE)][::-1]:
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


def _carry_over(changes: Changes, target: Any, original: Any, before: Any, after: Any) -> None:
    baked, weights = target.data, paint.read(target, target.data)
    changes.set(target, data=changes.made(original.copy(), original.name))
    mesh = target.data
    for slot, material in enumerate(baked.materials):
        if slot < len(mesh.materials):
            mesh.materials[slot] = material
        else:
            mesh.materials.append(material)
    if _is_flat(baked) is not None:
        attributes.write(mesh, "sharp_face", "BOOLEAN", np.full(len(mesh.polygons), _is_flat(baked)), "FACE")
    changed = {name: each for name, each in weights.items() if before.get(name) != after[name]}
    if changed:
        tree: Any = kdtree.KDTree(len(baked.vertices))
        for vertex in baked.vertices:
            tree.insert(vertex.co, vertex.index)
        tree.balance()
        nearest = [tree.find(vertex.co)[1] for vertex in mesh.vertices]
        for name, each in changed.items():
            paint.write(target, name, each[nearest])
    for name in before.keys() - after.keys():
        if group := target.vertex_groups.get(group_name(name)):
            target.vertex_groups.remove(group)
