"""Bake Ragdoll, and keeping or discarding what it made.

A performer is a Blender object that is simulated: a character's armature, or a prop (a loose rigid object).
Its actor is the same as arrays, for the worker. Followers are baked soft bodies that ride on a character, and
go out of date when its motion changes. Notes are warnings for the user.
"""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import BoolProperty

from ...addon.physics.rigid import bake_actions, finished_props, retiming, sampling, selection, walks
from ...addon.physics.rigid.simulated_objects import SimulatedObject
from ...addon.physics.soft import followers
from ...addon.runtime import jobs
from ...addon.runtime.settings import with_settings
from ...addon.scene import objects, timeline
from ...core import tasks
from ...core.physics.skeleton.settings import BakeSettings
from .base import BodyBake, InPoseMode, summary_of


@with_settings(BakeSettings)
class RIDGELIFT_OT_bake_ragdoll(BodyBake):
    """Simulate the selected characters and every loose prop. Each gets a new action, and the old is kept"""

    bl_idname = "ridgelift.bake_ragdoll"
    bl_label = "Bake Ragdoll"
    reads_sites = True

    preview: BoolProperty(
        name="Preview",
        description="Play it, to keep or discard. The next preview replaces it",
        options={"SKIP_SAVE"},
    )
    if TYPE_CHECKING:
        from_here: bool
    else:
        from_here: BoolProperty(
            name="From Here",
            description="Keep an earlier bake up to Start and carry on from it, instead of replacing it",
            options={"SKIP_SAVE"},
        )

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        has_bodies = selection.chosen_rigs(context) or selection.props_to_bake(context)
        return None if has_bodies else selection.NONE_CHOSEN

    def begin(self, context: Any) -> jobs.Job[Any]:
        """Sample the scene, and return the job that simulates it."""
        self._settings = settings = BakeSettings.taken_from(self)
        self.get_ready(context, settings, tasks.warm_up_ragdolls)
        rigs = selection.chosen_rigs(context)
        start = sampling.frames_of(context.scene, settings).start
        from_here = self.from_here if self.properties.is_property_set("from_here") else None
        with followers.unbaked(context, rigs):
            self._performers = SimulatedObject.all_of(context, rigs, selection.props_to_bake(context))
            # An earlier bake is either replaced or continued. If it is continued, this is its first frame.
            self._earlier_start = retiming.retime_or_carry_on(
                context.scene, self._performers, start, from_here
            )
            self._sampled = sampling.gather(context, self._performers, settings)
        return jobs.Job(tasks.bake_ragdolls, self._sampled.actors, self._sampled.environment, settings)

    def finish(self, context: Any, result: Any) -> None:
        """Key the simulated motion, and play it if it is a preview.

        `result` is ((motions, hits), notes). For each actor, the motion is its bones' world matrices at each
        frame, and the hits are the frames at which it was knocked down.
        """
        (motions, hits), notes = result
        simulated, sampled, settings = self._performers, self._sampled, self._settings
        del self._performers, self._sampled  # Blender keeps a finished operator, and these are large.
        frames = sampled.frames
        keyed = self.write_keys(context, simulated, dict(enumerate(motions)), frames, settings, self.preview)
        for index, performer in keyed.items():
            target = performer.target
            bake_actions.note_hits(target, hits[index])
            # A walk's footfall markers stay only where the character still walks.
            walks.update_footfalls(
                target, sampled.actors[index], motions[index], frames, settings.blend_out > 0
            )
            bake_actions.finish(target)  # The new action replaces the last bake's, unless it is a preview.
        summary = summary_of(list(keyed.values()), frames)
        if self._earlier_start is not None:
            summary += f", carrying on from the bake that began at {self._earlier_start}"
        self.conclude(context, list(keyed.values()), [*sampled.notes, *notes], summary)
        if self.preview and context.screen and not bpy.app.background:
            context.scene.frame_set(timeline.timeline_frame(context.scene, frames.start))
            if not context.screen.is_animation_playing:
                bpy.ops.screen.animation_play()


def _previewed(context: Any) -> list[Any]:
    return [target for target in context.view_layer.objects if bake_actions.is_previewed(target)]


def _stop_playing(context: Any) -> None:
    if context.screen and context.screen.is_animation_playing:
        bpy.ops.screen.animation_cancel()


class RIDGELIFT_OT_keep_ragdoll(InPoseMode):
    """Keep the previewed bake"""

    bl_idname = "ridgelift.keep_ragdoll"
    bl_label = "Keep"

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        previewed = _previewed(context)
        return objects.linked_data_message(previewed) if previewed else "Nothing is being previewed"

    def execute(self, context: Any) -> Any:
        def keep() -> None:
            for target in _previewed(context):
                bake_actions.keep(target)

        _stop_playing(context)
        return self.change_scene(context, keep)


class RIDGELIFT_OT_discard_ragdoll(InPoseMode):
    """Drop the preview. Without one, play the original animation again. The bake stays in the file"""

    bl_idname = "ridgelift.discard_ragdoll"
    bl_label = "Discard"

    @classmethod
    def disabled_reason(cls, context: Any) -> str | None:
        baked = bake_actions.baked_among(cls._candidates(context))
        return (
            objects.linked_data_message(baked) if baked else "Nothing selected has a ragdoll bake or a walk"
        )

    @staticmethod
    def _candidates(context: Any) -> list[Any]:
        """Return what is previewed, or else the selected characters and the props that go with them."""
        if previewed := _previewed(context):
            return previewed
        rigs = selection.chosen_rigs(context)
        props = selection.props_to_bake(context)
        return rigs + [prop for prop in props if not (rigs and finished_props.belongs_to_others(prop, rigs))]

    def execute(self, context: Any) -> Any:
        def discard() -> None:
            baked = bake_actions.baked_among(self._candidates(context))
            for target in baked:
                bake_actions.discard(target)
            for note in followers.take_back(context, baked):
                self.report({"WARNING"}, note)
            context.scene.frame_set(context.scene.frame_current)

        _stop_playing(context)
        return self.change_scene(context, discard)
