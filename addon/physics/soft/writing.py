"""Writing baked soft-body motion into copies of the objects' meshes.

A clip is one object's motion, in one of three forms: `Poses` has a shape key for each of some frames, `Modes`
has a few shape keys that are mixed, and `Bones` becomes an armature. A part tells how the object was read. A
record is a custom property on the copy. `changes` logs each edit, and rolls all of them back unless it is
committed.
"""

from typing import Any

import numpy as np

from ....core.physics.soft.clips import Bones, Clip, Modes, Poses
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ...runtime.transaction import Transaction
from ...scene import clips, objects, records
from ...scene.animated_colliders import restoring_frame
from . import (
    anchors,
    cages,
    fingerprints,
    modifiers,
    originals,
    previews,
    remodelling,
    stand_ins,
    subdivision,
)
from .names import KEY_PREFIX
from .reading import Part, targets_of


def write(context: Any, parts: list[Part], baked: list[Clip], preview: bool = False) -> list[str]:
    """Give each part's object its clip in place of any earlier bake, and return warnings for the user.

    Children that would be left behind are parented to animated empties. After an error nothing has changed.
    A `preview` keeps the earlier bake in the file, for Discard.
    """
    if not parts:
        return []
    targets = targets_of(context, parts)
    with restoring_frame(context.scene), Transaction() as changes:
        earlier = {target: previews.previous_bake(changes, target) for target in targets} if preview else {}
        notes = originals.undo_bakes(changes, targets) + stand_ins.restore_curves(changes, targets)
        for index, part in enumerate(parts):
            if part.net:
                targets[index] = stand_ins.for_net(changes, targets[index], part.net)
            else:
                targets[index] = stand_ins.prepared(context, changes, targets[index], part.first_frame)
        # All are copied before any is changed, since one's modifiers may depend on another.
        copies: list[Any] = []
        for target, part in zip(targets, parts, strict=True):
            if not copies or part.first_frame != context.scene.frame_current:
                context.scene.frame_set(part.first_frame)
            copy = modifiers.applied_copy(context, target) if part.is_applied else target.data.copy()
            copies.append(changes.track_new(copy, f"{target.name} Soft"))
        children = anchors.children_of(targets)
        soft_bodies = {*targets, *filter(originals.is_baked, context.scene.objects)}
        for target, part, mesh, clip in zip(targets, parts, copies, baked, strict=True):
            carried = [child for child in children[target] if anchors.needs_anchor(child, soft_bodies)]
            clip = remodelling.without_vertices(clip, part.centre_line)
            _write_clip(context, changes, target, part, mesh, clip, part.first_frame)
            if preview:
                records.update(mesh, preview=True, previous=earlier.get(target, {}))
            if carried:
                holder = originals.rig_of(target) or target
                anchors.add(context, changes, holder, carried, clip, part.first_frame, part.returns_to_rest)
        stand_ins.settle(context, changes, targets)
        changes.commit()
    for target, part in zip(targets, parts, strict=True):
        part.uid = target.session_uid  # It may be a new stand-in.
    return notes


def _write_clip(
    context: Any, changes: Transaction, target: Any, part: Part, mesh: Any, clip: Clip, first_frame: int
) -> None:
    """Give an object `mesh`, which is a copy of its own, with the clip and a record of how to undo that."""
    if len(mesh.vertices) != part.vertices:
        raise RidgeliftError(f"{part.name} was changed during the bake")
    original = target.data
    render_levels = modifiers.extra_render_levels(target) if part.is_applied else 0
    mesh.use_fake_user = False
    subdivision.cut(mesh, part.cuts)
    if part.remodelling:
        part.remodelling.apply(mesh)
    switched_off = modifiers.switch_off(changes, target) if part.is_applied else []
    changes.set(target, data=mesh)

    added_modifiers = []
    if isinstance(clip, Bones):
        added_modifiers.append(cages.add(context, changes, target, clip, first_frame))
    else:
        if not mesh.shape_keys:
            target.shape_key_add(name="Basis", from_mix=False)
            changes.set(target, show_only_shape_key=False)
        changes.copy_action(mesh.shape_keys, f"{target.name} Soft Body")
        if isinstance(clip, Poses):
            _write_poses(target, clip, first_frame)
        else:
            _write_modes(target, clip, first_frame, part.returns_to_rest)
    # Only the viewport's levels of subdivision were applied.
    added_modifiers += modifiers.add_render_detail(changes, target, render_levels)
    by_uid = objects.by_uid() if part.tied_to else {}
    records.write(
        mesh,
        originals.KIND,
        original=original,
        is_plain=not (part.is_applied or part.cuts or part.remodelling),
        is_divided=target.ridgelift_soft_kind == "CLOTH" and bool(part.remodelling) and not part.is_applied,
        tied_to={str(number): by_uid[uid] for number, uid in enumerate(part.tied_to) if uid in by_uid},
        modifiers=switched_off,
        added=[modifier.persistent_uid for modifier in added_modifiers],
        fingerprint=fingerprints.of(target),
    )


def _add_shape_key(target: Any, number: int, positions: Floats) -> Any:
    """Return a new shape key with these vertex positions, which has `number` in its name."""
    block = target.shape_key_add(name=f"{KEY_PREFIX}{number}", from_mix=False)
    block.points.foreach_set("co", np.ascontiguousarray(positions, np.float32).ravel())
    return block


def _write_poses(target: Any, clip: Poses, first_frame: int) -> None:
    """Add a shape key for each pose, whose value is 1 at its own frame and 0 at those of its neighbours.

    Absolute shape keys would need only one curve, but the glTF exporter drops their motion.
    """
    # `clip.rows` are the poses' frames, counted from the first, and `clip.places` their vertex positions.
    for index, (row, positions) in enumerate(zip(clip.rows, clip.places, strict=True)):
        block = _add_shape_key(target, first_frame + row, positions)
        rows = clip.rows[max(index - 1, 0) : index + 2]
        values = (np.arange(rows[0], rows[-1] + 1) == row).astype(float)
        channel = clips.Channel(first_frame + rows[0], values[:, None], rows=rows - rows[0])
        clips.overwrite(target.data.shape_keys, block.path_from_id("value"), channel)


def _write_modes(target: Any, clip: Modes, first_frame: int, returns_to_rest: bool) -> None:
    """Add a shape key for each mode, keyed at every frame. With `returns_to_rest`, all are 0 afterwards."""
    keys = target.data.shape_keys
    rest = np.empty(clip.offsets.shape[1:], np.float32)
    keys.reference_key.points.foreach_get("co", rest.ravel())
    for number, (offsets, weights) in enumerate(zip(clip.offsets, clip.weights.T, strict=True), 1):
        block = _add_shape_key(target, number, rest + offsets)
        values = np.append(weights, 0.0) if returns_to_rest else weights
        clips.overwrite(keys, block.path_from_id("value"), clips.Channel(first_frame, values[:, None]))
