"""A soft body's clip, written into a copy of its mesh."""

from typing import Any

import numpy as np

from ....core.physics.soft.clips import Bones, Clip, Modes, Poses
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ...runtime.transaction import Transaction
from ...scene import clips, objects, records
from ...scene.animated_colliders import keeping_frame
from . import anchors, cages, meshes, originals
from .reading import Part


def write(context: Any, parts: list[Part], baked: list[Clip], first_frame: int) -> list[str]:
    """All of them, or none. Returns notes."""
    found = objects.by_uid(context.scene)
    for part in (part for part in parts if part.uid not in found):
        raise RidgeliftError(f"{part.name} was deleted during the bake")
    targets = [found[part.uid] for part in parts]
    with keeping_frame(context.scene), Transaction() as changes:
        notes = originals.step_back(changes, targets)
        context.scene.frame_set(first_frame)
        copies = [
            changes.track_new(
                meshes.applied(context, target) if part.is_applied else target.data.copy(),
                f"{target.name} Soft",
            )
            for part, target in zip(parts, targets, strict=True)
        ]
        children = anchors.children_of(targets)
        soft_bodies = {*targets, *filter(originals.is_baked, context.scene.objects)}
        for target, part, mesh, clip in zip(targets, parts, copies, baked, strict=True):
            passengers = [each for each in children[target] if anchors.is_passenger(each, soft_bodies)]
            _write_one(context, changes, target, part, mesh, clip, first_frame)
            if passengers:
                holder = originals.rig_of(target) or target
                anchors.add(context, changes, holder, passengers, clip, first_frame, part.fades)
        changes.commit()
    return notes


def _write_one(
    context: Any, changes: Transaction, target: Any, part: Part, mesh: Any, clip: Clip, first: int
) -> None:
    if len(mesh.vertices) != part.vertices:
        raise RidgeliftError(f"{part.name} was changed during the bake")
    original, levels, added = target.data, meshes.render_levels(target) * part.is_applied, []
    mesh.use_fake_user = False
    meshes.cut(mesh, part.cuts)
    switched = meshes.switch_off(changes, target) if part.is_applied else []
    changes.set(target, data=mesh)
    if isinstance(clip, Bones):
        added.append(cages.add(context, changes, target, clip, first))
    else:
        if not mesh.shape_keys:
            target.shape_key_add(name="Basis", from_mix=False)
            changes.set(target, show_only_shape_key=False)
        changes.copy_action(mesh.shape_keys, f"{target.name} Soft Body")
        if isinstance(clip, Poses):
            _write_poses(target, clip, first)
        else:
            _write_modes(target, clip, first, part.fades)
    if levels:
        added.append(changes.add_modifier(target, "Soft Body Render Detail", "SUBSURF"))
        added[-1].levels, added[-1].render_levels = 0, levels
    records.write(
        mesh,
        originals.KIND,
        original=original,
        is_plain=not part.is_applied and not part.cuts,
        modifiers=switched,
        added=[each.persistent_uid for each in added],
        fingerprint=originals.fingerprint(target),
    )


def _add_key(target: Any, number: int, places: Floats) -> Any:
    block = target.shape_key_add(name=f"{originals.KEY}{number}", from_mix=False)
    block.points.foreach_set("co", np.ascontiguousarray(places, np.float32).ravel())
    return block


def _write_poses(target: Any, clip: Poses, first: int) -> None:
    """Absolute keys would need only one curve, but glTF's exporter drops their motion."""
    for number, (row, places) in enumerate(zip(clip.rows, clip.places, strict=True)):
        block, rows = _add_key(target, first + row, places), clip.rows[max(number - 1, 0) : number + 2]
        values = 1.0 * (np.arange(rows[0], rows[-1] + 1) == row)
        channel = clips.Channel(first + rows[0], values[:, None], rows=rows - rows[0])
        clips.overwrite(target.data.shape_keys, block.path_from_id("value"), channel)


def _write_modes(target: Any, clip: Modes, first: int, fades: bool) -> None:
    keys, rest = target.data.shape_keys, np.empty(clip.offsets.shape[1:], np.float32)
    keys.reference_key.points.foreach_get("co", rest.ravel())
    for number, (offsets, weights) in enumerate(zip(clip.offsets, clip.weights.T, strict=True), 1):
        block = _add_key(target, number, rest + offsets)
        # Past the bake, the animation under a wobble goes on without it.
        values = np.append(weights, [0] * fades)
        clips.overwrite(keys, block.path_from_id("value"), clips.Channel(first, values[:, None]))
