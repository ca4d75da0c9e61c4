"""Baking a recorded take to actions and soft-body clips.

A take is the recorded motion of one play in the playground, with a track for each object. A performer is a
character or a loose prop, a piece is a toy, an apple or a shot from the hand, and a jelly is a soft body. A
ragdoll's links are the bones that get keys. `changes` undoes its edits unless it is committed.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from mathutils import Matrix

from ....core.physics.skeleton.settings import BakeSettings
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ....core.session.playground.take_file import PerformerTrack, PieceTrack, Take
from ...physics.rigid import bake_actions, keying, sampling
from ...physics.rigid.simulated_objects import SimulatedObject
from ...physics.soft import originals, remodelling, writing
from ...physics.soft.reading import Part, targets_of
from ...runtime.transaction import Transaction
from ...scene import clips, coordinates, timeline


def bake(context: Any, take: Take, targets: Mapping[str, Any]) -> range:
    """Bake from the scene's first frame, and return the keyed frames.

    `targets` has each track's object, by the track's name.

    A marker is added wherever the recording began again, and the timeline is extended to the last frame.
    """
    scene = context.scene
    first = timeline.first_frame(scene)
    frames = range(first, first + take.frame_count)
    present = scene.frame_current
    scene.frame_set(take.frame)  # The tracks start from the sizes and poses that this frame has.
    try:
        with Transaction() as changes:
            keyed = _key_pieces(context, changes, take, targets, frames)
            keyed += _key_performers(context, changes, take, targets, frames)
            jellies = _write_jellies(context, take, targets, frames)
            changes.commit()
    finally:
        scene.frame_set(present)
    _protect(keyed, jellies)
    for number, cut in enumerate(take.cuts[1:], 2):
        scene.timeline_markers.new(f"Take {number}", frame=timeline.timeline_frame(scene, first + cut))
    timeline.extend_to(scene, frames[-1])
    return frames


def _protect(keyed: list[Any], jellies: list[Any]) -> None:
    """Give fake users to the actions and meshes that hold the take.

    A later bake drops the data that it replaces, and a take cannot be simulated again.
    """
    for each in keyed:
        bake_actions.action_of(each).use_fake_user = True
    for jelly in jellies:
        originals.protect(jelly)


def _key_pieces(
    context: Any, changes: Transaction, take: Take, targets: Mapping[str, Any], frames: range
) -> list[Any]:
    """Key the pieces that moved or had a bake, and return them. Shots that were never fired are removed."""
    units = coordinates.units_per_metre(context.scene)
    world_matrices = {targets[track.name]: _in_units(track, units) for track in take.pieces}
    keyed = []
    for track in take.pieces:
        piece = targets[track.name]
        current = coordinates.in_metres(context.scene, piece.matrix_world)
        has_moved = np.ptp(track.matrices, axis=0).any() or not np.allclose(
            track.matrices[0], current, atol=1e-4
        )
        if has_moved or bake_actions.action_of(piece):  # One that stood still must not play an earlier take.
            _key_piece(changes, piece, world_matrices, frames, track.is_shot)
            keyed.append(piece)
        elif track.is_shot:
            changes.remove_on_commit(piece)
            changes.remove_if_unused(piece.data)
    return keyed


def _in_units(track: PieceTrack, units: float) -> Floats:
    """Return a track's matrices in the scene's units. A shot's axes are in them already."""
    matrices = track.matrices.copy()
    matrices[:, :3, 3 if track.is_shot else slice(4)] *= units
    return matrices


def _write_jellies(context: Any, take: Take, targets: Mapping[str, Any], frames: range) -> list[Any]:
    """Write each jelly's recorded deformation to its object, and return those objects."""
    jellies = [targets[track.name] for track in take.jellies]
    # A `Part` tells the writer how to make the same mesh that was simulated.
    parts = [
        Part(
            jelly.session_uid,
            jelly.name,
            is_wobble=False,
            is_applied=track.is_applied,
            first_frame=frames.start,
            vertices=track.vertex_count,
            cuts=track.cuts,
            remodelling=remodelling.from_fields(track.remodelling) if track.remodelling else None,
        )
        for jelly, track in zip(jellies, take.jellies, strict=True)
    ]
    writing.write(context, parts, [track.clip for track in take.jellies])
    return targets_of(context, parts)  # A curve's bake is in a mesh object of its own.


def _key_performers(
    context: Any, changes: Transaction, take: Take, targets: Mapping[str, Any], frames: range
) -> list[Any]:
    """Key the characters and props, and return their objects."""
    if not take.performers:
        return []
    armatures = [targets[track.name] for track in take.performers if track.bones]
    props = [targets[track.name] for track in take.performers if not track.bones]
    simulated = SimulatedObject.all_of(context, armatures, props)
    tracks = {targets[track.name]: track for track in take.performers}
    motions = [_motion_for(each, tracks[each.target]) for each in simulated]
    # Writing keys needs the matrices that the objects have without the bake, so the frames are played.
    with sampling.scrubbing(context, list(tracks)):
        played = sampling.played(context, simulated, range(frames.start - 1, frames.stop))
    for performer, samples in zip(simulated, played, strict=True):
        performer.samples = samples
        changes.remember_action(performer.target)
    keying.write(context, simulated, motions, frames, BakeSettings())
    for each in simulated:
        # This names the new action, and marks it as a take rather than an ordinary ragdoll bake.
        bake_actions.settle(each.target, f"{each.name} Take")
    return list(tracks)


def _motion_for(performer: SimulatedObject, track: PerformerTrack) -> Floats:
    """Return a track's (frames, links, 4, 4) world matrices, in the order of the performer's links."""
    if not track.bones:
        return track.matrices
    for name in performer.ragdoll.names:
        if name not in track.bones:
            raise RidgeliftError(
                f"{performer.name}'s bone {name!r} was not simulated when the take was played"
            )
    return track.matrices[:, [track.bones.index(name) for name in performer.ragdoll.names]]


def _key_piece(
    changes: Transaction, target: Any, world_matrices: Mapping[Any, Floats], frames: range, is_shot: bool
) -> None:
    """Key a toy or a shot. It keeps its parent only if that is a piece too, and so in `world_matrices`.

    `world_matrices` has the (frames, 4, 4) matrices of each piece's object, in the scene's units.
    """
    local = world_matrices[target]
    if target.parent in world_matrices:
        local = np.linalg.inv(world_matrices[target.parent] @ np.array(target.matrix_parent_inverse)) @ local
    else:
        changes.set_parent(target, parent=None, kind="OBJECT", bone="", inverse=Matrix())
    positions, rotations, scales = (
        np.array(each) for each in zip(*(Matrix(each).decompose() for each in local.tolist()), strict=True)
    )
    shown = np.flatnonzero(scales.any(axis=1))
    # A shot that is unused has no size, and waits where it is next seen, so that it leaves no streak.
    nearest = (
        shown[np.abs(np.arange(len(local))[:, None] - shown).argmin(axis=1)]
        if is_shot and len(shown)
        else slice(None)
    )
    changes.set(target, rotation_mode="QUATERNION")
    changes.remember_action(target)
    channels = {"location": positions[nearest], "rotation_quaternion": rotations[nearest], "scale": scales}
    clips.write(target, f"{target.name} Take", frames.start, channels)
