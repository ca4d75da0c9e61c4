"""Soft bakes that the user has yet to keep or discard, and the earlier bakes that they stand in for.

The record on a previewed mesh has `preview`, and `previous` if the object was baked before. That holds:

- `mesh`: the earlier baked mesh, and `start`, its first frame
- `is_edited`: whether the user has changed the mesh during an earlier preview
- `rig`: the armature that played it, if one did, and `offset`, its matrix in the object's axes
- `anchors`: for each `child` of the object, the `action` that carried it

`changes` logs each edit, and rolls all of them back unless it is committed. Notes are warnings for the user.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from mathutils import Matrix

from ...runtime import compat
from ...runtime.transaction import Transaction
from ...scene import outputs, records
from ...scene.animated_colliders import restoring_frame
from . import anchors, cages, fingerprints, modifiers, originals, resuming, stand_ins

_NUMBER = re.compile(r"\.\d{3}$")  # what Blender adds to a name that is taken


def previous_bake(changes: Transaction, target: Any) -> dict[str, Any]:
    """Return what Discard is to bring back to the object, as a record holds it. It is empty without a bake.

    For a preview that is the bake before it, with the materials and paint that the user has changed since.
    """
    if not originals.is_baked(target):
        return {}
    if originals.is_previewed(target):
        record = records.read(target.data)
        previous = record["previous"].to_dict() if "previous" in record else {}
        if not previous.get("mesh"):
            return {}
        if edited := originals.edited_copy(changes, target, previous["mesh"]):
            previous |= {"mesh": edited, "is_edited": True}
        carried = (dict(each) for each in previous["anchors"] if each.get("child") and each.get("action"))
        return {name: value for name, value in previous.items() if value is not None} | {
            "anchors": [*carried]
        }
    rig = originals.rig_of(target)
    previous = {
        "mesh": target.data,
        "start": next(resuming.first_frames([target]), 0),
        "is_edited": False,
        "anchors": [
            {"child": child, "action": action} for child, action in anchors.actions_of(rig or target)
        ],
    }
    if rig:
        offset = target.matrix_world.inverted_safe() @ rig.matrix_world
        previous |= {"rig": rig, "offset": np.ravel(offset).tolist()}
    return previous


def keep(targets: Sequence[Any]) -> None:
    """Let each object's preview replace its earlier bake, and spare its data from later bakes."""
    with Transaction() as changes:
        for target in targets:
            record = records.read(target.data)
            originals.release_previous(changes, record)
            record.pop("previous", None)
            del record["preview"]
        changes.commit()
    for target in targets:
        originals.protect(target)
        rig = originals.rig_of(target)
        player = rig or target.data.shape_keys
        blocks = [target.data, player, rig and rig.data, player and outputs.action_of(player)]
        for block in filter(None, blocks + [action for _, action in anchors.actions_of(rig or target)]):
            block.name = _NUMBER.sub("", block.name)


def discard(context: Any, targets: Sequence[Any]) -> list[str]:
    """Give each object the bake from before its preview, or else its original, and return notes."""
    if not targets:
        return []
    with restoring_frame(context.scene), Transaction() as changes:
        earlier = {each: previous_bake(changes, each) for each in filter(originals.is_previewed, targets)}
        notes = originals.undo_bakes(changes, targets)
        for target, previous in earlier.items():
            if previous:
                _restore(context, changes, target, previous)
        notes += stand_ins.settle(context, changes, targets)
        changes.commit()
    return notes


def _restore(context: Any, changes: Transaction, target: Any, previous: Mapping[str, Any]) -> None:
    """Let an unbaked object play an earlier bake again. Its present mesh becomes that bake's original."""
    if context.scene.frame_current != previous["start"]:
        context.scene.frame_set(previous["start"])
    context.view_layer.update()
    original, mesh = target.data, previous["mesh"]
    if mesh.users > 1 + mesh.use_fake_user:  # The object was duplicated during the preview.
        mesh = changes.track_new(mesh.copy())
    record = records.read(mesh)
    is_applied = bool(len(record["modifiers"]))
    render_levels = modifiers.extra_render_levels(target) if is_applied else 0
    switched_off = modifiers.switch_off(changes, target) if is_applied else []
    changes.remove_if_unused(record.get("original"))
    changes.set(target, data=mesh)
    added = []
    if rig := previous.get("rig"):
        rig = changes.track_new(rig.copy()) if rig.users_collection else rig
        rig.matrix_basis = target.matrix_world @ Matrix(np.reshape(previous["offset"], (4, 4)).tolist())
        cages.link(target, rig)
        added.append(cages.attach(changes, target, rig))
    added += modifiers.add_render_detail(changes, target, render_levels)
    records.update(
        mesh,
        original=original,
        is_plain=record["is_plain"] and not previous["is_edited"],
        modifiers=switched_off,
        added=[modifier.persistent_uid for modifier in added],
        fingerprint=fingerprints.of(target),
    )
    if actions := {
        each["child"]: each["action"] for each in previous["anchors"] if each["child"].parent == target
    }:
        empties = anchors.attach(changes, rig or target, list(actions))
        for empty, action in zip(empties, actions.values(), strict=True):
            compat.reuse_action(empty, action)
