"""The one writer, which gives every object of a world its baked motion, or else changes nothing.

A performer is a character or a prop as it was read, and its `target` is the Blender object. Its motion is its
keyed bones' world matrices, (frames, links, 4, 4). A part notes how a soft body was read, and a clip is that
body's motion. Notes are warnings for the user.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ....core import tasks
from ....core.physics.soft.anchors import swept_boxes
from ....core.physics.soft.clips import Clip
from ....core.physics.world.settings import WorldBakeSettings
from ....core.physics.world.setup import WorldBake
from ....core.runtime.arrays import Floats
from ....core.runtime.errors import RidgeliftError
from ...runtime import jobs
from ...runtime.overrides import all_overridden
from ..rigid import bake_actions, keying, walks
from ..rigid.carried_props import CarriedProps
from ..rigid.finished_props import FinishedProps
from ..soft import followers, site_nets, writing
from ..soft.reading import Part, targets_of
from .reading import SceneReading, read
from .selections import Selection


def write(
    context: Any,
    reading: SceneReading,
    carried: CarriedProps,
    bake: WorldBake,
    settings: WorldBakeSettings,
    preview: bool,
) -> tuple[list[Any], list[str]]:
    """Write the bake in place of the earlier ones, and return the objects that it changed, and notes.

    A `preview` is a bake that the user has yet to keep or discard. A prop that this bake has nothing to do
    with keeps its clip.
    """
    frames, performers = reading.frames, reading.performers
    motions = carried.add_to(bake.motions, bake.falls, settings)
    # A loop's frames after its end have been faded into its start.
    motions = {index: motion[: len(frames)] for index, motion in motions.items()}
    for performer in performers:
        performer.samples = performer.samples[: len(frames) + 1]  # They begin a frame early.
    props = FinishedProps(performers, motions, frames, _soft_bounds(context, reading, bake.clips))
    keyed = {index: motion for index, motion in motions.items() if index not in props.kept}
    notes = [*reading.notes, *bake.notes]
    with keying.writing(
        context, [performers[index] for index in keyed], list(keyed.values()), frames, settings, preview
    ):
        later_parts, later_clips = _second_pass(context, reading, settings, notes)
        net_parts, net_clips = _nets(context, reading, bake)
        parts = [*reading.parts, *later_parts, *net_parts]
        notes += writing.write(context, parts, [*bake.clips, *later_clips, *net_clips], preview)
    props.record()  # Each prop's new bake notes what a later one needs in order to keep it.
    _finish_actions(reading, bake, keyed, settings)
    # A prop that is held throughout gets no motion, since its parent bone carries it.
    for prop in (performer.target for index, performer in enumerate(performers) if index not in motions):
        if bake_actions.record_of(prop):
            bake_actions.discard(prop)  # An earlier fall dropped it.
            context.scene.frame_set(context.scene.frame_current)
    moved = [performers[index].target for index in keyed]
    soft_bodies = targets_of(context, parts)
    return [*moved, *soft_bodies], notes + followers.take_back(context, moved, spared=soft_bodies)


def _soft_bounds(context: Any, reading: SceneReading, clips: list[Clip]) -> dict[Any, Floats]:
    """Return by object the box that each soft body sweeps from frame to frame, if there are props to meet."""
    if all(performer.is_character for performer in reading.performers):
        return {}
    bounds = {}
    targets = targets_of(context, reading.parts)
    for target, part, body, clip in zip(
        targets, reading.parts, reading.setup.soft_bodies, clips, strict=False
    ):
        bounds[target] = swept_boxes(body, clip, np.subtract(reading.frames, part.first_frame))
    return bounds


def _nets(context: Any, reading: SceneReading, bake: WorldBake) -> tuple[list[Part], list[Clip]]:
    """Return the parts and clips of the spans of pistes' nets that were reached."""
    uids = [each.uid for each in reading.performers] + [each.uid for each in reading.parts]
    parts, clips = [], []
    for baked in bake.nets:
        netting = reading.setup.nets[baked.netting]
        name, first_frame = netting.name, reading.frames.start - netting.start
        if not site_nets.is_net(nets := context.scene.objects.get(name)):
            raise RidgeliftError(f"{name} was deleted or renamed during the bake")
        shape = site_nets.NetShape(baked, [uids[index] for index in baked.reached_by])
        uid = (site_nets.earlier_stand_in(nets, shape) or nets).session_uid
        parts.append(Part(uid, name, False, False, first_frame, len(baked.mesh.vertices), net=shape))
        clips.append(baked.clip)
    return parts, clips


def _second_pass(
    context: Any, reading: SceneReading, settings: WorldBakeSettings, notes: list[str]
) -> tuple[list[Part], list[Clip]]:
    """Return the parts and clips of the soft bodies that waited for the new keys, and add to `notes`.

    This waits for a second simulation in the worker process.
    """
    deferred = [each for each in context.scene.objects if each.session_uid in reading.deferred]
    if not deferred:
        return [], []
    unwritten = targets_of(context, reading.parts)  # They still play their earlier motion.
    with all_overridden([each.ridgelift for each in unwritten], "collides", "NEVER"):
        selection = Selection(soft_bodies=sorted(deferred, key=lambda body: body.name))
        second = read(context, selection, settings, from_here=reading.earlier_start is not None)
    bake = jobs.Job(tasks.bake_world, replace(second.setup, nets=()), settings).result()
    notes += [*second.notes, *bake.notes]
    return second.parts, bake.clips


def _finish_actions(
    reading: SceneReading, bake: WorldBake, keyed: Mapping[int, Floats], settings: WorldBakeSettings
) -> None:
    """Mark the hits and footfalls in the new actions, and let each replace the last one of its kind."""
    frames = reading.frames
    for index, motion in keyed.items():
        target = reading.performers[index].target
        if index in bake.footfalls:
            footfalls = [(frame, side) for frame, side in bake.footfalls[index] if frame < len(frames)]
            walks.finish_walk(target, footfalls, frames)
            bake_actions.finish(target, bake_actions.WALK)
            continue
        bake_actions.note_hits(target, [frame for frame in bake.hits[index] if frame < frames.stop])
        actor = reading.setup.actors[index]
        actor = replace(
            actor, animation=actor.animation[: len(frames)], strengths=actor.strengths[: len(frames)]
        )
        # A walk's footfall markers stay only where the character still walks.
        walks.update_footfalls(target, actor, motion, frames, settings.blend_out > 0)
        bake_actions.finish(target)
